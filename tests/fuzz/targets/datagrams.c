/* UDP: both ends of a circuit, plain SOAP, and WS-Discovery. */
#include <arpa/inet.h>

#include "message/discovery/discovery.h"
#include "message/udp/acceptor.h"
#include "message/udp/dialer.h"
#include "message/udp/plain.h"
#include "tests/fuzz/fuzz.h"

enum {
    CIRCUIT = 7,
    COOKIE_AT = 10,
    STEP_HEAD = 3,

    /* In the first byte of a step. */
    PAUSE_BITS = 0x0F,
    HAS_COOKIE = 0x10,
    IS_FROM_ANOTHER = 0x20,
    LEAVES_MESSAGES = 0x40,
    IS_FOR_DIALER = 0x80,
};

/* A server and a client, who hear whatever the input says. */
struct scene {
    struct lt_udp_acceptor acceptor;
    struct lt_udp_dialer dialer;
    struct lt_udp_cookie cookie; /* the last that the server gave */
    size_t bytes_sent;
    int64_t now;
};

static void check_sent(void *owner, struct lt_text datagram)
{
    struct scene *scene = owner;
    struct lt_udp_packet packet;
    REQUIRE(datagram.size <= LT_UDP_SAFE_SIZE && lt_udp_packet_read(datagram, &packet));
    scene->bytes_sent += datagram.size;
    if (packet.kind == LT_UDP_COOKIE)
        scene->cookie = packet.cookie;
}

static void check_answer(void *owner, const struct lt_ends *ends, struct lt_text datagram)
{
    (void)ends;
    check_sent(owner, datagram);
}

static void echo_messages(struct lt_circuit *circuit, int64_t now)
{
    for (struct lt_udp_message message; lt_circuit_take(circuit, &message, now);) {
        REQUIRE(message.bytes.size <= circuit->setup.largest);
        lt_circuit_add(circuit, message.call, &message.bytes, now);
    }
}

static void tell_acceptor(struct scene *scene, unsigned control, struct lt_text datagram)
{
    struct lt_ends ends = {0};
    *(struct sockaddr_in *)&ends.remote =
        (struct sockaddr_in){AF_INET, htons(1), {htonl(INADDR_LOOPBACK + !!(control & IS_FROM_ANOTHER))}};
    scene->bytes_sent = 0;
    struct lt_udp_guest *guest = lt_udp_acceptor_hear(&scene->acceptor, &ends, datagram, scene->now);
    REQUIRE(scene->bytes_sent <= datagram.size);
    if (guest && guest->circuit && !(control & LEAVES_MESSAGES))
        echo_messages(guest->circuit, scene->now);
    if (guest && !(guest->circuit && lt_circuit_flush(guest->circuit, scene->now)))
        lt_udp_acceptor_dismiss(guest, scene->now);
    REQUIRE(scene->acceptor.budget.held >= 0);
}

static void tell_dialer(struct scene *scene, struct lt_text datagram)
{
    lt_udp_dialer_hear(&scene->dialer, datagram, scene->now);
    echo_messages(scene->dialer.circuit, scene->now);
    lt_udp_dialer_flush(&scene->dialer, scene->now);
}

static void take_step(struct scene *scene, unsigned control, struct lt_text bytes)
{
    char *copy = memcpy(lt_arena_allocate(fuzz_arena, bytes.size), bytes.data, bytes.size);
    struct lt_text datagram = {copy, bytes.size};
    if (control & HAS_COOKIE && bytes.size >= COOKIE_AT + LT_UDP_COOKIE_SIZE)
        memcpy(copy + COOKIE_AT, scene->cookie.bytes, LT_UDP_COOKIE_SIZE);
    struct lt_udp_packet packet;
    char room[LT_UDP_SAFE_SIZE];
    if (lt_udp_packet_read(datagram, &packet))
        REQUIRE_SAME(lt_udp_packet_write(room, &packet), datagram);
    scene->now += (1 << (control & PAUSE_BITS)) / 2;
    if (control & IS_FOR_DIALER)
        tell_dialer(scene, datagram);
    else
        tell_acceptor(scene, control, datagram);
}

