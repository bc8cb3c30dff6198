#include "io/dtls.h"

#include <openssl/err.h>
#include <openssl/hmac.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/identity.h"
#include "base/link.h"
#include "base/table.h"
#include "io/tls_context.h"

enum {
    HANDSHAKE_MTU = 1200,
    MICROSECONDS_BEFORE_REPEAT = 100 * 1000,
    LONGEST_SILENCE = 10 * 1000,
    LARGEST_PLAIN = 2048,
};

struct session {
    struct lt_dtls *dtls;
    SSL *library;
    struct lt_ends ends;
    struct lt_text input; /* the datagram in hand */
    struct lt_entry entry;
    struct lt_link link;
    int64_t heard_at;
};

struct lt_dtls {
    struct lt_dtls_setup setup;
    uint64_t key[4];
    struct session *spare; /* a client's only one; a server's for addresses that it does not know */
    struct lt_buffer held; /* back by a client, during its handshake */
    struct lt_table by_address;
    struct lt_link sessions; /* the longest silent first */
};

static BIO_METHOD *method;

static int write_datagram(BIO *stream, const char *data, int size)
{
    const struct session *session = BIO_get_data(stream);
    session->dtls->setup.send(session->dtls->setup.owner, session->dtls->setup.most_sessions ? &session->ends : NULL,
                              (struct lt_text){data, (size_t)size});
    return size;
}

static int read_datagram(BIO *stream, char *data, int room)
{
    struct session *session = BIO_get_data(stream);
    size_t size = session->input.size < (size_t)room ? session->input.size : (size_t)room;
    BIO_clear_retry_flags(stream);
    if (!size) {
        BIO_set_retry_read(stream);
        return -1;
    }
    memcpy(data, session->input.data, size);
    session->input.size = 0;
    return (int)size;
}

static long control(BIO *stream, int command, long number, void *pointer)
{
    (void)stream, (void)number, (void)pointer;
    return command == BIO_CTRL_FLUSH;
}

static void make_method(void)
{
    method = lt_allocated(BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "datagram"));
    BIO_meth_set_write(method, write_datagram);
    BIO_meth_set_read(method, read_datagram);
    BIO_meth_set_ctrl(method, control);
}

static int make_cookie(SSL *library, unsigned char *cookie, unsigned *size)
{
    const struct session *session = BIO_get_data(SSL_get_rbio(library));
    return HMAC(EVP_sha256(), session->dtls->key, sizeof session->dtls->key,
                (const unsigned char *)&session->ends.remote, sizeof(struct sockaddr_in6), cookie, size) != NULL;
}

static int check_cookie(SSL *library, const unsigned char *cookie, unsigned size)
{
    unsigned char own[EVP_MAX_MD_SIZE];
    unsigned own_size;
    return make_cookie(library, own, &own_size) && size == own_size && CRYPTO_memcmp(cookie, own, size) == 0;
}

static unsigned time_to_repeat(SSL *library, unsigned last)
{
    (void)library, (void)last;
    return MICROSECONDS_BEFORE_REPEAT;
}

static struct session *new_session(struct lt_dtls *dtls)
{
    struct session *session = lt_allocate(sizeof *session);
    BIO *stream = lt_allocated(BIO_new(method));
    session->dtls = dtls;
    session->library = lt_allocated(SSL_new(dtls->setup.context->library));
    BIO_set_data(stream, session);
    BIO_set_init(stream, 1);
    SSL_set_bio(session->library, stream, stream);
    SSL_set_options(session->library, SSL_OP_NO_QUERY_MTU | SSL_OP_NO_TICKET);
    SSL_set_mtu(session->library, HANDSHAKE_MTU);
    DTLS_set_timer_cb(session->library, time_to_repeat);
    (dtls->setup.most_sessions ? SSL_set_accept_state : SSL_set_connect_state)(session->library);
    return session;
}

static void free_session(struct session *session)
{
    SSL_free(session->library);
    free(session);
}

static void forget(struct session *session)
{
    lt_table_remove(&session->dtls->by_address, &session->entry);
    lt_link_remove(&session->link);
    free_session(session);
}

struct lt_dtls *lt_dtls_new(const struct lt_dtls_setup *setup)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_method);
    struct lt_dtls *dtls = lt_allocate(sizeof *dtls);
    dtls->setup = *setup;
    lt_tls_context_hold(setup->context);
    SSL_CTX_set_cookie_generate_cb(setup->context->library, make_cookie);
    SSL_CTX_set_cookie_verify_cb(setup->context->library, check_cookie);
    for (size_t i = 0; i < LT_COUNT(dtls->key); i++)
        dtls->key[i] = (uint64_t)lt_random();
    lt_link_init(&dtls->sessions);
    dtls->spare = new_session(dtls);
    return dtls;
}

