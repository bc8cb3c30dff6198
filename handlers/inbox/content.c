/* A request as the store keeps it: a packed record, with nothing in it by which anyone could log in. */
#include "base/pack.h"
#include "base/sparse.h"
#include "handlers/inbox/parts.h"
#include "handlers/security/certificates.h"
#include "handlers/security/names.h"

/* Beside credentials, those that tell of bytes which are written anew. */
static bool is_left_out(const char *field)
{
    static const char *const names[] = {
        "Authorization",    "Proxy-Authorization", "Cookie",     "Content-Type",
        "Content-Encoding", "Content-Length",      "SOAPAction", "Transfer-Encoding",
    };
    for (size_t i = 0; i < LT_COUNT(names); i++)
        if (lt_text_is_any_case(lt_text_of(field), names[i]))
            return true;
    return false;
}

/* Names and values in turn. */
static const struct lt_value *fields_of(struct lt_arena *arena, const struct lt_wire *wire)
{
    struct lt_value *fields = lt_list_new(arena);
    for (size_t i = 0; i < wire->field_count; i++) {
        if (is_left_out(wire->fields[i].name))
            continue;
        lt_list_add(arena, fields, lt_value_text(arena, LT_BYTES, lt_text_of(wire->fields[i].name)));
        lt_list_add(arena, fields, lt_value_text(arena, LT_BYTES, lt_text_of(wire->fields[i].value)));
    }
    return fields;
}

/* Each Security header, whoever it is aimed at, is out of the tree while that is written. */
static struct lt_text envelope_of(struct lt_arena *arena, const struct lt_exchange *exchange)
{
    struct swap {
        xmlNode *block;
        xmlNode *blank;
    } *swaps = NULL;
    size_t count = 0;
    const xmlNode *root = xmlDocGetRootElement(exchange->in.document);
    const xmlNode *header = lt_xml_child(root, exchange->soap->ns, "Header");
    for (xmlNode *block = header ? header->children : NULL; block; block = block->next)
        if (block->type == XML_ELEMENT_NODE && lt_xml_is(block, NS_WSSE, "Security"))
            *LT_PUSH(arena, swaps, count) =
                (struct swap){block, lt_allocated(xmlNewDocText(block->doc, (const xmlChar *)" "))};
    for (size_t i = 0; i < count; i++)
        xmlReplaceNode(swaps[i].block, swaps[i].blank);
    struct lt_buffer out = {0};
    lt_xml_write_element(&out, root);
    for (size_t i = 0; i < count; i++)
        xmlFreeNode(xmlReplaceNode(swaps[i].blank, swaps[i].block));
    return lt_buffer_finish(&out, arena);
}

struct lt_text lt_kept_content(struct lt_arena *arena, const struct lt_exchange *exchange)
{
    struct lt_arena *scratch = lt_arena_new();
    struct lt_value *record = lt_record_new(scratch);
    lt_sparse_add_string(scratch, record, "path", exchange->in.wire.path);
    lt_sparse_add_string(scratch, record, "type", exchange->soap->content_type);
    lt_sparse_add_string(scratch, record, "action", exchange->in.action);
    lt_sparse_add_string(scratch, record, "root", exchange->root);
    lt_sparse_add_string(scratch, record, "peer", exchange->peer);
    lt_sparse_add_string(scratch, record, "name", exchange->caller.name);
    lt_record_add(scratch, record, "groups", exchange->caller.groups);
    if (exchange->caller.is_of_users_file)
        lt_record_add(scratch, record, "listed", lt_value_boolean(true));
    if (exchange->credentials.signer)
        lt_sparse_add_bytes(scratch, record, "signer", lt_certificate_der(scratch, exchange->credentials.signer));
    lt_sparse_add_bytes(scratch, record, "signature", exchange->credentials.signature);
    lt_record_add(scratch, record, "attachments", exchange->in.attachments);
    lt_record_add(scratch, record, "fields", fields_of(scratch, &exchange->in.wire));
    lt_sparse_add_bytes(scratch, record, "envelope", envelope_of(scratch, exchange));
    struct lt_text content = lt_pack(arena, record);
    lt_arena_free(scratch);
    return content;
}

static void restore_caller(struct lt_exchange *exchange, const struct lt_value *record)
{
    const struct lt_value *groups = lt_record_get(record, "groups");
    struct lt_text signer = lt_sparse_bytes(record, "signer");
    struct lt_text signature = lt_sparse_bytes(record, "signature");
    exchange->peer = lt_sparse_string(exchange->arena, record, "peer");
    exchange->caller.name = lt_sparse_string(exchange->arena, record, "name");
    exchange->caller.groups = groups ? lt_value_copy(exchange->arena, groups) : NULL;
    exchange->caller.is_of_users_file = lt_record_get(record, "listed") != NULL;
    exchange->credentials.signature = lt_text_copy(exchange->arena, signature);
    exchange->credentials.signer = signer.size ? lt_certificate_parse(exchange->arena, signer) : NULL;
}

static bool restore(struct lt_exchange *exchange, const struct lt_value *record)
{
    struct lt_arena *arena = exchange->arena;
    struct lt_wire *wire = &exchange->in.wire;
    const struct lt_value *fields = lt_record_get(record, "fields");
    const char *type = lt_sparse_string(arena, record, "type");
    const char *action = lt_sparse_string(arena, record, "action");
    wire->method = "POST";
    wire->path = lt_sparse_string(arena, record, "path");
    exchange->root = lt_sparse_string(arena, record, "root");
    restore_caller(exchange, record);
    exchange->in.attachments = lt_value_copy(arena, lt_record_get(record, "attachments"));
    if (!wire->path || !type || !exchange->peer || !fields || fields->kind != LT_LIST)
        return false;
    lt_wire_add(arena, wire, "Content-Type", type);
    if (action)
        lt_wire_add(arena, wire, "SOAPAction", action);
    for (size_t i = 0; i + 1 < fields->list.count; i += 2) {
        const struct lt_value *name = fields->list.items[i];
        const struct lt_value *value = fields->list.items[i + 1];
        if (name->kind != LT_BYTES || value->kind != LT_BYTES)
            return false;
        lt_wire_add(arena, wire, lt_text_copy(arena, name->text).data, lt_text_copy(arena, value->text).data);
    }
    lt_buffer_add_text(&wire->body, lt_sparse_bytes(record, "envelope"));
    return true;
}

bool lt_kept_restore(struct lt_exchange *exchange, struct lt_text content)
{
    struct lt_arena *scratch = lt_arena_new();
    bool is_sound = restore(exchange, lt_unpack(scratch, content));
    lt_arena_free(scratch);
    return is_sound;
}
