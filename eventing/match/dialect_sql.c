/* A condition in the language of expressions. */
#include "base/expression/equalities.h"
#include "base/expression/typing.h"
#include "base/scalar.h"
#include "eventing/match/dialect.h"

#define EVENT "event"

struct sql {
    const struct lt_expression *expression;
    const struct lt_value *variables;
    struct lt_environment environment; /* with the filter's namespaces, for xpath() */
    bool reads_event;
};

void lt_keep_first_mistake(void *first, size_t offset, const char *mistake)
{
    struct lt_error *error = first;
    if (!error->kind)
        lt_error_set(error, LT_INVALID_INPUT, "at byte %zu: %s", offset + 1, mistake);
}

static struct lt_environment environment_of(const struct lt_compilation *compilation)
{
    struct lt_environment environment = *compilation->environment;
    if (compilation->filter->namespaces)
        environment.namespaces = compilation->filter->namespaces;
    return environment;
}

/* Fails the compilation if so. */
static bool names_unknown_member(const struct lt_expression *path, void *context)
{
    static const char *const members[] = {"topic",   "offset",   "time",   "id",      "publisher", "occurred",
                                          "expires", "priority", "action", "replyTo", "origin",    "tags",
                                          "follows", "headers",  "body",   "xml"};
    const struct lt_compilation *compilation = context;
    struct lt_text names;
    if (!lt_expression_names(compilation->scratch, path, &names) || !lt_text_is(lt_text_split(&names, '\0'), EVENT) ||
        !names.size)
        return false;
    struct lt_nearest nearest = {.wanted = names.data};
    for (size_t i = 0; i < LT_COUNT(members); i++) {
        if (lt_same(members[i], nearest.wanted))
            return false;
        lt_nearest_offer(&nearest, members[i]);
    }
    const char *hint = lt_nearest_hint(compilation->scratch, &nearest);
    lt_error_set(compilation->error, LT_INVALID_INPUT, "event has no member %s%s",
                 lt_quote(compilation->scratch, lt_text_of(nearest.wanted)),
                 *hint ? hint : "; the body's fields are below event.body");
    return true;
}

static bool check(const struct lt_compilation *compilation, const struct lt_expression *expression)
{
    struct lt_environment environment = environment_of(compilation);
    struct lt_error mistake = {.arena = compilation->scratch};
    struct lt_inspection inspection = {&environment, .arena = compilation->scratch, .report = lt_keep_first_mistake,
                                       .reporter = &mistake, .work = &(struct lt_allowance){LT_TRIAL_WORK}};
    const struct lt_type *type = lt_expression_check(expression, &inspection);
    if (mistake.kind)
        return lt_fail(compilation->error,
                       lt_allowance_is_spent(inspection.work) ? LT_LIMIT_EXCEEDED : LT_INVALID_INPUT, "%s",
                       mistake.reason);
    if (names_unknown_member(expression, (void *)compilation) ||
        lt_expression_any_path(expression, names_unknown_member, (void *)compilation))
        return false;
    return (lt_type_kinds(type) & (LT_KIND(LT_BOOLEAN) | LT_KIND(LT_STRING))) ||
           lt_fail(compilation->error, LT_INVALID_INPUT, "expected a condition, found %s; compare it with something",
                   lt_type_name(compilation->scratch, type));
}

static void *compile(const struct lt_compilation *compilation)
{
    size_t offset;
    const struct lt_expression *expression =
        lt_expression_parse(compilation->arena, lt_text_of(compilation->filter->text), &offset, compilation->error);
    if (!expression)
        lt_error_locate(compilation->error, "at byte %zu", offset + 1);
    if (!expression || !check(compilation, expression))
        return NULL;
    struct sql *sql = LT_NEW(compilation->arena, struct sql);
    *sql = (struct sql){expression, compilation->filter->variables, environment_of(compilation),
                        lt_expression_reads(expression, EVENT, NULL)};
    return sql;
}

