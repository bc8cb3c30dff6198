/* Flowcharts: of a served task, of a job's own version, and of a draft's text. */
#include "console/drafting/drafting.h"

static struct management__ChartPort *wire_ports(struct lt_arena *arena, const struct lt_chart_port *ports, size_t count)
{
    struct management__ChartPort *wire = LT_NEW_ARRAY(arena, struct management__ChartPort, count);
    for (size_t i = 0; i < count; i++)
        wire[i] = (struct management__ChartPort){
            .name = lt_stub_string(arena, ports[i].name),
            .label = lt_stub_string(arena, ports[i].label),
            .note = lt_stub_string(arena, ports[i].note),
            .type = lt_stub_string(arena, ports[i].type),
            .description = lt_stub_string(arena, ports[i].description),
            .required = lt_wire_boolean(ports[i].is_required),
            .path = lt_stub_string(arena, ports[i].path),
            .value = lt_stub_string(arena, ports[i].value),
            .x = ports[i].at.x,
            .y = ports[i].at.y,
        };
    return wire;
}

static struct management__ChartNode wire_node(struct lt_arena *arena, const struct lt_chart_node *node)
{
    return (struct management__ChartNode){
        .path = (char *)node->path,
        .step = (char *)node->step,
        .kind = (char *)node->kind,
        .label = lt_stub_string(arena, node->label),
        .detail = lt_stub_string(arena, node->detail),
        .description = lt_stub_string(arena, node->description),
        .line = node->place.line,
        .column = node->place.column,
        .x = node->box.x,
        .y = node->box.y,
        .width = node->box.width,
        .height = node->box.height,
        .__sizeinput = (int)node->input_count,
        .input = wire_ports(arena, node->inputs, node->input_count),
        .__sizeoutput = (int)node->output_count,
        .output = wire_ports(arena, node->outputs, node->output_count),
    };
}

static struct management__ChartFrame wire_frame(const struct lt_chart_frame *frame)
{
    return (struct management__ChartFrame){
        .path = (char *)frame->lane->path,
        .node = (char *)frame->lane->owner->path,
        .kind = (char *)frame->lane->kind,
        .label = (char *)frame->label,
        .x = frame->box.x,
        .y = frame->box.y,
        .width = frame->box.width,
        .height = frame->box.height,
    };
}

static struct management__ChartEdge wire_edge(struct lt_arena *arena, const struct lt_chart_edge *edge)
{
    struct management__ChartPoint *points = LT_NEW_ARRAY(arena, struct management__ChartPoint, edge->point_count);
    for (size_t i = 0; i < edge->point_count; i++)
        points[i] = (struct management__ChartPoint){edge->points[i].x, edge->points[i].y};
    return (struct management__ChartEdge){
        .from = (char *)edge->from,
        .to = (char *)edge->to,
        .kind = (char *)edge->kind,
        .arrow = lt_wire_boolean(edge->has_arrow),
        .label = (char *)edge->label,
        .labelX = edge->label ? (int *)&edge->label_at.x : NULL,
        .labelY = edge->label ? (int *)&edge->label_at.y : NULL,
        .__sizepoint = (int)edge->point_count,
        .point = points,
    };
}

struct management__Chart *lt_wire_chart(struct lt_arena *arena, const struct lt_chart *chart)
{
    if (!chart)
        return NULL;
    struct management__Chart *wire = LT_NEW(arena, struct management__Chart);
    *wire = (struct management__Chart){(char *)chart->task, chart->width, chart->height};
    for (size_t i = 0; i < chart->node_count; i++)
        *LT_PUSH(arena, wire->node, wire->__sizenode) = wire_node(arena, chart->nodes[i]);
    for (size_t i = 0; i < chart->frame_count; i++)
        *LT_PUSH(arena, wire->frame, wire->__sizeframe) = wire_frame(&chart->frames[i]);
    for (size_t i = 0; i < chart->edge_count; i++)
        *LT_PUSH(arena, wire->edge, wire->__sizeedge) = wire_edge(arena, &chart->edges[i]);
    for (const struct lt_chart_wire *one = chart->wires; (size_t)wire->__sizewire < chart->wire_count; one++)
        *LT_PUSH(arena, wire->wire, wire->__sizewire) = (struct management__ChartWire){
            (char *)one->from, lt_stub_string(arena, one->output), (char *)one->to, lt_stub_string(arena, one->input)};
    for (const struct lt_chart_slot *slot = chart->slots; (size_t)wire->__sizeslot < chart->slot_count; slot++)
        *LT_PUSH(arena, wire->slot, wire->__sizeslot) = (struct management__ChartSlot){
            (char *)slot->path, (int)slot->index, slot->at.x, slot->at.y, lt_wire_boolean(slot->is_branch)};
    return wire;
}

