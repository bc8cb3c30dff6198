#include "eventing/soap/filters.h"

#define DPWS_ACTIONS_2006 "http://schemas.xmlsoap.org/ws/2006/02/devprof/Action"

/* Any standard's subscriber may use any of these. */
static const struct dialect {
    const char *uri;
    const char *name; /* the core's; NULL for a list of actions */
} dialects[] = {
    {LT_XPATH_DIALECT, "xpath"},
    {LT_EVENTING_XPATH_DIALECT, "xpath"},
    {LT_ITEM_FILTER, "xpath"},
    {LT_DPWS_ACTION_DIALECT, NULL},
    {DPWS_ACTIONS_2006, NULL},
    {LT_FILTER_DIALECTS "topic", "topic"},
    {LT_FILTER_DIALECTS "xpath", "xpath"},
    {LT_FILTER_DIALECTS "sql", "sql"},
    {LT_FILTER_DIALECTS "regex", "regex"},
    {LT_FILTER_DIALECTS "tags", "tags"},
};

const char *lt_call_pattern(const struct lt_event_call *call)
{
    const char *pattern = lt_path_below(call->exchange, LT_EVENTS_PATH);
    return pattern && *pattern ? pattern : NULL;
}

/* The core checks them again, and could not say which is at fault. */
static bool add_filter(struct lt_event_call *call, const struct lt_filter *filter)
{
    struct lt_arena *scratch = lt_arena_new();
    struct lt_value *alone = lt_list_new(scratch);
    lt_filters_add(scratch, alone, filter);
    bool is_sound = lt_selector_compile(scratch, alone, call->service->environment, NULL, call->error) != NULL;
    lt_arena_free(scratch);
    if (is_sound)
        lt_filters_add(call->arena, call->filters, filter);
    return is_sound;
}

static bool check_within_address(struct lt_event_call *call, const char *patterns)
{
    const char *own = lt_call_pattern(call);
    for (struct lt_text rest = lt_text_of(patterns); own && rest.size;)
        if (lt_patterns_meet(lt_text_trim(lt_text_split(&rest, '|')), lt_text_of(own)))
            return true;
    return !own || lt_fail(call->error, LT_INVALID_INPUT, "this address has only the topics %s, and %s is none of them",
                           lt_quote(call->arena, lt_text_of(own)), lt_quote(call->arena, lt_text_of(patterns)));
}

static const char *supported_dialects(const struct lt_event_call *call)
{
    if (call->protocol == &lt_ws_notification)
        return NULL;
    const char *uris[LT_COUNT(dialects) + 1] = {0};
    for (size_t i = 0; i < LT_COUNT(dialects); i++)
        uris[i] = dialects[i].uri;
    return lt_detail_of(call->arena, (struct lt_name){call->protocol->ns, "SupportedDialect"}, uris);
}

static bool refuse_filter(struct lt_event_call *call, enum lt_refusal refusal, const char *text)
{
    const struct lt_protocol *protocol = call->protocol;
    if (lt_name_equal(protocol->faults[refusal], protocol->faults[LT_UNKNOWN_DIALECT]))
        return lt_call_refuse(call, refusal, supported_dialects(call));
    return lt_call_refuse(
        call, refusal,
        lt_detail_of(call->arena, (struct lt_name){LT_NS_EVENTS, "Filter"}, (const char *[]){text, NULL}));
}

static bool read_address(struct lt_event_call *call)
{
    const char *pattern = lt_call_pattern(call);
    if (!pattern || (lt_pattern_check(pattern, call->error) && add_filter(call, &(struct lt_filter){"topic", pattern})))
        return true;
    lt_error_locate(call->error, "the address");
    if (call->protocol == &lt_ws_notification)
        return lt_call_fault(call, LT_NOTIFICATION_FAULT("InvalidTopicExpressionFault"), NULL);
    return refuse_filter(call, LT_BAD_FILTER, pattern);
}

