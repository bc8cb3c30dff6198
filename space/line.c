#include "space/line.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/table.h"

enum {
    MOST_WORK_UNDER_LOCK = 10 * LT_WORK_OF_A_PREDICATE
};

/* The waiters that have a key in common, in the order that they came; or only the number of one caller's. */
struct lt_crowd {
    struct lt_entry entry;
    struct lt_link spots;
    int64_t size;
};

struct promise {
    struct lt_entry entry;
    struct lt_link link;
    struct lt_spot *taker;
    struct lt_candidate *candidate;
    bool is_tried; /* an attempt began after it was made */
};

struct lt_line {
    const struct lt_environment *environment;
    _Atomic uint64_t tickets;
    _Atomic int64_t length;
    pthread_mutex_t lock; /* guards the rest, and the spots */
    int64_t work;         /* of predicates, since the lock was taken */
    int64_t caller_count;
    struct lt_table readers;
    struct lt_table takers;
    struct lt_table callers;
    struct lt_table promises; /* by tuple */
};

struct lt_line *lt_line_new(const struct lt_environment *environment)
{
    struct lt_line *line = lt_allocate(sizeof *line);
    line->environment = environment;
    pthread_mutex_init(&line->lock, NULL);
    return line;
}

void lt_line_free(struct lt_line *line)
{
    lt_table_free(&line->readers);
    lt_table_free(&line->takers);
    lt_table_free(&line->callers);
    lt_table_free(&line->promises);
    pthread_mutex_destroy(&line->lock);
    free(line);
}

int64_t lt_line_length(const struct lt_line *line)
{
    return line->length;
}

uint64_t lt_line_ticket(struct lt_line *line)
{
    return ++line->tickets;
}

static void lock(struct lt_line *line)
{
    pthread_mutex_lock(&line->lock);
    line->work = 0;
}

static void unlock(struct lt_line *line)
{
    pthread_mutex_unlock(&line->lock);
}

static struct lt_crowd *find_crowd(const struct lt_table *crowds, int64_t key)
{
    struct lt_entry *entry = lt_table_find(crowds, (uint64_t)key);
    return entry ? LT_CONTAINER(entry, struct lt_crowd, entry) : NULL;
}

static int64_t crowd_size(const struct lt_table *crowds, int64_t key)
{
    const struct lt_crowd *crowd = find_crowd(crowds, key);
    return crowd ? crowd->size : 0;
}

static struct lt_crowd *grow_crowd(struct lt_table *crowds, int64_t key)
{
    struct lt_crowd *crowd = find_crowd(crowds, key);
    if (!crowd) {
        crowd = lt_allocate(sizeof *crowd);
        lt_link_init(&crowd->spots);
        lt_table_add(crowds, &crowd->entry, (uint64_t)key);
    }
    crowd->size++;
    return crowd;
}

static void shrink_crowd(struct lt_table *crowds, struct lt_crowd *crowd)
{
    if (--crowd->size)
        return;
    lt_table_remove(crowds, &crowd->entry);
    free(crowd);
}

static struct lt_table *crowds_for(struct lt_line *line, const struct lt_spot *spot)
{
    return spot->wanted ? &line->takers : &line->readers;
}

static bool admit_caller(struct lt_line *line, struct lt_spot *spot, struct lt_error *error)
{
    const struct lt_limits *limits = line->environment->limits;
    int64_t key = (int64_t)lt_hash(lt_text_of(spot->search->caller));
    if (line->caller_count >= limits->waiting)
        return lt_fail(error, LT_UNAVAILABLE,
                       "no more than %" PRId64 " callers may wait for tuples (limits.waiting); try again later",
                       limits->waiting);
    if (crowd_size(&line->callers, key) >= limits->waiting_per_caller)
        return lt_fail(error, LT_UNAVAILABLE,
                       "one caller may have no more than %" PRId64
                       " requests waiting for tuples (limits.waiting_per_caller); try again when one has ended",
                       limits->waiting_per_caller);
    spot->fellows = grow_crowd(&line->callers, key);
    line->caller_count++;
    return true;
}

/* A tuple that matches has every one of the waiter's keys, so any would do. The least crowded spares writes most. */
static void stand_in_line(struct lt_line *line, struct lt_spot *spot)
{
    struct lt_table *crowds = crowds_for(line, spot);
    int64_t key = spot->keys.items[0];
    for (size_t i = 1; i < spot->keys.count; i++)
        if (crowd_size(crowds, spot->keys.items[i]) < crowd_size(crowds, key))
            key = spot->keys.items[i];
    spot->crowd = grow_crowd(crowds, key);
    spot->ticket = lt_line_ticket(line);
    lt_link_add(&spot->crowd->spots, &spot->link);
    lt_link_init(&spot->promises);
    line->length++;
}

