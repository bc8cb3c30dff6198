/* A search from start to end: it joins the line, asks the store, and asks again whenever the line has news. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/pack.h"
#include "space/state.h"

enum {
    MOST_FOUND_BYTES = 16 * 1024 * 1024,
    MOST_RETURN_TRIES = 10,
    RETURN_PAUSE = 500,
};

struct lt_waiter {
    struct lt_space *space;
    struct lt_search *search;
    struct lt_spot spot;
    struct lt_timer timer;
    bool may_wait;
    bool is_over; /* it has left the line, and ends when the store and the post have nothing of it */
    bool is_busy; /* with the store */
    _Atomic bool is_abandoned;

    /* Of the last attempt, or NULL while it waits. Its arena holds the next two. */
    struct lt_unit *unit;
    struct lt_tuples found;
    struct lt_error objection; /* to a tuple that cannot be delivered */
    int return_tries;

    int64_t keys[];
};

static bool is_taking(const struct lt_search *search)
{
    return search->action == LT_MATCH_TAKE || search->action == LT_MATCH_HOLD;
}

static void leave(struct lt_waiter *waiter)
{
    waiter->is_over = true;
    lt_timer_stop(waiter->search->loop, &waiter->timer);
    lt_line_leave(waiter->space->line, &waiter->spot, waiter->is_abandoned ? (struct lt_tuples){0} : waiter->found);
}

static void drop_unit(struct lt_waiter *waiter)
{
    lt_unit_free(waiter->unit);
    waiter->unit = NULL;
    waiter->found = (struct lt_tuples){0};
}

static void submit(struct lt_waiter *waiter, void (*done)(struct lt_unit *unit))
{
    waiter->is_busy = true;
    lt_store_submit(waiter->space->setup.store, waiter->unit, waiter->search->loop, done, waiter);
}

static void finish_when_idle(struct lt_waiter *waiter);
static void end_return(struct lt_unit *unit);

static void retry_return(struct lt_timer *timer)
{
    submit(LT_CONTAINER(timer, struct lt_waiter, timer), end_return);
}

static void end_return(struct lt_unit *unit)
{
    struct lt_waiter *waiter = unit->owner;
    if (unit->outcome == LT_FAILED && ++waiter->return_tries < MOST_RETURN_TRIES) {
        lt_timer_start(waiter->search->loop, &waiter->timer, RETURN_PAUSE, retry_return);
        return;
    }
    if (unit->outcome == LT_FAILED && waiter->search->action == LT_MATCH_TAKE)
        lt_log(LT_ERROR,
               "%zu tuples of the space %s are lost: their taker hung up, and the store cannot take them back",
               waiter->found.count, waiter->search->template.space);
    waiter->is_busy = false;
    drop_unit(waiter);
    finish_when_idle(waiter);
}

/* Gives back what was taken for a search that has been abandoned meanwhile. */
static void return_found(struct lt_waiter *waiter)
{
    struct lt_unit *unit = lt_unit_new();
    lt_arena_adopt(unit->arena, waiter->unit->arena);
    waiter->unit = unit;
    for (size_t i = 0; i < waiter->found.count; i++) {
        const struct lt_stored_tuple *tuple = &waiter->found.items[i];
        if (waiter->search->action == LT_MATCH_TAKE)
            lt_space_put(waiter->space, unit, tuple);
        else
            lt_space_settle(waiter->space, unit, (struct lt_receipt){tuple->id, tuple->lease.token}, LT_RELEASE, 0);
    }
    submit(waiter, end_return);
}

static void deliver_found(struct lt_waiter *waiter)
{
    struct lt_search *search = waiter->search;
    lt_error_clear(&search->error);
    search->found = LT_NEW_ARRAY(search->arena, struct lt_found_tuple, waiter->found.count);
    search->found_count = waiter->found.count;
    for (size_t i = 0; i < waiter->found.count; i++) {
        const struct lt_stored_tuple *tuple = &waiter->found.items[i];
        search->found[i] = (struct lt_found_tuple){
            lt_unpack(search->arena, tuple->fields), tuple->priority, {tuple->id, tuple->lease.token}};
    }
}

