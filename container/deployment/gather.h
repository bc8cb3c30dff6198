/* Finds the files of an app's folder that make a version of it: those that its definitions name, and no secret. It
 * blocks. */
#ifndef LT_CONTAINER_DEPLOYMENT_GATHER_H
#define LT_CONTAINER_DEPLOYMENT_GATHER_H

#include "workflow/inventory.h"

/* Of an app that has been checked. It starts zeroed but for the folder, and lives in the error's arena. */
struct lt_gathering {
    const char *folder;
    struct lt_error *error;

    struct lt_inventory inventory;
    struct lt_value *left_out; /* a record of paths within the folders under `needs`, each with the reason */
};

bool lt_gather(struct lt_gathering *gathering);

/* Reads a piece of a gathered file again, into `arena`. */
bool lt_gathered_piece(const struct lt_gathering *gathering, const struct lt_deployed_file *file, size_t index,
                       struct lt_arena *arena, struct lt_text *piece);

#endif
