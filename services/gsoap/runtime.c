#include "services/gsoap/runtime.h"

#include <dlfcn.h>
#include <http_parser.h>
#include <pthread.h>
#include <stdlib.h>
#include <stdsoap2.h>

#include "base/quantity.h"

#define SPELT(name) #name
#define NAME_OF(name) SPELT(name)

enum {
    DECIMAL = 10
};

struct lt_gsoap_runtime {
    struct lt_gsoap_runtime *next;
    struct soap *(*make)(soap_mode, soap_mode);
    int (*serve)(struct soap *);
    void (*destroy)(struct soap *, void *);
    void (*end)(struct soap *);
    void (*free)(struct soap *);
    int (*set_up)(struct soap *); /* or NULL */
    char name[];
};

/* The hooks that ours replace. An operation may call another service with a copy of its context, which then has ours.
 */
struct hooks {
    size_t (*receive)(struct soap *, char *, size_t);
    int (*send)(struct soap *, const char *, size_t);
    int (*send_field)(struct soap *, const char *, const char *);
};

struct serving {
    struct soap *soap;
    struct lt_gsoap_call *call;
    struct lt_text unread[2];
};

/* The context's `user` is the service's own. */
static _Thread_local struct serving serving;

/* A context's `data` is for its plugins, and none has the last. */
static struct hooks **hooks_of(struct soap *soap)
{
    return (struct hooks **)&soap->data[LT_COUNT(soap->data) - 1];
}

static bool is_served(const struct soap *soap)
{
    return soap == serving.soap && !soap_valid_socket(soap->socket);
}

static size_t supply_request(struct soap *soap, char *bytes, size_t room)
{
    if (!is_served(soap))
        return (*hooks_of(soap))->receive(soap, bytes, room);
    struct lt_text *unread = &serving.unread[!serving.unread[0].size];
    size_t size = unread->size < room ? unread->size : room;
    memcpy(bytes, unread->data, size);
    *unread = lt_text_from(*unread, size);
    return size;
}

static int collect_body(struct soap *soap, const char *bytes, size_t size)
{
    if (!is_served(soap))
        return (*hooks_of(soap))->send(soap, bytes, size);
    struct lt_gsoap_call *call = serving.call;
    if ((int64_t)(call->reply.body.size + size) > call->longest_reply)
        lt_error_set(&call->error, LT_INVALID_OUTPUT, "the service's reply is larger than limits.envelope, %s",
                     lt_size_text(call->arena, call->longest_reply));
    if (call->error.kind)
        return SOAP_EOF;
    lt_buffer_add(&call->reply.body, bytes, size);
    return SOAP_OK;
}

/* The status comes as CGI's field, or as a line of HTTP with no value. A fault may follow a reply that broke off. */
static int collect_field(struct soap *soap, const char *name, const char *value)
{
    if (!is_served(soap))
        return (*hooks_of(soap))->send_field(soap, name, value);
    struct lt_gsoap_call *call = serving.call;
    const char *status = lt_same(name, "Status") ? value : name && !value ? strchr(name, ' ') : NULL;
    if (status) {
        lt_buffer_free(&call->reply.body);
        call->reply = (struct lt_wire){.status = (int)strtol(status, NULL, DECIMAL)};
    } else if (name && value) {
        lt_wire_add(call->arena, &call->reply, lt_arena_string(call->arena, name), lt_arena_string(call->arena, value));
    }
    return SOAP_OK;
}

void lt_gsoap_serve(const struct lt_gsoap_runtime *runtime, struct soap *soap, struct lt_gsoap_call *call)
{
    serving = (struct serving){soap, call, {lt_buffer_text(&call->head), lt_buffer_text(&call->body)}};
    int result = runtime->serve(soap);
    runtime->destroy(soap, NULL);
    runtime->end(soap);
    serving = (struct serving){0};
    if (call->reply.status || call->error.kind)
        return;
    /* A one-way operation need not answer. */
    if (result == SOAP_OK || result == SOAP_STOP)
        call->reply.status = HTTP_STATUS_ACCEPTED;
    else
        lt_error_set(&call->error, LT_COMPONENT_FAILED, "%s gave no answer, and gSOAP's error %d", runtime->name,
                     result);
}

