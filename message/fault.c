#include "message/fault.h"

/* The codes that SOAP itself defines beside Sender and Receiver have the names of our errors. */
static bool has_own_code(const struct lt_error *error)
{
    return error->kind == LT_VERSION_MISMATCH || error->kind == LT_MUST_UNDERSTAND ||
           error->kind == LT_DATA_ENCODING_UNKNOWN;
}

bool lt_fault_is_senders(const struct lt_error *error)
{
    return lt_error_blames_caller(error) && !has_own_code(error);
}

/* The envelope's own names take its prefix. */
static void write_code(struct lt_xml_writer *writer, const char *element, struct lt_name code)
{
    lt_xml_start(writer, element);
    lt_xml_set(writer, "xmlns:code", code.ns);
    lt_xml_add_text(writer, code.ns ? LT_TEXT("code:") : LT_TEXT(LT_SOAP));
    lt_xml_add_text(writer, lt_text_of(code.local));
    lt_xml_end(writer, element);
}

static void write_subcodes(struct lt_xml_writer *writer, const struct lt_name *subcodes, size_t count)
{
    if (!count || !subcodes->local)
        return;
    lt_xml_start(writer, LT_SOAP "Subcode");
    write_code(writer, LT_SOAP "Value", *subcodes);
    write_subcodes(writer, subcodes + 1, count - 1);
    lt_xml_end(writer, LT_SOAP "Subcode");
}

/* SOAP 1.2 Part 1 §5.4.3 and SOAP 1.1 §4.4: a node that is not the ultimate receiver names itself. */
static void write_node(struct lt_xml_writer *writer, const char *element, const char *service)
{
    if (!service)
        return;
    lt_xml_start(writer, element);
    lt_xml_add_text(writer, LT_TEXT("urn:lather:service:"));
    lt_xml_add_text(writer, lt_text_of(service));
    lt_xml_end(writer, element);
}

static void write_detail(struct lt_xml_writer *writer, const char *element, const struct lt_error *error,
                         const struct lt_fault *fault)
{
    if (!fault->detail.size && !fault->element.local)
        return;
    lt_xml_start(writer, element);
    if (fault->detail.size) {
        lt_xml_add_markup(writer, fault->detail);
    } else {
        lt_xml_start(writer, fault->element.local);
        lt_xml_set(writer, "xmlns", fault->element.ns);
        lt_xml_add_element(writer, "code", error->code);
        lt_xml_add_element(writer, "reason", error->reason);
        lt_xml_add_element(writer, "job", fault->job);
        lt_xml_end(writer, fault->element.local);
    }
    lt_xml_end(writer, element);
}

void lt_fault_write(struct lt_buffer *out, const struct lt_soap_version *version, const struct lt_error *error,
                    const struct lt_fault *fault)
{
    if (fault->whole.size) {
        lt_buffer_add_text(out, fault->whole);
        return;
    }
    struct lt_name code = {.local = lt_error_blames_caller(error) ? version->sender_code : version->receiver_code};
    if (has_own_code(error))
        code.local = error->code;
    struct lt_xml_writer writer = {.out = out};
    lt_xml_start(&writer, LT_SOAP "Fault");
    if (version->has_subcodes) {
        lt_xml_start(&writer, LT_SOAP "Code");
        write_code(&writer, LT_SOAP "Value", code);
        write_subcodes(&writer, fault->subcodes, LT_COUNT(fault->subcodes));
        lt_xml_end(&writer, LT_SOAP "Code");
        lt_xml_start(&writer, LT_SOAP "Reason");
        lt_xml_start(&writer, LT_SOAP "Text");
        lt_xml_set(&writer, "xml:lang", "en");
        lt_xml_add_text(&writer, lt_text_of(error->reason));
        lt_xml_end(&writer, LT_SOAP "Text");
        lt_xml_end(&writer, LT_SOAP "Reason");
        write_node(&writer, LT_SOAP "Node", fault->node);
        write_detail(&writer, LT_SOAP "Detail", error, fault);
    } else {
        write_code(&writer, "faultcode", fault->subcodes[0].local ? fault->subcodes[0] : code);
        lt_xml_add_element(&writer, "faultstring", error->reason);
        write_node(&writer, "faultactor", fault->node);
        write_detail(&writer, "detail", error, fault);
    }
    lt_xml_end(&writer, LT_SOAP "Fault");
}

static void write_qname_element(struct lt_xml_writer *writer, const char *element, struct lt_name name)
{
    struct lt_buffer qname = {0};
    lt_buffer_format(&qname, "%s%s", name.ns ? "q:" : "", name.local);
    lt_xml_start(writer, element);
    lt_xml_set(writer, "qname", lt_buffer_string(&qname));
    lt_xml_set(writer, "xmlns:q", name.ns);
    lt_xml_end(writer, element);
    lt_buffer_free(&qname);
}

void lt_fault_write_not_understood(struct lt_buffer *out, struct lt_name block)
{
    write_qname_element(&(struct lt_xml_writer){.out = out}, LT_SOAP "NotUnderstood", block);
}

void lt_fault_write_upgrade(struct lt_buffer *out)
{
    struct lt_xml_writer writer = {.out = out};
    lt_xml_start(&writer, "upgrade:Upgrade");
    lt_xml_set(&writer, "xmlns:upgrade", lt_soap_12.ns);
    for (const struct lt_soap_version *const *version = lt_soap_versions; *version; version++)
        write_qname_element(&writer, "upgrade:SupportedEnvelope", (struct lt_name){(*version)->ns, "Envelope"});
    lt_xml_end(&writer, "upgrade:Upgrade");
}

static const char *code_in(struct lt_arena *arena, const xmlNode *element)
{
    const char *code = lt_xml_token(arena, element);
    return code && strchr(code, ':') ? strchr(code, ':') + 1 : code;
}

bool lt_fault_read(struct lt_arena *arena, const struct lt_envelope *envelope, struct lt_received_fault *fault)
{
    const xmlNode *element = envelope->payload;
    if (!lt_xml_is(element, envelope->version->ns, "Fault"))
        return false;
    /* Peers differ on whether the parts of a fault are qualified. */
    const xmlNode *code = lt_xml_any_child(element, "Code");
    *fault = (struct lt_received_fault){
        .code = code_in(arena, code ? lt_xml_any_child(code, "Value") : lt_xml_any_child(element, "faultcode")),
        .reason = lt_xml_token(arena, code ? lt_xml_any_child(lt_xml_any_child(element, "Reason"), "Text")
                                           : lt_xml_any_child(element, "faultstring")),
        .detail = lt_xml_any_child(element, code ? "Detail" : "detail"),
    };
    while ((code = lt_xml_any_child(code, "Subcode")))
        fault->subcode = code_in(arena, lt_xml_any_child(code, "Value"));
    fault->code = fault->code ? fault->code : "Fault";
    fault->reason = fault->reason ? fault->reason : "the fault gives no reason";
    return true;
}
