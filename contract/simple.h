/* The simple types of XML Schema: which texts and values each one has. New values are made in `arena`. */
#ifndef LT_CONTRACT_SIMPLE_H
#define LT_CONTRACT_SIMPLE_H

#include <libxml/schemasInternals.h>

#include "base/allowance.h"
#include "base/type.h"
#include "base/xml.h"

enum lt_form {
    LT_FORM_SCALAR,  /* as the app's type of that kind has it */
    LT_FORM_INTEGER, /* a long, or a decimal past 64 bits */
    LT_FORM_HEX,
    LT_FORM_QNAME, /* the string `{namespace}local` */
    LT_FORM_LIST,
    LT_FORM_UNION,
};

enum lt_white_space {
    LT_SPACE_PRESERVE,
    LT_SPACE_REPLACE,
    LT_SPACE_COLLAPSE,
};

struct lt_bound {
    const struct lt_value *value; /* or NULL */
    bool is_exclusive;
};

struct lt_schema_pattern {
    const char *source;
    const struct lt_pattern *compiled;
    const struct lt_schema_pattern *inherited; /* which must match too */
};

/* A restriction starts as a copy of its base. */
struct lt_simple {
    enum lt_form form;
    enum lt_type_kind kind;
    enum lt_white_space white_space;
    const char *builtin;     /* the built-in type that it restricts; NULL for a list or a union */
    const char *expectation; /* where that of `kind` will not do */
    xmlSchemaType *lexical;  /* libxml2's judge of a string that is a duration, a name or the like; or NULL */

    const struct lt_simple **members; /* of a union; a list's item is the first */
    size_t member_count;
    size_t weight; /* how many types one text may be tried as */

    bool has_facets;
    struct lt_bound lowest;
    struct lt_bound highest;
    size_t shortest;
    size_t longest; /* SIZE_MAX for no limit, as in the next two */
    size_t total_digits;
    size_t fraction_digits;
    const struct lt_schema_pattern *pattern;
    const struct lt_value **choices; /* in the order of lt_simple_compare() */
    size_t choice_count;
    size_t first_choice; /* the place of the one that the schema lists first */
};

/* NULL when `text` is no value of the type. `scope` is the element whose prefixes apply, or NULL. */
const struct lt_value *lt_simple_read(struct lt_arena *arena, const struct lt_simple *simple, struct lt_text text,
                                      const xmlNode *scope);

/* The value as one of the type, converted where nothing is lost, or NULL. In a union, `*simple` becomes the member. */
const struct lt_value *lt_simple_fit(struct lt_arena *arena, const struct lt_simple **simple,
                                     const struct lt_value *value);

/* The text of a value that fits, spelt as the type's patterns want it. A QName stays `{namespace}local`. */
struct lt_text lt_simple_text(struct lt_arena *arena, const struct lt_simple *simple, const struct lt_value *value);

/* Splits `{namespace}local`, or a plain name. False when it is neither. */
bool lt_simple_split_name(struct lt_arena *arena, struct lt_text text, struct lt_name *name);

/* Whether its values can be QNames, or lists of them. */
bool lt_simple_holds_names(const struct lt_simple *simple);

/* Takes the next word from `rest`; an empty one is the end. */
struct lt_text lt_simple_next_word(struct lt_text *rest);

/* Orders two scalars of one type by value. */
int lt_simple_compare(struct lt_arena *arena, const struct lt_value *left, const struct lt_value *right);

/* Whether `text` matches all its patterns, within those steps. */
bool lt_simple_matches(const struct lt_simple *simple, struct lt_text text, struct lt_allowance *steps);

/* `text` is the value as it was written, and ends with a NUL. */
bool lt_simple_meets_facets(struct lt_arena *arena, const struct lt_simple *simple, const struct lt_value *value,
                            struct lt_text text);

/* A value keeps no spelling, and a pattern may want another than `text`: `007`, `1.50`, `1` for true, `ff`. */
struct lt_text lt_simple_respell(struct lt_arena *arena, const struct lt_simple *simple, const struct lt_value *value,
                                 struct lt_text text);

/* What a message says was expected. */
const char *lt_simple_expectation(struct lt_arena *arena, const struct lt_simple *simple);

#endif
