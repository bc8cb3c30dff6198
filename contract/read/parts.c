/* Reads the parts of a bound message, and gives its body and its headers an element each (WSDL 1.1 §3.5 to §3.7). */
#include "contract/read/reading.h"

#define NS_WSDL_MIME "http://schemas.xmlsoap.org/wsdl/mime/"

static void read_part(struct lt_wsdl_reading *reading, struct lt_site site, const xmlNode *header,
                      struct lt_bound_message *message)
{
    struct lt_part *part = LT_PUSH(reading->arena, message->parts, message->part_count);
    *part = (struct lt_part){.name = lt_reading_require(reading, site, "name"), .is_header = header != NULL};
    bool has_type = lt_site_get(site, "type") != NULL;
    const char *reference = lt_site_get(site, has_type ? "type" : "element");
    /* WSDLs that are written by hand often say the one and mean the other. */
    struct lt_definition *meant =
        reference ? lt_reading_look_up(reading, site, has_type ? LT_SYMBOL_TYPE : LT_SYMBOL_ELEMENT, reference) : NULL;
    if (reference && !meant &&
        lt_reading_look_up(reading, site, has_type ? LT_SYMBOL_ELEMENT : LT_SYMBOL_TYPE, reference))
        has_type = !has_type;
    const struct lt_type_draft *draft = has_type ? lt_read_type_of(reading, site, reference) : NULL;
    if (draft)
        part->type = draft->type;
    else if (!has_type)
        part->element = lt_read_global_element(
            reading, meant ? meant : lt_reading_find(reading, site, LT_SYMBOL_ELEMENT, reference));
    const char *ns = draft && header ? lt_xml_attribute(header, NULL, "namespace") : NULL;
    if (draft && header)
        part->ns = ns && *ns ? lt_arena_string(reading->arena, ns) : site.document->ns;
}

/* Whether the MIME binding puts the part beside the envelope. `bound` is what holds the soap:body, or NULL. */
static bool is_attachment(struct lt_wsdl_reading *reading, struct lt_site site, const xmlNode *bound, const char *name)
{
    if (!bound || !lt_xml_is(bound, NS_WSDL_MIME, "part"))
        return false;
    LT_EACH_ELEMENT (part, bound->parent) {
        const xmlNode *content = lt_xml_child(part, NS_WSDL_MIME, "content");
        if (!lt_reading_spend(reading, site, 1) || (content && lt_same(lt_xml_attribute(content, NULL, "part"), name)))
            return true;
    }
    return false;
}

/* Adds the parts that `names` lists, or with NULL all, of the message that the site refers to. A part that is marked
 * as taken by a header of `bound` is passed over. */
static void read_parts(struct lt_wsdl_reading *reading, struct lt_site site, const char *names, const xmlNode *header,
                       const xmlNode *bound, struct lt_bound_message *message)
{
    const struct lt_definition *found = lt_reading_find(reading, site, LT_SYMBOL_MESSAGE, lt_site_get(site, "message"));
    if (!found)
        return;
    LT_EACH_ELEMENT (part, found->site.node) {
        const char *name = lt_xml_attribute(part, NULL, "name");
        if (!lt_reading_spend(reading, site, 1) || !lt_xml_is(part, LT_NS_WSDL, "part") ||
            (names && !lt_is_listed(names, name)))
            continue;
        struct lt_symbol taken = {LT_SYMBOL_MESSAGE, {found->name.local, name ? name : ""}, bound};
        if (!header && !names && is_attachment(reading, site, bound, name))
            continue;
        if (header)
            lt_names_add(reading->definitions, taken, part);
        if (header || names || !bound || lt_names_find(reading->definitions, taken) != part)
            read_part(reading, lt_site_at(found->site, part), header, message);
    }
}

static bool is_encoded(const xmlNode *extension)
{
    return extension && lt_same(lt_xml_attribute(extension, NULL, "use"), "encoded");
}

