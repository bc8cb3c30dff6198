#include "console/data.h"
#include "console/resources.h"

static const struct lt_stub_operation operations[] = {
    LT_REPEATABLE_OPERATION(management, ListQueues, lt_manage_list_queues),
    LT_REPEATABLE_OPERATION(management, GetFigures, lt_manage_get_figures),
    LT_STUB_OPERATION(management, PauseQueue, lt_manage_pause_queue),
    LT_STUB_OPERATION(management, ResumeQueue, lt_manage_resume_queue),
    LT_REPEATABLE_OPERATION(management, ListComponents, lt_manage_list_components),
    LT_REPEATABLE_OPERATION(management, GetComponent, lt_manage_get_component),
    LT_STUB_OPERATION(management, StopComponent, lt_manage_stop_component),
    LT_STUB_OPERATION(management, StartComponent, lt_manage_start_component),
    LT_STUB_OPERATION(management, PutComponent, lt_manage_put_component),
    LT_REPEATABLE_OPERATION(management, ListUsers, lt_manage_list_users),
    LT_REPEATABLE_OPERATION(management, GetUser, lt_manage_get_user),
    LT_STUB_OPERATION(management, CreateUser, lt_manage_create_user),
    LT_STUB_OPERATION(management, PutUser, lt_manage_put_user),
    LT_STUB_OPERATION(management, DeleteUser, lt_manage_delete_user),
    LT_REPEATABLE_OPERATION(management, ListGroups, lt_manage_list_groups),
    LT_REPEATABLE_OPERATION(management, ListRights, lt_manage_list_rights),
    LT_REPEATABLE_OPERATION(management, ListServices, lt_manage_list_services),
    LT_REPEATABLE_OPERATION(management, ListOperations, lt_manage_list_operations),
    LT_REPEATABLE_OPERATION(management, GetOperation, lt_manage_get_operation),
    LT_REPEATABLE_OPERATION(management, WriteEnvelope, lt_manage_write_envelope),
    LT_STUB_OPERATION(management, TryOperation, lt_manage_try_operation),
    LT_REPEATABLE_OPERATION(management, ListSpaces, lt_manage_list_spaces),
    LT_REPEATABLE_OPERATION(management, GetSpace, lt_manage_get_space),
    LT_REPEATABLE_OPERATION(management, ListTuples, lt_manage_list_tuples),
    LT_REPEATABLE_OPERATION(management, GetTuple, lt_manage_get_tuple),
    LT_STUB_OPERATION(management, CreateTuple, lt_manage_create_tuple),
    LT_STUB_OPERATION(management, DeleteTuple, lt_manage_delete_tuple),
    LT_REPEATABLE_OPERATION(management, ListTopics, lt_manage_list_topics),
    LT_REPEATABLE_OPERATION(management, GetTopic, lt_manage_get_topic),
    LT_REPEATABLE_OPERATION(management, ListEvents, lt_manage_list_events),
    LT_REPEATABLE_OPERATION(management, GetEvent, lt_manage_get_event),
    LT_STUB_OPERATION(management, PublishEvent, lt_manage_publish_event),
    LT_REPEATABLE_OPERATION(management, ListSubscriptions, lt_manage_list_subscriptions),
    LT_REPEATABLE_OPERATION(management, GetSubscription, lt_manage_get_subscription),
    LT_STUB_OPERATION(management, PauseSubscription, lt_manage_pause_subscription),
    LT_STUB_OPERATION(management, ResumeSubscription, lt_manage_resume_subscription),
    LT_STUB_OPERATION(management, ReplaySubscription, lt_manage_replay_subscription),
    LT_STUB_OPERATION(management, DeleteSubscription, lt_manage_delete_subscription),
    LT_REPEATABLE_OPERATION(management, ListContexts, lt_manage_list_contexts),
    LT_REPEATABLE_OPERATION(management, GetContext, lt_manage_get_context),
    LT_STUB_OPERATION(management, DeleteContext, lt_manage_delete_context),
    LT_REPEATABLE_OPERATION(management, ListStreams, lt_manage_list_streams),
    LT_REPEATABLE_OPERATION(management, GetStream, lt_manage_get_stream),
    LT_STUB_OPERATION(management, DeleteStream, lt_manage_delete_stream),
    LT_REPEATABLE_OPERATION(management, ListWorkers, lt_manage_list_workers),
    LT_REPEATABLE_OPERATION(management, GetWorker, lt_manage_get_worker),
    LT_REPEATABLE_OPERATION(management, ListLinks, lt_manage_list_links),
    LT_REPEATABLE_OPERATION(management, GetLink, lt_manage_get_link),
    LT_REPEATABLE_OPERATION(management, GetSequence, lt_manage_get_sequence),
    LT_REPEATABLE_OPERATION(management, ListSequences, lt_manage_list_sequences),
    LT_REPEATABLE_OPERATION(management, ListJobs, lt_manage_list_jobs),
    LT_REPEATABLE_OPERATION(management, GetJob, lt_manage_get_job),
    LT_REPEATABLE_OPERATION(management, TraceJob, lt_manage_trace_job),
    LT_STUB_OPERATION(management, CancelJob, lt_manage_cancel_job),
    LT_REPEATABLE_OPERATION(management, InsertJob, lt_manage_insert_job),
    LT_STUB_OPERATION(management, DeleteJob, lt_manage_delete_job),
    LT_STUB_OPERATION(management, DeleteJobs, lt_manage_delete_jobs),
    LT_REPEATABLE_OPERATION(management, ListDeadLetters, lt_manage_list_dead_letters),
    LT_STUB_OPERATION(management, RetryJob, lt_manage_retry_job),
    LT_REPEATABLE_OPERATION(management, PutPiece, lt_manage_put_piece),
    LT_STUB_OPERATION(management, Deploy, lt_manage_deploy),
    LT_REPEATABLE_OPERATION(management, ListTasks, lt_manage_list_tasks),
    LT_REPEATABLE_OPERATION(management, GetChart, lt_manage_get_chart),
    LT_REPEATABLE_OPERATION(management, GetFile, lt_manage_get_file),
    LT_REPEATABLE_OPERATION(management, CheckDraft, lt_manage_check_draft),
    LT_STUB_OPERATION(management, TestDraft, lt_manage_test_draft),
    LT_STUB_OPERATION(management, DeployDraft, lt_manage_deploy_draft),
    LT_STUB_OPERATION(management, RollBack, lt_manage_roll_back),
    LT_REPEATABLE_OPERATION(management, ListVersions, lt_manage_list_versions),
    LT_REPEATABLE_OPERATION(management, ListFlows, lt_manage_flows),
    LT_REPEATABLE_OPERATION(management, GetFlow, lt_manage_flows),
    LT_STUB_OPERATION(management, CreateFlow, lt_manage_flows),
    LT_STUB_OPERATION(management, CheckFlow, lt_manage_flows),
    LT_STUB_OPERATION(management, PutFlow, lt_manage_flows),
    LT_STUB_OPERATION(management, StartFlow, lt_manage_flows),
    LT_STUB_OPERATION(management, PauseFlow, lt_manage_flows),
    LT_STUB_OPERATION(management, StopFlow, lt_manage_flows),
    LT_STUB_OPERATION(management, DeleteFlow, lt_manage_flows),
    LT_REPEATABLE_OPERATION(management, ListNodes, lt_manage_list_nodes),
    LT_STUB_OPERATION(management, DrainNode, lt_manage_drain_node),
    LT_STUB_OPERATION(management, ResumeNode, lt_manage_resume_node),
};

