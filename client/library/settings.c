#include "client/library/settings.h"

const struct lt_node *lt_library_settings_read(struct lt_reader *reader, struct lt_arena *arena, const char *path,
                                               const char *keys)
{
    static const struct lt_environment environment = {&lt_system_clock, &lt_default_limits};
    const char *slash = path ? strrchr(path, '/') : NULL;
    const char *folder = slash ? lt_arena_copy(arena, path, (size_t)(slash - path) + (slash == path)) : ".";
    *reader = (struct lt_reader){arena, {arena, folder, .read = lt_record_new(arena)}, &environment};
    const struct lt_node *node =
        path ? lt_read_document(reader, lt_arena_string(arena, slash ? slash + 1 : path)) : NULL;
    if (node)
        lt_read_keys(reader, node, keys);
    return node;
}

bool lt_reader_has_no_mistake(struct lt_reader *reader, struct lt_error *error)
{
    bool has_failed = lt_reader_has_failed(reader);
    const struct lt_mistake *first = reader->mistakes;
    while (has_failed && first->is_warning)
        first++;
    if (has_failed)
        lt_error_set(error, LT_INVALID_INPUT, "%s", first->message);
    if (has_failed && first->place.line)
        lt_error_locate(error, "%s:%d:%d", first->place.file, first->place.line, first->place.column);
    reader->mistakes = NULL;
    reader->mistake_count = 0;
    return !has_failed;
}
