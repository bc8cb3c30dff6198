#include "services/openapi/openapi.h"

#include "base/form.h"
#include "base/json.h"
#include "services/openapi/schemas.h"
#include "services/service.h"
#include "workflow/task.h"

struct writing {
    struct lt_arena *arena;
    struct lt_schemas schemas;
    struct lt_value *paths;
    struct lt_value *tags;
    const struct lt_type *fault_reply;
    const struct lt_type *job;
    bool has_logins;
};

static struct lt_value *add_record(struct lt_arena *arena, struct lt_value *parent, const char *name)
{
    struct lt_value *record = lt_record_new(arena);
    lt_record_add(arena, parent, name, record);
    return record;
}

static struct lt_value *list_of(struct lt_arena *arena, const struct lt_value *item)
{
    struct lt_value *list = lt_list_new(arena);
    lt_list_add(arena, list, item);
    return list;
}

static void make_own_types(struct writing *writing)
{
    struct lt_arena *arena = writing->arena;
    const struct lt_type *string = lt_type_builtin(LT_TYPE_STRING);
    const struct lt_type *anything = lt_type_optional(arena, lt_type_builtin(LT_TYPE_ANY));
    struct lt_type *fault = lt_type_record_new(arena);
    fault->name = "lather.Fault";
    lt_type_set_field(arena, fault, "code", string);
    lt_type_set_field(arena, fault, "reason", string);
    lt_type_set_field(arena, fault, "job", lt_type_optional(arena, string));
    lt_type_set_field(arena, fault, "detail", anything);
    struct lt_type *reply = lt_type_record_new(arena);
    reply->name = "lather.FaultReply";
    lt_type_set_field(arena, reply, "fault", fault);
    struct lt_type *job = lt_type_record_new(arena);
    job->name = "lather.Job";
    lt_type_set_field(arena, job, "id", string);
    lt_type_set_field(arena, job, "task", string);
    lt_type_set_field(arena, job, "state", string)->description = "queued, running, done, failed or cancelled";
    lt_type_set_field(arena, job, "outputs", anything);
    lt_type_set_field(arena, job, "fault", lt_type_optional(arena, fault));
    writing->fault_reply = reply;
    writing->job = job;
}

static void add_content(struct lt_arena *arena, struct lt_value *parent, const struct lt_value *schema)
{
    lt_record_add(arena, add_record(arena, add_record(arena, parent, "content"), "application/json"), "schema", schema);
}

/* `schema` is NULL for no body. */
static void add_response(struct lt_arena *arena, struct lt_value *responses, const char *status,
                         const char *description, const struct lt_value *schema)
{
    struct lt_value *response = add_record(arena, responses, status);
    lt_record_add_string(arena, response, "description", description);
    if (schema)
        add_content(arena, response, schema);
}

static void add_request(struct lt_arena *arena, struct lt_value *operation, const struct lt_value *schema)
{
    struct lt_value *body = add_record(arena, operation, "requestBody");
    lt_record_add(arena, body, "required", lt_value_boolean(true));
    add_content(arena, body, schema);
}

static struct lt_value *add_parameter(struct lt_arena *arena, struct lt_value *parameters, const char *place,
                                      const char *name, const char *description)
{
    struct lt_value *parameter = lt_record_new(arena);
    lt_record_add_string(arena, parameter, "name", name);
    lt_record_add_string(arena, parameter, "in", place);
    lt_record_add_string(arena, parameter, "description", description);
    lt_record_add(arena, parameter, "schema", lt_schema_new(arena, "string"));
    lt_list_add(arena, parameters, parameter);
    return parameter;
}

static void add_security(struct writing *writing, struct lt_value *operation, const struct lt_policy *policy)
{
    struct lt_arena *arena = writing->arena;
    if (!policy || !(policy->requirements & LT_REQUIRE_USERNAME))
        return;
    struct lt_value *basic = lt_record_new(arena);
    struct lt_value *bearer = lt_record_new(arena);
    lt_record_add(arena, basic, "basic", &lt_empty_list);
    lt_record_add(arena, bearer, "bearer", &lt_empty_list);
    struct lt_value *choices = list_of(arena, basic);
    lt_list_add(arena, choices, bearer);
    lt_record_add(arena, operation, "security", choices);
    writing->has_logins = true;
}

struct heading {
    const char *tag;
    const char *name;
    const char *description; /* or NULL */
    const struct lt_policy *policy;
};

