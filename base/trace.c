#include "base/trace.h"

#include "base/buffer.h"
#include "base/identity.h"

#define DIGITS "0123456789abcdef"
#define KEY_START "abcdefghijklmnopqrstuvwxyz0123456789"

/* VERSION-TRACEID-PARENTID-FLAGS (§3.2.2) */
enum {
    TRACE_ID_AT = 3,
    TRACE_ID_SIZE = 32,
    PARENT_ID_AT = 36,
    PARENT_ID_SIZE = 16,
    FLAGS_AT = 53,
    PARENT_SIZE = 55,
    KNOWN_FLAGS = 3, /* sampled, and random; the others are sent as 0 */
};

/* §3.3.1 and §3.3.3 */
enum {
    MOST_MEMBERS = 32,
    LONGEST_KEY = 256,
    LONGEST_VALUE = 256,
    LONGEST_STATE = 512,
    LONG_MEMBER = 128,
};

static bool is_id(const char *start, size_t size)
{
    return strspn(start, DIGITS) == size && start[size] == '-' && strspn(start, "0") < size;
}

/* A later version may have more after its flags (§3.2.4). */
static bool is_parent(struct lt_text text)
{
    const char *start = text.data;
    if (text.size < PARENT_SIZE || strspn(start, DIGITS) != 2 || start[2] != '-' || lt_text_starts_with(text, "ff"))
        return false;
    return is_id(start + TRACE_ID_AT, TRACE_ID_SIZE) && is_id(start + PARENT_ID_AT, PARENT_ID_SIZE) &&
           strspn(start + FLAGS_AT, DIGITS) == 2 &&
           (text.size == PARENT_SIZE || (start[PARENT_SIZE] == '-' && !lt_text_starts_with(text, "00")));
}

static bool is_member(struct lt_text value)
{
    struct lt_text key = lt_text_split(&value, '=');
    if (!key.size || key.size > LONGEST_KEY || !strspn(key.data, KEY_START) ||
        strspn(key.data, KEY_START "_-*/@") != key.size || !value.size || value.size > LONGEST_VALUE)
        return false;
    for (size_t i = 0; i < value.size; i++)
        if (value.data[i] < ' ' || value.data[i] > '~' || value.data[i] == '=')
            return false;
    return true;
}

/* Whole members go, from the end, and the long ones first. */
static void shorten(struct lt_text *members, size_t count)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += members[i].size + 1;
    for (int takes_any = 0; takes_any <= 1; takes_any++) {
        for (size_t i = count; i-- > 0 && size > LONGEST_STATE + 1;) {
            if (members[i].size > (takes_any ? 0 : LONG_MEMBER)) {
                size -= members[i].size + 1;
                members[i].size = 0;
            }
        }
    }
}

static const char *read_state(struct lt_arena *arena, struct lt_text rest)
{
    struct lt_text members[MOST_MEMBERS];
    size_t count = 0;
    while (rest.size) {
        struct lt_text member = lt_text_trim(lt_text_split(&rest, ','));
        if (!member.size)
            continue;
        if (count == MOST_MEMBERS || !is_member(member))
            return NULL;
        members[count++] = member;
    }
    shorten(members, count);
    struct lt_buffer state = {0};
    for (size_t i = 0; i < count; i++) {
        lt_buffer_add_string(&state, state.size && members[i].size ? "," : "");
        lt_buffer_add_text(&state, members[i]);
    }
    return state.size ? lt_buffer_finish(&state, arena).data : NULL;
}

struct lt_trace lt_trace_read(struct lt_arena *arena, const char *parent, const char *state)
{
    struct lt_text given = parent ? lt_text_trim(lt_text_of(parent)) : LT_TEXT("");
    if (!is_parent(given))
        return (struct lt_trace){0};
    return (struct lt_trace){
        lt_arena_format(arena, "00-%.*s0%x", FLAGS_AT - TRACE_ID_AT, given.data + TRACE_ID_AT,
                        lt_hex_digit(given.data[FLAGS_AT + 1]) & KNOWN_FLAGS),
        state ? read_state(arena, lt_text_of(state)) : NULL,
    };
}

struct lt_trace lt_trace_copy(struct lt_arena *arena, struct lt_trace trace)
{
    return (struct lt_trace){lt_arena_string(arena, trace.parent), lt_arena_string(arena, trace.state)};
}

struct lt_trace lt_trace_next(struct lt_arena *arena, struct lt_trace trace)
{
    if (!trace.parent)
        return trace;
    return (struct lt_trace){
        lt_arena_format(arena, "%.*s%016lx-%s", PARENT_ID_AT, trace.parent, lt_random(), trace.parent + FLAGS_AT),
        lt_arena_string(arena, trace.state),
    };
}

struct lt_text lt_trace_id(struct lt_trace trace)
{
    return trace.parent ? (struct lt_text){trace.parent + TRACE_ID_AT, TRACE_ID_SIZE} : LT_TEXT("");
}

void lt_trace_add_to_record(struct lt_arena *arena, struct lt_value *record, struct lt_trace trace)
{
    lt_record_add_string(arena, record, LT_TRACEPARENT, trace.parent);
    lt_record_add_string(arena, record, LT_TRACESTATE, trace.state);
}

struct lt_trace lt_trace_of_record(struct lt_arena *arena, const struct lt_value *record)
{
    const char *parent = lt_record_string(record, LT_TRACEPARENT);
    return parent ? lt_trace_read(arena, parent, lt_record_string(record, LT_TRACESTATE)) : (struct lt_trace){0};
}
