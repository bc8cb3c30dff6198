/* Makes up XML for an xs:any where no declared element is wanted. */
#include "contract/example/parts.h"

#include "base/xml_writer.h"

#define NS_EXAMPLE "urn:lather:example"
#define NS_DIFFGRAM "urn:schemas-microsoft-com:xml-diffgram-v1"

/* A .NET DataSet is a schema and then its rows. Clients read the rows by that schema, so the two must agree. */
#define DATA_SET_SCHEMA                                    \
    "<xs:schema xmlns:xs=\"" LT_NS_SCHEMA "\" xmlns=\"\">" \
    "<xs:element name=\"NewDataSet\"><xs:complexType/></xs:element></xs:schema>"
#define DATA_SET_ROWS "<d:diffgram xmlns:d=\"" NS_DIFFGRAM "\"><NewDataSet xmlns=\"\"/></d:diffgram>"

static bool takes_a_schema(const struct lt_wildcard *wildcard)
{
    return !wildcard->excludes && wildcard->count && lt_same(wildcard->namespaces[0], LT_NS_SCHEMA);
}

const struct lt_value *lt_data_set_example(struct lt_arena *arena, const struct lt_schema_type *holder,
                                           const struct lt_wildcard *wildcard)
{
    if (takes_a_schema(wildcard))
        return lt_value_text(arena, LT_XML, LT_TEXT(DATA_SET_SCHEMA));
    bool takes_rows = takes_a_schema(holder->wildcards[0]) && lt_wildcard_admits(wildcard, NS_DIFFGRAM);
    return takes_rows ? lt_value_text(arena, LT_XML, LT_TEXT(DATA_SET_ROWS)) : NULL;
}

const struct lt_value *lt_made_up_element(struct lt_arena *arena, const struct lt_wildcard *wildcard)
{
    struct lt_buffer out = {0};
    struct lt_xml_writer writer = {.out = &out};
    lt_xml_start(&writer, "any");
    lt_xml_set(&writer, "xmlns", wildcard->excludes || !wildcard->count ? NS_EXAMPLE : wildcard->namespaces[0]);
    lt_xml_end(&writer, "any");
    return lt_value_text(arena, LT_XML, lt_buffer_finish(&out, arena));
}