const struct lt_value *lt_filter_prefixes(struct lt_arena *arena, const xmlNode *element, const char *expression)
{
    struct lt_value *prefixes = lt_record_new(arena);
    for (const char *colon = strchr(expression, ':'); colon; colon = strchr(colon + 1, ':')) {
        const char *start = colon;
        while (start > expression && (lt_is_letter(start[-1]) || lt_is_digit(start[-1]) || strchr("_-.", start[-1]) ||
                                      (unsigned char)start[-1] >= 0x80))
            start--;
        while (start < colon && (lt_is_digit(*start) || *start == '-' || *start == '.'))
            start++;
        const char *prefix = lt_arena_copy(arena, start, (size_t)(colon - start));
        const xmlNs *declared = *prefix ? xmlSearchNs(element->doc, (xmlNode *)element, (const xmlChar *)prefix) : NULL;
        if (declared && !lt_record_get(prefixes, prefix))
            lt_record_add(arena, prefixes, prefix, lt_value_string(arena, (const char *)declared->href));
    }
    return prefixes;
}

/* DPWS 1.1 §5.1: each URI in the list stands for itself and for those below it. */
static const char *selector_of_actions(struct lt_arena *arena, const char *list)
{
    struct lt_buffer out = {0};
    for (const char *at = list; *at; at += strspn(at, " \t\r\n")) {
        lt_buffer_format(&out, "%scoalesce($event.action, '" LT_EVENT_ACTION "') || '/' LIKE '",
                         out.size ? " OR " : "");
        for (; *at && !lt_is_space(*at); at++) {
            if (strchr("'%_!", *at))
                lt_buffer_add_byte(&out, *at == '\'' ? '\'' : '!');
            lt_buffer_add_byte(&out, *at);
        }
        lt_buffer_add_string(&out, at[-1] == '/' ? "%' ESCAPE '!'" : "/%' ESCAPE '!'");
    }
    return lt_buffer_finish(&out, arena).data;
}

static const struct dialect *find_dialect(struct lt_text uri)
{
    for (size_t i = 0; i < LT_COUNT(dialects); i++)
        if (lt_text_is(uri, dialects[i].uri))
            return &dialects[i];
    return NULL;
}

static bool check_not_empty(struct lt_event_call *call, const struct lt_filter *filter)
{
    if (lt_same(filter->dialect, "xpath") && lt_same(filter->text, "false()"))
        return lt_fail(call->error, LT_INVALID_INPUT, "the filter false() selects no event");
    return !lt_same(filter->dialect, "topic") || check_within_address(call, filter->text);
}

static bool read_query(struct lt_event_call *call, const xmlNode *element)
{
    const char *given = lt_xml_attribute(element, NULL, "Dialect");
    struct lt_text uri = lt_text_trim(lt_text_of(given ? given : call->protocol->xpath_dialect));
    const struct dialect *dialect = find_dialect(uri);
    if (!dialect) {
        lt_error_set(call->error, LT_INVALID_INPUT,
                     "the filter dialect %s is unknown; use %s, or " LT_FILTER_DIALECTS
                     " followed by topic, sql, regex or tags",
                     lt_quote(call->arena, uri), call->protocol->xpath_dialect);
        return refuse_filter(call, LT_UNKNOWN_DIALECT, NULL);
    }
    const char *text = lt_xml_token(call->arena, element);
    if (!*text || strlen(text) > LT_LONGEST_FILTER) {
        lt_error_set(call->error, LT_INVALID_INPUT, "a filter is text of 1 to %d bytes, and this one has %zu",
                     LT_LONGEST_FILTER, strlen(text));
        return refuse_filter(call, LT_BAD_FILTER, NULL);
    }
    struct lt_filter filter = {dialect->name, text};
    if (!dialect->name)
        filter = (struct lt_filter){"sql", selector_of_actions(call->arena, text)};
    if (lt_same(filter.dialect, "xpath")) {
        filter.namespaces = lt_filter_prefixes(call->arena, element, text);
        filter.may_read_envelope = call->protocol->filters_envelopes;
    }
    if (!add_filter(call, &filter))
        return refuse_filter(call, LT_BAD_FILTER, text);
    return check_not_empty(call, &filter) || refuse_filter(call, LT_EMPTY_FILTER, text);
}

