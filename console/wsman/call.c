#include "console/wsman/call.h"

#include "base/scalar.h"
#include "contract/contract.h"

enum {
    ENVELOPE_OVERHEAD = 2048, /* bytes that a reply needs at most beside its resources and its context */
    MOST_SELECTORS = 16,
    LONGEST_SELECTOR = 2048,
};

const xmlNode *lt_wsman_header(const struct lt_wsman_call *call, const char *name)
{
    return lt_envelope_block(&call->exchange->in.envelope, LT_NS_WSMAN, name);
}

static bool read_room(struct lt_wsman_call *call)
{
    const char *given = lt_xml_token(call->arena, lt_wsman_header(call, "MaxEnvelopeSize"));
    int64_t size = 0;
    if (!given)
        return true;
    if (!lt_parse_integer(lt_text_of(given), &size))
        return lt_wsman_fail(call, "SchemaValidationError", NULL, "MaxEnvelopeSize: expected a whole number, found %s",
                             lt_quote(call->arena, lt_text_of(given)));
    if (!lt_wsman_check_envelope_size(call->exchange, size))
        return false;
    call->room = size - ENVELOPE_OVERHEAD;
    return true;
}

bool lt_wsman_begin(struct lt_wsman_call *call, struct lt_wsman *service, struct lt_exchange *exchange)
{
    *call = (struct lt_wsman_call){service, exchange, exchange->arena, &exchange->error,
                                   service->setup.environment->limits};
    /* To pass over it would take a part for the whole. */
    if (lt_wsman_header(call, "FragmentTransfer"))
        return lt_wsman_fail(call, "UnsupportedFeature", "FragmentLevelAccess",
                             "resources are read and written whole; leave FragmentTransfer out");
    return lt_wsman_check_options(exchange) && read_room(call);
}

static const char *uri_of(struct lt_arena *arena, const struct lt_wsman_resource *resource)
{
    return lt_arena_format(arena, LT_NS_MANAGEMENT "/%s", resource->name);
}

const char *lt_wsman_uri(const struct lt_wsman_call *call)
{
    return uri_of(call->arena, call->resource);
}

static bool refuse_uri(const struct lt_wsman_call *call, const char *uri)
{
    struct lt_buffer names = {0};
    for (size_t i = 0; i < lt_wsman_resource_count; i++)
        lt_buffer_format(&names, "%s%s", i ? ", " : "", lt_wsman_resources[i].name);
    lt_error_set(call->error, LT_INVALID_INPUT,
                 "the ResourceURI is %s; give " LT_NS_MANAGEMENT "/ followed by one of %s",
                 uri ? lt_quote(call->arena, lt_text_of(uri)) : "missing", lt_buffer_finish(&names, call->arena).data);
    return lt_wsman_fault(call, (struct lt_name){NULL, "DestinationUnreachable"},
                          lt_wsman_detail(call->arena, "InvalidResourceURI"));
}

static const struct lt_schema_field *first_output(const struct lt_wsman_call *call, const char *operation)
{
    return lt_contract_find(call->contract, operation, NULL, call->error)->output->type->fields[0];
}

/* The schema has an element of each resource's type, by that type's name. */
static struct lt_element element_of(const struct lt_schema_field *field)
{
    return (struct lt_element){{LT_NS_MANAGEMENT, field->element->type->name.local}, field->element->type};
}

bool lt_wsman_address(struct lt_wsman_call *call, const char *uri)
{
    uri = uri ? uri : lt_xml_token(call->arena, lt_wsman_header(call, "ResourceURI"));
    for (size_t i = 0; !call->resource && i < lt_wsman_resource_count; i++)
        if (lt_same(uri, uri_of(call->arena, &lt_wsman_resources[i])))
            call->resource = &lt_wsman_resources[i];
    if (!call->resource)
        return refuse_uri(call, uri);
    call->contract = lt_stub_contract(call->service->setup.management, call->error);
    if (!call->contract)
        return false;
    const struct lt_wsman_resource *resource = call->resource;
    call->member = first_output(call, resource->list)->key;
    call->listed = element_of(first_output(call, resource->list));
    call->element = resource->get ? element_of(first_output(call, resource->get)) : call->listed;
    return true;
}

