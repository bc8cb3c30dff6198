/* A request of frames, which runs on the client's loop while its thread does other work. */
#include <pthread.h>
#include <sys/param.h>

#include "base/json.h"
#include "client/http/status.h"
#include "streams/client/parts.h"

/* It lives in the arena of its call's error. */
struct lt_stream_trip {
    struct lt_http_call call;
    struct lt_letter letter;
    struct lt_buffer body;
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t has_news;
    struct lt_buffer arrived;
    bool has_ended;
};

struct lt_buffer lt_trip_body(const struct lt_stream_client *client)
{
    struct lt_buffer body = {0};
    struct lt_text key = {(const char *)client->key, sizeof client->key};
    if (client->terms.is_secured)
        lt_stream_frame_write(&body, &(struct lt_stream_frame){LT_KEY_FRAME, client->terms.token, .payload = key},
                              false);
    return body;
}

/* The server sends little more than its credit, so only a wrong one fills this. */
static bool take_part(void *taker, struct lt_text part)
{
    struct lt_stream_trip *trip = taker;
    pthread_mutex_lock(&trip->lock);
    lt_buffer_add_text(&trip->arrived, part);
    bool has_room = (int64_t)trip->arrived.size <= trip->call.request.client.limits->envelope;
    pthread_cond_signal(&trip->has_news);
    pthread_mutex_unlock(&trip->lock);
    return has_room;
}

static void finish(struct lt_http_call *call)
{
    struct lt_stream_trip *trip = LT_CONTAINER(call, struct lt_stream_trip, call);
    pthread_mutex_lock(&trip->lock);
    if (call->outcome.reply.status == 200)
        lt_buffer_add_text(&trip->arrived, lt_buffer_text(&call->outcome.reply.body));
    trip->has_ended = true;
    pthread_cond_signal(&trip->has_news);
    pthread_mutex_unlock(&trip->lock);
}

static void start(struct lt_letter *letter)
{
    struct lt_http_call *call = &LT_CONTAINER(letter, struct lt_stream_trip, letter)->call;
    if (!lt_http_start(call, finish))
        finish(call);
}

void lt_trip_start(struct lt_stream_client *client, struct lt_buffer *body, int64_t timeout)
{
    struct lt_arena *arena = lt_arena_new();
    struct lt_stream_trip *trip = client->trip = LT_NEW(arena, struct lt_stream_trip);
    *trip = (struct lt_stream_trip){.call.outcome.error.arena = arena,
                                    .body = *body,
                                    .lock = PTHREAD_MUTEX_INITIALIZER,
                                    .has_news = PTHREAD_COND_INITIALIZER};
    struct lt_request *request = &trip->call.request;
    *request = (struct lt_request){
        .method = "POST",
        .url = client->terms.frames_url,
        .content_type = LT_FRAMES_TYPE,
        .body = lt_buffer_text(body),
        .timeout = timeout,
        .take_part = take_part,
        .taker = trip,
        .has_frames = true,
    };
    lt_blocking_equip(client->blocking, request);
    if (client->terms.tls.is_pinned)
        request->access.tls = client->terms.tls;
    lt_loop_post(request->client.loop, &trip->letter, start);
}

bool lt_trip_has_ended(struct lt_stream_trip *trip)
{
    pthread_mutex_lock(&trip->lock);
    bool has_ended = trip->has_ended;
    pthread_mutex_unlock(&trip->lock);
    return has_ended;
}

static void cancel(void *trip)
{
    if (!lt_trip_has_ended(trip))
        lt_http_cancel(&((struct lt_stream_trip *)trip)->call);
}

void lt_trip_drop(struct lt_stream_client *client)
{
    struct lt_stream_trip *trip = client->trip;
    if (!trip)
        return;
    if (!lt_trip_has_ended(trip))
        lt_loop_call(trip->call.request.client.loop, cancel, trip);
    lt_buffer_free(&trip->body);
    lt_buffer_free(&trip->arrived);
    lt_buffer_free(&trip->call.outcome.reply.body);
    lt_arena_free(trip->call.outcome.error.arena);
    client->trip = NULL;
}

