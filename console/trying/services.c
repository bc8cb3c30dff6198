/* The server's SOAP services, their operations, and the making of requests to try them with. */
#include "base/identity.h"
#include "base/json.h"
#include "base/secrets.h"
#include "base/xml_writer.h"
#include "console/aside.h"
#include "console/resources.h"
#include "console/test_bed.h"
#include "console/trying/form.h"
#include "contract/example.h"
#include "contract/messages.h"
#include "message/addressing.h"

/* What an operation does not take is NULL. */
struct wish {
    const char *service;
    const char *binding;
    const char *operation;
    const char *input;
    bool has_addressing;
};

static struct management__SoapService wire_service(struct lt_arena *arena, const struct lt_soap_route *route)
{
    static const struct {
        unsigned requirement;
        char *name;
    } known[] = {{LT_REQUIRE_USERNAME, "username"},
                 {LT_REQUIRE_TIMESTAMP, "timestamp"},
                 {LT_REQUIRE_SIGNATURE, "signature"},
                 {LT_REQUIRE_ENCRYPTION, "encryption"}};
    struct management__SoapService service = {
        .name = (char *)route->name,
        .path = lt_stub_string(arena, route->path),
        .description = lt_stub_string(arena, route->description),
        .own = lt_wire_boolean(!route->contract),
        .requirement = LT_NEW_ARRAY(arena, char *, LT_COUNT(known)),
    };
    for (size_t i = 0; route->policy && i < LT_COUNT(known); i++)
        if (route->policy->requirements & known[i].requirement)
            service.requirement[service.__sizerequirement++] = known[i].name;
    return service;
}

enum lt_move lt_manage_list_services(struct lt_stub_call *call, const void *request)
{
    (void)request;
    const struct lt_management *management = call->self;
    struct lt_arena *arena = call->exchange->arena;
    size_t count = 0;
    const struct lt_soap_route *routes =
        management->test_bed->list(management->test_bed->server, lt_management_app(call), arena, &count);
    struct management__SoapService *services = LT_NEW_ARRAY(arena, struct management__SoapService, count);
    for (size_t i = 0; i < count; i++)
        services[i] = wire_service(arena, &routes[i]);
    return lt_stub_reply(call, &(struct _management__ListServicesResponse){(int)count, services});
}

/* It has its contract. One of the server's own is read afresh, so that none is kept for this. NULL on failure. */
static const struct lt_soap_route *find_route(const struct lt_aside *aside)
{
    const struct lt_test_bed *test_bed = aside->management->test_bed;
    struct lt_nearest nearest = {.wanted = ((const struct wish *)aside->wish)->service};
    size_t count = 0;
    struct lt_soap_route *routes = test_bed->list(test_bed->server, aside->app, aside->scratch, &count);
    for (struct lt_soap_route *route = routes; route < routes + count; route++) {
        lt_nearest_offer(&nearest, route->name);
        if (!lt_same(route->name, nearest.wanted))
            continue;
        if (!route->contract)
            route->contract = lt_contract_read(aside->scratch, &(struct lt_contract_source){route->wsdl}, aside->error);
        return route->contract ? route : NULL;
    }
    lt_error_set(aside->error, LT_NOT_FOUND, "there is no SOAP service %s%s",
                 lt_quote(aside->scratch, lt_text_of(nearest.wanted)), lt_nearest_hint(aside->scratch, &nearest));
    return NULL;
}

/* Takes NULL, and is NULL on failure. */
static const struct lt_contract_operation *find_operation(const struct lt_aside *aside,
                                                          const struct lt_soap_route *route)
{
    const struct wish *wish = aside->wish;
    if (!route || !wish->binding)
        return route ? lt_contract_find(route->contract, wish->operation, NULL, aside->error) : NULL;
    for (size_t i = 0; i < route->contract->operation_count; i++) {
        const struct lt_contract_operation *operation = &route->contract->operations[i];
        if (!lt_same(operation->name, wish->operation) || !lt_same(operation->binding, wish->binding))
            continue;
        if (operation->obstacle)
            lt_error_set(aside->error, LT_INVALID_INPUT, "%s cannot be used: %s", operation->name, operation->obstacle);
        return operation->obstacle ? NULL : operation;
    }
    lt_error_set(aside->error, LT_NOT_FOUND, "%s has no operation %s in a binding %s", route->name,
                 lt_quote(aside->scratch, lt_text_of(wish->operation)),
                 lt_quote(aside->scratch, lt_text_of(wish->binding)));
    return NULL;
}

static const struct lt_task *task_behind(const struct lt_aside *aside, const struct lt_soap_route *route,
                                         const struct lt_contract_operation *operation)
{
    return route->contract == aside->app->contract ? lt_app_task(aside->app, operation->name, NULL) : NULL;
}

static struct management__SoapOperation wire_operation(const struct lt_aside *aside, const struct lt_soap_route *route,
                                                       const struct lt_contract_operation *operation)
{
    const struct lt_task *task = task_behind(aside, route, operation);
    return (struct management__SoapOperation){
        .name = (char *)operation->name,
        .binding = (char *)operation->binding,
        .soapVersion = (char *)operation->soap->name,
        .description = lt_stub_string(aside->scratch, task ? task->description : operation->description),
        .oneWay = lt_wire_boolean(operation->is_one_way),
        .obstacle = lt_stub_string(aside->scratch, operation->obstacle),
    };
}

