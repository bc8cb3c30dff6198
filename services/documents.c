#include "services/documents.h"

#include <libxml/xmlsave.h>

#include "base/scalar.h"
#include "base/xml_writer.h"
#include "contract/contract.h"
#include "contract/schema.h"
#include "services/ports.h"
#include "services/standard_schemas.h"

/* What the kept texts have where each caller's copy has the address that it used. */
#define STAND_IN "http://lather.invalid/this-service"

struct lt_documents {
    struct lt_text *texts; /* the WSDL first */
    size_t count;
};

struct document {
    size_t number;
    const char *base; /* of its imports */
    xmlNode *root;
};

struct gathering {
    struct lt_files *files;
    struct lt_arena *scratch;
    struct lt_names *names; /* the documents by their locations, and the first with a schema of each namespace */
    struct document **documents;
    size_t count;
};

static struct lt_symbol by_location(const char *location)
{
    return (struct lt_symbol){LT_SYMBOL_DOCUMENT, {.local = location}};
}

static struct lt_symbol by_namespace(const char *ns)
{
    return (struct lt_symbol){LT_SYMBOL_DOCUMENT, {ns, ""}};
}

static bool is_schema(const xmlNode *node)
{
    return lt_xml_is(node, LT_NS_SCHEMA, "schema");
}

static void index_schemas(struct gathering *gathering, const struct document *document, const xmlNode *node)
{
    if (is_schema(node))
        lt_names_add(gathering->names, by_namespace(lt_xml_attribute(node, NULL, "targetNamespace")), document);
    else if (node == document->root || lt_xml_is(node, LT_NS_WSDL, "types"))
        LT_EACH_ELEMENT (child, node)
            index_schemas(gathering, document, child);
}

/* NULL for a text that is neither a WSDL nor a schema. */
static const struct document *add_document(struct gathering *gathering, const char *location, const char *base,
                                           struct lt_text text)
{
    struct lt_arena *scratch = gathering->scratch;
    struct lt_xml_source source = {lt_contract_text(scratch, text), .limits = &lt_default_limits,
                                   .keeps_ampersands_escaped = true};
    xmlNode *root = text.size ? lt_xml_parse_into(scratch, &source, &(struct lt_error){.arena = scratch}) : NULL;
    if (!root || !(is_schema(root) || lt_xml_is(root, LT_NS_WSDL, "definitions")))
        return NULL;
    struct document *document = LT_NEW(scratch, struct document);
    *document = (struct document){gathering->count, base, root};
    *LT_PUSH(scratch, gathering->documents, gathering->count) = document;
    index_schemas(gathering, document, root);
    lt_names_add(gathering->names, by_location(base), document);
    return lt_names_add(gathering->names, by_location(location), document);
}

/* The reader of contracts passes over these imports. Each namespace gets one schema: the contract's own, or its copy
 * in a file, or else ours. NULL for one that stands inside a WSDL. */
static const struct document *find_standard(struct gathering *gathering, const char *ns, const char *location)
{
    const struct document *document = lt_names_find(gathering->names, by_namespace(ns));
    struct lt_text text;
    if (!document && location && !lt_is_url(location) &&
        lt_files_read(gathering->files, location, &text, &(struct lt_error){gathering->scratch}))
        document = add_document(gathering, location, location, text);
    if (!document)
        document = add_document(gathering, ns, ns, lt_standard_document(gathering->scratch, ns));
    return document && is_schema(document->root) ? document : NULL;
}

static void follow(struct gathering *gathering, const char *base, xmlNode *node, const char *attribute)
{
    struct lt_arena *scratch = gathering->scratch;
    const char *reference = lt_xml_attribute(node, NULL, attribute);
    const char *location = reference && *reference ? lt_contract_resolve(scratch, base, reference) : NULL;
    const char *ns = lt_xml_is(node, LT_NS_SCHEMA, "import") ? lt_xml_attribute(node, NULL, "namespace") : NULL;
    const struct document *document = location ? lt_names_find(gathering->names, by_location(location)) : NULL;
    if (lt_is_standard_namespace(ns))
        document = find_standard(gathering, ns, location);
    if (!document) {
        xmlUnsetProp(node, BAD_CAST attribute);
        return;
    }
    const char *kind = is_schema(document->root) ? "xsd" : "wsdl";
    const char *url =
        document->number ? lt_arena_format(scratch, STAND_IN "?%s=%zu", kind, document->number) : STAND_IN "?wsdl";
    xmlSetProp(node, BAD_CAST attribute, BAD_CAST url);
}

static bool uses_encoding(struct lt_arena *arena, const xmlNode *element)
{
    static const char *const references[] = {"type", "base", "ref"};
    for (size_t i = 0; i < LT_COUNT(references); i++) {
        const char *text = lt_xml_attribute(element, NULL, references[i]);
        struct lt_name name;
        if (text && lt_xml_resolve(arena, element, text, &name) && lt_same(name.ns, LT_NS_SOAP_ENCODING))
            return true;
    }
    LT_EACH_ELEMENT (child, element)
        if (uses_encoding(arena, child))
            return true;
    return false;
}

