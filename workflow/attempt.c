#include "workflow/attempt.h"

#include "base/convert.h"
#include "base/log_format.h"
#include "base/quantity.h"
#include "workflow/discretion.h"

const char *lt_effect_name(enum lt_effect effect)
{
    return effect == LT_NOT_SENT ? "not_sent" : effect == LT_OUTCOME_UNKNOWN ? "unknown" : "rejected";
}

int64_t lt_call_timeout(const struct lt_call *call)
{
    return lt_attempt_of(call)->timeout;
}

bool lt_call_is_cancelled(const struct lt_call *call)
{
    return atomic_load(&lt_attempt_of(call)->is_cancelled);
}

bool lt_call_is_withdrawn(const struct lt_call *call)
{
    int wish = atomic_load(&lt_attempt_of(call)->wish);
    return wish == LT_WITHDRAW || wish == LT_HALT;
}

const struct lt_value *lt_call_secrets(const struct lt_call *call)
{
    struct lt_value *secrets = lt_list_new(call->arena);
    lt_secrets_collect(call->arena, secrets, call->method->inputs, call->inputs);
    lt_secrets_collect(call->arena, secrets, call->method->outputs, call->outputs);
    lt_secrets_collect(call->arena, secrets, NULL, lt_attempt_of(call)->secrets);
    return secrets;
}

const char *lt_call_mask(const struct lt_call *call, const char *text)
{
    return lt_secrets_mask_text(call->arena, lt_call_secrets(call), text);
}

static void work_on_pool(struct lt_work *work)
{
    struct lt_attempt *attempt = LT_CONTAINER(work, struct lt_attempt, work);
    attempt->on_pool(&attempt->call);
}

static void finish_after_pool(struct lt_work *work)
{
    lt_call_finish(&LT_CONTAINER(work, struct lt_attempt, work)->call);
}

void lt_call_on_pool(struct lt_call *call, void (*work)(struct lt_call *call))
{
    struct lt_attempt *attempt = lt_attempt_of(call);
    attempt->on_pool = work;
    attempt->work = (struct lt_work){work_on_pool, finish_after_pool, call->host->loop};
    lt_pool_submit(call->host->pool, &attempt->work);
}

static void check_outputs(struct lt_call *call)
{
    struct lt_conversion conversion = {call->arena, &call->error, call->method->component->environment->limits};
    const struct lt_value *outputs = call->outputs ? call->outputs : &lt_empty_record;
    if (lt_convert(&conversion, call->method->outputs, outputs, NULL, &outputs)) {
        call->outputs = outputs;
        return;
    }
    lt_error_locate(&call->error, "its outputs do not fit");
    lt_error_recast(&call->error, LT_INVALID_OUTPUT);
    /* The peer did not say no. A local kind has set what its call may have done. */
    if (call->method->component->kind->is_remote)
        call->effect = LT_OUTCOME_UNKNOWN;
}

/* A reliable call's trouble, such as a certificate that is not trusted, is the cause of its timeout and no guess. */
static void explain_reliable_timeout(struct lt_call *call, int64_t timeout)
{
    lt_error_set(&call->error, LT_TIMEOUT, "%s%sno answer came within its timeout, %s%s",
                 call->hold_up ? call->hold_up : "", call->hold_up ? "; " : "", lt_duration_text(call->arena, timeout),
                 call->effect == LT_NOT_SENT
                     ? ""
                     : "; the message is kept, and may still be sent, also with another job's call");
}

void lt_attempt_explain_cancellation(struct lt_attempt *attempt)
{
    struct lt_call *call = &attempt->call;
    const char *cause = call->error.cause;
    if (attempt->has_timed_out && call->method->rejoins)
        explain_reliable_timeout(call, attempt->timeout);
    else if (attempt->has_timed_out)
        lt_error_set(&call->error, LT_TIMEOUT, "no answer came within its timeout, %s%s%s",
                     lt_duration_text(call->arena, attempt->timeout), call->hold_up ? "; " : "",
                     call->hold_up ? call->hold_up : "");
    else
        lt_error_set(&call->error, LT_CANCELLED, "the call was cancelled");
    call->error.cause = cause;
    if (call->effect != LT_NOT_SENT)
        call->effect = LT_OUTCOME_UNKNOWN;
}

static void log_failure(struct lt_call *call)
{
    call->error.reason = lt_call_mask(call, call->error.reason);
    if (call->error.kind != LT_CANCELLED)
        lt_log_traced(call->trace, LT_WARNING, "%s failed in step %s: %s%s%s", call->method->label, call->key,
                      call->error.reason, call->error.cause ? "; " : "",
                      call->error.cause ? lt_call_mask(call, call->error.cause) : "");
}

void lt_attempt_conclude(struct lt_attempt *attempt)
{
    struct lt_call *call = &attempt->call;
    if (!call->error.kind)
        check_outputs(call);
    else if (attempt->is_cancelled)
        lt_attempt_explain_cancellation(attempt);
    if (call->error.kind)
        log_failure(call);
}
