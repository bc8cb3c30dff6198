#include "client/library/way.h"

#include <pthread.h>

#include "client/blocking.h"
#include "client/distrust.h"
#include "client/nodes.h"
#include "message/exchange.h"

struct lt_way {
    struct lt_nodes nodes;
    const char *root; /* NULL while none of the nodes is chosen */
    struct lt_tls_client tls;
    const char *url;
    CURL *easy; /* or else the rest */
    struct lt_blocking *blocking;
    struct lt_access access;
};

static size_t take_body(char *data, size_t one, size_t size, void *body)
{
    (void)one;
    if ((int64_t)(((struct lt_buffer *)body)->size + size) > lt_default_limits.envelope)
        return 0;
    lt_buffer_add(body, data, size);
    return size;
}

static CURL *new_handle(struct lt_arena *arena)
{
    struct curl_slist *fields = NULL;
    lt_transfer_list_add(arena, &fields, lt_arena_format(arena, "Content-Type: %s", lt_soap_12.content_type));
    lt_transfer_list_add(arena, &fields, lt_arena_string(arena, "Expect:"));
    CURL *easy = lt_transfer_easy_new();
    lt_arena_on_free(arena, curl_easy_cleanup, easy);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, fields);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_body);
    return easy;
}

struct lt_way *lt_way_new(struct lt_arena *arena, const char *url)
{
    /* Not lt_xml_start_up(), for libxml2's error handlers are the program's own. */
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, xmlInitParser);
    struct lt_url parts;
    struct lt_error error = {.arena = arena};
    struct lt_way *way = LT_NEW(arena, struct lt_way);
    if (!lt_nodes_read(url, &way->nodes, &error) || !lt_url_read(way->nodes.roots[0], &parts, &error))
        return NULL;
    way->url = lt_arena_format(arena, "%s/jobs", way->nodes.roots[0]);
    if (parts.transport->is_http)
        way->easy = new_handle(arena);
    else
        way->blocking = lt_blocking_new(arena, &(struct lt_chain){0});
    return way;
}

void lt_way_set_tls(struct lt_way *way, const struct lt_tls_client *tls)
{
    way->tls = *tls;
    if (way->easy)
        lt_transfer_set_tls(way->easy, tls);
    else
        lt_blocking_set_tls(way->blocking, tls);
}

void lt_way_set_login(struct lt_way *way, const char *user, const char *secret)
{
    if (way->easy)
        lt_transfer_set_login(way->easy, user, secret);
    way->access = (struct lt_access){user ? LT_LOGIN_BASIC : secret ? LT_LOGIN_BEARER : LT_LOGIN_NONE, user, secret};
}

static enum lt_way_result post_by_handle(CURL *easy, struct lt_text envelope, int64_t timeout, struct lt_wire *reply,
                                         struct lt_error *error)
{
    curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)envelope.size);
    curl_easy_setopt(easy, CURLOPT_POSTFIELDS, envelope.data);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, &reply->body);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)timeout);
    char complaint[CURL_ERROR_SIZE] = "";
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, complaint);
    CURLcode code = curl_easy_perform(easy);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, NULL);
    long status = 0;
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
    reply->status = (int)status;
    if (code == CURLE_OK)
        return LT_WAY_ANSWERED;
    if (code == CURLE_WRITE_ERROR)
        lt_error_set(error, LT_LIMIT_EXCEEDED, "the reply is larger than %ld bytes", lt_default_limits.envelope);
    else
        lt_error_set(error, LT_UNAVAILABLE, "no answer came from the server: %s%s",
                     complaint[0] ? complaint : curl_easy_strerror(code),
                     lt_is_unknown_authority(complaint) ? "; name its authority with lather_client_set_tls()" : "");
    bool is_final = code == CURLE_WRITE_ERROR || code == CURLE_PEER_FAILED_VERIFICATION ||
                    lt_transfer_is_certificate_refusal(complaint);
    return is_final ? LT_WAY_REFUSED : LT_WAY_WORTH_ANOTHER_TRY;
}

static void choose_node(struct lt_way *way, int64_t timeout, struct lt_arena *scratch)
{
    struct lt_url parts;
    way->root = lt_nodes_nearest(&way->nodes, &way->tls, timeout);
    bool is_loopback = lt_url_read(way->root, &parts, &(struct lt_error){scratch}) && parts.is_loopback;
    curl_easy_setopt(way->easy, CURLOPT_URL, lt_arena_format(scratch, "%s/jobs", way->root));
    curl_easy_setopt(way->easy, CURLOPT_PROXY, is_loopback ? "" : NULL);
}

static enum lt_way_result post_to_nearest(struct lt_way *way, struct lt_text envelope, int64_t timeout,
                                          struct lt_wire *reply, struct lt_error *error)
{
    if (!way->root)
        choose_node(way, timeout, error->arena);
    enum lt_way_result result = post_by_handle(way->easy, envelope, timeout, reply, error);
    /* A fault has the status 500, and says nothing of the node. */
    if (result != LT_WAY_ANSWERED || reply->status > 500)
        way->root = NULL;
    return result;
}

enum lt_way_result lt_way_post(struct lt_way *way, struct lt_text envelope, int64_t timeout, struct lt_wire *reply,
                               struct lt_error *error)
{
    if (way->easy)
        return post_to_nearest(way, envelope, timeout, reply, error);
    struct lt_http_call call = {.outcome.error.arena = error->arena};
    call.request = (struct lt_request){
        .access = way->access,
        .method = "POST",
        .url = way->url,
        .content_type = lt_soap_12.content_type,
        .body = envelope,
        .timeout = timeout,
        .is_idempotent = true,
    };
    lt_blocking_send(way->blocking, &call);
    const struct lt_error *failure = &call.outcome.error;
    *reply = call.outcome.reply;
    if (!failure->kind)
        return LT_WAY_ANSWERED;
    lt_error_set(error, LT_UNAVAILABLE, "no answer came from the server: %s", failure->reason);
    bool is_final = failure->kind == LT_INVALID_INPUT || failure->kind == LT_INVALID_OUTPUT || call.trip.was_distrusted;
    return is_final ? LT_WAY_REFUSED : LT_WAY_WORTH_ANOTHER_TRY;
}
