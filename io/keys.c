#include "io/keys.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/pkcs12.h>

#include "base/file.h"
#include "base/unicode.h"
#include "io/owning.h"

#define PEM_OPENING "-----BEGIN "

enum {
    LARGEST_FILE = 4 * 1024 * 1024,
    DER_SEQUENCE = 0x30,
};

/* A file's content, or a setting's. */
struct source {
    const char *name;
    struct lt_text content;
};

static void free_list(void *certificates)
{
    sk_X509_free(certificates);
}

static void free_stream(void *stream)
{
    BIO_free(stream);
}

static STACK_OF(X509) * new_certificates(struct lt_arena *arena)
{
    STACK_OF(X509) *certificates = sk_X509_new_null();
    lt_arena_own_certificates(arena, certificates);
    return certificates;
}

static bool is_pem(struct lt_text content)
{
    return memmem(content.data, content.size, PEM_OPENING, strlen(PEM_OPENING)) != NULL;
}

static BIO *stream_of(struct lt_arena *arena, struct lt_text content)
{
    BIO *stream = BIO_new_mem_buf(content.data, (int)content.size);
    lt_arena_on_free(arena, free_stream, stream);
    return stream;
}

static bool open_file(struct lt_arena *arena, const char *path, struct source *source, struct lt_error *error)
{
    source->name = path;
    if (!lt_file_read(arena, path, LARGEST_FILE, &source->content, error))
        return false;
    if (source->content.size && source->content.data[0] != DER_SEQUENCE)
        source->content = lt_unicode_text(arena, source->content);
    return true;
}

static bool add_pem_certificates(struct source source, STACK_OF(X509) * found, struct lt_error *error)
{
    BIO *stream = stream_of(error->arena, source.content);
    ERR_clear_error();
    for (X509 *each; (each = PEM_read_bio_X509_AUX(stream, NULL, NULL, ""));)
        sk_X509_push(found, each);
    return ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE ||
           lt_fail(error, LT_INVALID_INPUT, "certificate %d in %s is damaged", sk_X509_num(found) + 1, source.name);
}

/* One or more, or NULL. */
static STACK_OF(X509) * parse_certificates(struct lt_arena *arena, struct source source, struct lt_error *error)
{
    STACK_OF(X509) *found = new_certificates(arena);
    X509 *alone = d2i_X509_bio(stream_of(error->arena, source.content), NULL);
    if (alone)
        sk_X509_push(found, alone);
    bool is_read = alone || add_pem_certificates(source, found, error);
    ERR_clear_error();
    if (is_read && !sk_X509_num(found))
        is_read = lt_fail(error, LT_INVALID_INPUT, "%s holds no certificate in PEM or DER form", source.name);
    return is_read ? found : NULL;
}

static bool refuse_password(struct source source, const char *password, struct lt_error *error)
{
    if (password)
        return lt_fail(error, LT_INVALID_INPUT, "the password of %s is wrong", source.name);
    return lt_fail(error, LT_INVALID_INPUT, "%s is encrypted, and no password is given for it", source.name);
}

static bool has_unsupported_cipher(void)
{
    for (unsigned long code; (code = ERR_get_error());)
        if (ERR_GET_REASON(code) == ERR_R_UNSUPPORTED)
            return true;
    return false;
}

static bool parse_pkcs12(PKCS12 *bundle, struct source source, const char *password, EVP_PKEY **key,
                         STACK_OF(X509) * certificates, struct lt_error *error)
{
    X509 *own = NULL;
    STACK_OF(X509) *others = NULL;
    ERR_clear_error();
    if (!PKCS12_parse(bundle, password, key, &own, &others)) {
        if (!has_unsupported_cipher())
            return refuse_password(source, password, error);
        return lt_fail(error, LT_INVALID_INPUT,
                       "%s is encrypted with a legacy cipher, such as RC2; convert it with `openssl pkcs12 -legacy "
                       "-in FILE -out NEW.pem`",
                       source.name);
    }
    if (own)
        sk_X509_push(certificates, own);
    while (sk_X509_num(others) > 0)
        sk_X509_push(certificates, sk_X509_shift(others));
    sk_X509_free(others);
    return *key || lt_fail(error, LT_INVALID_INPUT, "%s holds no private key", source.name);
}

