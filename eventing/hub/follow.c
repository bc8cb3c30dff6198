/* The hub follows the log, and matches each event once for all subscribers. */
#include "eventing/hub/hub.h"

enum {
    EVENTS_PER_READ = 16 * 1024,
    BYTES_PER_READ = 2 * 1024 * 1024,
    EVENTS_PER_TURN = 64,
    SWEEP_DELAY = 1000,
    LARGEST_COPY = 4096,
};

struct page {
    struct lt_event_read read;
    struct lt_unit *unit;
    size_t begun; /* of its entries */
    struct lt_unfolding entry;
    size_t bytes; /* of this turn's events: records may be far heavier than the page's bytes */
    struct lt_letter next_turn;
};

static void follow(struct lt_events *hub);

static void raise_logged(struct lt_events *hub, int64_t head)
{
    for (int_fast64_t known = hub->logged; known < head && !atomic_compare_exchange_weak(&hub->logged, &known, head);)
        continue;
}

static void offer(void *owner, enum lt_selection selection, void *context)
{
    struct lt_subscriber *subscriber = owner;
    struct lt_held *held = context;
    if (selection == LT_SELECTED)
        lt_queue_offer(subscriber, held);
    else
        lt_subscriber_note_cut_off(subscriber, &held->event);
}

/* Links are rare, so they have no place in the tree. */
static void offer_link(struct lt_events *hub, struct lt_held *link)
{
    LT_EACH_LINK (at, &hub->all) {
        struct lt_subscriber *subscriber = LT_CONTAINER(at, struct lt_subscriber, link);
        if (lt_subscriber_wants_link(subscriber, &link->event))
            lt_queue_offer(subscriber, link);
    }
}

static void match(struct lt_events *hub, struct lt_held *held)
{
    int64_t cut_off = hub->figures.cut_off;
    struct lt_event_view view = {lt_arena_new(), &held->event, hub->setup.environment, hub->rights};
    if (held->event.successor)
        offer_link(hub, held);
    else
        lt_tree_match(hub->tree, &view, offer, held);
    lt_arena_free(view.arena);
    hub->head = held->event.offset;
    lt_held_let_go(held);
    /* A filter that is too costly must not get the rest of the page too, nor must queues that are full. */
    if (hub->figures.cut_off != cut_off || lt_queues_are_full(hub))
        lt_hub_pump(hub);
}

static void follow_again(struct lt_timer *timer)
{
    follow(LT_CONTAINER(timer, struct lt_events, follow_timer));
}

static void finish_page(struct lt_unit *unit)
{
    struct lt_events *hub = unit->owner;
    const struct lt_event_read *read = (const struct lt_event_read *)unit->first;
    hub->is_following = false;
    if (unit->outcome == LT_COMMITTED) {
        hub->head = read->reached;
        raise_logged(hub, read->head);
        lt_checkpoint_soon(hub);
        follow(hub);
    } else {
        lt_timer_start(hub->client.loop, &hub->follow_timer, LT_STORE_RETRY_DELAY, follow_again);
    }
    lt_errands_resume(hub);
    lt_hub_settle(hub, unit);
}

/* False at the page's end. A batch that nobody can want is passed over whole. */
static bool match_next(struct lt_events *hub, struct page *page)
{
    for (;;) {
        struct lt_held *held = lt_unfolding_next(&page->entry);
        if (held) {
            page->bytes += held->size;
            match(hub, held);
            return true;
        }
        lt_unfolding_end(&page->entry);
        if (page->begun == page->read.count)
            return false;
        const struct lt_stored_event *stored = &page->read.events[page->begun++];
        if (stored->records > 0 && !lt_tree_reaches(hub->tree, stored->topic))
            hub->head = stored->offset;
        else
            page->entry = lt_unfolding_begin(stored, hub->head);
    }
}

/* A delivery takes several turns of the loop. If each turn matched a whole page, even a quick sink's queue would
 * overflow, and every subscriber would go on to read and match the log for itself. */
static void match_some(struct lt_letter *letter)
{
    struct page *page = LT_CONTAINER(letter, struct page, next_turn);
    struct lt_events *hub = page->unit->owner;
    bool has_more = true;
    page->bytes = 0;
    for (int i = 0; i < EVENTS_PER_TURN && page->bytes < BYTES_PER_READ && has_more; i++)
        has_more = match_next(hub, page);
    if (!has_more) {
        finish_page(page->unit);
        return;
    }
    lt_loop_post(hub->client.loop, letter, match_some);
    lt_hub_pump(hub);
}

