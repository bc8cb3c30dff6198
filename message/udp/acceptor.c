#include "message/udp/acceptor.h"

#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    COOKIE_LIFE = 5000,
    STAMP_SIZE = 4,
};

/* What the guests of one host hold. */
struct lt_udp_share {
    struct lt_entry entry;
    char host[INET6_ADDRSTRLEN];
    struct lt_udp_budget budget;
    size_t guests;
};

void lt_udp_acceptor_init(struct lt_udp_acceptor *acceptor)
{
    lt_link_init(&acceptor->present);
    lt_link_init(&acceptor->departed);
    acceptor->budget.most = acceptor->limits->fragments;
}

static void forget_departed(struct lt_udp_acceptor *acceptor, int64_t now)
{
    LT_EACH_LINK (at, &acceptor->departed) {
        struct lt_udp_guest *guest = LT_CONTAINER(at, struct lt_udp_guest, link);
        if (guest->forget_at > now)
            return;
        lt_link_remove(at);
        lt_table_remove(&acceptor->guests, &guest->entry);
        free(guest);
    }
}

void lt_udp_acceptor_free(struct lt_udp_acceptor *acceptor)
{
    forget_departed(acceptor, INT64_MAX);
    lt_table_free(&acceptor->guests);
    lt_table_free(&acceptor->shares);
}

/* The stamp is masked, so that it does not tell how long the machine has been up. */
static uint32_t stamp_of(const struct lt_udp_acceptor *acceptor, int64_t now)
{
    return (uint32_t)((uint64_t)now + acceptor->key[0]);
}

static struct lt_udp_cookie bake(const struct lt_udp_acceptor *acceptor, const struct lt_ends *ends, uint64_t id,
                                 uint32_t stamp)
{
    struct lt_udp_cookie cookie;
    uint8_t facts[sizeof(struct sockaddr_in6) + sizeof id + STAMP_SIZE];
    uint8_t digest[EVP_MAX_MD_SIZE];
    char *place = mempcpy(facts, &ends->remote, sizeof(struct sockaddr_in6));
    lt_big_endian_write(lt_big_endian_write(place, sizeof id, id), STAMP_SIZE, stamp);
    lt_allocated(HMAC(EVP_sha256(), acceptor->key, sizeof acceptor->key, facts, sizeof facts, digest, NULL));
    memcpy(lt_big_endian_write(cookie.bytes, STAMP_SIZE, stamp), digest, LT_UDP_COOKIE_SIZE - STAMP_SIZE);
    return cookie;
}

static bool is_same_cookie(const struct lt_udp_cookie *left, const struct lt_udp_cookie *right)
{
    return CRYPTO_memcmp(left->bytes, right->bytes, LT_UDP_COOKIE_SIZE) == 0;
}

static bool has_fresh_cookie(const struct lt_udp_acceptor *acceptor, const struct lt_ends *ends,
                             const struct lt_udp_packet *packet, int64_t now)
{
    uint32_t stamp = (uint32_t)lt_big_endian_read(packet->cookie.bytes, STAMP_SIZE);
    if (stamp_of(acceptor, now) - stamp >= COOKIE_LIFE)
        return false;
    struct lt_udp_cookie expected = bake(acceptor, ends, packet->circuit, stamp);
    return is_same_cookie(&expected, &packet->cookie);
}

static void answer(const struct lt_udp_acceptor *acceptor, const struct lt_ends *ends,
                   const struct lt_udp_packet *packet)
{
    char room[LT_UDP_SAFE_SIZE];
    acceptor->send(acceptor->owner, ends, lt_udp_packet_write(room, packet));
}

static uint64_t key_of(const struct lt_udp_acceptor *acceptor, const struct lt_ends *ends, uint64_t id)
{
    return lt_hash_more(lt_hash_more(acceptor->key[1], &id, sizeof id), &ends->remote, sizeof(struct sockaddr_in6));
}

static struct lt_udp_guest *find_guest(const struct lt_udp_acceptor *acceptor, const struct lt_ends *ends, uint64_t id)
{
    for (struct lt_entry *entry = lt_table_find(&acceptor->guests, key_of(acceptor, ends, id)); entry;
         entry = lt_table_find_next(entry)) {
        struct lt_udp_guest *guest = LT_CONTAINER(entry, struct lt_udp_guest, entry);
        if (guest->id == id && lt_ends_have_same_remote(&guest->ends, ends))
            return guest;
    }
    return NULL;
}

