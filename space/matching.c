#include "space/matching.h"

#include <endian.h>
#include <math.h>

#include "base/calendar.h"
#include "base/pack.h"
#include "base/table.h"

/* These numbers go into the keys that the store holds. */
enum key_family {
    VALUE_KEY,
    SHAPE_KEY,
    ARITY_KEY,
};

struct lt_candidate *lt_candidate_new(const struct lt_stored_tuple *tuple)
{
    struct lt_arena *arena = lt_arena_new();
    const struct lt_value *fields = lt_unpack(arena, tuple->fields);
    if (!fields || fields->kind != LT_LIST || fields->list.count > LT_MOST_FIELDS) {
        lt_arena_free(arena);
        return NULL;
    }
    struct lt_candidate *candidate = LT_NEW(arena, struct lt_candidate);
    *candidate = (struct lt_candidate){
        .arena = arena,
        .users = 1,
        .id = tuple->id,
        .space = lt_arena_string(arena, tuple->space),
        .priority = tuple->priority,
        .expires_at = tuple->expires_at,
        .fields = fields,
    };
    return candidate;
}

struct lt_candidate *lt_candidate_share(struct lt_candidate *candidate)
{
    candidate->users++;
    return candidate;
}

void lt_candidate_release(struct lt_candidate *candidate)
{
    if (candidate && --candidate->users == 0)
        lt_arena_free(candidate->arena);
}

static bool check_arity(const char *whole, size_t count, struct lt_error *error)
{
    if (!count)
        return lt_fail(error, LT_INVALID_INPUT, "a %s needs at least one field", whole);
    return count <= LT_MOST_FIELDS || lt_fail(error, LT_LIMIT_EXCEEDED, "a %s may have %d fields, and this one has %zu",
                                              whole, LT_MOST_FIELDS, count);
}

static bool check_scalar(const char *whole, size_t index, const struct lt_value *value, struct lt_error *error)
{
    return (value->kind > LT_NULL && value->kind < LT_LIST) ||
           lt_fail(error, LT_INVALID_INPUT, "field[%zu] of the %s is %s; give one value, such as a string or a number",
                   index, whole, lt_value_describe(error->arena, value));
}

bool lt_fields_check(const struct lt_value *fields, struct lt_error *error)
{
    if (!fields || fields->kind != LT_LIST)
        return lt_fail(error, LT_INVALID_INPUT, "a tuple is a list of fields, not %s",
                       lt_value_describe(error->arena, fields));
    for (size_t i = 0; i < fields->list.count; i++)
        if (!check_scalar("tuple", i, fields->list.items[i], error))
            return false;
    return check_arity("tuple", fields->list.count, error);
}

bool lt_template_check(const struct lt_template *template, struct lt_error *error)
{
    for (size_t i = 0; i < template->count; i++)
        if (template->patterns[i].value && !check_scalar("template", i, template->patterns[i].value, error))
            return false;
    return check_arity("template", template->count, error);
}

bool lt_pattern_wildcard(const char *name, struct lt_pattern *pattern, struct lt_error *error)
{
    for (enum lt_kind kind = LT_NULL; kind < LT_LIST; kind++) {
        if (lt_same(name, kind == LT_NULL ? "any" : lt_kind_name(kind))) {
            *pattern = (struct lt_pattern){.kind = kind};
            return true;
        }
    }
    return lt_fail(error, LT_INVALID_INPUT,
                   "%s is no wildcard; use any, string, long, double, decimal, boolean, date, dateTime, bytes or xml",
                   lt_quote(error->arena, lt_text_of(name)));
}

/* What two values of one kind have in common when they are equal, however each was written. */
struct essence {
    uint64_t number;
    struct lt_text text;
};

static struct lt_text without_final(struct lt_text text, char character)
{
    while (text.size && text.data[text.size - 1] == character)
        text.size--;
    return text;
}

static struct essence essence_of_double(double real)
{
    struct essence essence = {0, LT_TEXT("")};
    if (isnan(real))
        essence.text = LT_TEXT("NaN");
    else if (real != 0)
        memcpy(&essence.number, &real, sizeof real);
    return essence;
}

static struct essence essence_of_decimal(struct lt_text digits)
{
    if (memchr(digits.data, '.', digits.size))
        digits = without_final(without_final(digits, '0'), '.');
    return (struct essence){0, lt_text_is(digits, "-0") ? LT_TEXT("0") : digits};
}

static struct essence essence_of(const struct lt_value *value)
{
    struct lt_moment moment;
    switch (value->kind) {
    case LT_BOOLEAN:
        return (struct essence){value->boolean, LT_TEXT("")};
    case LT_LONG:
        return (struct essence){(uint64_t)value->integer, LT_TEXT("")};
    case LT_DOUBLE:
        return essence_of_double(value->real);
    case LT_DECIMAL:
        return essence_of_decimal(value->text);
    case LT_DATE:
    case LT_DATE_TIME:
        if (lt_moment_parse(value->text, value->kind == LT_DATE_TIME, &moment))
            return (struct essence){(uint64_t)moment.seconds, without_final(moment.fraction, '0')};
        break;
    default:
        break;
    }
    return (struct essence){0, lt_kind_has_text(value->kind) ? value->text : LT_TEXT("")};
}

