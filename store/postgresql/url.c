#include "store/postgresql/url.h"

#ifdef LT_HAS_POSTGRESQL

#include <libpq-fe.h>

#include "base/text.h"

/* Without its host, a login's password is taken for the port. After a wrong &, for the database's name. */
static bool may_hold_password(const PQconninfoOption *option)
{
    return option->val && ((lt_same(option->keyword, "port") && option->val[strspn(option->val, "0123456789,")]) ||
                           (lt_same(option->keyword, "dbname") && strchr(option->val, '=')));
}

/* libpq's complaint about a malformed URL repeats it. And where a password has a bare @ or /, a part of it is taken for
 * the host or the port, which other complaints name. */
bool lt_postgresql_url_check(const char *url, struct lt_error *error)
{
    if (!lt_text_starts_with(lt_text_of(url), "postgresql://") && !lt_text_starts_with(lt_text_of(url), "postgres://"))
        return lt_fail(error, LT_INVALID_INPUT, "the store's URL must begin with postgresql://");
    const char *authority = strchr(url, '/') + 2;
    const char *last_at = strrchr(authority, '@');
    PQconninfoOption *options = PQconninfoParse(url, NULL);
    bool is_sound = options && (!last_at || last_at == strpbrk(authority, "@/?"));
    for (const PQconninfoOption *option = options; is_sound && option->keyword; option++)
        is_sound = !may_hold_password(option);
    PQconninfoFree(options);
    return is_sound || lt_fail(error, LT_INVALID_INPUT,
                               "the store's URL is malformed, or has a parameter that libpq does not know; "
                               "percent-encode any of %% @ / ? & in its name and password");
}

static const char *option_of(const PQconninfoOption *options, const char *keyword)
{
    for (; options && options->keyword; options++)
        if (lt_same(options->keyword, keyword) && options->val)
            return options->val;
    return "";
}

/* Moves the first `count` to the end. NULL where that changes nothing. */
static const char *rotate(struct lt_arena *arena, const char *list, int count)
{
    const char *comma = strchr(list, ',');
    while (comma && --count)
        comma = strchr(comma + 1, ',');
    return comma ? lt_arena_format(arena, "%s,%.*s", comma + 1, (int)(comma - list), list) : NULL;
}

struct lt_hosts lt_hosts_ending_with(struct lt_arena *arena, const char *url, const char *name, const char *port)
{
    PQconninfoOption *options = PQconninfoParse(url, NULL);
    const char *names = option_of(options, "host");
    const char *ports = option_of(options, "port");
    struct lt_text names_left = lt_text_of(names);
    struct lt_text ports_left = lt_text_of(strchr(ports, ',') ? ports : "");
    struct lt_hosts hosts = {0};
    for (int count = 1; names_left.size && !hosts.names; count++) {
        struct lt_text its_port = lt_text_split(&ports_left, ',');
        if (lt_text_is(lt_text_split(&names_left, ','), name) && (!its_port.size || lt_text_is(its_port, port)))
            hosts = (struct lt_hosts){rotate(arena, names, count), rotate(arena, option_of(options, "hostaddr"), count),
                                      rotate(arena, ports, count)};
    }
    PQconninfoFree(options);
    return hosts;
}

#endif
