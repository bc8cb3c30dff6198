#include "base/identity.h"
#include "client/transport.h"
#include "handlers/addressing/parts.h"
#include "handlers/handlers.h"
#include "message/trace.h"

static const struct lt_reference back_channel = {0};

static bool understands(void *self, const struct lt_exchange *exchange, struct lt_name block)
{
    (void)self, (void)exchange;
    return lt_is_addressing_header(block);
}

struct lt_addressing_properties *lt_addressing_of(const struct lt_exchange *exchange)
{
    return lt_exchange_slot_of(exchange, LT_PHASE_ADDRESSING);
}

static const char *new_message_id(const struct lt_handler_settings *settings, struct lt_arena *arena)
{
    return lt_arena_format(arena, "urn:uuid:%s", lt_uuid(arena, lt_clock_now(settings->clock)));
}

/* A client's slot holds its request's MessageID. */
static enum lt_move address_request(const struct lt_handler_settings *settings, struct lt_exchange *exchange)
{
    const struct lt_addressing_version *version = lt_addressing_version_of(exchange->out.addressing_ns);
    if (!version)
        return LT_NEXT;
    if (!exchange->out.action || !*exchange->out.action)
        return lt_fault(exchange, LT_INVALID_INPUT, "WS-Addressing needs an action, and the operation has none");
    const char *given_id = exchange->out.message_id;
    const char *message_id = given_id ? given_id : new_message_id(settings, exchange->arena);
    *lt_exchange_slot(exchange) = (void *)message_id;
    struct lt_xml_writer writer = {.out = &exchange->out.blocks};
    lt_addressing_add(&writer, version, "wsa:Action", exchange->out.action);
    lt_addressing_add(&writer, version, "wsa:MessageID", message_id);
    lt_addressing_add(&writer, version, "wsa:To", exchange->out.wire.path);
    if (given_id)
        return LT_NEXT;
    lt_addressing_start(&writer, version, "wsa:ReplyTo");
    lt_xml_add_element(&writer, "wsa:Address", version->anonymous);
    lt_xml_end(&writer, "wsa:ReplyTo");
    return LT_NEXT;
}

static enum lt_move check_reply(struct lt_exchange *exchange, const struct lt_addressing_properties *reply)
{
    const char *message_id = *lt_exchange_slot(exchange);
    /* Core §3.2: a peer that could not read our MessageID relates its fault to an unspecified one. */
    if (message_id && reply->relates_to && !lt_same(reply->relates_to, message_id) &&
        !lt_text_ends_with(lt_text_of(reply->relates_to), "/unspecified"))
        return lt_fault(exchange, LT_MALFORMED, "the reply relates to %s, which is not the request's MessageID",
                        lt_quote(exchange->arena, lt_text_of(reply->relates_to)));
    exchange->in.action = reply->action;
    return LT_NEXT;
}

enum lt_move lt_addressing_fault(struct lt_exchange *exchange, const struct lt_addressing_properties *request)
{
    return lt_fault(exchange, LT_MALFORMED, "the WS-Addressing header %s %s", request->problem.header,
                    request->problem.reason);
}

/* ONVIF's events.wsdl gives an operation a soapAction that is its action without the ending `Request`. */
static bool agree(const char *of_http, const char *of_header)
{
    if (!of_header || !lt_text_starts_with(lt_text_of(of_header), of_http))
        return false;
    const char *ending = of_header + strlen(of_http);
    return !*ending || lt_same(ending, "Request");
}

static enum lt_move check_request(const struct lt_handler_settings *settings, struct lt_exchange *exchange,
                                  struct lt_addressing_properties *request)
{
    *lt_exchange_slot(exchange) = request;
    /* WS-MakeConnection §3.2: its whole purpose is its connection. */
    if (lt_is_make_connection(exchange))
        request->reply_to = request->fault_to = back_channel;
    const char *away = lt_way_to(request, &request->reply_to) == LT_AWAY   ? "ReplyTo"
                       : lt_way_to(request, &request->fault_to) == LT_AWAY ? "FaultTo"
                                                                           : NULL;
    if (away && !(settings->elsewhere && exchange->endpoint->is_soap))
        lt_addressing_refuse(request, away, "OnlyAnonymousAddressSupported",
                             "names another endpoint; this route answers on the request's connection only");
    /* SOAP Binding §2.4 and §4.2. */
    if (exchange->in.action && !agree(exchange->in.action, request->action))
        lt_addressing_refuse(request, "Action", "ActionMismatch", "differs from the action that HTTP gives");
    if (request->problem.code)
        return lt_addressing_fault(exchange, request);
    exchange->in.action = request->action;
    exchange->in.is_action_binding = true;
    return away ? lt_elsewhere_admit(settings->elsewhere, exchange, request) : LT_NEXT;
}

static enum lt_move read_headers(void *self, struct lt_exchange *exchange)
{
    const struct lt_handler_settings *settings = self;
    struct lt_addressing_properties *properties = lt_addressing_read(exchange->arena, &exchange->in.envelope);
    if (exchange->is_client)
        return properties ? check_reply(exchange, properties) : LT_NEXT;
    lt_trace_read_block(exchange);
    if (settings->elsewhere && lt_is_make_connection(exchange))
        lt_elsewhere_serve_fetch(settings->elsewhere, exchange);
    return properties ? check_request(settings, exchange, properties) : LT_NEXT;
}

