/* The public tuple spaces, and their tuples. A tuple's id is the store's, a dot, and the time of its writing. */
#include "auth/rights.h"
#include "base/pack.h"
#include "base/scalar.h"
#include "console/data.h"
#include "console/listing.h"
#include "space/soap/fields.h"
#include "workflow/discretion.h"

enum {
    LARGEST_LISTED = 16 * 1024,
    LARGEST_SHOWN = 1024 * 1024,
};

typedef enum lt_move conclusion(struct lt_stub_call *call, const struct lt_unit *unit);

static struct management__Space describe_space(const struct lt_stub_call *call, const struct lt_space_depth *depth)
{
    static const enum xsd__boolean capped = xsd__boolean__true_;
    return (struct management__Space){
        .name = (char *)depth->space,
        .ready = depth->ready,
        .held = depth->held,
        .ageMs = lt_wire_age(call, depth->oldest),
        .capped = depth->ready == LT_MOST_COUNTED || depth->held == LT_MOST_COUNTED ? (void *)&capped : NULL,
    };
}

static enum lt_move find_spaces(struct lt_stub_call *call, struct lt_name_range range, conclusion *conclude)
{
    static const char *const private_spaces[] = {LT_PRIVATE_SPACE, NULL};
    struct lt_browse_spaces *list = call->state = LT_ADD(lt_stub_unit(call), LT_BROWSE_SPACES, struct lt_browse_spaces);
    list->range = range;
    list->range.hidden = private_spaces;
    return lt_stub_submit(call, lt_management_of(call)->service.store, conclude);
}

static enum lt_move conclude_spaces(struct lt_stub_call *call, const struct lt_unit *unit)
{
    const struct lt_browse_spaces *list = call->state;
    struct _management__ListSpacesResponse response = {0};
    for (size_t i = 0; i < list->count; i++)
        *LT_PUSH(unit->arena, response.space, response.__sizespace) = describe_space(call, &list->spaces[i]);
    response.next = response.space && list->range.has_more ? response.space[list->count - 1].name : NULL;
    return lt_stub_reply(call, &response);
}

enum lt_move lt_manage_list_spaces(struct lt_stub_call *call, const void *request)
{
    const struct _management__ListSpaces *given = request;
    struct lt_name_range range = {0};
    return lt_page_read_range(call, NULL, given->after, given->maxCount, &range)
               ? find_spaces(call, range, conclude_spaces)
               : LT_FAULT;
}

static enum lt_move conclude_space(struct lt_stub_call *call, const struct lt_unit *unit)
{
    (void)unit;
    const struct lt_browse_spaces *list = call->state;
    struct lt_space_depth empty = {list->range.prefix};
    struct management__Space space =
        describe_space(call, list->count && lt_same(list->spaces->space, empty.space) ? list->spaces : &empty);
    return lt_stub_reply(call, &(struct _management__GetSpaceResponse){&space});
}

enum lt_move lt_manage_get_space(struct lt_stub_call *call, const void *request)
{
    const char *name = ((const struct _management__GetSpace *)request)->name;
    return lt_space_check_name(name, &call->exchange->error)
               ? find_spaces(call, lt_page_of_one(call, name), conclude_space)
               : LT_FAULT;
}

static char *pair_text(struct lt_arena *arena, int64_t first, int64_t second)
{
    return lt_arena_format(arena, "%ld.%ld", first, second);
}

static bool read_pair(const char *text, int64_t *first, int64_t *second)
{
    struct lt_text rest = lt_text_of(text);
    return lt_parse_integer(lt_text_split(&rest, '.'), first) && lt_parse_integer(rest, second);
}

static struct management__Tuple describe_tuple(struct lt_arena *arena, const struct lt_shown_tuple *shown)
{
    const struct lt_stored_tuple *stored = &shown->tuple;
    struct management__Tuple tuple = {
        .id = pair_text(arena, stored->id, stored->written_at),
        .space = (char *)stored->space,
        .state = stored->lease.ready_at ? "held" : "ready",
        .priority = (int)stored->priority,
        .written = lt_wire_time(arena, stored->written_at),
        .expires = lt_wire_time_if_any(arena, stored->expires_at),
        .heldUntil = lt_wire_time_if_any(arena, stored->lease.ready_at),
        .size = shown->size,
    };
    const struct lt_value *fields = lt_unpack(arena, stored->fields);
    for (size_t i = 0; fields && fields->kind == LT_LIST && i < fields->list.count; i++) {
        const struct lt_value *field = fields->list.items[i];
        *LT_PUSH(arena, tuple.field, tuple.__sizefield) = (struct management__TupleField){
            (char *)lt_kind_name(field->kind),
            lt_stub_string(arena, lt_scalar_text(arena, lt_secrets_mask(arena, NULL, field)).data)};
    }
    return tuple;
}

/* The space's keeper removes what has expired only now and then. */
static bool has_expired(const struct lt_stub_call *call, const struct lt_stored_tuple *tuple)
{
    return !tuple->lease.ready_at && tuple->expires_at && tuple->expires_at <= lt_management_now(call);
}

static enum lt_move conclude_tuples(struct lt_stub_call *call, const struct lt_unit *unit)
{
    const struct lt_browse_tuples *list = call->state;
    struct _management__ListTuplesResponse response = {0};
    for (size_t i = 0; i < list->count; i++)
        if (!has_expired(call, &list->tuples[i].tuple))
            *LT_PUSH(unit->arena, response.tuple, response.__sizetuple) = describe_tuple(unit->arena, &list->tuples[i]);
    if (list->has_more) {
        const struct lt_stored_tuple *last = &list->tuples[list->count - 1].tuple;
        response.next = pair_text(unit->arena, -last->priority, last->id);
    }
    return lt_stub_reply(call, &response);
}

