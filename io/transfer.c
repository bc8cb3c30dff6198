#include "io/transfer.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "io/traffic.h"

enum {
    CONNECT_SECONDS = 30,
    KEPT_CONNECTIONS = 256,
};

struct lodging {
    struct lodging *next;
    const struct lt_transfers_guest *guest;
    void *state;
};

struct lt_transfers {
    struct lodging *lodgings;
    struct lt_loop *loop;
    CURLM *multi;
    struct lt_timer timer;
    struct lt_letter reminder;
    bool is_reminded;
};

struct watched_socket {
    uv_poll_t poll;
    curl_socket_t socket;
    int events;
    struct lt_transfers *transfers;
};

static void finish(struct lt_transfers *transfers, struct lt_transfer *transfer, CURLcode result)
{
    curl_multi_remove_handle(transfers->multi, transfer->easy);
    transfer->done(transfer, result);
}

static void act(struct lt_transfers *transfers, curl_socket_t socket, int events)
{
    int count;
    curl_multi_socket_action(transfers->multi, socket, events, &count);
    for (CURLMsg *message; (message = curl_multi_info_read(transfers->multi, &count));) {
        char *transfer;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
        finish(transfers, (struct lt_transfer *)transfer, message->data.result);
    }
}

static void on_ready(uv_poll_t *poll, int status, int events)
{
    const struct watched_socket *watched = poll->data;
    /* At a reset, libuv stops the watch. Told of an error, libcurl would drop an answer that came before it, and name
     * no cause; so it is left to meet the error by reading or writing. */
    if (status < 0) {
        events = watched->events;
        uv_poll_start(poll, events, on_ready);
    }
    int ready = (events & UV_READABLE ? CURL_CSELECT_IN : 0) | (events & UV_WRITABLE ? CURL_CSELECT_OUT : 0);
    act(watched->transfers, watched->socket, ready);
}

static void free_watched(uv_handle_t *poll)
{
    free(poll->data);
}

static int watch_socket(CURL *easy, curl_socket_t socket, int wanted, void *owner, void *known)
{
    (void)easy;
    struct lt_transfers *transfers = owner;
    struct watched_socket *watched = known;
    if (wanted == CURL_POLL_REMOVE) {
        if (watched)
            uv_close((uv_handle_t *)&watched->poll, free_watched);
        return 0;
    }
    if (!watched) {
        watched = lt_allocate(sizeof *watched);
        *watched = (struct watched_socket){.poll.data = watched, .socket = socket, .transfers = transfers};
        uv_poll_init_socket(lt_loop_uv(transfers->loop), &watched->poll, socket);
        curl_multi_assign(transfers->multi, socket, watched);
    }
    watched->events = (wanted & CURL_POLL_IN ? UV_READABLE : 0) | (wanted & CURL_POLL_OUT ? UV_WRITABLE : 0);
    uv_poll_start(&watched->poll, watched->events, on_ready);
    return 0;
}

static void on_timeout(struct lt_timer *timer)
{
    act(LT_CONTAINER(timer, struct lt_transfers, timer), CURL_SOCKET_TIMEOUT, 0);
}

static void on_reminder(struct lt_letter *letter)
{
    struct lt_transfers *transfers = LT_CONTAINER(letter, struct lt_transfers, reminder);
    transfers->is_reminded = false;
    if (transfers->multi)
        on_timeout(&transfers->timer);
    else
        free(transfers);
}

/* A timer waits for the next millisecond, so "at once" is a letter. */
static int set_timeout(CURLM *multi, long delay, void *owner)
{
    (void)multi;
    struct lt_transfers *transfers = owner;
    lt_timer_stop(transfers->loop, &transfers->timer);
    if (delay > 0) {
        lt_timer_start(transfers->loop, &transfers->timer, delay, on_timeout);
    } else if (delay == 0 && !transfers->is_reminded) {
        transfers->is_reminded = true;
        lt_loop_post(transfers->loop, &transfers->reminder, on_reminder);
    }
    return 0;
}

static void start_up_curl(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

/* libcurl sets up its TLS library, which a server that calls nobody need not pay for. */
static void need_curl(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_up_curl);
}

struct lt_transfers *lt_transfers_new(struct lt_loop *loop)
{
    struct lt_transfers *transfers = lt_allocate(sizeof *transfers);
    transfers->loop = loop;
    return transfers;
}

void *lt_transfers_state(struct lt_transfers *transfers, const struct lt_transfers_guest *guest)
{
    for (const struct lodging *lodging = transfers->lodgings; lodging; lodging = lodging->next)
        if (lodging->guest == guest)
            return lodging->state;
    struct lodging *lodging = lt_allocate(sizeof *lodging);
    *lodging = (struct lodging){transfers->lodgings, guest, guest->make(transfers->loop)};
    transfers->lodgings = lodging;
    return lodging->state;
}

