#include "services/messages.h"

static bool is_bare(struct lt_arena *arena, const struct lt_element *element)
{
    return element && lt_type_required(lt_element_type(arena, element))->kind != LT_TYPE_RECORD;
}

const struct lt_type *lt_service_message_type(struct lt_arena *arena, const struct lt_contract_operation *operation,
                                              bool is_reply)
{
    const struct lt_element *element = is_reply ? operation->output : operation->input;
    if (element && !is_bare(arena, element))
        return lt_type_required(lt_element_type(arena, element));
    struct lt_type *record = lt_type_record_new(arena);
    if (element)
        lt_type_set_field(arena, record, LT_KEY_VALUE, lt_element_type(arena, element));
    return record;
}

static const struct lt_value *decode(const struct lt_service_call *call, const struct lt_element *element,
                                     const xmlNode *node)
{
    struct lt_arena *arena = call->exchange->arena;
    const struct lt_value *body =
        element ? lt_element_decode(arena, element, node, call->limits, &call->exchange->error) : &lt_empty_record;
    if (!body || body->kind == LT_RECORD)
        return body;
    struct lt_value *record = lt_record_new(arena);
    lt_record_add(arena, record, LT_KEY_VALUE, body);
    return record;
}

static bool encode(const struct lt_service_call *call, struct lt_buffer *out, const struct lt_element *element,
                   const struct lt_value *record)
{
    struct lt_exchange *exchange = call->exchange;
    const struct lt_value *body = is_bare(exchange->arena, element) ? lt_record_get(record, LT_KEY_VALUE) : record;
    return !element || lt_element_encode_noting(out, &exchange->out.binaries, element, body ? body : &lt_null,
                                                call->limits, &exchange->error);
}

const struct lt_value *lt_service_request(const struct lt_service_call *call)
{
    return decode(call, call->operation->input, call->envelope->payload);
}

bool lt_service_make_envelope(struct lt_service_call *call)
{
    struct lt_exchange *exchange = call->exchange;
    struct lt_arena *arena = exchange->arena;
    struct lt_buffer payload = {0};
    struct lt_buffer text = {0};
    bool is_valid =
        encode(call, &payload, call->operation->input, exchange->in.value ? exchange->in.value : &lt_empty_record);
    lt_envelope_write(&text, call->operation->soap, LT_TEXT(""), lt_buffer_finish(&payload, arena));
    call->made = lt_buffer_finish(&text, arena);
    struct lt_xml_source source = {call->made, .limits = call->limits};
    const xmlNode *root = is_valid ? lt_xml_parse_into(arena, &source, &exchange->error) : NULL;
    struct lt_envelope *envelope = LT_NEW(arena, struct lt_envelope);
    call->envelope = envelope;
    return root && lt_envelope_read(arena, root, NULL, envelope, &exchange->error);
}

enum lt_move lt_service_reply(const struct lt_service_call *call, const struct lt_value *reply)
{
    struct lt_exchange *exchange = call->exchange;
    exchange->out.is_empty = call->operation->is_one_way;
    exchange->out.value = reply;
    if (exchange->out.is_empty || encode(call, &exchange->out.payload, call->operation->output, reply))
        return LT_NEXT;
    lt_error_locate(&exchange->error, "the reply of %s does not fit the contract", call->operation->name);
    lt_error_recast(&exchange->error, LT_INVALID_OUTPUT);
    return LT_FAULT;
}

enum lt_move lt_service_fail(const struct lt_service_call *call, const char *code, const char *reason,
                             const struct lt_value *detail)
{
    struct lt_exchange *exchange = call->exchange;
    lt_error_set(&exchange->error, LT_TASK_FAILED, "%s", reason);
    exchange->error.code = code;
    exchange->fault.value = detail;
    return LT_FAULT;
}

enum lt_move lt_service_reply_from(const struct lt_service_call *call, const struct lt_envelope *reply)
{
    struct lt_exchange *exchange = call->exchange;
    struct lt_received_fault fault;
    if (lt_fault_read(exchange->arena, reply, &fault))
        return lt_service_fail(call, fault.code, fault.reason, NULL);
    exchange->out.value = decode(call, call->operation->output, reply->payload);
    if (exchange->out.value)
        return LT_NEXT;
    lt_error_locate(&exchange->error, "the reply of %s does not fit the contract", call->operation->name);
    lt_error_recast(&exchange->error, LT_INVALID_OUTPUT);
    return LT_FAULT;
}