/* Steps, each a byte of the flags above, two of size, and a datagram. */
static void run_stranger(struct lt_text input)
{
    struct scene scene = {.acceptor = {&fuzz_limits, {1, 2, 3, 4}, check_answer, &scene}, .now = 1};
    struct lt_circuit_setup setup = {CIRCUIT, .outlet = {check_sent, &scene}, (size_t)fuzz_limits.fragments};
    lt_udp_acceptor_init(&scene.acceptor);
    lt_udp_dialer_open(&scene.dialer, &setup, scene.now);
    while (input.size >= STEP_HEAD) {
        size_t size = lt_big_endian_read(input.data + 1, 2);
        struct lt_text datagram = {input.data + STEP_HEAD,
                                   size < input.size - STEP_HEAD ? size : input.size - STEP_HEAD};
        take_step(&scene, (unsigned char)input.data[0], datagram);
        input = lt_text_from(input, STEP_HEAD + datagram.size);
    }
    lt_udp_dialer_close(&scene.dialer);
    LT_EACH_LINK (at, &scene.acceptor.present)
        lt_udp_acceptor_dismiss(LT_CONTAINER(at, struct lt_udp_guest, link), scene.now);
    REQUIRE(scene.acceptor.budget.held == 0);
    lt_udp_acceptor_free(&scene.acceptor);
}

/* One of two honest ends. */
struct end {
    struct lt_circuit *circuit;
    struct lt_text *sent; /* its datagrams */
    size_t sent_count;
    size_t next; /* of those, the first that the network has yet to deal with */
    uint32_t calls_made;
    uint32_t calls_taken;
    size_t *sizes; /* of its calls */
};

static void note_sent(void *owner, struct lt_text datagram)
{
    struct end *end = owner;
    *LT_PUSH(fuzz_arena, end->sent, end->sent_count) = lt_text_copy(fuzz_arena, datagram);
}

static struct lt_buffer message_of(uint32_t call, size_t size)
{
    struct lt_buffer message = {0};
    memset(lt_buffer_reserve(&message, size), (char)call, size);
    message.size = size;
    return message;
}

static void deliver(struct end *from, size_t index, struct end *to, int64_t now)
{
    struct lt_udp_packet packet;
    REQUIRE(lt_udp_packet_read(from->sent[index], &packet));
    lt_circuit_hear(to->circuit, &packet, now);
    for (struct lt_udp_message message; lt_circuit_take(to->circuit, &message, now); from->calls_taken++) {
        REQUIRE(message.call == from->calls_taken + 1 && message.call <= from->calls_made);
        struct lt_buffer expected = message_of(message.call, from->sizes[from->calls_taken]);
        REQUIRE(message.verdict == LT_UDP_WHOLE);
        REQUIRE_SAME(lt_buffer_text(&message.bytes), lt_buffer_text(&expected));
        lt_buffer_free(&message.bytes);
        lt_buffer_free(&expected);
    }
}

static void add_step(struct lt_buffer *steps, unsigned control, struct lt_text datagram)
{
    char head[STEP_HEAD] = {(char)control};
    lt_big_endian_write(head + 1, 2, datagram.size);
    lt_buffer_add(steps, head, sizeof head);
    lt_buffer_add_text(steps, datagram);
}

static void sow_datagrams(const struct end *end, enum lt_udp_kind greeting, unsigned control)
{
    struct lt_buffer steps = {0};
    char room[LT_UDP_SAFE_SIZE];
    add_step(&steps, control, lt_udp_packet_write(room, &(struct lt_udp_packet){greeting, CIRCUIT}));
    for (size_t i = 0; i < end->sent_count && steps.size < 2 * LT_UDP_SAFE_SIZE; i++)
        add_step(&steps, control, end->sent[i]);
    fuzz_sow("s", lt_buffer_finish(&steps, fuzz_arena));
}

/* Each byte is a move of an end or of the network, which loses, repeats and reorders. Messages come whole, once and in
 * order. */
static void run_network(struct lt_text input)
{
    enum {
        MOST_MOVES = 200
    };
    struct end ends[2] = {0};
    int64_t now = 1;
    for (struct end *end = ends; end < ends + 2; end++)
        end->circuit = lt_circuit_new(&(struct lt_circuit_setup){CIRCUIT, .outlet = {note_sent, end}, SIZE_MAX}, now);
    for (size_t i = 0; i < input.size && i < MOST_MOVES; i++) {
        unsigned byte = (unsigned char)input.data[i];
        struct end *end = &ends[byte & 1];
        size_t amount = byte >> 3;
        switch (byte >> 1 & 3) {
        case 0: {
            struct lt_buffer message = message_of(end->calls_made + 1, amount * amount * amount / 4);
            *LT_PUSH(fuzz_arena, end->sizes, end->calls_made) = message.size;
            lt_circuit_add(end->circuit, end->calls_made, &message, now);
            break;
        }
        case 1:
            for (; amount && end->next < end->sent_count; amount--)
                deliver(end, end->next++, &ends[~byte & 1], now);
            break;
        case 2:
            if (amount < end->sent_count)
                deliver(end, end->sent_count - 1 - amount, &ends[~byte & 1], now);
            break;
        default:
            end->next += end->next < end->sent_count;
            now += (int64_t)(amount * amount);
        }
        if (!lt_circuit_flush(ends[0].circuit, now) || !lt_circuit_flush(ends[1].circuit, now))
            break;
    }
    sow_datagrams(&ends[0], LT_UDP_HELLO, HAS_COOKIE);
    sow_datagrams(&ends[1], LT_UDP_COOKIE, IS_FOR_DIALER);
    lt_circuit_free(ends[0].circuit);
    lt_circuit_free(ends[1].circuit);
}

