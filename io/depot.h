/* A depot keeps blobs (base/blob.h) where other nodes reach them, whatever becomes of the node that took them in. Any
 * thread may call it, and each call blocks. */
#ifndef LT_IO_DEPOT_H
#define LT_IO_DEPOT_H

#include <stdatomic.h>

#include "base/blob.h"

enum {
    LT_BLOB_PIECE = 3 * 256 * 1024 /* whole groups of base64 */
};

struct lt_depot {
    /* Returns when the file is durable there, unless all nodes' blobs would then have more than `most_bytes`. The blob
     * is registered, and held meanwhile. */
    bool (*put)(struct lt_depot *depot, struct lt_text name, const char *path, int64_t most_bytes,
                struct lt_error *error);
    /* Adds that many bytes to `out`. */
    bool (*read)(struct lt_depot *depot, struct lt_text name, int64_t offset, size_t size, struct lt_buffer *out,
                 struct lt_error *error);
    /* For one that LT_BLOB_LIST has found abandoned. */
    bool (*remove)(struct lt_depot *depot, struct lt_text name, struct lt_error *error);
    /* Lets go of what has not been used since this was last called. */
    void (*rest)(struct lt_depot *depot);
    atomic_bool is_stopping; /* calls fail from then on, also those that are under way */
};

typedef bool lt_piece_taker(void *context, int64_t start, struct lt_text piece, struct lt_error *error);

/* Gives a blob's file to `take` in pieces, of which there is at least one, and checks it against its name. A missing
 * file is LT_NOT_FOUND. No error has the name. */
bool lt_blob_file_cut(struct lt_text name, const char *path, lt_piece_taker *take, void *context,
                      struct lt_error *error);

#endif
