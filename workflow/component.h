/* A component is a program, query, template or remote service that a task calls. Each kind of component is one
 * lt_component_kind. A component lives in its app's arena.
 *
 * A kind's `start`, `cancel` and `close` run on the host's loop. What is common to all kinds is done for them: inputs
 * and outputs are converted, and instances, rates, pauses, time limits and retries are kept. */
#ifndef LT_WORKFLOW_COMPONENT_H
#define LT_WORKFLOW_COMPONENT_H

#include "base/config/reader.h"
#include "base/trace.h"
#include "client/effect.h"
#include "io/pool.h"

struct lt_call;
struct lt_component;
struct lt_unit;

enum {
    LT_MOST_INSTANCES = 100000
};

/* What the container lends to components. */
struct lt_host {
    struct lt_loop *loop;
    struct lt_pool *pool;
    struct lt_transfers *transfers;
    const struct lt_chain *chain; /* for outgoing SOAP calls */
    struct lt_store *store;       /* NULL, like the rest, outside a server */
    struct lt_space *space;
    struct lt_events *events;
    struct lt_outbox *outbox;
    struct lt_sender *sender;           /* of reliable calls */
    const struct lt_proxy *proxy;       /* the app's, or NULL */
    struct lt_transfers **transfers_of; /* for calls from the callers' loops, by their index */
};

struct lt_method {
    struct lt_component *component;
    const char *name;              /* NULL for the one method of a component that has no `methods` */
    const char *label;             /* as a task calls it: `component` or `component.method` */
    const char *description;       /* or NULL */
    const struct lt_type *inputs;  /* a record; NULL before `read_method` where none was declared */
    const struct lt_type *outputs; /* likewise, and may be `any`; left NULL, either becomes an empty record */
    int64_t timeout;
    bool rejoins;   /* its call outlives the server and a timeout: the next attempt joins it, and does not repeat it */
    void *settings; /* the kind's */
};

struct lt_component {
    const char *name;
    const char *description; /* or NULL */
    const struct lt_component_kind *kind;
    struct lt_place place;
    const char *folder; /* the app's, or that of its deployed version */
    const char *home;   /* the app's on this machine, in either case */
    const char *label;  /* of those who run it once it is deployed; or NULL */
    const struct lt_environment *environment;
    struct lt_method **methods;
    size_t method_count;
    int64_t instances; /* calls under way at once; 0 before `read` where none was declared */
    void *settings;    /* the kind's, from `read` */
    void *state;       /* the kind's, for the host's loop alone; NULL at first */
    bool takes_blobs;  /* among its inputs, as `read` says */
    struct lt_gate *gate;
    const struct lt_value *executors; /* these two are its `allow`, and may be NULL */
    const struct lt_value *modifiers;
};

/* One attempt. It and its arena belong to the kind from `start` until lt_call_finish(). */
struct lt_call {
    struct lt_arena *arena;
    const struct lt_host *host;
    const struct lt_method *method;
    const struct lt_value *inputs;
    const struct lt_value *context; /* its job's `$context`, or NULL */
    struct lt_trace trace;          /* its job's */
    const char *key;                /* the same for every attempt of a step, also after a crash */
    int64_t attempt;                /* from 1; one that a crash cut short has the same number again */
    int64_t priority;
    const char *version;         /* of the app; NULL outside a job */
    bool is_durable;             /* its job outlives the server */
    bool is_at_most_once;        /* it must not be carried out twice, even if its outcome is lost */
    void *state;                 /* the kind's */
    struct lt_call_files *files; /* likewise, where it hands bytes over as files */

    const struct lt_value *outputs; /* a record, unless `error` is set */
    struct lt_error error;          /* the gate logs its `cause`, with secrets masked */
    const struct lt_value *detail;  /* of a failure, for `$error.detail`; or NULL */
    enum lt_effect effect;          /* of a failure */
    int64_t retry_after; /* of a failure: the milliseconds that the peer asks for before another attempt, or 0 */
    const char *hold_up; /* of a call that is cancelled: why it may have had no answer; or NULL */
};

struct lt_component_kind {
    const char *name;
    const char *keys;        /* that a component of this kind may have, with a space between each two */
    const char *method_keys; /* that each method may have; a component without `methods` has them itself */
    int64_t instances;       /* where neither the app nor `read` says */
    bool is_remote;          /* its peer can be down, and only a call that was not sent is retried by default */
    bool outlives_server;    /* a call goes on while the server is down, so stopping does not wait for it */

    /* Either may be NULL. `read` comes first, and may add methods of its own, in place of `methods:`. Neither starts,
     * opens or fetches anything: `lather check` runs them. */
    void (*read)(struct lt_reader *reader, const struct lt_node *node, struct lt_component *component);
    void (*read_method)(struct lt_reader *reader, const struct lt_node *node, struct lt_method *method);

    /* Leads to exactly one lt_call_finish(), perhaps before it returns. */
    void (*start)(struct lt_call *call);

    /* Makes that come soon: the time is up, or the job was cancelled. Called at most once for a call, and may be NULL.
     */
    void (*cancel)(struct lt_call *call);

    /* For a kind that outlives the server, and so keeps its calls in the store. Runs on the job's loop, and adds to the
     * commit that ends an attempt what removes all trace of it, if there is any. That must never be refused. */
    void (*forget)(const char *key, struct lt_unit *unit);

    /* Ends programs that are idle, until at most `most` are left. May be NULL. */
    void (*shrink)(struct lt_component *component, int64_t most);

    /* Lets go of `state`, if there is one, after the last call. The component's memory is freed when this returns. */
    void (*close)(struct lt_component *component, const struct lt_host *host);
};

/* For a kind whose methods come from elsewhere, such as a WSDL. */
struct lt_method *lt_component_add_method(struct lt_arena *arena, struct lt_component *component, const char *name);

/* Call on the host's loop, with `outputs` or `error` set. */
void lt_call_finish(struct lt_call *call);

/* Runs `work` on the pool, and then finishes the call. */
void lt_call_on_pool(struct lt_call *call, void (*work)(struct lt_call *call));

/* Milliseconds from its start until it is cancelled. */
int64_t lt_call_timeout(const struct lt_call *call);

/* Whether the call has been cancelled. Any thread may ask, so long work on the pool asks as it goes. */
bool lt_call_is_cancelled(const struct lt_call *call);

/* Whether that was because the server is stopping: the same attempt will start again afterwards. */
bool lt_call_is_withdrawn(const struct lt_call *call);

/* A list of the sensitive values that the call has, as texts. */
const struct lt_value *lt_call_secrets(const struct lt_call *call);

/* `text` without the app's secrets, or the values of the call's sensitive inputs. For what a kind logs itself. */
const char *lt_call_mask(const struct lt_call *call, const char *text);

#endif
