#include "message/policy.h"

#include "io/owning.h"

static void hold_certificate(struct lt_arena *arena, X509 *certificate)
{
    if (certificate && X509_up_ref(certificate))
        lt_arena_own_certificate(arena, certificate);
}

static void hold_certificates(struct lt_arena *arena, STACK_OF(X509) * *certificates)
{
    if (!*certificates)
        return;
    *certificates = lt_allocated(X509_chain_up_ref(*certificates));
    lt_arena_own_certificates(arena, *certificates);
}

static void hold_keyring(struct lt_arena *arena, struct lt_keyring *keyring)
{
    hold_certificate(arena, keyring->certificate);
    hold_certificates(arena, &keyring->chain);
    hold_certificates(arena, &keyring->trusted);
    if (keyring->key && EVP_PKEY_up_ref(keyring->key))
        lt_arena_own_key(arena, keyring->key);
    if (keyring->trust && X509_STORE_up_ref(keyring->trust))
        lt_arena_own_trust(arena, keyring->trust);
}

const struct lt_policy *lt_policy_copy(struct lt_arena *arena, const struct lt_policy *policy)
{
    if (!policy)
        return NULL;
    struct lt_policy *copy = LT_NEW(arena, struct lt_policy);
    *copy = *policy;
    copy->user = lt_arena_string(arena, policy->user);
    copy->password = lt_arena_string(arena, policy->password);
    copy->addresses = policy->addresses ? lt_value_copy(arena, policy->addresses) : NULL;
    hold_certificate(arena, copy->recipient);
    hold_keyring(arena, &copy->keyring);
    struct lt_keyring *previous = LT_NEW_ARRAY(arena, struct lt_keyring, policy->previous_key_count);
    for (size_t i = 0; i < policy->previous_key_count; i++) {
        previous[i] = policy->previous_keys[i];
        hold_keyring(arena, &previous[i]);
    }
    copy->previous_keys = previous;
    return copy;
}
