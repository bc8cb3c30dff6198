/* The HTTP fields that go on with a message (RFC 9110 §7.6). */
#include <strings.h>

#include "client/http/fields.h"
#include "message/trace.h"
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

/* CGI makes `Proxy` the variable that names a program's proxy. */
static const char *const of_request[] = {
    "Host",          "Expect", "Accept",       "Accept-Encoding", "SOAPAction", "Via", "X-Forwarded-For",
    "Lather-Caller", "Proxy",  LT_TRACEPARENT, LT_TRACESTATE,     NULL,
};

static const char *const of_reply[] = {"Date", "Retry-After", "MIME-Version", "Vary", NULL};

/* To a service behind CGI, an underscore is a dash. */
static bool is_alike(const char *name, const char *known)
{
    for (; *name && *known; name++, known++)
        if ((*name == '_' ? '-' : *name | ' ') != (*known | ' '))
            return false;
    return !*name && !*known;
}

static bool is_among(const char *name, const char *const *names)
{
    for (; *names; names++)
        if (is_alike(name, *names))
            return true;
    return false;
}

static bool goes_on(const char *name, const char *connection, const char *const *others)
{
    return lt_is_http_token(name) && !is_among(name, of_hop) && !is_among(name, others) &&
           !lt_field_has_token(connection, name);
}

/* These log in a connection, which the next caller would inherit (RFC 4559 §6). */
static bool is_of_connection(const char *login)
{
    return strncasecmp(login, "NTLM", strlen("NTLM")) == 0 || strncasecmp(login, "Negotiate", strlen("Negotiate")) == 0;
}

/* A client sends each name once, so repeated fields become one (RFC 9110 §5.3, RFC 6265 §5.4). */
static void add_joined(struct lt_arena *arena, struct lt_wire *wire, const struct lt_wire_field *field)
{
    struct lt_wire_field *first = wire->fields;
    size_t index = 0;
    while (index < wire->field_count && strcasecmp(first[index].name, field->name) != 0)
        index++;
    if (index == wire->field_count)
        lt_wire_add(arena, wire, field->name, field->value);
    else
        first[index].value = lt_arena_format(arena, "%s%s %s", first[index].value,
                                             strcasecmp(field->name, "Cookie") == 0 ? ";" : ",", field->value);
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
    if (from->field_count > LT_MOST_FIELDS)
        return lt_fail(&exchange->error, LT_INVALID_INPUT, "the request has more than the limit of %d headers",
                       LT_MOST_FIELDS);
    const char *connection = extended(arena, from, "Connection", "");
    bool ends_login = exchange->regime || relay->terms->has_login;
    for (size_t i = 0; i < from->field_count; i++) {
        const struct lt_wire_field *field = &from->fields[i];
        if (goes_on(field->name, connection, of_request) &&
            !(strcasecmp(field->name, "Authorization") == 0 && (ends_login || is_of_connection(field->value))))
            add_joined(arena, to, field);
    }
    lt_wire_add(arena, to, "Via", via);
    lt_trace_write_fields(arena, to, lt_exchange_trace(exchange));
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
