#include "streams/soap/offer.h"

#include <libxml/uri.h>

#include "base/quantity.h"
#include "eventing/markup/markup.h"
#include "eventing/rights.h"
#include "message/addressing.h"
#include "message/context.h"

enum {
    LARGEST_HEADERS = 16 * 1024,
    MOST_WORDS = 16, /* of one list */
    DIGEST_DIGITS = 64,
};

/* Headers of these would speak for the server in the notifications that it signs. */
static const char *const reserved_namespaces[] = {
    "http://schemas.xmlsoap.org/", "http://www.w3.org/", "http://docs.oasis-open.org/",
    "http://schemas.dmtf.org/",    "urn:lather:",
};

static bool is_reserved_namespace(const char *ns)
{
    for (size_t i = 0; i < LT_COUNT(reserved_namespaces); i++)
        if (lt_text_starts_with(lt_text_of(ns), reserved_namespaces[i]))
            return !lt_text_starts_with(lt_text_of(ns), "urn:lather:app:");
    return false;
}

/* Such as mustUnderstand, wsa:IsReferenceParameter and wsu:Id. */
static bool steers(const xmlAttr *attribute)
{
    const char *ns = attribute->ns ? (const char *)attribute->ns->href : NULL;
    return ns && is_reserved_namespace(ns) && !lt_same(ns, LT_NS_INSTANCE) &&
           !lt_same(ns, (const char *)XML_XML_NAMESPACE);
}

static bool check_own_header(const xmlNode *block, struct lt_error *error)
{
    bool is_reserved = !lt_xml_ns(block) || is_reserved_namespace(lt_xml_ns(block)) || lt_is_context_block(block);
    for (const xmlAttr *attribute = block->properties; attribute; attribute = attribute->next)
        is_reserved |= steers(attribute);
    return !is_reserved || lt_fail(error, LT_INVALID_INPUT,
                                   "headers: %s cannot go on to subscribers; give wsa:Action, Event, or blocks in a "
                                   "namespace of your own, that are no context and have no attribute of a standard's",
                                   lt_name_text(error->arena, lt_xml_name(block)));
}

static bool read_headers(struct lt_exchange *exchange, struct lt_stream *wanted)
{
    struct lt_arena *arena = exchange->arena;
    struct lt_event *common = &wanted->common;
    const xmlNode *headers = lt_xml_child(exchange->in.envelope.payload, LT_NS_STREAMS, "headers");
    struct lt_value *blocks = lt_list_new(arena);
    struct lt_value *own = lt_list_new(arena);
    size_t size = 0;
    for (const xmlNode *block = headers ? lt_xml_element_from(headers->children) : NULL; block;
         block = lt_xml_element_from(block->next)) {
        const struct lt_value *value = lt_xml_element_value(arena, block);
        if ((size += value->text.size) > LARGEST_HEADERS)
            return lt_fail(&exchange->error, LT_LIMIT_EXCEEDED, "headers: they are larger than the limit of %s",
                           lt_size_text(arena, LARGEST_HEADERS));
        lt_list_add(arena, blocks, value);
        if (lt_xml_is(block, LT_NS_ADDRESSING, "Action") || lt_xml_is(block, LT_NS_ADDRESSING_2004, "Action"))
            common->action = lt_xml_token(arena, block);
        else if (lt_xml_is(block, LT_NS_EVENTS, "Event"))
            lt_event_read_header(arena, block, common, &exchange->error);
        else if (check_own_header(block, &exchange->error))
            lt_list_add(arena, own, value);
        if (exchange->error.kind)
            return false;
    }
    wanted->blocks = blocks;
    common->headers = own->list.count ? own : NULL;
    return !(common->id || common->follows || common->occurred_at || common->expires_at) ||
           lt_fail(&exchange->error, LT_INVALID_INPUT,
                   "headers: an Event that all records share has no id, occurred, expires or Follows");
}

static const struct lt_type *find_type(const struct lt_stream_call *call, const char *name)
{
    struct lt_arena *arena = call->exchange->arena;
    const struct lt_type *types = call->service->types(call->service->server, call->exchange);
    const struct lt_field *found = lt_type_field(types, name);
    if (!found)
        lt_error_set(&call->exchange->error, LT_INVALID_INPUT, "type: the app has no type %s%s",
                     lt_quote(arena, lt_text_of(name)), lt_type_field_hint(arena, types, name));
    return found ? found->type : NULL;
}

