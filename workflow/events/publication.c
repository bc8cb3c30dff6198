#include "workflow/events/publication.h"

#include "base/blob.h"
#include "base/convert.h"
#include "base/period.h"
#include "base/quantity.h"
#include "workflow/events/interest.h"

#define LONGEST_LIFETIME (36525 * LT_DAY)

/* Gives the event a value that is of the option's type, and not null. */
typedef bool setter(struct lt_event *event, const struct lt_value *value, int64_t now, struct lt_error *error);

static bool set_topic(struct lt_event *event, const struct lt_value *value, int64_t now, struct lt_error *error)
{
    (void)now;
    event->topic = value->text.data;
    return lt_topic_check_publishable(event->topic, error);
}

static bool set_reply_to(struct lt_event *event, const struct lt_value *value, int64_t now, struct lt_error *error)
{
    (void)now;
    event->reply_to = value->text.data;
    return lt_topic_check_publishable(event->reply_to, error);
}

static bool set_tags(struct lt_event *event, const struct lt_value *value, int64_t now, struct lt_error *error)
{
    (void)now;
    if (value->kind != LT_RECORD)
        return lt_fail(error, LT_INVALID_INPUT, "expected names and their values, such as {region: north}");
    struct lt_value *tags = lt_record_new(error->arena);
    for (const struct lt_member *tag = value->record.members; tag && tag < value->record.members + value->record.count;
         tag++) {
        if (lt_value_is_null(tag->value))
            continue;
        const struct lt_value *text = tag->value->kind < LT_LIST
                                          ? lt_convert_scalar(error->arena, lt_type_builtin(LT_TYPE_STRING), tag->value)
                                          : NULL;
        if (!text)
            return lt_fail(error, LT_INVALID_INPUT, "%s: expected text, found %s", tag->name,
                           lt_value_describe(error->arena, tag->value));
        lt_record_add(error->arena, tags, tag->name, text);
    }
    event->tags = tags;
    return true;
}

static bool set_priority(struct lt_event *event, const struct lt_value *value, int64_t now, struct lt_error *error)
{
    (void)now;
    event->priority = value->integer;
    return (event->priority >= 0 && event->priority < LT_EVENT_PRIORITIES) ||
           lt_fail(error, LT_INVALID_INPUT, "expected from 0 to %d, found %ld", LT_EVENT_PRIORITIES - 1,
                   event->priority);
}

static bool set_lifetime(struct lt_event *event, const struct lt_value *value, int64_t now, struct lt_error *error)
{
    int64_t lifetime;
    if (!lt_parse_duration(value->text, &lifetime) || lifetime <= 0 || lifetime > LONGEST_LIFETIME)
        return lt_fail(error, LT_INVALID_INPUT, "expected " LT_DURATION_FORMS ", of up to 100 years, found %s",
                       lt_value_describe(error->arena, value));
    event->expires_at = now + lifetime;
    return true;
}

static bool set_occurred(struct lt_event *event, const struct lt_value *value, int64_t now, struct lt_error *error)
{
    (void)now;
    return lt_time_parse(value->text, &event->occurred_at) || lt_fail(error, LT_INVALID_INPUT, "expected a dateTime");
}

static bool set_follows(struct lt_event *event, const struct lt_value *value, int64_t now, struct lt_error *error)
{
    (void)now;
    struct lt_value *ids = lt_list_new(error->arena);
    for (size_t i = 0; i < (value->kind == LT_LIST ? value->list.count : 1); i++) {
        const struct lt_value *id = value->kind == LT_LIST ? value->list.items[i] : value;
        if (lt_value_is_null(id))
            continue;
        id = id->kind < LT_LIST ? lt_convert_scalar(error->arena, lt_type_builtin(LT_TYPE_STRING), id) : NULL;
        if (!id)
            return lt_fail(error, LT_INVALID_INPUT, "expected an event's id, or a list of them");
        lt_list_add(error->arena, ids, id);
    }
    event->follows = ids;
    return true;
}

