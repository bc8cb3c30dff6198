/* `write`, `read` and `take`. A write is committed with its step. A take holds its tuple under the node's lease, and
 * removes it in the commit that records the step, so a crash between the two loses nothing. */
#include "base/quantity.h"
#include "eventing/topic.h"
#include "space/space.h"
#include "workflow/events/interest.h"
#include "workflow/run/frame.h"

#define NOTE_SPACE "#space"

enum {
    FOR_EVER = -1,
    PAUSE_WHILE_UNAVAILABLE = 1000,
};

struct settings {
    const struct lt_formula *space; /* or NULL */
    const struct lt_formula *fields;
    int64_t priority;
    int64_t lifetime;

    struct lt_pattern *patterns; /* a value is still to be put in each that is no wildcard */
    bool *is_wildcard;
    const struct lt_formula *where; /* or NULL */
    const struct lt_type *names;    /* known at this step */
    int64_t within;
};

struct wait {
    struct lt_search search;
    struct lt_frame *frame;
    struct lt_scope scope;
    bool is_abandoned;
};

static struct settings *read_common(struct lt_reading *reading, const struct lt_node *node, struct lt_step *step)
{
    struct settings *settings = step->settings = LT_NEW(reading->arena, struct settings);
    const struct lt_node *space = lt_node_get(node, "space");
    struct lt_error error = {.arena = reading->arena};
    if (space)
        settings->space = lt_formula_read(reading, space, lt_type_builtin(LT_TYPE_STRING));
    if (space && settings->space->literal->kind == LT_STRING &&
        !lt_space_check_name(settings->space->literal->text.data, &error))
        lt_mistake(reading->reader, space->place, "%s", error.reason);
    return settings;
}

static const char *space_of(struct lt_frame *frame)
{
    const struct settings *settings = frame->step->settings;
    const struct lt_value *name;
    if (!settings->space)
        return LT_DEFAULT_SPACE;
    return lt_frame_evaluate(frame, settings->space, lt_type_builtin(LT_TYPE_STRING), &name) &&
                   lt_space_check_name(name->text.data, &frame->run->error)
               ? name->text.data
               : NULL;
}

static void read_write(struct lt_reading *reading, const struct lt_node *node, struct lt_step *step)
{
    struct lt_reader *reader = reading->reader;
    struct settings *settings = read_common(reading, node, step);
    const struct lt_node *fields = lt_read_required(reader, node, "write");
    if (fields)
        settings->fields =
            lt_formula_read(reading, fields, lt_type_list_of(reading->arena, lt_type_builtin(LT_TYPE_ANY)));
    settings->priority =
        lt_read_integer(reader, lt_node_get(node, "priority"), -LT_HIGHEST_PRIORITY, LT_HIGHEST_PRIORITY, 0);
    settings->lifetime = lt_read_duration(reader, lt_node_get(node, "lifetime"), 0);
    const char *space = settings->space ? lt_topic_sample(reading->arena, settings->space) : LT_DEFAULT_SPACE;
    *LT_PUSH(reading->arena, reading->task->outlets, reading->task->outlet_count) =
        (struct lt_outlet){lt_arena_format(reading->arena, LT_SPACE_TOPICS "%s", space), node->place};
}

static enum lt_progress advance_write(struct lt_frame *frame)
{
    const struct settings *settings = frame->step->settings;
    struct lt_run *run = frame->run;
    struct lt_new_tuple tuple = {space_of(frame), NULL, settings->priority, settings->lifetime};
    const struct lt_type *list = lt_type_list_of(run->scratch, lt_type_builtin(LT_TYPE_ANY));
    if (!tuple.space || !lt_frame_evaluate(frame, settings->fields, list, &tuple.fields) ||
        !lt_space_write(run->job.host->space, lt_run_unit(run), &tuple, &run->error))
        return LT_STEP_FAILS;
    lt_frame_trace(frame, tuple.fields, NULL, NULL);
    return LT_STEP_DONE;
}

