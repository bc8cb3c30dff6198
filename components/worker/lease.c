/* What a worker does with its lease. Each request reads the call's tuple, and then settles it under that lease. */
#include "base/convert.h"
#include "base/pack.h"
#include "components/worker/service.h"
#include "workflow/app.h"
#include "workflow/gate.h"
#include "workflow/rights.h"

struct settling {
    struct lt_worker_request *request;
    enum lt_settlement settlement;
    struct lt_receipt receipt;
    const struct lt_value *outputs; /* with LT_CONFIRM, one of these two */
    const struct lt_value *fault;
    enum lt_effect effect;
};

static void tell_of_loss(struct settling *settling, const char *loss)
{
    struct lt_worker_request *request = settling->request;
    request->loss = loss;
    lt_exchange_resume(request->exchange, settling->settlement == LT_EXTEND
                                              ? request->answer(request)
                                              : lt_fault(request->exchange, LT_CONFLICT, "%s; take other work", loss));
}

static void tell_of_failure(struct lt_exchange *exchange, const struct lt_unit *unit)
{
    lt_unit_error(unit, &exchange->error);
    lt_exchange_resume(exchange, LT_FAULT);
}

static void settled(struct lt_unit *unit)
{
    struct settling *settling = unit->owner;
    struct lt_worker_request *request = settling->request;
    if (unit->outcome == LT_COMMITTED)
        lt_exchange_resume(request->exchange, request->answer(request));
    else if (unit->outcome == LT_REFUSED)
        tell_of_loss(settling, "the lease has ended");
    else
        tell_of_failure(request->exchange, unit);
    lt_unit_free(unit);
}

/* A job of another version may declare other outputs than the app that is served, so then its call decides alone. */
static bool check_outputs(struct settling *settling)
{
    const struct lt_worker_request *request = settling->request;
    struct lt_exchange *exchange = request->exchange;
    const struct lt_app *app = lt_jobs_app(request->workers->jobs, exchange->loop);
    if (!lt_same(app->version, request->offer.version))
        return true;
    struct lt_conversion conversion = {exchange->arena, &exchange->error, app->environment.limits};
    const struct lt_value *converted;
    if (lt_convert(&conversion, lt_app_method(app, request->offer.label)->outputs, settling->outputs, NULL, &converted))
        return true;
    lt_error_locate(&exchange->error, "the outputs do not fit %s", request->offer.label);
    return false;
}

static bool add_answer(struct settling *settling, struct lt_unit *unit)
{
    const struct lt_worker_request *request = settling->request;
    struct lt_offer answer = request->offer;
    answer.inputs = NULL;
    answer.outputs = settling->outputs;
    answer.fault = settling->fault;
    answer.effect = settling->effect;
    return (!settling->outputs || check_outputs(settling)) &&
           lt_offer_write(request->workers->host->space, unit, &answer, 0, &request->exchange->error);
}

static void settle(struct settling *settling, const struct lt_stored_tuple *tuple)
{
    struct lt_worker_request *request = settling->request;
    struct lt_exchange *exchange = request->exchange;
    const struct lt_host *host = request->workers->host;
    request->offer = lt_offer_read(exchange->arena, lt_unpack(exchange->arena, tuple->fields));
    struct lt_text label = lt_text_of(request->offer.label);
    const char *component = lt_text_copy(exchange->arena, lt_text_split(&label, '.')).data;
    if (!lt_permit_working(exchange, lt_jobs_app(request->workers->jobs, exchange->loop), component)) {
        lt_exchange_resume(exchange, LT_FAULT);
        return;
    }
    lt_attendance_note(request->workers->attendance, exchange, request->offer.worker,
                       lt_offer_queue(exchange->arena, &request->offer), LT_WORKER_WORKS,
                       settling->settlement == LT_EXTEND ? request->offer.lease : 0);
    struct lt_unit *unit = lt_unit_take(&exchange->unit);
    lt_space_settle(host->space, unit, settling->receipt, settling->settlement, request->offer.lease);
    if (settling->settlement != LT_CONFIRM || add_answer(settling, unit)) {
        lt_store_submit(host->store, unit, exchange->loop, settled, settling);
        return;
    }
    lt_unit_free(unit);
    lt_exchange_resume(exchange, LT_FAULT);
}

static void inspected(struct lt_unit *unit)
{
    struct settling *settling = unit->owner;
    const struct lt_stored_tuple *tuple = ((const struct lt_named_tuple *)unit->first)->found;
    if (unit->outcome != LT_COMMITTED)
        tell_of_failure(settling->request->exchange, unit);
    else if (!tuple)
        tell_of_loss(settling, "the call is over: it was cancelled, timed out or has its answer");
    else if (tuple->id != settling->receipt.id || tuple->lease.token != settling->receipt.token)
        tell_of_loss(settling, "the lease has ended");
    else
        settle(settling, tuple);
    lt_unit_free(unit);
}

static enum lt_move inspect(struct settling given)
{
    struct lt_exchange *exchange = given.request->exchange;
    struct settling *settling = LT_NEW(exchange->arena, struct settling);
    *settling = given;
    struct lt_text key = lt_text_of(given.request->lease);
    struct lt_text receipt = lt_text_copy(exchange->arena, lt_text_split(&key, LT_LEASE_SEPARATOR));
    if (!lt_receipt_parse(receipt.data, &settling->receipt, &exchange->error)) {
        lt_error_locate(&exchange->error, "lease");
        return LT_FAULT;
    }
    struct lt_unit *unit = lt_unit_new();
    lt_offer_reach(unit, LT_TUPLE_FIND, lt_text_copy(unit->arena, key).data);
    lt_store_submit(given.request->workers->host->store, unit, exchange->loop, inspected, settling);
    return LT_SUSPEND;
}

enum lt_move lt_worker_heartbeat(struct lt_worker_request *request)
{
    return inspect((struct settling){request, LT_EXTEND});
}

enum lt_move lt_worker_release(struct lt_worker_request *request)
{
    return inspect((struct settling){request, LT_RELEASE});
}

enum lt_move lt_worker_complete(struct lt_worker_request *request, const struct lt_value *outputs)
{
    return inspect((struct settling){request, LT_CONFIRM, .outputs = outputs});
}

enum lt_move lt_worker_fail(struct lt_worker_request *request, const struct lt_value *fault)
{
    const char *outcome = lt_record_string(fault, "outcome");
    for (enum lt_effect effect = LT_REJECTED; effect <= LT_OUTCOME_UNKNOWN; effect++)
        if (!outcome || lt_same(outcome, lt_effect_name(effect)))
            return inspect((struct settling){request, LT_CONFIRM, .fault = fault, .effect = effect});
    return lt_fault(request->exchange, LT_INVALID_INPUT, "outcome: expected rejected, not_sent or unknown, found %s",
                    lt_quote(request->exchange->arena, lt_text_of(outcome)));
}