/* The steward removes events whether or not this hub has read them. Each subscriber finds out if it has missed one. */
static void heed_gaps(struct lt_events *hub, const struct lt_event_read *read)
{
    int64_t missing = read->reached - read->after;
    for (size_t i = 0; i < read->count; i++)
        missing -= lt_stored_event_count(&read->events[i]);
    if (missing <= 0 || hub->is_steward)
        return;
    LT_EACH_LINK (link, &hub->all)
        if (LT_CONTAINER(link, struct lt_subscriber, link)->leaf)
            lt_queue_fall_behind(LT_CONTAINER(link, struct lt_subscriber, link));
}

static void have_read(struct lt_unit *unit)
{
    if (unit->outcome != LT_COMMITTED) {
        finish_page(unit);
        return;
    }
    struct page *page = LT_CONTAINER(unit->first, struct page, read.operation);
    heed_gaps(unit->owner, &page->read);
    match_some(&page->next_turn);
}

static void follow(struct lt_events *hub)
{
    int64_t logged = hub->logged;
    if (!hub->is_running || hub->is_stopping || hub->is_following || hub->head >= logged)
        return;
    lt_sweep_within(hub, SWEEP_DELAY);
    if (!hub->subscribers.count) {
        hub->head = logged;
        lt_errands_resume(hub);
        return;
    }
    struct lt_unit *unit = lt_unit_new();
    struct page *page = LT_ADD(unit, LT_EVENT_READ, struct page);
    struct lt_event_read *read = &page->read;
    page->unit = unit;
    read->after = hub->head;
    read->priority = LT_ANY_PRIORITY;
    read->most = EVENTS_PER_READ;
    read->most_bytes = BYTES_PER_READ;
    hub->is_following = true;
    lt_hub_submit(hub, unit, have_read, hub);
}

static void hear_news(struct lt_letter *letter)
{
    struct lt_events *hub = LT_CONTAINER(letter, struct lt_events, news.letter);
    hub->news.is_rung = false;
    follow(hub);
}

void lt_hub_note_logged(struct lt_events *hub, int64_t head)
{
    raise_logged(hub, head);
    lt_bell_ring(hub, &hub->news, hear_news);
}

/* The page stands for a read of its one entry, if that is the next. */
static void hear_of_copy(struct lt_letter *letter)
{
    struct page *page = LT_CONTAINER(letter, struct page, next_turn);
    struct lt_events *hub = page->unit->owner;
    hub->has_copy = false;
    if (!hub->is_running || hub->is_stopping || hub->is_following || !hub->subscribers.count ||
        hub->head != page->read.after) {
        lt_unit_free(page->unit);
        follow(hub);
        return;
    }
    lt_sweep_within(hub, SWEEP_DELAY);
    hub->is_following = true;
    hub->units++;
    match_some(letter);
}

static struct page *page_of(struct lt_events *hub, const struct lt_event_append *append)
{
    struct lt_unit *unit = lt_unit_new();
    struct lt_stored_event *copy = LT_NEW(unit->arena, struct lt_stored_event);
    const struct lt_stored_event *event = &append->event;
    *copy = (struct lt_stored_event){
        .offset = append->offset,
        .time = event->time,
        .topic = lt_arena_string(unit->arena, event->topic),
        .priority = event->priority,
        .publisher = lt_arena_string(unit->arena, event->publisher),
        .id = lt_arena_string(unit->arena, event->id),
        .content = lt_text_copy(unit->arena, event->content),
        .records = event->records,
        .data = event->data.size ? lt_text_copy(unit->arena, event->data) : (struct lt_text){0},
    };
    struct page *page = LT_ADD(unit, LT_EVENT_READ, struct page);
    unit->owner = hub;
    unit->outcome = LT_COMMITTED;
    page->unit = unit;
    page->read.after = copy->offset - lt_stored_event_count(copy);
    page->read.events = copy;
    page->read.count = 1;
    page->read.reached = page->read.head = copy->offset;
    return page;
}

/* A small entry goes to an idle hub as a copy, which spares that a read and two changes of thread. */
void lt_hub_note_appended(struct lt_events *hub, const struct lt_event_append *append)
{
    const struct lt_stored_event *event = &append->event;
    if (hub->company || append->is_repeat || append->offset != hub->logged + lt_stored_event_count(event) ||
        event->content.size + event->data.size > LARGEST_COPY || hub->news.is_rung ||
        atomic_exchange(&hub->has_copy, true)) {
        lt_hub_note_logged(hub, append->head);
        return;
    }
    raise_logged(hub, append->head);
    lt_loop_post(hub->client.loop, &page_of(hub, append)->next_turn, hear_of_copy);
}

void lt_hub_learn_head(struct lt_events *hub, int64_t head)
{
    if (head > hub->logged)
        lt_hub_note_logged(hub, head);
}
