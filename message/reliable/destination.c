#include "message/reliable/destination.h"

/* While more may come, that is known only from a LastMessage. */
static bool is_whole(const struct lt_destination *state)
{
    int64_t unbroken = lt_ranges_unbroken(&state->received);
    if (state->last)
        return unbroken >= state->last;
    return state->phase != LT_DESTINATION_OPEN && unbroken == lt_ranges_highest(&state->received);
}

int64_t lt_destination_next(const struct lt_destination *state, const struct lt_destination_rules *rules)
{
    const struct lt_ranges *received = &state->received;
    if (state->turn >= lt_ranges_highest(received))
        return 0;
    const struct lt_range *range = received->items;
    while (range->upper <= state->turn)
        range++;
    int64_t lowest = range->lower > state->turn ? range->lower : state->turn + 1;
    if (state->phase != LT_DESTINATION_OPEN)
        return lowest;
    bool may_begin = rules->incompleteness != LT_DISCARD_ENTIRE_SEQUENCE || is_whole(state);
    return may_begin && lowest == state->turn + 1 ? lowest : 0;
}

int64_t lt_destination_backlog(const struct lt_destination *state)
{
    int64_t count = 0;
    for (size_t i = 0; i < state->received.count; i++) {
        struct lt_range range = state->received.items[i];
        if (range.upper > state->turn)
            count += range.upper - (range.lower > state->turn ? range.lower - 1 : state->turn);
    }
    return count;
}

static bool is_discarded(const struct lt_destination *state, const struct lt_destination_rules *rules, int64_t number)
{
    if (rules->incompleteness == LT_DISCARD_ENTIRE_SEQUENCE)
        return !is_whole(state);
    return rules->incompleteness == LT_DISCARD_FOLLOWING_FIRST_GAP && number > lt_ranges_unbroken(&state->received);
}

static enum lt_destination_verdict judge_known(const struct lt_destination *state,
                                               const struct lt_destination_rules *rules, struct lt_arrival arrival)
{
    if (arrival.number <= state->turn)
        return LT_VERDICT_REPEAT;
    if (!arrival.is_released || arrival.number != lt_destination_next(state, rules))
        return LT_VERDICT_KEPT_ALREADY;
    return is_discarded(state, rules, arrival.number) ? LT_VERDICT_DROP : LT_VERDICT_DELIVER;
}

/* A message that adds no gap is always let in, or a lowered limit would stop a sequence for good. */
static bool has_too_many_gaps(const struct lt_ranges *received, int64_t number, int64_t most)
{
    size_t count = lt_ranges_count_with(received, number);
    bool has_first = number == 1 || lt_ranges_unbroken(received);
    return count > received->count && (int64_t)count - has_first > most;
}

static enum lt_destination_verdict judge_new(const struct lt_destination *state,
                                             const struct lt_destination_rules *rules, struct lt_arrival arrival)
{
    const struct lt_ranges *received = &state->received;
    int64_t number = arrival.number;
    if (state->phase == LT_DESTINATION_CLOSED)
        return LT_VERDICT_CLOSED;
    if (state->last && number > state->last)
        return LT_VERDICT_PAST_LAST;
    if (arrival.is_last && number < lt_ranges_highest(received))
        return LT_VERDICT_CONTRADICTION;
    int64_t base = rules->assurance == LT_AT_MOST_ONCE ? lt_ranges_highest(received) : lt_ranges_unbroken(received);
    if (number - base > rules->window)
        return LT_VERDICT_BEYOND_WINDOW;
    if (has_too_many_gaps(received, number, rules->most_gaps))
        return LT_VERDICT_TOO_MANY_GAPS;
    if (!lt_destination_keeps(rules))
        return rules->is_in_order && number < state->turn ? LT_VERDICT_DROP : LT_VERDICT_DELIVER;
    bool has_turn = number == state->turn + 1 && rules->incompleteness != LT_DISCARD_ENTIRE_SEQUENCE;
    return has_turn ? LT_VERDICT_DELIVER : LT_VERDICT_KEEP;
}

enum lt_destination_verdict lt_destination_judge(const struct lt_destination *state,
                                                 const struct lt_destination_rules *rules, struct lt_arrival arrival)
{
    bool is_known = lt_ranges_has(&state->received, arrival.number);
    if (state->phase == LT_DESTINATION_ENDED && !(is_known && arrival.is_released))
        return LT_VERDICT_UNKNOWN;
    /* WS-RM 1.1 §3.7: reaching the maximum is a rollover already. */
    if (arrival.number < 1 || arrival.number == INT64_MAX)
        return LT_VERDICT_ROLLOVER;
    return is_known ? judge_known(state, rules, arrival) : judge_new(state, rules, arrival);
}

bool lt_destination_close(struct lt_destination *state, enum lt_destination_phase phase, int64_t last)
{
    bool is_sound = !last || last >= lt_ranges_highest(&state->received);
    if (state->phase == LT_DESTINATION_OPEN && last && is_sound)
        state->last = last;
    if (!is_sound || phase > state->phase)
        state->phase = is_sound ? phase : LT_DESTINATION_ENDED;
    return is_sound;
}
