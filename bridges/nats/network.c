/* The steward: the porter that keeps a session going, hears greetings and gives this site's. */
#include "bridges/nats/network.h"

#include <stdlib.h>

#include "base/backoff.h"
#include "base/identity.h"
#include "base/log.h"

#define LINKED_MARK "network/linked"

enum {
    FIRST_PAUSE = 100,
    LONGEST_PAUSE = 2000,
    STEWARD_LISTENING_TIME = 20, /* it is also how late a new subscription's interest may be announced */
    NAME_DIGITS = 12,
    STORE_DIGITS = 15,
};

static struct lt_peer *add_peer(struct lt_network *network, const char *site)
{
    struct lt_arena *arena = network->arena;
    struct lt_peer *peer = LT_NEW(arena, struct lt_peer);
    struct lt_value *groups = lt_list_new(arena);
    lt_list_add(arena, groups, lt_value_string(arena, "sites"));
    peer->network = network;
    peer->site = lt_arena_string(arena, site);
    peer->caller = (struct lt_caller){lt_link_name(arena, site), groups, network->quay->app->channels.rights};
    peer->subscription = lt_quay_subscription(network->quay, arena, peer->caller.name);
    peer->reported_at = lt_steady_now();
    network->peers[network->peer_count] = peer;
    if (++network->peer_count == LT_MOST_SITES)
        lt_log(LT_WARNING, "this site links with %d others, and will pass over any more; list them as network.sites",
               LT_MOST_SITES);
    return peer;
}

struct lt_peer *lt_network_peer(struct lt_network *network, const char *site)
{
    const struct lt_value *sites = network->plan->sites;
    if (!lt_is_site_name(site) || lt_same(site, network->site) || (sites && !lt_list_has(sites, site)))
        return NULL;
    struct lt_peer *peer = NULL;
    pthread_mutex_lock(&network->lock);
    for (size_t i = 0; !peer && i < network->peer_count; i++)
        peer = lt_same(network->peers[i]->site, site) ? network->peers[i] : NULL;
    if (!peer && network->peer_count < LT_MOST_SITES)
        peer = add_peer(network, site);
    pthread_mutex_unlock(&network->lock);
    return peer;
}

static void serve_session(struct lt_network *network)
{
    bool is_well = true;
    while (is_well && !network->steward.is_dismissed) {
        struct lt_error error = {lt_arena_new()};
        natsMsg *greeting;
        is_well = lt_session_listen(network, network->greetings, STEWARD_LISTENING_TIME, &greeting) &&
                  (!greeting || lt_interest_hear(network, greeting, &error)) && lt_interest_announce(network, &error);
        lt_nats.natsMsg_Destroy(greeting);
        lt_gauge_report(network);
        if (!is_well)
            lt_log(LT_WARNING, "the network of sites is cut off, and will catch up: %s",
                   error.kind ? error.reason : "the connection to NATS was lost");
        lt_arena_free(error.arena);
    }
}

static void keep_sessions(struct lt_porter *porter)
{
    struct lt_network *network = LT_CONTAINER(porter, struct lt_network, steward);
    enum lt_error_kind last_failure = LT_UNAVAILABLE;
    for (int64_t failures = 0;;) {
        if (network->connection && !failures)
            serve_session(network);
        lt_session_close(network);
        lt_gauge_report(network);
        if (!lt_porter_rest(porter, lt_backoff(FIRST_PAUSE, failures, LONGEST_PAUSE)))
            return;
        struct lt_error error = {lt_arena_new()};
        failures = lt_session_open(network, &error) ? 0 : failures + 1;
        if (!failures)
            lt_log(LT_INFO, "site %s is in the network again", network->site);
        else if (error.kind != last_failure)
            lt_log(LT_WARNING, "the network of sites is still cut off: %s", error.reason);
        last_failure = failures ? error.kind : LT_UNAVAILABLE;
        lt_arena_free(error.arena);
    }
}

static void stop(void *self)
{
    struct lt_network *network = self;
    lt_porter_end(&network->steward);
    lt_session_close(network);
    for (size_t i = 0; i < network->peer_count; i++)
        free(network->peers[i]->patterns);
    pthread_mutex_destroy(&network->lock);
    lt_arena_free(network->interest_arena);
    lt_arena_free(network->arena);
}

/* A site must be able to start while its link is cut; but one that has never been linked has more likely a wrong URL.
 */
static bool open_first_session(struct lt_network *network, bool is_first, struct lt_error *error)
{
    int64_t was_linked;
    if (lt_session_open(network, error)) {
        lt_log(LT_INFO, "site %s is in the network %s", network->site, network->plan->name);
        return lt_quay_mark(network->quay, LINKED_MARK, 1, &was_linked, error);
    }
    lt_session_close(network);
    if (is_first && (error->kind != LT_UNAVAILABLE ||
                     !lt_quay_mark(network->quay, LINKED_MARK, 0, &was_linked, error) || !was_linked))
        return false;
    lt_log(LT_WARNING, "the network of sites is cut off, and will catch up: %s", error->reason);
    lt_error_clear(error);
    return true;
}

static const char *digits_of_store(const struct lt_quay *quay, struct lt_arena *arena, const char *purpose,
                                   size_t count)
{
    return lt_arena_copy(arena, lt_digest(arena, lt_text_of(lt_quay_subscription(quay, arena, purpose))), count);
}

static void *start(const struct lt_quay *quay, const struct lt_broker_plans *plans, const char *urls, bool is_first,
                   struct lt_error *error)
{
    if (!lt_session_prepare(error))
        return NULL;
    struct lt_arena *arena = lt_arena_new();
    struct lt_network *network = LT_NEW(arena, struct lt_network);
    const struct lt_network_plan *plan = &plans->network;
    const char *site = plan->site ? plan->site : digits_of_store(quay, arena, "site", NAME_DIGITS);
    *network = (struct lt_network){
        .arena = arena,
        .quay = quay,
        .plan = plan,
        .urls = urls,
        .site = site,
        .store = strtoll(digits_of_store(quay, arena, "store", STORE_DIGITS), NULL, 16),
        .site_stream = lt_arena_format(arena, "lather_%s", plan->name),
        .event_stream = lt_arena_format(arena, "lather_%s~%s", plan->name, site),
    };
    pthread_mutex_init(&network->lock, NULL);
    if (open_first_session(network, is_first, error) && lt_porter_start(&network->steward, quay, keep_sessions, error))
        return network;
    lt_error_locate(error, "--broker");
    stop(network);
    return NULL;
}

const struct lt_broker_kind lt_nats_broker = {start, stop, lt_gauge_figures};
