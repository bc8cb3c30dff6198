#include <pthread.h>

#include "base/form.h"
#include "base/json.h"
#include "handlers/handlers.h"
#include "handlers/representation/packages.h"
#include "message/mime/intake.h"
#include "message/policy.h"

#define JSON_TYPE "application/json"

enum {
    LARGEST_READ_ON_LOOP = 256 * 1024
};

struct large_read {
    struct lt_work work;
    const struct lt_handler_settings *settings;
    struct lt_exchange *exchange;
    bool has_succeeded;
};

static pthread_key_t parser_key;

static void free_parser(void *parser)
{
    lt_xml_parser_free(parser);
}

static void create_parser_key(void)
{
    pthread_key_create(&parser_key, free_parser);
}

static struct lt_xml_parser *parser_of_this_loop(void)
{
    struct lt_xml_parser *parser = pthread_getspecific(parser_key);
    if (!parser) {
        parser = lt_xml_parser_new();
        pthread_setspecific(parser_key, parser);
    }
    return parser;
}

/* SOAP 1.2 Part 1 §5.1.1 and §5.4.6. */
static bool check_encoding_style(struct lt_exchange *exchange)
{
    const struct lt_envelope *envelope = &exchange->in.envelope;
    if (!envelope->payload || !exchange->soap->is_strict || exchange->endpoint->relays)
        return true;
    const char *style = lt_xml_attribute(envelope->payload, exchange->soap->ns, "encodingStyle");
    if (!style || !*style || lt_same(style, "http://www.w3.org/2003/05/soap-encoding") ||
        lt_same(style, "http://schemas.xmlsoap.org/soap/encoding/") ||
        lt_same(style, "http://www.w3.org/2003/05/soap-envelope/encoding/none"))
        return true;
    return lt_fail(&exchange->error, LT_DATA_ENCODING_UNKNOWN, "the encodingStyle %s is unknown; send literal XML",
                   lt_quote(exchange->arena, lt_text_of(style)));
}

static bool is_envelope(const xmlNode *root)
{
    return lt_xml_is(root, lt_soap_11.ns, "Envelope") || lt_xml_is(root, lt_soap_12.ns, "Envelope");
}

static bool parse(const struct lt_handler_settings *settings, struct lt_exchange *exchange,
                  struct lt_xml_parser *parser)
{
    struct lt_inbound *in = &exchange->in;
    struct lt_package *package = NULL;
    if (lt_is_packaged(in->packaging) && !(package = lt_inbound_unpack(exchange, settings->limits)))
        return false;
    struct lt_xml_source source = {lt_buffer_text(&in->wire.body), in->charset, settings->limits, parser};
    /* Attachments, decryption and passing a message on all change its tree. */
    bool will_change =
        package || lt_policy_has_keys(exchange->policy) || exchange->endpoint->changes_tree || exchange->is_client;
    xmlDoc *(*read)(const struct lt_xml_source *, struct lt_error *) = will_change ? lt_xml_parse : lt_xml_parse_packed;
    in->document = read(&source, &exchange->error);
    if (exchange->error.kind == LT_MALFORMED && exchange->endpoint->mend &&
        exchange->endpoint->mend(exchange, settings->limits)) {
        lt_error_clear(&exchange->error);
        source.bytes = lt_buffer_text(&in->wire.body);
        in->document = read(&source, &exchange->error);
    }
    return package ? lt_inbound_attach(settings, exchange, package) : in->document != NULL;
}

static bool read_xml(const struct lt_handler_settings *settings, struct lt_exchange *exchange,
                     struct lt_xml_parser *parser)
{
    struct lt_inbound *in = &exchange->in;
    if (!parse(settings, exchange, parser))
        return false;
    if (!exchange->soap && !is_envelope(xmlDocGetRootElement(in->document)))
        return true;
    bool is_sound = lt_envelope_read(exchange->arena, xmlDocGetRootElement(in->document), settings->roles,
                                     &in->envelope, &exchange->error);
    if (in->envelope.version)
        exchange->soap = in->envelope.version;
    return is_sound && lt_exchange_check_understanding(exchange) && check_encoding_style(exchange);
}

static bool read_value(const struct lt_handler_settings *settings, struct lt_exchange *exchange)
{
    struct lt_inbound *in = &exchange->in;
    struct lt_text body = lt_buffer_text(&in->wire.body);
    const char *type = in->media_type ? in->media_type : JSON_TYPE;
    /* `curl --data` calls everything a form. */
    bool may_be_json = lt_text_starts_with(lt_text_trim(lt_text_without_bom(body)), "{");
    in->is_form = lt_same(type, "application/x-www-form-urlencoded") && !may_be_json;
    if (in->is_form) {
        struct lt_value *form = lt_record_new(exchange->arena);
        in->value = form;
        return lt_form_read(exchange->arena, form, body, settings->limits, &exchange->error);
    }
    if (!lt_same(type, JSON_TYPE) && !lt_text_ends_with(lt_text_of(type), "+json") &&
        !lt_same(type, "application/x-www-form-urlencoded"))
        return lt_fail(&exchange->error, LT_UNSUPPORTED_MEDIA_TYPE,
                       "the Content-Type is %s; this route takes %s" JSON_TYPE " or application/x-www-form-urlencoded",
                       lt_quote(exchange->arena, lt_text_of(type)),
                       exchange->endpoint->takes_xml ? "application/xml, " : "");
    in->value = lt_json_read(exchange->arena, body, settings->limits, &exchange->error);
    return in->value != NULL;
}

