/* What a device does next. */
#include "base/backoff.h"
#include "base/identity.h"
#include "base/log.h"
#include "eventing/sources/intake.h"
#include "eventing/sources/memory.h"

enum {
    FIRST_BACKOFF = 250,
    LEAST_LONGEST_BACKOFF = 1000,
    HOLDING_PAUSE = 250,
    STORE_PAUSE = 1000,
};

#define NEVER INT64_MAX

static int64_t earlier(int64_t one, int64_t other)
{
    return one < other ? one : other;
}

/* The jitter keeps devices that failed together from coming back together. */
void lt_device_back_off(struct lt_device *device)
{
    int64_t check = lt_plan_of(device)->check;
    int64_t longest = check > LEAST_LONGEST_BACKOFF ? check : LEAST_LONGEST_BACKOFF;
    int64_t delay = lt_backoff(FIRST_BACKOFF, device->failures++, longest);
    device->retry_at = lt_device_now(device) + delay / 2 + lt_random() % (delay / 2 + 1);
}

void lt_device_take_batch(struct lt_device *device, struct lt_arena *arena, const struct lt_value *items)
{
    if (!items->list.count) {
        lt_arena_free(arena);
        return;
    }
    device->batch = (struct lt_kept){arena, items};
    device->batch_at = 0;
}

static bool has_committed(struct lt_device *device, struct lt_unit *unit)
{
    struct lt_error error = {.arena = unit->arena};
    if (unit->outcome == LT_COMMITTED || lt_unit_error(unit, &error)) {
        if (device->is_newly_subscribed)
            lt_device_note_contact(device);
        device->is_newly_subscribed = false;
        device->save_at = 0;
        return true;
    }
    if (!device->save_at)
        lt_device_complain(device, "%s", error.reason);
    device->is_unsaved = true;
    device->save_at = lt_device_now(device) + STORE_PAUSE;
    return false;
}

static void submit(struct lt_device *device, struct lt_unit *unit, void (*done)(struct lt_unit *unit), void *owner)
{
    const struct lt_sources_setup *setup = &device->sources->setup;
    device->is_busy = true;
    device->is_unsaved = false;
    lt_store_submit(setup->store, unit, setup->loop, done, owner);
}

static void on_saved(struct lt_unit *unit)
{
    struct lt_device *device = unit->owner;
    if (has_committed(device, unit))
        device->is_batch_saved = device->batch.value;
    lt_unit_free(unit);
    lt_device_finish(device);
}

static void save(struct lt_device *device)
{
    struct lt_unit *unit = lt_unit_new();
    lt_memory_save(device, unit, device->batch.value);
    submit(device, unit, on_saved, device);
}

static void on_published(struct lt_unit *unit)
{
    struct lt_source_intake *intake = unit->owner;
    struct lt_device *device = intake->device;
    if (has_committed(device, unit)) {
        lt_source_intake_report(intake);
        lt_keep(&device->batch, NULL);
        device->is_batch_saved = false;
    }
    lt_unit_free(unit);
    lt_device_finish(device);
}

/* A device does not give a batch twice, so one that the log has no room for waits in the device's record. */
static bool publish_batch(struct lt_device *device)
{
    struct lt_unit *unit = lt_unit_new();
    struct lt_source_intake *intake =
        lt_source_intake_add(device, unit, device->batch.value, &(struct lt_error){unit->arena});
    if (!intake) {
        lt_unit_free(unit);
        device->batch_at = lt_device_now(device) + HOLDING_PAUSE;
        device->is_unsaved |= !device->is_batch_saved;
        return false;
    }
    if (device->is_unsaved || device->is_batch_saved || !unit->first)
        lt_memory_save(device, unit, NULL);
    submit(device, unit, on_published, intake);
    return true;
}

/* It may have been listed again meanwhile. */
static void on_dropped(struct lt_unit *unit)
{
    struct lt_device *device = unit->owner;
    bool is_gone = has_committed(device, unit) && device->is_removed && !device->sources->is_stopping;
    lt_unit_free(unit);
    if (is_gone) {
        lt_log(LT_INFO, "source %s: removed", device->name);
        lt_sources_remove(device);
        return;
    }
    device->is_unsaved = !device->is_removed;
    lt_device_finish(device);
}

static void drop(struct lt_device *device)
{
    struct lt_unit *unit = lt_unit_new();
    lt_memory_drop(device, unit);
    submit(device, unit, on_dropped, device);
}

