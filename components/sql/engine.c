#include "components/sql/engine.h"

#include "base/file.h"
#include "base/json.h"

#ifdef LT_HAS_POSTGRESQL
#define POSTGRESQL (&lt_postgresql_engine)
#else
#define POSTGRESQL NULL
#endif

#ifdef LT_HAS_ODBC
#define ODBC (&lt_odbc_engine)
#else
#define ODBC NULL
#endif

static const struct scheme {
    const char *prefix;
    bool keeps_prefix;
    const struct lt_sql_engine *engine;
    const char *package;
} schemes[] = {
    {"postgresql://", true, POSTGRESQL, "libpq-dev"},
    {"postgres://", true, POSTGRESQL, "libpq-dev"},
    {"odbc:", false, ODBC, "unixodbc-dev"},
};

bool lt_sql_locate(struct lt_arena *arena, const char *folder, const char *setting, struct lt_sql_database *database,
                   struct lt_error *error)
{
    for (const struct scheme *scheme = schemes; scheme < schemes + LT_COUNT(schemes); scheme++) {
        if (!lt_text_starts_with(lt_text_of(setting), scheme->prefix))
            continue;
        if (!scheme->engine)
            return lt_fail(error, LT_INVALID_INPUT,
                           "this build of lather cannot reach %s databases; install %s and build it again",
                           scheme->prefix, scheme->package);
        database->engine = scheme->engine;
        database->address = setting + (scheme->keeps_prefix ? 0 : strlen(scheme->prefix));
        return true;
    }
    if (!*setting || strstr(setting, "://") || lt_same(setting, ":memory:"))
        return lt_fail(error, LT_INVALID_INPUT,
                       "a database is the path of a SQLite file, postgresql://USER@HOST/NAME, or odbc: and a "
                       "connection string");
    database->engine = &lt_sqlite_engine;
    /* SQLite would take a path that begins with "file:" for a URI. */
    database->address = lt_path_join(arena, "./", lt_path_join(arena, folder, setting));
    return true;
}

const struct lt_value *lt_sql_argument(const struct lt_sql_run *run, const struct lt_sql_parameter *parameter)
{
    const struct lt_value *value = lt_record_get(run->inputs, parameter->name);
    if (value && (value->kind == LT_LIST || value->kind == LT_RECORD))
        return lt_value_text(run->arena, LT_STRING, lt_json_text(run->arena, value));
    return value ? value : &lt_null;
}

/* The SQLSTATEs that say that nothing was done, and that the same may work later: a deadlock, a failure to serialise, a
 * lock that is held, too few resources. */
static bool is_passing(struct lt_text state)
{
    return lt_text_is(state, "40001") || lt_text_is(state, "40P01") || lt_text_is(state, "55P03") ||
           lt_text_starts_with(state, "53");
}

bool lt_sql_refuse(struct lt_sql_run *run, const char *state, const char *message)
{
    bool may_pass = is_passing(lt_text_of(state));
    run->effect = may_pass || lt_sql_is_cancelled(run) ? LT_NOT_SENT : LT_REJECTED;
    if (lt_sql_is_cancelled(run))
        return lt_fail_cancelled(run->error);
    struct lt_value *detail = lt_record_new(run->arena);
    lt_record_add(run->arena, detail, "state", lt_value_string(run->arena, state));
    run->detail = detail;
    lt_error_set(run->error, LT_COMPONENT_FAILED, "the database refused: %s", message);
    if (may_pass)
        run->error->code = "DatabaseBusy";
    else if (lt_text_starts_with(lt_text_of(state), "23"))
        run->error->code = "ConstraintViolated";
    return false;
}

bool lt_sql_lose(struct lt_sql_run *run, const char *reason, const char *cause)
{
    run->is_lost = true;
    lt_error_set(run->error, LT_UNAVAILABLE, "%s", reason);
    run->error->cause = lt_text_copy(run->error->arena, lt_text_trim(lt_text_of(cause))).data;
    return false;
}
