/* What the changing and the reading of contexts share. */
#ifndef LT_STORE_TABLES_CONTEXTS_H
#define LT_STORE_TABLES_CONTEXTS_H

#include "store/contexts.h"
#include "store/tables/operations.h"

_Static_assert(LT_CONTEXT_ACTIVE == 0 && LT_ITEM_TAG == 0 && LT_ITEM_PARTICIPANT == 3, "the SQL has these numbers");

/* Reads the context of that name, or else of that id. Its `number` is 0 where there is none. */
struct lt_stored_context lt_tables_context_find(struct lt_database *database, const char *name, const char *id);

/* Reads such a context into the action, and judges whether it is active and the asker has the right. */
enum lt_context_verdict lt_tables_context_open(struct lt_database *database, struct lt_context_action *action,
                                               const char *name, const char *id, enum lt_context_right right);

/* Any operation but those that change a context. */
void lt_tables_context_read(struct lt_database *database, struct lt_operation *operation);

#endif
