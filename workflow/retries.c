#include "workflow/retries.h"

#include "base/backoff.h"
#include "base/identity.h"
#include "base/quantity.h"
#include "workflow/attempt.h"

enum {
    DEFAULT_DELAY = 200,
    DEFAULT_LONGEST_DELAY = 60 * 1000,
    MOST_RETRIES = 1000000,
    JITTER_DIVISOR = 8, /* keeps jobs that failed together from coming back together */
};

static unsigned read_outcomes(struct lt_reader *reader, const struct lt_node *node)
{
    const char *choices = lt_arena_format(reader->arena, "%s %s %s", lt_effect_name(LT_REJECTED),
                                          lt_effect_name(LT_NOT_SENT), lt_effect_name(LT_OUTCOME_UNKNOWN));
    bool is_list = node && node->kind == LT_NODE_SEQUENCE;
    unsigned outcomes = 0;
    for (size_t i = 0; i < (is_list ? node->count : node != NULL); i++)
        outcomes |= 1U << lt_read_choice(reader, is_list ? node->children[i] : node, choices, LT_NOT_SENT);
    return outcomes;
}

struct lt_retries lt_retries_read(struct lt_reader *reader, const struct lt_node *node)
{
    const struct lt_node *count = lt_node_get(node, "count");
    const struct lt_node *period = lt_node_get(node, "for");
    int64_t duration;
    if (node && node->kind == LT_NODE_MAPPING) {
        lt_read_keys(reader, node, "count for delay max_delay on");
        if (!count && !period)
            lt_mistake(reader, node->place, "retries: give `count`, or `for` with a period, or both");
    } else if (node && node->kind == LT_NODE_SCALAR && lt_parse_duration(node->text, &duration) && duration) {
        period = node;
    } else {
        count = node;
    }
    struct lt_retries retries = {
        .count = lt_read_integer(reader, count, 0, MOST_RETRIES, period ? INT64_MAX : 0),
        .period = lt_read_duration(reader, period, INT64_MAX),
        .delay = lt_read_duration(reader, lt_node_get(node, "delay"), DEFAULT_DELAY),
        .outcomes = read_outcomes(reader, lt_node_get(node, "on")),
    };
    retries.longest_delay =
        lt_read_duration(reader, lt_node_get(node, "max_delay"),
                         retries.delay > DEFAULT_LONGEST_DELAY ? retries.delay : DEFAULT_LONGEST_DELAY);
    return retries;
}

enum lt_effect lt_failure_effect(const struct lt_value *failure)
{
    const char *outcome = lt_record_string(failure, "outcome");
    if (lt_same(outcome, lt_effect_name(LT_NOT_SENT)))
        return LT_NOT_SENT;
    return lt_same(outcome, lt_effect_name(LT_OUTCOME_UNKNOWN)) ? LT_OUTCOME_UNKNOWN : LT_REJECTED;
}

bool lt_retries_cover(const struct lt_retries *retries, bool is_remote, enum lt_effect effect)
{
    return retries->outcomes ? retries->outcomes & 1U << effect : !is_remote || effect == LT_NOT_SENT;
}

int64_t lt_retries_delay(const struct lt_retries *retries, int64_t done, int64_t elapsed, int64_t asked)
{
    /* The clock may have been set back, or the first attempt made on a node whose clock is ahead. */
    elapsed = elapsed > 0 ? elapsed : 0;
    if (done >= retries->count || elapsed >= retries->period || asked > retries->period - elapsed)
        return -1;
    int64_t delay = lt_backoff(retries->delay, done, retries->longest_delay);
    delay += lt_random() % (delay / JITTER_DIVISOR + 1);
    delay = delay < retries->longest_delay ? delay : retries->longest_delay;
    delay = delay > asked ? delay : asked;
    return delay < retries->period - elapsed ? delay : retries->period - elapsed;
}
