#include "components/soap/soap.h"

#include "client/reliable/soap.h"
#include "components/kinds.h"
#include "components/remote/address.h"
#include "io/spool.h"

struct state {
    struct lt_call *call;
    struct lt_soap_call soap;
    struct lt_reliable_call reliable;
};

/* Where faults differ only in their detail's element, a task needs its name. */
static const struct lt_value *detail_of(const struct lt_soap_call *soap)
{
    struct lt_arena *arena = soap->arena;
    const struct lt_value *given = soap->detail;
    if (soap->is_fault && !soap->fault_name)
        return given;
    if (!soap->status)
        return NULL;
    struct lt_value *detail = lt_record_new(arena);
    if (!soap->is_fault) {
        lt_record_add(arena, detail, "status", lt_value_long(arena, soap->status));
        return detail;
    }
    lt_record_add(arena, detail, "fault", lt_value_string(arena, soap->fault_name));
    if (given->kind != LT_RECORD)
        lt_record_add(arena, detail, LT_SOAP_VALUE, given);
    for (size_t i = 0; given->kind == LT_RECORD && i < given->record.count; i++)
        lt_record_set(arena, detail, given->record.members[i].name, given->record.members[i].value);
    return detail;
}

static void on_done(struct lt_soap_call *soap)
{
    struct lt_call *call = LT_CONTAINER(soap, struct state, soap)->call;
    const struct lt_soap_method *method = call->method->settings;
    if (!soap->output) {
        lt_peer_set_failure(call, &soap->error, soap->effect);
        lt_peer_set_detail(call, detail_of(soap));
        call->retry_after = soap->retry_after;
    } else if (method->has_bare_output) {
        struct lt_value *outputs = lt_record_new(call->arena);
        lt_record_add(call->arena, outputs, LT_SOAP_VALUE, soap->output);
        call->outputs = outputs;
    } else {
        call->outputs = soap->output;
    }
    lt_call_finish(call);
}

static const struct lt_value *input_of(const struct lt_call *call)
{
    const struct lt_soap_method *method = call->method->settings;
    struct lt_value *body = lt_record_new(call->arena);
    for (size_t i = 0; i < method->body->field_count; i++) {
        const char *name = method->body->fields[i].name;
        lt_record_add(call->arena, body, name, lt_record_get(call->inputs, name));
    }
    if (!method->has_bare_input)
        return body;
    return body->record.count ? body->record.members[0].value : &lt_null;
}

/* A context among the `soap_headers` stands in place of the job's. */
static bool add_context(struct lt_call *call, struct lt_buffer *blocks)
{
    const struct lt_soap_settings *settings = call->method->component->settings;
    return !call->context || strstr(lt_buffer_string(blocks), LT_NS_WS_CONTEXT) ||
           lt_context_write_header(blocks, call->context, settings->passing, &call->error);
}

static bool prepare(struct lt_call *call, struct lt_soap_call *soap)
{
    const struct lt_soap_settings *settings = call->method->component->settings;
    const struct lt_soap_method *method = call->method->settings;
    struct lt_filling filling = lt_filling_of(call);
    struct lt_buffer url = {0};
    struct lt_buffer blocks = {0};
    bool is_filled = lt_address_fill(&filling, "endpoint", method->endpoint, &url) &&
                     lt_soap_fill_blocks(&filling, method, &blocks) && add_context(call, &blocks);
    struct lt_text endpoint = lt_buffer_finish(&url, call->arena);
    *soap = (struct lt_soap_call){
        .arena = call->arena,
        .operation = method->operation,
        .input = input_of(call),
        .request = {.url = endpoint.size ? endpoint.data : NULL, .is_idempotent = method->is_idempotent},
        .blocks = lt_buffer_finish(&blocks, call->arena),
        .addressing_ns = settings->addressing_ns,
        .policy = method->agreement.policy,
        .secrets = lt_call_secrets(call),
        .packaging = settings->packaging,
        .takes_blobs = lt_spool_is_open(),
        .needs_https = method->agreement.needs_https,
    };
    return is_filled && lt_peer_prepare(call, &settings->access, &method->headers, &soap->request);
}

static void on_reliable_done(struct lt_reliable_call *reliable)
{
    struct state *state = LT_CONTAINER(reliable, struct state, reliable);
    state->call->hold_up = reliable->hold_up;
    lt_reliable_conclude(reliable, &state->soap);
    on_done(&state->soap);
}

/* Another version of the app may have other keys, and a sequence is bound to those that made it. */
static void start_reliably(struct state *state)
{
    struct lt_call *call = state->call;
    const struct lt_component *component = call->method->component;
    const struct lt_soap_settings *settings = component->settings;
    const struct lt_soap_method *method = call->method->settings;
    struct lt_reliable_call *reliable = &state->reliable;
    if (!lt_reliable_prepare(reliable, &state->soap, settings->contract, method->reliability)) {
        on_done(&state->soap);
        return;
    }
    reliable->key = call->key;
    reliable->channel = lt_reliable_channel(
        reliable, lt_arena_format(call->arena, "%s/%s", component->name, call->version ? call->version : ""));
    lt_reliable_call_start(call->host->sender, reliable, on_reliable_done);
}

static void start(struct lt_call *call)
{
    struct state *state = LT_NEW(call->arena, struct state);
    call->state = state;
    state->call = call;
    if (!prepare(call, &state->soap))
        lt_peer_refuse(call);
    else if (call->method->rejoins)
        start_reliably(state);
    else
        lt_soap_call_start(&state->soap, on_done);
}

static void cancel(struct lt_call *call)
{
    struct state *state = call->state;
    if (call->method->rejoins)
        lt_reliable_call_cancel(&state->reliable);
    else
        lt_soap_call_cancel(&state->soap);
}

const struct lt_component_kind lt_soap_kind = {
    .name = "soap",
    .keys = "wsdl port soap addressing context attachments reliable endpoint headers soap_headers security auth tls "
            "trust proxy",
    .method_keys = "operation endpoint headers soap_headers idempotent",
    .instances = LT_REMOTE_INSTANCES,
    .is_remote = true,
    .read = lt_soap_read,
    .read_method = lt_soap_read_method,
    .start = start,
    .cancel = cancel,
    .forget = lt_reliable_call_forget,
    .close = lt_peer_close,
};