/* A few of gSOAP's compile-time options move the context's members. These lie at both ends of those that we use. */
static bool has_our_layout(const struct soap *soap)
{
    return soap->maxlevel && soap->recvfd == STDIN_FILENO && soap->sendfd == STDOUT_FILENO &&
           soap->socket == SOAP_INVALID_SOCKET && soap->master == SOAP_INVALID_SOCKET;
}

struct soap *lt_gsoap_context_new(struct lt_gsoap_runtime *runtime, struct lt_error *error)
{
    struct soap *soap = lt_allocated(runtime->make(SOAP_C_UTFSTRING, SOAP_C_UTFSTRING));
    if (!has_our_layout(soap)) {
        runtime->free(soap);
        lt_error_set(error, LT_COMPONENT_FAILED,
                     "the gSOAP in %s was compiled with options that change struct soap; link it with the system's",
                     runtime->name);
        return NULL;
    }
    struct hooks *hooks = *hooks_of(soap) = lt_allocate(sizeof *hooks);
    *hooks = (struct hooks){soap->frecv, soap->fsend, soap->fposthdr};
    soap->frecv = supply_request;
    soap->fsend = collect_body;
    soap->fposthdr = collect_field;
    int result = runtime->set_up ? runtime->set_up(soap) : SOAP_OK;
    if (result != SOAP_OK) {
        runtime->free(soap);
        free(hooks);
        lt_error_set(error, LT_COMPONENT_FAILED, "lather_gsoap_setup() of %s returned %d", runtime->name, result);
        return NULL;
    }
    /* How bytes travel is the container's business. */
    soap_clr_mode(soap, SOAP_IO | SOAP_IO_UDP | SOAP_IO_KEEPALIVE | SOAP_ENC_ZLIB | SOAP_ENC_PLAIN);
    return soap;
}

/* A shared libgsoap calls the generated functions of whichever object loaded it first. */
static bool enrol(struct lt_gsoap_runtime *runtime, struct lt_error *error)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct lt_gsoap_runtime *all;
    pthread_mutex_lock(&lock);
    const struct lt_gsoap_runtime *other = all;
    while (other && (other->make != runtime->make || other->serve == runtime->serve))
        other = other->next;
    if (!other) {
        runtime->next = all;
        all = runtime;
    }
    pthread_mutex_unlock(&lock);
    return !other ||
           lt_fail(error, LT_COMPONENT_FAILED,
                   "%s would share one libgsoap with %s; link it with libgsoap.a, as lather's CMake helper does",
                   runtime->name, other->name);
}

static bool find_functions(void *handle, struct lt_gsoap_runtime *runtime, struct lt_error *error)
{
    runtime->serve = (int (*)(struct soap *))dlsym(handle, "soap_serve");
    runtime->make = (struct soap * (*)(soap_mode, soap_mode)) dlsym(handle, NAME_OF(soap_versioning(soap_new)));
    runtime->destroy = (void (*)(struct soap *, void *))dlsym(handle, "soap_delete");
    runtime->end = (void (*)(struct soap *))dlsym(handle, "soap_end");
    runtime->free = (void (*)(struct soap *))dlsym(handle, "soap_free");
    runtime->set_up = (int (*)(struct soap *))dlsym(handle, "lather_gsoap_setup");
    if (!runtime->serve)
        return lt_fail(error, LT_COMPONENT_FAILED, "%s exports no soap_serve(): build it with soapcpp2's server code",
                       runtime->name);
    return (runtime->make && runtime->destroy && runtime->end && runtime->free) ||
           lt_fail(error, LT_COMPONENT_FAILED,
                   "%s exports no runtime of gSOAP %d, the version that lather was built with", runtime->name,
                   GSOAP_VERSION);
}

struct lt_gsoap_runtime *lt_gsoap_runtime_load(const char *path, const char *name, struct lt_error *error)
{
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!handle) {
        lt_error_set(error, LT_COMPONENT_FAILED, "cannot load %s", name);
        error->cause = lt_arena_string(error->arena, dlerror());
        return NULL;
    }
    struct lt_gsoap_runtime *runtime = lt_allocate(sizeof *runtime + strlen(name) + 1);
    memcpy(runtime->name, name, strlen(name) + 1);
    if (find_functions(handle, runtime, error) && enrol(runtime, error))
        return runtime;
    dlclose(handle);
    free(runtime);
    return NULL;
}
