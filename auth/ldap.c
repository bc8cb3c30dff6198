/* A directory as an authenticator: it finds the user's entry and groups, and then binds as that entry. */
#include "auth/users.h"

#ifdef LT_HAS_LDAP
#include <ldap.h>

#include "base/buffer.h"
#include "base/file.h"
#include "base/host.h"

enum {
    USUAL_TIMEOUT = 5000
};

struct directory {
    const char *url;
    const char *trust; /* a path, or NULL for the system's authorities */
    bool starts_tls;
    const char *reader; /* the DN that searches, or NULL for nobody */
    const char *reader_password;
    const char *base;
    const char *attribute;  /* that holds a user's name */
    const char *filter;     /* that users fit besides */
    const char *group_base; /* or NULL */
    struct timeval timeout;
    struct lt_users_file *file;
};

struct session {
    const struct directory *directory;
    struct lt_login_attempt *attempt;
    LDAP *connection;
};

static bool check(const struct session *session, int result, const char *step)
{
    return result == LDAP_SUCCESS || lt_fail(&session->attempt->error, LT_UNAVAILABLE, "%s: cannot %s: %s",
                                             session->directory->url, step, ldap_err2string(result));
}

static int bind_as(const struct session *session, const char *dn, const char *password)
{
    struct berval secret = {strlen(password), (char *)password};
    return ldap_sasl_bind_s(session->connection, dn, LDAP_SASL_SIMPLE, &secret, NULL, NULL, NULL);
}

static int demand_trust(LDAP *connection, const char *trust)
{
    char *usual = NULL;
    ldap_get_option(NULL, LDAP_OPT_X_TLS_CACERTFILE, &usual);
    ldap_set_option(connection, LDAP_OPT_X_TLS_CACERTFILE, trust ? trust : usual);
    ldap_memfree(usual);
    ldap_set_option(connection, LDAP_OPT_X_TLS_REQUIRE_CERT, &(int){LDAP_OPT_X_TLS_HARD});
    return ldap_set_option(connection, LDAP_OPT_X_TLS_NEWCTX, &(int){0}) == 0 ? LDAP_SUCCESS : LDAP_LOCAL_ERROR;
}

static bool open_session(struct session *session)
{
    const struct directory *directory = session->directory;
    if (!check(session, ldap_initialize(&session->connection, directory->url), "connect"))
        return false;
    LDAP *connection = session->connection;
    ldap_set_option(connection, LDAP_OPT_PROTOCOL_VERSION, &(int){LDAP_VERSION3});
    ldap_set_option(connection, LDAP_OPT_REFERRALS, LDAP_OPT_OFF);
    ldap_set_option(connection, LDAP_OPT_NETWORK_TIMEOUT, &directory->timeout);
    ldap_set_option(connection, LDAP_OPT_TIMEOUT, &directory->timeout);
    bool has_tls = directory->starts_tls || ldap_is_ldaps_url(directory->url);
    return (!has_tls || check(session, demand_trust(connection, directory->trust), "load the trusted certificates")) &&
           (!directory->starts_tls || check(session, ldap_start_tls_s(connection, NULL, NULL), "start TLS")) &&
           (!directory->reader ||
            check(session, bind_as(session, directory->reader, directory->reader_password), "bind as bind_dn"));
}

/* RFC 4515 §3. */
static const char *escaped(struct lt_arena *arena, const char *text)
{
    struct lt_buffer out = {0};
    for (; *text; text++)
        lt_buffer_format(&out, strchr("*()\\", *text) ? "\\%02x" : "%c", (unsigned char)*text);
    return lt_buffer_finish(&out, arena).data;
}

/* The attribute's first value; NULL where there is none, or it holds a NUL. */
static const char *value_of(const struct session *session, LDAPMessage *entry, const char *attribute)
{
    struct berval **values = ldap_get_values_len(session->connection, entry, attribute);
    const char *value = NULL;
    if (values && values[0] && !memchr(values[0]->bv_val, 0, values[0]->bv_len))
        value = lt_arena_copy(session->attempt->arena, values[0]->bv_val, values[0]->bv_len);
    ldap_value_free_len(values);
    return value;
}

