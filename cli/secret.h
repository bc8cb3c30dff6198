/* Passwords come from the terminal, stdin or the environment, and never from a command line, which others can see. */
#ifndef LT_CLI_SECRET_H
#define LT_CLI_SECRET_H

#include "cli/command.h"

#define LT_PASSWORD_VARIABLE "LATHER_PASSWORD"
#define LT_TOKEN_VARIABLE "LATHER_TOKEN"
#define LT_KEY_PASSWORD_VARIABLE "LATHER_KEY_PASSWORD"
#define LT_PROXY_PASSWORD_VARIABLE "LATHER_PROXY_PASSWORD"

/* Asks at the terminal, without echo. NULL, with the invocation's error set, where there is none. */
const char *lt_ask_secret(const struct lt_invocation *invocation, const char *prompt);

/* The first line of stdin; at a terminal, it asks twice. NULL with the invocation's error set. */
const char *lt_read_new_password(const struct lt_invocation *invocation);

#endif
