/* Duktape's own way to stop is an error thrown between instructions, which a built-in function that runs for minutes
 * never gets to. A heap holds nothing but memory, so here its blocks are kept in a list, and stopping is a jump. */
#include "components/javascript/heap.h"

#include <malloc.h>
#include <stdlib.h>

#include "base/identity.h"
#include "components/javascript/hooks.h"
#include "components/javascript/image.h"

struct block {
    struct lt_link link;
    max_align_t content[];
};

static _Thread_local struct lt_javascript_heap *current;
static _Thread_local bool (*stopping_rule)(void);

struct lt_javascript_heap *lt_javascript_heap_current(void)
{
    return current;
}

void lt_javascript_stop_if_cancelled(void)
{
    if (current && lt_call_is_cancelled(current->call))
        longjmp(current->way_out, 1);
}

bool lt_javascript_is_to_stop(void)
{
    lt_javascript_stop_if_cancelled();
    return stopping_rule && stopping_rule();
}

void lt_javascript_stop_when(bool (*is_to_stop)(void))
{
    stopping_rule = is_to_stop;
}

double lt_javascript_random(void)
{
    return (double)(lt_random() >> 10) * 0x1p-53;
}

static void release(struct lt_javascript_heap *heap, void *memory)
{
    if (!memory)
        return;
    struct block *block = LT_CONTAINER(memory, struct block, content);
    heap->memory_left += (int64_t)malloc_usable_size(block);
    lt_link_remove(&block->link);
    free(block);
}

static void *resize(void *argument, void *memory, duk_size_t size)
{
    struct lt_javascript_heap *heap = argument;
    if (!size) {
        release(heap, memory);
        return NULL;
    }
    lt_javascript_stop_if_cancelled();
    struct block *block = memory ? LT_CONTAINER(memory, struct block, content) : NULL;
    int64_t available = heap->memory_left + (int64_t)malloc_usable_size(block);
    if (available <= 0 || size > (size_t)available) {
        heap->was_refused_memory = true;
        return NULL;
    }
    if (block)
        lt_link_remove(&block->link);
    block = lt_reallocate(block, sizeof *block + size);
    lt_link_add(&heap->blocks, &block->link);
    heap->memory_left = available - (int64_t)malloc_usable_size(block);
    return block->content;
}

static bool run_until_cancelled(struct lt_javascript_heap *heap, duk_context *context,
                                void (*work)(duk_context *context, struct lt_javascript_heap *heap))
{
    if (setjmp(heap->way_out))
        return false;
    current = heap;
    work(context, heap);
    return true;
}

bool lt_javascript_heap_run(struct lt_javascript_heap *heap,
                            void (*work)(duk_context *context, struct lt_javascript_heap *heap))
{
    duk_context *context;
    lt_link_init(&heap->blocks);
    struct lt_javascript_image *image = lt_javascript_image_take(resize, heap, &context);
    bool is_done = run_until_cancelled(heap, context, work);
    current = NULL;
    LT_EACH_LINK (link, &heap->blocks)
        free(LT_CONTAINER(link, struct block, link));
    lt_javascript_image_return(image);
    return is_done;
}
