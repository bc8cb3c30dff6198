#include "console/wsman/cursor.h"

#include "base/json.h"
#include "base/scalar.h"

enum {
    LONGEST_CONTEXT = 128 * 1024
};

char *lt_cursor_write(const struct lt_wsman_call *call, const struct lt_cursor *cursor)
{
    struct lt_arena *arena = call->arena;
    struct lt_value *record = lt_record_new(arena);
    lt_record_add(arena, record, "id", lt_value_long(arena, cursor->id));
    lt_record_add(arena, record, "expires", lt_value_long(arena, cursor->expires_at));
    lt_record_add_string(arena, record, "uri", lt_wsman_uri(call));
    lt_record_add_string(arena, record, "mode", cursor->mode);
    lt_record_add(arena, record, "selectors", cursor->selectors);
    lt_record_add_string(arena, record, "dialect", cursor->filter.dialect);
    lt_record_add_string(arena, record, "filter", cursor->filter.text);
    lt_record_add(arena, record, "prefixes", cursor->filter.namespaces);
    lt_record_add_string(arena, record, "page", cursor->page);
    lt_record_add_string(arena, record, "key", cursor->last_key);
    struct lt_buffer json = {0};
    lt_json_write(&json, record);
    return (char *)lt_scalar_text(arena, lt_value_text(arena, LT_BYTES, lt_buffer_finish(&json, arena))).data;
}

static struct lt_value *strings_of(struct lt_arena *arena, const struct lt_value *record)
{
    struct lt_value *strings = lt_record_new(arena);
    for (size_t i = 0; record && record->kind == LT_RECORD && i < record->record.count; i++)
        if (record->record.members[i].value->kind == LT_STRING)
            lt_record_add(arena, strings, record->record.members[i].name, record->record.members[i].value);
    return strings;
}

static bool is_released(const struct lt_wsman *service, int64_t id)
{
    for (size_t i = 0; i < LT_RELEASES_REMEMBERED; i++)
        if (service->released[i] == id)
            return true;
    return false;
}

/* The standard has this be the receiver's fault. */
static bool refuse(const struct lt_wsman_call *call, const char *reason)
{
    lt_error_set(call->error, LT_CANCELLED, "%s; Enumerate again", reason);
    return lt_wsman_fault(call, (struct lt_name){LT_NS_ENUMERATION, "InvalidEnumerationContext"}, NULL);
}

bool lt_cursor_read(struct lt_wsman_call *call, const char *context, struct lt_cursor *cursor)
{
    struct lt_arena *arena = call->arena;
    const struct lt_value *json =
        context && strlen(context) <= LONGEST_CONTEXT ? lt_scalar_parse(arena, LT_BYTES, lt_text_of(context)) : NULL;
    const struct lt_value *record =
        json ? lt_json_read(arena, json->text, call->limits, &(struct lt_error){arena}) : NULL;
    *cursor = (struct lt_cursor){
        .id = lt_record_long(record, "id"),
        .expires_at = lt_record_long(record, "expires"),
        .mode = lt_record_string(record, "mode"),
        .selectors = strings_of(arena, lt_record_get(record, "selectors")),
        .filter = {lt_record_string(record, "dialect"), lt_record_string(record, "filter"),
                   strings_of(arena, lt_record_get(record, "prefixes"))},
        .page = lt_record_string(record, "page"),
        .last_key = lt_record_string(record, "key"),
    };
    bool has_sound_filter = lt_same(cursor->filter.dialect, "xpath") || lt_same(cursor->filter.dialect, "sql");
    if (!cursor->id || !lt_record_string(record, "uri") || (cursor->filter.text && !has_sound_filter))
        return refuse(call, "the EnumerationContext is none that this server gave");
    if (is_released(call->service, cursor->id))
        return refuse(call, "the enumeration was released");
    if (cursor->expires_at <= lt_clock_now(call->service->setup.environment->clock))
        return refuse(call, "the enumeration has expired");
    return lt_wsman_address(call, lt_record_string(record, "uri"));
}

void lt_cursor_release(const struct lt_wsman_call *call, const struct lt_cursor *cursor)
{
    call->service->released[call->service->release_count++ % LT_RELEASES_REMEMBERED] = cursor->id;
}
