/* With a database's URL as its argument, this runs on PostgreSQL, as tests/scenarios/test_shared_store.py has it. */
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>

#ifdef LT_HAS_POSTGRESQL
#include <libpq-fe.h>
#endif

#include "base/blob.h"
#include "base/file.h"
#include "base/identity.h"
#include "store/calls.h"
#include "store/catalog.h"
#include "store/events.h"
#include "store/postgresql/dialect.h"
#include "store/sqlite/database.h"
#include "store/tables/schema.h"
#include "store/tuples.h"
#include "tests/unit/support.h"

static const int64_t the_key = 7;
static const char *url;
static const char *folder;
static struct lt_store *store;
static struct lt_loop *loop;
static sem_t units_done;

static int query_postgresql(const char *sql __attribute__((unused)))
{
    int number = 0;
#ifdef LT_HAS_POSTGRESQL
    PGconn *connection = PQconnectdb(url);
    PGresult *result = PQexec(
        connection, lt_arena_format(test_arena, "SET search_path = lather; SET client_min_messages = error; %s", sql));
    assert_string_equal(PQerrorMessage(connection), "");
    number = PQntuples(result) ? (int)strtol(PQgetvalue(result, 0, 0), NULL, 10) : 0;
    PQclear(result);
    PQfinish(connection);
#endif
    return number;
}

static struct lt_store *open_store(void)
{
    return url ? lt_store_open_shared(url, folder, &test_error) : lt_store_open(folder, &test_error);
}

static int set_up(void **state)
{
    test_set_up(state);
    folder = test_folder();
    if (url)
        query_postgresql("DROP SCHEMA IF EXISTS lather CASCADE");
    store = open_store();
    loop = lt_loop_new(0);
    sem_init(&units_done, 0, 0);
    return store ? 0 : -1;
}

static void close_store(void)
{
    if (store)
        lt_store_close(store);
    store = NULL;
}

static bool reopen(void)
{
    close_store();
    store = open_store();
    return store;
}

static int tear_down(void **state)
{
    close_store();
    lt_loop_free(loop);
    return test_tear_down(state);
}

static struct lt_unit *new_unit(void)
{
    struct lt_unit *unit = lt_unit_new();
    lt_arena_adopt(test_arena, unit->arena);
    return unit;
}

static void count_unit(struct lt_unit *unit)
{
    sem_post(unit->owner);
}

static struct lt_unit *submit(struct lt_unit *unit)
{
    lt_store_submit(store, unit, loop, count_unit, &units_done);
    return unit;
}

static struct lt_unit *move_mark(struct lt_unit *unit, const char *name, int64_t expected, int64_t value)
{
    struct lt_mark_action *move = LT_ADD(unit, LT_MARK_MOVE, struct lt_mark_action);
    move->name = name;
    move->expected = expected;
    move->value = value;
    return unit;
}

static int64_t mark(const char *name)
{
    struct lt_unit *unit = new_unit();
    struct lt_mark_action *get = LT_ADD(unit, LT_MARK_GET, struct lt_mark_action);
    get->name = name;
    assert_int_equal(lt_store_run(store, unit), LT_COMMITTED);
    return get->value;
}

static struct lt_unit *add_tuple(struct lt_unit *unit, struct lt_stored_tuple tuple)
{
    tuple.fields = tuple.fields.size ? tuple.fields : LT_TEXT("fields");
    LT_ADD(unit, LT_TUPLE_WRITE, struct lt_tuple_write)->tuple = tuple;
    return unit;
}

static void put(struct lt_stored_tuple tuple)
{
    assert_int_equal(lt_store_run(store, add_tuple(new_unit(), tuple)), LT_COMMITTED);
}

/* Holds the writer inside an operation, so that the units submitted meanwhile form one group. */
static sem_t gate_reached, gate_opened;

static enum lt_verdict wait_at_gate(void *seeker, const struct lt_stored_tuple *tuple)
{
    (void)seeker;
    (void)tuple;
    sem_post(&gate_reached);
    sem_wait(&gate_opened);
    return LT_STOP;
}

