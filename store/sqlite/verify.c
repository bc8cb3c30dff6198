#include <endian.h>
#include <errno.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/identity.h"
#include "base/pack.h"
#include "store/jobs.h"
#include "store/sqlite/database.h"
#include "store/sqlite/maintenance.h"

enum {
    MOST_SHOWN = 20 /* of one kind */
};

_Static_assert(LT_JOB_DONE == 2 && LT_JOB_CANCELLED == 4, "the queries below have these numbers");

#define IS_OF_A_JOB "substr(space, 1, length(?1)) = ?1"

/* Each yields a sentence for each row that breaks a rule. ?1 is the start of the jobs' spaces. */
static const char *const invariants[] = {
    "SELECT printf('job %s has the unknown state %d', id, state) FROM jobs WHERE state NOT BETWEEN 0 AND 4",

    "SELECT printf('job %s has not ended, and has no tuple to go on from', jobs.id)"
    " FROM jobs LEFT JOIN tuples ON tuples.id = tuple WHERE state < 2 AND"
    " (space IS NOT ?1 || task OR item(fields, 0) IS NOT jobs.id OR item(fields, 1) IS NOT version)",

    "SELECT printf('job %s needs version %s of the app, which is not stored', id, version) FROM jobs"
    " WHERE state <> 2 AND version NOT IN (SELECT version FROM versions)",

    "SELECT printf('job %s has ended, and is never to be removed', id) FROM jobs WHERE state >= 2"
    " AND expires_at IS NULL",

    "SELECT printf('job %s is in a lane where %d jobs have their turn, and one must', min(id), total(NOT is_blocked))"
    " FROM jobs WHERE lane IS NOT NULL AND state < 2 GROUP BY lane HAVING total(NOT is_blocked) <> 1",

    "SELECT printf('job %s waits for its turn, and is in no lane or can start all the same', jobs.id)"
    " FROM jobs JOIN tuples ON tuples.id = tuple WHERE is_blocked AND"
    " (lane IS NULL OR state <> 0 OR ready_at <> 9223372036854775807)",

    "SELECT printf('the subscription %s is of a wait in no running job', id) FROM subscriptions WHERE courier = 'wait'"
    " AND NOT EXISTS (SELECT 1 FROM jobs WHERE jobs.id = substr(subscriptions.id, 6, 36) AND state = 1)",

    "SELECT printf('job %s has a damaged value', id) FROM jobs WHERE inputs IS NULL OR NOT"
    " (unpacks(inputs) AND unpacks(request) AND unpacks(outputs) AND unpacks(fault) AND unpacks(remains))",

    "SELECT printf('tuple %d is in the queue %s, and belongs to no unfinished job', id, space) FROM tuples"
    " WHERE " IS_OF_A_JOB " AND NOT EXISTS"
    " (SELECT 1 FROM jobs WHERE jobs.id = item(fields, 0) AND tuple = tuples.id AND state < 2)",

    "SELECT printf('tuple %d has damaged fields or keys', id) FROM tuples"
    " WHERE NOT unpacks(fields) OR length(keys) % 8 OR (keys IS NULL AND NOT " IS_OF_A_JOB ")",

    "SELECT printf('tuple %d is both ready and held', id) FROM tuples WHERE ready_at = 0 AND token <> 0",

    "WITH RECURSIVE places(place) AS (SELECT 0 UNION ALL SELECT place + 1 FROM places"
    "  LIMIT (SELECT min(ifnull(max(length(keys)), 0) / 8, 1024) FROM tuples))"
    " SELECT printf('tuple %d is ready, and a key that finds it is missing', id) FROM tuples WHERE ready_at = 0"
    " AND EXISTS (SELECT 1 FROM places WHERE place < length(keys) / 8 AND NOT EXISTS (SELECT 1 FROM tuple_keys"
    "  WHERE key = key_at(keys, place) AND tuple_keys.rank = tuples.rank AND tuple = id))",

    "SELECT DISTINCT printf('a key leads to tuple %d, which is gone, is not ready or has no such key', tuple)"
    " FROM tuple_keys LEFT JOIN tuples ON id = tuple"
    " WHERE ready_at IS NOT 0 OR tuples.rank <> tuple_keys.rank OR NOT has_key(keys, key)",

    "SELECT DISTINCT printf('there are steps of job number %d, which is gone', job) FROM steps"
    " WHERE job NOT IN (SELECT number FROM jobs)",

    "SELECT printf('step %s of job %s has a damaged value', step, id) FROM steps JOIN jobs ON number = job"
    " WHERE NOT (unpacks(steps.inputs) AND unpacks(steps.outputs) AND unpacks(steps.fault))",

    "SELECT DISTINCT printf('there are variables of job number %d, which is done or gone', job) FROM variables"
    " WHERE NOT EXISTS (SELECT 1 FROM jobs WHERE number = job AND state <> 2)",

    "SELECT printf('variable %s of job %s has a damaged value', name, id) FROM variables JOIN jobs ON number = job"
    " WHERE NOT unpacks(value)",

    "SELECT printf('sequence %s has no state, or an unknown one', id) FROM sequences LEFT JOIN sequence_states"
    " USING (key) WHERE ifnull(phase, -1) NOT BETWEEN 0 AND 2 OR CAST(received AS TEXT) GLOB '*[^0-9,-]*'",

    "SELECT printf('there is a state of sequence number %d, which is gone', key) FROM sequence_states"
    " WHERE key NOT IN (SELECT key FROM sequences)",

    "SELECT printf('sequence number %d miscounts its replies, or its latest is damaged', key) FROM sequence_states"
    " WHERE older_count <> (SELECT count(*) FROM replies WHERE sequence = key) OR NOT unpacks(latest_content)",

    "SELECT printf('reply %d of sequence number %d is damaged, or to nothing that was delivered', number, sequence)"
    " FROM replies LEFT JOIN sequence_states ON key = sequence"
    " WHERE NOT (unpacks(content) AND ifnull(number <= turn AND reply_number <= reply_count, 0))",

    "WITH used AS (SELECT ifnull(owner, '/' || host) AS caller, 1 AS count,"
    "  (SELECT total(length(content)) FROM replies WHERE sequence = key) AS bytes FROM sequences)"
    " SELECT printf('the sequences of %s, or their replies, are miscounted', iif(caller = '', 'all', caller)) FROM"
    " (SELECT * FROM used UNION ALL SELECT '', count, bytes FROM used"
    "  UNION ALL SELECT caller, -count, -bytes FROM sequence_accounts)"
    " GROUP BY caller HAVING sum(count) <> 0 OR sum(bytes) <> 0",

    "SELECT printf('event %d has damaged content', number) FROM events WHERE NOT unpacks(content)",

    "SELECT printf('the batch of events up to %d has lost records', number) FROM events"
    " WHERE records > ifnull(length(data), 0)",

    "SELECT printf('the staged event %d has damaged content', number) FROM staged WHERE NOT unpacks(content)",

    "SELECT printf('the channel %s miscounts its bytes', channel) FROM"
    " (SELECT channel, size FROM events UNION ALL SELECT channel, size FROM staged"
    "  UNION ALL SELECT name, -bytes FROM channels) GROUP BY channel HAVING sum(size) <> 0",

    "SELECT DISTINCT printf('the staged event %d is gone, and still follows another', staged) FROM needs"
    " WHERE staged NOT IN (SELECT number FROM staged)",

    "SELECT printf('subscription %s has damaged terms or cursors', id) FROM subscriptions"
    " WHERE NOT (unpacks(terms) AND unpacks(lanes))",

    "SELECT printf('message %d is in a mailbox and does not wait in the outbox, or the reverse', id) FROM"
    " (SELECT id FROM mailboxes UNION ALL SELECT id FROM outbox WHERE due_at = 0) GROUP BY id HAVING count(*) <> 2",

    "SELECT printf('request %d of the inbox has no content, or a damaged one', id) FROM inbox"
    " LEFT JOIN inbox_contents USING (id) WHERE content IS NULL OR NOT unpacks(content)",

    "SELECT printf('there is content of request %d, which has left the inbox', id) FROM inbox_contents"
    " WHERE id NOT IN (SELECT id FROM inbox)",

    "SELECT printf('request %d of the inbox is neither free, nor held, nor being delivered', id) FROM inbox"
    " WHERE (ready_at IS NULL AND token = 0 AND queue IS NULL) OR (ready_at IS NOT NULL AND token <> 0)",

    "SELECT printf('the inbox miscounts the bytes of %Q', account) FROM"
    " (SELECT account, size FROM inbox UNION ALL SELECT '', size FROM inbox"
    "  UNION ALL SELECT name, -bytes FROM inbox_accounts) GROUP BY account HAVING sum(size) <> 0",

    "SELECT printf('message %d of the outbox has damaged content', id) FROM outbox WHERE NOT unpacks(content)",

    "SELECT printf('message %d of the outbox has no peer that is ever due', id) FROM outbox"
    " WHERE due_at > 0 AND peer NOT IN (SELECT peer FROM outbox_peers)",

    "SELECT printf('the outbox miscounts the bytes of %s', iif(caller = '', 'all', caller)) FROM"
    " (SELECT '' AS caller, size FROM outbox UNION ALL SELECT caller, size FROM outbox WHERE caller IS NOT NULL"
    "  UNION ALL SELECT '', size FROM calls UNION ALL SELECT caller, -bytes FROM outbox_bytes)"
    " GROUP BY caller HAVING sum(size) <> 0",

    "SELECT printf('the reliable call %d has damaged content', id) FROM calls WHERE NOT unpacks(content)",

    "SELECT printf('the reliable call %d has a number that no sequence has given it', calls.id) FROM calls"
    " LEFT JOIN sources USING (channel) WHERE number > ifnull(last, 0) OR (number AND state)",

    "SELECT printf('two reliable calls of %s have the number %d', channel, number) FROM calls WHERE number"
    " GROUP BY channel, number HAVING count(*) > 1",

    "SELECT printf('context number %d has an unknown state, or damaged rights', number) FROM contexts"
    " WHERE state NOT BETWEEN 0 AND 2 OR NOT unpacks(access) OR (state > 0 AND name IS NOT NULL)",

    "SELECT printf('context number %d outlives its parent', child.number) FROM contexts AS child"
    " JOIN contexts AS above ON above.id = child.parent WHERE child.state = 0 AND child.expires_at > above.expires_at",

    "SELECT DISTINCT printf('there are items of context number %d, which has ended or is gone', context)"
    " FROM context_items LEFT JOIN contexts ON number = context WHERE state IS NOT 0",

    "SELECT printf('an item of context number %d is damaged, or newer than the context', context) FROM context_items"
    " JOIN contexts ON number = context WHERE NOT unpacks(value) OR kind NOT BETWEEN 0 AND 3"
    " OR context_items.version > contexts.version",

    "SELECT printf('context number %d miscounts its participants or its bytes', number) FROM contexts LEFT JOIN"
    " (SELECT context, kind, 64 + length(CAST(name AS BLOB)) + ifnull(length(value), 0) AS used FROM context_items)"
    " ON context = number GROUP BY number HAVING participants <> total(kind = 3) OR size <> total(used * (kind < 3))"
    " OR bytes <> total(used) + 512 + length(CAST(type AS BLOB)) + ifnull(length(access), 0)",

    "SELECT printf('the contexts of %s are miscounted', iif(account = '', 'all', account)) FROM"
    " (SELECT account, state = 0 AS count, bytes FROM contexts UNION ALL SELECT '', state = 0, bytes FROM contexts"
    "  UNION ALL SELECT name, -count, -bytes FROM context_accounts)"
    " GROUP BY account HAVING sum(count) <> 0 OR sum(bytes) <> 0",

    "SELECT printf('version %s of the app has damaged files', version) FROM versions"
    " WHERE NOT unpacks(files) OR version IS NOT substr(digest(files), 1, length(version))",

    "SELECT printf('version %s of the app is deployed, and is not stored', version) FROM deployments"
    " WHERE version NOT IN (SELECT version FROM versions)",

    "SELECT DISTINCT printf('version %s of the app lacks a piece of a file, or has a damaged one', version)"
    " FROM version_pieces LEFT JOIN pieces USING (digest) WHERE digest IS NOT digest(content)",

    "SELECT printf('the mark %s is no number', name) FROM marks WHERE typeof(value) <> 'integer'",

    "SELECT 'a paused space has no name' FROM paused_spaces WHERE typeof(space) <> 'text'",
};

