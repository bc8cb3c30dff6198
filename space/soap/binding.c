#include "space/soap/binding.h"

#include "auth/rights.h"
#include "space/soap/operations.h"

const char *lt_space_read_name(struct lt_exchange *exchange, const char *name, const char *right)
{
    if (name && !lt_space_check_name(name, &exchange->error))
        return NULL;
    name = name ? lt_arena_string(exchange->arena, name) : LT_DEFAULT_SPACE;
    return lt_permit_space(exchange, right, name) ? name : NULL;
}

bool lt_space_check_batch(struct lt_exchange *exchange, const char *items, int count)
{
    return count <= LT_MOST_FOUND ||
           lt_fail(&exchange->error, LT_LIMIT_EXCEEDED, "one request may have %d %s, and this one has %d; split it",
                   LT_MOST_FOUND, items, count);
}

static const struct lt_stub_operation operations[] = {
    LT_STUB_OPERATION(space, Write, lt_space_serve_write),
    LT_STUB_OPERATION(space, Read, lt_space_serve_read),
    LT_STUB_OPERATION(space, Take, lt_space_serve_take),
    LT_STUB_OPERATION(space, Count, lt_space_serve_count),
    LT_STUB_OPERATION(space, WriteBatch, lt_space_serve_write_batch),
    LT_STUB_OPERATION(space, ReadBatch, lt_space_serve_read_batch),
    LT_STUB_OPERATION(space, TakeBatch, lt_space_serve_take_batch),
    LT_STUB_OPERATION(space, Hold, lt_space_serve_hold),
    LT_REPEATABLE_OPERATION(space, Confirm, lt_space_serve_confirm),
    LT_REPEATABLE_OPERATION(space, Release, lt_space_serve_release),
    LT_REPEATABLE_OPERATION(space, Extend, lt_space_serve_extend),
    LT_REPEATABLE_OPERATION(space, Renew, lt_space_serve_renew),
};

const struct lt_endpoint *lt_space_endpoint(struct lt_arena *arena, struct lt_space *space)
{
    static const struct lt_stub_service service = {lt_wsdl_space, operations, LT_COUNT(operations)};
    return lt_stub_endpoint(arena, &service, space, lt_space_setup(space)->environment->limits);
}

struct lt_text lt_space_wsdl(void)
{
    return lt_text_of(lt_wsdl_space);
}
