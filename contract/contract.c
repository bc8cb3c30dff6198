/* Finds a contract's operations: by name for a caller, and by a request's body or action for a server. */
#include "contract/contract.h"

#include "base/scalar.h"
#include "contract/schema.h"

enum {
    MOST_NAMES_SHOWN = 10
};

struct lt_name lt_contract_request_name(const struct lt_contract_operation *operation)
{
    const struct lt_element *body = operation->input;
    if (body && body->is_unwritten)
        body = body->type->fields[0]->element;
    return body ? body->name : (struct lt_name){0};
}

void lt_contract_index(struct lt_contract *contract, struct lt_arena *scratch)
{
    struct lt_names *lasts = lt_names_new(scratch);
    for (size_t i = 0; i < contract->operation_count; i++) {
        struct lt_contract_operation *operation = &contract->operations[i];
        struct lt_symbol symbol = {LT_SYMBOL_OPERATION, lt_contract_request_name(operation)};
        operation->alike = NULL;
        if (!symbol.name.local)
            continue;
        struct lt_contract_operation **last =
            lt_names_add(lasts, symbol, LT_NEW(scratch, struct lt_contract_operation *));
        if (*last)
            (*last)->alike = operation;
        else
            lt_names_add(contract->names, symbol, operation);
        *last = operation;
        /* A part may be any of an abstract element's substitutes. */
        const struct lt_schema_type *parts = operation->input->is_unwritten ? operation->input->type : NULL;
        for (size_t each = 1; parts && each < parts->field_count && !parts->fields[each]->least; each++)
            lt_names_add(contract->names, (struct lt_symbol){LT_SYMBOL_OPERATION, parts->fields[each]->element->name},
                         operation);
        /* Stacks disagree on the namespace of a wrapper for which the binding states none. */
        if (operation->is_rpc && !operation->request.ns)
            lt_names_add(contract->names, (struct lt_symbol){LT_SYMBOL_OPERATION, {.local = operation->name}},
                         operation);
    }
}

static const struct lt_contract_port *find_port(struct lt_arena *arena, const struct lt_contract *contract,
                                                const char *name)
{
    for (size_t i = 0; i < contract->port_count; i++) {
        const struct lt_contract_port *port = &contract->ports[i];
        if (lt_same(port->name, name) || lt_same(lt_arena_format(arena, "%s/%s", port->service, port->name), name))
            return port;
    }
    for (size_t i = 0; i < contract->port_count; i++)
        if (lt_same(contract->ports[i].service, name))
            return &contract->ports[i];
    return NULL;
}

const struct lt_contract *lt_contract_at_port(struct lt_arena *arena, const struct lt_contract *contract,
                                              const char *name, struct lt_error *error)
{
    const struct lt_contract_port *port = find_port(error->arena, contract, name);
    if (!port) {
        struct lt_buffer names = {0};
        for (size_t i = 0; i < contract->port_count && i < MOST_NAMES_SHOWN; i++)
            lt_buffer_format(&names, "%s%s/%s", i ? ", " : "expected one of: ", contract->ports[i].service,
                             contract->ports[i].name);
        lt_buffer_add_string(&names, contract->port_count > MOST_NAMES_SHOWN ? ", ..." : "");
        lt_error_set(error, LT_NOT_FOUND, "unknown port %s; %s", lt_quote(error->arena, lt_text_of(name)),
                     names.size ? lt_buffer_string(&names) : "the WSDL has none");
        lt_buffer_free(&names);
        return NULL;
    }
    struct lt_contract *narrowed = LT_NEW(arena, struct lt_contract);
    *narrowed = *contract;
    narrowed->operations = LT_NEW_ARRAY(arena, struct lt_contract_operation, port->operation_count + 1);
    for (narrowed->operation_count = 0; narrowed->operation_count < port->operation_count; narrowed->operation_count++)
        narrowed->operations[narrowed->operation_count] = port->operations[narrowed->operation_count];
    narrowed->ports = (struct lt_contract_port *)port;
    narrowed->port_count = 1;
    narrowed->names = lt_names_new(arena);
    lt_contract_index(narrowed, arena);
    return narrowed;
}

