/* One user of the users file, as the command and the management service make it. */
#include "auth/users_file.h"

bool lt_user_name_check(const char *name, struct lt_error *error)
{
    return lt_is_user_name(name) || lt_fail(error, LT_INVALID_INPUT, "%s: a name is " LT_USER_NAME_RULE,
                                            lt_quote(error->arena, lt_text_of(name)));
}

bool lt_password_check(struct lt_text password, struct lt_error *error)
{
    return (password.size && password.size <= LT_LONGEST_PASSWORD && !memchr(password.data, '\0', password.size) &&
            !memchr(password.data, '\n', password.size) && lt_is_utf8(password)) ||
           lt_fail(error, LT_INVALID_INPUT, "a password is one line of UTF-8, of 1 to %d bytes", LT_LONGEST_PASSWORD);
}

bool lt_group_count_check(size_t count, struct lt_error *error)
{
    return count <= LT_MOST_GROUPS ||
           lt_fail(error, LT_LIMIT_EXCEEDED, "a user can be in %d groups at most", LT_MOST_GROUPS);
}

const struct lt_value *lt_user_new(const char *password, const struct lt_value *groups, bool has_digest,
                                   struct lt_error *error)
{
    const char *hash = lt_password_hash(password, error);
    if (!hash)
        return NULL;
    struct lt_value *user = lt_record_new(error->arena);
    lt_record_add_string(error->arena, user, "hash", hash);
    lt_record_add(error->arena, user, "groups", groups);
    lt_record_add_string(error->arena, user, "password", has_digest ? password : NULL);
    return user;
}

const struct lt_value *lt_user_find(const struct lt_value *users, const char *name, struct lt_error *error)
{
    const struct lt_value *user = lt_record_get(users, name);
    if (!user)
        lt_error_set(error, LT_NOT_FOUND, "there is no user %s", lt_quote(error->arena, lt_text_of(name)));
    return user;
}