/* Returns the operation, and sets `*responses` to its own. */
static struct lt_value *add_operation(struct writing *writing, struct lt_value *path, const char *method,
                                      struct heading heading, struct lt_value **responses)
{
    struct lt_arena *arena = writing->arena;
    struct lt_value *operation = add_record(arena, path, method);
    lt_record_add_string(arena, operation, "operationId", lt_arena_format(arena, "%s.%s", heading.tag, heading.name));
    lt_record_add(arena, operation, "tags", list_of(arena, lt_value_string(arena, heading.tag)));
    lt_record_add_string(arena, operation, "description", heading.description);
    add_security(writing, operation, heading.policy);
    *responses = add_record(arena, operation, "responses");
    if (heading.policy && heading.policy->requirements & ~(unsigned)LT_REQUIRE_USERNAME)
        add_response(arena, *responses, "403", "Always: the policy demands WS-Security, so only SOAP is served.",
                     lt_schema_of_type(&writing->schemas, writing->fault_reply));
    return operation;
}

static void add_outcomes_of_task(struct writing *writing, const struct lt_task *task, struct lt_value *responses)
{
    struct lt_arena *arena = writing->arena;
    struct lt_schemas *schemas = &writing->schemas;
    if (!task->is_one_way)
        add_response(arena, responses, "200", "The task's outputs.", lt_schema_of_type(schemas, task->outputs));
    add_response(arena, responses, "202", "The job was accepted.", lt_schema_of_type(schemas, writing->job));
    add_response(arena, responses, "default", "A fault.", lt_schema_of_type(schemas, writing->fault_reply));
}

/* A URL gives a record or a list of records as JSON. */
static const struct lt_value *query_of(struct writing *writing, const struct lt_type *inputs)
{
    struct lt_arena *arena = writing->arena;
    struct lt_value *parameters = lt_list_new(arena);
    for (size_t i = 0; i < inputs->field_count; i++) {
        const struct lt_field *field = &inputs->fields[i];
        const struct lt_type *type = lt_type_required(field->type);
        const struct lt_type *item = type->kind == LT_TYPE_LIST ? lt_type_required(type->item) : type;
        struct lt_value *parameter = add_parameter(arena, parameters, "query", field->name, field->description);
        const struct lt_value *schema = lt_schema_of_type(&writing->schemas, type);
        bool is_json = item->kind == LT_TYPE_RECORD || item->kind == LT_TYPE_LIST;
        lt_record_add(arena, parameter, "required", lt_value_boolean(lt_field_is_required(field)));
        lt_record_set(arena, parameter, "schema", is_json ? NULL : schema);
        if (is_json)
            add_content(arena, parameter, schema);
    }
    return parameters;
}

static void add_task(struct writing *writing, const struct lt_task *task, const struct lt_policy *policy)
{
    struct lt_arena *arena = writing->arena;
    struct lt_value *path = add_record(arena, writing->paths, lt_arena_format(arena, "/tasks/%s", task->name));
    struct heading heading = {"tasks", task->name, task->description, policy};
    struct lt_value *responses;
    struct lt_value *operation = add_operation(writing, path, "post", heading, &responses);
    struct lt_value *parameters = lt_list_new(arena);
    add_parameter(arena, parameters, "header", "Idempotency-Key", "A repeat with the same key gets the first job.");
    add_parameter(arena, parameters, "header", "Prefer", "With respond-async, the answer is 202 and the job.");
    lt_record_add(arena, operation, "parameters", parameters);
    add_request(arena, operation, lt_schema_of_type(&writing->schemas, task->inputs));
    add_outcomes_of_task(writing, task, responses);
    if (!task->allows_get)
        return;
    heading.name = lt_arena_format(arena, "%s.get", task->name);
    operation = add_operation(writing, path, "get", heading, &responses);
    lt_record_add(arena, operation, "parameters", query_of(writing, task->inputs));
    add_outcomes_of_task(writing, task, responses);
}

static void add_jobs(struct writing *writing, const struct lt_policy *policy)
{
    struct lt_arena *arena = writing->arena;
    struct lt_value *responses;
    struct lt_value *operation = add_operation(writing, add_record(arena, writing->paths, "/jobs/{id}"), "get",
                                               (struct heading){"jobs", "get", NULL, policy}, &responses);
    struct lt_value *parameters = lt_list_new(arena);
    lt_record_add(arena, add_parameter(arena, parameters, "path", "id", NULL), "required", lt_value_boolean(true));
    add_parameter(arena, parameters, "query", "wait", "How long to wait for the job's end, such as 30s.");
    lt_record_add(arena, operation, "parameters", parameters);
    add_response(arena, responses, "200", "The job.", lt_schema_of_type(&writing->schemas, writing->job));
    add_response(arena, responses, "default", "A fault.", lt_schema_of_type(&writing->schemas, writing->fault_reply));
}

