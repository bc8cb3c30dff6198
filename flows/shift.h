/* A shift is a stage's work from one start to the next stop or failure. It lives in its own arena.
 *
 * It takes a batch of records, and its kind works on them: it gives records, and says when it has finished with some of
 * the batch. Only then do the records that it gave count, and they commit together with the cursor. The next batch is
 * taken once all of this one is on disk. */
#ifndef LT_FLOWS_SHIFT_H
#define LT_FLOWS_SHIFT_H

#include "flows/parts.h"

enum {
    LT_STAGE_GRACE = 5000, /* milliseconds in which a stage that is stopped may finish what it has */
};

/* What a failure may be due to. */
enum lt_blame {
    LT_BLAME_NO_RECORD,
    LT_BLAME_ANY_RECORD,   /* of those in hand */
    LT_BLAME_FIRST_RECORD, /* of those */
    LT_BLAME_MISFIT,       /* that one, and each time */
};

struct lt_shift_port {
    const struct lt_port_plan *plan;
    const struct lt_layout *layout;
    const char *stream; /* the id of its context */
    int64_t position;   /* of that, on disk */
};

struct lt_taken_record {
    int64_t offset;
    const struct lt_shift_port *port;
    const struct lt_value *value;
};

struct lt_batch {
    struct lt_arena *arena; /* NULL between batches */
    struct lt_taken_record *records;
    size_t count;
    size_t finished;
    bool is_in_hand; /* its kind has begun on it */
};

struct lt_stage_kind {
    /* Runs on the pool once the layouts are known, and starts nothing. It sets the shift's error, or its `state`. */
    bool (*prepare)(struct lt_shift *shift);
    /* Does what can be done now. It is called from the start of work on, and also while the shift ends. */
    void (*advance)(struct lt_shift *shift);
};

extern const struct lt_stage_kind lt_program_stage;
extern const struct lt_stage_kind lt_service_stage;

struct lt_shift {
    struct lt_arena *arena;
    struct lt_flow_stage *stage;
    const struct lt_stage_plan *plan;
    const struct lt_flows_setup *setup;
    struct lt_app *app; /* held */
    enum {
        LT_SHIFT_STARTS,
        LT_SHIFT_WAITS, /* for another site */
        LT_SHIFT_WORKS,
    } phase;
    int64_t began_at; /* its work, on the loop's clock */
    int chores;       /* under way. It is over when it is ending and has none. */
    struct lt_work preparation;
    struct lt_timer inquiry;
    int inquiries;
    struct lt_buffer hold_up; /* why it cannot go on; or empty */

    bool is_ending;
    struct lt_error error;
    enum lt_blame blame;
    struct lt_buffer remarks; /* the end of its program's stderr */

    /* Its kind's. */
    const struct lt_stage_kind *kind;
    void *state;
    int64_t process_id;
    bool is_sated; /* it wants no new batch yet */
    /* May be set: adds to the next commit what removes a call that outlives the server. It is then cleared. */
    void (*forget)(const char *key, struct lt_unit *unit);
    struct lt_buffer forgotten_key;

    /* Its inputs, its outputs, and its rejects if it has those. */
    struct lt_shift_port *ports;
    size_t port_count;
    struct lt_value *streams; /* a list of their ids, or NULL */
    struct lt_timer renewal;
    bool needs_renewal;

    struct lt_errand pull;
    bool is_pulling;
    int64_t passed; /* the offset of the last event that it was handed and had no use for */
    struct lt_batch batch;

    struct lt_buffer given;            /* records that are not on disk, each after its port and size */
    size_t settled;                    /* the bytes of those that count */
    int64_t unsettled;                 /* the number of the others */
    struct lt_stage_progress progress; /* as of what is settled, and so is the note */
    struct lt_buffer note;
    bool has_news;
    bool is_void; /* it commits no more */
    bool is_committing;
    struct lt_timer retry;
    int64_t gives_up_at; /* on what it cannot store at a stop, by the loop's clock; or 0 */
    struct lt_errand pace;
};

