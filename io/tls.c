#include <openssl/err.h>
#include <openssl/x509v3.h>
#include <pthread.h>
#include <stdlib.h>

#include "io/tls_context.h"

struct lt_tls_session {
    SSL *library;
    struct lt_text *input; /* during a call that reads */
    struct lt_buffer output;
    struct lt_buffer failure;
    struct lt_tls_terms terms; /* by which its client was last judged */
};

static int give_input(BIO *stream, char *bytes, size_t most, size_t *size)
{
    struct lt_text *input = ((struct lt_tls_session *)BIO_get_data(stream))->input;
    BIO_clear_retry_flags(stream);
    if (!input || !input->size) {
        BIO_set_retry_read(stream);
        return 0;
    }
    *size = input->size < most ? input->size : most;
    memcpy(bytes, input->data, *size);
    *input = lt_text_from(*input, *size);
    return 1;
}

static int collect_output(BIO *stream, const char *bytes, size_t size, size_t *taken)
{
    lt_buffer_add(&((struct lt_tls_session *)BIO_get_data(stream))->output, bytes, size);
    *taken = size;
    return 1;
}

static long control(BIO *stream, int command, long number, void *pointer)
{
    (void)stream, (void)number, (void)pointer;
    return command == BIO_CTRL_FLUSH;
}

/* OpenSSL's own memory streams would keep their buffers while a connection is idle. */
static BIO_METHOD *stream_kind;

static void define_stream_kind(void)
{
    stream_kind = lt_allocated(BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "session"));
    BIO_meth_set_read_ex(stream_kind, give_input);
    BIO_meth_set_write_ex(stream_kind, collect_output);
    BIO_meth_set_ctrl(stream_kind, control);
}

static int note_flaw(int is_sound, X509_STORE_CTX *check)
{
    const SSL *library = X509_STORE_CTX_get_ex_data(check, SSL_get_ex_data_X509_STORE_CTX_idx());
    struct lt_tls_session *session = SSL_get_app_data(library);
    const X509 *certificate = X509_STORE_CTX_get_current_cert(check);
    if (!is_sound && certificate) {
        struct lt_arena *arena = lt_arena_new();
        lt_buffer_add_string(&session->failure,
                             lt_certificate_flaw(arena, certificate, X509_STORE_CTX_get_error(check)));
        lt_arena_free(arena);
    }
    return is_sound;
}

struct lt_tls_session *lt_tls_session_new(const struct lt_tls_context *context)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, define_stream_kind);
    struct lt_tls_session *session = lt_allocate(sizeof *session);
    session->library = lt_allocated(SSL_new(context->library));
    session->terms = context->terms;
    BIO *stream = lt_allocated(BIO_new(stream_kind));
    BIO_set_data(stream, session);
    SSL_set_bio(session->library, stream, stream);
    SSL_set_app_data(session->library, session);
    SSL_set_verify(session->library, SSL_get_verify_mode(session->library), note_flaw);
    SSL_set_accept_state(session->library);
    return session;
}

struct lt_tls_session *lt_tls_session_for_host(const struct lt_tls_context *context, const char *host)
{
    struct lt_tls_session *session = lt_tls_session_new(context);
    SSL_set_connect_state(session->library);
    SSL_set_hostflags(session->library, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    if (!context->is_pinned && X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session->library), host) != 1) {
        if (SSL_set1_host(session->library, host) != 1)
            lt_allocated(NULL);
        SSL_set_tlsext_host_name(session->library, host);
    }
    return session;
}

void lt_tls_session_free(struct lt_tls_session *session)
{
    if (!session)
        return;
    SSL_free(session->library);
    lt_buffer_free(&session->output);
    lt_buffer_free(&session->failure);
    free(session);
}

static enum lt_tls_result result_of(struct lt_tls_session *session, int returned)
{
    session->input = NULL;
    switch (SSL_get_error(session->library, returned)) {
    case SSL_ERROR_NONE:
        return LT_TLS_DONE;
    case SSL_ERROR_WANT_READ:
        return LT_TLS_NEEDS_INPUT;
    case SSL_ERROR_ZERO_RETURN:
        return LT_TLS_ENDED;
    default:
        break;
    }
    const char *reason = lt_openssl_reason();
    if (!session->failure.size)
        lt_buffer_add_string(&session->failure, reason);
    lt_buffer_string(&session->failure);
    return LT_TLS_FAILED;
}

enum lt_tls_result lt_tls_shake_hands(struct lt_tls_session *session, struct lt_text *input)
{
    session->input = input;
    ERR_clear_error();
    return result_of(session, SSL_do_handshake(session->library));
}

enum lt_tls_result lt_tls_read(struct lt_tls_session *session, struct lt_text *input,
                               char plain[static LT_TLS_RECORD_SIZE], size_t *size)
{
    session->input = input;
    ERR_clear_error();
    return result_of(session, SSL_read_ex(session->library, plain, LT_TLS_RECORD_SIZE, size));
}

void lt_tls_write(struct lt_tls_session *session, struct lt_text plain)
{
    size_t written;
    if (plain.size && !session->failure.size)
        result_of(session, SSL_write_ex(session->library, plain.data, plain.size, &written));
}

void lt_tls_end(struct lt_tls_session *session)
{
    if (!session->failure.size && SSL_is_init_finished(session->library) &&
        !(SSL_get_shutdown(session->library) & SSL_SENT_SHUTDOWN))
        SSL_shutdown(session->library);
}

struct lt_buffer lt_tls_take_output(struct lt_tls_session *session)
{
    struct lt_buffer output = session->output;
    session->output = (struct lt_buffer){0};
    return output;
}

const char *lt_tls_failure(const struct lt_tls_session *session)
{
    return session->failure.size ? session->failure.data : "the client ended it";
}

bool lt_tls_has_rejected_peer(const struct lt_tls_session *session)
{
    return SSL_get_verify_result(session->library) != X509_V_OK;
}

X509 *lt_tls_peer(const struct lt_tls_session *session)
{
    return SSL_get0_peer_certificate(session->library);
}

static bool is_trusted(const struct lt_tls_session *session, X509_STORE *trust)
{
    X509_STORE_CTX *check = lt_allocated(X509_STORE_CTX_new());
    bool is_verified =
        X509_STORE_CTX_init(check, trust, lt_tls_peer(session), SSL_get_peer_cert_chain(session->library)) == 1 &&
        X509_verify_cert(check) == 1;
    X509_STORE_CTX_free(check);
    ERR_clear_error();
    return is_verified;
}

bool lt_tls_is_still_welcome(struct lt_tls_session *session, const struct lt_tls_context *context)
{
    if (!lt_tls_peer(session))
        return !context->requires_certificate;
    if (memcmp(&session->terms, &context->terms, sizeof session->terms) != 0 &&
        !(context->trust && is_trusted(session, context->trust)))
        return false;
    session->terms = context->terms;
    return !lt_tls_has_expired(lt_tls_peer(session));
}