static bool read_layout(const struct lt_stream_call *call, const struct _streams__Negotiate *request,
                        struct lt_stream *wanted)
{
    const struct lt_event_service *events = call->service->events;
    struct lt_arena *arena = call->exchange->arena;
    struct lt_error *error = &call->exchange->error;
    struct lt_event *common = &wanted->common;
    const struct lt_channel *channel = lt_channel_of(events->channels(events->server, call->exchange), common->topic);
    if (request->layout && request->type)
        return lt_fail(error, LT_INVALID_INPUT, "give a layout or a type, and not both");
    const struct lt_type *type = request->type ? find_type(call, request->type) : channel->type;
    if (request->layout)
        common->layout = lt_layout_read(arena, lt_text_of(request->layout), error);
    else if (type && (request->type || !wanted->is_receiving))
        common->layout = lt_layout_of_type(arena, type, error);
    else if (type)
        common->layout = lt_layout_of_type(arena, type, &(struct lt_error){arena});
    if (error->kind || wanted->is_receiving)
        return !error->kind;
    if (!common->layout)
        return lt_fail(error, LT_INVALID_INPUT, "the topic %s has no type, so give a layout such as t:long,x:double",
                       common->topic);
    return !channel->type || lt_stream_check_fit(common->layout, channel, error);
}

static bool is_uri(const char *text)
{
    xmlURI *uri = xmlParseURI(text);
    xmlFreeURI(uri);
    return uri != NULL;
}

static bool read_element(const struct _streams__Negotiate *request, struct lt_name *element, struct lt_error *error)
{
    const char *ns = request->elementNamespace;
    if (!request->element)
        return true;
    *element = (struct lt_name){ns && *ns ? lt_arena_string(error->arena, ns) : LT_NS_EVENTS,
                                lt_arena_string(error->arena, request->element)};
    return (lt_is_layout_name(element->local) && strlen(element->ns) <= LT_LONGEST_CONTEXT_URI &&
            !lt_text_starts_with(lt_text_of(element->ns), "http://www.w3.org/") && is_uri(element->ns)) ||
           lt_fail(error, LT_INVALID_INPUT,
                   "element: expected an XML name without a prefix, in a namespace of your own");
}

static bool read_filter(struct lt_exchange *exchange, const struct streams__Filter *filter, struct lt_value *filters)
{
    static const char *const dialects[] = {"xpath", "sql", "regex", "tags"};
    struct lt_value *namespaces = lt_record_new(exchange->arena);
    for (int i = 0; i < filter->__sizeprefix; i++)
        lt_record_add_string(exchange->arena, namespaces, lt_arena_string(exchange->arena, filter->prefix[i].name),
                             filter->prefix[i].namespace_);
    if (lt_record_merge_repeats(exchange->arena, namespaces))
        return lt_fail(&exchange->error, LT_INVALID_INPUT, "filter: a prefix is given twice");
    for (size_t i = 0; i < LT_COUNT(dialects); i++) {
        if (lt_same(filter->dialect, dialects[i])) {
            lt_filters_add(exchange->arena, filters, &(struct lt_filter){dialects[i], filter->text, namespaces});
            return true;
        }
    }
    return lt_fail(&exchange->error, LT_INVALID_INPUT,
                   "filter: expected the dialect xpath, sql, regex or tags, found %s",
                   lt_quote(exchange->arena, lt_text_of(filter->dialect)));
}

static bool read_receiver(const struct lt_stream_call *call, const struct _streams__Negotiate *request,
                          struct lt_terms *terms)
{
    const struct lt_event_service *events = call->service->events;
    struct lt_exchange *exchange = call->exchange;
    struct lt_value *filters = lt_list_new(exchange->arena);
    if (!lt_topic_check(request->topic, &exchange->error))
        return false;
    if (request->context && !request->from)
        return lt_fail(&exchange->error, LT_INVALID_INPUT, "a receiver that goes on gives `from`, its next offset");
    lt_filters_add(exchange->arena, filters, &(struct lt_filter){"topic", request->topic});
    for (int i = 0; i < request->__sizefilter; i++)
        if (!read_filter(exchange, &request->filter[i], filters))
            return false;
    *terms = (struct lt_terms){
        .filters = filters,
        .caller = events->caller(events->server, exchange),
        .owner = lt_caller_as_owner(&exchange->caller),
        .follows_links = request->followsLinks && *request->followsLinks,
    };
    return lt_start_parse(request->from ? request->from : "now", &terms->start, &exchange->error) &&
           lt_start_check(events, terms->start, &exchange->error) && lt_permit_subscribing(exchange, terms);
}

