/* SOAP faults, written from our errors and read from other people's replies, in either version. */
#ifndef LT_MESSAGE_FAULT_H
#define LT_MESSAGE_FAULT_H

#include "base/xml_writer.h"
#include "message/envelope.h"

/* What a fault says beyond its error. */
struct lt_fault {
    struct lt_name subcodes[2];   /* that a standard defines; in SOAP 1.1 the first is the faultcode */
    const char *action;           /* or NULL */
    struct lt_text detail;        /* well-formed XML, in place of the contract's own */
    struct lt_name element;       /* the contract's detail element, which holds code, reason and job; or none */
    const char *job;              /* that failed, or NULL */
    const char *id;               /* under which the log explains it, or NULL */
    const struct lt_value *value; /* the detail for a route that speaks JSON, or NULL */
    const char *node;             /* the service, where it is an intermediary and the fault its own; or NULL */
    struct lt_text whole;         /* the Fault element of another node, in place of all else; or empty */
};

/* Whether the fault's code is Sender, or in SOAP 1.1 Client. */
bool lt_fault_is_senders(const struct lt_error *error);

void lt_fault_write(struct lt_buffer *out, const struct lt_soap_version *version, const struct lt_error *error,
                    const struct lt_fault *fault);

/* The header block that goes with MustUnderstand in SOAP 1.2 (Part 1 §5.4.8). */
void lt_fault_write_not_understood(struct lt_buffer *out, struct lt_name block);

/* The header block that goes with VersionMismatch, in either version (Part 1 §5.4.7, Appendix A). */
void lt_fault_write_upgrade(struct lt_buffer *out);

struct lt_received_fault {
    const char *code;    /* without its prefix: Client, Sender ... */
    const char *subcode; /* the innermost, or NULL */
    const char *reason;
    const xmlNode *detail; /* or NULL */
};

/* False when the envelope holds no fault. */
bool lt_fault_read(struct lt_arena *arena, const struct lt_envelope *envelope, struct lt_received_fault *fault);

#endif
