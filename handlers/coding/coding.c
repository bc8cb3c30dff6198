/* The outermost handler: all others see plain XML or JSON, whatever form it has on the wire. */
#include "handlers/handlers.h"
#include "message/compression.h"
#include "message/infoset/infoset.h"

enum {
    LARGEST_ON_LOOP = 64 * 1024, /* of plain bytes */
    SMALLEST_COMPRESSED = 4096,
};

/* The media types of SOAP 1.1 and 1.2, in each form. */
static const struct form {
    const char *plain;
    const char *infoset;
} forms[] = {
    {"text/xml", "application/fastinfoset"},
    {"application/soap+xml", "application/soap+fastinfoset"},
};

struct coding {
    struct lt_work work;
    const struct lt_handler_settings *settings;
    struct lt_exchange *exchange;
    const char *encoding;       /* of the inbound body, or NULL */
    const struct form *arrived; /* as which it is Fast Infoset, or NULL */
    const struct lt_compression *compression;
    const struct form *leaves;
};

static const struct form *form_named(const char *content_type, bool is_infoset)
{
    struct lt_text type = lt_field_media_type(content_type);
    for (size_t i = 0; i < LT_COUNT(forms); i++)
        if (lt_text_is_any_case(type, is_infoset ? forms[i].infoset : forms[i].plain))
            return &forms[i];
    return NULL;
}

static void replace(struct lt_buffer *body, struct lt_buffer *by)
{
    lt_buffer_free(body);
    *body = *by;
    *by = (struct lt_buffer){0};
}

/* Its other parameters stay, such as SOAP 1.2's action. */
static void call_it_xml(struct lt_exchange *exchange, const struct form *form)
{
    const char *given = lt_wire_get(&exchange->in.wire, "Content-Type");
    for (size_t i = 0; i < exchange->in.wire.field_count; i++)
        if (exchange->in.wire.fields[i].value == given)
            exchange->in.wire.fields[i].value =
                lt_arena_format(exchange->arena, "%s; charset=utf-8%s", form->plain, given + strcspn(given, ";"));
}

/* After a failure the body is as it came. */
static bool decode(const struct coding *coding, const struct lt_limits *limits)
{
    struct lt_exchange *exchange = coding->exchange;
    struct lt_text body = lt_buffer_text(&exchange->in.wire.body);
    struct lt_buffer expanded = {0};
    struct lt_buffer xml = {0};
    bool is_sound =
        (!coding->encoding || lt_decompress(&expanded, body, coding->encoding, limits->envelope, &exchange->error)) &&
        (!coding->arrived ||
         lt_infoset_read(&xml, coding->encoding ? lt_buffer_text(&expanded) : body, limits, &exchange->error));
    struct lt_buffer *plain = coding->arrived ? &xml : &expanded;
    is_sound = is_sound && lt_count_growth(coding->settings, exchange, (int64_t)body.size,
                                           (int64_t)plain->size - (int64_t)body.size);
    if (is_sound)
        replace(&exchange->in.wire.body, plain);
    lt_buffer_free(&expanded);
    lt_buffer_free(&xml);
    return is_sound;
}

static void decode_whole(struct lt_work *work)
{
    const struct coding *coding = LT_CONTAINER(work, struct coding, work);
    decode(coding, coding->settings->limits);
}

/* False where it turns out to be too large for a loop. */
static bool decode_if_small(const struct coding *coding)
{
    struct lt_limits limits = *coding->settings->limits;
    if (coding->exchange->in.wire.body.size > LARGEST_ON_LOOP || limits.envelope <= LARGEST_ON_LOOP)
        return false;
    limits.envelope = LARGEST_ON_LOOP;
    if (decode(coding, &limits) || coding->exchange->error.kind != LT_LIMIT_EXCEEDED)
        return true;
    lt_error_clear(&coding->exchange->error);
    return false;
}

/* A server's transport handler makes the fault, as it does for a listener's error. */
static enum lt_move after_decoding(struct lt_exchange *exchange)
{
    return exchange->is_client && exchange->error.kind ? LT_FAULT : LT_NEXT;
}

static void resume_inbound(struct lt_work *work)
{
    struct lt_exchange *exchange = LT_CONTAINER(work, struct coding, work)->exchange;
    lt_exchange_resume(exchange, after_decoding(exchange));
}

/* A client's transport has decompressed already. */
static const char *encoding_of(const struct lt_exchange *exchange)
{
    const char *name = exchange->is_client ? NULL : lt_wire_get(&exchange->in.wire, "Content-Encoding");
    return name && *name && !lt_text_is_any_case(lt_text_of(name), "identity") ? name : NULL;
}

