/* How server.c gives a server its parts. Each file here tells one service what it needs to know of the others. The
 * functions stand in the order in which they must be called. */
#ifndef LT_CONTAINER_WIRING_WIRING_H
#define LT_CONTAINER_WIRING_WIRING_H

#include "container/routes.h"

/* elsewhere.c. The standard chain is made between these two. */
void lt_server_open_outbox(struct lt_server *server);
void lt_server_open_elsewhere(struct lt_server *server);

/* access.c, once there are jobs. */
void lt_server_open_access(struct lt_server *server, const char *data);

/* reliable.c */
void lt_server_open_sequences(struct lt_server *server);

/* events.c, before any job runs. */
bool lt_server_open_events(struct lt_server *server, struct lt_error *error);

/* contexts.c, before anything uses the chain. */
void lt_server_open_contexts(struct lt_server *server);

void lt_server_open_streams(struct lt_server *server);
void lt_server_open_sources(struct lt_server *server);

/* brokers.c, after the app is deployed. The courier, for events.c, tells the management service of the links. */
void lt_server_open_brokers(struct lt_server *server, const char *urls);
struct lt_courier lt_links_courier(struct lt_server *server);

/* duties.c: runs sources, brokers and flows, once this node is the steward. */
bool lt_server_open_duties(struct lt_server *server, const struct lt_loading *loading, struct lt_error *error);
bool lt_server_assign_duties(struct lt_server *server, const struct lt_loading *loading, struct lt_error *error);
void lt_server_stop_duties(struct lt_server *server);

/* hints.c, when the services have started. While the jobs stop, only the events and the reliable channels hear on. */
void lt_server_listen_to_nodes(struct lt_server *server);
void lt_server_listen_less(struct lt_server *server);

#endif
