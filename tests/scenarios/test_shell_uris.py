"""What the shell reads, writes, follows and calls."""

import contextlib
import json
import random
import socket
import socketserver
import sqlite3
import time

import pytest

import keys
import postgresql
from harness import PATIENCE, eventually, write_files
from logins import HEAD, app_with_users, basic, password_of
from remote_peers import Answer, recorder, refusing_port, running, spyne_shop, tls_identity
from shells import results, run, started

BIG = "9007199254740993"


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module({
        "lather.yaml": HEAD + "reliable: {services: {tasks: required}}",
        "tasks/refuse.yaml": "steps: [fail: {code: NoStock, reason: none left}]",
    })


def test_files_are_read_by_their_kind_and_keep_every_digit(tmp_path):
    write_files(tmp_path, {
        "in.json": f'{{"big": {BIG}, "exact": 0.1234567890123456789012, "small": 12}}',
        "a b.xml": b'<?xml version="1.0" encoding="ISO-8859-1"?><r xmlns="urn:r"><i n="1">\xe9</i><i/></r>',
        "binary": b"\xff\x00",
        "dtd.xml": '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>',
    })
    found = results(tmp_path, """
        note(read('file:in.json'));
        var document = read('file://' + args[0] + '/a%20b.xml');
        note([xpath(document, '_:i/@n'), document.xpath('//r:i', {r: 'urn:r'})[0].text(), document.fields()]);
        write('file:copy', read('file:binary', {as: 'bytes'}));
        write('file:log', 'é😀\\r\\n');
        write('file:log', {a: 1}, {append: true});
        write('file:log', xml({'<': '&'}, 'b'), {append: true});
        note(read('file:log', {as: 'lines'}));
        ['binary', 'dtd.xml', 'absent', '/dev/zero', 'gopher://a'].forEach(function (uri) {
          note(failure(function () { read(uri); }));
        });
        note(failure(function () { write('log', 1, {apend: true}); }));
        note(failure(function () { xpath(document, 'p:i'); }));
    """, tmp_path)
    assert found[:3] == [
        {"big": BIG, "exact": "0.1234567890123456789012", "small": 12},
        [["1"], "é", {"i": [{"n": "1", "_text": "é"}, ""]}],
        ["é😀", '{"a":1}', '<b><member name="&lt;">&amp;</member></b>'],
    ]
    assert (tmp_path / "copy").read_bytes() == b"\xff\x00"
    reasons = ["as: 'bytes'", "DTD", "NotFound", "64 MiB", "unknown scheme", 'did you mean "append"', "not bound"]
    assert [reason in text for reason, text in zip(reasons, found[3:])] == [True] * len(reasons), found


def test_a_file_is_followed_through_half_lines_and_rotation(tmp_path):
    log = tmp_path / "log"
    log.write_text('{"n": 1}\n\n{"n"')
    with started(tmp_path, "follow('file:log', print, {as: 'json', from: 'start', count: 6})") as process:
        assert process.stdout.readline() == '{"n": 1}\n'
        with log.open("a") as file:
            file.write(": 2}\n")
        assert process.stdout.readline() == '{"n": 2}\n'
        log.write_text("3\n31")
        assert process.stdout.readline() == "3\n"
        log.rename(tmp_path / "log.1")
        log.write_text("44444\n5\n6\n")
        assert process.stdout.read() == "31\n44444\n5\n" and process.wait(PATIENCE) == 0


