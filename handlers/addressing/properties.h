/* The addressing properties of a message that has arrived. */
#ifndef LT_HANDLERS_ADDRESSING_PROPERTIES_H
#define LT_HANDLERS_ADDRESSING_PROPERTIES_H

#include "message/addressing.h"
#include "message/envelope.h"

bool lt_is_addressing_header(struct lt_name name);

/* What is wrong with the headers, in the terms of WS-Addressing 1.0 SOAP Binding §6.4. */
struct lt_addressing_problem {
    const char *code; /* NULL for none */
    const char *subcode;
    const char *header;
    const char *reason;
};

/* It shares nothing with the envelope. */
struct lt_addressing_properties {
    const struct lt_addressing_version *version;
    const char *action;
    const char *message_id;
    const char *relates_to;
    struct lt_reference reply_to;
    struct lt_reference fault_to;
    struct lt_addressing_problem problem; /* the first */

    /* What a server finds out about its request. */
    bool is_reliable;         /* it belongs to WS-RM, and has an address of another endpoint */
    bool is_admitted;         /* its addresses may be sent to */
    bool is_answer_addressed; /* the response is a fetched message, which has headers of its own */
};

/* Where a message for an endpoint goes. */
enum lt_endpoint_way {
    LT_BACK, /* on the request's connection */
    LT_NOWHERE,
    LT_AWAY,
};

enum lt_endpoint_way lt_way_to(const struct lt_addressing_properties *request, const struct lt_reference *reference);

/* Core §3.4. */
static inline const struct lt_reference *lt_fault_destination(const struct lt_addressing_properties *request)
{
    return request->fault_to.address ? &request->fault_to : &request->reply_to;
}

/* NULL when the envelope has no addressing header. */
struct lt_addressing_properties *lt_addressing_read(struct lt_arena *arena, const struct lt_envelope *envelope);

/* Notes that a header is invalid, unless there is a problem already. */
void lt_addressing_refuse(struct lt_addressing_properties *properties, const char *header, const char *subcode,
                          const char *reason);

#endif