static enum lt_move address_reply(const struct lt_handler_settings *settings, struct lt_exchange *exchange,
                                  const struct lt_addressing_properties *request,
                                  const struct lt_reference *destination, const char *action)
{
    const struct lt_addressing_version *version = request->version;
    enum lt_endpoint_way way = lt_way_to(request, destination);
    if (way == LT_AWAY)
        return lt_elsewhere_send(settings->elsewhere, exchange, request, destination, action);
    struct lt_xml_writer writer = {.out = &exchange->out.blocks};
    lt_addressing_add(&writer, version, "wsa:Action", action);
    lt_addressing_add(&writer, version, "wsa:MessageID", new_message_id(settings, exchange->arena));
    lt_addressing_add(&writer, version, "wsa:RelatesTo", exchange->out.is_acknowledgement ? NULL : request->message_id);
    lt_addressing_add(&writer, version, "wsa:To", version->needs_destination ? version->anonymous : NULL);
    lt_xml_add_markup(&writer, destination->parameters);
    exchange->out.is_empty |= way == LT_NOWHERE;
    return lt_elsewhere_conclude(settings->elsewhere, exchange);
}

static enum lt_move write_headers(void *self, struct lt_exchange *exchange)
{
    const struct lt_handler_settings *settings = self;
    const struct lt_outbound *out = &exchange->out;
    if (exchange->is_client && out->wire.path && lt_transport_of(out->wire.path) == &lt_udp_transport)
        lt_trace_write_block(&exchange->out);
    if (exchange->is_client)
        return address_request(settings, exchange);
    const struct lt_addressing_properties *request = *lt_exchange_slot(exchange);
    if (!request || out->is_empty || request->is_answer_addressed)
        return lt_elsewhere_conclude(settings->elsewhere, exchange);
    return address_reply(settings, exchange, request, out->is_acknowledgement ? &back_channel : &request->reply_to,
                         out->action);
}

/* SOAP Binding §6.4.1 and §6.4.4. SOAP 1.1 keeps its detail for faults of the Body, so there it is a header (§6.2). */
static void write_problem(struct lt_exchange *exchange, const struct lt_addressing_properties *request)
{
    struct lt_buffer detail = {0};
    struct lt_xml_writer writer = {.out = exchange->soap->has_subcodes ? &detail : &exchange->out.blocks};
    if (!exchange->soap->has_subcodes)
        lt_addressing_start(&writer, request->version, "wsa:FaultDetail");
    if (request->problem.header) {
        lt_addressing_add(&writer, request->version, "wsa:ProblemHeaderQName",
                          lt_arena_format(exchange->arena, "wsa:%s", request->problem.header));
    } else {
        lt_addressing_start(&writer, request->version, "wsa:ProblemAction");
        lt_xml_add_element(&writer, "wsa:Action", request->action);
        lt_xml_end(&writer, "wsa:ProblemAction");
    }
    if (!exchange->soap->has_subcodes)
        lt_xml_end(&writer, "wsa:FaultDetail");
    exchange->fault.detail = lt_buffer_finish(&detail, exchange->arena);
}

static void describe_problem(struct lt_exchange *exchange, const struct lt_addressing_properties *request)
{
    const struct lt_addressing_version *version = request->version;
    exchange->fault =
        (struct lt_fault){.subcodes = {{version->ns, request->problem.code}}, .action = version->fault_action};
    if (!version->has_problem_details)
        return;
    exchange->fault.subcodes[1] = (struct lt_name){version->ns, request->problem.subcode};
    write_problem(exchange, request);
}

/* What is no outcome of the request is for whoever sent it, and so is a fault for an address that was not accepted. */
static const struct lt_reference *destination_of_fault(const struct lt_exchange *exchange,
                                                       const struct lt_addressing_properties *request, bool was_read)
{
    const struct lt_reference *destination = lt_fault_destination(request);
    if (exchange->error.kind == LT_UNAVAILABLE || request->problem.code)
        return &back_channel;
    if (exchange->kept)
        return destination;
    bool is_open = lt_way_to(request, destination) != LT_AWAY ||
                   (request->is_admitted && !lt_same(exchange->error.code, "StillRunning"));
    return was_read && is_open ? destination : &back_channel;
}

static enum lt_move write_fault_headers(void *self, struct lt_exchange *exchange)
{
    struct lt_addressing_properties *request = *lt_exchange_slot(exchange);
    bool was_read = request != NULL;
    if (!was_read && !(request = lt_addressing_read(exchange->arena, &exchange->in.envelope)))
        return LT_NEXT;
    const struct lt_reference *destination = destination_of_fault(exchange, request, was_read);
    if (exchange->error.kind == LT_UNKNOWN_OPERATION)
        request->problem.code = "ActionNotSupported";
    if (was_read && request->problem.code)
        describe_problem(exchange, request);
    const char *action = exchange->fault.action;
    return address_reply(self, exchange, request, destination, action ? action : request->version->soap_fault_action);
}

struct lt_handler lt_addressing_handler(const struct lt_handler_settings *settings)
{
    return (struct lt_handler){
        .phase = LT_PHASE_ADDRESSING,
        .self = (void *)settings,
        .understands = understands,
        .on_inbound = read_headers,
        .on_outbound = write_headers,
        .on_fault = write_fault_headers,
    };
}