static struct lt_text bytes_of(sqlite3_value *value)
{
    const char *data = sqlite3_value_blob(value);
    return (struct lt_text){data ? data : "", (size_t)sqlite3_value_bytes(value)};
}

/* The functions that the invariants call. An absent value is NULL, and sound. */

static void unpacks(sqlite3_context *context, int count __attribute__((unused)), sqlite3_value **arguments)
{
    struct lt_arena *arena = lt_arena_new();
    bool is_absent = sqlite3_value_type(arguments[0]) == SQLITE_NULL;
    sqlite3_result_int(context, is_absent || lt_unpack(arena, bytes_of(arguments[0])));
    lt_arena_free(arena);
}

static void item(sqlite3_context *context, int count __attribute__((unused)), sqlite3_value **arguments)
{
    struct lt_arena *arena = lt_arena_new();
    const struct lt_value *list = lt_unpack(arena, bytes_of(arguments[0]));
    size_t index = (size_t)sqlite3_value_int(arguments[1]);
    if (list && list->kind == LT_LIST && index < list->list.count && list->list.items[index]->kind == LT_STRING)
        sqlite3_result_text(context, list->list.items[index]->text.data, -1, SQLITE_TRANSIENT);
    lt_arena_free(arena);
}

static void digest(sqlite3_context *context, int count __attribute__((unused)), sqlite3_value **arguments)
{
    struct lt_arena *arena = lt_arena_new();
    sqlite3_result_text(context, lt_digest(arena, bytes_of(arguments[0])), -1, SQLITE_TRANSIENT);
    lt_arena_free(arena);
}

