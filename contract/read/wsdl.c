/* Reads a WSDL's SOAP bindings, with their ports, port types and messages, as a contract's operations. */
#include "contract/read/reading.h"

/* A SOAP binding while its operations are read. */
struct binding {
    struct lt_wsdl_reading *reading;
    struct lt_site site;
    const struct lt_definition *port_type;
    const char *extension_ns;
    struct lt_contract_operation shared; /* what all of its operations have */
};

static struct lt_message_site site_of(const struct binding *binding, const xmlNode *declared, const xmlNode *bound)
{
    return (struct lt_message_site){lt_site_at(binding->port_type->site, declared), lt_site_at(binding->site, bound),
                                    binding->extension_ns};
}

static void read_faults(const struct binding *binding, const xmlNode *declared, const xmlNode *bound,
                        struct lt_contract_operation *operation)
{
    struct lt_wsdl_reading *reading = binding->reading;
    LT_EACH_ELEMENT (fault, declared) {
        if (!lt_xml_is(fault, LT_NS_WSDL, "fault"))
            continue;
        const char *action = lt_read_action(reading, binding->port_type, fault);
        /* An operation's faults are all literal or all encoded, so the first that is bound speaks for them. */
        struct lt_message_site site = site_of(binding, fault, lt_xml_child(bound, LT_NS_WSDL, "fault"));
        lt_read_fault(reading, &site, action, operation);
        if (!operation->fault_action)
            operation->fault_action = action;
    }
}

static void read_style(const struct binding *binding, const xmlNode *bound, struct lt_contract_operation *operation)
{
    const xmlNode *extension = lt_xml_child(bound, binding->extension_ns, "operation");
    const char *style = extension ? lt_xml_attribute(extension, NULL, "style") : NULL;
    if (style)
        operation->is_rpc = lt_same(style, "rpc");
}

static void read_request_action(const struct binding *binding, const xmlNode *bound, const xmlNode *input,
                                struct lt_contract_operation *operation)
{
    struct lt_wsdl_reading *reading = binding->reading;
    const xmlNode *extension = lt_xml_child(bound, binding->extension_ns, "operation");
    const char *action = extension ? lt_xml_attribute(extension, NULL, "soapAction") : NULL;
    const char *stated = lt_read_stated_action(reading, input);
    if (action && *action && !(stated && operation->addressing_ns))
        operation->action = lt_arena_string(reading->arena, action);
    else
        operation->action = operation->addressing_ns ? lt_read_action(reading, binding->port_type, input) : stated;
}

/* An overloaded operation is told from its namesakes by the name of its input (WSDL 1.1 §2.5). */
static struct lt_symbol operation_symbol(const struct lt_definition *port_type, const xmlNode *operation, bool is_exact)
{
    const xmlNode *input = is_exact ? lt_xml_child(operation, LT_NS_WSDL, "input") : NULL;
    const char *name = lt_xml_attribute(operation, NULL, "name");
    return (struct lt_symbol){
        LT_SYMBOL_OPERATION, {input ? lt_xml_attribute(input, NULL, "name") : NULL, name ? name : ""}, port_type};
}

static void index_operations(struct lt_wsdl_reading *reading, const struct lt_definition *port_type)
{
    LT_EACH_ELEMENT (operation, port_type->site.node) {
        if (!lt_xml_is(operation, LT_NS_WSDL, "operation"))
            continue;
        lt_names_add(reading->definitions, operation_symbol(port_type, operation, true), operation);
        lt_names_add(reading->definitions, operation_symbol(port_type, operation, false), operation);
    }
}

/* WS-Policy Attachment 1.5 §4.1. A fault is held to the policy of the reply. */
static void read_policies(const struct binding *binding, const xmlNode *declared, const xmlNode *bound,
                          struct lt_policy_offer *offer)
{
    static const struct {
        const char *local;
        unsigned messages;
    } directions[] = {{"input", LT_OF_REQUEST}, {"output", LT_OF_REPLY}};
    struct lt_wsdl_reading *reading = binding->reading;
    lt_read_policies(reading, lt_site_at(binding->site, bound), LT_OF_BOTH, offer);
    lt_read_policies(reading, lt_site_at(binding->port_type->site, declared), LT_OF_BOTH, offer);
    for (size_t i = 0; i < LT_COUNT(directions); i++) {
        const char *local = directions[i].local;
        struct lt_site use = lt_site_at(binding->port_type->site, lt_xml_child(declared, LT_NS_WSDL, local));
        const char *name = use.node ? lt_site_get(use, "message") : NULL;
        const struct lt_definition *message = name ? lt_reading_look_up(reading, use, LT_SYMBOL_MESSAGE, name) : NULL;
        lt_read_policies(reading, lt_site_at(binding->site, lt_xml_child(bound, LT_NS_WSDL, local)),
                         directions[i].messages, offer);
        lt_read_policies(reading, use, directions[i].messages, offer);
        if (message)
            lt_read_policies(reading, message->site, directions[i].messages, offer);
    }
}

