/* Remote workers, and links to other sites and brokers. The steward knows of both. */
#include "console/data.h"
#include "console/listing.h"

/* `name` is that of the one that is wanted, or NULL. */
static enum lt_move ask_steward(struct lt_stub_call *call, const char *courier, const char *name,
                                enum lt_move (*conclude)(void *call, const struct lt_errand *petition))
{
    call->state = (void *)lt_arena_string(call->exchange->arena, name);
    return lt_errand_serve(lt_management_of(call)->events, call->exchange,
                           &(struct lt_errand){LT_PETITION, .id = courier}, call, conclude);
}

static struct management__Worker describe_worker(struct lt_arena *arena, const struct lt_value *record)
{
    struct management__Worker worker = {
        .name = lt_wire_string_in(arena, record, "name"),
        .host = lt_wire_string_in(arena, record, "host"),
        .user = lt_wire_string_in(arena, record, "user"),
        .seen = lt_wire_time(arena, lt_record_long(record, "seen")),
    };
    worker.runs = lt_wire_strings(arena, lt_record_get(record, "runs"), &worker.__sizeruns);
    return worker;
}

static enum lt_move answer_with_workers(void *state, const struct lt_errand *petition)
{
    struct lt_stub_call *call = state;
    struct lt_arena *arena = call->exchange->arena;
    if (call->exchange->error.kind)
        return LT_FAULT;
    struct _management__ListWorkersResponse response = {0};
    for (size_t i = 0; i < petition->grant->list.count; i++) {
        struct management__Worker *worker = LT_PUSH(arena, response.worker, response.__sizeworker);
        *worker = describe_worker(arena, petition->grant->list.items[i]);
        if (call->state && lt_same(worker->name, call->state))
            return lt_stub_reply(call, &(struct _management__GetWorkerResponse){worker});
    }
    return call->state ? lt_manage_miss(call, "worker", call->state) : lt_stub_reply(call, &response);
}

enum lt_move lt_manage_list_workers(struct lt_stub_call *call, const void *request)
{
    (void)request;
    return ask_steward(call, LT_WORKERS_COURIER, NULL, answer_with_workers);
}

enum lt_move lt_manage_get_worker(struct lt_stub_call *call, const void *request)
{
    const struct _management__GetWorker *given = request;
    return ask_steward(call, LT_WORKERS_COURIER, given->name, answer_with_workers);
}

static struct management__Link describe_link(struct lt_arena *arena, const struct lt_value *record)
{
    struct management__Link link = {
        .id = lt_wire_string_in(arena, record, "id"),
        .kind = "site",
        .state = lt_truth_in(record, "up") ? "up" : "down",
        .avgLatency = lt_wire_scalar_in(arena, record, "avgLatency"),
        .jitter = lt_wire_scalar_in(arena, record, "jitter"),
        .throughput = lt_wire_scalar_in(arena, record, "throughput"),
        .bytesPerSecond = lt_wire_scalar_in(arena, record, "bytesPerSecond"),
        .sent = lt_record_long(record, "sent"),
        .received = lt_record_long(record, "received"),
        .refused = lt_record_long(record, "refused"),
    };
    const char *direction = lt_record_string(record, "direction");
    if (!direction)
        return link;
    link.id = lt_arena_format(arena, "%s/%s/%s", lt_wire_string_in(arena, record, "bridge"), direction,
                              lt_wire_string_in(arena, record, "address"));
    link.kind = "bridge";
    *(lt_same(direction, "send") ? &link.sent : &link.received) = lt_record_long(record, "messages");
    link.refused = lt_record_long(record, "rejects");
    return link;
}

static enum lt_move answer_with_links(void *state, const struct lt_errand *petition)
{
    struct lt_stub_call *call = state;
    struct lt_arena *arena = call->exchange->arena;
    if (call->exchange->error.kind)
        return LT_FAULT;
    struct _management__ListLinksResponse response = {0};
    for (size_t i = 0; i < petition->grant->list.count; i++) {
        struct management__Link *link = LT_PUSH(arena, response.link, response.__sizelink);
        *link = describe_link(arena, petition->grant->list.items[i]);
        if (call->state && lt_same(link->id, call->state))
            return lt_stub_reply(call, &(struct _management__GetLinkResponse){link});
    }
    return call->state ? lt_manage_miss(call, "link", call->state) : lt_stub_reply(call, &response);
}

enum lt_move lt_manage_list_links(struct lt_stub_call *call, const void *request)
{
    (void)request;
    return ask_steward(call, LT_LINKS_COURIER, NULL, answer_with_links);
}

enum lt_move lt_manage_get_link(struct lt_stub_call *call, const void *request)
{
    return ask_steward(call, LT_LINKS_COURIER, ((const struct _management__GetLink *)request)->id, answer_with_links);
}
