/* Types as JSON Schema 2020-12, in the form that replies have. A type that can be met again is a component, written
 * once, and after the one that names it: so neither a cycle nor a long chain of types takes stack. */
#ifndef LT_SERVICES_OPENAPI_SCHEMAS_H
#define LT_SERVICES_OPENAPI_SCHEMAS_H

#include "contract/contract.h"
#include "contract/names.h"

struct lt_schemas {
    struct lt_arena *arena;
    struct lt_names *names; /* the components by their types, and the names that are taken */
    const char *prefix;     /* of the next components' names, or empty */
    struct lt_schema_component {
        const char *name;
        const char *prefix;
        const void *type;
        struct lt_value *(*describe)(struct lt_schemas *schemas, const void *type);
    } * components;
    size_t count;
};

/* A reference to the component of `type`, whose name is as near to `name` as is free. */
struct lt_value *lt_schemas_refer(struct lt_schemas *schemas, const void *type, const char *name,
                                  struct lt_value *(*describe)(struct lt_schemas *schemas, const void *type));

/* The record of all components. */
const struct lt_value *lt_schemas_finish(struct lt_schemas *schemas);

/* `{"type": kind}` */
struct lt_value *lt_schema_new(struct lt_arena *arena, const char *kind);
struct lt_value *lt_schema_or_null(struct lt_arena *arena, struct lt_value *schema);
struct lt_value *lt_schema_array(struct lt_arena *arena, const struct lt_value *item);

/* `properties` is a record, and `required` a list of names. */
struct lt_value *lt_schema_object(struct lt_arena *arena, const struct lt_value *properties,
                                  const struct lt_value *required);

struct lt_value *lt_schema_of_type(struct lt_schemas *schemas, const struct lt_type *type);

/* xml_schemas.c */
struct lt_value *lt_schema_of_element(struct lt_schemas *schemas, const struct lt_element *element);
struct lt_value *lt_schema_of_message(struct lt_schemas *schemas, const struct lt_bound_message *message);

#endif
