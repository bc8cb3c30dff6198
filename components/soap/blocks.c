#include "components/soap/soap.h"

#include "contract/messages.h"
#include "contract/schema.h"

#define KEY "soap_headers"

static const struct lt_schema_field *header_of(const struct lt_contract_operation *operation, struct lt_nearest *name)
{
    const struct lt_element *headers = operation->request.headers;
    for (size_t i = 0; headers && i < headers->type->field_count; i++) {
        const struct lt_schema_field *field = headers->type->fields[i];
        if (lt_same(field->key, name->wanted))
            return field;
        lt_nearest_offer(name, field->key);
    }
    return NULL;
}

static void read_declared(struct lt_reading *reading, const struct lt_node *node, const struct lt_contract *contract,
                          struct lt_soap_method *soap)
{
    struct lt_arena *arena = reading->arena;
    struct lt_nearest name = {.wanted = node->key->text.data};
    const struct lt_schema_field *field = header_of(soap->operation, &name);
    if (field) {
        const struct lt_type *type = lt_type_optional(arena, lt_element_type(arena, field->element));
        *LT_PUSH(arena, soap->blocks, soap->block_count) =
            (struct lt_soap_block){lt_formula_read(reading, node, type), field->key};
        return;
    }
    for (size_t i = 0; i < contract->operation_count; i++)
        if (header_of(&contract->operations[i], &name))
            return;
    const char *hint = lt_nearest_hint(arena, &name);
    lt_mistake(reading->reader, node->key->place, "the WSDL declares no header %s%s", lt_quote(arena, node->key->text),
               *hint ? hint : "; give the block as XML");
}

void lt_soap_read_blocks(struct lt_reading *reading, const struct lt_node *parent, const struct lt_contract *contract,
                         struct lt_soap_method *soap)
{
    const struct lt_node *node = lt_node_get(parent, KEY);
    bool is_list = node && node->kind == LT_NODE_SEQUENCE;
    for (size_t i = 0; i < (is_list ? node->count : node != NULL); i++) {
        const struct lt_node *item = is_list ? node->children[i] : node;
        if (item->kind != LT_NODE_MAPPING || lt_node_is_secret(item))
            LT_PUSH(reading->arena, soap->blocks, soap->block_count)->formula = lt_setting_read_element(reading, item);
        else
            for (size_t member = 0; member < item->count; member++)
                read_declared(reading, item->children[member], contract, soap);
    }
}

static bool encode_block(const struct lt_filling *filling, const struct lt_contract_operation *operation,
                         const char *key, const struct lt_value *value, struct lt_buffer *out)
{
    struct lt_arena *arena = filling->error->arena;
    struct lt_bound_message without_body = operation->request;
    struct lt_value *headers = lt_record_new(arena);
    struct lt_outbound written = {.blocks = *out};
    without_body.body = NULL;
    lt_record_add(arena, headers, key, value);
    bool is_written = lt_message_encode(&written, &without_body, operation->soap,
                                        lt_message_value(arena, &without_body, &lt_empty_record, headers),
                                        filling->environment->limits, filling->error);
    *out = written.blocks;
    return is_written;
}

static bool fill_declared(const struct lt_filling *filling, const struct lt_contract_operation *operation,
                          const struct lt_soap_block *block, struct lt_buffer *out)
{
    const struct lt_value *value;
    if (!lt_fill(filling, KEY, block->formula, &value))
        return false;
    if (!value || encode_block(filling, operation, block->key, value, out))
        return true;
    /* The reason may show a value, in a form that masking would miss. */
    if (block->formula->is_sensitive)
        filling->error->reason = "it does not fit its schema; it holds a secret, so no more is said";
    lt_error_locate(filling->error, KEY ": %s", block->key);
    return false;
}

bool lt_soap_fill_blocks(const struct lt_filling *filling, const struct lt_soap_method *soap, struct lt_buffer *out)
{
    for (size_t i = 0; i < soap->block_count; i++) {
        const struct lt_soap_block *block = &soap->blocks[i];
        if (!(block->key ? fill_declared(filling, soap->operation, block, out)
                         : lt_fill_element(filling, KEY, block->formula, out)))
            return false;
    }
    return true;
}
