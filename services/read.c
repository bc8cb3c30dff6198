/* Reads services/NAME.yaml. */
#include "services/backend.h"
#include "services/documents.h"

#define SERVICE_KEYS "wsdl port path description allow operations"
#define EXPECTED_BACKEND "expected the name of a task, or such as {mock: true}"

/* `own` may be empty. */
static void check_keys(struct lt_reader *reader, const struct lt_node *node, const char *own)
{
    struct lt_buffer keys = {0};
    lt_buffer_add_string(&keys, own);
    for (const struct lt_backend_kind *const *kind = lt_backend_kinds; *kind; kind++) {
        lt_buffer_format(&keys, "%s%s", keys.size ? " " : "", (*kind)->key);
        if ((*kind)->other_keys && lt_node_get(node, (*kind)->key))
            lt_buffer_format(&keys, " %s", (*kind)->other_keys);
    }
    lt_read_keys(reader, node, lt_buffer_finish(&keys, reader->arena).data);
}

static bool is_turned_off(const struct lt_node *node)
{
    return node->kind == LT_NODE_SCALAR && lt_text_is_any_case(node->text, "false");
}

/* NULL where the mapping names none. */
static const struct lt_backend *read_backend(struct lt_reader *reader, const struct lt_node *node,
                                             struct lt_service *service, const struct lt_contract_operation *operation)
{
    struct lt_backend *backend = NULL;
    for (const struct lt_backend_kind *const *kind = lt_backend_kinds; *kind; kind++) {
        const struct lt_node *given = lt_node_get(node, (*kind)->key);
        if (!given || is_turned_off(given))
            continue;
        if (backend) {
            lt_mistake(reader, given->key->place, "`%s` serves %s already; give only one of them", backend->kind->key,
                       operation ? "this operation" : "the rest");
            continue;
        }
        backend = LT_NEW(reader->arena, struct lt_backend);
        *backend = (struct lt_backend){*kind, (*kind)->read(reader, node, service, operation)};
        *LT_PUSH(reader->arena, service->backends, service->backend_count) = backend;
    }
    return backend;
}

const struct lt_node *lt_backend_node(struct lt_arena *arena, const char *key, const struct lt_node *value)
{
    struct lt_node *mapping = LT_NEW(arena, struct lt_node);
    struct lt_node *name = LT_NEW(arena, struct lt_node);
    struct lt_node *child = LT_NEW(arena, struct lt_node);
    *mapping = (struct lt_node){LT_NODE_MAPPING, value->place, value->key};
    *name = (struct lt_node){LT_NODE_SCALAR, value->place, .text = lt_text_of(key)};
    *child = *value;
    child->key = name;
    *LT_PUSH(arena, mapping->children, mapping->count) = child;
    return mapping;
}

static void read_operation(struct lt_reader *reader, const struct lt_node *given, struct lt_service *service)
{
    const struct lt_contract *contract = service->contract;
    const char *name = given->key->text.data;
    struct lt_error error = {.arena = reader->arena};
    if (!lt_contract_find(contract, name, NULL, &error)) {
        lt_mistake(reader, given->key->place, "%s", error.reason);
        return;
    }
    if (lt_node_is_null(given)) {
        lt_mistake(reader, given->key->place, "%s: " EXPECTED_BACKEND, name);
        return;
    }
    const struct lt_node *node = given->kind == LT_NODE_SCALAR ? lt_backend_node(reader->arena, "task", given) : given;
    if (!lt_read_mapping(reader, node))
        return;
    size_t earlier_mistakes = reader->mistake_count;
    check_keys(reader, node, "");
    for (size_t i = 0; i < contract->operation_count; i++) {
        if (!lt_same(contract->operations[i].name, name) || contract->operations[i].obstacle)
            continue;
        service->named[i] = read_backend(reader, node, service, &contract->operations[i]);
        if (!service->named[i] && reader->mistake_count == earlier_mistakes)
            lt_mistake(reader, node->place, "%s: " EXPECTED_BACKEND, name);
    }
}

void lt_service_read_backends(struct lt_reader *reader, const struct lt_node *node, struct lt_service *service)
{
    const struct lt_node *operations = lt_node_get(node, "operations");
    service->named = LT_NEW_ARRAY(reader->arena, const struct lt_backend *, service->contract->operation_count);
    bool has_operations = lt_read_mapping(reader, operations) && operations->count;
    for (size_t i = 0; has_operations && i < operations->count; i++)
        read_operation(reader, operations->children[i], service);
    service->rest = read_backend(reader, node, service, NULL);
    if (!has_operations && !service->rest)
        lt_mistake(reader, node->place, "nothing serves this contract; add `operations`, or such as `mock: true`");
}

static void read_contract(struct lt_reader *reader, const struct lt_node *node, struct lt_service *service)
{
    struct lt_loaded_documents documents = {lt_arena_new()};
    service->contract = lt_contract_load_noting(reader, lt_read_required(reader, node, "wsdl"), NULL, &documents);
    service->contract = lt_contract_read_port(reader, lt_node_get(node, "port"), service->contract);
    if (service->contract)
        lt_service_prepare_documents(reader, service, &documents);
    lt_arena_free(documents.arena);
}

struct lt_service *lt_service_add(struct lt_app *app, const char *name, struct lt_place place)
{
    struct lt_service *service = LT_NEW(app->arena, struct lt_service);
    *service = (struct lt_service){app, name, place, .json_name = lt_arena_format(app->arena, "%s-json", name)};
    return *LT_PUSH(app->arena, app->services, app->service_count) = service;
}

void lt_service_read(struct lt_reader *reader, const struct lt_node *node, struct lt_service *service,
                     const char *reserved)
{
    check_keys(reader, node, SERVICE_KEYS);
    service->description = lt_read_string(reader, lt_node_get(node, "description"), NULL);
    const struct lt_node *allow = lt_node_get(node, "allow");
    service->executors = lt_allow_read(reader, allow).execute;
    if (lt_node_get(allow, "modify"))
        lt_mistake(reader, lt_node_get(allow, "modify")->key->place, "modify: only tasks and components have this");
    read_contract(reader, node, service);
    lt_service_read_paths(reader, lt_node_get(node, "path"), service, reserved);
    if (service->contract)
        lt_service_read_backends(reader, node, service);
}

const struct lt_backend *lt_service_backend(const struct lt_service *service,
                                            const struct lt_contract_operation *operation)
{
    const struct lt_backend *named = service->named[operation - service->contract->operations];
    return named ? named : service->rest;
}
