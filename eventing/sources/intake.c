#include "eventing/sources/intake.h"

static struct lt_event event_of(const struct lt_value *item, const char *publisher)
{
    return (struct lt_event){
        .topic = lt_record_string(item, "topic"),
        .body = lt_record_get(item, "body"),
        .publisher = publisher,
        .id = lt_record_string(item, "id"),
        .tags = lt_record_get(item, "tags"),
        .action = lt_record_string(item, "action"),
        .priority = lt_record_long(item, "priority"),
        .occurred_at = lt_record_long(item, "occurred"),
    };
}

struct lt_source_intake *lt_source_intake_add(struct lt_device *device, struct lt_unit *unit,
                                              const struct lt_value *items, struct lt_error *error)
{
    struct lt_arena *arena = unit->arena;
    struct lt_source_intake *intake = LT_NEW(arena, struct lt_source_intake);
    const char *publisher = lt_arena_format(arena, "sources/%s", device->name);
    intake->device = device;
    for (size_t i = 0; i < items->list.count; i++) {
        struct lt_error refusal = {.arena = arena, .reason = lt_record_string(items->list.items[i], "problem")};
        struct lt_event event = event_of(items->list.items[i], publisher);
        const struct lt_event_append *append =
            refusal.reason ? NULL : lt_events_publish(device->sources->setup.events, unit, &event, &refusal);
        if (refusal.kind == LT_UNAVAILABLE) {
            lt_error_copy(error, &refusal);
            lt_device_note_holding(device, refusal.reason);
            return NULL;
        }
        if (append)
            *LT_PUSH(arena, intake->appends, intake->count) = append;
        else if (!intake->rejects++)
            intake->problem = lt_arena_format(arena, "event %zu of %zu: %s", i + 1, items->list.count, refusal.reason);
    }
    return intake;
}

void lt_source_intake_report(const struct lt_source_intake *intake)
{
    struct lt_device *device = intake->device;
    struct lt_device_health *health = &device->health;
    int64_t repeats = 0;
    for (size_t i = 0; i < intake->count; i++)
        repeats += intake->appends[i]->is_repeat;
    if (intake->count)
        lt_device_note_holding(device, NULL);
    if (intake->rejects == 1)
        lt_device_complain(device, "rejected %s", intake->problem);
    else if (intake->rejects)
        lt_device_complain(device, "rejected %ld events, the first being %s", intake->rejects, intake->problem);

    pthread_mutex_lock(&device->sources->lock);
    health->events += (int64_t)intake->count - repeats;
    health->repeats += repeats;
    health->rejects += intake->rejects;
    if ((int64_t)intake->count > repeats)
        health->last_event = lt_device_time(device);
    pthread_mutex_unlock(&device->sources->lock);
}
