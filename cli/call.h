/* What the files of `lather call` share. */
#ifndef LT_CLI_CALL_H
#define LT_CLI_CALL_H

#include "cli/command.h"
#include "client/blocking.h"

/* clang-format off */
#define LT_RELIABLE_OPTIONS \
    {"reliable", "[=1.1|2005/02]", "use WS-ReliableMessaging, as a WSDL's policy may also ask; =no never does"}, \
    {"outbox", "DIR", "keep its messages and replies there, so that the same command finishes one that was cut off"}, \
    {"each", "FILE", "send each JSON line of a file, or with - of stdin, in one sequence; print a line for each"}, \
    {"window", "N", "how many of those may be under way; default 32"}
/* clang-format on */

struct lt_call_plan {
    const struct lt_invocation *invocation;
    struct lt_blocking *client;
    const struct lt_contract *contract;
    const struct lt_value *pairs; /* or NULL */
    struct lt_soap_call call;     /* ready but for the pairs */
};

/* Prints the call's output, or its failure. */
enum lt_exit lt_call_report(const struct lt_invocation *invocation, const struct lt_soap_call *call);

/* call_port.c */

/* Sets the call's operation, which has an address that can be called unless none is needed. */
bool lt_call_choose_operation(struct lt_call_plan *plan, const char *name, const struct lt_soap_version *soap);

/* Where the operation's policy is beyond us, adds to the error a port whose policy is not. */
void lt_call_suggest_port(const struct lt_call_plan *plan);

/* call_input.c. On failure, the error says why. */

/* Gives the pairs the shape of the request, and the content of the files that they name. None become NULL. */
bool lt_call_shape_pairs(const struct lt_contract_operation *operation, const struct lt_value **pairs,
                         struct lt_error *error);

/* Lays those over the call's input. */
bool lt_call_add_pairs(const struct lt_value *pairs, struct lt_soap_call *call, struct lt_error *error);

/* Makes an example the input, if --example says so. */
bool lt_call_take_example(const struct lt_invocation *invocation, struct lt_soap_call *call);

/* Makes what --headers gives the call's header blocks. */
bool lt_call_read_blocks(const struct lt_invocation *invocation, struct lt_soap_call *call);

/* call_wire.c */

/* For -v. `names` is a list of further names to mask, which may grow between calls. NULL on failure. */
const struct lt_watcher *lt_call_watcher(const struct lt_invocation *invocation, const struct lt_value *names);

/* Adds those that the operation's schema marks as sensitive. */
void lt_call_note_sensitive(struct lt_arena *arena, const struct lt_contract_operation *operation,
                            struct lt_value *names);

/* call_reliably.c */
bool lt_call_is_reliable(const struct lt_call_plan *plan);
enum lt_exit lt_call_reliably(const struct lt_call_plan *plan);

#endif