bool lt_line_join(struct lt_line *line, struct lt_spot *spot, struct lt_error *error)
{
    lock(line);
    bool is_admitted = !spot->search->caller || admit_caller(line, spot, error);
    if (is_admitted)
        stand_in_line(line, spot);
    unlock(line);
    return is_admitted;
}

static void wake(struct lt_spot *spot)
{
    spot->has_news = true;
    if (!spot->is_posted)
        lt_loop_post(spot->search->loop, &spot->letter, spot->woken);
    spot->is_posted = true;
}

/* Thousands of costly predicates would hold the lock, and so every loop, for minutes. Those past the limit are left to
 * their waiters, who ask the store. */
static bool wants(struct lt_line *line, struct lt_spot *spot, const struct lt_candidate *candidate)
{
    const struct lt_template *template = &spot->search->template;
    if (!template->predicate || line->work < MOST_WORK_UNDER_LOCK)
        return lt_template_matches(template, candidate, line->environment, &line->work);
    if (lt_template_fits(template, candidate))
        wake(spot);
    return false;
}

/* The first taker with a ticket between the two that has room for the tuple, or NULL. */
static struct lt_spot *first_taker(struct lt_line *line, const struct lt_candidate *candidate, uint64_t after,
                                   uint64_t before)
{
    int64_t keys[LT_MOST_KEYS];
    size_t count = line->takers.count ? lt_tuple_keys(candidate->space, candidate->fields, keys) : 0;
    struct lt_spot *first = NULL;
    for (size_t i = 0; i < count; i++) {
        struct lt_crowd *crowd = find_crowd(&line->takers, keys[i]);
        if (!crowd)
            continue;
        LT_EACH_LINK (link, &crowd->spots) {
            struct lt_spot *spot = LT_CONTAINER(link, struct lt_spot, link);
            if (spot->ticket >= (first ? first->ticket : before))
                break;
            if (spot->ticket > after && !spot->is_served && spot->promise_count < spot->wanted &&
                wants(line, spot, candidate))
                first = spot;
        }
    }
    return first;
}

static struct promise *find_promise(const struct lt_line *line, const struct lt_candidate *candidate)
{
    struct lt_entry *entry = lt_table_find(&line->promises, (uint64_t)candidate->id);
    return entry ? LT_CONTAINER(entry, struct promise, entry) : NULL;
}

static void detach_promise(struct promise *promise)
{
    promise->taker->promise_count--;
    lt_link_remove(&promise->link);
}

/* Takes the promise from whoever had it. */
static void make_promise(struct lt_line *line, struct lt_spot *taker, struct lt_candidate *candidate)
{
    struct promise *promise = find_promise(line, candidate);
    if (promise) {
        detach_promise(promise);
    } else {
        promise = lt_allocate(sizeof *promise);
        promise->candidate = lt_candidate_share(candidate);
        lt_table_add(&line->promises, &promise->entry, (uint64_t)candidate->id);
    }
    promise->taker = taker;
    promise->is_tried = false;
    lt_link_add(&taker->promises, &promise->link);
    taker->promise_count++;
    wake(taker);
}

/* `heir` may be NULL. */
static void hand_on(struct lt_line *line, struct promise *promise, struct lt_spot *heir)
{
    if (heir) {
        make_promise(line, heir, promise->candidate);
        return;
    }
    detach_promise(promise);
    lt_table_remove(&line->promises, &promise->entry);
    lt_candidate_release(promise->candidate);
    free(promise);
}

static bool is_among(struct lt_tuples tuples, int64_t id)
{
    for (size_t i = 0; i < tuples.count; i++)
        if (tuples.items[i].id == id)
            return true;
    return false;
}

static void step_out(struct lt_line *line, struct lt_spot *spot, struct lt_tuples taken)
{
    lt_link_remove(&spot->link);
    shrink_crowd(crowds_for(line, spot), spot->crowd);
    spot->crowd = NULL;
    line->length--;
    if (spot->fellows) {
        shrink_crowd(&line->callers, spot->fellows);
        line->caller_count--;
    }
    LT_EACH_LINK (link, &spot->promises) {
        struct promise *promise = LT_CONTAINER(link, struct promise, link);
        bool is_kept = is_among(taken, promise->candidate->id);
        hand_on(line, promise, is_kept ? NULL : first_taker(line, promise->candidate, 0, UINT64_MAX));
    }
}

