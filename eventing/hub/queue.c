/* Where a subscriber stands: its lanes in the log, and the events that it has ready in memory. */
#include <stdlib.h>

#include "eventing/hub/hub.h"

enum {
    LONGEST_QUEUE = 4 * LT_LARGEST_BATCH,
    LARGEST_QUEUE = 4 * LT_USUAL_BATCH_BYTES,
    MEMORY_FOR_QUEUES = 32 * 1024 * 1024,
};

static int lane_of(const struct lt_subscriber *subscriber, int64_t priority)
{
    return subscriber->lane_count > 1 ? (int)priority : 0;
}

static int64_t lane_cursor(const struct lt_subscriber *subscriber, int lane)
{
    if (subscriber->queued && subscriber->lane == lane)
        return subscriber->queue[0]->event.offset - 1;
    int64_t head = subscriber->hub->head;
    return subscriber->is_lagging || subscriber->lanes[lane] > head ? subscriber->lanes[lane] : head;
}

int64_t lt_queue_cursor(const struct lt_subscriber *subscriber, int64_t priority)
{
    if (priority != LT_ANY_PRIORITY)
        return lane_cursor(subscriber, lane_of(subscriber, priority));
    int64_t cursor = INT64_MAX;
    for (int lane = 0; lane < subscriber->lane_count; lane++)
        cursor = lane_cursor(subscriber, lane) < cursor ? lane_cursor(subscriber, lane) : cursor;
    return cursor;
}

void lt_queue_set_lanes(struct lt_subscriber *subscriber, int64_t offset)
{
    for (int lane = 0; lane < subscriber->lane_count; lane++)
        subscriber->lanes[lane] = offset;
}

void lt_queue_note_move(struct lt_subscriber *subscriber)
{
    struct lt_events *hub = subscriber->hub;
    bool is_behind = lt_subscriber_is_behind(subscriber);
    if (is_behind == lt_link_is_empty(&subscriber->among_behind)) {
        hub->figures.behind += is_behind ? 1 : -1;
        if (is_behind)
            lt_link_add(&hub->behind, &subscriber->among_behind);
        else
            lt_link_remove(&subscriber->among_behind);
    }
    if (subscriber->is_stored && subscriber->leaf && lt_link_is_empty(&subscriber->among_unsaved)) {
        lt_link_add(&hub->moved, &subscriber->among_unsaved);
        lt_checkpoint_soon(hub);
    }
}

void lt_queue_push(struct lt_subscriber *subscriber, struct lt_held *held)
{
    struct lt_events *hub = subscriber->hub;
    if (subscriber->queued == subscriber->capacity) {
        hub->held_bytes += (subscriber->capacity + 1) * sizeof *subscriber->queue;
        subscriber->capacity = 2 * subscriber->capacity + 1;
        subscriber->queue = lt_reallocate(subscriber->queue, subscriber->capacity * sizeof *subscriber->queue);
    }
    if (!subscriber->queued)
        lt_link_add(&hub->holders, &subscriber->among_holders);
    if (!held->queues++)
        hub->held_bytes += held->memory;
    held->holders++;
    subscriber->queue[subscriber->queued++] = held;
    subscriber->queued_bytes += held->size;
}

static void let_go(struct lt_subscriber *subscriber, struct lt_held *held)
{
    subscriber->queued_bytes -= held->size;
    if (!--held->queues)
        subscriber->hub->held_bytes -= held->memory;
    lt_held_let_go(held);
}

/* Closes the gap of events that have been let go. */
static void close_up(struct lt_subscriber *subscriber, size_t start, size_t end)
{
    struct lt_events *hub = subscriber->hub;
    if (start == end)
        return;
    memmove(subscriber->queue + start, subscriber->queue + end, (subscriber->queued - end) * sizeof *subscriber->queue);
    subscriber->queued -= end - start;
    subscriber->is_owed = false;
    lt_link_remove(&subscriber->among_holders);
    if (subscriber->queued) {
        lt_link_add(&hub->holders, &subscriber->among_holders);
        return;
    }
    hub->held_bytes -= subscriber->capacity * sizeof *subscriber->queue;
    free(subscriber->queue);
    subscriber->queue = NULL;
    subscriber->capacity = 0;
}

