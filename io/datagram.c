#include "io/datagram.h"

#include <errno.h>
#include <net/if.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/scalar.h"
#include "io/dtls.h"
#include "io/traffic.h"

enum {
    READS_PER_PAUSE = 8,
    READS_PER_TURN = 128,
    SOCKET_BUFFER = 4 * 1024 * 1024,
    MAPPED_PREFIX = 12,
    HIGHEST_TTL = 255,
};

struct lt_datagrams {
    int socket;
    struct sockaddr_storage group; /* that was dialled, or all zero */
    uv_poll_t poll;
    struct lt_datagram_reader reader;
    struct lt_dtls *dtls; /* or NULL */
    int refusal;          /* the errno of the last datagram that was sent, or 0 */
    bool is_started;
    bool is_freed;
};

union control {
    struct cmsghdr alignment;
    char bytes[CMSG_SPACE(sizeof(struct in6_pktinfo)) + CMSG_SPACE(sizeof(struct in_pktinfo))];
};

bool lt_multicast_read(const char *query, struct lt_multicast *multicast, struct lt_error *error)
{
    *multicast = (struct lt_multicast){0};
    for (struct lt_text rest = lt_text_of(query ? query : ""); rest.size;) {
        struct lt_text value = lt_text_split(&rest, '&');
        struct lt_text name = lt_text_split(&value, '=');
        int64_t ttl;
        if (lt_text_is(name, "interface"))
            multicast->interface = lt_text_copy(error->arena, value).data;
        else if (lt_text_is(name, "ttl") && lt_parse_integer(value, &ttl) && ttl >= 1 && ttl <= HIGHEST_TTL)
            multicast->ttl = (int)ttl;
        else
            return lt_fail(error, LT_INVALID_INPUT, "a group's URL takes ?interface=NAME and ttl=1 to 255, not %s",
                           lt_quote(error->arena, name));
    }
    return !multicast->interface || if_nametoindex(multicast->interface) ||
           lt_fail(error, LT_INVALID_INPUT, "this host has no interface %s",
                   lt_quote(error->arena, lt_text_of(multicast->interface)));
}

static bool set(int socket, int level, int option, int value)
{
    return setsockopt(socket, level, option, &value, sizeof value) == 0;
}

