#include "message/reliable/destination.h"
#include "tests/unit/destination.h"
#include "tests/unit/support.h"

enum {
    LENGTH = 40,
    ROUNDS = 2000,
};

struct trial {
    struct lt_destination state;
    struct lt_destination_rules rules;
    int delivered[LENGTH + 1];
    int64_t latest;
};

static void act(struct trial *trial, struct lt_arrival arrival)
{
    enum lt_destination_verdict verdict = lt_destination_judge(&trial->state, &trial->rules, arrival);
    apply_verdict(&trial->state, arrival, verdict);
    assert_int_equal(lt_ranges_has(&trial->state.received, arrival.number), verdict <= LT_VERDICT_KEPT_ALREADY);
    assert_true(!arrival.is_released || verdict == LT_VERDICT_DELIVER || verdict == LT_VERDICT_DROP);
    if (verdict != LT_VERDICT_DELIVER)
        return;
    assert_int_equal(trial->delivered[arrival.number]++, 0);
    assert_true(!trial->rules.is_in_order || arrival.number > trial->latest);
    trial->latest = arrival.number;
}

static bool release(struct trial *trial)
{
    int64_t next = lt_destination_next(&trial->state, &trial->rules);
    if (next)
        act(trial, (struct lt_arrival){next, .is_released = true});
    return next;
}

/* Some messages never come, and others come often. */
static void run_to_the_end(struct trial *trial)
{
    for (int left = (int)test_random(20 * LENGTH); left; left--) {
        act(trial, (struct lt_arrival){1 + (int64_t)test_random(LENGTH)});
        const struct lt_ranges *received = &trial->state.received;
        assert_true((int64_t)received->count - (lt_ranges_unbroken(received) > 0) <= trial->rules.most_gaps);
        if (test_random(2))
            release(trial);
    }
    assert_true(lt_destination_close(&trial->state, LT_DESTINATION_ENDED, LENGTH));
    while (release(trial))
        continue;
    assert_int_equal(lt_destination_backlog(&trial->state), 0);
}

static bool is_owed(const struct trial *trial, int64_t number)
{
    int64_t unbroken = lt_ranges_unbroken(&trial->state.received);
    if (trial->rules.incompleteness == LT_DISCARD_ENTIRE_SEQUENCE)
        return unbroken == LENGTH;
    return trial->rules.incompleteness ? number <= unbroken : lt_ranges_has(&trial->state.received, number);
}

TEST(what_is_acknowledged_is_delivered_once_unless_it_is_to_be_discarded)
{
    for (unsigned round = 0; round < ROUNDS; round++) {
        bool is_in_order = round % 4 != 3;
        struct trial trial = {
            .rules = {LT_EXACTLY_ONCE, is_in_order, is_in_order ? round % 4 : 0, 1 + round % 7, 1 + round % 43}};
        run_to_the_end(&trial);
        for (int64_t number = 1; number <= LENGTH; number++)
            assert_int_equal(trial.delivered[number], is_owed(&trial, number));
        lt_ranges_free(&trial.state.received);
    }
}

TEST(at_most_once_keeps_nothing_and_never_goes_back)
{
    for (unsigned round = 0; round < ROUNDS; round++) {
        struct trial trial = {.rules = {LT_AT_MOST_ONCE, true, LT_NO_DISCARD, 1 + round % 7, 1 + round % 43}};
        run_to_the_end(&trial);
        assert_int_equal(trial.latest, lt_ranges_highest(&trial.state.received));
        lt_ranges_free(&trial.state.received);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(what_is_acknowledged_is_delivered_once_unless_it_is_to_be_discarded),
        CASE(at_most_once_keeps_nothing_and_never_goes_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
