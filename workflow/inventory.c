#include "workflow/inventory.h"

#include <stdlib.h>

#include "auth/users_file.h"
#include "base/config/files.h"
#include "base/identity.h"
#include "base/pack.h"
#include "workflow/app.h"

#define BASE64_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

enum {
    DIGEST_DIGITS = 64,
    LONGEST_LABEL = 64,
    LONGEST_PATH = 1024,
    LEAST_KEY_LINE = 40,
};

const char *lt_version_of(struct lt_arena *arena, struct lt_text packed)
{
    return lt_arena_copy(arena, lt_digest(arena, packed), LT_VERSION_DIGITS);
}

bool lt_label_check(const char *label, struct lt_error *error)
{
    size_t size = strspn(label, LT_NAME_CHARACTERS);
    return (size && size <= LONGEST_LABEL && !label[size]) ||
           lt_fail(error, LT_INVALID_INPUT, "%s cannot be a label: use up to %d letters, digits, _ and -",
                   lt_quote(error->arena, lt_text_of(label)), LONGEST_LABEL);
}

const struct lt_value *lt_labels_split(struct lt_arena *arena, const char *labels)
{
    struct lt_value *list = lt_list_new(arena);
    for (struct lt_text rest = lt_text_of(labels ? labels : ""); rest.size;)
        lt_list_add(arena, list, lt_value_text(arena, LT_STRING, lt_text_copy(arena, lt_text_split(&rest, ','))));
    return list;
}

bool lt_labels_check(const char *labels, struct lt_error *error)
{
    const struct lt_value *list = lt_labels_split(error->arena, labels);
    for (size_t i = 0; i < list->list.count; i++)
        if (!lt_label_check(list->list.items[i]->text.data, error))
            return false;
    return !labels || list->list.count || lt_label_check(labels, error);
}

/* Programs that read keys have the marker alone in them. */
static bool begins_key(struct lt_text rest)
{
    while (rest.size && (lt_is_space(*rest.data) || *rest.data == '\\'))
        rest = lt_text_from(rest, *rest.data == '\\' && rest.size > 1 ? 2 : 1);
    size_t size = 0;
    while (size < rest.size && size < LEAST_KEY_LINE && rest.data[size] && strchr(BASE64_LETTERS, rest.data[size]))
        size++;
    return size == LEAST_KEY_LINE || lt_text_starts_with(rest, "Proc-Type:");
}

bool lt_holds_private_key(struct lt_text content)
{
    static const char marker[] = "PRIVATE KEY-----";
    for (const char *at; content.size && (at = memmem(content.data, content.size, marker, strlen(marker)));) {
        content = lt_text_from(content, (size_t)(at - content.data) + strlen(marker));
        if (begins_key(content))
            return true;
    }
    return false;
}

bool lt_is_secret_file_name(const char *path)
{
    static const char *const endings[] = {".key", ".p12", ".pfx", ".p8", ".pk8", ".jks", ".env"};
    const char *ending = strrchr(path, '.');
    for (size_t i = 0; ending && i < LT_COUNT(endings); i++)
        if (lt_text_is_any_case(lt_text_of(ending), endings[i]))
            return true;
    return lt_same(path, LT_USERS_FILE);
}

static bool check_file(const struct lt_deployed_file *file, struct lt_error *error)
{
    const char *quoted = lt_quote(error->arena, lt_text_of(file->path));
    bool is_printable = lt_is_utf8(lt_text_of(file->path));
    for (const char *at = file->path; *at; at++)
        is_printable &= (unsigned char)*at >= ' ';
    if (!is_printable || strlen(file->path) > LONGEST_PATH)
        return lt_fail(error, LT_INVALID_INPUT, "%s: a path is printable UTF-8 of at most %d bytes", quoted,
                       LONGEST_PATH);
    if (!*file->path || !lt_same(lt_path_within(error->arena, file->path), file->path))
        return lt_fail(error, LT_INVALID_INPUT, "%s is no plain path inside the app's folder", quoted);
    if (lt_is_secret_file_name(file->path))
        return lt_fail(error, LT_INVALID_INPUT, "%s is named like a file of secrets, which no version holds", quoted);
    for (size_t i = 0; i < file->piece_count; i++)
        if (strspn(file->pieces[i], "0123456789abcdef") != DIGEST_DIGITS || file->pieces[i][DIGEST_DIGITS])
            return lt_fail(error, LT_INVALID_INPUT, "%s: a piece is named by its SHA-256, in small hexadecimal",
                           quoted);
    return !file->label || lt_label_check(file->label, error);
}

