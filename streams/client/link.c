/* A client's calls in SOAP: negotiating, trying again, and closing. */
#include <sys/param.h>

#include "base/backoff.h"
#include "message/policy.h"
#include "streams/client/parts.h"

enum {
    FIRST_PAUSE = 20,
    LONGEST_PAUSE = 1000,
    LEAST_TIME_FOR_A_CALL = 1000,
    TIME_FOR_A_PROBE = 3000,
    PROBES = 2, /* that fail while the server answers, before a transport counts as closed to us */
};

static bool is_passing(int status)
{
    return status == 408 || status == 429 || status == 502 || status == 503 || status == 504;
}

enum lt_attempt_result lt_stream_ask(struct lt_stream_client *client, struct lt_arena *arena, const char *operation,
                                     const struct lt_value *request, const struct lt_value **response)
{
    const struct lt_value *wait = lt_record_get(request, "timeoutMs");
    int64_t left = MAX(client->deadline - lt_steady_now(), LEAST_TIME_FOR_A_CALL);
    struct lt_soap_call call = {
        .arena = arena,
        .operation = lt_contract_find(client->contract, operation, NULL, lt_stream_error(client)),
        .input = request,
        .request = {.access = client->access,
                    .url = lt_arena_format(arena, "%s" LT_STREAMS_PATH, client->root),
                    .timeout = (wait ? wait->integer : 0) + MIN(left, LT_TIME_FOR_AN_ANSWER)},
        .policy = client->policy,
    };
    if (!call.operation)
        return LT_ATTEMPT_WAS_REFUSED;
    lt_blocking_call(client->blocking, &call);
    *response = call.output;
    if (call.output)
        return LT_ATTEMPT_WORKED;
    lt_error_copy(&client->error, &call.error);
    if (call.status == 503)
        return LT_ATTEMPT_WAS_EARLY;
    bool is_unanswered = !call.status && call.error.kind != LT_INVALID_INPUT && call.error.kind != LT_INVALID_OUTPUT;
    return is_unanswered || is_passing(call.status) || lt_same(call.error.code, "Renegotiate") ? LT_ATTEMPT_BROKE
                                                                                               : LT_ATTEMPT_WAS_REFUSED;
}

struct lt_value *lt_stream_request(const struct lt_stream_client *client, struct lt_arena *arena)
{
    struct lt_value *request = lt_record_new(arena);
    lt_record_add(arena, request, "context", lt_record_get(client->terms.answer, "context"));
    return request;
}

bool lt_stream_goes_on(struct lt_stream_client *client, enum lt_attempt_result result)
{
    int64_t now = lt_steady_now();
    if (result == LT_ATTEMPT_WORKED && client->failures && client->has_begun)
        lt_stream_tell(client, "the stream goes on");
    client->failures = result == LT_ATTEMPT_WORKED ? 0 : client->failures;
    if (result != LT_ATTEMPT_WAS_EARLY && result != LT_ATTEMPT_BROKE)
        return result == LT_ATTEMPT_WORKED;
    client->is_broken |= result == LT_ATTEMPT_BROKE;
    if (!client->failures++) {
        client->failing_since = now;
        if (client->has_begun)
            lt_stream_tell(client, "%s; trying again", client->error.reason);
    }
    int64_t left = MIN(client->deadline - now, client->patience - (now - client->failing_since));
    if (left <= 0) {
        lt_error_recast(&client->error, LT_TIMEOUT);
        return false;
    }
    uv_sleep((unsigned)MIN(left, lt_backoff(FIRST_PAUSE, client->failures - 1, LONGEST_PAUSE)));
    return true;
}

/* A stream that goes on keeps its layout and its place, and one that was secured is offered nothing else. */
static const struct lt_value *make_offer(const struct lt_stream_client *client, struct lt_arena *arena)
{
    struct lt_value *offer = (struct lt_value *)lt_value_copy(arena, client->offer);
    const struct lt_stream_terms *terms = &client->terms;
    if (!terms->answer)
        return offer;
    lt_record_set(arena, offer, "context", lt_record_get(terms->answer, "context"));
    if (client->is_broken && terms->layout) {
        lt_record_set(arena, offer, "type", NULL);
        lt_record_set(arena, offer, "layout", lt_value_string(arena, terms->layout->text));
    }
    if (client->receives && !lt_record_get(offer, "from"))
        lt_record_set(arena, offer, "from",
                      lt_value_string(arena, lt_arena_format(arena, "%ld", client->position + 1)));
    return offer;
}

static void insist_on_privacy(struct lt_stream_client *client)
{
    if (lt_stream_offers(client->offer, "security", "none"))
        lt_stream_set(client, "privacy", "tls");
}

/* A receiver's place is its offset, so it needs nothing of a context that has ended. */
static enum lt_attempt_result offer_once(struct lt_stream_client *client)
{
    struct lt_stream_terms terms = {lt_arena_new()};
    struct lt_value *offer = (struct lt_value *)make_offer(client, terms.arena);
    enum lt_attempt_result result = lt_stream_ask(client, terms.arena, "Negotiate", offer, &terms.answer);
    if (client->terms.answer && client->receives && lt_stream_was_gone(client)) {
        lt_record_set(terms.arena, offer, "context", NULL);
        result = lt_stream_ask(client, terms.arena, "Negotiate", offer, &terms.answer);
    }
    if (result == LT_ATTEMPT_WORKED && !lt_stream_read_answer(client, &terms))
        result = LT_ATTEMPT_WAS_REFUSED;
    if (result != LT_ATTEMPT_WORKED) {
        lt_arena_free(terms.arena);
        return result;
    }
    if (!client->terms.answer || client->receives)
        client->position = terms.position;
    lt_record_set(client->arena, client->offer, "from", NULL);
    lt_arena_free(client->terms.arena);
    client->terms = terms;
    if (!lt_same(lt_record_string(terms.answer, "security"), "none"))
        insist_on_privacy(client);
    return result;
}