static bool read_sender(struct lt_exchange *exchange, const struct _streams__Negotiate *request,
                        struct lt_stream *wanted)
{
    if (request->__sizefilter || request->from)
        return lt_fail(&exchange->error, LT_INVALID_INPUT, "filter and from are for a receiver");
    if (!lt_topic_check_publishable(request->topic, &exchange->error) || !read_headers(exchange, wanted))
        return false;
    struct lt_event sample = wanted->common;
    sample.body = &lt_empty_record;
    return lt_permit_publishing(exchange, &sample) && lt_event_check(&sample, &exchange->error);
}

static bool check_scalars(const struct _streams__Negotiate *request, struct lt_error *error)
{
    const char *digest = request->keyDigest;
    if (!lt_same(request->direction, "send") && !lt_same(request->direction, "receive"))
        return lt_fail(error, LT_INVALID_INPUT, "direction: expected send or receive, found %s",
                       lt_quote(error->arena, lt_text_of(request->direction)));
    if (digest && (strlen(digest) != DIGEST_DIGITS || strspn(digest, "0123456789abcdef") != DIGEST_DIGITS))
        return lt_fail(error, LT_INVALID_INPUT,
                       "keyDigest: expected a SHA-256, as 64 hexadecimal digits in lower case");
    return !request->lifetimeMs || *request->lifetimeMs > 0 ||
           lt_fail(error, LT_INVALID_INPUT, "lifetimeMs: expected a number above 0");
}

static const struct lt_value *read_words(struct lt_exchange *exchange, char *const *words, int count)
{
    struct lt_value *list = lt_list_new(exchange->arena);
    if (count > MOST_WORDS)
        lt_error_set(&exchange->error, LT_LIMIT_EXCEEDED, "each list of an offer has %d words at most", MOST_WORDS);
    for (int i = 0; i < count && !exchange->error.kind; i++)
        lt_list_add(exchange->arena, list,
                    lt_value_text(exchange->arena, LT_STRING,
                                  lt_text_copy(exchange->arena, lt_text_trim(lt_text_of(words[i])))));
    return list;
}

struct lt_stream_offer *lt_stream_offer_read(const struct lt_stream_call *call,
                                             const struct _streams__Negotiate *request)
{
    struct lt_exchange *exchange = call->exchange;
    struct lt_arena *arena = exchange->arena;
    struct lt_stream_offer *offer = LT_NEW(arena, struct lt_stream_offer);
    *offer = (struct lt_stream_offer){
        .wanted = {.id = lt_arena_string(arena, request->context),
                   .is_receiving = lt_same(request->direction, "receive"),
                   .common.topic = lt_arena_string(arena, request->topic),
                   .blocks = &lt_empty_list,
                   .key_digest = lt_arena_string(arena, request->keyDigest),
                   .lifetime = request->lifetimeMs ? *request->lifetimeMs : 0},
        .representations = read_words(exchange, request->representation, request->__sizerepresentation),
        .transports = read_words(exchange, request->transport, request->__sizetransport),
        .compressions = read_words(exchange, request->compression, request->__sizecompression),
        .reliabilities = read_words(exchange, request->reliability, request->__sizereliability),
        .securities = read_words(exchange, request->security, request->__sizesecurity),
    };
    struct lt_stream *wanted = &offer->wanted;
    bool is_sound =
        !exchange->error.kind && check_scalars(request, &exchange->error) &&
        (wanted->is_receiving ? read_receiver(call, request, &offer->terms) : read_sender(exchange, request, wanted)) &&
        read_element(request, &wanted->common.element, &exchange->error) && read_layout(call, request, wanted);
    return is_sound ? offer : NULL;
}