void lt_dtls_free(struct lt_dtls *dtls)
{
    if (!dtls)
        return;
    LT_EACH_LINK (at, &dtls->sessions)
        forget(LT_CONTAINER(at, struct session, link));
    free_session(dtls->spare);
    lt_table_free(&dtls->by_address);
    lt_buffer_free(&dtls->held);
    lt_tls_context_let_go(dtls->setup.context);
    free(dtls);
}

static uint64_t key_of(const struct lt_dtls *dtls, const struct lt_ends *ends)
{
    return lt_hash_more(dtls->key[0] ^ dtls->key[1], &ends->remote, sizeof(struct sockaddr_in6));
}

static struct session *find_session(const struct lt_dtls *dtls, const struct lt_ends *ends)
{
    if (!dtls->setup.most_sessions)
        return dtls->spare;
    for (struct lt_entry *at = lt_table_find(&dtls->by_address, key_of(dtls, ends)); at; at = lt_table_find_next(at))
        if (lt_ends_have_same_remote(&LT_CONTAINER(at, struct session, entry)->ends, ends))
            return LT_CONTAINER(at, struct session, entry);
    return NULL;
}

/* RFC 6347 §4.2.1. */
static struct session *admit(struct lt_dtls *dtls, const struct lt_ends *ends, struct lt_text datagram, int64_t now)
{
    struct session *session = dtls->spare;
    BIO_ADDR *unused = lt_allocated(BIO_ADDR_new());
    session->ends = *ends;
    session->input = datagram;
    bool is_verified =
        dtls->by_address.count < dtls->setup.most_sessions && DTLSv1_listen(session->library, unused) > 0;
    BIO_ADDR_free(unused);
    session->input.size = 0;
    if (!is_verified)
        return NULL;
    session->heard_at = now;
    lt_table_add(&dtls->by_address, &session->entry, key_of(dtls, ends));
    lt_link_add(&dtls->sessions, &session->link);
    dtls->spare = new_session(dtls);
    return session;
}

/* False once the session is of no more use. */
static bool read_records(struct session *session, int64_t now)
{
    struct lt_dtls *dtls = session->dtls;
    char plain[LARGEST_PLAIN];
    for (;;) {
        ERR_clear_error();
        int size = SSL_read(session->library, plain, sizeof plain);
        if (size <= 0)
            return SSL_get_error(session->library, size) == SSL_ERROR_WANT_READ;
        session->heard_at = now;
        if (dtls->setup.most_sessions) {
            lt_link_remove(&session->link);
            lt_link_add(&dtls->sessions, &session->link);
        }
        dtls->setup.take(dtls->setup.owner, &session->ends, (struct lt_text){plain, (size_t)size});
    }
}

static void forget_the_silent(struct lt_dtls *dtls, int64_t now)
{
    LT_EACH_LINK (at, &dtls->sessions) {
        if (now - LT_CONTAINER(at, struct session, link)->heard_at < LONGEST_SILENCE)
            return;
        forget(LT_CONTAINER(at, struct session, link));
    }
}

bool lt_dtls_hear(struct lt_dtls *dtls, const struct lt_ends *ends, struct lt_text datagram, int64_t now)
{
    forget_the_silent(dtls, now);
    struct session *session = find_session(dtls, ends);
    if (session)
        session->input = datagram;
    else if (dtls->setup.most_sessions)
        session = admit(dtls, ends, datagram, now);
    bool is_alive = !session || read_records(session, now);
    ERR_clear_error();
    if (session)
        session->input.size = 0;
    if (!is_alive && dtls->setup.most_sessions)
        forget(session);
    if (is_alive && session && dtls->held.size && SSL_is_init_finished(session->library)) {
        lt_dtls_send(dtls, ends, lt_buffer_text(&dtls->held));
        lt_buffer_free(&dtls->held);
    }
    return is_alive || dtls->setup.most_sessions;
}

void lt_dtls_send(struct lt_dtls *dtls, const struct lt_ends *ends, struct lt_text plain)
{
    struct session *session = find_session(dtls, ends);
    if (session && SSL_is_init_finished(session->library)) {
        SSL_write(session->library, plain.data, (int)plain.size);
    } else if (!dtls->setup.most_sessions) {
        dtls->held.size = 0;
        lt_buffer_add_text(&dtls->held, plain);
        SSL_do_handshake(dtls->spare->library);
    }
    ERR_clear_error();
}
