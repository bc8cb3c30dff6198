#include "workflow/events/trigger.h"

#include "base/identity.h"
#include "eventing/topic.h"
#include "workflow/discretion.h"
#include "workflow/events/ending.h"

enum {
    LANE_DIGITS = 32,
    MOST_DAYS_OF_DEBOUNCE = 366,
};

static const struct lt_type *with_event(struct lt_arena *arena, const struct lt_type *inputs,
                                        const struct lt_type *event)
{
    struct lt_type *names = lt_type_record_new(arena);
    for (size_t i = 0; i < inputs->field_count; i++)
        *LT_PUSH(arena, names->fields, names->field_count) = inputs->fields[i];
    lt_type_set_field(arena, names, "event", event);
    return names;
}

const struct lt_type *lt_first_names_type(struct lt_arena *arena, const struct lt_task *task,
                                          const struct lt_value *names)
{
    const char *topic = task->trigger ? lt_record_string(lt_record_get(names, "event"), "topic") : NULL;
    const struct lt_type *body = topic ? lt_channel_of(&task->app->channels, topic)->type : NULL;
    if (!body)
        return task->inputs;
    struct lt_type *event = lt_type_record_new(arena);
    lt_type_set_field(arena, event, "body", body);
    return with_event(arena, task->inputs, event);
}

bool lt_first_names_have_secrets(const struct lt_task *task)
{
    const struct lt_channels *channels = &task->app->channels;
    for (size_t i = 0; task->trigger && i < channels->count; i++)
        if (channels->items[i].type && lt_type_has_secrets(channels->items[i].type))
            return true;
    return lt_type_has_secrets(task->inputs);
}

/* Without `with`, the inputs are the body's fields of the same names. */
static const struct lt_formula *read_with(struct lt_reading *reading, const struct lt_node *node,
                                          const struct lt_task *task)
{
    const char *what = lt_arena_format(reading->arena, "input of %s", task->name);
    if (lt_node_get(node, "with") || !task->inputs->field_count)
        return lt_formula_read_fields(reading, node, "with", task->inputs, what);
    struct lt_node body = {.place = node->place, .key = node->key, .text = LT_TEXT("$event.body")};
    return lt_formula_read(reading, &body, task->inputs);
}

void lt_trigger_read(struct lt_reader *reader, const struct lt_node *node, struct lt_task *task)
{
    if (!node)
        return;
    bool has_keys = node->kind == LT_NODE_MAPPING;
    if (has_keys)
        lt_read_keys(reader, node, "topic where key debounce with");
    const struct lt_node *topic = has_keys ? lt_read_required(reader, node, "topic") : node;
    struct lt_task nameless = {task->app, task->name, node->place};
    struct lt_reading reading = lt_reading_start(reader, &nameless);
    reading.given.variables = lt_type_record_new(reader->arena);
    reading.unknown_name = "is not known before there is a job; `on` reads only $event";

    struct lt_trigger *trigger = task->trigger = LT_NEW(reader->arena, struct lt_trigger);
    trigger->interest = lt_interest_read(&reading, topic, lt_node_get(node, "where"));
    trigger->patterns = lt_topic_sample(reader->arena, trigger->interest.topic);
    if (topic && trigger->interest.topic->kind != LT_FORMULA_LITERAL && topic->kind == LT_NODE_SCALAR &&
        (trigger->interest.topic->kind == LT_FORMULA_EXPRESSION || trigger->interest.topic->count > 1))
        lt_mistake(reader, topic->place, "the topic of `on` cannot be computed; use * for a level that varies");
    lt_name_flow_declare(reader->arena, &reading.flow, (struct lt_field){"event", trigger->interest.event}, false);
    trigger->with = read_with(&reading, node, task);
    if (lt_node_get(node, "key"))
        trigger->key = lt_formula_read(&reading, lt_node_get(node, "key"), lt_type_builtin(LT_TYPE_STRING));
    trigger->debounce = lt_read_duration(reader, lt_node_get(node, "debounce"), 0);
    if (trigger->debounce > MOST_DAYS_OF_DEBOUNCE * LT_DAY)
        lt_mistake(reader, lt_node_get(node, "debounce")->place, "debounce: expected at most %dd",
                   MOST_DAYS_OF_DEBOUNCE);
    if (lt_type_field(task->inputs, "event"))
        lt_mistake(reader, node->key->place, "`on` makes $event, so give the input \"event\" another name");
    task->first_names = with_event(reader->arena, task->inputs, trigger->interest.event);
}

