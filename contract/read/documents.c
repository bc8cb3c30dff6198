/* Loads a WSDL and all that it imports or includes, each once, and indexes their global definitions. */
#include "base/secrets.h"
#include "contract/read/reading.h"

#include <libxml/uri.h>

#include "message/html.h"

enum {
    MOST_DOCUMENTS = 1000,
    BYTES_PER_BYTE = 20, /* that a document may fairly take, with its tree and its model */
};

static const struct global {
    const char *ns;
    const char *local;
    enum lt_symbol_space space;
} globals[] = {
    {LT_NS_SCHEMA, "element", LT_SYMBOL_ELEMENT}, {LT_NS_SCHEMA, "complexType", LT_SYMBOL_TYPE},
    {LT_NS_SCHEMA, "simpleType", LT_SYMBOL_TYPE}, {LT_NS_SCHEMA, "attribute", LT_SYMBOL_ATTRIBUTE},
    {LT_NS_SCHEMA, "group", LT_SYMBOL_GROUP},     {LT_NS_SCHEMA, "attributeGroup", LT_SYMBOL_ATTRIBUTE_GROUP},
    {LT_NS_WSDL, "message", LT_SYMBOL_MESSAGE},   {LT_NS_WSDL, "portType", LT_SYMBOL_PORT_TYPE},
    {LT_NS_WSDL, "binding", LT_SYMBOL_BINDING},   {LT_NS_WSDL, "service", LT_SYMBOL_PORT},
};

static void follow(struct lt_wsdl_reading *reading, struct lt_site site, const char *reference,
                   const char *including_ns);

static bool is_url(const char *location)
{
    return location && lt_text_starts_with(lt_text_from(lt_text_of(location), strcspn(location, ":/")), "://");
}

static void index_global(struct lt_wsdl_reading *reading, struct lt_site site)
{
    if (!lt_reading_spend(reading, site, 0))
        return;
    for (size_t i = 0; i < LT_COUNT(globals); i++) {
        if (!lt_xml_is(site.node, globals[i].ns, globals[i].local))
            continue;
        struct lt_name name = {site.document->ns, lt_reading_require(reading, site, "name")};
        lt_reading_define(reading, site, globals[i].space, name);
        return;
    }
    if (!lt_same(lt_xml_local(site.node), "Policy"))
        return;
    for (const xmlAttr *attribute = site.node->properties; attribute; attribute = attribute->next)
        if (xmlStrcasecmp(attribute->name, BAD_CAST "Id") == 0 && attribute->children)
            lt_reading_define(reading, site, LT_SYMBOL_POLICY,
                              (struct lt_name){.local = (const char *)attribute->children->content});
}

static struct lt_document *new_document(struct lt_wsdl_reading *reading, const char *location, const xmlNode *root)
{
    struct lt_document *document = LT_NEW(reading->scratch, struct lt_document);
    const char *ns = lt_xml_attribute(root, NULL, "targetNamespace");
    document->location = location;
    document->ns = ns && *ns ? lt_arena_string(reading->arena, ns) : NULL;
    return document;
}

static void load_schema(struct lt_wsdl_reading *reading, const char *location, const xmlNode *root,
                        const char *including_ns)
{
    struct lt_document *document = new_document(reading, location, root);
    document->is_chameleon = !document->ns && including_ns;
    if (document->is_chameleon)
        document->ns = including_ns;
    document->qualifies_elements = lt_same(lt_xml_attribute(root, NULL, "elementFormDefault"), "qualified");
    document->qualifies_attributes = lt_same(lt_xml_attribute(root, NULL, "attributeFormDefault"), "qualified");
    LT_EACH_ELEMENT (child, root) {
        struct lt_site site = {document, child};
        bool redefines = lt_is_schema_element(child, "redefine");
        /* The first definition of a name holds. */
        for (const xmlNode *own = redefines ? child->children : NULL; (own = lt_xml_element_from(own)); own = own->next)
            index_global(reading, lt_site_at(site, own));
        if (redefines || lt_is_schema_element(child, "include"))
            follow(reading, site, lt_site_get(site, "schemaLocation"), document->ns);
        else if (!lt_is_schema_element(child, "import"))
            index_global(reading, site);
        else if (!lt_standard_schema(lt_site_get(site, "namespace")))
            follow(reading, site, lt_site_get(site, "schemaLocation"), NULL);
    }
}

