/* From a definition to a plan. It checks what holds whatever the app is. */
#include "flows/plan.h"

#include "base/pack.h"
#include "base/quantity.h"
#include "eventing/topic.h"
#include "workflow/app.h"

enum {
    LONGEST_NAME = 64,
    MOST_PARAMETERS = 64,
    USUAL_ATTEMPTS = 10,
    LONGEST_TIME = 7 * 24 * 3600 * 1000,
};

static bool check_name(const char *what, const char *name, struct lt_error *error)
{
    size_t size = strlen(name);
    return (size && size <= LONGEST_NAME && strspn(name, LT_NAME_CHARACTERS) == size) ||
           lt_fail(error, LT_INVALID_INPUT, "the name of a %s is 1 to %d of A-Z a-z 0-9 _ and -; found %s", what,
                   LONGEST_NAME, lt_quote(error->arena, lt_text_of(name)));
}

/* The index of the setting among `choices`, which have a comma and a space between each two. */
static int read_choice(const struct lt_value *given, const char *key, const char *choices, int fallback,
                       struct lt_error *error)
{
    const char *word = lt_record_string(given, key);
    struct lt_text rest = lt_text_of(choices);
    for (int index = 0; word && rest.size; index++)
        if (lt_text_is(lt_text_trim(lt_text_split(&rest, ',')), word))
            return index;
    if (word)
        lt_error_set(error, LT_INVALID_INPUT, "%s: expected one of %s; found %s", key, choices,
                     lt_quote(error->arena, lt_text_of(word)));
    return fallback;
}

static int64_t read_time(const struct lt_value *given, const char *key, struct lt_error *error)
{
    int64_t time = lt_record_long(given, key);
    if (lt_record_get(given, key) && (time < 1 || time > LONGEST_TIME))
        lt_error_set(error, LT_INVALID_INPUT, "%s: expected from 1ms to %s", key,
                     lt_duration_text(error->arena, LONGEST_TIME));
    return time;
}

static bool read_port(struct lt_arena *arena, const struct lt_value *given, bool is_output, struct lt_port_plan *port,
                      struct lt_error *error)
{
    const char *layout = lt_record_string(given, "layout");
    *port = (struct lt_port_plan){lt_record_string(given, "name"), lt_record_string(given, "topic"),
                                  .field = lt_record_string(given, "field")};
    port->name = port->name ? port->name : port->topic;
    if (!(is_output ? lt_topic_check_publishable : lt_topic_check)(port->topic, error))
        return false;
    if (layout && !(port->layout = lt_layout_read(arena, lt_text_of(layout), error))) {
        lt_error_locate(error, "the layout of %s", port->topic);
        return false;
    }
    return is_output || !port->field || lt_fail(error, LT_INVALID_INPUT, "field is for an output");
}

/* Where there are several, each line begins with its port's name. */
static bool check_among_others(const struct lt_port_plan *ports, size_t index, const char *key, struct lt_error *error)
{
    const struct lt_port_plan *port = &ports[index];
    if (!*port->name || strpbrk(port->name, ",\"\r\n"))
        return lt_fail(error, LT_INVALID_INPUT, "give the %s %s a name, without commas and quotes", key, port->topic);
    for (size_t i = 0; i < index; i++)
        if (lt_same(ports[i].name, port->name) || lt_same(ports[i].topic, port->topic))
            return lt_fail(error, LT_INVALID_INPUT, "the %s %s has the name or the topic of another", key, port->name);
    return true;
}

static struct lt_port_plan *read_ports(struct lt_arena *arena, const struct lt_value *stage, const char *key,
                                       size_t *count, struct lt_error *error)
{
    const struct lt_value *given = lt_items_of(stage, key);
    struct lt_port_plan *ports = NULL;
    if (given->list.count > LT_MOST_STAGE_PORTS)
        lt_error_set(error, LT_LIMIT_EXCEEDED, "a stage has %d %ss at most", LT_MOST_STAGE_PORTS, key);
    for (size_t i = 0; i < given->list.count && !error->kind; i++)
        if (read_port(arena, given->list.items[i], lt_same(key, "output"), LT_PUSH(arena, ports, *count), error) &&
            given->list.count > 1)
            check_among_others(ports, i, key, error);
    return ports;
}

