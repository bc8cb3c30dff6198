/* How liblather's requests reach a server: by one libcurl handle on the caller's own thread; or, for a scheme that is
 * not HTTP's, by a loop of the client's own. */
#ifndef LT_CLIENT_LIBRARY_WAY_H
#define LT_CLIENT_LIBRARY_WAY_H

#include "io/tls_client.h"
#include "message/wire.h"

struct lt_way;

/* To /jobs of the server whose root is `url`, or of the nearest of a list (client/nodes.h); or NULL. It lasts as long
 * as `arena`. */
struct lt_way *lt_way_new(struct lt_arena *arena, const char *url);

/* What these are given outlives the way. With no user, `secret` is a bearer token. */
void lt_way_set_tls(struct lt_way *way, const struct lt_tls_client *tls);
void lt_way_set_login(struct lt_way *way, const char *user, const char *secret);

enum lt_way_result {
    LT_WAY_ANSWERED,
    LT_WAY_REFUSED,
    LT_WAY_WORTH_ANOTHER_TRY,
};

/* Posts a SOAP 1.2 envelope. The error is set unless it was answered, and the caller frees the reply's body. */
enum lt_way_result lt_way_post(struct lt_way *way, struct lt_text envelope, int64_t timeout, struct lt_wire *reply,
                               struct lt_error *error);

#endif
