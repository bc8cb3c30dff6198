#include "base/type.h"

#include "base/buffer.h"

static const struct builtin {
    struct lt_type type;
    enum lt_kind value_kind;
    const char *expectation;
} builtins[] = {
    {{.kind = LT_TYPE_STRING, .name = "string"}, LT_STRING, "a string"},
    {{.kind = LT_TYPE_BOOLEAN, .name = "boolean"}, LT_BOOLEAN, "a boolean (true or false)"},
    {{.kind = LT_TYPE_INT, .name = "int"}, LT_LONG, "an int (a whole number of 32 bits)"},
    {{.kind = LT_TYPE_LONG, .name = "long"}, LT_LONG, "a long (a whole number of 64 bits)"},
    {{.kind = LT_TYPE_DOUBLE, .name = "double"}, LT_DOUBLE, "a double (a number that 64 bits hold)"},
    {{.kind = LT_TYPE_DECIMAL, .name = "decimal"}, LT_DECIMAL, "a decimal such as 12.50, of at most 1000 digits"},
    {{.kind = LT_TYPE_DATE, .name = "date"}, LT_DATE, "a date such as 2024-12-31, in the years 0001 to 9999"},
    {{.kind = LT_TYPE_DATE_TIME, .name = "dateTime"},
     LT_DATE_TIME,
     "a dateTime such as 2024-12-31T23:59:00Z, in the years 0001 to 9999"},
    {{.kind = LT_TYPE_BYTES, .name = "bytes"}, LT_BYTES, "bytes in base64"},
    {{.kind = LT_TYPE_XML, .name = "xml"}, LT_XML, "xml (one element)"},
    {{.kind = LT_TYPE_ANY, .name = "any"}, LT_NULL, "a value"},
};

const struct lt_type *lt_type_builtin(enum lt_type_kind kind)
{
    return &builtins[kind].type;
}

const struct lt_type *lt_type_of_kind(enum lt_kind kind)
{
    for (size_t i = 0; i < LT_COUNT(builtins); i++)
        if (builtins[i].value_kind == kind && builtins[i].type.kind != LT_TYPE_INT)
            return &builtins[i].type;
    return lt_type_builtin(LT_TYPE_ANY);
}

enum lt_kind lt_type_value_kind(const struct lt_type *type)
{
    return builtins[type->kind].value_kind;
}

static struct lt_type *make(struct lt_arena *arena, enum lt_type_kind kind, const struct lt_type *item)
{
    struct lt_type *type = LT_NEW(arena, struct lt_type);
    type->kind = kind;
    type->item = item;
    return type;
}

const struct lt_type *lt_type_list_of(struct lt_arena *arena, const struct lt_type *item)
{
    return make(arena, LT_TYPE_LIST, item);
}

const struct lt_type *lt_type_optional(struct lt_arena *arena, const struct lt_type *item)
{
    return item->kind == LT_TYPE_OPTIONAL ? item : make(arena, LT_TYPE_OPTIONAL, item);
}

struct lt_type *lt_type_record_new(struct lt_arena *arena)
{
    return make(arena, LT_TYPE_RECORD, NULL);
}

const struct lt_field *lt_type_field(const struct lt_type *record, const char *name)
{
    for (size_t i = 0; i < record->field_count; i++)
        if (lt_same(record->fields[i].name, name))
            return &record->fields[i];
    return NULL;
}

struct lt_field *lt_type_set_field(struct lt_arena *arena, struct lt_type *record, const char *name,
                                   const struct lt_type *type)
{
    struct lt_field *field = (struct lt_field *)lt_type_field(record, name);
    if (!field)
        field = LT_PUSH(arena, record->fields, record->field_count);
    *field = (struct lt_field){.name = name, .type = type};
    return field;
}

static void write_field_names(struct lt_buffer *out, const struct lt_type *record)
{
    for (size_t i = 0; i < record->field_count; i++)
        lt_buffer_format(out, "%s%s", i ? ", " : "", record->fields[i].name);
}

const char *lt_type_field_hint(struct lt_arena *arena, const struct lt_type *record, const char *name)
{
    struct lt_nearest nearest = {.wanted = name};
    for (size_t i = 0; i < record->field_count; i++)
        lt_nearest_offer(&nearest, record->fields[i].name);
    const char *hint = lt_nearest_hint(arena, &nearest);
    if (*hint)
        return hint;
    struct lt_buffer out = {0};
    lt_buffer_add_string(&out, record->field_count ? "; expected one of: " : "; none is expected");
    write_field_names(&out, record);
    return lt_buffer_finish(&out, arena).data;
}

