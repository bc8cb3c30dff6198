/* /metrics, in Prometheus's text format. */
#include "base/scalar.h"
#include "container/routes/route.h"
#include "store/shared.h"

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

static void describe(struct lt_buffer *out, const char *name, const char *type, const char *help)
{
    lt_buffer_format(out, "# HELP lather_%s %s\n# TYPE lather_%s %s\n", name, help, name, type);
}

static void add_metric(struct lt_buffer *out, const char *name, const char *type, const char *help, int64_t value)
{
    describe(out, name, type, help);
    lt_buffer_format(out, "lather_%s %ld\n", name, value);
}

static void add_listeners(struct lt_buffer *out, const struct lt_occupancy *figures)
{
    add_metric(out, "connections", "gauge", "Open connections.", figures->connections);
    describe(out, "replies_total", "counter", "Replies, by the class of their status.");
    for (size_t digit = 2; digit < LT_COUNT(figures->replies); digit++)
        lt_buffer_format(out, "lather_replies_total{status=\"%zuxx\"} %ld\n", digit, figures->replies[digit]);
}

/* A task's name has no character that a label would need escaped. */
static void add_jobs(struct lt_buffer *out, const struct lt_task_figures *tasks, size_t count)
{
    describe(out, "jobs_running", "gauge", "Jobs in memory now.");
    for (size_t i = 0; i < count; i++)
        lt_buffer_format(out, "lather_jobs_running{task=\"%s\"} %ld\n", tasks[i].task, tasks[i].running);
    describe(out, "jobs_queued", "gauge", "Jobs that wait for their turn.");
    for (size_t i = 0; i < count; i++)
        lt_buffer_format(out, "lather_jobs_queued{task=\"%s\"} %ld\n", tasks[i].task, tasks[i].queued);
    describe(out, "jobs_total", "counter", "Jobs that have ended, by how.");
    for (size_t i = 0; i < count; i++)
        for (int state = LT_JOB_DONE; state <= LT_JOB_CANCELLED; state++)
            lt_buffer_format(out, "lather_jobs_total{task=\"%s\",state=\"%s\"} %ld\n", tasks[i].task,
                             lt_job_state_name((enum lt_job_state)state), tasks[i].ended[state]);
}

static void add_latencies(struct lt_buffer *out, const struct lt_task_figures *tasks, size_t count)
{
    describe(out, "job_seconds", "histogram", "The time from a job's acceptance to its end.");
    for (size_t at = 0; at < count; at++) {
        const struct lt_task_figures *task = &tasks[at];
        int64_t total = 0;
        for (size_t i = 0; i < LT_LATENCY_BOUNDS; i++) {
            total += task->latencies->counts[i];
            lt_buffer_format(out, "lather_job_seconds_bucket{task=\"%s\",le=\"%g\"} %ld\n", task->task,
                             (double)lt_latency_bounds[i] / 1e6, total);
        }
        total += task->latencies->counts[LT_LATENCY_BOUNDS];
        lt_buffer_format(out, "lather_job_seconds_bucket{task=\"%s\",le=\"+Inf\"} %ld\n", task->task, total);
        lt_buffer_format(out, "lather_job_seconds_sum{task=\"%s\"} %.6f\n", task->task,
                         (double)task->latencies->sum / 1e6);
        lt_buffer_format(out, "lather_job_seconds_count{task=\"%s\"} %ld\n", task->task, total);
    }
}

