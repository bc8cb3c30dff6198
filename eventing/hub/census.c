/* How many subscriptions there are: in all, of each caller, and to the server's own topics. */
#include <stdlib.h>

#include "eventing/hub/hub.h"

struct caller {
    struct lt_entry entry;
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
    bool has_own_room = !known || known->count < limits->subscriptions_per_caller;
    bool has_room = hub->callers_subscriptions < limits->subscriptions;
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
        lt_table_add(&hub->callers, &caller->entry, lt_hash(lt_text_of(host)));
    }
    hub->callers_subscriptions += change;
    caller->count += change;
    if (!caller->count) {
        lt_table_remove(&hub->callers, &caller->entry);
        free(caller);
    }
}

void lt_census_count(const struct lt_subscriber *subscriber, int change)
{
    struct lt_events *hub = subscriber->hub;
    size_t count;
    const char *const *patterns = lt_selector_patterns(subscriber->selector, &count);
    for (size_t i = 0; i < count; i++) {
        if (lt_pattern_reaches(patterns[i], LT_JOB_TOPICS))
            hub->job_audience += change;
        if (lt_pattern_reaches(patterns[i], LT_SPACE_TOPICS))
            hub->space_audience += change;
    }
    hub->figures.subscriptions += change;
    hub->census_edition++;
    if (!subscriber->terms.caller)
        return;
    pthread_rwlock_wrlock(&hub->lock);
    count_caller(hub, subscriber->terms.caller, change);
    pthread_rwlock_unlock(&hub->lock);
}

bool lt_events_has_audience(const struct lt_events *events, const char *prefix)
{
    return (lt_same(prefix, LT_JOB_TOPICS) ? events->job_audience : events->space_audience) > 0;
}