static uint64_t hash_number(uint64_t hash, uint64_t number)
{
    uint64_t portable = htole64(number);
    return lt_hash_more(hash, &portable, sizeof portable);
}

static uint64_t start_key(const char *space, enum key_family family)
{
    return hash_number(lt_hash(lt_text_of(space)), family);
}

static int64_t value_key(const char *space, size_t position, const struct lt_value *value)
{
    struct essence essence = essence_of(value);
    uint64_t hash = hash_number(hash_number(start_key(space, VALUE_KEY), position), value->kind);
    return (int64_t)lt_hash_more(hash_number(hash, essence.number), essence.text.data, essence.text.size);
}

static int64_t arity_key(const char *space, size_t count)
{
    return (int64_t)hash_number(start_key(space, ARITY_KEY), count);
}

size_t lt_tuple_keys(const char *space, const struct lt_value *fields, int64_t keys[LT_MOST_KEYS])
{
    size_t count = fields->list.count;
    uint64_t shape = start_key(space, SHAPE_KEY);
    for (size_t i = 0; i < count; i++) {
        keys[i] = value_key(space, i, fields->list.items[i]);
        shape = hash_number(shape, fields->list.items[i]->kind);
    }
    keys[count] = (int64_t)shape;
    keys[count + 1] = arity_key(space, count);
    return count + 2;
}

size_t lt_template_keys(const struct lt_template *template, int64_t *keys)
{
    size_t count = 0;
    uint64_t shape = start_key(template->space, SHAPE_KEY);
    bool has_shape = true;
    for (size_t i = 0; i < template->count; i++) {
        const struct lt_pattern *pattern = &template->patterns[i];
        if (pattern->value)
            keys[count++] = value_key(template->space, i, pattern->value);
        has_shape &= pattern->value || pattern->kind != LT_NULL;
        shape = hash_number(shape, pattern->value ? pattern->value->kind : pattern->kind);
    }
    keys[count] = has_shape ? (int64_t)shape : arity_key(template->space, template->count);
    return count + 1;
}

static bool pattern_matches(const struct lt_pattern *pattern, const struct lt_value *field)
{
    if (!pattern->value)
        return pattern->kind == LT_NULL || pattern->kind == field->kind;
    if (pattern->value->kind != field->kind)
        return false;
    struct essence wanted = essence_of(pattern->value);
    struct essence given = essence_of(field);
    return wanted.number == given.number && lt_text_equal(wanted.text, given.text);
}

enum {
    WORK_PER_BYTE = 200
};

static bool predicate_holds(const struct lt_template *template, const struct lt_value *fields,
                            const struct lt_environment *environment, int64_t *spent)
{
    struct lt_arena *arena = lt_arena_new();
    lt_arena_set_budget(arena, (size_t)environment->limits->envelope);
    struct lt_value *variables = lt_record_new(arena);
    lt_record_add(arena, variables, "tuple", fields);
    struct lt_scope scope = {.outer = template->scope, .variables = variables};
    struct lt_error error = {.arena = arena};
    struct lt_allowance work = {LT_WORK_OF_A_PREDICATE};
    for (size_t i = 0; i < fields->list.count; i++)
        if (lt_kind_has_text(fields->list.items[i]->kind))
            work.left += WORK_PER_BYTE * (int64_t)fields->list.items[i]->text.size;
    int64_t allowed = work.left;
    struct lt_evaluation evaluation = {environment, &scope, arena, &error, &work};
    const struct lt_value *result = NULL;
    bool holds = lt_expression_evaluate(template->predicate, &evaluation, &result) && result &&
                 result->kind == LT_BOOLEAN && result->boolean;
    lt_arena_free(arena);
    *spent += work.left > 0 ? allowed - work.left : allowed;
    return holds;
}

bool lt_template_fits(const struct lt_template *template, const struct lt_candidate *candidate)
{
    const struct lt_value *fields = candidate->fields;
    if (fields->list.count != template->count || !lt_same(template->space, candidate->space))
        return false;
    for (size_t i = 0; i < template->count; i++)
        if (!pattern_matches(&template->patterns[i], fields->list.items[i]))
            return false;
    return true;
}

bool lt_template_matches(const struct lt_template *template, const struct lt_candidate *candidate,
                         const struct lt_environment *environment, int64_t *spent)
{
    return lt_template_fits(template, candidate) &&
           (!template->predicate || predicate_holds(template, candidate->fields, environment, spent));
}
