/* A mail message, and its way to an SMTP server. A message owns nothing. */
#ifndef LT_CLIENT_MAIL_MAIL_H
#define LT_CLIENT_MAIL_MAIL_H

#include "client/mail/header.h"
#include "client/request.h"

struct lt_mail_attachment {
    const char *name;
    const char *media_type; /* or NULL */
    struct lt_text content;
};

struct lt_mail {
    struct lt_mailboxes from; /* one */
    struct lt_mailboxes to;
    struct lt_mailboxes cc;
    struct lt_mailboxes bcc;
    struct lt_mailboxes reply_to;
    const char *subject;    /* with no control character */
    const char *message_id; /* with its angle brackets */
    int64_t date;
    struct lt_text text; /* either may have no data */
    struct lt_text html;
    struct lt_mail_attachment *attachments;
    size_t attachment_count;
};

struct lt_mail_server {
    const char *url;   /* smtp:// or smtps:// */
    bool allows_plain; /* smtp:// without STARTTLS */
    struct lt_access access;
};

struct lt_mail_sending {
    const struct lt_mail_server *server;
    bool (*is_cancelled)(const void *owner); /* asked once a second at least */
    const void *owner;

    struct lt_error *error; /* its arena holds all that sending needs */
    enum lt_effect effect;  /* of a failure */
    int status;             /* of the server's refusal, or 0 */
};

/* Whether `url` names an SMTP server and nothing more. */
bool lt_mail_check_url(const char *url, struct lt_error *error);

/* The message goes to all of its recipients, or to none. This blocks, as libcurl does while it waits for the server's
 * last word, so no loop calls it. */
bool lt_mail_send(const struct lt_mail *mail, struct lt_mail_sending *sending);

#endif
