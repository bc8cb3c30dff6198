/* A round trip by HTTP, through libcurl, which it keeps from sending a request twice. */
#include "client/distrust.h"
#include "client/http/fields.h"
#include "client/http/proxy.h"
#include "client/http/upload.h"
#include "client/round_trip.h"
#include "message/mime/intake.h"
#include "message/mime/packaging.h"

enum {
    /* Servers close idle connections after two seconds or more. A request that meets that close on its way has an
     * unknown outcome, so one that cannot be repeated takes only a connection that was in use a moment ago. libcurl
     * drops the fraction, so this allows anything under two seconds. */
    FRESH_SECONDS = 1,
    /* For each field that it hands over, libcurl goes through all the others. */
    MOST_HEAD_LINES = 1024,
};

struct trip {
    struct lt_round_trip *common;
    const struct lt_request *request;
    struct lt_outcome *outcome;
    struct lt_transfer transfer;
    struct lt_upload *upload; /* or NULL */
    bool has_body;
    bool is_paused;    /* for the reply's intake */
    const char *proxy; /* its URL, where a setting names one */
    bool is_unanswered;
    bool was_repeat_stopped;
    const char *exceeded;
    int64_t head_size;
    int head_lines;
    char complaint[CURL_ERROR_SIZE];
};

/* libcurl calls this for each address that the host's name has, until one connects. */
static curl_socket_t open_guarded_socket(void *owner, curlsocktype purpose, struct curl_sockaddr *target)
{
    (void)purpose;
    char address[INET6_ADDRSTRLEN];
    if (uv_ip_name(&target->addr, address, sizeof address) != 0 ||
        !lt_round_trip_may_reach(((struct trip *)owner)->common, address))
        return CURL_SOCKET_BAD;
    return socket(target->family, target->socktype | SOCK_CLOEXEC, target->protocol);
}

/* libcurl calls this when it has a connection and is about to write a request. When a connection that it had kept open
 * dies without a reply, it comes here again with another, although the peer may have acted on the first copy. */
static int before_sending(void *owner, char *address, char *own_address, int port, int own_port)
{
    (void)own_address, (void)port, (void)own_port;
    struct trip *trip = owner;
    /* The connection may be one that was opened for another caller. */
    if (!trip->proxy && !lt_round_trip_may_reach(trip->common, address))
        return CURL_PREREQFUNC_ABORT;
    if (trip->is_unanswered && !trip->request->is_idempotent) {
        trip->was_repeat_stopped = true;
        return CURL_PREREQFUNC_ABORT;
    }
    trip->common->was_repeated |= trip->is_unanswered;
    trip->is_unanswered = true;
    return CURL_PREREQFUNC_OK;
}

