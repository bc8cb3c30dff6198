/* What the store's writer needs of a database. After opening, only the writer's thread uses an engine. */
#ifndef LT_STORE_ENGINE_H
#define LT_STORE_ENGINE_H

#include <stdatomic.h>

#include "store/shared.h"

enum lt_commit {
    LT_COMMIT_FAILED,
    LT_COMMIT_WROTE,
    LT_COMMIT_READ_ONLY,
    LT_COMMIT_AWAY,    /* it has failed, and so would any other */
    LT_COMMIT_UNKNOWN, /* the database went away while it committed */
};

struct lt_engine {
    /* Runs the units in one transaction and sets each one's outcome. If the transaction as a whole fails, so has each.
     * An operation may run again after that, so each sets all of its results afresh. */
    enum lt_commit (*commit)(struct lt_engine *engine, struct lt_unit *const *units, size_t count);
    /* After LT_COMMIT_UNKNOWN, in place of any other call, until it gives another answer for those units. */
    enum lt_commit (*find_out)(struct lt_engine *engine, struct lt_unit *const *units, size_t count);
    /* May be set: is called after each second without work. Returns why the database is away, or NULL. */
    const char *(*tend)(struct lt_engine *engine);
    void (*close)(struct lt_engine *engine);
    /* May be set. As lt_store_listen(), and on its caller's thread. */
    void (*listen)(struct lt_engine *engine, const struct lt_hearer *hearer);
    int64_t node;
    bool has_company;
    atomic_int_fast64_t sure_until; /* of its lease, as lt_steady_now(); any thread may read it */
    struct lt_store_traffic traffic;
    struct lt_depot *depot; /* or NULL; any thread may use it */
};

struct lt_engine *lt_sqlite_engine_open(const char *folder, struct lt_error *error);
struct lt_engine *lt_postgresql_engine_open(const char *url, const char *folder, struct lt_error *error);

/* Fails each unit. `cause` is a literal. */
void lt_fail_group(struct lt_unit *const *units, size_t count, const char *cause);

#endif
