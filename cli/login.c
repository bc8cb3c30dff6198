/* How a command logs in to the server that it calls. */
#include <stdlib.h>

#include "base/secrets.h"
#include "cli/remote.h"
#include "cli/secret.h"
#include "client/request.h"

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

const char *lt_read_password(const struct lt_invocation *invocation, const char *user)
{
    const char *password = variable(LT_PASSWORD_VARIABLE);
    if (!password)
        password = lt_ask_secret(invocation, lt_arena_format(invocation->arena, "Password for %s: ", user));
    if (!password)
        lt_error_locate(invocation->error, "$" LT_PASSWORD_VARIABLE " is not set");
    return password;
}

bool lt_read_login(const struct lt_invocation *invocation, bool is_ours, struct lt_access *access)
{
    /* A worker's programs do not inherit them. */
    lt_note_secret_variable(LT_PASSWORD_VARIABLE);
    lt_note_secret_variable(LT_TOKEN_VARIABLE);
    lt_note_secret_variable(LT_KEY_PASSWORD_VARIABLE);
    lt_note_secret_variable(LT_PROXY_PASSWORD_VARIABLE);
    const char *user = lt_option(invocation, "user", NULL);
    const char *token = variable(LT_TOKEN_VARIABLE);
    bool wants_token = lt_option(invocation, "bearer", NULL) != NULL;
    if (wants_token && (user || !token))
        return lt_fail(invocation->error, LT_INVALID_INPUT, "--bearer needs $" LT_TOKEN_VARIABLE ", and no --user");
    if (wants_token || (is_ours && token && !user)) {
        access->login = LT_LOGIN_BEARER;
        access->password = token;
        return !strpbrk(token, "\r\n") ||
               lt_fail(invocation->error, LT_INVALID_INPUT, "$" LT_TOKEN_VARIABLE " is one line");
    }
    access->user = user || !is_ours ? user : variable("LATHER_USER");
    if (!access->user)
        return true;
    access->login = LT_LOGIN_BASIC;
    access->password = lt_read_password(invocation, access->user);
    return access->password != NULL;
}