enum lt_move lt_manage_list_tuples(struct lt_stub_call *call, const void *request)
{
    const struct _management__ListTuples *given = request;
    struct lt_exchange *exchange = call->exchange;
    struct lt_browse_tuples *list = call->state = LT_ADD(lt_stub_unit(call), LT_BROWSE_TUPLES, struct lt_browse_tuples);
    list->space = lt_arena_string(exchange->arena, given->space);
    list->after = LT_FIRST_POSITION;
    list->largest = LARGEST_LISTED;
    if (!lt_space_check_name(given->space, &exchange->error) || !lt_page_read_size(call, given->maxCount, &list->most))
        return LT_FAULT;
    if (given->after && *given->after && !read_pair(given->after, &list->after.rank, &list->after.id))
        return lt_page_refuse(call, given->after);
    lt_permit(exchange, true, "read tuples of", list->space);
    return lt_stub_submit(call, lt_management_of(call)->service.store, conclude_tuples);
}

static enum lt_move conclude_tuple(struct lt_stub_call *call, const struct lt_unit *unit)
{
    const struct lt_browse_tuple *reach = call->state;
    bool removes = reach->operation.kind == LT_TUPLE_EVICT;
    if (unit->outcome != LT_COMMITTED || (!removes && has_expired(call, &reach->found.tuple)))
        return lt_manage_miss(call, "tuple", pair_text(unit->arena, reach->id, reach->written_at));
    lt_permit(call->exchange, true, removes ? "remove a tuple of" : "read tuples of", reach->found.tuple.space);
    if (removes)
        return lt_stub_reply(call, &(struct _management__DeleteTupleResponse){});
    struct management__Tuple tuple = describe_tuple(unit->arena, &reach->found);
    return lt_stub_reply(call, &(struct _management__GetTupleResponse){&tuple});
}

static enum lt_move reach_tuple(struct lt_stub_call *call, enum lt_operation_kind kind, const char *id)
{
    struct lt_browse_tuple *reach = call->state = LT_ADD(lt_stub_unit(call), kind, struct lt_browse_tuple);
    reach->hidden = LT_PRIVATE_SPACE;
    reach->largest = LARGEST_SHOWN;
    if (!read_pair(id, &reach->id, &reach->written_at))
        return lt_manage_miss(call, "tuple", id);
    return lt_stub_submit(call, lt_management_of(call)->service.store, conclude_tuple);
}

enum lt_move lt_manage_get_tuple(struct lt_stub_call *call, const void *request)
{
    return reach_tuple(call, LT_BROWSE_TUPLE, ((const struct _management__GetTuple *)request)->id);
}

enum lt_move lt_manage_delete_tuple(struct lt_stub_call *call, const void *request)
{
    return reach_tuple(call, LT_TUPLE_EVICT, ((const struct _management__DeleteTuple *)request)->id);
}

static const struct lt_value *read_field(struct lt_exchange *exchange, const struct management__TupleField *field)
{
    for (enum lt_kind kind = LT_BOOLEAN; kind < LT_LIST; kind++)
        if (lt_same(field->type, lt_kind_name(kind)))
            return lt_field_parse(exchange->arena, kind, lt_text_of(field->value), &exchange->error);
    lt_error_set(&exchange->error, LT_INVALID_INPUT,
                 "%s is no type; use string, long, double, decimal, boolean, date, dateTime, bytes or xml",
                 lt_quote(exchange->arena, lt_text_of(field->type)));
    return NULL;
}

static enum lt_move conclude_writing(struct lt_stub_call *call, const struct lt_unit *unit)
{
    const struct lt_tuple_write *write = call->state;
    if (unit->outcome != LT_COMMITTED && !lt_unit_error(unit, &call->exchange->error))
        return LT_FAULT;
    char *id = pair_text(unit->arena, write->id, write->tuple.written_at);
    return lt_stub_reply(call, &(struct _management__CreateTupleResponse){id});
}

enum lt_move lt_manage_create_tuple(struct lt_stub_call *call, const void *request)
{
    const struct _management__CreateTuple *given = request;
    struct lt_exchange *exchange = call->exchange;
    struct lt_value *fields = lt_list_new(exchange->arena);
    struct lt_new_tuple tuple = {given->space, fields, given->priority ? *given->priority : 0,
                                 given->leaseMs ? *given->leaseMs : 0};
    if (!lt_space_check_name(given->space, &exchange->error) || !lt_permit_space(exchange, "write", given->space) ||
        (given->leaseMs && !lt_space_check_lease("leaseMs", tuple.lifetime, &exchange->error)))
        return LT_FAULT;
    for (int i = 0; i < given->__sizefield; i++) {
        const struct lt_value *field = read_field(exchange, &given->field[i]);
        if (!field) {
            lt_error_locate(&exchange->error, "field[%d]", i);
            return LT_FAULT;
        }
        lt_list_add(exchange->arena, fields, field);
    }
    call->state = lt_space_write(lt_management_of(call)->space, lt_stub_unit(call), &tuple, &exchange->error);
    return call->state ? lt_stub_submit(call, lt_management_of(call)->service.store, conclude_writing) : LT_FAULT;
}
