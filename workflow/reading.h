/* What is known of a task's names at each point of its flowchart, while it is read. All of it lives in the reader's
 * arena. */
#ifndef LT_WORKFLOW_READING_H
#define LT_WORKFLOW_READING_H

#include "workflow/task.h"

struct lt_name_flow {
    struct lt_type *names; /* a record: all that some path has made, with `is_sensitive` for what secrets went into */
    struct lt_type *unset; /* likewise, those that some path has not */
    bool is_dead;          /* no path leads here */
};

struct lt_made_name {
    const char *name;
    struct lt_place place;
    enum {
        LT_BY_STEP,
        LT_BY_SET,
        LT_BY_UPDATE
    } maker; /* an update is a `set` that reads the name it sets */
    struct lt_field field;
    const char *component; /* whose method made it, or NULL */
};

/* An expression, and how many names had been made before it. */
struct lt_expression_use {
    const struct lt_expression *expression;
    size_t made_count;
};

struct lt_reading {
    struct lt_reader *reader;
    struct lt_arena *arena;
    struct lt_task *task;
    struct lt_type_scope given; /* $request, $context and $step, which a task's own names hide */
    struct lt_name_flow flow;
    struct lt_made_name *made; /* in the order of reading */
    size_t made_count;
    struct lt_expression_use *uses; /* likewise */
    size_t use_count;
    bool wants_doubles;       /* a plain 1.5 is to stay a number in JSON */
    bool is_rehearsal;        /* of a loop's body, to learn what its earlier turns make */
    const char *unknown_name; /* ends the sentence "$name ..." */
};

/* At the start of a task, where only its inputs are known. */
struct lt_reading lt_reading_start(struct lt_reader *reader, struct lt_task *task);

struct lt_name_flow lt_name_flow_copy(struct lt_arena *arena, const struct lt_name_flow *flow);

/* What is known where two paths meet. */
struct lt_name_flow lt_name_flow_merge(struct lt_arena *arena, const struct lt_name_flow *one,
                                       const struct lt_name_flow *other);

/* Makes a name known from here on. */
void lt_name_flow_declare(struct lt_arena *arena, struct lt_name_flow *flow, struct lt_field name, bool may_be_unset);

/* Gives `name` the standing that it has in `from`, which may be none. */
void lt_name_flow_carry(struct lt_arena *arena, struct lt_name_flow *flow, const struct lt_name_flow *from,
                        const char *name);

/* Adds to a flow the names made since `first_made`: any of those steps may have run. */
void lt_reading_allow_made(struct lt_reading *reading, struct lt_name_flow *flow, size_t first_made);

/* Counts the uses since `first_use` as coming after all that has been made: they read their own step's names. */
void lt_reading_defer_uses(struct lt_reading *reading, size_t first_use);

/* Declares a name that a step makes, and notes that it did. */
void lt_reading_make(struct lt_reading *reading, struct lt_made_name made, const struct lt_type *type,
                     bool is_sensitive);

#endif
