#include "base/json.h"
#include "base/xml_writer.h"
#include "contract/schema.h"
#include "eventing/markup/markup.h"
#include "eventing/match/forms.h"
#include "message/soap.h"

enum {
    LEAST_WORK = 10 * 1000 * 1000,
    WORK_PER_BYTE = 32,
    BYTES_PER_VALUE = 16, /* about what its tags take */
    LEVELS_ABOVE_A_VALUE = 4,
};

struct lt_event_forms {
    const struct lt_value *fields;
    const struct lt_value *value;
    struct lt_text text;
    struct lt_allowance allowance;
    xmlXPathContext *xpath_context;
    xmlNode *documents[LT_DOCUMENTS];
    bool has_parsed[LT_DOCUMENTS];
};

static struct lt_event_forms *forms_of(struct lt_event_view *view)
{
    if (!view->forms)
        view->forms = LT_NEW(view->arena, struct lt_event_forms);
    return view->forms;
}

const char *lt_document_namespace(enum lt_document_form document)
{
    return document == LT_IN_SOAP_11 ? lt_soap_11.ns : lt_soap_12.ns;
}

static void write_action(struct lt_xml_writer *writer, const struct lt_event *event, const char *ns)
{
    lt_xml_start(writer, "Action");
    lt_xml_set(writer, "xmlns", ns);
    lt_xml_add_text(writer, lt_text_of(lt_event_action(event)));
    lt_xml_end(writer, "Action");
}

/* One envelope serves the subscribers of both versions of WS-Addressing. */
static void write_envelope(struct lt_buffer *out, const struct lt_event *event, const char *ns)
{
    struct lt_xml_writer writer = {.out = out};
    lt_xml_start(&writer, "s:Envelope");
    lt_xml_set(&writer, "xmlns:s", ns);
    lt_xml_start(&writer, "s:Header");
    lt_xml_add_markup(&writer, LT_TEXT(""));
    lt_event_write_header(out, event);
    lt_event_write_headers(out, event, NULL);
    write_action(&writer, event, LT_NS_ADDRESSING);
    write_action(&writer, event, LT_NS_ADDRESSING_2004);
    lt_xml_end(&writer, "s:Header");
    lt_xml_start(&writer, "s:Body");
    lt_xml_add_markup(&writer, LT_TEXT(""));
    lt_event_write_body(out, event);
    lt_xml_end(&writer, "s:Body");
    lt_xml_end(&writer, "s:Envelope");
}

static xmlNode *parse(struct lt_event_view *view, enum lt_document_form document)
{
    const struct lt_event *event = view->event;
    struct lt_buffer written = {0};
    bool is_as_it_came = document == LT_BODY_ALONE && lt_event_is_xml(event);
    if (document != LT_BODY_ALONE)
        write_envelope(&written, event, lt_document_namespace(document));
    else if (!is_as_it_came)
        lt_event_write_body(&written, event);

    /* The body was within the limits when it came, in the form that it came in. */
    struct lt_limits limits = *view->environment->limits;
    limits.nesting += LEVELS_ABOVE_A_VALUE;
    limits.nodes = INT64_MAX;
    struct lt_xml_source source = {is_as_it_came ? event->body->text : lt_buffer_text(&written), "utf-8", &limits};
    xmlNode *root = lt_xml_parse_into(view->arena, &source, &(struct lt_error){.arena = view->arena});
    lt_buffer_free(&written);
    if (root)
        lt_xpath_survey(root->doc);
    return root;
}

xmlNode *lt_view_document(struct lt_event_view *view, enum lt_document_form document)
{
    struct lt_event_forms *forms = forms_of(view);
    if (!forms->has_parsed[document])
        forms->documents[document] = parse(view, document);
    forms->has_parsed[document] = true;
    return forms->documents[document];
}

xmlXPathContext *lt_view_xpath_context(struct lt_event_view *view)
{
    struct lt_event_forms *forms = forms_of(view);
    if (!forms->xpath_context)
        forms->xpath_context = lt_xpath_context(view->arena);
    return forms->xpath_context;
}

