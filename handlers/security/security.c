#include "handlers/security/security.h"

#include <openssl/evp.h>

#include "base/identity.h"
#include "base/log_format.h"
#include "base/log_ration.h"
#include "handlers/security/binding.h"
#include "handlers/security/certificates.h"
#include "handlers/security/names.h"
#include "handlers/security/sealing.h"
#include "io/spool.h"
#include "message/trace.h"

/* The handler's slot. While it is on the pool, that thread has the exchange to itself. */
struct state {
    const struct lt_handler_settings *settings;
    struct lt_exchange *exchange;
    struct lt_examination examination;
    struct lt_sealing sealing;
    bool has_passed;

    struct lt_work work;
    enum lt_move (*step)(struct state *state);
    enum lt_move move;
};

static bool understands(void *self, const struct lt_exchange *exchange, struct lt_name block)
{
    (void)self;
    return exchange->policy &&
           (lt_name_equal(block, (struct lt_name){NS_WSSE, "Security"}) ||
            (lt_name_equal(block, (struct lt_name){NS_WSSE_11, "EncryptedHeader"}) && exchange->policy->keyring.key));
}

static struct state *state_in(const struct lt_exchange *exchange)
{
    for (int i = 0; i < exchange->chain->count; i++)
        if (exchange->chain->handlers[i].understands == understands)
            return exchange->slots[i];
    return NULL;
}

static struct state *state_of(const struct lt_handler_settings *settings, struct lt_exchange *exchange)
{
    void **slot = lt_exchange_slot(exchange);
    if (!*slot) {
        *slot = LT_NEW(exchange->arena, struct state);
        *(struct state *)*slot = (struct state){settings, exchange};
    }
    return *slot;
}

const struct lt_examination *lt_passed_examination(const struct lt_exchange *exchange)
{
    const struct state *state = state_in(exchange);
    return state && state->has_passed ? &state->examination : NULL;
}

static void run_step(struct lt_work *work)
{
    struct state *state = LT_CONTAINER(work, struct state, work);
    state->move = state->step(state);
}

static void resume(struct lt_work *work)
{
    struct state *state = LT_CONTAINER(work, struct state, work);
    lt_exchange_resume(state->exchange, state->move);
}

/* Their digests take seconds, for which other callers' signatures must not wait. */
static bool may_read_blobs(const struct lt_exchange *exchange)
{
    return lt_blobs_exist() && (exchange->in.wire.intake || lt_text_names_blob(lt_buffer_text(&exchange->out.payload)));
}

static enum lt_move run(struct state *state, enum lt_move (*step)(struct state *state), bool is_slow)
{
    if (!is_slow || !state->settings->pool)
        return step(state);
    state->step = step;
    state->work = (struct lt_work){run_step, resume, state->exchange->loop};
    if (may_read_blobs(state->exchange))
        lt_spool_submit(&state->work);
    else
        lt_pool_submit(state->settings->pool, &state->work);
    return LT_SUSPEND;
}

enum lt_move lt_refuse_request(struct lt_exchange *exchange, const char *code, const char *explanation)
{
    /* Any other code, as that of a replay, would tell that a changed ciphertext was still well-formed. */
    bool has_decrypted = state_in(exchange)->examination.has_decrypted;
    code = has_decrypted ? FAILED_CHECK : code;
    const char *id = lt_arena_format(exchange->arena, "%016lx", lt_random());
    /* The rest of a path may be the id that guards a subscription. */
    const char *path = exchange->in.wire.path;
    static struct lt_log_ration ration = {"security refusals"};
    if (lt_log_ration_take(&ration)) {
        lt_log_traced(lt_exchange_trace(exchange), LT_WARNING, "security refusal %s: %s: from %s to %.*s: %s", id, code,
                      exchange->peer, (int)(*path ? 1 + strcspn(path + 1, "/") : 0), path, explanation);
        lt_error_set(&exchange->error, LT_MALFORMED,
                     "the message was refused; the server's log says why under the id %s", id);
    } else {
        lt_error_set(&exchange->error, LT_MALFORMED, "the message was refused, as too many are for the log to say why");
    }
    exchange->error.code = code;
    exchange->fault = (struct lt_fault){.subcodes = {{NS_WSSE, code}}, .id = id};
    state_in(exchange)->has_passed = false;
    /* The fault must repeat nothing that was decrypted, as it would a MessageID. */
    if (has_decrypted)
        exchange->in.envelope.block_count = 0;
    return LT_FAULT;
}