static const struct lt_contract_operation *usable(const struct lt_contract_operation *operation, struct lt_error *error)
{
    if (!operation->obstacle)
        return operation;
    lt_error_set(error, LT_INVALID_INPUT, "the operation %s %s", operation->name, operation->obstacle);
    return NULL;
}

static const char *name_of(const struct lt_contract_operation *operation, bool is_on_the_wire)
{
    return is_on_the_wire ? lt_contract_request_name(operation).local : operation->name;
}

/* The nearest name, or else those that the first binding has. */
static const char *hint_for(struct lt_arena *arena, const struct lt_contract *contract, const char *wanted,
                            bool is_on_the_wire)
{
    struct lt_nearest nearest = {.wanted = wanted};
    struct lt_buffer names = {0};
    size_t listed = 0;
    for (size_t i = 0; i < contract->operation_count; i++) {
        const char *name = name_of(&contract->operations[i], is_on_the_wire);
        if (!name)
            continue;
        lt_nearest_offer(&nearest, name);
        if (contract->operations[i].binding == contract->operations[0].binding && listed++ <= MOST_NAMES_SHOWN)
            lt_buffer_format(&names, "%s%s",
                             listed > 1 ? ", " : "; expected one of: ", listed > MOST_NAMES_SHOWN ? "..." : name);
    }
    const char *all = lt_buffer_finish(&names, arena).data;
    const char *hint = lt_nearest_hint(arena, &nearest);
    if (*hint)
        return hint;
    return contract->operation_count ? all : "; the service has none";
}

/* The overload that NAME_2, NAME_3 ... stands for, or NULL. */
static const struct lt_contract_operation *find_overload(const struct lt_contract *contract, const char *name,
                                                         const struct lt_soap_version *soap)
{
    const char *mark = strrchr(name, '_');
    int64_t number;
    if (!mark || !lt_parse_integer(lt_text_of(mark + 1), &number) || number < 2)
        return NULL;
    const char *binding = NULL;
    for (size_t i = 0; i < contract->operation_count; i++) {
        const struct lt_contract_operation *operation = &contract->operations[i];
        if (!lt_text_is((struct lt_text){name, (size_t)(mark - name)}, operation->name) ||
            (soap && operation->soap != soap) || (binding && operation->binding != binding))
            continue;
        binding = operation->binding;
        if (--number == 0)
            return operation;
    }
    return NULL;
}

/* A port for JMS or .NET's TCP often stands before one for HTTP. */
static int merit_of(const struct lt_contract_operation *operation)
{
    struct lt_text address = lt_text_of(operation->address ? operation->address : "");
    bool is_in_reach = lt_text_starts_with(address, "http") || lt_text_starts_with(address, "soap.");
    return 4 * !operation->obstacle + 2 * is_in_reach + (operation->address != NULL);
}

const struct lt_contract_operation *lt_contract_find(const struct lt_contract *contract, const char *name,
                                                     const struct lt_soap_version *soap, struct lt_error *error)
{
    const struct lt_contract_operation *best = NULL;
    bool is_in_another_version = false;
    for (size_t i = 0; i < contract->operation_count; i++) {
        const struct lt_contract_operation *operation = &contract->operations[i];
        if (!lt_same(operation->name, name))
            continue;
        if (soap && operation->soap != soap)
            is_in_another_version = true;
        else if (!best || merit_of(operation) > merit_of(best))
            best = operation;
    }
    if (best || (best = find_overload(contract, name, soap)))
        return usable(best, error);
    if (is_in_another_version)
        lt_error_set(error, LT_UNKNOWN_OPERATION, "the operation %s has no binding for SOAP %s", name, soap->name);
    else
        lt_error_set(error, LT_UNKNOWN_OPERATION, "unknown operation %s%s", lt_quote(error->arena, lt_text_of(name)),
                     hint_for(error->arena, contract, name, false));
    return NULL;
}

