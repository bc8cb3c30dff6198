/* JSON goes by way of an envelope in both directions, so the contract judges it, and both routes say the same. */
#include "services/messages.h"

#include "contract/simple.h"
#include "workflow/discretion.h"
#include "workflow/task.h"

/* The contract does not know what a task marks as sensitive. Its reason begins with a path, and may show the value. */
static void hide_value(const struct lt_service_call *call, bool is_of_reply)
{
    const struct lt_task *task = lt_backend_task(call->backend);
    struct lt_error *error = &call->exchange->error;
    if (!task || !(is_of_reply ? task->has_secret_outputs : task->has_secret_inputs) || error->kind != LT_INVALID_INPUT)
        return;
    const char *name = lt_arena_copy(error->arena, error->reason, strcspn(error->reason, ".[: "));
    const struct lt_field *field = lt_type_field(is_of_reply ? task->outputs : task->inputs, name);
    if (!field || field->is_sensitive || lt_type_has_secrets(field->type))
        error->reason = lt_arena_format(
            error->arena, "%.*s: the contract does not allow this; a value may be sensitive, so no more is said",
            (int)strcspn(error->reason, ": "), error->reason);
}

const struct lt_value *lt_service_request(struct lt_service_call *call)
{
    struct lt_exchange *exchange = call->exchange;
    if (!call->request)
        call->request = lt_message_decode(exchange->arena, &call->operation->request, call->envelope, call->limits,
                                          &exchange->error);
    if (!call->request)
        hide_value(call, false);
    return call->request;
}

/* It is in `arena`. NULL on failure. */
static const struct lt_envelope *envelope_of(const struct lt_service_call *call, struct lt_arena *arena,
                                             struct lt_text blocks, struct lt_text payload)
{
    struct lt_error *error = &call->exchange->error;
    struct lt_buffer whole = {0};
    lt_envelope_write(&whole, call->operation->soap, blocks, payload);
    struct lt_text text = lt_buffer_finish(&whole, arena);
    const xmlNode *root = lt_xml_parse_into(arena, &(struct lt_xml_source){text, .limits = call->limits}, error);
    struct lt_envelope *envelope = LT_NEW(arena, struct lt_envelope);
    return root && lt_envelope_read(arena, root, NULL, envelope, error) ? envelope : NULL;
}

static void discard(struct lt_outbound *written)
{
    lt_buffer_free(&written->blocks);
    lt_buffer_free(&written->payload);
}

static bool encode(const struct lt_service_call *call, struct lt_outbound *written,
                   const struct lt_bound_message *message, const struct lt_value *value)
{
    if (lt_message_encode(written, message, call->operation->soap, value, call->limits, &call->exchange->error))
        return true;
    discard(written);
    return false;
}

/* It takes what was written. */
static const struct lt_envelope *envelope_from(const struct lt_service_call *call, struct lt_arena *arena,
                                               struct lt_outbound *written)
{
    const struct lt_envelope *envelope =
        envelope_of(call, arena, lt_buffer_text(&written->blocks), lt_buffer_text(&written->payload));
    discard(written);
    return envelope;
}

bool lt_service_make_envelope(struct lt_service_call *call)
{
    struct lt_outbound written = {0};
    if (encode(call, &written, &call->operation->request, call->exchange->in.value))
        call->envelope = envelope_from(call, call->exchange->arena, &written);
    if (!call->envelope)
        hide_value(call, false);
    return call->envelope != NULL;
}

static enum lt_move refuse_output(const struct lt_service_call *call, const char *what)
{
    struct lt_error *error = &call->exchange->error;
    hide_value(call, true);
    lt_error_locate(error, "%s of %s does not fit the contract", what, call->operation->name);
    lt_error_recast(error, LT_INVALID_OUTPUT);
    return LT_FAULT;
}

static enum lt_move reply_in_json(const struct lt_service_call *call, const struct lt_envelope *reply)
{
    struct lt_exchange *exchange = call->exchange;
    if (reply)
        exchange->out.value =
            lt_message_decode(exchange->arena, &call->operation->reply, reply, call->limits, &exchange->error);
    return exchange->out.value ? LT_NEXT : refuse_output(call, "the reply");
}

/* A reply goes to JSON by way of its XML, so that both routes say the same. */
struct conversion {
    struct lt_work work;
    const struct lt_service_call *call;
    struct lt_outbound written;
    enum lt_move move;
};

static void convert(struct lt_work *work)
{
    struct conversion *conversion = LT_CONTAINER(work, struct conversion, work);
    struct lt_arena *scratch = lt_arena_new();
    conversion->move = reply_in_json(conversion->call, envelope_from(conversion->call, scratch, &conversion->written));
    lt_arena_free(scratch);
}

static void converted(struct lt_work *work)
{
    const struct conversion *conversion = LT_CONTAINER(work, struct conversion, work);
    lt_exchange_resume(conversion->call->exchange, conversion->move);
}

