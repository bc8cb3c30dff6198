/* The gSOAP runtime inside a user's shared object, driven from memory. It is for a pool's threads. */
#ifndef LT_SERVICES_GSOAP_RUNTIME_H
#define LT_SERVICES_GSOAP_RUNTIME_H

#include "services/gsoap/library.h"

struct lt_gsoap_runtime;
struct soap;

/* NULL on failure. It is never freed: the object's threads and destructors may still need its code. */
struct lt_gsoap_runtime *lt_gsoap_runtime_load(const char *path, const char *name, struct lt_error *error);

/* A context for one call at a time, or NULL. Two threads must not ask one runtime at once. */
struct soap *lt_gsoap_context_new(struct lt_gsoap_runtime *runtime, struct lt_error *error);

/* Sets the call's reply, or its error. */
void lt_gsoap_serve(const struct lt_gsoap_runtime *runtime, struct soap *soap, struct lt_gsoap_call *call);

#endif
