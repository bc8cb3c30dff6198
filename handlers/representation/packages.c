#include "handlers/representation/packages.h"

#include "message/mime/intake.h"
#include "message/mime/references.h"
#include "message/mime/writer.h"
#include "message/policy.h"

/* SOAP 1.2's action may stand in the root's type, or in the one which that or `start-info` quotes. */
static void read_root_type(struct lt_exchange *exchange, const char *type)
{
    struct lt_arena *arena = exchange->arena;
    struct lt_inbound *in = &exchange->in;
    const char *fields[] = {type, lt_field_parameter(arena, type, "type"),
                            lt_field_parameter(arena, lt_wire_get(&in->wire, "Content-Type"), "start-info")};
    in->media_type = strcasestr(type, lt_soap_12.media_type) ? lt_soap_12.media_type : lt_soap_11.media_type;
    in->charset = lt_field_parameter(arena, type, "charset");
    for (size_t i = 0; i < LT_COUNT(fields) && !in->action && !exchange->is_client; i++) {
        const char *action = fields[i] ? lt_field_parameter(arena, fields[i], "action") : NULL;
        in->action = action && *action ? action : NULL;
    }
}

struct lt_package *lt_inbound_unpack(struct lt_exchange *exchange, const struct lt_limits *limits)
{
    struct lt_wire *wire = &exchange->in.wire;
    struct lt_package *package =
        wire->intake ? lt_intake_take(wire->intake) : lt_package_new(lt_wire_get(wire, "Content-Type"), limits);
    lt_package_feed(package, lt_buffer_text(&wire->body));
    if (!lt_package_finish(package)) {
        lt_error_copy(&exchange->error, &package->error);
        lt_package_free(package);
        return NULL;
    }
    if (exchange->endpoint->relays && !wire->intake)
        exchange->in.package = wire->body;
    else
        lt_buffer_free(&wire->body);
    wire->body = package->root->bytes;
    package->root->bytes = (struct lt_buffer){0};
    read_root_type(exchange, package->root->type ? package->root->type : "");
    return package;
}

static bool must_be_protected(const struct lt_exchange *exchange)
{
    return exchange->policy && exchange->policy->requirements & (LT_REQUIRE_SIGNATURE | LT_REQUIRE_ENCRYPTION);
}

static bool take_loose(struct lt_exchange *exchange, struct lt_resolution *resolution)
{
    const struct lt_value *loose = lt_loose_attachments(resolution);
    if (!loose || !loose->list.count)
        return loose != NULL;
    exchange->in.attachments = loose;
    return !must_be_protected(exchange) ||
           lt_fail(&exchange->error, LT_MALFORMED,
                   "an attachment that the envelope does not refer to is neither signed nor encrypted; secure the "
                   "envelope with its content as base64, and then make the package");
}

/* Ciphertext is decrypted in memory, and a fault is read as text. */
static const xmlNode *blob_scope(const struct lt_exchange *exchange)
{
    if (!exchange->in.document || !exchange->endpoint->takes_blobs)
        return NULL;
    const xmlNode *root = xmlDocGetRootElement(exchange->in.document);
    const xmlNode *body = lt_xml_child(root, lt_xml_ns(root), "Body");
    return body && !lt_xml_any_child(body, "EncryptedData") && !lt_xml_child(body, lt_xml_ns(root), "Fault") ? body
                                                                                                             : NULL;
}

/* Each further reference to an attachment makes a copy of it. */
static bool count_copies(const struct lt_handler_settings *settings, struct lt_exchange *exchange,
                         const struct lt_resolution *resolution)
{
    const struct lt_package *package = resolution->package;
    int64_t arrived = package->other_bytes;
    for (size_t i = 0; i < package->count; i++)
        arrived += package->attachments[i]->size;
    return lt_count_growth(settings, exchange, arrived, package->limits->envelope - resolution->room - arrived);
}

bool lt_inbound_attach(const struct lt_handler_settings *settings, struct lt_exchange *exchange,
                       struct lt_package *package)
{
    struct lt_inbound *in = &exchange->in;
    struct lt_resolution resolution = {package, in->packaging, package->limits->envelope - package->root->size,
                                       &exchange->error, blob_scope(exchange)};
    bool is_whole = in->document && lt_references_resolve(&resolution, xmlDocGetRootElement(in->document)) &&
                    ((exchange->is_client && !exchange->endpoint->relays) || take_loose(exchange, &resolution)) &&
                    count_copies(settings, exchange, &resolution);
    lt_package_free(package);
    return is_whole;
}

void lt_outbound_pack(struct lt_exchange *exchange)
{
    struct lt_outbound *out = &exchange->out;
    enum lt_packaging packaging =
        exchange->is_client
            ? out->packaging
            : lt_packaging_of_reply(exchange->arena, exchange->in.packaging, lt_wire_get(&exchange->in.wire, "Accept"));
    /* A datagram has no Content-Type that could name a boundary. */
    if (!lt_is_packaged(packaging) || exchange->is_lossy) {
        lt_splices_find(exchange->arena, &out->wire.splices, lt_buffer_text(&out->wire.body));
        return;
    }
    struct lt_packing packing = {exchange->arena, packaging, exchange->soap, out->binaries};
    lt_package_write(&packing, &out->wire);
    out->content_type = packing.content_type;
    out->root = packing.root;
    lt_wire_add(exchange->arena, &out->wire, "MIME-Version", "1.0");
}
