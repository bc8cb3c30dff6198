/* Lists of records, printed for people or, with --json, for programs. */
#ifndef LT_CLI_TABLE_H
#define LT_CLI_TABLE_H

#include "cli/command.h"

struct lt_column {
    const char *heading; /* NULL ends the columns */
    const char *field;
    /* Gives the cell of a field that is present. NULL shows a scalar as it is, and anything else as JSON. */
    const char *(*show)(struct lt_arena *arena, const struct lt_value *value);
};

/* Milliseconds, rounded as an age is read. */
const char *lt_show_age(struct lt_arena *arena, const struct lt_value *value);

/* A list of strings. */
const char *lt_show_with_commas(struct lt_arena *arena, const struct lt_value *words);
const char *lt_show_with_spaces(struct lt_arena *arena, const struct lt_value *words);

/* A line for each record. */
void lt_print_table(const struct lt_invocation *invocation, const struct lt_column *columns,
                    const struct lt_value *records);

/* A line for each of the columns that the record has. */
void lt_print_record(const struct lt_invocation *invocation, const struct lt_column *columns,
                     const struct lt_value *record);

#endif