static const char *read_patterns(struct lt_event_call *call, const xmlNode *element)
{
    if (!lt_topics_check_dialect(element, call->error)) {
        lt_call_fault(call, LT_NOTIFICATION_FAULT("TopicExpressionDialectUnknownFault"), NULL);
        return NULL;
    }
    const char *patterns = lt_topics_read(element, &call->subscriber.topics, call->error);
    if (!patterns || !add_filter(call, &(struct lt_filter){"topic", patterns}))
        lt_call_fault(call, LT_NOTIFICATION_FAULT("InvalidTopicExpressionFault"), NULL);
    else if (!check_within_address(call, patterns))
        lt_call_fault(call, LT_NOTIFICATION_FAULT("TopicNotSupportedFault"), NULL);
    return call->error->kind ? NULL : patterns;
}

const char *lt_call_read_topic(struct lt_event_call *call, const xmlNode *element)
{
    const char *topic = read_patterns(call, element);
    if (!topic || !strpbrk(topic, "*|"))
        return topic;
    lt_error_set(call->error, LT_INVALID_INPUT, "%s stands for several topics; name one",
                 lt_quote(call->arena, lt_text_of(topic)));
    lt_call_fault(call, LT_NOTIFICATION_FAULT("MultipleTopicsSpecifiedFault"), NULL);
    return NULL;
}

bool lt_call_refuse_element(struct lt_event_call *call, const char *fault, const char *child, const xmlNode *element)
{
    const char *tag = lt_arena_format(call->arena, "wsnt:%s", child);
    struct lt_buffer out = {0};
    struct lt_xml_writer writer = {.out = &out};
    lt_xml_start(&writer, tag);
    lt_xml_set(&writer, "xmlns:wsnt", LT_NS_NOTIFICATION);
    lt_xml_set(&writer, "xmlns:given", lt_xml_ns(element));
    lt_xml_add_text(&writer, lt_xml_ns(element) ? LT_TEXT("given:") : LT_TEXT(""));
    lt_xml_add_text(&writer, lt_text_of(lt_xml_local(element)));
    lt_xml_end(&writer, tag);
    return lt_call_fault(call, LT_NOTIFICATION_FAULT(fault), lt_buffer_finish(&out, call->arena).data);
}

/* WS-BaseNotification §4.2 */
static bool read_component(struct lt_event_call *call, const xmlNode *element)
{
    if (lt_xml_is(element, LT_NS_NOTIFICATION, "TopicExpression"))
        return read_patterns(call, element) != NULL;
    if (lt_xml_is(element, LT_NS_NOTIFICATION, "MessageContent"))
        return read_query(call, element);
    lt_error_set(call->error, LT_INVALID_INPUT, "the filter %s is not supported; use TopicExpression or MessageContent",
                 lt_name_text(call->arena, lt_xml_name(element)));
    if (lt_xml_is(element, LT_NS_NOTIFICATION, "ProducerProperties"))
        return lt_call_fault(call, LT_NOTIFICATION_FAULT("InvalidProducerPropertiesExpressionFault"), NULL);
    return lt_call_refuse_element(call, "InvalidFilterFault", "UnknownFilter", element);
}

static bool has_room(struct lt_event_call *call)
{
    return call->filters->list.count < LT_MOST_FILTERS ||
           lt_call_fail(call, LT_BAD_REQUEST, "there are more than the limit of %d filters", LT_MOST_FILTERS);
}

