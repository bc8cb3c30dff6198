#include <ctype.h>
#include <strings.h>

#include "base/charset.h"
#include "base/convert.h"
#include "base/form.h"
#include "base/json.h"
#include "base/xml.h"
#include "client/http/fields.h"
#include "client/http/status.h"
#include "components/http/http.h"

enum {
    LARGEST_DETAIL = 64 * 1024
};

struct body {
    struct lt_arena *arena;
    const struct lt_limits *limits;
    struct lt_text bytes;
    const char *content_type;
    const char *charset; /* or NULL */
};

static const struct lt_value *read_text(const struct body *body, struct lt_error *error)
{
    bool is_foreign = body->charset && *body->charset && strcasecmp(body->charset, "utf-8") != 0;
    struct lt_text text = is_foreign ? body->bytes : lt_text_without_bom(body->bytes);
    if ((!is_foreign || lt_text_recode(body->arena, body->charset, &text)) && lt_is_utf8(text))
        return lt_value_text(body->arena, LT_STRING, text);
    lt_error_set(error, LT_INVALID_OUTPUT, "it is not text in the charset %s; `reply: bytes` takes it as it is",
                 lt_quote(body->arena, lt_text_of(is_foreign ? body->charset : "utf-8")));
    return NULL;
}

static const struct lt_value *read_xml(const struct body *body, struct lt_error *error)
{
    xmlDoc *document = lt_xml_parse(&(struct lt_xml_source){body->bytes, body->charset, body->limits}, error);
    if (!document)
        return NULL;
    const struct lt_value *value = lt_xml_element_value(body->arena, xmlDocGetRootElement(document));
    xmlFreeDoc(document);
    return value;
}

static enum lt_reply_form form_by_type(const struct body *body)
{
    struct lt_text type = lt_field_media_type(body->content_type);
    if (lt_text_ends_with(type, "/json") || lt_text_ends_with(type, "+json"))
        return LT_REPLY_JSON;
    if (lt_text_ends_with(type, "/xml") || lt_text_ends_with(type, "+xml"))
        return LT_REPLY_XML;
    if (lt_text_is(type, "application/x-www-form-urlencoded"))
        return LT_REPLY_FORM;
    bool is_text = body->charset || lt_text_starts_with(type, "text/") || (!type.size && lt_is_utf8(body->bytes));
    return is_text ? LT_REPLY_TEXT : LT_REPLY_BYTES;
}

/* NULL on failure. */
static const struct lt_value *read_body(const struct body *body, enum lt_reply_form form, struct lt_error *error)
{
    if (!body->bytes.size && form < LT_REPLY_TEXT)
        return &lt_null;
    const struct lt_value *text;
    struct lt_value *pairs;
    switch (form == LT_REPLY_BY_TYPE ? form_by_type(body) : form) {
    case LT_REPLY_JSON:
        text = read_text(body, error);
        return text ? lt_json_read(body->arena, text->text, body->limits, error) : NULL;
    case LT_REPLY_XML:
        return read_xml(body, error);
    case LT_REPLY_FORM:
        pairs = lt_record_new(body->arena);
        return lt_form_read(body->arena, pairs, body->bytes, body->limits, error) ? pairs : NULL;
    case LT_REPLY_TEXT:
        return read_text(body, error);
    default:
        return lt_value_text(body->arena, LT_BYTES, body->bytes);
    }
}

