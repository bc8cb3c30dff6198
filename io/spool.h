/* The spool is the one folder in which a process keeps its blobs (base/blob.h), and the drafts that may become such.
 * Where it has a depot, each blob is there too, and those that other nodes took in are only there.
 * All that takes an error blocks, so no loop calls it. */
#ifndef LT_IO_SPOOL_H
#define LT_IO_SPOOL_H

#include "io/depot.h"
#include "io/pool.h"

/* That of a server, in its data folder. */
#define LT_SPOOL_FOLDER "attachments"

struct lt_spool_setup {
    const char *folder; /* it is made when it is first needed */
    int64_t most_bytes;
    bool is_durable;        /* a blob is synced before it has a name */
    struct lt_depot *depot; /* or NULL */
};

/* Registers the blobs that are there, and removes what a crash has left beside them. */
void lt_spool_open(const struct lt_spool_setup *setup);

/* Finishes the work that is waiting, and stops the depot. Its loops must still be there. */
void lt_spool_close(void);

bool lt_spool_is_open(void);

/* For work that blocks on the spool's files. Once the spool is closed, the work is done before this returns. */
void lt_spool_submit(struct lt_work *work);

const char *lt_spool_path(struct lt_arena *arena, struct lt_text name);

/* Adds that many of a blob's bytes to `out`. */
bool lt_spool_read(struct lt_text name, int64_t offset, size_t size, struct lt_buffer *out, struct lt_error *error);

/* Makes a new file with a blob's bytes, in a folder from lt_spool_make_folder(). It must not be changed. */
bool lt_spool_lay_out(struct lt_text name, const char *path, struct lt_error *error);

/* Removes the file of a blob that has been retired, if it has one. */
void lt_spool_remove(struct lt_text name);

/* The path of a new, empty folder in the spool, or in $TMPDIR where none is open; or NULL. The second removes a folder
 * with all that is in it. */
const char *lt_spool_make_folder(struct lt_error *error);
void lt_spool_remove_folder(const char *path);

/* A file that is being written. It starts zeroed, and is ended by lt_blob_draft_keep() or lt_blob_draft_discard(). */
struct lt_blob_draft {
    char *path; /* NULL until the first write */
    int file;   /* -1 after lt_blob_draft_rest() */
    int64_t size;
    uint32_t checksum;
};

bool lt_blob_draft_write(struct lt_blob_draft *draft, struct lt_text bytes, struct lt_error *error);

/* Gives up the descriptor, after the last write. */
void lt_blob_draft_rest(struct lt_blob_draft *draft);

/* The blob, which the error's arena holds; or NULL. */
const struct lt_value *lt_blob_draft_keep(struct lt_blob_draft *draft, struct lt_error *error);

/* Also takes one that has ended. */
void lt_blob_draft_discard(struct lt_blob_draft *draft);

/* A blob with a copy of the file's content, which may be `most` bytes at most; or NULL. */
const struct lt_value *lt_spool_copy(const char *path, int64_t most, struct lt_error *error);

/* For a spool that is not durable: a blob that is the file itself, which must stay as it is; or NULL. */
const struct lt_value *lt_spool_borrow(const char *path, int64_t size, struct lt_error *error);

#endif
