/* What operators set of components: a stop, and instances. The store has the settings, by name, and they hold for every
 * version of the app on every node. */
#ifndef LT_WORKFLOW_STEERING_H
#define LT_WORKFLOW_STEERING_H

#include "store/catalog.h"
#include "workflow/jobs.h"

struct lt_component_status {
    struct lt_component_setting setting;
    const struct lt_component *component; /* NULL for one that has left the app, and has kept a setting */
    int64_t running;                      /* these three are of this node, and of all versions together */
    int64_t waiting;
    bool is_paused;
};

/* It lives inside whatever it is about until `done` is called, on `loop`. */
struct lt_steering {
    struct lt_arena *arena; /* for the results; nobody else may use it meanwhile */
    struct lt_loop *loop;
    const struct lt_app *app;          /* which the owner holds */
    struct lt_component_change change; /* without a name, nothing is changed */
    void (*done)(struct lt_steering *steering);

    struct lt_component_status *found; /* in the order of their names, unless `error` is set */
    size_t count;
    struct lt_error error;

    /* Its own. */
    struct lt_jobs *jobs;
    struct lt_letter letter;
};

/* Commits the change and puts it in force on this node, and then finds how all components stand. */
void lt_jobs_steer(struct lt_jobs *jobs, struct lt_steering *steering);

/* Reads the settings again, as another node may have changed them. From any thread. */
void lt_jobs_hear_of_steering(struct lt_jobs *jobs);

#endif
