/* Passes what other nodes have done on to the services that wait for it. */
#include "container/wiring/wiring.h"
#include "store/shared.h"
#include "workflow/steering.h"

static void tuple_is_ready(void *server, int64_t key)
{
    lt_space_hear_of_key(((struct lt_server *)server)->host.space, key);
}

static void job_is_ready(void *server)
{
    lt_jobs_wake(((struct lt_server *)server)->jobs);
}

static void job_has_ended(void *server, const char *id)
{
    lt_jobs_hear_of_end(((struct lt_server *)server)->jobs, id);
}

static void job_is_cancelled(void *server, const char *id, bool is_forced)
{
    lt_jobs_hear_of_cancellation(((struct lt_server *)server)->jobs, id, is_forced);
}

static void hear_as_messenger(void *self, struct lt_news news)
{
    struct lt_host *host = &((struct lt_server *)self)->host;
    lt_events_hear(host->events, news);
    if (news.kind == LT_NEWS_OF_CALLS || news.kind == LT_NEWS_OF_VACANCY) {
        lt_sender_hear(host->sender, news.key);
        lt_sender_hear(lt_events_sender(host->events), news.key);
    }
}

static void messages_may_have_changed(void *server)
{
    hear_as_messenger(server, (struct lt_news){LT_NEWS_OF_VACANCY});
}

static void nodes_have_orders(void *server)
{
    lt_membership_node(((struct lt_server *)server)->membership)->wake();
}

static void all_may_have_changed(void *server)
{
    nodes_have_orders(server);
    messages_may_have_changed(server);
    lt_contexts_look_again(((struct lt_server *)server)->context_service.contexts);
    lt_jobs_hear_of_pause(((struct lt_server *)server)->jobs);
    lt_jobs_hear_of_steering(((struct lt_server *)server)->jobs);
    lt_space_look_again(((struct lt_server *)server)->host.space);
    job_is_ready(server);
    job_has_ended(server, NULL);
    lt_inbox_wake(((struct lt_server *)server)->inbox);
    lt_outbox_wake(((struct lt_server *)server)->host.outbox);
}

static void hear(void *server, struct lt_news news)
{
    if (news.kind == LT_NEWS_OF_VACANCY)
        all_may_have_changed(server);
    else if (news.kind == LT_NEWS_OF_ORDERS)
        nodes_have_orders(server);
    else if (news.kind == LT_NEWS_OF_PAUSE)
        lt_jobs_hear_of_pause(((struct lt_server *)server)->jobs);
    else if (news.kind == LT_NEWS_OF_COMPONENTS)
        lt_jobs_hear_of_steering(((struct lt_server *)server)->jobs);
    else
        hear_as_messenger(server, news);
}

static void pass_over_job(void *server)
{
    (void)server;
}

static void pass_over_end(void *server, const char *id)
{
    (void)server, (void)id;
}

static void pass_over_cancellation(void *server, const char *id, bool is_forced)
{
    (void)server, (void)id, (void)is_forced;
}

void lt_server_listen_less(struct lt_server *server)
{
    lt_store_listen(server->host.store,
                    &(struct lt_hearer){server, tuple_is_ready, pass_over_job, pass_over_end, pass_over_cancellation,
                                        messages_may_have_changed, hear_as_messenger});
}

void lt_server_listen_to_nodes(struct lt_server *server)
{
    lt_store_listen(server->host.store, &(struct lt_hearer){server, tuple_is_ready, job_is_ready, job_has_ended,
                                                            job_is_cancelled, all_may_have_changed, hear});
}
