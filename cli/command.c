#include "cli/command.h"

#include <stdio.h>

#include "base/json.h"
#include "base/log_format.h"
#include "base/quantity.h"
#include "cli/progress.h"

const char *lt_option(const struct lt_invocation *invocation, const char *name, const char *fallback)
{
    const char *value = lt_record_string(invocation->options, name);
    return value ? value : fallback;
}

bool lt_duration_option(const struct lt_invocation *invocation, const char *name, int64_t *milliseconds)
{
    const char *text = lt_option(invocation, name, NULL);
    return !text || lt_parse_duration(lt_text_of(text), milliseconds) ||
           lt_fail(invocation->error, LT_INVALID_INPUT, "--%s takes " LT_DURATION_FORMS, name);
}

bool lt_timeout_option(const struct lt_invocation *invocation, int64_t *milliseconds)
{
    if (!lt_duration_option(invocation, "timeout", milliseconds))
        return false;
    if (lt_option(invocation, "timeout", NULL) && !*milliseconds)
        *milliseconds = INT64_MAX;
    return true;
}

bool lt_finite_timeout_option(const struct lt_invocation *invocation, int64_t *milliseconds)
{
    return lt_timeout_option(invocation, milliseconds) &&
           (*milliseconds != INT64_MAX || lt_fail(invocation->error, LT_INVALID_INPUT,
                                                  "--timeout must be above 0: this command cannot wait for ever"));
}

void lt_say(const char *text)
{
    struct lt_buffer line = {0};
    lt_buffer_add_printable(&line, lt_text_of(text), SIZE_MAX);
    lt_progress_pause();
    fprintf(stderr, "lather: %s\n", lt_buffer_string(&line));
    lt_progress_resume();
    lt_buffer_free(&line);
}

bool lt_choose_log_format(const struct lt_invocation *invocation)
{
    const char *name = lt_option(invocation, "log-format", NULL);
    if (name && !lt_same(name, "text") && !lt_same(name, "json"))
        return lt_fail(invocation->error, LT_INVALID_INPUT, "--log-format takes text or json");
    lt_log_insist_on(!name ? LT_LOG_UNSAID : lt_same(name, "json") ? LT_LOG_JSON : LT_LOG_TEXT);
    return true;
}

enum lt_exit lt_command_fail(const struct lt_invocation *invocation, enum lt_exit status)
{
    lt_progress_end();
    if (lt_log_is_json())
        lt_log(LT_ERROR, "%s", invocation->error->reason);
    else
        lt_say(invocation->error->reason);
    return status;
}

enum lt_exit lt_command_misuse(const struct lt_invocation *invocation, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    lt_say(lt_arena_vformat(invocation->arena, format, arguments));
    va_end(arguments);
    fprintf(stderr, "usage: lather %s %s\n", invocation->command->name, invocation->command->usage);
    return LT_EXIT_USAGE;
}

void lt_print_json(const struct lt_value *value)
{
    struct lt_buffer json = {0};
    lt_json_write_indented(&json, value);
    puts(lt_buffer_string(&json));
    lt_buffer_free(&json);
}

static enum lt_exit print_help(const struct lt_invocation *invocation)
{
    const struct lt_command *command = invocation->command;
    printf("usage: lather %s %s\n\n%s\n%s", command->name, command->usage, command->summary,
           command->options ? "\n" : "");
    for (const struct lt_option *option = command->options; option && option->name; option++)
        printf("  --%-22s %s\n",
               lt_arena_format(invocation->arena, "%s%s%s", option->name,
                               option->value && option->value[0] == '[' ? "" : " ", option->value ? option->value : ""),
               option->help);
    return LT_EXIT_DONE;
}

static const struct lt_option *find_option(const struct lt_invocation *invocation, struct lt_text name)
{
    struct lt_nearest nearest = {.wanted = lt_text_copy(invocation->arena, name).data};
    for (const struct lt_option *option = invocation->command->options; option && option->name; option++) {
        if (lt_text_is(name, option->name))
            return option;
        lt_nearest_offer(&nearest, option->name);
    }
    lt_command_misuse(invocation, "unknown option --%s%s", nearest.wanted,
                      lt_nearest_hint(invocation->arena, &nearest));
    return NULL;
}

