/* Drafts of tasks and components: laid over the folder or a deployed version, and saved into the one or as the next. */
#include "console/workshop.h"

#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/identity.h"
#include "base/log.h"
#include "container/deployment/parts.h"
#include "workflow/inventory.h"

struct workshop {
    struct lt_workshop interface;
    struct lt_membership *membership;
    const struct lt_server *server;
    pthread_mutex_t saving;
};

/* The drafts over one version, or over the folder. */
struct overlay {
    struct workshop *workshop;
    struct lt_drafting *drafting;
    struct lt_arena *arena;
    const char *version; /* NULL for the folder */
    struct lt_loading loading;
    struct lt_inventory inventory; /* of that version, once the drafts load */
    struct lt_text *earlier;       /* each draft's file; without `data` where there is none */
};

static bool read_definition(const char *folder, const char *path, struct lt_text *text, struct lt_error *error)
{
    if (lt_file_read(error->arena, lt_path_join(error->arena, folder, path), LT_PIECE_SIZE, text, error))
        return true;
    *text = (struct lt_text){0};
    return error->kind == LT_NOT_FOUND && lt_fail(error, LT_NOT_FOUND, "the app has no file %s", path);
}

static bool read_file(struct lt_workshop *workshop, struct lt_drafting *drafting)
{
    const char *folder = drafting->served->is_deployed
                             ? drafting->served->folder
                             : LT_CONTAINER(workshop, struct workshop, interface)->server->folder;
    struct lt_draft *file = drafting->drafts;
    if (!read_definition(folder, file->path, &file->text, &drafting->error))
        return false;
    file->revision = lt_revision_of(drafting->error.arena, file->text);
    return true;
}

static bool compare_revisions(struct overlay *overlay)
{
    struct lt_drafting *drafting = overlay->drafting;
    overlay->earlier = LT_NEW_ARRAY(overlay->arena, struct lt_text, drafting->count);
    for (size_t i = 0; i < drafting->count; i++) {
        struct lt_draft *draft = &drafting->drafts[i];
        bool is_there = read_definition(overlay->loading.folder, draft->path, &overlay->earlier[i], &drafting->error);
        if (!is_there && drafting->error.kind != LT_NOT_FOUND)
            return false;
        draft->is_stale =
            !lt_same(draft->revision, is_there ? lt_revision_of(overlay->arena, overlay->earlier[i]) : NULL);
    }
    return true;
}

static void object(struct overlay *overlay, const char *path, const char *message)
{
    struct lt_drafting *drafting = overlay->drafting;
    *LT_PUSH(overlay->arena, drafting->mistakes, drafting->mistake_count) = (struct lt_mistake){{path, 1, 1}, message};
    drafting->is_sound = false;
}

/* The file, or any within that folder, in the nodes' part or else in a label's. */
static struct lt_deployed_file *find_file(const struct overlay *overlay, const char *path, bool has_label)
{
    for (size_t i = 0; i < overlay->inventory.count; i++) {
        struct lt_deployed_file *file = &overlay->inventory.files[i];
        size_t size = strlen(path);
        if (!file->label != has_label && strncmp(file->path, path, size) == 0 &&
            (!size || !file->path[size] || file->path[size] == '/'))
            return file;
    }
    return NULL;
}

static bool has_label(const struct lt_app *app, const char *path)
{
    for (size_t i = 0; i < app->component_count; i++)
        if (app->components[i]->label && lt_text_ends_with(lt_text_of(app->components[i]->place.file), path))
            return true;
    return false;
}

