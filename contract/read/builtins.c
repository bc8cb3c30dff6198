/* The built-in types of XML Schema Part 2 §3. */
#include "contract/read/reading.h"

#include <libxml/xmlschemastypes.h>
#include <pthread.h>

#define WHOLE .form = LT_FORM_INTEGER, .expectation = "a whole number"

static const struct builtin {
    const char *name;
    enum lt_type_kind kind;
    enum lt_white_space white_space;
    const char *expectation;
    const char *lowest;
    const char *highest;
    xmlSchemaValType lexical;
    enum lt_form form;
    bool is_list;
} builtins[] = {
    {"string", LT_TYPE_STRING},
    {"boolean", LT_TYPE_BOOLEAN},
    {"long", LT_TYPE_LONG},
    {"int", LT_TYPE_INT},
    {"double", LT_TYPE_DOUBLE},
    {"float", LT_TYPE_DOUBLE},
    {"decimal", LT_TYPE_DECIMAL},
    {"date", LT_TYPE_DATE},
    {"dateTime", LT_TYPE_DATE_TIME},
    {"base64Binary", LT_TYPE_BYTES},
    {"hexBinary", LT_TYPE_BYTES, .form = LT_FORM_HEX, .expectation = "bytes (hexadecimal in XML)"},

    {"short", LT_TYPE_INT, WHOLE, "-32768", "32767"},
    {"byte", LT_TYPE_INT, WHOLE, "-128", "127"},
    {"unsignedByte", LT_TYPE_INT, WHOLE, "0", "255"},
    {"unsignedShort", LT_TYPE_INT, WHOLE, "0", "65535"},
    {"unsignedInt", LT_TYPE_LONG, WHOLE, "0", "4294967295"},
    {"unsignedLong", LT_TYPE_ANY, WHOLE, "0", "18446744073709551615"},
    {"integer", LT_TYPE_ANY, WHOLE},
    {"nonNegativeInteger", LT_TYPE_ANY, WHOLE, "0"},
    {"positiveInteger", LT_TYPE_ANY, WHOLE, "1"},
    {"nonPositiveInteger", LT_TYPE_ANY, WHOLE, NULL, "0"},
    {"negativeInteger", LT_TYPE_ANY, WHOLE, NULL, "-1"},

    {"anySimpleType", LT_TYPE_STRING},
    {"normalizedString", LT_TYPE_STRING, LT_SPACE_REPLACE},
    {"token", LT_TYPE_STRING, LT_SPACE_COLLAPSE},
    {"anyURI", LT_TYPE_STRING, LT_SPACE_COLLAPSE},
    {"NOTATION", LT_TYPE_STRING, LT_SPACE_COLLAPSE},
    {"QName", LT_TYPE_STRING, LT_SPACE_COLLAPSE, "a qualified name", .form = LT_FORM_QNAME},
    {"time", LT_TYPE_STRING, LT_SPACE_COLLAPSE, "a time such as 23:59:00", .lexical = XML_SCHEMAS_TIME},
    {"duration", LT_TYPE_STRING, LT_SPACE_COLLAPSE, "a duration such as PT1H30M", .lexical = XML_SCHEMAS_DURATION},
    {"dayTimeDuration", LT_TYPE_STRING, LT_SPACE_COLLAPSE, "a duration such as PT1H", .lexical = XML_SCHEMAS_DURATION},
    {"yearMonthDuration", LT_TYPE_STRING, LT_SPACE_COLLAPSE, "a duration such as P1M", .lexical = XML_SCHEMAS_DURATION},
    {"dateTimeStamp", LT_TYPE_DATE_TIME},
    {"timeInstant", LT_TYPE_DATE_TIME},
    {"anyAtomicType", LT_TYPE_STRING},
    {"gYear", LT_TYPE_STRING, LT_SPACE_COLLAPSE, "a year such as 2024", .lexical = XML_SCHEMAS_GYEAR},
    {"gYearMonth", LT_TYPE_STRING, LT_SPACE_COLLAPSE, "a month such as 2024-12", .lexical = XML_SCHEMAS_GYEARMONTH},
    {"gMonth", LT_TYPE_STRING, LT_SPACE_COLLAPSE, "a month such as --12", .lexical = XML_SCHEMAS_GMONTH},
    {"gMonthDay", LT_TYPE_STRING, LT_SPACE_COLLAPSE, "a day such as --12-31", .lexical = XML_SCHEMAS_GMONTHDAY},
    {"gDay", LT_TYPE_STRING, LT_SPACE_COLLAPSE, "a day such as ---31", .lexical = XML_SCHEMAS_GDAY},
    {"language", LT_TYPE_STRING, LT_SPACE_COLLAPSE, "a language such as en-GB", .lexical = XML_SCHEMAS_LANGUAGE},
    {"Name", LT_TYPE_STRING, LT_SPACE_COLLAPSE, "an XML name", .lexical = XML_SCHEMAS_NAME},
    {"NCName", LT_TYPE_STRING, LT_SPACE_COLLAPSE, "an XML name", .lexical = XML_SCHEMAS_NCNAME},
    {"ID", LT_TYPE_STRING, LT_SPACE_COLLAPSE, "an XML name", .lexical = XML_SCHEMAS_NCNAME},
    {"IDREF", LT_TYPE_STRING, LT_SPACE_COLLAPSE, "an XML name", .lexical = XML_SCHEMAS_NCNAME},
    {"ENTITY", LT_TYPE_STRING, LT_SPACE_COLLAPSE, "an XML name", .lexical = XML_SCHEMAS_NCNAME},
    {"NMTOKEN", LT_TYPE_STRING, LT_SPACE_COLLAPSE, "a name token", .lexical = XML_SCHEMAS_NMTOKEN},
    {"IDREFS", LT_TYPE_STRING, LT_SPACE_COLLAPSE, "an XML name", .lexical = XML_SCHEMAS_NCNAME, .is_list = true},
    {"ENTITIES", LT_TYPE_STRING, LT_SPACE_COLLAPSE, "an XML name", .lexical = XML_SCHEMAS_NCNAME, .is_list = true},
    {"NMTOKENS", LT_TYPE_STRING, LT_SPACE_COLLAPSE, "a name token", .lexical = XML_SCHEMAS_NMTOKEN, .is_list = true},
};