static long status_of(const struct trip *trip)
{
    long status = 0;
    curl_easy_getinfo(trip->transfer.easy, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static size_t take_head_line(char *data, size_t one, size_t size, void *owner)
{
    (void)one;
    struct trip *trip = owner;
    trip->head_size += (int64_t)size;
    trip->exceeded = lt_head_excess(trip->outcome->error.arena, trip->request, trip->head_size);
    if (++trip->head_lines > MOST_HEAD_LINES)
        trip->exceeded = lt_arena_format(trip->outcome->error.arena, "a head of more than %d lines", MOST_HEAD_LINES);
    if (trip->exceeded)
        return 0;
    /* A challenge says that nothing was done, so libcurl may answer it. */
    bool ends_head = lt_text_trim((struct lt_text){data, size}).size == 0;
    if (ends_head && status_of(trip) == 401)
        trip->is_unanswered = false;
    return size;
}

static void intake_rested(void *owner)
{
    struct trip *trip = owner;
    bool was_paused = trip->is_paused;
    trip->is_paused = false;
    /* This hands over the bytes that were kept. If they are refused, libcurl neither ends the transfer nor goes on. */
    if (was_paused && curl_easy_pause(trip->transfer.easy, CURLPAUSE_CONT) == CURLE_WRITE_ERROR)
        lt_transfer_cancel(trip->request->client.transfers, &trip->transfer);
}

static void begin_body(struct trip *trip)
{
    const struct lt_client *client = &trip->request->client;
    const char *type = NULL;
    curl_easy_getinfo(trip->transfer.easy, CURLINFO_CONTENT_TYPE, &type);
    trip->has_body = true;
    if (!trip->request->takes_blobs || !lt_is_packaged(lt_packaging_of(type)))
        return;
    trip->outcome->reply.intake = lt_intake_new(trip->outcome->error.arena, client->loop, type, client->limits);
    lt_intake_listen(trip->outcome->reply.intake, intake_rested, trip);
}

/* libcurl keeps the bytes that meet a pause. */
static size_t take_package(struct trip *trip, struct lt_text bytes)
{
    struct lt_wire *reply = &trip->outcome->reply;
    const struct lt_error *error = lt_intake_error(reply->intake);
    if (error) {
        trip->exceeded = lt_arena_format(trip->outcome->error.arena, "a package that was refused: %s", error->reason);
        return 0;
    }
    trip->is_paused = !lt_intake_offer(reply->intake, &reply->body);
    if (trip->is_paused)
        return CURL_WRITEFUNC_PAUSE;
    lt_buffer_add_text(&reply->body, bytes);
    return bytes.size;
}

static size_t take_body(char *data, size_t one, size_t size, void *owner)
{
    (void)one;
    struct trip *trip = owner;
    struct lt_buffer *body = &trip->outcome->reply.body;
    if (!trip->has_body)
        begin_body(trip);
    if (trip->outcome->reply.intake)
        return take_package(trip, (struct lt_text){data, size});
    if (trip->request->take_part && status_of(trip) == 200)
        return trip->request->take_part(trip->request->taker, (struct lt_text){data, size}) ? size : 0;
    if (trip->request->guard.callbacks && body->size > LT_LONGEST_GUARDED_BODY)
        return size;
    trip->exceeded = lt_reply_excess(trip->outcome->error.arena, trip->request, body->size + size);
    if (trip->exceeded)
        return 0;
    lt_buffer_add(body, data, size);
    return size;
}

static void keep_reply(struct trip *trip)
{
    struct lt_arena *arena = trip->outcome->error.arena;
    CURL *easy = trip->transfer.easy;
    trip->outcome->reply.status = (int)status_of(trip);
    for (struct curl_header *field = NULL; (field = curl_easy_nextheader(easy, CURLH_HEADER, -1, field));)
        lt_wire_add(arena, &trip->outcome->reply, lt_arena_string(arena, field->name),
                    lt_text_copy(arena, lt_text_trim(lt_text_of(field->value))).data);
    char *redirect = NULL;
    curl_easy_getinfo(easy, CURLINFO_REDIRECT_URL, &redirect);
    trip->common->redirect = lt_arena_string(arena, redirect);
}

/* libcurl quotes a proxy of the environment's that it cannot use, with the password. */
static const char *complaint_of(const struct trip *trip, CURLcode result)
{
    if (lt_text_starts_with(lt_text_of(trip->complaint), "Unsupported proxy"))
        return "http_proxy, https_proxy or all_proxy is not the URL of a proxy";
    return trip->complaint[0] ? trip->complaint : curl_easy_strerror(result);
}

static void explain(struct trip *trip, CURLcode result)
{
    struct lt_error *error = &trip->outcome->error;
    const char *origin = trip->common->url.origin;
    long tunnel_status = 0;
    curl_easy_getinfo(trip->transfer.easy, CURLINFO_HTTP_CONNECTCODE, &tunnel_status);
    if (trip->proxy || tunnel_status)
        origin = lt_arena_format(error->arena, "%s through %s", origin,
                                 lt_proxy_words(error->arena, trip->request, &trip->common->url));
    const char *complaint = complaint_of(trip, result);
    bool is_shut_out = lt_transfer_is_certificate_refusal(complaint);
    bool may_have_arrived = (trip->is_unanswered && !is_shut_out) || trip->common->was_repeated;
    trip->outcome->effect = may_have_arrived ? LT_OUTCOME_UNKNOWN : LT_NOT_SENT;
    if (trip->exceeded)
        lt_error_set(error, LT_INVALID_OUTPUT, "%s answered with %s", origin, trip->exceeded);
    else if (trip->upload && lt_upload_failure(trip->upload))
        lt_error_set(error, LT_COMPONENT_FAILED, "the request to %s was cut short: %s", origin,
                     lt_upload_failure(trip->upload));
    else if (trip->common->was_barred && !trip->common->was_allowed)
        lt_guard_refuse(&trip->common->url, error);
    else if (trip->was_repeat_stopped || result == CURLE_GOT_NOTHING)
        lt_error_set(error, LT_COMPONENT_FAILED, "%s closed the connection without an answer", origin);
    else if (result == CURLE_ABORTED_BY_CALLBACK)
        lt_error_set(error, LT_CANCELLED, "the call to %s was cancelled", origin);
    else if (is_shut_out && !may_have_arrived)
        lt_error_set(error, LT_UNAVAILABLE, "%s %s: %s", origin,
                     trip->request->access.tls.key.size ? "refused our client certificate"
                                                        : "asks for a client certificate",
                     complaint);
    else if (may_have_arrived)
        lt_error_set(error, LT_COMPONENT_FAILED, "no whole answer came from %s: %s", origin, complaint);
    else
        lt_error_set(error, LT_UNAVAILABLE, "cannot reach %s: %s%s", origin, complaint, lt_trust_hint(complaint));
}

static void finish(struct lt_transfer *transfer, CURLcode result)
{
    struct trip *trip = LT_CONTAINER(transfer, struct trip, transfer);
    if (result == CURLE_OK && status_of(trip) < 200)
        result = CURLE_GOT_NOTHING;
    if (result == CURLE_OK)
        keep_reply(trip);
    else
        explain(trip, result);
    curl_easy_cleanup(transfer->easy);
    transfer->easy = NULL;
    trip->is_paused = false;
    if (trip->upload)
        lt_upload_free(trip->upload);
    trip->common->done(trip->common);
}

static void set_method(CURL *easy, const struct lt_request *request)
{
    if (lt_same(request->method, "HEAD")) {
        curl_easy_setopt(easy, CURLOPT_NOBODY, 1L);
        return;
    }
    /* Servers ask for a Content-Length with these methods, even of 0. */
    if (request->content_type || request->method[0] == 'P') {
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.size);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request->body.size ? request->body.data : "");
    }
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
}