static const struct lt_value *read_parameters(struct lt_arena *arena, const struct lt_value *given,
                                              struct lt_error *error)
{
    struct lt_value *parameters = lt_record_new(arena);
    if (given->list.count > MOST_PARAMETERS)
        lt_error_set(error, LT_LIMIT_EXCEEDED, "a stage has %d parameters at most", MOST_PARAMETERS);
    for (size_t i = 0; i < given->list.count && !error->kind; i++) {
        const char *name = lt_record_string(given->list.items[i], "name");
        if (lt_record_get(parameters, name))
            lt_error_set(error, LT_INVALID_INPUT, "the parameter %s is given twice", name);
        else if (check_name("parameter", name, error))
            lt_record_add(arena, parameters, name, lt_record_get(given->list.items[i], "value"));
    }
    return parameters;
}

static bool refuse_keys(const struct lt_value *given, const char *keys, const char *whose, struct lt_error *error)
{
    for (struct lt_text rest = lt_text_of(keys); rest.size;) {
        const char *key = lt_text_copy(error->arena, lt_text_split(&rest, ' ')).data;
        const struct lt_value *value = lt_record_get(given, key);
        if (value && (value->kind != LT_LIST || value->list.count))
            return lt_fail(error, LT_INVALID_INPUT, "%s is for %s", key, whose);
    }
    return true;
}

static bool check_program(const struct lt_value *given, const struct lt_stage_plan *stage, struct lt_error *error)
{
    struct lt_text program = stage->arguments->list.items[0]->text;
    if (!program.size || (stage->arguments->list.count == 1 && strchr(program.data, ' ')))
        return lt_fail(error, LT_INVALID_INPUT,
                       "run: expected a list of the program and its arguments; no shell reads it");
    for (size_t i = 0; i < stage->output_count; i++)
        if (stage->outputs[i].field)
            return lt_fail(error, LT_INVALID_INPUT, "field is for the output of a service");
    if (lt_stage_is_source(stage) && stage->finish != LT_FINISHED_BY_LINE && stage->finish != LT_FINISHED_BY_DOT)
        return lt_fail(error, LT_INVALID_INPUT, "finished: that of a source is line or dot");
    return refuse_keys(given, "operation endpoint everyMs", "a service", error);
}

static bool check_service(const struct lt_value *given, const struct lt_stage_plan *stage, struct lt_error *error)
{
    if (stage->wsdl && !stage->operation)
        return lt_fail(error, LT_INVALID_INPUT, "name the operation of the WSDL");
    if (lt_stage_is_source(stage) != (stage->every != 0))
        return lt_fail(error, LT_INVALID_INPUT, "a service has either an input, or a time between its calls (everyMs)");
    return refuse_keys(given, "format finished success", "a program", error) &&
           (stage->wsdl || refuse_keys(given, "operation endpoint", "a WSDL", error));
}

bool lt_stage_reads_outputs_of(const struct lt_stage_plan *reader, const struct lt_stage_plan *writer)
{
    for (size_t i = 0; i < reader->input_count; i++) {
        if (lt_same(reader->inputs[i].topic, writer->rejects))
            return true;
        for (size_t j = 0; j < writer->output_count; j++)
            if (lt_same(reader->inputs[i].topic, writer->outputs[j].topic))
                return true;
    }
    return false;
}

static bool check_stage(const struct lt_value *given, const struct lt_stage_plan *stage, struct lt_error *error)
{
    if (lt_stage_is_program(stage) + (stage->call != NULL) + (stage->wsdl != NULL) != 1)
        return lt_fail(error, LT_INVALID_INPUT, "give one of run, call and wsdl");
    if (!stage->input_count && !stage->output_count)
        return lt_fail(error, LT_INVALID_INPUT, "it has neither an input nor an output");
    if (stage->attempts < 0)
        return lt_fail(error, LT_INVALID_INPUT, "attempts: expected a number, or 0 for no end of them");
    if (lt_stage_reads_outputs_of(stage, stage))
        return lt_fail(error, LT_INVALID_INPUT,
                       "it would read its own output or rejects again; give those another topic");
    return (!stage->site || check_name("site", stage->site, error)) &&
           (!stage->rejects || lt_topic_check_publishable(stage->rejects, error)) &&
           (stage->input_count || refuse_keys(given, "rejects from", "a stage with an input", error)) &&
           (lt_stage_is_program(stage) ? check_program : check_service)(given, stage, error);
}

