/* Publishers choose what `callbacks.security` signs, and subscribers get the signature. A key that also spoke for the
 * app elsewhere would let them make its requests and replies. */
#include "container/load.h"

static void check_key(struct lt_reader *reader, const struct lt_node *settings, const EVP_PKEY *delivery_key)
{
    const struct lt_node *node = lt_node_get(settings, "key");
    const EVP_PKEY *key = node ? lt_keyring_read(reader, settings).key : NULL;
    if (key && EVP_PKEY_eq(key, delivery_key) == 1)
        lt_mistake(reader, node->place,
                   "key: `callbacks.security` signs with this key whatever publishers write; give that one of its own");
}

/* Checks the `security` of a mapping, and those of its services or devices. */
static void check_security(struct lt_reader *reader, const struct lt_node *owner, const EVP_PKEY *delivery_key)
{
    const struct lt_node *security = lt_node_get(owner, "security");
    const struct lt_node *services = lt_node_get(security, "services");
    const struct lt_node *devices = lt_node_get(owner, "devices");
    check_key(reader, security, delivery_key);
    for (size_t i = 0; services && i < services->count; i++)
        check_key(reader, services->children[i], delivery_key);
    for (size_t i = 0; devices && i < devices->count; i++)
        check_security(reader, devices->children[i], delivery_key);
}

void lt_delivery_key_check(struct lt_reader *reader, const struct lt_node *manifest, const struct lt_policy *policy)
{
    static const char *const folders[] = {"components", "sources"};
    if (!policy || !(policy->requirements & LT_REQUIRE_SIGNATURE) || !policy->keyring.key)
        return;
    check_security(reader, manifest, policy->keyring.key);
    for (size_t i = 0; i < LT_COUNT(folders); i++) {
        size_t count;
        const struct lt_app_definition *definitions = lt_definitions_read(reader, folders[i], &count);
        for (size_t j = 0; j < count; j++) {
            const struct lt_node *kind = lt_node_get(definitions[j].node, "kind");
            check_security(reader, definitions[j].node, policy->keyring.key);
            if (kind && lt_same(kind->text.data, "sign"))
                check_key(reader, definitions[j].node, policy->keyring.key);
        }
    }
}
