#include "components/outcome.h"

#include "base/log_format.h"
#include "base/quantity.h"
#include "base/scalar.h"
#include "base/secrets.h"
#include "base/xml.h"

enum {
    LONGEST_CODE = 200,
    LONGEST_REASON = 4000,
    REMARKS_LOGGED = 8000,
    REMARKS_KEPT = 4 * REMARKS_LOGGED, /* more, so that a secret is masked before the cut can split it */
};

/* NULL for what is no scalar, or is empty. */
static const char *short_text(const struct lt_call *call, const struct lt_value *value, size_t most)
{
    if (lt_value_is_null(value) || value->kind == LT_LIST || value->kind == LT_RECORD)
        return NULL;
    const char *text = lt_call_mask(call, lt_scalar_text(call->arena, value).data);
    size_t size = strnlen(text, most);
    while (size && (text[size] & 0xC0) == 0x80)
        size--;
    return size ? lt_arena_copy(call->arena, text, size) : NULL;
}

void lt_call_set_fault(struct lt_call *call, const struct lt_value *fault)
{
    const char *code = short_text(call, lt_record_get(fault, "code"), LONGEST_CODE);
    const char *reason =
        short_text(call, fault->kind == LT_RECORD ? lt_record_get(fault, "reason") : fault, LONGEST_REASON);
    lt_error_set(&call->error, LT_COMPONENT_FAILED, "%s", reason ? reason : "the component failed, and gave no reason");
    if (code)
        call->error.code = code;
    call->detail = lt_record_get(fault, "detail");
    call->effect = LT_REJECTED;
}

bool lt_fail_past_limit(struct lt_error *error, const char *what, int64_t bytes, const char *setting)
{
    lt_error_set(error, LT_LIMIT_EXCEEDED, "%s is larger than %s (%s)", what, lt_size_text(error->arena, bytes),
                 setting);
    error->kind = LT_COMPONENT_FAILED; /* the code stays, but the caller is not to blame */
    return false;
}

bool lt_fail_cancelled(struct lt_error *error)
{
    return lt_fail(error, LT_CANCELLED, "the call was cancelled");
}

void lt_remarks_add(struct lt_buffer *remarks, struct lt_text bytes)
{
    lt_buffer_add_text(remarks, lt_text_from(bytes, bytes.size > REMARKS_KEPT ? bytes.size - REMARKS_KEPT : 0));
    if (remarks->size > 2 * REMARKS_KEPT)
        lt_buffer_drop(remarks, remarks->size - REMARKS_KEPT);
}

void lt_remarks_log(struct lt_buffer *remarks, const char *label, const struct lt_call *call)
{
    if (lt_text_trim(lt_buffer_text(remarks)).size) {
        for (size_t i = 0; i < remarks->size; i++)
            if (!remarks->data[i])
                remarks->data[i] = ' ';
        struct lt_arena *arena = lt_arena_new();
        const char *all = lt_buffer_string(remarks);
        struct lt_text masked = lt_text_trim(lt_text_of(call ? lt_call_mask(call, all) : lt_mask_settings(arena, all)));
        struct lt_text tail = lt_text_from(masked, masked.size > REMARKS_LOGGED ? masked.size - REMARKS_LOGGED : 0);
        lt_log_traced(call ? call->trace : (struct lt_trace){0}, call && call->error.kind ? LT_WARNING : LT_INFO,
                      "%s (%s) said: %.*s", label, call ? call->key : "between calls", (int)tail.size, tail.data);
        lt_arena_free(arena);
    }
    lt_buffer_free(remarks);
}

const struct lt_value *lt_read_named_strings(struct lt_reader *reader, const struct lt_node *node)
{
    struct lt_value *strings = lt_record_new(reader->arena);
    for (size_t i = 0; i < (lt_read_mapping(reader, node) ? node->count : 0); i++) {
        const char *name = lt_read_identifier(reader, node->children[i]->key);
        const char *value = lt_read_string(reader, node->children[i], "");
        if (name)
            lt_record_add(reader->arena, strings, name, lt_value_string(reader->arena, value));
    }
    return strings;
}

static bool is_one_document(const struct lt_type *outputs)
{
    if (outputs->kind != LT_TYPE_RECORD || outputs->field_count != 1)
        return false;
    enum lt_type_kind kind = outputs->fields[0].type->kind;
    return kind == LT_TYPE_STRING || kind == LT_TYPE_XML || kind == LT_TYPE_BYTES;
}

void lt_read_document_output(struct lt_reader *reader, const struct lt_node *node, struct lt_method *method,
                             const char *name, enum lt_type_kind fallback)
{
    if (!method->outputs) {
        struct lt_type *outputs = lt_type_record_new(reader->arena);
        lt_type_set_field(reader->arena, outputs, name, lt_type_builtin(fallback));
        method->outputs = outputs;
    } else if (!is_one_document(method->outputs)) {
        const struct lt_node *declared = lt_node_get(node, "outputs");
        lt_mistake(reader, (declared ? declared : node)->place,
                   "a component of kind %s has one output, of type string, xml or bytes",
                   method->component->kind->name);
    }
}

void lt_call_set_document(struct lt_call *call, struct lt_text document)
{
    const struct lt_field *field = &call->method->outputs->fields[0];
    const struct lt_value *value = field->type->kind == LT_TYPE_XML
                                       ? lt_xml_value(call->arena, document, lt_call_limits(call), &call->error)
                                       : lt_value_text(call->arena, lt_type_value_kind(field->type), document);
    if (!value) {
        lt_error_recast(&call->error, LT_INVALID_OUTPUT);
        lt_error_locate(&call->error, "%s", field->name);
        return;
    }
    struct lt_value *outputs = lt_record_new(call->arena);
    lt_record_add(call->arena, outputs, field->name, value);
    call->outputs = outputs;
}
