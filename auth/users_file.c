/* Reading and writing the users file. */
#include "auth/users_file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/json.h"
#include "base/real_path.h"

enum {
    LARGEST_FILE = 16 << 20
};

bool lt_is_user_name(const char *name)
{
    struct lt_text text = lt_text_of(name);
    for (size_t at = 0; at < text.size;) {
        int32_t character = lt_utf8_next(text, &at);
        if (character < ' ' || (character >= 0x7F && character <= 0x9F))
            return false;
    }
    return text.size && text.size <= LT_LONGEST_NAME && !strpbrk(name, ":=/");
}

static bool is_sound(const struct lt_member *user)
{
    const struct lt_value *groups = lt_record_get(user->value, "groups");
    if (!lt_is_user_name(user->name) || !lt_record_string(user->value, "hash") || !groups || groups->kind != LT_LIST)
        return false;
    for (size_t i = 0; i < groups->list.count; i++)
        if (groups->list.items[i]->kind != LT_STRING)
            return false;
    return true;
}

const struct lt_value *lt_users_file_load(struct lt_arena *arena, const char *folder, struct lt_error *error)
{
    const char *path = lt_path_join(arena, folder, LT_USERS_FILE);
    struct lt_text text;
    if (!lt_file_read(arena, path, LARGEST_FILE, &text, error)) {
        if (error->kind != LT_NOT_FOUND)
            return NULL;
        lt_error_clear(error);
        return &lt_empty_record;
    }
    /* The parser's own complaint could quote a password. */
    const struct lt_value *users = lt_json_read(arena, text, &lt_default_limits, &(struct lt_error){arena});
    if (!users || users->kind != LT_RECORD) {
        lt_error_set(error, LT_MALFORMED, "%s is no JSON object; mend it or remove it", path);
        return NULL;
    }
    for (size_t i = 0; i < users->record.count; i++) {
        if (!is_sound(&users->record.members[i])) {
            lt_error_set(error, LT_MALFORMED, "%s: the user %s needs a usable name, a hash and a list of groups", path,
                         lt_quote(arena, lt_text_of(users->record.members[i].name)));
            return NULL;
        }
        if (lt_record_get(users->record.members[i].value, "groups")->list.count > LT_MOST_GROUPS) {
            lt_error_set(error, LT_MALFORMED, "%s: the user %s is in more than the limit of %d groups", path,
                         lt_quote(arena, lt_text_of(users->record.members[i].name)), LT_MOST_GROUPS);
            return NULL;
        }
    }
    return users;
}

static void unlock(void *descriptor)
{
    close(*(int *)descriptor);
}

struct lt_value *lt_users_file_edit(struct lt_arena *arena, const char *folder, struct lt_error *error)
{
    int *descriptor = LT_NEW(arena, int);
    *descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*descriptor >= 0)
        lt_arena_on_free(arena, unlock, descriptor);
    if (*descriptor < 0 || flock(*descriptor, LOCK_EX) != 0) {
        lt_error_set(error, LT_INTERNAL, "cannot lock %s: %s", folder, strerror(errno));
        return NULL;
    }
    const struct lt_value *users = lt_users_file_load(arena, folder, error);
    struct lt_value *copy = users ? lt_record_new(arena) : NULL;
    for (size_t i = 0; users && i < users->record.count; i++)
        lt_record_add(arena, copy, users->record.members[i].name, users->record.members[i].value);
    return copy;
}

/* Where root edits or makes the file, it must be readable to the account that serves the app. */
static bool keep_owner(int descriptor, const char *path, const char *folder)
{
    struct stat old;
    return geteuid() != 0 || (stat(path, &old) != 0 && stat(folder, &old) != 0) ||
           fchown(descriptor, old.st_uid, old.st_gid) == 0;
}

/* Renaming over a link would leave the file that it names, and others who read that, with the old users. */
static const char *without_links(struct lt_arena *arena, const char *path)
{
    const char *real = lt_real_path(arena, path);
    return real ? real : path;
}

bool lt_users_file_save(const char *folder, const struct lt_value *users, struct lt_error *error)
{
    const char *path = without_links(error->arena, lt_path_join(error->arena, folder, LT_USERS_FILE));
    folder = dirname(lt_arena_string(error->arena, path));
    struct lt_buffer buffer = {0};
    lt_json_write_indented(&buffer, users);
    lt_buffer_add_byte(&buffer, '\n');
    struct lt_text json = lt_buffer_finish(&buffer, error->arena);
    if (json.size > LARGEST_FILE)
        return lt_fail(error, LT_LIMIT_EXCEEDED, "%s would be over the limit of 16 MiB; use LDAP or a task", path);
    char *draft = lt_arena_format(error->arena, "%s.XXXXXX", path);
    int descriptor = mkostemp(draft, O_CLOEXEC);
    if (descriptor < 0)
        return lt_fail(error, LT_INTERNAL, "cannot write %s: %s", path, strerror(errno));
    bool is_saved = lt_file_write_all(descriptor, json) && keep_owner(descriptor, path, folder) &&
                    fsync(descriptor) == 0 && rename(draft, path) == 0 && lt_path_sync(folder);
    if (!is_saved) {
        lt_error_set(error, LT_INTERNAL, "cannot write %s: %s", path, strerror(errno));
        unlink(draft);
    }
    close(descriptor);
    return is_saved;
}
