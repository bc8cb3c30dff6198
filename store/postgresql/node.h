/* A node's place in a store. One that is alone has the store's lock to itself. Several share that lock, and take turns
 * for their transactions; the layers above are not all ready for that, so only tests ask for it. */
#ifndef LT_STORE_POSTGRESQL_NODE_H
#define LT_STORE_POSTGRESQL_NODE_H

#include "store/postgresql/connection.h"

struct lt_store_node {
    struct lt_postgresql postgresql;
    struct lt_arena *arena;
    const char *url;
    const char *name; /* of its session */
    int folder_lock;
    bool has_company;
    int64_t commits;        /* that are known to have been made */
    int64_t stored_commits; /* as the database had it at this node's last turn */
    uint64_t connected_at;
    uint64_t next_attempt;
    uint64_t next_beat;
    uint64_t last_complaint; /* a hash */
    struct lt_ear *ear;
};

static inline struct lt_store_node *lt_store_node_of(struct lt_engine *engine)
{
    return LT_CONTAINER(engine, struct lt_store_node, postgresql.database.engine);
}

/* turns.c. Begins a transaction, once no other is under way. */
void lt_turn_take(struct lt_store_node *node);

/* Within a turn: enters the node in the store, and takes over from those that are dead if all are. */
void lt_turn_enrol(struct lt_store_node *node);

/* Within a turn: reads what the store has of the node. The process exits if it cannot go on from that. */
void lt_turn_check_standing(struct lt_store_node *node);

/* Within a turn: notes one more commit, and what the next turn goes on from. */
void lt_turn_count(struct lt_store_node *node);

/* Between turns, and at most once a second: renews the node's lease, and ends those of the dead. */
void lt_turn_beat(struct lt_store_node *node);

/* hints.c. Within a turn: has the other nodes told, at its commit, of what these units have done. */
void lt_hints_send(struct lt_store_node *node, struct lt_unit *const *units, size_t count);

/* Likewise, tells all nodes, this one too, that anything may have changed. */
void lt_hints_send_all(struct lt_store_node *node);

/* As lt_store_listen(). */
void lt_hints_listen(struct lt_engine *engine, const struct lt_hearer *hearer);

#endif