static bool read_stage(struct lt_arena *arena, const struct lt_value *given, struct lt_stage_plan *stage,
                       struct lt_error *error)
{
    *stage = (struct lt_stage_plan){
        .given = given,
        .name = lt_record_string(given, "name"),
        .site = lt_record_string(given, "site"),
        .attempts = lt_number_or(given, "attempts", USUAL_ATTEMPTS),
        .rejects = lt_record_string(given, "rejects"),
        .arguments = lt_items_of(given, "run"),
        .successes = lt_items_of(given, "success"),
        .call = lt_record_string(given, "call"),
        .wsdl = lt_record_string(given, "wsdl"),
        .operation = lt_record_string(given, "operation"),
        .endpoint = lt_record_string(given, "endpoint"),
    };
    if (!check_name("stage", stage->name, error))
        return false;
    stage->inputs = read_ports(arena, given, "input", &stage->input_count, error);
    stage->outputs = read_ports(arena, given, "output", &stage->output_count, error);
    stage->parameters = read_parameters(arena, lt_items_of(given, "parameter"), error);
    stage->is_from_start = read_choice(given, "from", "now, start", 0, error);
    stage->is_json = read_choice(given, "format", "csv, json", 0, error);
    stage->finish = (enum lt_finish)read_choice(given, "finished", "exit, line, dot, never",
                                                stage->input_count ? LT_FINISHED_BY_EXIT : LT_FINISHED_BY_LINE, error);
    stage->timeout = read_time(given, "timeoutMs", error);
    stage->every = read_time(given, "everyMs", error);
    if (!error->kind && check_stage(given, stage, error))
        return true;
    lt_error_locate(error, "stage %s", stage->name);
    return false;
}

static bool check_size(const struct lt_value *definition, struct lt_error *error)
{
    if (lt_items_of(definition, "stage")->list.count > LT_MOST_STAGES)
        return lt_fail(error, LT_LIMIT_EXCEEDED, "a flow has %d stages at most", LT_MOST_STAGES);
    struct lt_arena *scratch = lt_arena_new();
    size_t size = lt_pack(scratch, lt_items_of(definition, "stage")).size;
    lt_arena_free(scratch);
    return size <= LT_LARGEST_FLOW || lt_fail(error, LT_LIMIT_EXCEEDED, "a flow's stages are over the limit of %s",
                                              lt_size_text(error->arena, LT_LARGEST_FLOW));
}

bool lt_flow_plan_read(struct lt_arena *arena, const struct lt_value *definition, struct lt_flow_plan *plan,
                       struct lt_error *error)
{
    const struct lt_value *stages = lt_items_of(definition, "stage");
    const char *site = lt_record_string(definition, "site");
    *plan = (struct lt_flow_plan){lt_record_string(definition, "name")};
    if (!check_name("flow", plan->name, error) || (site && !check_name("site", site, error)) ||
        !check_size(definition, error))
        return false;
    for (size_t i = 0; i < stages->list.count; i++) {
        struct lt_stage_plan *stage = LT_PUSH(arena, plan->stages, plan->count);
        if (!read_stage(arena, stages->list.items[i], stage, error))
            return false;
        if ((stage->site != NULL) != (site != NULL))
            return lt_fail(error, LT_INVALID_INPUT,
                           "stage %s: either the flow and each stage name a site, or none does", stage->name);
        stage->is_here = lt_same(stage->site, site);
        for (size_t j = 0; j < i; j++)
            if (lt_same(plan->stages[j].name, stage->name))
                return lt_fail(error, LT_INVALID_INPUT, "two stages are named %s", stage->name);
    }
    return true;
}
