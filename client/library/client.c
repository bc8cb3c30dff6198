/* The public client. A submission always has a key, so it can be repeated; once the job's id is known, only that is
 * asked for, so a job that has been purged is reported and never run again. */
#include "base/clock.h"
#include "base/identity.h"
#include "base/json.h"
#include "client/library/transport.h"
#include "client/library/value.h"
#include "include/lather/lather.h"
#include "io/keys.h"

/* In milliseconds. */
enum {
    /* Long enough for a quick task to need one request, and no longer: until then the id is unknown. */
    FIRST_WAIT = 500,
    LONGEST_WAIT = 30000,
};

#define OPERATION(name, request) LT_STUB_ELEMENT(jobs, name), request, LT_STUB_ELEMENT(jobs, name##Response)

struct lather_client {
    struct lt_arena *arena;
    struct lt_way *way;
    char *id;
    const char *url;
    struct lt_arena *connection; /* of `way` and its keys */
    char *user;                  /* these two are allocated */
    char *secret;

    /* Of the last call. */
    struct lt_session session;
    struct lt_arena *results; /* the caller's */
    char *job;
    bool has_ended;
    const struct lt_value *outputs;
};

struct listing {
    struct lt_arena *arena;
    struct lt_value *jobs;
    LONG64 after; /* 0 after the last */
};

lather_client *lather_client_new(const char *url, const char *id)
{
    struct lt_arena *connection = lt_arena_new();
    struct lt_way *way = url ? lt_way_new(connection, url) : NULL;
    if (!way) {
        lt_arena_free(connection);
        return NULL;
    }
    struct lt_arena *arena = lt_arena_new();
    lather_client *client = LT_NEW(arena, lather_client);
    *client = (lather_client){arena, way, lt_arena_string(arena, id), lt_arena_string(arena, url), connection};
    return client;
}

void lather_client_free(lather_client *client)
{
    if (!client)
        return;
    lt_arena_free(client->session.error.arena);
    lt_arena_free(client->connection);
    free(client->user);
    free(client->secret);
    lt_arena_free(client->arena);
}

/* `job` may be the last call's. Returns that call's arena, to be freed when this one's arguments have been read. */
static struct lt_arena *begin(lather_client *client, lather_arena *results, int64_t timeout, const char *job)
{
    struct lt_arena *earlier = client->session.error.arena;
    struct lt_arena *arena = lt_arena_new();
    *client = (lather_client){
        client->arena,
        client->way,
        client->id,
        client->url,
        client->connection,
        client->user,
        client->secret,
        .session = lt_session_begin(client->way, arena, timeout),
        .results = lt_arena_from_public(results),
        .job = lt_arena_string(arena, job),
    };
    return earlier;
}

static enum lather_status end(const lather_client *client, struct lt_arena *earlier)
{
    lt_arena_free(earlier);
    switch (client->session.error.kind) {
    case LT_NO_ERROR:
        return LATHER_OK;
    case LT_TASK_FAILED:
        return LATHER_FAILED;
    case LT_TIMEOUT:
        return LATHER_TIMED_OUT;
    default:
        return LATHER_REFUSED;
    }
}

enum lather_status lather_client_set_tls(lather_client *client, const char *trust, const char *key,
                                         const char *certificate, const char *password)
{
    struct lt_arena *earlier = begin(client, NULL, 0, NULL);
    struct lt_arena *connection = lt_arena_new();
    struct lt_tls_client tls;
    if (!lt_tls_client_load(connection, &(struct lt_key_files){key, password, certificate, trust}, &tls,
                            &client->session.error)) {
        lt_arena_free(connection);
        return end(client, earlier);
    }
    lt_arena_free(client->connection);
    client->connection = connection;
    client->way = lt_way_new(connection, client->url);
    lt_way_set_tls(client->way, &tls);
    lt_way_set_login(client->way, client->user, client->secret);
    return end(client, earlier);
}

enum lather_status lather_client_set_login(lather_client *client, const char *user, const char *secret)
{
    struct lt_arena *earlier = begin(client, NULL, 0, NULL);
    if (user ? !secret || strchr(user, ':') : secret && strpbrk(secret, "\r\n")) {
        lt_error_set(&client->session.error, LT_INVALID_INPUT,
                     "give a user with no colon and a password, or a token of one line");
        return end(client, earlier);
    }
    free(client->user);
    free(client->secret);
    client->user = user ? lt_allocated(strdup(user)) : NULL;
    client->secret = secret ? lt_allocated(strdup(secret)) : NULL;
    lt_way_set_login(client->way, client->user, client->secret);
    return end(client, earlier);
}

static bool is_over(const struct jobs__Job *job)
{
    return !lt_same(job->state, "queued") && !lt_same(job->state, "running");
}

/* Every response with one job begins with it. */
static const struct jobs__Job *job_in(const void *response)
{
    return *(struct jobs__Job *const *)response;
}

static void take_state(void *taker, const void *response)
{
    lather_client *client = taker;
    if (!client->job)
        client->job = lt_arena_string(client->session.error.arena, job_in(response)->id);
    client->has_ended = is_over(job_in(response));
}

static void take_reply(void *taker, const void *response)
{
    lather_client *client = taker;
    struct lt_error *error = &client->session.error;
    const struct jobs__Job *job = job_in(response);
    take_state(taker, response);
    if (job->fault) {
        lt_error_set(error, LT_TASK_FAILED, "%s", job->fault->reason);
        error->code = lt_arena_string(error->arena, job->fault->code);
    } else if (client->has_ended) {
        struct lt_text json = lt_text_copy(client->results, lt_text_of(job->outputs ? job->outputs : "{}"));
        client->outputs = lt_json_read(client->results, json, &lt_default_limits, error);
    }
}