static const struct lt_chart *draw(const char *task, const struct lt_node *root, const struct lt_app *app,
                                   struct lt_error *error)
{
    struct lt_reader reader = {error->arena};
    const struct lt_chart *chart = lt_chart_new(&reader, task, root, app);
    if (!chart)
        lt_error_set(error, LT_LIMIT_EXCEEDED, "%s", reader.mistakes[reader.mistake_count - 1].message);
    return chart;
}

const struct lt_chart *lt_chart_of_draft(const struct lt_draft *draft, const struct lt_app *app, struct lt_error *error)
{
    struct lt_place place = {draft->path, 1, 1};
    const struct lt_node *root = lt_yaml_parse(error->arena, draft->text, &place, error);
    const char *file = strchr(draft->path, '/') + 1;
    if (root)
        return draw(lt_arena_copy(error->arena, file, strcspn(file, ".")), root, app, error);
    lt_error_recast(error, LT_INVALID_INPUT);
    lt_error_locate(error, "%s:%d:%d", place.file, place.line, place.column);
    return NULL;
}

static bool draw_on_pool(struct lt_workshop_visit *visit)
{
    struct lt_drafting *drafting = &visit->drafting;
    const struct lt_chart *chart = NULL;
    if (drafting->count) {
        chart = lt_chart_of_draft(drafting->drafts, drafting->served, &drafting->error);
    } else {
        const struct lt_task *task = lt_app_task(drafting->served, visit->task, &drafting->error);
        chart = task ? draw(task->name, task->source, task->app, &drafting->error) : NULL;
    }
    visit->state = lt_wire_chart(visit->arena, chart);
    return chart;
}

static enum lt_move reply(struct lt_workshop_visit *visit)
{
    return lt_stub_reply(visit->call, &(struct _management__GetChartResponse){visit->state});
}

struct search {
    struct lt_version_search version;
    struct lt_workshop_visit *visit;
    struct lt_job_action *get;
};

static void version_found(struct lt_version_search *version)
{
    struct lt_workshop_visit *visit = LT_CONTAINER(version, struct search, version)->visit;
    struct lt_exchange *exchange = visit->call->exchange;
    if (!version->app) {
        lt_exchange_resume(exchange, lt_fault(exchange, LT_UNAVAILABLE, "version %s does not load: %s", version->name,
                                              version->reason));
        return;
    }
    visit->drafting.served = version->app;
    lt_workshop_visit_start(visit);
}

static enum lt_move find_version(struct lt_stub_call *call, const struct lt_unit *unit)
{
    struct search *search = call->state;
    struct lt_workshop_visit *visit = search->visit;
    if (unit->outcome == LT_REFUSED)
        return lt_jobs_refuse(call, search->get);
    visit->task = visit->task ? visit->task : lt_arena_string(visit->arena, search->get->job.task);
    search->version = (struct lt_version_search){
        visit->arena, call->exchange->loop, lt_arena_string(visit->arena, search->get->job.version), version_found};
    lt_jobs_find_version(lt_management_of(call)->service.jobs, &search->version);
    return LT_SUSPEND;
}

static enum lt_move find_job(struct lt_workshop_visit *visit, const char *id)
{
    struct lt_stub_call *call = visit->call;
    const struct lt_job_service *service = call->self;
    struct search *search = call->state = LT_NEW(visit->arena, struct search);
    search->visit = visit;
    search->get = lt_jobs_act(service->jobs, lt_stub_unit(call), LT_JOB_GET, id);
    search->get->scope = lt_call_scope(call);
    return lt_stub_submit(call, service->store, find_version);
}

enum lt_move lt_manage_get_chart(struct lt_stub_call *call, const void *request)
{
    const struct _management__GetChart *given = request;
    if (given->job ? given->text != NULL : !given->task)
        return lt_fault(call->exchange, LT_INVALID_INPUT, "give a task, a job, or a task and its text");
    struct lt_workshop_visit *visit = lt_workshop_visit_new(call);
    if (!visit)
        return LT_FAULT;
    visit->task = lt_arena_string(visit->arena, given->task);
    visit->run = draw_on_pool;
    visit->conclude = reply;
    if (given->text &&
        !lt_workshop_visit_add(visit, &(struct management__Draft){
                                          lt_arena_format(visit->arena, "tasks/%s.yaml", given->task), given->text}))
        return LT_FAULT;
    return given->job ? find_job(visit, given->job) : lt_workshop_visit_start(visit);
}
