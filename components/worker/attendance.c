#include "components/worker/attendance.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/link.h"
#include "base/table.h"
#include "eventing/oversight.h"

enum {
    GRACE = 10 * 1000,
    TIME_BETWEEN_TELLINGS = GRACE / 2,
    MOST_PRESENCES = 4096,
};

struct sighting {
    const char *name;
    const char *runs;
    const char *host;
    const char *user; /* or NULL */
};

/* One worker at one component. It lives in its own arena. */
struct presence {
    struct lt_arena *arena;
    struct lt_entry entry;
    struct lt_link link;
    struct sighting who;
    int64_t seen_at;
    int64_t until[LT_WORKER_LEAVES]; /* by activity */
    int64_t told_at;
    int64_t told_until;
};

struct lt_attendance {
    struct lt_attendance_setup setup;
    pthread_mutex_t lock; /* guards the rest */
    struct lt_table table;
    struct lt_link all; /* the longest unseen first */
};

static int64_t end_of(const struct presence *presence)
{
    return MAX(presence->until[LT_WORKER_WAITS], presence->until[LT_WORKER_WORKS]);
}

static void forget(struct lt_attendance *attendance, struct presence *presence)
{
    lt_table_remove(&attendance->table, &presence->entry);
    lt_link_remove(&presence->link);
    lt_arena_free(presence->arena);
}

static void release(void *self)
{
    struct lt_attendance *attendance = self;
    LT_EACH_LINK (link, &attendance->all)
        forget(attendance, LT_CONTAINER(link, struct presence, link));
    lt_table_free(&attendance->table);
    pthread_mutex_destroy(&attendance->lock);
}

struct lt_attendance *lt_attendance_new(struct lt_arena *arena, const struct lt_attendance_setup *setup)
{
    struct lt_attendance *attendance = LT_NEW(arena, struct lt_attendance);
    attendance->setup = *setup;
    pthread_mutex_init(&attendance->lock, NULL);
    lt_link_init(&attendance->all);
    lt_arena_on_free(arena, release, attendance);
    return attendance;
}

static struct presence *find_or_add(struct lt_attendance *attendance, const struct sighting *who, int64_t now)
{
    uint64_t key = lt_hash_more(lt_hash(lt_text_of(who->name)), who->runs, strlen(who->runs));
    for (struct lt_entry *entry = lt_table_find(&attendance->table, key); entry; entry = lt_table_find_next(entry)) {
        struct presence *known = LT_CONTAINER(entry, struct presence, entry);
        if (lt_same(known->who.name, who->name) && lt_same(known->who.runs, who->runs) &&
            lt_same(known->who.host, who->host) && lt_same(known->who.user, who->user))
            return known;
    }
    LT_EACH_LINK (link, &attendance->all) {
        struct presence *oldest = LT_CONTAINER(link, struct presence, link);
        if (attendance->table.count < MOST_PRESENCES && end_of(oldest) > now)
            break;
        forget(attendance, oldest);
    }
    struct lt_arena *arena = lt_arena_new();
    struct presence *presence = LT_NEW(arena, struct presence);
    presence->arena = arena;
    presence->who = (struct sighting){lt_arena_string(arena, who->name), lt_arena_string(arena, who->runs),
                                      lt_arena_string(arena, who->host), lt_arena_string(arena, who->user)};
    lt_link_init(&presence->link);
    lt_table_add(&attendance->table, &presence->entry, key);
    return presence;
}

/* Says whether the steward should hear of it, and then sets how long it stays. */
static bool note(struct lt_attendance *attendance, const struct sighting *who, enum lt_worker_activity activity,
                 int64_t *duration)
{
    int64_t now = lt_clock_now(attendance->setup.clock);
    pthread_mutex_lock(&attendance->lock);
    struct presence *presence = find_or_add(attendance, who, now);
    lt_link_remove(&presence->link);
    lt_link_add(&attendance->all, &presence->link);
    presence->seen_at = now;
    if (activity == LT_WORKER_LEAVES)
        presence->until[LT_WORKER_WAITS] = presence->until[LT_WORKER_WORKS] = now;
    else
        presence->until[activity] = now + *duration;
    int64_t end = end_of(presence);
    bool is_news = activity == LT_WORKER_LEAVES || now - presence->told_at > TIME_BETWEEN_TELLINGS ||
                   end - presence->told_until > TIME_BETWEEN_TELLINGS;
    if (is_news) {
        presence->told_at = now;
        presence->told_until = end;
    }
    pthread_mutex_unlock(&attendance->lock);
    *duration = end - now;
    return is_news;
}