/* Clients look on the network for the schema of SOAP encoding where it is used with no import. */
static void import_encoding(struct gathering *gathering, xmlNode *schema)
{
    if (lt_same(lt_xml_attribute(schema, NULL, "targetNamespace"), LT_NS_SOAP_ENCODING) ||
        !xmlSearchNsByHref(schema->doc, schema, BAD_CAST LT_NS_SOAP_ENCODING))
        return;
    LT_EACH_ELEMENT (child, schema)
        if (lt_xml_is(child, LT_NS_SCHEMA, "import") &&
            lt_same(lt_xml_attribute(child, NULL, "namespace"), LT_NS_SOAP_ENCODING))
            return;
    if (!schema->children || !uses_encoding(gathering->scratch, schema))
        return;
    xmlNode *import = lt_allocated(xmlNewDocNode(schema->doc, schema->ns, BAD_CAST "import", NULL));
    xmlSetProp(import, BAD_CAST "namespace", BAD_CAST LT_NS_SOAP_ENCODING);
    xmlAddPrevSibling(schema->children, import);
}

static void follow_all(struct gathering *gathering, const char *base, xmlNode *parent)
{
    if (is_schema(parent))
        import_encoding(gathering, parent);
    LT_EACH_ELEMENT (child, parent) {
        if (lt_xml_is(child, LT_NS_WSDL, "import"))
            follow(gathering, base, child, "location");
        else if (lt_xml_is(child, LT_NS_SCHEMA, "import") || lt_xml_is(child, LT_NS_SCHEMA, "include") ||
                 lt_xml_is(child, LT_NS_SCHEMA, "redefine"))
            follow(gathering, base, child, "schemaLocation");
        else if (lt_xml_is(child, LT_NS_WSDL, "types") || is_schema(child))
            follow_all(gathering, base, child);
    }
}

static int add_bytes(void *out, const char *bytes, int size)
{
    lt_buffer_add(out, bytes, (size_t)size);
    return size;
}

static struct lt_text text_of(struct lt_arena *arena, xmlNode *root)
{
    struct lt_buffer out = {0};
    lt_buffer_add_string(&out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    xmlSaveCtxt *saving = lt_allocated(xmlSaveToIO(add_bytes, NULL, &out, "UTF-8", XML_SAVE_NO_DECL));
    xmlSaveTree(saving, root);
    xmlSaveClose(saving);
    lt_buffer_add_byte(&out, '\n');
    return lt_buffer_finish(&out, arena);
}

void lt_service_prepare_documents(struct lt_reader *reader, struct lt_service *service,
                                  const struct lt_loaded_documents *loaded)
{
    struct lt_arena *scratch = lt_arena_new();
    struct gathering gathering = {&reader->files, scratch, lt_names_new(scratch)};
    for (const struct lt_loaded_document *each = loaded->all; each && each < loaded->all + loaded->count; each++) {
        const char *location = each == loaded->all ? lt_contract_resolve(scratch, "", each->location) : each->location;
        if (!lt_names_find(gathering.names, by_location(location)))
            add_document(&gathering, location, each->found_at, each->text);
    }
    for (size_t i = 0; i < gathering.count; i++)
        follow_all(&gathering, gathering.documents[i]->base, gathering.documents[i]->root);
    xmlNode **roots = LT_NEW_ARRAY(scratch, xmlNode *, gathering.count);
    for (size_t i = 0; i < gathering.count; i++)
        roots[i] = gathering.documents[i]->root;
    if (gathering.count)
        lt_ports_readdress(scratch, service->contract, roots, gathering.count, STAND_IN);
    struct lt_policy_markup markup = lt_policy_markup_of(scratch, service->policy, &service->reliable);
    struct lt_documents *documents = service->documents = LT_NEW(reader->arena, struct lt_documents);
    for (size_t i = 0; i < gathering.count; i++) {
        lt_ports_attach(roots[i], &markup);
        *LT_PUSH(reader->arena, documents->texts, documents->count) = text_of(reader->arena, roots[i]);
    }
    lt_arena_free(scratch);
}

/* Sets `*value` to what follows the name. */
static bool find_in_query(const char *query, struct lt_text *value)
{
    for (struct lt_text rest = lt_text_of(query ? query : ""); rest.size;) {
        *value = lt_text_split(&rest, '&');
        struct lt_text name = lt_text_split(value, '=');
        if (lt_text_is_any_case(name, "wsdl") || lt_text_is_any_case(name, "xsd"))
            return true;
    }
    return false;
}

bool lt_documents_are_asked_for(const char *query)
{
    return find_in_query(query, &(struct lt_text){0});
}

bool lt_documents_write(struct lt_buffer *out, const struct lt_documents *documents, const char *query,
                        const char *address, struct lt_error *error)
{
    struct lt_text value = {0};
    int64_t number = 0;
    find_in_query(query, &value);
    if ((value.size && !lt_parse_integer(value, &number)) || number < 0 || (size_t)number >= documents->count)
        return lt_fail(error, LT_NOT_FOUND, "the contract has no document %s; begin at ?wsdl",
                       lt_quote(error->arena, value));
    struct lt_text rest = documents->texts[number];
    for (const char *at; (at = memmem(rest.data, rest.size, STAND_IN, strlen(STAND_IN)));) {
        lt_buffer_add(out, rest.data, (size_t)(at - rest.data));
        lt_xml_escape(out, lt_text_of(address), LT_IN_ATTRIBUTE);
        rest = lt_text_from(rest, (size_t)(at - rest.data) + strlen(STAND_IN));
    }
    lt_buffer_add_text(out, rest);
    return true;
}
