#include "io/tls_context.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <pthread.h>
#include <stdlib.h>

/* For TLS 1.2: those with forward secrecy and authenticated encryption, as all of TLS 1.3 have. */
#define CIPHERS "ECDHE+AESGCM:ECDHE+CHACHA20"

enum {
    SECURITY_LEVEL = 2, /* 112 bits: RSA-2048, and no SHA-1 */
    /* More names might not fit the handshake. A client that is told none offers what it has. */
    MOST_NAMED_AUTHORITIES = 64,
    TICKET_SECONDS = 2 * 60 * 60,
};

static int choose_protocol(SSL *library, const unsigned char **chosen, unsigned char *size,
                           const unsigned char *offered, unsigned offered_size, void *argument)
{
    static const unsigned char spoken[] = "\x08http/1.1\x08http/1.0";
    (void)library, (void)argument;
    int result =
        SSL_select_next_proto((unsigned char **)chosen, size, spoken, sizeof spoken - 1, offered, offered_size);
    return result == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_ALERT_FATAL;
}

/* A resumed session is not verified again, so it must not outlast its certificate. */
static SSL_TICKET_RETURN judge_ticket(SSL *library, SSL_SESSION *session, const unsigned char *key_name, size_t size,
                                      SSL_TICKET_STATUS status, void *argument)
{
    (void)library, (void)key_name, (void)size, (void)argument;
    if ((status != SSL_TICKET_SUCCESS && status != SSL_TICKET_SUCCESS_RENEW) ||
        lt_tls_has_expired(SSL_SESSION_get0_peer(session)))
        return SSL_TICKET_RETURN_IGNORE_RENEW;
    return status == SSL_TICKET_SUCCESS ? SSL_TICKET_RETURN_USE : SSL_TICKET_RETURN_USE_RENEW;
}

static SSL_CTX *new_library(enum lt_tls_medium medium)
{
    SSL_CTX *library = lt_allocated(SSL_CTX_new(medium == LT_TLS_FOR_DATAGRAMS ? DTLS_method() : TLS_method()));
    SSL_CTX_set_min_proto_version(library, medium == LT_TLS_FOR_DATAGRAMS ? DTLS1_2_VERSION : TLS1_2_VERSION);
    SSL_CTX_set_security_level(library, SECURITY_LEVEL);
    SSL_CTX_set_cipher_list(library, CIPHERS);
    SSL_CTX_set_options(library, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_COMPRESSION);
    SSL_CTX_set_mode(library, SSL_MODE_RELEASE_BUFFERS | SSL_MODE_NO_AUTO_CHAIN);
    return library;
}

