/* The value of a request: pairs, on top of a file or an example. */
#include "base/file.h"
#include "base/json.h"
#include "base/unicode.h"
#include "cli/call.h"
#include "cli/files.h"
#include "cli/inputs.h"
#include "contract/example.h"
#include "contract/messages.h"
#include "contract/schema.h"

static bool is_bare(const struct lt_bound_message *message)
{
    return message->body && message->body->type->shape != LT_SHAPE_RECORD && message->body->type->shape != LT_SHAPE_ANY;
}

/* A body that is no record has no field for a pair to name, so the name of its element or its part does. */
static const struct lt_value *with_body_named(struct lt_arena *arena, const struct lt_bound_message *message,
                                              const struct lt_value *pairs)
{
    struct lt_value *named = lt_record_new(arena);
    for (size_t i = 0; i < pairs->record.count; i++) {
        const struct lt_member *pair = &pairs->record.members[i];
        bool is_body = lt_same(pair->name, message->body->name.local) || lt_same(pair->name, message->parts[0].name);
        lt_record_set(arena, named, is_body ? LT_KEY_BODY : pair->name, pair->value);
    }
    return named;
}

static const struct lt_schema_type *stated_type(const struct lt_schema_type *declared, const struct lt_value *pairs)
{
    const char *key = lt_record_string(pairs, LT_KEY_TYPE);
    const struct lt_schema_type *type =
        key ? lt_names_find(declared->schema->names, (struct lt_symbol){LT_SYMBOL_KEY, {.local = key}}) : NULL;
    return type ? type : declared;
}

static bool read_text(const struct lt_simple *simple, bool takes_json, const struct lt_value **pair,
                      struct lt_error *error)
{
    struct lt_text text = (*pair)->text;
    /* No base64 begins with `@`. */
    if (simple && simple->kind == LT_TYPE_BYTES && text.data[0] == '@')
        *pair = lt_read_file_value(text.data + 1, error);
    else if (!simple && takes_json && (text.data[0] == '{' || text.data[0] == '['))
        *pair = lt_json_read(error->arena, text, &lt_default_limits, error);
    return *pair != NULL;
}

/* Reads the files that pairs name. Within a type that others derive from, it also reads the JSON that they give for
 * records, since an app's types, by which they are converted later, end there. Nobody else has seen the pairs. */
static bool read_by_schema(const struct lt_schema_type *type, bool is_within, const struct lt_value **pairs,
                           struct lt_error *error)
{
    const struct lt_value *given = *pairs;
    is_within |= type->has_derived;
    if (type->shape == LT_SHAPE_WRAPPER && type->fields[0]->element && given->kind == LT_STRING) {
        const struct lt_simple *item = type->fields[0]->element->type->simple;
        return read_text(item && given->text.data[0] != '[' ? item : NULL, is_within, pairs, error);
    }
    if (given->kind == LT_STRING)
        return read_text(type->simple, is_within && type->shape == LT_SHAPE_RECORD, pairs, error);
    const struct lt_element *item = type->shape == LT_SHAPE_WRAPPER ? type->fields[0]->element : NULL;
    for (size_t i = 0; given->kind == LT_LIST && i < given->list.count; i++)
        if (!read_by_schema(item ? item->type : type, is_within, &given->list.items[i], error))
            return false;
    type = stated_type(item ? item->type : type, given);
    for (size_t i = 0; given->kind == LT_RECORD && i < given->record.count; i++) {
        struct lt_member *pair = &given->record.members[i];
        const struct lt_schema_field *field =
            lt_names_find(type->schema->names, (struct lt_symbol){LT_SYMBOL_KEY, {.local = pair->name}, type});
        if (field && field->element && !read_by_schema(field->element->type, is_within, &pair->value, error))
            return false;
        if (field && field->role == LT_ROLE_TEXT && pair->value->kind == LT_STRING &&
            !read_text(type->simple, false, &pair->value, error))
            return false;
    }
    return true;
}

