#include "container/load.h"

#include <libxml/uri.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/config/types.h"
#include "base/file.h"
#include "base/pack.h"
#include "base/real_path.h"
#include "components/kinds.h"
#include "container/routes.h"
#include "workflow/inventory.h"
#include "workflow/schedule/schedule.h"
#include "workflow/service/headers.h"
#include "workflow/service/tasks.h"

#define APP_KEYS                                                                                  \
    "name namespace description types namespaces headers topics schedules tls users allow audit " \
    "log_format message_log network discovery " LT_SETTINGS_KEYS

static bool has_file(const struct lt_files *files, const char *path)
{
    if (files->stored)
        return lt_record_get(files->stored, path);
    return access(lt_path_join(files->arena, files->folder, path), F_OK) == 0;
}

static const struct lt_node *read_manifest(struct lt_reader *reader)
{
    const char *path = has_file(&reader->files, "lather.yaml") ? "lather.yaml" : "lather.yml";
    if (has_file(&reader->files, path))
        return lt_read_document(reader, path);
    lt_mistake(reader, (struct lt_place){lt_path_join(reader->arena, reader->files.folder, "lather.yaml"), 1, 1},
               "there is no such file, so this is no app; `lather init` makes one");
    return NULL;
}

bool lt_is_absolute_uri(const char *text)
{
    xmlURI *uri = xmlParseURI(text);
    bool is_absolute = uri && uri->scheme;
    xmlFreeURI(uri);
    return is_absolute;
}

static void read_identity(struct lt_reader *reader, const struct lt_node *node, struct lt_app *app)
{
    const struct lt_node *name = node ? lt_read_required(reader, node, "name") : NULL;
    const struct lt_node *ns = lt_node_get(node, "namespace");
    app->name = lt_read_string(reader, name, "app");
    if (name && xmlValidateNCName((const xmlChar *)app->name, 0) != 0)
        lt_mistake(reader, name->place, "name: use letters, digits, _ and -, and begin with a letter");
    app->ns = lt_read_string(reader, ns, lt_arena_format(reader->arena, "urn:lather:app:%s", app->name));
    if (ns && !lt_is_absolute_uri(app->ns))
        lt_mistake(reader, ns->place, "namespace: expected an absolute URI, such as urn:example:billing");
    app->description = lt_read_string(reader, lt_node_get(node, "description"), NULL);
}

static const struct lt_value *read_namespaces(struct lt_reader *reader, const struct lt_node *node)
{
    if (!lt_read_mapping(reader, node))
        return NULL;
    struct lt_value *namespaces = lt_record_new(reader->arena);
    for (size_t i = 0; i < node->count; i++)
        lt_record_add(reader->arena, namespaces, node->children[i]->key->text.data,
                      lt_value_string(reader->arena, lt_read_string(reader, node->children[i], "")));
    return namespaces;
}

/* Each after a space, and with `ending`. Settings name them before they can be read. */
static const char *service_names(struct lt_reader *reader, const char *ending)
{
    struct lt_buffer names = {0};
    const struct lt_value *paths =
        lt_files_list(&reader->files, "services", &(struct lt_error){.arena = reader->arena});
    for (size_t i = 0; paths && i < paths->list.count; i++) {
        const char *file = strrchr(paths->list.items[i]->text.data, '/') + 1;
        lt_buffer_format(&names, " %.*s%s", (int)(strrchr(file, '.') - file), file, ending);
    }
    return lt_buffer_finish(&names, reader->arena).data;
}

static void read_sources(struct lt_reader *reader, struct lt_device_plans *devices)
{
    size_t count;
    const struct lt_app_definition *sources = lt_definitions_read(reader, "sources", &count);
    for (size_t i = 0; i < count; i++)
        if (sources[i].node)
            lt_source_read(reader, sources[i].name, sources[i].node, devices);
}

static void read_tls(struct lt_reader *reader, const struct lt_node *node, struct lt_loading *loading)
{
    loading->tls = lt_tls_context_read(reader, lt_node_get(node, "tls"));
    lt_arena_on_free(loading->arena, lt_tls_context_let_go, loading->tls);
    loading->delivery_tls = lt_tls_client_read(reader, lt_node_get(lt_node_get(node, "callbacks"), "tls"));
}

