#include "base/error.h"

#include <string.h>

#include "base/blob.h"
#include "base/buffer.h"

static const char *const codes[] = {
    [LT_MALFORMED] = "Malformed",
    [LT_INVALID_INPUT] = "InvalidInput",
    [LT_LIMIT_EXCEEDED] = "LimitExceeded",
    [LT_UNKNOWN_OPERATION] = "UnknownOperation",
    [LT_NOT_FOUND] = "NotFound",
    [LT_METHOD_NOT_ALLOWED] = "MethodNotAllowed",
    [LT_UNSUPPORTED_MEDIA_TYPE] = "UnsupportedMediaType",
    [LT_CONFLICT] = "Conflict",
    [LT_UNAUTHENTICATED] = "Unauthenticated",
    [LT_FORBIDDEN] = "Forbidden",
    [LT_VERSION_MISMATCH] = "VersionMismatch",
    [LT_MUST_UNDERSTAND] = "MustUnderstand",
    [LT_DATA_ENCODING_UNKNOWN] = "DataEncodingUnknown",
    [LT_UNAVAILABLE] = "Unavailable",
    [LT_TIMEOUT] = "Timeout",
    [LT_EXPRESSION_FAILED] = "ExpressionFailed",
    [LT_COMPONENT_FAILED] = "ComponentFailed",
    [LT_INVALID_OUTPUT] = "InvalidOutput",
    [LT_TASK_FAILED] = "TaskFailed",
    [LT_CANCELLED] = "Cancelled",
    [LT_INTERNAL] = "Internal",
};

void lt_error_recast(struct lt_error *error, enum lt_error_kind kind)
{
    error->kind = kind;
    error->code = codes[kind];
}

/* A reason may repeat a file's name or an argument, which are any bytes, and goes into XML and JSON. */
static const char *as_utf8(struct lt_arena *arena, const char *reason)
{
    struct lt_text text = lt_text_of(reason);
    if (lt_is_utf8(text))
        return reason;
    struct lt_buffer out = {0};
    lt_buffer_add_printable(&out, text, SIZE_MAX);
    return lt_buffer_finish(&out, arena).data;
}

void lt_error_vset(struct lt_error *error, enum lt_error_kind kind, const char *format, va_list arguments)
{
    const char *reason = lt_arena_vformat(error->arena, format, arguments);
    error->reason = as_utf8(error->arena, lt_text_without_blobs(error->arena, lt_text_of(reason)).data);
    error->cause = NULL;
    lt_error_recast(error, kind);
}

void lt_error_set(struct lt_error *error, enum lt_error_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    lt_error_vset(error, kind, format, arguments);
    va_end(arguments);
}

void lt_error_locate(struct lt_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *place = lt_arena_vformat(error->arena, format, arguments);
    va_end(arguments);
    error->reason = lt_arena_format(error->arena, "%s: %s", as_utf8(error->arena, place), error->reason);
}

void lt_error_copy(struct lt_error *to, const struct lt_error *from)
{
    to->kind = from->kind;
    to->code = lt_arena_string(to->arena, from->code);
    to->reason = lt_arena_string(to->arena, from->reason);
    to->cause = lt_arena_string(to->arena, from->cause);
}

void lt_error_clear(struct lt_error *error)
{
    *error = (struct lt_error){.arena = error->arena};
}

bool lt_error_has_own_code(const struct lt_error *error)
{
    return strcmp(error->code, codes[error->kind]) != 0;
}

bool lt_error_blames_caller(const struct lt_error *error)
{
    return error->kind < LT_UNAVAILABLE;
}

enum lt_error_kind lt_error_kind_of(int64_t number)
{
    if (number > 0 && number < (int64_t)LT_COUNT(codes) && codes[number])
        return (enum lt_error_kind)number;
    return number > 0 && number < LT_UNAVAILABLE ? LT_INVALID_INPUT : LT_INTERNAL;
}
