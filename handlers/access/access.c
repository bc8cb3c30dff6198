#include "handlers/access/access.h"

#include "base/scalar.h"
#include "message/policy.h"

/* It lives in its exchange's arena. */
struct visit {
    struct lt_exchange *exchange;
    struct lt_credentials offered;
    struct lt_login_request login;
    bool has_username_token;
};

static unsigned requirements_of(const struct lt_exchange *exchange)
{
    return exchange->policy ? exchange->policy->requirements : 0;
}

/* RFC 7617 §2. */
static bool read_basic(struct lt_arena *arena, struct lt_text encoded, struct lt_credentials *credentials)
{
    const struct lt_value *bytes = lt_scalar_parse(arena, LT_BYTES, encoded);
    if (!bytes || strlen(bytes->text.data) != bytes->text.size || !strchr(bytes->text.data, ':'))
        return false;
    struct lt_text rest = bytes->text;
    credentials->user = lt_text_copy(arena, lt_text_split(&rest, ':')).data;
    credentials->password = lt_text_copy(arena, rest).data;
    return true;
}

/* A scheme that we do not know may be meant for a proxy, and is passed over. */
static bool read_authorization(struct lt_exchange *exchange, struct lt_credentials *credentials)
{
    const char *field = lt_wire_get(&exchange->in.wire, "Authorization");
    struct lt_text rest = lt_text_trim(lt_text_of(field ? field : ""));
    struct lt_text scheme = lt_text_split(&rest, ' ');
    if (lt_text_is_any_case(scheme, "Bearer"))
        credentials->token = lt_text_copy(exchange->arena, lt_text_trim(rest)).data;
    return !lt_text_is_any_case(scheme, "Basic") || read_basic(exchange->arena, lt_text_trim(rest), credentials) ||
           lt_fail(&exchange->error, LT_UNAUTHENTICATED, "Authorization: expected Basic, and NAME:PASSWORD in base64");
}

/* A browser adds its user's password or certificate to what any other site's page sends. */
static enum lt_move admit(struct visit *visit, const char *name, const struct lt_value *groups)
{
    struct lt_exchange *exchange = visit->exchange;
    exchange->caller.name = name;
    exchange->caller.groups = groups;
    if (!visit->offered.token && lt_same(lt_wire_get(&exchange->in.wire, "Sec-Fetch-Site"), "cross-site"))
        return lt_fault(exchange, LT_FORBIDDEN, "a page of another site cannot use a browser's login; send a token");
    return LT_NEXT;
}

static enum lt_move conclude_login(struct visit *visit)
{
    struct lt_exchange *exchange = visit->exchange;
    switch (visit->login.verdict) {
    case LT_ACCEPTED:
        exchange->caller.is_of_users_file = visit->login.attempt.is_of_users_file;
        return admit(visit, visit->login.attempt.name, visit->login.attempt.groups);
    case LT_UNDECIDED:
        return lt_fault(exchange, LT_UNAVAILABLE, "logins cannot be checked just now; try again later");
    case LT_TRIED_TOO_OFTEN:
        exchange->out.wire.status = 429;
        lt_wire_add(exchange->arena, &exchange->out.wire, "Retry-After", "10");
        return lt_fault(exchange, LT_UNAVAILABLE, "too many logins have failed; try again later");
    default:
        return lt_fault(exchange, LT_UNAUTHENTICATED, "the credentials were not accepted");
    }
}

static void logged_in(struct lt_login_request *login)
{
    struct visit *visit = LT_CONTAINER(login, struct visit, login);
    lt_exchange_resume(visit->exchange, conclude_login(visit));
}

static enum lt_move log_in(const struct lt_access_setup *setup, struct visit *visit)
{
    struct lt_exchange *exchange = visit->exchange;
    visit->login = (struct lt_login_request){
        .arena = exchange->arena,
        .loop = exchange->loop,
        .users = &exchange->regime->users,
        .credentials = &visit->offered,
        .host = setup->host(setup->server, exchange),
        .is_abandoned = &exchange->is_interrupted,
        .done = logged_in,
    };
    return lt_log_in(setup->logins, &visit->login) ? conclude_login(visit) : LT_SUSPEND;
}

/* One that is not listed goes by its subject; an empty subject names nobody. */
static const char *subject_of(struct lt_arena *arena, const struct lt_credentials *credentials)
{
    const X509 *certificate = credentials->signer ? credentials->signer : credentials->tls_peer;
    const char *subject = certificate ? lt_certificate_subject(arena, certificate) : "";
    return strchr(subject, '=') ? subject : NULL;
}

/* Only a listed certificate of the connection stands in for a user name: a policy that asks for a signature and a name
 * asks for two things. */
