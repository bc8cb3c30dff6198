/* lather's own datagrams, as docs/udp.md lays them out. */
#ifndef LT_MESSAGE_UDP_FORMAT_H
#define LT_MESSAGE_UDP_FORMAT_H

#include "base/big_endian.h"
#include "base/buffer.h"

/* White space at the end of a plain request, by which its sender says that it understands LT_UDP_SHORTFALL. */
#define LT_UDP_SIGNATURE "\t \t\t  \t\n"

enum {
    LT_UDP_MARK = 0xC1,      /* no XML begins with it, in any encoding */
    LT_UDP_SAFE_SIZE = 1232, /* what IPv6 carries whole on every path */
    LT_UDP_COOKIE_SIZE = 16,
    LT_UDP_WINDOW = 512, /* segments */
    LT_UDP_SEGMENT_SIZE = 1104,
    LT_UDP_PIECE_HEAD = 8,
    LT_UDP_LONGEST_LINE = 1024, /* before the envelope in a message */
};

/* Peers of any version exchange these numbers. */
enum lt_udp_kind {
    LT_UDP_HELLO = 1,
    LT_UDP_COOKIE,
    LT_UDP_DATA,    /* to be answered at once */
    LT_UDP_RECEIPT, /* the same without a segment, and not to be answered */
    LT_UDP_RESET,
    LT_UDP_SHORTFALL,
};

struct lt_udp_cookie {
    uint8_t bytes[LT_UDP_COOKIE_SIZE];
};

/* One that was read points into the datagram. */
struct lt_udp_packet {
    enum lt_udp_kind kind;
    uint64_t circuit; /* of a shortfall: the size that the request must have */
    struct lt_udp_cookie cookie;
    uint64_t serial;    /* counts its sender's datagrams */
    uint64_t echo;      /* the highest serial that its sender has seen */
    uint64_t received;  /* its sender has all segments up to this one */
    uint64_t grant;     /* and takes so many more */
    struct lt_text map; /* a bit for each of those that it has */
    uint64_t segment;   /* or 0 */
    struct lt_text payload;
};

static inline bool lt_udp_is_ours(struct lt_text datagram)
{
    return datagram.size && (uint8_t)datagram.data[0] == LT_UDP_MARK;
}

bool lt_udp_packet_read(struct lt_text datagram, struct lt_udp_packet *packet);
struct lt_text lt_udp_packet_write(char room[static LT_UDP_SAFE_SIZE], const struct lt_udp_packet *packet);

/* Where a machine's datagrams go. */
struct lt_udp_outlet {
    void (*send)(void *owner, struct lt_text datagram);
    void *owner;
};

void lt_udp_packet_send(const struct lt_udp_outlet *outlet, const struct lt_udp_packet *packet);

#endif