static inline struct lt_shift_port *lt_shift_outputs(const struct lt_shift *shift)
{
    return shift->ports + shift->plan->input_count;
}

static inline bool lt_shift_is_paused(const struct lt_shift *shift)
{
    return shift->stage->flow->state == LT_FLOW_PAUSED;
}

static inline void lt_shift_stir(const struct lt_shift *shift)
{
    lt_flow_stir(shift->stage->flow);
}

/* Whether all of the batch has been finished with, and that is on disk. */
static inline bool lt_batch_is_stored(const struct lt_shift *shift)
{
    const struct lt_batch *batch = &shift->batch;
    return !batch->count || shift->stage->progress.cursor >= batch->records[batch->count - 1].offset;
}

/* shift.c */

/* It holds the app. These three use no more of the stage than its plans, so any thread may call them. */
struct lt_shift *lt_shift_new(struct lt_flow_stage *stage, struct lt_app *app);
bool lt_shift_prepare(struct lt_shift *shift);
void lt_shift_free(struct lt_shift *shift);

void lt_shift_start(struct lt_shift *shift);

/* False when it is over. */
bool lt_shift_advance(struct lt_shift *shift);

/* Ends it with a copy of the error, unless it is ending already. */
void lt_shift_fail(struct lt_shift *shift, enum lt_blame blame, const struct lt_error *error);

void lt_shift_end_chore(struct lt_shift *shift);

/* stage.c */

/* Tells of records that are gone, as of a failure, but the shift goes on. It must have no commit under way. */
void lt_stage_report_loss(struct lt_shift *shift, const char *loss);

/* streams.c */

/* Agrees its streams, and waits until the sites that read its outputs want them. Then the shift works. */
void lt_streams_negotiate(struct lt_shift *shift);

/* When its streams end, if they are renewed now. */
int64_t lt_streams_next_end(const struct lt_shift *shift);

/* `ids` is a list. */
void lt_streams_abandon(struct lt_flows *flows, const struct lt_value *ids);

/* intake.c */

void lt_intake_advance(struct lt_shift *shift);

/* The first record of the batch that is not finished with does not fit: it is rejected, or else the shift fails. */
void lt_intake_refuse(struct lt_shift *shift, const struct lt_error *error);

/* yield.c */

/* `record` is in the port's layout. */
bool lt_shift_give_bytes(struct lt_shift *shift, const struct lt_shift_port *port, struct lt_text record,
                         struct lt_error *error);

/* A record, a list of them, or nothing. */
bool lt_shift_give(struct lt_shift *shift, const struct lt_shift_port *port, const struct lt_value *value,
                   struct lt_error *error);

/* It has finished with so many more records of the batch, which may be none, and all that it has given counts. */
void lt_shift_finish(struct lt_shift *shift, size_t count);

/* Whether it should give no more until a commit is done. */
bool lt_shift_is_full(const struct lt_shift *shift);

void lt_yield_advance(struct lt_shift *shift);

/* invocation.c: lists that end with NULL */

/* NULL on failure, which sets the shift's error. */
char **lt_stage_arguments(struct lt_shift *shift);
char **lt_stage_environment(struct lt_arena *arena, struct lt_shift *shift);

/* lines.c: what a program reads and prints */

/* It starts zeroed. */
struct lt_line_reader {
    struct lt_buffer partial;
    bool is_in_quotes;
    bool is_in_cell;
    bool is_broken;
};

void lt_lines_write(const struct lt_shift *shift, const struct lt_taken_record *record, struct lt_buffer *out);

/* Acts on each line that `bytes` complete. What is wrong fails the shift. */
void lt_lines_read(struct lt_shift *shift, struct lt_line_reader *reader, struct lt_text bytes);

/* The same for a last line that lacks its end. */
void lt_lines_end(struct lt_shift *shift, struct lt_line_reader *reader);

#endif
