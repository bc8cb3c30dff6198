/* The model of XML Schema that all contracts share. References, groups, derivation and substitution are resolved as a
 * contract is read, so each type lists all of its fields. The model lives in its contract's arena. */
#ifndef LT_CONTRACT_SCHEMA_H
#define LT_CONTRACT_SCHEMA_H

#include "contract/names.h"
#include "contract/simple.h"

/* Of the attributes by which our own schemas say what XML Schema cannot. Other stacks pass over them. */
#define LT_NS_MARKS "urn:lather:schema:1"

#define LT_NS_SOAP_ENCODING "http://schemas.xmlsoap.org/soap/encoding/"
#define LT_NS_SOAP_ENCODING_12 "http://www.w3.org/2003/05/soap-encoding"
#define LT_NS_SOAP_RPC "http://www.w3.org/2003/05/soap-rpc"
#define LT_NS_SERIALIZATION "http://schemas.microsoft.com/2003/10/Serialization/"

/* The fields of a record that no element or attribute names. */
#define LT_KEY_TEXT "_text"
#define LT_KEY_TYPE "_type"
#define LT_KEY_ANY "_any"
#define LT_KEY_ATTRIBUTES "_attributes"

#define LT_UNBOUNDED UINT32_MAX

enum {
    LT_MOST_DIMENSIONS = 8
};

struct lt_schema {
    struct lt_names *names; /* of types, and of each type's fields */
    const struct lt_schema_type *any_type;
    const struct lt_schema_type *scalars[LT_XML]; /* the built-in type of each kind of value */

    /* The types that carry an `any` in one of our own schemas; elsewhere NULL. */
    const struct lt_schema_type *any_record;
    const struct lt_schema_type *any_list;
    const struct lt_schema_type *any_xml;
};

/* The declaration of an element, or of an attribute. */
struct lt_element {
    struct lt_name name;
    const struct lt_schema_type *type;
    const char *preset; /* its default or fixed value, or NULL */
    bool is_fixed;
    bool is_nillable;
    bool is_abstract;
    bool is_substitute; /* it belongs to another's substitution group */
    bool is_sensitive;
    bool keeps_absence; /* none of it is no list at all, so that the app's default applies */
    bool is_unwritten;  /* it stands for an envelope's Body or Header, so only its children are written */
};

struct lt_wildcard {
    const char **namespaces; /* NULL among them is no namespace */
    size_t count;
    bool excludes;                   /* it takes all but those */
    bool is_strict;                  /* it takes only declared elements */
    const struct lt_element *sample; /* one of those, where an example may need it; or NULL */
};

enum lt_role {
    LT_ROLE_ELEMENT,
    LT_ROLE_WILDCARD, /* one field for all of a type's xs:any */
    LT_ROLE_ATTRIBUTE,
    LT_ROLE_OTHER_ATTRIBUTES,
    LT_ROLE_TEXT,
};

struct lt_schema_field {
    const char *key;
    enum lt_role role;
    const struct lt_element *element; /* of an element or an attribute */
    size_t index;
    uint32_t least; /* over the whole type */
    uint32_t most;
    uint32_t places; /* how many particles stand for it */
};

enum lt_particle_kind {
    LT_PARTICLE_ELEMENT,
    LT_PARTICLE_WILDCARD,
    LT_PARTICLE_SEQUENCE, /* xs:all too, since elements are read in any order */
    LT_PARTICLE_CHOICE,
};

struct lt_particle {
    enum lt_particle_kind kind;
    uint32_t least;
    uint32_t most;
    const struct lt_element *element;
    const struct lt_wildcard *wildcard;
    const struct lt_schema_field *field; /* of either */
    struct lt_particle *children;
    size_t child_count;
    bool is_all;
};

enum lt_shape {
    LT_SHAPE_SIMPLE,
    LT_SHAPE_RECORD,
    LT_SHAPE_ANY,
    LT_SHAPE_WRAPPER, /* stands for the value of its one field */
    LT_SHAPE_ENTRIES, /* a wrapper of names and values, which stands for a record */
};

struct lt_schema_type {
    const struct lt_schema *schema;
    struct lt_name name; /* `local` is NULL for an anonymous type */
    const char *key;     /* what `_type` calls it */
    enum lt_shape shape;
    const struct lt_schema_type *base; /* the complex type that it derives from, or NULL */
    bool has_derived;
    const struct lt_schema_type **derived; /* the named types that have it as their base */
    size_t derived_count;
    bool is_unordered; /* its elements are in an xs:all */
    bool holds_parts;  /* its fields are the parts of a WSDL message */
    size_t rank; /* the dimensions of an array of the SOAP encoding, which is a wrapper of its items; otherwise 0 */
    bool is_abstract;
    const struct lt_simple *simple; /* of simple content; NULL for elements, and for mixed content */

    struct lt_schema_field **fields; /* in the order of the roles, and elements in that of the schema */
    size_t field_count;
    size_t child_field_count; /* how many are elements or the wildcard */
    const struct lt_schema_field *wildcard_field;
    const struct lt_schema_field *other_attributes_field;
    const struct lt_schema_field *text_field;

    const struct lt_particle *content; /* NULL where the fields' own order and counts say it all */
    const struct lt_wildcard **wildcards;
    size_t wildcard_count;
};

bool lt_schema_derives(const struct lt_schema_type *type, const struct lt_schema_type *base);

/* The type itself, or else the first that derives from it and is not abstract; or NULL. */
const struct lt_schema_type *lt_schema_concrete(const struct lt_schema_type *type);

bool lt_wildcard_admits(const struct lt_wildcard *wildcard, const char *ns);

/* Whether one of the type's xs:any takes an element of that namespace. */
bool lt_schema_admits(const struct lt_schema_type *type, const char *ns);

static inline bool lt_particle_is_group(const struct lt_particle *particle)
{
    return particle->kind >= LT_PARTICLE_SEQUENCE;
}

/* Sums and products of counts, which stop at LT_UNBOUNDED. */
static inline uint32_t lt_count_of(uint64_t count)
{
    return count < LT_UNBOUNDED ? (uint32_t)count : LT_UNBOUNDED;
}

#endif
