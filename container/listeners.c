#include "container/listeners.h"

#include "base/log.h"

static const struct lt_listener_kind *const kinds[] = {
    &lt_http_listener,
    &lt_tcp_listener,
    &lt_tcps_listener,
    &lt_udp_listener,
};

static const struct lt_listener_kind *kind_named(struct lt_text scheme, struct lt_error *error)
{
    struct lt_buffer known = {0};
    for (size_t i = 0; i < LT_COUNT(kinds); i++)
        if (lt_text_is_any_case(scheme, kinds[i]->scheme))
            return kinds[i];
    for (size_t i = 0; i < LT_COUNT(kinds); i++)
        lt_buffer_format(&known, ", %s://", kinds[i]->scheme);
    lt_error_set(error, LT_INVALID_INPUT, "cannot listen for %s; give HOST:PORT, alone or after one of %s",
                 lt_quote(error->arena, scheme), lt_buffer_string(&known) + strlen(", "));
    lt_buffer_free(&known);
    return NULL;
}

static bool read_entrance(const char *text, struct lt_entrance *entrance, struct lt_error *error)
{
    const char *mark = strstr(text, "://");
    entrance->kind = mark ? kind_named((struct lt_text){text, (size_t)(mark - text)}, error) : &lt_http_listener;
    if (!entrance->kind)
        return false;
    const char *place = mark ? mark + strlen("://") : text;
    size_t size = mark ? strcspn(place, "/?") : strlen(place);
    entrance->rest = lt_same(place + size, "/") ? "" : place + size;
    if (*entrance->rest && !entrance->kind->takes_rest)
        return lt_fail(error, LT_INVALID_INPUT, "%s must end with its port, for a listener serves all routes", text);
    return lt_address_parse(lt_arena_copy(error->arena, place, size), &entrance->address, error);
}

bool lt_entrances_read(const char *list, const char *usual, struct lt_entrances *entrances, struct lt_error *error)
{
    *entrances = (struct lt_entrances){0};
    *LT_PUSH(error->arena, entrances->all, entrances->count) = (struct lt_entrance){0};
    struct lt_text rest = lt_text_of(list);
    do {
        struct lt_entrance entrance = {0};
        if (!read_entrance(lt_text_copy(error->arena, lt_text_split(&rest, ',')).data, &entrance, error))
            return false;
        if (entrance.kind == &lt_http_listener && !entrances->all[0].kind)
            entrances->all[0] = entrance;
        else
            *LT_PUSH(error->arena, entrances->all, entrances->count) = entrance;
    } while (rest.size);
    return entrances->all[0].kind || read_entrance(usual, &entrances->all[0], error);
}

bool lt_entrances_are_loopback(const struct lt_entrances *entrances)
{
    for (size_t i = 0; i < entrances->count; i++)
        if (!lt_address_is_loopback(&entrances->all[i].address))
            return false;
    return true;
}

static bool uses_tls(const struct lt_listener_kind *kind)
{
    return kind->needs_tls || kind->scheme_with_tls;
}

bool lt_entrances_check_certificates(const struct lt_entrances *entrances, const struct lt_tls_context *tls,
                                     struct lt_error *error)
{
    for (size_t i = 0; i < entrances->count; i++)
        if (lt_tls_context_demands_certificate(tls) && !uses_tls(entrances->all[i].kind))
            return lt_fail(error, LT_INVALID_INPUT,
                           "%s:// would let callers in without the client certificate that `tls` demands; listen for "
                           "soap.tcps:// in its place, or say `client_certificate: optional`",
                           entrances->all[i].kind->scheme);
    return true;
}

bool lt_entrances_check(const struct lt_entrances *entrances, const struct lt_tls_context *tls, bool has_security,
                        struct lt_error *error)
{
    for (size_t i = 0; i < entrances->count; i++) {
        const struct lt_entrance *entrance = &entrances->all[i];
        if (!has_security && !lt_address_is_loopback(&entrance->address))
            return lt_fail(error, LT_INVALID_INPUT,
                           "other machines can reach %s, and the app has no `security`; to let anyone call it, say "
                           "`security: none` in lather.yaml",
                           lt_address_text(error->arena, &entrance->address));
        if (entrance->kind->needs_tls && !tls)
            return lt_fail(error, LT_INVALID_INPUT, "%s:// needs a key and a certificate: add `tls` to lather.yaml",
                           entrance->kind->scheme);
    }
    return lt_entrances_check_certificates(entrances, tls, error);
}

bool lt_entrances_bind(struct lt_entrances *entrances, bool has_tls, struct lt_error *error)
{
    for (size_t i = 0; i < entrances->count; i++) {
        struct lt_entrance *entrance = &entrances->all[i];
        const struct lt_listener_kind *kind = entrance->kind;
        entrance->listener = kind->bind(entrance, error);
        if (!entrance->listener) {
            lt_entrances_free(&(struct lt_entrances){entrances->all, i}, 0);
            return false;
        }
        entrance->root = lt_arena_format(error->arena, "%s://%s",
                                         has_tls && kind->scheme_with_tls ? kind->scheme_with_tls : kind->scheme,
                                         lt_address_text(error->arena, &entrance->address));
        if (has_tls && !uses_tls(kind) && !lt_address_is_loopback(&entrance->address))
            lt_log(LT_WARNING, "%s is outside the app's `tls`: it encrypts nothing, and asks for no certificate",
                   entrance->root);
    }
    return true;
}

void lt_entrances_start(const struct lt_entrances *entrances, const struct lt_listener_setup *setup)
{
    for (size_t i = 0; i < entrances->count; i++) {
        struct lt_listener_setup own = *setup;
        own.tls = uses_tls(entrances->all[i].kind) ? setup->tls : NULL;
        entrances->all[i].kind->start(entrances->all[i].listener, &own);
    }
}

void lt_entrances_renew_tls(const struct lt_entrances *entrances, struct lt_tls_context *tls)
{
    for (size_t i = 0; i < entrances->count; i++)
        if (uses_tls(entrances->all[i].kind))
            entrances->all[i].kind->renew_tls(entrances->all[i].listener, tls);
}

void lt_entrances_drain(const struct lt_entrances *entrances)
{
    for (size_t i = 0; i < entrances->count; i++)
        entrances->all[i].kind->drain(entrances->all[i].listener);
}

void lt_entrances_free(const struct lt_entrances *entrances, int64_t patience)
{
    uint64_t start = uv_hrtime();
    for (size_t i = 0; i < entrances->count; i++) {
        int64_t left = patience - (int64_t)((uv_hrtime() - start) / 1000000);
        entrances->all[i].kind->free(entrances->all[i].listener, left > 0 ? left : 0);
    }
}
