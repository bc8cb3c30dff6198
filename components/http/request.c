#include "base/json.h"
#include "client/http/fields.h"
#include "client/url.h"
#include "components/http/http.h"
#include "components/remote/address.h"
#include "message/context.h"

/* A decimal would be written as a string, and whoever writes 1.5 in a JSON body means a number. */
static const struct lt_formula *read_json(struct lt_reading *reading, const struct lt_node *node)
{
    reading->wants_doubles = true;
    const struct lt_formula *formula = lt_setting_read_tree(reading, node);
    reading->wants_doubles = false;
    return formula;
}

static bool write_json(const struct lt_filling *filling, const char *key, const struct lt_formula *formula,
                       struct lt_buffer *out)
{
    const struct lt_value *value;
    if (!lt_fill(filling, key, formula, &value))
        return false;
    lt_json_write(out, value ? value : &lt_null);
    return true;
}

static bool write_plain(const struct lt_filling *filling, const char *key, const struct lt_formula *formula,
                        struct lt_buffer *out)
{
    const struct lt_value *value;
    enum lt_type_kind kind = lt_same(key, "bytes") ? LT_TYPE_BYTES : LT_TYPE_STRING;
    if (!lt_fill_as(filling, key, formula, lt_type_builtin(kind), &value))
        return false;
    if (value)
        lt_buffer_add_text(out, value->text);
    return true;
}

const struct lt_body_form lt_body_forms[] = {
    {"json", "application/json", read_json, write_json},
    {"form", "application/x-www-form-urlencoded", lt_setting_read_record, lt_pairs_fill},
    {"xml", "application/xml; charset=utf-8", lt_setting_read_element, lt_fill_element},
    {"text", "text/plain; charset=utf-8", lt_setting_read_text, write_plain},
    {"bytes", "application/octet-stream", lt_setting_read_text, write_plain},
    {0},
};

/* Moves what follows the URL's first `?` to the end of `query`. A fragment is never sent. */
static void take_query(struct lt_buffer *url, struct lt_buffer *query)
{
    struct lt_text rest = lt_buffer_text(url);
    rest = lt_text_split(&rest, '#');
    url->size = lt_text_split(&rest, '?').size;
    if (query->size && rest.size)
        lt_buffer_add_byte(query, '&');
    lt_buffer_add_text(query, rest);
}

static bool write_url(const struct lt_filling *filling, const struct lt_http_method *http, struct lt_buffer *url,
                      struct lt_buffer *query)
{
    if (!lt_address_fill(filling, "url", http->url, url))
        return false;
    take_query(url, query);
    url->size -= http->path && lt_text_ends_with(lt_buffer_text(url), "/");
    /* Otherwise the path's first part could become the host. */
    if (!lt_url_read(lt_buffer_string(url), &(struct lt_url){0}, filling->error) ||
        !lt_address_fill(filling, "path", http->path, url))
        return false;
    take_query(url, query);
    if (!lt_pairs_fill(filling, "query", http->query, query))
        return false;
    if (query->size)
        lt_buffer_format(url, "?%s", lt_buffer_string(query));
    return true;
}

/* Another service's identifier is any text. */
static bool add_context(struct lt_call *call, struct lt_request *request)
{
    const char *id = lt_record_string(call->context, "id");
    struct lt_wire wire = {.fields = (struct lt_wire_field *)request->fields, .field_count = request->field_count};
    if (!id || lt_wire_get(&wire, LT_CONTEXT_FIELD))
        return true;
    lt_wire_add(call->arena, &wire, LT_CONTEXT_FIELD, id);
    request->fields = wire.fields;
    request->field_count = wire.field_count;
    return lt_field_check_value(LT_CONTEXT_FIELD, lt_text_of(id), &call->error);
}

bool lt_http_make_request(struct lt_call *call, struct lt_request *request)
{
    const struct lt_http_settings *settings = call->method->component->settings;
    const struct lt_http_method *http = call->method->settings;
    const struct lt_body_form *form = http->body_form;
    struct lt_filling filling = lt_filling_of(call);
    struct lt_buffer url = {0};
    struct lt_buffer query = {0};
    struct lt_buffer body = {0};
    bool is_made =
        write_url(&filling, http, &url, &query) && (!form || form->write(&filling, form->key, http->body, &body));
    lt_buffer_free(&query);
    *request = (struct lt_request){
        .method = http->verb,
        .url = lt_buffer_finish(&url, call->arena).data,
        .content_type = form ? form->content_type : NULL,
        .body = lt_buffer_finish(&body, call->arena),
        .is_idempotent = http->is_idempotent,
    };
    return is_made && lt_peer_prepare(call, &settings->access, &http->headers, request) &&
           (!settings->passes_context || add_context(call, request));
}
