/* A node's data folder. It goes with one store, in it or in PostgreSQL: with another, its attachments would be swept
 * away as unneeded, or jobs that were moved would run twice. */
#ifndef LT_STORE_FOLDER_H
#define LT_STORE_FOLDER_H

#include <stdint.h>

#include "base/error.h"

#define LT_STORE_FILE "store.db"

/* Takes the lock that a server holds on its data folder, and returns its descriptor; or -1. */
int lt_folder_lock(const char *folder, struct lt_error *error);

/* Notes that this node has the lock, and returns the one that had it last; or 0. */
int64_t lt_folder_pass_on(int lock, int64_t node);

/* Whether its store is in PostgreSQL. */
bool lt_folder_is_shared(const char *folder, struct lt_arena *arena);

/* These two say why not: that its store is in PostgreSQL, or that it has one of its own. */
bool lt_folder_is_unshared(const char *folder, struct lt_error *error);
bool lt_folder_may_share(const char *folder, struct lt_error *error);

/* The first notes that its store is the one in PostgreSQL with that identity. The second says if it noted another. */
bool lt_folder_share(const char *folder, int64_t store, struct lt_error *error);
bool lt_folder_goes_with(const char *folder, int64_t store, struct lt_error *error);

#endif
