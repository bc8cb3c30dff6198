/* A gSOAP service in a shared object, and calls of its soap_serve() on a pool. The object brings its own gSOAP runtime,
 * and shares no symbol with ours. It is loaded by its first call, and lasts as long as the process, so that two
 * versions of an app never run more of it at once than one would. */
#ifndef LT_SERVICES_GSOAP_LIBRARY_H
#define LT_SERVICES_GSOAP_LIBRARY_H

#include "base/error.h"
#include "base/link.h"
#include "io/pool.h"
#include "message/wire.h"

struct lt_gsoap_library;

/* It owns its arena, and lives in it: nothing can stop an operation, so a call may outlast its caller. */
struct lt_gsoap_call {
    struct lt_arena *arena;
    struct lt_buffer head; /* of an HTTP request */
    struct lt_buffer body;
    int64_t longest_reply;
    int64_t instances; /* the most calls that the library may be in */
    void (*done)(struct lt_gsoap_call *call);
    void *owner;

    struct lt_wire reply;
    struct lt_error error; /* where there is no reply */
    bool has_run;

    /* Its own. */
    struct lt_gsoap_library *library;
    struct lt_pool *pool;
    struct lt_work work;
    struct lt_link link; /* while it waits for its turn */
};

/* Any thread may ask. `name` is for messages. */
struct lt_gsoap_library *lt_gsoap_library(const char *path, const char *name);

struct lt_gsoap_call *lt_gsoap_call_new(struct lt_gsoap_library *library);

/* `done` is called later, on `loop`, and the call is freed after it. */
void lt_gsoap_call_start(struct lt_gsoap_call *call, struct lt_pool *pool, struct lt_loop *loop);

/* On that loop. `done` will not be called. Says whether the operation had begun, and so goes on. */
bool lt_gsoap_call_abandon(struct lt_gsoap_call *call);

#endif
