/* The wiring of bridges/. */
#include "console/data.h"
#include "container/wiring/wiring.h"
#include "eventing/interest.h"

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
