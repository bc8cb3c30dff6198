/* liblather's reliable sender. It stands here because it assembles a chain; the server does not have it. */
#include <pthread.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/identity.h"
#include "client/access.h"
#include "client/library/settings.h"
#include "client/library/value.h"
#include "client/reliable/blocking.h"
#include "client/soap/agreement.h"
#include "client/soap/loading.h"
#include "container/client_chain.h"
#include "include/lather/lather.h"

#define SETTINGS_KEYS "endpoint port imports soap attachments reliable idempotent security auth tls trust proxy"

struct lather_sender {
    struct lt_error error;  /* of the last call, in an arena of its own */
    struct lt_arena *arena; /* of the rest; NULL until it is open */
    struct lt_reader reader;
    const struct lt_node *settings;
    const struct lt_contract *contract;
    const struct lt_soap_version *soap;
    enum lt_packaging packaging;
    struct lt_request request;
    struct lt_blocking_sender *sender;
    struct plan *plans;
    size_t plan_count;
};

/* What the settings and the WSDL make of one operation. */
struct plan {
    const struct lt_contract_operation *operation;
    struct lt_agreement agreement;
    struct lt_reliability reliability;
};

lather_sender *lather_sender_new(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, xmlInitParser);
    return lt_allocate(sizeof(lather_sender));
}

void lather_sender_free(lather_sender *sender)
{
    if (!sender)
        return;
    lt_arena_free(sender->arena);
    lt_arena_free(sender->error.arena);
    free(sender);
}

static struct lt_error *begin(lather_sender *sender)
{
    lt_arena_free(sender->error.arena);
    sender->error = (struct lt_error){lt_arena_new()};
    return &sender->error;
}

static bool read_settings(lather_sender *sender, const char *path)
{
    static const struct lt_soap_version *const versions[] = {NULL, &lt_soap_11, &lt_soap_12};
    struct lt_reader *reader = &sender->reader;
    const struct lt_node *node = lt_library_settings_read(reader, sender->arena, path, SETTINGS_KEYS);
    sender->settings = node;
    sender->soap = versions[1 + lt_read_choice(reader, lt_node_get(node, "soap"), "1.1 1.2", -1)];
    sender->packaging =
        (enum lt_packaging)(1 + lt_read_choice(reader, lt_node_get(node, "attachments"), LT_PACKAGING_NAMES, -1));
    sender->request = (struct lt_request){
        .access = lt_access_read(reader, node),
        .url = lt_read_string(reader, lt_node_get(node, "endpoint"), NULL),
        .is_idempotent = lt_read_boolean(reader, lt_node_get(node, "idempotent"), false),
    };
    if (!lt_reliability_read(reader, lt_node_get(node, "reliable"), lt_reliable_versions[0]).version)
        lt_mistake(reader, lt_node_get(node, "reliable")->place, "reliable: a sender is always reliable");
    const struct lt_node *acks_to = lt_node_get(lt_node_get(node, "reliable"), "acks_to");
    if (acks_to)
        lt_mistake(reader, acks_to->place, "acks_to: a sender has no listener, so only a server can have this");
    return lt_reader_has_no_mistake(&sender->reader, &sender->error);
}

static bool connect_sender(lather_sender *sender, const char *wsdl, const char *outbox, int64_t timeout)
{
    struct lt_chain chain = lt_client_chain();
    struct lt_blocking *client = lt_blocking_new(sender->arena, &chain);
    lt_blocking_set_tls(client, &sender->request.access.tls);
    lt_blocking_set_proxy(client, sender->request.access.proxy);
    lt_blocking_equip(client, &sender->request);
    struct lt_reader *reader = &sender->reader;
    const char *imports = lt_read_string(reader, lt_node_get(sender->settings, "imports"), NULL);
    struct lt_contract_loading loading = {
        .client = client,
        .access = sender->request.access,
        .timeout = timeout < 0 ? 0 : timeout + !timeout,
        .folder = imports ? lt_path_join(sender->arena, reader->files.folder, imports) : NULL,
    };
    const struct lt_contract *whole = lt_contract_load(sender->arena, &loading, wsdl, &sender->error);
    sender->contract = lt_contract_read_port(reader, lt_node_get(sender->settings, "port"), whole);
    if (whole && lt_reader_has_no_mistake(&sender->reader, &sender->error))
        sender->sender = lt_blocking_sender_new(sender->arena, client, outbox, &sender->error);
    return sender->sender != NULL;
}

