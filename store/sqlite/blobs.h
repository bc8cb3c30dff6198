/* A backup is one file, so it carries the blobs that its rows name, in pieces. These calls block. */
#ifndef LT_STORE_SQLITE_BLOBS_H
#define LT_STORE_SQLITE_BLOBS_H

#include "io/depot.h"

/* As lt_blob_file_cut(), for a name that a row has. One without a file is somebody's text, and is passed over. */
bool lt_blobs_take_file(const char *spool, struct lt_text name, lt_piece_taker *take, void *context,
                        struct lt_error *error);

/* Copies them from a data folder into the draft of a backup. */
bool lt_blobs_back_up(const char *draft, const char *folder, struct lt_error *error);

/* Moves them from the draft of a store into its data folder. */
bool lt_blobs_restore(const char *draft, const char *folder, struct lt_error *error);

#endif
