/* An outgoing HTTP request, and what came of it. A request owns nothing: all that it points to outlives the call. */
#ifndef LT_CLIENT_REQUEST_H
#define LT_CLIENT_REQUEST_H

#include "base/error.h"
#include "base/limits.h"
#include "client/callbacks.h"
#include "client/effect.h"
#include "io/transfer.h"
#include "message/wire.h"

struct lt_chain;
struct lt_proxy;
struct lt_tokens;
struct lt_url;

struct lt_outcome;
struct lt_request;

/* Is shown each round trip on the client's loop: before it with no outcome, and after it. */
struct lt_watcher {
    void (*show)(const struct lt_watcher *watcher, const struct lt_request *request, const struct lt_outcome *outcome);
};

/* What the calls on one loop share. */
struct lt_client {
    struct lt_loop *loop;
    struct lt_transfers *transfers;
    const struct lt_chain *chain;     /* for SOAP */
    const struct lt_limits *limits;   /* `head` and `envelope` bound a reply */
    const struct lt_proxy *proxy;     /* the app's; NULL leaves it to the environment */
    const struct lt_watcher *watcher; /* or NULL */
};

enum lt_login {
    LT_LOGIN_NONE,
    LT_LOGIN_BASIC,
    LT_LOGIN_DIGEST,
    LT_LOGIN_BEARER,
    LT_LOGIN_OAUTH2,
};

/* How we and a peer know each other. All zero is no login, and the system's certificate authorities. */
struct lt_access {
    enum lt_login login;
    const char *user;     /* for OAuth2, the client's id */
    const char *password; /* or the client's secret, or the bearer token */
    const char *token_url;
    const struct lt_value *token_parameters; /* a record of strings, such as `scope`; or NULL */
    bool has_secret_in_body;                 /* of the request for a token, in place of Basic */
    struct lt_tls_client tls;
    const struct lt_proxy *proxy; /* NULL for the client's */
};

struct lt_request {
    struct lt_client client;
    struct lt_access access;
    struct lt_tokens *tokens; /* for OAuth2 */
    /* For a URL that a caller supplied: no redirect is followed, a long reply is cut short, and a proxy is used only
     * for a host that the rules name. */
    struct lt_guard guard;
    const char *method;
    const char *url;
    /* Of a relay's POST: `url`, read already. No redirect is followed, and plain HTTP goes by client/direct/. */
    const struct lt_url *next_hop;
    const struct lt_wire_field *fields;
    size_t field_count;
    const char *content_type; /* NULL for no body */
    struct lt_text body;
    struct lt_splices splices; /* of that */
    bool takes_blobs;          /* a reply that is a package may go through an intake */
    int64_t timeout;           /* for the whole call; 0 for none */
    bool is_idempotent;        /* it may be sent again when a connection that was kept open dies */
    bool may_change_host;      /* a GET follows a redirect to another server, without its fields and login */

    /* May be set, for HTTP: takes the body of a 200 as it comes, in place of the outcome. False ends the call. */
    bool (*take_part)(void *taker, struct lt_text part);
    void *taker;

    /* May be set, for HTTP: whether limits.buffered lets the reply's body grow to `size`. */
    bool (*has_room)(void *keeper, size_t size);
    void *keeper;

    /* For a transport without connections. */
    bool has_frames;  /* of a binary stream, so the server is a lather, and nothing but a circuit will do */
    bool is_reliable; /* it is one of WS-RM's, so it may be cut into fragments, and its sender tries again */
    bool is_one_way;
    /* May be set: takes each answer, until the call ends by its timeout. */
    void (*gather)(void *gatherer, const char *from, struct lt_text envelope);
    void *gatherer;
};

struct lt_outcome {
    struct lt_wire reply;  /* its status is 0 unless a whole reply came; whoever made the call frees its body */
    struct lt_error error; /* its arena holds the reply's fields too */
    enum lt_effect effect; /* of a failure */
};

#endif
