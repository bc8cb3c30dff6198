/* One attempt at a call of a component: what its kind may ask of it, and how its outcome is judged and worded. */
#ifndef LT_WORKFLOW_ATTEMPT_H
#define LT_WORKFLOW_ATTEMPT_H

#include <stdatomic.h>

#include "base/link.h"
#include "workflow/component.h"

/* Why a wait is to end early. Each outranks those before it. */
enum lt_wish {
    LT_GO_ON,
    LT_WITHDRAW, /* the server is stopping: finish what is running, and start nothing */
    LT_HALT,     /* it cannot wait any longer */
    LT_CANCEL,   /* the result is not wanted */
};

/* A call, and its way from a caller's loop to the host's and back. It lives in the call's arena. */
struct lt_attempt {
    struct lt_call call;
    int64_t timeout;
    const struct lt_value *secrets; /* beside its own sensitive inputs; or NULL */
    struct lt_loop *loop;
    void (*done)(struct lt_attempt *attempt);
    void *owner;

    /* The gate's own: on the caller's loop, */
    atomic_int wish;
    int wish_in_post; /* LT_GO_ON while there is none */
    bool is_back;
    struct lt_letter letter;
    struct lt_letter wish_letter;
    /* and on the host's. */
    enum {
        LT_AT_GATE,
        LT_RUNNING,
        LT_OVER
    } stage;
    struct lt_link link;
    struct lt_timer timer;
    struct lt_work work;
    void (*on_pool)(struct lt_call *call);
    atomic_bool is_cancelled;
    bool has_timed_out;
};

static inline struct lt_attempt *lt_attempt_of(const struct lt_call *call)
{
    return LT_CONTAINER(call, struct lt_attempt, call);
}

/* For one that its kind has finished: makes its outputs fit, or else masks and logs its failure. */
void lt_attempt_conclude(struct lt_attempt *attempt);

/* Sets the error of one that was ended early. */
void lt_attempt_explain_cancellation(struct lt_attempt *attempt);

/* `not_sent`, `unknown` or `rejected`. */
const char *lt_effect_name(enum lt_effect effect);

#endif