static bool permits(const struct lt_stub_call *call)
{
    enum lt_move (*serve)(struct lt_stub_call *, const void *) = call->operation->serve;
    const struct lt_caller *caller = &call->exchange->caller;
    /* These ask for the right to modify their task, or the app. */
    if (serve == lt_manage_pause_queue || serve == lt_manage_resume_queue || serve == lt_manage_put_piece ||
        serve == lt_manage_deploy || serve == lt_manage_roll_back)
        return true;
    if (serve == lt_manage_get_file || serve == lt_manage_check_draft || serve == lt_manage_test_draft ||
        serve == lt_manage_deploy_draft)
        return true;
    /* Whoever deploys also designs tasks and steers flows, and must see what came of it. */
    bool is_for_deployers = serve == lt_manage_list_tasks || serve == lt_manage_get_chart || serve == lt_manage_flows ||
                            serve == lt_manage_list_versions || serve == lt_manage_list_nodes ||
                            serve == lt_manage_list_workers;
    return (is_for_deployers && caller->rights && lt_may_deploy(call)) || lt_permit_managing(call->exchange);
}

const struct lt_endpoint *lt_management_endpoint(struct lt_arena *arena, struct lt_management *management)
{
    static const struct lt_stub_service table = {lt_wsdl_management, operations, LT_COUNT(operations),
                                                 .permits = permits};
    return lt_stub_endpoint(arena, &table, management, management->service.environment->limits);
}