/* No JSON and no form begins with `<`, whatever `curl --data` calls it. */
static bool is_xml(const struct lt_inbound *in)
{
    struct lt_text type = lt_text_of(in->media_type ? in->media_type : "");
    return lt_is_packaged(in->packaging) || lt_text_ends_with(type, "/xml") || lt_text_ends_with(type, "+xml") ||
           (!lt_text_ends_with(type, "json") &&
            lt_text_starts_with(lt_text_trim(lt_text_without_bom(lt_buffer_text(&in->wire.body))), "<"));
}

static bool read_body(const struct lt_handler_settings *settings, struct lt_exchange *exchange,
                      struct lt_xml_parser *parser)
{
    if (exchange->soap || (exchange->endpoint->takes_xml && is_xml(&exchange->in)))
        return read_xml(settings, exchange, parser);
    return read_value(settings, exchange);
}

static void read_large(struct lt_work *work)
{
    struct large_read *read = LT_CONTAINER(work, struct large_read, work);
    read->has_succeeded = read_body(read->settings, read->exchange, NULL);
}

static void resume_after_large(struct lt_work *work)
{
    struct large_read *read = LT_CONTAINER(work, struct large_read, work);
    lt_exchange_resume(read->exchange, read->has_succeeded ? LT_NEXT : LT_FAULT);
}

static void submit_to_spool(void *read)
{
    lt_spool_submit(&((struct large_read *)read)->work);
}

/* Waiting for the disk takes no thread from the parsers. */
static enum lt_move read_spooled(const struct lt_handler_settings *settings, struct lt_exchange *exchange)
{
    struct large_read *read = LT_NEW(exchange->arena, struct large_read);
    *read = (struct large_read){{read_large, resume_after_large, exchange->loop}, settings, exchange};
    lt_intake_listen(exchange->in.wire.intake, submit_to_spool, read);
    if (!lt_intake_is_busy(exchange->in.wire.intake))
        submit_to_spool(read);
    return LT_SUSPEND;
}

static enum lt_move read_message(void *self, struct lt_exchange *exchange)
{
    const struct lt_handler_settings *settings = self;
    size_t size = exchange->in.wire.body.size;
    if (exchange->in.wire.intake)
        return read_spooled(settings, exchange);
    if (exchange->endpoint->takes_frames || (!size && (exchange->is_client || !exchange->soap)))
        return LT_NEXT;
    /* A document that is to be verified or decrypted moves to the pool, so it shares nothing with the loop's parser. */
    struct lt_xml_parser *parser = lt_policy_has_keys(exchange->policy) ? NULL : parser_of_this_loop();
    if (!settings->pool || (size <= LARGEST_READ_ON_LOOP && !lt_is_packaged(exchange->in.packaging)))
        return read_body(settings, exchange, parser) ? LT_NEXT : LT_FAULT;
    struct large_read *read = LT_NEW(exchange->arena, struct large_read);
    *read = (struct large_read){{read_large, resume_after_large, exchange->loop}, settings, exchange};
    lt_pool_submit(settings->pool, &read->work);
    return LT_SUSPEND;
}

static enum lt_move write_message(void *self, struct lt_exchange *exchange)
{
    (void)self;
    struct lt_outbound *out = &exchange->out;
    if (out->is_empty) {
        lt_buffer_free(&out->wire.body);
        out->content_type = NULL;
    } else if (exchange->soap && !out->is_relayed) {
        if (!out->is_sealed)
            lt_envelope_write(&out->wire.body, exchange->soap, lt_buffer_text(&out->blocks),
                              lt_buffer_text(&out->payload));
        out->content_type = exchange->soap->content_type;
        lt_outbound_pack(exchange);
    } else if (out->value) {
        lt_json_write(&out->wire.body, out->value);
        lt_buffer_add_byte(&out->wire.body, '\n');
        out->content_type = JSON_TYPE;
        lt_splices_find(exchange->arena, &out->wire.splices, lt_buffer_text(&out->wire.body));
    }
    if (out->wire.splices.count && exchange->root)
        return lt_fault(exchange, LT_INVALID_OUTPUT,
                        "the reply has bytes past limits.envelope, which only HTTP carries");
    return LT_NEXT;
}

static const struct lt_value *fault_value(const struct lt_exchange *exchange)
{
    struct lt_arena *arena = exchange->arena;
    struct lt_value *fault = lt_record_new(arena);
    lt_record_add(arena, fault, "code", lt_value_string(arena, exchange->error.code));
    lt_record_add(arena, fault, "reason", lt_value_string(arena, exchange->error.reason));
    if (exchange->fault.job)
        lt_record_add(arena, fault, "job", lt_value_string(arena, exchange->fault.job));
    lt_record_add(arena, fault, "detail", exchange->fault.value);
    struct lt_value *reply = lt_record_new(arena);
    lt_record_add(arena, reply, "fault", fault);
    return reply;
}

static enum lt_move write_fault(void *self, struct lt_exchange *exchange)
{
    struct lt_outbound *out = &exchange->out;
    if (out->is_sealed)
        return write_message(self, exchange);
    out->binaries = (struct lt_binaries){0};
    out->wire.splices = (struct lt_splices){0};
    lt_buffer_free(&out->payload);
    lt_buffer_free(&out->wire.body);
    if (exchange->soap)
        lt_fault_write(&out->payload, exchange->soap, &exchange->error, &exchange->fault);
    else
        out->value = fault_value(exchange);
    if (exchange->error.kind == LT_VERSION_MISMATCH)
        lt_fault_write_upgrade(&out->blocks);
    return write_message(self, exchange);
}

struct lt_handler lt_representation_handler(const struct lt_handler_settings *settings)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_parser_key);
    return (struct lt_handler){
        .phase = LT_PHASE_REPRESENTATION,
        .self = (void *)settings,
        .on_inbound = read_message,
        .on_outbound = write_message,
        .on_fault = write_fault,
    };
}
