#include "base/config/types.h"
#include "client/soap/loading.h"
#include "components/remote/address.h"
#include "components/soap/soap.h"
#include "contract/messages.h"
#include "message/policy.h"

/* The type as a record, which it is already unless `*is_bare`. */
static const struct lt_type *record_of(struct lt_arena *arena, const struct lt_type *type, bool *is_bare)
{
    *is_bare = lt_type_required(type)->kind != LT_TYPE_RECORD;
    if (!*is_bare)
        return lt_type_required(type);
    struct lt_type *record = lt_type_record_new(arena);
    lt_type_set_field(arena, record, LT_SOAP_VALUE, type);
    return record;
}

/* The app's own inputs come beside the schema's, or in place of those with the same names. */
static void set_types(struct lt_arena *arena, struct lt_method *method, const struct lt_type *declared)
{
    struct lt_soap_method *soap = method->settings;
    soap->body = record_of(arena, lt_body_type(arena, &soap->operation->request), &soap->has_bare_input);
    const struct lt_type *const sources[] = {soap->body, declared};
    struct lt_type *inputs = lt_type_record_new(arena);
    for (size_t source = 0; source < LT_COUNT(sources) && sources[source]; source++)
        for (size_t i = 0; i < sources[source]->field_count; i++) {
            const struct lt_field *field = &sources[source]->fields[i];
            *lt_type_set_field(arena, inputs, field->name, field->type) = *field;
        }
    method->inputs = inputs;
    const struct lt_type *outputs =
        record_of(arena, lt_message_type(arena, &soap->operation->reply), &soap->has_bare_output);
    method->outputs = method->outputs ? method->outputs : outputs;
}

static void check_address(struct lt_reader *reader, const struct lt_node *node, const struct lt_soap_method *soap)
{
    if (!soap->endpoint && (!soap->operation->address || !lt_is_url(soap->operation->address)))
        lt_mistake(reader, node->place, "\"endpoint\" is missing, and the WSDL gives no http or https address");
}

/* An acknowledgement settles a call as a reply does, and one that comes alone is not verified. */
static void check_acks_to(struct lt_reader *reader, const struct lt_node *component, const struct lt_soap_method *soap)
{
    const struct lt_policy *policy = soap->agreement.policy;
    if (soap->reliability.acks_to && policy && policy->reply_requirements & LT_REQUIRE_SIGNATURE)
        lt_mistake(reader, lt_node_get(lt_node_get(component, "reliable"), "acks_to")->place,
                   "acks_to: the replies of %s must be signed, and what comes to that address is not verified; "
                   "leave it out",
                   soap->operation->name);
}

/* Operations mostly have the same policy, and then share the keys. */
static void read_security(struct lt_reader *reader, struct lt_soap_settings *settings, struct lt_soap_method *soap)
{
    const struct lt_node *node = lt_node_get(settings->node, "security");
    struct lt_client_settings given = {node, (node ? node : settings->node)->place, &settings->access};
    const struct lt_soap_method *last = settings->last_read;
    bool is_alike = last && lt_offers_equal(last->operation->offer, soap->operation->offer);
    soap->agreement = is_alike ? last->agreement : lt_agreement_read(reader, &given, soap->operation);
    settings->last_read = soap;
}

static void read_operation(struct lt_reader *reader, const struct lt_node *node, struct lt_method *method,
                           const struct lt_contract_operation *operation, const struct lt_type *declared)
{
    struct lt_soap_settings *settings = method->component->settings;
    struct lt_soap_method *soap = LT_NEW(reader->arena, struct lt_soap_method);
    method->settings = soap;
    soap->operation = operation;
    set_types(reader->arena, method, declared);
    struct lt_reading reading = lt_setting_reading(reader, method);
    soap->endpoint = lt_address_read(&reading, lt_peer_setting(settings->node, node, "endpoint"));
    check_address(reader, node, soap);
    read_security(reader, settings, soap);
    soap->reliability =
        lt_reliability_read(reader, lt_node_get(settings->node, "reliable"), lt_offer_reliability(operation->offer));
    check_acks_to(reader, settings->node, soap);
    method->rejoins = soap->reliability.version != NULL;
    soap->headers = lt_peer_read_headers(&reading, settings->node, node);
    lt_soap_read_blocks(&reading, settings->node, settings->contract, soap);
    if (node != settings->node)
        lt_soap_read_blocks(&reading, node, settings->contract, soap);
    soap->is_idempotent = lt_read_boolean(reader, lt_node_get(node, "idempotent"), false);
}

