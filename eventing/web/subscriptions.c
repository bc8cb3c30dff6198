/* Subscriptions in JSON: those with a URL get webhooks, and the others are pulled. */
#include "base/calendar.h"
#include "base/period.h"
#include "base/quantity.h"
#include "eventing/web/request.h"

#define EVENTS_OF "/events"

enum {
    USUAL_PULL = 100
};

#define LONGEST_LINGER (24 * 3600 * INT64_C(1000))

struct request {
    const struct lt_event_service *service;
    struct lt_exchange *exchange;
    struct lt_terms terms;
    const char *addresses[2]; /* of its events, and of its end */

    struct lt_value *answer;

    struct lt_errand *changes;
    size_t change_count;
    size_t next_change;
};

static bool read_expiry(const struct request *request, const struct lt_value *options, int64_t *expires_at)
{
    struct lt_exchange *exchange = request->exchange;
    int64_t now = lt_clock_now(request->service->environment->clock);
    int64_t latest = lt_latest_expiry(request->service, now);
    const char *text = "never";
    if (!lt_option_string(exchange, options, "expires", &text))
        return false;
    bool is_endless = lt_same(text, "never");
    if (lt_parse_duration(lt_text_of(text), expires_at))
        *expires_at += now;
    else if (!is_endless && !lt_time_parse(lt_text_of(text), expires_at))
        return lt_fail(&exchange->error, LT_INVALID_INPUT,
                       "expires: expected " LT_DURATION_FORMS ", a dateTime or never, found %s",
                       lt_quote(exchange->arena, lt_text_of(text)));
    if (!is_endless && *expires_at <= now)
        return lt_fail(&exchange->error, LT_INVALID_INPUT, "expires: %s is not in the future", text);
    if (is_endless || (latest && *expires_at > latest))
        *expires_at = latest;
    return true;
}

static struct lt_value *describe_terms(struct lt_arena *arena, const char *id, const struct lt_terms *terms)
{
    struct lt_value *value = lt_record_new(arena);
    lt_record_add(arena, value, "id", lt_value_string(arena, id));
    lt_record_add(arena, value, "expires", terms->expires_at ? lt_date_time_at(arena, terms->expires_at) : &lt_null);
    return value;
}

static enum lt_move answer(void *state, const struct lt_value *gap)
{
    const struct request *request = state;
    struct lt_exchange *exchange = request->exchange;
    if (exchange->error.kind)
        return LT_FAULT;
    lt_record_add(exchange->arena, request->answer, "gap", gap);
    exchange->out.value = request->answer;
    return LT_NEXT;
}

static enum lt_move answer_new(void *state, const struct lt_value *gap)
{
    const struct request *request = state;
    struct lt_exchange *exchange = request->exchange;
    if (exchange->error.kind)
        return LT_FAULT;
    exchange->out.wire.status = 201;
    lt_wire_add(exchange->arena, &exchange->out.wire, "Location",
                lt_arena_format(exchange->arena, LT_SUBSCRIPTIONS_PATH "/%s", lt_record_string(request->answer, "id")));
    return answer(state, gap);
}

static enum lt_move subscribe(void *state, const char *refused)
{
    struct request *request = state;
    struct lt_exchange *exchange = request->exchange;
    struct lt_arena *arena = exchange->arena;
    if (refused) {
        lt_error_locate(&exchange->error, refused == request->addresses[0] ? "url" : "endUrl");
        return LT_FAULT;
    }
    const char *id =
        lt_events_subscribe(request->service->events, lt_unit_in(&exchange->unit), &request->terms, &exchange->error);
    if (!id)
        return LT_FAULT;
    lt_note_subscription(exchange, id);
    request->answer = describe_terms(arena, lt_arena_string(arena, id), &request->terms);
    return lt_gap_serve(request->service, exchange, &request->terms, request, answer_new);
}

static bool read_webhook(struct request *request, const struct lt_value *options)
{
    struct lt_exchange *exchange = request->exchange;
    struct lt_terms *terms = &request->terms;
    if (!lt_option_string(exchange, options, "url", &request->addresses[0]) ||
        !lt_option_string(exchange, options, "endUrl", &request->addresses[1]) ||
        !lt_option_count(exchange, options, "batch", 1, LT_LARGEST_BATCH, &terms->batch) ||
        !lt_option_duration(exchange, options, "linger", LONGEST_LINGER, &terms->linger))
        return false;
    if (!request->addresses[0])
        return (!request->addresses[1] && !terms->batch && !terms->linger) ||
               lt_fail(&exchange->error, LT_INVALID_INPUT,
                       "endUrl, batch and linger are for a webhook, which has a url");
    struct lt_value *details = lt_record_new(exchange->arena);
    lt_record_add(exchange->arena, details, "url", lt_record_get(options, "url"));
    lt_record_add(exchange->arena, details, "endUrl", lt_record_get(options, "endUrl"));
    terms->courier = LT_WEBHOOK_COURIER;
    terms->details = details;
    return true;
}

static struct request *new_request(void *service, struct lt_exchange *exchange)
{
    struct request *request = LT_NEW(exchange->arena, struct request);
    *request = (struct request){service, exchange};
    return request;
}

