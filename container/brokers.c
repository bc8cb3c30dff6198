/* The wiring of bridges/, and its part of /metrics. */
#include "base/scalar.h"
#include "console/data.h"
#include "container/routes.h"
#include "eventing/interest.h"

struct metric {
    const char *name, *type, *member, *help;
};

static const struct metric link_metrics[] = {
    {"link_up", "gauge", "up", "Whether the other site answers."},
    {"link_latency_ms", "gauge", "avgLatency", "The mean of the last round trips to the other site."},
    {"link_jitter_ms", "gauge", "jitter", "The mean difference between one round trip and the next."},
    {"link_events_per_second", "gauge", "throughput", "Events that crossed either way, in the last period."},
    {"link_bytes_per_second", "gauge", "bytesPerSecond", "The same in bytes."},
    {"link_wanted_patterns", "gauge", "wants", "Patterns of topics that the other site wants."},
    {"link_sent_total", "counter", "sent", "Events that JetStream has taken for the other site."},
    {"link_received_total", "counter", "received", "Events of the other site that were committed."},
    {"link_refused_total", "counter", "refused", "Events that could not cross."},
    {0},
};

static const struct metric route_metrics[] = {
    {"bridge_up", "gauge", "up", "Whether the route is attached to its broker."},
    {"bridge_messages_total", "counter", "messages", "Messages that were settled as accepted."},
    {"bridge_rejects_total", "counter", "rejects", "Messages that could not cross."},
    {0},
};

void lt_server_open_brokers(struct lt_server *server, const char *urls)
{
    struct lt_quay quay = {server->host.store, server->host.events, server->jobs, server->loops[0]};
    if (urls)
        lt_interest_share(server->host.events);
    server->brokers = lt_brokers_new(&quay, lt_arena_string(server->arena, urls));
}

static void tell_of_links(void *server, struct lt_errand *petition)
{
    struct lt_brokers *brokers = ((struct lt_server *)server)->brokers;
    struct lt_arena *arena = petition->arena;
    struct lt_value *all = lt_list_new(arena);
    for (int kind = 0; brokers && kind < 2; kind++) {
        const struct lt_value *some = kind ? lt_brokers_routes(brokers, arena) : lt_brokers_links(brokers, arena);
        for (size_t i = 0; i < some->list.count; i++)
            lt_list_add(arena, all, some->list.items[i]);
    }
    petition->grant = all;
    lt_petition_finish(petition);
}

struct lt_courier lt_links_courier(struct lt_server *server)
{
    return (struct lt_courier){LT_LINKS_COURIER, server, .consider = tell_of_links};
}

/* Its strings are the labels. */
static void add_labels(struct lt_buffer *out, const struct lt_value *figures)
{
    for (size_t i = 0; i < figures->record.count && figures->record.members[i].value->kind == LT_STRING; i++) {
        const struct lt_member *label = &figures->record.members[i];
        lt_buffer_format(out, "%s%s=\"", i ? "," : "", label->name);
        for (const char *next = label->value->text.data; *next; next++) {
            lt_buffer_add_string(out, *next == '"' || *next == '\\' ? "\\" : "");
            lt_buffer_add_byte(out, *next);
        }
        lt_buffer_add_byte(out, '"');
    }
}

static void add_metrics(struct lt_buffer *out, const struct metric *metrics, const struct lt_value *all)
{
    for (const struct metric *metric = metrics; all->list.count && metric->name; metric++) {
        lt_metric_describe(out, metric->name, metric->type, metric->help);
        for (size_t i = 0; i < all->list.count; i++) {
            const struct lt_value *value = lt_record_get(all->list.items[i], metric->member);
            if (!value)
                continue;
            lt_buffer_format(out, "lather_%s{", metric->name);
            add_labels(out, all->list.items[i]);
            lt_buffer_add_string(out, "} ");
            if (value->kind == LT_BOOLEAN)
                lt_buffer_add_integer(out, value->boolean);
            else
                lt_scalar_write(out, value);
            lt_buffer_add_byte(out, '\n');
        }
    }
}

void lt_metrics_add_brokers(struct lt_buffer *out, const struct lt_server *server, struct lt_arena *arena)
{
    add_metrics(out, link_metrics, lt_brokers_links(server->brokers, arena));
    add_metrics(out, route_metrics, lt_brokers_routes(server->brokers, arena));
}
