/* What a worker can ask of the server, whichever form its messages have. */
#ifndef LT_COMPONENTS_WORKER_SERVICE_H
#define LT_COMPONENTS_WORKER_SERVICE_H

#include "components/worker/attendance.h"
#include "components/worker/binding.h"
#include "components/worker/offer.h"

struct lt_workers {
    const struct lt_host *host;
    struct lt_jobs *jobs;
    const struct lt_environment *environment;
    struct lt_attendance *attendance;
};

/* It and all that it points to live in the exchange's arena. */
struct lt_worker_request {
    const struct lt_workers *workers;
    struct lt_exchange *exchange;
    /* Writes the reply of a request that succeeded. */
    enum lt_move (*answer)(struct lt_worker_request *request);
    void *binding;

    const char *lease;     /* after a take, NULL when no work came */
    struct lt_offer offer; /* that the lease is for */
    const char *loss;      /* after a heartbeat, why the work is no longer the worker's; or NULL */
};

/* Each returns LT_FAULT or LT_SUSPEND. `worker` is the name that it gives itself, or NULL. */
enum lt_move lt_worker_take(struct lt_worker_request *request, const char *component, const char *worker,
                            int64_t timeout);
enum lt_move lt_worker_heartbeat(struct lt_worker_request *request);
enum lt_move lt_worker_release(struct lt_worker_request *request);
enum lt_move lt_worker_complete(struct lt_worker_request *request, const struct lt_value *outputs);

/* `fault` is a record of code, reason, detail and outcome. */
enum lt_move lt_worker_fail(struct lt_worker_request *request, const struct lt_value *fault);

/* `given` has a `version`, for its inventory, or a `piece`. */
enum lt_move lt_worker_fetch(struct lt_worker_request *request, const struct lt_value *given);

/* The method of the offer, or NULL for a component that has no `methods`. */
static inline const char *lt_offer_method(const struct lt_offer *offer)
{
    const char *dot = strchr(offer->label, '.');
    return dot ? dot + 1 : NULL;
}

/* A lease, as a worker sees it, is a receipt, this and the step's key. */
#define LT_LEASE_SEPARATOR '/'

#endif
