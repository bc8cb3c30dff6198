/* The one value type: a tree of typed scalars, records and lists. It is task data, tuple field and JSON.
 *
 * A value lives in an arena and does not change once another has seen it, so trees share parts freely and other
 * threads may read them. Three things differ: a NULL pointer is a value that is absent, lt_null is nil, and the
 * empty string is text. */
#ifndef LT_BASE_VALUE_H
#define LT_BASE_VALUE_H

#include "base/text.h"

/* The store holds these numbers: add to the end. */
enum lt_kind {
    LT_NULL,
    LT_BOOLEAN,
    LT_LONG,
    LT_DOUBLE,
    LT_DECIMAL,
    LT_STRING,
    LT_DATE,
    LT_DATE_TIME,
    LT_BYTES,
    LT_XML,
    LT_LIST,
    LT_RECORD,
    LT_BLOB, /* of the type bytes, on disk; its text is its name (base/blob.h) */
};

struct lt_member {
    const char *name;
    const struct lt_value *value; /* never NULL */
};

struct lt_value {
    enum lt_kind kind;
    union {
        bool boolean;
        int64_t integer;
        struct {
            double real;
            const char *digits; /* the number as JSON wrote it, so that 12.50 can become that decimal; or NULL */
        };
        /* Ends with a NUL. A decimal is `-?digits[.digits]` with no needless leading zero; a date or dateTime is as
         * its sender wrote it; a string is UTF-8; XML is one element that declares the namespaces it needs. */
        struct lt_text text;
        struct {
            const struct lt_value **items; /* none is NULL */
            size_t count;
        } list;
        struct {
            struct lt_member *members; /* in order, each name once */
            size_t count;
        } record;
    };
};

extern const struct lt_value lt_null;
extern const struct lt_value lt_empty_list;
extern const struct lt_value lt_empty_record;

const struct lt_value *lt_value_boolean(bool truth);
const struct lt_value *lt_value_long(struct lt_arena *arena, int64_t integer);
const struct lt_value *lt_value_double(struct lt_arena *arena, double real);

/* Copies `string`. */
const struct lt_value *lt_value_string(struct lt_arena *arena, const char *string);

/* A value of one of the kinds that hold text. Keeps `text`, which ends with a NUL and outlives the value. */
const struct lt_value *lt_value_text(struct lt_arena *arena, enum lt_kind kind, struct lt_text text);

struct lt_value *lt_list_new(struct lt_arena *arena);

/* An absent item becomes nil. */
void lt_list_add(struct lt_arena *arena, struct lt_value *list, const struct lt_value *item);

/* Whether a list of strings, which may be absent, has that one. */
bool lt_list_has(const struct lt_value *list, const char *string);

struct lt_value *lt_record_new(struct lt_arena *arena);

/* Adds a member that the record does not have yet, unless `value` is absent. Keeps `name`. */
void lt_record_add(struct lt_arena *arena, struct lt_value *record, const char *name, const struct lt_value *value);

/* The same for a copy of `string`, unless that is NULL. */
void lt_record_add_string(struct lt_arena *arena, struct lt_value *record, const char *name, const char *string);

/* Adds, replaces, or with an absent `value` removes, a member. Keeps `name`. */
void lt_record_set(struct lt_arena *arena, struct lt_value *record, const char *name, const struct lt_value *value);

/* A new record with the members of `record`, but for that one, which an absent `value` removes. */
const struct lt_value *lt_record_with(struct lt_arena *arena, const struct lt_value *record, const char *name,
                                      const struct lt_value *value);

/* Mends a record that was given a name more than once: those members become a list, in the place of the first.
 * Returns such a name, or NULL. */
const char *lt_record_merge_repeats(struct lt_arena *arena, struct lt_value *record);

/* NULL when `record` is absent, is no record or has no such member. */
const struct lt_value *lt_record_get(const struct lt_value *record, const char *name);

/* The member's text, or NULL when it is no string. */
const char *lt_record_string(const struct lt_value *record, const char *name);

/* 0 where the member is no long. */
int64_t lt_record_long(const struct lt_value *record, const char *name);

/* The record's list of that name, which is empty where it is absent. */
const struct lt_value *lt_items_of(const struct lt_value *record, const char *name);

static inline bool lt_value_is_null(const struct lt_value *value)
{
    return !value || value->kind == LT_NULL;
}

static inline bool lt_kind_has_text(enum lt_kind kind)
{
    return kind >= LT_DECIMAL && kind <= LT_XML;
}

/* A copy that shares nothing with the original. */
const struct lt_value *lt_value_copy(struct lt_arena *arena, const struct lt_value *value);

/* Whether kinds, order and digits are all alike. The `=` of expressions is wider: there 1 = 1.0. */
bool lt_value_identical(const struct lt_value *left, const struct lt_value *right);

/* "long", "dateTime", "list" ... */
const char *lt_kind_name(enum lt_kind kind);

/* The value as a message shows it: `"abc"`, `12`, `a list`, `nothing`. */
const char *lt_value_describe(struct lt_arena *arena, const struct lt_value *value);

/* A place in a tree. Paths live on the stack of the code that walks it, and become text only for an error. */
struct lt_path {
    const struct lt_path *parent;
    const char *name; /* NULL for an item of a list */
    size_t index;
    bool is_sensitive; /* a message must not show what stands here, or below */
};

bool lt_path_is_sensitive(const struct lt_path *path);

/* `order.lines[2].price` */
const char *lt_path_text(struct lt_arena *arena, const struct lt_path *path);

#endif
