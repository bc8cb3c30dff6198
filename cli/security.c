/* The options become the mapping that a `security:` setting is, so that both have one meaning and the same checks. */
#include "cli/security.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/config/node_build.h"
#include "base/secrets.h"
#include "client/soap/agreement.h"

static const struct lt_place no_place = {"", 0, 0};

static const struct lt_node *mapping_of(const struct lt_invocation *invocation, bool has_offer)
{
    static const char *const files[] = {"key", "certificate", "trust", "recipient"};
    struct lt_arena *arena = invocation->arena;
    struct lt_node *mapping = lt_mapping_new(arena, no_place, NULL);
    for (size_t i = 0; i < LT_COUNT(files); i++)
        lt_mapping_add_text(arena, mapping, files[i], lt_option(invocation, files[i], NULL));
    lt_mapping_add_text(arena, mapping, "user", lt_option(invocation, "username", NULL));
    lt_mapping_add_text(arena, mapping, "digest", lt_option(invocation, "digest", NULL) ? "true" : NULL);
    lt_mapping_add_list(arena, mapping, "replies", lt_option(invocation, "replies", NULL));
    lt_mapping_add_list(arena, mapping, "algorithms", lt_option(invocation, "algorithms", NULL));
    if (!mapping->count && !lt_option(invocation, "require", NULL))
        return NULL;
    const char *implied = lt_arena_format(arena, "%s%s%s", lt_node_get(mapping, "user") ? "username," : "",
                                          lt_node_get(mapping, "key") ? "timestamp,signature," : "",
                                          lt_node_get(mapping, "recipient") ? "encryption" : "");
    lt_mapping_add_list(arena, mapping, "require", lt_option(invocation, "require", has_offer ? NULL : implied));
    lt_mapping_add_text(arena, mapping, "password", getenv(LT_PASSWORD_VARIABLE));
    lt_mapping_add_text(arena, mapping, "key_password", getenv(LT_KEY_PASSWORD_VARIABLE));
    return mapping;
}

/* Its paths are relative to the file, as those of an app are to its folder. */
static const struct lt_node *read_file(struct lt_reader *reader, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (slash)
        reader->files.folder = lt_arena_copy(reader->arena, path, (size_t)(slash - path) + (slash == path));
    const struct lt_node *document = lt_read_document(reader, slash ? slash + 1 : path);
    return lt_node_get(document, "security") ? lt_node_get(document, "security") : document;
}

static bool agree(const struct lt_invocation *invocation, const struct lt_node *node, struct lt_soap_call *call)
{
    static const struct lt_environment environment = {&lt_system_clock, &lt_default_limits};
    struct lt_arena *arena = invocation->arena;
    struct lt_reader reader = {arena, {arena, ".", .read = lt_record_new(arena)}, &environment};
    const char *path = lt_option(invocation, "security", NULL);
    node = path ? read_file(&reader, path) : node;
    struct lt_client_settings settings = {node, node ? node->place : no_place, &call->request.access, !path};
    struct lt_agreement agreement = lt_agreement_read(&reader, &settings, call->operation);
    call->policy = agreement.policy;
    call->needs_https = agreement.needs_https;
    if (call->policy && call->policy->password)
        lt_note_secret_setting(call->policy->password);
    if (!lt_reader_has_failed(&reader))
        return true;
    const struct lt_mistake *first = reader.mistakes;
    while (first->is_warning)
        first++;
    lt_error_set(invocation->error, LT_INVALID_INPUT, "%s", first->message);
    if (path)
        lt_error_locate(invocation->error, "%s:%d:%d", first->place.file, first->place.line, first->place.column);
    return false;
}

bool lt_read_security_options(const struct lt_invocation *invocation, struct lt_soap_call *call)
{
    const struct lt_node *node = mapping_of(invocation, call->operation->offer.count > 0);
    if (node && lt_option(invocation, "security", NULL))
        return lt_fail(invocation->error, LT_INVALID_INPUT, "--security stands in place of the other security options");
    if (lt_node_get(node, "user") && !lt_node_get(node, "password"))
        return lt_fail(invocation->error, LT_INVALID_INPUT, "--username needs a password in $" LT_PASSWORD_VARIABLE);
    if (lt_node_get(node, "digest") && !lt_node_get(node, "user"))
        return lt_fail(invocation->error, LT_INVALID_INPUT, "--digest needs --username; --user is for HTTP Basic");
    return agree(invocation, node, call);
}

bool lt_read_security_file(const struct lt_invocation *invocation, struct lt_soap_call *call)
{
    return !lt_option(invocation, "security", NULL) || agree(invocation, NULL, call);
}