/* What `lather deploy` would have gathered, or refused. */
static bool check_as_version(struct overlay *overlay)
{
    struct lt_drafting *drafting = overlay->drafting;
    if (!lt_inventory_unpack(overlay->version, drafting->app->files, &overlay->inventory, &drafting->error))
        return false;
    const char *suspect = "lather.yaml";
    for (size_t i = 0; i < drafting->count; i++) {
        const char *path = drafting->drafts[i].path;
        suspect = lt_text_starts_with(lt_text_of(path), "components/") ? path : suspect;
        if (find_file(overlay, path, true) || has_label(drafting->app, path))
            object(overlay, path, "a component with a label has its files elsewhere; change it with `lather deploy`");
        if (lt_holds_private_key(drafting->drafts[i].text))
            object(overlay, path, "this holds a private key, which no version may; name it with {file: PATH}");
    }
    const struct lt_value *needed = overlay->loading.files.needed;
    for (size_t i = 0; i < needed->list.count; i++) {
        const char *path = needed->list.items[i]->text.data;
        if (!find_file(overlay, path, false) && !lt_list_has(drafting->served->needed, path))
            object(
                overlay, suspect,
                lt_arena_format(overlay->arena, "the deployed version has no %s; bring it with `lather deploy`", path));
    }
    return true;
}

static void keep_mistakes(struct overlay *overlay)
{
    struct lt_drafting *drafting = overlay->drafting;
    const char *folder = lt_path_join(overlay->arena, overlay->loading.folder, "");
    drafting->mistakes = overlay->loading.mistakes;
    drafting->mistake_count = overlay->loading.mistake_count;
    for (size_t i = 0; !overlay->version && i < drafting->mistake_count; i++)
        if (lt_text_starts_with(lt_text_of(drafting->mistakes[i].place.file), folder))
            drafting->mistakes[i].place.file += strlen(folder);
}

static bool lay_over(struct overlay *overlay)
{
    struct lt_drafting *drafting = overlay->drafting;
    const struct lt_server *server = overlay->workshop->server;
    struct lt_arena *arena = overlay->arena = drafting->error.arena;
    struct lt_value *drafts = lt_record_new(arena);
    for (size_t i = 0; i < drafting->count; i++)
        lt_record_add(arena, drafts, drafting->drafts[i].path,
                      lt_value_text(arena, LT_BYTES, drafting->drafts[i].text));
    struct lt_loading *loading = &overlay->loading;
    *loading = (struct lt_loading){arena, server->folder, .limits = &server->settings.limits, .drafts = drafts,
                                   .keeps_unsound = true};
    if (overlay->version)
        lt_version_load(&overlay->workshop->membership->repository, overlay->version, loading, &drafting->error);
    else
        lt_app_load(loading);
    drafting->app = loading->app ? loading->app : loading->unsound;
    drafting->is_sound = loading->app;
    if (!drafting->app)
        return false;
    keep_mistakes(overlay);
    return compare_revisions(overlay) && (!overlay->version || !loading->app || check_as_version(overlay));
}

static bool check(struct lt_workshop *workshop, struct lt_drafting *drafting)
{
    return lay_over(&(struct overlay){LT_CONTAINER(workshop, struct workshop, interface), drafting,
                                      .version = drafting->served->is_deployed ? drafting->served->version : NULL});
}

static void put_back(const struct overlay *overlay, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct lt_error error = {.arena = overlay->arena};
        const char *path = lt_path_join(overlay->arena, overlay->loading.folder, overlay->drafting->drafts[i].path);
        if (overlay->earlier[i].data ? !lt_file_replace(path, overlay->earlier[i], &error) : unlink(path) != 0)
            lt_log(LT_ERROR, "%s keeps a draft that was saved only in part", path);
    }
}

static bool write_files(const struct overlay *overlay)
{
    struct lt_drafting *drafting = overlay->drafting;
    for (size_t i = 0; i < drafting->count; i++) {
        const char *path = lt_path_join(overlay->arena, overlay->loading.folder, drafting->drafts[i].path);
        if (!lt_folder_create(dirname(lt_arena_string(overlay->arena, path)), 0777, &drafting->error) ||
            !lt_file_replace(path, drafting->drafts[i].text, &drafting->error)) {
            put_back(overlay, i);
            lt_error_recast(&drafting->error, LT_UNAVAILABLE);
            return false;
        }
    }
    return true;
}

