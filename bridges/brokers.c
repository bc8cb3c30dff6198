#include "bridges/brokers.h"

#include <stdlib.h>

#include "base/identity.h"
#include "base/secrets.h"
#include "bridges/address.h"
#include "eventing/interest.h"

#define TOKEN_MARK "brokers/token"

enum {
    NETWORK,
    BRIDGES,
    KINDS,
};

static const struct lt_broker_kind *const kinds[KINDS] = {
#ifdef LT_NATS_LIBRARY
    [NETWORK] = &lt_nats_broker,
#endif
#ifdef LT_AMQP_LIBRARY
    [BRIDGES] = &lt_amqp_broker,
#endif
};

struct lt_brokers {
    struct lt_quay quay;
    const char *urls;
    struct lt_app *app; /* held, or NULL */
    struct lt_broker_plans plans;
    bool has_begun;
    pthread_mutex_t lock; /* guards the rest */
    void *running[KINDS];
};

bool lt_broker_urls_check(const char *urls, struct lt_error *error)
{
    if (!kinds[NETWORK])
        return lt_fail(error, LT_INVALID_INPUT,
                       "--broker: this lather was built without libnats; install libnats-dev, and build it again");
    struct lt_text rest = lt_text_of(urls);
    do {
        struct lt_broker_address address;
        if (!lt_broker_address_read(error->arena, lt_text_copy(error->arena, lt_text_split(&rest, ',')).data,
                                    &address) ||
            !(lt_same(address.scheme, "nats") || lt_same(address.scheme, "tls")))
            return lt_fail(
                error, LT_INVALID_INPUT,
                "--broker: expected nats://[USER:PASSWORD@]HOST[:PORT], or tls://..., or several with commas");
        if (address.user)
            lt_note_secret_setting(address.password ? address.password : address.user);
    } while (rest.size);
    return true;
}

const char *lt_link_name(struct lt_arena *arena, const char *site)
{
    return lt_arena_format(arena, LT_SITE_ORIGIN "%s", site);
}

const char *lt_route_name(struct lt_arena *arena, const struct lt_route_plan *route)
{
    return lt_arena_format(arena, "bridge:%s/%s", route->bridge->name, route->address);
}

struct lt_brokers *lt_brokers_new(const struct lt_quay *quay, const char *urls)
{
    struct lt_brokers *brokers = lt_allocate(sizeof *brokers);
    brokers->quay = *quay;
    brokers->urls = urls;
    pthread_mutex_init(&brokers->lock, NULL);
    return brokers;
}

static void *swap(struct lt_brokers *brokers, size_t kind, void *running)
{
    pthread_mutex_lock(&brokers->lock);
    void *earlier = brokers->running[kind];
    brokers->running[kind] = running;
    pthread_mutex_unlock(&brokers->lock);
    return earlier;
}

void lt_brokers_stop(struct lt_brokers *brokers)
{
    for (size_t kind = 0; kind < KINDS; kind++) {
        void *running = swap(brokers, kind, NULL);
        if (running)
            kinds[kind]->stop(running);
    }
    if (brokers->app)
        lt_app_let_go(brokers->app);
    brokers->app = NULL;
}

void lt_brokers_free(struct lt_brokers *brokers)
{
    if (!brokers)
        return;
    lt_brokers_stop(brokers);
    pthread_mutex_destroy(&brokers->lock);
    free(brokers);
}

static bool subscribe_routes(const struct lt_brokers *brokers, struct lt_unit *unit, struct lt_error *error)
{
    struct lt_value *kept = lt_record_new(unit->arena);
    for (size_t i = 0; i < brokers->plans.route_count; i++) {
        const struct lt_route_plan *route = &brokers->plans.routes[i];
        if (!route->sends)
            continue;
        const char *name = lt_route_name(unit->arena, route);
        struct lt_value *details = lt_record_new(unit->arena);
        if (!route->sends_for_other_sites)
            lt_record_add(unit->arena, details, LT_STAYS_LOCAL, lt_value_boolean(true));
        struct lt_terms terms = {lt_quay_subscription(&brokers->quay, unit->arena, name), LT_BRIDGE_COURIER,
                                 route->filters, details};
        lt_record_add(unit->arena, kept, name, &lt_null);
        if (!lt_events_subscribe(brokers->quay.events, unit, &terms, error))
            return false;
    }
    return lt_quay_drop_others(&brokers->quay, unit, LT_BRIDGE_COURIER, kept, error);
}

/* A link stays owed its events when --broker is left out, for that may be a slip. Only `sites` ends it. */
static bool drop_unlisted_links(const struct lt_brokers *brokers, struct lt_unit *unit, struct lt_error *error)
{
    const struct lt_value *sites = brokers->plans.network.sites;
    struct lt_value *kept = lt_record_new(unit->arena);
    for (size_t i = 0; sites && i < sites->list.count; i++)
        lt_record_set(unit->arena, kept, lt_link_name(unit->arena, sites->list.items[i]->text.data), &lt_null);
    return !sites || lt_quay_drop_others(&brokers->quay, unit, LT_LINK_COURIER, kept, error);
}

static bool settle_subscriptions(const struct lt_brokers *brokers, struct lt_error *error)
{
    struct lt_unit *unit = lt_unit_new();
    bool is_settled = subscribe_routes(brokers, unit, error) && drop_unlisted_links(brokers, unit, error) &&
                      (!unit->first || lt_quay_commit(&brokers->quay, unit, error));
    lt_unit_free(unit);
    return is_settled;
}

static bool start(struct lt_brokers *brokers, size_t kind, bool is_first, struct lt_error *error)
{
    void *running = kinds[kind]->start(&brokers->quay, &brokers->plans, brokers->urls, is_first, error);
    swap(brokers, kind, running);
    return running != NULL;
}

void lt_brokers_begin_late(struct lt_brokers *brokers)
{
    brokers->has_begun = true;
}

bool lt_brokers_configure(struct lt_brokers *brokers, struct lt_app *app, const struct lt_broker_plans *plans,
                          struct lt_error *error)
{
    bool is_first = !brokers->has_begun;
    brokers->has_begun = true;
    lt_brokers_stop(brokers);
    brokers->quay.app = brokers->app = lt_app_hold(app);
    brokers->plans = *plans;
    bool needs_token = brokers->urls || plans->route_count;
    return (!needs_token || lt_quay_mark(&brokers->quay, TOKEN_MARK, lt_random(), &brokers->quay.token, error)) &&
           settle_subscriptions(brokers, error) && (!brokers->urls || start(brokers, NETWORK, is_first, error)) &&
           (!plans->route_count || start(brokers, BRIDGES, is_first, error));
}

static const struct lt_value *figures_of(struct lt_brokers *brokers, size_t kind, struct lt_arena *arena)
{
    pthread_mutex_lock(&brokers->lock);
    void *running = brokers->running[kind];
    const struct lt_value *figures = running ? kinds[kind]->figures(running, arena) : &lt_empty_list;
    pthread_mutex_unlock(&brokers->lock);
    return figures;
}

const struct lt_value *lt_brokers_links(struct lt_brokers *brokers, struct lt_arena *arena)
{
    return figures_of(brokers, NETWORK, arena);
}

const struct lt_value *lt_brokers_routes(struct lt_brokers *brokers, struct lt_arena *arena)
{
    return figures_of(brokers, BRIDGES, arena);
}