/* Any other fault may come too, so the declared ones are choices beside the plain form. */
static const struct lt_value *faults_of(struct writing *writing, const struct lt_contract_operation *operation)
{
    struct lt_arena *arena = writing->arena;
    const struct lt_value *plain = lt_schema_of_type(&writing->schemas, writing->fault_reply);
    if (!operation->fault_count)
        return plain;
    struct lt_value *choices = lt_list_new(arena);
    for (size_t i = 0; i < operation->fault_count; i++) {
        const struct lt_declared_fault *declared = &operation->declared_faults[i];
        struct lt_value *fields = lt_record_new(arena);
        lt_record_add_string(arena, add_record(arena, fields, "code"), "const", declared->name);
        lt_record_add(arena, fields, "reason", lt_schema_new(arena, "string"));
        lt_record_add(arena, fields, "detail", lt_schema_of_element(&writing->schemas, declared->element));
        struct lt_value *reply = lt_record_new(arena);
        lt_record_add(arena, reply, "fault", lt_schema_object(arena, fields, &lt_empty_list));
        lt_list_add(arena, choices, lt_schema_object(arena, reply, list_of(arena, lt_value_string(arena, "fault"))));
    }
    lt_list_add(arena, choices, plain);
    struct lt_value *schema = lt_record_new(arena);
    lt_record_add(arena, schema, "anyOf", choices);
    return schema;
}

static void add_service_operation(struct writing *writing, const struct lt_service *service,
                                  const struct lt_contract_operation *served)
{
    struct lt_arena *arena = writing->arena;
    struct lt_buffer name = {0};
    lt_buffer_format(&name, "/%s/", service->name);
    lt_percent_encode(&name, lt_text_of(served->name));
    struct lt_value *path = add_record(arena, writing->paths, lt_buffer_finish(&name, arena).data);
    struct lt_value *responses;
    struct lt_value *operation = add_operation(
        writing, path, "post", (struct heading){service->name, served->name, served->description, service->json_policy},
        &responses);
    add_request(arena, operation, lt_schema_of_message(&writing->schemas, &served->request));
    if (served->is_one_way)
        add_response(arena, responses, "202", "The message was accepted.", NULL);
    else
        add_response(arena, responses, "200", "The reply.", lt_schema_of_message(&writing->schemas, &served->reply));
    add_response(arena, responses, "default", "A fault.", faults_of(writing, served));
}

static void add_service(struct writing *writing, const struct lt_service *service)
{
    struct lt_arena *arena = writing->arena;
    const struct lt_contract *contract = service->contract;
    struct lt_value *tag = lt_record_new(arena);
    lt_record_add_string(arena, tag, "name", service->name);
    lt_record_add_string(arena, tag, "description", service->description);
    lt_list_add(arena, writing->tags, tag);
    writing->schemas.prefix = lt_arena_format(arena, "%s.", service->name);
    for (size_t i = 0; i < contract->operation_count; i++) {
        const struct lt_contract_operation *operation = &contract->operations[i];
        if (lt_service_backend(service, operation) &&
            lt_contract_find(contract, operation->name, NULL, &(struct lt_error){arena}) == operation)
            add_service_operation(writing, service, operation);
    }
}

static void add_components(struct writing *writing, struct lt_value *document)
{
    static const char *const logins[] = {"basic", "bearer"};
    struct lt_arena *arena = writing->arena;
    struct lt_value *components = add_record(arena, document, "components");
    lt_record_add(arena, components, "schemas", lt_schemas_finish(&writing->schemas));
    struct lt_value *schemes = writing->has_logins ? add_record(arena, components, "securitySchemes") : NULL;
    for (size_t i = 0; schemes && i < LT_COUNT(logins); i++) {
        struct lt_value *scheme = add_record(arena, schemes, logins[i]);
        lt_record_add_string(arena, scheme, "type", "http");
        lt_record_add_string(arena, scheme, "scheme", logins[i]);
    }
}

void lt_openapi_write(struct lt_buffer *out, const struct lt_openapi_subject *subject)
{
    const struct lt_app *app = subject->app;
    struct lt_arena *arena = lt_arena_new();
    struct lt_value *document = lt_record_new(arena);
    lt_record_add_string(arena, document, "openapi", "3.1.0");
    struct lt_value *info = add_record(arena, document, "info");
    lt_record_add_string(arena, info, "title", app->name);
    lt_record_add_string(arena, info, "description", app->description);
    lt_record_add_string(arena, info, "version", app->version);
    struct lt_value *server = lt_record_new(arena);
    lt_record_add_string(arena, server, "url", subject->root);
    lt_record_add(arena, document, "servers", list_of(arena, server));

    struct writing writing = {
        arena, {arena, lt_names_new(arena), ""}, add_record(arena, document, "paths"), lt_list_new(arena)};
    lt_record_add(arena, document, "tags", writing.tags);
    make_own_types(&writing);
    /* It gets its name here, where no service's prefix applies. */
    lt_schema_of_type(&writing.schemas, writing.fault_reply);
    for (size_t i = 0; i < app->task_count; i++)
        add_task(&writing, app->tasks[i], subject->of_tasks);
    if (app->task_count)
        add_jobs(&writing, subject->of_jobs);
    for (size_t i = 0; i < app->service_count; i++)
        add_service(&writing, app->services[i]);
    add_components(&writing, document);
    lt_json_write(out, document);
    lt_buffer_add_byte(out, '\n');
    lt_arena_free(arena);
}