/* The settings are read anew for each operation, and their mistakes are reported for the first that has any. */
static void read_all_operations(struct lt_reader *reader, const struct lt_node *node, struct lt_component *component)
{
    const struct lt_soap_settings *settings = component->settings;
    const struct lt_contract *contract = settings->contract;
    const struct lt_type *declared = lt_read_fields(reader, lt_node_get(node, "inputs"));
    if (lt_node_get(node, "outputs"))
        lt_mistake(reader, lt_node_get(node, "outputs")->key->place,
                   "outputs are those of each operation; to declare them, name one with `operation`");
    struct lt_error error = {.arena = reader->arena};
    bool has_failed = false;
    for (size_t i = 0; i < contract->operation_count; i++) {
        const struct lt_contract_operation *operation = &contract->operations[i];
        if (lt_contract_find(contract, operation->name, settings->version, &error) != operation)
            continue;
        size_t known_mistakes = reader->mistake_count;
        read_operation(reader, node, lt_component_add_method(reader->arena, component, operation->name), operation,
                       declared);
        if (has_failed)
            reader->mistake_count = known_mistakes;
        for (size_t j = known_mistakes; j < reader->mistake_count; j++)
            has_failed |= !reader->mistakes[j].is_warning;
    }
    if (!component->method_count)
        lt_mistake(reader, lt_node_get(node, "wsdl")->place, "wsdl: no operation can be called: %s", error.reason);
}

void lt_soap_read(struct lt_reader *reader, const struct lt_node *node, struct lt_component *component)
{
    static const struct lt_soap_version *const versions[] = {NULL, &lt_soap_11, &lt_soap_12};
    struct lt_soap_settings *settings = LT_NEW(reader->arena, struct lt_soap_settings);
    component->settings = settings;
    component->takes_blobs = true;
    settings->node = node;
    settings->version = versions[1 + lt_read_choice(reader, lt_node_get(node, "soap"), "1.1 1.2", -1)];
    settings->addressing_ns = lt_read_boolean(reader, lt_node_get(node, "addressing"), false) ? LT_NS_ADDRESSING : NULL;
    settings->packaging =
        (enum lt_packaging)(1 + lt_read_choice(reader, lt_node_get(node, "attachments"), LT_PACKAGING_NAMES, -1));
    settings->passing = lt_read_choice(reader, lt_node_get(node, "context"), "none reference value", LT_PASS_BY_VALUE);
    settings->access = lt_access_read(reader, node);
    settings->contract = lt_contract_load_for_app(reader, lt_read_required(reader, node, "wsdl"), &settings->access);
    settings->contract = lt_contract_read_port(reader, lt_node_get(node, "port"), settings->contract);
    if (settings->contract && !lt_node_get(node, "operation") && !lt_node_get(node, "methods"))
        read_all_operations(reader, node, component);
}

void lt_soap_read_method(struct lt_reader *reader, const struct lt_node *node, struct lt_method *method)
{
    const struct lt_soap_settings *settings = method->component->settings;
    const struct lt_node *given = lt_node_get(node, "operation");
    const char *name = lt_read_string(reader, given, method->name);
    struct lt_error error = {.arena = reader->arena};
    const struct lt_contract_operation *operation =
        settings->contract && name ? lt_contract_find(settings->contract, name, settings->version, &error) : NULL;
    if (operation) {
        read_operation(reader, node, method, operation, method->inputs);
        return;
    }
    if (error.kind)
        lt_mistake(reader, (given ? given : node)->place, "%s", error.reason);
    else if (given && lt_node_is_null(given) && !name)
        lt_read_required(reader, node, "operation");
    /* So that its callers add no mistakes of their own. */
    method->inputs = method->outputs = lt_type_builtin(LT_TYPE_ANY);
}
