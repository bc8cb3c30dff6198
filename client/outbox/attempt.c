/* One attempt to send a message of the outbox. */
#include "client/outbox/parts.h"
#include "io/owning.h"
#include "message/policy.h"
#include "message/trace.h"

const char *lt_outbox_peer(struct lt_arena *arena, const char *url)
{
    struct lt_url parts;
    return lt_url_read(url, &parts, &(struct lt_error){arena}) ? parts.origin : lt_arena_string(arena, url);
}

/* The chain runs as a client's, so the service's policy is turned round: what it does to replies is done to this
 * request, and an acknowledgement in the answer must be signed if requests must. */
static const struct lt_policy *policy_for(struct lt_outbox_attempt *attempt, struct lt_arena *arena)
{
    const struct lt_outbox_setup *setup = &attempt->outbox->setup;
    const struct lt_outgoing *message = &attempt->message;
    const struct lt_policy *own = message->service ? setup->policy_of(setup->owner, message->service, arena) : NULL;
    if (!own)
        return NULL;
    struct lt_policy *policy = LT_NEW(arena, struct lt_policy);
    *policy = *own;
    policy->requirements = own->reply_requirements & ~(unsigned)LT_REQUIRE_USERNAME;
    policy->reply_requirements = own->requirements & LT_REQUIRE_SIGNATURE;
    policy->confirms_signatures = false;
    attempt->confirms = own->confirms_signatures;
    const unsigned char *bytes = (const unsigned char *)message->recipient.data;
    X509 *signer = message->recipient.size ? d2i_X509(NULL, &bytes, (long)message->recipient.size) : NULL;
    lt_arena_own_certificate(arena, signer);
    if (signer && EVP_PKEY_get_base_id(X509_get0_pubkey(signer)) == EVP_PKEY_RSA)
        policy->recipient = signer;
    return policy;
}

static void finish(struct lt_post *post)
{
    struct lt_outbox_attempt *attempt = post->owner;
    struct lt_outbox *outbox = attempt->outbox;
    lt_link_remove(&attempt->link);
    attempt->done(attempt);
    lt_exchange_free(post->exchange);
    lt_outbox_check_stopped(outbox);
}

void lt_outbox_attempt(const struct lt_outbox_attempt *given)
{
    struct lt_outbox *outbox = given->outbox;
    struct lt_post *post = lt_post_new(&outbox->setup.client);
    struct lt_exchange *exchange = post->exchange;
    struct lt_outbox_attempt *attempt = LT_NEW(exchange->arena, struct lt_outbox_attempt);
    const struct lt_outgoing *message = &attempt->message;
    *attempt = *given;
    attempt->post = post;
    attempt->stored.peer = lt_arena_string(exchange->arena, given->stored.peer);
    lt_link_add(&outbox->attempts, &attempt->link);
    if (!lt_outgoing_unpack(exchange->arena, given->stored.content, &attempt->message)) {
        lt_error_set(&exchange->error, LT_INTERNAL, "the stored message is damaged");
        post->owner = attempt;
        finish(post);
        return;
    }
    exchange->soap = message->soap;
    exchange->policy = message->operation ? NULL : policy_for(attempt, exchange->arena);
    exchange->out.action = message->action;
    if (attempt->confirms)
        exchange->out.confirmed = message->confirmed;
    exchange->out.addressing_ns = message->addressing_ns;
    exchange->out.message_id = message->message_id;
    lt_trace_write_fields(exchange->arena, &exchange->out.wire, message->trace);
    lt_buffer_add_text(&exchange->out.blocks, message->blocks);
    lt_buffer_add_text(&exchange->out.payload, message->payload);
    lt_buffer_add_text(&exchange->out.wire.body, message->envelope);
    exchange->out.is_sealed = message->envelope.size;
    struct lt_request request = {
        .access.tls = lt_tls_client_copy(exchange->arena, &outbox->tls), /* a reload may replace it meanwhile */
        .guard = {message->caller ? outbox->setup.callbacks : NULL, message->caller},
        .url = message->url,
        .timeout = outbox->setup.client.limits->delivery_time,
        .is_idempotent = true,
    };
    post->owner = attempt;
    if (!message->operation || outbox->setup.equip(outbox->setup.owner, message, exchange, &request))
        lt_post_send(post, &request, finish, attempt);
    else
        finish(post);
}