enum lt_attempt_result lt_stream_probe(struct lt_stream_client *client)
{
    struct lt_buffer body = lt_trip_body(client);
    lt_stream_frame_write(&body, &(struct lt_stream_frame){LT_POSITION_FRAME, client->terms.token}, false);
    lt_trip_start(client, &body, TIME_FOR_A_PROBE);
    return lt_trip_read_position(client, INT64_MAX);
}

static bool withdraw_transport(struct lt_stream_client *client)
{
    const char *closed = lt_record_string(client->terms.answer, "transport");
    const struct lt_value *offered = lt_record_get(client->offer, "transport");
    struct lt_value *others = lt_list_new(client->arena);
    for (size_t i = 0; i < offered->list.count; i++)
        if (!lt_text_is(offered->list.items[i]->text, closed))
            lt_list_add(client->arena, others, offered->list.items[i]);
    lt_record_set(client->arena, client->offer, "transport", others);
    lt_stream_tell(client, "%s; going on without %s", client->error.reason, closed);
    return others->list.count < offered->list.count;
}

/* A firewall or a proxy may let SOAP through, and not the port that was picked. */
static enum lt_attempt_result negotiate(struct lt_stream_client *client)
{
    lt_trip_drop(client);
    lt_stream_receiver_rewind(client->receiver);
    for (int failed_probes = 0;; failed_probes++) {
        enum lt_attempt_result result = offer_once(client);
        if (result == LT_ATTEMPT_WORKED && failed_probes == PROBES && client->terms.frames_url) {
            lt_error_set(lt_stream_error(client), LT_UNAVAILABLE, "%s takes no frames from here",
                         client->terms.frames_url);
            if (!withdraw_transport(client))
                return LT_ATTEMPT_WAS_REFUSED;
            failed_probes = -1;
        } else if (result != LT_ATTEMPT_WORKED || !client->terms.frames_url ||
                   (result = lt_stream_probe(client)) != LT_ATTEMPT_BROKE) {
            return result;
        }
    }
}

bool lt_stream_mend(struct lt_stream_client *client)
{
    while (client->is_broken) {
        enum lt_attempt_result result = negotiate(client);
        if (result == LT_ATTEMPT_WORKED)
            client->is_broken = false;
        else if (!lt_stream_goes_on(client, result))
            return false;
    }
    return true;
}

bool lt_stream_begin(struct lt_stream_client *client, bool receives, const char *topic)
{
    struct lt_arena *arena = client->arena;
    struct lt_url root;
    if (!lt_url_read(client->root, &root, lt_stream_error(client)))
        return false;
    if (root.is_secure || lt_policy_is_private(client->policy))
        insist_on_privacy(client);
    lt_record_set(arena, client->offer, "direction", lt_value_string(arena, receives ? "receive" : "send"));
    lt_record_set(arena, client->offer, "topic", lt_value_string(arena, topic));
    client->receives = receives;
    client->is_broken = true;
    if (!lt_stream_mend(client))
        return false;
    lt_record_set(arena, client->offer, "context", NULL);
    client->failures = 0;
    return client->has_begun = true;
}

bool lt_stream_renegotiate(struct lt_stream_client *client)
{
    if (!(client->receives || lt_stream_flush(client)) || !lt_stream_mend(client))
        return false;
    enum lt_attempt_result result;
    while ((result = negotiate(client)) != LT_ATTEMPT_WORKED) {
        bool goes_on = lt_stream_goes_on(client, result);
        client->is_broken = !goes_on;
        if (!goes_on)
            return false;
    }
    return lt_stream_goes_on(client, result);
}

bool lt_stream_close(struct lt_stream_client *client)
{
    if (!client->receives && !lt_stream_is_flushed(client) && !lt_stream_flush(client))
        return false;
    lt_trip_drop(client);
    lt_stream_receiver_rewind(client->receiver);
    enum lt_attempt_result result;
    do {
        struct lt_arena *scratch = lt_arena_new();
        const struct lt_value *response;
        result = lt_stream_ask(client, scratch, "Close", lt_stream_request(client, scratch), &response);
        result = lt_stream_was_gone(client) ? LT_ATTEMPT_WORKED : result;
        lt_arena_free(scratch);
        if (!lt_stream_goes_on(client, result))
            return false;
    } while (result != LT_ATTEMPT_WORKED);
    lt_stream_error(client);
    client->terms.answer = NULL;
    return true;
}

bool lt_stream_link(struct lt_stream_client *client, const char *topic, const char *successor)
{
    struct lt_arena *scratch = lt_arena_new();
    struct lt_value *request = lt_record_new(scratch);
    const struct lt_value *response;
    lt_record_add_string(scratch, request, "topic", topic);
    lt_record_add_string(scratch, request, "successor", successor);
    bool is_linked = lt_stream_ask(client, scratch, "Link", request, &response) == LT_ATTEMPT_WORKED;
    lt_arena_free(scratch);
    return is_linked;
}
