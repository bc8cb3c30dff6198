/* One request's way through the handler. A step returns the exchange's next move. */
#ifndef LT_HANDLERS_RELIABLE_VISIT_H
#define LT_HANDLERS_RELIABLE_VISIT_H

#include "handlers/reliable/cache.h"
#include "message/reliable/headers.h"

/* A sequence that the request names. */
struct lt_mention {
    const char *id;
    const struct lt_acknowledgement *acknowledgement; /* where `id` is that of an offer; or NULL */
    struct lt_sequence *sequence;                     /* held; NULL where the caller has none such */
};

enum lt_presence {
    LT_ABSENT,
    LT_WAITING,
    LT_DELIVERING, /* these two have the number to themselves */
    LT_KEEPING,
};

struct lt_visit;
typedef enum lt_move lt_visit_step(struct lt_visit *visit, const struct lt_unit *unit);

/* It lives in its exchange's arena. */
struct lt_visit {
    struct lt_sequences *sequences;
    const struct lt_sequences_setup *setup;
    struct lt_exchange *exchange;
    const struct lt_reliable_headers *headers;
    const struct lt_reliable_version *version;
    const char *addressing_ns; /* of the request, or NULL */
    int64_t now;
    lt_visit_step *next;

    /* The first is the sequence that the request is in, or closes, if `has_subject`. */
    struct lt_mention *mentions;
    size_t mention_count;
    enum lt_move (*serve)(struct lt_visit *visit); /* once they are looked up */
    struct lt_sequence *sequence;                  /* of that subject */
    bool has_subject;
    bool is_fresh; /* it has read the store */

    /* Of a CloseSequence or TerminateSequence. */
    enum lt_destination_phase phase;
    int64_t last;

    /* Of a message in a sequence. */
    struct lt_arrival arrival;
    uint64_t operation;
    int64_t turn; /* that its commit expects */
    enum lt_destination_verdict verdict;
    bool is_for_service;
    bool is_ahead; /* it has started before the commit of the one before it */

    /* Of its claim or its wait. The first three are under the lock. */
    bool is_impatient;
    enum lt_presence presence;
    struct lt_entry entry;
    int64_t waits_until;
    int64_t awaited_turn;
    struct lt_timer timer;
    struct lt_letter letter;

    /* Of its commit. */
    struct lt_sequence_record *record; /* while its unit lasts */
    const struct lt_unit *unit;
    int64_t released; /* by that unit, or 0 */
    int64_t reply_number;
    bool is_submitter; /* of that unit, which its service has left */
    bool is_refused;   /* that record, by the store */
    bool has_no_room;  /* for its reply, which is why */
    bool is_recorded;
    bool owes_reply;           /* to the store */
    bool is_repeat;            /* which its service answers */
    bool has_answer;           /* what goes out is the request's own final answer */
    bool is_fault_of_sequence; /* what goes out is a fault about the subject, which is known */
};

/* visit.c */

/* Submits the unit, and returns LT_SUSPEND. `next` follows whatever the outcome, and then the unit is freed. */
enum lt_move lt_visit_submit(struct lt_visit *visit, struct lt_unit *unit, lt_visit_step *next);

/* Looks up the mentions, checks the acknowledgements among them, and goes on with `serve`. */
enum lt_move lt_visit_look_up(struct lt_visit *visit);

/* The same from the store, for whoever finds a fault by the cache and is not fresh. */
enum lt_move lt_visit_refresh(struct lt_visit *visit);

/* Takes in what the store has said of a sequence, wakes whose turn it is, and releases what is due. */
void lt_visit_learn(struct lt_visit *visit, struct lt_sequence *sequence, const struct lt_sequence_state *state);

/* Its phase, counting expiry. Needs the lock. */
enum lt_destination_phase lt_visit_phase(const struct lt_visit *visit, const struct lt_sequence *sequence);

void lt_visit_free(void *self);

/* acknowledgements.c */

/* Adds to `*unit`, which is made if need be, what the request's acknowledgements settle, and that the sequences which
 * it names are in use; of its subject only `with_subject`. */
void lt_visit_add_chores(struct lt_visit *visit, struct lt_unit **unit, bool with_subject);

