/* The service through which workers take and answer the calls of `worker` components: wsdl/workers.wsdl, and the same
 * in JSON. */
#ifndef LT_COMPONENTS_WORKER_BINDING_H
#define LT_COMPONENTS_WORKER_BINDING_H

#include "message/exchange.h"
#include "workflow/jobs.h"

struct lt_attendance;
struct lt_workers;

/* It lives in `arena`, as does the SOAP endpoint; the rest outlives it. `attendance` may be NULL. */
struct lt_workers *lt_workers_new(struct lt_arena *arena, const struct lt_host *host, struct lt_jobs *jobs,
                                  const struct lt_environment *environment, struct lt_attendance *attendance);

/* For the paths below /workers/. */
struct lt_endpoint lt_workers_web_endpoint(struct lt_workers *workers);

const struct lt_endpoint *lt_workers_soap_endpoint(struct lt_arena *arena, struct lt_workers *workers);
struct lt_text lt_workers_wsdl(void);

#endif
