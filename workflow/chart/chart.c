/* The nodes and lanes of a YAML tree. */
#include "workflow/chart/parts.h"
#include "workflow/step.h"

struct drawing {
    struct lt_reader *reader;
    struct lt_chart *chart;
    const struct lt_app *app;
    size_t lanes;
    size_t ports;
};

static const struct {
    const char *kind;
    const char *keys[3];
} lanes_of[] = {
    {"if", {"then", "else"}},
    {"while", {"do"}},
    {"for_each", {"do"}},
    {"try", {"try", "catch", "finally"}},
};

static bool has_room(const struct drawing *drawing)
{
    const size_t start_and_result = 2;
    return drawing->chart->node_count + drawing->lanes <= LT_MOST_CHART_NODES + start_and_result &&
           drawing->ports <= LT_MOST_CHART_PORTS;
}

static struct lt_chart_node *add_node(struct drawing *drawing, struct lt_chart_node start)
{
    struct lt_chart *chart = drawing->chart;
    struct lt_chart_node *node = LT_NEW(chart->arena, struct lt_chart_node);
    *node = start;
    node->place = node->source->place;
    *LT_PUSH(chart->arena, chart->nodes, chart->node_count) = node;
    lt_chart_describe(chart, node, drawing->app);
    lt_chart_size(chart->arena, node);
    drawing->ports += node->input_count + node->output_count;
    return node;
}

static void read_lane(struct drawing *drawing, struct lt_chart_lane *lane, const char *step,
                      const struct lt_node *list);

static void read_branches(struct drawing *drawing, struct lt_chart_node *fork)
{
    struct lt_arena *arena = drawing->chart->arena;
    const struct lt_node *branches = lt_node_get(fork->source, "fork");
    if (!lt_read_sequence(drawing->reader, branches))
        return;
    drawing->lanes += branches->count;
    if (!has_room(drawing))
        return;
    fork->lanes = LT_NEW_ARRAY(arena, struct lt_chart_lane, branches->count);
    for (size_t i = 0; i < branches->count; i++) {
        fork->lanes[i] = (struct lt_chart_lane){"branch", lt_arena_format(arena, "%s/fork/%zu", fork->path, i), fork};
        read_lane(drawing, &fork->lanes[i], lt_arena_format(arena, "%s.fork[%zu]", fork->step, i),
                  branches->children[i]);
    }
    fork->lane_count = branches->count;
}

static void read_lanes(struct drawing *drawing, struct lt_chart_node *node)
{
    struct lt_arena *arena = drawing->chart->arena;
    if (lt_same(node->kind, "fork"))
        read_branches(drawing, node);
    for (size_t i = 0; i < LT_COUNT(lanes_of); i++) {
        if (!lt_same(node->kind, lanes_of[i].kind))
            continue;
        node->lanes = LT_NEW_ARRAY(arena, struct lt_chart_lane, LT_COUNT(lanes_of[i].keys));
        for (size_t j = 0; j < LT_COUNT(lanes_of[i].keys) && lanes_of[i].keys[j]; j++) {
            const char *key = lanes_of[i].keys[j];
            struct lt_chart_lane *lane = &node->lanes[node->lane_count++];
            *lane = (struct lt_chart_lane){key, lt_arena_format(arena, "%s/%s", node->path, key), node, j == 0};
            read_lane(drawing, lane, lt_arena_format(arena, "%s.%s", node->step, key), lt_node_get(node->source, key));
        }
    }
}