static enum lt_move receive(void *self, struct lt_exchange *exchange)
{
    if (exchange->error.kind || !exchange->in.wire.body.size)
        return LT_NEXT;
    struct coding wanted = {{decode_whole, resume_inbound, exchange->loop}, self, exchange, encoding_of(exchange)};
    if (exchange->soap || exchange->endpoint->is_soap || exchange->endpoint->takes_xml)
        wanted.arrived = form_named(lt_wire_get(&exchange->in.wire, "Content-Type"), true);
    if (!wanted.encoding && !wanted.arrived)
        return LT_NEXT;
    struct coding *coding = *lt_exchange_slot(exchange) = LT_NEW(exchange->arena, struct coding);
    *coding = wanted;
    if (coding->arrived)
        call_it_xml(exchange, coding->arrived);
    if (!coding->settings->pool) {
        decode_whole(&coding->work);
    } else if (!decode_if_small(coding)) {
        lt_pool_submit(coding->settings->pool, &coding->work);
        return LT_SUSPEND;
    }
    return after_decoding(exchange);
}

/* A reply that is past the parser's limits goes as XML. */
static void write_infoset(const struct coding *coding)
{
    struct lt_outbound *out = &coding->exchange->out;
    struct lt_error ignored = {.arena = coding->exchange->arena};
    xmlDoc *document = lt_xml_parse(
        &(struct lt_xml_source){lt_buffer_text(&out->wire.body), NULL, coding->settings->limits}, &ignored);
    if (!document)
        return;
    out->wire.body.size = 0;
    lt_infoset_write(&out->wire.body, document);
    out->content_type = coding->leaves->infoset;
    xmlFreeDoc(document);
}

static void encode(struct lt_work *work)
{
    const struct coding *coding = LT_CONTAINER(work, struct coding, work);
    struct lt_wire *wire = &coding->exchange->out.wire;
    if (coding->leaves)
        write_infoset(coding);
    if (coding->compression) {
        struct lt_buffer packed = {0};
        coding->compression->shrink(&packed, lt_buffer_text(&wire->body));
        replace(&wire->body, &packed);
        lt_wire_add(coding->exchange->arena, wire, "Content-Encoding", coding->compression->name);
    }
    lt_wire_add(coding->exchange->arena, wire, "Vary", "Accept, Accept-Encoding");
}

static void resume_outbound(struct lt_work *work)
{
    lt_exchange_resume(LT_CONTAINER(work, struct coding, work)->exchange, LT_NEXT);
}

/* A caller that names neither form gets the one that it used. */
static const struct form *infoset_for(struct lt_exchange *exchange)
{
    const struct coding *request = *lt_exchange_slot(exchange);
    const char *accepted = lt_wire_get(&exchange->in.wire, "Accept");
    const struct form *form =
        exchange->soap && (accepted || request) ? form_named(exchange->out.content_type, false) : NULL;
    if (!form)
        return NULL;
    int infoset = lt_field_weight(accepted, form->infoset);
    int plain = lt_field_weight(accepted, form->plain);
    return (infoset < 0 && plain < 0 ? request && request->arrived : infoset > 0 && infoset >= plain) ? form : NULL;
}

/* Another site's page could learn a reply's secrets from its compressed size (BREACH). */
static const struct lt_compression *compression_for(const struct lt_exchange *exchange)
{
    if (exchange->out.wire.body.size < SMALLEST_COMPRESSED || lt_wire_get(&exchange->out.wire, "Content-Encoding"))
        return NULL;
    struct lt_text type = lt_field_media_type(exchange->out.content_type);
    const char *site = lt_wire_get(&exchange->in.wire, "Sec-Fetch-Site");
    if ((site && !lt_same(site, "same-origin") && !lt_same(site, "none")) ||
        !(lt_text_starts_with(type, "text/") || lt_text_ends_with(type, "xml") || lt_text_ends_with(type, "json")))
        return NULL;
    return lt_compression_choose(lt_wire_get(&exchange->in.wire, "Accept-Encoding"));
}

/* The reply to a kept request takes no connection of its caller's, and one with blobs is not all in memory. */
static enum lt_move send_message(void *self, struct lt_exchange *exchange)
{
    const struct lt_handler_settings *settings = self;
    if (exchange->is_client || exchange->kept || !exchange->out.wire.body.size || exchange->out.wire.splices.count)
        return LT_NEXT;
    struct coding wanted = {{encode, resume_outbound, exchange->loop},
                            settings,
                            exchange,
                            .compression = compression_for(exchange),
                            .leaves = infoset_for(exchange)};
    if (!wanted.compression && !wanted.leaves)
        return LT_NEXT;
    if (!settings->pool || exchange->out.wire.body.size <= LARGEST_ON_LOOP) {
        encode(&wanted.work);
        return LT_NEXT;
    }
    struct coding *coding = LT_NEW(exchange->arena, struct coding);
    *coding = wanted;
    lt_pool_submit(settings->pool, &coding->work);
    return LT_SUSPEND;
}

struct lt_handler lt_coding_handler(const struct lt_handler_settings *settings)
{
    return (struct lt_handler){
        .phase = LT_PHASE_CODING,
        .self = (void *)settings,
        .on_inbound = receive,
        .on_outbound = send_message,
        .on_fault = send_message,
    };
}