def test_http_goes_by_content_type_and_a_refusal_is_thrown(tmp_path):
    def typed(kind, body):
        return Answer(200, body=body, headers={"Content-Type": kind})

    context, _ = tls_identity(tmp_path)
    with recorder(context) as peer, refusing_port() as closed:
        peer.expect(
            typed("application/json", f'{{"n": {BIG}}}'),
            typed("application/atom+xml", "<feed><entry/></feed>"),
            typed("text/plain; charset=ISO-8859-1", b"caf\xe9"),
            Answer(201, headers={"Location": "/new"}),
            Answer(404, body="gone"),
            typed("text/event-stream", ": hello\r\ndata: a\r\ndata: b\r\n\r\nid: 1\n\nevent: x\ndata:c\n\ndata: cut"),
            typed("application/x-ndjson", "[1]\n[2]\n[3]"),
            Answer(403),
        )
        found = results(tmp_path, """
            var url = args[0];
            note([read(url), xpath(read(url), 'count(entry)'), read(url, {user: 'ann', password: 'own'})]);
            var made = write(url, {a: 'é'}, {method: 'PUT', headers: {'X-N': 1}, token: 't', whole: true});
            note([made.status, made.headers.location]);
            try { read(url); } catch (error) { note([error.code, error.status, error.body]); }
            follow(url, note);
            follow(url, function (item) { note(item); return item[0] < 2; }, {as: 'json'});
            note(failure(function () { follow(url, note); }).split(':')[0]);
            note(failure(function () { read(url, {headers: {a: 'b\\r\\nc: d'}}); }).split(':')[0]);
            note(failure(function () { read('http://127.0.0.1:' + args[1]); }).split(':')[0]);
        """, peer.url, closed, "--tls-trust", "certificate.pem", "--url", f"{peer.url}/ours", LATHER_TOKEN="unsent")
    assert found == [[{"n": BIG}, 1, "café"], [201, "/new"], ["Http404", 404, "gone"], "a\nb", "c", [1], [2],
                     "Http403", "InvalidInput", "Unavailable"]
    put = peer.requests[3]
    assert (put.method, put.headers["Content-Type"], put.headers["X-N"]) == ("PUT", "application/json", "1")
    assert json.loads(put.body) == {"a": "é"}
    logins = [request.headers["Authorization"] for request in peer.requests]
    assert logins == [None, None, basic("ann", "own")["Authorization"], "Bearer t", None, None, None, None]


def test_a_tcp_peer_is_read_written_and_followed(tmp_path):
    heard = []

    class Shouter(socketserver.StreamRequestHandler):
        def handle(self):
            for line in self.rfile:
                heard.append(line)
                self.wfile.write(line.upper())

    with running(socketserver.ThreadingTCPServer(("127.0.0.1", 0), Shouter), "tcp") as peer, refusing_port() as closed:
        found = results(tmp_path, """
            note(xpath(read(args[0], {send: xml('<a>b</a>'), as: 'xml'}), 'string(/A)'));
            write(args[0], {n: 1});
            follow(args[0], note, {send: 'one\\ntwo\\nthree\\n', count: 2});
            follow(args[0], note, {duration: '20ms'});
            note(failure(function () { read(args[0], {timeout: 200}); }).split(':')[0]);
            note(failure(function () { read('tcp://127.0.0.1:' + args[1]); }).split(':')[0]);
        """, peer.url, closed)
    assert found == ["B", "ONE", "TWO", "Timeout", "Unavailable"] and heard[1] == b'{"n":1}\n'


def test_server_sent_events_arrive_whole_however_they_are_cut(tmp_path):
    chance = random.Random(10)
    pieces = ["a", " ", ":", "é", "😀", "\n", "\0", "\u2028", "data:", "id: 1", "x" * 700]
    messages = ["".join(chance.choices(pieces, k=chance.randrange(9))) for _ in range(150)]
    lines = [line for text in messages for line in [": aside", *map("data: {}".format, text.split("\n")), ""]]
    stream = "".join(line + chance.choice(["\n", "\r\n"]) for line in lines).encode()

    class Stutterer(socketserver.StreamRequestHandler):
        def handle(self):
            self.connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            next(line for line in self.rfile if line == b"\r\n")
            rest = b"HTTP/1.0 200 OK\r\nContent-Type: text/event-stream\r\n\r\n" + stream
            while rest:
                rest = rest[self.wfile.write(rest[:chance.choice([1, 2, 7, 900])]):]
                time.sleep(0.0002)

    with running(socketserver.TCPServer(("127.0.0.1", 0), Stutterer)) as peer:
        assert results(tmp_path, "follow(args[0], note);", peer.url) == messages


