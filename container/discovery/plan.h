/* `discovery` in lather.yaml. A plan lives in its app's arena. */
#ifndef LT_CONTAINER_DISCOVERY_PLAN_H
#define LT_CONTAINER_DISCOVERY_PLAN_H

#include "workflow/app.h"

struct lt_discovery_plan {
    bool lists; /* in the registry */
    int64_t lease;
    const struct lt_value *interfaces; /* a list of those on which probes are answered */
    const struct lt_value *types;      /* these two are lists with lather's own first */
    const struct lt_value *scopes;
};

/* Takes NULL. */
struct lt_discovery_plan lt_discovery_plan_read(struct lt_reader *reader, const struct lt_node *node,
                                                const struct lt_app *app);

#endif