static bool hears(struct lt_arena *arena, const struct lt_trigger *trigger, const char *topic)
{
    for (struct lt_text rest = lt_text_of(trigger->patterns); rest.size;)
        if (lt_topic_matches(lt_text_copy(arena, lt_text_trim(lt_text_split(&rest, '|'))).data, topic))
            return true;
    return false;
}

/* `seen` has the tasks that have been searched. */
static const struct lt_outlet *find_echo(struct lt_arena *arena, const struct lt_trigger *trigger,
                                         const struct lt_task *task, struct lt_value *seen)
{
    if (lt_record_get(seen, task->name))
        return NULL;
    lt_record_add(arena, seen, task->name, &lt_null);
    for (size_t i = 0; i < task->outlet_count; i++)
        if (hears(arena, trigger, task->outlets[i].topic))
            return &task->outlets[i];
    const struct lt_outlet *echo = NULL;
    for (size_t i = 0; !echo && i < task->callee_count; i++)
        echo = find_echo(arena, trigger, task->callees[i].task, seen);
    return echo;
}

void lt_trigger_check_echo(struct lt_reader *reader, const struct lt_task *task)
{
    struct lt_arena *arena = reader->arena;
    const struct lt_trigger *trigger = task->trigger;
    if (!trigger || trigger->interest.where)
        return;
    const struct lt_outlet *outlet = find_echo(arena, trigger, task, lt_record_new(arena));
    const char *echo = outlet ? outlet->topic : NULL;
    for (enum lt_job_state state = LT_JOB_DONE; !echo && state <= LT_JOB_FAILED; state++)
        if (hears(arena, trigger, lt_ending_topic(arena, task->name, state)))
            echo = lt_ending_topic(arena, task->name, state);
    if (echo)
        lt_warning(reader, outlet ? outlet->place : trigger->interest.topic->place,
                   "%s triggers itself through the topic %s, perhaps without end; give its `on` a `where`", task->name,
                   echo);
}

bool lt_trigger_apply(const struct lt_task *task, const struct lt_value *event, struct lt_cause *cause,
                      struct lt_error *error)
{
    struct lt_arena *arena = error->arena;
    const struct lt_trigger *trigger = task->trigger;
    struct lt_evaluation evaluation = {
        .arena = arena, .error = error, .reads_xml = lt_record_get(event, "xml") != NULL};
    struct lt_value *names = lt_record_new(arena);
    lt_record_add(arena, names, "event", event);
    *cause = (struct lt_cause){names};
    const struct lt_value *inputs =
        lt_task_evaluate(task, trigger->with, task->inputs, names, (struct lt_occasion){0}, evaluation);
    if (!inputs) {
        lt_error_locate(error, "the inputs");
        return false;
    }
    const struct lt_value *key = trigger->key ? lt_task_evaluate(task, trigger->key, lt_type_builtin(LT_TYPE_STRING),
                                                                 names, (struct lt_occasion){0}, evaluation)
                                              : NULL;
    if (trigger->key && !key) {
        lt_error_locate(error, "the key of `on`");
        return false;
    }
    /* A key may be long, or sensitive. */
    cause->lane = key ? lt_arena_copy(arena, lt_digest(arena, key->text), LANE_DIGITS) : NULL;
    for (size_t i = 0; i < inputs->record.count; i++)
        lt_record_add(arena, names, inputs->record.members[i].name, inputs->record.members[i].value);
    return true;
}