static enum lt_move judge_certificates(struct visit *visit)
{
    struct lt_exchange *exchange = visit->exchange;
    const struct lt_authenticator *certificates = &exchange->regime->users.certificates;
    bool needs_user = requirements_of(exchange) & LT_REQUIRE_USERNAME;
    visit->offered.signer = needs_user ? NULL : exchange->credentials.signer;
    visit->offered.tls_peer = exchange->credentials.tls_peer;
    const char *subject = subject_of(exchange->arena, &visit->offered);
    const EVP_PKEY *delivery_key = exchange->regime->delivery_key;
    if (visit->offered.signer && delivery_key &&
        EVP_PKEY_eq(X509_get0_pubkey(visit->offered.signer), delivery_key) == 1)
        return lt_fault(exchange, LT_FORBIDDEN, "this server's own notifications are no requests to it");
    struct lt_login_attempt attempt = {exchange->arena, exchange->loop, &visit->offered};
    if (subject)
        certificates->judge(certificates->self, &attempt);
    if (needs_user && !attempt.name)
        return lt_fault(exchange, LT_UNAUTHENTICATED, "log in with %sHTTP Basic or a bearer token",
                        exchange->endpoint->is_soap ? "a UsernameToken, " : "");
    subject = attempt.alias ? attempt.alias : subject;
    return subject ? admit(visit, attempt.name ? attempt.name : subject, attempt.groups) : LT_NEXT;
}

static enum lt_move receive(void *self, struct lt_exchange *exchange)
{
    if (exchange->is_client)
        return LT_NEXT;
    if (!exchange->regime) {
        if (!exchange->kept)
            exchange->caller.name = subject_of(exchange->arena, &exchange->credentials);
        return LT_NEXT;
    }
    struct visit *visit = *lt_exchange_slot(exchange) = LT_NEW(exchange->arena, struct visit);
    const xmlNode *payload = exchange->in.envelope.payload;
    visit->exchange = exchange;
    exchange->caller.rights = &exchange->regime->rights;
    exchange->caller.operation = payload ? lt_arena_string(exchange->arena, lt_xml_local(payload)) : NULL;
    if (exchange->kept)
        return LT_NEXT;
    if (!exchange->endpoint->is_soap && requirements_of(exchange) & ~(unsigned)LT_REQUIRE_USERNAME)
        return lt_fault(exchange, LT_FORBIDDEN,
                        "the policy demands WS-Security, which this route cannot carry; call the SOAP service%s",
                        lt_same(exchange->service, "management")
                            ? ", or add `management-json: {require: [username]}` to `security.services` in lather.yaml"
                            : "");
    visit->has_username_token = exchange->credentials.user != NULL;
    if (visit->has_username_token)
        visit->offered = exchange->credentials;
    else if (!read_authorization(exchange, &visit->offered))
        return LT_FAULT;
    return visit->offered.user || visit->offered.token ? log_in(self, visit) : judge_certificates(visit);
}

static enum lt_move send_reply(void *self, struct lt_exchange *exchange)
{
    const struct visit *visit = *lt_exchange_slot(exchange);
    if (exchange->regime && exchange->regime->is_audited)
        lt_audit_exchange(self, exchange, visit && visit->login.verdict ? &visit->login.attempt : NULL);
    return LT_NEXT;
}

/* Many clients send HTTP Basic only when challenged. One that sent a UsernameToken expects an ordinary fault. */
static void challenge(struct lt_exchange *exchange, const struct visit *visit)
{
    if (exchange->soap)
        exchange->fault.subcodes[0] = (struct lt_name){LT_NS_SECURITY, "FailedAuthentication"};
    if (visit->has_username_token)
        return;
    exchange->out.wire.status = 401;
    /* A page's script has a form of its own, which the browser's would cover. */
    if (!lt_wire_get(&exchange->in.wire, "X-Requested-With"))
        lt_wire_add(exchange->arena, &exchange->out.wire, "WWW-Authenticate",
                    "Basic realm=\"lather\", charset=\"UTF-8\"");
    lt_wire_add(exchange->arena, &exchange->out.wire, "WWW-Authenticate", "Bearer realm=\"lather\"");
}

static enum lt_move send_fault(void *self, struct lt_exchange *exchange)
{
    const struct visit *visit = *lt_exchange_slot(exchange);
    if (visit && exchange->error.kind == LT_UNAUTHENTICATED)
        challenge(exchange, visit);
    if (visit && exchange->error.kind == LT_FORBIDDEN && !exchange->soap)
        exchange->out.wire.status = 403;
    return send_reply(self, exchange);
}

struct lt_handler lt_access_handler(const struct lt_access_setup *setup)
{
    return (struct lt_handler){
        .phase = LT_PHASE_ACCESS,
        .self = (void *)setup,
        .on_inbound = receive,
        .on_outbound = send_reply,
        .on_fault = send_fault,
    };
}
