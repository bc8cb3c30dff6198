#include "auth/login.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>
#include <pthread.h>
#include <stdlib.h>

#include "auth/throttle.h"
#include "base/buffer.h"
#include "base/clock.h"
#include "base/identity.h"
#include "base/log.h"
#include "base/log_ration.h"

enum {
    HASHING_THREADS = 2,  /* each fills 19 MiB */
    WAITING_THREADS = 16, /* on a directory, which must hold up neither hashing nor components */
    CACHE_SIZE = 4096,

    /* Milliseconds. */
    UNCHECKED_TIME = 1000, /* for which the cache is believed without a look at the users file */
    LEAST_TIME_TO_REFUSE = 200,
    POLL_TIME = 100,
    PATIENCE = 10 * 1000,
};

struct fingerprint {
    uint64_t words[SHA256_DIGEST_LENGTH / sizeof(uint64_t)];
};

struct memory {
    struct lt_arena *arena;
    struct fingerprint fingerprint;
    const char *name;
    const struct lt_value *groups;
    bool is_of_users_file;
    uint64_t stamp; /* of the users file */
    int64_t checked_at;
    int64_t expires_at;
};

struct lt_logins {
    struct lt_pool *hashers;
    struct lt_pool *waiters;
    void *host;
    int64_t secret[2];
    pthread_mutex_t lock; /* of the rest */
    struct lt_throttle throttle;
    struct memory *cache[CACHE_SIZE];
};

struct login {
    struct lt_logins *logins;
    struct lt_login_request *request;
    struct lt_login_attempt attempt;
    struct lt_guesser guesser;
    struct fingerprint fingerprint;
    uint64_t stamp;
    int64_t began_at;
    int64_t admitted_at; /* by the throttle; 0 until then */
    size_t asked;        /* of the other authenticators */
    bool is_undecided;
    bool is_free; /* a token that the users file has yet to see */
    struct lt_work work;
    struct lt_timer timer;
};

struct lt_logins *lt_logins_new(void *host)
{
    struct lt_logins *logins = lt_allocate(sizeof *logins);
    logins->hashers = lt_pool_new(HASHING_THREADS);
    logins->waiters = lt_pool_new(WAITING_THREADS);
    logins->host = host;
    for (size_t i = 0; i < LT_COUNT(logins->secret); i++)
        logins->secret[i] = lt_random();
    pthread_mutex_init(&logins->lock, NULL);
    return logins;
}

void lt_logins_free(struct lt_logins *logins)
{
    lt_pool_free(logins->hashers);
    lt_pool_free(logins->waiters);
    for (size_t i = 0; i < CACHE_SIZE; i++)
        if (logins->cache[i])
            lt_arena_free(logins->cache[i]->arena);
    pthread_mutex_destroy(&logins->lock);
    free(logins);
}

static struct fingerprint fingerprint_of(const struct lt_logins *logins, int64_t edition, const char *host,
                                         const char *user, const char *secret)
{
    struct lt_buffer input = {0};
    lt_buffer_add(&input, logins->secret, sizeof logins->secret);
    lt_buffer_add(&input, &edition, sizeof edition);
    lt_buffer_add(&input, host, strlen(host) + 1);
    lt_buffer_add(&input, user, strlen(user) + 1);
    lt_buffer_add_string(&input, secret);
    struct fingerprint fingerprint;
    SHA256((const unsigned char *)input.data, input.size, (unsigned char *)fingerprint.words);
    OPENSSL_cleanse(input.data, input.size);
    lt_buffer_free(&input);
    return fingerprint;
}

/* A directory takes a name in any case and with any spaces, so those must not buy more guesses. */
static const char *folded(struct lt_arena *arena, const char *name)
{
    char *result = lt_arena_string(arena, name);
    char *end = result;
    for (; *name; name++)
        if (*name != ' ')
            *end++ = (char)(lt_is_letter(*name) ? *name | ('a' - 'A') : *name);
    *end = 0;
    return result;
}

/* What can be offered twice, and so cached; NULL for a digest. */
static const char *secret_of(const struct lt_credentials *credentials)
{
    return credentials->token ? credentials->token : credentials->password;
}