static void close_gate(void)
{
    sem_init(&gate_reached, 0, 0);
    sem_init(&gate_opened, 0, 0);
    put((struct lt_stored_tuple){.space = "gate", .keys = {&the_key, 1}});
    struct lt_unit *unit = new_unit();
    struct lt_tuple_match *match = LT_ADD(unit, LT_TUPLE_MATCH, struct lt_tuple_match);
    match->space = "gate";
    match->keys = (struct lt_keys){&the_key, 1};
    match->from = LT_FIRST_POSITION;
    match->judge = wait_at_gate;
    submit(unit);
    sem_wait(&gate_reached);
}

static void open_gate(int units_waiting)
{
    sem_post(&gate_opened);
    for (int i = 0; i <= units_waiting; i++)
        sem_wait(&units_done);
}

/* Runs SQL on the store's file, as another program would, and returns the first number that it yields. */
static int query(const char *sql)
{
    if (url)
        return query_postgresql(sql);
    sqlite3 *connection = NULL;
    sqlite3_stmt *row = NULL;
    assert_int_equal(sqlite3_open(lt_path_join(test_arena, folder, LT_STORE_FILE), &connection), SQLITE_OK);
    assert_int_equal(sqlite3_prepare_v2(connection, sql, -1, &row, NULL), SQLITE_OK);
    int number = sqlite3_step(row) == SQLITE_ROW ? sqlite3_column_int(row, 0) : 0;
    assert_int_equal(sqlite3_finalize(row), SQLITE_OK);
    sqlite3_close(connection);
    return number;
}

TEST(what_was_committed_is_there_after_reopening)
{
    assert_int_equal(lt_store_run(store, move_mark(new_unit(), "a", 0, 5)), LT_COMMITTED);
    assert_true(reopen());
    assert_int_equal(mark("a"), 5);
}

TEST(units_that_wait_together_share_one_commit)
{
    close_gate();
    int64_t commits = lt_store_figures(store).commits;
    for (int i = 0; i < 100; i++)
        submit(move_mark(new_unit(), "a", i, i + 1));
    open_gate(100);
    assert_int_equal(mark("a"), 100);
    assert_int_equal(lt_store_figures(store).commits, commits + 1);
}

TEST(a_refused_unit_changes_nothing_and_spares_its_group)
{
    close_gate();
    struct lt_unit *before = submit(move_mark(new_unit(), "a", 0, 1));
    struct lt_unit *refused = submit(move_mark(move_mark(new_unit(), "b", 0, 1), "a", 0, 2));
    struct lt_unit *after = submit(move_mark(new_unit(), "a", 1, 3));
    open_gate(3);
    assert_int_equal(before->outcome, LT_COMMITTED);
    assert_int_equal(refused->outcome, LT_REFUSED);
    assert_ptr_equal(refused->refused, refused->last);
    assert_int_equal(after->outcome, LT_COMMITTED);
    assert_int_equal(mark("a"), 3);
    assert_int_equal(mark("b"), 0);
}

static void count_hook(struct lt_operation *operation)
{
    ++*(int *)operation->context;
}

TEST(a_unit_that_the_disk_has_no_room_for_fails_alone)
{
    enum {
        ROOM = 1024 * 1024
    };
    struct lt_text large = {lt_arena_allocate(test_arena, 2 * ROOM), 2 * ROOM};
    struct lt_unit *units[] = {add_tuple(new_unit(), (struct lt_stored_tuple){.space = "s", .fields = large}),
                               move_mark(new_unit(), "a", 0, 1)};
    int hooks[LT_COUNT(units)] = {0};
    if (url)
        query("ALTER TABLE tuples ADD CONSTRAINT room CHECK (length(fields) < 1000)");
    close_gate();
    for (size_t i = 0; i < LT_COUNT(units); i++) {
        units[i]->first->committed = count_hook;
        units[i]->first->context = &hooks[i];
        submit(units[i]);
    }
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){ROOM, usual.rlim_max});
    open_gate(2);
    setrlimit(RLIMIT_FSIZE, &usual);

    assert_int_equal(units[0]->outcome, LT_FAILED);
    assert_false(lt_unit_error(units[0], &test_error));
    assert_int_equal(test_error.kind, LT_UNAVAILABLE);
    assert_true(hooks[0] == 0 && hooks[1] == 1);
    assert_int_equal(mark("a"), 1);
    assert_int_equal(query("SELECT count(*) FROM tuples WHERE space = 's'"), 0);
    if (url)
        query("ALTER TABLE tuples DROP CONSTRAINT room");
    assert_int_equal(lt_store_run(store, units[0]), LT_COMMITTED);
    assert_false(lt_store_figures(store).is_failing);
}

