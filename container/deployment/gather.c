#include "container/deployment/gather.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "auth/users_file.h"
#include "base/file.h"
#include "base/identity.h"
#include "base/real_path.h"
#include "base/unicode.h"
#include "container/load.h"

enum {
    OVERLAP = 1024, /* of pieces as they are searched, so that a cut hides no key */
    DEEPEST_FOLDER = 32,
};

struct walk {
    struct lt_gathering *gathering;
    struct lt_error *error;
    const char *root; /* with no links, and a slash at its end */
    struct stat *secrets;
    size_t secret_count;
    const char *label;
    struct lt_value *seen; /* the paths of this label's part */
};

static void note_secret(struct walk *walk, const char *path)
{
    struct stat status;
    if (stat(lt_path_join(walk->error->arena, walk->root, path), &status) == 0)
        *LT_PUSH(walk->error->arena, walk->secrets, walk->secret_count) = status;
}

static const char *objection_to_name(const struct walk *walk, const char *path, const struct stat *status)
{
    struct lt_arena *arena = walk->error->arena;
    const char *real = lt_real_path(arena, lt_path_join(arena, walk->root, path));
    if (!real || !lt_text_starts_with(lt_text_of(lt_path_join(arena, real, "")), walk->root))
        return "it is a link that leaves the app's folder";
    for (size_t i = 0; i < walk->secret_count; i++)
        if (walk->secrets[i].st_ino == status->st_ino && walk->secrets[i].st_dev == status->st_dev)
            return "it holds a secret or a key of the app";
    if (S_ISDIR(status->st_mode))
        return NULL;
    if (!S_ISREG(status->st_mode))
        return "it is no regular file";
    if (lt_is_secret_file_name(path) || lt_is_secret_file_name(real))
        return "it is named like a file of secrets";
    return NULL;
}

static const char *objection_to_content(struct lt_arena *scratch, struct lt_text window, bool is_first)
{
    static const char *const database_starts[] = {"SQLite format 3", "\x37\x7f\x06\x82", "\x37\x7f\x06\x83"};
    for (size_t i = 0; is_first && i < LT_COUNT(database_starts); i++)
        if (lt_text_starts_with(window, database_starts[i]))
            return "it is an SQLite database, which each machine keeps in its own folder";
    if (lt_holds_private_key(window) || (is_first && lt_holds_private_key(lt_unicode_text(scratch, window))))
        return "it holds a private key";
    return NULL;
}

static bool read_at(int file, size_t index, size_t most, struct lt_arena *arena, struct lt_text *bytes)
{
    char *data = lt_arena_allocate(arena, most + 1);
    ssize_t size = pread(file, data, most, (off_t)index * LT_PIECE_SIZE);
    *bytes = (struct lt_text){data, size < 0 ? 0 : (size_t)size};
    return size >= 0;
}

static bool add_file(struct walk *walk, const char *path, const struct stat *status, const char **objection)
{
    struct lt_arena *arena = walk->error->arena;
    struct lt_inventory *inventory = &walk->gathering->inventory;
    if (inventory->count == LT_MOST_DEPLOYED_FILES || status->st_size > (off_t)LT_MOST_PIECES * LT_PIECE_SIZE)
        return lt_fail(walk->error, LT_LIMIT_EXCEEDED, "%s: a version has at most %d files, in %d pieces of 512 KiB",
                       path, LT_MOST_DEPLOYED_FILES, LT_MOST_PIECES);
    struct lt_deployed_file file = {path, walk->label, status->st_mode & S_IXUSR};
    int opened = open(lt_path_join(arena, walk->root, path), O_RDONLY | O_CLOEXEC);
    bool is_read = opened >= 0;
    for (size_t i = 0; is_read && !*objection && (off_t)i * LT_PIECE_SIZE < status->st_size; i++) {
        struct lt_arena *scratch = lt_arena_new();
        struct lt_text window;
        is_read = read_at(opened, i, LT_PIECE_SIZE + OVERLAP, scratch, &window);
        *objection = objection_to_content(scratch, window, i == 0);
        window.size = window.size < LT_PIECE_SIZE ? window.size : LT_PIECE_SIZE;
        *LT_PUSH(arena, file.pieces, file.piece_count) = lt_digest(arena, window);
        lt_arena_free(scratch);
    }
    if (!is_read)
        lt_error_set(walk->error, LT_INVALID_INPUT, "cannot read %s: %m", path);
    if (opened >= 0)
        close(opened);
    if (is_read && !*objection)
        *LT_PUSH(arena, inventory->files, inventory->count) = file;
    return is_read;
}

static bool add_path(struct walk *walk, const char *path, int depth);

