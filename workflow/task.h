/* A MetaTask: a flowchart of steps with typed inputs and outputs. It lives in its app's arena. */
#ifndef LT_WORKFLOW_TASK_H
#define LT_WORKFLOW_TASK_H

#include "auth/rights.h"
#include "workflow/app.h"

#define LT_TASK_KEYS                                                                                           \
    "description inputs outputs steps result durable one_way http_get page content_type timeout key priority " \
    "concurrency retention allow on session"

/* A task that another calls, and where. */
struct lt_callee {
    struct lt_task *task;
    struct lt_place place;
};

/* A topic that a step publishes to, with a stand-in for each part that is computed. */
struct lt_outlet {
    const char *topic;
    struct lt_place place;
};

/* A service whose operation a task carries out. */
struct lt_front {
    const char *service;
    const struct lt_policy *policy;   /* or NULL */
    const struct lt_value *executors; /* or NULL */
};

struct lt_task {
    struct lt_app *app;
    const char *name;
    struct lt_place place;
    const struct lt_node *source; /* NULL when its file cannot be read */
    const char *description;
    const struct lt_type *inputs; /* records; `any` in a file that cannot be read */
    const struct lt_type *outputs;
    const struct lt_type *first_names; /* its inputs, and `event` where it has a trigger */
    struct lt_trigger *trigger;        /* its `on`, or NULL */
    struct lt_step *body;
    const struct lt_formula *result;
    const struct lt_formula *key; /* computes its idempotency key; or NULL */

    struct lt_allow allow;
    struct lt_value *guards; /* a record of what it can call that has an `allow.execute`, with that; or NULL */
    struct lt_front *fronts; /* without an `allow.execute`, a caller on any route must meet the terms of one of these */
    size_t front_count;

    bool is_durable;
    bool is_one_way;
    bool allows_get;
    const char *page; /* the output that answers a browser, or NULL */
    const char *content_type;
    int64_t session; /* how long a browser's context lasts without a request; 0 where the task gives it none */
    int64_t priority;
    bool has_concurrency; /* of its own, which holds for all nodes together */
    int64_t concurrency;
    int64_t retention_when_done;
    int64_t retention_when_failed;

    bool is_immediate; /* it is not durable and has no steps, so its result is all there is to compute */
    bool has_secret_inputs;
    bool has_secret_outputs;
    bool reads_request; /* these five count the tasks that it calls */
    bool reads_context;
    bool reads_form;
    bool calls_remote;
    bool waits; /* for an event */

    struct lt_outlet *outlets;
    size_t outlet_count;
    struct lt_callee *callees;
    size_t callee_count;
    struct lt_queue *queue; /* set when the app is put to work */
};

#define LT_DAY (24 * 3600 * INT64_C(1000))
#define LT_RETENTION_WHEN_DONE (7 * LT_DAY)
#define LT_RETENTION_WHEN_FAILED (30 * LT_DAY)

enum {
    LT_HIGHEST_PRIORITY = 1000000 /* and its negative is the lowest */
};

/* What a job knows of the request that it answers: `$request` and `$context`, which may be NULL, and its trace. */
struct lt_occasion {
    const struct lt_value *request;
    const struct lt_value *context;
    struct lt_trace trace;
};

/* Adds those two names to a record. */
void lt_occasion_add(struct lt_arena *arena, struct lt_value *names, struct lt_occasion occasion);

/* Computes a formula outside any job, with the arena and the error of `evaluation`. NULL on failure. */
const struct lt_value *lt_task_evaluate(const struct lt_task *task, const struct lt_formula *formula,
                                        const struct lt_type *type, const struct lt_value *inputs,
                                        struct lt_occasion occasion, struct lt_evaluation evaluation);

/* The outputs of an immediate task, in `arena`; or NULL. */
const struct lt_value *lt_task_answer(const struct lt_task *task, const struct lt_value *inputs,
                                      struct lt_occasion occasion, struct lt_arena *arena, struct lt_error *error);

/* The idempotency key that a task with `key:` gives these inputs; or NULL. */
const char *lt_task_key(const struct lt_task *task, const struct lt_value *inputs, struct lt_occasion occasion,
                        struct lt_arena *arena, struct lt_error *error);

#endif