/* The caller frees `*found` in any case. */
static int search(const struct session *session, const char *base, const char *filter, const char *attribute, int most,
                  LDAPMessage **found)
{
    struct timeval timeout = session->directory->timeout;
    return ldap_search_ext_s(session->connection, base, LDAP_SCOPE_SUBTREE, filter, (char *[]){(char *)attribute, NULL},
                             0, NULL, NULL, &timeout, most, found);
}

/* The DN of the one entry that has the name, or NULL. `*name` is as the directory spells it. */
static const char *find_user(const struct session *session, const char **name)
{
    const struct directory *directory = session->directory;
    struct lt_arena *arena = session->attempt->arena;
    const char *filter = lt_arena_format(arena, "(&(%s=%s)%s)", directory->attribute,
                                         escaped(arena, session->attempt->credentials->user), directory->filter);
    LDAPMessage *found = NULL;
    int result = search(session, directory->base, filter, directory->attribute, 2, &found);
    const char *dn = NULL;
    if (result != LDAP_SIZELIMIT_EXCEEDED && check(session, result, "search for the user") &&
        ldap_count_entries(session->connection, found) == 1) {
        LDAPMessage *entry = ldap_first_entry(session->connection, found);
        char *own = ldap_get_dn(session->connection, entry);
        dn = lt_arena_string(arena, own);
        ldap_memfree(own);
        *name = value_of(session, entry, directory->attribute);
    }
    ldap_msgfree(found);
    return *name && lt_is_user_name(*name) ? dn : NULL;
}

/* NULL on failure. */
static const struct lt_value *find_groups(const struct session *session, const char *dn, const char *name)
{
    struct lt_arena *arena = session->attempt->arena;
    struct lt_value *groups = lt_list_new(arena);
    if (!session->directory->group_base)
        return groups;
    const char *filter = lt_arena_format(arena, "(|(member=%s)(uniqueMember=%s)(memberUid=%s))", escaped(arena, dn),
                                         escaped(arena, dn), escaped(arena, name));
    LDAPMessage *found = NULL;
    int result = search(session, session->directory->group_base, filter, "cn", LT_MOST_GROUPS, &found);
    bool is_found = result == LDAP_SIZELIMIT_EXCEEDED
                        ? lt_fail(&session->attempt->error, LT_UNAVAILABLE,
                                  "%s: %s is in more than the limit of %d groups, or than the directory will list",
                                  session->directory->url, lt_quote(arena, lt_text_of(name)), LT_MOST_GROUPS)
                        : check(session, result, "search for groups");
    for (LDAPMessage *entry = is_found ? ldap_first_entry(session->connection, found) : NULL; entry;
         entry = ldap_next_entry(session->connection, entry)) {
        const char *group = value_of(session, entry, "cn");
        if (group && lt_is_utf8(lt_text_of(group)))
            lt_list_add(arena, groups, lt_value_string(arena, group));
    }
    ldap_msgfree(found);
    return is_found ? groups : NULL;
}

/* An unknown user takes the same steps, with an entry that is not there. */
static void examine(const struct session *session)
{
    struct lt_login_attempt *attempt = session->attempt;
    const char *name = NULL;
    const char *dn = find_user(session, &name);
    bool is_usable = dn && *dn && !lt_users_file_has(session->directory->file, name);
    if (!is_usable) {
        name = "lather-nobody";
        dn = lt_arena_format(attempt->arena, "cn=%s,%s", name, session->directory->base);
    }
    const struct lt_value *groups = attempt->error.kind ? NULL : find_groups(session, dn, name);
    if (!groups)
        return;
    attempt->is_known |= is_usable;
    int result = bind_as(session, dn, is_usable ? attempt->credentials->password : "-");
    if (LDAP_API_ERROR(result) || result == LDAP_BUSY || result == LDAP_UNAVAILABLE ||
        result == LDAP_CONFIDENTIALITY_REQUIRED)
        check(session, result, "bind as the user");
    if (is_usable && result == LDAP_SUCCESS) {
        attempt->name = name;
        attempt->groups = groups;
    }
}

static void judge(void *self, struct lt_login_attempt *attempt)
{
    /* A bind with an empty password succeeds, as nobody (RFC 4513 §5.1.2). */
    if (!attempt->credentials->password || !*attempt->credentials->password)
        return;
    struct session session = {self, attempt};
    if (open_session(&session))
        examine(&session);
    if (session.connection)
        ldap_unbind_ext_s(session.connection, NULL, NULL);
}