TEST(a_newer_format_is_refused_and_left_as_it_is)
{
    close_store();
    const char *format = url ? "SELECT number FROM format" : "PRAGMA user_version";
    assert_in_range(query(format), 1, 998);
    query(url ? "UPDATE format SET number = 999, oldest_reader = 998" : "PRAGMA user_version = 999");
    assert_false(reopen());
    assert_contains(test_error.reason, "has format 999");
    assert_int_equal(query(format), 999);
}

TEST(the_first_migration_is_never_edited)
{
    const char *sql = lt_migrations[0].sql;
    const char *translated = lt_dialect_translate(test_arena, sql, &(int){0});
    assert_string_equal(lt_digest(test_arena, lt_text_of(sql)),
                        "24b5b412a55a4da155cea77425676d3bd0ca04dd1b278fc6a7b5e2f97f4a2955");
    assert_string_equal(lt_digest(test_arena, lt_text_of(translated)),
                        "ed93614de876527a46a4570a557a09b463b7f262b903c50a280dfd596aa9ce60");
}

TEST(a_foreign_database_is_refused_and_left_as_it_is)
{
    close_store();
    folder = test_folder();
    query(url ? "DROP SCHEMA lather CASCADE; CREATE SCHEMA lather; CREATE TABLE recipes ()"
              : "CREATE TABLE recipes (name)");
    assert_false(reopen());
    assert_contains(test_error.reason, "not lather's store");
    assert_int_equal(query(url ? "SELECT count(*) FROM pg_tables WHERE schemaname = 'lather'"
                               : "SELECT count(*) FROM sqlite_schema"),
                     1);
    assert_true(url || query("SELECT journal_mode = 'delete' FROM pragma_journal_mode"));
}

TEST(a_file_that_is_no_database_is_refused)
{
    folder = test_folder();
    assert_true(
        lt_file_create(lt_path_join(test_arena, folder, LT_STORE_FILE), LT_TEXT("a shopping list"), &test_error));
    assert_false(reopen());
    assert_contains(test_error.reason, url ? "has a SQLite store" : "not a database");
}

TEST(a_folder_serves_one_store_at_a_time)
{
    assert_null(open_store());
    assert_contains(test_error.reason, "in use by another server");
    assert_true(reopen());
}

TEST(a_claim_follows_priority_and_age_and_skips_paused_spaces)
{
    put((struct lt_stored_tuple){.space = "@b", .fields = LT_TEXT("old")});
    put((struct lt_stored_tuple){.space = "@a", .fields = LT_TEXT("new")});
    put((struct lt_stored_tuple){.space = "@b", .priority = 1, .fields = LT_TEXT("urgent")});
    put((struct lt_stored_tuple){.space = "@paused", .priority = 9});
    put((struct lt_stored_tuple){.space = "public", .priority = 9});
    struct lt_unit *unit = new_unit();
    struct lt_space_pause *pause = LT_ADD(unit, LT_SPACE_PAUSE, struct lt_space_pause);
    pause->space = "@paused";
    pause->is_paused = true;
    struct lt_tuple_claim *claim = LT_ADD(unit, LT_TUPLE_CLAIM, struct lt_tuple_claim);
    claim->prefix = "@";
    claim->most = 2;
    claim->lease = (struct lt_lease){100, 1, 1};
    struct lt_space_survey *survey = LT_ADD(unit, LT_SPACE_SURVEY, struct lt_space_survey);
    survey->prefix = "@";
    assert_int_equal(lt_store_run(store, unit), LT_COMMITTED);

    assert_int_equal(claim->found.count, 2);
    assert_string_equal(claim->found.items[0].fields.data, "urgent");
    assert_string_equal(claim->found.items[1].fields.data, "old");
    assert_int_equal(survey->count, 3);
    assert_true(survey->spaces[0].ready == 1 && survey->spaces[1].held == 2 && survey->spaces[2].is_paused);
}

