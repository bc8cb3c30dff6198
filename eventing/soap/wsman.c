/* What WS-Management (DSP0226, clause 10) adds to WS-Eventing 2004/08: the options of delivery, and Pull. */
#include <inttypes.h>

#include "base/period.h"
#include "base/scalar.h"
#include "eventing/soap/enumeration.h"
#include "eventing/soap/operations.h"
#include "eventing/soap/parcel.h"

enum {
    SHORTEST_INTERVAL = 100, /* between heartbeats, or between attempts */
    USUAL_WAIT = 60 * 1000,
};

static const char *const policies[] = {
    [LT_OVERSIZE_NOTIFY] = "Notify",
    [LT_OVERSIZE_SKIP] = "Skip",
    [LT_OVERSIZE_CANCEL] = "CancelSubscription",
};

/* These two leave the result alone where there is no text. */

static bool read_number(struct lt_event_call *call, const char *name, const char *text, int64_t least, int64_t *number)
{
    return !text || (lt_parse_integer(lt_text_of(text), number) && *number >= least) ||
           lt_call_fail(call, LT_BAD_REQUEST, "%s: expected a whole number of %" PRId64 " or more, found %s", name,
                        least, lt_quote(call->arena, lt_text_of(text)));
}

static bool read_period(struct lt_event_call *call, const char *name, const char *text, int64_t *period)
{
    return !text || (lt_period_parse(lt_text_of(text), call->now, period) && *period >= 0) ||
           lt_call_fail(call, LT_BAD_REQUEST, "%s: expected a duration such as PT30S, found %s", name,
                        lt_quote(call->arena, lt_text_of(text)));
}

static bool read_envelope_size(struct lt_event_call *call, const xmlNode *element, int64_t *size)
{
    return read_number(call, "MaxEnvelopeSize", lt_xml_token(call->arena, element), 1, size) &&
           (!element || lt_wsman_check_envelope_size(call->exchange, *size));
}

/* Clients differ on which of them go inside the Delivery. */
static const xmlNode *option(const struct lt_event_call *call, const xmlNode *delivery, const char *name)
{
    const xmlNode *inner = lt_xml_child(delivery, LT_NS_WSMAN, name);
    return inner ? inner : lt_xml_child(call->payload, LT_NS_WSMAN, name);
}

static bool read_policy(struct lt_event_call *call, const xmlNode *size)
{
    const char *given = size ? lt_xml_attribute(size, NULL, "Policy") : NULL;
    for (size_t i = 0; given && i < LT_COUNT(policies); i++) {
        if (lt_text_is(lt_text_trim(lt_text_of(given)), policies[i])) {
            call->subscriber.oversize = (enum lt_oversize)i;
            return true;
        }
    }
    if (!given)
        return true;
    lt_error_set(call->error, LT_INVALID_INPUT, "the Policy %s is unknown; use Notify, Skip or CancelSubscription",
                 lt_quote(call->arena, lt_text_of(given)));
    return lt_wsman_refuse(call->exchange, "UnsupportedFeature", "MaxEnvelopePolicy");
}

static bool read_batching(struct lt_event_call *call, const xmlNode *delivery)
{
    struct lt_terms *terms = &call->terms;
    const xmlNode *size = option(call, delivery, "MaxEnvelopeSize");
    if (!read_envelope_size(call, size, &call->subscriber.largest_envelope) || !read_policy(call, size))
        return false;
    if (call->subscriber.format != LT_BATCHED)
        return true;
    int64_t most = LT_LARGEST_PARCEL;
    if (!read_number(call, "MaxElements", lt_xml_token(call->arena, option(call, delivery, "MaxElements")), 1, &most))
        return false;
    terms->batch = most < LT_LARGEST_PARCEL ? most : LT_LARGEST_PARCEL;
    terms->batch_bytes = call->subscriber.largest_envelope;
    return read_period(call, "MaxTime", lt_xml_token(call->arena, option(call, delivery, "MaxTime")), &terms->linger);
}

