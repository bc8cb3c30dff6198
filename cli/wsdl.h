/* What the commands that take a WSDL share. */
#ifndef LT_CLI_WSDL_H
#define LT_CLI_WSDL_H

#include "cli/command.h"
#include "client/soap/loading.h"

#define LT_DOCUMENT_TIMEOUT_OPTION "timeout", "DURATION", "for each document; default 60s, and 0 waits for ever"

/* clang-format off */
#define LT_WSDL_OPTIONS \
    {"imports", "DIR|none", "keep remote imports there; default $XDG_CACHE_HOME/lather/imports"}, \
    {"refresh", NULL, "fetch the imports again that are kept"}, \
    {"offline", NULL, "fetch no document"}, \
    {"user", "NAME", "HTTP Basic with $LATHER_PASSWORD, or ask for it; not a UsernameToken"}, \
    {"bearer", NULL, "log in with the token in $LATHER_TOKEN"}, \
    {"proxy", "URL|none", "go through this HTTP proxy, as $LATHER_PROXY_USER with $LATHER_PROXY_PASSWORD"}
/* clang-format on */

/* wsdl_loading.c. Each works in the invocation's arena, and on failure sets its error and returns NULL. */

/* A client with the standard chain, and the options of TLS and --proxy. It fills in the request's login and timeout. */
struct lt_blocking *lt_wsdl_client(const struct lt_invocation *invocation, struct lt_request *request);

/* Loads a URL or a file, as LT_WSDL_OPTIONS say. */
const struct lt_contract *lt_wsdl_load(const struct lt_invocation *invocation, struct lt_blocking *client,
                                       const struct lt_request *request, const char *location);

/* The same, and it adds to `documents`. */
const struct lt_contract *lt_wsdl_load_noting(const struct lt_invocation *invocation, struct lt_blocking *client,
                                              const struct lt_request *request, const char *location,
                                              struct lt_loaded_documents *documents);

/* wsdl_text.c: prints what lt_contract_outline() made. */
void lt_print_outline(struct lt_arena *arena, const struct lt_value *outline);

/* wsdl_examples.c: a line of JSON for each operation, or for those of one name. False where some have none. */
bool lt_print_examples(const struct lt_contract *contract, const char *name);

/* wsdl_diff.c: prints what changes for callers, and fails where that breaks them. */
enum lt_exit lt_print_diff(const struct lt_invocation *invocation, const struct lt_contract *older,
                           const struct lt_contract *newer);

#endif
