/* Serves one of our own contracts from a table of operations.
 *
 * To add a contract, write wsdl/NAME.wsdl, give it a line in stubs/typemap.dat, and write a binding with such a table;
 * space/binding.c is one. Before an operation's function runs, the request has been validated against the WSDL, its
 * action checked, and the actions and the fault element of the answer set. */
#ifndef LT_STUBS_SERVICE_H
#define LT_STUBS_SERVICE_H

#include "message/exchange.h"
#include "store/store.h"
#include "stubs/codec.h"

/* It lives in its exchange's arena. */
struct lt_stub_call {
    struct lt_exchange *exchange;
    void *self; /* what the endpoint was made with */
    const struct lt_stub_operation *operation;
    const struct lt_contract_operation *declared; /* the same in the schema model */

    /* For lt_stub_submit(). */
    void *state; /* the function's own */
    enum lt_move (*conclude)(struct lt_stub_call *call, const struct lt_unit *unit);
};

struct lt_stub_operation {
    struct lt_stub_element request;
    struct lt_stub_element response; /* zeroed for an empty Body, or for none */
    /* `request` is gSOAP's structure, which is gone once the function returns. It returns what lt_stub_reply() does, or
     * LT_FAULT, or LT_SUSPEND; in that case it hands one of the others to lt_exchange_resume() later. */
    enum lt_move (*serve)(struct lt_stub_call *call, const void *request);
    /* It serves a repeat whose reply was not stored (struct lt_once): it changes nothing, or knows a repeat. */
    bool is_repeatable;
};

/* The row of an operation whose elements are NAME and NAMEResponse. */
#define LT_STUB_OPERATION(prefix, name, function)                                        \
    {                                                                                    \
        LT_STUB_ELEMENT(prefix, name), LT_STUB_ELEMENT(prefix, name##Response), function \
    }

#define LT_REPEATABLE_OPERATION(prefix, name, function)                                        \
    {                                                                                          \
        LT_STUB_ELEMENT(prefix, name), LT_STUB_ELEMENT(prefix, name##Response), function, true \
    }

#define LT_OPEN_OPERATION(prefix, name, function)                                        \
    {                                                                                    \
        LT_OPEN_ELEMENT(prefix, name), LT_OPEN_ELEMENT(prefix, name##Response), function \
    }

struct lt_stub_service {
    const char *wsdl;
    const struct lt_stub_operation *operations;
    size_t operation_count;
    /* Its elements are open. A standard has faults of its own for what is invalid, so the functions check requests and
     * describe faults themselves. */
    bool is_standard;
    bool (*understands)(struct lt_name block);        /* the header blocks that its functions read; may be NULL */
    bool (*permits)(const struct lt_stub_call *call); /* asked before each operation; may be NULL */
};

/* The endpoint lives in `arena`; `service`, `self` and `limits` outlive it. The WSDL is read for the first
 * request, as many servers never need it; requests fail if it and the table differ. */
const struct lt_endpoint *lt_stub_endpoint(struct lt_arena *arena, const struct lt_stub_service *service, void *self,
                                           const struct lt_limits *limits);

/* Writes the operation's response structure as the reply. Returns LT_NEXT, or LT_FAULT. */
enum lt_move lt_stub_reply(struct lt_stub_call *call, const void *response);

/* The exchange's unit of work, made if it has none. What is added to it commits before the reply leaves, and is dropped
 * with a fault. */
struct lt_unit *lt_stub_unit(struct lt_stub_call *call);

/* For an operation that needs the unit's results: submits it now, and returns LT_SUSPEND. Once it is committed or
 * refused, `conclude` gives the answer, and then the unit is freed. A failure of the store is answered here. */
enum lt_move lt_stub_submit(struct lt_stub_call *call, struct lt_store *store,
                            enum lt_move (*conclude)(struct lt_stub_call *call, const struct lt_unit *unit));

#endif