struct prompt {
    const char *password;
    bool was_asked;
};

static int give_password(char *buffer, int size, int is_writing, void *argument)
{
    struct prompt *prompt = argument;
    (void)is_writing;
    prompt->was_asked = true;
    if (!prompt->password || strlen(prompt->password) > (size_t)size)
        return -1;
    memcpy(buffer, prompt->password, strlen(prompt->password)); /* NOLINT: its length is returned */
    return (int)strlen(prompt->password);
}

static bool parse_bare_key(struct source source, const char *password, EVP_PKEY **key, struct lt_error *error)
{
    struct prompt prompt = {password};
    if (is_pem(source.content))
        *key = PEM_read_bio_PrivateKey(stream_of(error->arena, source.content), NULL, give_password, &prompt);
    else if (!(*key = d2i_PrivateKey_bio(stream_of(error->arena, source.content), NULL)))
        *key = d2i_PKCS8PrivateKey_bio(stream_of(error->arena, source.content), NULL, give_password, &prompt);
    if (!*key && prompt.was_asked)
        return refuse_password(source, password, error);
    return *key || lt_fail(error, LT_INVALID_INPUT, "%s holds no private key in PEM, DER or PKCS#12 form", source.name);
}

/* Finds the key's certificate wherever it stands among them; the others are its chain. */
static bool choose_certificate(struct lt_arena *arena, STACK_OF(X509) * certificates, const char *name,
                               struct lt_keyring *keyring, struct lt_error *error)
{
    keyring->certificate = NULL;
    keyring->chain = sk_X509_new_null();
    lt_arena_on_free(arena, free_list, keyring->chain);
    for (int i = 0; i < sk_X509_num(certificates); i++) {
        X509 *each = sk_X509_value(certificates, i);
        if (!keyring->certificate && (!keyring->key || X509_check_private_key(each, keyring->key) == 1))
            keyring->certificate = each;
        else if (X509_self_signed(each, false) != 1)
            sk_X509_push(keyring->chain, each);
    }
    ERR_clear_error();
    return keyring->certificate ||
           lt_fail(error, LT_INVALID_INPUT, "the key is not that of the certificate in %s, which is for %s", name,
                   lt_certificate_subject(error->arena, sk_X509_value(certificates, 0)));
}

static bool take_key(struct lt_arena *arena, struct source source, const char *password, struct lt_keyring *keyring,
                     struct lt_error *error)
{
    STACK_OF(X509) *beside = new_certificates(arena);
    PKCS12 *bundle = d2i_PKCS12_bio(stream_of(error->arena, source.content), NULL);
    bool is_read = bundle ? parse_pkcs12(bundle, source, password, &keyring->key, beside, error)
                          : parse_bare_key(source, password, &keyring->key, error) &&
                                (!is_pem(source.content) || add_pem_certificates(source, beside, error));
    PKCS12_free(bundle);
    ERR_clear_error();
    lt_arena_own_key(arena, keyring->key);
    return is_read && (!sk_X509_num(beside) || choose_certificate(arena, beside, source.name, keyring, error));
}

static bool take_certificate(struct lt_arena *arena, struct source source, const char *password,
                             struct lt_keyring *keyring, struct lt_error *error)
{
    (void)password;
    STACK_OF(X509) *certificates = parse_certificates(arena, source, error);
    return certificates && choose_certificate(arena, certificates, source.name, keyring, error);
}

