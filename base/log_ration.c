#include "base/log_ration.h"

#include <stdint.h>

#include "base/clock.h"
#include "base/log.h"

enum {
    MILLISECONDS_PER_LINE = 100,
    MOST_AT_ONCE = 1000,
};

bool lt_log_ration_take(struct lt_log_ration *ration)
{
    int64_t now = lt_steady_now();
    int64_t paid_until = ration->paid_until;
    int64_t next;
    do {
        next = (paid_until > now ? paid_until : now) + MILLISECONDS_PER_LINE;
        if ((next - now) / MILLISECONDS_PER_LINE > MOST_AT_ONCE) {
            ration->left_out++;
            return false;
        }
    } while (!atomic_compare_exchange_weak(&ration->paid_until, &paid_until, next));
    int64_t left_out = atomic_exchange(&ration->left_out, 0);
    if (left_out)
        lt_log(LT_WARNING, "%ld %s were left out of the log", left_out, ration->subject);
    return true;
}
