#include "io/tls_client.h"

#include "io/keys.h"

static struct lt_text copy_text(struct lt_arena *arena, struct lt_text text)
{
    return text.size ? lt_text_copy(arena, text) : (struct lt_text){0};
}

static struct lt_tls_client client_of(struct lt_arena *arena, const struct lt_keyring *keyring)
{
    return (struct lt_tls_client){
        .trust = lt_pem_text(arena, NULL, NULL, keyring->trusted),
        .certificates = lt_pem_text(arena, NULL, keyring->certificate, keyring->chain),
        .key = lt_pem_text(arena, keyring->key, NULL, NULL),
    };
}

struct lt_tls_client lt_tls_client_read(struct lt_reader *reader, const struct lt_node *node)
{
    if (!lt_read_mapping(reader, node))
        return (struct lt_tls_client){0};
    lt_read_keys(reader, node, LT_KEYRING_KEYS);
    struct lt_keyring keyring = lt_keyring_read(reader, node);
    if (!keyring.key != !keyring.certificate)
        lt_read_required(reader, node, keyring.key ? "certificate" : "key");
    return client_of(reader->arena, &keyring);
}

bool lt_tls_client_load(struct lt_arena *arena, const struct lt_key_files *files, struct lt_tls_client *tls,
                        struct lt_error *error)
{
    struct lt_keyring keyring;
    *tls = (struct lt_tls_client){0};
    if (!files->key && !files->certificate && !files->trust)
        return true;
    if (!lt_keyring_load(arena, files, &keyring, error))
        return false;
    if (!keyring.key != !keyring.certificate)
        return lt_fail(error, LT_INVALID_INPUT, "%s is given without its %s",
                       keyring.key ? files->key : files->certificate, keyring.key ? "certificate" : "key");
    *tls = client_of(arena, &keyring);
    return true;
}

struct lt_tls_client lt_tls_client_copy(struct lt_arena *arena, const struct lt_tls_client *tls)
{
    return (struct lt_tls_client){copy_text(arena, tls->trust), copy_text(arena, tls->certificates),
                                  copy_text(arena, tls->key), tls->is_pinned};
}
