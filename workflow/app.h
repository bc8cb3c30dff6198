/* One version of an app: its types, components and tasks. It lives in its own arena and never changes. Whoever works
 * with one holds it, so that a reload frees it only after the last job and caller have let go. */
#ifndef LT_WORKFLOW_APP_H
#define LT_WORKFLOW_APP_H

#include <stdatomic.h>

#include "eventing/channel.h"
#include "message/policy.h"
#include "workflow/component.h"

/* Of the names of tasks, components, labels, flows and stages. */
#define LT_NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"

struct lt_contract;
struct lt_header_tasks;
struct lt_schedule;
struct lt_service;
struct lt_task;

struct lt_app {
    struct lt_arena *arena;
    const char *name;
    const char *ns;
    const char *description;
    const char *folder;
    struct lt_text files;          /* packed, as the store keeps them */
    const char *version;           /* follows from the files */
    bool is_deployed;              /* that version; otherwise it was read from its folder, once */
    const struct lt_value *needed; /* of a deployed one: the paths that its programs need, which may be empty folders */
    struct lt_environment environment;
    const struct lt_type *types;
    struct lt_channels channels;
    struct lt_policies policies;    /* none in an earlier version that was loaded for its jobs */
    const struct lt_regime *regime; /* nor this; and NULL where the app restricts nothing */
    struct lt_component **components;
    size_t component_count;
    struct lt_task **tasks; /* in the order of their names */
    size_t task_count;
    struct lt_schedule *schedules; /* none in an earlier version that was loaded for its jobs */
    size_t schedule_count;
    struct lt_service **services; /* likewise */
    size_t service_count;
    const struct lt_header_tasks *header_tasks; /* likewise; or NULL */
    struct lt_text wsdl; /* of its tasks, as is the contract; both are set for the version that is served */
    const struct lt_contract *contract;
    atomic_int holders;
};

static inline struct lt_app *lt_app_hold(struct lt_app *app)
{
    atomic_fetch_add(&app->holders, 1);
    return app;
}

static inline void lt_app_let_go(struct lt_app *app)
{
    atomic_fetch_sub(&app->holders, 1);
}

/* Holds the app for as long as the arena lives, and returns it. */
struct lt_app *lt_app_hold_in(struct lt_arena *arena, struct lt_app *app);

/* Closes its components. Call on the host's loop; `host` may be NULL for an app that has never run. */
void lt_app_free(struct lt_app *app, const struct lt_host *host);

/* An unknown name is LT_UNKNOWN_OPERATION, and names the nearest. `error` may be NULL. */
struct lt_task *lt_app_task(const struct lt_app *app, const char *name, struct lt_error *error);

/* The method that a task calls as `label`, or NULL. */
const struct lt_method *lt_app_method(const struct lt_app *app, const char *label);

/* Which components with a label run here. Where it is all zero, they all do. */
struct lt_placement {
    const char *label;                        /* only those of this label are read */
    const struct lt_component_kind *stand_in; /* or each is read as one of this kind, which has others run it */
};

/* Reads components/, whose kinds are those of `kinds`, an array that ends with NULL. */
void lt_components_read(struct lt_reader *reader, struct lt_app *app, const struct lt_component_kind *const *kinds,
                        struct lt_placement placement);

/* Reads tasks/, after the components. */
void lt_tasks_read(struct lt_reader *reader, struct lt_app *app);

/* A file of tasks/ or components/. */
struct lt_app_definition {
    const char *name;
    struct lt_place place;
    const struct lt_node *node; /* NULL when it cannot be read */
};

/* Adds one more component to the app, from settings that are no file of it. */
const struct lt_component *lt_component_read(struct lt_reader *reader, struct lt_app *app,
                                             const struct lt_app_definition *definition,
                                             const struct lt_component_kind *kind);

/* The files of a subfolder that have usable names, in the order of those. */
struct lt_app_definition *lt_definitions_read(struct lt_reader *reader, const char *subfolder, size_t *count);

#endif
