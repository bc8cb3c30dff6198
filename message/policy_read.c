/* Reads a `security:` setting, and checks that it has the keys for what it asks. */
#include "message/policy.h"

#include <openssl/x509v3.h>

#define SENDING_KEYS "require recipient lifetime order key_reference algorithms key key_password certificate"
#define COMMON_KEYS SENDING_KEYS " previous_keys trust replies clock_skew confirm_signatures"
#define SERVER_KEYS COMMON_KEYS " addresses"

enum {
    LONGEST_TIME = 7 * 24 * 60 * 60 * 1000,
    MOST_PREVIOUS_KEYS = 8,
};

enum role {
    SERVER,
    CLIENT,
    ONE_WAY_CLIENT,
};

/* A policy while it is read. */
struct reading {
    struct lt_reader *reader;
    const struct lt_node *node;
    bool is_client;
    struct lt_policy *policy;
};

static void read_algorithms(const struct reading *reading, const struct lt_node *node)
{
    struct lt_reader *reader = reading->reader;
    const struct lt_value *names = lt_read_strings(reader, node);
    unsigned named = 0;
    for (size_t i = 0; i < names->list.count; i++) {
        struct lt_text name = names->list.items[i]->text;
        if (lt_policy_name_algorithm(reading->policy, name.data, &named))
            continue;
        const char *known = lt_algorithms[0].name;
        for (const struct lt_algorithm *each = lt_algorithms + 1; each->name; each++)
            known = lt_arena_format(reader->arena, "%s, %s", known, each->name);
        lt_mistake(reader, node->place, "unknown algorithm %s; there are %s", lt_quote(reader->arena, name), known);
    }
}

static unsigned read_requirements(struct lt_reader *reader, const struct lt_node *node, const char *choices)
{
    unsigned requirements = 0;
    bool is_list = node->kind == LT_NODE_SEQUENCE;
    for (size_t i = 0; i < (is_list ? node->count : 1); i++) {
        int choice = lt_read_choice(reader, is_list ? node->children[i] : node, choices, -1);
        requirements |= choice < 0 ? 0 : 1U << choice;
    }
    return requirements;
}

static int64_t read_time(const struct reading *reading, const char *key, int64_t fallback)
{
    const struct lt_node *node = lt_node_get(reading->node, key);
    int64_t time = lt_read_duration(reading->reader, node, fallback);
    if (time > LONGEST_TIME)
        lt_mistake(reading->reader, node->place, "%s can be 7d at most", key);
    return time;
}

static void read_replies(const struct reading *reading)
{
    struct lt_policy *policy = reading->policy;
    const struct lt_node *node = lt_node_get(reading->node, "replies");
    policy->reply_requirements = node ? read_requirements(reading->reader, node, "timestamp signature encryption") << 1
                                      : policy->requirements & ~(unsigned)LT_REQUIRE_USERNAME;
    if (reading->is_client && !node && lt_node_get(reading->node, "trust"))
        policy->reply_requirements |= LT_REQUIRE_SIGNATURE;
    if (reading->is_client || !(policy->reply_requirements & LT_REQUIRE_ENCRYPTION) ||
        policy->requirements & LT_REQUIRE_SIGNATURE || lt_node_get(reading->node, "recipient"))
        return;
    policy->reply_requirements &= ~(unsigned)LT_REQUIRE_ENCRYPTION;
    (node ? lt_mistake : lt_warning)(reading->reader, (node ? node : reading->node)->place,
                                     "replies cannot be encrypted: require a signature, whose certificate they are "
                                     "encrypted for, or name a `recipient`");
}

static const struct lt_value *read_addresses(struct lt_reader *reader, const struct lt_node *node)
{
    const struct lt_value *addresses = lt_read_strings(reader, node);
    bool are_sound = addresses->list.count;
    for (size_t i = 0; i < addresses->list.count; i++)
        are_sound &= strchr(addresses->list.items[i]->text.data, ':') != NULL;
    if (node && !are_sound)
        lt_mistake(reader, node->place, "addresses: expected URLs such as https://example.org/billing");
    return node ? addresses : NULL;
}

static void need(const struct reading *reading, bool is_needed, const char *key, const char *purpose)
{
    if (is_needed && !lt_node_get(reading->node, key))
        lt_mistake(reading->reader, reading->node->place, "\"%s\" is missing, and is needed %s", key, purpose);
}

static void need_rsa(const struct reading *reading, const EVP_PKEY *key, const char *setting)
{
    if (key && !EVP_PKEY_is_a(key, "RSA"))
        lt_mistake(reading->reader, lt_node_get(reading->node, setting)->place, "%s: encryption needs an RSA key",
                   setting);
}

