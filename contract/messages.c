#include "contract/messages.h"

#include "contract/codec/decode.h"
#include "contract/codec/encode.h"

static const struct lt_path headers_path = {.name = LT_KEY_HEADERS};

static bool has_body_apart(const struct lt_bound_message *message)
{
    return message->headers && message->body && message->body->type->shape != LT_SHAPE_RECORD;
}

static const struct lt_schema_field *header_field(const struct lt_bound_message *message, struct lt_name block)
{
    const struct lt_schema_type *type = message->headers ? message->headers->type : NULL;
    return type ? lt_names_find(type->schema->names, (struct lt_symbol){LT_SYMBOL_ELEMENT, block, type}) : NULL;
}

bool lt_message_declares(const struct lt_bound_message *message, struct lt_name block)
{
    return header_field(message, block) != NULL;
}

/* A copy of a record without one member. */
static struct lt_value *without(struct lt_arena *arena, const struct lt_value *record, const char *name)
{
    struct lt_value *copy = lt_record_new(arena);
    for (size_t i = 0; i < record->record.count; i++)
        if (!lt_same(record->record.members[i].name, name))
            lt_record_add(arena, copy, record->record.members[i].name, record->record.members[i].value);
    return copy;
}

const struct lt_value *lt_message_value(struct lt_arena *arena, const struct lt_bound_message *message,
                                        const struct lt_value *body, const struct lt_value *headers)
{
    if (headers && !headers->record.count)
        headers = NULL;
    if (!headers && !has_body_apart(message))
        return body;
    bool is_apart = has_body_apart(message) || body->kind != LT_RECORD;
    struct lt_value *whole = without(arena, is_apart ? &lt_empty_record : body, LT_KEY_HEADERS);
    lt_record_add(arena, whole, LT_KEY_BODY, is_apart ? body : NULL);
    lt_record_add(arena, whole, LT_KEY_HEADERS, headers);
    return whole;
}

const struct lt_type *lt_message_type(struct lt_arena *arena, const struct lt_bound_message *message)
{
    const struct lt_type *body = lt_body_type(arena, message);
    if (!message->headers || (!has_body_apart(message) && body->kind != LT_TYPE_RECORD))
        return body;
    /* A copy, since the body's type may occur again inside itself. */
    struct lt_type *whole = lt_type_record_new(arena);
    if (has_body_apart(message))
        lt_type_set_field(arena, whole, LT_KEY_BODY, body);
    for (size_t i = 0; !has_body_apart(message) && i < body->field_count; i++)
        *LT_PUSH(arena, whole->fields, whole->field_count) = body->fields[i];
    lt_type_set_field(arena, whole, LT_KEY_HEADERS, lt_type_optional(arena, lt_element_type(arena, message->headers)));
    return whole;
}

static bool encode_body(struct lt_encoder *encoder, const struct lt_bound_message *message,
                        const struct lt_value *value)
{
    if (message->body)
        return lt_encode_root(encoder, message->body, value, NULL);
    return (value->kind == LT_RECORD && !value->record.count) ||
           lt_fail(encoder->codec.error, LT_INVALID_INPUT, "%s %s", message->operation,
                   message->is_reply ? "has no output" : "takes no input");
}

/* Each of these may occur once (WS-Addressing Core §3.2), and the handler writes them. */
static bool check_addressing(const struct lt_bound_message *message, const char *ns, const struct lt_value *headers,
                             struct lt_error *error)
{
    static const char *const locals[] = {"Action", "To", "MessageID", "ReplyTo"};
    for (size_t i = 0; ns && i < LT_COUNT(locals); i++) {
        const struct lt_schema_field *field = header_field(message, (struct lt_name){ns, locals[i]});
        if (field && !lt_value_is_null(lt_record_get(headers, field->key)))
            return lt_fail(error, LT_INVALID_INPUT, LT_KEY_HEADERS ".%s is written by WS-Addressing: leave it out",
                           field->key);
    }
    return true;
}

static bool encode_headers(struct lt_encoder *encoder, const struct lt_bound_message *message,
                           const struct lt_value *headers)
{
    if (lt_value_is_null(headers) || (headers->kind == LT_RECORD && !headers->record.count))
        return true;
    if (message->headers)
        return lt_encode_root(encoder, message->headers, headers, &headers_path);
    return lt_fail(encoder->codec.error, LT_INVALID_INPUT, LT_KEY_HEADERS ": the %s of %s declares no headers",
                   message->is_reply ? "reply" : "request", message->operation);
}