static void read_operation(const struct binding *binding, const xmlNode *bound, struct lt_contract *contract)
{
    struct lt_wsdl_reading *reading = binding->reading;
    struct lt_site site = lt_site_at(binding->site, bound);
    const char *name = lt_reading_require(reading, site, "name");
    const xmlNode *declared = lt_names_find(reading->definitions, operation_symbol(binding->port_type, bound, true));
    if (!declared)
        declared = lt_names_find(reading->definitions, operation_symbol(binding->port_type, bound, false));
    if (!declared)
        lt_reading_fail(reading, site, "the port type %s has no operation %s", binding->port_type->name.local,
                        lt_quote(reading->scratch, lt_text_of(name)));
    /* One without an input is a notification, which nobody can call. */
    const xmlNode *input = lt_xml_child(declared, LT_NS_WSDL, "input");
    if (!declared || !input || reading->has_failed)
        return;
    const xmlNode *output = lt_xml_child(declared, LT_NS_WSDL, "output");

    struct lt_contract_operation *operation = LT_PUSH(reading->arena, contract->operations, contract->operation_count);
    *operation = binding->shared;
    operation->name = name;
    operation->description = lt_xml_token(reading->arena, lt_xml_child(declared, LT_NS_WSDL, "documentation"));
    operation->is_one_way = !output;
    read_style(binding, bound, operation);
    struct lt_message_site request = site_of(binding, input, lt_xml_child(bound, LT_NS_WSDL, "input"));
    struct lt_message_site reply = site_of(binding, output, lt_xml_child(bound, LT_NS_WSDL, "output"));
    lt_read_message(reading, &request, operation, &operation->request);
    operation->reply = (struct lt_bound_message){.operation = name, .is_reply = true};
    if (output) {
        lt_read_message(reading, &reply, operation, &operation->reply);
        operation->reply_action = lt_read_action(reading, binding->port_type, output);
    }
    read_request_action(binding, bound, input, operation);
    read_faults(binding, declared, bound, operation);
    read_policies(binding, declared, bound, &operation->offer);
    operation->input = operation->request.body;
    operation->output = operation->reply.body;
}

static void read_port(struct binding *binding, const struct lt_site *port)
{
    struct lt_wsdl_reading *reading = binding->reading;
    const xmlNode *address = lt_xml_child(port->node, binding->extension_ns, "address");
    if (address)
        binding->shared.address = lt_arena_string(reading->arena, lt_xml_attribute(address, NULL, "location"));
    lt_read_policies(reading, lt_site_at(*port, port->node->parent), LT_OF_BOTH, &binding->shared.offer);
    lt_read_policies(reading, *port, LT_OF_BOTH, &binding->shared.offer);
    if (!binding->shared.addressing_ns)
        binding->shared.addressing_ns = lt_read_required_addressing(reading, *port);
}

static const struct lt_soap_version *version_of(const struct lt_definition *binding)
{
    const struct lt_soap_version *const *soap = lt_soap_versions;
    while (*soap && !lt_xml_child(binding->site.node, (*soap)->binding_ns, "binding"))
        soap++;
    return *soap;
}

/* Adds the binding's operations as `port` has them, which may be NULL. */
static void read_binding(struct lt_wsdl_reading *reading, const struct lt_definition *definition,
                         const struct lt_site *port, struct lt_contract *contract)
{
    struct lt_site site = definition->site;
    const struct lt_soap_version *soap = version_of(definition);
    if (!soap)
        return;
    const xmlNode *extension = lt_xml_child(site.node, soap->binding_ns, "binding");
    struct binding binding = {
        .reading = reading,
        .site = site,
        .port_type = lt_reading_find(reading, site, LT_SYMBOL_PORT_TYPE, lt_site_get(site, "type")),
        .extension_ns = soap->binding_ns,
        .shared = {.binding = definition->name.local,
                   .soap = soap,
                   .addressing_ns = lt_read_required_addressing(reading, site),
                   .is_rpc = lt_same(lt_xml_attribute(extension, NULL, "style"), "rpc")},
    };
    lt_read_policies(reading, site, LT_OF_BOTH, &binding.shared.offer);
    if (binding.port_type)
        lt_read_policies(reading, binding.port_type->site, LT_OF_BOTH, &binding.shared.offer);
    if (port)
        read_port(&binding, port);
    LT_EACH_ELEMENT (operation, site.node)
        if (lt_reading_spend(reading, site, 1) && binding.port_type && lt_xml_is(operation, LT_NS_WSDL, "operation"))
            read_operation(&binding, operation, contract);
}

