#include "io/address.h"

#include <arpa/inet.h>
#include <netdb.h>

#include "base/scalar.h"

bool lt_address_parse(const char *text, struct sockaddr_storage *address, struct lt_error *error)
{
    const char *colon = strrchr(text, ':');
    int64_t port;
    if (!colon || colon == text || !lt_parse_integer(lt_text_of(colon + 1), &port) || port < 0 || port > UINT16_MAX)
        return lt_fail(error, LT_INVALID_INPUT, "expected HOST:PORT, such as 127.0.0.1:8080 or [::1]:8080, found %s",
                       lt_quote(error->arena, lt_text_of(text)));
    size_t brackets = text[0] == '[' && colon[-1] == ']';
    const char *host = lt_arena_copy(error->arena, text + brackets, (size_t)(colon - text) - 2 * brackets);
    struct addrinfo *found;
    int failure = getaddrinfo(host, colon + 1, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (failure)
        return lt_fail(error, LT_INVALID_INPUT, "cannot find the host %s: %s", host, gai_strerror(failure));
    /* Of a name's addresses, IPv4 is the one that every client tries. */
    const struct addrinfo *chosen = found;
    while (chosen->ai_family != AF_INET && chosen->ai_next)
        chosen = chosen->ai_next;
    *address = (struct sockaddr_storage){0};
    memcpy(address, chosen->ai_addr, chosen->ai_addrlen);
    freeaddrinfo(found);
    return true;
}

/* The four bytes of an IPv4 address, also of one inside an IPv6 address; or NULL. */
static const uint8_t *ipv4_of(const struct sockaddr_storage *address)
{
    if (address->ss_family == AF_INET)
        return (const uint8_t *)&((const struct sockaddr_in *)address)->sin_addr;
    const struct in6_addr *ipv6 = &((const struct sockaddr_in6 *)address)->sin6_addr;
    return IN6_IS_ADDR_V4MAPPED(ipv6) ? ipv6->s6_addr + 12 : NULL;
}

bool lt_address_is_loopback(const struct sockaddr_storage *address)
{
    const uint8_t *ipv4 = ipv4_of(address);
    return ipv4 ? ipv4[0] == IN_LOOPBACKNET : IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
}

void lt_address_host(const struct sockaddr_storage *address, char host[static INET6_ADDRSTRLEN])
{
    const uint8_t *ipv4 = ipv4_of(address);
    if (ipv4)
        inet_ntop(AF_INET, ipv4, host, INET6_ADDRSTRLEN);
    else
        inet_ntop(AF_INET6, &((const struct sockaddr_in6 *)address)->sin6_addr, host, INET6_ADDRSTRLEN);
}

const char *lt_address_text(struct lt_arena *arena, const struct sockaddr_storage *address)
{
    char host[INET6_ADDRSTRLEN];
    lt_address_host(address, host);
    int port = ntohs(address->ss_family == AF_INET ? ((const struct sockaddr_in *)address)->sin_port
                                                   : ((const struct sockaddr_in6 *)address)->sin6_port);
    return lt_arena_format(arena, strchr(host, ':') ? "[%s]:%d" : "%s:%d", host, port);
}

bool lt_address_is_multicast(const struct sockaddr_storage *address)
{
    if (address->ss_family == AF_INET)
        return IN_MULTICAST(ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr));
    return IN6_IS_ADDR_MULTICAST(&((const struct sockaddr_in6 *)address)->sin6_addr);
}

socklen_t lt_address_size(const struct sockaddr_storage *address)
{
    return address->ss_family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6);
}