static void read_template(struct lt_reading *reading, const struct lt_node *fields, struct settings *settings)
{
    struct lt_formula *formula = lt_formula_read(reading, fields, NULL);
    settings->fields = formula;
    settings->patterns = LT_NEW_ARRAY(reading->arena, struct lt_pattern, fields->count);
    settings->is_wildcard = LT_NEW_ARRAY(reading->arena, bool, fields->count);
    for (size_t i = 0; i < fields->count; i++) {
        const struct lt_node *field = fields->children[i];
        struct lt_error error = {.arena = reading->arena};
        settings->is_wildcard[i] = field->kind != LT_NODE_SCALAR;
        const char *kind = lt_read_string(reading->reader, lt_node_get(field, "wildcard"), NULL);
        if (settings->is_wildcard[i] && (!kind || field->count > 1))
            lt_mistake(reading->reader, field->place, "a template's field is a value, or such as {wildcard: long}");
        else if (kind && !lt_pattern_wildcard(kind, &settings->patterns[i], &error))
            lt_mistake(reading->reader, field->place, "%s", error.reason);
    }
}

static void read_search(struct lt_reading *reading, const struct lt_node *node, struct lt_step *step)
{
    struct lt_arena *arena = reading->arena;
    const struct lt_type *tuple = lt_type_list_of(arena, lt_type_builtin(LT_TYPE_ANY));
    struct settings *settings = read_common(reading, node, step);
    const struct lt_node *fields = lt_read_required(reading->reader, node, step->kind->name);
    if (lt_read_sequence(reading->reader, fields))
        read_template(reading, fields, settings);

    struct lt_name_flow before = lt_name_flow_copy(arena, &reading->flow);
    size_t first_use = reading->use_count;
    settings->names = before.names;
    lt_name_flow_declare(arena, &reading->flow, (struct lt_field){"tuple", tuple}, false);
    if (lt_node_get(node, "where"))
        settings->where =
            lt_formula_read_expression(reading, lt_node_get(node, "where"), lt_type_builtin(LT_TYPE_BOOLEAN));
    lt_name_flow_carry(arena, &reading->flow, &before, "tuple");

    const struct lt_node *within = lt_node_get(node, "within");
    if (!within || within->kind != LT_NODE_SCALAR || !lt_parse_duration(within->text, &settings->within))
        settings->within = lt_read_duration(reading->reader, within, FOR_EVER);
    lt_step_read_as(reading, node, step, "tuple", within ? lt_type_optional(arena, tuple) : tuple);
    if (lt_same(step->makes, "tuple"))
        lt_reading_defer_uses(reading, first_use);
}

/* The template is computed once and kept as notes. `counter` is when the waiting ends. */
static bool prepare_search(struct lt_frame *frame, const struct settings *settings)
{
    struct lt_run *run = frame->run;
    const char *space = space_of(frame);
    const struct lt_value *fields;
    if (!space || !lt_frame_evaluate(frame, settings->fields, NULL, &fields))
        return false;
    for (size_t i = 0; i < fields->list.count; i++)
        if (!settings->is_wildcard[i] &&
            (fields->list.items[i]->kind == LT_NULL || fields->list.items[i]->kind >= LT_LIST))
            return lt_fail(&run->error, LT_INVALID_INPUT, "field %zu of the template: expected a scalar, found %s", i,
                           lt_value_describe(run->scratch, fields->list.items[i]));
    lt_frame_keep(frame, NOTE_SPACE, lt_value_string(run->scratch, space));
    lt_frame_keep(frame, LT_NOTE_INPUTS, fields);
    frame->counter = lt_run_now(run) + settings->within;
    frame->phase = 1;
    return true;
}

static enum lt_progress advance_search(struct lt_frame *frame)
{
    if (!frame->phase && !prepare_search(frame, frame->step->settings))
        return LT_STEP_FAILS;
    if (frame->due && lt_run_now(frame->run) < frame->due)
        return LT_STEP_WAITS;
    frame->due = 0;
    lt_frame_request_effect(frame);
    return LT_STEP_WAITS;
}

/* The predicate runs on the store's thread while the job's other branches go on, so it gets copies. */
static const struct lt_value *copy_names(struct lt_arena *arena, const struct lt_frame *frame)
{
    struct lt_value *copy = lt_record_new(arena);
    const struct settings *settings = frame->step->settings;
    lt_occasion_add(arena, copy, frame->run->job.occasion);
    lt_record_add(arena, copy, "step", lt_frame_step_value(arena, frame));
    for (size_t i = 0; i < settings->names->field_count; i++) {
        const char *name = settings->names->fields[i].name;
        const struct lt_value *value = lt_frame_look_up(frame, name);
        if (value && lt_expression_reads(settings->where->expression, name, NULL))
            lt_record_set(arena, copy, name, lt_value_copy(arena, value));
    }
    return copy;
}

