#include "container/deployment/unpack.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/identity.h"
#include "io/spool.h"
#include "workflow/inventory.h"

enum {
    SECONDS_KEPT_UNUSED = 3600
};

static bool is_intact(const struct lt_deployed_file *file, const char *path)
{
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return false;
    struct lt_arena *scratch = lt_arena_new();
    char *piece = lt_arena_allocate(scratch, LT_PIECE_SIZE);
    bool is_same = (access(path, X_OK) == 0) == file->is_executable;
    for (size_t i = 0; is_same && i < file->piece_count; i++)
        is_same = lt_same(lt_digest(scratch, (struct lt_text){piece, fread(piece, 1, LT_PIECE_SIZE, stream)}),
                          file->pieces[i]);
    is_same = is_same && fgetc(stream) == EOF;
    fclose(stream);
    lt_arena_free(scratch);
    return is_same;
}

static bool copy_piece(const struct lt_repository *repository, const char *digest, int draft, struct lt_error *error)
{
    struct lt_error own = {.arena = lt_arena_new()};
    struct lt_text piece;
    bool is_copied = repository->fetch(repository->self, NULL, digest, &piece, &own) &&
                     (lt_same(lt_digest(own.arena, piece), digest) ||
                      lt_fail(&own, LT_INVALID_OUTPUT, "what the store has of it does not match its hash")) &&
                     (lt_file_write_all(draft, piece) || lt_fail(&own, LT_UNAVAILABLE, "cannot write it: %m"));
    if (!is_copied)
        lt_error_copy(error, &own);
    lt_arena_free(own.arena);
    return is_copied;
}

/* A file is replaced whole, as a program may be running from it. It needs no sync, since the next load checks it. */
static bool fetch_file(const struct lt_repository *repository, const struct lt_deployed_file *file, const char *path,
                       struct lt_error *error)
{
    const char *folder = dirname(lt_arena_string(error->arena, path));
    if (!lt_folder_create(folder, 0777, error))
        return false;
    const char *draft_path = lt_arena_format(error->arena, "%s/.draft-%lx", folder, lt_random());
    int draft = open(draft_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, file->is_executable ? 0555 : 0444);
    if (draft < 0)
        return lt_fail(error, LT_UNAVAILABLE, "cannot write in %s: %m", folder);
    bool is_whole = true;
    for (size_t i = 0; is_whole && i < file->piece_count; i++)
        is_whole = copy_piece(repository, file->pieces[i], draft, error);
    if ((close(draft) != 0 || (is_whole && rename(draft_path, path) != 0)) && is_whole)
        is_whole = lt_fail(error, LT_INTERNAL, "cannot write it: %m");
    if (!is_whole)
        unlink(draft_path);
    return is_whole;
}

/* A folder is in use while someone has a shared lock on it, and its time is when that last began or ended. */
static void remove_unused(const char *cache, struct lt_arena *scratch)
{
    DIR *folders = opendir(cache);
    for (const struct dirent *entry; folders && (entry = readdir(folders));) {
        const char *path = lt_path_join(scratch, cache, entry->d_name);
        int folder = entry->d_name[0] == '.' ? -1 : open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (folder < 0)
            continue;
        struct stat status;
        if (flock(folder, LOCK_EX | LOCK_NB) == 0 && fstat(folder, &status) == 0 &&
            status.st_mtime < time(NULL) - SECONDS_KEPT_UNUSED)
            lt_spool_remove_folder(path);
        close(folder);
    }
    if (folders)
        closedir(folders);
}

static void end_use(void *lock)
{
    futimens(*(int *)lock, NULL);
    close(*(int *)lock);
}

/* Returns the lock, or -1. */
static int begin_use(const char *path, struct lt_error *error)
{
    struct stat status = {0};
    int folder = -1;
    while (!status.st_nlink) {
        if (folder >= 0)
            close(folder);
        if (!lt_folder_create(path, 0700, error))
            return -1;
        folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (folder < 0 || flock(folder, LOCK_SH) != 0 || futimens(folder, NULL) != 0 || fstat(folder, &status) != 0) {
            lt_error_set(error, LT_INTERNAL, "cannot lock %s: %m", path);
            if (folder >= 0)
                close(folder);
            return -1;
        }
    }
    return folder;
}

