/* A running server: its loops, store, services and listeners, wired together. Its functions are called from the thread
 * that started it, which is no loop's. */
#ifndef LT_CONTAINER_SERVER_H
#define LT_CONTAINER_SERVER_H

#include "container/listeners.h"

#include "bridges/brokers.h"
#include "client/reliable/sender.h"
#include "container/address.h"
#include "container/deployment/node.h"
#include "container/discovery/discovery.h"
#include "container/load.h"
#include "container/sweeper.h"
#include "context/service.h"
#include "eventing/service.h"
#include "eventing/sources/sources.h"
#include "flows/flows.h"
#include "handlers/access/access.h"
#include "handlers/context/context.h"
#include "handlers/handlers.h"
#include "handlers/inbox.h"
#include "handlers/log/log.h"
#include "workflow/jobs.h"
#include "workflow/schedule/scheduler.h"

struct lt_server_options {
    const char *folder;
    const char *data;
    struct lt_entrances entrances; /* which outlive the server */
    bool is_mock;                  /* it serves the app's services/, and none of its own */
    const char *store;             /* PostgreSQL's URL; NULL for SQLite, in `data` */
    const char *broker;            /* the URLs of NATS, or NULL */
    const char *name;              /* of the node, or NULL */
    const char *labels;            /* with commas, or NULL */
    bool keeps_to_folder;          /* whatever is deployed */
};

/* The container's other files read this; only server.c and wiring/ change it. */
struct lt_server {
    struct lt_arena *arena;
    const char *folder;
    const char *address; /* HOST:PORT, for HTTP */
    bool is_mock;
    bool has_tls;
    bool has_security; /* or has had */
    struct lt_settings settings;
    struct lt_environment environment;

    struct lt_loop **loops; /* one for each core, for callers and jobs */
    size_t loop_count;
    struct lt_host host;     /* its loop is one more, for components and upkeep */
    struct lt_pool *parsers; /* apart from the components', and small: each of its threads can fill much memory */
    struct lt_handler_settings handler_settings;
    struct lt_access_setup access;
    struct lt_message_log *message_log;
    struct lt_chain chain;
    struct lt_inbox *inbox;
    struct lt_sequences *sequences;
    struct lt_jobs *jobs;
    struct lt_event_service event_service;
    struct lt_context_service context_service;
    struct lt_context_resolver context_resolver;
    struct lt_stream_service stream_service;
    struct lt_stream_ports *stream_ports;
    struct lt_scheduler *scheduler;
    struct lt_sources *sources;
    struct lt_brokers *_Atomic brokers;
    struct lt_attendance *attendance;
    struct lt_flows *flows;
    struct lt_duties *duties;
    struct lt_discovery discovery;
    struct lt_sweeper *sweeper;
    struct lt_membership *membership;
    struct lt_routes *routes;
    struct lt_entrances entrances;
    struct lt_occupancy occupancy;
};

static inline const char *lt_server_scheme(const struct lt_server *server)
{
    return server->has_tls ? "https" : "http";
}

/* Returns once it accepts connections, or NULL. Either way it has taken the app of the folder, which it serves
 * unless the store has a deployment. */
struct lt_server *lt_server_start(const struct lt_server_options *options, const struct lt_loading *of_folder,
                                  struct lt_error *error);

/* Serves the app of `loading` from now on, and drops no caller. Either way it has taken the app. */
bool lt_server_switch(struct lt_server *server, const struct lt_loading *loading, struct lt_error *error);

/* Finishes what it can within limits.stop_time, and frees the server. */
void lt_server_stop(struct lt_server *server);

#endif
