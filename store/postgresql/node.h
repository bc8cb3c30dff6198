/* A node's place in a store. Nodes share the store's lock, which `migrate` takes alone, and each transaction takes a
 * turn. */
#ifndef LT_STORE_POSTGRESQL_NODE_H
#define LT_STORE_POSTGRESQL_NODE_H

#include "store/postgresql/connection.h"

/* What a transaction keeps out until it ends. Each does for all that the one before it does for. */
enum lt_turn {
    LT_ABREAST, /* only those that are alone */
    LT_IN_LINE, /* and others that are in line */
    LT_ALONE,   /* all */
};

struct lt_needs {
    enum lt_turn turn;
    size_t ids[LT_ID_KINDS];
    bool acknowledges; /* even a repeat, for which it changes nothing */
};

enum {
    LT_MOST_IDS = 1024
};

struct lt_ids {
    int64_t items[LT_MOST_IDS];
    size_t count;
    size_t used;
};

struct lt_store_node {
    struct lt_postgresql postgresql;
    struct lt_arena *arena;
    const char *url;
    const char *name; /* of its session */
    int folder_lock;
    bool is_enrolled;
    bool has_turn;          /* its last wait for one was not in vain */
    int64_t commits;        /* that are known to have been made */
    int64_t stored_commits; /* as the database had it at this node's last turn */
    uint64_t connected_at;
    uint64_t next_attempt;
    uint64_t next_beat;
    uint64_t last_complaint; /* a hash */
    struct lt_ear *ear;
    struct lt_needs needs; /* of the group that is running */
    struct lt_ids ids[LT_ID_KINDS];
};

static inline struct lt_store_node *lt_store_node_of(struct lt_engine *engine)
{
    return LT_CONTAINER(engine, struct lt_store_node, postgresql.database.engine);
}

/* Begins a transaction that lasts until the next round trip, and waits for neither the disk nor a standby. */
#define LT_NO_FLUSH "SELECT set_config('synchronous_commit', 'off', true)"

/* overlap.c */
struct lt_needs lt_needs_of(struct lt_unit *const *units, size_t count);

/* ids.c. Within a turn alone: goes on from the highest that the tables have. */
void lt_ids_start(struct lt_store_node *node);

/* Within a turn: fetches some for this transaction. The other takes one, and fetches more if it must. */
void lt_ids_draw(struct lt_store_node *node, const size_t wanted[LT_ID_KINDS]);
int64_t lt_ids_next(struct lt_database *database, enum lt_id_kind kind);

/* turns.c. Begins a transaction, once no other is under way. Fails with lt_postgresql_busy if that takes seconds. */
void lt_turn_take(struct lt_store_node *node);

/* Likewise, with the node's `needs`, for a node that is still in good standing. */
void lt_turn_take_for_group(struct lt_store_node *node);

/* After a transaction has waited in vain for a lock: rolls it back, and ends the sessions that are silent in a turn. */
void lt_turn_start_over(struct lt_store_node *node);

/* Within a turn: enters the node in the store, and takes over from the others if all are known to have stopped. */
void lt_turn_enrol(struct lt_store_node *node);

/* Ends the lease of a node that is known to have stopped, so that it is dead as soon as its session is over. */
void lt_turn_leave(struct lt_store_node *node, int64_t id);

/* Within a turn: reads what the store has of the node. The process exits if it cannot go on from that. */
void lt_turn_check_standing(struct lt_store_node *node);

/* Within a turn: notes one more commit. */
void lt_turn_count(struct lt_store_node *node);

/* Between turns, and at most twice a second: renews the node's lease, and ends those of the dead. */
void lt_turn_beat(struct lt_store_node *node);

/* hints.c. After a commit: has the other nodes told of what these units have done. */
void lt_hints_send(struct lt_store_node *node, struct lt_unit *const *units, size_t count);

/* Within a turn: tells all nodes, this one too, that anything may have changed. */
void lt_hints_send_all(struct lt_store_node *node);

/* As lt_store_listen(). */
void lt_hints_listen(struct lt_engine *engine, const struct lt_hearer *hearer);

#endif
