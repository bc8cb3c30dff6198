/* The connection to NATS, its streams and its subscriptions. */
#include "base/log.h"
#include "base/pack.h"
#include "base/secrets.h"
#include "bridges/address.h"
#include "bridges/nats/network.h"
#include "bridges/nats/tls.h"

enum {
    PING_INTERVAL = 2000, /* the third that has no answer ends the connection */
    WRITE_TIME = 10 * 1000,
    HEARTBEAT = 2000,
    NANOSECONDS_PER_MILLISECOND = 1000000,
};

struct lt_nats_functions lt_nats;

/* libnats may report on a connection after it is gone, so its handler is given nothing that could be freed. A server
 * has one session at a time. */
static _Atomic(natsConnection *) troubled;

bool lt_session_prepare(struct lt_error *error)
{
    static const char *const names[] = {LT_NATS_FUNCTIONS(LT_FUNCTION_NAME) NULL};
    return lt_library_load(LT_NATS_LIBRARY, names, &lt_nats, error);
}

bool lt_nats_check(natsStatus status, const char *what, struct lt_error *error)
{
    if (status == NATS_OK)
        return true;
    natsStatus last;
    const char *detail = lt_nats.nats_GetLastError(&last);
    /* It begins with a place in the library's source. */
    const char *words = detail && last == status ? strstr(detail, "): ") : NULL;
    bool needs_hand = status == NATS_CONNECTION_AUTH_FAILED || status == NATS_SSL_ERROR || status == NATS_ERR ||
                      status == NATS_SECURE_CONNECTION_REQUIRED || status == NATS_SECURE_CONNECTION_WANTED;
    return lt_fail(error, needs_hand ? LT_FORBIDDEN : LT_UNAVAILABLE, "%s: %s", what,
                   lt_mask_settings(error->arena, words ? words + strlen("): ") : lt_nats.natsStatus_GetText(status)));
}

const char *lt_subject(const struct lt_network *network, struct lt_arena *arena, const char *kind, const char *to,
                       const char *from)
{
    return lt_arena_format(arena, "lather.%s.%s.%s%s%s", network->plan->name, kind, to ? to : "", to ? "." : "", from);
}

const char *lt_message_sender(const natsMsg *message)
{
    const char *dot = strrchr(lt_nats.natsMsg_GetSubject(message), '.');
    return dot ? dot + 1 : "";
}

const struct lt_value *lt_message_content(struct lt_arena *arena, const natsMsg *message)
{
    return lt_unpack(
        arena, (struct lt_text){lt_nats.natsMsg_GetData(message), (size_t)lt_nats.natsMsg_GetDataLength(message)});
}

static void note_trouble(natsConnection *connection, natsSubscription *subscription, natsStatus status, void *nothing)
{
    (void)subscription;
    (void)nothing;
    lt_log(LT_WARNING, "NATS reports: %s", lt_nats.natsStatus_GetText(status));
    /* A site that may not write to one other can still serve the rest. */
    if (status != NATS_NOT_PERMITTED)
        troubled = connection;
}

/* Written anew from what --broker was checked to say, for libnats reads a URL otherwise: it undoes no escapes, and
 * takes a final slash for a part of the host. */
static const char *url_for_library(struct lt_arena *arena, const struct lt_broker_address *address)
{
    struct lt_buffer url = {0};
    lt_buffer_format(&url, "%s://", address->scheme);
    if (address->user)
        lt_buffer_format(&url, "%s%s%s@", address->user, address->password ? ":" : "",
                         address->password ? address->password : "");
    lt_buffer_format(&url, strchr(address->host, ':') ? "[%s]" : "%s", address->host);
    if (address->port)
        lt_buffer_format(&url, ":%s", address->port);
    return lt_buffer_finish(&url, arena).data;
}

static natsStatus set_login(natsOptions *options, const struct lt_network_plan *plan)
{
    natsStatus status = NATS_OK;
    if (plan->user)
        status = lt_nats.natsOptions_SetUserInfo(options, plan->user, plan->password);
    if (!status && plan->token)
        status = lt_nats.natsOptions_SetToken(options, plan->token);
    return status;
}

static bool connect_to_nats(struct lt_network *network, struct lt_error *error)
{
    const char **servers = NULL;
    size_t count = 0;
    bool is_secure = network->plan->has_tls;
    for (struct lt_text rest = lt_text_of(network->urls); rest.size;) {
        struct lt_broker_address address;
        if (!lt_broker_address_read(error->arena, lt_text_copy(error->arena, lt_text_split(&rest, ',')).data, &address))
            continue;
        is_secure |= lt_same(address.scheme, "tls");
        *LT_PUSH(error->arena, servers, count) = url_for_library(error->arena, &address);
    }
    struct lt_tls_context *keys = NULL;
    if (is_secure && !(keys = lt_tls_context_for_client(&network->plan->tls, LT_TLS_FOR_CONNECTIONS, error)))
        return false;
    natsOptions *options = NULL;
    natsStatus status = lt_nats.natsOptions_Create(&options);
    if (!status) {
        lt_nats.natsOptions_SetName(options, lt_arena_format(error->arena, "lather %s", network->site));
        lt_nats.natsOptions_SetAllowReconnect(options, false);
        lt_nats.natsOptions_SetPingInterval(options, PING_INTERVAL);
        lt_nats.natsOptions_SetSendAsap(options, true);
        lt_nats.natsOptions_SetWriteDeadline(options, WRITE_TIME);
        lt_nats.natsOptions_SetErrorHandler(options, note_trouble, NULL);
        status = lt_nats.natsOptions_SetServers(options, servers, (int)count);
    }
    status = status ? status : set_login(options, network->plan);
    status = status ? status : lt_nats_connect(&network->connection, options, keys);
    status = status ? status : lt_nats.natsConnection_JetStream(&network->jetstream, network->connection, NULL);
    lt_nats.natsOptions_Destroy(options);
    lt_tls_context_let_go(keys);
    return lt_nats_check(status, "no connection to NATS", error);
}