static bool is_at_origin(const struct lt_edition *edition, const char *origin)
{
    struct lt_error error = {.arena = lt_arena_new()};
    struct lt_url url;
    bool is_there = edition->plan.url && lt_url_read(edition->plan.url, &url, &error) && lt_same(url.origin, origin);
    lt_arena_free(error.arena);
    return is_there;
}

/* A login is for its own device alone, so a subscription with another is left under the plan that made it. */
static void take_next_plan(struct lt_device *device)
{
    const struct lt_value *manager = lt_manager_of(device);
    struct lt_edition *next = device->next_plan;
    if (!next || device->is_removed)
        return;
    bool has_new_terms = !lt_same(next->terms, lt_record_string(device->memory.value, "terms"));
    device->is_stale |= manager && has_new_terms;
    device->retry_at = 0;
    if (manager && !is_at_origin(next, lt_record_string(manager, "origin")))
        return;
    lt_edition_free(device->plan);
    device->plan = next;
    device->next_plan = NULL;
    device->failures = 0;
    if (has_new_terms)
        lt_memory_set(device, "polled", NULL);
    if (!manager)
        lt_memory_set(device, "terms", lt_value_string(next->arena, next->terms));
    if (has_new_terms)
        lt_device_enter(device, LT_DEVICE_CONNECTING, NULL);
    device->lease.renew_at = 0;
    device->lease.check_at = next->plan.protocol->family == LT_FAMILY_POLL ? lt_device_first_poll(device) : 0;
}

/* Each of these starts something and returns NEVER, or says when there is something to start. */
static int64_t start_at(struct lt_device *device, int64_t time, void (*start)(struct lt_device *device))
{
    if (lt_device_now(device) < time)
        return time;
    start(device);
    return NEVER;
}

static int64_t tend_subscription(struct lt_device *device)
{
    const struct lt_lease_times *lease = &device->lease;
    bool pulls = lt_plan_of(device)->delivery == LT_SOURCE_PULL;
    if (lt_device_now(device) >= lease->renew_at || (pulls && device->batch.value))
        return start_at(device, lease->renew_at, lt_device_renew);
    if (pulls)
        return start_at(device, 0, lt_device_pull);
    if (lease->renew_at < lease->check_at)
        return lease->renew_at;
    return start_at(device, lease->check_at, lt_device_ask_status);
}

static int64_t start_call(struct lt_device *device)
{
    const struct lt_value *manager = lt_manager_of(device);
    if (device->is_removed && !manager)
        return device->batch.value || device->pushes ? NEVER : start_at(device, 0, drop);
    if (lt_device_now(device) < device->retry_at)
        return device->retry_at;
    if (manager && !device->lease.ends_at)
        device->lease.ends_at = lt_device_now(device) + lt_plan_of(device)->lease;
    if (manager && (device->is_removed || device->is_stale))
        return start_at(device, 0, lt_device_unsubscribe);
    if (lt_plan_of(device)->protocol->family == LT_FAMILY_POLL)
        return device->batch.value ? NEVER : start_at(device, device->lease.check_at, lt_device_poll);
    return manager ? tend_subscription(device) : start_at(device, 0, lt_device_subscribe);
}

static int64_t start_next(struct lt_device *device)
{
    int64_t now = lt_device_now(device);
    if (now < device->save_at)
        return device->save_at;
    if (device->batch.value && now >= device->batch_at && publish_batch(device))
        return NEVER;
    if (device->is_unsaved)
        return start_at(device, 0, save);
    return earlier(start_call(device), device->batch.value ? device->batch_at : NEVER);
}

static void come_to_rest(struct lt_device *device)
{
    bool has_news = device->is_unsaved || (device->batch.value && !device->is_batch_saved);
    if (has_news && lt_device_now(device) >= device->save_at)
        save(device);
    else
        lt_sources_note_rest(device);
}

static void on_time(struct lt_timer *timer)
{
    lt_device_advance(LT_CONTAINER(timer, struct lt_device, timer));
}

void lt_device_advance(struct lt_device *device)
{
    struct lt_loop *loop = device->sources->setup.loop;
    if (device->is_busy || device->is_resting)
        return;
    lt_timer_stop(loop, &device->timer);
    if (device->sources->is_stopping) {
        come_to_rest(device);
        return;
    }
    take_next_plan(device);
    int64_t time = start_next(device);
    /* A call that failed at once has set the timer already. */
    if (time != NEVER && !device->is_busy && !lt_timer_is_running(&device->timer))
        lt_timer_start(loop, &device->timer, time - lt_device_now(device), on_time);
}

void lt_device_finish(struct lt_device *device)
{
    device->is_busy = false;
    lt_device_advance(device);
}
