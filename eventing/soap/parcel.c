#include "eventing/soap/parcel.h"

#include "eventing/markup/markup.h"

/* The text is as lt_xml_write_element() left it: a quote or a `>` in an attribute is escaped. */
static bool has_namespace(const char *element)
{
    size_t name_size = strcspn(element, " />");
    const char *declaration = memmem(element, strcspn(element, ">"), " xmlns=\"", strlen(" xmlns=\""));
    return memchr(element, ':', name_size) || (declaration && declaration[strlen(" xmlns=\"")] != '"');
}

void lt_parcel_write_qualified(struct lt_buffer *out, const struct lt_event *event)
{
    if (!lt_event_is_xml(event) || has_namespace(event->body->text.data)) {
        lt_event_write_body(out, event);
        return;
    }
    struct lt_xml_writer writer = {.out = out};
    lt_xml_start(&writer, "events:Data");
    lt_xml_set(&writer, "xmlns:events", LT_NS_EVENTS);
    lt_xml_add_markup(&writer, event->body->text);
    lt_xml_end(&writer, "events:Data");
}

size_t lt_parcel_fill(struct lt_buffer *blocks, struct lt_buffer *items, const struct lt_event *const *events,
                      size_t count, size_t room, void (*write)(struct lt_buffer *out, const struct lt_event *event))
{
    for (size_t i = 0; i < count; i++) {
        size_t blocks_size = blocks->size;
        size_t items_size = items->size;
        lt_event_write_header(blocks, events[i]);
        lt_event_write_headers(blocks, events[i], i ? events[i - 1] : NULL);
        write(items, events[i]);
        if (room && blocks->size + items->size > room) {
            blocks->size = blocks_size;
            items->size = items_size;
            return i;
        }
    }
    return count;
}

void lt_parcel_write_bookmark(struct lt_buffer *blocks, int64_t offset)
{
    struct lt_xml_writer writer = {.out = blocks};
    lt_xml_start(&writer, "wsman:Bookmark");
    lt_xml_set(&writer, "xmlns:wsman", LT_NS_WSMAN);
    lt_xml_add_text(&writer, LT_TEXT(""));
    lt_buffer_add_integer(blocks, offset);
    lt_xml_end(&writer, "wsman:Bookmark");
}

char *lt_parcel_notification(struct lt_arena *arena, const struct lt_soap_subscriber *subscriber, const char *id,
                             const struct lt_event *event)
{
    struct lt_buffer out = {0};
    struct lt_xml_writer writer = {.out = &out};
    lt_xml_start(&writer, "wsnt:SubscriptionReference");
    lt_xml_add_markup(&writer, lt_text_of(lt_soap_subscriber_manager(arena, subscriber, id)));
    lt_xml_end(&writer, "wsnt:SubscriptionReference");
    lt_topic_write(arena, &writer, event->topic, &subscriber->topics);
    lt_xml_start(&writer, "wsnt:Message");
    lt_xml_add_markup(&writer, LT_TEXT(""));
    lt_event_write_body(&out, event);
    lt_xml_end(&writer, "wsnt:Message");
    return (char *)lt_buffer_finish(&out, arena).data;
}