/* xsi:type and xml:lang say how to read an element, and must not turn its text into a record. */
static bool is_data(const xmlAttr *attribute)
{
    const char *ns = attribute->ns ? (const char *)attribute->ns->href : NULL;
    return !lt_same(ns, LT_NS_INSTANCE) && !lt_same(ns, (const char *)XML_XML_NAMESPACE);
}

static bool holds_only_text(const xmlNode *element)
{
    for (const xmlAttr *attribute = element->properties; attribute; attribute = attribute->next)
        if (is_data(attribute))
            return false;
    return !lt_xml_element_from(element->children);
}

static const struct lt_value *text_of(struct lt_arena *arena, const xmlNode *node)
{
    return lt_value_text(arena, LT_STRING, lt_xml_text(arena, node));
}

static const struct lt_value *field_of(struct lt_arena *arena, const xmlNode *element);

/* Shares names and text with the document. */
static const struct lt_value *record_of(struct lt_arena *arena, const xmlNode *element)
{
    struct lt_value *record = lt_record_new(arena);
    LT_EACH_ELEMENT (child, element)
        lt_record_add(arena, record, lt_xml_local(child), field_of(arena, child));
    for (const xmlAttr *attribute = element->properties; attribute; attribute = attribute->next)
        if (is_data(attribute))
            lt_record_add(arena, record, (const char *)attribute->name, text_of(arena, (const xmlNode *)attribute));
    if (lt_xml_has_text(element))
        lt_record_add(arena, record, LT_KEY_TEXT, text_of(arena, element));
    lt_record_merge_repeats(arena, record);
    return record;
}

static const struct lt_value *field_of(struct lt_arena *arena, const xmlNode *element)
{
    if (lt_element_is_nil(element))
        return &lt_null;
    return holds_only_text(element) ? text_of(arena, element) : record_of(arena, element);
}

const struct lt_value *lt_view_fields(struct lt_event_view *view)
{
    if (view->event->fields)
        return view->event->fields;
    if (view->event->body && !lt_event_is_xml(view->event))
        return view->event->body;
    struct lt_event_forms *forms = forms_of(view);
    if (!forms->fields && view->event->layout)
        forms->fields = lt_event_body(view->arena, view->event);
    if (!forms->fields) {
        const xmlNode *root = lt_view_document(view, LT_BODY_ALONE);
        forms->fields = root ? record_of(view->arena, root) : &lt_empty_record;
    }
    return forms->fields;
}

const struct lt_value *lt_view_value(struct lt_event_view *view)
{
    struct lt_event_forms *forms = forms_of(view);
    if (!forms->value) {
        struct lt_event decoded = *view->event;
        decoded.body = decoded.layout ? lt_view_fields(view) : decoded.body;
        decoded.layout = NULL;
        struct lt_value *value = lt_event_value(view->arena, &decoded);
        lt_record_set(view->arena, value, "body", lt_view_fields(view));
        lt_record_set(view->arena, value, "priority", lt_value_long(view->arena, view->event->priority));
        forms->value = value;
    }
    return forms->value;
}

struct lt_text lt_view_text(struct lt_event_view *view)
{
    if (lt_event_is_xml(view->event))
        return view->event->body->text;
    struct lt_event_forms *forms = forms_of(view);
    if (!forms->text.data)
        forms->text = lt_json_text(view->arena, lt_view_fields(view));
    return forms->text;
}

static size_t size_of(const struct lt_value *value)
{
    size_t size = BYTES_PER_VALUE + (lt_kind_has_text(value->kind) ? value->text.size : 0);
    for (size_t i = 0; value->kind == LT_LIST && i < value->list.count; i++)
        size += size_of(value->list.items[i]);
    for (size_t i = 0; value->kind == LT_RECORD && i < value->record.count; i++)
        size += strlen(value->record.members[i].name) + size_of(value->record.members[i].value);
    return size;
}

struct lt_allowance lt_view_allowance(struct lt_event_view *view)
{
    struct lt_event_forms *forms = forms_of(view);
    if (!forms->allowance.left)
        forms->allowance.left =
            LEAST_WORK + WORK_PER_BYTE * (int64_t)size_of(view->event->body ? view->event->body : lt_view_fields(view));
    return forms->allowance;
}
