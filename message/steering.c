#include "message/steering.h"

#include "base/xml_writer.h"
#include "message/context.h"
#include "message/reliable/version.h"
#include "message/wsman.h"

const char *const lt_steering_namespaces[] = {
    LT_NS_ADDRESSING,
    LT_NS_ADDRESSING_2004,
    LT_NS_RELIABLE,
    LT_NS_RELIABLE_2005,
    "http://www.w3.org/2011/03/ws-evt",
    "http://schemas.xmlsoap.org/ws/2004/08/eventing",
    LT_NS_WSMAN,
    "urn:lather:events:1",
    LT_NS_WS_CONTEXT,
    LT_NS_FIELDS,
    NULL,
};

const char *lt_steering_field(const char *name)
{
    static const char *const fields[] = {"Idempotency-Key", "Lather-Client", "Lather-Priority", LT_CONTEXT_FIELD};
    for (size_t i = 0; name && i < LT_COUNT(fields); i++)
        if (lt_text_is_any_case(lt_text_of(name), fields[i]))
            return fields[i];
    return NULL;
}

void lt_steering_write_fields(struct lt_buffer *blocks, const struct lt_wire *wire)
{
    struct lt_xml_writer writer = {.out = blocks};
    for (const struct lt_wire_field *field = wire->fields; field && field < wire->fields + wire->field_count; field++) {
        if (!field->value || !lt_steering_field(field->name))
            continue;
        lt_xml_start(&writer, "Field");
        lt_xml_set(&writer, "xmlns", LT_NS_FIELDS);
        lt_xml_set(&writer, "name", field->name);
        lt_xml_add_text(&writer, lt_text_of(field->value));
        lt_xml_end(&writer, "Field");
    }
}
