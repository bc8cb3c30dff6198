#include <stdio.h>
#include <unistd.h>

#include "auth/users_file.h"
#include "base/file.h"
#include "base/identity.h"
#include "cli/commands.h"
#include "cli/remote.h"
#include "cli/secret.h"
#include "cli/table.h"

enum {
    APP_WORD,
    NAME_WORD,
};

static bool check_app(const struct lt_invocation *invocation)
{
    const char *folder = invocation->words[APP_WORD];
    return access(lt_path_join(invocation->arena, folder, "lather.yaml"), F_OK) == 0 ||
           access(lt_path_join(invocation->arena, folder, "lather.yml"), F_OK) == 0 ||
           lt_fail(invocation->error, LT_INVALID_INPUT, "%s has no lather.yaml, so it is no app", folder);
}

/* NULL on failure. */
static const struct lt_value *read_groups(const struct lt_invocation *invocation)
{
    struct lt_value *groups = lt_list_new(invocation->arena);
    for (struct lt_text rest = lt_text_of(lt_option(invocation, "group", "")); rest.size;) {
        const char *group = lt_text_copy(invocation->arena, lt_text_trim(lt_text_split(&rest, ','))).data;
        if (!lt_user_name_check(group, invocation->error))
            return NULL;
        lt_list_add(invocation->arena, groups, lt_value_string(invocation->arena, group));
    }
    return lt_group_count_check(groups->list.count, invocation->error) ? groups : NULL;
}

static bool save(const struct lt_invocation *invocation, struct lt_value *users, const struct lt_value *user)
{
    lt_record_set(invocation->arena, users, invocation->words[NAME_WORD], user);
    return lt_users_file_save(invocation->words[APP_WORD], users, invocation->error);
}

static enum lt_exit add(const struct lt_invocation *invocation)
{
    struct lt_arena *arena = invocation->arena;
    const char *folder = invocation->words[APP_WORD];
    const char *name = invocation->words[NAME_WORD];
    const struct lt_value *groups =
        check_app(invocation) && lt_user_name_check(name, invocation->error) ? read_groups(invocation) : NULL;
    const char *password = groups ? lt_read_new_password(invocation) : NULL;
    bool has_digest = lt_option(invocation, "digest", NULL) != NULL;
    const struct lt_value *user = password ? lt_user_new(password, groups, has_digest, invocation->error) : NULL;
    struct lt_value *users = user ? lt_users_file_edit(arena, folder, invocation->error) : NULL;
    if (!users)
        return lt_remote_fail(invocation);
    bool was_there = lt_record_get(users, name) != NULL;
    if (!save(invocation, users, user))
        return lt_remote_fail(invocation);
    fprintf(stderr, was_there ? "Replaced %s, with any groups and token.\n" : "Added %s.\n", name);
    if (has_digest)
        fprintf(stderr,
                "A digest can be checked only against the password itself, so it is kept recoverable, in clear text, "
                "in %s (mode 0600).\n",
                lt_path_join(arena, folder, LT_USERS_FILE));
    return LT_EXIT_DONE;
}

/* The file, which has the user that the command names; or NULL. */
static struct lt_value *edit_known(const struct lt_invocation *invocation)
{
    const char *name = invocation->words[NAME_WORD];
    struct lt_value *users = check_app(invocation)
                                 ? lt_users_file_edit(invocation->arena, invocation->words[APP_WORD], invocation->error)
                                 : NULL;
    return users && lt_user_find(users, name, invocation->error) ? users : NULL;
}

static enum lt_exit remove_user(const struct lt_invocation *invocation)
{
    struct lt_value *users = edit_known(invocation);
    return users && save(invocation, users, NULL) ? LT_EXIT_DONE : lt_remote_fail(invocation);
}

static enum lt_exit make_token(const struct lt_invocation *invocation)
{
    struct lt_arena *arena = invocation->arena;
    struct lt_value *users = edit_known(invocation);
    if (!users)
        return lt_remote_fail(invocation);
    const char *token = NULL;
    if (!lt_option(invocation, "revoke", NULL))
        token = lt_arena_format(arena, "lather_%016lx%016lx%016lx", lt_random(), lt_random(), lt_random());
    const struct lt_value *user =
        lt_record_with(arena, lt_record_get(users, invocation->words[NAME_WORD]), "token",
                       token ? lt_value_string(arena, lt_digest(arena, lt_text_of(token))) : NULL);
    if (!save(invocation, users, user))
        return lt_remote_fail(invocation);
    if (token)
        puts(token);
    return LT_EXIT_DONE;
}

static enum lt_exit list(const struct lt_invocation *invocation)
{
    static const struct lt_column columns[] = {
        {"NAME", "name"}, {"GROUPS", "groups", lt_show_with_commas}, {"DIGEST", "digest"}, {"TOKEN", "token"}, {0}};
    struct lt_arena *arena = invocation->arena;
    const struct lt_value *users =
        check_app(invocation) ? lt_users_file_load(arena, invocation->words[APP_WORD], invocation->error) : NULL;
    if (!users)
        return lt_remote_fail(invocation);
    struct lt_value *rows = lt_list_new(arena);
    for (size_t i = 0; i < users->record.count; i++) {
        const struct lt_member *user = &users->record.members[i];
        struct lt_value *row = lt_record_new(arena);
        lt_record_add(arena, row, "name", lt_value_string(arena, user->name));
        lt_record_add(arena, row, "groups", lt_record_get(user->value, "groups"));
        lt_record_add(arena, row, "digest", lt_value_boolean(lt_record_get(user->value, "password") != NULL));
        lt_record_add(arena, row, "token", lt_value_boolean(lt_record_get(user->value, "token") != NULL));
        lt_list_add(arena, rows, row);
    }
    lt_print_table(invocation, columns, rows);
    return LT_EXIT_DONE;
}

static const struct lt_option add_options[] = {
    {"group", "GROUP", "put the user in this group; may be given again", .repeats = true},
    {"digest", NULL, "accept password digests too, for which the password is kept in clear text"},
    {0},
};

static const struct lt_option token_options[] = {{"revoke", NULL, "only end the one that the user has"}, {0}};
static const struct lt_option list_options[] = {{LT_JSON_OPTION}, {0}};

static const struct lt_command subcommands[] = {
    {"user add", "APP NAME [--group GROUP] [--digest]",
     "Adds a user, or replaces one.\nThe password comes from the terminal or stdin.", 2, 2, add_options, add},
    {"user remove", "APP NAME", "Removes a user.", 2, 2, NULL, remove_user},
    {"user token", "APP NAME [--revoke]", "Prints a new bearer token for a user, which ends the one before.", 2, 2,
     token_options, make_token},
    {"user list", "APP [--json]", "Lists the users.", 1, 1, list_options, list},
    {0},
};

const struct lt_command lt_user_command = {
    .name = "user",
    .usage = "SUBCOMMAND APP ...",
    .summary = "Edits an app's users file.\nA running server sees a change within a second.",
    .subcommands = subcommands,
};
