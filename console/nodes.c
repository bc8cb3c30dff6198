/* The nodes that serve the app, and their draining. */
#include "console/resources.h"
#include "store/shared.h"

static void wake_node(struct lt_operation *operation)
{
    ((const struct lt_local_node *)operation->context)->wake();
}

void *lt_node_add_change(struct lt_stub_call *call, enum lt_operation_kind kind, size_t size)
{
    struct lt_operation *operation = lt_unit_add(lt_stub_unit(call), kind, size);
    operation->committed = wake_node;
    operation->context = lt_management_of(call)->node;
    return call->state = operation;
}

static void report_if_alone(struct lt_stub_call *call)
{
    struct lt_local_node *node = lt_management_of(call)->node;
    if (lt_store_has_company(lt_management_of(call)->service.store))
        return;
    struct lt_unit *unit = lt_stub_unit(call);
    struct lt_node_report *report = &LT_ADD(unit, LT_NODE_REPORT, struct lt_node_action)->report;
    pthread_mutex_lock(&node->lock);
    *report = node->report;
    report->version = lt_arena_string(unit->arena, report->version);
    report->problem = lt_arena_string(unit->arena, report->problem);
    pthread_mutex_unlock(&node->lock);
}

static enum lt_move conclude_nodes(struct lt_stub_call *call, const struct lt_unit *unit)
{
    const struct lt_node_action *list = call->state;
    struct lt_arena *arena = unit->arena;
    struct management__Node *nodes = LT_NEW_ARRAY(arena, struct management__Node, list->count);
    for (size_t i = 0; i < list->count; i++) {
        const struct lt_node_report *found = &list->nodes[i];
        nodes[i] = (struct management__Node){
            .name = lt_stub_string(arena, found->name),
            .url = (char *)found->url,
            .state = !found->is_draining ? "serving"
                     : found->running    ? "draining"
                                         : "drained",
            .labels = (char *)found->labels,
            .version = (char *)found->version,
            .source = found->is_deployed ? "deployed" : "folder",
            .revision = found->revision,
            .running = found->is_draining && found->running >= 0 ? lt_wire_long(arena, found->running) : NULL,
            .problem = lt_stub_string(arena, found->problem),
        };
    }
    return lt_stub_reply(call, &(struct _management__ListNodesResponse){(int)list->count, nodes});
}

enum lt_move lt_manage_list_nodes(struct lt_stub_call *call, const void *request)
{
    (void)request;
    report_if_alone(call);
    call->state = LT_ADD(lt_stub_unit(call), LT_NODE_LIST, struct lt_node_action);
    return lt_stub_submit(call, lt_management_of(call)->service.store, conclude_nodes);
}

static enum lt_move conclude_drain(struct lt_stub_call *call, const struct lt_unit *unit)
{
    const struct lt_node_report *order = &((const struct lt_node_action *)call->state)->report;
    if (unit->outcome != LT_COMMITTED)
        return lt_fault(call->exchange, LT_NOT_FOUND, "no node is named %s; `lather nodes` lists them",
                        lt_quote(call->exchange->arena, lt_text_of(order->name)));
    /* That of ResumeNode is as empty. */
    return lt_stub_reply(call, &(struct _management__DrainNodeResponse){});
}

static enum lt_move set_draining(struct lt_stub_call *call, const char *name, bool is_draining)
{
    report_if_alone(call);
    struct lt_node_action *drain = lt_node_add_change(call, LT_NODE_DRAIN, sizeof *drain);
    drain->report = (struct lt_node_report){lt_arena_string(call->exchange->arena, name), .is_draining = is_draining};
    return lt_stub_submit(call, lt_management_of(call)->service.store, conclude_drain);
}

enum lt_move lt_manage_drain_node(struct lt_stub_call *call, const void *request)
{
    return set_draining(call, ((const struct _management__DrainNode *)request)->name, true);
}

enum lt_move lt_manage_resume_node(struct lt_stub_call *call, const void *request)
{
    return set_draining(call, ((const struct _management__ResumeNode *)request)->name, false);
}
