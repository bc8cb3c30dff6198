/* Other people's contracts, which an app serves: one for each services/NAME.yaml. A service lives in its app's arena,
 * and does not change once the app is loaded. */
#ifndef LT_SERVICES_SERVICE_H
#define LT_SERVICES_SERVICE_H

#include "auth/rights.h"
#include "contract/contract.h"
#include "message/reliable/terms.h"

struct lt_app;
struct lt_backend;
struct lt_definition;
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
    const char *location; /* of its WSDL, as the file gives it */
    const struct lt_contract *contract;
    struct lt_documents *documents;
    const struct lt_value *executors;   /* its `allow.execute`, or NULL */
    struct lt_reliable_terms reliable;  /* the container sets them */
    const struct lt_backend **named;    /* by the index of an operation; NULL where `operations` does not name it */
    const struct lt_backend *rest;      /* or NULL */
    const struct lt_backend **backends; /* all of those */
    size_t backend_count;
};

/* Reads services/, after the tasks. `reserved` has the names of the server's own routes, with a space between each two.
 * A service with a mistake has no contract. */
void lt_services_read(struct lt_reader *reader, struct lt_app *app, const char *reserved);

/* Adds one service, as if `definition` were such a file. */
struct lt_service *lt_service_read(struct lt_reader *reader, struct lt_app *app, const struct lt_definition *definition,
                                   const char *reserved);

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
                                              struct lt_jobs *jobs, struct lt_exchange *exchange, bool is_json);

#endif
