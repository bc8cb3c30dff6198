/* Other people's contracts, which an app serves: one for each services/NAME.yaml. A service lives in its app's arena,
 * and does not change once the app is loaded. */
#ifndef LT_SERVICES_SERVICE_H
#define LT_SERVICES_SERVICE_H

#include <stdatomic.h>

#include "auth/rights.h"
#include "contract/contract.h"
#include "message/reliable/terms.h"

struct lt_app;
struct lt_backend;
struct lt_documents;
struct lt_host;
struct lt_jobs;

struct lt_service {
    struct lt_app *app;
    const char *name;
    struct lt_place place;
    const char *description; /* or NULL */
    const char **paths;      /* of its SOAP route; at least one */
    size_t path_count;
    const struct lt_contract *contract;
    struct lt_documents *documents;
    const struct lt_value *executors;    /* its `allow.execute`, or NULL */
    const struct lt_policy *policy;      /* or NULL */
    const char *json_name;               /* under which its JSON routes can have a policy of their own */
    const struct lt_policy *json_policy; /* or NULL */
    struct lt_reliable_terms reliable;
    const struct lt_backend **named;    /* by the index of an operation; NULL where `operations` does not name it */
    const struct lt_backend *rest;      /* or NULL */
    const struct lt_backend **backends; /* all of those */
    size_t backend_count;
};

/* Adds an empty service to the app. Its policies and its terms are set next. */
struct lt_service *lt_service_add(struct lt_app *app, const char *name, struct lt_place place);

/* Reads its file, after the app's tasks. `reserved` has the names of the server's own routes, with a space between each
 * two. After a mistake it may have no contract. */
void lt_service_read(struct lt_reader *reader, const struct lt_node *node, struct lt_service *service,
                     const char *reserved);

/* The part of that which follows the contract: `operations`, and the backend of the rest. */
void lt_service_read_backends(struct lt_reader *reader, const struct lt_node *node, struct lt_service *service);

/* `{key: value}`, as if a file had it. */
const struct lt_node *lt_backend_node(struct lt_arena *arena, const char *key, const struct lt_node *value);

/* Whether a path is well-formed, and not the server's own (paths.c). */
bool lt_service_path_is_free(const char *path, const char *reserved);

/* Reads `path`, which may be NULL, and reports those that are taken (paths.c). */
void lt_service_read_paths(struct lt_reader *reader, const struct lt_node *node, struct lt_service *service,
                           const char *reserved);

/* The service whose SOAP route is `path`, or NULL. */
const struct lt_service *lt_service_at(const struct lt_app *app, const char *path);

/* The service that has `path` among its JSON routes, whose last level names the operation; or NULL. */
const struct lt_service *lt_service_above(const struct lt_app *app, const char *path);

/* NULL where nothing serves the operation. */
const struct lt_backend *lt_service_backend(const struct lt_service *service,
                                            const struct lt_contract_operation *operation);

/* The endpoint of one exchange, in whose arena it lives. It holds the service's app for that long (serve.c). */
const struct lt_endpoint *lt_service_endpoint(const struct lt_service *service, const struct lt_host *host,
                                              struct lt_jobs *jobs, atomic_int_fast64_t *buffered,
                                              struct lt_exchange *exchange, bool is_json);

#endif