static void add_events(struct lt_buffer *out, struct lt_event_figures events)
{
    add_metric(out, "events_total", "counter", "Events that have entered the log: its head.", events.head);
    add_metric(out, "events_delivered_total", "counter", "Events that were pushed or pulled.", events.delivered);
    add_metric(out, "events_expired_total", "counter", "Events that expired before a subscriber had them.",
               events.expired);
    add_metric(out, "delivery_failures_total", "counter", "Attempts at a delivery that failed.", events.failures);
    add_metric(out, "filters_cut_off_total", "counter", "Filters that reached their limit of work.", events.cut_off);
    add_metric(out, "subscriptions", "gauge", "Subscriptions, with streams and waiting jobs.", events.subscriptions);
    add_metric(out, "subscriptions_behind", "gauge", "Subscriptions that are owed events.", events.behind);
    add_metric(out, "subscriptions_failing", "gauge", "Subscriptions whose last delivery failed.", events.failing);
    add_metric(out, "subscriptions_ended_total", "counter", "Subscriptions that the server ended.", events.ended);
    add_metric(out, "channels_held", "gauge", "Patterns under topics whose publishers are held back.", events.held);
}

/* Nor has the name of a source or a device. */
static void add_sources(struct lt_buffer *out, const struct lt_value *devices)
{
    static const struct metric metrics[] = {
        {"source_up", "gauge", "state", "Whether the device is up."},
        {"source_events_total", "counter", "events", "Events that the device has brought."},
        {"source_rejects_total", "counter", "rejects", "Events of the device that could not be published."},
        {"source_resubscriptions_total", "counter", "resubscriptions", "Subscriptions that had to be made again."},
        {"source_clock_skew_ms", "gauge", "clockSkewMs", "How far the device's clock is ahead of ours."},
    };
    for (size_t i = 0; devices->list.count && i < LT_COUNT(metrics); i++) {
        describe(out, metrics[i].name, metrics[i].type, metrics[i].help);
        for (size_t j = 0; j < devices->list.count; j++) {
            const struct lt_value *device = devices->list.items[j];
            const struct lt_value *value = lt_record_get(device, metrics[i].member);
            if (value)
                lt_buffer_format(out, "lather_%s{source=\"%s\",device=\"%s\"} %ld\n", metrics[i].name,
                                 lt_record_string(device, "source"), lt_record_string(device, "device"),
                                 value->kind == LT_LONG ? value->integer : lt_text_is(value->text, "up"));
        }
    }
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

static void add_labelled(struct lt_buffer *out, const struct metric *metrics, const struct lt_value *all)
{
    for (const struct metric *metric = metrics; all->list.count && metric->name; metric++) {
        describe(out, metric->name, metric->type, metric->help);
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

enum lt_move lt_serve_metrics(void *server, struct lt_exchange *exchange)
{
    const struct lt_server *own = server;
    struct lt_buffer *out = &exchange->out.wire.body;
    if (!lt_permit_monitoring(exchange))
        return LT_FAULT;
    add_listeners(out, &own->occupancy);
    size_t count;
    const struct lt_task_figures *tasks = lt_jobs_figures(own->jobs, exchange->arena, &count);
    add_jobs(out, tasks, count);
    add_latencies(out, tasks, count);
    add_metric(out, "space_waiting", "gauge", "Callers and jobs that wait for a tuple.",
               lt_space_waiting(own->host.space));
    add_events(out, lt_events_figures(own->host.events));
    add_sources(out, lt_sources_health(own->sources, exchange->arena));
    add_labelled(out, link_metrics, lt_brokers_links(own->brokers, exchange->arena));
    add_labelled(out, route_metrics, lt_brokers_routes(own->brokers, exchange->arena));
    struct lt_store_figures store = lt_store_figures(own->host.store);
    add_metric(out, "store_commits_total", "counter", "Commits that reached the disk.", store.commits);
    add_metric(out, "store_units_total", "counter", "Units of work, of which a commit holds many.", store.units);
    struct lt_store_traffic traffic = lt_store_traffic(own->host.store);
    add_metric(out, "store_statements_total", "counter", "SQL statements.", traffic.statements);
    add_metric(out, "store_round_trips_total", "counter", "Waits for PostgreSQL's answers.", traffic.round_trips);
    add_metric(out, "store_failures_total", "counter", "Commits in which something failed.", store.failures);
    exchange->out.content_type = "text/plain; version=0.0.4; charset=utf-8";
    return LT_NEXT;
}
