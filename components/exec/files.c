/* `files: true`: a program gets its bytes as files in a folder of the call's own, and gives the paths of those that it
 * has written. All that touches them runs on the pool. */
#include <sys/stat.h>

#include "base/file.h"
#include "base/scalar.h"
#include "components/exec/exec.h"
#include "io/spool.h"

struct lt_call_files {
    struct lt_work work;
    struct lt_call *call;
    void (*start)(struct lt_call *call);
    const char *folder;
    const struct lt_value *inputs; /* with paths for bytes */
    size_t count;
    int64_t room; /* for outputs in memory, as base64 */
    bool is_on_pool;
};

/* A name of its own lets the program move or remove a blob's file. */
static const struct lt_value *lay_out(void *self, const struct lt_value *bytes, const struct lt_path *place)
{
    (void)place;
    struct lt_call_files *files = self;
    struct lt_call *call = files->call;
    const char *path = lt_arena_format(call->arena, "%s/input-%zu", files->folder, ++files->count);
    bool is_there = bytes->kind == LT_BYTES ? lt_file_create(path, bytes->text, &call->error)
                                            : lt_spool_lay_out(bytes->text, path, &call->error);
    return is_there ? lt_value_string(call->arena, path) : NULL;
}

static void prepare(struct lt_work *work)
{
    struct lt_call_files *files = LT_CONTAINER(work, struct lt_call_files, work);
    struct lt_call *call = files->call;
    files->folder = lt_spool_make_folder(&call->error);
    if (files->folder)
        files->inputs = lt_value_replace_bytes(call->arena, call->inputs, lay_out, files);
}

static void prepared(struct lt_work *work)
{
    struct lt_call_files *files = LT_CONTAINER(work, struct lt_call_files, work);
    struct lt_call *call = files->call;
    files->is_on_pool = false;
    if (files->inputs && !lt_call_is_cancelled(call)) {
        files->start(call);
        return;
    }
    if (files->inputs)
        lt_fail_cancelled(&call->error);
    call->effect = LT_NOT_SENT;
    lt_exec_finish(call);
}

void lt_exec_start_with_files(struct lt_call *call, void (*start)(struct lt_call *call))
{
    call->files = LT_NEW(call->arena, struct lt_call_files);
    *call->files = (struct lt_call_files){
        {prepare, prepared, call->host->loop}, call, start, .room = lt_call_limits(call)->envelope, .is_on_pool = true};
    lt_pool_submit(call->host->pool, &call->files->work);
}

bool lt_exec_is_at_files(const struct lt_call *call)
{
    return call->files && call->files->is_on_pool;
}

const char *lt_exec_folder(const struct lt_call *call)
{
    return call->files ? call->files->folder : NULL;
}

const struct lt_value *lt_exec_inputs(const struct lt_call *call)
{
    return call->files ? call->files->inputs : call->inputs;
}

static const struct lt_value *take_file(struct lt_call *call, const char *given)
{
    const char *path = lt_path_join(call->arena, call->method->component->folder, given);
    int64_t most = lt_call_limits(call)->attachment;
    struct stat status;
    struct lt_text content;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) {
        lt_error_set(&call->error, LT_INVALID_OUTPUT, "expected the path of a file, found %s",
                     lt_quote(call->arena, lt_text_of(given)));
        return NULL;
    }
    int64_t size = lt_base64_size(status.st_size);
    bool fits = size <= call->files->room && status.st_size <= most;
    if (!fits && lt_spool_is_open())
        return lt_spool_copy(path, most, &call->error);
    if (!fits) {
        lt_error_set(&call->error, LT_INVALID_OUTPUT,
                     "the file is past limits.envelope as base64, or limits.attachment, which a worker cannot send");
        return NULL;
    }
    call->files->room -= size;
    return lt_file_read(call->arena, path, status.st_size, &content, &call->error)
               ? lt_value_text(call->arena, LT_BYTES, content)
               : NULL;
}

/* What does not fit the type is left for the gate to refuse. NULL on failure. */
static const struct lt_value *take_files(struct lt_call *call, const struct lt_type *type, const struct lt_value *value,
                                         const struct lt_path *path)
{
    type = lt_type_required(type);
    if (type->kind == LT_TYPE_BYTES && value->kind == LT_STRING) {
        value = take_file(call, value->text.data);
        if (!value)
            lt_error_locate(&call->error, "%s", lt_path_text(call->arena, path));
        return value;
    }
    /* The tree was parsed for this call, and nobody else has seen it. */
    for (size_t i = 0; type->kind == LT_TYPE_LIST && value->kind == LT_LIST && i < value->list.count; i++) {
        const struct lt_value **item = &value->list.items[i];
        const struct lt_value *taken = take_files(call, type->item, *item, &(struct lt_path){path, .index = i});
        if (!taken)
            return NULL;
        *item = taken;
    }
    for (size_t i = 0; type->kind == LT_TYPE_RECORD && value->kind == LT_RECORD && i < value->record.count; i++) {
        struct lt_member *member = &value->record.members[i];
        const struct lt_field *field = lt_type_field(type, member->name);
        const struct lt_value *taken =
            field ? take_files(call, field->type, member->value, &(struct lt_path){path, member->name}) : member->value;
        if (!taken)
            return NULL;
        member->value = taken;
    }
    return value;
}

void lt_exec_gather_files(struct lt_call *call)
{
    if (!call->files || !call->files->folder)
        return;
    if (!call->error.kind && call->outputs && !take_files(call, call->method->outputs, call->outputs, NULL)) {
        call->error.kind = call->error.kind == LT_INVALID_OUTPUT ? LT_INVALID_OUTPUT : LT_COMPONENT_FAILED;
        call->outputs = NULL;
    }
    lt_spool_remove_folder(call->files->folder);
}

void lt_exec_finish(struct lt_call *call)
{
    if (!call->files) {
        lt_call_finish(call);
        return;
    }
    call->files->is_on_pool = true;
    lt_call_on_pool(call, lt_exec_gather_files);
}
