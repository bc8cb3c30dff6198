/* What lather.yaml says of the server itself. These hold from start to stop: a reload changes the app, and not them. */
#ifndef LT_CONTAINER_SETTINGS_H
#define LT_CONTAINER_SETTINGS_H

#include "client/callbacks.h"
#include "container/stream_ports.h"
#include "handlers/reliable/settings.h"

#define LT_SETTINGS_KEYS "limits security public_url proxies roles callbacks reliable proxy streams"

struct lt_settings {
    struct lt_limits limits;
    const char *public_url;         /* without a slash at its end; or NULL */
    const struct lt_value *proxies; /* a list of the addresses whose forwarding headers count */
    const struct lt_value *roles;   /* a list of SOAP roles */
    struct lt_callbacks callbacks;
    struct lt_reliable_settings reliable;
    const struct lt_proxy *proxy; /* for calls that go out; or NULL */
    struct lt_stream_settings streams;
    bool waives_security;
};

/* Of `limits`, which may be NULL. */
struct lt_limits lt_limits_read(struct lt_reader *reader, const struct lt_node *node);

/* `node` may be NULL. `services` has the names of the app's own, each after a space. */
struct lt_settings lt_settings_read(struct lt_reader *reader, const struct lt_node *node, const char *services);

struct lt_settings lt_settings_copy(struct lt_arena *arena, const struct lt_settings *settings);

/* The names of those that differ, or NULL. */
const char *lt_settings_changes(struct lt_arena *arena, const struct lt_settings *left,
                                const struct lt_settings *right);

#endif
