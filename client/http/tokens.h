/* The access token of one OAuth2 client (client credentials, RFC 6749 §4.4). It is kept until it expires or is refused,
 * and all who need a new one wait for the same fetch. Use it only on one loop. */
#ifndef LT_CLIENT_HTTP_TOKENS_H
#define LT_CLIENT_HTTP_TOKENS_H

#include "base/link.h"
#include "client/request.h"

/* Lives inside whatever it is about. */
struct lt_token_wait {
    /* Gets a token, or else an error. Both last only until it returns. */
    void (*done)(struct lt_token_wait *wait, const char *token, const struct lt_error *error);
    struct lt_link link;
};

struct lt_tokens *lt_tokens_new(void);

/* Nobody may be waiting. Takes NULL. */
void lt_tokens_free(struct lt_tokens *tokens);

/* The token, valid until the loop's next turn; or NULL when a new one is needed. */
const char *lt_tokens_current(const struct lt_tokens *tokens, int64_t now);

/* Forgets the token, unless a newer one has taken its place. */
void lt_tokens_refuse(struct lt_tokens *tokens, const char *token);

/* Waits for a new token for the request's client and access. Either fails at once, or calls `done` later. */
bool lt_tokens_wait(const struct lt_request *request, struct lt_token_wait *wait, struct lt_error *error);

/* `done` will not be called. */
void lt_tokens_stop_waiting(struct lt_tokens *tokens, struct lt_token_wait *wait);

#endif
