/* /management: what an operator sees and changes, as wsdl/management.wsdl describes it.
 *
 * Each resource is a file with a function for each of its operations. To add one, add its operations to the WSDL,
 * to resources.h or data.h and to the table in management.c, and what it needs of the server to lt_management. */
#ifndef LT_CONSOLE_MANAGEMENT_H
#define LT_CONSOLE_MANAGEMENT_H

#include <pthread.h>

#include "store/repository.h"
#include "workflow/service/jobs.h"

/* The node that the service runs on. */
struct lt_local_node {
    void (*wake)(void); /* has it look at what the store asks of it; from any thread */
    bool is_only_local; /* no other machine can reach it */
    atomic_bool is_draining;
    pthread_mutex_t lock; /* guards the report */
    struct lt_node_report report;
};

/* It outlives its endpoint, and is the `self` of every call. */
struct lt_management {
    struct lt_job_service service; /* first, for the operations that are shared with /jobs */
    struct lt_local_node *node;
    struct lt_workshop *workshop;
    struct lt_pool *pool;
    const char *home; /* the app's folder on this machine, which has its users */
    const struct lt_test_bed *test_bed;
    struct lt_space *space;
    const struct lt_event_service *events;
    const struct lt_stream_service *streams; /* which has the contexts */
};

static inline const struct lt_management *lt_management_of(const struct lt_stub_call *call)
{
    return call->self;
}

static inline int64_t lt_management_now(const struct lt_stub_call *call)
{
    return lt_clock_now(lt_management_of(call)->service.environment->clock);
}

/* The version that is served, for this turn of the call's loop. */
static inline const struct lt_app *lt_management_app(const struct lt_stub_call *call)
{
    return lt_jobs_app(lt_management_of(call)->service.jobs, call->exchange->loop);
}

struct lt_inventory;

/* Says in an LT_DEPLOYMENT_ADD what it adds, with copies in `arena`. `deployer` may be NULL. */
void lt_deployment_fill(struct lt_arena *arena, struct lt_deployment_action *add, const struct lt_inventory *inventory,
                        const char *deployer, int64_t now);

const struct lt_endpoint *lt_management_endpoint(struct lt_arena *arena, struct lt_management *management);

#endif
