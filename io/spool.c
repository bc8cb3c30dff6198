#include "io/spool.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <zlib.h>

#include "base/failpoint.h"
#include "base/file.h"
#include "base/quantity.h"
#include "base/real_path.h"

enum {
    MOST_THREADS = 16,
    MOST_OPEN_FOLDERS = 16,
    PORTION = 1024 * 1024,
    SPARED_PART = 10,
    MOST_SPARED = 1024 * 1024 * 1024,
};

static struct {
    struct lt_arena *arena;
    struct lt_spool_setup setup;
    atomic_int_fast64_t bytes; /* of blobs and drafts */
    pthread_mutex_t lock;      /* guards the pool */
    struct lt_pool *pool;
} spool = {.lock = PTHREAD_MUTEX_INITIALIZER};

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

void lt_spool_remove_folder(const char *path)
{
    nftw(path, remove_entry, MOST_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

const char *lt_spool_path(struct lt_arena *arena, struct lt_text name)
{
    return lt_arena_format(arena, "%s/%.*s", spool.setup.folder, (int)name.size, name.data);
}

static void take_stock(DIR *folder, struct lt_arena *scratch)
{
    for (const struct dirent *entry; (entry = readdir(folder));) {
        struct lt_text name = lt_text_of(entry->d_name);
        struct lt_text rest = name;
        if (lt_blob_next_name(&rest).size == name.size) {
            lt_blob_enter(NULL, name);
            spool.bytes += lt_blob_size(name);
        } else if (lt_text_starts_with(name, "draft-")) {
            lt_spool_remove_folder(lt_spool_path(scratch, name));
        }
    }
}

void lt_spool_open(const struct lt_spool_setup *setup)
{
    struct lt_arena *scratch = lt_arena_new();
    char *here = get_current_dir_name();
    lt_arena_free(spool.arena);
    spool.arena = lt_arena_new();
    spool.bytes = 0;
    spool.setup = *setup;
    /* Programs, which run in another folder, are given paths in it. */
    spool.setup.folder = lt_arena_string(spool.arena, lt_path_join(scratch, here ? here : ".", setup->folder));
    spool.pool = lt_pool_new(MOST_THREADS);
    DIR *folder = opendir(spool.setup.folder);
    if (folder) {
        take_stock(folder, scratch);
        closedir(folder);
    }
    free(here);
    lt_arena_free(scratch);
}

void lt_spool_close(void)
{
    if (spool.setup.depot)
        spool.setup.depot->is_stopping = true;
    pthread_mutex_lock(&spool.lock);
    struct lt_pool *pool = spool.pool;
    spool.pool = NULL;
    pthread_mutex_unlock(&spool.lock);
    lt_pool_free(pool);
}

bool lt_spool_is_open(void)
{
    return spool.arena != NULL;
}

void lt_spool_submit(struct lt_work *work)
{
    pthread_mutex_lock(&spool.lock);
    struct lt_pool *pool = spool.pool;
    if (pool)
        lt_pool_submit(pool, work);
    pthread_mutex_unlock(&spool.lock);
    if (!pool) {
        work->run(work);
        work->done(work);
    }
}

void lt_spool_remove(struct lt_text name)
{
    struct lt_arena *scratch = lt_arena_new();
    if (unlink(lt_spool_path(scratch, name)) == 0)
        spool.bytes -= lt_blob_size(name);
    lt_arena_free(scratch);
}

static bool fail_to_write(struct lt_error *error)
{
    return lt_fail(error, LT_UNAVAILABLE, "an attachment cannot be written to disk (%m); try again later");
}

/* A pattern for mkstemp(), or NULL. */
static char *draft_pattern(struct lt_error *error)
{
    if (mkdir(spool.setup.folder, 0700) == 0 || errno == EEXIST)
        return (char *)lt_spool_path(error->arena, LT_TEXT("draft-XXXXXX"));
    fail_to_write(error);
    return NULL;
}

const char *lt_spool_make_folder(struct lt_error *error)
{
    const char *temporary = getenv("TMPDIR");
    char *path = lt_spool_is_open() ? draft_pattern(error)
                                    : lt_arena_format(error->arena, "%s/lather-XXXXXX",
                                                      temporary && *temporary == '/' ? temporary : "/tmp");
    return path && (mkdtemp(path) || fail_to_write(error)) ? path : NULL;
}

static bool begin_draft(struct lt_blob_draft *draft, struct lt_error *error)
{
    char *path = draft_pattern(error);
    if (!path)
        return false;
    draft->file = mkostemp(path, O_CLOEXEC);
    if (draft->file < 0)
        return fail_to_write(error);
    draft->path = lt_allocated(strdup(path));
    return true;
}

static bool take_room(struct lt_blob_draft *draft, int64_t size, struct lt_error *error)
{
    int64_t most = spool.setup.most_bytes;
    draft->size += size;
    if (atomic_fetch_add(&spool.bytes, size) + size <= most)
        return true;
    if (draft->size > most)
        return lt_fail(error, LT_LIMIT_EXCEEDED, "an attachment is larger than limits.attachment_disk, %s",
                       lt_size_text(error->arena, most));
    return lt_fail(error, LT_UNAVAILABLE, "attachments fill limits.attachment_disk, %s; try again later",
                   lt_size_text(error->arena, most));
}

/* The store is on the same disk, and an upload is written before anybody knows who sends it. */
static bool spares_store(const struct lt_blob_draft *draft, size_t size, struct lt_error *error)
{
    struct statvfs disk;
    if (!spool.setup.is_durable || fstatvfs(draft->file, &disk) != 0 || !disk.f_blocks)
        return true;
    uint64_t spared = (uint64_t)disk.f_blocks * disk.f_frsize / SPARED_PART;
    return (uint64_t)disk.f_bavail * disk.f_frsize >= size + (spared < MOST_SPARED ? spared : MOST_SPARED) ||
           lt_fail(error, LT_UNAVAILABLE, "the disk has too little room for an attachment; try again later");
}

bool lt_blob_draft_write(struct lt_blob_draft *draft, struct lt_text bytes, struct lt_error *error)
{
    if ((!draft->path && !begin_draft(draft, error)) || !take_room(draft, (int64_t)bytes.size, error) ||
        !spares_store(draft, bytes.size, error))
        return false;
    draft->checksum = (uint32_t)crc32_z(draft->checksum, (const Bytef *)bytes.data, bytes.size);
    return lt_file_write_all(draft->file, bytes) || fail_to_write(error);
}

void lt_blob_draft_rest(struct lt_blob_draft *draft)
{
    if (draft->path && draft->file >= 0)
        close(draft->file);
    draft->file = -1;
}

/* The spool's own name may be new too. */
static bool sync_names(struct lt_arena *arena)
{
    return lt_path_sync(spool.setup.folder) && lt_path_sync(lt_path_join(arena, spool.setup.folder, ".."));
}

const struct lt_value *lt_blob_draft_keep(struct lt_blob_draft *draft, struct lt_error *error)
{
    struct lt_arena *arena = error->arena;
    struct lt_text name = lt_blob_new_name(arena, draft->size, draft->checksum);
    const char *path = lt_spool_path(arena, name);
    bool is_durable = spool.setup.is_durable;
    lt_blob_draft_rest(draft);
    if ((is_durable && (chmod(draft->path, 0400) != 0 || !lt_path_sync(draft->path))) ||
        rename(draft->path, path) != 0) {
        fail_to_write(error);
        lt_blob_draft_discard(draft);
        return NULL;
    }
    free(draft->path);
    *draft = (struct lt_blob_draft){0};
    lt_blob_enter(arena, name);
    if (is_durable && !sync_names(arena)) {
        fail_to_write(error);
        return NULL;
    }
    if (spool.setup.depot && !spool.setup.depot->put(spool.setup.depot, name, path, spool.setup.most_bytes, error))
        return NULL;
    lt_failpoint("after-attachment");
    return lt_value_text(arena, LT_BLOB, name);
}

void lt_blob_draft_discard(struct lt_blob_draft *draft)
{
    lt_blob_draft_rest(draft);
    if (draft->path)
        unlink(draft->path);
    spool.bytes -= draft->size;
    free(draft->path);
    *draft = (struct lt_blob_draft){0};
}

static bool copy_into(struct lt_blob_draft *draft, int file, int64_t most, struct lt_error *error)
{
    char *portion = lt_allocate(PORTION);
    bool is_sound = true;
    for (ssize_t size = 1; is_sound && size;) {
        size = read(file, portion, PORTION);
        if (size < 0)
            is_sound = errno == EINTR || lt_fail(error, LT_INTERNAL, "cannot read it: %m");
        else if (draft->size + size > most)
            is_sound = lt_fail(error, LT_LIMIT_EXCEEDED, "it is larger than limits.attachment, %s",
                               lt_size_text(error->arena, most));
        else
            is_sound = lt_blob_draft_write(draft, (struct lt_text){portion, (size_t)size}, error);
    }
    free(portion);
    return is_sound;
}

const struct lt_value *lt_spool_copy(const char *path, int64_t most, struct lt_error *error)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        lt_error_set(error, LT_INTERNAL, "cannot read %s: %m", path);
        return NULL;
    }
    struct lt_blob_draft draft = {0};
    const struct lt_value *blob = copy_into(&draft, file, most, error) ? lt_blob_draft_keep(&draft, error) : NULL;
    lt_blob_draft_discard(&draft);
    close(file);
    return blob;
}

