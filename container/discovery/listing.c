/* This node's entries in the registry: itself, its SOAP services and its app's topics. They are leased, so those of a
 * node that dies go by themselves. */
#include "base/form.h"
#include "base/identity.h"
#include "base/log.h"
#include "container/routes.h"

enum {
    RENEWALS_PER_LEASE = 3,
    NAME_DIGITS = 12,
};

struct entry {
    const char *name;
    struct lt_new_context context;
};

struct lt_listing {
    struct lt_arena *arena;
    struct lt_contexts *contexts;
    struct lt_quay quay;
    struct lt_porter porter;
    const char *root;
    const char *node; /* short, and fit for a name */
    int64_t lease;
    struct entry *entries;
    size_t count;
};

static void add_tag(struct lt_arena *arena, struct lt_value *tags, const char *key, const char *text)
{
    const char *tag = lt_arena_format(arena, "%s:%s", key, text);
    if (strlen(tag) <= LT_LONGEST_ITEM_NAME)
        lt_list_add(arena, tags, lt_value_string(arena, tag));
}

/* `what` is the service's path or the topic's pattern, and NULL for the node. */
static void add_entry(struct lt_listing *listing, const char *kind, const char *what, const char *endpoint,
                      const char *wsdl)
{
    struct lt_arena *arena = listing->arena;
    struct lt_value *tags = lt_list_new(arena);
    struct lt_value *entries = lt_record_new(arena);
    add_tag(arena, tags, "lather", kind);
    add_tag(arena, tags, "app", listing->quay.app->name);
    add_tag(arena, tags, "node", listing->node);
    if (what)
        add_tag(arena, tags, kind, what);
    lt_record_add_string(arena, entries, "endpoint", endpoint);
    lt_record_add_string(arena, entries, "wsdl", wsdl);
    *LT_PUSH(arena, listing->entries, listing->count) = (struct entry){
        lt_arena_format(arena, "lather.%s.%s%s%.*s", kind, listing->node, what ? "." : "", NAME_DIGITS,
                        what ? lt_digest(arena, lt_text_of(what)) : ""),
        {LT_CONTEXT_TYPES "service", NULL, listing->lease, tags, entries},
    };
}

static void add_entries(struct lt_listing *listing, const struct lt_routes *routes)
{
    struct lt_arena *arena = listing->arena;
    const struct lt_channels *channels = &listing->quay.app->channels;
    const struct lt_value *paths = lt_routes_soap_paths(routes, listing->quay.app, arena);
    add_entry(listing, "node", NULL, listing->root, NULL);
    for (size_t i = 0; i < paths->list.count; i++) {
        const char *path = paths->list.items[i]->text.data;
        add_entry(listing, "service", path, lt_arena_format(arena, "%s%s", listing->root, path),
                  lt_arena_format(arena, "%s%s?wsdl", listing->root, path));
    }
    for (size_t i = 0; i < channels->count; i++) {
        struct lt_buffer url = {0};
        lt_buffer_format(&url, "%s" LT_EVENTS_PATH, listing->root);
        for (struct lt_text rest = lt_text_of(channels->items[i].pattern); rest.size;) {
            lt_buffer_add_byte(&url, '/');
            lt_percent_encode(&url, lt_text_split(&rest, '/'));
        }
        add_entry(listing, "topic", channels->items[i].pattern, lt_buffer_finish(&url, arena).data,
                  lt_arena_format(arena, "%s" LT_EVENTS_PATH "?wsdl", listing->root));
    }
}

static bool commit_entries(const struct lt_listing *listing, bool removes, struct lt_error *error)
{
    struct lt_unit *unit = lt_unit_new();
    const struct lt_context_action **actions =
        LT_NEW_ARRAY(unit->arena, const struct lt_context_action *, listing->count);
    bool is_well = true;
    for (size_t i = 0; is_well && i < listing->count; i++) {
        struct lt_context_use use = {listing->contexts, unit, error, .name = listing->entries[i].name};
        actions[i] = removes ? lt_context_complete(&use) : lt_context_begin(&use, &listing->entries[i].context);
        is_well = actions[i] != NULL;
    }
    if (is_well && !lt_quay_commit(&listing->quay, unit, error)) {
        is_well = false;
        for (size_t i = 0; i < listing->count; i++)
            if (unit->refused == &actions[i]->operation)
                lt_context_succeeded(unit, actions[i], error);
    }
    lt_unit_free(unit);
    return is_well;
}

static void renew(struct lt_porter *porter)
{
    const struct lt_listing *listing = LT_CONTAINER(porter, struct lt_listing, porter);
    for (bool was_well = true; lt_porter_rest(porter, listing->lease / RENEWALS_PER_LEASE);) {
        struct lt_error error = {lt_arena_new()};
        bool is_well = commit_entries(listing, false, &error);
        if (was_well && !is_well)
            lt_log(LT_WARNING, "this node's entries in the registry are not renewed: %s", error.reason);
        was_well = is_well;
        lt_arena_free(error.arena);
    }
}

struct lt_listing *lt_listing_start(const struct lt_server *server, const struct lt_app *app, int64_t lease,
                                    struct lt_error *error)
{
    struct lt_arena *arena = lt_arena_new();
    struct lt_listing *listing = LT_NEW(arena, struct lt_listing);
    const char *host = lt_machine_name(arena);
    const char *digest = lt_digest(arena, lt_text_of(lt_arena_format(arena, "%s %s", host, server->address)));
    *listing = (struct lt_listing){
        .arena = arena,
        .contexts = server->context_service.contexts,
        .quay = {.store = server->host.store, .loop = server->loops[0], .app = app},
        .root = lt_server_own_root(server, arena, host),
        .node = lt_arena_copy(arena, digest, NAME_DIGITS),
        .lease = lease,
    };
    add_entries(listing, server->routes);
    if (commit_entries(listing, false, error) && lt_porter_start(&listing->porter, &listing->quay, renew, error))
        return listing;
    lt_arena_free(arena);
    return NULL;
}

void lt_listing_stop(struct lt_listing *listing)
{
    if (!listing)
        return;
    lt_porter_end(&listing->porter);
    commit_entries(listing, true, &(struct lt_error){listing->arena});
    lt_arena_free(listing->arena);
}
