/* How each link does. A ping is a record of `ping`, a time on its sender's steady clock, and `from`, which tells the
 * nodes of a site apart. Its answer has that time as `pong`. */
#include <math.h>

#include "base/identity.h"
#include "base/pack.h"
#include "base/scalar.h"
#include "base/xml_writer.h"
#include "bridges/nats/network.h"
#include "bridges/parcel.h"

#define LINK_TOPICS LT_OWN_TOPICS "links/"

enum {
    TIME_BETWEEN_PINGS = 1000,
    SILENCE = 5000, /* after which a link is down */
};

static void send_probe(struct lt_network *network, const struct lt_peer *peer, const char *kind, int64_t time,
                       int64_t node)
{
    struct lt_arena *arena = lt_arena_new();
    struct lt_value *probe = lt_record_new(arena);
    lt_record_add(arena, probe, kind, lt_value_long(arena, time));
    lt_record_add(arena, probe, "from", lt_value_long(arena, node));
    struct lt_text bytes = lt_pack(arena, probe);
    lt_nats.natsConnection_Publish(network->connection, lt_subject(network, arena, "probe", peer->site, network->site),
                                   bytes.data, (int)bytes.size);
    lt_arena_free(arena);
}

static void hear_probe(struct lt_network *network, const natsMsg *message, int64_t node)
{
    int64_t now = (int64_t)uv_hrtime();
    struct lt_peer *peer = lt_network_peer(network, lt_message_sender(message));
    if (!peer)
        return;
    struct lt_arena *arena = lt_arena_new();
    const struct lt_value *probe = lt_message_content(arena, message);
    int64_t sent_at = lt_record_long(probe, "pong");
    if (lt_record_long(probe, "ping")) {
        send_probe(network, peer, "pong", lt_record_long(probe, "ping"), lt_record_long(probe, "from"));
    } else if (sent_at > 0 && sent_at <= now && lt_record_long(probe, "from") == node) {
        pthread_mutex_lock(&network->lock);
        peer->samples[peer->sample_count++ % LT_LATENCY_SAMPLES] = (double)(now - sent_at) / 1e6;
        peer->answered_at = lt_steady_now();
        pthread_mutex_unlock(&network->lock);
    }
    lt_arena_free(arena);
}

void lt_probe_links(struct lt_porter *porter)
{
    struct lt_network *network = LT_CONTAINER(porter, struct lt_network, prober);
    int64_t node = lt_random();
    int64_t pinged_at = 0;
    size_t pinged = 0;
    for (natsMsg *message; lt_session_listen(network, network->probes, LT_LISTENING_TIME, &message);) {
        if (message && lt_same(lt_message_sender(message), network->site))
            lt_namesake_hear(network, message);
        else if (message)
            hear_probe(network, message, node);
        lt_nats.natsMsg_Destroy(message);
        if (lt_steady_now() - pinged_at >= TIME_BETWEEN_PINGS) {
            pinged_at = lt_steady_now();
            pinged = 0;
            lt_namesake_call(network);
        }
        for (; pinged < network->peer_count; pinged++)
            send_probe(network, network->peers[pinged], "ping", (int64_t)uv_hrtime(), node);
    }
}

static void add_real(struct lt_arena *arena, struct lt_value *record, const char *name, double real)
{
    lt_record_add(arena, record, name, lt_value_double(arena, round(real * 1000) / 1000));
}

/* Jitter is the mean difference between one round trip and the next. */
static void add_latency(struct lt_arena *arena, struct lt_value *figures, const struct lt_peer *peer)
{
    size_t count = peer->sample_count < LT_LATENCY_SAMPLES ? peer->sample_count : LT_LATENCY_SAMPLES;
    size_t first = peer->sample_count - count;
    double sum = 0;
    double differences = 0;
    for (size_t i = first; i < peer->sample_count; i++) {
        double sample = peer->samples[i % LT_LATENCY_SAMPLES];
        sum += sample;
        differences += i > first ? fabs(sample - peer->samples[(i - 1) % LT_LATENCY_SAMPLES]) : 0;
    }
    if (!count)
        return;
    add_real(arena, figures, "avgLatency", sum / (double)count);
    add_real(arena, figures, "jitter", count > 1 ? differences / (double)(count - 1) : 0);
}

