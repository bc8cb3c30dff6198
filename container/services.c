/* Reads the contracts in an app's services/, and gives each its policy. */
#include "container/routes.h"
#include "services/backend.h"

/* Only `security:` is enforced. */
static void warn_of_empty_promise(struct lt_reader *reader, const struct lt_service *service)
{
    const unsigned guards = LT_TERM_USERNAME | LT_TERM_SIGNED_REQUEST | LT_TERM_ENCRYPTED_REQUEST;
    if (service->policy && service->policy->requirements)
        return;
    for (size_t i = 0; i < service->contract->operation_count; i++) {
        const struct lt_contract_operation *operation = &service->contract->operations[i];
        const struct lt_backend *backend = lt_service_backend(service, operation);
        if (backend && lt_backend_task(backend) && operation->offer.count &&
            operation->offer.alternatives[0].asked & guards) {
            lt_warning(reader, service->place,
                       "the WSDL's policy asks callers for WS-Security, and nothing checks that: lather.yaml requires "
                       "no `security` of this service");
            return;
        }
    }
}

void lt_services_read(struct lt_reader *reader, const struct lt_node *manifest, struct lt_app *app,
                      const struct lt_settings *settings)
{
    size_t count;
    const struct lt_app_definition *definitions = lt_definitions_read(reader, "services", &count);
    for (size_t i = 0; i < count; i++) {
        struct lt_service *service = lt_service_add(app, definitions[i].name, definitions[i].place);
        service->policy = lt_policy_of(&app->policies, service->name);
        service->json_policy = lt_app_policy(app, service->json_name, service->name);
        service->reliable =
            lt_reliable_terms_read(reader, lt_node_get(manifest, "reliable"), &settings->reliable, service->name);
        if (definitions[i].node)
            lt_service_read(reader, definitions[i].node, service, LT_RESERVED_NAMES);
        if (service->contract)
            warn_of_empty_promise(reader, service);
    }
}
