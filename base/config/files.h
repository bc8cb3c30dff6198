/* The files that define an app. Read from its folder, each is remembered; what was remembered is the app's version,
 * which the store keeps, and from which the same app loads again after the folder has changed. */
#ifndef LT_BASE_CONFIG_FILES_H
#define LT_BASE_CONFIG_FILES_H

#include "base/error.h"
#include "base/value.h"

struct lt_files {
    struct lt_arena *arena;
    const char *folder;
    const struct lt_value *stored; /* a record of paths and bytes that stands in for the folder, or NULL */
    struct lt_value *read;         /* the same, of all that has been read */

    /* Of a deployed version, which reads nothing outside `folder`; otherwise NULL. */
    const char *home;           /* the app's folder on this machine, with what no version holds */
    struct lt_value *needed;    /* a list of the paths that programs and libraries need, which are not read */
    struct lt_value *kept_back; /* a list of the paths of secrets and keys */
};

/* `path` without `.`, `..` and needless slashes; or NULL where it is absolute or leads out of its folder. */
const char *lt_path_within(struct lt_arena *arena, const char *path);

/* Where a secret or a key is. */
const char *lt_files_secret_path(const struct lt_files *files, const char *path);

/* `path` is relative to the app's folder. A missing file is LT_NOT_FOUND. */
bool lt_files_read(struct lt_files *files, const char *path, struct lt_text *content, struct lt_error *error);

/* The paths of the .yaml and .yml files in a subfolder, as a sorted list of strings. A missing folder has none. */
const struct lt_value *lt_files_list(struct lt_files *files, const char *subfolder, struct lt_error *error);

/* The paths that look meant for that list and are not on it: files with a further ending, folders of such files within
 * the subfolder, and one beside it with nearly its name. */
const struct lt_value *lt_files_strays(const struct lt_files *files, const char *subfolder);

#endif
