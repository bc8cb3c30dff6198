#include "workflow/events/interest.h"

#include "base/buffer.h"
#include "base/scalar.h"
#include "eventing/events.h"

static void write_sample(struct lt_buffer *out, const struct lt_formula *topic)
{
    if (topic->kind == LT_FORMULA_LITERAL && topic->literal->kind == LT_STRING)
        lt_buffer_add_text(out, topic->literal->text);
    else if (topic->kind != LT_FORMULA_TEXT)
        lt_buffer_add_string(out, "${...}");
    for (size_t i = 0; topic->kind == LT_FORMULA_TEXT && i < topic->count; i++)
        write_sample(out, topic->parts[i]);
}

const char *lt_topic_sample(struct lt_arena *arena, const struct lt_formula *topic)
{
    struct lt_buffer sample = {0};
    write_sample(&sample, topic);
    return lt_buffer_finish(&sample, arena).data;
}

static size_t count_wildcards(const char *patterns)
{
    size_t count = 0;
    for (; *patterns; patterns++)
        count += *patterns == '*' || *patterns == '|';
    return count;
}

bool lt_interest_check_topic(const struct lt_interest *interest, const char *patterns, struct lt_error *error)
{
    struct lt_arena *arena = error->arena;
    if (count_wildcards(patterns) != count_wildcards(lt_topic_sample(arena, interest->topic)))
        return lt_fail(error, LT_INVALID_INPUT, "the topic %s has a * or a | in a part that was computed",
                       lt_quote(arena, lt_text_of(patterns)));
    struct lt_text rest = lt_text_of(patterns);
    do {
        if (!lt_pattern_check(lt_text_copy(arena, lt_text_trim(lt_text_split(&rest, '|'))).data, error))
            return false;
    } while (rest.size);
    return true;
}

/* Known only where one channel is sure to have every topic of the pattern. */
static const struct lt_type *body_type(const struct lt_app *app, const struct lt_formula *topic, const char *pattern)
{
    const struct lt_channel *channel = NULL;
    if (topic->kind == LT_FORMULA_LITERAL && !count_wildcards(pattern))
        channel = lt_channel_of(&app->channels, pattern);
    else if (topic->kind == LT_FORMULA_LITERAL)
        channel = lt_channel_named(&app->channels, pattern);
    bool is_sure = channel && (!count_wildcards(pattern) || channel == lt_channel_of(&app->channels, pattern));
    return is_sure && channel->type ? channel->type : lt_type_builtin(LT_TYPE_ANY);
}

static const struct lt_type *event_type(struct lt_arena *arena, const struct lt_type *body)
{
    static const struct {
        const char *name;
        enum lt_type_kind kind;
        bool is_optional;
    } members[] = {
        {"topic", LT_TYPE_STRING},
        {"offset", LT_TYPE_LONG},
        {"time", LT_TYPE_DATE_TIME},
        {"id", LT_TYPE_STRING, true},
        {"publisher", LT_TYPE_STRING, true},
        {"occurred", LT_TYPE_DATE_TIME, true},
        {"expires", LT_TYPE_DATE_TIME, true},
        {"priority", LT_TYPE_LONG},
        {"tags", LT_TYPE_ANY},
        {"follows", LT_TYPE_ANY},
        {"headers", LT_TYPE_ANY},
        {"action", LT_TYPE_STRING, true},
        {"replyTo", LT_TYPE_STRING, true},
        {"origin", LT_TYPE_STRING, true},
        {"xml", LT_TYPE_XML, true},
    };
    struct lt_type *event = lt_type_record_new(arena);
    for (size_t i = 0; i < LT_COUNT(members); i++) {
        const struct lt_type *type = lt_type_builtin(members[i].kind);
        lt_type_set_field(arena, event, members[i].name, members[i].is_optional ? lt_type_optional(arena, type) : type);
    }
    lt_type_set_field(arena, event, "body", body);
    return event;
}

static void read_where(struct lt_reading *reading, const struct lt_node *where, struct lt_interest *interest)
{
    struct lt_name_flow before = lt_name_flow_copy(reading->arena, &reading->flow);
    lt_name_flow_declare(reading->arena, &reading->flow, (struct lt_field){"event", interest->event}, false);
    interest->where = lt_formula_read_expression(reading, where, lt_type_builtin(LT_TYPE_BOOLEAN));
    lt_name_flow_carry(reading->arena, &reading->flow, &before, "event");
    interest->namespaces = reading->reader->environment->namespaces;
    if (where->kind == LT_NODE_SCALAR)
        interest->where_text = where->text.data + (where->text.data[0] == '=');
    else
        lt_mistake(reading->reader, where->place, "where: expected a condition, such as $event.body.total > 100");
}

struct lt_interest lt_interest_read(struct lt_reading *reading, const struct lt_node *topic,
                                    const struct lt_node *where)
{
    struct lt_arena *arena = reading->arena;
    struct lt_interest interest = {topic ? lt_formula_read(reading, topic, lt_type_builtin(LT_TYPE_STRING))
                                         : lt_formula_read_expression(reading, NULL, NULL)};
    const char *sample = lt_topic_sample(arena, interest.topic);
    struct lt_error error = {.arena = arena};
    if (topic && !lt_interest_check_topic(&interest, sample, &error))
        lt_mistake(reading->reader, topic->place, "%s", error.reason);
    interest.event = event_type(arena, error.kind ? lt_type_builtin(LT_TYPE_ANY)
                                                  : body_type(reading->task->app, interest.topic, sample));
    if (where)
        read_where(reading, where, &interest);
    return interest;
}

const struct lt_value *lt_interest_filters(struct lt_arena *arena, const struct lt_interest *interest,
                                           const char *patterns, const struct lt_value *variables)
{
    struct lt_value *filters = lt_list_new(arena);
    lt_filters_add(arena, filters, &(struct lt_filter){"topic", patterns});
    if (interest->where)
        lt_filters_add(arena, filters,
                       &(struct lt_filter){"sql", interest->where_text, interest->namespaces, variables});
    return filters;
}