/* With the MIME binding, the SOAP extensions are in the part that is the envelope. */
static const xmlNode *holder_of_extensions(const struct lt_message_site *site)
{
    const xmlNode *related = lt_xml_child(site->bound.node, NS_WSDL_MIME, "multipartRelated");
    for (const xmlNode *part = related ? related->children : NULL; (part = lt_xml_element_from(part));
         part = part->next)
        if (lt_xml_child(part, site->extension_ns, "body"))
            return part;
    return site->bound.node;
}

/* The part's element, or for a part with a type one that is named after it. */
static const struct lt_element *element_of(struct lt_wsdl_reading *reading, const struct lt_part *part,
                                           struct lt_contract_operation *operation)
{
    if (!part->type)
        return part->element;
    if (xmlValidateNCName((const xmlChar *)part->name, 0) != 0)
        operation->obstacle = "has a part whose name no element can have";
    struct lt_element *element = LT_NEW(reading->arena, struct lt_element);
    *element = (struct lt_element){{part->ns, part->name}, part->type};
    return element;
}

/* The definition of a part's element if only its substitutes can be sent; otherwise NULL. */
static struct lt_definition *abstract_head(struct lt_wsdl_reading *reading, const struct lt_part *part)
{
    if (!part->element || !part->element->is_abstract)
        return NULL;
    struct lt_definition *head =
        lt_names_find(reading->definitions, (struct lt_symbol){LT_SYMBOL_ELEMENT, part->element->name});
    return lt_read_substitutes(reading, head).child_count ? head : NULL;
}

static struct lt_element *gather(struct lt_wsdl_reading *reading, struct lt_site site, struct lt_name name,
                                 const struct lt_bound_message *message, struct lt_contract_operation *operation)
{
    struct lt_type_draft *draft = lt_type_draft_new(reading, (struct lt_name){0});
    draft->site = site;
    draft->type->shape = LT_SHAPE_RECORD;
    draft->type->holds_parts = true;
    for (size_t i = 0; i < message->part_count; i++) {
        const struct lt_element *element = element_of(reading, &message->parts[i], operation);
        struct lt_definition *head = abstract_head(reading, &message->parts[i]);
        struct lt_particle particle =
            head ? lt_read_substitutes(reading, head) : (struct lt_particle){LT_PARTICLE_ELEMENT, 1, 1, element};
        particle.least = !message->parts[i].is_header;
        struct lt_symbol once = {LT_SYMBOL_ELEMENT, element->name, draft};
        if (!message->parts[i].is_header ||
            lt_names_add(reading->definitions, once, &message->parts[i]) == &message->parts[i])
            *LT_PUSH(reading->scratch, draft->content.children, draft->content.child_count) = particle;
    }
    lt_lay_out_fields(reading, draft);
    struct lt_element *whole = LT_NEW(reading->arena, struct lt_element);
    *whole = (struct lt_element){name, draft->type};
    return whole;
}

static const struct lt_element *body_of(struct lt_wsdl_reading *reading, struct lt_site site,
                                        const struct lt_bound_message *message, struct lt_contract_operation *operation)
{
    if (!operation->is_rpc &&
        (!message->part_count || (message->part_count == 1 && !abstract_head(reading, message->parts))))
        return message->part_count ? element_of(reading, message->parts, operation) : NULL;
    const char *local =
        message->is_reply ? lt_arena_format(reading->arena, "%sResponse", operation->name) : operation->name;
    const char *ns = message->ns ? message->ns : site.document->ns;
    struct lt_element *body = gather(reading, site, (struct lt_name){ns, local}, message, operation);
    body->is_unwritten = !operation->is_rpc;
    if (operation->is_rpc && xmlValidateNCName((const xmlChar *)local, 0) != 0)
        operation->obstacle = "has a name that no element can have";
    return body;
}

static bool has_part(const struct lt_bound_message *message, const char *name)
{
    for (size_t i = 0; i < message->part_count; i++)
        if (lt_same(message->parts[i].name, name))
            return true;
    return false;
}

/* An rpc reply's first part is its return value, unless it is a parameter (WSDL 1.1 §2.4.6), or the second is none
 * either: then all are outputs alike. */
