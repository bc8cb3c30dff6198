#include "eventing/soap/expiry.h"

#include "base/calendar.h"
#include "base/period.h"
#include "base/quantity.h"

/* What stands for "never" where a schema has no word for it. In seconds, it fits in 32 bits. */
static const int64_t TEN_YEARS = 3650 * 86400000LL;

struct renewal {
    struct lt_expiry_wish wish;
    lt_event_step *answer;
};

char *lt_time_text(struct lt_arena *arena, int64_t time)
{
    return (char *)lt_date_time_at(arena, time)->text.data;
}

static bool refuse(struct lt_event_call *call, enum lt_refusal refusal)
{
    if (call->protocol != &lt_ws_notification)
        return lt_call_refuse(call, refusal, NULL);
    struct lt_arena *arena = call->arena;
    int64_t latest = lt_latest_expiry(call->service, call->now);
    const char *least = lt_detail_of(arena, (struct lt_name){LT_NS_NOTIFICATION, "MinimumTime"},
                                     (const char *[]){lt_time_text(arena, call->now + 1), NULL});
    const char *most = lt_detail_of(arena, (struct lt_name){LT_NS_NOTIFICATION, "MaximumTime"},
                                    (const char *[]){latest ? lt_time_text(arena, latest) : NULL, NULL});
    return lt_call_refuse(call, refusal, lt_arena_format(arena, "%s%s", least, most));
}

/* `*time` is 0 for never. */
static bool read_wish(struct lt_event_call *call, struct lt_text text, int64_t *time)
{
    int64_t period = 0;
    call->subscriber.is_dated = lt_time_parse(text, time);
    if (!call->subscriber.is_dated) {
        if (!lt_period_parse(text, call->now, &period))
            return lt_fail(call->error, LT_INVALID_INPUT,
                           "the expiry %s is neither a duration, such as PT10M, nor a dateTime",
                           lt_quote(call->arena, text));
        if (!period && call->protocol->has_zero_for_never)
            return true;
        *time = call->now + period;
    }
    *time = *time < LT_LATEST_EXPIRY ? *time : LT_LATEST_EXPIRY;
    return *time > call->now ||
           lt_fail(call->error, LT_INVALID_INPUT, "the expiry %s is not in the future; the server's time is %s",
                   lt_quote(call->arena, text), lt_time_text(call->arena, call->now));
}

bool lt_expiry_grant(struct lt_event_call *call, struct lt_expiry_wish wish, enum lt_refusal refusal)
{
    struct lt_text text = lt_text_trim(lt_text_of(wish.text ? wish.text : ""));
    int64_t asked = 0;
    call->subscriber.is_dated = false;
    if (text.size && !read_wish(call, text, &asked))
        return refuse(call, refusal);
    int64_t latest = lt_latest_expiry(call->service, call->now);
    if (!latest || (asked && asked <= latest)) {
        call->terms.expires_at = asked;
        call->asked_expiry = text.size ? lt_text_copy(call->arena, text).data : NULL;
        return true;
    }
    call->terms.expires_at = latest;
    if ((!text.size && !wish.is_nil) || wish.takes_less || call->protocol->shortens_expiry)
        return true;
    lt_error_set(call->error, LT_INVALID_INPUT, "a subscription may last %s at a time (limits.subscription_time)",
                 lt_duration_text(call->arena, latest - call->now));
    return refuse(call, refusal);
}

static enum lt_move renew(struct lt_event_call *call)
{
    const struct renewal *renewal = call->state;
    if (!lt_expiry_grant(call, renewal->wish, LT_BAD_RENEWAL))
        return LT_FAULT;
    return lt_call_ask(call, (struct lt_errand){.kind = LT_RENEW, .terms.expires_at = call->terms.expires_at},
                       renewal->answer);
}

enum lt_move lt_expiry_renew(struct lt_event_call *call, struct lt_expiry_wish wish, lt_event_step *answer)
{
    struct renewal *renewal = call->state = LT_NEW(call->arena, struct renewal);
    wish.text = lt_arena_string(call->arena, wish.text);
    *renewal = (struct renewal){wish, answer};
    call->unknown = call->protocol->faults[LT_NOTHING_TO_RENEW];
    return lt_call_find(call, lt_call_identifier(call), renew);
}

char *lt_expiry_time(const struct lt_event_call *call)
{
    return lt_time_text(call->arena, call->terms.expires_at ? call->terms.expires_at : call->now + TEN_YEARS);
}

char *lt_expiry_text(const struct lt_event_call *call)
{
    int64_t expires_at = call->terms.expires_at;
    if (call->asked_expiry)
        return (char *)call->asked_expiry;
    if (!expires_at)
        return (char *)lt_period_text(call->arena, call->protocol->has_zero_for_never ? 0 : TEN_YEARS);
    if (call->subscriber.is_dated)
        return lt_expiry_time(call);
    return (char *)lt_period_text(call->arena, expires_at > call->now ? expires_at - call->now : 1);
}
