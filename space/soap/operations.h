/* The functions that serve the operations of wsdl/space.wsdl, and what they share. */
#ifndef LT_SPACE_SOAP_OPERATIONS_H
#define LT_SPACE_SOAP_OPERATIONS_H

#include "space/space.h"
#include "stubs/service.h"

enum lt_move lt_space_serve_write(struct lt_stub_call *call, const void *request);
enum lt_move lt_space_serve_read(struct lt_stub_call *call, const void *request);
enum lt_move lt_space_serve_take(struct lt_stub_call *call, const void *request);
enum lt_move lt_space_serve_count(struct lt_stub_call *call, const void *request);
enum lt_move lt_space_serve_write_batch(struct lt_stub_call *call, const void *request);
enum lt_move lt_space_serve_read_batch(struct lt_stub_call *call, const void *request);
enum lt_move lt_space_serve_take_batch(struct lt_stub_call *call, const void *request);
enum lt_move lt_space_serve_hold(struct lt_stub_call *call, const void *request);
enum lt_move lt_space_serve_confirm(struct lt_stub_call *call, const void *request);
enum lt_move lt_space_serve_release(struct lt_stub_call *call, const void *request);
enum lt_move lt_space_serve_extend(struct lt_stub_call *call, const void *request);
enum lt_move lt_space_serve_renew(struct lt_stub_call *call, const void *request);

/* A copy of the name that a request gives, or the default for none. NULL when the caller lacks the right. */
const char *lt_space_read_name(struct lt_exchange *exchange, const char *name, const char *right);

bool lt_space_check_batch(struct lt_exchange *exchange, const char *items, int count);

#endif
