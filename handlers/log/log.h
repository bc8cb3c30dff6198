/* The message log: a line for each exchange of a server, and for each client's exchange that has `secrets`. A loop only
 * copies the messages; the journal's thread parses and masks them. */
#ifndef LT_HANDLERS_LOG_LOG_H
#define LT_HANDLERS_LOG_LOG_H

#include "base/clock.h"
#include "handlers/log/rules.h"
#include "message/exchange.h"

#define LT_MESSAGE_LOG_FILE "messages.log"

/* What it points to outlives the log. */
struct lt_message_log_setup {
    const char *path;
    const struct lt_clock *clock;
    const struct lt_limits *limits;
    const void *server;
    const char *(*host)(const void *server, struct lt_exchange *exchange); /* the caller's, also behind a proxy */
};

struct lt_message_log;

/* It is off until it has rules. */
struct lt_message_log *lt_message_log_new(const struct lt_message_log_setup *setup);

/* After the last exchange. It writes what is waiting. */
void lt_message_log_free(struct lt_message_log *log);

/* Adds its handlers to a chain that has the standard ones. */
void lt_message_log_join(struct lt_message_log *log, struct lt_chain *chain);

/* Holds `rules`, and hands the caller its hold of the earlier ones. NULL stands for off. Any thread may call it. */
struct lt_log_rules *lt_message_log_swap_rules(struct lt_message_log *log, struct lt_log_rules *rules);

/* The present rules, held for the caller; or NULL. */
struct lt_log_rules *lt_message_log_hold_rules(struct lt_message_log *log);

#endif