/* A typeless body may have any names of its own, and a task for a service's operation may have that input. */
static bool has_own_headers_field(const struct lt_bound_message *message)
{
    const struct lt_schema_type *type = !message->headers && message->body ? message->body->type : NULL;
    return type &&
           (type->shape == LT_SHAPE_ANY ||
            lt_names_find(type->schema->names, (struct lt_symbol){LT_SYMBOL_KEY, {.local = LT_KEY_HEADERS}, type}));
}

bool lt_message_encode(struct lt_outbound *out, const struct lt_bound_message *message,
                       const struct lt_soap_version *soap, const struct lt_value *value, const struct lt_limits *limits,
                       struct lt_error *error)
{
    const struct lt_value *body = value ? value : &lt_empty_record;
    const struct lt_value *headers = has_own_headers_field(message) ? NULL : lt_record_get(body, LT_KEY_HEADERS);
    if (headers)
        body = without(error->arena, body, LT_KEY_HEADERS);
    if (message->headers && lt_record_get(body, LT_KEY_BODY) && body->record.count == 1)
        body = body->record.members[0].value;

    struct lt_codec codec = {error->arena, limits, error, .is_reply = message->is_reply};
    struct lt_encoder of_headers = {codec, {.out = &out->blocks}, .soap = soap};
    struct lt_encoder of_body = {codec, {.out = &out->payload}, &out->binaries, .soap = soap};
    of_headers.codec.is_encoded = message->has_encoded_headers;
    of_body.codec.is_encoded = message->is_encoded;
    of_body.result = message->result;
    size_t blocks_size = out->blocks.size;
    size_t payload_size = out->payload.size;
    struct lt_binaries binaries = out->binaries;
    if (check_addressing(message, out->addressing_ns, headers, error) &&
        encode_headers(&of_headers, message, headers) && encode_body(&of_body, message, body))
        return true;
    out->blocks.size = blocks_size;
    out->payload.size = payload_size;
    out->binaries = binaries;
    return false;
}

/* The work has been done by the time of a reply, so a block that breaks its schema spoils one only if it must be
 * understood. */
static const struct lt_value *decode_headers(struct lt_decoder *decoder, const struct lt_bound_message *message,
                                             const struct lt_envelope *envelope)
{
    struct lt_codec *codec = &decoder->codec;
    struct lt_value *headers = lt_record_new(codec->arena);
    codec->root = message->headers;
    codec->is_encoded = message->has_encoded_headers;
    for (size_t i = 0; i < envelope->block_count; i++) {
        const struct lt_header_block *block = &envelope->blocks[i];
        const struct lt_schema_field *field = header_field(message, lt_xml_name(block->element));
        if (!field)
            continue;
        struct lt_path path = {&headers_path, field->key, .is_sensitive = field->element->is_sensitive};
        const struct lt_value *value = NULL;
        if (lt_record_get(headers, field->key))
            lt_codec_miscount(codec, &headers_path, message->headers->type, field, 2);
        else
            value = lt_decode_root(decoder, &(struct lt_input){block->element, field->element, &path});
        if (value)
            lt_record_add(codec->arena, headers, field->key, value);
        else if (!message->is_reply || block->must_understand || codec->error->kind == LT_LIMIT_EXCEEDED)
            return NULL;
        else
            lt_error_clear(codec->error);
    }
    return headers;
}

/* The name of an rpc reply's wrapper means nothing (SOAP 1.1 §7.1). */
static bool is_expected(const struct lt_bound_message *message, const xmlNode *payload)
{
    if (!payload)
        return false;
    if (!message->body->type->holds_parts)
        return lt_name_equal(lt_xml_name(payload), message->body->name);
    return message->is_reply || lt_same(lt_xml_local(payload), message->body->name.local);
}

static const struct lt_value *decode_body(struct lt_decoder *decoder, const struct lt_bound_message *message,
                                          const struct lt_envelope *envelope)
{
    const struct lt_element *body = message->body;
    struct lt_error *error = decoder->codec.error;
    if (!body)
        return &lt_empty_record;
    const xmlNode *node = envelope->payload;
    while (node && message->is_encoded && lt_is_independent(node))
        node = lt_xml_element_from(node->next);
    /* A request with an empty Body is one without arguments, and some stacks answer so when they have no result. */
    bool may_be_empty = !message->is_reply || (body->type->holds_parts && !body->type->field_count);
    if (body->is_unwritten)
        node = envelope->body;
    else if (!is_expected(message, node) && (node || !may_be_empty)) {
        lt_error_set(error, LT_INVALID_INPUT, "expected %s, found %s", lt_name_text(error->arena, body->name),
                     node ? lt_name_text(error->arena, lt_xml_name(node)) : "an empty body");
        return NULL;
    }
    return lt_decode_root(decoder, &(struct lt_input){node, body});
}

