#include "message/policy.h"

#include "io/owning.h"

enum {
    USUAL_CLOCK_SKEW = 5 * 60 * 1000,
    USUAL_LIFETIME = 5 * 60 * 1000,
};

const struct lt_policy *lt_policy_of(const struct lt_policies *policies, const char *service)
{
    for (size_t i = 0; i < policies->service_count; i++)
        if (lt_same(policies->services[i].service, service))
            return policies->services[i].policy;
    return policies->usual;
}

struct lt_policy lt_plain_policy(void)
{
    struct lt_policy policy = {.clock_skew = USUAL_CLOCK_SKEW, .lifetime = USUAL_LIFETIME};
    for (const struct lt_algorithm *each = lt_algorithms; each->name; each++) {
        if (!policy.algorithms[each->kind])
            policy.algorithms[each->kind] = each;
        if (!each->is_weak)
            policy.accepted_algorithms |= lt_algorithm_bit(each);
    }
    return policy;
}

bool lt_policy_name_algorithm(struct lt_policy *policy, const char *name, unsigned *named)
{
    const struct lt_algorithm *algorithm = lt_algorithms;
    while (algorithm->name && !lt_same(algorithm->name, name))
        algorithm++;
    if (!algorithm->name)
        return false;
    if (!(*named & 1U << algorithm->kind)) {
        policy->algorithms[algorithm->kind] = algorithm;
        for (const struct lt_algorithm *each = lt_algorithms; each->name; each++)
            if (each->kind == algorithm->kind && each->kind != LT_KEY_TRANSPORT) /* neither of those is weaker */
                policy->accepted_algorithms &= ~lt_algorithm_bit(each);
    }
    *named |= 1U << algorithm->kind;
    policy->keyring.accepts_sha_1 |= algorithm->kind == LT_HASH && algorithm->is_weak;
    policy->accepted_algorithms |= lt_algorithm_bit(algorithm);
    return true;
}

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