/* Programs run in the folder, and a definition that one has left there would be loaded as the version's. */
static bool remove_strays(const struct lt_inventory *inventory, const struct lt_loading *loading,
                          struct lt_error *error)
{
    static const char *const subfolders[] = {"bridges", "components", "services", "sources", "tasks"};
    struct lt_files files = {error->arena, loading->folder, .read = lt_record_new(error->arena)};
    for (size_t i = 0; i < LT_COUNT(subfolders); i++) {
        const struct lt_value *paths = lt_files_list(&files, subfolders[i], error);
        if (!paths)
            return false;
        for (size_t j = 0; j < paths->list.count; j++) {
            const char *path = paths->list.items[j]->text.data;
            if (!lt_inventory_has_file(inventory, loading->label, path) &&
                unlink(lt_path_join(error->arena, loading->folder, path)) != 0 && errno != ENOENT && errno != EISDIR)
                return lt_fail(error, LT_INTERNAL, "cannot remove %s, which is no part of it: %m", path);
        }
    }
    return true;
}

static bool unpack_and_load(const struct lt_repository *repository, const struct lt_inventory *inventory,
                            struct lt_loading *loading, struct lt_error *error)
{
    for (size_t i = 0; i < inventory->count; i++) {
        const struct lt_deployed_file *file = &inventory->files[i];
        const char *path = lt_path_join(error->arena, loading->folder, file->path);
        if (lt_same(file->label, loading->label) && !is_intact(file, path) &&
            !fetch_file(repository, file, path, error)) {
            lt_error_locate(error, "%s", file->path);
            return false;
        }
    }
    if (!remove_strays(inventory, loading, error))
        return false;
    lt_app_load(loading);
    for (size_t i = 0; i < loading->mistake_count; i++) {
        struct lt_place *place = &loading->mistakes[i].place;
        if (lt_text_starts_with(lt_text_of(place->file), lt_path_join(error->arena, loading->folder, "")))
            place->file += strlen(loading->folder) + 1;
    }
    return lt_loading_check(loading, error);
}

bool lt_version_load(const struct lt_repository *repository, const char *version, struct lt_loading *loading,
                     struct lt_error *error)
{
    const char *label = loading->label;
    struct lt_text packed;
    struct lt_inventory inventory;
    if (!repository->fetch(repository->self, version, NULL, &packed, error) ||
        !lt_inventory_unpack(version, packed, &inventory, error))
        return false;
    if (label && !lt_inventory_has_label(&inventory, label))
        return lt_fail(error, LT_NOT_FOUND, "it has no component with the label %s", label);
    loading->home = repository->home;
    loading->folder =
        lt_arena_format(loading->arena, "%s/%s%s%s", repository->cache, version, label ? "-" : "", label ? label : "");
    int lock = begin_use(loading->folder, error);
    if (lock < 0)
        return false;
    remove_unused(repository->cache, error->arena);
    if (!unpack_and_load(repository, &inventory, loading, error)) {
        end_use(&lock);
        return false;
    }
    struct lt_app *app = loading->app;
    int *kept = LT_NEW(app->arena, int);
    *kept = lock;
    lt_arena_on_free(app->arena, end_use, kept);
    app->files = lt_text_copy(app->arena, packed);
    app->version = lt_arena_string(app->arena, version);
    app->is_deployed = true;
    app->needed = loading->files.needed;
    return true;
}

struct lt_app *lt_version_load_label(const struct lt_repository *repository, const char *version, const char *label,
                                     const struct lt_limits *limits, struct lt_error *error)
{
    struct lt_loading loading = {error->arena, .limits = limits, .label = label};
    return lt_version_load(repository, version, &loading, error) ? loading.app : NULL;
}
