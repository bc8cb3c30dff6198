#include "container/discovery/discovery.h"

#include "container/server.h"

void lt_discovery_stop(struct lt_server *server)
{
    struct lt_discovery *discovery = &server->discovery;
    lt_responder_stop(discovery->responder);
    lt_listing_stop(discovery->listing);
    if (discovery->app)
        lt_app_let_go(discovery->app);
    *discovery = (struct lt_discovery){0};
}

bool lt_discovery_configure(struct lt_server *server, struct lt_app *app, const struct lt_discovery_plan *plan,
                            struct lt_error *error)
{
    struct lt_discovery *discovery = &server->discovery;
    bool responds = plan->interfaces && plan->interfaces->list.count;
    lt_discovery_stop(server);
    discovery->app = lt_app_hold(app);
    if ((!responds || (discovery->responder = lt_responder_start(server, plan, error))) &&
        (!plan->lists || (discovery->listing = lt_listing_start(server, app, plan->lease, error))))
        return true;
    lt_error_locate(error, "discovery");
    return false;
}
