/* What a deployed version consists of: files, each cut into pieces that are known by their SHA-256. The version's name
 * is the hash of this list, so it vouches for every byte. The files with no label are the nodes' part; those with one
 * are the part of whoever runs the components of that label. */
#ifndef LT_WORKFLOW_INVENTORY_H
#define LT_WORKFLOW_INVENTORY_H

#include "base/error.h"
#include "base/value.h"

enum {
    LT_VERSION_DIGITS = 16,
    LT_PIECE_SIZE = 512 * 1024,
    LT_MOST_DEPLOYED_FILES = 4096,
    LT_MOST_PIECES = 8192,
};

struct lt_deployed_file {
    const char *path;
    const char *label; /* or NULL */
    bool is_executable;
    const char **pieces;
    size_t piece_count;
};

struct lt_inventory {
    struct lt_deployed_file *files;
    size_t count;
};

const char *lt_version_of(struct lt_arena *arena, struct lt_text packed);

/* Sorts it, and refuses one that passes a limit, or has a path which leaves its folder or is there twice. */
bool lt_inventory_check(struct lt_inventory *inventory, struct lt_error *error);

/* As the store keeps it among the versions. */
struct lt_text lt_inventory_pack(struct lt_arena *arena, const struct lt_inventory *inventory);

/* Whether a stored version is one, and not the files of an app that was served from its folder. */
bool lt_is_inventory(struct lt_arena *arena, struct lt_text packed);

/* Reads and checks that of `version`, into the error's arena. */
bool lt_inventory_unpack(const char *version, struct lt_text packed, struct lt_inventory *inventory,
                         struct lt_error *error);

/* Of one that has been checked. */
bool lt_inventory_has_file(const struct lt_inventory *inventory, const char *label, const char *path);
bool lt_inventory_has_label(const struct lt_inventory *inventory, const char *label);

bool lt_label_check(const char *label, struct lt_error *error);

/* Each takes labels with commas between them, or NULL. The first gives a list of strings. */
const struct lt_value *lt_labels_split(struct lt_arena *arena, const char *labels);
bool lt_labels_check(const char *labels, struct lt_error *error);

/* Whether there is a private key in PEM form anywhere in it. */
bool lt_holds_private_key(struct lt_text content);

/* Whether a file's name is that of the users file, or of a container for keys. */
bool lt_is_secret_file_name(const char *path);

#endif
