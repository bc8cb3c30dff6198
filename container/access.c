/* Who may call what: how an app says it, and which policy a route gets. */
#include "container/routes.h"
#include "eventing/rights.h"
#include "services/service.h"
#include "workflow/authenticator.h"
#include "workflow/service/headers.h"

static bool has_allow(const struct lt_app *app)
{
    for (size_t i = 0; i < app->task_count; i++)
        if (app->tasks[i]->allow.execute || app->tasks[i]->allow.modify)
            return true;
    for (size_t i = 0; i < app->component_count; i++)
        if (app->components[i]->executors || app->components[i]->modifiers)
            return true;
    for (size_t i = 0; i < app->service_count; i++)
        if (app->services[i]->executors)
            return true;
    return false;
}

static bool has_own_policy(const struct lt_policies *policies, const char *name)
{
    for (size_t i = 0; i < policies->service_count; i++)
        if (lt_same(policies->services[i].service, name))
            return true;
    return false;
}

static unsigned requirements_of(const struct lt_policy *policy)
{
    return policy ? policy->requirements : 0;
}

/* Where neither the app's policy nor that of the tasks is plainly the stricter, either choice opens a way round one. */
static void check_ways_to_tasks(struct lt_reader *reader, const struct lt_node *security,
                                const struct lt_policies *policies)
{
    const struct lt_node *node = lt_node_get(lt_node_get(security, "services"), "tasks");
    unsigned usual = requirements_of(policies->usual);
    unsigned of_tasks = requirements_of(lt_policy_of(policies, "tasks"));
    bool differs_in_trust = usual & of_tasks & LT_REQUIRE_SIGNATURE && lt_node_get(node, "trust");
    bool is_unclear = differs_in_trust || (usual & ~of_tasks && of_tasks & ~usual);
    if (is_unclear && !(has_own_policy(policies, "jobs") && has_own_policy(policies, "management")))
        lt_mistake(reader, node->key->place,
                   "tasks: `jobs` and `management` run tasks too, and this policy is neither stricter nor laxer than "
                   "the app's; name both under `services`");
}

static void add_trusted(STACK_OF(X509) * *all, STACK_OF(X509) * trusted)
{
    if (trusted && !*all)
        *all = lt_allocated(sk_X509_new_null());
    for (int i = 0; trusted && i < sk_X509_num(trusted); i++)
        sk_X509_push(*all, sk_X509_value(trusted, i));
}

/* Callers' names are the same on every route, so all that any route trusts counts. */
static struct lt_users read_users(struct lt_reader *reader, const struct lt_node *manifest, const struct lt_app *app)
{
    const struct lt_policies *policies = &app->policies;
    STACK_OF(X509) *trusted = NULL;
    add_trusted(&trusted, lt_keyring_read(reader, lt_node_get(manifest, "tls")).trusted);
    add_trusted(&trusted, policies->usual ? policies->usual->keyring.trusted : NULL);
    for (size_t i = 0; i < policies->service_count; i++)
        add_trusted(&trusted, policies->services[i].policy ? policies->services[i].policy->keyring.trusted : NULL);
    struct lt_users users = lt_users_read(reader, lt_node_get(manifest, "users"), app->folder, trusted);
    if (trusted)
        sk_X509_free(trusted);
    return users;
}

const struct lt_regime *lt_regime_read(struct lt_reader *reader, const struct lt_node *manifest, struct lt_app *app,
                                       const struct lt_policy *of_deliveries)
{
    const struct lt_node *users = lt_node_get(manifest, "users");
    const struct lt_node *allow = lt_node_get(manifest, "allow");
    const struct lt_node *audit = lt_node_get(manifest, "audit");
    if (!app->policies.usual && !users && !allow && !audit && !has_allow(app))
        return NULL;
    struct lt_regime *regime = LT_NEW(reader->arena, struct lt_regime);
    *regime = (struct lt_regime){read_users(reader, manifest, app), lt_rights_read(reader, allow),
                                 lt_read_boolean(reader, audit, true)};
    regime->rights.roster = lt_users_file_roster(regime->users.file);
    regime->delivery_key = of_deliveries ? of_deliveries->keyring.key : NULL;
    app->channels.rights = &regime->rights;
    check_ways_to_tasks(reader, lt_node_get(manifest, "security"), &app->policies);
    lt_topic_rules_check(reader, lt_node_get(allow, "topics"));
    if (lt_node_get(users, "task"))
        *LT_PUSH(reader->arena, regime->users.others, regime->users.other_count) =
            lt_task_authenticator_read(reader, lt_node_get(users, "task"), app);
    return regime;
}

/* /jobs and /management run tasks too, so neither is a way round what the tasks demand; nor are streams a way
 * round what events demand. */
static const struct lt_policy *policy_of(const struct lt_policies *policies, const char *service)
{
    if (lt_same(service, "streams") && !has_own_policy(policies, service))
        service = "events";
    const struct lt_policy *policy = lt_policy_of(policies, service);
    const struct lt_policy *of_tasks = lt_policy_of(policies, "tasks");
    bool runs_tasks = lt_same(service, "jobs") || lt_same(service, "management");
    bool is_laxer = requirements_of(of_tasks) & ~requirements_of(policy);
    return runs_tasks && is_laxer && !has_own_policy(policies, service) ? of_tasks : policy;
}

const struct lt_policy *lt_route_policy(const void *server, struct lt_exchange *exchange, const char *service)
{
    return policy_of(&lt_jobs_app(((const struct lt_server *)server)->jobs, exchange->loop)->policies, service);
}

const struct lt_policy *lt_app_policy(const struct lt_app *app, const char *name, const char *service)
{
    return policy_of(&app->policies, has_own_policy(&app->policies, name) ? name : service);
}

void lt_route_guard(const struct lt_server *server, struct lt_exchange *exchange, const char *name, const char *service)
{
    struct lt_app *app = lt_jobs_app(server->jobs, exchange->loop);
    if (service)
        lt_header_tasks_lend(app, exchange);
    service = has_own_policy(&app->policies, name) ? name : service;
    if (!app->regime || !service)
        return;
    exchange->policy = policy_of(&app->policies, service);
    exchange->regime = app->regime;
    lt_app_hold_in(exchange->arena, app);
}