static const struct lt_value *figures_of(struct lt_arena *arena, const struct lt_peer *peer)
{
    struct lt_value *figures = lt_record_new(arena);
    lt_record_add_string(arena, figures, "id", peer->site);
    lt_record_add(arena, figures, "up", lt_value_boolean(peer->is_up));
    add_latency(arena, figures, peer);
    add_real(arena, figures, "throughput", peer->throughput);
    add_real(arena, figures, "bytesPerSecond", peer->byte_rate);
    lt_record_add(arena, figures, "wants", lt_value_long(arena, peer->wants));
    lt_record_add(arena, figures, "sent", lt_value_long(arena, peer->sent));
    lt_record_add(arena, figures, "received", lt_value_long(arena, peer->received));
    lt_record_add(arena, figures, "refused", lt_value_long(arena, peer->refused));
    return figures;
}

const struct lt_value *lt_gauge_figures(void *network, struct lt_arena *arena)
{
    struct lt_network *own = network;
    struct lt_value *links = lt_list_new(arena);
    pthread_mutex_lock(&own->lock);
    for (size_t i = 0; i < own->peer_count; i++)
        lt_list_add(arena, links, figures_of(arena, own->peers[i]));
    pthread_mutex_unlock(&own->lock);
    return links;
}

/* Its figures, if a report is due. One that stays down has none. */
static const struct lt_value *close_period(struct lt_network *network, struct lt_peer *peer, struct lt_unit **unit)
{
    int64_t now = lt_steady_now();
    int64_t period = now - peer->reported_at;
    bool was_up = peer->is_up;
    peer->is_up = !network->is_troubled && peer->answered_at && now - peer->answered_at < SILENCE;
    if (period >= network->plan->report) {
        int64_t events = peer->sent + peer->received;
        int64_t bytes = peer->bytes;
        peer->throughput = (double)(events - peer->reported_events) * 1000 / (double)period;
        peer->byte_rate = (double)(bytes - peer->reported_bytes) * 1000 / (double)period;
        peer->reported_events = events;
        peer->reported_bytes = bytes;
        peer->reported_at = now;
    }
    bool is_due = peer->is_up != was_up || (peer->is_up && period >= network->plan->report);
    return is_due ? figures_of(lt_unit_in(unit)->arena, peer) : NULL;
}

static void add_report(const struct lt_network *network, struct lt_unit *unit, const struct lt_value *figures)
{
    struct lt_arena *arena = unit->arena;
    const char *site = lt_record_string(figures, "id");
    struct lt_buffer text = {0};
    struct lt_xml_writer writer = {.out = &text};
    lt_xml_start(&writer, "link");
    lt_xml_set(&writer, "id", site);
    lt_xml_set(&writer, "from", network->site);
    for (size_t i = 1; i < figures->record.count; i++)
        lt_xml_add_element(&writer, figures->record.members[i].name,
                           lt_scalar_text(arena, figures->record.members[i].value).data);
    lt_xml_end(&writer, "link");
    struct lt_event event = {lt_arena_format(arena, LINK_TOPICS "%s", site),
                             lt_value_text(arena, LT_XML, lt_buffer_finish(&text, arena))};
    lt_events_publish(network->quay->events, unit, &event, &(struct lt_error){arena});
}

void lt_gauge_report(struct lt_network *network)
{
    struct lt_unit *unit = NULL;
    for (size_t i = 0; i < network->peer_count; i++) {
        pthread_mutex_lock(&network->lock);
        const struct lt_value *figures = close_period(network, network->peers[i], &unit);
        pthread_mutex_unlock(&network->lock);
        if (figures)
            add_report(network, unit, figures);
    }
    if (unit)
        lt_quay_commit(network->quay, unit, &(struct lt_error){unit->arena});
    lt_unit_free(unit);
}
