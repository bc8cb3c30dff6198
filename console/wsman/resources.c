#include "console/wsman/resources.h"

const struct lt_wsman_resource lt_wsman_resources[] = {
    {"Component", "name", "ListComponents", "GetComponent",
     .changes = {{"PutComponent", "instances"},
                 {"StopComponent", "state", "stopped"},
                 {"StartComponent", "state", "started"}}},
    {"Context", "id", "ListContexts", "GetContext", .remove = "DeleteContext"},
    {"Flow", "name", "ListFlows", "GetFlow", "CreateFlow", "DeleteFlow",
     .changes = {{"StartFlow", "state", "running"},
                 {"PauseFlow", "state", "paused"},
                 {"StopFlow", "state", "stopped"}}},
    {"Job", "id", "ListJobs", "GetJob", "InsertJob", "DeleteJob",
     .changes = {{"CancelJob", "state", "cancelled"}, {"RetryJob", "state", "queued"}}},
    {"Link", "id", "ListLinks", "GetLink"},
    {"Node", "name", "ListNodes", .changes = {{"DrainNode", "state", "draining"}, {"ResumeNode", "state", "serving"}}},
    {"Queue", "task", "ListQueues", .changes = {{"PauseQueue", "paused", "true"}, {"ResumeQueue", "paused", "false"}}},
    {"Sequence", "id", "ListSequences", "GetSequence"},
    {"Space", "name", "ListSpaces", "GetSpace"},
    {"Stream", "id", "ListStreams", "GetStream", .remove = "DeleteStream"},
    {"Subscription", "id", "ListSubscriptions", "GetSubscription", .remove = "DeleteSubscription",
     .changes = {{"PauseSubscription", "state", "paused"}, {"ResumeSubscription", "state", "active"}}},
    {"Topic", "name", "ListTopics", "GetTopic"},
    {"Tuple", "id", "ListTuples", "GetTuple", "CreateTuple", "DeleteTuple"},
    {"User", "name", "ListUsers", "GetUser", "CreateUser", "DeleteUser", .changes = {{"PutUser"}}},
    {"Worker", "name", "ListWorkers", "GetWorker"},
};

const size_t lt_wsman_resource_count = LT_COUNT(lt_wsman_resources);

const char *const lt_verbs[] = {[LT_GET] = "Get", [LT_PUT] = "Put", [LT_CREATE] = "Create", [LT_DELETE] = "Delete"};

bool lt_wsman_takes(const struct lt_wsman_resource *resource, enum lt_verb verb)
{
    const char *operations[] = {[LT_GET] = resource->list,
                                [LT_PUT] = resource->changes[0].operation,
                                [LT_CREATE] = resource->create,
                                [LT_DELETE] = resource->remove};
    return operations[verb] != NULL;
}