static enum lt_move convert_reply(const struct lt_service_call *call, const struct lt_value *reply)
{
    struct lt_exchange *exchange = call->exchange;
    struct conversion *conversion = LT_NEW(exchange->arena, struct conversion);
    *conversion = (struct conversion){{convert, converted, exchange->loop}, call};
    if (!encode(call, &conversion->written, &call->operation->reply, reply))
        return refuse_output(call, "the reply");
    if (conversion->written.blocks.size + conversion->written.payload.size <= LT_LARGEST_ON_LOOP) {
        convert(&conversion->work);
        return conversion->move;
    }
    exchange->interrupt = NULL;
    lt_pool_submit(call->host->pool, &conversion->work);
    return LT_SUSPEND;
}

enum lt_move lt_service_reply(const struct lt_service_call *call, const struct lt_value *reply)
{
    struct lt_exchange *exchange = call->exchange;
    const struct lt_bound_message *message = &call->operation->reply;
    exchange->out.is_empty = call->operation->is_one_way;
    if (exchange->out.is_empty)
        return LT_NEXT;
    if (call->is_json)
        return convert_reply(call, reply);
    return lt_message_encode(&exchange->out, message, exchange->soap, reply, call->limits, &exchange->error)
               ? LT_NEXT
               : refuse_output(call, "the reply");
}

/* SOAP 1.1 §4.4.1 has the dot. */
struct lt_fault_code lt_fault_code_read(const char *code)
{
    struct lt_text rest = lt_text_of(code);
    struct lt_text first = lt_text_split(&rest, '.');
    for (const struct lt_soap_version *const *soap = lt_soap_versions; *soap; soap++)
        if (lt_text_is(first, (*soap)->sender_code) || lt_text_is(first, (*soap)->receiver_code))
            return (struct lt_fault_code){lt_text_is(first, (*soap)->sender_code), rest.size ? rest.data : NULL};
    return (struct lt_fault_code){false, code};
}

static enum lt_move fail(struct lt_exchange *exchange, bool blames_caller, const char *code, const char *reason)
{
    lt_error_set(&exchange->error, blames_caller ? LT_INVALID_INPUT : LT_TASK_FAILED, "%s", reason);
    exchange->error.code = lt_arena_string(exchange->arena, code);
    return LT_FAULT;
}

/* The fault's detail as a caller of the SOAP route would read it. */
static const struct lt_value *read_back(const struct lt_service_call *call)
{
    struct lt_exchange *exchange = call->exchange;
    const struct lt_envelope *envelope = envelope_of(call, exchange->arena, LT_TEXT(""), exchange->fault.detail);
    const struct lt_declared_fault *declared;
    return envelope ? lt_detail_decode(exchange->arena, call->operation, envelope->body, call->limits, &declared)
                    : NULL;
}

enum lt_move lt_service_fail(const struct lt_service_call *call, const char *code, const char *reason,
                             const struct lt_value *detail)
{
    struct lt_exchange *exchange = call->exchange;
    struct lt_arena *arena = exchange->arena;
    struct lt_fault_code given = lt_fault_code_read(code);
    const struct lt_declared_fault *declared =
        given.name && call->operation ? lt_declared_fault_find(call->operation, given.name, &(struct lt_error){arena})
                                      : NULL;
    if (declared &&
        !lt_detail_encode(&exchange->fault, declared, call->is_json ? call->operation->soap : exchange->soap,
                          detail ? detail : &lt_empty_record, call->limits, &exchange->error))
        return refuse_output(call, lt_arena_format(arena, "the detail of the fault %s", declared->name));
    if (declared && call->is_json)
        exchange->fault.value = read_back(call);
    struct lt_name subcode;
    if (given.name && given.name[0] == '{' && lt_simple_split_name(arena, lt_text_of(given.name), &subcode) &&
        subcode.ns)
        exchange->fault.subcodes[0] = subcode;
    return fail(exchange, given.blames_caller, declared ? declared->name : given.name ? given.name : code, reason);
}

enum lt_move lt_service_reply_from(const struct lt_service_call *call, const struct lt_envelope *reply)
{
    struct lt_exchange *exchange = call->exchange;
    struct lt_received_fault fault;
    if (!lt_fault_read(exchange->arena, reply, &fault))
        return call->operation->is_one_way ? lt_service_reply(call, NULL) : reply_in_json(call, reply);
    const struct lt_declared_fault *declared = NULL;
    if (fault.detail)
        exchange->fault.value =
            lt_detail_decode(exchange->arena, call->operation, fault.detail, call->limits, &declared);
    const char *code = declared ? declared->name : fault.subcode ? fault.subcode : fault.code;
    return fail(exchange, lt_fault_code_read(fault.code).blames_caller, code, fault.reason);
}
