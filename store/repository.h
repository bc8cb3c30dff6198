/* The store's operations on deployment: the pieces of deployed files, the history of deployments, and what each node
 * says of itself. */
#ifndef LT_STORE_REPOSITORY_H
#define LT_STORE_REPOSITORY_H

#include "store/store.h"

enum {
    LT_KEPT_DEPLOYMENTS = 20
};

/* LT_PIECE_PUT keeps `content` for a day, unless very many newer ones come, and for as long as a version has it.
 * LT_PIECE_GET is refused where it is not there. */
struct lt_piece_action {
    struct lt_operation operation;
    const char *digest;
    struct lt_text content;
    int64_t now;
    bool is_for_worker; /* who gets only the pieces of components that have a label */
};

struct lt_piece_use {
    const char *digest;
    bool is_placed;
};

struct lt_deployment {
    const char *version;
    const char *deployer; /* or NULL */
    int64_t time;
    bool is_rolled_back;
    bool is_drafted; /* it was made of drafts and the version before it, so no folder has it */
};

/* Each of these sets `current` and `revision`.
 *
 *   LT_DEPLOYMENT_ADD    stores a version and makes it the current one. Refused, with `missing` set, where the store
 *                        lacks pieces of it.
 *   LT_DEPLOYMENT_UNDO   rolls the current one back. Refused where there is none, or the one before it is forgotten.
 *   LT_DEPLOYMENT_LIST   sets `history`, the newest first. */
struct lt_deployment_action {
    struct lt_operation operation;
    struct lt_deployment added;
    struct lt_text inventory;
    struct lt_piece_use *pieces;
    size_t piece_count;
    const char *follows; /* or NULL; the addition is refused unless this version is the current one */
    bool spares_drafts;  /* it is refused, with nothing missing, where another is current that is drafted */

    const char *current; /* NULL while each node serves its folder */
    int64_t revision;    /* rises with each deployment and rollback */
    const char **missing;
    size_t missing_count;
    struct lt_deployment *history;
    size_t history_count;
};

struct lt_node_report {
    const char *name;
    const char *url;
    const char *labels; /* with commas */
    const char *version;
    const char *problem; /* with the current version; or NULL */
    int64_t revision;    /* that it has dealt with */
    int64_t running;     /* jobs and placed calls, while it drains; -1 until it has counted them */
    bool is_deployed;    /* its version, and not read from its folder */
    bool is_draining;
    const char *app; /* its name */
};

/*   LT_NODE_REPORT  keeps this node's `report`, but for `is_draining`, which it reads.
 *   LT_NODE_DRAIN   sets `is_draining` of the nodes that have that name, and is refused where none has.
 *   LT_NODE_LIST    finds the reports of the nodes that are alive, by name. */
struct lt_node_action {
    struct lt_operation operation;
    struct lt_node_report report;
    struct lt_node_report *nodes;
    size_t count;
};

#endif