TEST(upkeep_removes_expired_tuples_with_their_keys_but_not_while_they_are_held)
{
    put((struct lt_stored_tuple){.space = "s", .expires_at = 10, .keys = {&the_key, 1}});
    put((struct lt_stored_tuple){.space = "s", .expires_at = 10, .keys = {&the_key, 1}, .lease = {50, 1, 0}});
    struct lt_unit *unit = new_unit();
    struct lt_tuple_upkeep *upkeep = LT_ADD(unit, LT_TUPLE_UPKEEP, struct lt_tuple_upkeep);
    upkeep->now = 10;
    assert_int_equal(lt_store_run(store, unit), LT_COMMITTED);
    assert_int_equal(upkeep->next_due, 50);
    assert_int_equal(query("SELECT count(*) FROM tuples"), 1);
    assert_int_equal(query("SELECT count(*) FROM tuple_keys"), 0);
}

static struct lt_event_append *append_to(struct lt_unit *unit, const char *channel, int64_t time)
{
    struct lt_event_append *append = LT_ADD(unit, LT_EVENT_APPEND, struct lt_event_append);
    append->event =
        (struct lt_stored_event){.time = time, .channel = channel, .topic = "a", .content = lt_text_of("x")};
    return append;
}

static void an_append_goes_by_the_log_as_it_is_after_a_refusal_a_purge_or_another_channel(void **state)
{
    (void)state;
    struct lt_unit *refused = new_unit();
    append_to(refused, "one", 900);
    assert_int_equal(lt_store_run(store, move_mark(refused, "absent", 1, 2)), LT_REFUSED);

    struct lt_unit *unit = new_unit();
    const struct lt_event_append *first = append_to(unit, "one", 200);
    const struct lt_event_append *second = append_to(unit, "one", 100);
    struct lt_channel_trim *purge = LT_ADD(unit, LT_CHANNEL_PURGE, struct lt_channel_trim);
    purge->channel = "one";
    purge->offset = 1;
    const struct lt_event_append *third = append_to(unit, "one", 150);
    const struct lt_event_append *other = append_to(unit, "two", 300);
    struct lt_event_read *read = LT_ADD(unit, LT_EVENT_READ, struct lt_event_read);
    read->most = read->most_bytes = 1000;
    read->priority = LT_ANY_PRIORITY;
    assert_int_equal(lt_store_run(store, unit), LT_COMMITTED);

    assert_int_equal(first->offset, 1);
    assert_int_equal(other->offset, 4);
    assert_int_equal(second->channel_bytes, 2 * first->channel_bytes);
    assert_int_equal(third->channel_bytes, 2 * first->channel_bytes);
    assert_int_equal(other->channel_bytes, first->channel_bytes);
    static const int64_t times[] = {200, 200, 300};
    assert_int_equal(read->count, LT_COUNT(times));
    for (size_t i = 0; i < LT_COUNT(times); i++)
        assert_int_equal(read->events[i].time, times[i]);
}

static void an_append_reports_the_head_after_its_followers_even_those_without_an_id(void **state)
{
    (void)state;
    static const char *const awaited = "go";
    struct lt_unit *unit = new_unit();
    struct lt_event_append *follower = append_to(unit, "one", 100);
    follower->follows = &awaited;
    follower->follow_count = 1;
    struct lt_event_append *leader = append_to(unit, "one", 100);
    leader->event.id = awaited;
    assert_int_equal(lt_store_run(store, unit), LT_COMMITTED);
    assert_int_equal(leader->offset, 1);
    assert_int_equal(leader->head, 2);
}

static struct lt_unit *settle(struct lt_unit *unit, int64_t id, int64_t token)
{
    struct lt_tuple_settle *action = LT_ADD(unit, LT_TUPLE_SETTLE, struct lt_tuple_settle);
    action->id = id;
    action->token = token;
    action->removes = true;
    return unit;
}

TEST(a_group_of_usual_units_takes_two_round_trips)
{
    for (int i = 0; i < 100; i++)
        put((struct lt_stored_tuple){.space = "s", .lease = {100, 5, 1}});
    int64_t before = lt_store_traffic(store).round_trips;
    struct lt_unit *unit = new_unit();
    for (int i = 1; i <= 100; i++)
        add_tuple(settle(unit, i, 5),
                  (struct lt_stored_tuple){.space = "t", .name = lt_arena_format(test_arena, "%d", i)});
    assert_int_equal(lt_store_run(store, unit), LT_COMMITTED);
    /* A third may be a sign of life. */
    assert_in_range(lt_store_traffic(store).round_trips - before, url ? 2 : 0, 3);
    assert_int_equal(query("SELECT count(*) FROM tuples WHERE space = 't'"), 100);
}

