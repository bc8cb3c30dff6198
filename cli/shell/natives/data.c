/* Text, JSON and XML, by the rules that the server has for events; and XPath. */
#include <libxml/xpathInternals.h>

#include "base/charset.h"
#include "base/json.h"
#include "base/scalar.h"
#include "base/xml.h"
#include "base/xml_writer.h"
#include "base/xpath/plain.h"
#include "cli/shell/native.h"
#include "eventing/markup/markup.h"
#include "eventing/match/view.h"

enum {
    MOST_XPATH_STEPS = 100 * 1000 * 1000
};

static bool read_text(struct lt_native_call *call)
{
    struct lt_text text = lt_native_bytes(call, 0);
    const char *charset = duk_get_string_default(call->context, 1, "UTF-8");
    if (lt_text_is_any_case(lt_text_of(charset), "UTF-8") ? !lt_is_utf8(text)
                                                          : !lt_text_recode(call->arena, charset, &text))
        return lt_fail(call->error, LT_MALFORMED, "the text cannot be read as %s; take it with {as: 'bytes'}", charset);
    call->result = lt_value_text(call->arena, LT_STRING, lt_text_without_bom(text));
    return true;
}

static bool read_json(struct lt_native_call *call)
{
    call->result =
        lt_json_read(call->arena, lt_text_without_bom(lt_native_bytes(call, 0)), &call->shell->limits, call->error);
    return call->result != NULL;
}

static const struct lt_value *value_or_null(struct lt_native_call *call, int index)
{
    const struct lt_value *value = lt_native_value(call, index, NULL);
    return value ? value : &lt_null;
}

static bool write_json(struct lt_native_call *call)
{
    call->result = lt_value_text(call->arena, LT_STRING, lt_json_text(call->arena, value_or_null(call, 0)));
    return true;
}

static xmlNode *parse(struct lt_native_call *call, const char *charset)
{
    struct lt_xml_source source = {lt_native_bytes(call, 0), charset, &call->shell->limits};
    return lt_xml_parse_into(call->arena, &source, call->error);
}

static bool read_xml(struct lt_native_call *call)
{
    const char *charset = duk_is_string(call->context, 0) ? "utf-8" : duk_get_string(call->context, 1);
    call->result = lt_xml_element_value(call->arena, parse(call, charset));
    return call->result != NULL;
}

static bool write_xml(struct lt_native_call *call)
{
    struct lt_event event = {.body = value_or_null(call, 0), .element.local = lt_native_string(call, 1)};
    struct lt_buffer out = {0};
    lt_event_write_body(&out, &event);
    call->result = lt_value_text(call->arena, LT_XML, lt_buffer_finish(&out, call->arena));
    return true;
}

static bool write_element(struct lt_native_call *call)
{
    const char *name = lt_native_string(call, 0);
    const struct lt_value *attributes = lt_native_value(call, 1, NULL);
    const struct lt_value *children = lt_native_value(call, 2, NULL);
    struct lt_buffer out = {0};
    struct lt_xml_writer writer = {&out};
    lt_xml_start(&writer, name);
    for (size_t i = 0; i < attributes->record.count; i++)
        lt_xml_set(&writer, attributes->record.members[i].name,
                   lt_scalar_text(call->arena, attributes->record.members[i].value).data);
    for (size_t i = 0; i < children->list.count; i++)
        lt_xml_add_markup(&writer, children->list.items[i]->text);
    lt_xml_end(&writer, name);
    call->result = lt_value_text(call->arena, LT_XML, lt_buffer_finish(&out, call->arena));
    return true;
}

static bool read_fields(struct lt_native_call *call)
{
    struct lt_event event = {.body = lt_value_text(call->arena, LT_XML, lt_native_bytes(call, 0))};
    struct lt_environment environment = {.limits = &call->shell->limits};
    call->result = lt_view_fields(&(struct lt_event_view){call->arena, &event, &environment});
    return true;
}

