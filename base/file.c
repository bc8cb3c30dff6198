#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/identity.h"
#include "base/quantity.h"

enum {
    READ_SIZE = 64 * 1024
};

bool lt_file_read(struct lt_arena *arena, const char *path, int64_t limit, struct lt_text *content,
                  struct lt_error *error)
{
    FILE *file = lt_same(path, "-") ? stdin : fopen(path, "rbe");
    if (!file)
        return lt_fail(error, errno == ENOENT ? LT_NOT_FOUND : LT_INVALID_INPUT, "cannot read %s: %m", path);
    struct lt_buffer bytes = {0};
    while (!feof(file) && !ferror(file) && (int64_t)bytes.size <= limit)
        bytes.size += fread(lt_buffer_reserve(&bytes, READ_SIZE), 1, READ_SIZE, file);
    bool is_read = !ferror(file) || lt_fail(error, LT_INVALID_INPUT, "cannot read %s: %m", path);
    if (file != stdin)
        fclose(file);
    *content = lt_buffer_finish(&bytes, arena);
    if (is_read && (int64_t)content->size > limit)
        return lt_fail(error, LT_LIMIT_EXCEEDED, "%s is larger than the limit of %s", path,
                       lt_size_text(error->arena, limit));
    return is_read;
}

static bool create(const char *path, struct lt_text content, mode_t mode, struct lt_error *error)
{
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (file < 0)
        return lt_fail(error, errno == EEXIST ? LT_CONFLICT : LT_INTERNAL, "cannot create %s: %m", path);
    bool is_written = lt_file_write_all(file, content);
    return (close(file) == 0 && is_written) || lt_fail(error, LT_INTERNAL, "cannot write %s: %m", path);
}

bool lt_file_create(const char *path, struct lt_text content, struct lt_error *error)
{
    return create(path, content, DEFFILEMODE, error);
}

bool lt_key_file_create(const char *path, struct lt_text content, struct lt_error *error)
{
    return create(path, content, S_IRUSR | S_IWUSR, error);
}

bool lt_file_replace(const char *path, struct lt_text content, struct lt_error *error)
{
    const char *folder = dirname(lt_arena_string(error->arena, path));
    const char *draft = lt_arena_format(error->arena, "%s/.draft-%lx", folder, lt_random());
    struct stat old;
    bool has_old = stat(path, &old) == 0;
    /* Whoever may not read the old file may not open the draft either. */
    bool is_replaced = (has_old ? lt_key_file_create : lt_file_create)(draft, content, error) &&
                       (((!has_old || chmod(draft, old.st_mode & ALLPERMS) == 0) && lt_path_sync(draft) &&
                         rename(draft, path) == 0 && lt_path_sync(folder)) ||
                        lt_fail(error, LT_INTERNAL, "cannot write %s: %m", path));
    if (!is_replaced)
        unlink(draft);
    return is_replaced;
}

bool lt_file_write_all(int file, struct lt_text bytes)
{
    while (bytes.size) {
        ssize_t written = write(file, bytes.data, bytes.size);
        if (written < 0 && errno != EINTR)
            return false;
        bytes = lt_text_from(bytes, written < 0 ? 0 : (size_t)written);
    }
    return true;
}

bool lt_path_sync(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool is_synced = fsync(file) == 0;
    int cause = errno;
    close(file);
    errno = cause;
    return is_synced;
}

bool lt_folder_create(const char *path, unsigned mode, struct lt_error *error)
{
    for (const char *slash = strchr(path, '/'); slash && slash[1]; slash = strchr(slash + 1, '/'))
        mkdir(lt_arena_copy(error->arena, path, (size_t)(slash - path)), 0777);
    return mkdir(path, mode) == 0 || errno == EEXIST ||
           lt_fail(error, LT_INTERNAL, "cannot create the folder %s: %m", path);
}

const char *lt_path_join(struct lt_arena *arena, const char *folder, const char *path)
{
    if (path[0] == '/' || lt_same(folder, "."))
        return lt_arena_string(arena, path);
    return lt_arena_format(arena, "%s%s%s", folder, lt_text_ends_with(lt_text_of(folder), "/") ? "" : "/", path);
}
