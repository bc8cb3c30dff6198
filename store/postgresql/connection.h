/* The PostgreSQL engine's connection. Statements go into libpq's pipeline, and are waited for only when an operation
 * needs an answer. All of it blocks, and is for one thread. */
#ifndef LT_STORE_POSTGRESQL_CONNECTION_H
#define LT_STORE_POSTGRESQL_CONNECTION_H

#include <libpq-fe.h>

#include "base/table.h"
#include "store/postgresql/url.h"
#include "store/tables/database.h"

enum {
    LT_LONGEST_PIPELINE = 4096
};

struct lt_pipelined {
    struct lt_rows rows;
    struct lt_entry entry;
    enum lt_use use;
    const char *name;
    const char *text;
    int parameter_count;
    bool is_prepared; /* or on its way to that */
    int distrust;     /* how many more usual answers it must give before they are guessed */

    PGresult *result;
    int row;
    int batch; /* the rows that its cursor was last asked for; 0 without one */
    bool is_open;
    struct lt_pipelined *next_open;
};

/* What is done with an answer. */
enum lt_await {
    LT_AWAIT_PREPARATION,
    LT_AWAIT_SUCCESS,
    LT_AWAIT_GUESSED,
    LT_AWAIT_RESULT,
};

struct lt_awaited {
    enum lt_await purpose;
    struct lt_pipelined *statement;
};

struct lt_postgresql {
    struct lt_database database;
    PGconn *connection; /* NULL while the database is away */
    const char *url;
    struct lt_hosts hosts; /* in `own`; the last is the one that last fell silent, as trying it takes seconds */
    int patience;          /* with its silence, in milliseconds; -1 for no limit */
    char complaint[512];   /* about the last failure, for the log */

    struct lt_arena *own; /* the statements of this connection */
    struct lt_table statements;
    struct lt_pipelined *open;
    struct lt_awaited awaited[LT_LONGEST_PIPELINE];
    size_t awaited_count;
    size_t awaited_bytes;
    int64_t confirmed_commits;
    bool has_left_standby_out; /* the server has stopped waiting for it, and will say COMMIT all the same */
    int64_t writes;
    int64_t changed_rows; /* by the statements that have been answered */
};

extern const struct lt_driver lt_postgresql_driver;

/* The failure of a connection that is gone. */
extern const char lt_postgresql_away[];

/* That of a wait for a lock that has timed out. */
extern const char lt_postgresql_busy[];

/* That of a deadlock, or of a key that is taken. */
extern const char lt_postgresql_clash[];

static inline struct lt_postgresql *lt_postgresql_of(struct lt_database *database)
{
    return LT_CONTAINER(database, struct lt_postgresql, database);
}

/* Connects to the first of the URL's hosts that takes writes. `name` is the session's application_name.
 * `url` must last as long as the connection. */
bool lt_postgresql_connect(struct lt_postgresql *postgresql, const char *url, const char *name, struct lt_error *error);

/* Leaves the failure `lt_postgresql_away`. */
void lt_postgresql_disconnect(struct lt_postgresql *postgresql);

/* Disconnects, and frees the statements. */
void lt_postgresql_free(struct lt_postgresql *postgresql);

/* Runs statements that are in PostgreSQL's own dialect, outside the pipeline. */
void lt_postgresql_script(struct lt_postgresql *postgresql, const char *script);

/* Catches up. If anything has failed, sets the error to "cannot DOING: why". */
bool lt_postgresql_check(struct lt_postgresql *postgresql, const char *doing, struct lt_error *error);

/* For statement.c (pipeline.c). The first notes what one of libpq's PQsend functions has sent, or failed to. */
void lt_pipeline_await(struct lt_postgresql *postgresql, int is_sent, enum lt_await purpose,
                       struct lt_pipelined *statement);
void lt_pipeline_drain(struct lt_postgresql *postgresql);

/* For pipeline.c (statement.c). */
int64_t lt_postgresql_integer(const PGresult *result, int row, int column);

/* session.c: takes the store's lock, alone or shared, from holders that are silent or have this session's name. */
bool lt_postgresql_lock(struct lt_postgresql *postgresql, bool is_shared, int patience, struct lt_error *error);

/* session.c: ends the other sessions that hold an advisory lock, and have this one's name or have been that silent. */
void lt_postgresql_end_holder(struct lt_postgresql *postgresql, int key, int silence);

/* session.c: fails if another node has another role, as roles can neither watch nor end each other's sessions. */
bool lt_postgresql_check_role(struct lt_postgresql *postgresql, struct lt_error *error);

/* session.c: the store's format, 0 where there is none yet; or -1 where this build cannot work on it. */
int lt_postgresql_format(struct lt_postgresql *postgresql, struct lt_error *error);

/* session.c: a random number that the store got when it was made. */
int64_t lt_postgresql_identity(struct lt_postgresql *postgresql);

/* session.c: creates the tables, or brings them up to date, within the caller's transaction. */
void lt_postgresql_migrate(struct lt_postgresql *postgresql, int format);

enum {
    LT_NODE_SILENCE = 3000, /* after which another node may take the store */
    LT_LOCK_PATIENCE = LT_NODE_SILENCE + 500,
};

#endif
