/* The proxy through which outgoing HTTP goes. */
#ifndef LT_CLIENT_HTTP_PROXY_H
#define LT_CLIENT_HTTP_PROXY_H

#include "client/request.h"

struct lt_proxy {
    const char *url;  /* NULL for none, whatever the environment says */
    const char *user; /* or NULL */
    const char *password;
    const struct lt_value *exceptions; /* rules for hosts, as lt_hosts_read() gives them */
    bool is_loopback;
};

/* Reads a `proxy` setting. NULL for one that is absent. */
const struct lt_proxy *lt_proxy_read(struct lt_reader *reader, const struct lt_node *node);

/* From a URL or `none`, in the error's arena; or NULL. */
struct lt_proxy *lt_proxy_new(const char *url, struct lt_error *error);

/* Both take NULL. The description is a list, which is the same for equal proxies and holds the password. */
const struct lt_proxy *lt_proxy_copy(struct lt_arena *arena, const struct lt_proxy *proxy);
const struct lt_value *lt_proxy_describe(struct lt_arena *arena, const struct lt_proxy *proxy);

/* The proxy for a request to `url`, which may be one with no URL. NULL leaves the choice to the environment. */
const struct lt_proxy *lt_proxy_choose(const struct lt_request *request, const struct lt_url *url);

/* Names the proxy that has answered a request to `url`. */
const char *lt_proxy_words(struct lt_arena *arena, const struct lt_request *request, const struct lt_url *url);

#endif