static struct lt_udp_share *share_of(struct lt_udp_acceptor *acceptor, const char host[static INET6_ADDRSTRLEN])
{
    uint64_t key = lt_hash_more(acceptor->key[1], host, strlen(host));
    for (struct lt_entry *entry = lt_table_find(&acceptor->shares, key); entry; entry = lt_table_find_next(entry))
        if (lt_same(LT_CONTAINER(entry, struct lt_udp_share, entry)->host, host))
            return LT_CONTAINER(entry, struct lt_udp_share, entry);
    struct lt_udp_share *share = lt_allocate(sizeof *share);
    memcpy(share->host, host, sizeof share->host);
    share->budget = (struct lt_udp_budget){.most = acceptor->limits->fragments_per_caller, .above = &acceptor->budget};
    lt_table_add(&acceptor->shares, &share->entry, key);
    return share;
}

static void send_to_guest(void *owner, struct lt_text datagram)
{
    const struct lt_udp_guest *guest = owner;
    guest->acceptor->send(guest->acceptor->owner, &guest->ends, datagram);
}

static struct lt_udp_guest *admit(struct lt_udp_acceptor *acceptor, const struct lt_ends *ends,
                                  const struct lt_udp_packet *packet, int64_t now)
{
    const struct lt_limits *limits = acceptor->limits;
    struct lt_udp_guest *guest = lt_allocate(sizeof *guest);
    *guest = (struct lt_udp_guest){.ends = *ends, .acceptor = acceptor, .id = packet->circuit};
    lt_address_host(&ends->remote, guest->host);
    guest->share = share_of(acceptor, guest->host);
    guest->share->guests++;
    size_t largest =
        (size_t)MIN(limits->envelope + LT_UDP_LONGEST_LINE, MIN(limits->fragments, limits->fragments_per_caller));
    struct lt_circuit_setup setup = {guest->id, packet->cookie,        {send_to_guest, guest},
                                     largest,   &guest->share->budget, limits->stall_time};
    guest->circuit = lt_circuit_new(&setup, now);
    lt_table_add(&acceptor->guests, &guest->entry, key_of(acceptor, ends, guest->id));
    lt_link_add(&acceptor->present, &guest->link);
    return guest;
}

static void end_circuit(struct lt_udp_guest *guest)
{
    lt_circuit_free(guest->circuit);
    guest->circuit = NULL;
}

void lt_udp_acceptor_dismiss(struct lt_udp_guest *guest, int64_t now)
{
    struct lt_udp_acceptor *acceptor = guest->acceptor;
    if (guest->circuit)
        answer(acceptor, &guest->ends, &(struct lt_udp_packet){LT_UDP_RESET, guest->id});
    end_circuit(guest);
    if (!--guest->share->guests) {
        lt_table_remove(&acceptor->shares, &guest->share->entry);
        free(guest->share);
    }
    lt_link_remove(&guest->link);
    lt_link_add(&acceptor->departed, &guest->link);
    guest->forget_at = now + COOKIE_LIFE;
}

static struct lt_udp_guest *hear_traffic(struct lt_udp_acceptor *acceptor, const struct lt_ends *ends,
                                         const struct lt_udp_packet *packet, int64_t now)
{
    struct lt_udp_guest *guest = find_guest(acceptor, ends, packet->circuit);
    if (!guest && (int64_t)acceptor->guests.count < acceptor->limits->connections &&
        has_fresh_cookie(acceptor, ends, packet, now))
        guest = admit(acceptor, ends, packet, now);
    if (!guest || !guest->circuit) {
        answer(acceptor, ends, &(struct lt_udp_packet){LT_UDP_RESET, packet->circuit});
        return NULL;
    }
    if (!is_same_cookie(&guest->circuit->setup.cookie, &packet->cookie))
        return NULL;
    lt_circuit_hear(guest->circuit, packet, now);
    return guest;
}

static struct lt_udp_guest *hear_reset(struct lt_udp_acceptor *acceptor, const struct lt_ends *ends, uint64_t id)
{
    struct lt_udp_guest *guest = find_guest(acceptor, ends, id);
    if (!guest || !guest->circuit)
        return NULL;
    end_circuit(guest);
    return guest;
}

struct lt_udp_guest *lt_udp_acceptor_hear(struct lt_udp_acceptor *acceptor, const struct lt_ends *ends,
                                          struct lt_text datagram, int64_t now)
{
    struct lt_udp_packet packet;
    forget_departed(acceptor, now);
    if (ends->is_to_many || !lt_udp_packet_read(datagram, &packet))
        return NULL;
    if (packet.kind == LT_UDP_DATA || packet.kind == LT_UDP_RECEIPT)
        return hear_traffic(acceptor, ends, &packet, now);
    if (packet.kind == LT_UDP_RESET)
        return hear_reset(acceptor, ends, packet.circuit);
    if (packet.kind == LT_UDP_HELLO) {
        packet.kind = LT_UDP_COOKIE;
        packet.cookie = bake(acceptor, ends, packet.circuit, stamp_of(acceptor, now));
        answer(acceptor, ends, &packet);
    }
    return NULL;
}
