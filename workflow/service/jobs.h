/* /jobs: queued calls over SOAP, as wsdl/jobs.wsdl describes them. The management service offers some of the same
 * operations under its own names, so their parts are here too. Each takes a call whose `self` is a lt_job_service. */
#ifndef LT_WORKFLOW_SERVICE_JOBS_H
#define LT_WORKFLOW_SERVICE_JOBS_H

#include "stubs/service.h"
#include "workflow/jobs.h"

/* It outlives its endpoints. */
struct lt_job_service {
    struct lt_jobs *jobs;
    struct lt_store *store;
    const struct lt_environment *environment;
};

const struct lt_endpoint *lt_jobs_endpoint(struct lt_arena *arena, struct lt_job_service *service);

/* The response of the call's operation has the content of SubmitResponse. */
enum lt_move lt_jobs_serve_submit(struct lt_stub_call *call, const void *request);

enum lt_move lt_jobs_serve_wait(struct lt_stub_call *call, const void *request);

/* Serves one of lt_jobs_act()'s kinds. The response has the content of GetResponse. */
enum lt_move lt_jobs_serve_action(struct lt_stub_call *call, enum lt_operation_kind kind, const char *id);

/* The same for a cancellation or a retry. `force` may be NULL. */
enum lt_move lt_jobs_serve_with_force(struct lt_stub_call *call, enum lt_operation_kind kind, const char *id,
                                      const enum xsd__boolean *force);

/* Fails, and names the nearest task, where a first page is empty and its task is none of the app's. */
bool lt_jobs_check_found(struct lt_stub_call *call, const struct lt_job_list *list);

/* The response has the content of ListResponse. */
enum lt_move lt_jobs_serve_list(struct lt_stub_call *call, const void *request);

/* The same with `list`, which is in the call's unit and may have more filters. */
enum lt_move lt_jobs_serve_search(struct lt_stub_call *call, const struct _jobs__List *filter,
                                  struct lt_job_list *list);

enum lt_move lt_jobs_serve_trace(struct lt_stub_call *call, const void *request);

/* Reads a request's maxCount, which may be NULL. */
bool lt_page_read_size(struct lt_stub_call *call, const int *given, size_t *most);

/* Fills in what `list` asks for, with copies in the arena of the call's unit. */
bool lt_jobs_read_filter(struct lt_stub_call *call, const struct _jobs__List *filter, struct lt_job_list *list);

/* The jobs that the caller may see and change. */
struct lt_job_scope lt_call_scope(const struct lt_stub_call *call);

/* Says why the store refused an action, and returns LT_FAULT. */
enum lt_move lt_jobs_refuse(struct lt_stub_call *call, const struct lt_job_action *action);

/* The rest makes gSOAP's structures, which point into `arena` and into what they were made of. Characters that XML
 * cannot hold become \uXXXX, so that no job can spoil a listing. Absent values give NULL. */

char *lt_wire_json(struct lt_arena *arena, const struct lt_value *value);
char *lt_wire_time(struct lt_arena *arena, int64_t time);

/* `text` itself unless it has more than `size` bytes; and then its start, with dots. */
char *lt_wire_abridged(struct lt_arena *arena, char *text, size_t size);

struct jobs__Failure *lt_wire_failure(struct lt_arena *arena, const struct lt_value *fault);
struct jobs__Job *lt_wire_job_status(struct lt_arena *arena, const struct lt_job_status *status);

/* Its values were masked before they were stored. */
struct jobs__Step lt_wire_step(struct lt_arena *arena, const struct lt_stored_step *step);

/* All but its outputs. */
struct jobs__Job *lt_wire_job(struct lt_arena *arena, const struct lt_stored_job *job);

/* The same, with the steps that it is at, if the action asked for its position. */
struct jobs__Job *lt_wire_job_acted_on(struct lt_arena *arena, const struct lt_job_action *action);

static inline enum xsd__boolean lt_wire_boolean(bool truth)
{
    return truth ? xsd__boolean__true_ : xsd__boolean__false_;
}

static inline LONG64 *lt_wire_long(struct lt_arena *arena, LONG64 number)
{
    return memcpy(LT_NEW(arena, LONG64), &number, sizeof number);
}

#endif