static void deliver_sighted(struct lt_search *search, const struct lt_candidate *sighted)
{
    if (search->can_deliver && !search->can_deliver(sighted->fields, &search->error))
        return;
    search->found = LT_NEW(search->arena, struct lt_found_tuple);
    search->found_count = 1;
    *search->found = (struct lt_found_tuple){lt_value_copy(search->arena, sighted->fields), sighted->priority};
}

static void deliver_attempt(struct lt_waiter *waiter)
{
    struct lt_search *search = waiter->search;
    if (waiter->found.count)
        deliver_found(waiter);
    else if (waiter->unit->outcome != LT_COMMITTED)
        lt_unit_error(waiter->unit, &search->error);
    else if (waiter->objection.kind)
        lt_error_copy(&search->error, &waiter->objection);
    else if (waiter->spot.sighted)
        deliver_sighted(search, waiter->spot.sighted);
}

/* Results are handed over only here, at the last moment, so that abandoning a search can never come too late. */
static void finish_when_idle(struct lt_waiter *waiter)
{
    struct lt_search *search = waiter->search;
    if (waiter->is_busy || waiter->spot.is_posted)
        return;
    if (waiter->is_abandoned && waiter->found.count && is_taking(search)) {
        return_found(waiter);
        return;
    }
    if (waiter->is_abandoned)
        search->count = 0;
    else if (waiter->unit)
        deliver_attempt(waiter);
    lt_unit_free(waiter->unit);
    lt_candidate_release(waiter->spot.sighted);
    free(waiter);
    search->waiter = NULL;
    search->done(search);
}

static enum lt_verdict judge_candidate(struct lt_waiter *waiter, struct lt_candidate *candidate)
{
    const struct lt_search *search = waiter->search;
    if (!lt_template_matches(&search->template, candidate, waiter->space->setup.environment, &(int64_t){0}) ||
        (is_taking(search) && !lt_line_allows(waiter->space->line, &waiter->spot, candidate)))
        return LT_PASS_OVER;
    bool is_delivered = search->can_deliver && search->action != LT_MATCH_COUNT;
    return is_delivered && !search->can_deliver(candidate->fields, &waiter->objection) ? LT_STOP : LT_ACCEPT;
}

static enum lt_verdict judge(void *seeker, const struct lt_stored_tuple *tuple)
{
    struct lt_waiter *waiter = seeker;
    if (waiter->is_abandoned)
        return LT_STOP;
    struct lt_candidate *candidate = lt_candidate_new(tuple);
    enum lt_verdict verdict = candidate ? judge_candidate(waiter, candidate) : LT_PASS_OVER;
    lt_candidate_release(candidate);
    return verdict;
}

/* Keeps what one stretch of an attempt found, and leaves the operation set for the next. */
static void gather(struct lt_waiter *waiter, struct lt_tuple_match *match)
{
    for (size_t i = 0; i < match->found.count; i++) {
        *LT_PUSH(waiter->unit->arena, waiter->found.items, waiter->found.count) = match->found.items[i];
        match->most_bytes -= match->is_unfinished ? match->found.items[i].fields.size : 0;
    }
    if (match->found.count && match->action == LT_MATCH_HOLD)
        lt_space_expect(waiter->space, match->lease.ready_at);
    waiter->search->count += match->count;
    match->most -= match->found.count;
    match->from = match->rest;
}

static void attempt(struct lt_waiter *waiter);

static void end_attempt(struct lt_unit *unit)
{
    struct lt_waiter *waiter = unit->owner;
    struct lt_tuple_match *match = (struct lt_tuple_match *)unit->first;
    waiter->is_busy = false;
    if (unit->outcome == LT_COMMITTED)
        gather(waiter, match);
    bool may_go_on = unit->outcome == LT_COMMITTED && !waiter->is_abandoned;
    if (may_go_on && match->is_unfinished) {
        submit(waiter, end_attempt);
    } else if (!may_go_on || !waiter->may_wait || waiter->found.count || waiter->objection.kind ||
               lt_line_miss(waiter->space->line, &waiter->spot)) {
        leave(waiter);
        finish_when_idle(waiter);
    } else {
        drop_unit(waiter);
        if (lt_line_take_news(waiter->space->line, &waiter->spot))
            attempt(waiter);
    }
}

