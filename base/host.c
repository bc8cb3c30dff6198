#include "base/host.h"

#include <arpa/inet.h>
#include <string.h>
#include <strings.h>

bool lt_host_is_loopback(const char *host)
{
    char digits[INET6_ADDRSTRLEN] = "";
    size_t size = host ? strlen(host) : 0;
    if (!size || size >= sizeof digits)
        return false;
    size_t brackets = host[0] == '[' && host[size - 1] == ']';
    memcpy(digits, host + brackets, size - 2 * brackets);
    struct in_addr ipv4;
    struct in6_addr ipv6;
    return strcasecmp(host, "localhost") == 0 ||
           (inet_pton(AF_INET, host, &ipv4) == 1 && ntohl(ipv4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET) ||
           (inet_pton(AF_INET6, digits, &ipv6) == 1 && IN6_IS_ADDR_LOOPBACK(&ipv6));
}
