/* From a subscription to a broker's address. The subscription passes an event only once the broker has accepted it. */
#include "base/log.h"
#include "bridges/amqp/route.h"

enum {
    MOST_UNSETTLED = 256,
    MOST_UNSETTLED_BYTES = 1024 * 1024,
    PAUSE_AFTER_FAILED_PULL = 1000,
};

/* A link replaces an event's origin. Its publisher still tells whether it came from this bridge at the other site. */
static bool stays_here(const struct lt_amqp_route *route, const struct lt_event *event)
{
    if (!event->origin || !lt_text_starts_with(lt_text_of(event->origin), LT_SITE_ORIGIN))
        return lt_same(event->origin, route->origin);
    struct lt_text publisher = lt_text_of(event->publisher ? event->publisher : "");
    return !route->plan->sends_for_other_sites ||
           (lt_text_starts_with(publisher, route->origin) && publisher.data[strlen(route->origin)] == '/');
}

/* NULL for an event that stays here. */
static pn_delivery_t *send_event(struct lt_amqp_line *line, pn_link_t *link, const struct lt_event *event)
{
    struct lt_amqp_route *route = line->route;
    if (stays_here(route, event))
        return NULL;
    struct lt_arena *scratch = lt_arena_new();
    pn_message_t *message = lt_amqp_of_event(scratch, route, event);
    lt_arena_free(scratch);
    if (message)
        return lt_amqp_line_send(line, link, message);
    lt_log(LT_WARNING, "the event at offset %ld does not go to %s: it has an attachment on disk", event->offset,
           route->name);
    route->rejects++;
    return NULL;
}

static bool send_events(struct lt_amqp_line *line, pn_link_t *link, const struct lt_errand *pull)
{
    pn_delivery_t **deliveries = LT_NEW_ARRAY(pull->arena, pn_delivery_t *, pull->count);
    line->route->is_in_doubt |= pull->count > 0;
    for (size_t i = 0; i < pull->count; i++)
        deliveries[i] = send_event(line, link, pull->events[i]);
    for (size_t i = 0; i < pull->count; i++) {
        while (deliveries[i] && !lt_amqp_line_is_accepted(line, deliveries[i]))
            if (!lt_amqp_line_turn(line, -1))
                return false;
        line->route->messages += deliveries[i] != NULL;
        line->route->received = pull->events[i]->offset;
    }
    line->route->is_in_doubt &= !pull->count;
    return true;
}

void lt_amqp_route_send(struct lt_amqp_line *line)
{
    struct lt_amqp_route *route = line->route;
    pn_link_t *link = lt_amqp_line_attach(line, true, route->plan->address);
    if (!link)
        return;
    lt_amqp_route_note_up(route);
    struct lt_haul haul = {&route->porter, route->subscription};
    for (bool is_well = true; is_well;) {
        haul.received = route->received;
        /* The broker may refuse that event every time, and take those behind it every time. */
        lt_haul_begin(&haul, route->is_in_doubt ? 1 : MOST_UNSETTLED, MOST_UNSETTLED_BYTES);
        while (is_well && haul.is_awaited)
            is_well = lt_amqp_line_turn(line, -1);
        is_well = is_well && (haul.pull.error.kind ? lt_amqp_line_turn(line, PAUSE_AFTER_FAILED_PULL)
                                                   : send_events(line, link, &haul.pull));
    }
    lt_haul_end(&haul);
}