@pytest.mark.parametrize("engine", ["sqlite", "postgresql", "odbc"])
def test_a_database_binds_parameters_and_gives_rows_as_objects_and_xml(tmp_path, engine):
    uri = postgresql.common().new_database() if engine == "postgresql" else {
        "sqlite": "sqlite:shop.db", "odbc": f"odbc:Driver=SQLite3;Database={tmp_path}/shop.db;BigInt=1"}[engine]
    hostile = "x'); DROP TABLE t; -- <é😀>"
    found = results(tmp_path, """
        var uri = args[0], db = database(uri), INSERT = 'INSERT INTO t VALUES (:id, :name)';
        function count() { return Number(db.query('SELECT count(*) AS n FROM t')[0].n); }
        db.query('CREATE TABLE t (id bigint PRIMARY KEY, name text)');
        note(write(uri, [{id: 1, name: args[1]}, {id: args[2], name: null}], {query: INSERT}));
        var rows = db.query('SELECT * FROM t ORDER BY id');
        note([rows, xpath(rows, 'string(/rows/row[id = 1]/name)')]);
        note(read(uri, {query: 'SELECT id FROM t WHERE id = :id', parameters: {id: args[2]}, as: 'xml'}));

        note(failure(function () { write(uri, [{id: 2, name: ''}, {id: 1, name: ''}], {query: INSERT}); }));
        note(failure(function () {
          db.transaction(function () {
            db.query(INSERT, {id: 2, name: ''});
            failure(function () { db.query('SELECT * FROM absent'); });
          });
        }));
        note(failure(function () { db.query(INSERT, {id: 2}); }));
        note(count());

        follow(uri, function (row) {
          note(row.id);
          db.query(INSERT, {id: row.id + 1, name: ''});
        }, {query: 'SELECT id FROM t WHERE id > :id AND id < 9 ORDER BY id', parameters: {id: 0}, count: 3});
        db.close();
        note(failure(count));
    """, uri, hostile, BIG)
    assert found[:3] == [2, [[{"id": 1, "name": hostile}, {"id": BIG, "name": None}], hostile],
                         f"<rows><row><id>{BIG}</id></row></rows>"]
    assert "the database refused" in found[3] and "undone" in found[4] and ":name has no value" in found[5]
    assert found[6:] == [2, 1, 2, 3, "InvalidInput: this has been closed"]


def test_a_query_that_is_refused_unsent_undoes_its_transaction_and_a_getter_may_close(tmp_path):
    found = results(tmp_path, """
        var db = database('sqlite:a.db');
        db.query('CREATE TABLE t (a)');
        note(failure(function () {
          db.transaction(function () {
            db.query('INSERT INTO t VALUES (1)');
            failure(function () { db.query('INSERT INTO t VALUES (:absent)'); });
          });
        }) || 'committed');
        note(db.query('SELECT * FROM t'));
        note(failure(function () { db.query('SELECT :a', {get a() { db.close(); return 1; }}); }));
    """)
    assert "undone" in found[0] and found[1:] == [[], "InvalidInput: this has been closed"]


def test_a_locked_or_missing_database_is_an_error(tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "locked.db")) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        found = results(tmp_path, """
            note(failure(function () { read('sqlite:locked.db', {query: 'CREATE TABLE t (a)', timeout: 30}); }));
            note(failure(function () { read('sqlite:absent.db', {query: 'SELECT 1'}); }));
            note(failure(function () { read('postgresql://ann:hush@/db?host=' + args[0], {query: 'SELECT 1'}); }));
        """, tmp_path)
    assert found[0].startswith("Timeout") and "absent.db: No such file" in found[1]
    assert "cannot connect" in found[2] and "hush" not in found[2] and not (tmp_path / "absent.db").exists()


def test_topics_are_written_read_and_followed(tmp_path, server):
    found = results(tmp_path, """
        var first = write('topic://shop/a b?', {total: 5}, {id: 'one', tags: {region: 'north'}});
        write('topic://shop/a b?', {total: 6}, {id: 'one'});
        write('topic://shop/xml', xml('<o:Order xmlns:o="urn:o"><o:total>50</o:total></o:Order>'));
        write('topic://shop/text', '<not xml');
        function bodies(options) { return read('topic://shop/*', options).map(function (e) { return e.body; }); }
        var events = read('topic://shop/**'), filter = {xpath: 'p:total > 10', namespaces: {p: 'urn:o'}, from: first};
        note([events[0].topic, events[0].offset === first, events[0].tags, events[2].body, events.length]);
        note(xpath(events, '//event[.//*[local-name() = "total"] > 10]/@topic'));
        note([bodies({sql: 'total < 10'}), bodies(filter).length, bodies({count: 2}).length, read('topic://none')]);
        follow('topic://shop/*', function (event) { note(event.body.text()); return false; }, filter);
        note(failure(function () { follow('topic://shop/*', note, {sql: 'total <'}); }).split(':')[0]);
        note([{tags: {note: 'a, paid=yes'}}, {tags: {'a=b': 1}}, {follows: ['a,b']}].map(function (options) {
          return /cannot be among/.test(failure(function () { write('topic://shop/a', 1, options); }));
        }));
    """, "--url", server.url)
    assert found == [["shop/a b?", True, {"region": "north"}, "<not xml", 3], ["shop/xml"],
                     [[{"total": 5}], 1, 2, []], "50", "InvalidInput", [True] * 3]
    eventually(lambda: server.metric("lather_subscriptions") == 0, "the end of the subscriptions")