/* An xs:import belongs in a schema, and is also found without one. */
static void load_types(struct lt_wsdl_reading *reading, struct lt_site types)
{
    LT_EACH_ELEMENT (child, types.node) {
        struct lt_site site = lt_site_at(types, child);
        if (lt_is_schema_element(child, "schema"))
            load_schema(reading, types.document->location, child, NULL);
        else if (lt_is_draft_of_schema(lt_xml_ns(child)))
            reading->draft_schema = site;
        else if (lt_is_schema_element(child, "import") && !lt_standard_schema(lt_site_get(site, "namespace")))
            follow(reading, site, lt_site_get(site, "schemaLocation"), NULL);
    }
}

static const char *load_wsdl(struct lt_wsdl_reading *reading, const char *location, const xmlNode *root)
{
    const struct lt_document *document = new_document(reading, location, root);
    if (!lt_xml_is(root, LT_NS_WSDL, "definitions")) {
        lt_reading_fail(reading, (struct lt_site){document, root},
                        "expected the definitions of a WSDL 1.1, in the namespace %s; found %s", LT_NS_WSDL,
                        lt_name_text(reading->scratch, lt_xml_name(root)));
        return NULL;
    }
    LT_EACH_ELEMENT (child, root) {
        struct lt_site site = {document, child};
        if (lt_xml_is(child, LT_NS_WSDL, "import")) {
            const char *ns = lt_site_get(site, "namespace");
            if (!lt_standard_schema(ns) || !is_url(lt_site_get(site, "location")))
                follow(reading, site, lt_site_get(site, "location"), NULL);
        } else if (lt_xml_is(child, LT_NS_WSDL, "types")) {
            load_types(reading, site);
        } else {
            index_global(reading, site);
        }
    }
    return document->ns;
}

/* What a file is that holds a WSDL in a wrapping, or NULL. */
static const char *wrapping_of(struct lt_text text)
{
    static const struct {
        const char *start;
        const char *words;
    } wrappings[] = {
        {"From: <Saved by", "a browser's archive of a page (MHTML)"},
        {"{\\rtf", "rich text (RTF)"},
        {"HTTP/", "an HTTP reply with its head"},
        {"&lt;", "XML that was escaped as text"},
    };
    for (size_t i = 0; i < LT_COUNT(wrappings); i++)
        if (lt_text_starts_with(lt_text_trim(lt_text_without_bom(text)), wrappings[i].start))
            return wrappings[i].words;
    return NULL;
}

/* The document's root, or NULL. */
static const xmlNode *parse(struct lt_wsdl_reading *reading, struct lt_text text, struct lt_error *error)
{
    const char *page = lt_html_page_words(reading->scratch, text);
    page = page ? page : wrapping_of(text);
    if (page) {
        lt_error_set(error, LT_MALFORMED, "this is %s, not a WSDL", page);
        return NULL;
    }
    reading->held_for_free += BYTES_PER_BYTE * text.size;
    struct lt_xml_source source = {.bytes = lt_contract_text(reading->scratch, text), .limits = &lt_default_limits};
    return lt_xml_parse_to_read(reading->scratch, &source, error);
}

static const char *normal_location(struct lt_arena *arena, const char *location)
{
    char *copy = lt_arena_string(arena, location);
    if (!is_url(location))
        xmlNormalizeURIPath(copy);
    return copy;
}

/* A location is a URI reference, so `%20` is a space. Windows tools write backslashes. */
static const char *path_of(struct lt_arena *arena, const char *reference)
{
    char *path = lt_arena_string(arena, reference);
    if (!strchr(path, '?') && !strstr(path, "%00"))
        xmlURIUnescapeString(reference, 0, path);
    for (char *at = path; (at = strchr(at, '\\'));)
        *at = '/';
    return path;
}