static bool take_trust(struct lt_arena *arena, struct source source, const char *password, struct lt_keyring *keyring,
                       struct lt_error *error)
{
    (void)password;
    keyring->trusted = parse_certificates(arena, source, error);
    if (!keyring->trusted)
        return false;
    keyring->trust = X509_STORE_new();
    lt_arena_own_trust(arena, keyring->trust);
    /* What is listed is trusted, be it a root or not. */
    X509_STORE_set_flags(keyring->trust, X509_V_FLAG_PARTIAL_CHAIN);
    for (int i = 0; i < sk_X509_num(keyring->trusted); i++)
        X509_STORE_add_cert(keyring->trust, sk_X509_value(keyring->trusted, i));
    return true;
}

static const struct {
    const char *setting;
    bool (*take)(struct lt_arena *arena, struct source source, const char *password, struct lt_keyring *keyring,
                 struct lt_error *error);
} parts[] = {{"key", take_key}, {"certificate", take_certificate}, {"trust", take_trust}};

bool lt_keyring_load(struct lt_arena *arena, const struct lt_key_files *files, struct lt_keyring *keyring,
                     struct lt_error *error)
{
    const char *paths[LT_COUNT(parts)] = {files->key, files->certificate, files->trust};
    *keyring = (struct lt_keyring){0};
    for (size_t i = 0; i < LT_COUNT(parts); i++) {
        struct source source;
        if (paths[i] && !(open_file(error->arena, paths[i], &source, error) &&
                          parts[i].take(arena, source, files->key_password, keyring, error)))
            return false;
    }
    return true;
}

/* A path, or `{env: NAME}` with a path or the PEM text itself. Certificates too come from the folder, never from a
 * stored version: they are renewed with their keys, and trust that is withdrawn is withdrawn from old jobs. */
static bool open_setting(struct lt_reader *reader, const struct lt_node *node, struct source *source,
                         struct lt_error *error)
{
    bool names_file = lt_node_is_secret(node) && lt_node_get(node, "file");
    const char *text = lt_read_string(reader, names_file ? node->children[0] : node, NULL);
    if (!text)
        return false;
    if (!is_pem(lt_text_of(text)))
        return open_file(error->arena, lt_files_secret_path(&reader->files, text), source, error);
    *source = (struct source){"the setting", lt_text_of(text)};
    return lt_node_is_secret(node) || !strstr(text, "PRIVATE KEY") ||
           lt_fail(error, LT_INVALID_INPUT, "a key written here would be stored with the app; name a file instead");
}

static void report(struct lt_reader *reader, const struct lt_node *node, struct lt_error *error)
{
    if (error->kind)
        lt_mistake(reader, node->place, "%s%s%s", node->key ? node->key->text.data : "", node->key ? ": " : "",
                   error->reason);
    lt_error_clear(error);
}

struct lt_keyring lt_keyring_read(struct lt_reader *reader, const struct lt_node *mapping)
{
    struct lt_keyring keyring = {0};
    struct lt_error error = {.arena = lt_arena_new()};
    const char *password = lt_read_string(reader, lt_node_get(mapping, "key_password"), NULL);
    for (size_t i = 0; i < LT_COUNT(parts); i++) {
        const struct lt_node *node = lt_node_get(mapping, parts[i].setting);
        struct source source;
        if (node && lt_read_required(reader, mapping, parts[i].setting) &&
            !(open_setting(reader, node, &source, &error) &&
              parts[i].take(reader->arena, source, password, &keyring, &error)))
            report(reader, node, &error);
    }
    lt_arena_free(error.arena);
    return keyring;
}

X509 *lt_certificate_read(struct lt_reader *reader, const struct lt_node *node)
{
    struct lt_keyring keyring = {0};
    struct lt_error error = {.arena = lt_arena_new()};
    struct source source;
    if (node && !(open_setting(reader, node, &source, &error) &&
                  take_certificate(reader->arena, source, NULL, &keyring, &error)))
        report(reader, node, &error);
    lt_arena_free(error.arena);
    return keyring.certificate;
}