def test_a_topic_is_followed_across_a_crash_with_no_gap_or_repeat(tmp_path, server):
    server.post("/publish/crash", 1)
    script = "follow('topic://crash', function (event) { print(event.body); }, {from: 'start', count: 3})"
    with started(tmp_path, script, "--url", server.url) as process:
        assert process.stdout.readline() == "1\n"
        server.restart()
        server.post("/publish/crash", 2)
        server.post("/publish/crash", 3)
        assert process.stdout.read() == "2\n3\n" and process.wait(PATIENCE) == 0


def test_a_wsdl_becomes_an_object_whose_faults_are_exceptions(tmp_path):
    with spyne_shop() as peer:
        found = results(tmp_path, """
            var shop = service(args[0] + '/?wsdl');
            var lines = [{item: 'tea', price: '12345678901234567890.10'}, {item: 'jam', price: 0.25}];
            var receipt = shop.order({number: args[1], lines: lines});
            var result = receipt.orderResult;
            note([Object.keys(shop), result.number, result.total, xpath(receipt, '//string')]);
            write('shop.wsdl', read(args[0] + '/?wsdl'));
            try { service('file:shop.wsdl').order({number: 1}); } catch (e) { note([e.code, e.reason, e.detail]); }
            note(failure(function () { shop.order({number: Number(args[1]) + 2, lines: lines}); }));
            note(failure(function () { shop.order({numbr: 1}); }));
        """, peer.url, BIG)
    assert found[0] == [["order"], BIG, "12345678901234567890.35", ["<string>tea</string>", "<string>jam</string>"]]
    assert found[1][0].endswith("EmptyOrder") and found[1][1] == "an order needs a line" and "add one" in found[1][2]
    assert "number is a number past 2^53" in found[2] and 'did you mean "number"' in found[3]


def test_tasks_and_management_are_ready_made(tmp_path, server):
    result = run(tmp_path, """
        try { tasks.refuse(); } catch (error) { var id = error.detail.job; print(error.code, error.reason); }
        print(xpath(management.ListJobs({task: 'refuse'}), 'string(job/id)') === id);
        management.RetryJob({id: 'absent'});
    """, "--url", server.url)
    assert (result.returncode, result.stdout) == (1, "NoStock none left\ntrue\n"), result.stderr
    assert result.stderr.startswith('script.js:3: NotFound: there is no job "absent"')


def test_the_login_and_tls_options_serve_every_way_to_the_server(tmp_path, serve):
    manifest = HEAD + f"tls: {keys.settings('server')}\nsecurity: {{require: [username]}}\nallow: {{default: users}}\n"
    secured = serve(app_with_users(manifest), tls=keys.client_context("client"))
    options = ["--url", secured.url, "--user", "root", "--tls-trust", keys.path("ca.pem"),
               "--tls-key", keys.path("client.key"), "--tls-certificate", keys.path("client.pem")]
    found = results(tmp_path, """
        note([tasks.whoami().caller, service(args[0] + '/tasks?wsdl').whoami().caller]);
        note(write(args[0] + '/tasks/whoami', {}).caller);
        note(connect(args[0], {user: 'bob', password: args[1]}).tasks.whoami().caller);
        write('topic://a', 1);
        follow('topic://a', function (event) { note(event.publisher); }, {from: 'start', count: 1});
        note(management.ListNodes().node.length);
        note(failure(function () { connect(args[0], {token: 'wrong'}).read('topic://a'); }).split(':')[0]);
    """, secured.url, password_of("bob"), *options, LATHER_PASSWORD=password_of("root"))
    assert found == [["root", "root"], "root", "bob", "root", 1, "Unauthenticated"]
    write_files(tmp_path, {"security.yaml": json.dumps({"user": "root", "password": password_of("root")})})
    script = "note([tasks.whoami().caller, management.ListNodes().node.length]);"
    assert results(tmp_path, script, *options[:2], *options[4:], "--security", "security.yaml") == [["root", 1]]
