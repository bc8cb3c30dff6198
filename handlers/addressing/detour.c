/* The way out of a reply or a fault for another endpoint: into the outbox, as its request leaves the inbox. */
#include "auth/rights.h"
#include "base/identity.h"
#include "handlers/addressing/parts.h"
#include "handlers/security/certificates.h"
#include "message/trace.h"

static void committed(struct lt_unit *unit)
{
    struct lt_exchange *exchange = unit->owner;
    bool is_on_disk = unit->outcome == LT_COMMITTED || lt_unit_error(unit, &exchange->error);
    lt_unit_free(unit);
    exchange->out.is_empty = is_on_disk;
    if (!is_on_disk)
        exchange->fault = (struct lt_fault){.element = exchange->fault.element, .action = exchange->fault.action};
    lt_exchange_resume(exchange, is_on_disk ? LT_NEXT : LT_FAULT);
}

static enum lt_move commit(const struct lt_elsewhere *elsewhere, struct lt_exchange *exchange, struct lt_unit *unit)
{
    if (exchange->kept)
        lt_inbox_finish(unit, exchange->kept);
    lt_store_submit(elsewhere->store, unit, exchange->loop, committed, exchange);
    return LT_SUSPEND;
}

enum lt_move lt_elsewhere_conclude(const struct lt_elsewhere *elsewhere, struct lt_exchange *exchange)
{
    return exchange->kept && exchange->unit ? commit(elsewhere, exchange, lt_unit_take(&exchange->unit)) : LT_NEXT;
}

/* A reliable request may come again, and then its reply is the same message: a UUID of version 8 (RFC 9562 §5.8). */
static const char *message_id_for(const struct lt_elsewhere *elsewhere, struct lt_arena *arena,
                                  const struct lt_addressing_properties *request, struct lt_text payload)
{
    if (!request->is_reliable || !request->message_id)
        return lt_arena_format(arena, "urn:uuid:%s", lt_uuid(arena, lt_clock_now(elsewhere->clock)));
    const char *digits =
        lt_digest(arena, lt_text_of(lt_arena_format(arena, "%s %s", lt_digest(arena, payload), request->message_id)));
    return lt_arena_format(arena, "urn:uuid:%.8s-%.4s-8%.3s-8%.3s-%.12s", digits, digits + 8, digits + 12, digits + 15,
                           digits + 18);
}

enum lt_move lt_elsewhere_send(const struct lt_elsewhere *elsewhere, struct lt_exchange *exchange,
                               const struct lt_addressing_properties *request, const struct lt_reference *destination,
                               const char *action)
{
    struct lt_arena *arena = exchange->arena;
    struct lt_outbound *out = &exchange->out;
    const struct lt_credentials *credentials = &exchange->credentials;
    struct lt_buffer blocks = {0};
    struct lt_xml_writer writer = {.out = &blocks};
    lt_addressing_add(&writer, request->version, "wsa:RelatesTo", request->message_id);
    lt_xml_add_markup(&writer, destination->parameters);
    lt_xml_add_markup(&writer, lt_buffer_text(&out->blocks));
    if (exchange->error.kind) {
        lt_buffer_free(&out->payload);
        lt_fault_write(&out->payload, exchange->soap, &exchange->error, &exchange->fault);
    }
    struct lt_outgoing message = {
        .url = destination->address,
        .soap = exchange->soap,
        .addressing_ns = request->version->ns,
        .action = action,
        .message_id = message_id_for(elsewhere, arena, request, lt_buffer_text(&out->payload)),
        .blocks = lt_buffer_text(&blocks),
        .payload = lt_buffer_text(&out->payload),
        .is_fault = exchange->error.kind != LT_NO_ERROR,
        .caller = elsewhere->host(elsewhere->server, exchange),
        .owner = lt_caller_as_owner(&exchange->caller),
        .service = exchange->service,
        .recipient = credentials->signer ? lt_certificate_der(arena, credentials->signer) : LT_TEXT(""),
        .confirmed = credentials->signature,
        .sequence = out->sequence,
        .number = out->number,
        .trace = lt_exchange_trace(exchange),
    };
    struct lt_unit *unit = lt_unit_take(&exchange->unit);
    lt_outbox_add(elsewhere->outbox, unit, &message);
    lt_buffer_free(&blocks);
    lt_buffer_free(&out->payload);
    out->wire.status = 0;
    return commit(elsewhere, exchange, unit);
}
