/* Where a service is served: SOAP at each of its paths, and JSON one level below those, and below its name. */
#include "services/service.h"

#include "workflow/app.h"

static bool is_reserved(const char *reserved, struct lt_text name)
{
    for (struct lt_text rest = lt_text_of(reserved); rest.size;)
        if (lt_text_equal(lt_text_split(&rest, ' '), name))
            return true;
    return false;
}

static struct lt_text without_last_slash(const char *path)
{
    struct lt_text text = lt_text_of(path);
    return (struct lt_text){path, text.size - lt_text_ends_with(text, "/")};
}

static bool has_path(const struct lt_service *service, struct lt_text path)
{
    for (size_t i = 0; i < service->path_count; i++)
        if (lt_text_equal(without_last_slash(service->paths[i]), path))
            return true;
    return false;
}

/* The root is no base, as every unknown path would be below it. */
static bool has_base(const struct lt_service *service, struct lt_text path)
{
    return path.size && (lt_text_is(lt_text_from(path, 1), service->name) || has_path(service, path));
}

const struct lt_service *lt_service_at(const struct lt_app *app, const char *path)
{
    for (size_t i = 0; path[0] == '/' && i < app->service_count; i++)
        if (has_path(app->services[i], without_last_slash(path)))
            return app->services[i];
    return NULL;
}

const struct lt_service *lt_service_above(const struct lt_app *app, const char *path)
{
    const char *slash = strrchr(path, '/');
    for (size_t i = 0; slash && i < app->service_count; i++)
        if (has_base(app->services[i], (struct lt_text){path, (size_t)(slash - path)}))
            return app->services[i];
    return NULL;
}

static bool is_well_formed(const char *path)
{
    for (const char *at = path; *at; at++)
        if ((unsigned char)*at <= ' ' || strchr("?#%*", *at))
            return false;
    return path[0] == '/' && !strstr(path, "//");
}

bool lt_service_path_is_free(const char *path, const char *reserved)
{
    return is_well_formed(path) && !is_reserved(reserved, (struct lt_text){path + 1, strcspn(path + 1, "/")});
}

/* Whether `path` is the JSON route of one of the service's operations. */
static bool is_json_route(const struct lt_service *service, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!service->contract || !has_base(service, (struct lt_text){path, (size_t)(slash - path)}))
        return false;
    for (size_t i = 0; i < service->contract->operation_count; i++)
        if (lt_same(service->contract->operations[i].name, slash + 1))
            return true;
    return false;
}

static void check_against(struct lt_reader *reader, struct lt_place place, const struct lt_service *service,
                          const struct lt_service *other)
{
    for (size_t i = 0; i < service->path_count; i++) {
        struct lt_text path = without_last_slash(service->paths[i]);
        if (has_path(other, path) || has_base(other, path) || is_json_route(other, service->paths[i]))
            lt_mistake(reader, place, "the path %s is taken by %s", service->paths[i], other->place.file);
    }
    for (size_t i = 0; i < other->path_count; i++) {
        struct lt_text path = without_last_slash(other->paths[i]);
        if (!has_path(service, path) && (has_base(service, path) || is_json_route(service, other->paths[i])))
            lt_mistake(reader, place, "this service's JSON routes need the path %s, which is taken by %s",
                       other->paths[i], other->place.file);
    }
}

void lt_service_read_paths(struct lt_reader *reader, const struct lt_node *node, struct lt_service *service,
                           const char *reserved)
{
    struct lt_arena *arena = reader->arena;
    struct lt_place place = node ? node->place : service->place;
    if (is_reserved(reserved, lt_text_of(service->name)))
        lt_mistake(reader, service->place, "\"%s\" is the name of one of lather's own routes; give this file another",
                   service->name);
    else if (lt_text_ends_with(lt_text_of(service->name), "-json"))
        lt_mistake(reader, service->place, "a name that ends in -json stands for JSON routes; give this file another");
    const struct lt_value *given = lt_read_strings(reader, node);
    for (size_t i = 0; i < given->list.count; i++) {
        struct lt_text path = given->list.items[i]->text;
        if (!is_well_formed(path.data))
            lt_mistake(reader, place, "path: expected one such as /Quotes/Service.svc, found %s",
                       lt_quote(arena, path));
        else if (!lt_service_path_is_free(path.data, reserved))
            lt_mistake(reader, place, "path: /%.*s, and all below it, is lather's own",
                       (int)strcspn(path.data + 1, "/"), path.data + 1);
        else
            *LT_PUSH(arena, service->paths, service->path_count) = path.data;
    }
    if (!service->path_count)
        *LT_PUSH(arena, service->paths, service->path_count) = lt_arena_format(arena, "/%s", service->name);
    for (size_t i = 0; i < service->app->service_count; i++)
        if (service->app->services[i] != service)
            check_against(reader, place, service, service->app->services[i]);
}
