/* The functions of libnats, as members of `lt_nats` once it is loaded. */
#ifndef LT_BRIDGES_NATS_LIBRARY_H
#define LT_BRIDGES_NATS_LIBRARY_H

#include <nats/nats.h>

#include "bridges/library.h"

/* clang-format off */
#define LT_NATS_FUNCTIONS(F) \
    F(nats_GetLastError) F(natsStatus_GetText) \
    F(natsOptions_Create) F(natsOptions_Destroy) F(natsOptions_SetServers) F(natsOptions_SetName) \
    F(natsOptions_SetUserInfo) F(natsOptions_SetToken) F(natsOptions_SetSecure) \
    F(natsOptions_SetAllowReconnect) \
    F(natsOptions_SetPingInterval) F(natsOptions_SetSendAsap) F(natsOptions_SetWriteDeadline) \
    F(natsOptions_SetErrorHandler) \
    F(natsConnection_Connect) F(natsConnection_Close) F(natsConnection_Destroy) F(natsConnection_GetMaxPayload) \
    F(natsConnection_JetStream) F(natsConnection_Publish) F(natsConnection_Request) \
    F(natsConnection_SubscribeSync) \
    F(natsSubscription_NextMsg) F(natsSubscription_Destroy) \
    F(natsMsg_GetSubject) F(natsMsg_GetData) F(natsMsg_GetDataLength) F(natsMsg_GetMetaData) F(natsMsg_Destroy) \
    F(natsMsg_GetSequence) F(natsMsg_GetReply) \
    F(jsMsgMetaData_Destroy) F(jsCtx_Destroy) F(jsOptions_Init) F(jsSubOptions_Init) F(jsStreamConfig_Init) \
    F(js_AddStream) F(js_UpdateStream) F(js_PurgeStream) F(js_DeleteMsg) F(js_GetLastMsg) \
    F(js_Publish) F(js_SubscribeSync)
/* clang-format on */

extern struct lt_nats_functions {
    LT_NATS_FUNCTIONS(LT_FUNCTION_POINTER)
} lt_nats;

#endif
