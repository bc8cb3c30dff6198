/* The WSDL's terms become the settings that the user has left out, so that both have one meaning and the same checks.
 */
#include "client/soap/agreement.h"

#include <openssl/x509v3.h>

#include "base/config/node_build.h"

/* One alternative, held against the settings. */
struct trial {
    struct lt_reader *reader;
    const struct lt_client_settings *settings;
    const struct lt_alternative *terms;
    unsigned request;
    unsigned reply;
};

static bool has(const struct trial *trial, const char *key)
{
    return lt_node_get(trial->settings->security, key) != NULL;
}

static bool asks(const struct trial *trial, unsigned terms)
{
    return (trial->terms->asked & terms) == terms;
}

static const char *append(const struct trial *trial, const char *list, const char *item)
{
    return lt_arena_format(trial->reader->arena, "%s%s%s", list, *list ? ", " : "", item);
}

static const char *words_of(const struct trial *trial, unsigned requirements)
{
    static const char *const words[] = {"username", "timestamp", "signature", "encryption"};
    const char *list = "";
    for (size_t i = 0; i < LT_COUNT(words); i++)
        if (requirements & 1U << i)
            list = append(trial, list, words[i]);
    return list;
}

/* An asymmetric binding signs its Timestamp (WS-SecurityPolicy 1.2 §6.2). */
static void take_terms(struct trial *trial)
{
    const struct lt_access *access = trial->settings->access;
    bool logs_in = access->login != LT_LOGIN_NONE || access->tls.key.size;
    if (asks(trial, LT_TERM_USERNAME) && !(logs_in && asks(trial, LT_TERM_LOGIN_SUFFICES)))
        trial->request |= LT_REQUIRE_USERNAME;
    if (asks(trial, LT_TERM_TIMESTAMP)) {
        trial->request |= LT_REQUIRE_TIMESTAMP;
        trial->reply |= asks(trial, LT_TERM_UNSTAMPED_REPLY) ? 0 : LT_REQUIRE_TIMESTAMP;
    }
    if (!asks(trial, LT_TERM_ASYMMETRIC) && asks(trial, LT_TERM_HTTPS))
        return;
    if (asks(trial, LT_TERM_SIGNED_REQUEST) || asks(trial, LT_TERM_CLIENT_SIGNS | LT_TERM_TIMESTAMP) ||
        asks(trial, LT_TERM_CLIENT_SIGNS | LT_TERM_SIGNED_TOKEN))
        trial->request |= LT_REQUIRE_SIGNATURE;
    if (asks(trial, LT_TERM_SIGNED_REPLY) || asks(trial, LT_TERM_SERVER_SIGNS | LT_TERM_TIMESTAMP))
        trial->reply |= LT_REQUIRE_SIGNATURE;
    if (asks(trial, LT_TERM_ENCRYPTED_REQUEST) || asks(trial, LT_TERM_ENCRYPTED_TOKEN))
        trial->request |= LT_REQUIRE_ENCRYPTION;
    if (asks(trial, LT_TERM_ENCRYPTED_REPLY))
        trial->reply |= LT_REQUIRE_ENCRYPTION;
}

/* Whatever the user gives is used, so a WSDL that has been tampered with cannot switch it off. */
static void take_keys(struct trial *trial)
{
    if (has(trial, "user"))
        trial->request |= LT_REQUIRE_USERNAME;
    if (has(trial, "recipient"))
        trial->request |= LT_REQUIRE_ENCRYPTION;
    if (has(trial, "key") && !(trial->request & LT_REQUIRE_SIGNATURE) && !(trial->reply & LT_REQUIRE_ENCRYPTION))
        trial->request |= LT_REQUIRE_TIMESTAMP | LT_REQUIRE_SIGNATURE;
    if (has(trial, "trust"))
        trial->reply |= LT_REQUIRE_SIGNATURE;
    if (has(trial, "replies"))
        trial->reply = 0;
}