static void search_done(struct lt_search *search)
{
    lt_frame_resume(LT_CONTAINER(search, struct wait, search)->frame);
}

static void begin_search(struct lt_frame *frame)
{
    const struct settings *settings = frame->step->settings;
    const struct lt_value *fields = lt_frame_note(frame, LT_NOTE_INPUTS);
    struct lt_arena *arena = lt_arena_new();
    struct lt_pattern *patterns = LT_NEW_ARRAY(arena, struct lt_pattern, fields->list.count);
    for (size_t i = 0; i < fields->list.count; i++)
        patterns[i] = settings->is_wildcard[i] ? settings->patterns[i] : (struct lt_pattern){fields->list.items[i]};
    int64_t left = frame->counter - lt_run_now(frame->run);
    struct wait *wait = frame->effect = LT_NEW(arena, struct wait);
    wait->frame = frame;
    wait->search = (struct lt_search){
        .arena = arena,
        .loop = frame->run->job.loop,
        .action = frame->step->kind == &lt_take_step ? LT_MATCH_HOLD : LT_MATCH_READ,
        .template = {lt_frame_note(frame, NOTE_SPACE)->text.data, patterns, fields->list.count},
        .most = 1,
        .timeout = settings->within == FOR_EVER ? FOR_EVER : (left > 0 ? left : 0),
        .done = search_done,
        .error = {.arena = arena},
    };
    if (settings->where) {
        wait->scope.variables = copy_names(arena, frame);
        wait->search.template.predicate = settings->where->expression;
        wait->search.template.scope = &wait->scope;
    }
    lt_space_search(frame->run->job.host->space, &wait->search);
}

static void abandon_search(struct lt_frame *frame, enum lt_wish wish)
{
    (void)wish;
    struct wait *wait = frame->effect;
    if (!wait->is_abandoned)
        lt_space_abandon(frame->run->job.host->space, &wait->search);
    wait->is_abandoned = true;
}

static enum lt_progress finish_search(struct lt_frame *frame)
{
    struct lt_run *run = frame->run;
    const struct wait *wait = frame->effect;
    const struct lt_search *search = &wait->search;
    lt_arena_adopt(run->scratch, search->arena);
    if (wait->is_abandoned && !search->found_count)
        return LT_STEP_WAITS;
    if (search->error.kind == LT_UNAVAILABLE) {
        frame->due = lt_run_now(run) + PAUSE_WHILE_UNAVAILABLE;
        return LT_STEP_WAITS;
    }
    if (search->error.kind) {
        lt_error_copy(&run->error, &search->error);
        return LT_STEP_FAILS;
    }
    const struct lt_value *tuple = search->found_count ? search->found[0].fields : NULL;
    bool is_kept = lt_frame_assign(frame, frame->step->makes, tuple);
    if (tuple && search->action == LT_MATCH_HOLD)
        lt_space_settle(run->job.host->space, lt_run_unit(run), search->found[0].receipt,
                        is_kept ? LT_CONFIRM : LT_RELEASE, 0);
    if (!is_kept)
        return LT_STEP_FAILS;
    lt_frame_trace(frame, lt_frame_note(frame, LT_NOTE_INPUTS), tuple, NULL);
    return LT_STEP_DONE;
}

const struct lt_step_kind lt_write_step = {
    .name = "write",
    .keys = "space priority lifetime",
    .read = read_write,
    .advance = advance_write,
};

#define SEARCH_STEP(step_name)                                                                                \
    {                                                                                                         \
        .name = (step_name), .keys = "space where within as", .read = read_search, .advance = advance_search, \
        .begin = begin_search, .interrupt = abandon_search, .finish = finish_search,                          \
    }

const struct lt_step_kind lt_read_step = SEARCH_STEP("read");
const struct lt_step_kind lt_take_step = SEARCH_STEP("take");
