/* The gate before each component. It lets calls in by priority and then in order, within the component's instances,
 * rate and pause; ends those that take too long; and makes their outputs fit. It lives on the host's loop. */
#ifndef LT_WORKFLOW_GATE_H
#define LT_WORKFLOW_GATE_H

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

/* Reads `rate` and `pause`. */
struct lt_gate *lt_gate_read(struct lt_reader *reader, const struct lt_node *node);

/* Call on the host's loop, after the component's last call. */
void lt_gate_close(struct lt_component *component, const struct lt_host *host);

/* What an operator has set. `instances` is 0 to leave them to the file. Call both on the host's loop. */
void lt_gate_steer(struct lt_component *component, bool is_stopped, int64_t instances);

struct lt_gate_figures {
    int64_t running;
    int64_t waiting;
    bool is_paused;
};

struct lt_gate_figures lt_gate_figures(const struct lt_component *component);

/* Call both on the attempt's loop. `done` is called there exactly once, and never before they return. A call that was
 * ended early fails with LT_CANCELLED. */
void lt_gate_enter(struct lt_attempt *attempt);
void lt_gate_interrupt(struct lt_attempt *attempt, enum lt_wish wish);

/* `not_sent`, `unknown` or `rejected`. */
const char *lt_effect_name(enum lt_effect effect);

#endif
