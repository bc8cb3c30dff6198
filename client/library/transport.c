#include "client/library/transport.h"

#include <errno.h>
#include <time.h>

#include "base/backoff.h"
#include "base/clock.h"
#include "base/identity.h"
#include "client/http/status.h"
#include "message/fault.h"

/* In milliseconds. */
enum {
    SECOND = 1000,
    FIRST_PAUSE = 20,
    LONGEST_PAUSE = SECOND,
    GRACE = SECOND,             /* past the deadline, for an answer that is on its way */
    LONGEST_TRY = 120 * SECOND, /* after which a silent connection is given up for a new one */
};

enum {
    NANOSECONDS_PER_MILLISECOND = 1000000
};

struct lt_session lt_session_begin(struct lt_way *way, struct lt_arena *arena, int64_t timeout)
{
    int64_t start = lt_steady_now();
    int64_t deadline = timeout < 0 || timeout > INT64_MAX - start ? INT64_MAX : start + timeout;
    return (struct lt_session){way, {.arena = arena}, deadline, FIRST_PAUSE};
}

int64_t lt_session_time_left(const struct lt_session *session, int64_t most)
{
    int64_t left = session->deadline - lt_steady_now();
    return left < 0 ? 0 : left < most ? left : most;
}

static enum lt_way_result read_reply(const struct lt_session_request *request, const struct lt_wire *reply,
                                     struct lt_error *error)
{
    struct lt_xml_source source = {.bytes = lt_buffer_text(&reply->body), .limits = &lt_default_limits};
    const xmlNode *root = lt_xml_parse_into(error->arena, &source, error);
    struct lt_envelope envelope = {0};
    struct lt_received_fault fault;
    if (!root || !lt_envelope_read(error->arena, root, NULL, &envelope, error) || !envelope.payload) {
        lt_status_explain(reply, "the server", error);
        lt_error_locate(error, "no SOAP reply came");
    } else if (lt_fault_read(error->arena, &envelope, &fault)) {
        const xmlNode *detail = fault.detail ? lt_xml_element_from(fault.detail->children) : NULL;
        const char *code = detail ? lt_xml_token(error->arena, lt_xml_child(detail, lt_xml_ns(detail), "code")) : NULL;
        lt_error_set(error, LT_INVALID_INPUT, "%s", fault.reason);
        error->code = code ? code : fault.subcode ? fault.subcode : fault.code;
    } else {
        const void *response = lt_stub_read(request->response, envelope.payload, error);
        if (response)
            request->take(request->taker, response);
        lt_stub_release();
        return response ? LT_WAY_ANSWERED : LT_WAY_REFUSED;
    }
    /* A server's error, or a gateway's, may pass. */
    bool may_pass = reply->status >= 400 && lt_status_effect(reply, false) != LT_REJECTED;
    return may_pass ? LT_WAY_WORTH_ANOTHER_TRY : LT_WAY_REFUSED;
}

static enum lt_way_result post(const struct lt_session *session, const struct lt_session_request *request,
                               struct lt_text envelope, struct lt_error *error)
{
    struct lt_wire reply = {0};
    enum lt_way_result result =
        lt_way_post(session->way, envelope, lt_session_time_left(session, LONGEST_TRY) + GRACE, &reply, error);
    if (result == LT_WAY_ANSWERED)
        result = read_reply(request, &reply, error);
    lt_buffer_free(&reply.body);
    return result;
}

/* The pause is partly random, so that clients do not all come back to a restarted server at once. */
static bool back_off(struct lt_session *session)
{
    int64_t pause = lt_session_time_left(session, session->pause / 2 + lt_random() % (session->pause / 2));
    struct timespec rest = {pause / SECOND, pause % SECOND * NANOSECONDS_PER_MILLISECOND};
    while (nanosleep(&rest, &rest) != 0 && errno == EINTR)
        continue;
    session->pause = lt_backoff(session->pause, 1, LONGEST_PAUSE);
    return pause > 0;
}

static enum lt_way_result try_once(struct lt_session *session, const struct lt_session_request *request,
                                   struct lt_text envelope)
{
    struct lt_error error = {.arena = lt_arena_new()};
    enum lt_way_result result = post(session, request, envelope, &error);
    if (result == LT_WAY_ANSWERED) {
        session->pause = FIRST_PAUSE;
    } else if (result == LT_WAY_REFUSED) {
        lt_error_copy(&session->error, &error);
    } else if (!back_off(session)) {
        lt_error_set(&session->error, LT_TIMEOUT, "the time ran out; at the last try, %s", error.reason);
        result = LT_WAY_REFUSED;
    }
    lt_arena_free(error.arena);
    return result;
}

bool lt_session_ask(struct lt_session *session, const struct lt_session_request *request)
{
    struct lt_buffer payload = {0};
    struct lt_buffer envelope = {0};
    enum lt_way_result result = LT_WAY_WORTH_ANOTHER_TRY;
    if (lt_stub_write(&payload, request->element, request->structure, &session->error)) {
        lt_envelope_write(&envelope, &lt_soap_12, LT_TEXT(""), lt_buffer_text(&payload));
    } else {
        lt_error_recast(&session->error, LT_INVALID_INPUT);
        result = LT_WAY_REFUSED;
    }
    lt_buffer_free(&payload);
    while (result == LT_WAY_WORTH_ANOTHER_TRY)
        result = try_once(session, request, lt_buffer_text(&envelope));
    lt_buffer_free(&envelope);
    return result == LT_WAY_ANSWERED;
}