/* What a binding's definition keeps: its first port, and its place among the contract's operations. */
struct bound {
    struct lt_site port;
    size_t first;
    size_t count;
};

/* NULL for what is no port of a SOAP binding. Published contracts have ports of bindings that they lack. */
static struct lt_definition *binding_of(struct lt_wsdl_reading *reading, struct lt_site port)
{
    const char *reference = lt_xml_is(port.node, LT_NS_WSDL, "port") ? lt_site_get(port, "binding") : NULL;
    struct lt_definition *binding = reference ? lt_reading_look_up(reading, port, LT_SYMBOL_BINDING, reference) : NULL;
    return binding && version_of(binding) ? binding : NULL;
}

static void link_ports(struct lt_wsdl_reading *reading, struct lt_site service)
{
    LT_EACH_ELEMENT (node, service.node) {
        struct lt_definition *binding = binding_of(reading, lt_site_at(service, node));
        if (!binding || binding->built)
            continue;
        struct bound *bound = binding->built = LT_NEW(reading->scratch, struct bound);
        bound->port = lt_site_at(service, node);
    }
}

static void read_ports(struct lt_wsdl_reading *reading, const struct lt_definition *service,
                       struct lt_contract *contract)
{
    LT_EACH_ELEMENT (node, service->site.node) {
        struct lt_site site = lt_site_at(service->site, node);
        const struct lt_definition *binding = binding_of(reading, site);
        if (!binding)
            continue;
        const struct bound *bound = binding->built;
        struct lt_contract own = {0};
        if (bound->port.node != node)
            read_binding(reading, binding, &site, &own);
        else if (bound->count)
            own = (struct lt_contract){.operations = contract->operations + bound->first, bound->count};
        const char *name = lt_site_get(site, "name");
        *LT_PUSH(reading->arena, contract->ports, contract->port_count) = (struct lt_contract_port){
            .service = service->name.local,
            .name = name ? lt_arena_string(reading->arena, name) : binding->name.local,
            .binding = binding->name.local,
            .soap = version_of(binding),
            .address = own.operation_count ? own.operations->address : NULL,
            .operations = own.operations,
            .operation_count = own.operation_count,
        };
    }
}

static void read_operations(struct lt_wsdl_reading *reading, struct lt_contract *contract)
{
    for (size_t i = 0; i < reading->definition_count; i++) {
        const struct lt_definition *definition = reading->in_order[i];
        if (lt_xml_is(definition->site.node, LT_NS_WSDL, "service"))
            link_ports(reading, definition->site);
        else if (lt_xml_is(definition->site.node, LT_NS_WSDL, "portType"))
            index_operations(reading, definition);
    }
    for (size_t i = 0; i < reading->definition_count; i++) {
        if (!lt_xml_is(reading->in_order[i]->site.node, LT_NS_WSDL, "binding"))
            continue;
        struct bound *bound = reading->in_order[i]->built;
        size_t first = contract->operation_count;
        read_binding(reading, reading->in_order[i], bound ? &bound->port : NULL, contract);
        if (bound)
            *bound = (struct bound){bound->port, first, contract->operation_count - first};
    }
    for (size_t i = 0; i < reading->definition_count; i++)
        if (lt_xml_is(reading->in_order[i]->site.node, LT_NS_WSDL, "service"))
            read_ports(reading, reading->in_order[i], contract);
}

const struct lt_contract *lt_contract_read(struct lt_arena *arena, const struct lt_contract_source *source,
                                           struct lt_error *error)
{
    struct lt_wsdl_reading reading = {arena, lt_arena_new(), source, error, .schema = LT_NEW(arena, struct lt_schema)};
    struct lt_contract *contract = LT_NEW(arena, struct lt_contract);
    reading.held_for_free = lt_arena_held(arena);
    reading.definitions = lt_names_new(reading.scratch);
    contract->names = reading.schema->names = lt_names_new(arena);
    lt_define_builtins(&reading);
    contract->ns = lt_load_documents(&reading);
    lt_link_substitutes(&reading);
    read_operations(&reading, contract);
    lt_read_all_types(&reading);
    if (!reading.has_failed)
        lt_contract_index(contract, reading.scratch);
    lt_arena_free(reading.scratch);
    return reading.has_failed ? NULL : contract;
}
