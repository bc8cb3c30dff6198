/* Gives names and groups to the holders of certificates, which have been found trustworthy before they come here. */
#include <openssl/err.h>
#include <openssl/x509v3.h>
#include <pthread.h>

#include "auth/subject.h"
#include "auth/users.h"
#include "base/buffer.h"

enum {
    FINGERPRINT_SIZE = 32,
    FINGERPRINT_DIGITS = 2 * FINGERPRINT_SIZE,
    LONGEST_SUBJECT = 4096,
};

struct holder {
    const char *subject;
    const char *name;
    const struct lt_value *groups;
    X509 *issuer;                        /* or NULL */
    const struct lt_value *fingerprints; /* a list, or NULL */
    char verified[FINGERPRINT_DIGITS];   /* the last certificate that `issuer` was found to have signed */
};

struct holders {
    struct holder *items;
    size_t count;
    bool are_subjects_unsure;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* of each `verified` */

/* An issuer's name proves nothing: any authority can give that name to one below it. */
static bool has_signed(X509 *issuer, X509 *certificate)
{
    bool has = X509_NAME_cmp(X509_get_subject_name(issuer), X509_get_issuer_name(certificate)) == 0 &&
               X509_verify(certificate, X509_get0_pubkey(issuer)) == 1;
    ERR_clear_error();
    return has;
}

static bool is_below_another(STACK_OF(X509) * trusted, int index)
{
    X509 *certificate = sk_X509_value(trusted, index);
    for (int i = 0; i < sk_X509_num(trusted); i++) {
        X509 *other = sk_X509_value(trusted, i);
        if (X509_check_ca(other) && has_signed(other, certificate) && !has_signed(certificate, other))
            return true;
    }
    return false;
}

static bool can_share_subject(X509 *one, X509 *other)
{
    return EVP_PKEY_eq(X509_get0_pubkey(one), X509_get0_pubkey(other)) != 1 &&
           (X509_check_ca(one) || X509_check_ca(other) ||
            X509_NAME_cmp(X509_get_subject_name(one), X509_get_subject_name(other)) == 0);
}

/* Whether two parties that do not answer to each other can have, or hand out, the same subject. */
static bool has_rivals(STACK_OF(X509) * trusted)
{
    STACK_OF(X509) *tops = lt_allocated(sk_X509_new_null());
    bool has = false;
    for (int i = 0; !has && i < sk_X509_num(trusted); i++) {
        if (is_below_another(trusted, i))
            continue;
        for (int j = 0; !has && j < sk_X509_num(tops); j++)
            has = can_share_subject(sk_X509_value(trusted, i), sk_X509_value(tops, j));
        sk_X509_push(tops, sk_X509_value(trusted, i));
    }
    sk_X509_free(tops);
    ERR_clear_error();
    return has;
}

static const char *fingerprint_of(struct lt_arena *arena, const X509 *certificate)
{
    unsigned char digest[FINGERPRINT_SIZE] = {0};
    X509_digest(certificate, EVP_sha256(), digest, NULL);
    struct lt_buffer digits = {0};
    for (size_t i = 0; i < sizeof digest; i++)
        lt_buffer_format(&digits, "%02x", digest[i]);
    return lt_buffer_finish(&digits, arena).data;
}

static bool is_from_issuer(struct holder *holder, X509 *certificate, const char *fingerprint)
{
    pthread_mutex_lock(&lock);
    bool is_known = memcmp(holder->verified, fingerprint, FINGERPRINT_DIGITS) == 0;
    pthread_mutex_unlock(&lock);
    if (is_known || !has_signed(holder->issuer, certificate))
        return is_known;
    pthread_mutex_lock(&lock);
    memcpy(holder->verified, fingerprint, FINGERPRINT_DIGITS);
    pthread_mutex_unlock(&lock);
    return true;
}

static bool is_bound(struct lt_arena *arena, struct holder *holder, X509 *certificate)
{
    if (!holder->issuer && !holder->fingerprints)
        return true;
    const char *fingerprint = fingerprint_of(arena, certificate);
    bool is_listed = !holder->fingerprints;
    for (size_t i = 0; !is_listed && i < holder->fingerprints->list.count; i++)
        is_listed = lt_text_is(holder->fingerprints->list.items[i]->text, fingerprint);
    return is_listed && (!holder->issuer || is_from_issuer(holder, certificate, fingerprint));
}

/* RFC 4514 §2.4 escapes a semicolon, so no subject ends as these aliases do. */
static void judge(void *self, struct lt_login_attempt *attempt)
{
    struct holders *holders = self;
    const struct lt_credentials *credentials = attempt->credentials;
    X509 *certificate = credentials->signer ? credentials->signer : credentials->tls_peer;
    const char *subject = lt_certificate_subject(attempt->arena, certificate);
    struct holder *holder = NULL;
    for (size_t i = 0; !holder && i < holders->count; i++)
        holder = lt_same(holders->items[i].subject, subject) ? &holders->items[i] : NULL;
    if (holder && is_bound(attempt->arena, holder, certificate)) {
        attempt->name = holder->name;
        attempt->groups = holder->groups;
    } else if (holder || holders->are_subjects_unsure) {
        attempt->alias = lt_arena_format(attempt->arena, "%s;%s", subject, fingerprint_of(attempt->arena, certificate));
    }
}

static const struct lt_value *read_fingerprints(struct lt_reader *reader, const struct lt_node *node)
{
    const struct lt_value *given = lt_read_strings(reader, node);
    struct lt_value *fingerprints = lt_list_new(reader->arena);
    for (size_t i = 0; i < given->list.count; i++) {
        struct lt_buffer digits = {0};
        const char *at = given->list.items[i]->text.data;
        for (; *at == ':' || lt_hex_digit(*at) >= 0; at++)
            if (*at != ':')
                lt_buffer_format(&digits, "%x", lt_hex_digit(*at));
        if (*at || digits.size != FINGERPRINT_DIGITS)
            lt_mistake(reader, node->place, "fingerprint: expected the 64 hexadecimal digits of a SHA-256");
        lt_list_add(reader->arena, fingerprints,
                    lt_value_text(reader->arena, LT_STRING, lt_buffer_finish(&digits, reader->arena)));
    }
    return node ? fingerprints : NULL;
}

/* Subjects are compared as text, so another spelling would match nobody. */
static const char *read_subject(struct lt_reader *reader, const struct lt_node *key)
{
    if (key->text.size > LONGEST_SUBJECT) {
        lt_mistake(reader, key->place, "certificates: a subject can have %d bytes at most", LONGEST_SUBJECT);
        return "";
    }
    const char *subject = lt_subject_unescape(reader->arena, key->text.data);
    const char *right = lt_subject_respell(reader->arena, subject);
    if (!right)
        lt_mistake(reader, key->place, "certificates: expected a subject, such as CN=payments,O=Example Bank");
    else if (!lt_same(subject, right))
        lt_mistake(reader, key->place,
                   "certificates: write this subject as '%s'; `openssl x509 -in FILE -noout -subject -nameopt RFC2253` "
                   "prints the spelling and the order",
                   right);
    return subject;
}

static struct holder read_holder(struct lt_reader *reader, const struct lt_node *node, bool needs_binding)
{
    const struct lt_node *name = lt_node_get(node, "name");
    const char *subject = read_subject(reader, node->key);
    struct holder holder = {
        .subject = subject,
        .name = lt_read_string(reader, name, subject),
        .groups = lt_read_strings(reader, lt_node_get(node, "groups")),
        .issuer = lt_certificate_read(reader, lt_node_get(node, "issuer")),
        .fingerprints = read_fingerprints(reader, lt_node_get(node, "fingerprint")),
    };
    if (lt_read_mapping(reader, node))
        lt_read_keys(reader, node, "name groups issuer fingerprint");
    if (name && !lt_is_user_name(holder.name))
        lt_mistake(reader, name->place, "name: expected " LT_USER_NAME_RULE);
    if (needs_binding && !lt_node_get(node, "issuer") && !holder.fingerprints)
        lt_mistake(reader, node->key->place,
                   "certificates: `trust` has several authorities, and any could vouch for this subject; add "
                   "`issuer: FILE` or `fingerprint: SHA256`");
    return holder;
}

struct lt_authenticator lt_certificates_read(struct lt_reader *reader, const struct lt_node *node,
                                             STACK_OF(X509) * trusted)
{
    struct holders *holders = LT_NEW(reader->arena, struct holders);
    holders->are_subjects_unsure = trusted && has_rivals(trusted);
    size_t count = lt_read_mapping(reader, node) ? node->count : 0;
    for (size_t i = 0; i < count; i++)
        *LT_PUSH(reader->arena, holders->items, holders->count) =
            read_holder(reader, node->children[i], holders->are_subjects_unsure);
    return (struct lt_authenticator){holders, judge};
}
