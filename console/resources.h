/* The operations of the management service, by resource. Those of data/ are in data.h. */
#ifndef LT_CONSOLE_RESOURCES_H
#define LT_CONSOLE_RESOURCES_H

#include "console/management.h"

/* figures.c */
enum lt_move lt_manage_get_figures(struct lt_stub_call *call, const void *request);

/* queues.c */
enum lt_move lt_manage_list_queues(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_pause_queue(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_resume_queue(struct lt_stub_call *call, const void *request);

/* components.c. The first returns how many fields it has made. */
int lt_wire_fields(struct lt_arena *arena, const struct lt_type *record, struct management__CallableField **fields);
enum lt_move lt_manage_list_components(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_get_component(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_stop_component(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_start_component(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_put_component(struct lt_stub_call *call, const void *request);

/* people/users.c */
enum lt_move lt_manage_list_users(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_get_user(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_create_user(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_put_user(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_delete_user(struct lt_stub_call *call, const void *request);

/* people/groups.c */
enum lt_move lt_manage_list_groups(struct lt_stub_call *call, const void *request);

/* people/rights.c */
enum lt_move lt_manage_list_rights(struct lt_stub_call *call, const void *request);

/* trying/services.c */
enum lt_move lt_manage_list_services(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_list_operations(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_get_operation(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_write_envelope(struct lt_stub_call *call, const void *request);

/* trying/trials.c */
enum lt_move lt_manage_try_operation(struct lt_stub_call *call, const void *request);

/* flows.c serves all operations on flows. */
enum lt_move lt_manage_flows(struct lt_stub_call *call, const void *request);

/* deployments.c */
bool lt_may_deploy(const struct lt_stub_call *call);
bool lt_permit_deploying(const struct lt_stub_call *call);
enum lt_move lt_manage_put_piece(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_deploy(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_roll_back(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_list_versions(struct lt_stub_call *call, const void *request);

/* nodes.c. The first adds an operation to the call's unit, as its state, whose commit wakes this node. */
void *lt_node_add_change(struct lt_stub_call *call, enum lt_operation_kind kind, size_t size);
enum lt_move lt_manage_list_nodes(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_drain_node(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_resume_node(struct lt_stub_call *call, const void *request);

/* drafting/tasks.c, charts.c and drafts.c */
enum lt_move lt_manage_list_tasks(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_get_chart(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_get_file(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_check_draft(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_test_draft(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_deploy_draft(struct lt_stub_call *call, const void *request);

/* jobs.c */
enum lt_move lt_manage_list_jobs(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_get_job(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_trace_job(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_cancel_job(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_insert_job(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_delete_job(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_delete_jobs(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_list_dead_letters(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_retry_job(struct lt_stub_call *call, const void *request);

#endif
