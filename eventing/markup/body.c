/* Writes a body that was not published as XML. Every element that it makes is in the namespace of the first. */
#include "base/scalar.h"
#include "base/xml_writer.h"
#include "eventing/markup/markup.h"

enum {
    LONGEST_NAME = 1000 /* parsers have limits of their own */
};

struct body {
    struct lt_xml_writer writer;
    const char *ns;
};

static void write_element(struct body *body, const char *name, const struct lt_value *value);

static bool is_element_name(const char *name)
{
    int32_t unfit;
    return strlen(name) <= LONGEST_NAME && !lt_xml_first_unfit(lt_text_of(name), &unfit) &&
           xmlValidateNCName(BAD_CAST name, 0) == 0;
}

static void write_each(struct body *body, const char *name, const struct lt_value *list)
{
    for (size_t i = 0; i < list->list.count; i++)
        write_element(body, name, list->list.items[i]);
}

static void write_members(struct body *body, const struct lt_value *record)
{
    for (size_t i = 0; i < record->record.count; i++) {
        const struct lt_member *member = &record->record.members[i];
        if (member->value->kind == LT_LIST)
            write_each(body, member->name, member->value);
        else
            write_element(body, member->name, member->value);
    }
}

static void write_content(struct body *body, const struct lt_value *value)
{
    struct lt_xml_writer *writer = &body->writer;
    if (value->kind == LT_NULL) {
        lt_xml_set(writer, "xmlns:xsi", LT_NS_INSTANCE);
        lt_xml_set(writer, "xsi:nil", "true");
    } else if (value->kind == LT_RECORD) {
        write_members(body, value);
    } else if (value->kind == LT_LIST) {
        write_each(body, "item", value);
    } else if (value->kind == LT_STRING) {
        lt_xml_add_text(writer, value->text);
    } else {
        lt_xml_add_markup(writer, LT_TEXT(""));
        lt_scalar_write(writer->out, value);
    }
}

static bool holds_xml(const struct lt_value *value)
{
    bool is_found = value->kind == LT_XML;
    for (size_t i = 0; value->kind == LT_LIST && !is_found && i < value->list.count; i++)
        is_found = holds_xml(value->list.items[i]);
    for (size_t i = 0; value->kind == LT_RECORD && !is_found && i < value->record.count; i++)
        is_found = holds_xml(value->record.members[i].value);
    return is_found;
}

static void write_element(struct body *body, const char *name, const struct lt_value *value)
{
    struct lt_xml_writer *writer = &body->writer;
    bool is_fit = is_element_name(name);
    bool is_first = writer->depth == 0;
    const char *tag = is_fit ? name : "member";

    /* XML that has no namespace must not inherit ours. That may be long, so its prefix is bound once. */
    struct lt_buffer prefixed = {0};
    if (value->kind == LT_XML && body->ns) {
        lt_buffer_format(&prefixed, "own:%s", tag);
        tag = lt_buffer_string(&prefixed);
    }
    lt_xml_start(writer, tag);
    lt_xml_set(writer, "xmlns:own", is_first && holds_xml(value) ? body->ns : NULL);
    lt_xml_set(writer, "xmlns", prefixed.size ? "" : is_first ? body->ns : NULL);
    lt_xml_set(writer, "name", is_fit ? NULL : name);
    write_content(body, value);
    lt_xml_end(writer, tag);
    lt_buffer_free(&prefixed);
}

void lt_event_write_body(struct lt_buffer *out, const struct lt_event *event)
{
    struct lt_name name = event->element.local ? event->element : (struct lt_name){LT_NS_EVENTS, "Data"};
    if (lt_event_is_xml(event)) {
        lt_buffer_add_text(out, event->body->text);
        return;
    }
    struct lt_arena *scratch = lt_arena_new();
    write_element(&(struct body){{.out = out}, name.ns}, name.local, lt_event_body(scratch, event));
    lt_arena_free(scratch);
}

bool lt_element_is_nil(const xmlNode *element)
{
    const char *given = lt_xml_attribute(element, LT_NS_INSTANCE, "nil");
    struct lt_text flag = lt_text_trim(lt_text_of(given ? given : ""));
    return lt_text_is(flag, "true") || lt_text_is(flag, "1");
}