/* Reads the option at `*at`, and moves to its last argument. */
static bool read_option(struct lt_invocation *invocation, int count, char **arguments, int *at)
{
    struct lt_text rest = lt_text_of(arguments[*at] + 2);
    bool is_joined = strchr(rest.data, '=') != NULL;
    const struct lt_option *option = find_option(invocation, lt_text_split(&rest, '='));
    if (!option)
        return false;
    bool takes_next = option->value && !is_joined && !lt_text_starts_with(lt_text_of(option->value), "[=");
    if (option->value ? takes_next && *at + 1 == count : is_joined) {
        lt_command_misuse(invocation, "--%s takes %s", option->name, option->value ? option->value : "no value");
        return false;
    }
    const char *value = takes_next ? arguments[++*at] : rest.data;
    const char *earlier = option->repeats ? lt_option(invocation, option->name, NULL) : NULL;
    value = earlier ? lt_arena_format(invocation->arena, "%s,%s", earlier, value) : value;
    lt_record_set(invocation->arena, invocation->options, option->name, lt_value_string(invocation->arena, value));
    return true;
}

static bool takes_verbose(const struct lt_command *command)
{
    const struct lt_option *option = command->options;
    while (option && option->name && !lt_same(option->name, "verbose"))
        option++;
    return option && option->name;
}

static enum lt_exit read_and_run(struct lt_invocation *invocation, int count, char **arguments)
{
    bool has_options = true;
    for (int i = 0; i < count; i++) {
        if (has_options && (lt_same(arguments[i], "--help") || lt_same(arguments[i], "-h")))
            return print_help(invocation);
        if (has_options && lt_same(arguments[i], "--"))
            has_options = false;
        else if (has_options && lt_same(arguments[i], "-v") && takes_verbose(invocation->command))
            lt_record_set(invocation->arena, invocation->options, "verbose", lt_value_string(invocation->arena, ""));
        else if (!has_options || !lt_text_starts_with(lt_text_of(arguments[i]), "--"))
            *LT_PUSH(invocation->arena, invocation->words, invocation->word_count) = arguments[i];
        else if (!read_option(invocation, count, arguments, &i))
            return LT_EXIT_USAGE;
    }
    const struct lt_command *command = invocation->command;
    if (invocation->word_count < command->least_words)
        return lt_command_misuse(invocation, "an argument is missing");
    if (invocation->words && invocation->word_count > command->most_words)
        return lt_command_misuse(invocation, "unexpected argument %s",
                                 lt_quote(invocation->arena, lt_text_of(invocation->words[command->most_words])));
    return command->run(invocation);
}

static const char *last_word(const struct lt_command *subcommand)
{
    return strchr(subcommand->name, ' ') + 1;
}

static void list_subcommands(FILE *stream, const struct lt_command *command)
{
    fputc('\n', stream);
    for (const struct lt_command *each = command->subcommands; each->name; each++)
        fprintf(stream, "  %-9s %.*s\n", last_word(each), (int)strcspn(each->summary, "\n"), each->summary);
    fprintf(stream, "\n`lather %s SUBCOMMAND --help` says more.\n", command->name);
}

static enum lt_exit run_subcommand(struct lt_invocation *invocation, int count, char **arguments)
{
    const struct lt_command *command = invocation->command;
    struct lt_nearest nearest = {.wanted = count ? arguments[0] : ""};
    if (lt_same(nearest.wanted, "--help") || lt_same(nearest.wanted, "-h")) {
        print_help(invocation);
        list_subcommands(stdout, command);
        return LT_EXIT_DONE;
    }
    for (const struct lt_command *each = command->subcommands; each->name; each++) {
        if (lt_same(last_word(each), nearest.wanted)) {
            invocation->command = each;
            return read_and_run(invocation, count - 1, arguments + 1);
        }
        lt_nearest_offer(&nearest, last_word(each));
    }
    if (count)
        lt_command_misuse(invocation, "unknown subcommand %s%s",
                          lt_quote(invocation->arena, lt_text_of(nearest.wanted)),
                          lt_nearest_hint(invocation->arena, &nearest));
    else
        lt_command_misuse(invocation, "a subcommand is missing");
    list_subcommands(stderr, command);
    return LT_EXIT_USAGE;
}

enum lt_exit lt_command_run(const struct lt_command *command, int count, char **arguments)
{
    struct lt_arena *arena = lt_arena_new();
    struct lt_error error = {.arena = arena};
    struct lt_invocation invocation = {
        .arena = arena,
        .error = &error,
        .command = command,
        .options = lt_record_new(arena),
    };
    enum lt_exit status = (command->subcommands ? run_subcommand : read_and_run)(&invocation, count, arguments);
    lt_progress_end();
    lt_arena_free(arena);
    return status;
}