static bool read_key(struct lt_text keys, size_t place, int64_t *key)
{
    uint64_t bits;
    if (place >= keys.size / sizeof bits)
        return false;
    memcpy(&bits, keys.data + place * sizeof bits, sizeof bits);
    *key = (int64_t)le64toh(bits);
    return true;
}

static void key_at(sqlite3_context *context, int count __attribute__((unused)), sqlite3_value **arguments)
{
    int64_t key;
    if (read_key(bytes_of(arguments[0]), (size_t)sqlite3_value_int(arguments[1]), &key))
        sqlite3_result_int64(context, key);
}

static void has_key(sqlite3_context *context, int count __attribute__((unused)), sqlite3_value **arguments)
{
    bool is_found = false;
    int64_t key;
    for (size_t place = 0; !is_found && read_key(bytes_of(arguments[0]), place, &key); place++)
        is_found = key == sqlite3_value_int64(arguments[1]);
    sqlite3_result_int(context, is_found);
}

static void add_functions(sqlite3 *connection)
{
    static const struct {
        const char *name;
        int count;
        void (*call)(sqlite3_context *context, int count, sqlite3_value **arguments);
    } functions[] = {
        {"unpacks", 1, unpacks}, {"item", 2, item},       {"digest", 1, digest},
        {"key_at", 2, key_at},   {"has_key", 2, has_key},
    };
    for (size_t i = 0; i < LT_COUNT(functions); i++)
        sqlite3_create_function(connection, functions[i].name, functions[i].count, SQLITE_UTF8 | SQLITE_DIRECTONLY,
                                NULL, functions[i].call, NULL, NULL);
}