static void told(struct lt_errand *errand)
{
    lt_arena_free(errand->arena);
}

static void tell_steward(const struct lt_attendance *attendance, const struct sighting *who, int64_t duration)
{
    struct lt_events *events = *attendance->setup.events;
    struct lt_arena *arena = lt_arena_new();
    struct lt_value *word = lt_record_new(arena);
    lt_record_add_string(arena, word, "name", who->name);
    lt_record_add_string(arena, word, "runs", who->runs);
    lt_record_add_string(arena, word, "host", who->host);
    lt_record_add_string(arena, word, "user", who->user);
    lt_record_add(arena, word, "stays", lt_value_long(arena, duration));
    struct lt_errand *errand = LT_NEW(arena, struct lt_errand);
    *errand = (struct lt_errand){LT_PETITION,     arena, lt_events_loop(events), told, attendance->setup.courier,
                                 .petition = word};
    lt_events_ask(events, errand);
}

void lt_attendance_note(struct lt_attendance *attendance, struct lt_exchange *exchange, const char *name,
                        const char *runs, enum lt_worker_activity activity, int64_t duration)
{
    if (!attendance)
        return;
    struct sighting who = {name, runs, attendance->setup.host(attendance->setup.server, exchange),
                           exchange->caller.name};
    if (!name)
        who.name = who.user ? lt_arena_format(exchange->arena, "%s@%s", who.user, who.host) : who.host;
    duration += GRACE;
    if (note(attendance, &who, activity, &duration) && !lt_events_is_steward(*attendance->setup.events))
        tell_steward(attendance, &who, duration);
}

static int compare_presences(const void *left, const void *right)
{
    const struct sighting *first = &(*(const struct presence *const *)left)->who;
    const struct sighting *second = &(*(const struct presence *const *)right)->who;
    int order = strcmp(first->name, second->name);
    return order ? order : strcmp(first->runs, second->runs);
}

/* Of those presences, which have one name. */
static const struct lt_value *describe(struct lt_arena *arena, const struct presence *const *presences, size_t count)
{
    const struct presence *latest = presences[0];
    struct lt_value *runs = lt_list_new(arena);
    for (size_t i = 0; i < count; i++) {
        latest = presences[i]->seen_at > latest->seen_at ? presences[i] : latest;
        if (!i || !lt_same(presences[i]->who.runs, presences[i - 1]->who.runs))
            lt_list_add(arena, runs, lt_value_string(arena, presences[i]->who.runs));
    }
    struct lt_value *worker = lt_record_new(arena);
    lt_record_add_string(arena, worker, "name", latest->who.name);
    lt_record_add_string(arena, worker, "host", latest->who.host);
    lt_record_add_string(arena, worker, "user", latest->who.user);
    lt_record_add(arena, worker, "runs", runs);
    lt_record_add(arena, worker, "seen", lt_value_long(arena, latest->seen_at));
    return worker;
}

static const struct lt_value *list_workers(struct lt_attendance *attendance, struct lt_arena *arena)
{
    int64_t now = lt_clock_now(attendance->setup.clock);
    struct lt_value *workers = lt_list_new(arena);
    const struct presence **present = NULL;
    size_t count = 0;
    pthread_mutex_lock(&attendance->lock);
    LT_EACH_LINK (link, &attendance->all)
        if (end_of(LT_CONTAINER(link, struct presence, link)) > now)
            *LT_PUSH(arena, present, count) = LT_CONTAINER(link, struct presence, link);
    if (count)
        qsort(present, count, sizeof *present, compare_presences);
    for (size_t first = 0, end = 1; first < count; end++) {
        if (end < count && lt_same(present[end]->who.name, present[first]->who.name))
            continue;
        lt_list_add(arena, workers, describe(arena, present + first, end - first));
        first = end;
    }
    pthread_mutex_unlock(&attendance->lock);
    return workers;
}

static void consider(void *self, struct lt_errand *petition)
{
    const struct lt_value *word = petition->petition;
    if (word) {
        struct sighting who = {lt_record_string(word, "name"), lt_record_string(word, "runs"),
                               lt_record_string(word, "host"), lt_record_string(word, "user")};
        int64_t duration = lt_record_get(word, "stays")->integer;
        note(self, &who, duration ? LT_WORKER_WAITS : LT_WORKER_LEAVES, &duration);
    } else {
        petition->grant = list_workers(self, petition->arena);
    }
    lt_petition_finish(petition);
}

struct lt_courier lt_attendance_courier(struct lt_attendance *attendance)
{
    return (struct lt_courier){attendance->setup.courier, attendance, .consider = consider};
}
