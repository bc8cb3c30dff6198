/* What nodes tell each other, by NOTIFY. A notification is its sender's id and then words: `k` and a key of a tuple
 * that is ready, `e` and the id of a job that has ended, `c` or `f` and that of one to cancel gently or by force, `j`
 * when a job may be claimed, `n` and the letter and key of other news (store/news.h), or `*`. */
#ifdef LT_HAS_POSTGRESQL

#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/log.h"
#include "store/jobs.h"
#include "store/postgresql/node.h"

enum {
    LONGEST_PAYLOAD = 7900, /* PostgreSQL takes less than 8000 bytes */
    RETURN_PAUSE = 200,
    LONGEST_QUIET = 1000,
};

struct news {
    struct lt_database *database;
    struct lt_buffer words;
    bool has_job;
    struct lt_news last; /* of the other news, which is still to be added */
};

static void notify(struct news *news)
{
    if (news->words.size)
        LT_EXECUTE(news->database, "SELECT pg_notify('lather', ?::text || ?)", INTEGER(news->database->engine.node),
                   TEXT(lt_buffer_string(&news->words)));
    lt_buffer_free(&news->words);
}

static void add_ready(struct news *news, const struct lt_stored_tuple *tuples, size_t count)
{
    for (const struct lt_stored_tuple *tuple = tuples; count--; tuple++) {
        news->has_job |= !tuple->keys.count;
        for (size_t i = 0; i < tuple->keys.count; i++) {
            if (news->words.size > LONGEST_PAYLOAD)
                notify(news);
            lt_buffer_format(&news->words, " k%ld", tuple->keys.items[i]);
        }
    }
}

static void add_end(struct news *news, int64_t job)
{
    LT_EXECUTE(news->database, "SELECT pg_notify('lather', ?::text || ' e' || id) FROM jobs WHERE number = ?",
               INTEGER(news->database->engine.node), INTEGER(job));
}

static void add_job(struct news *news, char letter, const char *id)
{
    if (news->words.size > LONGEST_PAYLOAD)
        notify(news);
    lt_buffer_format(&news->words, " %c%s", letter, id);
}

/* The next in its lane may be ready now. */
static void add_deleted(struct news *news, const struct lt_stored_job *jobs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (jobs[i].state == LT_JOB_QUEUED) {
            add_job(news, 'e', jobs[i].id);
            news->has_job = true;
        }
    }
}

/* Of news of the log that follow each other, only the last is needed. */
static void add_other(struct news *news, struct lt_news next)
{
    struct lt_news last = news->last;
    news->last = next;
    if (!last.kind || (last.kind == next.kind && (last.key == next.key || last.kind == LT_NEWS_OF_LOG)))
        return;
    if (news->words.size > LONGEST_PAYLOAD)
        notify(news);
    lt_buffer_format(&news->words, " n%c%ld", last.kind, last.key);
}

static void add_others(struct news *news, const struct lt_operation *operation)
{
    struct lt_news others[LT_MOST_NEWS];
    for (size_t i = 0, count = lt_news_of(operation, others); i < count; i++)
        add_other(news, others[i]);
}

static void add_cancellation(struct news *news, const struct lt_job_action *cancel)
{
    const struct lt_stored_job *job = &cancel->job;
    if (job->state == LT_JOB_CANCELLED)
        add_job(news, 'e', job->id);
    else if (job->cancellation == LT_CANCELLED_BY_FORCE)
        add_job(news, 'f', job->id);
    else
        add_job(news, 'c', job->id);
    if (cancel->announcement)
        add_others(news, cancel->announcement);
}

static void add_unit(struct news *news, const struct lt_unit *unit)
{
    int64_t added = 0;
    for (const struct lt_operation *operation = unit->first; operation; operation = operation->next) {
        enum lt_operation_kind kind = operation->kind;
        add_others(news, operation);
        if (kind == LT_TUPLE_WRITE) {
            const struct lt_stored_tuple *tuple = &((const struct lt_tuple_write *)operation)->tuple;
            add_ready(news, tuple, !tuple->lease.ready_at);
        } else if (kind == LT_TUPLE_SETTLE || kind == LT_TUPLE_UPKEEP) {
            struct lt_tuples readied = kind == LT_TUPLE_SETTLE ? ((const struct lt_tuple_settle *)operation)->readied
                                                               : ((const struct lt_tuple_upkeep *)operation)->readied;
            add_ready(news, readied.items, readied.count);
        } else if (kind == LT_JOB_ADD) {
            const struct lt_job_add *add = (const struct lt_job_add *)operation;
            added = add->number;
            news->has_job |= !add->is_held;
            if (add->replaced)
                add_job(news, 'e', add->replaced);
        } else if (kind == LT_JOB_END) {
            const struct lt_job_end *end = (const struct lt_job_end *)operation;
            add_end(news, end->job == LT_JUST_ADDED ? added : end->job);
            news->has_job |= end->has_passed_turn;
        } else if (kind == LT_JOB_CANCEL) {
            add_cancellation(news, (const struct lt_job_action *)operation);
        } else if (kind == LT_JOB_DELETE) {
            add_deleted(news, &((const struct lt_job_action *)operation)->job, 1);
        } else if (kind == LT_JOB_DELETE_LISTED) {
            const struct lt_job_list *list = (const struct lt_job_list *)operation;
            add_deleted(news, list->jobs, list->count);
        }
        news->has_job |=
            kind == LT_JOB_CANCEL || kind == LT_JOB_RETRY || kind == LT_JOB_SIGNAL || kind == LT_SPACE_PAUSE;
    }
}