void lt_transfers_free(struct lt_transfers *transfers)
{
    for (struct lodging *lodging; (lodging = transfers->lodgings);) {
        transfers->lodgings = lodging->next;
        lodging->guest->free(lodging->state);
        free(lodging);
    }
    if (transfers->multi)
        curl_multi_cleanup(transfers->multi);
    transfers->multi = NULL;
    lt_timer_stop(transfers->loop, &transfers->timer);
    if (!transfers->is_reminded)
        free(transfers);
}

static int close_socket(void *unused, curl_socket_t socket)
{
    (void)unused;
    lt_traffic_add_connection(socket);
    return close(socket);
}

static _Atomic curl_xferinfo_callback reporter;

void lt_transfers_report_to(curl_xferinfo_callback report)
{
    reporter = report;
}

CURL *lt_transfer_easy_new(void)
{
    need_curl();
    CURL *easy = lt_allocated(curl_easy_init());
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "lather/" LATHER_VERSION);
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy, CURLOPT_CLOSESOCKETFUNCTION, close_socket);
    /* Otherwise a transfer that ends while its host is being looked up blocks until the lookup does. */
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
    /* With a bundle of authorities and no folder of them, libcurl parses it once and not for each connection. */
    curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    curl_xferinfo_callback report = reporter;
    if (report) {
        curl_easy_setopt(easy, CURLOPT_XFERINFOFUNCTION, report);
        curl_easy_setopt(easy, CURLOPT_NOPROGRESS, 0L);
    }
    return easy;
}

static void set_blob(CURL *easy, CURLoption option, struct lt_text text)
{
    curl_easy_setopt(easy, option, &((struct curl_blob){(void *)text.data, text.size, CURL_BLOB_NOCOPY}));
}

void lt_transfer_set_tls(CURL *easy, const struct lt_tls_client *tls)
{
    if (tls->trust.size) {
        set_blob(easy, CURLOPT_CAINFO_BLOB, tls->trust);
        curl_easy_setopt(easy, CURLOPT_CAINFO, NULL);
    }
    if (tls->is_pinned)
        curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, 0L);
    if (tls->key.size) {
        set_blob(easy, CURLOPT_SSLCERT_BLOB, tls->certificates);
        set_blob(easy, CURLOPT_SSLKEY_BLOB, tls->key);
    }
}

bool lt_transfer_is_certificate_refusal(const char *complaint)
{
    const char *alert = strstr(complaint, " alert ");
    return alert && (strstr(alert, "certificate") || strstr(alert, "unknown ca"));
}

void lt_transfer_list_add(struct lt_arena *arena, struct curl_slist **list, char *line)
{
    while (*list)
        list = &(*list)->next;
    *list = LT_NEW(arena, struct curl_slist);
    (*list)->data = line;
}

void lt_transfer_start(struct lt_transfers *transfers, struct lt_transfer *transfer)
{
    if (!transfers->multi) {
        transfers->multi = lt_allocated(curl_multi_init());
        curl_multi_setopt(transfers->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
        curl_multi_setopt(transfers->multi, CURLMOPT_SOCKETDATA, transfers);
        curl_multi_setopt(transfers->multi, CURLMOPT_TIMERFUNCTION, set_timeout);
        curl_multi_setopt(transfers->multi, CURLMOPT_TIMERDATA, transfers);
        curl_multi_setopt(transfers->multi, CURLMOPT_MAXCONNECTS, (long)KEPT_CONNECTIONS);
    }
    curl_easy_setopt(transfer->easy, CURLOPT_PRIVATE, transfer);
    if (curl_multi_add_handle(transfers->multi, transfer->easy) != CURLM_OK)
        lt_allocated(NULL);
}

void lt_transfer_cancel(struct lt_transfers *transfers, struct lt_transfer *transfer)
{
    finish(transfers, transfer, CURLE_ABORTED_BY_CALLBACK);
}

void lt_transfer_set_login(CURL *easy, const char *user, const char *secret)
{
    curl_easy_setopt(easy, CURLOPT_HTTPAUTH, secret && !user ? CURLAUTH_BEARER : CURLAUTH_BASIC);
    curl_easy_setopt(easy, CURLOPT_USERNAME, user);
    curl_easy_setopt(easy, CURLOPT_PASSWORD, user ? secret : NULL);
    curl_easy_setopt(easy, CURLOPT_XOAUTH2_BEARER, user ? NULL : secret);
}

const char *lt_url_part(struct lt_arena *arena, CURLU *url, CURLUPart which, unsigned flags)
{
    char *part = NULL;
    curl_url_get(url, which, &part, flags);
    const char *copy = lt_arena_string(arena, part);
    curl_free(part);
    return copy;
}