/* Operations often share one action, so one that takes an empty Body comes first. */
static const struct lt_contract_operation *dispatch_by_action(const struct lt_contract *contract, const char *action,
                                                              struct lt_error *error)
{
    bool has_action = action && *action;
    struct lt_nearest nearest = {.wanted = has_action ? action : ""};
    const struct lt_contract_operation *first = NULL;
    for (size_t i = 0; i < contract->operation_count; i++) {
        const struct lt_contract_operation *operation = &contract->operations[i];
        if (has_action && !lt_same(operation->action, action))
            continue;
        if (!lt_contract_request_name(operation).local)
            return usable(operation, error);
        first = first ? first : operation;
    }
    if (first && has_action)
        return usable(first, error);
    for (size_t i = 0; has_action && i < contract->operation_count; i++)
        if (contract->operations[i].action)
            lt_nearest_offer(&nearest, contract->operations[i].action);
    if (has_action)
        lt_error_set(error, LT_UNKNOWN_OPERATION, "the Body is empty, and no operation has the action %s%s",
                     lt_quote(error->arena, lt_text_of(action)), lt_nearest_hint(error->arena, &nearest));
    else
        lt_error_set(error, LT_UNKNOWN_OPERATION, "the Body is empty, and no action names an operation");
    return NULL;
}

static void explain_unknown(const struct lt_contract *contract, struct lt_name name, struct lt_error *error)
{
    const char *shown = lt_name_text(error->arena, name);
    for (size_t i = 0; i < contract->operation_count; i++) {
        struct lt_name known = lt_contract_request_name(&contract->operations[i]);
        if (!lt_same(known.local, name.local))
            continue;
        lt_error_set(error, LT_UNKNOWN_OPERATION, "unknown operation %s; %s is in %s%s", shown, known.local,
                     known.ns ? "the namespace " : "no namespace", known.ns ? known.ns : "");
        return;
    }
    lt_error_set(error, LT_UNKNOWN_OPERATION, "unknown operation %s%s", shown,
                 hint_for(error->arena, contract, name.local, true));
}

static bool has_parts_of(const struct lt_element *body, const xmlNode *payload)
{
    const xmlNode *child = body->is_unwritten ? payload : lt_xml_element_from(payload->children);
    for (size_t i = 0; i < body->type->field_count; i++, child = lt_xml_element_from(child->next))
        if (!child || !lt_same(lt_xml_local(child), body->type->fields[i]->element->name.local))
            return false;
    return !child;
}

/* Operations that take the same element are told apart by the action, then by their parts, and then by the version of
 * the envelope. */
static int fit_of(const struct lt_contract_operation *operation, const xmlNode *payload, const char *action)
{
    const struct lt_element *body = operation->input;
    return 4 * (action && lt_same(operation->action, action)) +
           2 * (!body->type->holds_parts || has_parts_of(body, payload)) +
           lt_xml_is(xmlDocGetRootElement(payload->doc), operation->soap->ns, "Envelope");
}

const struct lt_contract_operation *lt_contract_dispatch(const struct lt_contract *contract, const xmlNode *payload,
                                                         const char *action, struct lt_error *error)
{
    if (!payload)
        return dispatch_by_action(contract, action, error);
    const struct lt_contract_operation *first =
        lt_names_find(contract->names, (struct lt_symbol){LT_SYMBOL_OPERATION, lt_xml_name(payload)});
    if (!first) {
        explain_unknown(contract, lt_xml_name(payload), error);
        return NULL;
    }
    const struct lt_contract_operation *best = first;
    int best_fit = first->alike ? fit_of(first, payload, action) : 0;
    for (const struct lt_contract_operation *other = first->alike; other; other = other->alike) {
        int fit = fit_of(other, payload, action);
        best = fit > best_fit ? other : best;
        best_fit = fit > best_fit ? fit : best_fit;
    }
    return usable(best, error);
}
