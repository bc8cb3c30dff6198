/* What a component of kind `native` is written against. It is a shared object that links to nothing: the server
 * supplies these functions when it loads it.
 *
 *     LATHER_COMPONENT;
 *
 *     LATHER_FUNCTION(twice, call)
 *     {
 *         int64_t number = lather_value_long(lather_value_get(lather_call_inputs(call), "number"));
 *         lather_call_output(call, "twice", lather_new_long(lather_call_arena(call), 2 * number));
 *     }
 *
 * A function runs on one of the server's threads, and may block. The call, its arena and its values last until the
 * function returns.
 *
 * Later versions add to this interface, and never change or remove anything. */
#ifndef LATHER_COMPONENT_H
#define LATHER_COMPONENT_H

#include "value.h"

/* A server refuses a component that was built against a later version than its own. */
#define LATHER_COMPONENT_VERSION 1

/* Write this once in the shared object. */
#define LATHER_COMPONENT                           \
    LATHER_API const int lather_component_version; \
    const int lather_component_version = LATHER_COMPONENT_VERSION

/* Begins the definition of the function that an app calls `name`. */
#define LATHER_FUNCTION(name, call)                               \
    LATHER_API void lather_function_##name(struct lather_call *); \
    void lather_function_##name(struct lather_call *(call))

/* It has no typedef, for lather.h has a function of this name. */
struct lather_call;

LATHER_API lather_arena *lather_call_arena(struct lather_call *call);

/* A record, with each field of its declared type. */
LATHER_API const lather_value *lather_call_inputs(const struct lather_call *call);

/* The same for every attempt of a step, also after a crash. */
LATHER_API const char *lather_call_key(const struct lather_call *call);

/* One of the component's `settings`, or NULL. */
LATHER_API const char *lather_call_setting(const struct lather_call *call, const char *name);

/* Whether the time is up or the job was cancelled. Nothing else can stop a function, so a long one asks as it goes, and
 * then fails. */
LATHER_API bool lather_call_is_cancelled(const struct lather_call *call);

/* Sets an output to a copy of `value`. A NULL value, as lather_new_text() gives for bad text, fails the call. */
LATHER_API void lather_call_output(struct lather_call *call, const char *name, const lather_value *value);

/* Fails the call with copies of these, any of which may be NULL. The first failure stands. */
LATHER_API void lather_call_fail(struct lather_call *call, const char *code, const char *reason,
                                 const lather_value *detail);

#endif
