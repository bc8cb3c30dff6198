/* Who may do what with a context. */
#include "auth/rights.h"
#include "base/pack.h"
#include "context/state.h"

struct lt_sharing lt_context_sharing(struct lt_arena *arena, const struct lt_stored_context *context)
{
    const struct lt_value *access = lt_unpack(arena, context->access);
    return (struct lt_sharing){lt_record_get(access, "readers"), lt_record_get(access, "writers")};
}

static enum lt_context_right right_by_name(const void *asker, const struct lt_stored_context *context)
{
    const struct lt_caller *caller = asker;
    if (caller->name && lt_same(caller->name, context->owner))
        return LT_MAY_OWN;
    if (!context->access.size)
        return LT_MAY_NOT_KNOW;
    struct lt_arena *scratch = lt_arena_new();
    struct lt_sharing sharing = lt_context_sharing(scratch, context);
    bool writes = sharing.writers && lt_caller_is_among(caller, sharing.writers);
    bool reads = sharing.readers && lt_caller_is_among(caller, sharing.readers);
    lt_arena_free(scratch);
    if (writes)
        return LT_MAY_WRITE;
    return reads ? LT_MAY_READ : LT_MAY_NOT_KNOW;
}

/* Strangers cannot be told apart, so a stranger's context is guarded by its id alone, which no search gives away. */
static enum lt_context_right right_with_id(const void *asker, const struct lt_stored_context *context)
{
    enum lt_context_right right =
        lt_caller_manages(asker) || lt_same(context->owner, "") ? LT_MAY_OWN : right_by_name(asker, context);
    return right > LT_MAY_READ && lt_context_is_kept(context) ? LT_MAY_READ : right;
}

static enum lt_context_right right_without_id(const void *asker, const struct lt_stored_context *context)
{
    return lt_same(context->owner, "") ? LT_MAY_NOT_KNOW : right_by_name(asker, context);
}

struct lt_context_guard lt_guard_of_use(const struct lt_caller *caller)
{
    return (struct lt_context_guard){caller ? right_with_id : NULL, caller};
}

struct lt_context_guard lt_guard_of_search(const struct lt_caller *caller)
{
    return (struct lt_context_guard){caller && !lt_caller_manages(caller) ? right_without_id : NULL, caller};
}
