/* Makes a value fit a type: it converts where nothing is lost, and fails by name where not. The result shares parts
 * with the original, and its new parts are in `arena`. Failures are of kind LT_INVALID_INPUT. */
#ifndef LT_BASE_CONVERT_H
#define LT_BASE_CONVERT_H

#include "base/allowance.h"
#include "base/limits.h"
#include "base/type.h"

/* Where a value comes from decides what may be left out, or added. */
enum lt_origin {
    LT_FROM_APP,    /* an expression or a component: fields that the type does not name are dropped */
    LT_FROM_CALLER, /* unknown fields are refused, and an absent list is empty, as it is in XML */
    LT_FROM_FORM,   /* as from a caller, but all is text: one value is a list of one, a blank is absent unless a string
                       is wanted, and JSON stands for a record */
    LT_FROM_XML,    /* as from a form, and an element with attributes stands for its text where a scalar is wanted */
    LT_FROM_XML_BY_APP, /* the same, but fields that the type does not name are dropped */
};

struct lt_conversion {
    struct lt_arena *arena;
    struct lt_error *error;
    const struct lt_limits *limits;
    enum lt_origin origin;
    struct lt_allowance *work; /* for a type that a caller has chosen; or NULL */
};

/* Spends the work of one record with so many members, or fails with LT_LIMIT_EXCEEDED. That of a narrow record is no
 * more than its weight. */
bool lt_conversion_charge(const struct lt_conversion *conversion, const struct lt_type *record, size_t members);

/* Sets `*result`, which is NULL for an optional that is absent. A record gets its fields' order and defaults. */
bool lt_convert(const struct lt_conversion *conversion, const struct lt_type *type, const struct lt_value *value,
                const struct lt_path *path, const struct lt_value **result);

/* The scalar as one of `type`, or NULL when something would be lost. Text does not become XML here. */
const struct lt_value *lt_convert_scalar(struct lt_arena *arena, const struct lt_type *type,
                                         const struct lt_value *value);

/* An element with attributes is a record that has its text as `_text`. Gives that text, and any other value as it is.
 */
const struct lt_value *lt_element_text(const struct lt_value *value);

#endif
