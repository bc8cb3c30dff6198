/* The layout of an element that a schema declares. The schema model reads it, as the request of a contract made for
 * that.
 */
#include "base/file.h"
#include "base/form.h"
#include "base/xml_writer.h"
#include "streams/client/parts.h"

#define OWN_NAMESPACE "urn:lather:streams:1/layout"

static bool read_file(void *unused, struct lt_arena *arena, const char *location, struct lt_text *content,
                      struct lt_error *error)
{
    (void)unused;
    return lt_is_url(location) ? lt_fail(error, LT_INVALID_INPUT, "a layout's schema imports only files")
                               : lt_file_read(arena, location, lt_default_limits.envelope, content, error);
}

static void write_import(struct lt_xml_writer *writer, const xmlNode *root, const char *file)
{
    bool is_schema = lt_xml_is(root, LT_NS_SCHEMA, "schema");
    const char *tag = is_schema ? "xs:import" : "w:import";
    lt_xml_add_markup(writer, lt_text_of(is_schema ? "<w:types><xs:schema targetNamespace='" OWN_NAMESPACE "'>" : ""));
    lt_xml_start(writer, tag);
    lt_xml_set(writer, "namespace", lt_xml_attribute(root, NULL, "targetNamespace"));
    lt_xml_set(writer, is_schema ? "schemaLocation" : "location", file);
    lt_xml_end(writer, tag);
    lt_xml_add_markup(writer, lt_text_of(is_schema ? "</xs:schema></w:types>" : ""));
}

static struct lt_text write_contract(struct lt_arena *arena, const xmlNode *root, const char *file, struct lt_name name)
{
    struct lt_buffer out = {0};
    struct lt_xml_writer writer = {.out = &out};
    lt_xml_add_markup(&writer,
                      LT_TEXT("<w:definitions xmlns:w='http://schemas.xmlsoap.org/wsdl/' xmlns:xs='" LT_NS_SCHEMA
                              "' xmlns:s='http://schemas.xmlsoap.org/wsdl/soap/' xmlns:own='" OWN_NAMESPACE
                              "' targetNamespace='" OWN_NAMESPACE "'>"));
    write_import(&writer, root, file);
    lt_xml_add_markup(&writer, LT_TEXT("<w:message name='M'>"));
    lt_xml_start(&writer, "w:part");
    lt_xml_set(&writer, "name", "record");
    lt_xml_set(&writer, "xmlns", name.ns);
    lt_xml_set(&writer, "element", name.local);
    lt_xml_end(&writer, "w:part");
    lt_xml_add_markup(&writer, LT_TEXT("</w:message><w:portType name='P'><w:operation name='lather-layout'>"
                                       "<w:input message='own:M'/></w:operation></w:portType>"
                                       "<w:binding name='B' type='own:P'><s:binding style='document' "
                                       "transport='http://schemas.xmlsoap.org/soap/http'/><w:operation "
                                       "name='lather-layout'><w:input><s:body use='literal'/></w:input></w:operation>"
                                       "</w:binding></w:definitions>"));
    return lt_buffer_finish(&out, arena);
}

const struct lt_layout *lt_layout_of_schema(const char *path, struct lt_name *element, struct lt_error *error)
{
    struct lt_arena *arena = error->arena;
    struct lt_xml_source document = {.limits = &lt_default_limits};
    const xmlNode *root =
        read_file(NULL, arena, path, &document.bytes, error) ? lt_xml_parse_into(arena, &document, error) : NULL;
    if (!root)
        return NULL;
    element->ns = element->ns ? element->ns : lt_xml_attribute(root, NULL, "targetNamespace");
    struct lt_buffer file = {0};
    lt_percent_encode(&file, lt_text_of(strrchr(path, '/') ? strrchr(path, '/') + 1 : path));
    struct lt_contract_source source = {write_contract(arena, root, lt_buffer_finish(&file, arena).data, *element),
                                        lt_arena_format(arena, "%s (as a layout)", path), read_file};
    const struct lt_contract *contract = lt_contract_read(arena, &source, error);
    const struct lt_contract_operation *operation =
        contract ? lt_contract_find(contract, "lather-layout", NULL, error) : NULL;
    const struct lt_type *type = operation ? lt_element_type(arena, operation->input) : NULL;
    if (type && type->kind != LT_TYPE_RECORD)
        lt_error_set(error, LT_INVALID_INPUT, "the element %s has no fields", lt_name_text(arena, *element));
    return error->kind ? NULL : lt_layout_of_type(arena, type, error);
}
