#include "handlers/security/binding.h"

#include "base/form.h"
#include "message/addressing.h"
#include "message/policy.h"
#include "message/steering.h"

/* Clients often post to the address that their WSDL came from. */
static struct lt_text meaningful(struct lt_text query)
{
    return lt_text_is_any_case(query, "wsdl") ? LT_TEXT("") : query;
}

static struct lt_text query_of(const struct lt_wire *wire)
{
    return meaningful(lt_text_of(wire->query ? wire->query : ""));
}

/* Whether the URL says more than which service is meant, as a topic or a subscription's id does. */
static bool steers(const struct lt_exchange *exchange)
{
    const struct lt_wire *wire = &exchange->in.wire;
    return query_of(wire).size || (!exchange->endpoint->owns_path && *wire->path && strchr(wire->path + 1, '/'));
}

static bool is_target(struct lt_exchange *exchange, const char *target)
{
    struct lt_text query = lt_text_of(target);
    struct lt_text path = lt_percent_decode(exchange->arena, lt_text_split(&query, '?'), false);
    return lt_text_is(path, exchange->in.wire.path) && lt_text_equal(meaningful(query), query_of(&exchange->in.wire));
}

static bool is_listed(struct lt_exchange *exchange, const char *to)
{
    const struct lt_value *addresses = exchange->policy->addresses;
    for (size_t i = 0; i < addresses->list.count; i++) {
        struct lt_text root = addresses->list.items[i]->text;
        if (lt_text_is(root, to) && !steers(exchange))
            return true;
        root.size -= lt_text_ends_with(root, "/");
        if (strncmp(to, root.data, root.size) == 0 && is_target(exchange, to + root.size))
            return true;
    }
    return false;
}

/* A proxy may have taken levels off the front. Only the first level with the service's name can begin our part, or the
 * end of a topic could pass for a whole path. */
static bool has_our_path(struct lt_exchange *exchange, const char *to)
{
    const char *path = exchange->in.wire.path;
    size_t size = *path ? 1 + strcspn(path + 1, "/") : 0;
    const char *level = strchr(strstr(to, "//") + strlen("//"), '/');
    while (level && (strncmp(level, path, size) != 0 || !strchr("/?", level[size])))
        level = strchr(level + 1, '/');
    return level && is_target(exchange, level);
}

/* NULL where the request names none, or the anonymous one. */
static const char *destination_of(struct lt_exchange *exchange)
{
    const struct lt_envelope *envelope = &exchange->in.envelope;
    for (size_t i = 0; i < envelope->block_count; i++) {
        const xmlNode *block = envelope->blocks[i].element;
        const struct lt_addressing_version *version = lt_addressing_version_of(lt_xml_ns(block));
        if (!version || !lt_same(lt_xml_local(block), "To"))
            continue;
        const char *to = lt_xml_token(exchange->arena, block);
        return lt_same(to, version->anonymous) ? NULL : to;
    }
    return NULL;
}

/* The explanations quote no address, whose path may have the id that guards a subscription. */
static const char *check_destination(struct lt_exchange *exchange)
{
    const char *to = destination_of(exchange);
    if (exchange->policy->addresses && !to)
        return "the policy has `addresses`, and the message has no wsa:To to name one";
    if (exchange->policy->addresses)
        return is_listed(exchange, to) ? NULL : "the signed wsa:To is not one of `addresses` with the request's path";
    if (to && strstr(to, "://") && has_our_path(exchange, to))
        return NULL;
    if (to && (lt_text_starts_with(lt_text_of(to), "http://") || lt_text_starts_with(lt_text_of(to), "https://")))
        return "the signed wsa:To has another path or query than the request; if a proxy "
               "changes them, list the outer address under `addresses`";
    return steers(exchange) ? "no signature covers the request's path and query; sign a wsa:To that has them" : NULL;
}

static const char *bind_fields(struct lt_exchange *exchange)
{
    struct lt_wire *wire = &exchange->in.wire;
    const struct lt_envelope *envelope = &exchange->in.envelope;
    struct lt_wire signed_fields = {0};
    for (size_t i = 0; i < envelope->block_count; i++) {
        const xmlNode *block = envelope->blocks[i].element;
        const char *name =
            lt_xml_is(block, LT_NS_FIELDS, "Field") ? lt_steering_field(lt_xml_attribute(block, NULL, "name")) : NULL;
        if (name && lt_wire_get(&signed_fields, name))
            return lt_arena_format(exchange->arena, "there is a second Field header for %s", name);
        if (name)
            lt_wire_add(exchange->arena, &signed_fields, name, lt_xml_token(exchange->arena, block));
    }
    for (size_t i = 0; i < wire->field_count; i++) {
        const char *name = lt_steering_field(wire->fields[i].name);
        if (name && !lt_same(wire->fields[i].value, lt_wire_get(&signed_fields, name)))
            return lt_arena_format(exchange->arena,
                                   "no signature covers the HTTP field %s; repeat it in a signed {" LT_NS_FIELDS
                                   "}Field, as lather's client does with this server's present WSDL",
                                   name);
    }
    for (size_t i = 0; i < signed_fields.field_count; i++)
        if (!lt_wire_get(wire, signed_fields.fields[i].name))
            lt_wire_add(exchange->arena, wire, signed_fields.fields[i].name, signed_fields.fields[i].value);
    return NULL;
}

const char *lt_bind_to_signature(struct lt_exchange *exchange)
{
    if (exchange->in.attachments)
        return "no signature covers an attachment that the envelope does not refer to";
    const char *objection = check_destination(exchange);
    return objection ? objection : bind_fields(exchange);
}