static bool read_interval(struct lt_event_call *call, const xmlNode *element, const char *detail, int64_t *interval)
{
    if (!element)
        return true;
    if (!read_period(call, lt_xml_local(element), lt_xml_token(call->arena, element), interval))
        return false;
    if (*interval >= SHORTEST_INTERVAL)
        return true;
    lt_error_set(call->error, LT_INVALID_INPUT, "%s must be %s or more", lt_xml_local(element),
                 lt_period_text(call->arena, SHORTEST_INTERVAL));
    return lt_wsman_refuse(call->exchange, "UnsupportedFeature", detail);
}

static bool read_persistence(struct lt_event_call *call, const xmlNode *delivery)
{
    if (call->subscriber.format == LT_PULLED)
        return true;
    const xmlNode *retry = option(call, delivery, "ConnectionRetry");
    int64_t retries = -1;
    if (!read_number(call, "Total", retry ? lt_xml_attribute(retry, NULL, "Total") : NULL, 0, &retries))
        return false;
    call->terms.most_attempts = retries < INT64_MAX ? retries + 1 : 0;
    return read_interval(call, retry, "DeliveryRetries", &call->terms.retry_delay) &&
           read_interval(call, option(call, delivery, "Heartbeats"), "Heartbeats", &call->terms.heartbeat);
}

/* Deliveries that lack the login would fail for ever. */
static bool check_no_login(struct lt_event_call *call, const xmlNode *delivery)
{
    if (!option(call, delivery, "Auth"))
        return true;
    lt_error_set(call->error, LT_INVALID_INPUT, "no Auth profile is supported; put a secret in NotifyTo in its place");
    return lt_wsman_refuse(call->exchange, "EventDeliverToUnusable", "UnusableAddress");
}

enum lt_move lt_wsman_subscribe(struct lt_event_call *call, const xmlNode *delivery, lt_event_step *next)
{
    if (!lt_wsman_check_options(call->exchange) || !check_no_login(call, delivery) || !read_batching(call, delivery) ||
        !read_persistence(call, delivery))
        return LT_FAULT;
    call->subscriber.wants_bookmarks = option(call, delivery, "SendBookmarks") != NULL;
    return lt_bookmark_subscribe(call, lt_xml_token(call->arena, option(call, delivery, "Bookmark")), next);
}

struct pulling {
    struct lt_errand errand;
    int64_t largest_envelope;
    int64_t most_characters;
};

char *lt_wsman_context(const struct lt_event_call *call, int64_t received)
{
    return lt_arena_format(call->arena, "%s/%" PRId64, call->terms.id, received);
}

/* Finds the subscription of a context, and notes what that has received. */
static enum lt_move find_context(struct lt_event_call *call, const struct wsen__Context *given, int64_t *received,
                                 lt_event_step *next)
{
    const char *context = lt_enumeration_context_text(given);
    struct lt_text rest = lt_text_trim(lt_text_of(context ? context : ""));
    const char *id = lt_text_copy(call->arena, lt_text_split(&rest, '/')).data;
    call->unknown = (struct lt_name){LT_NS_ENUMERATION, "InvalidEnumerationContext"};
    if (lt_parse_integer(rest, received) && *received >= 0)
        return lt_call_find(call, id, next);
    lt_error_set(call->error, LT_INVALID_INPUT, "the EnumerationContext %s is none that this server gave",
                 lt_quote(call->arena, lt_text_of(context ? context : "")));
    lt_call_fault(call, call->unknown, NULL);
    return LT_FAULT;
}

static size_t room_for_items(const struct lt_event_call *call)
{
    const struct pulling *pulling = call->state;
    int64_t envelope = pulling->largest_envelope ? pulling->largest_envelope : call->subscriber.largest_envelope;
    int64_t room = envelope ? envelope - LT_ENVELOPE_OVERHEAD : 0;
    return (size_t)(pulling->most_characters && (!room || pulling->most_characters < room) ? pulling->most_characters
                                                                                           : room);
}