static const char *in_lower_case(struct lt_arena *arena, const char *text)
{
    char *lower = lt_arena_string(arena, text);
    for (char *at = lower; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return lower;
}

/* RFC 9110 §5.3 joins the fields of one name, and §5.5 says that other bytes were once Latin-1. */
static const struct lt_value *headers_of(struct lt_arena *arena, const struct lt_wire *reply)
{
    struct lt_value *headers = lt_record_new(arena);
    for (size_t i = 0; i < reply->field_count && i < LT_MOST_FIELDS; i++) {
        if (!lt_is_http_token(reply->fields[i].name))
            continue;
        const char *name = in_lower_case(arena, reply->fields[i].name);
        const char *earlier = lt_record_string(headers, name);
        struct lt_text value = lt_text_of(reply->fields[i].value);
        if (!lt_is_utf8(value))
            lt_text_recode(arena, "ISO-8859-1", &value);
        lt_record_set(
            arena, headers, name,
            lt_value_string(arena, earlier ? lt_arena_format(arena, "%s, %s", earlier, value.data) : value.data));
    }
    return headers;
}

/* A refusal's body is whatever it can be read as: it must not hide the refusal. */
static const struct lt_value *detail_of(const struct body *body, int status)
{
    struct lt_error ignored = {.arena = body->arena};
    struct lt_value *detail = lt_record_new(body->arena);
    lt_record_add(body->arena, detail, "status", lt_value_long(body->arena, status));
    if (body->bytes.size && body->bytes.size <= LARGEST_DETAIL) {
        const struct lt_value *value = read_body(body, LT_REPLY_BY_TYPE, &ignored);
        lt_record_add(body->arena, detail, "body",
                      value && value->kind != LT_BYTES ? value : read_text(body, &ignored));
    }
    return detail;
}

static bool is_tolerated(const struct lt_http_method *http, int status)
{
    for (size_t i = 0; i < http->tolerated->list.count; i++)
        if (http->tolerated->list.items[i]->integer == status)
            return true;
    return false;
}

static bool make_outputs(struct lt_call *call, const struct lt_wire *reply, const struct lt_value *body)
{
    const struct lt_http_method *http = call->method->settings;
    if (http->has_outputs_in_body) {
        call->outputs = body->kind == LT_NULL ? &lt_empty_record : body;
        return call->outputs->kind == LT_RECORD ||
               lt_fail(&call->error, LT_INVALID_OUTPUT,
                       "expected a JSON object with the outputs, found a body of kind %s; `result` maps others",
                       lt_kind_name(body->kind));
    }
    struct lt_value *parts = lt_record_new(call->arena);
    lt_record_add(call->arena, parts, "status", lt_value_long(call->arena, reply->status));
    lt_record_add(call->arena, parts, "headers", headers_of(call->arena, reply));
    lt_record_add(call->arena, parts, "body", body);
    call->outputs = parts;
    struct lt_filling filling = lt_filling_of(call);
    struct lt_scope inputs = filling.scope;
    filling.scope = (struct lt_scope){&inputs, parts};
    return !http->result || lt_fill_record(&filling, "result", http->result, &call->outputs);
}

/* The gate would convert them too, but could not say that the request has been carried out. */
static bool fit_outputs(struct lt_call *call, const struct lt_limits *limits)
{
    struct lt_conversion conversion = {call->arena, &call->error, limits, LT_FROM_APP};
    return lt_convert(&conversion, call->method->outputs, call->outputs, NULL, &call->outputs);
}

static bool is_json_in_disguise(const struct body *body)
{
    struct lt_text text = lt_text_trim(lt_text_without_bom(body->bytes));
    return form_by_type(body) != LT_REPLY_JSON && (lt_text_starts_with(text, "{") || lt_text_starts_with(text, "["));
}

void lt_http_take_reply(struct lt_call *call, struct lt_outcome *outcome, const char *origin)
{
    const struct lt_http_method *http = call->method->settings;
    struct lt_wire *reply = &outcome->reply;
    bool is_refusal = !lt_status_is_success(reply->status) && !is_tolerated(http, reply->status);
    if (is_refusal)
        lt_status_explain(reply, origin, &call->error);
    const char *content_type = lt_wire_get(reply, "Content-Type");
    struct body body = {
        .arena = call->arena,
        .limits = call->method->component->environment->limits,
        .bytes = lt_buffer_finish(&reply->body, call->arena),
        .content_type = in_lower_case(call->arena, content_type ? content_type : ""),
        .charset = content_type ? lt_field_parameter(call->arena, content_type, "charset") : NULL,
    };
    if (!is_refusal) {
        const struct lt_value *value = read_body(&body, http->reply_form, &call->error);
        if (value && make_outputs(call, reply, value) && fit_outputs(call, body.limits))
            return;
        lt_error_recast(&call->error, LT_INVALID_OUTPUT);
        lt_error_locate(&call->error, "the reply of %s", origin);
        if (http->reply_form == LT_REPLY_BY_TYPE && is_json_in_disguise(&body))
            call->error.reason = lt_arena_format(
                call->arena, "%s; the body looks like JSON but its Content-Type is %s, so write `reply: json`",
                call->error.reason, content_type ? lt_quote(call->arena, lt_text_of(content_type)) : "missing");
    }
    call->outputs = NULL;
    call->effect = outcome->effect;
    call->retry_after = lt_status_retry_after(reply, lt_clock_now(call->method->component->environment->clock));
    lt_peer_set_detail(call, detail_of(&body, reply->status));
}
