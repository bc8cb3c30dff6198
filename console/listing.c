#include "console/listing.h"

#include "base/scalar.h"

enum {
    LONGEST_NAME = 4096
};

enum lt_move lt_page_refuse(struct lt_stub_call *call, const char *after)
{
    return lt_fault(call->exchange, LT_INVALID_INPUT, "after: %s is no `next` of this listing",
                    lt_quote(call->exchange->arena, lt_text_of(after)));
}

bool lt_page_read_number(struct lt_stub_call *call, const char *after, int64_t *number)
{
    if (!after || !*after || (lt_parse_integer(lt_text_of(after), number) && *number >= 0))
        return true;
    lt_page_refuse(call, after);
    return false;
}

char *lt_page_number(struct lt_arena *arena, int64_t number)
{
    return number ? lt_arena_format(arena, "%ld", number) : NULL;
}

bool lt_page_read_range(struct lt_stub_call *call, const char *prefix, const char *after, const int *most,
                        struct lt_name_range *range)
{
    struct lt_arena *arena = call->exchange->arena;
    if ((prefix && strlen(prefix) > LONGEST_NAME) || (after && strlen(after) > LONGEST_NAME))
        return lt_fail(&call->exchange->error, LT_LIMIT_EXCEEDED, "prefix and after have %d bytes at most",
                       LONGEST_NAME);
    range->prefix = lt_arena_string(arena, prefix ? prefix : "");
    range->from = after ? lt_arena_format(arena, "%s\x01", after) : "";
    return lt_page_read_size(call, most, &range->most);
}

struct lt_name_range lt_page_of_one(struct lt_stub_call *call, const char *name)
{
    return (struct lt_name_range){lt_arena_string(call->exchange->arena, name), "", .most = 1};
}

enum lt_move lt_manage_miss(struct lt_stub_call *call, const char *thing, const char *name)
{
    return lt_fault(call->exchange, LT_NOT_FOUND, "there is no %s %s", thing,
                    lt_quote(call->exchange->arena, lt_text_of(name)));
}

char *lt_wire_time_if_any(struct lt_arena *arena, int64_t time)
{
    return time ? lt_wire_time(arena, time) : NULL;
}

LONG64 *lt_wire_age(const struct lt_stub_call *call, int64_t time)
{
    int64_t age = lt_management_now(call) - time;
    return time ? lt_wire_long(call->exchange->arena, age > 0 ? age : 0) : NULL;
}

char **lt_wire_strings(struct lt_arena *arena, const struct lt_value *list, int *count)
{
    char **strings = NULL;
    *count = 0;
    for (size_t i = 0; list && i < list->list.count; i++)
        *LT_PUSH(arena, strings, *count) = lt_stub_string(arena, list->list.items[i]->text.data);
    return strings;
}

char *lt_wire_string_in(struct lt_arena *arena, const struct lt_value *record, const char *name)
{
    return lt_stub_string(arena, lt_record_string(record, name));
}

char *lt_wire_scalar_in(struct lt_arena *arena, const struct lt_value *record, const char *name)
{
    const struct lt_value *value = lt_record_get(record, name);
    return value ? (char *)lt_scalar_text(arena, value).data : NULL;
}

bool lt_truth_in(const struct lt_value *record, const char *name)
{
    const struct lt_value *value = lt_record_get(record, name);
    return value && value->kind == LT_BOOLEAN && value->boolean;
}
