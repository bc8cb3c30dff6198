/* Stands in for the store, which keeps a destination's state (store/tables/sequences.c). */
#ifndef LT_TESTS_UNIT_DESTINATION_H
#define LT_TESTS_UNIT_DESTINATION_H

#include "message/reliable/destination.h"

static inline void apply_verdict(struct lt_destination *state, struct lt_arrival arrival,
                                 enum lt_destination_verdict verdict)
{
    if (verdict == LT_VERDICT_CONTRADICTION)
        state->phase = LT_DESTINATION_ENDED;
    if (verdict > LT_VERDICT_DROP)
        return;
    lt_ranges_add(&state->received, (struct lt_range){arrival.number, arrival.number});
    if (arrival.is_last)
        state->last = arrival.number;
    if (verdict != LT_VERDICT_KEEP && arrival.number > state->turn)
        state->turn = arrival.number;
}

#endif