static void need_identifier(const struct reading *reading, X509 *certificate)
{
    if (certificate && reading->policy->key_reference == LT_BY_KEY_IDENTIFIER && !X509_get0_subject_key_id(certificate))
        lt_mistake(reading->reader, lt_node_get(reading->node, "key_reference")->place,
                   "key_reference: %s has no subject key identifier; use thumbprint",
                   lt_certificate_subject(reading->reader->arena, certificate));
}

static void check_keys(const struct reading *reading)
{
    const struct lt_policy *policy = reading->policy;
    const EVP_PKEY *key = policy->keyring.key;
    unsigned sent = reading->is_client ? policy->requirements : policy->reply_requirements;
    unsigned received = reading->is_client ? policy->reply_requirements : policy->requirements;
    need(reading, sent & LT_REQUIRE_SIGNATURE, "key", "to sign");
    need(reading, sent & LT_REQUIRE_SIGNATURE && key && !policy->keyring.certificate, "certificate", "to sign");
    need(reading, received & LT_REQUIRE_SIGNATURE, "trust",
         reading->is_client ? "to verify replies, unless `replies` leaves out signature" : "to verify signatures");
    need(reading, received & LT_REQUIRE_ENCRYPTION && !(sent & LT_REQUIRE_SIGNATURE), "key",
         reading->is_client ? "to decrypt replies, unless `replies` leaves out encryption" : "to decrypt");
    need(reading, reading->is_client && sent & LT_REQUIRE_ENCRYPTION, "recipient", "to encrypt");
    need(reading, reading->is_client && sent & LT_REQUIRE_USERNAME, "user", "for a UsernameToken");
    need(reading, reading->is_client && sent & LT_REQUIRE_USERNAME, "password", "for a UsernameToken");
    need_rsa(reading, received & LT_REQUIRE_ENCRYPTION ? key : NULL, "key");
    need_rsa(reading, policy->recipient ? X509_get0_pubkey(policy->recipient) : NULL, "recipient");
    need_identifier(reading, policy->keyring.certificate);
    need_identifier(reading, policy->recipient);
    if (key && !EVP_PKEY_is_a(key, "RSA") && !EVP_PKEY_is_a(key, "EC"))
        lt_mistake(reading->reader, lt_node_get(reading->node, "key")->place, "key: expected an RSA or an EC key");
}

static void read_previous_keys(const struct reading *reading, const struct lt_node *node)
{
    struct lt_reader *reader = reading->reader;
    size_t count = lt_read_sequence(reader, node) ? node->count : 0;
    if (count > MOST_PREVIOUS_KEYS) {
        lt_mistake(reader, node->place, "previous_keys can have %d items at most", MOST_PREVIOUS_KEYS);
        return;
    }
    need(reading, count, "key", "beside previous_keys");
    struct lt_keyring *keyrings = LT_NEW_ARRAY(reader->arena, struct lt_keyring, count);
    for (size_t i = 0; i < count; i++) {
        const struct reading item = {reader, node->children[i]};
        if (item.node->kind != LT_NODE_MAPPING) {
            lt_mistake(reader, item.node->place, "previous_keys: expected {key: FILE, certificate: FILE}");
            continue;
        }
        lt_read_keys(reader, item.node, "key key_password certificate");
        keyrings[i] = lt_keyring_read(reader, item.node);
        need(&item, true, "key", "to decrypt");
        need(&item, keyrings[i].key && !keyrings[i].certificate, "certificate", "to tell which key a message is for");
        need_rsa(&item, keyrings[i].key, "key");
    }
    reading->policy->previous_keys = keyrings;
    reading->policy->previous_key_count = count;
}

static void warn_of_expiry(const struct reading *reading, const X509 *certificate, const char *setting)
{
    if (certificate && X509_cmp_current_time(X509_get0_notAfter(certificate)) <= 0)
        lt_warning(reading->reader, lt_node_get(reading->node, setting)->place, "%s: %s", setting,
                   lt_certificate_flaw(reading->reader->arena, certificate, X509_V_ERR_CERT_HAS_EXPIRED));
}