static void read_address(struct lt_reader *reader, const struct lt_node *node, const char *folder,
                         struct directory *directory)
{
    const struct lt_node *url = lt_read_required(reader, node, "url");
    const struct lt_node *trust = lt_node_get(node, "trust");
    directory->url = lt_read_string(reader, url, NULL);
    LDAPURLDesc *parts = NULL;
    if (directory->url && ldap_url_parse(directory->url, &parts) != LDAP_URL_SUCCESS)
        lt_mistake(reader, url->place, "url: expected ldaps://HOST or ldap://HOST, perhaps with a port");
    bool is_plain = parts && lt_same(parts->lud_scheme, "ldap");
    directory->starts_tls = lt_read_boolean(reader, lt_node_get(node, "start_tls"),
                                            is_plain && (trust || !lt_host_is_loopback(parts->lud_host))) &&
                            is_plain;
    ldap_free_urldesc(parts);
    if (trust && is_plain && !directory->starts_tls)
        lt_mistake(reader, trust->key->place, "`trust` checks nothing without TLS; remove it, or `start_tls: false`");
    if (lt_read_file(reader, trust))
        directory->trust = lt_path_join(reader->arena, folder, lt_read_string(reader, trust, ""));
}

static void read_search(struct lt_reader *reader, const struct lt_node *node, struct directory *directory)
{
    const struct lt_node *attribute = lt_node_get(node, "attribute");
    const struct lt_node *filter = lt_node_get(node, "filter");
    directory->base = lt_read_string(reader, lt_read_required(reader, node, "base"), "");
    directory->group_base = lt_read_string(reader, lt_node_get(node, "groups"), NULL);
    directory->attribute = lt_read_string(reader, attribute, "uid");
    directory->filter = lt_read_string(reader, filter, "(objectClass=*)");
    if (!lt_is_letter(directory->attribute[0]) || strpbrk(directory->attribute, "()=*\\ "))
        lt_mistake(reader, attribute->place, "attribute: expected a name such as uid or sAMAccountName");
    if (directory->filter[0] != '(' || !lt_text_ends_with(lt_text_of(directory->filter), ")"))
        lt_mistake(reader, filter->place, "filter: expected one in parentheses, such as (objectClass=person)");
}

struct lt_authenticator lt_ldap_read(struct lt_reader *reader, const struct lt_node *node, const char *folder,
                                     struct lt_users_file *file)
{
    struct directory *directory = LT_NEW(reader->arena, struct directory);
    if (!lt_read_mapping(reader, node)) {
        if (lt_node_is_null(node))
            lt_mistake(reader, node->key->place, "ldap: give its url and base");
        return (struct lt_authenticator){0};
    }
    lt_read_keys(reader, node, "url start_tls trust bind_dn bind_password base attribute filter groups timeout");
    read_address(reader, node, folder, directory);
    read_search(reader, node, directory);
    directory->reader = lt_read_string(reader, lt_node_get(node, "bind_dn"), NULL);
    if (directory->reader || lt_node_get(node, "bind_password")) {
        lt_read_required(reader, node, "bind_dn");
        directory->reader_password = lt_read_string(reader, lt_read_required(reader, node, "bind_password"), "");
    }
    int64_t timeout = lt_read_duration(reader, lt_node_get(node, "timeout"), USUAL_TIMEOUT);
    directory->timeout = (struct timeval){timeout / 1000, timeout % 1000 * 1000};
    directory->file = file;
    /* libldap sets itself up in its first call, which must not race with another. */
    ldap_get_option(NULL, LDAP_OPT_PROTOCOL_VERSION, &(int){0});
    return (struct lt_authenticator){directory, judge};
}

#else

struct lt_authenticator lt_ldap_read(struct lt_reader *reader, const struct lt_node *node, const char *folder,
                                     struct lt_users_file *file)
{
    (void)folder, (void)file;
    lt_mistake(reader, node->key->place, "this lather was built without libldap; install libldap-dev and build again");
    return (struct lt_authenticator){0};
}

#endif
