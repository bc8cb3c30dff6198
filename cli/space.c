#include <errno.h>
#include <stdio.h>

#include "base/json.h"
#include "base/scalar.h"
#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/remote.h"
#include "cli/table.h"

enum {
    HOLD_TIME = 60000 /* milliseconds in which to print a tuple that is being taken */
};

#define FIELD_HELP                                                                                       \
    "\nA field is a number, true, false, or else a string; TYPE:TEXT says its type, as in string:12 or " \
    "date:2024-02-29."
#define TEMPLATE_HELP FIELD_HELP "\n'?' matches any field, and '?TYPE' any of that type."

/* The type that a word names before a colon, or LT_NULL. */
static enum lt_kind named_kind(struct lt_text word)
{
    struct lt_text name = lt_text_split(&word, ':');
    for (enum lt_kind kind = LT_BOOLEAN; kind <= LT_XML; kind++)
        if (lt_text_is(name, lt_kind_name(kind)) && name.data[name.size] == ':')
            return kind;
    return LT_NULL;
}

/* NULL on failure. */
static const struct lt_value *read_value(struct lt_arena *arena, const char *word, enum lt_kind *kind,
                                         struct lt_error *error)
{
    *kind = named_kind(lt_text_of(word));
    if (*kind == LT_NULL) {
        const struct lt_value *json =
            lt_json_read(arena, lt_text_of(word), &lt_default_limits, &(struct lt_error){.arena = arena});
        const struct lt_value *value =
            json && json->kind >= LT_BOOLEAN && json->kind <= LT_DECIMAL ? json : lt_value_string(arena, word);
        *kind = value->kind;
        return value;
    }
    struct lt_text text = lt_text_of(strchr(word, ':') + 1);
    const struct lt_value *value = lt_scalar_parse(arena, *kind == LT_XML ? LT_STRING : *kind, text);
    if (!value)
        lt_error_set(error, LT_INVALID_INPUT, "%s is no %s", lt_quote(arena, text), lt_kind_name(*kind));
    return value;
}

/* A request that has the words as its `tuple` or its `template`, and the options that were given; or NULL. */
static struct lt_value *read_request(const struct lt_invocation *invocation, const char *name)
{
    struct lt_arena *arena = invocation->arena;
    struct lt_value *fields = lt_list_new(arena);
    for (size_t i = 0; i < invocation->word_count; i++) {
        const char *word = invocation->words[i];
        struct lt_value *field = lt_record_new(arena);
        lt_list_add(arena, fields, field);
        if (word[0] == '?' && lt_same(name, "template")) {
            lt_record_add(arena, field, "wildcard", lt_value_string(arena, word[1] ? word + 1 : "any"));
            continue;
        }
        enum lt_kind kind;
        const struct lt_value *value = read_value(arena, word, &kind, invocation->error);
        if (!value)
            return NULL;
        lt_record_add(arena, field, lt_arena_format(arena, "%sValue", lt_kind_name(kind)), value);
    }
    struct lt_value *tuple = lt_record_new(arena);
    struct lt_value *request = lt_record_new(arena);
    lt_record_add(arena, tuple, "field", fields);
    lt_record_add(arena, request, name, tuple);
    lt_pass_text(invocation, "space", request, "space");
    lt_pass_text(invocation, "where", request, "predicate");
    bool is_sound = lt_pass_integer(invocation, "priority", request, "priority") &&
                    lt_pass_duration(invocation, "lease", request, "leaseMs") &&
                    lt_finite_timeout_option(invocation, &(int64_t){0}) &&
                    lt_pass_duration(invocation, "timeout", request, "timeoutMs");
    return is_sound ? request : NULL;
}

static const struct lt_value *ask(struct lt_remote *remote, const char *operation, const struct lt_value *request)
{
    if (lt_record_get(request, "timeoutMs"))
        lt_progress_show("waiting for a tuple");
    const struct lt_value *response = lt_remote_call(remote, operation, request);
    lt_progress_end();
    return response;
}

static const struct lt_value *call(const struct lt_invocation *invocation, const char *operation, const char *name)
{
    const struct lt_value *request = read_request(invocation, name);
    return request ? ask(&(struct lt_remote){invocation, LT_SPACE_SERVICE}, operation, request) : NULL;
}

static enum lt_exit run_write(const struct lt_invocation *invocation)
{
    return call(invocation, "Write", "tuple") ? LT_EXIT_DONE : lt_remote_fail(invocation);
}

/* `match` is a record with a `tuple`, or else nothing matched. */
static enum lt_exit print_match(const struct lt_invocation *invocation, const struct lt_value *match)
{
    const struct lt_value *fields = lt_items_of(lt_record_get(match, "tuple"), "field");
    if (!fields->list.count) {
        lt_error_set(invocation->error, LT_NOT_FOUND, "no tuple matched");
        return lt_command_fail(invocation, LT_EXIT_FAILED);
    }
    struct lt_value *tuple = lt_list_new(invocation->arena);
    for (size_t i = 0; i < fields->list.count; i++) {
        const struct lt_value *field = fields->list.items[i];
        lt_list_add(invocation->arena, tuple, field->record.count ? field->record.members[0].value : NULL);
    }
    puts(lt_json_text(invocation->arena, tuple).data);
    return LT_EXIT_DONE;
}

