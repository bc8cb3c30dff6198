#include "contract/schema.h"

#include "contract/contract.h"

bool lt_schema_derives(const struct lt_schema_type *type, const struct lt_schema_type *base)
{
    while (type && type != base)
        type = type->base;
    return type != NULL;
}

const struct lt_schema_type *lt_schema_concrete(const struct lt_schema_type *type)
{
    const struct lt_schema_type *concrete = type->is_abstract ? NULL : type;
    for (size_t i = 0; !concrete && i < type->derived_count; i++)
        concrete = lt_schema_concrete(type->derived[i]);
    return concrete;
}

bool lt_wildcard_admits(const struct lt_wildcard *wildcard, const char *ns)
{
    for (size_t i = 0; i < wildcard->count; i++)
        if (lt_same(wildcard->namespaces[i], ns))
            return !wildcard->excludes;
    return wildcard->excludes;
}

bool lt_schema_admits(const struct lt_schema_type *type, const char *ns)
{
    for (size_t i = 0; i < type->wildcard_count; i++)
        if (lt_wildcard_admits(type->wildcards[i], ns))
            return true;
    return false;
}

struct lt_name lt_element_name(const struct lt_element *element)
{
    return element->name;
}
