/* The HTTP fields that go on with a message (RFC 9110 §7.6). */
#include <strings.h>

#include "services/relay/relay.h"

#define VIA "1.1 lather"

enum {
    MOST_HOPS = 8
};

/* Of one connection, or of bytes that may be written anew. */
static const char *const of_hop[] = {
    "Connection",  "Keep-Alive", "Proxy-Connection",  "Proxy-Authorization", "Proxy-Authenticate", "TE",
    "Trailer",     "Upgrade",    "Transfer-Encoding", "Content-Length",      "Content-Type",       "Content-Encoding",
    "Content-MD5", NULL,
};

static const char *const of_request[] = {
    "Host", "Expect", "Accept", "Accept-Encoding", "SOAPAction", "Via", "X-Forwarded-For", "Lather-Caller", NULL,
};

static const char *const of_reply[] = {"Date", "Retry-After", "MIME-Version", "Vary", NULL};

static bool is_among(const char *name, const char *const *names)
{
    for (; *names; names++)
        if ((**names | ' ') == (*name | ' ') && strcasecmp(*names, name) == 0)
            return true;
    return false;
}

static bool goes_on(const char *name, const char *connection, const char *const *others)
{
    return !is_among(name, of_hop) && !is_among(name, others) && !lt_field_has_token(connection, name);
}

/* All the fields of that name as one list, with `own` at its end. */
static const char *extended(struct lt_arena *arena, const struct lt_wire *wire, const char *name, const char *own)
{
    if (!lt_wire_get(wire, name))
        return own;
    struct lt_buffer list = {0};
    for (size_t i = 0; i < wire->field_count; i++)
        if (strcasecmp(wire->fields[i].name, name) == 0)
            lt_buffer_format(&list, "%s, ", wire->fields[i].value);
    lt_buffer_add_string(&list, own);
    return lt_buffer_finish(&list, arena).data;
}

static int count_hops(const char *via)
{
    int count = 0;
    for (const char *at = via; (at = strstr(at, VIA)); at++)
        count++;
    return count;
}

bool lt_relay_pass_request_fields(const struct lt_relay *relay)
{
    struct lt_exchange *exchange = relay->call->exchange;
    const struct lt_wire *from = &exchange->in.wire;
    struct lt_arena *arena = relay->onward->arena;
    struct lt_wire *to = &relay->onward->out.wire;
    if (relay->carrier->is_later)
        return true;
    const char *via = extended(arena, from, "Via", VIA);
    if (count_hops(via) > MOST_HOPS)
        return lt_fail(&exchange->error, LT_COMPONENT_FAILED,
                       "the request has passed lather %d times; the proxy of %s may lead back to itself", MOST_HOPS,
                       relay->call->service->name);
    const char *connection = lt_wire_get(from, "Connection");
    bool ends_login = exchange->regime || relay->terms->has_login;
    for (size_t i = 0; i < from->field_count; i++) {
        const struct lt_wire_field *field = &from->fields[i];
        if (goes_on(field->name, connection, of_request) &&
            !(ends_login && strcasecmp(field->name, "Authorization") == 0))
            lt_wire_add(arena, to, field->name, field->value);
    }
    lt_wire_add(arena, to, "Via", via);
    if (exchange->peer)
        lt_wire_add(arena, to, "X-Forwarded-For", extended(arena, from, "X-Forwarded-For", exchange->peer));
    if (exchange->caller.name)
        lt_wire_add(arena, to, "Lather-Caller", exchange->caller.name);
    return true;
}

void lt_relay_pass_reply_fields(const struct lt_relay *relay)
{
    struct lt_exchange *exchange = relay->call->exchange;
    const struct lt_wire *from = &relay->onward->in.wire;
    const char *connection = lt_wire_get(from, "Connection");
    for (size_t i = 0; i < from->field_count; i++)
        if (goes_on(from->fields[i].name, connection, of_reply))
            lt_wire_add(exchange->arena, &exchange->out.wire, lt_arena_string(exchange->arena, from->fields[i].name),
                        lt_arena_string(exchange->arena, from->fields[i].value));
}
