/* For the subcommands that call a running server's own services: its address, the calls, and their options. */
#ifndef LT_CLI_REMOTE_H
#define LT_CLI_REMOTE_H

#include "cli/command.h"
#include "client/request.h"
#include "io/tls_client.h"

#define LT_DEFAULT_URL "http://127.0.0.1:8080"

#define LT_TLS_TRUST_OPTION \
    "tls-trust", "FILE", "the authorities of an https server; default $LATHER_TLS_TRUST, or the system's"

/* clang-format off */
#define LT_TLS_OPTIONS \
    {LT_TLS_TRUST_OPTION}, \
    {"tls-key", "FILE", "our key, PEM or PKCS#12; default $LATHER_TLS_KEY; its password is $LATHER_KEY_PASSWORD"}, \
    {"tls-certificate", "FILE", "that key's certificate; default $LATHER_TLS_CERTIFICATE"}
#define LT_SERVER_OPTIONS \
    {"url", "URL", "the server, or the nearest of a list; default $LATHER_URL, or " LT_DEFAULT_URL}, \
    {"user", "NAME", "log in with $LATHER_PASSWORD, or ask for it; default $LATHER_TOKEN, or $LATHER_USER"}, \
    LT_TLS_OPTIONS
/* Of the commands that use lt_remote_call(). */
#define LT_SERVICE_OPTIONS \
    LT_SERVER_OPTIONS, \
    {"security", "FILE.yaml", "a client's `security:` setting, for a service that demands WS-Security"}, \
    {"reliable", NULL, "call in a sequence, also where the service does not require one"}
/* clang-format on */
#define LT_JSON_OPTION "json", NULL, "print JSON"
#define LT_ALWAYS_JSON_OPTION "json", NULL, "changes nothing: the result is always JSON"

enum {
    /* Milliseconds for an answer, beyond any wait that was asked for. */
    LT_TIME_FOR_ANSWER = 60 * 1000
};

struct lt_chain;
struct lt_soap_call;

enum lt_remote_service {
    LT_JOBS_SERVICE,
    LT_MANAGEMENT_SERVICE,
    LT_SPACE_SERVICE,
};

/* It starts zeroed but for the first two members, and all that it makes is in the invocation's arena. */
struct lt_remote {
    const struct lt_invocation *invocation;
    enum lt_remote_service service;

    const char *root;
    const struct lt_contract *contract;
    struct lt_blocking *client;
    struct lt_access access;
    struct lt_blocking_sender *sender; /* once its calls go in a sequence */
};

/* The root of the one node in `urls`, or of the nearest, without a final slash; or NULL with the invocation's error
 * set. */
const char *lt_nearest_root(const struct lt_invocation *invocation, const char *urls);

/* The same of what --url, $LATHER_URL or the default says. */
const char *lt_server_root(const struct lt_invocation *invocation);

/* Loads what LT_TLS_OPTIONS or their variables name; otherwise sets the invocation's error. */
bool lt_read_tls_options(const struct lt_invocation *invocation, struct lt_tls_client *tls);

/* Sets the login that --user, --bearer or the environment gives, or else the invocation's error. Unless the server
 * `is_ours`, only an option brings the environment's secrets to it (login.c). */
bool lt_read_login(const struct lt_invocation *invocation, bool is_ours, struct lt_access *access);

/* From $LATHER_PASSWORD or the terminal; or NULL with the invocation's error set. */
const char *lt_read_password(const struct lt_invocation *invocation, const char *user);

/* A client with the options of TLS, in the invocation's arena; or NULL with its error set. */
struct lt_blocking *lt_command_client(const struct lt_invocation *invocation, const struct lt_chain *chain);

/* Returns the response, or NULL with the invocation's error set. It allows for the request's `timeoutMs`. */
const struct lt_value *lt_remote_call(struct lt_remote *remote, const char *operation, const struct lt_value *request);

/* The same after a first call, with the messages in `arena`, so that many large ones do not add up. */
const struct lt_value *lt_remote_call_in(struct lt_arena *arena, struct lt_remote *remote, const char *operation,
                                         const struct lt_value *request);

/* Makes a call that is ready, in a sequence if the service requires one. `remote` has its client and its contract. */
void lt_remote_send(struct lt_remote *remote, struct lt_soap_call *call);

/* The items of that name from all pages of a listing that takes `after` and gives `next`; or NULL likewise. */
const struct lt_value *lt_remote_list(struct lt_remote *remote, const char *operation, const char *item);

/* Prints the invocation's error. Input that was refused before it was sent is wrong usage. */
enum lt_exit lt_remote_fail(const struct lt_invocation *invocation);

/* Sets the invocation's error from the answer of a route that speaks JSON. */
void lt_explain_refusal(const struct lt_invocation *invocation, int status, struct lt_text body);

/* Each sets the request's field to the option's value, if that was given. A duration becomes milliseconds. */
void lt_pass_text(const struct lt_invocation *invocation, const char *option, struct lt_value *request,
                  const char *field);
bool lt_pass_integer(const struct lt_invocation *invocation, const char *option, struct lt_value *request,
                     const char *field);
bool lt_pass_duration(const struct lt_invocation *invocation, const char *option, struct lt_value *request,
                      const char *field);

#endif
