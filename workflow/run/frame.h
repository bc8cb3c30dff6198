/* A frame is one step under way in one job. A job's frames make a tree, which is its position: the run stores it in the
 * job's tuple at each commit, so a kind of step keeps all that it must remember in a frame's stored numbers and notes.
 *
 * A frame that is done is freed. One that failed or was cancelled stays, dormant, so that a retry can go on from it.
 * The run owns its frames, and all of this happens on the run's loop. */
#ifndef LT_WORKFLOW_RUN_FRAME_H
#define LT_WORKFLOW_RUN_FRAME_H

#include "workflow/run/run.h"
#include "workflow/step.h"

/* Notes that more than one kind of step reads. No expression can name a note. */
#define LT_NOTE_INPUTS "#inputs"
#define LT_NOTE_RESULT "#result"
#define LT_NOTE_FAILURE "#failure"

enum {
    LT_NO_TURN = -1
};

/* A frame's names and notes, each of which is a row in the store. */
struct lt_frame_names {
    struct lt_arena *arena; /* NULL until the first */
    struct lt_value record;
    struct lt_value changed; /* a record of those that the store has yet to get */
    struct lt_link link;     /* among the run's frames that have such */
    size_t held_when_tidy;
    bool is_stored;
};

struct lt_frame {
    struct lt_run *run;
    struct lt_frame *parent;
    const struct lt_step *step;

    /* Stored. */
    int64_t index; /* of its step among those of its parent's */
    int64_t id;    /* the same in no other frame of the job */
    int64_t turn;  /* of its parent's loop */
    int64_t phase; /* these three are the kind's, start at 0, and are stored */
    int64_t counter;
    int64_t tries;
    int64_t started_at;
    int64_t due;      /* when the kind wants to advance again; 0 for never */
    int64_t deadline; /* likewise, when it times out */
    bool is_cancelled;
    bool has_failed;
    bool is_dormant;

    struct lt_link children;
    struct lt_link sibling;
    size_t live_children;
    bool is_new; /* it has yet to count against limits.steps */
    enum {
        LT_IDLE,
        LT_READY,
        LT_AWAITS_COMMIT,
        LT_BUSY
    } activity;
    struct lt_link queue; /* while it is ready, or awaits a commit */
    void *effect;         /* the kind's, while it is busy */
    struct lt_timer timer;

    struct lt_frame_names names;
    const struct lt_scope *scope; /* what its expressions see */
    struct lt_scope own_scope;
    struct lt_scope inputs_scope;
};

#define LT_CHILD(link) LT_CONTAINER(link, struct lt_frame, sibling)

/* The tree (frame.c). */

/* Makes a frame and no more; `parent` is NULL for the root. */
struct lt_frame *lt_frame_new(struct lt_run *run, struct lt_frame *parent, int64_t index, int64_t id);

/* Starts the step that is child `index` of the parent's. */
struct lt_frame *lt_frame_start(struct lt_run *run, struct lt_frame *parent, int64_t index, int64_t turn);

/* Frees a frame and those below it, none of which is busy. */
void lt_frame_free(struct lt_frame *frame);
void lt_frame_free_children(struct lt_frame *frame);

static inline bool lt_frame_is_winding_down(const struct lt_frame *frame)
{
    return frame->is_cancelled || frame->has_failed;
}

/* Has the run advance the frame soon. */
void lt_frame_wake(struct lt_frame *frame);
void lt_frame_visit(struct lt_frame *frame);

/* Gives the frame `timeout` from now, unless that is 0 or it has less. */
void lt_frame_limit(struct lt_frame *frame, int64_t timeout);

void lt_frame_cancel(struct lt_frame *frame);
void lt_frame_clear_failure(struct lt_frame *frame);

/* Has a dormant frame go on from where it stopped. */
void lt_frame_revive(struct lt_frame *frame);

/* Asks for the kind's `begin` after the next commit. False when the run is leaving, and starts nothing more. */
bool lt_frame_request_effect(struct lt_frame *frame);

/* Says that the frame's effect has ended. The frame, and the run too, may be gone when this returns. */
void lt_frame_resume(struct lt_frame *frame);

/* Of the calls that reviving `frame` would repeat, one that may have taken effect and is not safe to repeat; or NULL
 * (steps/call.c). */
const struct lt_step *lt_call_in_doubt(const struct lt_frame *frame);

/* Names and notes (names.c). Each keeps a copy of the value; an absent one removes the name. What a frame had stays
 * readable until its visit ends. */

/* Sets a name where it belongs. False when the job has outgrown its memory. */
bool lt_frame_assign(struct lt_frame *frame, const char *name, const struct lt_value *value);

/* Sets a name or a note in this very frame. */
void lt_frame_keep(struct lt_frame *frame, const char *name, const struct lt_value *value);

/* The same in constant time, for a note that the frame does not have yet. */
void lt_frame_append(struct lt_frame *frame, const char *name, const struct lt_value *value);

static inline const struct lt_value *lt_frame_note(const struct lt_frame *frame, const char *name)
{
    return lt_record_get(&frame->names.record, name);
}

/* What the frame's expressions see under that name; or NULL. */
const struct lt_value *lt_frame_look_up(const struct lt_frame *frame, const char *name);

bool lt_run_check_memory(struct lt_run *run);
void lt_frame_restore_name(struct lt_frame *frame, const struct lt_stored_variable *variable);
void lt_frame_drop_names(struct lt_frame *frame);

/* Adds the names that have changed to the run's unit. */
void lt_run_store_names(struct lt_run *run);

/* Evaluation, and the trace (trace.c). Results are in the run's scratch arena, and failures in its error. */

/* The key that stays the same across the step's attempts. */
const char *lt_frame_key(struct lt_arena *arena, const struct lt_frame *frame);

/* `$step` */
const struct lt_value *lt_frame_step_value(struct lt_arena *arena, const struct lt_frame *frame);

/* Converts to `type`, unless that is NULL. */
bool lt_frame_evaluate(struct lt_frame *frame, const struct lt_formula *formula, const struct lt_type *type,
                       const struct lt_value **result);

/* Fails when the condition is unknown. */
bool lt_frame_test(struct lt_frame *frame, const struct lt_formula *condition, bool *holds);

/* Remembers the values in the sensitive fields of `value`. */
void lt_run_note_secrets(struct lt_run *run, const struct lt_type *type, const struct lt_value *value);

/* Records the step in the job's trace. Each value may be absent. */
void lt_frame_trace(struct lt_frame *frame, const struct lt_value *inputs, const struct lt_value *outputs,
                    const struct lt_value *failure);

/* The run's error as the failure of this step: `$error`. */
const struct lt_value *lt_frame_failure(struct lt_frame *frame);

#endif