void lt_line_leave(struct lt_line *line, struct lt_spot *spot, struct lt_tuples taken)
{
    lock(line);
    if (spot->crowd)
        step_out(line, spot, taken);
    unlock(line);
}

static void show_readers(struct lt_line *line, struct lt_candidate *candidate, struct lt_keys keys, uint64_t ticket)
{
    for (size_t i = 0; i < keys.count; i++) {
        struct lt_crowd *crowd = find_crowd(&line->readers, keys.items[i]);
        if (!crowd)
            continue;
        LT_EACH_LINK (link, &crowd->spots) {
            struct lt_spot *spot = LT_CONTAINER(link, struct lt_spot, link);
            if (spot->sighted || !wants(line, spot, candidate))
                continue;
            /* One that came later may have come after the tuple was taken. */
            if (spot->ticket < ticket)
                spot->sighted = lt_candidate_share(candidate);
            wake(spot);
        }
    }
}

/* The taker to whom the tuple is promised, unless that has found another. */
static struct lt_spot *claimant(const struct lt_line *line, const struct lt_candidate *candidate)
{
    const struct promise *promise = find_promise(line, candidate);
    return promise && !promise->taker->is_served ? promise->taker : NULL;
}

void lt_line_offer(struct lt_line *line, const struct lt_stored_tuple *tuple, uint64_t ticket)
{
    if (!line->length || (tuple->expires_at && tuple->expires_at <= lt_clock_now(line->environment->clock)))
        return;
    struct lt_candidate *candidate = lt_candidate_new(tuple);
    if (!candidate)
        return;
    lock(line);
    show_readers(line, candidate, tuple->keys, ticket);
    struct lt_spot *taker = claimant(line, candidate);
    if (!taker)
        taker = first_taker(line, candidate, 0, UINT64_MAX);
    if (taker)
        make_promise(line, taker, candidate);
    unlock(line);
    lt_candidate_release(candidate);
}

static void rouse_crowd(struct lt_crowd *crowd)
{
    LT_EACH_LINK (link, &crowd->spots)
        wake(LT_CONTAINER(link, struct lt_spot, link));
}

static void rouse_crowds(const struct lt_table *crowds, const int64_t *key)
{
    struct lt_crowd *crowd = key ? find_crowd(crowds, *key) : NULL;
    if (crowd)
        rouse_crowd(crowd);
    for (size_t i = 0; !key && i < crowds->bucket_count; i++)
        for (struct lt_entry *entry = crowds->buckets[i]; entry; entry = entry->next)
            rouse_crowd(LT_CONTAINER(entry, struct lt_crowd, entry));
}

void lt_line_rouse(struct lt_line *line, const int64_t *key)
{
    lock(line);
    rouse_crowds(&line->readers, key);
    rouse_crowds(&line->takers, key);
    unlock(line);
}

void lt_line_hear(struct lt_line *line, struct lt_spot *spot)
{
    lock(line);
    spot->is_posted = false;
    unlock(line);
}

bool lt_line_take_news(struct lt_line *line, struct lt_spot *spot)
{
    lock(line);
    bool has_news = spot->has_news;
    spot->has_news = false;
    LT_EACH_LINK (link, &spot->promises)
        LT_CONTAINER(link, struct promise, link)->is_tried = true;
    unlock(line);
    return has_news;
}

bool lt_line_allows(struct lt_line *line, struct lt_spot *spot, struct lt_candidate *candidate)
{
    lock(line);
    struct lt_spot *rival = claimant(line, candidate);
    /* The tuple may be so new that its writer has not offered it yet. */
    if (!rival && (rival = first_taker(line, candidate, 0, spot->ticket)))
        make_promise(line, rival, candidate);
    bool is_allowed = !rival || rival->ticket >= spot->ticket;
    spot->is_served |= is_allowed;
    unlock(line);
    return is_allowed;
}

bool lt_line_miss(struct lt_line *line, struct lt_spot *spot)
{
    lock(line);
    /* While it seemed to have all that it wanted, tuples were offered past it. */
    spot->has_news |= spot->is_served || spot->promise_count;
    spot->is_served = false;
    LT_EACH_LINK (link, &spot->promises) {
        struct promise *promise = LT_CONTAINER(link, struct promise, link);
        /* A tuple that the store did not find is gone for everyone, unless a predicate has changed its mind. */
        bool may_remain = spot->search->template.predicate;
        if (promise->is_tried)
            hand_on(line, promise, may_remain ? first_taker(line, promise->candidate, spot->ticket, UINT64_MAX) : NULL);
    }
    bool has_sighted = spot->sighted;
    unlock(line);
    return has_sighted;
}
