#include <openssl/pem.h>
#include <openssl/pkcs12.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/scalar.h"
#include "cli/commands.h"
#include "cli/secret.h"
#include "io/certify.h"

#define LOCAL_HOSTS "localhost,127.0.0.1,::1"

enum {
    AUTHORITY_DAYS = 3650,
    MOST_DAYS = 36500,
};

struct file {
    const char *path;
    struct lt_text content;
    bool is_secret;
};

/* Files are made in memory first, so that a refusal leaves the folder as it was. */
struct batch {
    const struct lt_invocation *invocation;
    struct lt_certificate_order order;
    const char *pkcs12_password;
    struct lt_keyring authority;
    struct file *files;
    size_t file_count;
};

static const char *path_of(const struct batch *batch, const char *name, const char *ending)
{
    struct lt_arena *arena = batch->invocation->arena;
    return lt_path_join(arena, batch->invocation->words[0], lt_arena_format(arena, "%s.%s", name, ending));
}

static bool exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

/* Takes what has been written to `stream`, and leaves it empty. */
static bool add_file(struct batch *batch, const char *path, BIO *stream, bool is_secret)
{
    struct lt_arena *arena = batch->invocation->arena;
    char *data = NULL;
    long size = BIO_get_mem_data(stream, &data);
    bool is_repeated = false;
    for (size_t i = 0; i < batch->file_count; i++)
        is_repeated |= lt_same(batch->files[i].path, path);
    if (is_repeated || exists(path))
        return lt_fail(batch->invocation->error, LT_CONFLICT, "%s %s; nothing was written", path,
                       is_repeated ? "is asked for twice" : "exists already");
    if (size <= 0)
        return lt_fail(batch->invocation->error, LT_INTERNAL, "cannot encode %s", path);
    *LT_PUSH(arena, batch->files, batch->file_count) =
        (struct file){path, lt_text_copy(arena, (struct lt_text){data, (size_t)size}), is_secret};
    return BIO_reset(stream) == 1;
}

static bool add_pkcs12(struct batch *batch, const char *name, const struct lt_keyring *made, BIO *stream)
{
    STACK_OF(X509) *chain = sk_X509_new_null();
    sk_X509_push(chain, batch->authority.certificate);
    PKCS12 *bundle = PKCS12_create(batch->pkcs12_password, name, made->key, made->certificate, chain, 0, 0, 0, 0, 0);
    if (bundle)
        i2d_PKCS12_bio(stream, bundle);
    PKCS12_free(bundle);
    sk_X509_free(chain);
    return add_file(batch, path_of(batch, name, "p12"), stream, true);
}

static bool add_files(struct batch *batch, const char *name, const struct lt_keyring *made)
{
    BIO *stream = BIO_new(BIO_s_mem());
    PEM_write_bio_PrivateKey(stream, made->key, NULL, NULL, 0, NULL, NULL);
    bool is_added = add_file(batch, path_of(batch, name, "key"), stream, true);
    PEM_write_bio_X509(stream, made->certificate);
    is_added = is_added && add_file(batch, path_of(batch, name, "pem"), stream, false) &&
               (!batch->pkcs12_password || made == &batch->authority || add_pkcs12(batch, name, made, stream));
    BIO_free(stream);
    return is_added;
}

static bool find_authority(struct batch *batch)
{
    const struct lt_invocation *invocation = batch->invocation;
    struct lt_key_files files = {.key = path_of(batch, "ca", "key"), .certificate = path_of(batch, "ca", "pem")};
    if (exists(files.key) || exists(files.certificate))
        return lt_keyring_load(invocation->arena, &files, &batch->authority, invocation->error);
    struct lt_certificate_order order = {
        .name = lt_option(invocation, "authority", "lather test CA"),
        .is_ecdsa = batch->order.is_ecdsa,
        .days = batch->order.days > AUTHORITY_DAYS ? batch->order.days : AUTHORITY_DAYS,
    };
    return lt_certify(invocation->arena, &order, &batch->authority, invocation->error) &&
           add_files(batch, "ca", &batch->authority);
}