static int compare_files(const void *left, const void *right)
{
    const struct lt_deployed_file *one = left;
    const struct lt_deployed_file *other = right;
    int order = strcmp(one->label ? one->label : "", other->label ? other->label : "");
    return order ? order : strcmp(one->path, other->path);
}

bool lt_inventory_check(struct lt_inventory *inventory, struct lt_error *error)
{
    size_t pieces = 0;
    for (size_t i = 0; i < inventory->count; i++)
        pieces += inventory->files[i].piece_count;
    if (!pieces)
        return lt_fail(error, LT_INVALID_INPUT, "a version needs files");
    if (inventory->count > LT_MOST_DEPLOYED_FILES || pieces > LT_MOST_PIECES)
        return lt_fail(error, LT_LIMIT_EXCEEDED, "a version has at most %d files, in %d pieces of 512 KiB",
                       LT_MOST_DEPLOYED_FILES, LT_MOST_PIECES);
    qsort(inventory->files, inventory->count, sizeof *inventory->files, compare_files);
    for (size_t i = 0; i < inventory->count; i++) {
        const struct lt_deployed_file *file = &inventory->files[i];
        if (!check_file(file, error))
            return false;
        if (i && compare_files(file, file - 1) == 0)
            return lt_fail(error, LT_INVALID_INPUT, "%s is there twice", file->path);
    }
    return true;
}

struct lt_text lt_inventory_pack(struct lt_arena *arena, const struct lt_inventory *inventory)
{
    struct lt_value *files = lt_list_new(arena);
    for (size_t i = 0; i < inventory->count; i++) {
        const struct lt_deployed_file *file = &inventory->files[i];
        struct lt_value *pieces = lt_list_new(arena);
        for (size_t j = 0; j < file->piece_count; j++)
            lt_list_add(arena, pieces, lt_value_string(arena, file->pieces[j]));
        struct lt_value *entry = lt_record_new(arena);
        lt_record_add_string(arena, entry, "path", file->path);
        lt_record_add_string(arena, entry, "label", file->label);
        lt_record_add(arena, entry, "executable", file->is_executable ? lt_value_boolean(true) : NULL);
        lt_record_add(arena, entry, "pieces", pieces);
        lt_list_add(arena, files, entry);
    }
    return lt_pack(arena, files);
}

bool lt_is_inventory(struct lt_arena *arena, struct lt_text packed)
{
    const struct lt_value *files = lt_unpack(arena, packed);
    return files && files->kind == LT_LIST;
}

static bool read_entry(struct lt_arena *arena, const struct lt_value *entry, struct lt_deployed_file *file)
{
    const struct lt_value *pieces = lt_record_get(entry, "pieces");
    *file = (struct lt_deployed_file){lt_record_string(entry, "path"), lt_record_string(entry, "label"),
                                      lt_record_get(entry, "executable") != NULL};
    if (!file->path || !pieces || pieces->kind != LT_LIST)
        return false;
    for (size_t i = 0; i < pieces->list.count && pieces->list.items[i]->kind == LT_STRING; i++)
        *LT_PUSH(arena, file->pieces, file->piece_count) = pieces->list.items[i]->text.data;
    return file->piece_count == pieces->list.count;
}

bool lt_inventory_unpack(const char *version, struct lt_text packed, struct lt_inventory *inventory,
                         struct lt_error *error)
{
    struct lt_arena *arena = error->arena;
    const struct lt_value *files = lt_same(lt_version_of(arena, packed), version) ? lt_unpack(arena, packed) : NULL;
    bool is_sound = files && files->kind == LT_LIST;
    *inventory = (struct lt_inventory){0};
    for (size_t i = 0; is_sound && i < files->list.count; i++)
        is_sound = read_entry(arena, files->list.items[i], LT_PUSH(arena, inventory->files, inventory->count));
    if (!is_sound)
        return lt_fail(error, LT_INVALID_OUTPUT, "its list of files is damaged, or does not have its hash");
    return lt_inventory_check(inventory, error);
}

bool lt_inventory_has_file(const struct lt_inventory *inventory, const char *label, const char *path)
{
    return bsearch(&(struct lt_deployed_file){path, label}, inventory->files, inventory->count,
                   sizeof *inventory->files, compare_files);
}

bool lt_inventory_has_label(const struct lt_inventory *inventory, const char *label)
{
    for (size_t i = 0; i < inventory->count; i++)
        if (lt_same(inventory->files[i].label, label))
            return true;
    return false;
}
