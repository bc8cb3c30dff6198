/* Files and folders. Nothing blocks for good, as a pipe that nobody has opened would. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/real_path.h"
#include "cli/shell/natives/feed.h"

enum {
    GLANCE = 50,
    OPEN_FOLDERS = 16,
    READING = O_RDONLY | O_NONBLOCK | O_CLOEXEC,
};

static void close_descriptor(void *descriptor)
{
    if (*(int *)descriptor >= 0)
        close(*(int *)descriptor);
}

/* So that it is not joined to the first line of what follows. */
static void end_last_line(struct lt_feed *feed)
{
    if (feed->start < feed->bytes.size)
        lt_buffer_add_byte(&feed->bytes, '\n');
}

/* At its end, a file may have been cut short, or replaced as logs are. Either way it is read from its start. The name
 * is looked at before the size, as the old file may have grown just before it was replaced. */
static bool fill_for_ever(struct lt_feed *feed, struct lt_native_call *call, int64_t deadline)
{
    if (!lt_feed_read(feed, call, deadline))
        return false;
    struct stat opened;
    struct stat named;
    bool is_named = feed->has_ended && stat(feed->name, &named) == 0;
    if (!feed->has_ended || fstat(feed->descriptor, &opened) != 0 || !S_ISREG(opened.st_mode))
        return true;
    feed->has_ended = false;
    off_t position = lseek(feed->descriptor, 0, SEEK_CUR);
    if (is_named && opened.st_size <= position && (named.st_ino != opened.st_ino || named.st_dev != opened.st_dev)) {
        end_last_line(feed);
        close(feed->descriptor);
        feed->descriptor = open(feed->name, READING);
        return feed->descriptor >= 0 || lt_native_fail_on(call, "read", feed->name);
    }
    if (opened.st_size < position) {
        end_last_line(feed);
        lseek(feed->descriptor, 0, SEEK_SET);
    }
    int64_t soon = lt_steady_now() + GLANCE;
    lt_shell_await(-1, 0, soon < deadline ? soon : deadline);
    return true;
}

static bool open_file(struct lt_native_call *call)
{
    const char *path = lt_native_string(call, 0);
    const char *from = duk_get_string(call->context, 1);
    struct lt_arena *arena;
    struct lt_feed *feed = lt_feed_new(call, sizeof *feed, &arena);
    feed->name = lt_arena_string(arena, path);
    feed->fill = from ? fill_for_ever : lt_feed_read;
    lt_arena_on_free(arena, close_descriptor, &feed->descriptor);
    feed->descriptor = open(path, READING);
    if (feed->descriptor < 0)
        return lt_native_fail_on(call, "read", path);
    if (lt_same(from, "now"))
        lseek(feed->descriptor, 0, SEEK_END);
    return true;
}

static bool write_file(struct lt_native_call *call)
{
    const char *path = lt_native_string(call, 0);
    struct lt_text bytes = lt_native_bytes(call, 1);
    int manner = duk_get_boolean(call->context, 2) ? O_APPEND : O_TRUNC;
    int file = open(path, O_WRONLY | O_CREAT | O_NONBLOCK | O_CLOEXEC | manner, DEFFILEMODE);
    bool is_written = (file >= 0 && lt_native_write(file, bytes, INT64_MAX)) || lt_native_fail_on(call, "write", path);
    close_descriptor(&file);
    return is_written;
}

static bool replace_file(struct lt_native_call *call)
{
    const char *path = lt_native_string(call, 0);
    return lt_file_replace(path, lt_native_bytes(call, 1), call->error);
}

static bool make_absolute(struct lt_native_call *call)
{
    const char *path = lt_native_string(call, 0);
    const char *real = lt_real_path(call->arena, path);
    if (!real)
        return lt_native_fail_on(call, "find", path);
    call->result = lt_value_string(call->arena, real);
    return true;
}

static bool make_folder(struct lt_native_call *call)
{
    return lt_folder_create(lt_native_string(call, 0), S_IRWXU, call->error);
}

static bool list_folder(struct lt_native_call *call)
{
    const char *path = lt_native_string(call, 0);
    DIR *folder = opendir(path);
    if (!folder)
        return lt_native_fail_on(call, "list", path);
    struct lt_value *names = lt_list_new(call->arena);
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder))
        if (entry->d_name[0] != '.')
            lt_list_add(call->arena, names, lt_value_string(call->arena, entry->d_name));
    closedir(folder);
    call->result = names;
    return true;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status;
    (void)kind;
    (void)walk;
    return remove(path);
}

static bool remove_folder(struct lt_native_call *call)
{
    const char *path = lt_native_string(call, 0);
    return nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT) == 0 || errno == ENOENT ||
           lt_native_fail_on(call, "remove", path);
}

static bool lock_folder(struct lt_native_call *call)
{
    const char *path = lt_native_string(call, 0);
    struct lt_arena *arena;
    int *folder = lt_handle_new(call, lt_file_natives, sizeof *folder, &arena);
    lt_arena_on_free(arena, close_descriptor, folder);
    *folder = open(path, READING);
    while (*folder < 0 || flock(*folder, LOCK_EX | LOCK_NB) != 0) {
        if (*folder < 0 || errno != EWOULDBLOCK || lt_shell_is_stopping())
            return lt_native_fail_on(call, "lock", path);
        lt_shell_await(-1, 0, lt_steady_now() + GLANCE);
    }
    return true;
}

const struct lt_native lt_file_natives[] = {
    {"openFile", 2, open_file},         {"writeFile", 3, write_file},   {"replaceFile", 2, replace_file},
    {"absolute", 1, make_absolute},     {"makeFolder", 1, make_folder}, {"listFolder", 1, list_folder},
    {"removeFolder", 1, remove_folder}, {"lockFolder", 1, lock_folder}, {0},
};