static void set_server_rules(SSL_CTX *library)
{
    SSL_CTX_set_alpn_select_cb(library, choose_protocol, NULL);
    /* Tickets cost the server no memory, and those of an earlier context cannot be read. */
    SSL_CTX_set_session_cache_mode(library, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_timeout(library, TICKET_SECONDS);
    SSL_CTX_set_session_ticket_cb(library, NULL, judge_ticket, NULL);
}

/* Clients choose a certificate by its issuer, also one that is trusted by itself. */
static void name_authorities(SSL_CTX *library, STACK_OF(X509) * trusted)
{
    STACK_OF(X509_NAME) *names = sk_X509_NAME_new_null();
    for (int i = 0; i < sk_X509_num(trusted) && sk_X509_num(trusted) <= MOST_NAMED_AUTHORITIES; i++) {
        X509 *each = sk_X509_value(trusted, i);
        sk_X509_NAME_push(
            names, X509_NAME_dup(X509_check_ca(each) ? X509_get_subject_name(each) : X509_get_issuer_name(each)));
    }
    SSL_CTX_set_client_CA_list(library, names);
}

static void ask_for_certificates(struct lt_tls_context *context, const struct lt_keyring *keyring)
{
    context->trust = keyring->trust;
    SSL_CTX_set1_verify_cert_store(context->library, keyring->trust);
    SSL_CTX_set_verify(context->library,
                       SSL_VERIFY_PEER | (context->requires_certificate ? SSL_VERIFY_FAIL_IF_NO_PEER_CERT : 0), NULL);
    name_authorities(context->library, keyring->trusted);

    struct lt_buffer all = {0};
    lt_buffer_add_byte(&all, context->requires_certificate ? 'r' : 'o');
    for (int i = 0; i < sk_X509_num(keyring->trusted); i++) {
        unsigned size = 0;
        X509_digest(sk_X509_value(keyring->trusted, i), EVP_sha256(),
                    (unsigned char *)lt_buffer_reserve(&all, EVP_MAX_MD_SIZE), &size);
        all.size += size;
    }
    EVP_Digest(all.data, all.size, context->terms.bytes, NULL, EVP_sha256(), NULL);
    lt_buffer_free(&all);
    SSL_CTX_set_session_id_context(context->library, context->terms.bytes, sizeof context->terms.bytes);
}

static struct lt_tls_context *new_context(const struct lt_keyring *keyring, bool requires_certificate,
                                          enum lt_tls_medium medium)
{
    struct lt_tls_context *context = lt_allocate(sizeof *context);
    context->holders = 1;
    context->library = new_library(medium);
    context->requires_certificate = requires_certificate && keyring->trust;
    set_server_rules(context->library);
    if (keyring->trust)
        ask_for_certificates(context, keyring);
    ERR_clear_error();
    if (SSL_CTX_use_cert_and_key(context->library, keyring->certificate, keyring->key, keyring->chain, true) == 1)
        return context;
    lt_tls_context_let_go(context);
    return NULL;
}

struct lt_tls_context *lt_tls_context_for_server(const struct lt_keyring *keyring, enum lt_tls_medium medium)
{
    return new_context(keyring, false, medium);
}

struct lt_tls_context *lt_tls_context_read(struct lt_reader *reader, const struct lt_node *node)
{
    if (!node)
        return NULL;
    if (lt_node_is_null(node))
        lt_mistake(reader, node->key->place, "tls: give `key` and `certificate`, or leave it out for plain HTTP");
    if (!lt_read_mapping(reader, node))
        return NULL;
    lt_read_keys(reader, node, LT_KEYRING_KEYS " client_certificate");
    const struct lt_node *demand = lt_node_get(node, "client_certificate");
    bool is_required = lt_read_choice(reader, demand, "required optional", 0) == 0;
    if (demand && !lt_node_get(node, "trust"))
        lt_mistake(reader, demand->place,
                   "\"trust\" is missing, and is needed to verify clients' certificates: name the file of their "
                   "authority, as the system's authorities are not used for clients");
    struct lt_keyring keyring = lt_keyring_read(reader, node);
    if (!lt_read_required(reader, node, "key") || !keyring.key)
        return NULL;
    if (!keyring.certificate) {
        lt_read_required(reader, node, "certificate");
        return NULL;
    }
    if (lt_tls_has_expired(keyring.certificate))
        lt_warning(reader, node->key->place, "tls: %s",
                   lt_certificate_flaw(reader->arena, keyring.certificate, X509_V_ERR_CERT_HAS_EXPIRED));
    struct lt_tls_context *context = new_context(&keyring, is_required, LT_TLS_FOR_CONNECTIONS);
    if (!context)
        lt_mistake(reader, node->key->place, "tls: the key or its certificates cannot serve TLS: %s",
                   lt_openssl_reason());
    return context;
}

static BIO *stream_over(struct lt_text text)
{
    return lt_allocated(BIO_new_mem_buf(text.data, (int)text.size));
}

static X509_STORE *system_trust;

static void read_system_trust(void)
{
    system_trust = lt_allocated(X509_STORE_new());
    X509_STORE_set_flags(system_trust, X509_V_FLAG_PARTIAL_CHAIN);
    X509_STORE_set_default_paths(system_trust);
}

static bool use_trust(SSL_CTX *library, struct lt_text pem)
{
    /* Contexts are made on loops, and the system's authorities take long to read. */
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!pem.size) {
        pthread_once(&once, read_system_trust);
        SSL_CTX_set1_cert_store(library, system_trust);
        return true;
    }
    X509_STORE *store = SSL_CTX_get_cert_store(library);
    X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN);
    BIO *stream = stream_over(pem);
    bool has_any = false;
    for (X509 *each; (each = PEM_read_bio_X509(stream, NULL, NULL, NULL)); X509_free(each))
        has_any |= X509_STORE_add_cert(store, each) == 1;
    BIO_free(stream);
    return has_any;
}

static bool use_key(SSL_CTX *library, const struct lt_tls_client *client)
{
    BIO *stream = stream_over(client->certificates);
    X509 *own = PEM_read_bio_X509(stream, NULL, NULL, NULL);
    STACK_OF(X509) *chain = lt_allocated(sk_X509_new_null());
    for (X509 *each; (each = PEM_read_bio_X509(stream, NULL, NULL, NULL));)
        sk_X509_push(chain, each);
    BIO_free(stream);
    ERR_clear_error();
    stream = stream_over(client->key);
    EVP_PKEY *key = PEM_read_bio_PrivateKey(stream, NULL, NULL, NULL);
    bool is_used = own && key && SSL_CTX_use_cert_and_key(library, own, key, chain, true) == 1;
    BIO_free(stream);
    EVP_PKEY_free(key);
    sk_X509_pop_free(chain, X509_free);
    X509_free(own);
    return is_used;
}

struct lt_tls_context *lt_tls_context_for_client(const struct lt_tls_client *client, enum lt_tls_medium medium,
                                                 struct lt_error *error)
{
    struct lt_tls_context *context = lt_allocate(sizeof *context);
    context->holders = 1;
    context->library = new_library(medium);
    context->is_pinned = client->is_pinned;
    SSL_CTX_set_verify(context->library, SSL_VERIFY_PEER, NULL);
    ERR_clear_error();
    if (use_trust(context->library, client->trust) && (!client->key.size || use_key(context->library, client))) {
        ERR_clear_error();
        return context;
    }
    lt_error_set(error, LT_INVALID_INPUT, "the key or the certificates cannot serve TLS: %s", lt_openssl_reason());
    lt_tls_context_let_go(context);
    return NULL;
}

bool lt_tls_context_demands_certificate(const struct lt_tls_context *context)
{
    return context && context->requires_certificate;
}

struct lt_tls_context *lt_tls_context_hold(struct lt_tls_context *context)
{
    if (context)
        context->holders++;
    return context;
}

void lt_tls_context_let_go(void *context)
{
    struct lt_tls_context *held = context;
    if (!held || --held->holders)
        return;
    SSL_CTX_free(held->library);
    free(held);
}