const struct lt_value *lt_message_decode(struct lt_arena *arena, const struct lt_bound_message *message,
                                         const struct lt_envelope *envelope, const struct lt_limits *limits,
                                         struct lt_error *error)
{
    struct lt_decoder decoder = {
        .codec = {arena, limits, error, message->body, .is_encoded = message->is_encoded, message->is_reply},
        .has_optional_parts = envelope->version == &lt_soap_12};
    const struct lt_value *body = decode_body(&decoder, message, envelope);
    const struct lt_value *headers = body && message->headers ? decode_headers(&decoder, message, envelope) : NULL;
    lt_decoder_end(&decoder);
    return body && (headers || !message->headers) ? lt_message_value(arena, message, body, headers) : NULL;
}

const struct lt_declared_fault *lt_declared_fault_find(const struct lt_contract_operation *operation, const char *name,
                                                       struct lt_error *error)
{
    struct lt_nearest nearest = {.wanted = name};
    for (size_t i = 0; i < operation->fault_count; i++)
        if (lt_same(operation->declared_faults[i].name, name))
            return &operation->declared_faults[i];
    for (size_t i = 0; i < operation->fault_count; i++) {
        const struct lt_declared_fault *declared = &operation->declared_faults[i];
        if (lt_same(declared->element->name.local, name))
            return declared;
        lt_nearest_offer(&nearest, declared->name);
        lt_nearest_offer(&nearest, declared->element->name.local);
    }
    lt_error_set(error, LT_NOT_FOUND, "%s declares no fault %s%s", operation->name,
                 lt_quote(error->arena, lt_text_of(name)), lt_nearest_hint(error->arena, &nearest));
    return NULL;
}

bool lt_detail_encode(struct lt_fault *fault, const struct lt_declared_fault *declared,
                      const struct lt_soap_version *soap, const struct lt_value *value, const struct lt_limits *limits,
                      struct lt_error *error)
{
    struct lt_buffer out = {0};
    struct lt_encoder encoder = {
        {error->arena, limits, error, .is_encoded = declared->is_encoded, true}, {.out = &out}, .soap = soap};
    bool is_written = lt_encode_root(&encoder, declared->element, value, NULL);
    struct lt_text detail = lt_buffer_finish(&out, error->arena);
    if (is_written) {
        fault->detail = detail;
        fault->action = declared->action;
    }
    return is_written;
}

/* Axis gives every encoded fault's part one name, and names the element after the Java class; its type tells. */
static bool is_detail_of(struct lt_decoder *decoder, const struct lt_declared_fault *declared, const xmlNode *node,
                         bool by_type)
{
    if (!declared->is_encoded)
        return !by_type && lt_name_equal(declared->element->name, lt_xml_name(node));
    if (by_type)
        return lt_decode_stated_type(decoder, node) == declared->element->type;
    return lt_same(declared->element->name.local, lt_xml_local(node));
}

static const struct lt_value *decode_declared(struct lt_decoder *decoder, const struct lt_contract_operation *operation,
                                              const xmlNode *detail, bool by_type,
                                              const struct lt_declared_fault **found)
{
    LT_EACH_ELEMENT (child, detail) {
        for (size_t i = 0; i < operation->fault_count && decoder->codec.error->kind != LT_LIMIT_EXCEEDED; i++) {
            const struct lt_declared_fault *declared = &operation->declared_faults[i];
            decoder->codec.root = declared->element;
            decoder->codec.is_encoded = declared->is_encoded;
            if (!is_detail_of(decoder, declared, child, by_type))
                continue;
            const struct lt_value *value = lt_decode_root(decoder, &(struct lt_input){child, declared->element});
            *found = value ? declared : NULL;
            return value;
        }
    }
    return NULL;
}

const struct lt_value *lt_detail_decode(struct lt_arena *arena, const struct lt_contract_operation *operation,
                                        const xmlNode *detail, const struct lt_limits *limits,
                                        const struct lt_declared_fault **declared)
{
    struct lt_error ignored = {.arena = arena};
    struct lt_decoder decoder = {.codec = {arena, limits, &ignored, .is_reply = true}};
    *declared = NULL;
    const struct lt_value *value = decode_declared(&decoder, operation, detail, true, declared);
    if (!value)
        value = decode_declared(&decoder, operation, detail, false, declared);
    lt_decoder_end(&decoder);
    if (value)
        return value;
    if (!lt_xml_element_from(detail->children))
        return lt_xml_has_text(detail) ? lt_value_string(arena, lt_xml_token(arena, detail)) : NULL;
    return lt_xml_element_value(arena, detail);
}
