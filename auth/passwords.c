/* The users file as an authenticator: of passwords, their digests, and tokens. */
#include <argon2.h>
#include <openssl/crypto.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <pthread.h>
#include <sys/stat.h>

#include "auth/users_file.h"
#include "base/buffer.h"
#include "base/file.h"
#include "base/identity.h"
#include "base/log.h"
#include "base/table.h"

enum {
    PASSES = 2,
    KIBIBYTES = 19 * 1024,
    LANES = 1,
    SALT_SIZE = 16,
    HASH_SIZE = 32,
};

struct lt_users_file {
    const char *folder;
    const char *path;
    pthread_mutex_t lock;
    struct lt_arena *arena; /* of `users`; NULL until it is first read */
    uint64_t stamp;
    const struct lt_value *users; /* NULL while it cannot be read */
    struct lt_roster *roster;
};

const char *lt_password_hash(const char *password, struct lt_error *error)
{
    unsigned char salt[SALT_SIZE];
    size_t size = argon2_encodedlen(PASSES, KIBIBYTES, LANES, SALT_SIZE, HASH_SIZE, Argon2_id);
    char *hash = lt_arena_allocate(error->arena, size);
    if (RAND_bytes(salt, sizeof salt) == 1 &&
        argon2id_hash_encoded(PASSES, KIBIBYTES, LANES, password, strlen(password), salt, sizeof salt, HASH_SIZE, hash,
                              size) == ARGON2_OK)
        return hash;
    lt_error_set(error, LT_INTERNAL, "cannot hash the password");
    return NULL;
}

static void release(void *self)
{
    struct lt_users_file *file = self;
    lt_roster_free(file->roster);
    lt_arena_free(file->arena);
    pthread_mutex_destroy(&file->lock);
}

struct lt_users_file *lt_users_file_new(struct lt_arena *arena, const char *folder)
{
    struct lt_users_file *file = LT_NEW(arena, struct lt_users_file);
    file->folder = folder;
    file->path = lt_path_join(arena, folder, LT_USERS_FILE);
    file->roster = lt_roster_new();
    pthread_mutex_init(&file->lock, NULL);
    lt_arena_on_free(arena, release, file);
    return file;
}

uint64_t lt_users_file_stamp(const struct lt_users_file *file)
{
    struct stat status;
    if (stat(file->path, &status) != 0)
        return 0;
    int64_t facts[] = {(int64_t)status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
    return lt_hash((struct lt_text){(const char *)facts, sizeof facts});
}

/* Returns with the lock held. */
static const struct lt_value *lock_users(struct lt_users_file *file)
{
    pthread_mutex_lock(&file->lock);
    uint64_t stamp = lt_users_file_stamp(file);
    if (file->users && stamp == file->stamp)
        return file->users;
    bool is_news = !file->arena || stamp != file->stamp;
    lt_arena_free(file->arena);
    file->arena = lt_arena_new();
    file->stamp = stamp;
    struct lt_error error = {file->arena};
    file->users = lt_users_file_load(file->arena, file->folder, &error);
    if (file->users)
        lt_roster_set(file->roster, file->users);
    else if (is_news)
        lt_log(LT_ERROR, "%s", error.reason);
    return file->users;
}

static void refresh(void *self)
{
    struct lt_users_file *file = self;
    lock_users(file);
    pthread_mutex_unlock(&file->lock);
}

void lt_users_file_watch(struct lt_users_file *file)
{
    lt_roster_keep_fresh(file->roster, refresh, file);
}

struct lt_roster *lt_users_file_roster(const struct lt_users_file *file)
{
    return file->roster;
}

bool lt_users_file_has(struct lt_users_file *file, const char *name)
{
    const struct lt_value *users = lock_users(file);
    bool has = !users || lt_record_get(users, name);
    pthread_mutex_unlock(&file->lock);
    return has;
}

static const char *holder_of_token(struct lt_arena *arena, const struct lt_value *users, const char *token)
{
    const char *digest = lt_digest(arena, lt_text_of(token));
    for (size_t i = 0; i < users->record.count; i++)
        if (lt_same(lt_record_string(users->record.members[i].value, "token"), digest))
            return lt_arena_string(arena, users->record.members[i].name);
    return NULL;
}

/* UsernameToken Profile 1.1 §3.1. */
static bool fits_digest(struct lt_login_attempt *attempt, const struct lt_value *user)
{
    const struct lt_credentials *credentials = attempt->credentials;
    const char *password = lt_record_string(user, "password");
    if (user && !password)
        attempt->remark = "the user was added without --digest";
    struct lt_buffer input = {0};
    lt_buffer_add_text(&input, credentials->salt);
    lt_buffer_add_string(&input, password ? password : "-");
    unsigned char expected[SHA_DIGEST_LENGTH];
    SHA1((const unsigned char *)input.data, input.size, expected);
    lt_buffer_free(&input);
    return password && credentials->digest.size == sizeof expected &&
           CRYPTO_memcmp(expected, credentials->digest.data, sizeof expected) == 0;
}

/* An unknown user costs as much as a known one. */
static bool fits_password(struct lt_login_attempt *attempt, const struct lt_value *user, bool has_users)
{
    const char *password = attempt->credentials->password;
    if (user)
        return argon2id_verify(lt_record_string(user, "hash"), password, strlen(password)) == ARGON2_OK;
    if (has_users)
        lt_password_hash(password, &(struct lt_error){attempt->arena});
    return false;
}

static void judge(void *self, struct lt_login_attempt *attempt)
{
    struct lt_users_file *file = self;
    const struct lt_credentials *credentials = attempt->credentials;
    const struct lt_value *users = lock_users(file);
    const char *name = credentials->user;
    if (!users)
        lt_error_set(&attempt->error, LT_UNAVAILABLE, "%s cannot be read", file->path);
    else if (credentials->token)
        name = holder_of_token(attempt->arena, users, credentials->token);
    const struct lt_value *user = name ? lt_record_get(users, name) : NULL;
    user = user ? lt_value_copy(attempt->arena, user) : NULL;
    bool has_users = users && users->record.count;
    pthread_mutex_unlock(&file->lock);

    attempt->is_known = user != NULL;
    bool fits = credentials->token      ? user != NULL
                : credentials->password ? fits_password(attempt, user, has_users)
                                        : fits_digest(attempt, user);
    if (fits) {
        attempt->name = name;
        attempt->is_of_users_file = true;
        attempt->groups = lt_record_get(user, "groups");
    }
}

struct lt_authenticator lt_users_file_authenticator(struct lt_users_file *file)
{
    return (struct lt_authenticator){file, judge};
}
