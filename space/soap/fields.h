/* Tuples and templates between gSOAP's structures and values. What is read is copied into `arena`; what is written
 * points into `arena` and into the values. */
#ifndef LT_SPACE_SOAP_FIELDS_H
#define LT_SPACE_SOAP_FIELDS_H

#include "space/space.h"
#include "stubs/codec.h"

/* A field from its text. NULL on failure. */
const struct lt_value *lt_field_parse(struct lt_arena *arena, enum lt_kind kind, struct lt_text text,
                                      struct lt_error *error);

/* NULL on failure. `path` is the tuple's, for the error. */
const struct lt_value *lt_fields_read(struct lt_arena *arena, const struct space__Tuple *tuple,
                                      const struct lt_path *path, struct lt_error *error);

/* Sets the patterns and their count. */
bool lt_patterns_read(struct lt_arena *arena, const struct space__Template *given, struct lt_template *template,
                      struct lt_error *error);

/* A task can write a string that XML cannot hold. */
bool lt_fields_fit_xml(const struct lt_value *fields, struct lt_error *error);

struct space__Tuple lt_fields_write(struct lt_arena *arena, const struct lt_value *fields);

#endif