static void pop_through(struct lt_subscriber *subscriber, int64_t offset)
{
    size_t count = 0;
    for (; count < subscriber->queued && subscriber->queue[count]->event.offset <= offset; count++)
        let_go(subscriber, subscriber->queue[count]);
    close_up(subscriber, 0, count);
}

/* It has been handed all that there was for it up to `offset`. */
static void begin_to_lag(struct lt_subscriber *subscriber, int64_t offset)
{
    for (int lane = 0; !subscriber->is_lagging && lane < subscriber->lane_count; lane++)
        if (subscriber->lanes[lane] < offset)
            subscriber->lanes[lane] = offset;
    subscriber->is_lagging = true;
}

void lt_queue_offer(struct lt_subscriber *subscriber, struct lt_held *held)
{
    int64_t offset = held->event.offset;
    if (offset <= subscriber->lanes[lane_of(subscriber, held->event.priority)])
        return;
    if (subscriber->is_lagging || subscriber->lane_count > 1 || subscriber->queued >= LONGEST_QUEUE ||
        subscriber->queued_bytes >= LARGEST_QUEUE) {
        begin_to_lag(subscriber, offset - 1);
    } else {
        lt_queue_push(subscriber, held);
        subscriber->lanes[0] = offset;
    }
    if (lt_link_is_empty(&subscriber->among_behind))
        lt_queue_note_move(subscriber);
    lt_subscriber_wake(subscriber);
}

void lt_queue_confirm(struct lt_subscriber *subscriber, int64_t offset)
{
    subscriber->handed_until = subscriber->handed_to = 0;
    if (offset <= lane_cursor(subscriber, subscriber->lane))
        return;
    pop_through(subscriber, offset);
    if (subscriber->lanes[subscriber->lane] < offset) {
        subscriber->lanes[subscriber->lane] = offset;
        subscriber->rewinds++;
        subscriber->is_owed = false;
    }
    lt_queue_note_move(subscriber);
}

void lt_queue_rewind(struct lt_subscriber *subscriber)
{
    if (!subscriber->queued)
        return;
    begin_to_lag(subscriber, subscriber->hub->head);
    subscriber->lanes[subscriber->lane] = subscriber->queue[0]->event.offset - 1;
    subscriber->owed_since = subscriber->queue[0]->event.time;
    pop_through(subscriber, INT64_MAX);
    subscriber->is_owed = true;
    subscriber->rewinds++;
}

void lt_queue_fall_behind(struct lt_subscriber *subscriber)
{
    begin_to_lag(subscriber, subscriber->hub->head);
    lt_queue_note_move(subscriber);
    lt_subscriber_wake(subscriber);
}

void lt_queue_seek(struct lt_subscriber *subscriber, int64_t cursor)
{
    pop_through(subscriber, INT64_MAX);
    lt_queue_set_lanes(subscriber, cursor);
    subscriber->handed_until = subscriber->handed_to = 0;
    subscriber->is_lagging = cursor < subscriber->hub->head;
    subscriber->is_owed = false;
    subscriber->rewinds++;
    lt_queue_note_move(subscriber);
}

void lt_queue_drop_expired(struct lt_subscriber *subscriber, size_t among_first)
{
    size_t kept = 0;
    size_t seen = 0;
    for (; seen < subscriber->queued && kept < among_first; seen++) {
        struct lt_held *held = subscriber->queue[seen];
        if (held->event.expires_at && held->event.expires_at <= lt_hub_now(subscriber->hub))
            let_go(subscriber, held);
        else
            subscriber->queue[kept++] = held;
    }
    if (kept == seen)
        return;
    subscriber->hub->figures.expired += (int64_t)(seen - kept);
    close_up(subscriber, kept, seen);
    lt_queue_note_move(subscriber);
}

size_t lt_queue_batch(const struct lt_subscriber *subscriber, size_t most, size_t most_bytes)
{
    size_t count = 0;
    for (size_t bytes = 0; count < subscriber->queued && count < most; count++) {
        bytes += subscriber->queue[count]->size;
        if (count && bytes > most_bytes)
            break;
    }
    return count;
}

bool lt_queues_are_full(const struct lt_events *hub)
{
    return hub->held_bytes > MEMORY_FOR_QUEUES;
}

void lt_queues_shed(struct lt_events *hub)
{
    while (lt_queues_are_full(hub) && !lt_link_is_empty(&hub->holders))
        lt_queue_rewind(LT_CONTAINER(hub->holders.next, struct lt_subscriber, among_holders));
}