static bool issue(struct batch *batch, const char *name)
{
    const struct lt_invocation *invocation = batch->invocation;
    struct lt_certificate_order order = batch->order;
    order.name = name;
    order.issuer = &batch->authority;
    order.hosts = lt_option(invocation, "hosts", lt_same(name, "server") ? LOCAL_HOSTS : NULL);
    struct lt_keyring made;
    return lt_certify(invocation->arena, &order, &made, invocation->error) && add_files(batch, name, &made);
}

static bool make_all(struct batch *batch)
{
    const struct lt_invocation *invocation = batch->invocation;
    if (!find_authority(batch))
        return false;
    if (invocation->word_count == 1)
        return issue(batch, "server") && issue(batch, "client");
    for (size_t i = 1; i < invocation->word_count; i++)
        if (!issue(batch, invocation->words[i]))
            return false;
    return true;
}

static bool write_all(const struct batch *batch)
{
    if (!lt_folder_create(batch->invocation->words[0], 0777, batch->invocation->error))
        return false;
    for (size_t i = 0; i < batch->file_count; i++) {
        const struct file *file = &batch->files[i];
        if (!(file->is_secret ? lt_key_file_create : lt_file_create)(file->path, file->content,
                                                                     batch->invocation->error))
            return false;
        puts(file->path);
    }
    return true;
}

static enum lt_exit run(const struct lt_invocation *invocation)
{
    const char *type = lt_option(invocation, "type", "rsa");
    if (!lt_same(type, "rsa") && !lt_same(type, "ecdsa"))
        return lt_command_misuse(invocation, "--type takes rsa or ecdsa");
    int64_t days;
    if (!lt_parse_integer(lt_text_of(lt_option(invocation, "days", "365")), &days) || !days || days < -MOST_DAYS ||
        days > MOST_DAYS)
        return lt_command_misuse(invocation, "--days takes a whole number from -%d to %d, except 0", MOST_DAYS,
                                 MOST_DAYS);
    for (size_t i = 1; i < invocation->word_count; i++)
        if (!*invocation->words[i] || strchr(invocation->words[i], '/'))
            return lt_command_misuse(invocation, "%s cannot name a file",
                                     lt_quote(invocation->arena, lt_text_of(invocation->words[i])));
    struct batch batch = {invocation, {.is_ecdsa = lt_same(type, "ecdsa"), .days = (int)days}};
    if (lt_option(invocation, "pkcs12", NULL) && !(batch.pkcs12_password = getenv(LT_KEY_PASSWORD_VARIABLE)))
        return lt_command_misuse(invocation, "--pkcs12 needs a password in the variable " LT_KEY_PASSWORD_VARIABLE);
    return make_all(&batch) && write_all(&batch) ? LT_EXIT_DONE : lt_command_fail(invocation, LT_EXIT_FAILED);
}

const struct lt_command lt_keys_command = {
    .name = "keys",
    .usage = "DIR [NAME...] [--hosts LIST] [--type rsa|ecdsa] [--days N] [--pkcs12]",
    .summary = "Makes a test CA, and keys with certificates.\n"
               "Each NAME gets NAME.key and NAME.pem; the default is server and client. ca.key and ca.pem are made if "
               "DIR\nlacks them. No file is ever replaced.",
    .least_words = 1,
    .most_words = SIZE_MAX,
    .options =
        (const struct lt_option[]){
            {"hosts", "LIST", "the hosts that it may serve; default " LOCAL_HOSTS " for the NAME server"},
            {"type", "rsa|ecdsa", "RSA-2048, the default, or ECDSA on P-256"},
            {"days", "N", "how long it is valid; default 365; a negative N has expired"},
            {"pkcs12", NULL, "also write NAME.p12, with the password in " LT_KEY_PASSWORD_VARIABLE},
            {"authority", "NAME", "the name of a new CA"},
            {0},
        },
    .run = run,
};
