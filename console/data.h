/* The operations of data/: on what callers keep in the server, and on those who are connected to it. */
#ifndef LT_CONSOLE_DATA_H
#define LT_CONSOLE_DATA_H

#include "console/management.h"
#include "eventing/service.h"
#include "store/browse.h"

/* Only the steward knows these, so its couriers of these names are petitioned. Each grants a list of records. */
#define LT_WORKERS_COURIER "workers" /* with the members of a Worker */
#define LT_LINKS_COURIER "links"     /* those of lt_brokers_links(), and then those of lt_brokers_routes() */

/* It tells other nodes how the steward's subscriptions stand. */
struct lt_courier lt_standings_courier(void);

/* topics.c */
enum lt_move lt_manage_list_topics(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_get_topic(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_list_events(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_get_event(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_publish_event(struct lt_stub_call *call, const void *request);

/* subscriptions.c */
enum lt_move lt_manage_list_subscriptions(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_get_subscription(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_pause_subscription(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_resume_subscription(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_replay_subscription(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_delete_subscription(struct lt_stub_call *call, const void *request);

/* spaces.c */
enum lt_move lt_manage_list_spaces(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_get_space(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_list_tuples(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_get_tuple(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_create_tuple(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_delete_tuple(struct lt_stub_call *call, const void *request);

/* contexts.c */
enum lt_move lt_manage_list_contexts(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_get_context(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_delete_context(struct lt_stub_call *call, const void *request);

/* streams.c */
enum lt_move lt_manage_list_streams(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_get_stream(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_delete_stream(struct lt_stub_call *call, const void *request);

/* sequences.c */
enum lt_move lt_manage_list_sequences(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_get_sequence(struct lt_stub_call *call, const void *request);

/* peers.c */
enum lt_move lt_manage_list_workers(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_get_worker(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_list_links(struct lt_stub_call *call, const void *request);
enum lt_move lt_manage_get_link(struct lt_stub_call *call, const void *request);

#endif
