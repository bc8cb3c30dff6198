#include "client/access.h"

#include "client/http/proxy.h"

struct lt_tls_client lt_access_read_tls(struct lt_reader *reader, const struct lt_node *settings)
{
    struct lt_tls_client tls = lt_tls_client_read(reader, lt_node_get(settings, "tls"));
    const struct lt_node *node = lt_node_get(settings, "trust");
    const struct lt_node *file = lt_read_file(reader, node);
    if (!file)
        return tls;
    if (tls.trust.size)
        lt_mistake(reader, node->key->place, "trust: it is given under `tls` too; keep that one");
    else if (!strstr(file->text.data, "-----BEGIN CERTIFICATE-----"))
        lt_mistake(reader, node->place, "trust: %s holds no certificate in PEM form", file->place.file);
    else if (strstr(file->text.data, "PRIVATE KEY-----"))
        lt_mistake(reader, node->place,
                   "trust: %s holds a private key, which would be stored with the app; name it under `tls`",
                   file->place.file);
    tls.trust = file->text;
    return tls;
}

static const char *read_required_string(struct lt_reader *reader, const struct lt_node *mapping, const char *key)
{
    return lt_read_string(reader, lt_read_required(reader, mapping, key), "");
}

static void read_user(struct lt_reader *reader, const struct lt_node *node, struct lt_access *access)
{
    lt_read_keys(reader, node, "user password");
    access->user = read_required_string(reader, node, "user");
    access->password = read_required_string(reader, node, "password");
}

static void read_oauth2(struct lt_reader *reader, const struct lt_node *node, struct lt_access *access)
{
    static const char *const optional_parameters[] = {"scope", "audience", "resource"};
    lt_read_keys(reader, node, "token_url client_id client_secret secret_in scope audience resource");
    const struct lt_node *url = lt_read_required(reader, node, "token_url");
    struct lt_error error = {.arena = reader->arena};
    access->token_url = lt_read_string(reader, url, NULL);
    if (access->token_url && !lt_url_read(access->token_url, &(struct lt_url){0}, &error))
        lt_mistake(reader, url->place, "token_url: %s", error.reason);
    access->user = read_required_string(reader, node, "client_id");
    access->password = read_required_string(reader, node, "client_secret");
    access->has_secret_in_body = lt_read_choice(reader, lt_node_get(node, "secret_in"), "header body", 0) == 1;
    struct lt_value *parameters = lt_record_new(reader->arena);
    for (size_t i = 0; i < LT_COUNT(optional_parameters); i++) {
        const char *value = lt_read_string(reader, lt_node_get(node, optional_parameters[i]), NULL);
        if (value)
            lt_record_add(reader->arena, parameters, optional_parameters[i], lt_value_string(reader->arena, value));
    }
    access->token_parameters = parameters;
}

struct lt_access lt_access_read(struct lt_reader *reader, const struct lt_node *settings)
{
    static const enum lt_login logins[] = {LT_LOGIN_BASIC, LT_LOGIN_DIGEST, LT_LOGIN_BEARER, LT_LOGIN_OAUTH2};
    struct lt_access access = {.tls = lt_access_read_tls(reader, settings),
                               .proxy = lt_proxy_read(reader, lt_node_get(settings, "proxy"))};
    const struct lt_node *auth = lt_node_get(settings, "auth");
    if (!lt_read_mapping(reader, auth))
        return access;
    if (auth->count != 1) {
        lt_mistake(reader, auth->place, "auth: give one of basic, digest, bearer and oauth2");
        return access;
    }
    const struct lt_node *node = auth->children[0];
    int choice = lt_read_choice(reader, node->key, "basic digest bearer oauth2", -1);
    if (choice < 0 || !lt_read_required(reader, auth, node->key->text.data))
        return access;
    access.login = logins[choice];
    if (access.login == LT_LOGIN_BEARER)
        access.password = lt_read_string(reader, node, "");
    else if (lt_read_mapping(reader, node))
        (access.login == LT_LOGIN_OAUTH2 ? read_oauth2 : read_user)(reader, node, &access);
    return access;
}

struct lt_access lt_access_copy(struct lt_arena *arena, const struct lt_access *access)
{
    struct lt_access copy = *access;
    copy.user = lt_arena_string(arena, access->user);
    copy.password = lt_arena_string(arena, access->password);
    copy.token_url = lt_arena_string(arena, access->token_url);
    copy.token_parameters = access->token_parameters ? lt_value_copy(arena, access->token_parameters) : NULL;
    copy.tls = lt_tls_client_copy(arena, &access->tls);
    copy.proxy = lt_proxy_copy(arena, access->proxy);
    return copy;
}