bool lt_spool_read(struct lt_text name, int64_t offset, size_t size, struct lt_buffer *out, struct lt_error *error)
{
    struct lt_arena *scratch = lt_arena_new();
    int file = open(lt_spool_path(scratch, name), O_RDONLY | O_CLOEXEC);
    int cause = errno;
    lt_arena_free(scratch);
    if (file < 0 && spool.setup.depot)
        return spool.setup.depot->read(spool.setup.depot, name, offset, size, out, error);
    errno = cause;
    ssize_t got = file < 0 ? -1 : pread(file, lt_buffer_reserve(out, size), size, offset);
    if (got < 0)
        lt_error_set(error, LT_INTERNAL, "an attachment cannot be read from disk: %m");
    else if ((size_t)got < size)
        lt_error_set(error, LT_INTERNAL, "an attachment's file has become shorter than it was");
    else
        out->size += size;
    if (file >= 0)
        close(file);
    return got == (ssize_t)size;
}

static bool fetch(struct lt_blob_draft *draft, struct lt_text name, struct lt_error *error)
{
    struct lt_buffer piece = {0};
    bool is_sound = true;
    do {
        int64_t left = lt_blob_size(name) - draft->size;
        piece.size = 0;
        is_sound =
            lt_spool_read(name, draft->size, left < LT_BLOB_PIECE ? (size_t)left : LT_BLOB_PIECE, &piece, error) &&
            lt_blob_draft_write(draft, lt_buffer_text(&piece), error);
    } while (is_sound && draft->size < lt_blob_size(name));
    lt_buffer_free(&piece);
    return is_sound &&
           (draft->checksum == lt_blob_checksum(name) || lt_fail(error, LT_INTERNAL, "an attachment is damaged"));
}

bool lt_spool_lay_out(struct lt_text name, const char *path, struct lt_error *error)
{
    if (link(lt_spool_path(error->arena, name), path) == 0)
        return true;
    if (!spool.setup.depot)
        return lt_fail(error, LT_INTERNAL, "cannot link to an attachment: %m");
    struct lt_blob_draft draft = {0};
    bool is_there = fetch(&draft, name, error) && (link(draft.path, path) == 0 || fail_to_write(error));
    lt_blob_draft_discard(&draft);
    return is_there;
}

const struct lt_value *lt_spool_borrow(const char *path, int64_t size, struct lt_error *error)
{
    struct lt_text name = lt_blob_new_name(error->arena, size, 0);
    const char *whole = lt_real_path(error->arena, path);
    bool is_linked = (whole && symlink(whole, lt_spool_path(error->arena, name)) == 0) ||
                     lt_fail(error, LT_INTERNAL, "cannot link to %s: %m", path);
    if (!is_linked)
        return NULL;
    lt_blob_enter(error->arena, name);
    return lt_value_text(error->arena, LT_BLOB, name);
}
