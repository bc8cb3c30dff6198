/* The users of the users file. No hash, password or token is ever put into a reply. */
#include <stdlib.h>

#include "auth/regime.h"
#include "console/people/people.h"
#include "console/resources.h"
#include "store/shared.h"

enum {
    MOST_NOTICES = 3
};

struct listing {
    struct lt_name_range page;
    const char *group; /* or NULL */
};

struct edit {
    enum {
        CREATE,
        CHANGE,
        DELETE
    } kind;
    const char *name;
    const char *password; /* these three are NULL to leave things as they are */
    const struct lt_value *groups;
    const struct lt_value *digest;
};

const struct lt_value *lt_group_names_read(struct lt_exchange *exchange, struct management__GroupNames names)
{
    if (!lt_group_count_check((size_t)names.__sizegroup, &exchange->error))
        return NULL;
    struct lt_value *groups = lt_list_new(exchange->arena);
    for (int i = 0; i < names.__sizegroup; i++) {
        if (!lt_user_name_check(names.group[i], &exchange->error))
            return NULL;
        if (!lt_list_has(groups, names.group[i]))
            lt_list_add(exchange->arena, groups, lt_value_string(exchange->arena, names.group[i]));
    }
    return groups;
}

static struct lt_caller caller_of(const struct lt_aside *aside, const struct lt_member *user)
{
    const struct lt_regime *regime = aside->app->regime;
    return (struct lt_caller){user->name, lt_record_get(user->value, "groups"), regime ? &regime->rights : NULL};
}

static struct management__User wire_user(const struct lt_aside *aside, const struct lt_member *user)
{
    struct lt_caller caller = caller_of(aside, user);
    int count = 0;
    char **groups = lt_wire_strings(aside->scratch, caller.groups, &count);
    return (struct management__User){
        .name = lt_stub_string(aside->scratch, user->name),
        .__sizegroup = count,
        .group = groups,
        .digest = lt_wire_boolean(lt_record_get(user->value, "password")),
        .token = lt_wire_boolean(lt_record_get(user->value, "token")),
        .manages = lt_wire_boolean(lt_caller_manages(&caller)),
    };
}

static int gather_notices(const struct lt_aside *aside, char *notices[MOST_NOTICES])
{
    const struct lt_regime *regime = aside->app->regime;
    int count = 0;
    if (!regime)
        notices[count++] = "This app sets no `security`, `users` or `allow`, so nobody logs in, and everyone may do "
                           "everything.";
    else if (regime->users.other_count)
        notices[count++] = "Users also come from LDAP or a task, as `users` in lather.yaml says. Those are not listed "
                           "here, and are changed where they are kept. A user here takes the place of a directory's "
                           "entry with the same name.";
    if (regime && regime->users.lists_certificates)
        notices[count++] = "The holders of certificates are not listed here, but under `users` in lather.yaml.";
    if (lt_store_has_company(aside->management->service.store))
        notices[count++] = "Each node has a users file of its own, and this is that of the node which answered. Unless "
                           "they share one, make each change on every node.";
    return count;
}

/* Whoever edits users can give himself any right, so the right to manage is not enough. */
static bool keeps_users(const struct lt_caller *caller)
{
    return lt_caller_manages(caller) && (!caller->rights || lt_caller_is_among(caller, caller->rights->modify));
}

/* Why the caller may not change the file, or NULL. */
static const char *obstacle_of(const struct lt_aside *aside)
{
    const struct lt_caller *caller = &aside->call->exchange->caller;
    if (!caller->rights && (aside->app->regime || !aside->management->node->is_only_local))
        return "other machines can reach this server, and it asks nobody to log in; use `lather user`";
    return keeps_users(caller) ? NULL : "changing users takes `allow.modify` of lather.yaml, as well as `allow.manage`";
}

static int compare_users(const void *left, const void *right)
{
    return strcmp(((const struct lt_member *)left)->name, ((const struct lt_member *)right)->name);
}

