/* The routes of the contracts in an app's services/. They come and go with a reload, so they are in no table. */
#include "container/routes/route.h"
#include "services/backend.h"
#include "services/documents.h"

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
    lt_guard_loopback(server, exchange);
    if (!exchange->error.kind && !lt_same(wire->method, "POST"))
        refuse_method(exchange, service, is_json);
    return endpoint;
}
