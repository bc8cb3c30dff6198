/* What a stage's program is started with: its arguments and its environment. */
#include <unistd.h>

#include "base/quantity.h"
#include "base/secrets.h"
#include "flows/shift.h"
#include "io/program.h"

enum {
    MOST_SLIP_LOOKS = 100,
};

static bool is_used(struct lt_arena *arena, const struct lt_stage_plan *plan, const char *parameter)
{
    const char *reference = lt_arena_format(arena, "${%s}", parameter);
    for (size_t i = 0; i < plan->arguments->list.count; i++) {
        const char *argument = plan->arguments->list.items[i]->text.data;
        if (strstr(argument, reference) || strstr(argument, LT_INPUT_VARIABLES))
            return true;
    }
    return false;
}

/* The hint, where the name is nearly that of a parameter which no argument uses; or else "". */
static const char *slip_of(struct lt_arena *arena, const struct lt_stage_plan *plan, const char *name)
{
    struct lt_nearest nearest = {name};
    for (size_t i = 0; i < plan->parameters->record.count; i++)
        lt_nearest_offer(&nearest, plan->parameters->record.members[i].name);
    const char *hint = lt_nearest_hint(arena, &nearest);
    return *hint && !is_used(arena, plan, nearest.best) ? hint : "";
}

/* Only a `${NAME}` that names a parameter is replaced, so the arguments of a shell or of awk stay as they are. */
static char *fill_in(struct lt_shift *shift, const char *argument, int *looks)
{
    struct lt_arena *arena = shift->arena;
    struct lt_buffer out = {0};
    for (const char *at = argument; *at && !shift->error.kind;) {
        const char *end = at[0] == '$' && at[1] == '{' ? at + 2 + strcspn(at + 2, "$}") : NULL;
        const char *name = end && *end == '}' ? lt_arena_copy(arena, at + 2, (size_t)(end - at - 2)) : NULL;
        const char *value = name ? lt_record_string(shift->plan->parameters, name) : NULL;
        const char *hint = name && !value && (*looks)++ < MOST_SLIP_LOOKS ? slip_of(arena, shift->plan, name) : "";
        if (*hint)
            lt_error_set(&shift->error, LT_INVALID_INPUT, "run: there is no parameter %s%s",
                         lt_quote(arena, lt_text_of(name)), hint);
        if (value && out.size <= LT_LARGEST_FLOW)
            lt_buffer_add_string(&out, value);
        else
            lt_buffer_add_byte(&out, *at);
        at = value ? end + 1 : at + 1;
    }
    return (char *)lt_buffer_finish(&out, arena).data;
}

char **lt_stage_arguments(struct lt_shift *shift)
{
    const struct lt_value *given = shift->plan->arguments;
    char **arguments = LT_NEW_ARRAY(shift->arena, char *, given->list.count + 1);
    size_t size = 0;
    int looks = 0;
    for (size_t i = 0; i < given->list.count && !shift->error.kind; i++) {
        arguments[i] = fill_in(shift, given->list.items[i]->text.data, &looks);
        if ((size += strlen(arguments[i])) > LT_LARGEST_FLOW)
            lt_error_set(&shift->error, LT_LIMIT_EXCEEDED, "with its parameters, its arguments are over %s",
                         lt_size_text(shift->arena, LT_LARGEST_FLOW));
    }
    return shift->error.kind ? NULL : arguments;
}

static bool is_inherited(struct lt_arena *arena, const char *variable)
{
    static const char *const own[] = {
        LT_INPUT_VARIABLES, "LATHER_HOME=", "LATHER_STAGE=", "LATHER_TAKEN=", "LATHER_GIVEN=", "LATHER_NOTE="};
    for (size_t i = 0; i < LT_COUNT(own); i++)
        if (lt_text_starts_with(lt_text_of(variable), own[i]))
            return false;
    return !lt_is_secret_variable(lt_arena_copy(arena, variable, strcspn(variable, "=")));
}

static char *variable_of(struct lt_arena *arena, const struct lt_member *parameter)
{
    return lt_arena_format(arena, "%s=%s", lt_program_input_variable(arena, parameter->name),
                           parameter->value->text.data);
}

char **lt_stage_environment(struct lt_arena *arena, struct lt_shift *shift)
{
    char **all = NULL;
    size_t count = 0;
    for (char **variable = environ; *variable; variable++)
        if (is_inherited(arena, *variable))
            *LT_PUSH(arena, all, count) = *variable;
    for (size_t i = 0; i < shift->plan->parameters->record.count; i++)
        *LT_PUSH(arena, all, count) = variable_of(arena, &shift->plan->parameters->record.members[i]);
    *LT_PUSH(arena, all, count) = lt_arena_format(arena, "LATHER_HOME=%s", shift->setup->home);
    *LT_PUSH(arena, all, count) = lt_arena_format(arena, "LATHER_STAGE=%s", lt_stage_label(arena, shift->stage));
    *LT_PUSH(arena, all, count) = lt_arena_format(arena, "LATHER_TAKEN=%ld", shift->progress.taken);
    *LT_PUSH(arena, all, count) = lt_arena_format(arena, "LATHER_GIVEN=%ld", shift->progress.given);
    *LT_PUSH(arena, all, count) = lt_arena_format(arena, "LATHER_NOTE=%s", lt_buffer_string(&shift->note));
    *LT_PUSH(arena, all, count) = NULL;
    return all;
}
