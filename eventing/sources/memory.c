#include "eventing/sources/memory.h"

#include "base/pack.h"
#include "store/tuples.h"

/* No caller can name a space that begins with @. */
#define SPACE "@sources"

void lt_keep(struct lt_kept *kept, const struct lt_value *value)
{
    struct lt_arena *arena = value ? lt_arena_new() : NULL;
    kept->value = value ? lt_value_copy(arena, value) : NULL;
    lt_arena_free(kept->arena);
    kept->arena = arena;
}

/* The one key of all these tuples. */
static struct lt_keys keys_in(struct lt_arena *arena)
{
    int64_t *key = LT_NEW(arena, int64_t);
    *key = (int64_t)lt_hash(LT_TEXT(SPACE));
    return (struct lt_keys){key, 1};
}

static enum lt_verdict accept_all(void *seeker, const struct lt_stored_tuple *tuple)
{
    (void)seeker, (void)tuple;
    return LT_ACCEPT;
}

const struct lt_value *lt_memories_load(struct lt_store *store, struct lt_error *error)
{
    struct lt_unit *unit = lt_unit_new();
    struct lt_tuple_match *match = LT_ADD(unit, LT_TUPLE_MATCH, struct lt_tuple_match);
    match->action = LT_MATCH_READ;
    match->space = SPACE;
    match->keys = keys_in(unit->arena);
    match->judge = accept_all;
    match->rest = LT_FIRST_POSITION;
    match->most = match->most_bytes = SIZE_MAX;
    struct lt_value *memories = lt_list_new(error->arena);
    bool is_read;
    do {
        match->from = match->rest;
        is_read = lt_store_run(store, unit) == LT_COMMITTED || lt_unit_error(unit, error);
        for (size_t i = 0; is_read && i < match->found.count; i++) {
            const struct lt_value *memory = lt_unpack(error->arena, match->found.items[i].fields);
            if (lt_record_string(memory, "name") && lt_record_string(memory, "secret"))
                lt_list_add(error->arena, memories, memory);
        }
    } while (is_read && match->is_unfinished);
    lt_unit_free(unit);
    return is_read ? memories : NULL;
}

void lt_memory_set(struct lt_device *device, const char *name, const struct lt_value *value)
{
    const struct lt_value *old = lt_record_get(device->memory.value, name);
    if (old && value ? lt_value_identical(old, value) : old == value)
        return;
    lt_keep(&device->memory, lt_record_with(device->memory.arena, device->memory.value, name, value));
    device->is_unsaved = true;
}

static const char *tuple_name(struct lt_arena *arena, const struct lt_device *device)
{
    return lt_arena_format(arena, "source/%s", device->name);
}

void lt_memory_drop(const struct lt_device *device, struct lt_unit *unit)
{
    LT_ADD(unit, LT_TUPLE_DROP, struct lt_named_tuple)->name = tuple_name(unit->arena, device);
}

void lt_memory_save(const struct lt_device *device, struct lt_unit *unit, const struct lt_value *batch)
{
    struct lt_arena *arena = unit->arena;
    lt_memory_drop(device, unit);
    LT_ADD(unit, LT_TUPLE_WRITE, struct lt_tuple_write)->tuple = (struct lt_stored_tuple){
        .space = SPACE,
        .written_at = lt_device_time(device),
        .keys = keys_in(arena),
        .fields = lt_pack(arena, lt_record_with(arena, device->memory.value, "batch", batch)),
        .name = tuple_name(arena, device),
    };
}