static const char *missing_settings(const struct trial *trial)
{
    const struct {
        bool is_needed;
        const char *key;
        const char *option;
    } needs[] = {
        {trial->request & LT_REQUIRE_USERNAME, "user",
         trial->settings->access->user ? "--username (--user sends HTTP Basic)" : "--username"},
        {trial->request & LT_REQUIRE_SIGNATURE || trial->reply & LT_REQUIRE_ENCRYPTION, "key", "--key"},
        {trial->reply & LT_REQUIRE_SIGNATURE, "trust", "--trust"},
        {trial->request & LT_REQUIRE_ENCRYPTION, "recipient", "--recipient"},
    };
    const char *list = "";
    for (size_t i = 0; i < LT_COUNT(needs); i++)
        if (needs[i].is_needed && !has(trial, needs[i].key))
            list = append(trial, list, trial->settings->are_options ? needs[i].option : needs[i].key);
    return list;
}

static const struct lt_algorithm *algorithm_named(enum lt_algorithm_kind kind, const char *name)
{
    for (const struct lt_algorithm *each = lt_algorithms; each->name; each++)
        if (each->kind == kind && lt_same(each->name, name))
            return each;
    return NULL;
}

static bool user_names(const struct trial *trial, enum lt_algorithm_kind kind)
{
    const struct lt_node *names = lt_node_get(trial->settings->security, "algorithms");
    for (size_t i = 0; names && i < names->count; i++)
        if (algorithm_named(kind, names->children[i]->text.data))
            return true;
    return names && algorithm_named(kind, names->text.data);
}

/* Whether the suite decides this kind: it has one, the messages need it, and the user names none. */
static bool suite_decides(const struct trial *trial, enum lt_algorithm_kind kind)
{
    return trial->terms->hash && !user_names(trial, kind) &&
           (trial->request | trial->reply) & (kind == LT_HASH ? LT_REQUIRE_SIGNATURE : LT_REQUIRE_ENCRYPTION);
}

static const struct lt_algorithm *of_suite(const struct trial *trial, enum lt_algorithm_kind kind)
{
    return algorithm_named(kind, kind == LT_HASH ? trial->terms->hash : trial->terms->cipher);
}

/* A strict header has a token before the signature that covers it (WS-SecurityPolicy 1.2 §6.7.1). Ours has the token
 * after its EncryptedKey, and that after a signature that was made last. */
static bool breaks_layout(const struct trial *trial)
{
    const unsigned all = LT_REQUIRE_USERNAME | LT_REQUIRE_SIGNATURE | LT_REQUIRE_ENCRYPTION;
    return asks(trial, LT_TERM_STRICT_LAYOUT | LT_TERM_ENCRYPT_FIRST) && (trial->request & all) == all &&
           !has(trial, "order");
}

/* What follows "the WSDL's policy asks for", or NULL where the terms can be met. */
static const char *objection_to(const struct trial *trial)
{
    struct lt_arena *arena = trial->reader->arena;
    const char *obstacle = trial->terms->obstacle;
    const char *suite = trial->terms->suite ? trial->terms->suite : "without a name";
    const char *weak = "";
    if (!obstacle && breaks_layout(trial))
        obstacle = "a Strict layout with EncryptBeforeSigning and a UsernameToken";
    for (enum lt_algorithm_kind kind = LT_HASH; kind <= LT_CIPHER && !obstacle; kind++) {
        if (suite_decides(trial, kind) && !of_suite(trial, kind))
            obstacle = lt_arena_format(arena, "the algorithm suite %s", suite);
        else if (suite_decides(trial, kind) && of_suite(trial, kind)->is_weak)
            weak = append(trial, weak, of_suite(trial, kind)->name);
    }
    const char *dashes = trial->settings->are_options ? "--" : "";
    if (obstacle)
        return lt_arena_format(
            arena, "%s; that is not supported. If the service takes something else, say what with `%srequire`",
            obstacle, dashes);
    const char *missing = missing_settings(trial);
    if (*missing)
        return lt_arena_format(arena, "%s; missing: %s", words_of(trial, trial->request | trial->reply), missing);
    return *weak
               ? lt_arena_format(arena, "the suite %s; SHA-1 and CBC are used only when `%salgorithms` names them: %s",
                                 suite, dashes, weak)
               : NULL;
}