static enum lt_exit run_read(const struct lt_invocation *invocation)
{
    const struct lt_value *response = call(invocation, "Read", "template");
    return response ? print_match(invocation, response) : lt_remote_fail(invocation);
}

/* A tuple is removed only once it has been written out, so that a closed pipe or a full disk loses none. */
static enum lt_exit print_and_settle(struct lt_remote *remote, const struct lt_value *held)
{
    const struct lt_invocation *invocation = remote->invocation;
    struct lt_value *receipts = lt_list_new(invocation->arena);
    struct lt_value *request = lt_record_new(invocation->arena);
    lt_list_add(invocation->arena, receipts, lt_record_get(held, "receipt"));
    lt_record_add(invocation->arena, request, "receipt", receipts);
    bool is_printed = print_match(invocation, held) == LT_EXIT_DONE && fflush(stdout) == 0 && !ferror(stdout);
    int cause = errno;
    if (lt_remote_call(remote, is_printed ? "Confirm" : "Release", request)) {
        errno = cause; /* main() reports the failure to write */
        return is_printed ? LT_EXIT_DONE : LT_EXIT_FAILED;
    }
    lt_error_locate(invocation->error, "the tuple may still be in the space");
    return lt_command_fail(invocation, LT_EXIT_FAILED);
}

static enum lt_exit run_take(const struct lt_invocation *invocation)
{
    struct lt_remote remote = {invocation, LT_SPACE_SERVICE};
    struct lt_value *request = read_request(invocation, "template");
    if (!request)
        return lt_remote_fail(invocation);
    lt_record_add(invocation->arena, request, "holdMs", lt_value_long(invocation->arena, HOLD_TIME));
    const struct lt_value *response = ask(&remote, "Hold", request);
    if (!response)
        return lt_remote_fail(invocation);
    const struct lt_value *held = lt_items_of(response, "held");
    return held->list.count ? print_and_settle(&remote, held->list.items[0]) : print_match(invocation, NULL);
}

static enum lt_exit run_count(const struct lt_invocation *invocation)
{
    const struct lt_value *response = call(invocation, "Count", "template");
    if (!response)
        return lt_remote_fail(invocation);
    lt_print_json(lt_record_get(response, "count"));
    return LT_EXIT_DONE;
}

static enum lt_exit run_list(const struct lt_invocation *invocation)
{
    static const struct lt_column columns[] = {
        {"SPACE", "name"}, {"READY", "ready"}, {"HELD", "held"}, {"OLDEST", "ageMs", lt_show_age}, {0},
    };
    const struct lt_value *spaces =
        lt_remote_list(&(struct lt_remote){invocation, LT_MANAGEMENT_SERVICE}, "ListSpaces", "space");
    if (!spaces)
        return lt_remote_fail(invocation);
    lt_print_table(invocation, columns, spaces);
    for (size_t i = 0; i < spaces->list.count; i++)
        if (lt_record_get(spaces->list.items[i], "capped"))
            fprintf(stderr, "counting stopped early in %s; `lather space count` counts all that match\n",
                    lt_record_string(spaces->list.items[i], "name"));
    return LT_EXIT_DONE;
}

#define SPACE_OPTION "space", "NAME", "the space; default \"default\""

static const struct lt_option write_options[] = {
    {SPACE_OPTION},
    {"priority", "N", "a higher one is taken sooner"},
    {"lease", "DURATION", "the tuple lives this long"},
    LT_SERVICE_OPTIONS,
    {0},
};

static const struct lt_option search_options[] = {
    {SPACE_OPTION},
    {"where", "EXPRESSION", "a condition on $tuple[0], $tuple[1] and so on"},
    {"timeout", "DURATION", "wait this long for a match"},
    {LT_ALWAYS_JSON_OPTION},
    LT_SERVICE_OPTIONS,
    {0},
};

static const struct lt_option list_options[] = {{LT_JSON_OPTION}, LT_SERVICE_OPTIONS, {0}};

static const struct lt_command subcommands[] = {
    {"space write", "FIELD...", "Writes a tuple." FIELD_HELP, 1, SIZE_MAX, write_options, run_write},
    {"space read", "FIELD...", "Prints the first tuple that matches." TEMPLATE_HELP, 1, SIZE_MAX, search_options,
     run_read},
    {"space take", "FIELD...", "Prints the first tuple that matches, and removes it." TEMPLATE_HELP, 1, SIZE_MAX,
     search_options, run_take},
    {"space count", "FIELD...", "Counts the tuples that match." TEMPLATE_HELP, 1, SIZE_MAX, search_options, run_count},
    {"space list", "[--json]", "Lists the spaces that have tuples, with their depth and age.", 0, 0, list_options,
     run_list},
    {0},
};

const struct lt_command lt_space_command = {
    .name = "space",
    .usage = "SUBCOMMAND [FIELD...] [--url URL]",
    .summary = "Writes, reads and takes the tuples of a running server.",
    .subcommands = subcommands,
};
