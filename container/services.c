/* The wiring of the contracts in an app's services/. They come and go with a reload, so their routes are the app's. */
#include "container/routes.h"
#include "services/backend.h"
#include "services/documents.h"
#include "services/openapi/openapi.h"
#include "workflow/service/invocation.h"

/* Only `security:` is enforced. */
static void warn_of_empty_promise(struct lt_reader *reader, const struct lt_service *service)
{
    const unsigned guards = LT_TERM_USERNAME | LT_TERM_SIGNED_REQUEST | LT_TERM_ENCRYPTED_REQUEST;
    if (service->policy && service->policy->requirements)
        return;
    for (size_t i = 0; i < service->contract->operation_count; i++) {
        const struct lt_contract_operation *operation = &service->contract->operations[i];
        const struct lt_backend *backend = lt_service_backend(service, operation);
        if (backend && lt_backend_task(backend) && operation->offer.count &&
            operation->offer.alternatives[0].asked & guards) {
            lt_warning(reader, service->place,
                       "the WSDL's policy asks callers for WS-Security, and nothing checks that: lather.yaml requires "
                       "no `security` of this service");
            return;
        }
    }
}

void lt_services_read(struct lt_reader *reader, const struct lt_node *manifest, struct lt_app *app,
                      const struct lt_settings *settings)
{
    size_t count;
    const struct lt_definition *definitions = lt_definitions_read(reader, "services", &count);
    for (size_t i = 0; i < count; i++) {
        struct lt_service *service = lt_service_add(app, definitions[i].name, definitions[i].place);
        service->policy = lt_policy_of(&app->policies, service->name);
        service->json_policy = lt_app_policy(app, service->json_name, service->name);
        service->reliable =
            lt_reliable_terms_read(reader, lt_node_get(manifest, "reliable"), &settings->reliable, service->name);
        if (definitions[i].node)
            lt_service_read(reader, definitions[i].node, service, LT_RESERVED_NAMES);
        if (service->contract)
            warn_of_empty_promise(reader, service);
    }
}

struct description {
    struct lt_work work;
    struct lt_exchange *exchange;
    struct lt_openapi_subject subject;
};

static void describe(struct lt_work *work)
{
    struct description *description = LT_CONTAINER(work, struct description, work);
    lt_openapi_write(&description->exchange->out.wire.body, &description->subject);
}

static void described(struct lt_work *work)
{
    struct lt_exchange *exchange = LT_CONTAINER(work, struct description, work)->exchange;
    exchange->out.content_type = "application/json";
    lt_exchange_resume(exchange, LT_NEXT);
}

/* That of a large contract has megabytes, so it is written on the pool. */
enum lt_move lt_serve_openapi(void *server, struct lt_exchange *exchange)
{
    const struct lt_server *own = server;
    const struct lt_app *app = lt_exchange_app(own->jobs, exchange);
    struct description *description = LT_NEW(exchange->arena, struct description);
    *description = (struct description){{describe, described, exchange->loop},
                                        exchange,
                                        {app, lt_public_root(own, exchange), lt_app_policy(app, "tasks-json", "tasks"),
                                         lt_app_policy(app, "jobs-json", "jobs")}};
    lt_pool_submit(own->parsers, &description->work);
    return LT_SUSPEND;
}

static enum lt_move serve_document(void *server, struct lt_exchange *exchange)
{
    const struct lt_app *app = lt_jobs_app(((const struct lt_server *)server)->jobs, exchange->loop);
    const struct lt_service *service = lt_service_at(app, exchange->in.wire.path);
    if (!service)
        return lt_fault(exchange, LT_NOT_FOUND, "the service has just been removed");
    exchange->out.content_type = "text/xml; charset=utf-8";
    return lt_documents_write(&exchange->out.wire.body, service->documents, exchange->in.wire.query,
                              lt_requested_address(server, exchange), &exchange->error)
               ? LT_NEXT
               : LT_FAULT;
}

static const struct lt_endpoint *describer(struct lt_server *server, struct lt_exchange *exchange)
{
    struct lt_endpoint *endpoint = LT_NEW(exchange->arena, struct lt_endpoint);
    *endpoint = (struct lt_endpoint){serve_document, server};
    return endpoint;
}

static void refuse_method(struct lt_exchange *exchange, const struct lt_service *service, bool is_json)
{
    lt_wire_add(exchange->arena, &exchange->out.wire, "Allow", "POST");
    if (is_json)
        lt_error_set(&exchange->error, LT_METHOD_NOT_ALLOWED, "the operations of %s take POST", service->name);
    else
        lt_error_set(&exchange->error, LT_METHOD_NOT_ALLOWED, "%s takes SOAP by POST; its contract is at %s?wsdl",
                     service->paths[0], service->paths[0]);
}

const struct lt_endpoint *lt_route_to_service(struct lt_server *server, struct lt_exchange *exchange)
{
    const struct lt_app *app = lt_jobs_app(server->jobs, exchange->loop);
    const struct lt_wire *wire = &exchange->in.wire;
    const struct lt_service *service = lt_service_at(app, wire->path);
    bool is_json = !service;
    if (!service && !(service = lt_service_above(app, wire->path)))
        return NULL;
    bool is_get = lt_same(wire->method, "GET") || lt_same(wire->method, "HEAD");
    if (is_get && !is_json && lt_documents_are_asked_for(wire->query))
        return describer(server, exchange);
    if (is_get && lt_same(wire->path, "/"))
        return NULL;
    const struct lt_endpoint *endpoint =
        lt_service_endpoint(service, &server->host, server->jobs, &server->occupancy.buffered, exchange, is_json);
    exchange->service = service->name;
    exchange->reliable = &service->reliable;
    lt_route_guard(server, exchange, is_json ? service->json_name : service->name, service->name);
    lt_guard_loopback(server, exchange, false);
    if (!exchange->error.kind && !lt_same(wire->method, "POST"))
        refuse_method(exchange, service, is_json);
    return endpoint;
}
