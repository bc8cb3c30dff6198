#include "message/discovery/discovery.h"

#include "base/xml_writer.h"
#include "message/envelope.h"

#define SPACE " \t\r\n"

const struct lt_discovery_version lt_discovery_versions[LT_DISCOVERY_VERSIONS] = {
    {"1.1", "http://docs.oasis-open.org/ws-dd/ns/discovery/2009/01", LT_NS_ADDRESSING, LT_NS_ADDRESSING "/anonymous",
     "urn:docs-oasis-open-org:ws-dd:ns:discovery:2009:01", "rfc3986"},
    {"2005/04", "http://schemas.xmlsoap.org/ws/2005/04/discovery", LT_NS_ADDRESSING_2004,
     LT_NS_ADDRESSING_2004 "/role/anonymous", "urn:schemas-xmlsoap-org:ws:2005:04:discovery", "rfc2396"},
};

static const struct {
    const char *name;
    const char *item; /* the element of each target, where the payload is a list */
} kinds[] = {
    [LT_HELLO] = {"Hello"},     [LT_BYE] = {"Bye"},
    [LT_PROBE] = {"Probe"},     [LT_PROBE_MATCHES] = {"ProbeMatches", "ProbeMatch"},
    [LT_RESOLVE] = {"Resolve"}, [LT_RESOLVE_MATCHES] = {"ResolveMatches", "ResolveMatch"},
};

const struct lt_value *lt_discovery_words(struct lt_arena *arena, const char *text)
{
    struct lt_value *words = lt_list_new(arena);
    while (text && *(text += strspn(text, SPACE)) && words->list.count <= LT_MOST_DISCOVERY_TERMS) {
        struct lt_text word = {text, strcspn(text, SPACE)};
        lt_list_add(arena, words, lt_value_text(arena, LT_STRING, lt_text_copy(arena, word)));
        text += word.size;
    }
    return words;
}

bool lt_is_discovery_type(const char *type)
{
    const char *end = strrchr(type, '}');
    return *type == '{' && end > type + 1 && !strpbrk(type, SPACE) &&
           xmlValidateNCName((const xmlChar *)end + 1, 0) == 0;
}

static void start(struct lt_xml_writer *writer, const char *name, const char *ns)
{
    lt_xml_start(writer, name);
    lt_xml_set(writer, "xmlns", ns);
}

static void add_header(struct lt_xml_writer *writer, const struct lt_discovery_version *version, const char *name,
                       const char *text)
{
    if (!text)
        return;
    start(writer, name, version->addressing_ns);
    lt_xml_add_text(writer, lt_text_of(text));
    lt_xml_end(writer, name);
}

static void add_types(struct lt_arena *arena, struct lt_xml_writer *writer, const struct lt_value *types)
{
    if (!types || !types->list.count)
        return;
    struct lt_buffer names = {0};
    lt_xml_start(writer, "Types");
    for (size_t i = 0; i < types->list.count; i++) {
        const char *type = types->list.items[i]->text.data;
        const char *end = strrchr(type, '}');
        lt_xml_set(writer, lt_arena_format(arena, "xmlns:t%zu", i),
                   lt_arena_copy(arena, type + 1, (size_t)(end - type - 1)));
        lt_buffer_format(&names, "%st%zu:%s", i ? " " : "", i, end + 1);
    }
    lt_xml_add_text(writer, lt_buffer_finish(&names, arena));
    lt_xml_end(writer, "Types");
}

static void add_uris(struct lt_xml_writer *writer, const char *name, const struct lt_value *uris, const char *match_by)
{
    if (!uris || !uris->list.count)
        return;
    lt_xml_start(writer, name);
    lt_xml_set(writer, "MatchBy", match_by);
    for (size_t i = 0; i < uris->list.count; i++) {
        lt_xml_add_text(writer, lt_text_of(i ? " " : ""));
        lt_xml_add_text(writer, uris->list.items[i]->text);
    }
    lt_xml_end(writer, name);
}

static void add_target(struct lt_arena *arena, struct lt_xml_writer *writer, const struct lt_discovery_version *version,
                       const struct lt_target *target)
{
    if (target->address) {
        start(writer, "EndpointReference", version->addressing_ns);
        lt_xml_add_element(writer, "Address", target->address);
        lt_xml_end(writer, "EndpointReference");
    }
    add_types(arena, writer, target->types);
    add_uris(writer, "Scopes", target->scopes, target->match_by);
    add_uris(writer, "XAddrs", target->urls, NULL);
    if (target->metadata_version)
        lt_xml_add_element(writer, "MetadataVersion", lt_arena_format(arena, "%ld", target->metadata_version));
}