/* A branch of a fork may be one step, in place of a list. */
static void read_lane(struct drawing *drawing, struct lt_chart_lane *lane, const char *step, const struct lt_node *list)
{
    struct lt_arena *arena = drawing->chart->arena;
    lane->is_written |= list != NULL;
    bool is_alone = list && list->kind == LT_NODE_MAPPING && lt_same(lane->kind, "branch");
    size_t count = is_alone ? 1 : list && lt_read_sequence(drawing->reader, list) ? list->count : 0;
    for (size_t i = 0; i < count && has_room(drawing); i++) {
        const struct lt_node *source = is_alone ? list : list->children[i];
        const struct lt_step_kind *kind = lt_step_kind_read(drawing->reader, source);
        struct lt_chart_node *node =
            add_node(drawing, (struct lt_chart_node){
                                  kind ? kind->name : "unknown",
                                  is_alone ? lane->path : lt_arena_format(arena, "%s/%zu", lane->path, i),
                                  lt_arena_format(arena, "%s[%zu]", step, i),
                                  .source = source,
                                  .lane = lane,
                              });
        *LT_PUSH(arena, lane->steps, lane->count) = node;
        read_lanes(drawing, node);
    }
}

struct lt_chart *lt_chart_new(struct lt_reader *reader, const char *task, const struct lt_node *root,
                              const struct lt_app *app)
{
    struct lt_arena *arena = reader->arena;
    struct lt_chart *chart = LT_NEW(arena, struct lt_chart);
    *chart = (struct lt_chart){arena, task};
    struct drawing drawing = {reader, chart, app};
    if (lt_read_mapping(reader, root))
        lt_read_keys(reader, root, LT_TASK_KEYS);
    struct lt_chart_lane *steps = LT_NEW(arena, struct lt_chart_lane);
    *steps = (struct lt_chart_lane){"steps", "/steps"};
    add_node(&drawing, (struct lt_chart_node){"start", "/inputs", .source = root, .lane = steps});
    read_lane(&drawing, steps, lt_arena_format(arena, "%s.steps", task), lt_node_get(root, "steps"));
    struct lt_chart_node *end =
        add_node(&drawing, (struct lt_chart_node){"result", "/result", lt_arena_format(arena, "%s.result", task),
                                                  .source = root, .lane = steps});
    if (lt_node_get(root, "result"))
        end->place = lt_node_get(root, "result")->key->place;
    if (!has_room(&drawing)) {
        lt_mistake(reader, root->place, "a chart has at most %d steps and branches, and %d ports", LT_MOST_CHART_NODES,
                   LT_MOST_CHART_PORTS);
        return NULL;
    }
    lt_chart_lay_out(chart, steps);
    lt_chart_wire(chart);
    return chart;
}

struct search {
    struct lt_place wanted;
    struct lt_place nearest;
    const struct lt_chart_node *found;
};

static bool is_before(struct lt_place one, struct lt_place other)
{
    return one.line < other.line || (one.line == other.line && one.column < other.column);
}

static void offer(struct search *search, struct lt_place place, const struct lt_chart_node *node)
{
    if (is_before(search->wanted, place) || is_before(place, search->nearest))
        return;
    search->nearest = place;
    search->found = node;
}

/* It is that of the last key, or step, that begins before the place. */
const struct lt_chart_node *lt_chart_node_at(const struct lt_chart *chart, struct lt_place place)
{
    const struct lt_chart_node *start = chart->nodes[0];
    const struct lt_chart_node *end = chart->nodes[chart->node_count - 1];
    const struct lt_node *root = start->source;
    /* A result that is missing is reported at the file's first key. */
    if (!is_before(root->place, place) && lt_node_get(root, "outputs") && !lt_node_get(root, "result"))
        return end;
    struct search search = {place, .found = start};
    for (size_t i = 0; i + 1 < chart->node_count; i++) {
        const struct lt_chart_node *node = chart->nodes[i];
        offer(&search, node->source->place, node);
        for (size_t j = 0; node->source->kind == LT_NODE_MAPPING && j < node->source->count; j++) {
            const struct lt_node *key = node->source->children[j]->key;
            bool is_of_end = node == start && (lt_text_is(key->text, "outputs") || lt_text_is(key->text, "result"));
            offer(&search, key->place, is_of_end ? end : node);
        }
    }
    return search.found;
}