static const struct option {
    const char *key;
    enum lt_type_kind kind;
    setter *set;   /* NULL for text, which goes as it is */
    size_t member; /* to here */
} options[] = {
    {"publish", LT_TYPE_STRING, set_topic},
    {"id", LT_TYPE_STRING, .member = offsetof(struct lt_event, id)},
    {"publisher", LT_TYPE_STRING, .member = offsetof(struct lt_event, publisher)},
    {"action", LT_TYPE_STRING, .member = offsetof(struct lt_event, action)},
    {"reply_to", LT_TYPE_STRING, set_reply_to},
    {"tags", LT_TYPE_ANY, set_tags},
    {"priority", LT_TYPE_LONG, set_priority},
    {"lifetime", LT_TYPE_STRING, set_lifetime},
    {"occurred", LT_TYPE_DATE_TIME, set_occurred},
    {"follows", LT_TYPE_ANY, set_follows},
};

enum {
    TOPIC /* among the options, and the only one that may not be null */
};

struct lt_publication {
    const struct lt_app *app;
    const struct lt_formula *options[LT_COUNT(options)]; /* each may be NULL, as the body may */
    const struct lt_formula *body;
    bool is_sensitive;
};

static const struct lt_type *type_of(struct lt_arena *arena, size_t option)
{
    const struct lt_type *type = lt_type_builtin(options[option].kind);
    return option == TOPIC ? type : lt_type_optional(arena, type);
}

static bool set_option(const struct option *option, struct lt_event *event, const struct lt_value *value, int64_t now,
                       struct lt_error *error)
{
    if (lt_value_is_null(value))
        return true;
    if (value->kind == LT_STRING && strlen(value->text.data) != value->text.size)
        return lt_fail(error, LT_INVALID_INPUT, "it has a NUL character");
    if (option->set)
        return option->set(event, value, now, error);
    *(const char **)(void *)((char *)event + option->member) = value->text.data;
    return true;
}

static const struct lt_formula *read_option(struct lt_reading *reading, const struct lt_node *node, size_t index)
{
    struct lt_arena *arena = reading->arena;
    const struct option *option = &options[index];
    const struct lt_formula *formula = lt_formula_read(reading, node, type_of(arena, index));
    struct lt_error error = {.arena = arena};
    const struct lt_value *value = NULL;
    if (formula->kind == LT_FORMULA_LITERAL && !formula->is_sensitive && !lt_value_is_null(formula->literal))
        value = option->kind == LT_TYPE_ANY ? formula->literal
                                            : lt_convert_scalar(arena, lt_type_builtin(option->kind), formula->literal);
    set_option(option, &(struct lt_event){0}, value, 0, &error);
    if (index == TOPIC && formula->kind == LT_FORMULA_TEXT)
        lt_topic_check(lt_topic_sample(arena, formula), &error);
    if (error.kind)
        lt_mistake(reading->reader, node->place, "%s: %s", option->key, error.reason);
    return formula;
}

static void read_body(struct lt_reading *reading, const struct lt_node *node, struct lt_publication *publication,
                      const struct lt_type *fallback)
{
    const struct lt_formula *topic = publication->options[TOPIC];
    const struct lt_node *with = lt_node_get(node, "with");
    const char *name = topic && topic->literal->kind == LT_STRING ? topic->literal->text.data : NULL;
    const struct lt_type *type = name ? lt_channel_of(&publication->app->channels, name)->type : NULL;
    struct lt_error error = {.arena = reading->arena};
    if (with && with->kind == LT_NODE_MAPPING && type)
        publication->body =
            lt_formula_read_fields(reading, node, "with", type,
                                   lt_arena_format(reading->arena, "field of %s", lt_type_name(reading->arena, type)));
    else if (!lt_node_is_null(with))
        publication->body = lt_formula_read(reading, with, NULL);
    const struct lt_type *given = publication->body ? lt_type_required(publication->body->type) : fallback;
    bool is_checked = !type || given->kind == LT_TYPE_XML || (with && with->kind == LT_NODE_MAPPING);
    if (!is_checked && lt_type_fits(given, type, &error) == LT_MISFIT)
        lt_mistake(reading->reader, (with ? with : node)->place, "the body does not fit the topic %s: %s", name,
                   error.reason);
}

