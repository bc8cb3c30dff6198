#include "handlers/addressing/properties.h"

enum header {
    ACTION,
    MESSAGE_ID,
    TO,
    FROM,
    REPLY_TO,
    FAULT_TO,
    RELATES_TO,
    HEADER_COUNT,
};

static const char *const header_names[] = {"Action", "MessageID", "To", "From", "ReplyTo", "FaultTo", "RelatesTo"};

static int header_of(const char *local)
{
    int header = 0;
    while (header < HEADER_COUNT && !lt_same(header_names[header], local))
        header++;
    return header;
}

bool lt_is_addressing_header(struct lt_name name)
{
    return lt_addressing_version_of(name.ns) && header_of(name.local) != HEADER_COUNT;
}

enum lt_endpoint_way lt_way_to(const struct lt_addressing_properties *request, const struct lt_reference *reference)
{
    if (!reference->address || lt_same(reference->address, request->version->anonymous))
        return LT_BACK;
    return lt_same(reference->address, request->version->none) ? LT_NOWHERE : LT_AWAY;
}

void lt_addressing_refuse(struct lt_addressing_properties *properties, const char *header, const char *subcode,
                          const char *reason)
{
    if (!properties->problem.code)
        properties->problem =
            (struct lt_addressing_problem){properties->version->invalid_header, subcode, header, reason};
}

static struct lt_reference read_reference(struct lt_arena *arena, struct lt_addressing_properties *properties,
                                          const xmlNode *element)
{
    if (!element)
        return (struct lt_reference){0};
    const char *header = header_names[header_of(lt_xml_local(element))];
    struct lt_reference reference;
    bool is_fit = lt_reference_read(arena, element, properties->version, properties->version, &reference);
    if (!reference.address)
        lt_addressing_refuse(properties, header, "MissingAddressInEPR", "has no Address");
    if (!is_fit)
        lt_addressing_refuse(properties, header, "InvalidEPR",
                             "has a reference parameter without a namespace of its own");
    return reference;
}

struct lt_addressing_properties *lt_addressing_read(struct lt_arena *arena, const struct lt_envelope *envelope)
{
    struct lt_addressing_properties *properties = NULL;
    const xmlNode *headers[HEADER_COUNT] = {0};
    for (size_t i = 0; i < envelope->block_count; i++) {
        const xmlNode *block = envelope->blocks[i].element;
        const struct lt_addressing_version *version = lt_addressing_version_of(lt_xml_ns(block));
        int header = version ? header_of(lt_xml_local(block)) : HEADER_COUNT;
        if (header == HEADER_COUNT)
            continue;
        if (!properties) {
            properties = LT_NEW(arena, struct lt_addressing_properties);
            properties->version = version;
        }
        if (version != properties->version)
            lt_addressing_refuse(properties, header_names[header], NULL, "is of another version than the first");
        else if (!headers[header])
            headers[header] = block;
        else if (header != RELATES_TO)
            lt_addressing_refuse(properties, header_names[header], "InvalidCardinality", "appears more than once");
    }
    if (!properties)
        return NULL;
    properties->action = lt_xml_token(arena, headers[ACTION]);
    properties->message_id = lt_xml_token(arena, headers[MESSAGE_ID]);
    properties->relates_to = lt_xml_token(arena, headers[RELATES_TO]);
    properties->reply_to = read_reference(arena, properties, headers[REPLY_TO]);
    properties->fault_to = read_reference(arena, properties, headers[FAULT_TO]);
    if (!properties->problem.code && (!properties->action || !*properties->action))
        properties->problem =
            (struct lt_addressing_problem){properties->version->missing_header, NULL, "Action", "is missing"};
    return properties;
}