/* A damaged file may hold any bytes where text should be. */
static void add_problem(struct lt_maintenance *maintenance, const char *text)
{
    struct lt_arena *arena = maintenance->error->arena;
    char *plain = lt_arena_string(arena, text ? text : "");
    for (char *at = plain; *at; at++)
        if (*at < ' ' || *at > '~')
            *at = *at == '\n' ? ' ' : '?';
    const struct lt_value *problem = lt_value_string(arena, plain);
    size_t count = maintenance->problems->list.count;
    if (!count || !lt_value_identical(problem, maintenance->problems->list.items[count - 1]))
        lt_list_add(arena, maintenance->problems, problem);
}

/* NULL, which no step takes, on failure. */
static sqlite3_stmt *query(const struct lt_maintenance *maintenance, sqlite3 *connection, const char *sql)
{
    sqlite3_stmt *rows = NULL;
    if (sqlite3_prepare_v2(connection, sql, -1, &rows, NULL) == SQLITE_OK && sqlite3_bind_parameter_count(rows))
        sqlite3_bind_text(rows, 1, maintenance->job_spaces, -1, SQLITE_STATIC);
    return rows;
}

static void collect_problems(struct lt_maintenance *maintenance, sqlite3 *connection, const char *sql)
{
    struct lt_arena *arena = maintenance->error->arena;
    sqlite3_stmt *rows = query(maintenance, connection, sql);
    int64_t count = 0;
    int code;
    while ((code = sqlite3_step(rows)) == SQLITE_ROW)
        if (++count <= MOST_SHOWN)
            add_problem(maintenance, (const char *)sqlite3_column_text(rows, 0));
    if (count > MOST_SHOWN)
        add_problem(maintenance, lt_arena_format(arena, "and %ld more of that kind", count - MOST_SHOWN));
    if (code != SQLITE_DONE)
        add_problem(maintenance, lt_arena_format(arena, "SQLite: %s", sqlite3_errmsg(connection)));
    sqlite3_finalize(rows);
}