struct lt_publication *lt_publication_read(struct lt_reading *reading, const struct lt_node *node,
                                           const struct lt_type *fallback)
{
    struct lt_arena *arena = reading->arena;
    struct lt_publication *publication = LT_NEW(arena, struct lt_publication);
    struct lt_task *task = reading->task;
    publication->app = task->app;
    for (size_t i = 0; i < LT_COUNT(options); i++) {
        const struct lt_node *given =
            i == TOPIC ? lt_read_required(reading->reader, node, "publish") : lt_node_get(node, options[i].key);
        publication->options[i] = given ? read_option(reading, given, i) : NULL;
        publication->is_sensitive |= given && publication->options[i]->is_sensitive;
    }
    read_body(reading, node, publication, fallback);
    publication->is_sensitive |= publication->body && publication->body->is_sensitive;
    const struct lt_formula *topic = publication->options[TOPIC];
    if (topic && topic->kind != LT_FORMULA_EXPRESSION)
        *LT_PUSH(arena, task->outlets, task->outlet_count) =
            (struct lt_outlet){lt_topic_sample(arena, topic), topic->place};
    return publication;
}

/* As with a call's inputs, fields that the topic's type does not name are dropped. */
static bool fit_body(const struct lt_publication *publication, struct lt_event *event, struct lt_error *error)
{
    const struct lt_app *app = publication->app;
    const struct lt_type *type = lt_channel_of(&app->channels, event->topic)->type;
    struct lt_path path = {.name = "with", .is_sensitive = publication->is_sensitive};
    return !type || event->body->kind == LT_XML ||
           lt_convert(&(struct lt_conversion){error->arena, error, app->environment.limits}, type, event->body, &path,
                      &event->body);
}

bool lt_publication_evaluate(const struct lt_publication *publication, const struct lt_evaluator *evaluator,
                             struct lt_event *event)
{
    struct lt_error *error = evaluator->error;
    int64_t now = lt_clock_now(publication->app->environment.clock);
    for (size_t i = 0; i < LT_COUNT(options); i++) {
        const struct lt_formula *formula = publication->options[i];
        const struct lt_value *value = NULL;
        if (!formula || (evaluator->evaluate(evaluator->place, formula, type_of(error->arena, i), &value) &&
                         set_option(&options[i], event, value, now, error)))
            continue;
        if (formula->is_sensitive)
            lt_formula_fail_discreetly(formula, error);
        lt_error_locate(error, "%s", i == TOPIC ? "the topic" : options[i].key);
        return false;
    }
    const struct lt_type *anything = lt_type_optional(error->arena, lt_type_builtin(LT_TYPE_ANY));
    if (publication->body && !evaluator->evaluate(evaluator->place, publication->body, anything, &event->body))
        return false;
    event->body = event->body ? event->body : &lt_null;
    return fit_body(publication, event, error);
}

bool lt_publication_send(const struct lt_publication *publication, struct lt_events *events, struct lt_unit *unit,
                         const struct lt_event *event, struct lt_error *error)
{
    if (!lt_value_check_in_memory(event->body, "an event", LT_INVALID_INPUT, error))
        return false;
    if (lt_events_publish(events, unit, event, error))
        return true;
    if (publication->is_sensitive && error->kind == LT_INVALID_INPUT)
        lt_error_set(error, LT_INVALID_INPUT, "the event was refused; it has a sensitive value, so no more is said");
    return false;
}