void lt_hints_send(struct lt_store_node *node, struct lt_unit *const *units, size_t count)
{
    struct news news = {&node->postgresql.database};
    for (size_t i = 0; i < count; i++)
        if (units[i]->outcome == LT_COMMITTED)
            add_unit(&news, units[i]);
    add_other(&news, (struct lt_news){LT_NO_NEWS});
    if (news.has_job)
        lt_buffer_add_string(&news.words, " j");
    notify(&news);
}

void lt_hints_send_all(struct lt_store_node *node)
{
    lt_database_run(&node->postgresql.database, "SELECT pg_notify('lather', '0 *')");
}

/* A thread with a connection of its own, as the writer's may be busy or waiting for its turn. */
struct lt_ear {
    struct lt_postgresql postgresql;
    const char *url;
    int64_t node;
    struct lt_hearer hearer;
    pthread_t thread;
    int stop;
};

/* A job that is running looks for no cancellation by itself. */
static void make_up_for_lost_hints(struct lt_ear *ear)
{
    struct lt_database *database = &ear->postgresql.database;
    const struct lt_hearer *hearer = &ear->hearer;
    lt_database_run(database, "BEGIN");
    struct lt_rows *rows = LT_QUERY(database,
                                    "SELECT id, is_cancelling FROM jobs WHERE is_cancelling <> 0"
                                    " AND (SELECT holder FROM tuples WHERE tuples.id = jobs.tuple) = ?",
                                    INTEGER(ear->node));
    while (lt_database_next(database, rows))
        hearer->job_is_cancelled(hearer->context, lt_column_view(rows, 0).data,
                                 lt_column_integer(rows, 1) == LT_CANCELLED_BY_FORCE);
    lt_database_close_statements(database);
    lt_database_run(database, "ROLLBACK");
    lt_pipeline_drain(&ear->postgresql);
    if (database->failure)
        lt_postgresql_disconnect(&ear->postgresql);
    else
        hearer->all_may_have_changed(hearer->context);
}

static void pass_on(struct lt_ear *ear, char *payload)
{
    const struct lt_hearer *hearer = &ear->hearer;
    if (strtoll(strsep(&payload, " "), NULL, 10) == ear->node)
        return;
    for (const char *word = strsep(&payload, " "); word; word = strsep(&payload, " ")) {
        if (*word == 'k')
            hearer->tuple_is_ready(hearer->context, strtoll(word + 1, NULL, 10));
        else if (*word == 'e')
            hearer->job_has_ended(hearer->context, word + 1);
        else if (*word == 'c' || *word == 'f')
            hearer->job_is_cancelled(hearer->context, word + 1, *word == 'f');
        else if (*word == 'j')
            hearer->job_is_ready(hearer->context);
        else if (*word == 'n' && word[1])
            hearer->hear(hearer->context, (struct lt_news){(enum lt_news_kind)word[1], strtoll(word + 2, NULL, 10)});
        else if (*word == '*')
            make_up_for_lost_hints(ear);
    }
}

static void connect_ear(struct lt_ear *ear)
{
    struct lt_error error = {.arena = lt_arena_new()};
    if (lt_postgresql_connect(&ear->postgresql, ear->url, "lather hints", &error))
        lt_postgresql_script(&ear->postgresql, "LISTEN lather");
    make_up_for_lost_hints(ear);
    lt_arena_free(error.arena);
}

static void *listen_to_others(void *self)
{
    struct lt_ear *ear = self;
    struct pollfd sockets[] = {{ear->stop, POLLIN, 0}, {-1, POLLIN, 0}};
    while (!sockets[0].revents) {
        if (!ear->postgresql.connection)
            connect_ear(ear);
        for (PGnotify *note; (note = PQnotifies(ear->postgresql.connection)); PQfreemem(note))
            pass_on(ear, note->extra);
        PGconn *connection = ear->postgresql.connection;
        sockets[1].fd = connection ? PQsocket(connection) : -1;
        bool is_quiet = !poll(sockets, LT_COUNT(sockets), connection ? LONGEST_QUIET : RETURN_PAUSE);
        /* A server that is frozen is quiet too, and its standby may have taken its place. */
        if (connection && is_quiet)
            lt_postgresql_script(&ear->postgresql, "SELECT");
        if (ear->postgresql.database.failure || !PQconsumeInput(connection))
            lt_postgresql_disconnect(&ear->postgresql);
    }
    lt_postgresql_free(&ear->postgresql);
    return NULL;
}

void lt_hints_listen(struct lt_engine *engine, const struct lt_hearer *hearer)
{
    struct lt_store_node *node = lt_store_node_of(engine);
    struct lt_ear *ear = node->ear;
    if (ear) {
        eventfd_write(ear->stop, 1);
        pthread_join(ear->thread, NULL);
        close(ear->stop);
        free(ear);
        node->ear = NULL;
    }
    if (!hearer)
        return;
    ear = node->ear = lt_allocate(sizeof *ear);
    ear->postgresql.database.driver = &lt_postgresql_driver;
    ear->postgresql.patience = LT_NODE_SILENCE;
    ear->url = node->url;
    ear->node = engine->node;
    ear->hearer = *hearer;
    ear->stop = eventfd(0, EFD_CLOEXEC);
    if (ear->stop < 0 || pthread_create(&ear->thread, NULL, listen_to_others, ear) != 0) {
        lt_log(LT_ERROR, "cannot start the thread that listens to other nodes");
        abort();
    }
}

#endif
