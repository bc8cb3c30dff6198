#include "eventing/rights.h"

#include "eventing/match/selector.h"
#include "eventing/topic.h"

void lt_topic_rules_check(struct lt_reader *reader, const struct lt_node *rules)
{
    for (size_t i = 0; rules && rules->kind == LT_NODE_MAPPING && i < rules->count; i++) {
        const struct lt_node *pattern = rules->children[i]->key;
        struct lt_error error = {reader->arena};
        if (!lt_pattern_check(pattern->text.data, &error))
            lt_mistake(reader, pattern->place, "%s", error.reason);
    }
}

static bool rule_gives(const struct lt_caller *caller, const struct lt_member *rule, const char *right)
{
    const struct lt_value *holders = lt_record_get(rule->value, right);
    return holders && lt_caller_is_among(caller, holders);
}

static bool has_right(const struct lt_caller *caller, const char *right, const char *topic)
{
    const struct lt_value *rules = caller->rights->topics;
    for (size_t i = 0; i < rules->record.count; i++)
        if (lt_topic_matches(rules->record.members[i].name, topic))
            return rule_gives(caller, &rules->record.members[i], right);
    /* Only those who could read a question know the topic of its replies. */
    if (lt_text_starts_with(lt_text_of(topic), LT_REPLY_TOPICS) && lt_same(right, "publish"))
        return true;
    if (lt_text_starts_with(lt_text_of(topic), LT_OWN_TOPICS))
        return lt_caller_manages(caller);
    return lt_caller_is_among(caller, caller->rights->usual);
}

bool lt_permit_publishing(struct lt_exchange *exchange, struct lt_event *event)
{
    const struct lt_caller *caller = &exchange->caller;
    if (!caller->rights)
        return true;
    if (!lt_permit(exchange, has_right(caller, "publish", event->topic), "publish to", event->topic))
        return false;
    /* A task that answers would publish there on the caller's word. */
    const char *reply_to = event->reply_to;
    if (reply_to && *reply_to && !has_right(caller, "publish", reply_to))
        return lt_permit(exchange, false, "ask for replies at", reply_to);
    event->publisher = event->publisher
                           ? lt_arena_format(exchange->arena, "%s/%s", lt_caller_as_owner(caller), event->publisher)
                           : caller->name;
    return true;
}

bool lt_caller_publishes(const struct lt_caller *caller, const char *topic)
{
    return !caller->rights || has_right(caller, "publish", topic);
}

bool lt_caller_reads(const struct lt_caller *caller, const char *topic)
{
    return !caller->rights || has_right(caller, "subscribe", topic);
}

bool lt_permit_reading(struct lt_exchange *exchange, const char *topic)
{
    return lt_permit(exchange, lt_caller_reads(&exchange->caller, topic), "subscribe to", topic);
}

static bool has_right_anywhere(const struct lt_caller *caller, const char *right)
{
    const struct lt_value *rules = caller->rights->topics;
    for (size_t i = 0; i < rules->record.count; i++)
        if (rule_gives(caller, &rules->record.members[i], right))
            return true;
    return lt_caller_is_among(caller, caller->rights->usual) || lt_caller_manages(caller);
}

bool lt_permit_filling_pull_point(struct lt_exchange *exchange)
{
    const struct lt_caller *caller = &exchange->caller;
    return !caller->rights ||
           lt_permit(exchange, has_right_anywhere(caller, "publish"), "publish to a pull point", NULL);
}

bool lt_permit_subscribing(struct lt_exchange *exchange, struct lt_terms *terms)
{
    if (!exchange->caller.rights)
        return true;
    const char *wanted = LT_ALL_TOPICS;
    struct lt_value *filters = lt_list_new(exchange->arena);
    for (size_t i = 0; i < terms->filters->list.count; i++) {
        const struct lt_value *filter = terms->filters->list.items[i];
        lt_list_add(exchange->arena, filters, filter);
        if (!lt_same(lt_record_string(filter, "dialect"), "topic"))
            continue;
        wanted = lt_record_string(filter, "text");
        if (lt_topic_check(wanted, &(struct lt_error){exchange->arena}) && !lt_permit_reading(exchange, wanted))
            return false;
    }
    if (!lt_permit(exchange, has_right_anywhere(&exchange->caller, "subscribe"), "subscribe to", wanted))
        return false;
    struct lt_value *variables = lt_record_new(exchange->arena);
    lt_record_add(exchange->arena, variables, "groups", exchange->caller.groups);
    lt_record_add(exchange->arena, variables, "listed",
                  exchange->caller.is_of_users_file ? lt_value_boolean(true) : NULL);
    lt_filters_add(
        exchange->arena, filters,
        &(struct lt_filter){LT_RIGHTS_DIALECT, lt_caller_as_owner(&exchange->caller), .variables = variables});
    terms->filters = filters;
    return true;
}