static bool examine(struct state *state, unsigned requirements, const struct lt_text *request_signature)
{
    struct lt_exchange *exchange = state->exchange;
    state->examination = (struct lt_examination){
        .arena = exchange->arena,
        .policy = exchange->policy,
        .requirements = requirements,
        .limits = state->settings->limits,
        .roles = state->settings->roles,
        .now = lt_clock_now(state->settings->clock),
        .peer_clock_lead = exchange->peer_clock_lead,
        .envelope = &exchange->in.envelope,
        .request_signature = request_signature,
        .is_reply = exchange->is_client,
    };
    return lt_examine(&state->examination);
}

static X509 *recipient_of(const struct state *state)
{
    const struct lt_exchange *exchange = state->exchange;
    X509 *signer = exchange->is_client ? NULL : exchange->credentials.signer;
    return signer && EVP_PKEY_get_base_id(X509_get0_pubkey(signer)) == EVP_PKEY_RSA ? signer
                                                                                    : exchange->policy->recipient;
}

/* Tells the operator who has yet to take the new certificate. */
static void note_previous_key(const struct lt_exchange *exchange, const X509 *certificate)
{
    static struct lt_log_ration ration = {"requests for previous keys"};
    const X509 *signer = exchange->credentials.signer;
    if (certificate && lt_log_ration_take(&ration))
        lt_log(LT_INFO, "previous_keys: %s at %s still encrypts for %s",
               signer ? lt_certificate_subject(exchange->arena, signer) : "a caller", exchange->peer,
               lt_certificate_words(exchange->arena, certificate));
}

/* Whether there is a user is for the access handler to say, which knows of other logins too. */
static enum lt_move examine_request(struct state *state)
{
    struct lt_exchange *exchange = state->exchange;
    const struct lt_examination *examination = &state->examination;
    if (!examine(state, exchange->policy->requirements & ~(unsigned)LT_REQUIRE_USERNAME, NULL))
        return lt_refuse_request(exchange, examination->findings->code, examination->findings->explanation);
    X509 *tls_peer = exchange->credentials.tls_peer;
    exchange->credentials = examination->credentials;
    exchange->credentials.tls_peer = tls_peer;
    exchange->credentials.signature = examination->signature;
    const char *unbound = exchange->credentials.signer ? lt_bind_to_signature(exchange) : NULL;
    if (unbound && exchange->policy->requirements & LT_REQUIRE_SIGNATURE && exchange->endpoint->is_soap)
        return lt_refuse_request(exchange, INVALID_SECURITY, unbound);
    if (unbound)
        exchange->credentials.signer = NULL;
    if (exchange->policy->reply_requirements & LT_REQUIRE_ENCRYPTION && !recipient_of(state))
        return lt_refuse_request(exchange, UNSUPPORTED_TOKEN,
                                 "the reply is to be encrypted for the signer, whose key is not RSA");
    state->has_passed = true;
    note_previous_key(exchange, examination->previous_recipient);
    return !examination->has_decrypted || lt_exchange_check_understanding(exchange) ? LT_NEXT : LT_FAULT;
}