static const char *own_reference(const struct trial *trial)
{
    if (!asks(trial, LT_TERM_TOKEN_LEFT_OUT))
        return NULL;
    if (asks(trial, LT_TERM_CLIENT_BY_THUMBPRINT))
        return "thumbprint";
    return asks(trial, LT_TERM_CLIENT_BY_IDENTIFIER) ? "key_identifier" : "issuer_serial";
}

static void name_recipient(const struct trial *trial, struct lt_policy *policy)
{
    if (!policy->recipient || has(trial, "key_reference"))
        return;
    policy->recipient_reference = LT_BY_ISSUER_SERIAL;
    if (asks(trial, LT_TERM_SERVER_BY_THUMBPRINT))
        policy->recipient_reference = LT_BY_THUMBPRINT;
    else if (asks(trial, LT_TERM_SERVER_BY_IDENTIFIER) && X509_get0_subject_key_id(policy->recipient))
        policy->recipient_reference = LT_BY_KEY_IDENTIFIER;
    else if (asks(trial, LT_TERM_SERVER_BY_IDENTIFIER))
        lt_mistake(trial->reader, trial->settings->place,
                   "recipient: the WSDL's policy asks for its subject key identifier, and it has none");
}

static const struct lt_policy *policy_of(const struct trial *trial)
{
    struct lt_arena *arena = trial->reader->arena;
    struct lt_node *mapping = lt_mapping_new(arena, trial->settings->place, trial->settings->security);
    if (!mapping->count && !trial->request && !trial->reply)
        return NULL;
    lt_mapping_add_list(arena, mapping, "require", words_of(trial, trial->request));
    lt_mapping_add_list(arena, mapping, "replies", words_of(trial, trial->reply));
    lt_mapping_add_text(arena, mapping, "digest", asks(trial, LT_TERM_DIGEST) ? "true" : NULL);
    lt_mapping_add_text(arena, mapping, "order", asks(trial, LT_TERM_ENCRYPT_FIRST) ? "encrypt_first" : NULL);
    lt_mapping_add_text(arena, mapping, "confirm_signatures", asks(trial, LT_TERM_CONFIRMATION) ? "true" : NULL);
    lt_mapping_add_text(arena, mapping, "key_reference", own_reference(trial));
    struct lt_policy *policy = LT_NEW(arena, struct lt_policy);
    *policy = *lt_client_policy_read(trial->reader, mapping);
    for (enum lt_algorithm_kind kind = LT_HASH; kind <= LT_CIPHER; kind++)
        if (suite_decides(trial, kind))
            policy->algorithms[kind] = of_suite(trial, kind);
    name_recipient(trial, policy);
    return policy;
}

/* The first alternative that can be met is taken. Failing that, the first without an obstacle is explained. */
struct lt_agreement lt_agreement_read(struct lt_reader *reader, const struct lt_client_settings *settings,
                                      const struct lt_contract_operation *operation)
{
    const struct lt_node *node = settings->security;
    if (!operation->offer.count || lt_node_get(node, "require") || (node && node->kind != LT_NODE_MAPPING))
        return (struct lt_agreement){lt_client_policy_read(reader, node)};
    const char *objection = NULL;
    bool is_within_reach = false;
    for (size_t i = 0; i < operation->offer.count; i++) {
        struct trial trial = {reader, settings, &operation->offer.alternatives[i]};
        /* Who gives keys does not mean to do without. */
        if (!(trial.terms->asked & ~(unsigned)LT_TERMS_OF_RELIABILITY) && node && is_within_reach)
            continue;
        take_terms(&trial);
        take_keys(&trial);
        const char *own = objection_to(&trial);
        if (!own)
            return (struct lt_agreement){policy_of(&trial), asks(&trial, LT_TERM_HTTPS)};
        objection = is_within_reach ? objection : own;
        is_within_reach = is_within_reach || !trial.terms->obstacle;
    }
    lt_mistake(reader, settings->place, "the WSDL's policy for %s asks for %s", operation->name, objection);
    return (struct lt_agreement){0};
}

bool lt_offers_equal(struct lt_policy_offer left, struct lt_policy_offer right)
{
    for (size_t i = 0; i < left.count && i < right.count; i++)
        if (!lt_alternatives_equal(&left.alternatives[i], &right.alternatives[i]))
            return false;
    return left.count == right.count;
}
