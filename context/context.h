/* Contexts: activities with a lifetime, which hold tags, contents, named entries and participants. This core knows no
 * XML and no protocol. Each function adds operations to a unit of work, so a change commits together with its event and
 * with whatever else is in the unit. The store decides every condition and every right. */
#ifndef LT_CONTEXT_CONTEXT_H
#define LT_CONTEXT_CONTEXT_H

#include "eventing/events.h"
#include "io/pool.h"
#include "message/caller.h"
#include "store/contexts.h"

#define LT_CONTEXT_TYPES "urn:lather:context:1/"

/* Of the contexts that one of our services keeps for a caller. Callers can read those, but not begin or change them. */
#define LT_KEPT_CONTEXT_TYPES LT_CONTEXT_TYPES "kept/"

enum {
    LT_LONGEST_ITEM_NAME = 255, /* and tag, and principal */
    LT_LONGEST_CONTEXT_URI = 2048,
    LT_MOST_CONTEXT_TAGS = 64, /* and readers, and writers */
    LT_LARGEST_CONTEXT_PAGE = 1000,
};

struct lt_contexts;

/* All of it outlives the contexts. */
struct lt_contexts_setup {
    struct lt_store *store;
    struct lt_events *events;
    const struct lt_environment *environment;
    struct lt_loop *loop; /* for upkeep */
    struct lt_pool *pool; /* for searches */
};

/* These three are called from a thread that is no loop's. The contexts live in `arena`. Between the start and the stop,
 * for which the events must be configured, what has expired is removed and announced. */
struct lt_contexts *lt_contexts_new(struct lt_arena *arena, const struct lt_contexts_setup *setup);
void lt_contexts_start(struct lt_contexts *contexts);
void lt_contexts_stop(struct lt_contexts *contexts);

/* For what a node that has left was to expire. From any thread. */
void lt_contexts_look_again(struct lt_contexts *contexts);

const struct lt_contexts_setup *lt_contexts_setup(const struct lt_contexts *contexts);

static inline bool lt_context_is_kept(const struct lt_stored_context *context)
{
    return lt_text_starts_with(lt_text_of(context->type), LT_KEPT_CONTEXT_TYPES);
}

/* Who works on which context, in which unit. */
struct lt_context_use {
    struct lt_contexts *contexts;
    struct lt_unit *unit;
    struct lt_error *error;
    const struct lt_caller *caller; /* it lasts until the unit is done; NULL for the app, which may do everything */
    const char *id;
    const char *name; /* in place of the id, for a context that has one: 1 to 255 of A-Z a-z 0-9 _ - . */
};

/* Each is a list of principals (auth/rights.h), or NULL. */
struct lt_sharing {
    const struct lt_value *readers;
    const struct lt_value *writers;
};

struct lt_new_context {
    const char *type;               /* or NULL */
    const char *host;               /* the caller's, which the limits count where it has no name; NULL for the app */
    int64_t timeout;                /* milliseconds; 0 for the usual */
    const struct lt_value *tags;    /* a list of strings, or NULL */
    const struct lt_value *entries; /* a record, or NULL */
    struct lt_sharing sharing;
    bool is_kept; /* by a service */
};

struct lt_item_change {
    enum lt_item_kind kind;
    const char *name;
    const struct lt_value *value; /* NULL removes the item. Contents are a list of XML values. */
    int64_t lease;                /* milliseconds; 0 for as long as the context */
    int64_t expected;             /* a version; 0 for absent; or LT_ANY_VERSION */
};

/* The rest is called on any loop, and copies what it is given. A function returns NULL, with the unit unchanged, for
 * what is wrong whatever the store holds. Otherwise the action has its results once the unit is done; submit that, for
 * the sake of its `committed` hooks. */

/* The use's id, if it has one, is the parent's. The new id is `given.id` at once, for other operations of the unit. */
const struct lt_context_action *lt_context_begin(const struct lt_context_use *use,
                                                 const struct lt_new_context *context);

const struct lt_context_action *lt_context_complete(const struct lt_context_use *use);
const struct lt_context_action *lt_context_set_timeout(const struct lt_context_use *use, int64_t timeout);
const struct lt_context_action *lt_context_set_tags(const struct lt_context_use *use, const struct lt_value *tags);
const struct lt_context_action *lt_context_share(const struct lt_context_use *use, struct lt_sharing sharing);
const struct lt_context_action *lt_context_change(const struct lt_context_use *use,
                                                  const struct lt_item_change *change);

/* Of a kept context: moves its position from `expected` to `given.position`, which the caller may still raise, and puts
 * its end off until `expires_at`. There is no event. */
struct lt_context_action *lt_context_advance(const struct lt_context_use *use, int64_t expected, int64_t expires_at);

/* All but the participants. */
const struct lt_context_action *lt_context_read(const struct lt_context_use *use);

/* The item of that name; or with NULL, up to `most` of those after `after`, which may be NULL too. */
const struct lt_context_action *lt_context_read_items(const struct lt_context_use *use, enum lt_item_kind kind,
                                                      const char *name, const char *after, size_t most);

/* Whether the action took effect, now that its unit is done. If not, sets the error. */
bool lt_context_succeeded(const struct lt_unit *unit, const struct lt_context_action *action, struct lt_error *error);

/* A record of id, type, parent, version, expires and participants; and of the items that were read: tags and contents,
 * which are lists, and the record entries. It shares nothing with `context`. */
struct lt_value *lt_context_value(struct lt_arena *arena, const struct lt_stored_context *context);

struct lt_sharing lt_context_sharing(struct lt_arena *arena, const struct lt_stored_context *context);

/* A search of the active contexts, oldest first. It starts zeroed, and lives inside whatever it is about until `done`
 * is called: exactly once, later, on `loop`. What it points to lasts until then. */
struct lt_context_search {
    struct lt_loop *loop;
    const struct lt_caller *caller;
    struct lt_context_list filter; /* from `is_of_named` to `after` */
    size_t most;
    /* Runs on the pool for each context that passes the filter, and says whether it counts as found. The context is
     * gone afterwards. Setting the error ends the search. */
    bool (*offer)(struct lt_context_search *search, const struct lt_stored_context *context);
    void (*done)(struct lt_context_search *search);
    struct lt_error *error;

    size_t found;
    int64_t next; /* the `after` of a search that goes on from here; 0 at the end */

    /* Its own. */
    struct lt_contexts *contexts;
    struct lt_unit *unit;
    struct lt_work work;
    int rounds;
    int64_t bytes;
};

void lt_contexts_search(struct lt_contexts *contexts, struct lt_context_search *search);

#endif
