/* What a WSDL says of WS-Addressing: whether a binding requires it, and each message's action. */
#include "contract/read/reading.h"

#define NS_METADATA "http://www.w3.org/2007/05/addressing/metadata"
#define NS_WSDL_BINDING "http://www.w3.org/2006/05/addressing/wsdl"

static const struct {
    struct lt_name assertion;
    const char *ns;
} requirements[] = {
    {{NS_METADATA, "Addressing"}, LT_NS_ADDRESSING},
    {{NS_WSDL_BINDING, "UsingAddressing"}, LT_NS_ADDRESSING},
    {{LT_NS_ADDRESSING_2004 "/policy", "UsingAddressing"}, LT_NS_ADDRESSING_2004},
};

static bool is_optional(const xmlNode *assertion)
{
    const char *required = lt_xml_attribute(assertion, LT_NS_WSDL, "required");
    return (required && !lt_reading_is_true(required)) ||
           lt_reading_is_true(lt_xml_attribute(assertion, "http://www.w3.org/ns/ws-policy", "Optional")) ||
           lt_reading_is_true(lt_xml_attribute(assertion, "http://schemas.xmlsoap.org/ws/2004/09/policy", "Optional"));
}

static const char *required_by(struct lt_wsdl_reading *reading, struct lt_site site)
{
    for (size_t i = 0; i < LT_COUNT(requirements); i++)
        if (lt_name_equal(lt_xml_name(site.node), requirements[i].assertion))
            return is_optional(site.node) ? NULL : requirements[i].ns;
    const char *local = lt_xml_local(site.node);
    if (lt_same(local, "Policy") || lt_same(local, "ExactlyOne") || lt_same(local, "All"))
        return lt_read_required_addressing(reading, site);
    const char *uri = lt_same(local, "PolicyReference") ? lt_site_get(site, "URI") : NULL;
    if (!uri || uri[0] != '#')
        return NULL;
    const struct lt_definition *policy =
        lt_names_find(reading->definitions, (struct lt_symbol){LT_SYMBOL_POLICY, {.local = uri + 1}});
    return policy ? lt_read_required_addressing(reading, policy->site) : NULL;
}

const char *lt_read_required_addressing(struct lt_wsdl_reading *reading, struct lt_site site)
{
    if (!lt_reading_enter(reading, site))
        return NULL;
    const char *ns = NULL;
    LT_EACH_ELEMENT (child, site.node)
        if (!ns && lt_reading_spend(reading, site, 1))
            ns = required_by(reading, lt_site_at(site, child));
    lt_reading_leave(reading);
    return ns;
}

const char *lt_read_stated_action(struct lt_wsdl_reading *reading, const xmlNode *message)
{
    static const char *const namespaces[] = {NS_METADATA, NS_WSDL_BINDING, LT_NS_ADDRESSING, LT_NS_ADDRESSING_2004};
    for (size_t i = 0; i < LT_COUNT(namespaces); i++) {
        const char *action = lt_xml_attribute(message, namespaces[i], "Action");
        if (action && *action)
            return lt_arena_string(reading->arena, action);
    }
    return NULL;
}

/* WS-Addressing Metadata §4.4.4, with the default names of WSDL 1.1 §2.4.5. */
const char *lt_read_action(struct lt_wsdl_reading *reading, const struct lt_definition *port_type,
                           const xmlNode *message)
{
    const char *stated = lt_read_stated_action(reading, message);
    if (stated)
        return stated;
    const char *ns = port_type->name.ns ? port_type->name.ns : "";
    const char *delimiter = lt_text_starts_with(lt_text_of(ns), "urn:") ? ":" : "/";
    const char *operation = lt_xml_attribute(message->parent, NULL, "name");
    const char *name = lt_xml_attribute(message, NULL, "name");
    struct lt_buffer out = {0};
    lt_buffer_format(&out, "%s%s%s%s", ns, lt_text_ends_with(lt_text_of(ns), "/") ? "" : delimiter,
                     port_type->name.local, delimiter);
    if (lt_same(lt_xml_local(message), "fault"))
        lt_buffer_format(&out, "%s%sFault%s%s", operation, delimiter, delimiter, name ? name : "");
    else if (name)
        lt_buffer_add_string(&out, name);
    else if (lt_same(lt_xml_local(message), "output"))
        lt_buffer_format(&out, "%sResponse", operation);
    else
        lt_buffer_format(&out, "%s%s", operation, lt_xml_child(message->parent, LT_NS_WSDL, "output") ? "Request" : "");
    return lt_buffer_finish(&out, reading->arena).data;
}
