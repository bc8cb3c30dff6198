/* Who may do what: the `allow:` settings of an app, its tasks and its components. They live in the app's arena.
 *
 * A right is held by a list of principals: `user:NAME`, `group:NAME`, `users` for all who have logged in, and `anyone`.
 * A caller that has no `rights` has called an app that restricts nothing. */
#ifndef LT_AUTH_RIGHTS_H
#define LT_AUTH_RIGHTS_H

#include "base/config/reader.h"
#include "message/exchange.h"

enum {
    LT_MOST_RULES = 128
};

/* Of a task or a component. NULL leaves a right to the app's default. */
struct lt_allow {
    const struct lt_value *execute;
    const struct lt_value *modify;
};

struct lt_rights {
    const struct lt_value *usual; /* those who have each right that nothing else gives */
    const struct lt_value *manage;
    const struct lt_value *modify; /* the app, by deploying */
    const struct lt_value *monitor;
    const struct lt_value *work;
    const struct lt_value *topics;   /* a record of patterns, each with a record of rights and their holders */
    const struct lt_value *spaces;   /* likewise, of names */
    const struct lt_value *contexts; /* a record of rights and their holders */
    struct lt_roster *roster;        /* for what outlasts a request */
};

/* Each takes NULL for an absent `allow`. */
struct lt_allow lt_allow_read(struct lt_reader *reader, const struct lt_node *node);
struct lt_rights lt_rights_read(struct lt_reader *reader, const struct lt_node *node);

bool lt_is_principal(struct lt_text text);
bool lt_caller_is_among(const struct lt_caller *caller, const struct lt_value *holders);
bool lt_caller_manages(const struct lt_caller *caller);

/* Whose the caller's jobs and subscriptions are. All strangers are one, the empty name; the app's own are NULL's. */
static inline const char *lt_caller_as_owner(const struct lt_caller *caller)
{
    return !caller->rights ? NULL : caller->name ? caller->name : "";
}

/* Notes a deed for the audit log, and unless it `is_allowed` sets the exchange's error. `object` may be NULL. */
bool lt_permit(struct lt_exchange *exchange, bool is_allowed, const char *verb, const char *object);

/* Notes the id of a new subscription, by which a manager can end it. A stranger's is a secret. */
void lt_note_subscription(struct lt_exchange *exchange, const char *id);

bool lt_permit_managing(struct lt_exchange *exchange);
bool lt_permit_monitoring(struct lt_exchange *exchange);

/* `verb` is read, write or take. */
bool lt_caller_uses_space(const struct lt_caller *caller, const char *verb, const char *space);
bool lt_permit_space(struct lt_exchange *exchange, const char *verb, const char *space);

/* `right` is begin, register or lookup. */
bool lt_permit_contexts(struct lt_exchange *exchange, const char *right, const char *deed);

#endif