struct lt_text lt_discovery_write(struct lt_arena *arena, const struct lt_discovery_message *message)
{
    const struct lt_discovery_version *version = message->version;
    const char *name = kinds[message->kind].name;
    const char *item = kinds[message->kind].item;
    struct lt_buffer blocks = {0};
    struct lt_xml_writer writer = {.out = &blocks};
    add_header(&writer, version, "Action", lt_arena_format(arena, "%s/%s", version->ns, name));
    add_header(&writer, version, "MessageID", message->id);
    add_header(&writer, version, "RelatesTo", message->relates_to);
    add_header(&writer, version, "To", item ? version->anonymous : version->to_all);
    if (message->instance) {
        start(&writer, "AppSequence", version->ns);
        lt_xml_set(&writer, "InstanceId", lt_arena_format(arena, "%ld", message->instance));
        lt_xml_set(&writer, "MessageNumber", lt_arena_format(arena, "%ld", message->number));
        lt_xml_end(&writer, "AppSequence");
    }
    struct lt_buffer payload = {0};
    writer = (struct lt_xml_writer){.out = &payload};
    start(&writer, name, version->ns);
    for (size_t i = 0; i < message->target_count; i++) {
        if (item)
            lt_xml_start(&writer, item);
        add_target(arena, &writer, version, &message->targets[i]);
        if (item)
            lt_xml_end(&writer, item);
    }
    lt_xml_end(&writer, name);
    struct lt_buffer envelope = {0};
    lt_envelope_write(&envelope, message->soap, lt_buffer_finish(&blocks, arena), lt_buffer_finish(&payload, arena));
    return lt_buffer_finish(&envelope, arena);
}

/* Devices often leave a prefix undeclared. Such a type stays as it was written, and so matches none. */
static const struct lt_value *read_types(struct lt_arena *arena, const xmlNode *element)
{
    const struct lt_value *words = lt_discovery_words(arena, lt_xml_token(arena, element));
    struct lt_value *types = lt_list_new(arena);
    for (size_t i = 0; i < words->list.count; i++) {
        struct lt_name name;
        bool is_resolved = lt_xml_resolve(arena, element, words->list.items[i]->text.data, &name) && name.ns;
        lt_list_add(arena, types,
                    is_resolved ? lt_value_string(arena, lt_arena_format(arena, "{%.255s}%s", name.ns, name.local))
                                : words->list.items[i]);
    }
    return types;
}

/* In either version of WS-Addressing, as some peers mix them. */
static const char *address_in(struct lt_arena *arena, const xmlNode *parent, const char *reference)
{
    const xmlNode *element = parent ? lt_xml_any_child(parent, reference) : NULL;
    return element ? lt_xml_token(arena, lt_xml_any_child(element, "Address")) : NULL;
}

static struct lt_target read_target(struct lt_arena *arena, const char *ns, const xmlNode *element)
{
    const xmlNode *scopes = lt_xml_child(element, ns, "Scopes");
    return (struct lt_target){
        .address = address_in(arena, element, "EndpointReference"),
        .types = read_types(arena, lt_xml_child(element, ns, "Types")),
        .scopes = lt_discovery_words(arena, lt_xml_token(arena, scopes)),
        .match_by = scopes ? lt_xml_attribute(scopes, NULL, "MatchBy") : NULL,
        .urls = lt_discovery_words(arena, lt_xml_token(arena, lt_xml_child(element, ns, "XAddrs"))),
    };
}

static bool read_headers(struct lt_arena *arena, const xmlNode *header, struct lt_discovery_message *message)
{
    if (!header)
        return false;
    const char *reply_to = address_in(arena, header, "ReplyTo");
    bool is_anonymous = !reply_to;
    for (size_t i = 0; i < LT_DISCOVERY_VERSIONS; i++)
        is_anonymous |= lt_same(reply_to, lt_discovery_versions[i].anonymous);
    message->id = lt_xml_token(arena, lt_xml_any_child(header, "MessageID"));
    message->relates_to = lt_xml_token(arena, lt_xml_any_child(header, "RelatesTo"));
    return is_anonymous && message->id && *message->id;
}

bool lt_discovery_read(struct lt_arena *arena, struct lt_text datagram, const struct lt_limits *limits,
                       struct lt_discovery_message *message)
{
    struct lt_error error = {arena};
    struct lt_envelope envelope = {0};
    const xmlNode *root = lt_xml_parse_into(arena, &(struct lt_xml_source){datagram, .limits = limits}, &error);
    if (!root || !lt_envelope_read(arena, root, NULL, &envelope, &error))
        return false;
    *message = (struct lt_discovery_message){.soap = envelope.version};
    for (size_t version = 0; version < LT_DISCOVERY_VERSIONS; version++)
        for (size_t kind = 0; kind < LT_COUNT(kinds); kind++)
            if (lt_xml_is(envelope.payload, lt_discovery_versions[version].ns, kinds[kind].name)) {
                message->version = &lt_discovery_versions[version];
                message->kind = (enum lt_discovery_kind)kind;
            }
    if (!message->version || !read_headers(arena, lt_xml_child(root, envelope.version->ns, "Header"), message))
        return false;
    const char *item = kinds[message->kind].item;
    struct lt_target *targets = NULL;
    if (!item)
        *LT_PUSH(arena, targets, message->target_count) = read_target(arena, message->version->ns, envelope.payload);
    LT_EACH_ELEMENT (child, envelope.payload)
        if (item && lt_xml_is(child, message->version->ns, item))
            *LT_PUSH(arena, targets, message->target_count) = read_target(arena, message->version->ns, child);
    message->targets = targets;
    return true;
}
