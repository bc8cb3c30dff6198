/* Write and WriteBatch. */
#include "space/soap/fields.h"
#include "space/soap/operations.h"

struct writing {
    struct lt_tuple_write **writes;
    int lease_count;
};

static char **leases_of(struct lt_stub_call *call)
{
    const struct writing *writing = call->state;
    struct lt_arena *arena = call->exchange->arena;
    char **leases = LT_NEW_ARRAY(arena, char *, (size_t)writing->lease_count + 1);
    for (int i = 0; i < writing->lease_count; i++)
        leases[i] = (char *)lt_receipt_text(arena, lt_write_receipt(writing->writes[i]));
    return leases;
}

static enum lt_move answer(struct lt_stub_call *call)
{
    char **leases = leases_of(call);
    if (call->operation->response.type == SOAP_TYPE__space__WriteResponse)
        return lt_stub_reply(call, &(struct _space__WriteResponse){leases[0]});
    int count = ((const struct writing *)call->state)->lease_count;
    return lt_stub_reply(call, &(struct _space__WriteBatchResponse){count, leases});
}

static enum lt_move answer_write(struct lt_stub_call *call, const struct lt_unit *unit)
{
    return unit->outcome == LT_COMMITTED || lt_unit_error(unit, &call->exchange->error) ? answer(call) : LT_FAULT;
}

static struct lt_tuple_write *add_write(struct lt_stub_call *call, struct lt_new_tuple tuple,
                                        const struct space__Tuple *given, const struct lt_path *path)
{
    struct lt_error *error = &call->exchange->error;
    struct lt_arena *scratch = lt_arena_new();
    tuple.fields = lt_fields_read(scratch, given, path, error);
    struct lt_tuple_write *write = tuple.fields ? lt_space_write(call->self, lt_stub_unit(call), &tuple, error) : NULL;
    if (tuple.fields && !write)
        lt_error_locate(error, "%s", lt_path_text(scratch, path));
    lt_arena_free(scratch);
    return write;
}

enum lt_move lt_space_serve_write_batch(struct lt_stub_call *call, const void *request)
{
    const struct _space__WriteBatch *batch = request;
    struct lt_exchange *exchange = call->exchange;
    struct lt_new_tuple tuple = {
        .space = lt_space_read_name(exchange, batch->space, "write"),
        .priority = batch->priority ? *batch->priority : 0,
        .lifetime = batch->leaseMs ? *batch->leaseMs : 0,
    };
    if (!tuple.space || !lt_space_check_batch(exchange, "tuples", batch->__sizetuple) ||
        (batch->leaseMs && !lt_space_check_lease("leaseMs", tuple.lifetime, &exchange->error)))
        return LT_FAULT;

    struct writing *writing = call->state = LT_NEW(exchange->arena, struct writing);
    writing->writes = LT_NEW_ARRAY(exchange->arena, struct lt_tuple_write *, (size_t)batch->__sizetuple);
    writing->lease_count = batch->leaseMs ? batch->__sizetuple : 0;
    struct lt_path tuples = {.name = "tuple"};
    for (int i = 0; i < batch->__sizetuple; i++) {
        struct lt_path item = {&tuples, NULL, (size_t)i};
        writing->writes[i] = add_write(call, tuple, &batch->tuple[i], batch->__sizetuple > 1 ? &item : &tuples);
        if (!writing->writes[i])
            return LT_FAULT;
    }
    /* A reply without leases needs nothing from the store, and so can be stored along with the tuples. */
    return batch->leaseMs ? lt_stub_submit(call, lt_space_setup(call->self)->store, answer_write) : answer(call);
}

enum lt_move lt_space_serve_write(struct lt_stub_call *call, const void *request)
{
    const struct _space__Write *write = request;
    return lt_space_serve_write_batch(
        call, &(struct _space__WriteBatch){1, write->tuple, write->space, write->priority, write->leaseMs});
}
