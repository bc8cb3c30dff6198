/* How many subscriptions there are: in all, of each caller, and to the server's own topics. */
#include <stdlib.h>

#include "eventing/hub/company.h"

struct caller {
    struct lt_entry entry;
    struct lt_link among_full;
    int64_t count;
    char host[];
};

static struct caller *find_caller(const struct lt_events *hub, const char *host)
{
    struct lt_entry *entry = lt_table_find(&hub->callers, lt_hash(lt_text_of(host)));
    while (entry && !lt_same(LT_CONTAINER(entry, struct caller, entry)->host, host))
        entry = lt_table_find_next(entry);
    return entry ? LT_CONTAINER(entry, struct caller, entry) : NULL;
}

bool lt_census_has_room(struct lt_events *hub, const char *caller, struct lt_error *error)
{
    const struct lt_limits *limits = lt_hub_limits(hub);
    pthread_rwlock_rdlock(&hub->lock);
    const struct caller *known = find_caller(hub, caller);
    const struct lt_value *full = hub->company ? hub->company->full : NULL;
    bool has_own_room = (!known || known->count < limits->subscriptions_per_caller) && !lt_record_get(full, caller);
    bool has_room = hub->callers_subscriptions < limits->subscriptions && !lt_record_get(full, "");
    pthread_rwlock_unlock(&hub->lock);
    if (!has_own_room)
        return lt_fail(error, LT_UNAVAILABLE, "this caller has limits.subscriptions_per_caller, %ld; end one first",
                       limits->subscriptions_per_caller);
    return has_room || lt_fail(error, LT_UNAVAILABLE, "there are limits.subscriptions, %ld, already; try again later",
                               limits->subscriptions);
}

static void count_caller(struct lt_events *hub, const char *host, int change)
{
    struct caller *caller = find_caller(hub, host);
    if (!caller) {
        size_t size = strlen(host) + 1;
        caller = lt_allocate(sizeof *caller + size);
        memcpy(caller->host, host, size);
        lt_link_init(&caller->among_full);
        lt_table_add(&hub->callers, &caller->entry, lt_hash(lt_text_of(host)));
    }
    hub->callers_subscriptions += change;
    caller->count += change;
    lt_link_remove(&caller->among_full);
    if (caller->count && caller->count >= lt_hub_limits(hub)->subscriptions_per_caller)
        lt_link_add(&hub->full_callers, &caller->among_full);
    if (!caller->count) {
        lt_table_remove(&hub->callers, &caller->entry);
        free(caller);
    }
}

const struct lt_value *lt_census_full(struct lt_events *hub, struct lt_arena *arena)
{
    struct lt_value *full = lt_record_new(arena);
    pthread_rwlock_rdlock(&hub->lock);
    if (hub->callers_subscriptions >= lt_hub_limits(hub)->subscriptions)
        lt_record_add(arena, full, "", &lt_null);
    LT_EACH_LINK (link, &hub->full_callers)
        lt_record_add(arena, full, lt_arena_string(arena, LT_CONTAINER(link, struct caller, among_full)->host),
                      &lt_null);
    pthread_rwlock_unlock(&hub->lock);
    return full;
}

int64_t lt_census_audience(const struct lt_subscriber *subscriber)
{
    int64_t audience = 0;
    size_t count;
    const char *const *patterns = lt_selector_patterns(subscriber->selector, &count);
    for (size_t i = 0; i < count; i++)
        audience |= (lt_pattern_reaches(patterns[i], LT_JOB_TOPICS) ? LT_FOR_JOBS : 0) |
                    (lt_pattern_reaches(patterns[i], LT_SPACE_TOPICS) ? LT_FOR_SPACE : 0);
    return audience;
}

void lt_census_count(const struct lt_subscriber *subscriber, int change)
{
    struct lt_events *hub = subscriber->hub;
    int64_t audience = lt_census_audience(subscriber);
    hub->job_audience += audience & LT_FOR_JOBS ? change : 0;
    hub->space_audience += audience & LT_FOR_SPACE ? change : 0;
    hub->figures.subscriptions += change;
    hub->census_edition++;
    if (subscriber->terms.caller) {
        pthread_rwlock_wrlock(&hub->lock);
        count_caller(hub, subscriber->terms.caller, change);
        pthread_rwlock_unlock(&hub->lock);
    }
    lt_report_soon(hub);
}

bool lt_events_has_audience(const struct lt_events *events, const char *prefix)
{
    bool is_of_jobs = lt_same(prefix, LT_JOB_TOPICS);
    return (is_of_jobs ? events->job_audience : events->space_audience) > 0 ||
           lt_audience_is_elsewhere(events, is_of_jobs ? LT_FOR_JOBS : LT_FOR_SPACE);
}