static bool add_folder(struct walk *walk, const char *path, int depth)
{
    struct lt_arena *arena = walk->error->arena;
    if (depth == DEEPEST_FOLDER)
        return lt_fail(walk->error, LT_LIMIT_EXCEEDED, "%s lies more than %d folders deep", path, DEEPEST_FOLDER);
    DIR *folder = opendir(lt_path_join(arena, walk->root, path));
    bool is_added = folder || lt_fail(walk->error, LT_INVALID_INPUT, "cannot read %s: %m", path);
    for (const struct dirent *entry; is_added && (entry = readdir(folder));)
        if (entry->d_name[0] != '.' && !lt_same(entry->d_name, "__pycache__"))
            is_added = add_path(walk, lt_path_join(arena, *path ? path : ".", entry->d_name), depth + 1);
    if (folder)
        closedir(folder);
    return is_added;
}

/* What is merely inside a folder can be left out; what the app names cannot. */
static bool add_path(struct walk *walk, const char *path, int depth)
{
    struct lt_arena *arena = walk->error->arena;
    if (lt_record_get(walk->seen, path))
        return true;
    struct stat status;
    if (stat(lt_path_join(arena, walk->root, path), &status) != 0)
        return lt_fail(walk->error, LT_INVALID_INPUT, "cannot read %s: %m", path);
    const char *objection = objection_to_name(walk, path, &status);
    if (!objection &&
        !(S_ISDIR(status.st_mode) ? add_folder(walk, path, depth) : add_file(walk, path, &status, &objection)))
        return false;
    if (objection && !depth)
        return lt_fail(walk->error, LT_INVALID_INPUT, "%s cannot enter a version, as %s", path, objection);
    if (objection)
        lt_record_set(arena, walk->gathering->left_out, path, lt_value_string(arena, objection));
    else
        lt_record_add(arena, walk->seen, path, &lt_null);
    return true;
}

/* Loads it as its machines will. */
static bool load_part(struct walk *walk, const char *label, struct lt_loading *part)
{
    *part = (struct lt_loading){walk->error->arena, walk->gathering->folder, .home = walk->root, .label = label};
    lt_app_load(part);
    if (!lt_loading_check(part, walk->error))
        return false;
    lt_app_free_with(part->arena, part->app);
    for (size_t i = 0; i < part->files.kept_back->list.count; i++)
        note_secret(walk, part->files.kept_back->list.items[i]->text.data);
    return true;
}

static bool add_part(struct walk *walk, const struct lt_loading *part)
{
    walk->label = part->label;
    walk->seen = lt_record_new(part->arena);
    for (size_t i = 0; i < part->files.read->record.count; i++)
        if (!add_path(walk, lt_path_within(part->arena, part->files.read->record.members[i].name), 0))
            return false;
    for (size_t i = 0; i < part->files.needed->list.count; i++)
        if (!add_path(walk, part->files.needed->list.items[i]->text.data, 0))
            return false;
    return true;
}

static bool has_part(const struct lt_loading *parts, size_t count, const char *label)
{
    for (size_t i = 0; i < count; i++)
        if (lt_same(parts[i].label, label))
            return true;
    return false;
}

bool lt_gather(struct lt_gathering *gathering)
{
    struct lt_error *error = gathering->error;
    const char *root = lt_real_path(error->arena, gathering->folder);
    if (!root)
        return lt_fail(error, LT_INVALID_INPUT, "cannot read %s: %m", gathering->folder);
    struct walk walk = {gathering, error, lt_path_join(error->arena, root, "")};
    gathering->left_out = lt_record_new(error->arena);
    note_secret(&walk, LT_USERS_FILE);
    struct lt_loading *parts = NULL;
    size_t count = 0;
    if (!load_part(&walk, NULL, LT_PUSH(error->arena, parts, count)))
        return false;
    const struct lt_app *app = parts[0].app;
    for (size_t i = 0; i < app->component_count; i++) {
        const char *label = app->components[i]->label;
        if (!has_part(parts, count, label) && !load_part(&walk, label, LT_PUSH(error->arena, parts, count)))
            return false;
    }
    for (size_t i = 0; i < count; i++)
        if (!add_part(&walk, &parts[i]))
            return false;
    return lt_inventory_check(&gathering->inventory, error);
}

bool lt_gathered_piece(const struct lt_gathering *gathering, const struct lt_deployed_file *file, size_t index,
                       struct lt_arena *arena, struct lt_text *piece)
{
    int opened = open(lt_path_join(arena, gathering->folder, file->path), O_RDONLY | O_CLOEXEC);
    bool is_same = opened >= 0 && read_at(opened, index, LT_PIECE_SIZE, arena, piece) &&
                   lt_same(lt_digest(arena, *piece), file->pieces[index]);
    if (opened >= 0)
        close(opened);
    return is_same || lt_fail(gathering->error, LT_CONFLICT, "%s has changed meanwhile; deploy again", file->path);
}