/* Commits those, if there are any, and goes on with `next`, whose unit may be NULL. */
enum lt_move lt_visit_do_chores(struct lt_visit *visit, lt_visit_step *next);

/* Makes the reply one that has only acknowledgements. */
enum lt_move lt_visit_reply_empty(struct lt_visit *visit, const struct lt_unit *unit);

/* Adds the reply's own number and the acknowledgements to what goes out, and sends those for an address. */
void lt_visit_acknowledge(struct lt_visit *visit);

/* turns.c: each needs the lock. */

/* Whether another visit has this number under way. */
bool lt_visit_has_rival(const struct lt_visit *visit);

/* Whether a message with this number is under way or waits in memory. */
bool lt_sequence_expects(const struct lt_sequence *sequence, int64_t number);

/* Whether a message that is early is likely to get its turn soon. */
bool lt_visit_has_hope(const struct lt_visit *visit);

/* False where it has waited enough, or too many wait. Otherwise lt_visit_receive() follows later. */
bool lt_visit_wait(struct lt_visit *visit);

void lt_visit_claim(struct lt_visit *visit, enum lt_presence presence);

/* Ends its claim or its wait, if it has one. */
void lt_visit_leave(struct lt_visit *visit);

void lt_sequence_wake(struct lt_sequence *sequence, int64_t number);

/* messages.c: for a message in a sequence. */
enum lt_move lt_visit_receive(struct lt_visit *visit);

/* The fault for a message that the store has refused to record. */
enum lt_move lt_visit_explain_refusal(struct lt_visit *visit);

/* record.c */

/* Adds to `unit` the operation that records the message under its verdict. */
void lt_visit_record(struct lt_visit *visit, struct lt_unit *unit);

/* On the way out: commits the message and its answer, as far as its service has not, and acknowledges. */
enum lt_move lt_visit_conclude(struct lt_visit *visit);

/* replies.c */

/* The exchange's reply or fault, as it is stored. */
struct lt_text lt_reply_pack(struct lt_arena *arena, const struct lt_exchange *exchange);

/* Makes it the exchange's again, and returns LT_REPLY or LT_FAULT. */
enum lt_move lt_reply_restore(struct lt_exchange *exchange, struct lt_text packed);

/* creation.c */
enum lt_move lt_visit_create(struct lt_visit *visit);

/* ending.c */

/* Reads a CloseSequence or a TerminateSequence, and returns its sequence's id; or NULL with the error set. */
const char *lt_visit_read_ending(struct lt_visit *visit);
enum lt_move lt_visit_end(struct lt_visit *visit);

/* Terminates the subject, whose source has contradicted itself, and gives the fault. */
enum lt_move lt_visit_abort(struct lt_visit *visit);

/* faults.c: each returns LT_FAULT. */

/* Makes the exchange's error the standard's fault `code`. `id` is of the sequence that its detail names, or NULL. */
enum lt_move lt_visit_fault(struct lt_visit *visit, const char *code, const char *id);
enum lt_move lt_visit_refuse_unknown(struct lt_visit *visit, const char *id);
enum lt_move lt_visit_refuse_acknowledgement(struct lt_visit *visit, const struct lt_mention *mention);

/* The fault for a verdict that is one. */
enum lt_move lt_visit_refuse(struct lt_visit *visit, enum lt_destination_verdict verdict);

/* LT_UNAVAILABLE, for a unit that has failed. */
enum lt_move lt_visit_fail(struct lt_visit *visit, const struct lt_unit *unit);

static inline const char *lt_visit_action(const struct lt_visit *visit, const char *name)
{
    return lt_arena_format(visit->exchange->arena, "%s/%s", visit->version->ns, name);
}

static inline bool lt_is_reliable_action(const struct lt_reliable_version *version, const char *action,
                                         const char *name)
{
    size_t size = strlen(version->ns);
    return action && !strncmp(action, version->ns, size) && action[size] == '/' &&
           (!name || lt_same(action + size + 1, name));
}

static inline const struct lt_reliable_terms *lt_terms_for(const struct lt_reliable_settings *settings,
                                                           const struct lt_exchange *exchange)
{
    return exchange->reliable ? exchange->reliable : lt_reliable_terms_of(settings, exchange->service);
}

#endif