/* A server that cannot verify a request does not sign its fault, and that fault is what the user needs to see. */
static enum lt_move examine_reply(struct state *state)
{
    struct lt_exchange *exchange = state->exchange;
    const struct lt_policy *policy = exchange->policy;
    if (examine(state, policy->reply_requirements, policy->confirms_signatures ? &state->sealing.signature : NULL))
        return !state->examination.has_decrypted || lt_exchange_check_understanding(exchange) ? LT_NEXT : LT_FAULT;
    const struct lt_finding *finding = state->examination.findings;
    if (lt_xml_is(exchange->in.envelope.payload, exchange->soap->ns, "Fault")) {
        const char *doubt = state->examination.lacks_signature
                                ? "this fault is not signed"
                                : lt_arena_format(exchange->arena, "in this fault, %s", finding->explanation);
        exchange->in.doubt = policy->reply_requirements & LT_REQUIRE_SIGNATURE ? doubt : NULL;
        return LT_NEXT;
    }
    exchange->in.doubt = finding->explanation;
    return lt_fault(exchange, LT_INVALID_OUTPUT, "%s: %s", finding->code, finding->explanation);
}

static enum lt_move receive(void *self, struct lt_exchange *exchange)
{
    if (!exchange->policy || !exchange->in.envelope.body || exchange->kept)
        return LT_NEXT;
    return run(state_of(self, exchange), exchange->is_client ? examine_reply : examine_request,
               lt_policy_has_keys(exchange->policy));
}

static unsigned measures_of(const struct lt_exchange *exchange)
{
    return exchange->is_client ? exchange->policy->requirements : exchange->policy->reply_requirements;
}

static enum lt_move seal(struct state *state)
{
    struct lt_exchange *exchange = state->exchange;
    struct lt_outbound *out = &exchange->out;
    bool confirms = !exchange->is_client && exchange->policy->confirms_signatures;
    state->sealing = (struct lt_sealing){
        .arena = exchange->arena,
        .policy = exchange->policy,
        .measures = measures_of(exchange),
        .soap = exchange->soap,
        .now = lt_clock_now(state->settings->clock) + exchange->peer_clock_lead,
        .recipient = recipient_of(state),
        .confirmed = confirms              ? &state->examination.signature
                     : out->confirmed.size ? &out->confirmed
                                           : NULL,
        .blocks = lt_buffer_text(&out->blocks),
        .payload = lt_buffer_text(&out->payload),
    };
    lt_buffer_free(&out->wire.body);
    out->is_sealed = lt_seal(&state->sealing, &out->wire.body, &exchange->error);
    if (state->sealing.measures & LT_REQUIRE_ENCRYPTION)
        out->binaries = state->sealing.binaries;
    if (out->is_sealed)
        return LT_NEXT;
    /* What could not be secured does not go out in the clear. */
    lt_buffer_free(&out->blocks);
    exchange->fault = (struct lt_fault){0};
    return LT_FAULT;
}

static bool has_sealing(const struct lt_exchange *exchange)
{
    if (!exchange->policy || !exchange->soap || exchange->out.is_empty)
        return false;
    if (exchange->is_client)
        return measures_of(exchange);
    return lt_passed_examination(exchange) && (measures_of(exchange) || exchange->policy->confirms_signatures);
}

static enum lt_move send_message(void *self, struct lt_exchange *exchange)
{
    if (!has_sealing(exchange))
        return LT_NEXT;
    return run(state_of(self, exchange), seal, measures_of(exchange) & (LT_REQUIRE_SIGNATURE | LT_REQUIRE_ENCRYPTION));
}

static enum lt_move send_fault(void *self, struct lt_exchange *exchange)
{
    if (!has_sealing(exchange))
        return LT_NEXT;
    lt_buffer_free(&exchange->out.payload);
    lt_fault_write(&exchange->out.payload, exchange->soap, &exchange->error, &exchange->fault);
    return send_message(self, exchange);
}

struct lt_handler lt_security_handler(const struct lt_handler_settings *settings)
{
    return (struct lt_handler){
        .phase = LT_PHASE_SECURITY,
        .self = (void *)settings,
        .understands = understands,
        .on_inbound = receive,
        .on_outbound = send_message,
        .on_fault = send_fault,
    };
}