static struct lt_policy *read_policy(struct lt_reader *reader, const struct lt_node *node, enum role role)
{
    struct lt_policy *policy = LT_NEW(reader->arena, struct lt_policy);
    struct reading reading = {reader, node, role != SERVER, policy};
    *policy = lt_plain_policy();
    const struct lt_node *require = lt_read_required(reader, node, "require");
    policy->requirements = require ? read_requirements(reader, require, "username timestamp signature encryption") : 0;
    if (role == ONE_WAY_CLIENT && require && policy->requirements & LT_REQUIRE_USERNAME) {
        lt_mistake(reader, require->place, "require: a username would give its password to every subscriber");
        policy->requirements &= ~(unsigned)LT_REQUIRE_USERNAME;
    }
    if (role != ONE_WAY_CLIENT)
        read_replies(&reading);
    policy->keyring = lt_keyring_read(reader, node);
    policy->recipient = lt_certificate_read(reader, lt_node_get(node, "recipient"));
    policy->clock_skew = read_time(&reading, "clock_skew", policy->clock_skew);
    policy->lifetime = read_time(&reading, "lifetime", policy->lifetime);
    policy->encrypts_first = lt_read_choice(reader, lt_node_get(node, "order"), "sign_first encrypt_first", 0);
    policy->confirms_signatures = lt_read_boolean(reader, lt_node_get(node, "confirm_signatures"), false);
    policy->key_reference = (enum lt_key_reference)lt_read_choice(reader, lt_node_get(node, "key_reference"),
                                                                  "token issuer_serial key_identifier thumbprint", 0);
    read_algorithms(&reading, lt_node_get(node, "algorithms"));
    policy->addresses = role == SERVER ? read_addresses(reader, lt_node_get(node, "addresses")) : NULL;
    read_previous_keys(&reading, lt_node_get(node, "previous_keys"));
    check_keys(&reading);
    warn_of_expiry(&reading, policy->keyring.certificate, lt_node_get(node, "certificate") ? "certificate" : "key");
    warn_of_expiry(&reading, policy->recipient, "recipient");
    if (role == SERVER && require && policy->requirements & LT_REQUIRE_SIGNATURE &&
        !(policy->requirements & LT_REQUIRE_TIMESTAMP))
        lt_warning(reader, require->place,
                   "require: whoever has seen a signed request can send it again; add timestamp");
    return policy;
}

static bool has_policy(struct lt_reader *reader, const struct lt_node *node)
{
    if (!node || (node->kind == LT_NODE_SCALAR && lt_text_is(node->text, "none")))
        return false;
    if (node->kind != LT_NODE_MAPPING)
        lt_mistake(reader, node->place, "expected `none`, or a policy such as {require: [username]}");
    return node->kind == LT_NODE_MAPPING;
}

const struct lt_policy *lt_client_policy_read(struct lt_reader *reader, const struct lt_node *node)
{
    if (!has_policy(reader, node))
        return NULL;
    lt_read_keys(reader, node, COMMON_KEYS " user password digest");
    struct lt_policy *policy = read_policy(reader, node, CLIENT);
    policy->user = lt_read_string(reader, lt_node_get(node, "user"), NULL);
    policy->password = lt_read_string(reader, lt_node_get(node, "password"), NULL);
    policy->sends_digest = lt_read_boolean(reader, lt_node_get(node, "digest"), false);
    if (policy->user && !(policy->requirements & LT_REQUIRE_USERNAME))
        lt_mistake(reader, lt_node_get(node, "user")->place, "user: it is sent only if `require` has username");
    return policy;
}

const struct lt_policy *lt_delivery_policy_read(struct lt_reader *reader, const struct lt_node *node)
{
    if (!has_policy(reader, node))
        return NULL;
    lt_read_keys(reader, node, SENDING_KEYS);
    return read_policy(reader, node, ONE_WAY_CLIENT);
}

/* A service's own settings, and those of the app that it does not replace. */
static const struct lt_node *inherit(struct lt_arena *arena, const struct lt_node *own, const struct lt_node *usual)
{
    struct lt_node *merged = LT_NEW(arena, struct lt_node);
    *merged = *own;
    merged->children = LT_NEW_ARRAY(arena, const struct lt_node *, own->count + usual->count);
    for (size_t i = 0; i < own->count; i++)
        merged->children[i] = own->children[i];
    for (size_t i = 0; i < usual->count; i++) {
        const char *key = usual->children[i]->key->text.data;
        bool goes_with_key =
            lt_same(key, "certificate") || lt_same(key, "key_password") || lt_same(key, "previous_keys");
        if (!lt_node_get(own, key) && !(goes_with_key && lt_node_get(own, "key")))
            merged->children[merged->count++] = usual->children[i];
    }
    return merged;
}

struct lt_policies lt_policies_read(struct lt_reader *reader, const struct lt_node *node, const char *services)
{
    struct lt_policies policies = {0};
    if (!has_policy(reader, node))
        return policies;
    lt_read_keys(reader, node, SERVER_KEYS " services");
    policies.usual = read_policy(reader, node, SERVER);
    const struct lt_node *others = lt_node_get(node, "services");
    if (!lt_read_mapping(reader, others))
        return policies;
    lt_read_keys(reader, others, services);
    for (size_t i = 0; i < others->count; i++) {
        const struct lt_node *own = others->children[i];
        struct lt_service_policy *service = LT_PUSH(reader->arena, policies.services, policies.service_count);
        service->service = own->key->text.data;
        if (!has_policy(reader, own))
            continue;
        lt_read_keys(reader, own, SERVER_KEYS);
        service->policy = read_policy(reader, inherit(reader->arena, own, node), SERVER);
    }
    return policies;
}