static const struct lt_element *result_of(const struct lt_message_site *site, const struct lt_bound_message *reply,
                                          const struct lt_contract_operation *operation)
{
    if (!operation->is_rpc || !reply->part_count)
        return NULL;
    const char *order = lt_xml_attribute(site->declared.node->parent, NULL, "parameterOrder");
    for (size_t i = 0; i < reply->part_count && i < 2; i++) {
        const char *name = reply->parts[i].name;
        bool is_parameter = has_part(&operation->request, name) || (order && lt_is_listed(order, name));
        if (is_parameter == (i == 0))
            return NULL;
    }
    return reply->body->type->fields[0]->element;
}

void lt_read_message(struct lt_wsdl_reading *reading, const struct lt_message_site *site,
                     struct lt_contract_operation *operation, struct lt_bound_message *message)
{
    const xmlNode *bound = holder_of_extensions(site);
    const xmlNode *body = lt_xml_child(bound, site->extension_ns, "body");
    const char *ns = body ? lt_xml_attribute(body, NULL, "namespace") : NULL;
    *message = (struct lt_bound_message){
        .operation = operation->name,
        .ns = ns && *ns ? lt_arena_string(reading->arena, ns) : NULL,
        .is_encoded = is_encoded(body),
        .is_reply = message == &operation->reply,
    };
    struct lt_bound_message headers = {0};
    for (const xmlNode *header = bound ? bound->children : NULL; (header = lt_xml_element_from(header));
         header = header->next) {
        if (!lt_xml_is(header, site->extension_ns, "header"))
            continue;
        read_parts(reading, lt_site_at(site->bound, header), lt_xml_attribute(header, NULL, "part"), header, bound,
                   &headers);
        message->has_encoded_headers |= is_encoded(header);
    }
    read_parts(reading, site->declared, body ? lt_xml_attribute(body, NULL, "parts") : NULL, NULL,
               headers.part_count || bound != site->bound.node ? bound : NULL, message);
    if (reading->has_failed)
        return;
    message->body = body_of(reading, site->declared, message, operation);
    if (message->is_reply && !reading->has_failed)
        message->result = result_of(site, message, operation);
    if (!headers.part_count)
        return;
    struct lt_element *blocks = gather(reading, site->declared, (struct lt_name){NULL, "Header"}, &headers, operation);
    blocks->is_unwritten = true;
    message->headers = blocks;
    for (size_t i = 0; i < headers.part_count; i++) {
        *LT_PUSH(reading->arena, message->parts, message->part_count) = headers.parts[i];
        /* Before there were policies, a binding asked for WS-Addressing by declaring its headers. */
        struct lt_name name = headers.parts[i].element ? headers.parts[i].element->name : (struct lt_name){0};
        if (!message->is_reply && !operation->addressing_ns && lt_same(name.local, "Action") &&
            (lt_same(name.ns, LT_NS_ADDRESSING) || lt_same(name.ns, LT_NS_ADDRESSING_2004)))
            operation->addressing_ns = name.ns;
    }
}

void lt_read_fault(struct lt_wsdl_reading *reading, const struct lt_message_site *site, const char *action,
                   struct lt_contract_operation *operation)
{
    struct lt_bound_message message = {0};
    read_parts(reading, site->declared, NULL, NULL, NULL, &message);
    if (!message.part_count || reading->has_failed)
        return;
    const xmlNode *extension = lt_xml_child(site->bound.node, site->extension_ns, "fault");
    const struct lt_element *element = element_of(reading, message.parts, operation);
    const char *name = lt_arena_string(reading->arena, lt_site_get(site->declared, "name"));
    size_t count = operation->fault_count;
    *LT_PUSH(reading->arena, operation->faults, count) = element;
    *LT_PUSH(reading->arena, operation->declared_faults, operation->fault_count) =
        (struct lt_declared_fault){name ? name : element->name.local, element, action,
                                   extension ? is_encoded(extension) : operation->reply.is_encoded};
}
