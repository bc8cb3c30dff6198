#include "base/config/files.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"

enum {
    LARGEST_FILE = 16 * 1024 * 1024
};

const char *lt_path_within(struct lt_arena *arena, const char *path)
{
    char *plain = lt_arena_allocate(arena, strlen(path) + 1);
    size_t size = 0;
    if (path[0] == '/')
        return NULL;
    for (struct lt_text rest = lt_text_of(path); rest.size;) {
        struct lt_text name = lt_text_split(&rest, '/');
        if (lt_text_is(name, "..")) {
            if (!size)
                return NULL;
            const char *slash = memrchr(plain, '/', size);
            size = slash ? (size_t)(slash - plain) : 0;
        } else if (name.size && !lt_text_is(name, ".")) {
            if (size)
                plain[size++] = '/';
            memcpy(plain + size, name.data, name.size);
            size += name.size;
        }
    }
    plain[size] = '\0';
    return plain;
}

const char *lt_files_secret_path(const struct lt_files *files, const char *path)
{
    if (files->kept_back)
        lt_list_add(files->arena, files->kept_back, lt_value_string(files->arena, path));
    return lt_path_join(files->arena, files->home ? files->home : files->folder, path);
}

bool lt_files_read(struct lt_files *files, const char *path, struct lt_text *content, struct lt_error *error)
{
    if (files->home && !lt_path_within(files->arena, path))
        return lt_fail(error, LT_INVALID_INPUT, "%s is outside the app's folder, so no version can hold it", path);
    path = files->home ? lt_path_within(files->arena, path) : path;
    const struct lt_value *known = lt_record_get(files->stored ? files->stored : files->read, path);
    if (known)
        *content = known->text;
    else if (files->stored)
        return lt_fail(error, LT_NOT_FOUND, "the stored version of the app has no file %s", path);
    else if (!lt_file_read(files->arena, lt_path_join(files->arena, files->folder, path), LARGEST_FILE, content, error))
        return false;
    lt_record_set(files->arena, files->read, lt_arena_string(files->arena, path),
                  lt_value_text(files->arena, LT_BYTES, *content));
    return true;
}

/* Editors leave hidden files, and `#name#`, beside the one being edited. */
static bool is_definition(const char *name)
{
    const char *ending = strrchr(name, '.');
    return name[0] != '.' && name[0] != '#' && !strchr(name, '/') && ending &&
           (lt_text_is_any_case(lt_text_of(ending), ".yaml") || lt_text_is_any_case(lt_text_of(ending), ".yml"));
}

static bool list_folder(const struct lt_files *files, const char *subfolder, struct lt_value *paths,
                        struct lt_error *error)
{
    const char *path = lt_path_join(files->arena, files->folder, subfolder);
    DIR *folder = opendir(path);
    if (!folder)
        return errno == ENOENT || lt_fail(error, LT_INVALID_INPUT, "cannot read the folder %s: %m", path);
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder))
        if (is_definition(entry->d_name))
            lt_list_add(files->arena, paths,
                        lt_value_string(files->arena, lt_path_join(files->arena, subfolder, entry->d_name)));
    closedir(folder);
    return true;
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp((*(const struct lt_value *const *)left)->text.data,
                  (*(const struct lt_value *const *)right)->text.data);
}

const struct lt_value *lt_files_list(struct lt_files *files, const char *subfolder, struct lt_error *error)
{
    struct lt_value *paths = lt_list_new(files->arena);
    if (!files->stored && !list_folder(files, subfolder, paths, error))
        return NULL;
    /* A draft counts as read from the start, and the folder may not have it. */
    const struct lt_value *known = files->stored ? files->stored : files->read;
    for (size_t i = 0; i < known->record.count; i++) {
        const char *path = known->record.members[i].name;
        struct lt_text name = lt_text_of(path);
        if (lt_text_is(lt_text_split(&name, '/'), subfolder) && is_definition(name.data) &&
            (files->stored || !lt_list_has(paths, path)))
            lt_list_add(files->arena, paths, lt_value_string(files->arena, path));
    }
    if (paths->list.count)
        qsort(paths->list.items, paths->list.count, sizeof *paths->list.items, compare_paths);
    return paths;
}

static bool holds_definitions(const struct lt_files *files, const char *path)
{
    struct lt_value *paths = lt_list_new(files->arena);
    return list_folder(files, path, paths, &(struct lt_error){.arena = files->arena}) && paths->list.count;
}

/* An editor's or a patch's copy stands beside the file that it was made of. */
static bool has_further_ending(const struct lt_files *files, const char *path)
{
    const char *ending = strcasestr(path, ".yaml.") ? strcasestr(path, ".yaml.") : strcasestr(path, ".yml.");
    if (!ending || is_definition(strrchr(path, '/') + 1))
        return false;
    const char *original = lt_arena_copy(files->arena, path, (size_t)(strchr(ending + 1, '.') - path));
    return access(lt_path_join(files->arena, files->folder, original), F_OK) != 0;
}

static bool is_stray_within(const struct lt_files *files, const char *subfolder, const char *name)
{
    const char *path = lt_path_join(files->arena, subfolder, name);
    return has_further_ending(files, path) || holds_definitions(files, path);
}

static bool is_stray_beside(const struct lt_files *files, const char *subfolder, const char *name)
{
    const char *singular = lt_arena_copy(files->arena, subfolder, strlen(subfolder) - 1);
    return !lt_same(name, subfolder) &&
           (lt_text_is_any_case(lt_text_of(name), subfolder) || lt_text_is_any_case(lt_text_of(name), singular)) &&
           holds_definitions(files, name);
}

const struct lt_value *lt_files_strays(const struct lt_files *files, const char *subfolder)
{
    struct lt_arena *arena = files->arena;
    struct lt_value *strays = lt_list_new(arena);
    for (int is_within = 0; !files->stored && is_within <= 1; is_within++) {
        DIR *folder = opendir(is_within ? lt_path_join(arena, files->folder, subfolder) : files->folder);
        if (!folder)
            continue;
        for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
            const char *name = entry->d_name;
            if (name[0] != '.' && (is_within ? is_stray_within : is_stray_beside)(files, subfolder, name))
                lt_list_add(arena, strays,
                            lt_value_string(arena, is_within ? lt_path_join(arena, subfolder, name) : name));
        }
        closedir(folder);
    }
    return strays;
}
