/* What the runner's files share. All of it belongs to the runner's loop. */
#ifndef LT_COMPONENTS_WORKER_RUNNER_PARTS_H
#define LT_COMPONENTS_WORKER_RUNNER_PARTS_H

#include <semaphore.h>

#include "base/link.h"
#include "client/http/call.h"
#include "components/worker/runner/runner.h"

/* A line to the server, with one request on it at a time. It starts zeroed. */
struct lt_runner_inquiry {
    struct lt_http_call http;
    struct lt_arena *arena; /* of the request under way, or NULL */
    void (*done)(struct lt_runner_inquiry *inquiry);
    struct lt_timer refusal; /* tells of a request that could not start */
    int64_t pause;
    struct lt_exchange *exchange; /* of a request within the server */

    /* These last while `done` runs. */
    int status;                   /* 0 when no reply came */
    const struct lt_value *reply; /* NULL on failure */
    const char *reason;           /* of a failure */
};

/* Takes one component's work, while it has a free instance; or one label's, until a call has to wait. */
struct lt_lane {
    struct lt_runner *runner;
    const char *name;                     /* that it asks for */
    const char *label;                    /* or NULL */
    const struct lt_component *component; /* of a label: that of its last call, which is only compared */
    int64_t instances;                    /* of that */
    bool is_loading;                      /* the version of its last call */
    struct lt_runner_inquiry inquiry;
    struct lt_timer timer;
    int64_t running;
    bool is_connected;  /* its last poll succeeded */
    bool was_connected; /* so the server knows the component, or did */
    bool is_closed;
};

struct lt_runner {
    struct lt_runner_setup setup;
    struct lt_host host;
    struct lt_lane *lanes;
    size_t lane_count;
    size_t open_lanes;
    struct lt_arena *arena;
    struct lt_link parts;
    atomic_int_fast64_t busy;
    size_t exchanges; /* under way within the server */
    int64_t stop_time;
    bool is_paused;
    struct lt_link errands;
    struct lt_timer patience;
    bool is_stopping;
    bool is_halting;
    bool has_given_up;
    sem_t stopped;
};

/* Posts `body` to /workers/OPERATION. `done` comes later, unless the inquiry is dropped, and may free the inquiry. */
void lt_inquire(struct lt_runner *runner, struct lt_runner_inquiry *inquiry, const char *operation,
                const struct lt_value *body, int64_t timeout, void (*done)(struct lt_runner_inquiry *inquiry));
void lt_runner_inquiry_drop(struct lt_runner_inquiry *inquiry);

/* How long to wait after a failure. It grows until the inquiry's owner clears `pause`. */
int64_t lt_runner_inquiry_back_off(struct lt_runner_inquiry *inquiry);

/* Carries out what a take gave, and then calls lt_lane_errand_ended(), never before it returns. False, with nothing
 * started, for what is not work. */
bool lt_errand_start(struct lt_lane *lane, const struct lt_value *work);
void lt_errands_halt(struct lt_runner *runner);
size_t lt_errands_count(struct lt_runner *runner, const struct lt_component *component);
void lt_lane_errand_ended(struct lt_lane *lane);
void lt_lane_go_on(struct lt_lane *lane);
void lt_runner_stop_if_idle(struct lt_runner *runner);

/* Lives inside whatever it is about. */
struct lt_part_request {
    struct lt_link link;
    /* `app` is to be held by whoever keeps it; or NULL, and then `reason` lasts until this returns. */
    void (*done)(struct lt_part_request *request, struct lt_app *app, const char *reason);
};

/* versions.c. Finds the components of a label in a deployed version. `done` may be called before this returns. */
void lt_parts_request(struct lt_runner *runner, const char *version, const char *label,
                      struct lt_part_request *request);

/* Frees those that have not been used for a while; with `all`, every one. */
void lt_parts_sweep(struct lt_runner *runner, bool all);

#endif