static void put_draft(struct overlay *overlay, struct lt_unit *unit, const struct lt_draft *draft, int64_t now)
{
    struct lt_inventory *inventory = &overlay->inventory;
    struct lt_deployed_file *file = find_file(overlay, draft->path, false);
    file = file ? file : LT_PUSH(overlay->arena, inventory->files, inventory->count);
    *file = (struct lt_deployed_file){draft->path};
    if (!draft->text.size)
        return;
    struct lt_piece_action *put = LT_ADD(unit, LT_PIECE_PUT, struct lt_piece_action);
    put->content = draft->text;
    put->digest = *LT_PUSH(overlay->arena, file->pieces, file->piece_count) = lt_digest(overlay->arena, draft->text);
    put->now = now;
}

static bool add_version(struct overlay *overlay)
{
    struct lt_drafting *drafting = overlay->drafting;
    const struct lt_server *server = overlay->workshop->server;
    int64_t now = lt_clock_now(server->environment.clock);
    struct lt_unit *unit = lt_membership_unit(overlay->arena);
    for (size_t i = 0; i < drafting->count; i++)
        put_draft(overlay, unit, &drafting->drafts[i], now);
    if (!lt_inventory_check(&overlay->inventory, &drafting->error))
        return false;
    struct lt_deployment_action *add = LT_ADD(unit, LT_DEPLOYMENT_ADD, struct lt_deployment_action);
    lt_deployment_fill(overlay->arena, add, &overlay->inventory, drafting->author, now);
    add->added.is_drafted = true;
    add->follows = overlay->version;
    drafting->version = add->added.version;
    return lt_membership_run(server->host.store, unit, &drafting->error) ||
           (unit->outcome == LT_REFUSED &&
            lt_fail(&drafting->error, LT_CONFLICT, "another version has just been deployed; try again"));
}

/* Components come first, so that a crash between two files is less likely to leave a task without its callee. */
static int compare_drafts(const void *left, const void *right)
{
    return strcmp(((const struct lt_draft *)left)->path, ((const struct lt_draft *)right)->path);
}

static bool save_alone(struct workshop *workshop, struct lt_drafting *drafting)
{
    struct lt_membership *membership = workshop->membership;
    const struct lt_deployment_action *deployed = lt_choice_read_deployments(membership->store, &drafting->error);
    if (!deployed)
        return false;
    qsort(drafting->drafts, drafting->count, sizeof *drafting->drafts, compare_drafts);
    struct overlay overlay = {workshop, drafting, .version = membership->keeps_to_folder ? NULL : deployed->current};
    if (!lay_over(&overlay))
        return false;
    for (size_t i = 0; i < drafting->count; i++)
        if (drafting->drafts[i].is_stale)
            return lt_fail(&drafting->error, LT_CONFLICT, "%s %s, so nothing was saved", drafting->drafts[i].path,
                           !drafting->drafts[i].revision ? "exists already"
                           : overlay.earlier[i].data     ? "has been changed by someone else"
                                                         : "has been removed by someone else");
    if (!drafting->is_sound)
        return true;
    if (!(overlay.version ? add_version(&overlay) : write_files(&overlay)))
        return false;
    const char *served;
    drafting->problem = lt_membership_await(membership, !overlay.version, overlay.arena, &served);
    drafting->version = overlay.version ? drafting->version : served;
    return true;
}

static bool save(struct lt_workshop *interface, struct lt_drafting *drafting)
{
    struct workshop *workshop = LT_CONTAINER(interface, struct workshop, interface);
    pthread_mutex_lock(&workshop->saving);
    bool is_done = save_alone(workshop, drafting);
    pthread_mutex_unlock(&workshop->saving);
    return is_done;
}

struct lt_workshop *lt_workshop_new(struct lt_arena *arena, const struct lt_server *server)
{
    struct workshop *workshop = LT_NEW(arena, struct workshop);
    *workshop = (struct workshop){
        {server->host.pool, 0, read_file, check, save}, server->membership, server, PTHREAD_MUTEX_INITIALIZER};
    return &workshop->interface;
}