/* RFC 8089 §2: `file:/path` and `file:///path` are on this machine. */
static const char *without_file_scheme(const char *reference)
{
    struct lt_text text = lt_text_of(reference);
    if (lt_text_starts_with(text, "file://"))
        return lt_text_starts_with(text, "file:///") ? reference + strlen("file://") : reference;
    return lt_text_starts_with(text, "file:/") ? reference + strlen("file:") : reference;
}

const char *lt_contract_resolve(struct lt_arena *arena, const char *base, const char *reference)
{
    if (!is_url(base)) {
        reference = without_file_scheme(reference);
        reference = is_url(reference) ? reference : path_of(arena, reference);
        const char *slash = strrchr(base, '/');
        int folder = slash && reference[0] != '/' && !is_url(reference) ? (int)(slash - base + 1) : 0;
        return normal_location(arena, lt_arena_format(arena, "%.*s%s", folder, base, reference));
    }
    xmlChar *built = xmlBuildURI((const xmlChar *)reference, (const xmlChar *)base);
    bool is_web = built && (xmlStrncasecmp(built, BAD_CAST "http://", 7) == 0 ||
                            xmlStrncasecmp(built, BAD_CAST "https://", 8) == 0);
    const char *location = is_web ? lt_arena_string(arena, (const char *)built) : NULL;
    xmlFree(built);
    return location;
}

/* The name goes too, as it may be a token. `size` is that of the location up to its query. */
static void add_without_login(struct lt_buffer *out, const char *location, size_t size)
{
    const char *mark = memmem(location, size, "://", strlen("://"));
    const char *authority = mark ? mark + strlen("://") : NULL;
    const char *at = authority ? memrchr(authority, '@', strcspn(authority, "/?")) : NULL;
    if (at)
        lt_buffer_format(out, "%.*s" LT_MASK, (int)(authority - location), location);
    lt_buffer_add_text(out, lt_text_from((struct lt_text){location, size}, at ? (size_t)(at - location) : 0));
}

const char *lt_location_shown(struct lt_arena *arena, const char *location)
{
    struct lt_text query = lt_text_of(location);
    struct lt_buffer out = {0};
    add_without_login(&out, location, lt_text_split(&query, '?').size);
    for (char separator = '?'; query.size; separator = '&') {
        struct lt_text value = lt_text_split(&query, '&');
        struct lt_text name = lt_text_split(&value, '=');
        bool is_plain = !value.size || lt_text_is_any_case(name, "wsdl") || lt_text_is_any_case(name, "xsd");
        lt_buffer_format(&out, "%c%.*s%s", separator, (int)name.size, name.data, value.size ? "=" : "");
        lt_buffer_add_text(&out, is_plain ? value : LT_TEXT(LT_MASK));
    }
    return lt_buffer_finish(&out, arena).data;
}

static struct lt_symbol document_symbol(const char *location)
{
    return (struct lt_symbol){LT_SYMBOL_DOCUMENT, {.local = location}};
}

static struct lt_symbol base_symbol(const xmlNode *root)
{
    return (struct lt_symbol){LT_SYMBOL_DOCUMENT, {.local = "base"}, root};
}

static const xmlNode *fetch(struct lt_wsdl_reading *reading, struct lt_site site, const char *location)
{
    const xmlNode *root = lt_names_find(reading->definitions, document_symbol(location));
    if (root)
        return root;
    const struct lt_contract_source *source = reading->source;
    struct lt_error error = {.arena = reading->scratch};
    struct lt_text text;
    if (source->fetch(source->fetcher, reading->scratch, location, &text, &error))
        root = parse(reading, text, &error);
    if (root && !lt_xml_is(root, LT_NS_WSDL, "definitions") && !lt_is_schema_element(root, "schema"))
        lt_error_set(&error, LT_MALFORMED, "expected a schema or a WSDL 1.1, found %s",
                     lt_name_text(error.arena, lt_xml_name(root)));
    if (!root || error.kind) {
        lt_reading_fail(reading, site, "cannot import %s: %s", lt_location_shown(reading->scratch, location),
                        error.reason);
        return NULL;
    }
    if (source->found_at)
        lt_names_add(reading->definitions, base_symbol(root), lt_arena_string(reading->scratch, *source->found_at));
    return lt_names_add(reading->definitions, document_symbol(location), root);
}