static bool is_listed(const struct listing *listing, const struct lt_member *user)
{
    return strcmp(user->name, listing->page.from) >= 0 &&
           lt_text_starts_with(lt_text_of(user->name), listing->page.prefix) &&
           (!listing->group || lt_list_has(lt_record_get(user->value, "groups"), listing->group));
}

static enum lt_move list(const struct lt_aside *aside)
{
    const struct listing *listing = aside->wish;
    const struct lt_value *users = lt_users_file_load(aside->scratch, aside->management->home, aside->error);
    if (!users)
        return LT_FAULT;
    struct lt_member *found = LT_NEW_ARRAY(aside->scratch, struct lt_member, users->record.count);
    size_t count = 0;
    for (size_t i = 0; i < users->record.count; i++)
        if (is_listed(listing, &users->record.members[i]))
            found[count++] = users->record.members[i];
    qsort(found, count, sizeof *found, compare_users);
    char *notices[MOST_NOTICES];
    struct _management__ListUsersResponse response = {
        .__sizeuser = (int)(count < listing->page.most ? count : listing->page.most),
        .user = LT_NEW_ARRAY(aside->scratch, struct management__User, listing->page.most),
        .__sizenotice = gather_notices(aside, notices),
        .notice = notices,
        .readOnly = (char *)obstacle_of(aside),
    };
    for (int i = 0; i < response.__sizeuser; i++)
        response.user[i] = wire_user(aside, &found[i]);
    response.next = count > listing->page.most ? response.user[response.__sizeuser - 1].name : NULL;
    return lt_stub_reply(aside->call, &response);
}

enum lt_move lt_manage_list_users(struct lt_stub_call *call, const void *request)
{
    const struct _management__ListUsers *given = request;
    struct listing listing = {.group = lt_arena_string(call->exchange->arena, given->group)};
    if (!lt_page_read_range(call, given->prefix, given->after, given->maxCount, &listing.page))
        return LT_FAULT;
    return lt_serve_aside(call, list, &listing, sizeof listing);
}

/* The responses that have a user all have the same content. */
static enum lt_move answer(const struct lt_aside *aside, const char *name, const struct lt_value *user)
{
    char *notices[MOST_NOTICES];
    int count = gather_notices(aside, notices);
    if (!user)
        return lt_stub_reply(aside->call, &(struct _management__DeleteUserResponse){count, notices});
    struct management__User wired = wire_user(aside, &(struct lt_member){name, user});
    return lt_stub_reply(aside->call, &(struct _management__GetUserResponse){&wired, count, notices});
}

static enum lt_move get(const struct lt_aside *aside)
{
    const struct lt_value *users = lt_users_file_load(aside->scratch, aside->management->home, aside->error);
    const struct lt_value *user = users ? lt_user_find(users, aside->wish, aside->error) : NULL;
    return user ? answer(aside, aside->wish, user) : LT_FAULT;
}

enum lt_move lt_manage_get_user(struct lt_stub_call *call, const void *request)
{
    const char *name = ((const struct _management__GetUser *)request)->name;
    return lt_serve_aside(call, get, name, strlen(name) + 1);
}

/* `old` is NULL for a new user. NULL on failure. */
static const struct lt_value *edited(const struct lt_aside *aside, const struct lt_value *old)
{
    const struct edit *edit = aside->wish;
    const struct lt_value *groups = edit->groups ? edit->groups : lt_record_get(old, "groups");
    bool had_digest = lt_record_get(old, "password") != NULL;
    bool has_digest = edit->digest ? edit->digest->boolean : had_digest;
    if (edit->password)
        return lt_user_new(edit->password, groups, has_digest, aside->error);
    if (has_digest && !had_digest) {
        lt_error_set(aside->error, LT_INVALID_INPUT, "digests need the password itself, so give that too");
        return NULL;
    }
    const struct lt_value *user = lt_record_with(aside->scratch, old, "groups", groups);
    return has_digest ? user : lt_record_with(aside->scratch, user, "password", NULL);
}

