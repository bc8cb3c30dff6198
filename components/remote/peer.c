#include "components/remote/peer.h"

#include <strings.h>

#include "client/http/fields.h"
#include "client/http/tokens.h"
#include "message/trace.h"
#include "workflow/discretion.h"

const struct lt_node *lt_peer_setting(const struct lt_node *component, const struct lt_node *method, const char *key)
{
    const struct lt_node *own = lt_node_get(method, key);
    return own ? own : lt_node_get(component, key);
}

static const struct lt_formula *read_headers(struct lt_reading *reading, const struct lt_node *parent)
{
    const struct lt_node *node = lt_node_get(parent, "headers");
    struct lt_error error = {.arena = reading->arena};
    for (size_t i = 0; node && node->kind == LT_NODE_MAPPING && i < node->count; i++)
        if (!lt_field_check_name(node->children[i]->key->text.data, &error))
            lt_mistake(reading->reader, node->children[i]->key->place, "%s", error.reason);
    return lt_setting_read_record(reading, node);
}

struct lt_peer_headers lt_peer_read_headers(struct lt_reading *reading, const struct lt_node *component,
                                            const struct lt_node *method)
{
    struct lt_peer_headers headers = {.of_component = read_headers(reading, component)};
    headers.of_method = method == component ? NULL : read_headers(reading, method);
    return headers;
}

static bool add_headers(struct lt_call *call, const struct lt_formula *formula, struct lt_wire *wire)
{
    struct lt_filling filling = lt_filling_of(call);
    const struct lt_value *headers;
    if (!lt_fill_record(&filling, "headers", formula, &headers))
        return false;
    for (size_t i = 0; i < headers->record.count; i++) {
        const struct lt_member *header = &headers->record.members[i];
        const struct lt_value *value = lt_scalar_as_string(call->arena, header->value);
        if (!lt_field_check_name(header->name, &call->error))
            return false;
        if (!value && header->value->kind != LT_NULL)
            return lt_fail(&call->error, LT_INVALID_INPUT, "the header %s must be a scalar", header->name);
        if (value && !lt_field_check_value(header->name, value->text, &call->error))
            return false;
        lt_wire_add(call->arena, wire, header->name, value ? value->text.data : NULL);
    }
    return true;
}

/* A `tracestate` belongs to its `traceparent`, so where the app gives or removes that, the job's stays behind too. */
static void add_with_trace(struct lt_call *call, const struct lt_wire *given, struct lt_wire *wire)
{
    bool has_own = false;
    for (size_t i = 0; i < given->field_count; i++)
        has_own |= strcasecmp(given->fields[i].name, LT_TRACEPARENT) == 0;
    if (!has_own)
        lt_trace_write_fields(call->arena, wire, call->trace);
    for (size_t i = 0; i < given->field_count; i++)
        lt_wire_add(call->arena, wire, given->fields[i].name, given->fields[i].value);
}

bool lt_peer_prepare(struct lt_call *call, const struct lt_access *access, const struct lt_peer_headers *headers,
                     struct lt_request *request)
{
    struct lt_component *component = call->method->component;
    const struct lt_host *host = call->host;
    struct lt_wire given = {0};
    if (!add_headers(call, headers->of_component, &given) || !add_headers(call, headers->of_method, &given))
        return false;
    struct lt_wire wire = {0};
    lt_wire_add(call->arena, &wire, "Idempotency-Key", call->key);
    add_with_trace(call, &given, &wire);
    if (access->login == LT_LOGIN_OAUTH2 && !component->state)
        component->state = lt_tokens_new();
    request->client =
        (struct lt_client){host->loop, host->transfers, host->chain, component->environment->limits, host->proxy};
    request->access = *access;
    request->tokens = component->state;
    request->fields = wire.fields;
    request->field_count = wire.field_count;
    return true;
}

/* The same inputs would fail again, and say nothing of the peer's health, so they count as rejected: neither a retry
 * nor a pause follows. */
void lt_peer_refuse(struct lt_call *call)
{
    call->effect = LT_REJECTED;
    lt_call_finish(call);
}

void lt_peer_set_failure(struct lt_call *call, const struct lt_error *error, enum lt_effect effect)
{
    lt_error_copy(&call->error, error);
    call->effect = error->kind == LT_INVALID_INPUT ? LT_REJECTED : effect;
}

void lt_peer_set_detail(struct lt_call *call, const struct lt_value *detail)
{
    call->detail = lt_secrets_mask(call->arena, NULL, detail);
}

void lt_peer_close(struct lt_component *component, const struct lt_host *host)
{
    (void)host;
    lt_tokens_free(component->state);
    component->state = NULL;
}