static bool is_true(struct lt_arena *arena, const struct lt_value *value)
{
    if (value && value->kind == LT_STRING)
        value = lt_scalar_parse(arena, LT_BOOLEAN, value->text);
    return value && value->kind == LT_BOOLEAN && value->boolean;
}

static bool holds(void *compiled, struct lt_event_view *view, struct lt_allowance *work)
{
    const struct sql *sql = compiled;
    struct lt_member event = {EVENT, sql->reads_event ? lt_view_value(view) : &lt_null};
    struct lt_scope tags = {.variables = sql->variables ? NULL : view->event->tags};
    struct lt_scope names = {&tags, sql->variables ? sql->variables : lt_view_fields(view)};
    struct lt_scope scope = {&names, &(struct lt_value){.kind = LT_RECORD, .record = {&event, 1}}};
    struct lt_arena *arena = lt_arena_new();
    struct lt_evaluation evaluation = {&sql->environment, &scope, arena, &(struct lt_error){.arena = arena}, work};
    const struct lt_value *result;
    bool is_selected = lt_expression_evaluate(sql->expression, &evaluation, &result) && is_true(arena, result);
    lt_arena_free(arena);
    return is_selected;
}

struct keying {
    const struct sql *sql;
    struct lt_tree_keys *keys;
};

/* Whether an expression is a path into the event. Its names, each ended by a NUL, are then the probe. */
static bool read_path(const struct keying *keying, const struct lt_expression *expression, struct lt_text *names)
{
    return lt_expression_names(keying->keys->arena, expression, names) &&
           (!keying->sql->variables || lt_same(names->data, EVENT));
}

/* The value of a literal or of a path into the variables, and otherwise NULL. */
static const struct lt_value *read_constant(const struct keying *keying, const struct lt_expression *expression)
{
    struct lt_arena *arena = keying->keys->arena;
    struct lt_text names;
    bool is_variable = lt_expression_names(arena, expression, &names) && !read_path(keying, expression, &names);
    if (!is_variable && !lt_expression_is_literal(expression))
        return NULL;
    struct lt_scope scope = {.variables = keying->sql->variables};
    struct lt_evaluation evaluation = {&keying->sql->environment, &scope, arena, &(struct lt_error){.arena = arena}};
    const struct lt_value *value;
    return lt_expression_evaluate(expression, &evaluation, &value) ? value : NULL;
}

static void add_key(const struct lt_equality *equality, void *context)
{
    const struct keying *keying = context;
    struct lt_arena *arena = keying->keys->arena;
    struct lt_tree_key key = {&lt_sql_dialect};
    if (!read_path(keying, equality->subject, &key.probe))
        return;
    for (size_t i = 0; i < equality->count; i++) {
        const struct lt_value *constant = read_constant(keying, equality->candidates[i]);
        /* Two records can be equal although the `_text` of one is no string, and so gives no hash. */
        if (!constant || constant->kind == LT_RECORD ||
            !lt_equality_hash(arena, constant, LT_PUSH(arena, key.hashes, key.count)))
            return;
    }
    *LT_PUSH(arena, keying->keys->items, keying->keys->count) = key;
}

static void add_keys(const void *compiled, struct lt_tree_keys *keys)
{
    struct keying keying = {compiled, keys};
    lt_expression_each_equality(keying.sql->expression, add_key, &keying);
}

static bool probe(struct lt_text names, struct lt_event_view *view, struct lt_findings *findings)
{
    const char *first = lt_text_split(&names, '\0').data;
    const struct lt_value *value =
        lt_same(first, EVENT) ? lt_view_value(view) : lt_record_get(lt_view_fields(view), first);
    if (!value)
        value = lt_record_get(view->event->tags, first);
    while (names.size)
        value = lt_record_get(value, lt_text_split(&names, '\0').data);

    /* Of the values that have no hash, only bytes can equal one that has. */
    uint64_t hash;
    if (value && lt_equality_hash(findings->arena, value, &hash))
        lt_findings_add(findings, hash);
    return !value || value->kind != LT_BYTES;
}

const struct lt_dialect lt_sql_dialect = {"sql", compile, holds, add_keys, probe};
