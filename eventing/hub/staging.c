/* Lets staged events into the log when their time has come. */
#include "base/log.h"
#include "eventing/hub/hub.h"

static void release_due(struct lt_timer *timer);

static void released(struct lt_unit *unit)
{
    struct lt_events *hub = unit->owner;
    const struct lt_event_release *release = (const struct lt_event_release *)unit->first;
    int64_t delay = LT_STORE_RETRY_DELAY;
    if (unit->outcome == LT_COMMITTED) {
        if (release->unmet)
            lt_log(LT_WARNING,
                   "an event of %s has entered the log although the id %s, which it follows, did not come in time%s",
                   release->unmet_topic, lt_quote(unit->arena, lt_text_of(release->unmet_id)),
                   release->unmet > 1 ? lt_arena_format(unit->arena, "; so have %ld more", release->unmet - 1) : "");
        lt_hub_note_logged(hub, ((const struct lt_event_locate *)unit->last)->cursor);
        delay = release->next_due - lt_hub_now(hub);
    }
    if (hub->wants_release)
        delay = 0;
    hub->is_releasing = false;
    if (hub->wants_release || unit->outcome != LT_COMMITTED || release->next_due)
        lt_timer_start(hub->client.loop, &hub->release_timer, delay, release_due);
    lt_hub_settle(hub, unit);
}

static void release_due(struct lt_timer *timer)
{
    struct lt_events *hub = LT_CONTAINER(timer, struct lt_events, release_timer);
    hub->wants_release = hub->is_releasing;
    if (!hub->is_running || hub->is_stopping || hub->is_releasing)
        return;
    struct lt_unit *unit = lt_unit_new();
    LT_ADD(unit, LT_EVENT_RELEASE, struct lt_event_release)->now = lt_hub_now(hub);
    LT_ADD(unit, LT_EVENT_LOCATE, struct lt_event_locate);
    hub->is_releasing = true;
    lt_hub_submit(hub, unit, released, hub);
}

static void hear_of_staged(struct lt_letter *letter)
{
    struct lt_events *hub = LT_CONTAINER(letter, struct lt_events, staged.letter);
    hub->staged.is_rung = false;
    release_due(&hub->release_timer);
}

void lt_hub_note_staged(struct lt_events *hub)
{
    lt_bell_ring(hub, &hub->staged, hear_of_staged);
}
