/* The store's operations on what belongs to the app as a whole: its versions, named numbers such as the time at which
 * a schedule last fired, what operators have set of its components, and the nonces that callers have used. */
#ifndef LT_STORE_CATALOG_H
#define LT_STORE_CATALOG_H

#include "store/store.h"

/* LT_VERSION_PUT keeps `files` unless the version is there already, and removes old ones that were never deployed and
 * that nothing needs. LT_VERSION_GET is refused when it is not there. */
struct lt_version_action {
    struct lt_operation operation;
    const char *version;
    struct lt_text files;
};

/* LT_MARK_GET sets `value`, to 0 for a mark that is not set, which takes no room. LT_MARK_MOVE is refused unless the
 * mark is at `expected`. */
struct lt_mark_action {
    struct lt_operation operation;
    const char *name;
    int64_t expected;
    int64_t value;
};

/* Where it is all zero but the name, it takes no room. */
struct lt_component_setting {
    const char *name;
    bool is_stopped;
    int64_t instances; /* 0 leaves them to the component's file */
};

/* LT_COMPONENT_STOP stores `is_stopped`, and LT_COMPONENT_SIZE `instances`. */
struct lt_component_change {
    struct lt_operation operation;
    struct lt_component_setting setting;
};

/* LT_COMPONENT_LIST finds all the settings, in the order of their names. */
struct lt_component_list {
    struct lt_operation operation;
    struct lt_component_setting *settings;
    size_t count;
};

/* LT_NONCE_USE remembers a digest, and is refused when it is remembered already. It also forgets a few that expired
 * before `purge_before`: more than it adds, so that the expired ones dwindle. */
struct lt_nonce_use {
    struct lt_operation operation;
    struct lt_text digest;
    int64_t expires_at;
    int64_t purge_before;
};

/* LT_BLOB_LIST finds the names of blobs (base/blob.h) in what the store may still have to read. Some may be repeats, or
 * only look like names. */
struct lt_blob_list {
    struct lt_operation operation;
    bool lets_go; /* in a shared store, of the blobs that this node has retired */

    struct lt_text *names;
    size_t count;
    struct lt_text *abandoned; /* those of them that are now for its depot to remove */
    size_t abandoned_count;
};

#endif
