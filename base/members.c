#include "base/members.h"

static const struct lt_value *value_at(struct lt_arena *arena, const void *structure,
                                       const struct lt_member_place *place)
{
    const void *member = (const char *)structure + place->offset;
    switch (place->kind) {
    case LT_FLAG_MEMBER:
        return *(const bool *)member ? lt_value_boolean(true) : NULL;
    case LT_NUMBER_MEMBER:
        return *(const int64_t *)member ? lt_value_long(arena, *(const int64_t *)member) : NULL;
    case LT_STRING_MEMBER: {
        const char *string = *(const char *const *)member;
        return string ? lt_value_text(arena, LT_STRING, lt_text_of(string)) : NULL;
    }
    case LT_BYTES_MEMBER: {
        struct lt_text bytes = *(const struct lt_text *)member;
        return bytes.size ? lt_value_text(arena, LT_BYTES, bytes) : NULL;
    }
    default:
        return *(const struct lt_value *const *)member;
    }
}

struct lt_value *lt_members_describe(struct lt_arena *arena, const void *structure,
                                     const struct lt_member_place *places, size_t count)
{
    struct lt_value *record = lt_record_new(arena);
    for (const struct lt_member_place *place = places; place < places + count; place++)
        lt_record_add(arena, record, place->name, value_at(arena, structure, place));
    return record;
}

void lt_members_restore(void *structure, const struct lt_value *record, const struct lt_member_place *places,
                        size_t count)
{
    for (const struct lt_member_place *place = places; place < places + count; place++) {
        void *member = (char *)structure + place->offset;
        const struct lt_value *value = lt_record_get(record, place->name);
        if (place->kind == LT_FLAG_MEMBER)
            *(bool *)member = value && value->kind == LT_BOOLEAN && value->boolean;
        else if (place->kind == LT_NUMBER_MEMBER)
            *(int64_t *)member = value && value->kind == LT_LONG ? value->integer : 0;
        else if (place->kind == LT_STRING_MEMBER)
            *(const char **)member = value && value->kind == LT_STRING ? value->text.data : NULL;
        else if (place->kind == LT_BYTES_MEMBER)
            *(struct lt_text *)member = value && value->kind == LT_BYTES ? value->text : LT_TEXT("");
        else
            *(const struct lt_value **)member = value;
    }
}
