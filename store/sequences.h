/* The store's operations on the sequences of which the server is the destination, and on their replies. Each change is
 * conditional on what its judge saw, so a stale cache can cost a refusal and nothing else. Times are a clock's. */
#ifndef LT_STORE_SEQUENCES_H
#define LT_STORE_SEQUENCES_H

#include "base/ranges.h"
#include "store/store.h"

enum {
    LT_STORED_OPEN = 0, /* the phases that the store tells apart; one between them is closed */
    LT_STORED_ENDED = 2,
};

struct lt_sequence_state {
    int64_t revision; /* rises with each change; 0 where the sequence is gone */
    int phase;
    struct lt_text received; /* as lt_ranges_write() has it */
    int64_t turn;
    int64_t last;
    int64_t reply_count; /* the numbers that were used in the offered sequence */
    int64_t active_at;
};

/* All but `state` stays as it was added. */
struct lt_stored_sequence {
    int64_t key; /* never used again */
    const char *id;
    const char *offer; /* or NULL */
    const char *service;
    const char *owner; /* NULL for a stranger */
    const char *host;
    const char *version;
    const char *soap;
    const char *addressing_ns;
    const char *acks_to;       /* NULL for the connection */
    struct lt_text parameters; /* of AcksTo */
    int assurance;
    bool is_in_order;
    int incompleteness;
    int64_t inactivity;
    int64_t expires_at;
    struct lt_sequence_state state;
};

/* LT_SEQUENCE_ADD sets the key. It is refused where a sequence has that offer, which is then `earlier`, and where there
 * are as many as there may be: of the owner, or for a stranger of the host, and in all. */
struct lt_sequence_add {
    struct lt_operation operation;
    struct lt_stored_sequence sequence;
    int64_t due_at;
    int64_t most;
    int64_t most_for_caller;

    struct lt_stored_sequence earlier;
    bool is_caller_full;
};

/* LT_SEQUENCE_FIND: `found` is zeroed where there is none. */
struct lt_sequence_find {
    struct lt_operation operation;
    const char *id;
    bool is_offer;

    struct lt_stored_sequence found;
};

/* LT_SEQUENCE_LIST: those whose id is after `after`, by id; or with NULL, those that are due by `now`. */
struct lt_sequence_list {
    struct lt_operation operation;
    const char *after;
    int64_t now;
    size_t most;

    struct lt_stored_sequence *sequences;
    size_t count;
    bool has_any; /* due or not */
};

/* LT_SEQUENCE_RECORD notes a message. It is refused unless the turn is from `least_turn` to `most_turn`. One that
 * `is_new` is also refused unless the sequence is open, has not had it, does not end before it, and has room for its
 * gap. `state` is set either way, and means nothing where the unit has failed.
 *
 * With a `sequel` the message takes its turn. Unless that has no reply, a reply is stored for it, which has the next
 * number of the offered sequence, and the replies up to `forgets` go, short of the first request that is still in the
 * inbox. Without one, the sequence is due by `due_at`. A reply that is no job's is refused where those that stay have
 * as many bytes as they may; once the sequence has ended, it is stored only for a request in the inbox. */
struct lt_sequence_record {
    struct lt_operation operation;
    int64_t key;
    int64_t number;
    bool is_new;
    bool is_last;
    int64_t least_turn;
    int64_t most_turn;
    int64_t most_ranges;
    int64_t now;
    int64_t due_at;
    const struct lt_sequel *sequel;
    bool has_offer;
    struct lt_text reply; /* may be empty */
    int64_t forgets;
    int64_t settles; /* the replies up to this number in the offered sequence go too */
    int64_t most_bytes;
    int64_t most_bytes_for_caller;

    bool has_no_room;
    int64_t reply_number; /* or 0 */
    struct lt_sequence_state state;
};

/* LT_SEQUENCE_TOUCH notes that it was active `now`.
 * LT_SEQUENCE_CLOSE does too, raises its phase, makes it due, and gives it `last` if it was open. With a `revision`, it
 * does nothing to another. The replies of one that has ended go, but for those that the inbox has yet to send.
 * LT_SEQUENCE_POSTPONE makes it due at `due_at`, if it has `revision`. But where the inbox has lost the message `next`,
 * that takes its turn, and the sequence stays due.
 * LT_SEQUENCE_DROP removes it, if it has ended, keeps no message, and has no reply in the outbox or on its way
 * there.
 * None is refused, and the first two set `state`. */
struct lt_sequence_action {
    struct lt_operation operation;
    int64_t key;
    int64_t revision;
    int phase;
    int64_t last;
    int64_t now;
    int64_t due_at;
    int64_t next; /* the kept message whose turn it is, or 0 */

    struct lt_sequence_state state;
    bool has_lost_next;
};

/* LT_REPLY_FILL gives a stored reply its content. LT_REPLY_GET sets the rest. Neither is refused. */
struct lt_reply_action {
    struct lt_operation operation;
    int64_t key;
    int64_t number; /* of the request */
    struct lt_text reply;

    bool is_found;
    bool is_coming; /* another node, which lives, is about to fill it */
    int64_t reply_number;
    const char *job;
};

/* LT_REPLY_SETTLE removes those with these numbers in the offered sequence. */
struct lt_reply_settle {
    struct lt_operation operation;
    int64_t key;
    struct lt_range numbers;
};

#endif
