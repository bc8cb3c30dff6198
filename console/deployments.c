/* Versions of the app. */
#include "base/identity.h"
#include "console/resources.h"
#include "workflow/inventory.h"
#include "workflow/rights.h"

/* A version brings programs, so an app that is open to callers from elsewhere is not thereby open to that. */
bool lt_may_deploy(const struct lt_stub_call *call)
{
    const struct lt_caller *caller = &call->exchange->caller;
    const struct lt_app *app = lt_management_app(call);
    return caller->rights ? lt_caller_is_among(caller, caller->rights->modify)
                          : !app->regime && lt_management_of(call)->node->is_only_local;
}

bool lt_permit_deploying(const struct lt_stub_call *call)
{
    struct lt_exchange *exchange = call->exchange;
    if (exchange->caller.rights)
        return lt_permit(exchange, lt_may_deploy(call), "modify", "the app");
    return lt_may_deploy(call) ||
           lt_fail(&exchange->error, LT_FORBIDDEN,
                   "other machines can reach this server, so only those under `allow.modify` in its lather.yaml may "
                   "deploy");
}

enum lt_move lt_manage_put_piece(struct lt_stub_call *call, const void *request)
{
    const struct xsd__base64Binary *given = &((const struct _management__PutPiece *)request)->content;
    struct lt_text content = {(const char *)given->__ptr, (size_t)given->__size};
    if (!lt_permit_deploying(call))
        return LT_FAULT;
    if (!content.size || content.size > LT_PIECE_SIZE)
        return lt_fault(call->exchange, LT_INVALID_INPUT, "a piece has from 1 to %d bytes", LT_PIECE_SIZE);
    if (lt_holds_private_key(content))
        return lt_fault(call->exchange, LT_INVALID_INPUT, "this holds a private key, which no version may");
    struct lt_unit *unit = lt_stub_unit(call);
    struct lt_piece_action *put = LT_ADD(unit, LT_PIECE_PUT, struct lt_piece_action);
    put->content = lt_text_copy(unit->arena, content);
    put->digest = lt_digest(unit->arena, content);
    put->now = lt_management_now(call);
    return lt_stub_reply(call, &(struct _management__PutPieceResponse){(char *)put->digest});
}

static enum lt_move conclude_deployment(struct lt_stub_call *call, const struct lt_unit *unit)
{
    const struct lt_deployment_action *add = call->state;
    if (unit->outcome != LT_COMMITTED && unit->refused != &add->operation) {
        lt_unit_error(unit, &call->exchange->error);
        return LT_FAULT;
    }
    if (unit->outcome != LT_COMMITTED && !add->missing_count)
        return lt_fault(call->exchange, LT_CONFLICT,
                        "version %s was changed in the console, and this would undo that; copy those changes into the "
                        "folder, and then give --replace",
                        add->current);
    return lt_stub_reply(call, &(struct _management__DeployResponse){
                                   .version = (char *)add->added.version,
                                   .revision = add->missing_count ? NULL : lt_wire_long(unit->arena, add->revision),
                                   .__sizemissing = (int)add->missing_count,
                                   .missing = (char **)add->missing,
                               });
}

void lt_deployment_fill(struct lt_arena *arena, struct lt_deployment_action *add, const struct lt_inventory *inventory,
                        const char *deployer, int64_t now)
{
    add->inventory = lt_inventory_pack(arena, inventory);
    add->added = (struct lt_deployment){lt_version_of(arena, add->inventory), lt_arena_string(arena, deployer), now};
    for (size_t i = 0; i < inventory->count; i++)
        for (size_t j = 0; j < inventory->files[i].piece_count; j++)
            *LT_PUSH(arena, add->pieces, add->piece_count) = (struct lt_piece_use){
                lt_arena_string(arena, inventory->files[i].pieces[j]), inventory->files[i].label != NULL};
}

enum lt_move lt_manage_deploy(struct lt_stub_call *call, const void *request)
{
    const struct _management__Deploy *given = request;
    struct lt_exchange *exchange = call->exchange;
    const struct lt_app *app = lt_management_app(call);
    if (!lt_permit_deploying(call))
        return LT_FAULT;
    if (!lt_same(given->app, app->name))
        return lt_fault(exchange, LT_CONFLICT, "this server serves %s, not %s", app->name,
                        lt_quote(exchange->arena, lt_text_of(given->app)));
    struct lt_inventory inventory = {0};
    for (const struct management__File *file = given->file; inventory.count < (size_t)given->__sizefile; file++)
        *LT_PUSH(exchange->arena, inventory.files, inventory.count) =
            (struct lt_deployed_file){file->path, file->label, file->executable == lt_wire_boolean(true),
                                      (const char **)file->piece, (size_t)file->__sizepiece};
    if (!lt_inventory_check(&inventory, &exchange->error))
        return LT_FAULT;
    struct lt_arena *arena = lt_stub_unit(call)->arena;
    struct lt_deployment_action *add = lt_node_add_change(call, LT_DEPLOYMENT_ADD, sizeof *add);
    add->spares_drafts = !given->replace || *given->replace != lt_wire_boolean(true);
    lt_deployment_fill(arena, add, &inventory, exchange->caller.name, lt_management_now(call));
    return lt_stub_submit(call, lt_management_of(call)->service.store, conclude_deployment);
}

static enum lt_move conclude_rollback(struct lt_stub_call *call, const struct lt_unit *unit)
{
    const struct lt_deployment_action *undo = call->state;
    if (unit->outcome == LT_COMMITTED)
        return lt_stub_reply(call, &(struct _management__RollBackResponse){(char *)undo->current, undo->revision});
    if (undo->current)
        return lt_fault(call->exchange, LT_CONFLICT, "the deployment before version %s is no longer kept",
                        undo->current);
    return lt_fault(call->exchange, LT_CONFLICT, "nothing is deployed, so there is nothing to roll back");
}

enum lt_move lt_manage_roll_back(struct lt_stub_call *call, const void *request)
{
    (void)request;
    if (!lt_permit_deploying(call))
        return LT_FAULT;
    lt_node_add_change(call, LT_DEPLOYMENT_UNDO, sizeof(struct lt_deployment_action));
    return lt_stub_submit(call, lt_management_of(call)->service.store, conclude_rollback);
}

static enum lt_move conclude_versions(struct lt_stub_call *call, const struct lt_unit *unit)
{
    const struct lt_deployment_action *list = call->state;
    struct management__Version *versions = LT_NEW_ARRAY(unit->arena, struct management__Version, list->history_count);
    for (size_t i = 0; i < list->history_count; i++) {
        const struct lt_deployment *found = &list->history[i];
        versions[i] = (struct management__Version){
            .id = (char *)found->version,
            .state = found->is_rolled_back             ? "rolled back"
                     : found->version == list->current ? "current"
                                                       : "earlier",
            .deployed = lt_wire_time(unit->arena, found->time),
            .by = lt_stub_string(unit->arena, found->deployer),
            .drafted = lt_wire_boolean(found->is_drafted),
        };
    }
    return lt_stub_reply(call, &(struct _management__ListVersionsResponse){(int)list->history_count, versions});
}

enum lt_move lt_manage_list_versions(struct lt_stub_call *call, const void *request)
{
    (void)request;
    call->state = LT_ADD(lt_stub_unit(call), LT_DEPLOYMENT_LIST, struct lt_deployment_action);
    return lt_stub_submit(call, lt_management_of(call)->service.store, conclude_versions);
}
