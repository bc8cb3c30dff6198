#include "eventing/service.h"

#include "auth/rights.h"
#include "base/calendar.h"
#include "base/period.h"
#include "base/scalar.h"

const char *lt_path_below(const struct lt_exchange *exchange, const char *path)
{
    const char *whole = exchange->in.wire.path;
    size_t size = strlen(path);
    return strncmp(whole, path, size) == 0 && whole[size] == '/' ? whole + size + 1 : NULL;
}

struct served_errand {
    struct lt_errand errand;
    struct lt_exchange *exchange;
    void *state;
    enum lt_move (*conclude)(void *state, const struct lt_errand *errand);
};

static void errand_done(struct lt_errand *errand)
{
    struct served_errand *served = LT_CONTAINER(errand, struct served_errand, errand);
    served->exchange->interrupt = NULL;
    if (errand->error.kind)
        lt_error_copy(&served->exchange->error, &errand->error);
    lt_exchange_resume(served->exchange, served->conclude(served->state, errand));
}

static void abandon(void *errand, enum lt_interruption why)
{
    (void)why;
    lt_events_abandon(errand);
}

enum lt_move lt_errand_serve(const struct lt_event_service *service, struct lt_exchange *exchange,
                             const struct lt_errand *errand, void *state,
                             enum lt_move (*conclude)(void *state, const struct lt_errand *errand))
{
    struct served_errand *served = LT_NEW(exchange->arena, struct served_errand);
    *served = (struct served_errand){*errand, exchange, state, conclude};
    served->errand.id = lt_arena_string(exchange->arena, errand->id);
    served->errand.topic = lt_arena_string(exchange->arena, errand->topic);
    served->errand.asker = lt_caller_manages(&exchange->caller) ? NULL : lt_caller_as_owner(&exchange->caller);
    served->errand.arena = lt_arena_new();
    lt_arena_adopt(exchange->arena, served->errand.arena);
    served->errand.loop = exchange->loop;
    served->errand.done = errand_done;
    /* A caller may close its side and still wait for an answer that is at hand. */
    if (errand->timeout) {
        exchange->interrupt = abandon;
        exchange->waiter = &served->errand;
    }
    lt_events_ask(service->events, &served->errand);
    return LT_SUSPEND;
}

struct served_addresses {
    struct lt_guard_check check;
    struct lt_letter letter;
    struct lt_exchange *exchange;
    const char *const *addresses; /* from the one in hand on */
    size_t count;
    void *state;
    enum lt_move (*conclude)(void *state, const char *refused);
};

static void check_next(struct lt_letter *letter)
{
    struct served_addresses *served = LT_CONTAINER(letter, struct served_addresses, letter);
    for (; served->count && !*served->addresses; served->count--)
        served->addresses++;
    if (served->count)
        lt_guard_check(&served->check, served->exchange->loop, *served->addresses);
    else
        lt_exchange_resume(served->exchange, served->conclude(served->state, NULL));
}

static void address_checked(struct lt_guard_check *check, bool is_allowed)
{
    struct served_addresses *served = LT_CONTAINER(check, struct served_addresses, check);
    if (!is_allowed) {
        lt_exchange_resume(served->exchange, served->conclude(served->state, *served->addresses));
        return;
    }
    served->addresses++;
    served->count--;
    check_next(&served->letter);
}

enum lt_move lt_addresses_serve(const struct lt_event_service *service, struct lt_exchange *exchange,
                                const char *const *addresses, size_t count, void *state,
                                enum lt_move (*conclude)(void *state, const char *refused))
{
    struct served_addresses *served = LT_NEW(exchange->arena, struct served_addresses);
    *served = (struct served_addresses){
        .check = {{service->callbacks, service->caller(service->server, exchange)}, &exchange->error, address_checked},
        .exchange = exchange,
        .addresses = addresses,
        .count = count,
        .state = state,
        .conclude = conclude,
    };
    lt_loop_post(exchange->loop, &served->letter, check_next);
    return LT_SUSPEND;
}

bool lt_start_parse(const char *text, struct lt_start *start, struct lt_error *error)
{
    struct lt_text word = lt_text_trim(lt_text_of(text));
    *start = (struct lt_start){lt_text_is(word, "now") ? LT_FROM_NOW : LT_AFTER_OFFSET};
    if (lt_text_is(word, "now") || lt_text_is(word, "start"))
        return true;
    if (lt_parse_integer(word, &start->value) && start->value >= 0) {
        start->is_named = start->value > 0;
        start->value -= start->value > 0;
        return true;
    }
    start->kind = LT_FROM_TIME;
    return lt_time_parse(word, &start->value) ||
           lt_fail(error, LT_INVALID_INPUT, "from: expected now, start, an offset or a dateTime, found %s",
                   lt_quote(error->arena, word));
}

bool lt_start_check(const struct lt_event_service *service, struct lt_start start, struct lt_error *error)
{
    int64_t head = lt_events_head(service->events);
    int64_t now = lt_clock_now(service->environment->clock);
    if (start.kind == LT_AFTER_OFFSET && start.value > head)
        return lt_fail(error, LT_INVALID_INPUT, "from: %ld is beyond the log, whose next offset is %ld",
                       start.value + 1, head + 1);
    return start.kind != LT_FROM_TIME || start.value <= now ||
           lt_fail(error, LT_INVALID_INPUT, "from: %s is in the future; the server's time is %s",
                   lt_date_time_at(error->arena, start.value)->text.data,
                   lt_date_time_at(error->arena, now)->text.data);
}

int64_t lt_latest_expiry(const struct lt_event_service *service, int64_t now)
{
    int64_t longest = service->environment->limits->subscription_time;
    return longest < LT_LAST_TIME - now ? now + longest : 0;
}

const struct lt_value *lt_channels_reached(const struct lt_event_service *service, struct lt_exchange *exchange,
                                           const struct lt_value *filters)
{
    struct lt_arena *arena = exchange->arena;
    struct lt_value *names = lt_record_new(arena);
    const struct lt_selector *selector =
        lt_selector_compile(arena, filters, service->environment, NULL, &(struct lt_error){arena});
    size_t count = 0;
    const char *const *patterns = selector ? lt_selector_patterns(selector, &count) : NULL;
    for (size_t i = 0; i < count; i++)
        lt_channels_note(arena, service->channels(service->server, exchange), patterns[i], names);
    return names;
}