static bool read_message(const struct lt_bound_message *message, const struct lt_value **pairs, struct lt_error *error)
{
    const struct lt_value *given = *pairs;
    for (size_t i = 0; message->headers && given->kind == LT_RECORD && i < given->record.count; i++) {
        struct lt_member *pair = &given->record.members[i];
        const struct lt_element *apart = lt_same(pair->name, LT_KEY_HEADERS) ? message->headers
                                         : lt_same(pair->name, LT_KEY_BODY)  ? message->body
                                                                             : NULL;
        if (apart && !read_by_schema(apart->type, false, &pair->value, error))
            return false;
    }
    return !message->body || read_by_schema(message->body->type, false, pairs, error);
}

bool lt_call_shape_pairs(const struct lt_contract_operation *operation, const struct lt_value **pairs,
                         struct lt_error *error)
{
    const struct lt_bound_message *message = &operation->request;
    if (!(*pairs)->record.count) {
        *pairs = NULL;
        return true;
    }
    if (is_bare(message))
        *pairs = with_body_named(error->arena, message, *pairs);
    if (is_bare(message) && !message->headers && message->body->type->shape != LT_SHAPE_ENTRIES) {
        if ((*pairs)->record.count > 1 || !lt_record_get(*pairs, LT_KEY_BODY))
            return lt_fail(error, LT_INVALID_INPUT, "%s takes one value: give it as %s=VALUE", operation->name,
                           message->body->name.local);
        *pairs = lt_record_get(*pairs, LT_KEY_BODY);
    }
    return read_message(message, pairs, error);
}

bool lt_call_add_pairs(const struct lt_value *pairs, struct lt_soap_call *call, struct lt_error *error)
{
    if (!pairs)
        return true;
    const struct lt_bound_message *message = &call->operation->request;
    struct lt_conversion conversion = {call->arena, error, &lt_default_limits, LT_FROM_FORM};
    const struct lt_value *under = call->input;
    if (is_bare(message) && under->kind != LT_RECORD)
        under = lt_message_value(call->arena, message, under, NULL);
    call->input = lt_overlay(&conversion, lt_message_type(call->arena, message), under, pairs, NULL);
    return call->input != NULL;
}

bool lt_call_take_example(const struct lt_invocation *invocation, struct lt_soap_call *call)
{
    if (lt_option(invocation, "example", NULL))
        call->input = lt_message_example(call->arena, &call->operation->request, invocation->error);
    return call->input != NULL;
}

bool lt_call_read_blocks(const struct lt_invocation *invocation, struct lt_soap_call *call)
{
    struct lt_arena *arena = invocation->arena;
    struct lt_text text = lt_text_of(lt_option(invocation, "headers", ""));
    if (!text.size)
        return true;
    if (text.data[0] == '@' &&
        !lt_file_read(arena, text.data + 1, lt_default_limits.envelope, &text, invocation->error))
        return false;
    text = lt_text_trim(lt_unicode_text(arena, text));
    if (lt_text_starts_with(text, "<?xml"))
        lt_text_split(&text, '>');
    const char *all = lt_arena_format(arena, "<Header>%.*s</Header>", (int)text.size, text.data);
    const xmlNode *header = lt_xml_parse_into(
        arena, &(struct lt_xml_source){lt_text_of(all), .limits = &lt_default_limits}, invocation->error);
    if (!header) {
        lt_error_locate(invocation->error, "--headers");
        return false;
    }
    if (lt_xml_has_text(header))
        return lt_fail(invocation->error, LT_INVALID_INPUT,
                       "--headers takes XML elements, or @FILE; a header that the WSDL declares is a pair such as "
                       "_headers.Login.user=ada");
    struct lt_buffer blocks = {0};
    LT_EACH_ELEMENT (block, header)
        lt_xml_write_element(&blocks, block);
    call->blocks = lt_buffer_finish(&blocks, arena);
    return true;
}
