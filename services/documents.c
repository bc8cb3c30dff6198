#include "services/documents.h"

#include <libxml/uri.h>
#include <libxml/xmlsave.h>

#include "base/scalar.h"
#include "base/xml_writer.h"
#include "contract/read/reading.h"
#include "services/ports.h"

/* What the kept texts have where each caller's copy has the address that it used. */
#define STAND_IN "http://lather.invalid/this-service"

struct lt_documents {
    struct lt_text *texts; /* the WSDL first */
    size_t count;
};

/* Finds the documents, and numbers them as they are met. */
struct gathering {
    struct lt_reader *reader;
    const struct lt_loaded_documents *loaded;
    struct lt_arena *scratch;
    struct lt_names *numbers; /* by location, or of a standard schema by namespace */
    xmlNode **roots;
    const char **locations;
    size_t count;
    size_t location_count;
};

static const size_t *number_of(const struct gathering *gathering, struct lt_name name)
{
    return lt_names_find(gathering->numbers, (struct lt_symbol){LT_SYMBOL_DOCUMENT, name});
}

/* NULL for a text that is no XML. */
static const size_t *add_text(struct gathering *gathering, const char *location, struct lt_text text)
{
    struct lt_arena *scratch = gathering->scratch;
    struct lt_xml_source source = {lt_contract_text(scratch, text), .limits = &lt_default_limits,
                                   .keeps_ampersands_escaped = true};
    xmlNode *root = lt_xml_parse_into(scratch, &source, &(struct lt_error){.arena = scratch});
    if (!root)
        return NULL;
    size_t *number = LT_NEW(scratch, size_t);
    *number = gathering->count;
    *LT_PUSH(scratch, gathering->roots, gathering->count) = root;
    *LT_PUSH(scratch, gathering->locations, gathering->location_count) = location;
    return lt_names_add(gathering->numbers, (struct lt_symbol){LT_SYMBOL_DOCUMENT, {.local = location}}, number);
}

/* The reader of contracts passes over a file that is a copy of a standard schema. */
static const size_t *add_file(struct gathering *gathering, const char *location)
{
    const size_t *number = number_of(gathering, (struct lt_name){.local = location});
    if (number)
        return number;
    for (size_t i = 0; i < gathering->loaded->count; i++) {
        const struct lt_loaded_document *document = &gathering->loaded->all[i];
        if (!lt_same(lt_contract_resolve(gathering->scratch, "", document->location), location))
            continue;
        number = add_text(gathering, location, document->text);
        if (number)
            gathering->locations[*number] = document->found_at;
        return number;
    }
    struct lt_text text;
    bool is_read = !strstr(location, "://") &&
                   lt_files_read(&gathering->reader->files, location, &text, &(struct lt_error){gathering->scratch});
    return is_read ? add_text(gathering, location, text) : NULL;
}

/* SOAP 1.1 §5.2.1 has a twin of each built-in type, which the reader of contracts knows without a schema. */
static void write_twins(struct lt_buffer *out)
{
    struct lt_text names = LT_TEXT(
        "string boolean decimal float double duration dateTime time date gYearMonth gYear gMonthDay gDay gMonth "
        "hexBinary base64Binary anyURI QName normalizedString token language Name NCName NMTOKEN NMTOKENS ID IDREF "
        "IDREFS integer nonPositiveInteger negativeInteger long int short byte nonNegativeInteger unsignedLong "
        "unsignedInt unsignedShort unsignedByte positiveInteger");
    while (names.size) {
        struct lt_text name = lt_text_split(&names, ' ');
        lt_buffer_format(out, "<simpleType name='%.*s'><restriction base='%.*s'/></simpleType>", (int)name.size,
                         name.data, (int)name.size, name.data);
    }
}

