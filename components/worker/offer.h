/* How the call of a `worker` component lies in the store. From its start until the commit that ends its attempt it is
 * exactly one tuple, named by the step's key, so that starting it again after a restart changes nothing.
 *
 *   work, ready    in its component's space, until a worker takes it
 *   work, held     under that worker's lease; it is ready again when that runs out
 *   answer, held   in place of held work that may be done at most once: the failure that a lapse of the lease brings
 *   answer, ready  in the space of answers, where the call reads it
 *
 * Nothing is kept in memory, so a worker may speak to any node. */
#ifndef LT_COMPONENTS_WORKER_OFFER_H
#define LT_COMPONENTS_WORKER_OFFER_H

#include "space/space.h"
#include "workflow/component.h"

#define LT_ANSWER_SPACE LT_PRIVATE_SPACE "answers"

/* With a label after it, it stands where a component's name does, for the work of all that have that label. */
#define LT_LABEL_MARK "@"

/* A tuple's fields are the key and the rest of this, packed. */
enum {
    LT_OFFER_FIELDS = 2
};

struct lt_offer {
    const char *key;
    int64_t expires_at; /* for a job that is only in memory, whose end a crash would hide; otherwise 0 */

    /* While a worker may answer. */
    const char *label; /* of the method */
    const char *version;
    const char *place; /* the label of a deployed component; or NULL */
    int64_t attempt;
    struct lt_trace trace;
    int64_t lease;
    bool is_at_most_once;
    bool was_taken;
    const char *worker;            /* that took it last, if that gave a name */
    const struct lt_value *inputs; /* NULL in an answer */

    /* An answer has one of these two. */
    const struct lt_value *outputs;
    const struct lt_value *fault; /* code, reason and detail */
    enum lt_effect effect;        /* of a fault */
};

const char *lt_work_space(struct lt_arena *arena, const char *component);

/* The component, or the label with its mark, that a worker asks for to get it. */
const char *lt_offer_queue(struct lt_arena *arena, const struct lt_offer *offer);

const struct lt_value *lt_offer_fields(struct lt_arena *arena, const struct lt_offer *offer);
struct lt_offer lt_offer_read(struct lt_arena *arena, const struct lt_value *fields);

/* Makes it the answer of a call that failed. */
void lt_offer_fail(struct lt_arena *arena, struct lt_offer *offer, const char *code, const char *reason,
                   enum lt_effect effect);

/* Adds the write of work or of an answer. The unit is refused if the call has a tuple already. NULL past a limit. */
struct lt_tuple_write *lt_offer_write(struct lt_space *space, struct lt_unit *unit, const struct lt_offer *offer,
                                      int64_t priority, struct lt_error *error);

/* Adds LT_TUPLE_FIND or LT_TUPLE_DROP for the call's tuple. */
struct lt_named_tuple *lt_offer_reach(struct lt_unit *unit, enum lt_operation_kind kind, const char *key);

#endif
