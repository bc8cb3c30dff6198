#include "eventing/soap/subscriber.h"

#include "base/sparse.h"
#include "eventing/service.h"

static void put_string(struct lt_arena *arena, struct lt_value *record, const char *name, const char *string)
{
    if (string && *string)
        lt_record_add(arena, record, name, lt_value_string(arena, string));
}

const struct lt_value *lt_soap_subscriber_value(struct lt_arena *arena, const struct lt_soap_subscriber *subscriber)
{
    struct lt_value *record = lt_record_new(arena);
    put_string(arena, record, "protocol", subscriber->protocol->name);
    put_string(arena, record, "soap", subscriber->soap->name);
    put_string(arena, record, "addressing", subscriber->addressing_ns);
    put_string(arena, record, "references", subscriber->reference_ns);
    put_string(arena, record, "root", subscriber->root);
    lt_sparse_add_long(arena, record, "format", subscriber->format);
    put_string(arena, record, "url", subscriber->consumer.address);
    put_string(arena, record, "parameters", subscriber->consumer.parameters.data);
    put_string(arena, record, "reliable", subscriber->reliable ? subscriber->reliable->name : NULL);
    put_string(arena, record, "endUrl", subscriber->end_to.address);
    put_string(arena, record, "endParameters", subscriber->end_to.parameters.data);
    put_string(arena, record, "pullPoint", subscriber->pull_point);
    put_string(arena, record, "topicDialect", subscriber->topics.dialect);
    put_string(arena, record, "topicPrefix", subscriber->topics.prefix);
    put_string(arena, record, "topicNamespace", subscriber->topics.ns);
    lt_sparse_add_long(arena, record, "dated", subscriber->is_dated);
    lt_sparse_add_long(arena, record, "lifetime", subscriber->lifetime);
    lt_sparse_add_long(arena, record, "bookmarks", subscriber->wants_bookmarks);
    lt_sparse_add_long(arena, record, "largestEnvelope", subscriber->largest_envelope);
    lt_sparse_add_long(arena, record, "oversize", subscriber->oversize);
    return record;
}

static struct lt_reference get_reference(const struct lt_value *record, const char *address, const char *parameters)
{
    const struct lt_value *blocks = lt_record_get(record, parameters);
    return (struct lt_reference){lt_record_string(record, address), blocks ? blocks->text : LT_TEXT("")};
}

struct lt_soap_subscriber lt_soap_subscriber_read(const struct lt_value *details)
{
    const struct lt_protocol *protocol = lt_protocol_named(lt_record_string(details, "protocol"));
    if (!protocol)
        return (struct lt_soap_subscriber){0};
    return (struct lt_soap_subscriber){
        .protocol = protocol,
        .soap = lt_same(lt_record_string(details, "soap"), lt_soap_12.name) ? &lt_soap_12 : &lt_soap_11,
        .addressing_ns = lt_record_string(details, "addressing"),
        .reference_ns = lt_record_string(details, "references"),
        .root = lt_record_string(details, "root"),
        .format = (enum lt_format)lt_record_long(details, "format"),
        .consumer = get_reference(details, "url", "parameters"),
        .reliable = lt_reliable_version_named(lt_record_string(details, "reliable")),
        .end_to = get_reference(details, "endUrl", "endParameters"),
        .pull_point = lt_record_string(details, "pullPoint"),
        .topics.dialect = lt_record_string(details, "topicDialect"),
        .topics.prefix = lt_record_string(details, "topicPrefix"),
        .topics.ns = lt_record_string(details, "topicNamespace"),
        .is_dated = lt_record_long(details, "dated") != 0,
        .lifetime = lt_record_long(details, "lifetime"),
        .wants_bookmarks = lt_record_long(details, "bookmarks") != 0,
        .largest_envelope = lt_record_long(details, "largestEnvelope"),
        .oversize = (enum lt_oversize)lt_record_long(details, "oversize"),
    };
}

char *lt_soap_subscriber_manager(struct lt_arena *arena, const struct lt_soap_subscriber *subscriber, const char *id)
{
    struct lt_buffer out = {0};
    struct lt_xml_writer writer = {.out = &out};
    lt_xml_start(&writer, "wsa:Address");
    lt_xml_set(&writer, "xmlns:wsa", subscriber->reference_ns);
    lt_xml_add_text(&writer,
                    lt_text_of(lt_arena_format(arena, "%s" LT_SUBSCRIPTIONS_PATH "/%s", subscriber->root, id)));
    lt_xml_end(&writer, "wsa:Address");
    lt_xml_start(&writer, "wsa:ReferenceParameters");
    lt_xml_set(&writer, "xmlns:wsa", subscriber->reference_ns);
    lt_xml_start(&writer, "id:Identifier");
    lt_xml_set(&writer, "xmlns:id", subscriber->protocol->identifier_ns);
    lt_xml_add_text(&writer, lt_text_of(lt_arena_format(arena, "urn:uuid:%s", id)));
    lt_xml_end(&writer, "id:Identifier");
    lt_xml_end(&writer, "wsa:ReferenceParameters");
    return (char *)lt_buffer_finish(&out, arena).data;
}
