#include "handlers/handlers.h"
#include "message/trace.h"

static const char *media_type_of(struct lt_arena *arena, const char *content_type)
{
    struct lt_text type = lt_field_media_type(content_type);
    char *lower = lt_arena_copy(arena, type.data, type.size);
    for (char *at = lower; *at; at++)
        if (*at >= 'A' && *at <= 'Z')
            *at = (char)(*at - 'A' + 'a');
    return type.size ? lower : NULL;
}

/* SOAP 1.1 §6.1.1 wants quotes, which many clients leave out. */
static const char *action_of(struct lt_arena *arena, const struct lt_inbound *in, const char *content_type)
{
    const char *action = NULL;
    if (lt_same(in->media_type, lt_soap_12.media_type) || lt_is_packaged(in->packaging))
        action = lt_field_parameter(arena, content_type, "action");
    if (!action)
        action = lt_wire_get(&in->wire, "SOAPAction");
    struct lt_text text = lt_text_trim(lt_text_of(action ? action : ""));
    if (text.size >= 2 && text.data[0] == '"' && lt_text_ends_with(text, "\""))
        text = (struct lt_text){text.data + 1, text.size - 2};
    return text.size ? lt_text_copy(arena, text).data : NULL;
}

static bool can_hold_envelope(const char *media_type)
{
    return !media_type || lt_same(media_type, lt_soap_11.media_type) || lt_same(media_type, lt_soap_12.media_type) ||
           lt_same(media_type, "application/xml") || lt_same(media_type, LT_PACKAGE_TYPE);
}

static const struct lt_soap_version *suggested_version(const struct lt_inbound *in, const char *content_type)
{
    bool is_12 = content_type && lt_is_packaged(in->packaging) ? strcasestr(content_type, lt_soap_12.media_type) != NULL
                                                               : lt_same(in->media_type, lt_soap_12.media_type);
    return is_12 ? &lt_soap_12 : &lt_soap_11;
}

static enum lt_move receive(void *self, struct lt_exchange *exchange)
{
    (void)self;
    struct lt_inbound *in = &exchange->in;
    const char *content_type = lt_wire_get(&in->wire, "Content-Type");
    if (content_type) {
        in->media_type = media_type_of(exchange->arena, content_type);
        in->charset = lt_field_parameter(exchange->arena, content_type, "charset");
        in->packaging = lt_packaging_of(content_type);
    }
    if (!exchange->is_client)
        lt_trace_read_fields(exchange);
    /* Until an envelope says otherwise, a fault is in the version that the media type suggests. */
    if (!exchange->is_client && exchange->endpoint->is_soap)
        exchange->soap = suggested_version(in, content_type);
    if (exchange->error.kind)
        return LT_FAULT;
    if (!exchange->is_client && exchange->endpoint->takes_xml)
        in->action = action_of(exchange->arena, in, content_type);
    if (exchange->is_client || !exchange->soap)
        return LT_NEXT;
    if (!can_hold_envelope(in->media_type))
        return lt_fault(exchange, LT_UNSUPPORTED_MEDIA_TYPE,
                        "the Content-Type is %s; send SOAP 1.1 as text/xml, or SOAP 1.2 as application/soap+xml",
                        lt_quote(exchange->arena, lt_text_of(in->media_type)));
    in->action = action_of(exchange->arena, in, content_type);
    return LT_NEXT;
}

/* A quoted-string of RFC 9110 §5.6.4. */
static const char *quoted(struct lt_arena *arena, const char *text)
{
    struct lt_buffer out = {0};
    lt_buffer_add_byte(&out, '"');
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            lt_buffer_add_byte(&out, '\\');
        lt_buffer_add_byte(&out, *text);
    }
    lt_buffer_add_byte(&out, '"');
    return lt_buffer_finish(&out, arena).data;
}

static void name_action(struct lt_exchange *exchange)
{
    struct lt_outbound *out = &exchange->out;
    const char *action = out->action ? out->action : "";
    if (!exchange->soap->has_action_parameter)
        lt_wire_add(exchange->arena, &out->wire, "SOAPAction", quoted(exchange->arena, action));
    else if (*action)
        out->content_type =
            lt_arena_format(exchange->arena, "%s; action=%s", out->content_type, quoted(exchange->arena, action));
}

static enum lt_move send_message(void *self, struct lt_exchange *exchange)
{
    (void)self;
    if (exchange->is_client && exchange->soap)
        name_action(exchange);
    if (!exchange->is_client && !exchange->out.wire.status)
        exchange->out.wire.status = exchange->out.is_empty ? 202 : 200;
    return LT_NEXT;
}

static int status_of_fault(const struct lt_exchange *exchange)
{
    const struct lt_error *error = &exchange->error;
    if (exchange->out.is_empty)
        return 202;
    if (error->kind == LT_UNAVAILABLE)
        return 503;
    if (error->kind == LT_METHOD_NOT_ALLOWED)
        return 405;
    if (error->kind == LT_UNSUPPORTED_MEDIA_TYPE)
        return 415;
    if (exchange->soap)
        return lt_fault_is_senders(error) ? exchange->soap->sender_status : 500;
    if (error->kind == LT_NOT_FOUND || error->kind == LT_UNKNOWN_OPERATION)
        return 404;
    if (error->kind == LT_FORBIDDEN && exchange->endpoint->takes_frames)
        return 403;
    if (error->kind == LT_CONFLICT)
        return 409;
    return lt_error_blames_caller(error) ? 400 : 500;
}

static enum lt_move send_fault(void *self, struct lt_exchange *exchange)
{
    (void)self;
    struct lt_wire *wire = &exchange->out.wire;
    if (!wire->status)
        wire->status = status_of_fault(exchange);
    if (wire->status == 503)
        lt_wire_add(exchange->arena, wire, "Retry-After", "1");
    return LT_NEXT;
}

struct lt_handler lt_transport_handler(void)
{
    return (struct lt_handler){
        .phase = LT_PHASE_TRANSPORT,
        .on_inbound = receive,
        .on_outbound = send_message,
        .on_fault = send_fault,
    };
}
