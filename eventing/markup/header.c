/* The header blocks of an event. */
#include "base/period.h"
#include "base/scalar.h"
#include "base/xml_writer.h"
#include "eventing/markup/markup.h"

void lt_event_write_header(struct lt_buffer *out, const struct lt_event *event)
{
    struct lt_arena *arena = lt_arena_new();
    const struct lt_value *scalars = lt_event_scalars(arena, event);
    struct lt_xml_writer writer = {.out = out};
    lt_xml_start(&writer, "Event");
    lt_xml_set(&writer, "xmlns", LT_NS_EVENTS);
    for (size_t i = 0; i < scalars->record.count; i++)
        lt_xml_set(&writer, scalars->record.members[i].name,
                   lt_scalar_text(arena, scalars->record.members[i].value).data);
    for (size_t i = 0; event->tags && i < event->tags->record.count; i++) {
        lt_xml_start(&writer, "Tag");
        lt_xml_set(&writer, "name", event->tags->record.members[i].name);
        lt_xml_add_text(&writer, event->tags->record.members[i].value->text);
        lt_xml_end(&writer, "Tag");
    }
    for (size_t i = 0; event->follows && i < event->follows->list.count; i++)
        lt_xml_add_element(&writer, "Follows", event->follows->list.items[i]->text.data);
    lt_xml_end(&writer, "Event");
    lt_arena_free(arena);
}

void lt_event_write_headers(struct lt_buffer *out, const struct lt_event *event, const struct lt_event *previous)
{
    const struct lt_value *headers = event->headers;
    if (!headers || (previous && previous->headers && lt_value_identical(headers, previous->headers)))
        return;
    for (size_t i = 0; i < headers->list.count; i++)
        lt_buffer_add_text(out, headers->list.items[i]->text);
}

static void read_string(struct lt_arena *arena, const xmlNode *block, const char *name, const char **string)
{
    if (lt_xml_attribute(block, NULL, name))
        *string = lt_arena_string(arena, lt_xml_attribute(block, NULL, name));
}

static bool read_number(const xmlNode *block, const char *name, bool is_time, int64_t *number, struct lt_error *error)
{
    const char *text = lt_xml_attribute(block, NULL, name);
    return !text || (is_time ? lt_time_parse : lt_parse_integer)(lt_text_trim(lt_text_of(text)), number) ||
           lt_fail(error, LT_INVALID_INPUT, "%s of the header Event: expected %s, found %s", name,
                   is_time ? "a dateTime" : "an integer", lt_quote(error->arena, lt_text_of(text)));
}

static bool read_children(struct lt_arena *arena, const xmlNode *block, struct lt_event *event, struct lt_error *error)
{
    struct lt_value *tags = lt_record_new(arena);
    struct lt_value *follows = lt_list_new(arena);
    LT_EACH_ELEMENT (child, block) {
        const char *name = lt_xml_attribute(child, NULL, "name");
        const struct lt_value *text = lt_value_string(arena, lt_xml_token(arena, child));
        if (tags->record.count > LT_MOST_TAGS)
            break;
        if (lt_xml_is(child, LT_NS_EVENTS, "Follows"))
            lt_list_add(arena, follows, text);
        else if (lt_xml_is(child, LT_NS_EVENTS, "Tag") && name)
            lt_record_set(arena, tags, lt_arena_string(arena, name), text);
        else
            return lt_fail(error, LT_INVALID_INPUT, "the header Event holds Tag, with a name, and Follows; found %s",
                           lt_name_text(arena, lt_xml_name(child)));
    }
    event->tags = tags->record.count ? tags : event->tags;
    event->follows = follows->list.count ? follows : event->follows;
    return true;
}

/* The first four are the server's to give, and come with a notification that is published again. */
static bool check_attribute(const char *name, struct lt_error *error)
{
    static const char *const known[] = {"topic",    "offset",  "time",     "origin", "id",     "publisher",
                                        "occurred", "expires", "priority", "action", "replyTo"};
    struct lt_nearest nearest = {.wanted = name};
    for (size_t i = 0; i < LT_COUNT(known); i++) {
        if (lt_same(name, known[i]))
            return true;
        lt_nearest_offer(&nearest, known[i]);
    }
    const char *hint = lt_nearest_hint(error->arena, &nearest);
    return lt_fail(error, LT_INVALID_INPUT, "the header Event has the unknown attribute %s%s",
                   lt_quote(error->arena, lt_text_of(name)),
                   *hint ? hint : "; there are: id publisher occurred expires priority action replyTo");
}

bool lt_event_read_header(struct lt_arena *arena, const xmlNode *block, struct lt_event *event, struct lt_error *error)
{
    for (const xmlAttr *attribute = block->properties; attribute; attribute = attribute->next)
        if (!attribute->ns && !check_attribute((const char *)attribute->name, error))
            return false;
    read_string(arena, block, "id", &event->id);
    read_string(arena, block, "publisher", &event->publisher);
    read_string(arena, block, "action", &event->action);
    read_string(arena, block, "replyTo", &event->reply_to);
    return read_number(block, "occurred", true, &event->occurred_at, error) &&
           read_number(block, "expires", true, &event->expires_at, error) &&
           read_number(block, "priority", false, &event->priority, error) && read_children(arena, block, event, error);
}
