/* WS-Discovery 1.1 §5.1 and §6.1. */
#include <libxml/uri.h>
#include <strings.h>

#include "message/discovery/discovery.h"

static bool is_same_in_any_case(const char *left, const char *right)
{
    return strcasecmp(left ? left : "", right ? right : "") == 0;
}

static bool has_dot_segment(const char *path)
{
    for (struct lt_text rest = lt_text_of(path); rest.size;) {
        struct lt_text segment = lt_text_split(&rest, '/');
        if (lt_text_is(segment, ".") || lt_text_is(segment, ".."))
            return true;
    }
    return false;
}

static bool is_path_prefix(const char *wanted, const char *own)
{
    size_t size = strlen(wanted);
    while (size && wanted[size - 1] == '/')
        size--;
    return !has_dot_segment(wanted) && !has_dot_segment(own) && strncmp(wanted, own, size) == 0 &&
           (!own[size] || own[size] == '/');
}

/* A distinguished name is written with its root last. */
static bool is_name_prefix(const char *wanted, const char *own)
{
    wanted += *wanted == '/';
    own += *own == '/';
    if (!*wanted || !lt_text_ends_with(lt_text_of(own), wanted))
        return !*wanted;
    size_t start = strlen(own) - strlen(wanted);
    return !start || (own[start - 1] == ',' && (start < 2 || own[start - 2] != '\\'));
}

static const char *path_of(const xmlURI *uri)
{
    return uri->path ? uri->path : uri->opaque ? uri->opaque : "";
}

static bool uris_match(const char *wanted, const char *own, bool (*paths_match)(const char *wanted, const char *own))
{
    xmlURI *left = xmlParseURI(wanted);
    xmlURI *right = xmlParseURI(own);
    bool matches = left && right && is_same_in_any_case(left->scheme, right->scheme) &&
                   is_same_in_any_case(left->user, right->user) && is_same_in_any_case(left->server, right->server) &&
                   left->port == right->port && paths_match(path_of(left), path_of(right));
    xmlFreeURI(left);
    xmlFreeURI(right);
    return matches;
}

static bool scopes_match(const struct lt_discovery_version *version, const char *rule, const char *wanted,
                         const char *own)
{
    if (lt_same(rule, version->prefix_rule))
        return uris_match(wanted, own, is_path_prefix);
    if (lt_same(rule, "ldap"))
        return strncasecmp(own, "ldap:", strlen("ldap:")) == 0 && uris_match(wanted, own, is_name_prefix);
    if (lt_same(rule, "uuid"))
        return strcasestr(own, "uuid:") && is_same_in_any_case(wanted, own);
    return lt_same(rule, "strcmp0") && lt_same(wanted, own);
}

static bool has_scopes(struct lt_arena *scratch, const struct lt_discovery_message *probe, const struct lt_value *own)
{
    const struct lt_target *wanted = probe->targets;
    const char *rules = lt_arena_format(scratch, "%s/", probe->version->ns);
    const char *rule = probe->version->prefix_rule;
    if (wanted->match_by)
        rule = lt_text_starts_with(lt_text_of(wanted->match_by), rules) ? wanted->match_by + strlen(rules) : "";
    if (lt_same(rule, "none"))
        return !own->list.count;
    for (size_t i = 0; i < wanted->scopes->list.count; i++) {
        bool has_it = false;
        for (size_t j = 0; !has_it && j < own->list.count; j++)
            has_it = scopes_match(probe->version, rule, wanted->scopes->list.items[i]->text.data,
                                  own->list.items[j]->text.data);
        if (!has_it)
            return false;
    }
    return true;
}

static bool has_types(const struct lt_value *wanted, const struct lt_value *own)
{
    for (size_t i = 0; i < wanted->list.count; i++)
        if (!lt_list_has(own, wanted->list.items[i]->text.data))
            return false;
    return true;
}

bool lt_discovery_matches(struct lt_arena *scratch, const struct lt_discovery_message *question,
                          const struct lt_target *target)
{
    const struct lt_target *wanted = question->targets;
    if (question->kind != LT_PROBE)
        return question->kind == LT_RESOLVE && wanted->address && is_same_in_any_case(wanted->address, target->address);
    return wanted->types->list.count <= LT_MOST_DISCOVERY_TERMS &&
           wanted->scopes->list.count <= LT_MOST_DISCOVERY_TERMS && has_types(wanted->types, target->types) &&
           has_scopes(scratch, question, target->scopes);
}
