/* The app of `lather mock`: one service, which the mock serves, and nothing else. */
#include "base/form.h"
#include "base/pack.h"
#include "container/routes.h"
#include "services/documents.h"

/* `{mock: true}`, or `{mock: ...}` with what the file has. NULL after a mistake. */
static const struct lt_node *read_replies(struct lt_reader *reader, const char *path)
{
    const struct lt_node truth = {LT_NODE_SCALAR, {"--replies", 1, 1}, .text = LT_TEXT("true"), .is_plain = true};
    const struct lt_node *replies = path ? lt_read_document(reader, path) : &truth;
    return replies ? lt_backend_node(reader->arena, "mock", replies) : NULL;
}

static void add_path(struct lt_service *service, const char *path)
{
    if (lt_service_path_is_free(path, LT_MOCK_RESERVED_NAMES) && !lt_service_at(service->app, path))
        *LT_PUSH(service->app->arena, service->paths, service->path_count) = path;
}

/* So a client needs only another host. */
static void add_paths_of_ports(struct lt_service *service)
{
    struct lt_arena *arena = service->app->arena;
    for (size_t i = 0; i < service->contract->port_count; i++) {
        const char *address = service->contract->ports[i].address;
        const char *host = address ? strstr(address, "://") : NULL;
        const char *path = host ? strchr(host + strlen("://"), '/') : NULL;
        if (path)
            add_path(service, lt_percent_decode(arena, (struct lt_text){path, strcspn(path, "?#")}, false).data);
    }
}

void lt_mock_load(struct lt_loading *loading, const struct lt_contract *contract,
                  const struct lt_loaded_documents *documents, const char *replies)
{
    struct lt_value *files = lt_record_new(loading->arena);
    lt_record_add(loading->arena, files, "lather.yaml",
                  lt_value_text(loading->arena, LT_BYTES, LT_TEXT("name: mock\n")));
    loading->folder = ".";
    loading->stored = lt_pack(loading->arena, files);
    lt_app_load(loading);
    struct lt_app *app = loading->app;
    struct lt_reader reader = {app->arena, {app->arena, ".", .read = lt_record_new(app->arena)}, &app->environment};
    struct lt_service *service = lt_service_add(app, "mock", (struct lt_place){"mock", 1, 1});
    service->reliable = loading->settings.reliable.usual;
    service->contract = contract;
    add_path(service, "/");
    add_paths_of_ports(service);
    lt_service_prepare_documents(&reader, service, documents);
    const struct lt_node *node = read_replies(&reader, replies);
    if (node)
        lt_service_read_backends(&reader, node, service);
    lt_loading_keep_mistakes(loading, &reader);
    if (!lt_reader_has_failed(&reader))
        return;
    lt_app_free(app, NULL);
    loading->app = NULL;
}
