/* One direct call: the head of its request, and the reading of its reply. */
#include <stdlib.h>

#include "client/direct/line.h"
#include "client/http/fields.h"
#include "client/http/proxy.h"

static void finish(struct lt_direct_call *call, bool may_be_kept)
{
    struct lt_round_trip *trip = call->trip;
    lt_direct_line_release(call, may_be_kept);
    lt_buffer_free(&call->head);
    lt_buffer_free(&call->field);
    trip->outcome->effect = call->has_left ? LT_OUTCOME_UNKNOWN : LT_NOT_SENT;
    if (!trip->outcome->error.kind)
        trip->outcome->reply.status = (int)call->parser.status_code;
    trip->done(trip);
}

void lt_direct_call_lose(struct lt_direct_call *call, const char *complaint)
{
    struct lt_error *error = &call->trip->outcome->error;
    if (call->has_left)
        lt_error_set(error, LT_COMPONENT_FAILED, "no whole answer came from %s: %s", call->trip->url.origin, complaint);
    else
        lt_error_set(error, LT_UNAVAILABLE, "cannot reach %s: %s", call->trip->url.origin, complaint);
    finish(call, false);
}

static int refuse(const struct lt_direct_call *call, const char *excess)
{
    lt_error_set(&call->trip->outcome->error, LT_INVALID_OUTPUT, "%s answered with %s", call->trip->url.origin, excess);
    return -1;
}

static void keep_field(struct lt_direct_call *call)
{
    struct lt_outcome *outcome = call->trip->outcome;
    struct lt_arena *arena = outcome->error.arena;
    struct lt_text field = lt_buffer_text(&call->field);
    if (call->is_in_value && !call->has_head) {
        const char *name = lt_arena_copy(arena, field.data, call->name_size);
        call->is_doubtful |= !lt_is_http_token(name);
        lt_wire_add(arena, &outcome->reply, name,
                    lt_text_copy(arena, lt_text_trim(lt_text_from(field, call->name_size))).data);
    }
    call->field.size = 0;
    call->is_in_value = false;
}

static int take_head(struct lt_direct_call *call, const char *bytes, size_t size)
{
    call->head_size += (int64_t)size;
    lt_buffer_add(&call->field, bytes, size);
    const char *excess = lt_head_excess(call->trip->outcome->error.arena, call->trip->request, call->head_size);
    return excess ? refuse(call, excess) : 0;
}

static int on_name(http_parser *parser, const char *bytes, size_t size)
{
    struct lt_direct_call *call = parser->data;
    if (call->is_in_value)
        keep_field(call);
    call->name_size = call->field.size + size;
    return take_head(call, bytes, size);
}

static int on_value(http_parser *parser, const char *bytes, size_t size)
{
    struct lt_direct_call *call = parser->data;
    call->is_in_value = true;
    return take_head(call, bytes, size);
}

/* Its results are http-parser's: 1 says that no body follows. */
static int on_head(http_parser *parser)
{
    struct lt_direct_call *call = parser->data;
    keep_field(call);
    call->has_head = parser->status_code >= HTTP_STATUS_OK;
    if (!call->has_head)
        call->trip->outcome->reply = (struct lt_wire){0};
    return !call->has_head || parser->status_code == HTTP_STATUS_NO_CONTENT ||
           parser->status_code == HTTP_STATUS_NOT_MODIFIED;
}

static int on_body(http_parser *parser, const char *bytes, size_t size)
{
    struct lt_direct_call *call = parser->data;
    struct lt_error *error = &call->trip->outcome->error;
    struct lt_buffer *body = &call->trip->outcome->reply.body;
    const char *excess = lt_reply_excess(error->arena, call->trip->request, body->size + size);
    if (excess)
        return refuse(call, excess);
    lt_buffer_add(body, bytes, size);
    return 0;
}

static int on_end(http_parser *parser)
{
    struct lt_direct_call *call = parser->data;
    call->is_whole = call->has_head;
    if (call->is_whole)
        http_parser_pause(parser, 1);
    return 0;
}

void lt_direct_call_read(struct lt_direct_call *call, struct lt_text bytes)
{
    static const http_parser_settings settings = {
        .on_header_field = on_name,
        .on_header_value = on_value,
        .on_headers_complete = on_head,
        .on_body = on_body,
        .on_message_complete = on_end,
    };
    size_t read = http_parser_execute(&call->parser, &settings, bytes.data, bytes.size);
    if (call->is_whole)
        finish(call, !call->is_doubtful && bytes.size && read == bytes.size && http_should_keep_alive(&call->parser));
    else if (call->trip->outcome->error.kind)
        finish(call, false);
    else if (!bytes.size)
        lt_direct_call_lose(call, "it closed the connection");
    else if (call->parser.http_errno || read < bytes.size)
        lt_direct_call_lose(call, "what it sent is not HTTP");
}

static void add_field(struct lt_buffer *head, const char *name, const char *value)
{
    lt_buffer_add_string(head, name);
    lt_buffer_add_string(head, ": ");
    lt_buffer_add_string(head, value);
    lt_buffer_add_string(head, "\r\n");
}

static bool start(struct lt_round_trip *trip)
{
    const struct lt_request *request = trip->request;
    struct lt_wire chosen = {0};
    if (!lt_fields_without_curl(request, &chosen, &trip->outcome->error))
        return false;
    struct lt_direct_call *call = trip->state = LT_NEW(trip->outcome->error.arena, struct lt_direct_call);
    call->trip = trip;
    http_parser_init(&call->parser, HTTP_RESPONSE);
    call->parser.data = call;

    struct lt_buffer *head = &call->head;
    lt_buffer_add_string(head, "POST ");
    lt_buffer_add_string(head, trip->url.target);
    lt_buffer_add_string(head, " HTTP/1.1\r\n");
    add_field(head, "Host", trip->url.origin + strlen("http://"));
    for (size_t i = 0; i < chosen.field_count; i++)
        add_field(head, chosen.fields[i].name, chosen.fields[i].value);
    add_field(head, "Accept-Encoding", "identity");
    lt_buffer_add_string(head, "Content-Length: ");
    lt_buffer_add_integer(head, (int64_t)request->body.size);
    lt_buffer_add_string(head, "\r\n\r\n");
    lt_direct_line_carry(call);
    return true;
}

static void cancel(struct lt_round_trip *trip)
{
    lt_error_set(&trip->outcome->error, LT_CANCELLED, "the call to %s was cancelled", trip->url.origin);
    finish(trip->state, false);
}

const struct lt_transport lt_direct_transport = {"http", 80, .is_http = true, .start = start, .cancel = cancel};

bool lt_goes_directly(const struct lt_request *request)
{
    const struct lt_url *url = request->next_hop;
    if (!url || url->transport != &lt_http_transport || request->access.login == LT_LOGIN_DIGEST ||
        request->splices.count || strchr(request->url, '@'))
        return false;
    const struct lt_proxy *proxy = lt_proxy_choose(request, url);
    return proxy ? !proxy->url : !getenv("http_proxy") && !getenv("all_proxy") && !getenv("ALL_PROXY");
}