/* Subscribers mix up the standards' namespaces, and one whose filter was passed over would get every event. */
static bool is_of_a_standard(const xmlNode *element)
{
    static const char *const namespaces[] = {LT_NS_EVENTING, LT_NS_EVENTING_2004, LT_NS_WSMAN, LT_NS_NOTIFICATION,
                                             LT_NS_ONVIF};
    bool is_standard = !lt_xml_ns(element);
    for (size_t i = 0; i < LT_COUNT(namespaces); i++)
        is_standard |= lt_same(lt_xml_ns(element), namespaces[i]);
    return is_standard;
}

static bool is_filter(const xmlNode *element)
{
    return is_of_a_standard(element) && lt_same(lt_xml_local(element), "Filter");
}

/* The schemas allow extensions only in other namespaces. WS-Management's own elements are such extensions. */
static bool check_other_child(struct lt_event_call *call, const xmlNode *child)
{
    static const char *const parts[] = {
        "EndTo", "Delivery", "Format", "Expires", "ConsumerReference", "InitialTerminationTime", "SubscriptionPolicy"};
    const char *ns = lt_xml_ns(child);
    const char *local = lt_xml_local(child);
    bool is_like_filter = lt_text_is_any_case(lt_text_of(local), "Filter");
    bool is_allowed = !is_of_a_standard(child) || (lt_same(ns, LT_NS_WSMAN) && !is_like_filter);
    for (size_t i = 0; ns && i < LT_COUNT(parts); i++)
        is_allowed |= lt_same(local, parts[i]);
    const char *hint = ns ? "an extension needs a namespace of its own" : "it has no namespace";
    if (is_like_filter)
        hint = "write Filter";
    else if (lt_same(local, "From") || lt_same(local, "ByPriority"))
        hint = "put it in the namespace " LT_NS_EVENTS;
    return is_allowed || lt_call_fail(call, LT_BAD_REQUEST, "%s is no part of this request; %s",
                                      lt_name_text(call->arena, lt_xml_name(child)), hint);
}

/* A stream at the same address takes these from its URL. Other parameters may be a proxy's. */
static bool check_url(struct lt_event_call *call)
{
    static const char *const options[] = {"topic", "xpath", "sql", "regex", "tags", "from", "order"};
    const char *query = call->exchange->in.wire.query;
    for (struct lt_text rest = lt_text_of(query ? query : ""); rest.size;) {
        struct lt_text pair = lt_text_split(&rest, '&');
        struct lt_text name = lt_text_split(&pair, '=');
        for (size_t i = 0; i < LT_COUNT(options); i++)
            if (lt_text_is(name, options[i]))
                return lt_call_fail(
                    call, LT_BAD_REQUEST,
                    "the URL's option %s is for a stream; in SOAP, use the elements Filter, From and ByPriority",
                    options[i]);
    }
    return true;
}

static bool read_child(struct lt_event_call *call, const xmlNode *child)
{
    if (call->protocol != &lt_ws_notification)
        return is_filter(child) ? has_room(call) && read_query(call, child) : check_other_child(call, child);
    /* The drafts of WS-BaseNotification had no Filter around these. */
    if (lt_xml_is(child, LT_NS_NOTIFICATION, "TopicExpression") ||
        lt_xml_is(child, LT_NS_NOTIFICATION, "MessageContent"))
        return has_room(call) && read_component(call, child);
    if (!is_filter(child))
        return check_other_child(call, child);
    /* An expression with no element around it is refused as an unknown component. */
    if (!lt_xml_element_from(child->children) && lt_xml_has_text(child))
        return read_component(call, child);
    LT_EACH_ELEMENT (element, child)
        if (!has_room(call) || !read_component(call, element))
            return false;
    return true;
}

bool lt_filters_read(struct lt_event_call *call)
{
    if (!check_url(call) || !read_address(call))
        return false;
    if (!call->payload)
        return true;
    LT_EACH_ELEMENT (child, call->payload)
        if (!read_child(call, child))
            return false;
    return true;
}
