/* WS-Security on the command line: the policy of a call, and the examination of a message in a file. */
#ifndef LT_CLI_SECURITY_H
#define LT_CLI_SECURITY_H

#include "cli/command.h"
#include "cli/secret.h"
#include "client/soap/call.h"
#include "message/policy.h"

/* clang-format off */
#define LT_SECURITY_OPTIONS \
    {"username", "NAME", "send a UsernameToken with $" LT_PASSWORD_VARIABLE "; for HTTP Basic, see --user"}, \
    {"digest", NULL, "send that password as a digest"}, \
    {"key", "FILE", "sign, with a Timestamp; PEM or PKCS#12, whose password is $" LT_KEY_PASSWORD_VARIABLE}, \
    {"certificate", "FILE", "that key's certificate"}, \
    {"trust", "FILE", "demand a reply that is signed under these certificates"}, \
    {"recipient", "FILE", "encrypt for this certificate"}, \
    {"require", "LIST", "what the request has, whatever the WSDL says: username,timestamp,signature,encryption"}, \
    {"replies", "LIST", "what the reply must have; default the same but username, and empty for nothing"}, \
    {"algorithms", "LIST", "such as sha1,aes128-cbc"}, \
    {"security", "FILE.yaml", "a whole `security:` setting, in place of those options"}
/* clang-format on */

/* Gives the call its policy, from LT_SECURITY_OPTIONS and from what the WSDL asks for its operation. */
bool lt_read_security_options(const struct lt_invocation *invocation, struct lt_soap_call *call);

/* The same from --security alone, for a command whose other options have their own meanings. */
bool lt_read_security_file(const struct lt_invocation *invocation, struct lt_soap_call *call);

/* verify_message.c: `lather verify MESSAGE.xml`. */
bool lt_is_message_file(const char *path);
enum lt_exit lt_verify_message(const struct lt_invocation *invocation);

#endif
