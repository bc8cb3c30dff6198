/* What decoding and encoding share: the bounds on their work, the check of a record's fields against its type, and the
 * wording of their errors. */
#ifndef LT_CONTRACT_CODEC_CODEC_H
#define LT_CONTRACT_CODEC_CODEC_H

#include "contract/schema.h"

enum {
    LT_SLOTS_ON_STACK = 16
};

struct lt_codec {
    struct lt_arena *arena;
    const struct lt_limits *limits;
    struct lt_error *error;
    const struct lt_element *root;
    int64_t steps;
    int64_t values;
    bool is_encoded; /* by the SOAP encoding */
    bool is_reply;
};

/* What a record has for one field of its type. */
struct lt_slot {
    const struct lt_value *value; /* a list, for a field that repeats */
    size_t count;                 /* how often it occurs; while encoding, how often it has yet to be written */
};

/* Zeroed slots for a type's fields: `on_stack` itself where they fit. NULL when the work has become too much. */
struct lt_slot *lt_slots_take(struct lt_codec *codec, const struct lt_schema_type *type,
                              struct lt_slot on_stack[LT_SLOTS_ON_STACK]);
void lt_slots_release(struct lt_slot *slots, const struct lt_slot on_stack[LT_SLOTS_ON_STACK]);

/* Count work and values that a type's width, and not the message's size, gives rise to. False past the limit. */
bool lt_codec_spend(struct lt_codec *codec, size_t steps);
bool lt_codec_count_values(struct lt_codec *codec, size_t count);

/* The path of a field. A wrapper's is the wrapper's own; any other is made in `room`. */
static inline const struct lt_path *lt_field_path(const struct lt_schema_type *type,
                                                  const struct lt_schema_field *field, const struct lt_path *path,
                                                  struct lt_path *room)
{
    if (type->shape == LT_SHAPE_WRAPPER)
        return path;
    *room = (struct lt_path){path, field->key, .is_sensitive = field->element && field->element->is_sensitive};
    return room;
}

/* Fails with "PATH" and what follows. */
bool lt_codec_fail(const struct lt_codec *codec, const struct lt_path *path, const char *format, ...) LT_PRINTF(3, 4);

/* Fails with "PATH: expected ..., found ...", unless the value is sensitive. */
bool lt_codec_mismatch(const struct lt_codec *codec, const struct lt_path *path, const char *expected,
                       const struct lt_value *found);

/* The same for a simple type, with the nearest of its choices. */
bool lt_codec_misfit(const struct lt_codec *codec, const struct lt_path *path, const struct lt_simple *simple,
                     const struct lt_value *found);

/* Fails for a field that the type lacks, with the nearest that it has. */
bool lt_codec_unknown(const struct lt_codec *codec, const struct lt_path *path, const struct lt_schema_type *type,
                      const char *name);

/* Fails for a field that occurs too seldom or too often. */
bool lt_codec_miscount(const struct lt_codec *codec, const struct lt_path *path, const struct lt_schema_type *type,
                       const struct lt_schema_field *field, size_t count);

const char *lt_codec_expectation(const struct lt_codec *codec, const struct lt_schema_type *type);

/* Whether `value` is the fixed one, where the declaration has such. */
bool lt_codec_check_fixed(const struct lt_codec *codec, const struct lt_path *path, const struct lt_element *element,
                          const struct lt_simple *simple, const struct lt_value *value);

/* content.c */

/* Whether fields that occur so often can be put in an order that the type allows. */
bool lt_content_check(struct lt_codec *codec, const struct lt_schema_type *type, const struct lt_slot *slots,
                      const struct lt_path *path);

/* Writes the field's next occurrence. */
typedef bool lt_content_writer(void *context, const struct lt_schema_field *field);

/* Calls `write` in such an order, and counts the slots down. */
bool lt_content_write(struct lt_codec *codec, const struct lt_schema_type *type, struct lt_slot *slots,
                      const struct lt_path *path, lt_content_writer *write, void *context);

#endif
