/* The users file in an app's folder: a JSON object with a member for each user, which has `hash` (Argon2id), `groups`,
 * perhaps `password` (for digests) and perhaps `token` (its SHA-256). All of these functions block. */
#ifndef LT_AUTH_USERS_FILE_H
#define LT_AUTH_USERS_FILE_H

#include "auth/authenticator.h"
#include "auth/roster.h"

#define LT_USERS_FILE "users.json"

enum {
    LT_MOST_GROUPS = 1000 /* of one user, here or in a directory */
};

/* A missing file has no users. NULL on failure. */
const struct lt_value *lt_users_file_load(struct lt_arena *arena, const char *folder, struct lt_error *error);

/* Locks the folder against other editors until `arena` is freed, and loads the file. NULL on failure. */
struct lt_value *lt_users_file_edit(struct lt_arena *arena, const char *folder, struct lt_error *error);

/* Replaces the file at once and durably, with mode 0600. */
bool lt_users_file_save(const char *folder, const struct lt_value *users, struct lt_error *error);

/* NULL on failure. */
const char *lt_password_hash(const char *password, struct lt_error *error);

/* user.c: these do not touch the file. Each that returns a user gives NULL on failure. */

/* Of a user or a group. */
bool lt_user_name_check(const char *name, struct lt_error *error);
bool lt_password_check(struct lt_text password, struct lt_error *error);
bool lt_group_count_check(size_t count, struct lt_error *error);

/* It has no token, and lives in the error's arena. */
const struct lt_value *lt_user_new(const char *password, const struct lt_value *groups, bool has_digest,
                                   struct lt_error *error);

/* NULL, with LT_NOT_FOUND, where the file's record has no such user. */
const struct lt_value *lt_user_find(const struct lt_value *users, const char *name, struct lt_error *error);

/* The file as a server uses it: read again whenever it has changed. It lives in `arena`, and any thread may use it. */
struct lt_users_file;

struct lt_users_file *lt_users_file_new(struct lt_arena *arena, const char *folder);

/* A number that changes when the file does. */
uint64_t lt_users_file_stamp(const struct lt_users_file *file);

/* Reads the file now, and from now on keeps its roster up to date although nobody logs in. */
void lt_users_file_watch(struct lt_users_file *file);

/* This one does not block. */
struct lt_roster *lt_users_file_roster(const struct lt_users_file *file);

/* Also true while the file cannot be read. */
bool lt_users_file_has(struct lt_users_file *file, const char *name);

struct lt_authenticator lt_users_file_authenticator(struct lt_users_file *file);

#endif
