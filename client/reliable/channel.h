/* What the sender's files share. A channel is in memory while it has callers, and for its idle time after them. */
#ifndef LT_CLIENT_RELIABLE_CHANNEL_H
#define LT_CLIENT_RELIABLE_CHANNEL_H

#include <semaphore.h>

#include "base/table.h"
#include "client/reliable/sender.h"
#include "client/soap/post.h"
#include "message/reliable/source.h"
#include "store/calls.h"

struct lt_sender {
    struct lt_sender_setup setup;
    struct lt_table by_name;
    struct lt_table by_secret; /* the channels whose sequences have one */
    struct lt_link channels;
    struct lt_timer timer; /* for the next purge, or the end of its patience */
    bool is_purging;
    size_t releases; /* of channels, that the store has */
    sem_t *stopped;  /* while it is stopping */
    bool is_out_of_patience;
};

/* A copy of a caller's terms, which the channel and its requests hold. */
struct lt_held_terms {
    struct lt_arena *arena;
    int holders;
    struct lt_channel_terms terms;
};

struct lt_call_outcome {
    struct lt_error error;
    enum lt_effect effect;
    int status;
    struct lt_text answer;
    const char *doubt;
    bool is_failure;
};

/* A call that is numbered and not settled. It lives in its own arena. */
struct lt_numbered {
    struct lt_link link;
    struct lt_arena *arena;
    int64_t id;
    int64_t number;
    int64_t size;
    const char *action;
    const char *message_id;
    const char *idempotency_key;
    struct lt_trace trace;
    struct lt_text blocks;
    struct lt_text payload;
    struct lt_binaries binaries;
    enum lt_packaging packaging;
    bool wants_reply;
    bool is_idempotent;
    struct lt_call_outcome outcome; /* by its last reply or fault */
    int64_t reply_number;           /* in the offered sequence, or 0 */
};

struct lt_outgoing_channel {
    struct lt_entry entry;
    struct lt_entry secret_entry;
    struct lt_link link;
    struct lt_sender *sender;
    char *name;
    struct lt_held_terms *held;
    struct lt_tokens *tokens;
    struct lt_timer timer;
    int64_t idle_since;
    int64_t resumes_at; /* after the store has failed */
    char *trouble;      /* with the last request, or NULL */
    bool is_offer_refused;
    bool has_logged; /* that its next sequence cannot be made yet */

    struct lt_link arriving; /* the calls that are still to be stored */
    struct lt_link calls;    /* the others */
    struct lt_link attempts;
    struct lt_link numbered;
    int64_t numbered_bytes;

    struct lt_source source;
    struct lt_arena *sequence_arena; /* of these two */
    struct lt_stored_source sequence;
    struct lt_text complaint; /* the acknowledgement that was invalid */

    struct lt_unit *unit; /* for the next commit, or NULL */
    bool is_loaded;
    bool is_elsewhere; /* another node sends its calls */
    bool has_news;     /* from another node */
    bool is_wanted;    /* by another node, so it is given up when it has no callers */
    bool is_committing;
    bool is_numbering; /* by that commit */
    bool may_have_backlog;
    bool wants_advance;
};

static inline const struct lt_channel_terms *lt_channel_terms(const struct lt_outgoing_channel *channel)
{
    return &channel->held->terms;
}

/* sender.c */

void lt_held_terms_let_go(void *argument);

/* Has the channel find its next moves, in a later turn of the loop. */
void lt_channel_stir(struct lt_outgoing_channel *channel);
void lt_channel_free(struct lt_outgoing_channel *channel);

/* Finishes a call that is in no list. */
void lt_reliable_call_finish(struct lt_reliable_call *call, const struct lt_call_outcome *outcome);

/* Removes a call that has no number from the store, and says what it can have done. */
enum lt_effect lt_reliable_call_withdraw(struct lt_reliable_call *call);

/* NULL for none. */
struct lt_outgoing_channel *lt_channel_find(struct lt_sender *sender, const char *name);
void lt_sender_check_stopped(struct lt_sender *sender);

/* company.c */

void lt_channel_release(struct lt_sender *sender, const char *name);

/* channel.c */

void lt_channel_work(struct lt_outgoing_channel *channel);

/* Forgets all that the store has, as a crash would. Its calls are stored again. */
void lt_channel_reset(struct lt_outgoing_channel *channel);
void lt_channel_open(struct lt_outgoing_channel *channel, const struct lt_stored_source *sequence);

/* Takes NULL. */
void lt_channel_note_trouble(struct lt_outgoing_channel *channel, const char *trouble);

/* The peer refuses a sequence, so the calls that wait for one fail. */
void lt_channel_refuse(struct lt_outgoing_channel *channel, const struct lt_call_outcome *outcome);

/* NULL for none. */
struct lt_numbered *lt_channel_numbered(const struct lt_outgoing_channel *channel, int64_t number);
struct lt_reliable_call *lt_channel_caller(const struct lt_outgoing_channel *channel, int64_t id);

/* commit.c */

void lt_channel_settle(struct lt_outgoing_channel *channel, const struct lt_numbered *message);

/* Submits what there is to store, unless a commit is under way. */
void lt_channel_commit(struct lt_outgoing_channel *channel);

/* attempt.c */

/* It lives in its post's exchange. */
struct lt_source_attempt {
    struct lt_link link;
    struct lt_outgoing_channel *channel;
    struct lt_post *post;
    struct lt_source_move move;
    const char *offered; /* by a CreateSequence, or NULL */
    const char *secret;  /* in its AcksTo, or NULL */
    bool is_cancelled;
};

void lt_channel_request(struct lt_outgoing_channel *channel, const struct lt_source_move *move);

/* Describes a fault of WS-RM, and adds what it needs to `blocks`. */
struct lt_fault lt_sequence_fault(struct lt_buffer *blocks, const struct lt_reliable_version *version,
                                  const struct lt_soap_version *soap, const char *code, struct lt_text detail);

/* Cancels the requests for one message; with 0, all. */
void lt_channel_cancel_requests(struct lt_outgoing_channel *channel, int64_t number);

/* answer.c */

void lt_channel_hear(struct lt_source_attempt *attempt);

/* The same for what came to the address of AcksTo. False where it acknowledges what was never sent. */
bool lt_channel_hear_alone(struct lt_outgoing_channel *channel, const struct lt_acknowledgement *acknowledgement,
                           const char *fault_code);

/* stored.c */

struct lt_text lt_reliable_call_pack(struct lt_arena *arena, const struct lt_reliable_call *call, int64_t now);
struct lt_numbered *lt_numbered_new(const struct lt_stored_call *stored);
struct lt_text lt_call_outcome_pack(struct lt_arena *arena, const struct lt_call_outcome *outcome);
struct lt_call_outcome lt_call_outcome_unpack(struct lt_arena *arena, struct lt_text packed);

#endif
