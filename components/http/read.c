#include <ctype.h>

#include "client/http/fields.h"
#include "components/http/http.h"
#include "components/remote/address.h"

void lt_http_read(struct lt_reader *reader, const struct lt_node *node, struct lt_component *component)
{
    struct lt_http_settings *settings = LT_NEW(reader->arena, struct lt_http_settings);
    *settings = (struct lt_http_settings){node, lt_access_read(reader, node)};
    settings->passes_context = lt_read_choice(reader, lt_node_get(node, "context"), "none reference", 0);
    component->settings = settings;
}

static void read_body(struct lt_reading *reading, const struct lt_node *node, struct lt_http_method *http)
{
    for (const struct lt_body_form *form = lt_body_forms; form->key; form++) {
        const struct lt_node *body = lt_node_get(node, form->key);
        if (lt_node_is_null(body))
            continue;
        if (http->body_form)
            lt_mistake(reading->reader, body->key->place, "a request has one body: give either %s or %s",
                       http->body_form->key, form->key);
        http->body_form = form;
        http->body = form->read(reading, body);
    }
}

static void read_verb(struct lt_reader *reader, const struct lt_node *node, struct lt_http_method *http)
{
    const struct lt_node *given = lt_node_get(node, "method");
    char *verb = lt_arena_string(reader->arena, lt_read_string(reader, given, http->body ? "POST" : "GET"));
    for (char *at = verb; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    if (!lt_is_http_token(verb) || lt_same(verb, "CONNECT"))
        lt_mistake(reader, given->place, "method: expected an HTTP method, such as GET, POST, PUT, PATCH or DELETE");
    if (http->body && lt_same(verb, "HEAD"))
        lt_mistake(reader, given->place, "method: a HEAD request has no body");
    http->verb = verb;
    /* RFC 9110 §9.2.2. */
    http->is_idempotent = lt_read_boolean(reader, lt_node_get(node, "idempotent"),
                                          lt_field_has_token("GET, HEAD, OPTIONS, PUT, DELETE", verb));
}

static const struct lt_value *read_statuses(struct lt_reader *reader, const struct lt_node *node)
{
    struct lt_value *statuses = lt_list_new(reader->arena);
    bool is_list = node && node->kind == LT_NODE_SEQUENCE;
    for (size_t i = 0; i < (is_list ? node->count : !lt_node_is_null(node)); i++) {
        int64_t status = lt_read_integer(reader, is_list ? node->children[i] : node, 300, 599, 0);
        lt_list_add(reader->arena, statuses, lt_value_long(reader->arena, status));
    }
    return statuses;
}

static const struct lt_type *reply_type(struct lt_arena *arena, enum lt_reply_form form)
{
    static const enum lt_type_kind body_kinds[] = {
        [LT_REPLY_BY_TYPE] = LT_TYPE_ANY, [LT_REPLY_JSON] = LT_TYPE_ANY,    [LT_REPLY_XML] = LT_TYPE_XML,
        [LT_REPLY_FORM] = LT_TYPE_ANY,    [LT_REPLY_TEXT] = LT_TYPE_STRING, [LT_REPLY_BYTES] = LT_TYPE_BYTES,
    };
    struct lt_type *reply = lt_type_record_new(arena);
    lt_type_set_field(arena, reply, "status", lt_type_builtin(LT_TYPE_INT));
    lt_type_set_field(arena, reply, "headers", lt_type_builtin(LT_TYPE_ANY));
    lt_type_set_field(arena, reply, "body", lt_type_builtin(body_kinds[form]));
    return reply;
}

/* A path into the body has the type `any`, and may lead to nothing. */
static const struct lt_type *with_absences(struct lt_arena *arena, const struct lt_type *type)
{
    if (type->kind != LT_TYPE_RECORD)
        return type->kind == LT_TYPE_ANY ? lt_type_optional(arena, type) : type;
    struct lt_type *record = lt_type_record_new(arena);
    for (size_t i = 0; i < type->field_count; i++)
        lt_type_set_field(arena, record, type->fields[i].name, with_absences(arena, type->fields[i].type));
    return record;
}

static void read_outputs(struct lt_reading *reading, const struct lt_node *node, struct lt_method *method)
{
    struct lt_http_method *http = method->settings;
    const struct lt_type *reply = reply_type(reading->arena, http->reply_form);
    const struct lt_node *result = lt_node_get(node, "result");
    if (lt_node_is_null(result)) {
        http->has_outputs_in_body = method->outputs != NULL;
        method->outputs = method->outputs ? method->outputs : reply;
        return;
    }
    for (size_t i = 0; i < reply->field_count; i++)
        lt_name_flow_declare(reading->arena, &reading->flow, reply->fields[i], false);
    if (method->outputs && method->outputs->kind == LT_TYPE_RECORD) {
        http->result = lt_formula_read_fields(reading, node, "result", method->outputs, "output");
        return;
    }
    http->result = lt_setting_read_record(reading, result);
    if (!method->outputs)
        method->outputs = lt_type_required(with_absences(reading->arena, http->result->type));
}

void lt_http_read_method(struct lt_reader *reader, const struct lt_node *node, struct lt_method *method)
{
    const struct lt_http_settings *settings = method->component->settings;
    struct lt_reading reading = lt_setting_reading(reader, method);
    struct lt_http_method *http = LT_NEW(reader->arena, struct lt_http_method);
    method->settings = http;
    http->url = lt_address_read(&reading, lt_peer_setting(settings->node, node, "url"));
    if (!http->url)
        lt_read_required(reader, node, "url");
    http->path = lt_address_read_path(&reading, lt_node_get(node, "path"));
    http->query = lt_setting_read_record(&reading, lt_node_get(node, "query"));
    http->headers = lt_peer_read_headers(&reading, settings->node, node);
    read_body(&reading, node, http);
    read_verb(reader, node, http);
    http->reply_form = lt_read_choice(reader, lt_node_get(node, "reply"), "auto json xml form text bytes", 0);
    http->tolerated = read_statuses(reader, lt_node_get(node, "tolerate"));
    read_outputs(&reading, node, method);
}
