/* Warnings of text that is valid as it stands, and was hardly meant so. */
#ifndef LT_BASE_CONFIG_SLIPS_H
#define LT_BASE_CONFIG_SLIPS_H

#include "base/config/reader.h"

/* Warns if byte `offset` of a scalar's text begins `$name`, for a name in `scope`. */
void lt_warn_of_bare_name(struct lt_reader *reader, const struct lt_node *scalar, size_t offset,
                          const struct lt_type_scope *scope);

/* Warns of each `{name}`, and each `/:name`, for one of `names`. Takes any node, and NULL. */
void lt_warn_of_placeholders(struct lt_reader *reader, const struct lt_node *node, const struct lt_type *names);

/* Warns of each scalar in the tree that a word processor has put its own quotes round. Takes NULL. */
void lt_warn_of_curly_quotes(struct lt_reader *reader, const struct lt_node *node);

#endif