static bool check_text(lather_client *client, const char *what, const char *text)
{
    return (text && lt_is_utf8(lt_text_of(text))) ||
           lt_fail(&client->session.error, LT_INVALID_INPUT, "%s must be given, as UTF-8 text", what);
}

static bool submit(lather_client *client, struct _jobs__Submit *request, const lather_value *inputs,
                   void (*take)(void *taker, const void *response))
{
    struct lt_arena *arena = client->session.error.arena;
    if (!request->key)
        request->key = (char *)lt_uuid(arena, lt_clock_now(&lt_system_clock));
    if (inputs)
        request->inputs = lt_stub_string(arena, lt_json_text(arena, lt_value_from_public(inputs)).data);
    return check_text(client, "the task's name", request->task) && check_text(client, "the key", request->key) &&
           lt_session_ask(&client->session, &(struct lt_session_request){OPERATION(Submit, request), take, client});
}

static bool await(lather_client *client, void (*take)(void *taker, const void *response))
{
    struct lt_session *session = &client->session;
    while (!client->has_ended) {
        struct _jobs__Wait wait = {client->job, lt_session_time_left(session, LONGEST_WAIT)};
        if (!lt_session_ask(session, &(struct lt_session_request){OPERATION(Wait, &wait), take, client}))
            return false;
        if (!client->has_ended && !lt_session_time_left(session, 1))
            return lt_fail(&session->error, LT_TIMEOUT, "the time ran out, and job %s goes on", client->job);
    }
    return true;
}

enum lather_status lather_call(lather_client *client, lather_arena *arena, const char *task, const lather_value *inputs,
                               int64_t timeout, const lather_value **outputs)
{
    struct lt_arena *earlier = begin(client, arena, timeout, NULL);
    LONG64 wait = lt_session_time_left(&client->session, FIRST_WAIT);
    if (submit(client, &(struct _jobs__Submit){(char *)task, .timeoutMs = &wait}, inputs, take_reply))
        await(client, take_reply);
    *outputs = lt_value_to_public(client->outputs);
    return end(client, earlier);
}

enum lather_status lather_submit(lather_client *client, lather_arena *arena, const char *task,
                                 const lather_value *inputs, const char *key, int64_t timeout, const char **job)
{
    struct lt_arena *earlier = begin(client, arena, timeout, NULL);
    submit(client, &(struct _jobs__Submit){(char *)task, .client = client->id, .key = (char *)key}, inputs, take_state);
    *job = lt_arena_string(client->results, client->job);
    return end(client, earlier);
}

enum lather_status lather_collect(lather_client *client, lather_arena *arena, const char *job, int64_t timeout,
                                  const lather_value **outputs)
{
    struct lt_arena *earlier = begin(client, arena, timeout, job);
    struct _jobs__Collect collect = {client->job};
    if (check_text(client, "the job's id", job) && await(client, take_state))
        lt_session_ask(&client->session,
                       &(struct lt_session_request){OPERATION(Collect, &collect), take_reply, client});
    *outputs = lt_value_to_public(client->outputs);
    return end(client, earlier);
}

static void take_page(void *taker, const void *response)
{
    struct listing *listing = taker;
    struct lt_arena *arena = listing->arena;
    const struct _jobs__ListResponse *page = response;
    for (int i = 0; i < page->__sizejob; i++) {
        const struct jobs__Job *job = &page->job[i];
        struct lt_value *record = lt_record_new(arena);
        lt_record_add(arena, record, "id", lt_value_string(arena, job->id));
        lt_record_add(arena, record, "task", lt_value_string(arena, job->task));
        lt_record_add(arena, record, "state", lt_value_string(arena, job->state));
        lt_record_add(arena, record, "key", lt_value_string(arena, job->key ? job->key : ""));
        lt_list_add(arena, listing->jobs, record);
    }
    listing->after = page->next ? *page->next : 0;
}

/* NULL on failure. */
static const struct lt_value *list_pending(lather_client *client)
{
    struct listing listing = {client->results, lt_list_new(client->results)};
    enum xsd__boolean yes = xsd__boolean__true_;
    struct _jobs__List list = {.client = client->id, .uncollected = &yes, .after = &listing.after};
    do {
        if (!lt_session_ask(&client->session,
                            &(struct lt_session_request){OPERATION(List, &list), take_page, &listing}))
            return NULL;
    } while (listing.after);
    struct lt_value *oldest_first = lt_list_new(client->results);
    for (size_t i = listing.jobs->list.count; i > 0; i--)
        lt_list_add(client->results, oldest_first, listing.jobs->list.items[i - 1]);
    return oldest_first;
}

enum lather_status lather_pending(lather_client *client, lather_arena *arena, int64_t timeout,
                                  const lather_value **jobs)
{
    struct lt_arena *earlier = begin(client, arena, timeout, NULL);
    *jobs = check_text(client, "the client's id", client->id) ? lt_value_to_public(list_pending(client)) : NULL;
    return end(client, earlier);
}

const char *lather_error_code(const lather_client *client)
{
    return client->session.error.kind ? client->session.error.code : "";
}

const char *lather_error_reason(const lather_client *client)
{
    return client->session.error.kind ? client->session.error.reason : "";
}

const char *lather_last_job(const lather_client *client)
{
    return client->job;
}