static const size_t *add_standard_schema(struct gathering *gathering, const char *ns, const char *content)
{
    const char *prefix = lt_same(ns, (const char *)XML_XML_NAMESPACE) ? "xml" : "s";
    struct lt_buffer text = {0};
    lt_buffer_format(&text,
                     "<schema xmlns='" LT_NS_SCHEMA "' xmlns:%s='%s' targetNamespace='%s' "
                     "elementFormDefault='qualified'>%s",
                     prefix, ns, ns, content);
    if (lt_same(ns, LT_NS_SOAP_ENCODING))
        write_twins(&text);
    lt_buffer_add_string(&text, "</schema>");
    return add_text(gathering, ns, lt_buffer_finish(&text, gathering->scratch));
}

/* A standard namespace has one document: the contract's own copy where the first import finds one, or else ours. */
static const size_t *add_import(struct gathering *gathering, const char *ns, const char *location)
{
    const char *standard = ns ? lt_standard_schema(ns) : NULL;
    const size_t *number = standard ? number_of(gathering, (struct lt_name){ns, ""}) : NULL;
    if (!number && location)
        number = add_file(gathering, location);
    if (!number && standard && *standard)
        number = add_standard_schema(gathering, ns, standard);
    if (number && standard)
        lt_names_add(gathering->numbers, (struct lt_symbol){LT_SYMBOL_DOCUMENT, {ns, ""}}, number);
    return number;
}

static void follow(struct gathering *gathering, const char *base, xmlNode *node, const char *attribute)
{
    struct lt_arena *scratch = gathering->scratch;
    const char *reference = lt_arena_string(scratch, lt_xml_attribute(node, NULL, attribute));
    const char *ns = lt_xml_is(node, LT_NS_SCHEMA, "import") ? lt_xml_attribute(node, NULL, "namespace") : NULL;
    const size_t *number =
        add_import(gathering, ns, reference && *reference ? lt_contract_resolve(scratch, base, reference) : NULL);
    if (!number) {
        xmlUnsetProp(node, BAD_CAST attribute);
        return;
    }
    const char *kind = lt_xml_is(gathering->roots[*number], LT_NS_SCHEMA, "schema") ? "xsd" : "wsdl";
    const char *url = *number ? lt_arena_format(scratch, STAND_IN "?%s=%zu", kind, *number) : STAND_IN "?wsdl";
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
    if (lt_xml_is(parent, LT_NS_SCHEMA, "schema"))
        import_encoding(gathering, parent);
    LT_EACH_ELEMENT (child, parent) {
        if (lt_xml_is(child, LT_NS_WSDL, "import"))
            follow(gathering, base, child, "location");
        else if (lt_xml_is(child, LT_NS_SCHEMA, "import") || lt_xml_is(child, LT_NS_SCHEMA, "include") ||
                 lt_xml_is(child, LT_NS_SCHEMA, "redefine"))
            follow(gathering, base, child, "schemaLocation");
        else if (lt_xml_is(child, LT_NS_WSDL, "types") || lt_xml_is(child, LT_NS_SCHEMA, "schema"))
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
    struct gathering gathering = {reader, loaded, lt_arena_new()};
    struct lt_arena *scratch = gathering.scratch;
    gathering.numbers = lt_names_new(scratch);
    add_file(&gathering, lt_contract_resolve(scratch, "", loaded->all[0].location));
    for (size_t i = 0; i < gathering.count; i++)
        follow_all(&gathering, gathering.locations[i], gathering.roots[i]);
    if (gathering.count)
        lt_ports_readdress(scratch, gathering.roots, gathering.count, STAND_IN);
    struct lt_policy_markup markup = lt_policy_markup_of(scratch, service->policy, &service->reliable);
    struct lt_documents *documents = service->documents = LT_NEW(reader->arena, struct lt_documents);
    for (size_t i = 0; i < gathering.count; i++) {
        lt_ports_attach(gathering.roots[i], &markup);
        *LT_PUSH(reader->arena, documents->texts, documents->count) = text_of(reader->arena, gathering.roots[i]);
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