enum lt_move lt_serve_subscribe(void *service, struct lt_exchange *exchange)
{
    struct request *request = new_request(service, exchange);
    const struct lt_value *options =
        lt_options_of_body(exchange, LT_SELECTION_OPTIONS " url endUrl batch linger expires");
    if (!options || !lt_options_select(service, exchange, options, NULL, &request->terms) ||
        !lt_permit_subscribing(exchange, &request->terms) ||
        !lt_start_check(service, request->terms.start, &exchange->error) ||
        !read_expiry(request, options, &request->terms.expires_at) || !read_webhook(request, options))
        return LT_FAULT;
    return lt_addresses_serve(service, exchange, request->addresses, LT_COUNT(request->addresses), request, subscribe);
}

static struct lt_value *describe(struct lt_arena *arena, const struct lt_standing *standing)
{
    struct lt_value *value = describe_terms(arena, standing->terms.id, &standing->terms);
    lt_record_add(arena, value, "filters", standing->terms.filters);
    lt_record_add(arena, value, "paused", lt_value_boolean(standing->is_paused));
    lt_record_add(arena, value, "behind", lt_value_boolean(standing->is_behind));
    lt_record_add(arena, value, "cursor", lt_value_long(arena, standing->cursor));
    lt_record_add(arena, value, "head", lt_value_long(arena, standing->head));
    lt_record_add(arena, value, "failures", lt_value_long(arena, standing->failures));
    lt_record_add_string(arena, value, "failure", standing->failure);
    return value;
}

static enum lt_move go_on(void *state, const struct lt_errand *errand)
{
    struct request *request = state;
    struct lt_exchange *exchange = request->exchange;
    if (exchange->error.kind)
        return LT_FAULT;
    if (request->next_change < request->change_count)
        return lt_errand_serve(request->service, exchange, &request->changes[request->next_change++], request, go_on);
    if (errand->kind != LT_PULL) {
        request->answer = describe(exchange->arena, &errand->standing);
        request->terms.filters = errand->standing.terms.filters;
        return lt_gap_serve(request->service, exchange, &request->terms, request, answer);
    }
    struct lt_value *value = lt_record_new(exchange->arena);
    lt_record_add(exchange->arena, value, "events", lt_events_value(exchange->arena, errand->events, errand->count));
    lt_wire_add(exchange->arena, &exchange->out.wire, "Cache-Control", "no-store");
    exchange->out.value = value;
    return LT_NEXT;
}

static struct lt_errand *add_change(struct request *request, enum lt_errand_kind kind, const char *id)
{
    struct lt_errand *errand = LT_PUSH(request->exchange->arena, request->changes, request->change_count);
    *errand = (struct lt_errand){kind, .id = id, .is_of_caller = true};
    return errand;
}

static bool read_pull(struct request *request, const char *id)
{
    struct lt_exchange *exchange = request->exchange;
    const struct lt_value *options = lt_options_of_query(request->service, exchange, "wait most received");
    struct lt_errand *pull = add_change(request, LT_PULL, id);
    int64_t most = USUAL_PULL;
    pull->received = LT_ALL_RECEIVED;
    if (!lt_same(exchange->in.wire.method, "GET"))
        return lt_fail(&exchange->error, LT_METHOD_NOT_ALLOWED, "a subscription's events are pulled with GET");
    if (!options || !lt_option_count(exchange, options, "most", 1, LT_LARGEST_BATCH, &most) ||
        !lt_option_count(exchange, options, "received", 0, INT64_MAX - 1, &pull->received))
        return false;
    pull->most = (size_t)most;
    return lt_option_duration(exchange, options, "wait", request->service->environment->limits->wait_time,
                              &pull->timeout);
}

/* A subscription that is resumed and moved in one request must not deliver from where it was. */
static bool read_changes(struct request *request, const char *id)
{
    struct lt_exchange *exchange = request->exchange;
    const struct lt_value *options = lt_options_of_body(exchange, "expires paused from");
    const char *paused = NULL;
    const char *from = NULL;
    if (!options || !lt_option_string(exchange, options, "paused", &paused) ||
        !lt_option_string(exchange, options, "from", &from))
        return false;
    if (paused && !lt_same(paused, "true") && !lt_same(paused, "false"))
        return lt_fail(&exchange->error, LT_INVALID_INPUT, "paused: expected true or false");
    if (lt_same(paused, "true"))
        add_change(request, LT_PAUSE, id);
    if ((lt_record_get(options, "expires") &&
         !read_expiry(request, options, &add_change(request, LT_RENEW, id)->terms.expires_at)) ||
        (from && !lt_start_parse(from, &request->terms.start, &exchange->error)) ||
        !lt_start_check(request->service, request->terms.start, &exchange->error))
        return false;
    if (from)
        add_change(request, LT_SEEK, id)->terms.start = request->terms.start;
    add_change(request, lt_same(paused, "false") ? LT_RESUME : LT_INSPECT, id);
    return true;
}

enum lt_move lt_serve_subscription(void *service, struct lt_exchange *exchange)
{
    struct request *request = new_request(service, exchange);
    const char *method = exchange->in.wire.method;
    const char *id = lt_path_below(exchange, LT_SUBSCRIPTIONS_PATH);
    bool is_pull = lt_text_ends_with(lt_text_of(id), EVENTS_OF);
    if (is_pull)
        id = lt_arena_copy(exchange->arena, id, strlen(id) - strlen(EVENTS_OF));
    if (is_pull ? !read_pull(request, id) : lt_same(method, "PATCH") && !read_changes(request, id))
        return LT_FAULT;
    if (!request->change_count)
        add_change(request, lt_same(method, "DELETE") ? LT_UNSUBSCRIBE : LT_INSPECT, id);
    return lt_errand_serve(service, exchange, &request->changes[request->next_change++], request, go_on);
}
