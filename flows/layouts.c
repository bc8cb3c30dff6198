/* A layout that was left out comes from upstream, or from its topic's type. */
#include "flows/plan.h"
#include "streams/stream.h"

bool lt_types_meet(const struct lt_type *from, const struct lt_type *to, struct lt_error *error)
{
    if (lt_type_fits(from, to, error) == LT_MISFIT)
        return false;
    lt_error_clear(error);
    return true;
}

static const struct lt_port_plan *output_to(const struct lt_stage_plan *stage, const char *topic)
{
    for (size_t i = 0; i < stage->output_count; i++)
        if (lt_same(stage->outputs[i].topic, topic))
            return &stage->outputs[i];
    return NULL;
}

static const struct lt_layout *find_for_input(const struct lt_layout_search *search, const struct lt_port_plan *input,
                                              size_t steps);

static const struct lt_layout *find_by_topic(const struct lt_layout_search *search, const char *topic)
{
    const struct lt_type *type = lt_channel_of(search->channels, topic)->type;
    if (type)
        return lt_layout_of_type(search->arena, type, search->error);
    lt_error_set(search->error, LT_INVALID_INPUT, "the topic %s has no type, so give a layout such as t:long,x:double",
                 topic);
    return NULL;
}

/* A way upstream that has more steps than the flow has stages goes round in a circle. */
static const struct lt_layout *find_for_output(const struct lt_layout_search *search, const struct lt_stage_plan *stage,
                                               const struct lt_port_plan *output, size_t steps)
{
    if (output->layout)
        return output->layout;
    if (lt_channel_of(search->channels, output->topic)->type || !stage->input_count || steps > search->plan->count)
        return find_by_topic(search, output->topic);
    return find_for_input(search, &stage->inputs[0], steps + 1);
}

static const struct lt_layout *find_for_input(const struct lt_layout_search *search, const struct lt_port_plan *input,
                                              size_t steps)
{
    const struct lt_flow_plan *plan = search->plan;
    if (input->layout)
        return input->layout;
    for (const struct lt_stage_plan *giver = plan->stages; giver < plan->stages + plan->count; giver++)
        if (output_to(giver, input->topic))
            return find_for_output(search, giver, output_to(giver, input->topic), steps);
    return find_by_topic(search, input->topic);
}

const struct lt_layout *lt_input_layout(const struct lt_layout_search *search, const struct lt_port_plan *input)
{
    const struct lt_flow_plan *plan = search->plan;
    const struct lt_type *type = lt_channel_of(search->channels, input->topic)->type;
    const struct lt_layout *layout = find_for_input(search, input, 0);
    if (layout && type && !lt_types_meet(type, layout->type, search->error)) {
        lt_error_locate(search->error, "its input %s does not fit that topic's type", input->topic);
        return NULL;
    }
    for (const struct lt_stage_plan *giver = plan->stages; layout && giver < plan->stages + plan->count; giver++) {
        const struct lt_port_plan *output = output_to(giver, input->topic);
        const struct lt_layout *given = output ? find_for_output(search, giver, output, 0) : NULL;
        if (output && !(given && lt_types_meet(given->type, layout->type, search->error))) {
            lt_error_locate(search->error, "its input %s does not fit what %s gives", input->topic, giver->name);
            return NULL;
        }
    }
    return layout;
}

const struct lt_layout *lt_output_layout(const struct lt_layout_search *search, const struct lt_stage_plan *stage,
                                         const struct lt_port_plan *output)
{
    const struct lt_channel *channel = lt_channel_of(search->channels, output->topic);
    const struct lt_layout *layout = find_for_output(search, stage, output, 0);
    return layout && (!channel->type || lt_stream_check_fit(layout, channel, search->error)) ? layout : NULL;
}