/* A token has no name, so it stands for one: then bad ones do not slow a good one. */
static void identify(struct login *login)
{
    const struct lt_login_request *request = login->request;
    const char *user = request->credentials->token ? "" : request->credentials->user;
    const char *name = folded(request->arena, user);
    const char *secret = secret_of(request->credentials);
    uint64_t *keys = login->guesser.keys;
    keys[LT_OF_NAME_AT_HOST] = fingerprint_of(login->logins, 0, request->host, name, *user ? "" : secret).words[0];
    keys[LT_OF_HOST] = fingerprint_of(login->logins, 0, request->host, "", "").words[0];
    /* Unverified callers are slowed together, as one host, and must not slow the name for the others. */
    bool counts_for_name = *user && !lt_same(request->host, LT_UNVERIFIED_HOST);
    keys[LT_OF_NAME] = counts_for_name ? fingerprint_of(login->logins, 0, "", name, "").words[0] : 0;
    if (secret)
        login->fingerprint = fingerprint_of(login->logins, request->users->edition, request->host, user, secret);
}

/* These three need the lock. */

static struct memory **place_in_cache(const struct login *login)
{
    return &login->logins->cache[login->fingerprint.words[0] % CACHE_SIZE];
}

static struct memory *recall(const struct login *login)
{
    struct memory *memory = secret_of(login->attempt.credentials) ? *place_in_cache(login) : NULL;
    bool fits = memory && CRYPTO_memcmp(&memory->fingerprint, &login->fingerprint, sizeof login->fingerprint) == 0;
    return fits && lt_steady_now() < memory->expires_at ? memory : NULL;
}

static void believe(struct login *login, const struct memory *memory)
{
    login->attempt.name = lt_arena_string(login->attempt.arena, memory->name);
    login->attempt.groups = lt_value_copy(login->attempt.arena, memory->groups);
    login->attempt.is_of_users_file = memory->is_of_users_file;
}

static void note_success(struct login *login)
{
    struct lt_arena *arena = lt_arena_new();
    struct memory *memory = LT_NEW(arena, struct memory);
    *memory = (struct memory){
        .arena = arena,
        .fingerprint = login->fingerprint,
        .name = lt_arena_string(arena, login->attempt.name),
        .groups = lt_value_copy(arena, login->attempt.groups ? login->attempt.groups : &lt_empty_list),
        .is_of_users_file = login->attempt.is_of_users_file,
        .stamp = login->stamp,
        .checked_at = login->admitted_at ? login->admitted_at : login->began_at,
        .expires_at = lt_steady_now() + login->request->users->cache_time,
    };
    pthread_mutex_lock(&login->logins->lock);
    if (login->admitted_at)
        lt_throttle_acquit(&login->logins->throttle, &login->guesser);
    if (secret_of(login->attempt.credentials)) {
        struct memory *old = *place_in_cache(login);
        *place_in_cache(login) = memory;
        arena = old ? old->arena : NULL;
    }
    pthread_mutex_unlock(&login->logins->lock);
    lt_arena_free(arena);
}

static void conclude(struct login *login, enum lt_login_verdict verdict)
{
    login->request->verdict = verdict;
    login->request->attempt = login->attempt;
}

static void finish(struct lt_timer *timer)
{
    struct login *login = LT_CONTAINER(timer, struct login, timer);
    login->request->done(login->request);
}

static void refuse(struct login *login)
{
    int64_t rest = login->admitted_at + LEAST_TIME_TO_REFUSE - lt_steady_now();
    conclude(login, login->is_undecided ? LT_UNDECIDED : LT_NOT_ACCEPTED);
    lt_timer_start(login->request->loop, &login->timer, rest > 0 ? rest : 0, finish);
}

static void ask_on_pool(struct lt_work *work)
{
    struct login *login = LT_CONTAINER(work, struct login, work);
    const struct lt_authenticator *other = &login->request->users->others[login->asked - 1];
    if (lt_steady_now() - login->admitted_at > PATIENCE)
        lt_error_set(&login->attempt.error, LT_UNAVAILABLE, "too many wait for the directory");
    else
        other->judge(other->self, &login->attempt);
}

static void answered_on_pool(struct lt_work *work)
{
    struct lt_login_attempt *attempt = &LT_CONTAINER(work, struct login, work)->attempt;
    attempt->done(attempt);
}

static void answered(struct lt_login_attempt *attempt)
{
    struct login *login = LT_CONTAINER(attempt, struct login, attempt);
    const struct lt_users *users = login->request->users;
    if (attempt->error.kind) {
        static struct lt_log_ration ration = {"logins that could not be checked"};
        if (lt_log_ration_take(&ration))
            lt_log(LT_ERROR, "cannot check a login: %s", attempt->error.reason);
        lt_error_clear(&attempt->error);
        login->is_undecided = true;
    }
    if (attempt->name) {
        if (login->asked)
            note_success(login);
        conclude(login, LT_ACCEPTED);
        finish(&login->timer);
    } else if (login->asked == users->other_count) {
        refuse(login);
    } else if (users->others[login->asked++].start) {
        users->others[login->asked - 1].start(users->others[login->asked - 1].self, attempt);
    } else {
        login->work = (struct lt_work){ask_on_pool, answered_on_pool, attempt->loop};
        lt_pool_submit(login->logins->waiters, &login->work);
    }
}

