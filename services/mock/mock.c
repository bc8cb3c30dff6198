/* `mock`: answers by the first rule whose condition holds, or else with example values. */
#include "services/mock/rules.h"

/* It lives in its exchange's arena. */
struct answer {
    struct lt_service_call *call;
    const struct lt_mock_rule *rule; /* or NULL */
    const struct lt_value *value;
    const struct lt_value *reason; /* or NULL */
    struct lt_timer timer;
};

static struct lt_mock_rules rules_for(const struct lt_service_call *call)
{
    const struct lt_mock *mock = call->backend->settings;
    for (size_t i = 0; i < mock->count; i++)
        if (mock->operations[i].operation == call->operation)
            return mock->operations[i];
    return (struct lt_mock_rules){call->operation};
}

/* A condition on a field that the request leaves out is unknown, and does not hold. */
static bool choose(struct answer *answer, const struct lt_mock_rules *rules, const struct lt_evaluation *evaluation)
{
    for (size_t i = 0; i < rules->count && !answer->rule; i++) {
        const struct lt_value *truth = lt_value_boolean(true);
        if (rules->rules[i].condition && !lt_formula_evaluate(rules->rules[i].condition, evaluation, &truth))
            return false;
        if (truth && truth->kind == LT_BOOLEAN && truth->boolean)
            answer->rule = &rules->rules[i];
    }
    return true;
}

static bool compute(struct answer *answer, const struct lt_value *request)
{
    const struct lt_service_call *call = answer->call;
    struct lt_arena *arena = call->exchange->arena;
    struct lt_value *whole = lt_record_new(arena);
    lt_record_add(arena, whole, LT_KEY_BODY, request);
    struct lt_scope scope = {&(struct lt_scope){.variables = whole},
                             request->kind == LT_RECORD ? request : &lt_empty_record};
    struct lt_evaluation evaluation = {&call->service->app->environment, &scope, arena, &call->exchange->error};
    struct lt_mock_rules rules = rules_for(call);
    if (rules.count)
        lt_arena_set_budget(arena, lt_arena_held(arena) + (size_t)call->limits->job_memory);
    if (!choose(answer, &rules, &evaluation))
        return false;
    const struct lt_mock_rule *rule = answer->rule;
    if (rule && rule->reason &&
        !lt_formula_evaluate_as(rule->reason, lt_type_builtin(LT_TYPE_STRING), &evaluation, &answer->reason))
        return false;
    if (rule && rule->code ? !rule->fault : call->operation->is_one_way)
        return true;
    answer->value = lt_mock_answer(&rules, rule, &evaluation);
    return answer->value != NULL;
}

static enum lt_move give(const struct answer *answer)
{
    const struct lt_mock_rule *rule = answer->rule;
    if (!rule || !rule->code)
        return lt_service_reply(answer->call, answer->value);
    const char *reason = answer->reason ? answer->reason->text.data : rule->fault ? rule->fault->name : rule->code;
    return lt_service_fail(answer->call, rule->code, reason, answer->value);
}

static void give_late(struct lt_timer *timer)
{
    struct answer *answer = LT_CONTAINER(timer, struct answer, timer);
    lt_exchange_resume(answer->call->exchange, give(answer));
}

static void cut_delay(void *waiter, enum lt_interruption why)
{
    (void)why;
    struct answer *answer = waiter;
    lt_timer_start(answer->call->exchange->loop, &answer->timer, 0, give_late);
}

static enum lt_move serve(struct lt_service_call *call)
{
    struct lt_exchange *exchange = call->exchange;
    const struct lt_value *request = lt_service_request(call);
    if (!request)
        return LT_FAULT;
    struct answer *answer = LT_NEW(exchange->arena, struct answer);
    answer->call = call;
    if (!compute(answer, request)) {
        lt_error_locate(&exchange->error, "the mock has no answer for %s", call->operation->name);
        lt_error_recast(&exchange->error, LT_INVALID_OUTPUT);
        return LT_FAULT;
    }
    if (!answer->rule || !answer->rule->delay)
        return give(answer);
    lt_exchange_release_input(exchange);
    lt_timer_start(exchange->loop, &answer->timer, answer->rule->delay, give_late);
    exchange->interrupt = cut_delay;
    exchange->waiter = answer;
    return LT_SUSPEND;
}

/* A client that is set up for the real service sends its credentials. Where there is a policy, that judges them. */
static bool understands(const void *settings, const struct lt_exchange *exchange, struct lt_name block)
{
    (void)settings, (void)exchange;
    return lt_same(block.local, "Security") && block.ns && strstr(block.ns, "secext");
}

const struct lt_backend_kind lt_mock_backend = {.key = "mock",
                                                .takes_values = true,
                                                .takes_blobs = true,
                                                .read = lt_mock_read,
                                                .understands = understands,
                                                .serve = serve};
