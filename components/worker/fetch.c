/* Hands a worker what it needs of a deployed version. */
#include "components/worker/service.h"
#include "store/catalog.h"
#include "store/repository.h"
#include "workflow/inventory.h"
#include "workflow/rights.h"

/* A version that was served from a folder is its files themselves, and is not for workers. */
static void fetched(struct lt_unit *unit)
{
    struct lt_exchange *exchange = unit->owner;
    struct lt_arena *arena = exchange->arena;
    bool is_piece = unit->first->kind == LT_PIECE_GET;
    struct lt_text content = is_piece ? ((const struct lt_piece_action *)unit->first)->content
                                      : ((const struct lt_version_action *)unit->first)->files;
    if (unit->outcome == LT_FAILED) {
        lt_unit_error(unit, &exchange->error);
    } else if (unit->outcome == LT_REFUSED || (!is_piece && !lt_is_inventory(unit->arena, content))) {
        lt_error_set(&exchange->error, LT_NOT_FOUND, "nothing of that name is deployed for workers");
    } else {
        struct lt_value *reply = lt_record_new(arena);
        lt_record_add(arena, reply, "content", lt_value_text(arena, LT_BYTES, lt_text_copy(arena, content)));
        exchange->out.value = reply;
    }
    lt_unit_free(unit);
    lt_exchange_resume(exchange, exchange->error.kind ? LT_FAULT : LT_NEXT);
}

enum lt_move lt_worker_fetch(struct lt_worker_request *request, const struct lt_value *given)
{
    struct lt_exchange *exchange = request->exchange;
    const char *version = lt_record_string(given, "version");
    const char *digest = lt_record_string(given, "piece");
    if (!lt_permit_working(exchange, lt_jobs_app(request->workers->jobs, exchange->loop), "a label"))
        return LT_FAULT;
    if (!version == !digest)
        return lt_fault(exchange, LT_INVALID_INPUT, "give either `version` or `piece`");
    struct lt_unit *unit = lt_unit_new();
    if (version) {
        LT_ADD(unit, LT_VERSION_GET, struct lt_version_action)->version = version;
    } else {
        struct lt_piece_action *get = LT_ADD(unit, LT_PIECE_GET, struct lt_piece_action);
        get->digest = digest;
        get->is_for_worker = true;
    }
    lt_store_submit(request->workers->host->store, unit, exchange->loop, fetched, exchange);
    return LT_SUSPEND;
}