static void read_app(struct lt_reader *reader, struct lt_app *app, struct lt_loading *loading)
{
    const struct lt_node *node = read_manifest(reader);
    if (node)
        lt_read_keys(reader, node, APP_KEYS);
    struct lt_settings *settings = LT_NEW(reader->arena, struct lt_settings);
    const char *services = service_names(reader, "");
    if (loading->label)
        settings->limits = lt_limits_read(reader, lt_node_get(node, "limits"));
    else
        *settings = lt_settings_read(reader, node, services);
    loading->settings = loading->label ? *settings : lt_settings_copy(loading->arena, settings);
    app->environment = (struct lt_environment){&lt_system_clock, loading->limits ? loading->limits : &settings->limits,
                                               read_namespaces(reader, lt_node_get(node, "namespaces"))};
    /* Without the app's types, every use of one would be reported too. */
    if (!node)
        return;
    read_identity(reader, node, app);
    int log_format = lt_read_choice(reader, lt_node_get(node, "log_format"), "text json", 0);
    loading->log_format = log_format ? LT_LOG_JSON : LT_LOG_TEXT;
    lt_read_named_types(reader, lt_node_get(node, "types"));
    app->types = reader->types;
    if (loading->label) {
        lt_components_read(reader, app, lt_component_kinds, (struct lt_placement){loading->label});
        return;
    }
    app->channels = lt_channels_read(reader, lt_node_get(node, "topics"), app->ns);
    lt_components_read(reader, app, lt_component_kinds,
                       (struct lt_placement){.stand_in = loading->home ? &lt_worker_kind : NULL});
    lt_tasks_read(reader, app);
    if (!loading->stored.size && !loading->is_for_jobs) {
        const char *guarded =
            lt_arena_format(reader->arena, LT_SERVICE_NAMES "%s%s", services, service_names(reader, "-json"));
        app->policies = lt_policies_read(reader, lt_node_get(node, "security"), guarded);
        lt_services_read(reader, node, app, settings);
        loading->delivery_policy =
            lt_delivery_policy_read(reader, lt_node_get(lt_node_get(node, "callbacks"), "security"));
        lt_delivery_key_check(reader, node, loading->delivery_policy);
        app->regime = lt_regime_read(reader, node, app, loading->delivery_policy);
        app->header_tasks = lt_header_tasks_read(reader, lt_node_get(node, "headers"), app);
        lt_schedules_read(reader, lt_node_get(node, "schedules"), app);
        read_sources(reader, &loading->devices);
        loading->brokers.network = lt_network_plan_read(reader, lt_node_get(node, "network"));
        lt_bridge_plans_read(reader, app, &loading->brokers);
        loading->discovery = lt_discovery_plan_read(reader, lt_node_get(node, "discovery"), app);
        read_tls(reader, node, loading);
        loading->log_rules = lt_message_log_read(reader, lt_node_get(node, "message_log"), app);
        lt_arena_on_free(loading->arena, lt_log_rules_let_go, loading->log_rules);
    }
    lt_tasks_describe(reader, app);
}

static int compare_mistakes(const void *left, const void *right)
{
    const struct lt_mistake *one = left;
    const struct lt_mistake *other = right;
    int order = strcmp(one->place.file, other->place.file);
    order = order ? order : one->place.line - other->place.line;
    order = order ? order : one->place.column - other->place.column;
    return order ? order : strcmp(one->message, other->message);
}

void lt_loading_keep_mistakes(struct lt_loading *loading, struct lt_reader *reader)
{
    if (reader->mistake_count)
        qsort(reader->mistakes, reader->mistake_count, sizeof *reader->mistakes, compare_mistakes);
    for (size_t i = 0; i < reader->mistake_count; i++) {
        struct lt_mistake mistake = reader->mistakes[i];
        if (i && compare_mistakes(&mistake, &reader->mistakes[i - 1]) == 0)
            continue;
        mistake.place.file = lt_arena_string(loading->arena, mistake.place.file);
        mistake.message = lt_arena_string(loading->arena, mistake.message);
        *LT_PUSH(loading->arena, loading->mistakes, loading->mistake_count) = mistake;
    }
}

void lt_app_load(struct lt_loading *loading)
{
    struct lt_arena *arena = lt_arena_new();
    struct lt_app *app = LT_NEW(arena, struct lt_app);
    app->arena = arena;
    const char *whole_path = lt_real_path(arena, loading->folder);
    app->folder = whole_path ? whole_path : lt_arena_string(arena, loading->folder);
    struct lt_reader reader = {
        .arena = arena,
        .files = {arena, lt_arena_string(arena, loading->folder), .read = lt_record_new(arena)},
        .environment = &app->environment,
    };
    if (loading->home) {
        reader.files.home = lt_arena_string(arena, loading->home);
        reader.files.needed = lt_list_new(arena);
        reader.files.kept_back = lt_list_new(arena);
    }
    if (loading->stored.size) {
        const struct lt_value *stored = lt_unpack(arena, loading->stored);
        reader.files.stored = stored ? stored : &lt_empty_record;
    }
    if (loading->drafts) {
        const struct lt_value *drafts = lt_value_copy(arena, loading->drafts);
        for (size_t i = 0; i < drafts->record.count; i++)
            lt_record_add(arena, reader.files.read, drafts->record.members[i].name, drafts->record.members[i].value);
    }
    read_app(&reader, app, loading);
    lt_loading_keep_mistakes(loading, &reader);
    if (lt_reader_has_failed(&reader)) {
        if (loading->keeps_unsound)
            loading->unsound = app;
        else
            lt_app_free(app, NULL);
        return;
    }
    app->files = loading->stored.size ? lt_text_copy(arena, loading->stored) : lt_pack(arena, reader.files.read);
    app->version = lt_version_of(arena, app->files);
    loading->files = reader.files;
    loading->app = app;
}

static void free_app(void *app)
{
    lt_app_free(app, NULL);
}

void lt_app_free_with(struct lt_arena *arena, struct lt_app *app)
{
    lt_arena_on_free(arena, free_app, app);
}

bool lt_loading_check(const struct lt_loading *loading, struct lt_error *error)
{
    for (size_t i = loading->mistake_count; !loading->app && i--;)
        if (!loading->mistakes[i].is_warning)
            lt_error_set(error, LT_INTERNAL, "%s", lt_mistake_text(error->arena, &loading->mistakes[i]));
    return loading->app != NULL;
}

const char *lt_mistake_text(struct lt_arena *arena, const struct lt_mistake *mistake)
{
    return lt_arena_format(arena, "%s:%d:%d: %s%s", mistake->place.file, mistake->place.line, mistake->place.column,
                           mistake->is_warning ? "warning: " : "", mistake->message);
}
