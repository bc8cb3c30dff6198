/* Passes what other nodes have done on to the services that wait for it. */
#include "container/server.h"
#include "store/shared.h"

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

static void all_may_have_changed(void *server)
{
    lt_space_look_again(((struct lt_server *)server)->host.space);
    job_is_ready(server);
    job_has_ended(server, NULL);
    lt_inbox_wake(((struct lt_server *)server)->inbox);
    lt_outbox_wake(((struct lt_server *)server)->host.outbox);
}

void lt_server_listen_to_nodes(struct lt_server *server)
{
    lt_store_listen(server->host.store, &(struct lt_hearer){server, tuple_is_ready, job_is_ready, job_has_ended,
                                                            job_is_cancelled, all_may_have_changed});
}
