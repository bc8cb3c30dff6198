/* What the files behind container/deployment/node.h share. */
#ifndef LT_CONTAINER_DEPLOYMENT_PARTS_H
#define LT_CONTAINER_DEPLOYMENT_PARTS_H

#include "container/deployment/unpack.h"
#include "container/server.h"

struct lt_membership {
    struct lt_arena *arena;
    struct lt_local_node node;
    struct lt_server *server;
    struct lt_store *store;
    struct lt_repository repository;
    const char *app_name;    /* which only the folder can change */
    const char *served_path; /* of the file with the version that was served last */
    const struct lt_value *labels;
    struct lt_runner *runner; /* of a node with labels */
    struct lt_endpoint workers;
    struct lt_arena *said;      /* holds the report's version and problem */
    const char *awaits_restart; /* what the app that is served asks in vain, or NULL */
    bool has_stayed;            /* with what it served, as another app did not load */
    bool keeps_to_folder;
    bool is_behind;   /* the store could not be reached */
    bool must_reload; /* once it can */

    /* Of lt_membership_await(), under the node's lock. */
    pthread_cond_t followed;
    int64_t asked;
    int64_t answered;
    bool is_asked_to_reload;
    bool has_missed; /* the store, when it last answered */
    bool has_stopped;
};

/* node.c. The unit is freed with the arena. */
struct lt_unit *lt_membership_unit(struct lt_arena *arena);
bool lt_membership_run(struct lt_store *store, struct lt_unit *unit, struct lt_error *error);

/* From a thread of the pool: has the node follow the store, or reload, and waits for that. Returns why it does not
 * serve what it should, or NULL. That and the version that it serves are copied into `arena`. */
const char *lt_membership_await(struct lt_membership *membership, bool reloads, struct lt_arena *arena,
                                const char **version);

/* choice.c. NULL on failure. */
const struct lt_deployment_action *lt_choice_read_deployments(struct lt_store *store, struct lt_error *error);

/* As lt_membership_new() says of `loading`. */
bool lt_choice_make_first(struct lt_membership *membership, const struct lt_entrances *entrances,
                          struct lt_loading *loading, struct lt_error *error);

/* Switches where that is due. False where the store was away, so that it is to be tried again. */
bool lt_choice_follow(struct lt_membership *membership, struct lt_error *error);

/* Writes down what is served, for a start at which the current version does not load. */
void lt_choice_note(const struct lt_membership *membership, struct lt_arena *scratch);

#endif