static void count_contents(struct lt_maintenance *maintenance, sqlite3 *connection)
{
    sqlite3_stmt *row = query(maintenance, connection,
                              "SELECT count(*), total(state < 2),"
                              " (SELECT count(*) FROM tuples WHERE NOT " IS_OF_A_JOB ") FROM jobs");
    if (sqlite3_step(row) == SQLITE_ROW) {
        maintenance->jobs = sqlite3_column_int64(row, 0);
        maintenance->unfinished_jobs = sqlite3_column_int64(row, 1);
        maintenance->tuples = sqlite3_column_int64(row, 2);
    }
    sqlite3_finalize(row);
}

const char *lt_store_path(struct lt_arena *arena, const char *folder)
{
    return lt_path_join(arena, folder, LT_STORE_FILE);
}

static bool connect_to_read(const char *path, sqlite3 **connection, struct lt_error *error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return lt_fail(error, errno == ENOENT ? LT_NOT_FOUND : LT_INTERNAL, "there is no store at %s: %m", path);
    if (!S_ISREG(status.st_mode))
        return lt_fail(error, LT_INVALID_INPUT, "%s is no store, for it is not a plain file", path);
    if (sqlite3_open_v2(lt_sqlite_name(error->arena, path), connection, SQLITE_OPEN_READONLY, NULL) != SQLITE_OK)
        return lt_fail(error, LT_INTERNAL, "cannot open %s: %s", path, sqlite3_errmsg(*connection));
    sqlite3_busy_timeout(*connection, LT_SQLITE_PATIENCE);
    int format;
    return lt_schema_check(*connection, path, &format, error) &&
           (format || lt_fail(error, LT_INVALID_INPUT, "%s is no store, for it is empty", path));
}

sqlite3 *lt_store_open_to_read(const char *path, struct lt_error *error)
{
    sqlite3 *connection = NULL;
    if (connect_to_read(path, &connection, error))
        return connection;
    sqlite3_close(connection);
    return NULL;
}

bool lt_store_verify(struct lt_maintenance *maintenance, const char *path)
{
    maintenance->problems = lt_list_new(maintenance->error->arena);
    lt_maintenance_count(maintenance, "checking the store's pages", 0, 0);
    sqlite3 *connection = lt_store_open_to_read(path, maintenance->error);
    if (!connection)
        return false;
    add_functions(connection);
    sqlite3_exec(connection, "BEGIN", NULL, NULL, NULL);
    collect_problems(maintenance, connection,
                     "SELECT 'SQLite: ' || integrity_check FROM pragma_integrity_check WHERE integrity_check <> 'ok'");
    /* What is read from a damaged file proves nothing more. */
    bool is_readable = !maintenance->problems->list.count;
    for (size_t i = 0; is_readable && i < LT_COUNT(invariants); i++) {
        lt_maintenance_count(maintenance, "checking the store's rules", (int64_t)i, LT_COUNT(invariants));
        collect_problems(maintenance, connection, invariants[i]);
    }
    count_contents(maintenance, connection);
    sqlite3_close(connection);
    return !maintenance->problems->list.count || lt_fail(maintenance->error, LT_INTERNAL, "%s is damaged", path);
}
