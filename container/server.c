#include "container/server.h"

#include <malloc.h>
#include <sched.h>
#include <sys/resource.h>

#include "base/file.h"
#include "base/log.h"
#include "container/wiring/wiring.h"
#include "handlers/reliable/reliable.h"
#include "io/spool.h"
#include "io/transfer.h"
#include "store/shared.h"
#include "workflow/inventory.h"
#include "workflow/service/headers.h"

enum {
    LEAST_POOL_THREADS = 64, /* most of its work waits on a database or a disk */
    POOL_THREADS_PER_CORE = 4,
    LEAST_TIME_FOR_REPLIES = 1000,
};

static size_t count_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
}

/* Each waiting caller is a descriptor. */
static void allow_all_descriptors(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

/* glibc starts with far lower thresholds, and then has the kernel zero a large message's memory anew for each message,
 * which is a third of its cost. By itself it raises them past these, but only once it has freed so large a block.
 * The first must stay below the 19 MiB of a password's hash, which each of malloc's arenas would otherwise keep. */
static void keep_freed_memory(void)
{
    mallopt(M_MMAP_THRESHOLD, 4 * 1024 * 1024);
    mallopt(M_TRIM_THRESHOLD, 32 * 1024 * 1024);
}

static struct lt_app *load_stored_version(void *loader, struct lt_text files, struct lt_error *error)
{
    const struct lt_server *server = loader;
    if (lt_is_inventory(error->arena, files))
        return lt_membership_load_earlier(server->membership, lt_version_of(error->arena, files),
                                          &server->settings.limits, error);
    struct lt_loading loading = {error->arena, server->folder, files, &server->settings.limits};
    lt_app_load(&loading);
    return lt_loading_check(&loading, error) ? loading.app : NULL;
}

static void start_transfers(void *host)
{
    ((struct lt_host *)host)->transfers = lt_transfers_new(((struct lt_host *)host)->loop);
}

static void free_transfers(void *transfers)
{
    lt_transfers_free(transfers);
}

static void start_parts(struct lt_server *server)
{
    struct lt_host *host = &server->host;
    server->loop_count = count_cores();
    server->loops = LT_NEW_ARRAY(server->arena, struct lt_loop *, server->loop_count);
    host->transfers_of = LT_NEW_ARRAY(server->arena, struct lt_transfers *, server->loop_count);
    for (size_t i = 0; i < server->loop_count; i++) {
        server->loops[i] = lt_loop_new(i);
        host->transfers_of[i] = lt_transfers_new(server->loops[i]);
    }
    host->loop = lt_loop_new(server->loop_count);
    host->pool = lt_pool_new(LEAST_POOL_THREADS + POOL_THREADS_PER_CORE * server->loop_count);
    server->parsers = lt_pool_new(server->loop_count);
    host->chain = &server->chain;
    host->proxy = server->settings.proxy;
    lt_loop_call(host->loop, start_transfers, host);

    server->handler_settings = (struct lt_handler_settings){&server->settings.limits,
                                                            server->environment.clock,
                                                            server->settings.roles,
                                                            server->parsers,
                                                            host->store,
                                                            .buffered = &server->occupancy.buffered};
    lt_server_open_outbox(server);
    lt_standard_chain(&server->chain, &server->handler_settings);
    lt_server_open_elsewhere(server);
    server->jobs = lt_jobs_new(&(struct lt_jobs_setup){host, server->loops, server->loop_count, &server->environment,
                                                       load_stored_version, server});
    lt_chain_add(&server->chain, lt_header_tasks_handler(server->jobs));
}

static void free_parts(struct lt_server *server)
{
    struct lt_host *host = &server->host;
    lt_inbox_close(server->inbox, server->arena);

    lt_outbox_stop(host->outbox);
    lt_brokers_free(server->brokers);
    lt_sources_free(server->sources);
    if (host->events)
        lt_events_free(host->events);
    lt_space_free(host->space);
    lt_jobs_free(server->jobs);
    lt_sender_free(host->sender, LT_TIME_FOR_FAREWELLS);
    lt_loop_call(host->loop, free_transfers, host->transfers);
    for (size_t i = 0; i < server->loop_count; i++)
        lt_loop_call(server->loops[i], free_transfers, host->transfers_of[i]);
    lt_spool_close();
    lt_sweeper_stop(server->sweeper);
    lt_pool_free(host->pool);
    lt_pool_free(server->parsers);
    lt_logins_free(server->access.logins);
    lt_journal_free(server->access.audit);
    lt_message_log_free(server->message_log);
    lt_store_close(host->store);
    lt_loop_free(host->loop);
    for (size_t i = 0; i < server->loop_count; i++)
        lt_loop_free(server->loops[i]);
    lt_membership_free(server->membership);
    lt_arena_free(server->arena);
}

static struct lt_server *new_server(const struct lt_server_options *options, const struct lt_loading *loading,
                                    struct lt_store *store)
{
    struct lt_arena *arena = lt_arena_new();
    struct lt_server *server = LT_NEW(arena, struct lt_server);
    server->arena = arena;
    server->folder = lt_arena_string(arena, options->folder);
    server->address = lt_address_text(arena, &options->entrances.all[0].address);
    server->entrances = options->entrances;
    server->has_security = loading->app->policies.usual != NULL;
    server->is_mock = options->is_mock;
    server->has_tls = loading->tls != NULL;
    server->settings = lt_settings_copy(arena, &loading->settings);
    server->environment = (struct lt_environment){&lt_system_clock, &server->settings.limits};
    server->host.store = store;
    const char *data = lt_arena_string(arena, options->data);
    lt_spool_open(&(struct lt_spool_setup){lt_path_join(arena, data, LT_SPOOL_FOLDER),
                                           server->settings.limits.attachment_disk, true, lt_store_depot(store)});
    server->sweeper = lt_sweeper_start(store, data);
    start_parts(server);
    lt_server_open_access(server, options->data);
    lt_server_open_sequences(server);
    server->message_log = lt_message_log_new(
        &(struct lt_message_log_setup){lt_path_join(arena, options->data, LT_MESSAGE_LOG_FILE),
                                       server->environment.clock, &server->settings.limits, server, lt_caller_host});
    lt_message_log_join(server->message_log, &server->chain);
    return server;
}

/* The users are read first, as standing subscriptions are judged by them from the first event on; and the message log
 * knows the new sensitive fields before any message can have one. */
static bool deploy(struct lt_server *server, const struct lt_loading *loading, struct lt_error *error)
{
    if (loading->app->regime)
        lt_users_file_watch(loading->app->regime->users.file);
    struct lt_log_rules *earlier = lt_message_log_swap_rules(server->message_log, loading->log_rules);
    bool is_deployed = lt_jobs_deploy(server->jobs, loading->app, error);
    if (is_deployed)
        lt_log_prefer(loading->log_format);
    else
        lt_log_rules_let_go(lt_message_log_swap_rules(server->message_log, earlier));
    lt_log_rules_let_go(earlier);
    return is_deployed;
}

struct lt_server *lt_server_start(const struct lt_server_options *options, const struct lt_loading *of_folder,
                                  struct lt_error *error)
{
    struct lt_loading chosen = *of_folder;
    const struct lt_loading *loading = &chosen;
    allow_all_descriptors();
    keep_freed_memory();
    struct lt_entrances entrances = options->entrances;
    struct lt_store *store = options->store ? lt_store_open_shared(options->store, options->data, error)
                                            : lt_store_open(options->data, error);
    struct lt_membership *membership = store ? lt_membership_new(options, store, &chosen, error) : NULL;
    if (!membership || !lt_entrances_bind(&entrances, loading->tls != NULL, error)) {
        if (membership)
            lt_membership_free(membership);
        if (store)
            lt_store_close(store);
        lt_app_free(loading->app, NULL);
        return NULL;
    }
    struct lt_server *server = new_server(options, loading, store);
    server->membership = membership;
    bool has_events = lt_server_open_events(server, error);
    lt_server_open_contexts(server);
    lt_server_open_streams(server);
    server->host.space =
        lt_space_new(&(struct lt_space_setup){store, server->host.loop, &server->environment, lt_jobs_wake,
                                              server->jobs, server->host.events, lt_caller_host, server});
    if (has_events) {
        lt_server_open_sources(server);
        server->routes = lt_routes_new(server);
        lt_events_set_keys(server->host.events, &loading->delivery_tls, loading->delivery_policy);
    }
    if (!has_events || !deploy(server, loading, error)) {
        lt_entrances_free(&entrances, 0);
        lt_app_free(loading->app, NULL);
        free_parts(server);
        return NULL;
    }
    lt_server_open_brokers(server, options->broker);
    if (!lt_server_open_duties(server, loading, error) ||
        !lt_discovery_configure(server, loading->app, &loading->discovery, error)) {
        lt_discovery_stop(server);
        lt_server_stop_duties(server);
        lt_events_stop(server->host.events);
        lt_jobs_stop(server->jobs, 0);
        lt_entrances_free(&entrances, 0);
        free_parts(server);
        return NULL;
    }
    lt_inbox_start(server->inbox, lt_route, server->routes);
    lt_sequences_start(server->sequences);
    lt_contexts_start(server->context_service.contexts);

    lt_outbox_set_tls(server->host.outbox, &loading->delivery_tls);
    lt_outbox_start(server->host.outbox);
    lt_membership_start(membership, server);
    lt_server_listen_to_nodes(server);
    server->scheduler = lt_scheduler_start(server->jobs, &server->host, server->loops[0], server->environment.clock);
    lt_entrances_start(&entrances,
                       &(struct lt_listener_setup){server->loops, server->loop_count, &server->settings.limits,
                                                   &server->chain, lt_route, server->routes, loading->tls,
                                                   &server->occupancy, lt_route_keeps_slash});
    return server;
}

static void renew_tls(struct lt_server *server, const struct lt_loading *loading)
{
    lt_events_set_keys(server->host.events, &loading->delivery_tls, loading->delivery_policy);
    lt_outbox_set_tls(server->host.outbox, &loading->delivery_tls);
    if (server->has_tls != (loading->tls != NULL))
        lt_log(LT_WARNING, "`tls` is turned on or off only by a restart; the server still speaks %s",
               lt_server_scheme(server));
    else if (server->has_tls)
        lt_entrances_renew_tls(&server->entrances, loading->tls);
}

/* A server that others can reach must not be opened by a slip in an editor. */
static bool keeps_security(const struct lt_server *server, const struct lt_loading *loading, struct lt_error *error)
{
    if (server->has_tls && !lt_entrances_check_certificates(&server->entrances, loading->tls, error))
        return false;
    return !server->has_security || loading->app->policies.usual || loading->settings.waives_security ||
           lt_fail(error, LT_INVALID_INPUT, "`security` is gone; to let anyone call, say `security: none`");
}

bool lt_server_switch(struct lt_server *server, const struct lt_loading *loading, struct lt_error *error)
{
    if (!keeps_security(server, loading, error) || !deploy(server, loading, error)) {
        lt_app_free(loading->app, NULL);
        return false;
    }
    server->has_security |= loading->app->policies.usual != NULL;
    if (!lt_server_assign_duties(server, loading, error))
        lt_log(LT_ERROR, "links and bridges wait for the next reload: %s", error->reason);
    if (!lt_discovery_configure(server, loading->app, &loading->discovery, error))
        lt_log(LT_ERROR, "%s", error->reason);
    renew_tls(server, loading);
    lt_scheduler_refresh(server->scheduler);
    return true;
}

void lt_server_stop(struct lt_server *server)
{
    int64_t patience = server->settings.limits.stop_time;
    uint64_t start = uv_hrtime();
    lt_store_note_stop(server->host.store, patience);
    lt_discovery_stop(server);
    lt_entrances_drain(&server->entrances);
    lt_stream_ports_drain(server->stream_ports);
    lt_sequences_stop(server->sequences);
    lt_contexts_stop(server->context_service.contexts);
    lt_inbox_stop(server->inbox);
    lt_scheduler_stop(server->scheduler);
    lt_server_stop_duties(server);
    lt_server_listen_less(server);
    lt_jobs_stop(server->jobs, patience);
    lt_membership_stop(server->membership, patience - (int64_t)((uv_hrtime() - start) / 1000000));
    lt_store_listen(server->host.store, NULL);
    lt_events_stop(server->host.events);
    patience -= (int64_t)((uv_hrtime() - start) / 1000000);
    lt_entrances_free(&server->entrances, patience > LEAST_TIME_FOR_REPLIES ? patience : LEAST_TIME_FOR_REPLIES);
    lt_stream_ports_close(server->stream_ports, LEAST_TIME_FOR_REPLIES);
    free_parts(server);
}
