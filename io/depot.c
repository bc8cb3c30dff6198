#include "io/depot.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

bool lt_blob_file_cut(struct lt_text name, const char *path, lt_piece_taker *take, void *context,
                      struct lt_error *error)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return lt_fail(error, errno == ENOENT ? LT_NOT_FOUND : LT_INTERNAL, "an attachment cannot be read: %m");
    char *room = lt_allocate(LT_BLOB_PIECE);
    int64_t size = 0;
    uLong checksum = 0;
    bool is_sound = true;
    while (is_sound && !feof(file)) {
        struct lt_text piece = {room, fread(room, 1, LT_BLOB_PIECE, file)};
        if (ferror(file))
            is_sound = lt_fail(error, LT_INTERNAL, "an attachment cannot be read: %m");
        else if (piece.size || !size)
            is_sound = take(context, size, piece, error);
        size += (int64_t)piece.size;
        checksum = crc32_z(checksum, (const Bytef *)room, piece.size);
    }
    free(room);
    fclose(file);
    return is_sound && ((size == lt_blob_size(name) && checksum == lt_blob_checksum(name)) ||
                        lt_fail(error, LT_INTERNAL, "an attachment is damaged"));
}