enum lather_status lather_sender_open(lather_sender *sender, const char *wsdl, const char *settings, const char *outbox,
                                      int64_t timeout)
{
    struct lt_error *error = begin(sender);
    if (sender->arena || !wsdl) {
        lt_error_set(error, LT_INVALID_INPUT, "a sender is opened once, with a WSDL");
        return LATHER_REFUSED;
    }
    sender->arena = lt_arena_new();
    if (read_settings(sender, settings) && connect_sender(sender, wsdl, outbox, timeout))
        return LATHER_OK;
    struct lt_error failure = {lt_arena_new()};
    lt_error_copy(&failure, error);
    lt_arena_free(sender->arena);
    lt_arena_free(error->arena);
    *sender = (lather_sender){failure};
    return failure.kind == LT_TIMEOUT ? LATHER_TIMED_OUT : LATHER_REFUSED;
}

/* NULL on failure. */
static const struct plan *plan_of(lather_sender *sender, const char *name)
{
    if (!sender->arena || !name) {
        lt_error_set(&sender->error, LT_INVALID_INPUT, "open the sender first, and name an operation");
        return NULL;
    }
    struct plan plan = {lt_contract_find(sender->contract, name, sender->soap, &sender->error)};
    if (!plan.operation)
        return NULL;
    for (size_t i = 0; i < sender->plan_count; i++)
        if (sender->plans[i].operation == plan.operation)
            return &sender->plans[i];
    const struct lt_node *node = lt_node_get(sender->settings, "security");
    struct lt_client_settings given = {node, node ? node->place : (struct lt_place){""}, &sender->request.access};
    const struct lt_reliable_version *asked = lt_offer_reliability(plan.operation->offer);
    plan.agreement = lt_agreement_read(&sender->reader, &given, plan.operation);
    plan.reliability = lt_reliability_read(&sender->reader, lt_node_get(sender->settings, "reliable"),
                                           asked ? asked : lt_reliable_versions[0]);
    if (!lt_reader_has_no_mistake(&sender->reader, &sender->error))
        return NULL;
    *LT_PUSH(sender->arena, sender->plans, sender->plan_count) = plan;
    return &sender->plans[sender->plan_count - 1];
}

static enum lather_status status_of(const struct lt_soap_call *call)
{
    if (call->output)
        return LATHER_OK;
    if (call->error.kind == LT_TIMEOUT)
        return LATHER_TIMED_OUT;
    return call->effect == LT_NOT_SENT ? LATHER_REFUSED : call->effect == LT_REJECTED ? LATHER_FAILED : LATHER_IN_DOUBT;
}

enum lather_status lather_send(lather_sender *sender, lather_arena *arena, const char *operation,
                               const lather_value *input, const char *key, int64_t timeout, const lather_value **output)
{
    struct lt_error *error = begin(sender);
    const struct plan *plan = plan_of(sender, operation);
    *output = NULL;
    if (!plan)
        return LATHER_REFUSED;
    struct lt_awaited_call call = {.soap = {error->arena, plan->operation, lt_value_from_public(input), sender->request,
                                            .policy = plan->agreement.policy, .packaging = sender->packaging,
                                            .needs_https = plan->agreement.needs_https}};
    if (lt_reliable_prepare(&call.reliable, &call.soap, sender->contract, plan->reliability)) {
        call.reliable.key = key ? key : lt_uuid(error->arena, lt_clock_now(&lt_system_clock));
        call.reliable.channel = lt_reliable_channel(&call.reliable, "library");
        lt_blocking_sender_start(sender->sender, &call);
        lt_blocking_sender_await(sender->sender, &call, timeout);
        if (!key)
            lt_blocking_sender_forget(sender->sender, call.reliable.key, &(struct lt_error){error->arena});
    }
    if (call.soap.output)
        *output = lt_value_to_public(lt_value_copy(lt_arena_from_public(arena), call.soap.output));
    else
        lt_error_copy(error, &call.soap.error);
    return status_of(&call.soap);
}

enum lather_status lather_forget(lather_sender *sender, const char *key)
{
    struct lt_error *error = begin(sender);
    bool is_forgotten = sender->arena && key
                            ? lt_blocking_sender_forget(sender->sender, key, error)
                            : lt_fail(error, LT_INVALID_INPUT, "open the sender first, and give a key");
    return is_forgotten ? LATHER_OK : LATHER_REFUSED;
}

const char *lather_sender_error_code(const lather_sender *sender)
{
    return sender->error.kind ? sender->error.code : "";
}

const char *lather_sender_error_reason(const lather_sender *sender)
{
    return sender->error.kind ? sender->error.reason : "";
}