static enum lt_move answer_pull(struct lt_event_call *call)
{
    const struct lt_errand *pull = call->errand;
    if (!pull->count) {
        lt_error_set(call->error, LT_TIMEOUT, "no event came in time; pull again with the same EnumerationContext");
        lt_wsman_refuse(call->exchange, "TimedOut", NULL);
        return LT_FAULT;
    }
    struct lt_buffer *blocks = &call->exchange->out.blocks;
    struct lt_buffer items = {0};
    size_t count =
        lt_parcel_fill(blocks, &items, pull->events, pull->count, room_for_items(call), lt_parcel_write_qualified);
    char *markup = (char *)lt_buffer_finish(&items, call->arena).data;
    if (count < pull->count)
        lt_events_take_only((struct lt_errand *)pull, count, count ? &call->exchange->unit : NULL);
    if (!count) {
        lt_error_set(call->error, LT_LIMIT_EXCEEDED,
                     "the next event does not fit in MaxEnvelopeSize or MaxCharacters; allow more");
        lt_wsman_refuse(call->exchange, "EncodingLimit", "MaxEnvelopeSize");
        return LT_FAULT;
    }
    int64_t last = pull->events[count - 1]->offset;
    if (call->subscriber.wants_bookmarks)
        lt_parcel_write_bookmark(blocks, last);
    return lt_stub_reply(call->stub, &(struct _wsen__PullResponse){
                                         lt_enumeration_context(call->arena, lt_wsman_context(call, last)), markup});
}

static enum lt_move pull(struct lt_event_call *call)
{
    struct pulling *pulling = call->state;
    if (call->subscriber.format != LT_PULLED) {
        lt_error_set(call->error, LT_INVALID_INPUT, "the subscription was not made with the delivery mode Pull");
        lt_call_fault(call, call->unknown, NULL);
        return LT_FAULT;
    }
    pulling->errand.most_bytes = room_for_items(call);
    return lt_call_ask(call, pulling->errand, answer_pull);
}

enum lt_move lt_wsman_pull(struct lt_stub_call *stub, const void *request)
{
    const struct _wsen__Pull *given = request;
    struct lt_event_call *call = lt_event_call_new(stub, &lt_ws_management);
    struct pulling *pulling = call->state = LT_NEW(call->arena, struct pulling);
    int64_t most = 1;
    int64_t wait = USUAL_WAIT;
    int64_t longest_wait = call->service->environment->limits->wait_time;
    /* OperationTimeout outranks MaxTime. */
    if (!lt_wsman_check_options(call->exchange) || !read_number(call, "MaxElements", given->MaxElements, 1, &most) ||
        !read_number(call, "MaxCharacters", given->MaxCharacters, 1, &pulling->most_characters) ||
        !read_period(call, "MaxTime", given->MaxTime, &wait) ||
        !read_period(call, "OperationTimeout",
                     lt_xml_token(call->arena, lt_call_header(call, LT_NS_WSMAN, "OperationTimeout")), &wait) ||
        !read_envelope_size(call, lt_call_header(call, LT_NS_WSMAN, "MaxEnvelopeSize"), &pulling->largest_envelope))
        return LT_FAULT;
    pulling->errand.kind = LT_PULL;
    pulling->errand.most = (size_t)(most < LT_LARGEST_PARCEL ? most : LT_LARGEST_PARCEL);
    pulling->errand.timeout = wait < longest_wait ? wait : longest_wait;
    return find_context(call, &given->EnumerationContext, &pulling->errand.received, pull);
}

enum lt_move lt_wsman_release(struct lt_stub_call *stub, const void *request)
{
    const struct _wsen__Release *given = request;
    return find_context(lt_event_call_new(stub, &lt_ws_management), &given->EnumerationContext, &(int64_t){0},
                        lt_call_unsubscribe);
}
