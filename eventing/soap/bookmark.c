/* WS-Management's bookmarks, which are offsets. A subscriber that resumes at one is told if it would miss events. */
#include "base/scalar.h"
#include "eventing/soap/operations.h"

static bool refuse(struct lt_event_call *call, const char *detail, const char *text, const char *problem)
{
    lt_error_set(call->error, LT_INVALID_INPUT, "the Bookmark %s %s", lt_quote(call->arena, lt_text_of(text)), problem);
    return lt_wsman_refuse(call->exchange, "InvalidBookmark", detail);
}

static void located(struct lt_unit *unit)
{
    struct lt_event_call *call = unit->owner;
    const struct lt_event_locate *locate = (const struct lt_event_locate *)unit->first;
    bool is_good = unit->outcome == LT_COMMITTED || lt_unit_error(unit, call->error);
    if (is_good && locate->purged > call->terms.start.value)
        is_good = refuse(call, "Expired", call->state,
                         "has expired: retention has removed events after it. Subscribe with " LT_WSMAN
                         "bookmark/earliest for those that are left");
    lt_unit_free(unit);
    lt_exchange_resume(call->exchange, is_good ? lt_call_subscribe(call, call->next) : LT_FAULT);
}

enum lt_move lt_bookmark_subscribe(struct lt_event_call *call, const char *bookmark, lt_event_step *next)
{
    int64_t offset = 0;
    bool is_earliest = lt_same(bookmark, LT_WSMAN "bookmark/earliest");
    if (bookmark && !is_earliest &&
        (!lt_parse_integer(lt_text_of(bookmark), &offset) || offset < 0 ||
         offset > lt_events_head(call->service->events))) {
        refuse(call, "Invalid", bookmark, "is none that this server gave");
        return LT_FAULT;
    }
    if (bookmark)
        call->terms.start = (struct lt_start){LT_AFTER_OFFSET, offset};
    if (!bookmark || is_earliest)
        return lt_call_subscribe(call, next);
    struct lt_unit *unit = lt_unit_new();
    LT_ADD(unit, LT_EVENT_LOCATE, struct lt_event_locate)->channels =
        lt_channels_reached(call->service, call->exchange, call->filters);
    call->state = (char *)bookmark;
    call->next = next;
    lt_store_submit(call->service->store, unit, call->exchange->loop, located, call);
    return LT_SUSPEND;
}
