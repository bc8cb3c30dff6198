#include "store/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/file.h"

#define SHARED_FILE "postgresql"

enum {
    LONGEST_NOTE = 1024,
    LOCK_ATTEMPTS = 20,
    LOCK_PAUSE_MICROSECONDS = 10000,
};

int lt_folder_lock(const char *folder, struct lt_error *error)
{
    if (!lt_folder_create(folder, 0700, error))
        return -1;
    const char *path = lt_path_join(error->arena, folder, "lock");
    int lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (lock < 0) {
        lt_error_set(error, LT_INTERNAL, "cannot open %s: %m", path);
        return -1;
    }
    /* A server that was killed just now may take a moment to let go. */
    for (int attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
        if (flock(lock, LOCK_EX | LOCK_NB) == 0)
            return lock;
        if (errno != EWOULDBLOCK)
            break;
        usleep(LOCK_PAUSE_MICROSECONDS);
    }
    if (errno == EWOULDBLOCK)
        lt_error_set(error, LT_CONFLICT, "the data folder %s is in use by another server; stop that, or give --data",
                     folder);
    else
        lt_error_set(error, LT_INTERNAL, "cannot lock %s: %m", path);
    close(lock);
    return -1;
}

int64_t lt_folder_pass_on(int lock, int64_t node)
{
    int64_t last = 0;
    bool is_known = pread(lock, &last, sizeof last, 0) == sizeof last;
    return pwrite(lock, &node, sizeof node, 0) == sizeof node && is_known ? last : 0;
}

static bool has_file(const char *folder, const char *name, struct lt_arena *arena)
{
    return access(lt_path_join(arena, folder, name), F_OK) == 0;
}

bool lt_folder_is_shared(const char *folder, struct lt_arena *arena)
{
    return has_file(folder, SHARED_FILE, arena);
}

bool lt_folder_is_unshared(const char *folder, struct lt_error *error)
{
    return !lt_folder_is_shared(folder, error->arena) ||
           lt_fail(error, LT_CONFLICT, "the store of %s is in PostgreSQL; give its URL with --store", folder);
}

bool lt_folder_may_share(const char *folder, struct lt_error *error)
{
    return !has_file(folder, LT_STORE_FILE, error->arena) || lt_folder_is_shared(folder, error->arena) ||
           lt_fail(error, LT_CONFLICT, "%s has a SQLite store; move it with `lather migrate`, or give another --data",
                   folder);
}

static struct lt_text note_of(struct lt_arena *arena, int64_t store)
{
    return lt_text_of(lt_arena_format(arena, "The store that goes with this folder is %lx, in PostgreSQL.\n", store));
}

bool lt_folder_goes_with(const char *folder, int64_t store, struct lt_error *error)
{
    struct lt_text note;
    if (!lt_file_read(error->arena, lt_path_join(error->arena, folder, SHARED_FILE), LONGEST_NOTE, &note, error))
        return false;
    return lt_text_is(note, note_of(error->arena, store).data) ||
           lt_fail(error, LT_CONFLICT,
                   "%s goes with another store: the URL is wrong. For this store, give another --data", folder);
}

bool lt_folder_share(const char *folder, int64_t store, struct lt_error *error)
{
    return lt_file_replace(lt_path_join(error->arena, folder, SHARED_FILE), note_of(error->arena, store), error);
}
