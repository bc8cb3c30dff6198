#include "auth/users.h"

#include "base/identity.h"

enum {
    USUAL_CACHE_TIME = 60 * 1000,
    LONGEST_CACHE_TIME = 3600 * 1000,
};

struct lt_users lt_users_read(struct lt_reader *reader, const struct lt_node *node, const char *folder,
                              STACK_OF(X509) * trusted)
{
    if (lt_read_mapping(reader, node))
        lt_read_keys(reader, node, "ldap certificates task cache");
    const struct lt_node *cache = lt_node_get(node, "cache");
    const struct lt_node *ldap = lt_node_get(node, "ldap");
    struct lt_users users = {
        .file = lt_users_file_new(reader->arena, reader->files.home ? reader->files.home : folder),
        .certificates = lt_certificates_read(reader, lt_node_get(node, "certificates"), trusted),
        .lists_certificates = lt_node_get(node, "certificates") != NULL,
        .cache_time = lt_read_duration(reader, cache, USUAL_CACHE_TIME),
        .edition = lt_random(),
    };
    if (users.cache_time > LONGEST_CACHE_TIME)
        lt_mistake(reader, cache->place, "cache can be 1h at most");
    if (ldap)
        *LT_PUSH(reader->arena, users.others, users.other_count) = lt_ldap_read(reader, ldap, folder, users.file);
    return users;
}
