/* Reads an app's settings and collects its mistakes. A function that meets a mistake reports it and returns a harmless
 * value, so that reading goes on and `lather check` shows all mistakes at once. Each takes NULL for a setting that is
 * absent. All that is read lives in the reader's arena. */
#ifndef LT_BASE_CONFIG_READER_H
#define LT_BASE_CONFIG_READER_H

#include "base/config/files.h"
#include "base/config/node.h"
#include "base/expression/expression.h"

struct lt_mistake {
    struct lt_place place;
    const char *message;
    bool is_warning; /* the app runs all the same */
};

struct lt_reader {
    struct lt_arena *arena;
    struct lt_files files;
    const struct lt_environment *environment;
    const struct lt_type *types; /* a record whose fields are the app's named types */
    struct lt_mistake *mistakes;
    size_t mistake_count;
};

void lt_mistake(struct lt_reader *reader, struct lt_place place, const char *format, ...) LT_PRINTF(3, 4);
void lt_warning(struct lt_reader *reader, struct lt_place place, const char *format, ...) LT_PRINTF(3, 4);

/* Whether a mistake so far is more than a warning. */
bool lt_reader_has_failed(const struct lt_reader *reader);

/* The mapping in one of the app's files, or NULL. */
const struct lt_node *lt_read_document(struct lt_reader *reader, const char *path);

/* Whether `node` is a mapping, or a sequence. One left blank is no mistake, and yields false. */
bool lt_read_mapping(struct lt_reader *reader, const struct lt_node *node);
bool lt_read_sequence(struct lt_reader *reader, const struct lt_node *node);

/* Reports the keys that are not among `known`: names with a space between each two. */
void lt_read_keys(struct lt_reader *reader, const struct lt_node *mapping, const char *known);

/* A mapping's value that must be there; NULL when it is not. */
const struct lt_node *lt_read_required(struct lt_reader *reader, const struct lt_node *mapping, const char *key);

/* Whether the node is `{env: NAME}` or `{file: PATH}`, which each of the following takes in place of a scalar. */
bool lt_node_is_secret(const struct lt_node *node);

const char *lt_read_string(struct lt_reader *reader, const struct lt_node *node, const char *fallback);
bool lt_read_boolean(struct lt_reader *reader, const struct lt_node *node, bool fallback);
int64_t lt_read_integer(struct lt_reader *reader, const struct lt_node *node, int64_t least, int64_t most,
                        int64_t fallback);

/* Milliseconds, and bytes; more than zero. */
int64_t lt_read_duration(struct lt_reader *reader, const struct lt_node *node, int64_t fallback);
int64_t lt_read_size(struct lt_reader *reader, const struct lt_node *node, int64_t fallback);

/* The index of the node's word among `choices`: words with a space between each two. */
int lt_read_choice(struct lt_reader *reader, const struct lt_node *node, const char *choices, int fallback);

/* A list of strings, from a sequence or from one scalar. */
const struct lt_value *lt_read_strings(struct lt_reader *reader, const struct lt_node *node);

/* A name that can stand after a `$`, or NULL. */
const char *lt_read_identifier(struct lt_reader *reader, const struct lt_node *node);

/* The UTF-8 file that `node` names, as a scalar whose places are in that file; or NULL. */
const struct lt_node *lt_read_file(struct lt_reader *reader, const struct lt_node *node);

/* Says that a deployed version must hold a file or folder that is not read, unless its path is absolute. */
void lt_note_needed_file(struct lt_reader *reader, const struct lt_node *node, const char *path);

/* The text that `mapping` gives under `key`, or in the file that it names under `file`; or NULL. */
const struct lt_node *lt_read_source(struct lt_reader *reader, const struct lt_node *mapping, const char *key);

/* Reports an expression's mistakes at their places, and returns its type. It was parsed from the text of `scalar`,
 * from byte `start` on. */
const struct lt_type *lt_read_expression_type(struct lt_reader *reader, const struct lt_node *scalar, size_t start,
                                              const struct lt_expression *expression, const struct lt_type_scope *scope,
                                              const char *unknown_name);

#endif