static struct lt_target printer(void)
{
    return (struct lt_target){"urn:a&b", lt_discovery_words(fuzz_arena, "{urn:x}A {urn:y}B"),
                              lt_discovery_words(fuzz_arena, "http://h/a/b?q=1&r ldap:///o=x,c=y urn:uuid:1-a"),
                              .urls = lt_discovery_words(fuzz_arena, "http://[::1]/")};
}

/* A type whose prefix is not declared is read, and cannot be written. */
static bool has_sound_types(const struct lt_discovery_message *message)
{
    for (size_t i = 0; i < message->target_count; i++)
        for (size_t j = 0; j < message->targets[i].types->list.count; j++)
            if (!lt_is_discovery_type(message->targets[i].types->list.items[j]->text.data))
                return false;
    return true;
}

static void run_envelope(struct lt_text input)
{
    struct lt_glance glance = lt_glance_at(fuzz_arena, input, &fuzz_limits);
    struct lt_discovery_message message;
    struct lt_discovery_message again;
    REQUIRE(glance.soap || !glance.message_id);
    if (!lt_discovery_read(fuzz_arena, input, &fuzz_limits, &message))
        return;
    struct lt_target target = printer();
    REQUIRE(message.id);
    bool matches = lt_discovery_matches(fuzz_arena, &message, &target);
    if (!has_sound_types(&message))
        return;
    REQUIRE(lt_discovery_read(fuzz_arena, lt_discovery_write(fuzz_arena, &message), &lt_default_limits, &again));
    REQUIRE(again.kind == message.kind && again.version == message.version && lt_same(again.id, message.id));
    REQUIRE(again.target_count == message.target_count);
    REQUIRE(lt_discovery_matches(fuzz_arena, &again, &target) == matches);
}

/* The rule of a probe, its scopes, and those of a target. */
static void run_scopes(struct lt_text input)
{
    const struct lt_discovery_version *version = &lt_discovery_versions[input.size % LT_DISCOVERY_VERSIONS];
    const char *rule = fuzz_string(&input);
    struct lt_target wanted = {.match_by = *rule ? lt_arena_format(fuzz_arena, "%s/%s", version->ns, rule) : NULL};
    struct lt_target target = printer();
    wanted.types = &lt_empty_list;
    wanted.scopes = lt_discovery_words(fuzz_arena, fuzz_string(&input));
    target.scopes = lt_discovery_words(fuzz_arena, fuzz_string(&input));
    struct lt_discovery_message probe = {version, &lt_soap_12, LT_PROBE, "urn:1", .targets = &wanted, 1};
    bool matches = lt_discovery_matches(fuzz_arena, &probe, &target);
    REQUIRE(matches || !lt_same(rule, "strcmp0") || !lt_value_identical(wanted.scopes, target.scopes) ||
            wanted.scopes->list.count > LT_MOST_DISCOVERY_TERMS);
}

static void start(void)
{
    struct lt_target target = printer();
    for (size_t i = 0; i < LT_DISCOVERY_VERSIONS; i++)
        for (enum lt_discovery_kind kind = LT_HELLO; kind <= LT_RESOLVE_MATCHES; kind++)
            fuzz_sow("e", lt_discovery_write(fuzz_arena,
                                             &(struct lt_discovery_message){&lt_discovery_versions[i], &lt_soap_12,
                                                                            kind, "urn:1", NULL, 1, 2, &target, 1}));
}

const struct fuzz_target fuzz_datagrams = {
    (const struct fuzz_parser[]){{'s', run_stranger}, {'n', run_network}, {'e', run_envelope}, {'p', run_scopes}, {0}},
    start,
};