static const char *explain(int code)
{
    if (code == XPATH_UNDEF_PREFIX_ERROR)
        return "uses a prefix that is not bound; give the namespaces after it, as {p: 'urn:...'}";
    if (code == XPATH_OP_LIMIT_EXCEEDED)
        return "takes too much work, past the limit of 100,000,000 steps; simplify it";
    if (code == XPATH_RECURSION_LIMIT_EXCEEDED || code == XPATH_MEMORY_ERROR)
        return "takes too much work; simplify it";
    return "is not valid XPath 1.0";
}

static void bind_prefixes(xmlXPathContext *context, const xmlNode *root, const struct lt_value *namespaces)
{
    for (const xmlNs *declared = root->nsDef; declared; declared = declared->next)
        xmlXPathRegisterNs(context, declared->prefix ? declared->prefix : BAD_CAST "_", declared->href);
    lt_xpath_bind(context, namespaces);
}

/* An element is a record with its markup, and any other node its text. */
static const struct lt_value *node_value(struct lt_arena *arena, xmlNode *node, size_t *size)
{
    node = node->type == XML_DOCUMENT_NODE ? xmlDocGetRootElement((xmlDoc *)node) : node;
    if (node->type == XML_ELEMENT_NODE) {
        struct lt_value *element = lt_record_new(arena);
        const struct lt_value *markup = lt_xml_element_value(arena, node);
        lt_record_add(arena, element, "markup", markup);
        *size += markup->text.size;
        return element;
    }
    xmlChar *text = lt_allocated(xmlXPathCastNodeToString(node));
    const struct lt_value *value = lt_value_string(arena, (const char *)text);
    xmlFree(text);
    *size += value->text.size;
    return value;
}

static bool give_nodes(struct lt_native_call *call, const xmlNodeSet *nodes)
{
    struct lt_value *list = lt_list_new(call->arena);
    size_t size = 0;
    for (int i = 0; i < xmlXPathNodeSetGetLength(nodes) && size <= LT_SHELL_LARGEST; i++)
        lt_list_add(call->arena, list, node_value(call->arena, nodes->nodeTab[i], &size));
    call->result = list;
    return size <= LT_SHELL_LARGEST || lt_fail(call->error, LT_LIMIT_EXCEEDED, "the XPath finds more than 64 MiB");
}

static void free_object(void *object)
{
    xmlXPathFreeObject(object);
}

static bool evaluate(struct lt_native_call *call)
{
    const char *path = lt_native_string(call, 1);
    const struct lt_value *namespaces = value_or_null(call, 2);
    xmlNode *root = parse(call, "utf-8");
    if (!root)
        return false;
    int code;
    xmlXPathContext *context = lt_xpath_plain_context(root, MOST_XPATH_STEPS, &code);
    xmlXPathOrderDocElems(root->doc);
    bind_prefixes(context, root, namespaces);
    xmlXPathObject *object = lt_xpath_plain_evaluate(context, path);
    xmlXPathFreeContext(context);
    lt_arena_on_free(call->arena, free_object, object);
    if (!object || code != XPATH_EXPRESSION_OK)
        return lt_fail(call->error, LT_INVALID_INPUT, "%s %s", lt_quote(call->arena, lt_text_of(path)), explain(code));
    if (object->type == XPATH_NODESET)
        return give_nodes(call, object->nodesetval);
    if (object->type == XPATH_STRING)
        call->result = lt_value_string(call->arena, (const char *)object->stringval);
    else
        call->result = object->type == XPATH_NUMBER ? lt_value_double(call->arena, object->floatval)
                                                    : lt_value_boolean(object->boolval);
    return true;
}

const struct lt_native lt_data_natives[] = {
    {"readText", 2, read_text},
    {"writeElement", 3, write_element},
    {"readJson", 1, read_json},
    {"writeJson", 1, write_json},
    {"readXml", 2, read_xml},
    {"writeXml", 2, write_xml},
    {"readFields", 1, read_fields},
    {"xpath", 3, evaluate},
    {0},
};
