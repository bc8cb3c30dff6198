/* /health, of the server, and /sources, of its devices. */
#include "base/identity.h"
#include "container/routes/route.h"
#include "store/catalog.h"
#include "store/shared.h"

/* A balancer sends a failing server no work, so only a write of the probe's own can show that the store is well. */
enum lt_move lt_serve_health(void *server, struct lt_exchange *exchange)
{
    if (lt_membership_node(((struct lt_server *)server)->membership)->is_draining)
        return lt_fault(exchange, LT_UNAVAILABLE, "this node is draining; call another");
    if (lt_store_figures(((struct lt_server *)server)->host.store).is_failing) {
        exchange->unit = lt_unit_new();
        struct lt_mark_action *there = LT_ADD(exchange->unit, LT_MARK_MOVE, struct lt_mark_action);
        struct lt_mark_action *back = LT_ADD(exchange->unit, LT_MARK_MOVE, struct lt_mark_action);
        there->name = back->name = "health";
        there->value = back->expected = lt_random();
    }
    struct lt_value *health = lt_record_new(exchange->arena);
    lt_record_add_string(exchange->arena, health, "status", "ok");
    exchange->out.value = health;
    return LT_NEXT;
}

enum lt_move lt_serve_sources(void *server, struct lt_exchange *exchange)
{
    if (!lt_permit_monitoring(exchange))
        return LT_FAULT;
    return lt_sources_serve_health(((struct lt_server *)server)->sources, exchange);
}
