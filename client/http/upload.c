#include "client/http/upload.h"

#include "io/spool.h"

enum {
    BUFFER_SIZE = 512 * 1024
};

struct lt_upload {
    struct lt_work work;
    struct lt_arena *arena;
    CURL *easy; /* NULL once the transfer has ended */
    bool is_busy;
    bool must_rewind;

    /* The pool's while it is busy. */
    struct lt_outflow flow;
    struct lt_buffer portion;
    size_t taken; /* of that */
    struct lt_error error;
};

static void read_portion(struct lt_work *work)
{
    struct lt_upload *upload = LT_CONTAINER(work, struct lt_upload, work);
    upload->portion.size = upload->taken = 0;
    lt_outflow_read(&upload->flow, &upload->portion, &upload->error);
}

static void portion_read(struct lt_work *work)
{
    struct lt_upload *upload = LT_CONTAINER(work, struct lt_upload, work);
    upload->is_busy = false;
    if (upload->easy)
        curl_easy_pause(upload->easy, CURLPAUSE_CONT);
    else
        lt_upload_free(upload);
}

static size_t give(char *room, size_t one, size_t most, void *owner)
{
    (void)one;
    struct lt_upload *upload = owner;
    if (upload->is_busy)
        return CURL_READFUNC_PAUSE;
    if (upload->error.kind)
        return CURL_READFUNC_ABORT;
    if (upload->must_rewind) {
        upload->flow = (struct lt_outflow){upload->flow.body, upload->flow.splices};
        upload->taken = upload->portion.size;
        upload->must_rewind = false;
    }
    struct lt_text rest = lt_text_from(lt_buffer_text(&upload->portion), upload->taken);
    if (!rest.size && !lt_outflow_has_ended(&upload->flow)) {
        upload->is_busy = true;
        lt_spool_submit(&upload->work);
        return CURL_READFUNC_PAUSE;
    }
    size_t size = rest.size < most ? rest.size : most;
    memcpy(room, rest.data, size);
    upload->taken += size;
    return size;
}

/* libcurl sends the body again after a challenge. */
static int rewind_body(void *owner, curl_off_t offset, int origin)
{
    ((struct lt_upload *)owner)->must_rewind = true;
    return !offset && origin == SEEK_SET ? CURL_SEEKFUNC_OK : CURL_SEEKFUNC_FAIL;
}

struct lt_upload *lt_upload_new(CURL *easy, const struct lt_request *request)
{
    struct lt_arena *arena = lt_arena_new();
    struct lt_upload *upload = LT_NEW(arena, struct lt_upload);
    *upload = (struct lt_upload){{read_portion, portion_read, request->client.loop}, arena, easy, .error = {arena}};
    upload->flow.body = lt_text_copy(arena, request->body);
    for (size_t i = 0; i < request->splices.count; i++)
        *LT_PUSH(arena, upload->flow.splices.items, upload->flow.splices.count) = request->splices.items[i];
    curl_easy_setopt(easy, CURLOPT_POST, 1L);
    curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)lt_spliced_size(request->body, request->splices));
    curl_easy_setopt(easy, CURLOPT_UPLOAD_BUFFERSIZE, (long)BUFFER_SIZE);
    curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, (long)BUFFER_SIZE);
    curl_easy_setopt(easy, CURLOPT_READFUNCTION, give);
    curl_easy_setopt(easy, CURLOPT_READDATA, upload);
    curl_easy_setopt(easy, CURLOPT_SEEKFUNCTION, rewind_body);
    curl_easy_setopt(easy, CURLOPT_SEEKDATA, upload);
    return upload;
}

const char *lt_upload_failure(const struct lt_upload *upload)
{
    return !upload->is_busy && upload->error.kind ? upload->error.reason : NULL;
}

void lt_upload_free(struct lt_upload *upload)
{
    upload->easy = NULL;
    if (upload->is_busy)
        return;
    lt_buffer_free(&upload->portion);
    lt_arena_free(upload->arena);
}
