/* What a subscriber does next: read from the log, deliver, answer its pull, or wait. */
#include "eventing/hub/hub.h"
#include "store/shared.h"

void lt_subscriber_wake(struct lt_subscriber *subscriber)
{
    if (lt_link_is_empty(&subscriber->in_line) && !subscriber->is_gone)
        lt_link_add(&subscriber->hub->ready, &subscriber->in_line);
}

static void ring(struct lt_timer *timer)
{
    struct lt_subscriber *subscriber = LT_CONTAINER(timer, struct lt_subscriber, alarm);
    lt_subscriber_wake(subscriber);
    lt_hub_pump(subscriber->hub);
}

bool lt_subscriber_waits(struct lt_subscriber *subscriber, int64_t delay)
{
    if (delay > 0)
        lt_timer_start(subscriber->hub->client.loop, &subscriber->alarm, delay, ring);
    return delay > 0;
}

static bool has_room(const struct lt_traffic *traffic)
{
    return !traffic->load || traffic->load < traffic->room;
}

/* Otherwise it stands in line. */
static bool gets_room(struct lt_subscriber *subscriber, struct lt_traffic *traffic)
{
    if (has_room(traffic))
        return true;
    lt_link_remove(&subscriber->in_line);
    lt_link_add(&traffic->line, &subscriber->in_line);
    return false;
}

static bool gets_room_to_deliver(struct lt_subscriber *subscriber)
{
    return gets_room(subscriber, subscriber->failures ? &subscriber->hub->failing : &subscriber->hub->healthy);
}

size_t lt_subscriber_appetite(const struct lt_subscriber *subscriber, size_t *most_bytes)
{
    size_t most = subscriber->pull ? subscriber->pull->most : (size_t)subscriber->terms.batch;
    size_t bytes = subscriber->pull ? subscriber->pull->most_bytes : (size_t)subscriber->terms.batch_bytes;
    *most_bytes = bytes && bytes < LT_USUAL_BATCH_BYTES ? bytes : LT_USUAL_BATCH_BYTES;
    return !most ? 1 : most < LT_LARGEST_BATCH ? most : LT_LARGEST_BATCH;
}

/* A steward that has been frozen or cut off may have a successor, whose deliveries its own would follow. */
static bool waits_to_deliver(struct lt_subscriber *subscriber)
{
    if (subscriber->is_stored && !lt_store_is_sure_of_lease(subscriber->hub->setup.store))
        return lt_subscriber_waits(subscriber, LT_STORE_RETRY_DELAY);
    return lt_subscriber_waits(subscriber, subscriber->retry_at - lt_loop_now(subscriber->hub->client.loop));
}

static bool takes_events_now(struct lt_subscriber *subscriber)
{
    if (subscriber->is_paused)
        return false;
    return subscriber->pull || (subscriber->courier && subscriber->courier->deliver && !waits_to_deliver(subscriber));
}

static void push(struct lt_subscriber *subscriber, size_t count, bool is_full, bool has_just_read)
{
    const struct lt_terms *terms = &subscriber->terms;
    struct lt_events *hub = subscriber->hub;
    if (!count && (!terms->heartbeat || lt_subscriber_waits(subscriber, subscriber->sent_at + terms->heartbeat -
                                                                            lt_loop_now(hub->client.loop))))
        return;
    if (count && !is_full && terms->linger && !subscriber->is_lagging && !terms->by_priority &&
        lt_subscriber_waits(subscriber, subscriber->queue[0]->event.time + terms->linger - lt_hub_now(hub)))
        return;
    if (has_just_read || gets_room_to_deliver(subscriber))
        lt_subscriber_deliver(subscriber, count);
}

/* One read at a turn, or a few long replays would keep all the others from the log. */
static void read_in_turn(struct lt_subscriber *subscriber, bool has_just_read)
{
    if (has_just_read)
        lt_subscriber_wake(subscriber);
    else if (gets_room(subscriber, &subscriber->hub->reading))
        lt_subscriber_catch_up(subscriber);
}

static void hand_over(struct lt_subscriber *subscriber, bool has_just_read)
{
    size_t most_bytes;
    size_t most = lt_subscriber_appetite(subscriber, &most_bytes);
    /* More urgent events may have come since it read these. */
    if (subscriber->lane_count > 1 && !has_just_read)
        lt_queue_rewind(subscriber);
    lt_queue_drop_expired(subscriber, most);
    size_t count = lt_queue_batch(subscriber, most, most_bytes);
    bool is_full = count == most || count < subscriber->queued;
    /* What has just been read goes at once, or it might be shed and read for ever. */
    if (subscriber->is_lagging && (!count || (!is_full && !has_just_read))) {
        if (subscriber->pull || gets_room_to_deliver(subscriber))
            read_in_turn(subscriber, has_just_read);
    } else if (!subscriber->pull) {
        push(subscriber, count, is_full, has_just_read);
    } else if (count || !subscriber->pull->timeout) {
        lt_subscriber_answer_pull(subscriber, count);
    }
}

static void pump(struct lt_subscriber *subscriber, bool has_just_read)
{
    struct lt_events *hub = subscriber->hub;
    if (subscriber->pull && (hub->is_stopping || (subscriber->is_paused && !subscriber->pull->timeout)))
        lt_subscriber_answer_pull(subscriber, 0);
    if (!subscriber->ending && lt_subscriber_is_too_costly(subscriber)) {
        lt_subscriber_end(subscriber, LT_SOURCE_CANCELLED, "its filter reached the limit of work ten times");
        return;
    }
    if (subscriber->chores || hub->is_stopping)
        return;
    if (subscriber->ending) {
        bool is_on_disk = lt_link_is_empty(&subscriber->among_unsaved);
        if (is_on_disk && lt_subscriber_is_told_of_end(subscriber) && !waits_to_deliver(subscriber) &&
            gets_room_to_deliver(subscriber))
            lt_subscriber_deliver(subscriber, 0);
    } else if (lt_subscriber_has_expired(subscriber)) {
        lt_subscriber_drop(subscriber);
    } else if (takes_events_now(subscriber)) {
        hand_over(subscriber, has_just_read);
    } else if (subscriber->is_lagging && !subscriber->queued && !subscriber->is_owed) {
        /* Retention must know whether it is owed anything. */
        read_in_turn(subscriber, has_just_read);
    }
}

void lt_subscriber_pump_after_read(struct lt_subscriber *subscriber)
{
    pump(subscriber, true);
}

static struct lt_link *next_in_line(struct lt_events *hub)
{
    struct lt_traffic *traffic[] = {&hub->reading, &hub->healthy, &hub->failing};
    for (size_t i = 0; i < LT_COUNT(traffic); i++)
        if (!lt_link_is_empty(&traffic[i]->line) && has_room(traffic[i]))
            return traffic[i]->line.next;
    return lt_link_is_empty(&hub->ready) ? NULL : hub->ready.next;
}

void lt_hub_pump(struct lt_events *hub)
{
    for (struct lt_link *link; (hub->is_running || hub->is_stopping) && (link = next_in_line(hub));) {
        lt_link_remove(link);
        pump(LT_CONTAINER(link, struct lt_subscriber, in_line), false);
    }
    lt_queues_shed(hub);
}