TEST(an_unusual_answer_refuses_its_unit_alone)
{
    put((struct lt_stored_tuple){.space = "s", .lease = {100, 5, 1}});
    put((struct lt_stored_tuple){.space = "s", .name = "taken"});
    close_gate();
    struct lt_unit *stale = submit(settle(move_mark(new_unit(), "a", 0, 1), 1, 4));
    struct lt_unit *repeat = submit(add_tuple(new_unit(), (struct lt_stored_tuple){.space = "s", .name = "taken"}));
    struct lt_unit *holder = submit(settle(move_mark(new_unit(), "a", 0, 2), 1, 5));
    struct lt_unit *late = submit(settle(move_mark(new_unit(), "a", 2, 3), 1, 5));
    open_gate(4);
    assert_int_equal(stale->outcome, LT_REFUSED);
    assert_int_equal(repeat->outcome, LT_REFUSED);
    assert_int_equal(holder->outcome, LT_COMMITTED);
    assert_int_equal(late->outcome, LT_REFUSED);
    assert_int_equal(mark("a"), 2);
    assert_int_equal(query("SELECT count(*) FROM tuples WHERE space = 's'"), 1);
}

static struct lt_call_put *put_call(struct lt_unit *unit)
{
    struct lt_call_put *call = LT_ADD(unit, LT_CALL_PUT, struct lt_call_put);
    *call = (struct lt_call_put){call->operation, "channel", "key", LT_TEXT("x"), INT64_MAX, INT32_MAX};
    return call;
}

TEST(a_blob_is_not_abandoned_by_the_group_that_reads_and_deletes_its_last_row)
{
    if (!url)
        skip();
    struct lt_text name = lt_blob_new_name(test_arena, 1, 0);
    struct lt_unit *unit = new_unit();
    put_call(unit);
    assert_int_equal(lt_store_run(store, unit), LT_COMMITTED);
    query_postgresql(lt_arena_format(test_arena,
                                     "UPDATE calls SET state = %d, content = decode('ff', 'hex') || '%s';"
                                     "INSERT INTO blob_holds SELECT '%s', id FROM nodes",
                                     LT_CALL_SUCCEEDED, name.data, name.data));
    unit = new_unit();
    const struct lt_call_put *repeat = put_call(unit);
    LT_ADD(unit, LT_CALL_FORGET, struct lt_call_forget)->key = "key";
    struct lt_blob_list *list = LT_ADD(unit, LT_BLOB_LIST, struct lt_blob_list);
    list->lets_go = true;
    assert_int_equal(lt_store_run(store, unit), LT_COMMITTED);
    assert_true(lt_text_names_blob(repeat->found.content));
    assert_int_equal(list->count, 0);
    assert_int_equal(list->abandoned_count, 0);
}

#define STORE_CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(int count, char **arguments)
{
    url = count > 1 ? arguments[1] : NULL;
    const struct CMUnitTest tests[] = {
        STORE_CASE(what_was_committed_is_there_after_reopening),
        STORE_CASE(units_that_wait_together_share_one_commit),
        STORE_CASE(a_refused_unit_changes_nothing_and_spares_its_group),
        STORE_CASE(a_unit_that_the_disk_has_no_room_for_fails_alone),
        STORE_CASE(a_newer_format_is_refused_and_left_as_it_is),
        STORE_CASE(the_first_migration_is_never_edited),
        STORE_CASE(a_foreign_database_is_refused_and_left_as_it_is),
        STORE_CASE(a_file_that_is_no_database_is_refused),
        STORE_CASE(a_group_of_usual_units_takes_two_round_trips),
        STORE_CASE(an_unusual_answer_refuses_its_unit_alone),
        STORE_CASE(a_blob_is_not_abandoned_by_the_group_that_reads_and_deletes_its_last_row),
        STORE_CASE(a_folder_serves_one_store_at_a_time),
        STORE_CASE(a_claim_follows_priority_and_age_and_skips_paused_spaces),
        STORE_CASE(upkeep_removes_expired_tuples_with_their_keys_but_not_while_they_are_held),
        STORE_CASE(an_append_goes_by_the_log_as_it_is_after_a_refusal_a_purge_or_another_channel),
        STORE_CASE(an_append_reports_the_head_after_its_followers_even_those_without_an_id),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