const char *lt_type_name(struct lt_arena *arena, const struct lt_type *type)
{
    if (type->name)
        return type->name;
    if (type->kind != LT_TYPE_RECORD)
        return lt_arena_format(arena, "%s %s", type->kind == LT_TYPE_LIST ? "list of" : "optional",
                               lt_type_name(arena, type->item));
    struct lt_buffer out = {0};
    lt_buffer_add_byte(&out, '{');
    write_field_names(&out, type);
    lt_buffer_add_byte(&out, '}');
    return lt_buffer_finish(&out, arena).data;
}

const char *lt_type_expectation(struct lt_arena *arena, const struct lt_type *type)
{
    type = lt_type_required(type);
    if (type->kind <= LT_TYPE_ANY)
        return builtins[type->kind].expectation;
    return lt_arena_format(arena, "a %s%s", type->kind == LT_TYPE_RECORD ? "record " : "", lt_type_name(arena, type));
}

static bool is_number(enum lt_type_kind kind)
{
    return kind >= LT_TYPE_INT && kind <= LT_TYPE_DECIMAL;
}

static enum lt_fit scalar_fits(enum lt_type_kind from, enum lt_type_kind to)
{
    if (from == to || to == LT_TYPE_STRING || (is_number(from) && is_number(to)))
        return LT_FITS;
    if (from != LT_TYPE_STRING)
        return LT_MISFIT;
    return to == LT_TYPE_XML ? LT_FITS : LT_FITS_SOME;
}

/* The pairs of records being compared, so that types which contain themselves end. */
struct comparison {
    const struct comparison *outer;
    const struct lt_type *from;
    const struct lt_type *to;
};

static enum lt_fit fits(const struct lt_type *from, const struct lt_type *to, const struct comparison *outer,
                        struct lt_error *error);

static enum lt_fit record_fits(const struct lt_type *from, const struct lt_type *to, const struct comparison *outer,
                               struct lt_error *error)
{
    for (const struct comparison *open = outer; open; open = open->outer)
        if (open->from == from && open->to == to)
            return LT_FITS;
    struct comparison comparison = {outer, from, to};
    enum lt_fit worst = LT_FITS;
    for (size_t i = 0; worst != LT_MISFIT && i < to->field_count; i++) {
        const struct lt_field *wanted = &to->fields[i];
        const struct lt_field *given = lt_type_field(from, wanted->name);
        if (!given && lt_field_is_required(wanted)) {
            lt_error_set(error, LT_INVALID_INPUT, "%s lacks the field \"%s\" of %s", lt_type_name(error->arena, from),
                         wanted->name, lt_type_name(error->arena, to));
            return LT_MISFIT;
        }
        enum lt_fit fit = given ? fits(given->type, wanted->type, &comparison, error) : LT_FITS;
        if (fit != LT_FITS) {
            lt_error_locate(error, "in the field \"%s\"", wanted->name);
            worst = fit;
        }
    }
    return worst;
}

static enum lt_fit fits(const struct lt_type *from, const struct lt_type *to, const struct comparison *outer,
                        struct lt_error *error)
{
    from = lt_type_required(from);
    to = lt_type_required(to);
    if (from == to || from->kind == LT_TYPE_ANY || to->kind == LT_TYPE_ANY)
        return LT_FITS;
    if (from->kind == LT_TYPE_LIST && to->kind == LT_TYPE_LIST)
        return fits(from->item, to->item, outer, error);
    if (from->kind == LT_TYPE_RECORD && to->kind == LT_TYPE_RECORD)
        return record_fits(from, to, outer, error);
    enum lt_fit fit = lt_type_is_scalar(from) && lt_type_is_scalar(to) ? scalar_fits(from->kind, to->kind) : LT_MISFIT;
    if (fit != LT_FITS)
        lt_error_set(error, LT_INVALID_INPUT, "expected %s, found %s", lt_type_name(error->arena, to),
                     lt_type_name(error->arena, from));
    return fit;
}

enum lt_fit lt_type_fits(const struct lt_type *from, const struct lt_type *to, struct lt_error *error)
{
    return fits(from, to, NULL, error);
}