static void attempt(struct lt_waiter *waiter)
{
    const struct lt_search *search = waiter->search;
    waiter->unit = lt_unit_new();
    waiter->objection = (struct lt_error){.arena = waiter->unit->arena};
    struct lt_tuple_match *match = LT_ADD(waiter->unit, LT_TUPLE_MATCH, struct lt_tuple_match);
    match->action = search->action;
    match->space = search->template.space;
    match->keys = waiter->spot.keys;
    match->judge = judge;
    match->seeker = waiter;
    match->from = LT_FIRST_POSITION;
    match->now = lt_space_now(waiter->space);
    match->most = search->most ? search->most : 1;
    match->most_bytes = MOST_FOUND_BYTES;
    if (search->action == LT_MATCH_HOLD)
        match->lease = lt_space_lease(waiter->space, search->hold_time);
    if (search->ends_with_node)
        match->lease.holder = LT_PASSING_HOLDER;
    submit(waiter, end_attempt);
}

static void be_woken(struct lt_letter *letter)
{
    struct lt_waiter *waiter = LT_CONTAINER(letter, struct lt_waiter, spot.letter);
    lt_line_hear(waiter->space->line, &waiter->spot);
    if (waiter->is_over)
        finish_when_idle(waiter);
    else if (!waiter->is_busy && lt_line_take_news(waiter->space->line, &waiter->spot))
        attempt(waiter);
}

static void time_out(struct lt_timer *timer)
{
    struct lt_waiter *waiter = LT_CONTAINER(timer, struct lt_waiter, timer);
    waiter->may_wait = false;
    if (waiter->is_busy)
        return;
    leave(waiter);
    finish_when_idle(waiter);
}

/* Ends a search that has no attempt under way, on the loop's next turn. */
static void finish_soon(struct lt_waiter *waiter)
{
    if (!waiter->spot.is_posted)
        lt_loop_post(waiter->search->loop, &waiter->spot.letter, be_woken);
    waiter->spot.is_posted = true;
}

static bool check_search(const struct lt_space *space, struct lt_search *search)
{
    int64_t longest = space->setup.environment->limits->wait_time;
    if (search->caller && (search->timeout < 0 || search->timeout > longest))
        return lt_fail(&search->error, LT_LIMIT_EXCEEDED,
                       "a caller may wait for up to %" PRId64 " ms (limits.wait_time); wait less, and ask again",
                       longest);
    if (search->most > LT_MOST_FOUND)
        return lt_fail(&search->error, LT_LIMIT_EXCEEDED, "one search may ask for up to %d tuples, not %zu",
                       LT_MOST_FOUND, search->most);
    return lt_template_check(&search->template, &search->error) &&
           (!search->hold_time || lt_space_check_lease("the hold", search->hold_time, &search->error));
}

void lt_space_search(struct lt_space *space, struct lt_search *search)
{
    struct lt_waiter *waiter = lt_allocate(sizeof *waiter + (search->template.count + 1) * sizeof *waiter->keys);
    waiter->space = space;
    waiter->search = search;
    search->waiter = waiter;
    search->found = NULL;
    search->found_count = 0;
    search->count = 0;
    search->error = (struct lt_error){.arena = search->arena};
    if (!check_search(space, search)) {
        waiter->is_over = true;
        finish_soon(waiter);
        return;
    }
    size_t most = search->most ? search->most : 1;
    waiter->spot = (struct lt_spot){
        .search = search,
        .keys = {waiter->keys, lt_template_keys(&search->template, waiter->keys)},
        .wanted = is_taking(search) ? most : 0,
        .ticket = lt_line_ticket(space->line),
        .woken = be_woken,
    };
    /* It joins before it looks, so that it misses no write. If the line is full, the error stands only if it finds
     * nothing. */
    waiter->may_wait =
        search->timeout && search->action != LT_MATCH_COUNT && lt_line_join(space->line, &waiter->spot, &search->error);
    if (waiter->may_wait && search->timeout > 0)
        lt_timer_start(search->loop, &waiter->timer, search->timeout, time_out);
    attempt(waiter);
}

void lt_space_abandon(struct lt_space *space, struct lt_search *search)
{
    (void)space;
    struct lt_waiter *waiter = search->waiter;
    if (!waiter || waiter->is_abandoned)
        return;
    waiter->is_abandoned = true;
    lt_error_clear(&search->error);
    leave(waiter);
    if (!waiter->is_busy)
        finish_soon(waiter);
}