bool lt_wsman_read_selectors(const struct lt_wsman_call *call, const xmlNode *set, struct lt_value *selectors)
{
    if (!set)
        return true;
    LT_EACH_ELEMENT (selector, set) {
        const char *name = lt_xml_attribute(selector, NULL, "Name");
        const char *value = lt_xml_token(call->arena, selector);
        if (!name || lt_xml_element_from(selector->children))
            return lt_wsman_fail(call, "InvalidSelectors", "TypeMismatch", "a Selector has a Name, and holds text");
        if (lt_record_get(selectors, name))
            return lt_wsman_fail(call, "InvalidSelectors", "DuplicateSelectors", "the selector %s is given twice",
                                 lt_quote(call->arena, lt_text_of(name)));
        if (selectors->record.count == MOST_SELECTORS || strlen(name) + strlen(value) > LONGEST_SELECTOR)
            return lt_wsman_fail(call, "EncodingLimit", "SelectorLimit", "the limit is %d selectors of %d bytes",
                                 MOST_SELECTORS, LONGEST_SELECTOR);
        lt_record_add_string(call->arena, selectors, lt_arena_string(call->arena, name), value);
    }
    return true;
}

const struct lt_schema_type *lt_wsman_inputs(const struct lt_wsman_call *call, const char *operation)
{
    return lt_contract_find(call->contract, operation, NULL, call->error)->input->type;
}

const struct lt_schema_field *lt_wsman_field(const struct lt_schema_type *type, const char *name)
{
    for (size_t i = 0; i < type->field_count; i++)
        if (lt_same(type->fields[i]->key, name))
            return type->fields[i];
    return NULL;
}

const char *lt_wsman_text(const struct lt_wsman_call *call, const struct lt_value *record, const char *name)
{
    const struct lt_value *value = lt_record_get(record, name);
    return value && value->kind < LT_LIST ? lt_scalar_text(call->arena, value).data : NULL;
}

bool lt_wsman_write_resource(const struct lt_wsman_call *call, struct lt_buffer *out, const struct lt_value *resource)
{
    if (lt_element_encode(out, &call->element, resource, call->limits, call->error))
        return true;
    lt_error_recast(call->error, LT_INVALID_OUTPUT);
    return lt_wsman_refuse(call->exchange, "InternalError", NULL);
}

void lt_wsman_write_reference(const struct lt_wsman_call *call, struct lt_buffer *out, const char *element,
                              const char *key)
{
    const struct lt_wsman_setup *setup = &call->service->setup;
    struct lt_xml_writer writer = {.out = out};
    lt_xml_start(&writer, element);
    lt_xml_set(&writer, "xmlns:wsa", LT_NS_ADDRESSING_2004);
    lt_xml_set(&writer, "xmlns:wsman", LT_NS_WSMAN);
    lt_xml_set(&writer, "xmlns:wxf", lt_text_starts_with(lt_text_of(element), "wxf:") ? LT_NS_TRANSFER : NULL);
    lt_xml_add_element(&writer, "wsa:Address", setup->address(setup->server, call->exchange));
    lt_xml_start(&writer, "wsa:ReferenceParameters");
    lt_xml_add_element(&writer, "wsman:ResourceURI", lt_wsman_uri(call));
    lt_xml_start(&writer, "wsman:SelectorSet");
    lt_xml_start(&writer, "wsman:Selector");
    lt_xml_set(&writer, "Name", call->resource->key);
    lt_xml_add_text(&writer, lt_text_of(key ? key : ""));
    lt_xml_end(&writer, "wsman:Selector");
    lt_xml_end(&writer, "wsman:SelectorSet");
    lt_xml_end(&writer, "wsa:ReferenceParameters");
    lt_xml_end(&writer, element);
}
