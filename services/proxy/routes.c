/* Routing by content. A name is made only if a condition reads it, so a request is decoded only for its fields. */
#include "contract/messages.h"
#include "services/proxy/proxy.h"
#include "workflow/formula.h"
#include "workflow/service/invocation.h"

const struct lt_type *lt_route_fields(struct lt_arena *arena, const struct lt_contract *contract,
                                      const struct lt_contract_operation *operation)
{
    const struct lt_type *any = lt_type_builtin(LT_TYPE_ANY);
    struct lt_type *fields = lt_type_record_new(arena);
    lt_type_set_field(arena, fields, LT_KEY_BODY, any);
    for (size_t i = 0; i < contract->operation_count; i++) {
        const struct lt_contract_operation *each = &contract->operations[i];
        if (each->obstacle || (operation && each != operation))
            continue;
        struct lt_arena *scratch = operation ? NULL : lt_arena_new();
        const struct lt_type *request = lt_type_required(lt_message_type(operation ? arena : scratch, &each->request));
        for (size_t j = 0; request->kind == LT_TYPE_RECORD && j < request->field_count; j++)
            lt_type_set_field(arena, fields, lt_arena_string(arena, request->fields[j].name),
                              operation ? request->fields[j].type : any);
        lt_arena_free(scratch);
    }
    return fields;
}

void lt_route_condition_read(struct lt_reader *reader, const struct lt_node *node, const struct lt_type *fields,
                             struct lt_proxy_route *route)
{
    if (!node)
        return;
    struct lt_arena *arena = reader->arena;
    struct lt_task *stand_in = LT_NEW(arena, struct lt_task);
    stand_in->inputs = stand_in->first_names = fields;
    struct lt_reading reading = lt_reading_start(reader, stand_in);
    struct lt_type *given = lt_type_record_new(arena);
    lt_type_set_field(arena, given, "operation", lt_type_optional(arena, lt_type_builtin(LT_TYPE_STRING)));
    lt_type_set_field(arena, given, "envelope", lt_type_builtin(LT_TYPE_XML));
    lt_type_set_field(arena, given, "request", lt_type_field(reading.given.variables, "request")->type);
    reading.given.variables = given;
    reading.unknown_name = "is no field of a request, nor $operation, $envelope or $request";
    route->condition = lt_formula_read_expression(&reading, node, lt_type_builtin(LT_TYPE_BOOLEAN));
    for (size_t i = 0; i < fields->field_count; i++)
        route->reads_fields |= lt_formula_reads(route->condition, fields->fields[i].name);
}

static bool wants(const struct lt_formula *condition, const struct lt_value *given, const char *name)
{
    return !lt_record_get(given, name) && lt_formula_reads(condition, name);
}

static bool make_names(struct lt_service_call *call, const struct lt_proxy_route *route, struct lt_value *given,
                       struct lt_scope *fields)
{
    struct lt_exchange *exchange = call->exchange;
    struct lt_arena *arena = exchange->arena;
    if (call->operation && wants(route->condition, given, "operation"))
        lt_record_add(arena, given, "operation", lt_value_string(arena, call->operation->name));
    if (wants(route->condition, given, "envelope"))
        lt_record_add(arena, given, "envelope", lt_xml_element_value(arena, call->envelope->body->parent));
    if (wants(route->condition, given, "request"))
        lt_record_add(arena, given, "request",
                      lt_exchange_request(exchange, &(struct lt_task){.reads_request = true}, NULL));
    if (!call->operation || !route->reads_fields || lt_record_get(given, LT_KEY_BODY))
        return true;
    const struct lt_value *request = lt_service_request(call);
    lt_record_add(arena, given, LT_KEY_BODY, request);
    if (request && request->kind == LT_RECORD)
        fields->variables = request;
    return request != NULL;
}

/* A condition that comes out unknown does not hold, as in a filter: it may be about another operation. */
bool lt_proxy_steer(struct lt_relay *relay)
{
    struct lt_proxy_visit *visit = LT_CONTAINER(relay, struct lt_proxy_visit, relay);
    struct lt_exchange *exchange = relay->call->exchange;
    struct lt_value given = lt_empty_record;
    struct lt_scope fields = {&(struct lt_scope){.variables = &given}, &lt_empty_record};
    struct lt_evaluation evaluation = {&relay->call->service->app->environment, &fields, exchange->arena,
                                       &exchange->error};
    const struct lt_type type = {LT_TYPE_OPTIONAL, .item = lt_type_builtin(LT_TYPE_BOOLEAN)};
    for (visit->route = visit->settings->routes; visit->route->condition; visit->route++) {
        const struct lt_formula *condition = visit->route->condition;
        const struct lt_value *holds;
        if (!make_names(relay->call, visit->route, &given, &fields))
            return false;
        if (!lt_formula_evaluate_as(condition, &type, &evaluation, &holds)) {
            lt_error_recast(&exchange->error, LT_EXPRESSION_FAILED);
            lt_error_locate(&exchange->error, "the route of %s in line %d", relay->call->service->name,
                            condition->place.line);
            return false;
        }
        if (!lt_value_is_null(holds) && holds->boolean)
            return true;
    }
    return true;
}
