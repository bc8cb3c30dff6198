/* The courier of a subscription whose consumer is one of our pull points. It publishes to that pull point's topic. */
#include "eventing/markup/markup.h"
#include "eventing/soap/binding.h"
#include "eventing/soap/operations.h"
#include "eventing/soap/parcel.h"

/* It lives in the delivery's arena. */
struct forwarding {
    struct lt_errand search;
    struct lt_delivery *delivery;
    const struct lt_event_service *service;
    struct lt_soap_subscriber subscriber;
};

static void finish_forwarding(struct lt_unit *unit)
{
    struct lt_delivery *delivery = unit->owner;
    bool is_on_disk = unit->outcome == LT_COMMITTED || lt_unit_error(unit, &delivery->error);
    lt_unit_free(unit);
    lt_delivery_finish(delivery, is_on_disk ? LT_DELIVERED : LT_TRY_AGAIN);
}

/* Its id is the same at each attempt, so it enters the pull point once. */
static bool add_forwarded(const struct forwarding *forwarding, struct lt_unit *unit, const struct lt_event *original)
{
    struct lt_delivery *delivery = forwarding->delivery;
    struct lt_arena *arena = delivery->arena;
    struct lt_buffer header = {0};
    lt_event_write_header(&header, original);
    lt_event_write_headers(&header, original, NULL);
    struct lt_event event =
        lt_pull_point_event(arena, forwarding->subscriber.pull_point, lt_buffer_finish(&header, arena).data,
                            lt_parcel_notification(arena, &forwarding->subscriber, delivery->terms->id, original));
    event.publisher = LT_PULL_POINT_COURIER;
    event.id = lt_event_message_id(arena, delivery->terms->id, original->offset);
    event.expires_at = original->expires_at;
    return lt_events_publish(delivery->hub, unit, &event, &delivery->error) != NULL;
}

static void forward(struct lt_errand *search)
{
    struct forwarding *forwarding = LT_CONTAINER(search, struct forwarding, search);
    struct lt_delivery *delivery = forwarding->delivery;
    if (search->error.kind) {
        lt_error_copy(&delivery->error, &search->error);
        lt_delivery_finish(delivery, search->error.kind == LT_NOT_FOUND ? LT_UNWANTED : LT_TRY_AGAIN);
        return;
    }
    struct lt_unit *unit = lt_unit_new();
    for (size_t i = 0; i < delivery->count; i++) {
        /* A subscription that covers the pull points' own topics would otherwise feed on itself. */
        if (lt_text_starts_with(lt_text_of(delivery->events[i]->topic), LT_PULL_POINT_TOPICS))
            continue;
        if (!add_forwarded(forwarding, unit, delivery->events[i])) {
            lt_unit_free(unit);
            lt_delivery_finish(delivery, lt_error_blames_caller(&delivery->error) ? LT_UNWANTED : LT_TRY_AGAIN);
            return;
        }
    }
    lt_store_submit(forwarding->service->store, unit, search->loop, finish_forwarding, delivery);
}

static void deliver(void *self, struct lt_delivery *delivery)
{
    struct forwarding *forwarding = LT_NEW(delivery->arena, struct forwarding);
    forwarding->delivery = delivery;
    forwarding->service = self;
    forwarding->subscriber = lt_soap_subscriber_read(delivery->terms->details);
    forwarding->search = (struct lt_errand){
        .kind = LT_INSPECT,
        .arena = delivery->arena,
        .loop = delivery->loop,
        .done = forward,
        .id = forwarding->subscriber.pull_point,
    };
    lt_events_ask(delivery->hub, &forwarding->search);
}

struct lt_courier lt_pull_point_courier(const struct lt_event_service *service)
{
    return (struct lt_courier){.name = LT_PULL_POINT_COURIER, .self = (void *)service, .deliver = deliver};
}
