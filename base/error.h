/* The one error type. Its strings live in the arena that its owner names: `struct lt_error error = {.arena = arena}`.
 */
#ifndef LT_BASE_ERROR_H
#define LT_BASE_ERROR_H

#include <stdint.h>

#include "base/arena.h"

/* The store holds these numbers, and nodes of different versions exchange them: add to the end of a group. Its group is
 * all that an older version knows of a newer kind. */
enum lt_error_kind {
    LT_NO_ERROR,

    /* The caller's doing. */
    LT_MALFORMED,
    LT_INVALID_INPUT,
    LT_LIMIT_EXCEEDED,
    LT_UNKNOWN_OPERATION,
    LT_NOT_FOUND,
    LT_METHOD_NOT_ALLOWED,
    LT_UNSUPPORTED_MEDIA_TYPE,
    LT_CONFLICT,
    LT_UNAUTHENTICATED,
    LT_FORBIDDEN,
    LT_VERSION_MISMATCH,
    LT_MUST_UNDERSTAND,
    LT_DATA_ENCODING_UNKNOWN,

    /* Ours, or the app's. */
    LT_UNAVAILABLE = 64,
    LT_TIMEOUT,
    LT_EXPRESSION_FAILED,
    LT_COMPONENT_FAILED,
    LT_INVALID_OUTPUT,
    LT_TASK_FAILED,
    LT_CANCELLED,
    LT_INTERNAL,
};

struct lt_error {
    struct lt_arena *arena;
    enum lt_error_kind kind;
    const char *code;   /* the kind's name, unless a component or a peer gave its own */
    const char *reason; /* fit for the caller: the thing, the place and what to do */
    const char *cause;  /* for the log alone; may be NULL */
};

void lt_error_set(struct lt_error *error, enum lt_error_kind kind, const char *format, ...) LT_PRINTF(3, 4);
void lt_error_vset(struct lt_error *error, enum lt_error_kind kind, const char *format, va_list arguments)
    LT_PRINTF(3, 0);

/* Sets the error and yields false, for `return lt_fail(...)`. */
#define lt_fail(error, ...) (lt_error_set(error, __VA_ARGS__), false)

/* Puts "PLACE: " before the reason. */
void lt_error_locate(struct lt_error *error, const char *format, ...) LT_PRINTF(2, 3);

/* Gives the error another kind and that kind's code: what is bad input to a parser may be a component's bad output. */
void lt_error_recast(struct lt_error *error, enum lt_error_kind kind);

void lt_error_copy(struct lt_error *to, const struct lt_error *from);
void lt_error_clear(struct lt_error *error);
/* Whether a component, a peer or a task gave the error its code, and so its reason too. */
bool lt_error_has_own_code(const struct lt_error *error);

bool lt_error_blames_caller(const struct lt_error *error);

/* For the number of a failure that was stored or sent. One that this version does not know becomes LT_INVALID_INPUT or
 * LT_INTERNAL, by its group. */
enum lt_error_kind lt_error_kind_of(int64_t number);

#endif
