/* libnats does not show its context of OpenSSL. But OpenSSL tells of each new one whoever has an index of extra data,
 * and libnats makes its own on the thread that connects. */
#include "bridges/nats/tls.h"

#include <pthread.h>
#include <sys/socket.h>

#include "io/tls_context.h"

enum {
    SECONDS_TO_ANSWER = 2 /* as libnats gives the other steps of connecting */
};

static _Thread_local struct connecting {
    bool is_under_way;
    SSL_CTX *context;
    bool has_stalled;
} connecting;

/* The socket blocks for the handshake alone. */
static void limit_handshake(const SSL *session, int stage, int result)
{
    if (stage & SSL_CB_HANDSHAKE_START)
        setsockopt(SSL_get_fd(session), SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){SECONDS_TO_ANSWER},
                   sizeof(struct timeval));
    if (stage & SSL_CB_EXIT)
        connecting.has_stalled = result <= 0 && BIO_should_retry(SSL_get_rbio(session));
}

static void note_context(void *context, void *item, CRYPTO_EX_DATA *items, int index, long number, void *pointer)
{
    (void)item, (void)items, (void)index, (void)number, (void)pointer;
    if (!connecting.is_under_way)
        return;
    connecting.context = context;
    SSL_CTX_set_info_callback(context, limit_handshake);
}

static void watch_contexts(void)
{
    SSL_CTX_get_ex_new_index(0, NULL, note_context, NULL, NULL);
}

static bool share_keys(SSL_CTX *from, SSL_CTX *to)
{
    X509 *certificate = SSL_CTX_get0_certificate(from);
    STACK_OF(X509) *chain = NULL;
    SSL_CTX_set1_cert_store(to, SSL_CTX_get_cert_store(from));
    return !certificate || (SSL_CTX_get0_chain_certs(from, &chain) &&
                            SSL_CTX_use_cert_and_key(to, certificate, SSL_CTX_get0_privatekey(from), chain, true));
}

natsStatus lt_nats_connect(natsConnection **connection, natsOptions *options, const struct lt_tls_context *keys)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_contexts);
    connecting = (struct connecting){.is_under_way = true};
    natsStatus status = keys ? lt_nats.natsOptions_SetSecure(options, true) : NATS_OK;
    /* One that is linked with another OpenSSL than ours would trust whom it likes. */
    if (!status && keys && !(connecting.context && share_keys(keys->library, connecting.context)))
        status = NATS_SSL_ERROR;
    if (!status)
        status = lt_nats.natsConnection_Connect(connection, options);
    connecting.is_under_way = false;
    return status == NATS_SSL_ERROR && connecting.has_stalled ? NATS_TIMEOUT : status;
}
