/* The functions of Qpid Proton, as members of `lt_proton` once it is loaded. */
#ifndef LT_BRIDGES_AMQP_LIBRARY_H
#define LT_BRIDGES_AMQP_LIBRARY_H

#include <proton/connection_driver.h>
#include <proton/engine.h>
#include <proton/message.h>
#include <proton/sasl.h>

#include "bridges/library.h"

/* clang-format off */
#define LT_PROTON_FUNCTIONS(F) \
    F(pn_condition_get_description) F(pn_condition_get_name) F(pn_condition_is_set) F(pn_condition_set_description) \
    F(pn_condition_set_name) F(pn_connection_close) F(pn_connection_driver_destroy) F(pn_connection_driver_init) \
    F(pn_connection_driver_next_event) F(pn_connection_driver_read_buffer) F(pn_connection_driver_read_done) \
    F(pn_connection_driver_write_buffer) F(pn_connection_driver_write_done) F(pn_connection_open) \
    F(pn_connection_remote_condition) F(pn_connection_set_container) F(pn_connection_set_hostname) \
    F(pn_connection_set_password) F(pn_connection_set_user) F(pn_connection_state) F(pn_data) F(pn_data_clear) \
    F(pn_data_decode) F(pn_data_enter) F(pn_data_exit) F(pn_data_free) F(pn_data_get_atom) F(pn_data_get_ulong) \
    F(pn_data_next) F(pn_data_put_binary) F(pn_data_put_map) F(pn_data_put_string) F(pn_data_rewind) F(pn_data_type) \
    F(pn_delivery) F(pn_delivery_aborted) F(pn_delivery_local) F(pn_delivery_partial) F(pn_delivery_pending) \
    F(pn_delivery_remote) F(pn_delivery_remote_state) F(pn_delivery_settle) F(pn_delivery_settled) \
    F(pn_delivery_update) F(pn_disposition_condition) F(pn_dtag) F(pn_link_advance) F(pn_link_credit) \
    F(pn_link_current) F(pn_link_flow) F(pn_link_head) F(pn_link_next) F(pn_link_open) F(pn_link_recv) \
    F(pn_link_remote_condition) F(pn_link_remote_source) F(pn_link_remote_target) F(pn_link_set_snd_settle_mode) \
    F(pn_link_source) F(pn_link_state) F(pn_link_target) F(pn_message) F(pn_message_body) F(pn_message_decode) \
    F(pn_message_free) F(pn_message_get_content_type) F(pn_message_get_correlation_id) F(pn_message_get_id) \
    F(pn_message_get_priority) F(pn_message_get_subject) F(pn_message_get_ttl) F(pn_message_properties) \
    F(pn_message_send) F(pn_message_set_content_type) F(pn_message_set_correlation_id) \
    F(pn_message_set_creation_time) F(pn_message_set_durable) F(pn_message_set_expiry_time) F(pn_message_set_id) \
    F(pn_message_set_inferred) F(pn_message_set_priority) F(pn_message_set_subject) F(pn_message_set_ttl) \
    F(pn_receiver) F(pn_sasl) F(pn_sasl_allowed_mechs) F(pn_sasl_set_allow_insecure_mechs) F(pn_sender) \
    F(pn_session) F(pn_session_open) F(pn_session_remote_condition) F(pn_session_set_incoming_capacity) \
    F(pn_session_state) F(pn_terminus_get_type) F(pn_terminus_set_address) F(pn_terminus_set_durability) \
    F(pn_transport_condition) F(pn_transport_set_idle_timeout) F(pn_transport_set_max_frame) F(pn_transport_tick) \
    F(pn_type_name)
/* clang-format on */

extern struct lt_proton_functions {
    LT_PROTON_FUNCTIONS(LT_FUNCTION_POINTER)
} lt_proton;

#endif
