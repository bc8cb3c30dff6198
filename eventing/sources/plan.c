#include "eventing/sources/plan.h"

#include "base/identity.h"
#include "base/pack.h"
#include "client/http/proxy.h"

static struct lt_text copy_text(struct lt_arena *arena, struct lt_text text)
{
    return lt_text_copy(arena, text.size ? text : LT_TEXT(""));
}

struct lt_device_plan lt_device_plan_copy(struct lt_arena *arena, const struct lt_device_plan *plan)
{
    struct lt_device_plan copy = *plan;
    copy.name = lt_arena_string(arena, plan->name);
    copy.url = lt_arena_string(arena, plan->url);
    copy.access = lt_access_copy(arena, &plan->access);
    copy.policy = lt_policy_copy(arena, plan->policy);
    copy.fields = lt_value_copy(arena, plan->fields);
    copy.blocks = copy_text(arena, plan->blocks);
    copy.filter = copy_text(arena, plan->filter);
    copy.sink_url = lt_arena_string(arena, plan->sink_url);
    copy.topic = lt_arena_string(arena, plan->topic);
    copy.split = lt_arena_string(arena, plan->split);
    return copy;
}

static struct lt_value *list_of(struct lt_arena *arena, const char *const *strings, size_t count)
{
    struct lt_value *list = lt_list_new(arena);
    for (size_t i = 0; i < count; i++)
        lt_list_add(arena, list, lt_value_string(arena, strings[i] ? strings[i] : ""));
    return list;
}

const char *lt_device_plan_terms(struct lt_arena *arena, const struct lt_device_plan *plan)
{
    const char *strings[] = {plan->protocol->name, plan->soap->name, plan->url,  plan->blocks.data,
                             plan->filter.data,    plan->sink_url,   plan->split};
    struct lt_value *terms = list_of(arena, strings, LT_COUNT(strings));
    lt_list_add(arena, terms, lt_value_long(arena, plan->delivery));
    return lt_digest(arena, lt_pack(arena, terms));
}

static const struct lt_value *settings_of(struct lt_arena *arena, const struct lt_device_plan *plan)
{
    const struct lt_access *access = &plan->access;
    const char *strings[] = {lt_device_plan_terms(arena, plan),
                             plan->topic,
                             access->user,
                             access->password,
                             access->token_url,
                             access->tls.trust.data,
                             access->tls.certificates.data};
    int64_t numbers[] = {access->login, access->has_secret_in_body, plan->lease, plan->check,
                         plan->timeout, plan->only_changes};
    struct lt_value *settings = list_of(arena, strings, LT_COUNT(strings));
    for (size_t i = 0; i < LT_COUNT(numbers); i++)
        lt_list_add(arena, settings, lt_value_long(arena, numbers[i]));
    lt_list_add(arena, settings, access->token_parameters);
    lt_list_add(arena, settings, plan->fields);
    lt_list_add(arena, settings, lt_proxy_describe(arena, access->proxy));
    return settings;
}

bool lt_device_plan_equal(const struct lt_device_plan *left, const struct lt_device_plan *right)
{
    /* Its keys may have been renewed, and a new plan with the same terms keeps the subscription. */
    if (left->policy || right->policy)
        return false;
    struct lt_arena *arena = lt_arena_new();
    bool is_equal = lt_value_identical(settings_of(arena, left), settings_of(arena, right));
    lt_arena_free(arena);
    return is_equal;
}