/* Where the port may be another server's by now, the next negotiation tells. */
static enum lt_attempt_result judge(struct lt_stream_client *client, const struct lt_http_call *call)
{
    const struct lt_wire *reply = &call->outcome.reply;
    if (!call->outcome.error.kind && reply->status == 200)
        return LT_ATTEMPT_WORKED;
    struct lt_error *error = lt_stream_error(client);
    const struct lt_value *fault = lt_record_get(
        lt_json_read(error->arena, lt_buffer_text(&reply->body), &lt_default_limits, &(struct lt_error){error->arena}),
        "fault");
    if (call->outcome.error.kind) {
        lt_error_copy(error, &call->outcome.error);
    } else if (lt_record_string(fault, "reason") && lt_record_string(fault, "code")) {
        lt_error_set(error, LT_COMPONENT_FAILED, "%s", lt_record_string(fault, "reason"));
        error->code = lt_record_string(fault, "code");
    } else {
        lt_status_explain(reply, call->origin, error);
    }
    if (reply->status == 503)
        return LT_ATTEMPT_WAS_EARLY;
    bool is_final = reply->status == 413 || (fault && (reply->status == 400 || reply->status == 403));
    return is_final ? LT_ATTEMPT_WAS_REFUSED : LT_ATTEMPT_BROKE;
}

static bool await_news(struct lt_stream_trip *trip, int64_t deadline)
{
    struct timespec until = lt_steady_deadline(MIN(deadline, lt_steady_now() + LT_TIME_FOR_AN_ANSWER));
    pthread_cond_clockwait(&trip->has_news, &trip->lock, CLOCK_MONOTONIC, &until);
    return lt_steady_now() < deadline;
}

enum lt_attempt_result lt_trip_read(struct lt_stream_client *client, struct lt_buffer *frames, int64_t deadline)
{
    struct lt_stream_trip *trip = client->trip;
    pthread_mutex_lock(&trip->lock);
    while (!trip->arrived.size && !trip->has_ended && await_news(trip, deadline))
        continue;
    bool has_more = trip->arrived.size;
    bool has_ended = trip->has_ended;
    lt_buffer_add_text(frames, lt_buffer_text(&trip->arrived));
    trip->arrived.size = 0;
    pthread_mutex_unlock(&trip->lock);
    if (has_more)
        return LT_ATTEMPT_WORKED;
    if (!has_ended) {
        lt_error_set(lt_stream_error(client), LT_TIMEOUT, "the time ran out, and the stream goes on");
        return LT_ATTEMPT_GOES_ON;
    }
    enum lt_attempt_result result = judge(client, &trip->call);
    lt_trip_drop(client);
    return result;
}

enum lt_attempt_result lt_trip_read_position(struct lt_stream_client *client, int64_t deadline)
{
    struct lt_stream_trip *trip = client->trip;
    pthread_mutex_lock(&trip->lock);
    while (!trip->has_ended && await_news(trip, deadline))
        continue;
    bool has_ended = trip->has_ended;
    pthread_mutex_unlock(&trip->lock);
    if (!has_ended) {
        lt_error_set(lt_stream_error(client), LT_TIMEOUT, "the time ran out, and the records are still on their way");
        return LT_ATTEMPT_GOES_ON;
    }
    struct lt_text rest = lt_buffer_text(&trip->arrived);
    struct lt_stream_frame frame;
    enum lt_attempt_result result = judge(client, &trip->call);
    if (result == LT_ATTEMPT_WORKED && lt_stream_frame_read(&rest, &frame) && frame.type == LT_POSITION_FRAME) {
        client->terms.position = frame.sequence;
        client->terms.window = lt_payload_number(frame.payload, 0);
    } else if (result == LT_ATTEMPT_WORKED) {
        lt_error_set(lt_stream_error(client), LT_INVALID_OUTPUT, "%s answered with no frame", trip->call.origin);
        result = LT_ATTEMPT_BROKE;
    }
    lt_trip_drop(client);
    return result;
}
