#include "io/outflow.h"

#include "base/scalar.h"
#include "io/spool.h"

enum {
    PORTION = LT_BLOB_PIECE
};

void lt_splices_find(struct lt_arena *arena, struct lt_splices *splices, struct lt_text body)
{
    struct lt_text rest = body;
    for (struct lt_text name; lt_blobs_exist() && (name = lt_blob_next_name(&rest)).size;)
        if (lt_blob_hold(arena, name))
            *LT_PUSH(arena, splices->items, splices->count) = (struct lt_splice){(size_t)(name.data - body.data), true};
}

static struct lt_text name_of(struct lt_text body, const struct lt_splice *splice)
{
    return (struct lt_text){body.data + splice->offset, LT_BLOB_NAME_SIZE};
}

int64_t lt_spliced_size(struct lt_text body, struct lt_splices splices)
{
    int64_t total = (int64_t)body.size;
    for (size_t i = 0; i < splices.count; i++) {
        int64_t size = lt_blob_size(name_of(body, &splices.items[i]));
        total += (splices.items[i].is_base64 ? lt_base64_size(size) : size) - LT_BLOB_NAME_SIZE;
    }
    return total;
}

static bool read_blob(struct lt_outflow *flow, struct lt_buffer *out, struct lt_error *error)
{
    const struct lt_splice *splice = &flow->splices.items[flow->next];
    struct lt_text name = name_of(flow->body, splice);
    int64_t left = lt_blob_size(name) - flow->blob_offset;
    size_t size = left < PORTION ? (size_t)left : PORTION;
    struct lt_buffer plain = {0};
    bool is_read = lt_spool_read(name, flow->blob_offset, size, splice->is_base64 ? &plain : out, error);
    lt_scalar_write(out, &(struct lt_value){LT_BYTES, .text = lt_buffer_text(&plain)});
    lt_buffer_free(&plain);
    flow->blob_offset += (int64_t)size;
    if ((int64_t)size == left) {
        flow->offset += LT_BLOB_NAME_SIZE;
        flow->next++;
        flow->blob_offset = 0;
    }
    return is_read;
}

bool lt_outflow_has_ended(const struct lt_outflow *flow)
{
    return flow->offset == flow->body.size;
}

bool lt_outflow_read(struct lt_outflow *flow, struct lt_buffer *out, struct lt_error *error)
{
    for (size_t start = out->size; out->size - start < PORTION && !lt_outflow_has_ended(flow);) {
        size_t end = flow->next < flow->splices.count ? flow->splices.items[flow->next].offset : flow->body.size;
        size_t size = end - flow->offset < PORTION ? end - flow->offset : PORTION;
        lt_buffer_add(out, flow->body.data + flow->offset, size);
        flow->offset += size;
        if (!size && !read_blob(flow, out, error))
            return false;
    }
    return true;
}
