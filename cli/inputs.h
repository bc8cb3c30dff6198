/* A call's inputs from the command line: `name=value` pairs, on top of a JSON file. Results are in the invocation's
 * arena. */
#ifndef LT_CLI_INPUTS_H
#define LT_CLI_INPUTS_H

#include "base/convert.h"
#include "cli/command.h"

/* The words from `first` on, as a tree of strings. NULL on failure. */
const struct lt_value *lt_read_pairs(const struct lt_invocation *invocation, size_t first);

/* The value in the file that --input names, or else an empty record. NULL on failure. */
const struct lt_value *lt_read_input_file(const struct lt_invocation *invocation);

/* Lays the pairs over `under`: records merge, as do lists of them item by item, and anything else takes its place.
 * Pairs are all text, so the type says where one value is a list of one, and where text is JSON. `type` may be NULL.
 * NULL on failure. */
const struct lt_value *lt_overlay(const struct lt_conversion *conversion, const struct lt_type *type,
                                  const struct lt_value *under, const struct lt_value *pairs,
                                  const struct lt_path *path);

#endif
