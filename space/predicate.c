/* A caller's predicate, which is checked before any tuple meets it. */
#include "space/state.h"

enum {
    LONGEST_PREDICATE = 4096
};

/* Keeps the first mistake. */
static void note_mistake(void *reporter, size_t offset, const char *mistake)
{
    struct lt_error *error = reporter;
    if (!error->kind)
        lt_error_set(error, LT_INVALID_INPUT, "predicate, at byte %zu: %s", offset + 1, mistake);
}

static void check_predicate(const struct lt_space *space, const struct lt_expression *predicate, struct lt_error *error)
{
    struct lt_arena *scratch = lt_arena_new();
    struct lt_type *variables = lt_type_record_new(scratch);
    lt_type_set_field(scratch, variables, "tuple", lt_type_list_of(scratch, lt_type_builtin(LT_TYPE_ANY)));
    struct lt_inspection inspection = {
        .environment = space->setup.environment,
        .scope = &(struct lt_type_scope){.variables = variables},
        .arena = scratch,
        .work = &(struct lt_allowance){LT_WORK_OF_A_PREDICATE},
        .unknown_name = "is unknown; a predicate reads the fields as $tuple[0], $tuple[1] and so on",
        .report = note_mistake,
        .reporter = error,
    };
    const struct lt_type *type = lt_type_required(lt_expression_check(predicate, &inspection));
    if (type->kind != LT_TYPE_BOOLEAN && type->kind != LT_TYPE_ANY)
        note_mistake(error, 0, "it must be true or false, as in $tuple[1] > 10");
    lt_arena_free(scratch);
}

bool lt_template_set_predicate(const struct lt_space *space, struct lt_arena *arena, struct lt_template *template,
                               const char *source, struct lt_error *error)
{
    if (!source)
        return true;
    if (strlen(source) > LONGEST_PREDICATE)
        return lt_fail(error, LT_LIMIT_EXCEEDED, "a predicate may have %d bytes, and this one has %zu",
                       LONGEST_PREDICATE, strlen(source));
    size_t offset = 0;
    struct lt_error mistake = {.arena = arena};
    template->predicate = lt_expression_parse(arena, lt_text_copy(arena, lt_text_of(source)), &offset, &mistake);
    if (template->predicate)
        check_predicate(space, template->predicate, error);
    else
        note_mistake(error, offset, mistake.reason);
    return !error->kind;
}
