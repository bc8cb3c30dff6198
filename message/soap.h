/* The two versions of SOAP, as data, and the namespaces of WS-Addressing and WS-Security. */
#ifndef LT_MESSAGE_SOAP_H
#define LT_MESSAGE_SOAP_H

#include <stdbool.h>

#define LT_NS_ADDRESSING "http://www.w3.org/2005/08/addressing"
#define LT_NS_ADDRESSING_2004 "http://schemas.xmlsoap.org/ws/2004/08/addressing"
#define LT_NS_SECURITY "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-wssecurity-secext-1.0.xsd"

struct lt_soap_version {
    const char *name;
    const char *ns;
    const char *binding_ns; /* of its binding in WSDL 1.1 */
    const char *media_type;
    const char *content_type;
    const char *role_attribute;
    const char *next_role;
    const char *ultimate_role; /* or NULL, where only the lack of a role says so */
    const char *sender_code;
    const char *receiver_code;
    int sender_status; /* of the HTTP reply that carries a fault of the sender's */
    bool has_action_parameter;
    bool has_subcodes;
    bool is_strict; /* about attributes of Envelope, Header and Body, and elements after Body */
};

extern const struct lt_soap_version lt_soap_11;
extern const struct lt_soap_version lt_soap_12;

/* The preferred first; ends with NULL. */
extern const struct lt_soap_version *const lt_soap_versions[];

#endif
