/* What the subcommands share: their table's rows, their options, and how they end. */
#ifndef LT_CLI_COMMAND_H
#define LT_CLI_COMMAND_H

#include "base/error.h"
#include "base/value.h"

enum lt_exit {
    LT_EXIT_DONE,
    LT_EXIT_FAILED,
    LT_EXIT_USAGE, /* wrong usage, or a bad app */
};

struct lt_option {
    const char *name;  /* without its dashes */
    const char *value; /* how the help shows its value, such as `HOST:PORT`, or `[=N]` if optional; NULL for a flag */
    const char *help;
    bool repeats; /* its values are joined with commas */
};

/* A command line, read. All of it lives in `arena`, which lasts until the command returns. */
struct lt_invocation {
    struct lt_arena *arena;
    struct lt_error *error;
    const struct lt_command *command;
    const char **words; /* the arguments that are no options */
    size_t word_count;
    struct lt_value *options;
};

struct lt_command {
    const char *name;
    const char *usage; /* what follows the name */
    const char *summary;
    size_t least_words;
    size_t most_words;
    const struct lt_option *options; /* ends with one that has no name; or NULL */
    enum lt_exit (*run)(const struct lt_invocation *invocation);
    /* In place of `run`. Each has both words as its name, and the array ends with one that has none. */
    const struct lt_command *subcommands;
};

/* Reads the arguments that follow the command's name, and runs it. */
enum lt_exit lt_command_run(const struct lt_command *command, int count, char **arguments);

/* The option's value, which is empty for a flag that was given; or `fallback`. */
const char *lt_option(const struct lt_invocation *invocation, const char *name, const char *fallback);

/* Sets the milliseconds if the option was given. False, with the invocation's error set, for what is no duration. */
bool lt_duration_option(const struct lt_invocation *invocation, const char *name, int64_t *milliseconds);

/* The same for --timeout, whose 0 waits for ever and gives INT64_MAX. */
bool lt_timeout_option(const struct lt_invocation *invocation, int64_t *milliseconds);

/* And for the --timeout of a command that cannot wait for ever, and so refuses 0. */
bool lt_finite_timeout_option(const struct lt_invocation *invocation, int64_t *milliseconds);

#define LT_LOG_FORMAT_OPTION                                              \
    {                                                                     \
        "log-format", "text|json", "the log's; json is one object a line" \
    }

/* Heeds that option. */
bool lt_choose_log_format(const struct lt_invocation *invocation);

/* Prints a line to stderr, after the program's name and with control characters spelt out. */
void lt_say(const char *text);

/* Prints the invocation's error, and returns `status`. */
enum lt_exit lt_command_fail(const struct lt_invocation *invocation, enum lt_exit status);

/* Prints a complaint and the command's usage. */
enum lt_exit lt_command_misuse(const struct lt_invocation *invocation, const char *format, ...) LT_PRINTF(2, 3);

/* Prints indented JSON to stdout. */
void lt_print_json(const struct lt_value *value);

#endif
