/* Whole files, read and written at once. These calls block, so no loop makes them. */
#ifndef LT_BASE_FILE_H
#define LT_BASE_FILE_H

#include "base/error.h"
#include "base/text.h"

/* Reads at most `limit` bytes into `arena`. The path `-` is standard input. A missing file is LT_NOT_FOUND. */
bool lt_file_read(struct lt_arena *arena, const char *path, int64_t limit, struct lt_text *content,
                  struct lt_error *error);

/* Makes a new file, and fails rather than replace one. */
bool lt_file_create(const char *path, struct lt_text content, struct lt_error *error);
/* The same, for one that only its owner can read. */
bool lt_key_file_create(const char *path, struct lt_text content, struct lt_error *error);

/* Puts a new file in the place of any that is there. Others see one or the other whole, also after a power cut. */
bool lt_file_replace(const char *path, struct lt_text content, struct lt_error *error);

/* These two leave the cause of a failure in errno. */
bool lt_file_write_all(int file, struct lt_text bytes);
bool lt_path_sync(const char *path);

/* Makes a folder and those above it, where they are missing. `mode` is for the last. */
bool lt_folder_create(const char *path, unsigned mode, struct lt_error *error);

/* `path` as seen from `folder`, unless it is absolute. */
const char *lt_path_join(struct lt_arena *arena, const char *folder, const char *path);

#endif
