/* A whole server, through its listeners: connections, the chain, logins, the message log, and every route. The store
 * lasts for many inputs, so a finding may need some of those before it. */
#include <errno.h>
#include <http_parser.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/json.h"
#include "base/scalar.h"
#include "message/framing/framer.h"
#include "message/wire.h"
#include "tests/fuzz/served.h"

enum {
    MOST_REQUESTS = 16,
    INPUTS_OF_A_SERVER = 250,
    /* In milliseconds. A request may wait for long by right, so after the first its caller hangs up. */
    PATIENCE = 150,
    PATIENCE_FOR_HEALTH = 60 * 1000,
    LONGEST_REPLIES = 4 << 20,
    UUID_BYTES = 16,
    PROXY = INADDR_LOOPBACK + 1, /* that the app trusts */
};

static uint32_t input_count;
static in_addr_t caller;

/* What the replies to this input have said: each name's last text, of elements, members and cookies. */
static struct lt_value *heard;

struct reply {
    struct lt_wire head;
    struct lt_buffer body;
    bool is_whole;
};

static int dial(enum fuzz_port port)
{
    int line = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr_in from = {AF_INET, 0, {htonl(caller)}};
    struct sockaddr_in to = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    setsockopt(line, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(line, SOL_SOCKET, SO_LINGER, &(struct linger){true, 0}, sizeof(struct linger));
    REQUIRE(bind(line, (struct sockaddr *)&from, sizeof from) == 0);
    REQUIRE(connect(line, (struct sockaddr *)&to, sizeof to) == 0 || errno == EINTR);
    return line;
}

static void show(const char *direction, struct lt_text bytes)
{
    if (getenv("FUZZ_VERBOSE"))
        fprintf(stderr, "%s %.*s\n", direction, (int)bytes.size, bytes.data);
}

/* The server may have hung up already. */
static void say(int line, struct lt_text bytes)
{
    show(">", bytes);
    send(line, bytes.data, bytes.size, MSG_DONTWAIT);
}

/* Adds what comes next. False at the end, or where nothing comes in time. */
static bool hear(int line, int patience, struct lt_buffer *bytes)
{
    enum {
        READ_SIZE = 16 * 1024
    };
    int ready;
    while ((ready = poll(&(struct pollfd){line, POLLIN}, 1, patience)) < 0 && errno == EINTR)
        continue;
    ssize_t size = ready ? recv(line, lt_buffer_reserve(bytes, READ_SIZE), READ_SIZE, 0) : 0;
    if (size <= 0)
        return false;
    show("<", (struct lt_text){bytes->data + bytes->size, (size_t)size});
    bytes->size += (size_t)size;
    return bytes->size < LONGEST_REPLIES;
}

static void note(const char *name, struct lt_text text)
{
    if (text.size)
        lt_record_set(fuzz_arena, heard, lt_arena_string(fuzz_arena, name),
                      lt_value_text(fuzz_arena, LT_STRING, lt_text_copy(fuzz_arena, text)));
}

static void note_elements(const xmlNode *element)
{
    if (element->children && element->children->type == XML_TEXT_NODE)
        note(lt_xml_local(element), lt_text_trim(lt_text_of((const char *)element->children->content)));
    LT_EACH_ELEMENT (child, element)
        note_elements(child);
}

static void note_members(const char *name, const struct lt_value *value)
{
    for (size_t i = 0; value->kind == LT_LIST && i < value->list.count; i++)
        note_members(name, value->list.items[i]);
    for (size_t i = 0; value->kind == LT_RECORD && i < value->record.count; i++)
        note_members(value->record.members[i].name, value->record.members[i].value);
    if (value->kind == LT_STRING || value->kind == LT_LONG)
        note(name, lt_scalar_text(fuzz_arena, value));
}

/* A body is what its type says. */
static void check_reply(const struct lt_wire *head, struct lt_text body)
{
    const char *cookie = lt_wire_get(head, "Set-Cookie");
    const char *field = lt_wire_get(head, "Content-Type");
    struct lt_text type = lt_field_media_type(field ? field : "");
    if (cookie)
        note("cookie", (struct lt_text){cookie, strcspn(cookie, ";")});
    if (!body.size || lt_wire_get(head, "Content-Encoding"))
        return;
    if (lt_text_ends_with(type, "xml")) {
        const xmlNode *root =
            lt_xml_parse_into(fuzz_arena, &(struct lt_xml_source){body, NULL, &lt_default_limits}, &fuzz_error);
        if (!root)
            fuzz_fail("a reply is no XML: %s", body.data);
        note_elements(root);
    } else if (lt_text_ends_with(type, "json")) {
        const struct lt_value *value = lt_json_read(fuzz_arena, body, &lt_default_limits, &fuzz_error);
        if (!value)
            fuzz_fail("a reply is no JSON: %s", body.data);
        note_members("", value);
    }
}

static int on_name(http_parser *parser, const char *data, size_t size)
{
    struct lt_wire *head = &((struct reply *)parser->data)->head;
    *LT_PUSH(fuzz_arena, head->fields, head->field_count) =
        (struct lt_wire_field){lt_text_copy(fuzz_arena, (struct lt_text){data, size}).data, ""};
    return 0;
}

static int on_value(http_parser *parser, const char *data, size_t size)
{
    struct lt_wire *head = &((struct reply *)parser->data)->head;
    head->fields[head->field_count - 1].value = lt_text_copy(fuzz_arena, (struct lt_text){data, size}).data;
    return 0;
}

static int on_body(http_parser *parser, const char *data, size_t size)
{
    lt_buffer_add(&((struct reply *)parser->data)->body, data, size);
    return 0;
}

static int on_end(http_parser *parser)
{
    struct reply *reply = parser->data;
    check_reply(&reply->head, lt_buffer_finish(&reply->body, fuzz_arena));
    *reply = (struct reply){.is_whole = parser->status_code >= 200};
    return 0;
}

/* Whether the last is whole. It is the only one that need not be. */
static bool check_replies(struct lt_text bytes)
{
    static const http_parser_settings settings = {
        .on_header_field = on_name, .on_header_value = on_value, .on_body = on_body, .on_message_complete = on_end};
    struct reply reply = {0};
    http_parser parser = {.data = &reply};
    http_parser_init(&parser, HTTP_RESPONSE);
    if (bytes.size && http_parser_execute(&parser, &settings, bytes.data, bytes.size) != bytes.size)
        fuzz_fail("a reply is no HTTP: %s: %.*s", http_errno_name(parser.http_errno), (int)bytes.size, bytes.data);
    lt_buffer_free(&reply.body);
    return reply.is_whole;
}

static struct lt_text ask(struct lt_text request, int patience)
{
    int line = dial(FUZZ_HTTP_PORT);
    struct lt_buffer bytes = {0};
    say(line, request);
    while (hear(line, patience, &bytes) && !check_replies(lt_buffer_text(&bytes)))
        continue;
    close(line);
    return lt_buffer_finish(&bytes, fuzz_arena);
}

/* Each input comes from an address of its own, so it is not slowed or refused for those before it. */
static void begin(void)
{
    heard = lt_record_new(fuzz_arena);
    if (++input_count % INPUTS_OF_A_SERVER == 0)
        fuzz_serve_afresh();
    caller = PROXY + 1 + input_count % INPUTS_OF_A_SERVER;
}

static void check_health(void)
{
    struct lt_text reply = ask(LT_TEXT("GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"), PATIENCE_FOR_HEALTH);
    if (!lt_text_starts_with(reply, "HTTP/1.1 200 "))
        fuzz_fail("the server is not healthy: %s", reply.data);
}

static void add_uuid(struct lt_buffer *out, const char *text)
{
    const char *at = strrchr(text, ':') ? strrchr(text, ':') + 1 : text;
    for (int i = 0; i < UUID_BYTES; i++) {
        at += *at == '-';
        bool has_more = lt_hex_digit(at[0]) >= 0 && lt_hex_digit(at[1]) >= 0;
        lt_buffer_add_byte(out, (char)(has_more ? lt_hex_digit(at[0]) << 4 | lt_hex_digit(at[1]) : 0));
        at += has_more ? 2 : 0;
    }
}

/* `@(NAME)` stands for what was heard under that name, `#(NAME)` for the bytes of such a UUID, and `^(TEXT)` for the
 * base64 of the text. */
static struct lt_text fill_in(struct lt_text text)
{
    struct lt_buffer out = {0};
    while (text.size) {
        char mark = *text.data;
        text = lt_text_from(text, 1);
        if (!mark || !strchr("@#^", mark) || !lt_text_starts_with(text, "(")) {
            lt_buffer_add_byte(&out, mark);
            continue;
        }
        struct lt_text within = lt_text_copy(fuzz_arena, lt_text_from(lt_text_split(&text, ')'), 1));
        const char *known = lt_record_string(heard, within.data);
        if (mark == '^')
            lt_buffer_add_text(&out, lt_scalar_text(fuzz_arena, lt_value_text(fuzz_arena, LT_BYTES, within)));
        else if (mark == '#')
            add_uuid(&out, known ? known : "");
        else
            lt_buffer_add_string(&out, known ? known : "1");
    }
    return lt_buffer_finish(&out, fuzz_arena);
}

/* Each has a method and a target on its first line, then fields, an empty line and a body. The rest is added here. */
static void send_requests(struct lt_text input)
{
    for (int i = 0; i < MOST_REQUESTS && input.size; i++) {
        struct lt_text rest = fill_in(fuzz_part(&input));
        struct lt_buffer request = {0};
        lt_buffer_add_text(&request, lt_text_split(&rest, '\n'));
        lt_buffer_add_string(&request, " HTTP/1.1\r\nHost: localhost\r\n");
        for (struct lt_text field; (field = lt_text_split(&rest, '\n')).size;) {
            lt_buffer_add_text(&request, field);
            lt_buffer_add_string(&request, "\r\n");
        }
        lt_buffer_format(&request, "Content-Length: %zu\r\n\r\n", rest.size);
        lt_buffer_add_text(&request, rest);
        ask(lt_buffer_finish(&request, fuzz_arena), PATIENCE);
    }
    check_health();
}

static void run_requests(struct lt_text input)
{
    begin();
    send_requests(input);
}

static void run_proxied(struct lt_text input)
{
    begin();
    caller = PROXY;
    send_requests(input);
}

/* Sends the parts in turn, with a moment for a reply after each, and gives all that came. */
static struct lt_text converse(enum fuzz_port port, struct lt_text input)
{
    int line = dial(port);
    struct lt_buffer bytes = {0};
    for (int i = 0; i < MOST_REQUESTS && input.size; i++) {
        say(line, fuzz_part(&input));
        hear(line, 2, &bytes);
    }
    shutdown(line, SHUT_WR);
    while (hear(line, PATIENCE, &bytes))
        continue;
    close(line);
    return lt_buffer_finish(&bytes, fuzz_arena);
}

/* The bytes of one connection. A reply to HEAD has a length and no body, so what follows one cannot be told. */
static void run_http(struct lt_text input)
{
    begin();
    struct lt_text replies = converse(FUZZ_HTTP_PORT, input);
    if (!memmem(input.data, input.size, "HEAD", strlen("HEAD")))
        check_replies(replies);
    check_health();
}

/* Likewise, for soap.tcp. */
static void run_tcp(struct lt_text input)
{
    begin();
    struct lt_text bytes = converse(FUZZ_TCP_PORT, input);
    struct lt_heads heads = {0};
    struct lt_tcp_frame frame;
    const char *flaw = NULL;
    if (lt_text_starts_with(bytes, "HTTP/"))
        check_replies(bytes);
    else if (lt_preamble_read(&bytes, &flaw) == LT_FRAME_READ)
        while (!flaw && lt_tcp_frame_read(&bytes, &frame, &flaw) == LT_FRAME_READ)
            flaw = frame.type == LT_FRAME_REPLY ? lt_heads_receive(&heads, &frame) : NULL;
    if (flaw)
        fuzz_fail("the server breaks the rules of soap.tcp: %s", flaw);
    lt_heads_free(&heads);
    check_health();
}

const struct fuzz_target fuzz_server = {
    (const struct fuzz_parser[]){{'r', run_requests}, {'p', run_proxied}, {'h', run_http}, {'t', run_tcp}, {0}},
    fuzz_serve,
};