static enum lt_move list_operations(const struct lt_aside *aside)
{
    const struct lt_soap_route *route = find_route(aside);
    if (!route)
        return LT_FAULT;
    size_t count = route->contract->operation_count;
    struct management__SoapOperation *all = LT_NEW_ARRAY(aside->scratch, struct management__SoapOperation, count);
    for (size_t i = 0; i < count; i++)
        all[i] = wire_operation(aside, route, &route->contract->operations[i]);
    return lt_stub_reply(aside->call, &(struct _management__ListOperationsResponse){(int)count, all});
}

static char *shown_json(struct lt_arena *arena, const struct lt_value *value)
{
    return value ? (char *)lt_mask_settings(arena, lt_wire_json(arena, value)) : NULL;
}

static enum lt_move get_operation(const struct lt_aside *aside)
{
    struct lt_arena *arena = aside->scratch;
    const struct lt_soap_route *route = find_route(aside);
    const struct lt_contract_operation *operation = find_operation(aside, route);
    if (!operation)
        return LT_FAULT;
    struct management__SoapOperation wired = wire_operation(aside, route, operation);
    const struct lt_value *example = lt_message_example(arena, &operation->request, &(struct lt_error){arena});
    return lt_stub_reply(
        aside->call,
        &(struct _management__GetOperationResponse){
            &wired, shown_json(arena, lt_form_of(arena, &operation->request, task_behind(aside, route, operation))),
            shown_json(arena, example ? lt_form_value(arena, example) : NULL)});
}

static void add_addressing(const struct lt_aside *aside, const struct lt_soap_route *route,
                           const struct lt_contract_operation *operation, struct lt_buffer *blocks)
{
    const struct lt_addressing_version *version =
        lt_addressing_version_of(operation->addressing_ns ? operation->addressing_ns : LT_NS_ADDRESSING);
    const char *id = lt_uuid(aside->scratch, lt_clock_now(aside->management->service.environment->clock));
    struct lt_xml_writer writer = {.out = blocks};
    lt_addressing_add(&writer, version, "wsa:Action", operation->action ? operation->action : operation->name);
    lt_addressing_add(&writer, version, "wsa:MessageID", lt_arena_format(aside->scratch, "urn:uuid:%s", id));
    if (!version->needs_destination)
        return;
    lt_addressing_add(&writer, version, "wsa:To", route->path);
    lt_addressing_start(&writer, version, "wsa:ReplyTo");
    lt_xml_add_element(&writer, "wsa:Address", version->anonymous);
    lt_xml_end(&writer, "wsa:ReplyTo");
}

static enum lt_move write_envelope(const struct lt_aside *aside)
{
    const struct wish *wish = aside->wish;
    const struct lt_limits *limits = aside->management->service.environment->limits;
    const struct lt_soap_route *route = find_route(aside);
    const struct lt_contract_operation *operation = find_operation(aside, route);
    const struct lt_value *input =
        operation ? lt_json_read(aside->scratch, lt_text_of(wish->input), limits, aside->error) : NULL;
    struct lt_outbound out = {0};
    struct lt_buffer envelope = {0};
    if (input && lt_message_encode(&out, &operation->request, operation->soap, input, limits, aside->error)) {
        if (wish->has_addressing || operation->addressing_ns)
            add_addressing(aside, route, operation, &out.blocks);
        lt_envelope_write(&envelope, operation->soap, lt_buffer_text(&out.blocks), lt_buffer_text(&out.payload));
    }
    lt_buffer_free(&out.blocks);
    lt_buffer_free(&out.payload);
    if (!operation || !envelope.size)
        return LT_FAULT;
    return lt_stub_reply(aside->call, &(struct _management__WriteEnvelopeResponse){
                                          (char *)route->path, (char *)operation->action,
                                          (char *)lt_buffer_finish(&envelope, aside->scratch).data});
}

static enum lt_move begin(struct lt_stub_call *call, enum lt_move (*serve)(const struct lt_aside *aside),
                          struct wish wish)
{
    struct lt_arena *arena = call->exchange->arena;
    wish =
        (struct wish){lt_arena_string(arena, wish.service), lt_arena_string(arena, wish.binding),
                      lt_arena_string(arena, wish.operation), lt_arena_string(arena, wish.input), wish.has_addressing};
    return lt_serve_aside(call, serve, &wish, sizeof wish);
}

enum lt_move lt_manage_list_operations(struct lt_stub_call *call, const void *request)
{
    return begin(call, list_operations, (struct wish){((const struct _management__ListOperations *)request)->service});
}

enum lt_move lt_manage_get_operation(struct lt_stub_call *call, const void *request)
{
    const struct _management__GetOperation *given = request;
    return begin(call, get_operation, (struct wish){given->service, given->binding, given->name});
}

enum lt_move lt_manage_write_envelope(struct lt_stub_call *call, const void *request)
{
    const struct _management__WriteEnvelope *given = request;
    if (strlen(given->input) > LT_LARGEST_TRIAL)
        return lt_fault(call->exchange, LT_LIMIT_EXCEEDED, "the input of a trial can have 1 MiB at most");
    return begin(call, write_envelope,
                 (struct wish){given->service, given->binding, given->operation, given->input,
                               given->addressing && *given->addressing == lt_wire_boolean(true)});
}