/* Whether the document is yet to be indexed. One without a namespace is, once for each that it is included into. */
static bool is_first_visit(struct lt_wsdl_reading *reading, const xmlNode *root, const char *including_ns)
{
    const char *own_ns = lt_xml_attribute(root, NULL, "targetNamespace");
    struct lt_symbol visit = {LT_SYMBOL_DOCUMENT, {own_ns ? own_ns : including_ns, ""}, root};
    if (lt_names_find(reading->definitions, visit))
        return false;
    lt_names_add(reading->definitions, visit, root);
    return true;
}

static void follow(struct lt_wsdl_reading *reading, struct lt_site site, const char *reference,
                   const char *including_ns)
{
    if (!reference || !*reference || reading->has_failed)
        return;
    const char *base = site.document->location;
    const char *location =
        base && reading->source->fetch ? lt_contract_resolve(reading->scratch, base, reference) : NULL;
    if (!location) {
        lt_reading_fail(reading, site, "cannot import %s from here", lt_quote(reading->scratch, lt_text_of(reference)));
        return;
    }
    const xmlNode *root = fetch(reading, site, location);
    if (!root || !is_first_visit(reading, root, including_ns))
        return;
    const char *found_at = lt_names_find(reading->definitions, base_symbol(root));
    location = found_at ? found_at : location;
    if (++reading->document_count >= MOST_DOCUMENTS)
        lt_reading_fail(reading, site, "the contract has more than the limit of %d documents", MOST_DOCUMENTS);
    else if (lt_is_schema_element(root, "schema"))
        load_schema(reading, location, root, including_ns);
    else
        load_wsdl(reading, location, root);
}

const char *lt_load_documents(struct lt_wsdl_reading *reading)
{
    const char *location = reading->source->location;
    const xmlNode *root = parse(reading, reading->source->text, reading->error);
    if (root && lt_is_schema_element(root, "schema")) {
        lt_error_set(reading->error, LT_MALFORMED, "this is an XML Schema, not a WSDL");
        root = NULL;
    }
    if (!root) {
        if (location)
            lt_error_locate(reading->error, "%s", lt_location_shown(reading->scratch, location));
        reading->has_failed = true;
        return NULL;
    }
    if (location)
        lt_names_add(reading->definitions, document_symbol(normal_location(reading->scratch, location)), root);
    is_first_visit(reading, root, NULL);
    return load_wsdl(reading, location, root);
}

void lt_load_standard_schema(struct lt_wsdl_reading *reading, const char *ns)
{
    const char *content = lt_standard_schema(ns) ? lt_standard_schema(ns) : lt_assumed_schema(ns);
    struct lt_symbol loaded = {LT_SYMBOL_DOCUMENT, {ns, ""}};
    if (!content || !*content || lt_names_find(reading->definitions, loaded))
        return;
    lt_names_add(reading->definitions, loaded, content);
    /* No prefix but its own may stand for the namespace of xml. */
    const char *prefix = lt_same(ns, (const char *)XML_XML_NAMESPACE) ? "xml" : "s";
    const char *text = lt_arena_format(reading->scratch,
                                       "<schema xmlns='" LT_NS_SCHEMA "' xmlns:%s='%s' targetNamespace='%s' "
                                       "elementFormDefault='qualified'>%s</schema>",
                                       prefix, ns, ns, content);
    const xmlNode *root = parse(reading, lt_text_of(text), reading->error);
    reading->has_failed |= !root;
    if (root)
        load_schema(reading, ns, root, NULL);
}