/* The sites share the stream of greetings, so the first to come decides its settings. */
static bool keep_stream(struct lt_network *network, const char *name, const char *subject, struct lt_error *error)
{
    bool is_own = name == network->event_stream;
    jsStreamConfig stream;
    jsErrCode code = 0;
    lt_nats.jsStreamConfig_Init(&stream);
    stream.Name = name;
    stream.Subjects = &subject;
    stream.SubjectsLen = 1;
    stream.Replicas = network->plan->replicas;
    stream.MaxMsgsPerSubject = is_own ? -1 : 1;
    stream.MaxBytes = is_own ? network->plan->backlog : -1;
    stream.Discard = is_own ? js_DiscardNew : js_DiscardOld;
    natsStatus status = lt_nats.js_AddStream(NULL, network->jetstream, &stream, NULL, &code);
    if (code == JSStreamNameExistErr)
        status = is_own ? lt_nats.js_UpdateStream(NULL, network->jetstream, &stream, NULL, &code) : NATS_OK;
    if (status == NATS_NO_RESPONDERS)
        return lt_fail(error, LT_UNAVAILABLE, "NATS has no JetStream at work; start it with --jetstream");
    return lt_nats_check(status, lt_arena_format(error->arena, "JetStream has no stream %s", name), error);
}

/* An ordered consumer is this connection's own. It begins at the stream's start, and mends its own gaps. */
static bool follow_stream(struct lt_network *network, const char *name, const char *subject,
                          natsSubscription **subscription, struct lt_error *error)
{
    jsSubOptions options;
    lt_nats.jsSubOptions_Init(&options);
    options.Stream = name;
    options.Ordered = true;
    options.Config.Heartbeat = (int64_t)HEARTBEAT * NANOSECONDS_PER_MILLISECOND;
    return keep_stream(network, name, subject, error) &&
           lt_nats_check(lt_nats.js_SubscribeSync(subscription, network->jetstream, subject, NULL, &options, NULL),
                         lt_arena_format(error->arena, "the stream %s cannot be read", name), error);
}

bool lt_session_open(struct lt_network *network, struct lt_error *error)
{
    struct lt_arena *arena = error->arena;
    const char *site = network->site;
    network->is_troubled = false;
    troubled = NULL;
    return connect_to_nats(network, error) && lt_namesake_check(network, error) &&
           follow_stream(network, network->event_stream, lt_subject(network, arena, "events", site, "*"),
                         &network->parts, error) &&
           follow_stream(network, network->site_stream, lt_subject(network, arena, "site", NULL, "*"),
                         &network->greetings, error) &&
           lt_nats_check(lt_nats.natsConnection_SubscribeSync(&network->probes, network->connection,
                                                              lt_subject(network, arena, "probe", site, "*")),
                         "no probes can be heard", error) &&
           lt_interest_recall(network, error) && lt_interest_announce(network, error) &&
           lt_porter_start(&network->inbound, network->quay, lt_carry_inbound, error) &&
           lt_porter_start(&network->prober, network->quay, lt_probe_links, error);
}

void lt_session_close(struct lt_network *network)
{
    network->is_troubled = true;
    if (network->connection)
        lt_nats.natsConnection_Close(network->connection);
    lt_porter_end(&network->inbound);
    lt_porter_end(&network->prober);
    for (size_t i = 0; i < network->peer_count; i++)
        lt_porter_end(&network->peers[i]->outbound);
    natsSubscription **subscriptions[] = {&network->greetings, &network->parts, &network->probes};
    for (size_t i = 0; i < LT_COUNT(subscriptions); i++) {
        lt_nats.natsSubscription_Destroy(*subscriptions[i]);
        *subscriptions[i] = NULL;
    }
    lt_nats.jsCtx_Destroy(network->jetstream);
    lt_nats.natsConnection_Destroy(network->connection);
    network->jetstream = NULL;
    network->connection = NULL;
}

bool lt_session_listen(struct lt_network *network, natsSubscription *subscription, int64_t timeout, natsMsg **message)
{
    *message = NULL;
    if (network->is_troubled)
        return false;
    natsStatus status = lt_nats.natsSubscription_NextMsg(message, subscription, timeout);
    if (status == NATS_OK || (status == NATS_TIMEOUT && troubled != network->connection))
        return true;
    network->is_troubled = true;
    return false;
}