/* Needs the lock. */
static bool admit(struct login *login)
{
    if (!login->admitted_at && lt_throttle_admit(&login->logins->throttle, &login->guesser, lt_steady_now()))
        login->admitted_at = lt_steady_now();
    return login->admitted_at != 0;
}

static void ask_file(struct lt_work *work)
{
    struct login *login = LT_CONTAINER(work, struct login, work);
    struct lt_authenticator file = lt_users_file_authenticator(login->request->users->file);
    login->stamp = lt_users_file_stamp(file.self);
    pthread_mutex_lock(&login->logins->lock);
    struct memory *memory = recall(login);
    if (memory && memory->stamp == login->stamp) {
        memory->checked_at = lt_steady_now();
        believe(login, memory);
        if (login->admitted_at)
            lt_throttle_acquit(&login->logins->throttle, &login->guesser);
    }
    bool must_judge = !login->attempt.name && (login->is_free || admit(login));
    pthread_mutex_unlock(&login->logins->lock);
    if (must_judge)
        file.judge(file.self, &login->attempt);
    if (must_judge && login->attempt.name)
        note_success(login);
    if (login->is_free && !login->attempt.name) {
        pthread_mutex_lock(&login->logins->lock);
        admit(login);
        pthread_mutex_unlock(&login->logins->lock);
    }
    login->is_free = false;
}

static bool try_turn(struct login *login);

static void try_again(struct lt_timer *timer)
{
    struct login *login = LT_CONTAINER(timer, struct login, timer);
    if (*login->request->is_abandoned || lt_steady_now() - login->began_at > PATIENCE)
        conclude(login, LT_TRIED_TOO_OFTEN);
    else if (!try_turn(login))
        return;
    finish(timer);
}

static void file_answered(struct lt_work *work)
{
    struct login *login = LT_CONTAINER(work, struct login, work);
    if (login->admitted_at || login->attempt.name)
        answered(&login->attempt);
    else
        lt_timer_start(work->loop, &login->timer, POLL_TIME, try_again);
}

/* A miss in the cache tells a guesser something, so it counts at once. A digest, which no cache has, counts when it is
 * judged, so that many honest ones at a time do not look like guesses. The file's tokens cannot be guessed, so
 * they need no turn. */
static bool try_turn(struct login *login)
{
    struct lt_logins *logins = login->logins;
    pthread_mutex_lock(&logins->lock);
    bool has_turn = login->is_free || lt_throttle_is_open(&logins->throttle, &login->guesser, lt_steady_now());
    const struct memory *memory = has_turn ? recall(login) : NULL;
    if (memory && lt_steady_now() - memory->checked_at < UNCHECKED_TIME)
        believe(login, memory);
    else if (has_turn && !memory && !login->is_free && secret_of(login->attempt.credentials))
        has_turn = admit(login);
    pthread_mutex_unlock(&logins->lock);
    if (login->attempt.name) {
        conclude(login, LT_ACCEPTED);
        return true;
    }
    login->work = (struct lt_work){ask_file, file_answered, login->request->loop};
    if (has_turn)
        lt_pool_submit(logins->hashers, &login->work);
    else
        lt_timer_start(login->request->loop, &login->timer, POLL_TIME, try_again);
    return false;
}

static bool is_plausible(const struct lt_credentials *credentials)
{
    const char *secret = secret_of(credentials);
    size_t longest = credentials->token ? LT_LONGEST_TOKEN : LT_LONGEST_PASSWORD;
    if (secret ? !*secret || strlen(secret) > longest || !lt_is_utf8(lt_text_of(secret)) : !credentials->digest.size)
        return false;
    return credentials->token || lt_is_user_name(credentials->user);
}

bool lt_log_in(struct lt_logins *logins, struct lt_login_request *request)
{
    struct login *login = LT_NEW(request->arena, struct login);
    *login =
        (struct login){logins, request, .began_at = lt_steady_now(), .is_free = request->credentials->token != NULL};
    login->attempt = (struct lt_login_attempt){
        request->arena,  request->loop, request->credentials, logins->host, .error.arena = request->arena,
        .done = answered};
    if (!is_plausible(request->credentials)) {
        login->attempt.remark = "the name or the secret is empty, too long, or has characters that none can";
        login->admitted_at = lt_steady_now();
        refuse(login);
        return false;
    }
    identify(login);
    return try_turn(login);
}
