#include "client/round_trip.h"

#include "base/quantity.h"

bool lt_request_url(const struct lt_request *request, struct lt_url *url, struct lt_error *error)
{
    if (request->next_hop)
        *url = *request->next_hop;
    return request->next_hop || lt_url_read(request->url, url, error);
}

bool lt_round_trip_start(struct lt_round_trip *trip, const struct lt_request *request, struct lt_outcome *outcome,
                         void (*done)(struct lt_round_trip *trip))
{
    *trip = (struct lt_round_trip){.request = request, .outcome = outcome, .done = done};
    outcome->effect = LT_NOT_SENT;
    if (!lt_request_url(request, &trip->url, &outcome->error))
        return false;
    if (lt_goes_directly(request))
        trip->url.transport = &lt_direct_transport;
    if (request->splices.count && !trip->url.transport->is_http)
        return lt_fail(&outcome->error, LT_INVALID_INPUT, "bytes past limits.envelope need an http or https URL");
    return trip->url.transport->start(trip);
}

void lt_round_trip_cancel(struct lt_round_trip *trip)
{
    trip->url.transport->cancel(trip);
}

const char *lt_head_excess(struct lt_arena *arena, const struct lt_request *request, int64_t size)
{
    int64_t limit = request->client.limits->head;
    return size > limit ? lt_arena_format(arena, "a head of more than %s (limits.head)", lt_size_text(arena, limit))
                        : NULL;
}

const char *lt_reply_excess(struct lt_arena *arena, const struct lt_request *request, size_t size)
{
    int64_t limit = request->client.limits->envelope;
    if ((int64_t)size > limit)
        return lt_arena_format(arena, "a body of more than %s (limits.envelope)", lt_size_text(arena, limit));
    bool has_room = !request->has_room || request->has_room(request->keeper, size);
    return has_room ? NULL : "a body for which the other messages under way leave no room (limits.buffered)";
}

bool lt_round_trip_may_reach(struct lt_round_trip *trip, const char *address)
{
    bool is_allowed = lt_guard_allows(&trip->request->guard, &trip->url, address);
    *(is_allowed ? &trip->was_allowed : &trip->was_barred) = true;
    return is_allowed;
}