static void set_access(CURL *easy, const struct lt_access *access)
{
    lt_transfer_set_tls(easy, &access->tls);
    if (access->login != LT_LOGIN_BASIC && access->login != LT_LOGIN_DIGEST)
        return;
    curl_easy_setopt(easy, CURLOPT_USERNAME, access->user);
    curl_easy_setopt(easy, CURLOPT_PASSWORD, access->password);
    /* Without CURLAUTH_ONLY, libcurl asks for the challenge with an empty POST, on which a server might act. */
    curl_easy_setopt(easy, CURLOPT_HTTPAUTH,
                     access->login == LT_LOGIN_BASIC ? CURLAUTH_BASIC : CURLAUTH_DIGEST | CURLAUTH_ONLY);
}

static void set_route(CURL *easy, struct trip *trip)
{
    const struct lt_proxy *proxy = lt_proxy_choose(trip->request, &trip->common->url);
    trip->proxy = proxy ? proxy->url : NULL;
    if (proxy)
        curl_easy_setopt(easy, CURLOPT_PROXY, trip->proxy ? trip->proxy : "");
    if (trip->proxy) {
        curl_easy_setopt(easy, CURLOPT_NOPROXY, "");
        curl_easy_setopt(easy, CURLOPT_PROXYUSERNAME, proxy->user);
        curl_easy_setopt(easy, CURLOPT_PROXYPASSWORD, proxy->password);
    } else if (trip->request->guard.callbacks) {
        curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, open_guarded_socket);
        curl_easy_setopt(easy, CURLOPT_OPENSOCKETDATA, trip);
    }
}

static void set_callbacks(CURL *easy, struct trip *trip)
{
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, trip->complaint);
    curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, before_sending);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, trip);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, take_head_line);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, trip);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, trip);
}

static bool start(struct lt_round_trip *common)
{
    const struct lt_request *request = common->request;
    struct curl_slist *fields = lt_fields_for_curl(request, &common->outcome->error);
    if (!fields)
        return false;
    struct trip *trip = common->state = LT_NEW(common->outcome->error.arena, struct trip);
    *trip = (struct trip){common, request, common->outcome};
    CURL *easy = lt_transfer_easy_new();
    curl_easy_setopt(easy, CURLOPT_URL, request->url);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, fields);
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    /* No limit ends a guarded reply, so none may be inflated, as libcurl does for a Transfer-Encoding unasked. */
    if (request->guard.callbacks)
        curl_easy_setopt(easy, CURLOPT_HTTP_CONTENT_DECODING, 0L);
    else
        curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "gzip, deflate, zstd");
    set_route(easy, trip);
    if (!request->is_idempotent)
        curl_easy_setopt(easy, CURLOPT_MAXAGE_CONN, (long)FRESH_SECONDS);
    if (request->splices.count)
        trip->upload = lt_upload_new(easy, request);
    else
        set_method(easy, request);
    set_access(easy, &request->access);
    set_callbacks(easy, trip);
    trip->transfer = (struct lt_transfer){easy, finish};
    lt_transfer_start(request->client.transfers, &trip->transfer);
    return true;
}

static void cancel(struct lt_round_trip *common)
{
    struct trip *trip = common->state;
    lt_transfer_cancel(trip->request->client.transfers, &trip->transfer);
}

const struct lt_transport lt_http_transport = {"http", 80, .is_http = true, .start = start, .cancel = cancel};
const struct lt_transport lt_https_transport = {
    "https", 443, .is_secure = true, .is_http = true, .start = start, .cancel = cancel};
