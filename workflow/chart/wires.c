/* Joins each input to the outputs that its value can come from: the last that makes its name on each way to it. */
#include "base/expression/names.h"
#include "workflow/chart/parts.h"
#include "workflow/formula.h"

struct wiring {
    struct lt_chart *chart;
    size_t last; /* the index of the last node whose names the input sees */
    const struct lt_chart_node *node;
    const struct lt_chart_port *input;
    size_t first_wire; /* of the input */
    size_t lookups;
};

/* The lane of `owner` that `node` is somewhere within, or NULL. */
static const struct lt_chart_lane *lane_within(const struct lt_chart_node *node, const struct lt_chart_node *owner)
{
    while (node && node->lane->owner != owner)
        node = node->lane->owner;
    return node ? node->lane : NULL;
}

/* Whether they are in different branches of one `if` or `fork`. */
static bool are_apart(const struct lt_chart_node *one, const struct lt_chart_node *other)
{
    for (const struct lt_chart_lane *lane = one->lane; lane->owner; lane = lane->owner->lane) {
        const struct lt_chart_lane *others = lane_within(other, lane->owner);
        if (others)
            return others != lane && !lt_same(lane->owner->kind, "try");
    }
    return false;
}

static void add_wire(struct wiring *wiring, const struct lt_chart_node *from, const struct lt_chart_port *output)
{
    struct lt_chart *chart = wiring->chart;
    for (size_t i = wiring->first_wire; i < chart->wire_count; i++)
        if (chart->wires[i].from == from->path && chart->wires[i].output == output->name)
            return;
    if (chart->wire_count < LT_MOST_CHART_WIRES)
        *LT_PUSH(chart->arena, chart->wires, chart->wire_count) =
            (struct lt_chart_wire){from->path, output->name, wiring->node->path, wiring->input->name};
}

static void wire_name(void *visitor, const char *name, const char *member)
{
    struct wiring *wiring = visitor;
    for (size_t i = wiring->last + 1; i-- > 0 && wiring->lookups < LT_MOST_CHART_WIRES;) {
        const struct lt_chart_node *maker = wiring->chart->nodes[i];
        bool makes_it = false;
        for (size_t j = 0; j < maker->output_count; j++) {
            const struct lt_chart_port *output = &maker->outputs[j];
            if (!lt_same(output->variable, name))
                continue;
            wiring->lookups += !makes_it;
            if (!makes_it && are_apart(maker, wiring->node))
                break;
            makes_it = true;
            if (!member || !output->member || lt_same(member, output->member))
                add_wire(wiring, maker, output);
        }
        if (makes_it && lane_within(wiring->node, maker->lane->owner) == maker->lane)
            return;
    }
    wiring->lookups++;
}

static void wire_scalar(struct wiring *wiring, struct lt_text text, bool is_expression)
{
    struct lt_error error = {.arena = lt_arena_new()};
    const char *start = text.data;
    size_t at = 0;
    if (is_expression || lt_is_expression_text(start)) {
        const struct lt_expression *whole =
            lt_expression_parse(error.arena, lt_text_from(text, start[0] == '='), &at, &error);
        if (whole)
            lt_expression_each_name(whole, wire_name, wiring);
        at = text.size;
    }
    while (at + 1 < text.size && !error.kind) {
        bool is_braced = lt_text_starts_with(lt_text_from(text, at), "${");
        at += is_braced || lt_text_starts_with(lt_text_from(text, at), "$$") ? 2 : 1;
        const struct lt_expression *part =
            is_braced ? lt_expression_parse_braced(error.arena, text, &at, &error) : NULL;
        if (part)
            lt_expression_each_name(part, wire_name, wiring);
    }
    lt_arena_free(error.arena);
}

static void wire_value(struct wiring *wiring, const struct lt_node *value, bool is_expression)
{
    if (value->kind == LT_NODE_SCALAR)
        wire_scalar(wiring, value->text, is_expression);
    for (size_t i = 0; i < value->count; i++)
        wire_value(wiring, value->children[i], false);
}

/* A loop's `collect` sees what its body made. */
static size_t last_seen(const struct lt_chart *chart, size_t index, const struct lt_chart_port *input)
{
    const struct lt_chart_node *node = chart->nodes[index];
    if (!lt_same(node->kind, "for_each") || !lt_same(input->name, "collect"))
        return index - 1;
    while (lane_within(chart->nodes[index + 1], node))
        index++;
    return index;
}

void lt_chart_wire(struct lt_chart *chart)
{
    struct wiring wiring = {chart};
    for (size_t i = 1; i < chart->node_count; i++) {
        wiring.node = chart->nodes[i];
        for (size_t j = 0; j < wiring.node->input_count; j++) {
            wiring.input = &wiring.node->inputs[j];
            wiring.last = last_seen(chart, i, wiring.input);
            wiring.first_wire = chart->wire_count;
            if (wiring.input->source)
                wire_value(&wiring, wiring.input->source, wiring.input->is_expression);
        }
    }
}