struct lt_simple *lt_simple_new(struct lt_arena *arena, enum lt_form form, enum lt_type_kind kind)
{
    struct lt_simple *simple = LT_NEW(arena, struct lt_simple);
    *simple = (struct lt_simple){.form = form, .kind = kind, .weight = 1};
    simple->longest = simple->total_digits = simple->fraction_digits = SIZE_MAX;
    return simple;
}

static const struct lt_simple *make_simple(struct lt_arena *arena, const struct builtin *builtin)
{
    struct lt_simple *simple = lt_simple_new(arena, builtin->form, builtin->kind);
    simple->white_space = builtin->white_space;
    simple->expectation = builtin->expectation;
    simple->builtin = builtin->name;
    if (builtin->lexical)
        simple->lexical = xmlSchemaGetBuiltInType(builtin->lexical);
    if (builtin->lowest)
        simple->lowest.value = lt_simple_read(arena, simple, lt_text_of(builtin->lowest), NULL);
    if (builtin->highest)
        simple->highest.value = lt_simple_read(arena, simple, lt_text_of(builtin->highest), NULL);
    simple->has_facets = builtin->lowest || builtin->highest;
    if (!builtin->is_list)
        return simple;
    struct lt_simple *list = lt_simple_new(arena, LT_FORM_LIST, LT_TYPE_LIST);
    *LT_PUSH(arena, list->members, list->member_count) = simple;
    return list;
}

/* SOAP 1.1 §5.2.1 gives each built-in type a twin in its encoding's namespace. */
static struct lt_type_draft *define(struct lt_wsdl_reading *reading, const char *local)
{
    struct lt_type_draft *draft = lt_type_draft_new(reading, (struct lt_name){LT_NS_SCHEMA, local});
    struct lt_name twin = {LT_NS_SOAP_ENCODING, local};
    draft->is_filled = true;
    lt_reading_define(reading, draft->site, LT_SYMBOL_TYPE, draft->type->name)->built = draft;
    lt_reading_define(reading, draft->site, LT_SYMBOL_TYPE, twin)->built = draft;
    lt_names_add(reading->schema->names, (struct lt_symbol){LT_SYMBOL_TYPE, twin}, draft->type);
    return draft;
}

void lt_define_builtins(struct lt_wsdl_reading *reading)
{
    /* Else xmlSchemaGetBuiltInType() does it, without a lock. */
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, xmlSchemaInitTypes);

    struct lt_schema *schema = reading->schema;
    reading->any = define(reading, "anyType");
    reading->any->type->shape = LT_SHAPE_ANY;
    schema->any_type = reading->any->type;
    /* The last three are no standard's, but PHP's and Perl's generators write them. */
    static const struct lt_name typeless[] = {
        {LT_NS_SOAP_ENCODING, "Struct"}, {LT_NS_SCHEMA, "struct"}, {LT_NS_SCHEMA, "array"}, {LT_NS_SCHEMA, "ur-type"}};
    for (size_t i = 0; i < LT_COUNT(typeless); i++)
        lt_reading_define(reading, reading->any->site, LT_SYMBOL_TYPE, typeless[i])->built = reading->any;
    for (size_t i = 0; i < LT_COUNT(builtins); i++) {
        struct lt_schema_type *type = define(reading, builtins[i].name)->type;
        type->simple = make_simple(reading->arena, &builtins[i]);
        enum lt_kind kind = lt_type_value_kind(lt_type_builtin(builtins[i].kind));
        if (kind != LT_NULL && !schema->scalars[kind])
            schema->scalars[kind] = type;
    }
}
