/* `gsoap`: a relay whose service is a function in this process. */
#include <unistd.h>

#include "base/file.h"
#include "client/http/fields.h"
#include "services/gsoap/library.h"
#include "services/relay/relay.h"

enum {
    MOST_INSTANCES = 32,
    USUAL_TIMEOUT = 60000,
};

struct settings {
    struct lt_gsoap_library *library;
    int64_t instances;
    struct lt_relay_terms terms;
};

struct visit {
    struct lt_relay relay;
    struct lt_gsoap_call *call; /* while the library has it */
    enum lt_effect effect;
};

static void *read_settings(struct lt_reader *reader, const struct lt_node *parent, const struct lt_service *service,
                           const struct lt_contract_operation *operation)
{
    (void)operation;
    const struct lt_node *node = lt_node_get(parent, "gsoap");
    const struct lt_node *mapping = node->kind == LT_NODE_MAPPING && !lt_node_is_secret(node) ? node : NULL;
    if (mapping) {
        lt_read_keys(reader, mapping, "library instances timeout");
        node = lt_read_required(reader, mapping, "library");
    }
    const char *name = lt_read_string(reader, node, "");
    const char *path = lt_path_join(reader->arena, service->app->folder, name);
    lt_note_needed_file(reader, node, name);
    if (node && access(path, R_OK) != 0)
        lt_warning(reader, node->place, "cannot read %s: %m; calls fail until it is built", name);
    struct settings *settings = LT_NEW(reader->arena, struct settings);
    settings->library = lt_gsoap_library(path, name);
    settings->instances = lt_read_integer(reader, lt_node_get(mapping, "instances"), 1, MOST_INSTANCES, 1);
    settings->terms.timeout = lt_read_duration(reader, lt_node_get(mapping, "timeout"), USUAL_TIMEOUT);
    return settings;
}

static void take_reply(struct lt_gsoap_call *call)
{
    struct visit *visit = call->owner;
    struct lt_exchange *onward = visit->relay.onward;
    struct lt_arena *arena = onward->arena;
    struct lt_wire *reply = &onward->in.wire;
    visit->call = NULL;
    visit->effect = call->has_run ? LT_OUTCOME_UNKNOWN : LT_NOT_SENT;
    if (call->error.kind) {
        lt_error_copy(&onward->error, &call->error);
        lt_exchange_resume(onward, LT_FAULT);
        return;
    }
    *reply = (struct lt_wire){.status = call->reply.status, .body = call->reply.body};
    call->reply.body = (struct lt_buffer){0};
    for (size_t i = 0; i < call->reply.field_count; i++)
        lt_wire_add(arena, reply, lt_arena_string(arena, call->reply.fields[i].name),
                    lt_arena_string(arena, call->reply.fields[i].value));
    lt_exchange_resume(onward, LT_NEXT);
}

/* The service sees an HTTP request, and so has its action, path and fields where it always had them. */
static enum lt_move hand_over(void *self, struct lt_exchange *onward)
{
    (void)self;
    struct visit *visit = onward->owner;
    const struct lt_service_call *served = visit->relay.call;
    const struct settings *settings = served->backend->settings;
    struct lt_wire *wire = &onward->out.wire;
    struct lt_request request = {
        .fields = wire->fields, .field_count = wire->field_count, .content_type = onward->out.content_type};
    struct lt_wire chosen = {0};
    if (!lt_fields_without_curl(&request, &chosen, &onward->error))
        return LT_FAULT;
    struct lt_gsoap_call *call = visit->call = lt_gsoap_call_new(settings->library);
    lt_buffer_format(&call->head, "POST %s HTTP/1.1\r\n", served->service->paths[0]);
    for (size_t i = 0; i < chosen.field_count; i++)
        lt_buffer_format(&call->head, "%s: %s\r\n", chosen.fields[i].name, chosen.fields[i].value);
    lt_buffer_format(&call->head, "Content-Length: %zu\r\n\r\n", wire->body.size);
    call->body = wire->body;
    wire->body = (struct lt_buffer){0};
    call->longest_reply = served->limits->envelope;
    call->instances = settings->instances;
    call->done = take_reply;
    call->owner = visit;
    lt_gsoap_call_start(call, served->host->pool, onward->loop);
    return LT_SUSPEND;
}

static void answer(struct lt_exchange *onward)
{
    struct visit *visit = onward->owner;
    lt_relay_answer(&visit->relay, visit->effect, lt_relay_finish);
}

static void send_request(struct lt_relay *relay)
{
    relay->onward->out.wire.path =
        lt_arena_format(relay->onward->arena, "urn:lather:service:%s", relay->call->service->name);
    lt_exchange_start(relay->onward, answer, LT_CONTAINER(relay, struct visit, relay));
}

static void cancel(struct lt_relay *relay)
{
    struct visit *visit = LT_CONTAINER(relay, struct visit, relay);
    if (!visit->call)
        return;
    visit->effect = lt_gsoap_call_abandon(visit->call) ? LT_OUTCOME_UNKNOWN : LT_NOT_SENT;
    visit->call = NULL;
    lt_exchange_resume(relay->onward, lt_fault(relay->onward, LT_CANCELLED, "its turn did not come in time"));
}

static enum lt_move serve(struct lt_service_call *call)
{
    static const struct lt_carrier carrier = {send_request, cancel, .wants_plain_xml = true};
    static const struct lt_endpoint library = {.serve = hand_over, .is_soap = true};
    const struct settings *settings = call->backend->settings;
    struct lt_exchange *onward = lt_exchange_new(call->exchange->loop, call->host->chain);
    onward->is_client = true;
    onward->endpoint = &library;
    struct visit *visit = LT_NEW(call->exchange->arena, struct visit);
    *visit = (struct visit){{call, &settings->terms, &carrier, onward}, .effect = LT_NOT_SENT};
    return lt_relay_start(&visit->relay);
}

const struct lt_backend_kind lt_gsoap_backend = {
    .key = "gsoap", .read = read_settings, .understands = lt_relay_understands, .serve = serve, .changes_tree = true};
