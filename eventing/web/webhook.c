/* The courier of the subscriptions in JSON that have a URL. Their details are `url` and `endUrl`. */
#include "eventing/push.h"
#include "eventing/web/web.h"

static void deliver(void *self, struct lt_delivery *delivery)
{
    (void)self;
    struct lt_arena *arena = delivery->arena;
    struct lt_push *push = lt_push_new(delivery, lt_record_string(delivery->terms->details, "url"));
    struct lt_outbound *out = &push->exchange->out;
    if (delivery->terms->batch) {
        out->value = lt_events_value(arena, delivery->events, delivery->count);
    } else {
        out->value = lt_event_value(arena, delivery->events[0]);
        lt_wire_add(arena, &out->wire, "Idempotency-Key",
                    lt_event_message_id(arena, delivery->terms->id, delivery->events[0]->offset));
    }
    lt_push_send(push);
}

static void announce_end(void *self, struct lt_delivery *delivery)
{
    (void)self;
    struct lt_arena *arena = delivery->arena;
    const char *url = lt_record_string(delivery->terms->details, "endUrl");
    if (!url) {
        lt_delivery_finish(delivery, LT_DELIVERED);
        return;
    }
    struct lt_value *end = lt_record_new(arena);
    lt_record_add(arena, end, "id", lt_value_string(arena, delivery->terms->id));
    lt_record_add(arena, end, "reason", lt_value_string(arena, delivery->reason));
    struct lt_push *push = lt_push_new(delivery, url);
    push->exchange->out.value = end;
    lt_push_send(push);
}

struct lt_courier lt_webhook_courier(void)
{
    return (struct lt_courier){LT_WEBHOOK_COURIER, .deliver = deliver, .announce_end = announce_end};
}