static int open_socket(const struct sockaddr_storage *address)
{
    int opened = socket(address->ss_family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (opened >= 0) {
        set(opened, SOL_SOCKET, SO_RCVBUF, SOCKET_BUFFER);
        set(opened, SOL_SOCKET, SO_SNDBUF, SOCKET_BUFFER);
    }
    return opened;
}

/* Keeps errno. */
static struct lt_datagrams *wrap(int socket, bool is_ready)
{
    if (!is_ready) {
        int cause = errno;
        if (socket >= 0)
            close(socket);
        errno = cause;
        return NULL;
    }
    struct lt_datagrams *datagrams = lt_allocate(sizeof *datagrams);
    datagrams->socket = socket;
    return datagrams;
}

/* An IPv6 group of one link means nothing without its interface, so that goes into the address. */
static unsigned choose_interface(struct sockaddr_storage *group, const struct lt_multicast *multicast)
{
    unsigned index = multicast->interface ? if_nametoindex(multicast->interface) : 0;
    if (group->ss_family == AF_INET)
        return index;
    uint32_t *scope = &((struct sockaddr_in6 *)group)->sin6_scope_id;
    *scope = index ? index : *scope;
    return *scope;
}

static bool join(int socket, struct sockaddr_storage *group, const struct lt_multicast *multicast)
{
    struct group_req request = {.gr_interface = choose_interface(group, multicast), .gr_group = *group};
    int level = group->ss_family == AF_INET ? IPPROTO_IP : IPPROTO_IPV6;
    return set(socket, SOL_SOCKET, SO_REUSEADDR, 1) &&
           setsockopt(socket, level, MCAST_JOIN_GROUP, &request, sizeof request) == 0;
}

/* Linux would hand a socket the groups that any other has joined. */
static bool watch_destinations(int socket, bool is_ipv6)
{
    set(socket, IPPROTO_IP, IP_MULTICAST_ALL, 0);
    if (is_ipv6)
        set(socket, IPPROTO_IPV6, IPV6_MULTICAST_ALL, 0);
    return set(socket, IPPROTO_IP, IP_PKTINFO, 1) && (!is_ipv6 || set(socket, IPPROTO_IPV6, IPV6_RECVPKTINFO, 1));
}

struct lt_datagrams *lt_datagrams_listen(struct sockaddr_storage *address, const struct lt_multicast *multicast,
                                         struct lt_error *error)
{
    socklen_t size = lt_address_size(address);
    bool is_group = lt_address_is_multicast(address);
    int opened = open_socket(address);
    struct lt_datagrams *datagrams =
        wrap(opened, opened >= 0 && watch_destinations(opened, address->ss_family == AF_INET6) &&
                         (!is_group || join(opened, address, multicast)) &&
                         bind(opened, (struct sockaddr *)address, size) == 0 &&
                         getsockname(opened, (struct sockaddr *)address, &size) == 0);
    if (!datagrams) {
        const char *cause = strerror(errno);
        lt_error_set(error, LT_UNAVAILABLE, "cannot listen on %s: %s%s", lt_address_text(error->arena, address), cause,
                     is_group && !multicast->interface ? "; name the group's interface with ?interface=NAME" : "");
    }
    return datagrams;
}

static bool aim_at_group(int socket, struct sockaddr_storage *group, const struct lt_multicast *multicast)
{
    int index = (int)choose_interface(group, multicast);
    int ttl = multicast->ttl ? multicast->ttl : 1;
    if (group->ss_family == AF_INET6)
        return set(socket, IPPROTO_IPV6, IPV6_MULTICAST_HOPS, ttl) &&
               set(socket, IPPROTO_IPV6, IPV6_MULTICAST_IF, index);
    struct ip_mreqn request = {.imr_ifindex = index};
    return set(socket, IPPROTO_IP, IP_MULTICAST_TTL, ttl) &&
           setsockopt(socket, IPPROTO_IP, IP_MULTICAST_IF, &request, sizeof request) == 0;
}

struct lt_datagrams *lt_datagrams_dial(const struct sockaddr_storage *address, const struct lt_multicast *multicast)
{
    int opened = open_socket(address);
    if (!lt_address_is_multicast(address))
        return wrap(opened,
                    opened >= 0 && connect(opened, (const struct sockaddr *)address, lt_address_size(address)) == 0);
    struct sockaddr_storage group = *address;
    struct lt_datagrams *datagrams = wrap(opened, opened >= 0 && aim_at_group(opened, &group, multicast));
    if (datagrams)
        datagrams->group = group;
    return datagrams;
}

static void read_destination(struct msghdr *message, struct lt_ends *ends)
{
    for (struct cmsghdr *item = CMSG_FIRSTHDR(message); item; item = CMSG_NXTHDR(message, item)) {
        if (item->cmsg_level == IPPROTO_IP && item->cmsg_type == IP_PKTINFO) {
            struct in_pktinfo ipv4;
            memcpy(&ipv4, CMSG_DATA(item), sizeof ipv4);
            ends->is_to_many = ipv4.ipi_addr.s_addr != ipv4.ipi_spec_dst.s_addr;
            ends->local = (struct in6_addr){.s6_addr = {[10] = 0xFF, [11] = 0xFF}};
            memcpy(ends->local.s6_addr + MAPPED_PREFIX, &ipv4.ipi_spec_dst, sizeof ipv4.ipi_spec_dst);
            return;
        }
        if (item->cmsg_level == IPPROTO_IPV6 && item->cmsg_type == IPV6_PKTINFO) {
            struct in6_pktinfo ipv6;
            memcpy(&ipv6, CMSG_DATA(item), sizeof ipv6);
            ends->is_to_many = IN6_IS_ADDR_MULTICAST(&ipv6.ipi6_addr);
            ends->local = ends->is_to_many ? in6addr_any : ipv6.ipi6_addr;
        }
    }
}

static void hand_over(void *owner, const struct lt_ends *ends, struct lt_text datagram)
{
    const struct lt_datagrams *datagrams = owner;
    if (!datagrams->is_freed)
        datagrams->reader.take(datagrams->reader.owner, ends, datagram);
}

static bool read_one(struct lt_datagrams *datagrams)
{
    char bytes[UINT16_MAX];
    union control control;
    struct lt_ends ends = {0};
    struct iovec part = {bytes, sizeof bytes};
    struct msghdr message = {&ends.remote, sizeof ends.remote, &part, 1, &control, sizeof control};
    ssize_t size = recvmsg(datagrams->socket, &message, 0);
    if (size < 0) {
        if (errno != EAGAIN && errno != EINTR && errno != EMSGSIZE && datagrams->reader.fail)
            datagrams->reader.fail(datagrams->reader.owner, errno);
        return false;
    }
    read_destination(&message, &ends);
    struct lt_text datagram = {bytes, (size_t)size};
    if (!datagrams->dtls)
        hand_over(datagrams, &ends, datagram);
    else if (!lt_dtls_hear(datagrams->dtls, &ends, datagram, (int64_t)uv_now(datagrams->poll.loop)))
        datagrams->reader.fail(datagrams->reader.owner, EPROTO);
    return true;
}

static void read_some(uv_poll_t *poll, int status, int events)
{
    (void)events;
    struct lt_datagrams *datagrams = LT_CONTAINER(poll, struct lt_datagrams, poll);
    /* libuv stops watching a socket that has an error, which here is only news of one datagram. */
    if (status < 0)
        uv_poll_start(poll, UV_READABLE, read_some);
    bool has_more = true;
    for (int count = 1; has_more && count <= READS_PER_TURN && !datagrams->is_freed; count++) {
        has_more = read_one(datagrams);
        if ((!has_more || count % READS_PER_PAUSE == 0) && !datagrams->is_freed && datagrams->reader.pause)
            datagrams->reader.pause(datagrams->reader.owner);
    }
}

void lt_datagrams_start(struct lt_datagrams *datagrams, struct lt_loop *loop, struct lt_datagram_reader reader)
{
    datagrams->reader = reader;
    datagrams->is_started = true;
    uv_poll_init(lt_loop_uv(loop), &datagrams->poll, datagrams->socket);
    uv_poll_start(&datagrams->poll, UV_READABLE, read_some);
}

static void add_control(struct msghdr *message, int level, int type, const void *data, size_t size)
{
    struct cmsghdr *item = message->msg_control;
    *item = (struct cmsghdr){.cmsg_len = CMSG_LEN(size), .cmsg_level = level, .cmsg_type = type};
    memcpy(CMSG_DATA(item), data, size);
    message->msg_controllen = CMSG_SPACE(size);
}

static void name_source(struct msghdr *message, const struct in6_addr *local)
{
    if (IN6_IS_ADDR_V4MAPPED(local)) {
        struct in_pktinfo ipv4 = {0};
        memcpy(&ipv4.ipi_spec_dst, local->s6_addr + MAPPED_PREFIX, sizeof ipv4.ipi_spec_dst);
        add_control(message, IPPROTO_IP, IP_PKTINFO, &ipv4, sizeof ipv4);
    } else if (!IN6_IS_ADDR_UNSPECIFIED(local)) {
        struct in6_pktinfo ipv6 = {.ipi6_addr = *local};
        add_control(message, IPPROTO_IPV6, IPV6_PKTINFO, &ipv6, sizeof ipv6);
    }
}

static void transmit(void *owner, const struct lt_ends *ends, struct lt_text datagram)
{
    struct lt_datagrams *datagrams = owner;
    union control control = {0};
    const struct sockaddr_storage *remote = ends ? &ends->remote : &datagrams->group;
    struct iovec part = {(void *)datagram.data, datagram.size};
    struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1, .msg_control = &control};
    if (remote->ss_family) {
        message.msg_name = (void *)remote;
        message.msg_namelen = lt_address_size(remote);
    }
    if (ends)
        name_source(&message, &ends->local);
    bool is_on_its_way = datagrams->is_freed || sendmsg(datagrams->socket, &message, 0) >= 0;
    datagrams->refusal = is_on_its_way || errno == EAGAIN || errno == ENOBUFS || errno == EINTR ? 0 : errno;
    if (is_on_its_way && !ends)
        lt_traffic_add((int64_t)datagram.size);
}

int lt_datagrams_send(struct lt_datagrams *datagrams, const struct lt_ends *ends, struct lt_text datagram)
{
    datagrams->refusal = 0;
    if (datagrams->dtls)
        lt_dtls_send(datagrams->dtls, ends, datagram);
    else
        transmit(datagrams, ends, datagram);
    return datagrams->refusal;
}

void lt_datagrams_secure(struct lt_datagrams *datagrams, struct lt_tls_context *context, size_t most_sessions)
{
    datagrams->dtls = lt_dtls_new(&(struct lt_dtls_setup){context, most_sessions, datagrams, transmit, hand_over});
}

static void free_closed(uv_handle_t *poll)
{
    struct lt_datagrams *datagrams = LT_CONTAINER(poll, struct lt_datagrams, poll);
    lt_dtls_free(datagrams->dtls);
    free(datagrams);
}

void lt_datagrams_free(struct lt_datagrams *datagrams)
{
    if (!datagrams)
        return;
    int socket = datagrams->socket;
    datagrams->is_freed = true;
    if (datagrams->is_started)
        uv_close((uv_handle_t *)&datagrams->poll, free_closed);
    else
        free_closed((uv_handle_t *)&datagrams->poll);
    close(socket);
}
