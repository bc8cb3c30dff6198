/* One HTTP request, and its whole reply. */
#include <ctype.h>

#include "base/clock.h"
#include "cli/shell/native.h"
#include "client/blocking.h"
#include "client/http/fields.h"
#include "client/http/status.h"
#include "components/javascript/values.h"

static bool read_fields(struct lt_native_call *call, const struct lt_value *headers, struct lt_request *request)
{
    struct lt_wire head = {0};
    for (size_t i = 0; headers && i < headers->record.count; i++) {
        const struct lt_member *header = &headers->record.members[i];
        if (!lt_field_check_name(header->name, call->error) ||
            !lt_field_check_value(header->name, header->value->text, call->error))
            return false;
        lt_wire_add(call->arena, &head, header->name, header->value->text.data);
    }
    request->fields = head.fields;
    request->field_count = head.field_count;
    return true;
}

static const struct lt_value *describe(struct lt_arena *arena, const struct lt_wire *reply)
{
    struct lt_value *headers = lt_record_new(arena);
    for (size_t i = 0; i < reply->field_count; i++) {
        char *name = lt_arena_string(arena, reply->fields[i].name);
        for (char *letter = name; *letter; letter++)
            *letter = (char)tolower((unsigned char)*letter);
        if (lt_is_utf8(lt_text_of(reply->fields[i].value)))
            lt_record_set(arena, headers, name, lt_value_string(arena, reply->fields[i].value));
    }
    return headers;
}

static bool send_request(struct lt_native_call *call)
{
    const struct lt_value *given = lt_native_value(call, 0, NULL);
    const struct lt_value *body = lt_record_get(given, "body");
    int64_t deadline = lt_native_deadline(call, 1);
    struct lt_http_call http = {.outcome.error.arena = call->arena};
    http.request = (struct lt_request){
        .access = lt_native_access(call->shell, lt_record_get(given, "login")),
        .method = lt_record_string(given, "method"),
        .url = lt_record_string(given, "url"),
        .content_type = lt_record_string(given, "type"),
        .body = body ? body->text : LT_TEXT(""),
        .may_change_host = true,
    };
    http.request.is_idempotent = lt_same(http.request.method, "GET");
    http.request.timeout = deadline == INT64_MAX ? 0 : deadline - lt_steady_now() + 1;
    if (!lt_is_http_token(http.request.method))
        return lt_fail(call->error, LT_INVALID_INPUT, "a method is one word, such as PUT");
    if (!read_fields(call, lt_record_get(given, "headers"), &http.request))
        return false;
    lt_blocking_send(call->shell->client, &http);
    struct lt_wire *reply = &http.outcome.reply;
    if (reply->status && !lt_status_is_success(reply->status))
        lt_status_explain(reply, http.origin, &http.outcome.error);
    struct lt_text bytes = lt_buffer_finish(&reply->body, call->arena);
    if (!reply->status) {
        lt_error_copy(call->error, &http.outcome.error);
        return false;
    }
    struct lt_value *result = lt_record_new(call->arena);
    lt_record_add(call->arena, result, "status", lt_value_long(call->arena, reply->status));
    lt_record_add(call->arena, result, "headers", describe(call->arena, reply));
    lt_record_add_string(call->arena, result, "refusal", http.outcome.error.reason);
    lt_javascript_push(call->context, call->arena, result);
    lt_native_push_bytes(call, bytes);
    duk_put_prop_literal(call->context, -2, "body");
    return true;
}

const struct lt_native lt_http_natives[] = {{"http", 2, send_request}, {0}};
