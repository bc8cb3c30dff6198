/* The steps of a flowchart. A task is a tree of steps, which lives in its app's arena and never changes; each kind of
 * step is one lt_step_kind, which reads such steps and runs them. */
#ifndef LT_WORKFLOW_STEP_H
#define LT_WORKFLOW_STEP_H

#include "workflow/formula.h"
#include "workflow/gate.h"

struct lt_frame;

enum lt_scoping {
    LT_SHARES_NAMES, /* what is made within it belongs to a step around it */
    LT_OWNS_NAMES,   /* it keeps those in `own`, or with none given all, to itself */
    LT_STARTS_TASK,  /* it keeps all, and sees none from around it */
};

struct lt_step {
    const struct lt_step_kind *kind;
    const struct lt_task *task;
    struct lt_place place;
    const char *path;          /* `report.steps[1].then[0]` */
    const char *label;         /* `call price`; NULL for a step that only holds the flowchart together */
    int64_t timeout;           /* 0 for none */
    struct lt_step **children; /* a stored job names a step by its index here, so each kind keeps their order */
    size_t child_count;
    enum lt_scoping scoping;
    const struct lt_type *own;
    /* Of a turn that runs beside others: the names that all turns update in place, and those of `own` whose values also
     * go outward. */
    const struct lt_type *updated;
    const struct lt_type *passed_on;
    struct lt_fresh_name *fresh; /* of a loop's body */
    size_t fresh_count;
    bool is_shielded;  /* from cancellation, as `finally` is */
    const char *makes; /* the one name that it makes, or NULL */
    void *settings;    /* the kind's */
};

enum lt_progress {
    LT_STEP_WAITS, /* for a child, an effect or its `due` time */
    LT_STEP_DONE,
    LT_STEP_FAILS, /* with the run's error, unless it has a failure already */
};

/* Only `advance` is required. */
struct lt_step_kind {
    const char *name;
    const char *keys; /* beside its name, `timeout` and `description` */
    void (*read)(struct lt_reading *reading, const struct lt_node *node, struct lt_step *step);

    /* Does what the frame's stored state calls for. It is also called when nothing has changed, as after a restart. */
    enum lt_progress (*advance)(struct lt_frame *frame);

    /* Notes a child's success, also in a frame that is failing, so that a retry does not repeat the child. */
    void (*child_done)(struct lt_frame *frame, struct lt_frame *child);

    /* The frame has failed or was cancelled, and its children have ended. True when it goes on all the same. */
    bool (*recover)(struct lt_frame *frame);

    /* Readies a frame that failed or was cancelled to go on. */
    void (*revive)(struct lt_frame *frame);

    /* An effect: `begin` starts it, once its request is on disk, and it ends with lt_frame_resume() on the run's loop,
     * which calls `finish`. */
    void (*begin)(struct lt_frame *frame);
    void (*interrupt)(struct lt_frame *frame, enum lt_wish wish);
    enum lt_progress (*finish)(struct lt_frame *frame);
};

extern const struct lt_step_kind lt_block_step, lt_result_step, lt_call_step, lt_set_step, lt_if_step, lt_while_step,
    lt_for_each_step, lt_fork_step, lt_try_step, lt_fail_step, lt_sleep_step, lt_write_step, lt_read_step, lt_take_step,
    lt_publish_step, lt_wait_step;

/* Also reports the keys that such a step cannot have. NULL where the node is no step. */
const struct lt_step_kind *lt_step_kind_read(struct lt_reader *reader, const struct lt_node *node);

/* The name that a call makes without `as`: `quotes.GetQuote` makes $GetQuote, and `send-mail` makes $send_mail. */
const char *lt_call_default_name(struct lt_arena *arena, const char *target);

/* Adds a child to `parent`; `suffix` ends its path. */
struct lt_step *lt_step_add(struct lt_reading *reading, struct lt_step *parent, const struct lt_step_kind *kind,
                            const char *suffix);

/* Reads a list of steps, which may be absent, into a block. */
void lt_steps_read(struct lt_reading *reading, const struct lt_node *list, struct lt_step *block);

/* Adds a block with the steps under `key`. */
struct lt_step *lt_block_read(struct lt_reading *reading, const struct lt_node *node, const char *key,
                              struct lt_step *parent);

/* Lets a loop's body, and its condition, read what an earlier turn made. `item` may be NULL. */
void lt_loop_rehearse(struct lt_reading *reading, const struct lt_node *node, const struct lt_field *item);

/* Reads `as`, and makes that name, or `fallback` unless it is NULL. */
void lt_step_read_as(struct lt_reading *reading, const struct lt_node *node, struct lt_step *step, const char *fallback,
                     const struct lt_type *type);

/* `step "call price" (report, line 12)` */
const char *lt_step_name(struct lt_arena *arena, const struct lt_step *step);

#endif