/* A caller from elsewhere goes on as one, unless the file now has the name. */
static bool check_keeper_is_left(const struct lt_aside *aside, const struct lt_value *users)
{
    const struct lt_caller *own = &aside->call->exchange->caller;
    if (!own->is_of_users_file && !(own->name && lt_record_get(users, own->name)))
        return true;
    for (size_t i = 0; i < users->record.count; i++) {
        struct lt_caller caller = caller_of(aside, &users->record.members[i]);
        if (keeps_users(&caller))
            return true;
    }
    return lt_fail(aside->error, LT_CONFLICT,
                   "this would leave the users file without a manager who can change it; make another one first");
}

/* The folder is locked meanwhile, so only one hash at a time takes its memory. */
static enum lt_move apply(const struct lt_aside *aside)
{
    const struct edit *edit = aside->wish;
    struct lt_exchange *exchange = aside->call->exchange;
    if (obstacle_of(aside))
        return lt_fault(exchange, LT_FORBIDDEN, "%s", obstacle_of(aside));
    struct lt_value *users = lt_users_file_edit(aside->scratch, aside->management->home, aside->error);
    if (!users || (edit->kind != CREATE && !lt_user_find(users, edit->name, aside->error)))
        return LT_FAULT;
    const struct lt_value *old = lt_record_get(users, edit->name);
    if (old && edit->kind == CREATE)
        return lt_fault(exchange, LT_CONFLICT, "there is a user %s already",
                        lt_quote(exchange->arena, lt_text_of(edit->name)));
    const struct lt_value *user = edit->kind == DELETE ? NULL : edited(aside, old);
    if (aside->error->kind)
        return LT_FAULT;
    lt_record_set(aside->scratch, users, edit->name, user);
    if (!check_keeper_is_left(aside, users) || !lt_users_file_save(aside->management->home, users, aside->error))
        return LT_FAULT;
    return answer(aside, edit->name, user);
}

static enum lt_move begin_edit(struct lt_stub_call *call, struct edit edit, const enum xsd__boolean *digest)
{
    static const char *const verbs[] = {"create the user", "change the user", "delete the user"};
    struct lt_exchange *exchange = call->exchange;
    if (exchange->error.kind || !lt_user_name_check(edit.name, &exchange->error) ||
        (edit.password && !lt_password_check(lt_text_of(edit.password), &exchange->error)))
        return LT_FAULT;
    lt_permit(exchange, true, verbs[edit.kind], edit.name);
    edit.name = lt_arena_string(exchange->arena, edit.name);
    edit.password = lt_arena_string(exchange->arena, edit.password);
    edit.digest = digest ? lt_value_boolean(*digest == lt_wire_boolean(true)) : NULL;
    return lt_serve_aside(call, apply, &edit, sizeof edit);
}

enum lt_move lt_manage_create_user(struct lt_stub_call *call, const void *request)
{
    const struct _management__CreateUser *given = request;
    const struct lt_value *groups =
        lt_group_names_read(call->exchange, (struct management__GroupNames){given->__sizegroup, given->group});
    return begin_edit(call, (struct edit){CREATE, given->name, given->password, groups}, given->digest);
}

enum lt_move lt_manage_put_user(struct lt_stub_call *call, const void *request)
{
    const struct _management__PutUser *given = request;
    const struct lt_value *groups = given->groups ? lt_group_names_read(call->exchange, *given->groups) : NULL;
    return begin_edit(call, (struct edit){CHANGE, given->name, given->password, groups}, given->digest);
}

enum lt_move lt_manage_delete_user(struct lt_stub_call *call, const void *request)
{
    return begin_edit(call, (struct edit){DELETE, ((const struct _management__DeleteUser *)request)->name}, NULL);
}
