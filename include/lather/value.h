/* lather's values: trees of typed scalars, records and lists.
 *
 * A value lives in an arena and is freed with it. One thread uses an arena at a time. A NULL value is one that is
 * absent, which differs from nil; every function that reads a value takes NULL. Nothing here fails for lack of memory:
 * that ends the process.
 *
 * Later versions add to this interface, and never change or remove anything. An enum may get more values. */
#ifndef LATHER_VALUE_H
#define LATHER_VALUE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define LATHER_API extern "C" __attribute__((visibility("default")))
#else
#define LATHER_API extern __attribute__((visibility("default")))
#endif

/* Of these headers. It goes up with each release that adds to them. */
#define LATHER_API_VERSION 1

/* That of the library, or of the server, that the program runs with; and its release, such as "1.2.0". */
LATHER_API int lather_api_version(void);
LATHER_API const char *lather_version(void);

typedef struct lather_arena lather_arena;
typedef struct lather_value lather_value;

enum lather_kind {
    LATHER_ABSENT = -1,
    LATHER_NIL = 0,
    LATHER_BOOLEAN = 1,
    LATHER_LONG = 2, /* also what an `int` is */
    LATHER_DOUBLE = 3,
    LATHER_DECIMAL = 4,
    LATHER_STRING = 5,
    LATHER_DATE = 6,
    LATHER_DATE_TIME = 7,
    LATHER_BYTES = 8,
    LATHER_XML = 9,
    LATHER_LIST = 10,
    LATHER_RECORD = 11
};

LATHER_API lather_arena *lather_arena_new(void);

/* Takes NULL. */
LATHER_API void lather_arena_free(lather_arena *arena);

LATHER_API enum lather_kind lather_value_kind(const lather_value *value);

/* A value of another kind gives false or 0, except that a long also gives its nearest double. */
LATHER_API bool lather_value_boolean(const lather_value *value);
LATHER_API int64_t lather_value_long(const lather_value *value);
LATHER_API double lather_value_double(const lather_value *value);

/* The content of a decimal, string, date, dateTime, bytes or xml, followed by a NUL; NULL for other kinds. It lasts as
 * long as the value, as does all that is read from one. `size` may be NULL. */
LATHER_API const char *lather_value_text(const lather_value *value, size_t *size);

/* The items of a list or the fields of a record, from 0. Past the end, and for the name of an item, these give NULL. */
LATHER_API size_t lather_value_count(const lather_value *value);
LATHER_API const lather_value *lather_value_at(const lather_value *value, size_t index);
LATHER_API const char *lather_value_name_at(const lather_value *record, size_t index);

/* A record's field, or NULL. */
LATHER_API const lather_value *lather_value_get(const lather_value *record, const char *name);

LATHER_API const lather_value *lather_new_nil(lather_arena *arena);
LATHER_API const lather_value *lather_new_boolean(lather_arena *arena, bool truth);
LATHER_API const lather_value *lather_new_long(lather_arena *arena, int64_t integer);
LATHER_API const lather_value *lather_new_double(lather_arena *arena, double real);

/* Copies the content of a value of one of the kinds that lather_value_text() reads. NULL when it is no such value: a
 * string is UTF-8, xml is one element, and decimals and times are as XML Schema writes them. */
LATHER_API const lather_value *lather_new_text(lather_arena *arena, enum lather_kind kind, const char *text,
                                               size_t size);

/* The same for a string that ends with a NUL. */
LATHER_API const lather_value *lather_new_string(lather_arena *arena, const char *string);

LATHER_API lather_value *lather_new_list(lather_arena *arena);
LATHER_API lather_value *lather_new_record(lather_arena *arena);

/* `arena` is the container's. The value is shared and not copied, so it must live as long, and must not contain the
 * container. These return false and change nothing for a NULL value, a container of the wrong kind, or a name that is
 * not UTF-8. Setting a field again replaces it. */
LATHER_API bool lather_list_add(lather_arena *arena, lather_value *list, const lather_value *item);
LATHER_API bool lather_record_set(lather_arena *arena, lather_value *record, const char *name,
                                  const lather_value *value);

/* NULL for text that is not JSON. */
LATHER_API const lather_value *lather_json_read(lather_arena *arena, const char *json, size_t size);

/* One line, in `arena`, in which decimals, times, bytes and xml are strings. */
LATHER_API const char *lather_json_write(lather_arena *arena, const lather_value *value);

#endif
