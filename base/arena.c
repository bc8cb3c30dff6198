#include "base/arena.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/huge_page.h"

enum {
    ALIGNMENT = alignof(max_align_t),
    FIRST_ARRAY_CAPACITY = 4,
    LARGEST_CHUNK = 256 * 1024,
    LEAST_BEFORE_HUGE_PAGES = 2 * LT_HUGE_PAGE,
#ifdef __SANITIZE_ADDRESS__
    /* Each allocation gets a chunk of its own, so that the sanitizer sees its end. */
    FIRST_CHUNK = 0,
#else
    FIRST_CHUNK = 2048,
#endif
};

struct chunk {
    struct chunk *previous;
    bool is_huge_page;
    alignas(max_align_t) char data[];
};

struct cleanup {
    struct cleanup *previous;
    void (*run)(void *);
    void *argument;
};

struct lt_arena {
    char *next;
    size_t room;
    size_t chunk_size;
    size_t shared; /* in the chunks that small allocations share */
    size_t held;
    size_t budget;
    struct chunk *chunks;
    struct cleanup *cleanups;
    alignas(max_align_t) char first[];
};

struct lt_arena *lt_arena_new(void)
{
    struct lt_arena *arena = lt_reallocate(NULL, sizeof *arena + FIRST_CHUNK);
    *arena = (struct lt_arena){.room = FIRST_CHUNK, .chunk_size = FIRST_CHUNK, .budget = SIZE_MAX};
    arena->next = arena->first;
    return arena;
}

void lt_arena_free(struct lt_arena *arena)
{
    if (!arena)
        return;
    for (const struct cleanup *cleanup = arena->cleanups; cleanup; cleanup = cleanup->previous)
        cleanup->run(cleanup->argument);
    while (arena->chunks) {
        struct chunk *chunk = arena->chunks;
        arena->chunks = chunk->previous;
        (chunk->is_huge_page ? lt_huge_page_give_back : free)(chunk);
    }
    free(arena);
}

void lt_arena_on_free(struct lt_arena *arena, void (*cleanup)(void *), void *argument)
{
    struct cleanup *entry = LT_NEW(arena, struct cleanup);
    *entry = (struct cleanup){.previous = arena->cleanups, .run = cleanup, .argument = argument};
    arena->cleanups = entry;
}

static void free_child(void *child)
{
    lt_arena_free(child);
}

void lt_arena_adopt(struct lt_arena *arena, struct lt_arena *child)
{
    arena->held += child->held;
    lt_arena_on_free(arena, free_child, child);
}

void lt_arena_own(struct lt_arena *arena, void *memory, size_t size)
{
    arena->held += size;
    lt_arena_on_free(arena, free, memory);
}

void lt_arena_set_budget(struct lt_arena *arena, size_t bytes)
{
    arena->budget = bytes;
}

bool lt_arena_is_spent(const struct lt_arena *arena)
{
    return lt_arena_held(arena) > arena->budget;
}

/* What is left of a huge page does not count, or a budget would be spent that much too early. */
size_t lt_arena_held(const struct lt_arena *arena)
{
    return arena->held - (arena->room > LARGEST_CHUNK ? arena->room - LARGEST_CHUNK : 0);
}

static char *add_chunk(struct lt_arena *arena, size_t size, bool is_huge_page)
{
    struct chunk *chunk = is_huge_page ? lt_huge_page_take() : lt_reallocate(NULL, sizeof *chunk + size);
    chunk->previous = arena->chunks;
    chunk->is_huge_page = is_huge_page;
    arena->chunks = chunk;
    arena->held += size;
    return chunk->data;
}

static void make_room(struct lt_arena *arena)
{
    bool is_large = arena->shared >= LEAST_BEFORE_HUGE_PAGES;
    arena->room = is_large ? LT_HUGE_PAGE - sizeof(struct chunk) : arena->chunk_size;
    arena->next = add_chunk(arena, arena->room, is_large);
    arena->shared += arena->room;
    if (arena->chunk_size < LARGEST_CHUNK)
        arena->chunk_size *= 2;
}

static char *take(struct lt_arena *arena, size_t size)
{
    size_t padded = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (padded > arena->room) {
        if (padded > arena->chunk_size / 2)
            return add_chunk(arena, size, false);
        make_room(arena);
    }
    char *memory = arena->next;
    arena->next += padded;
    arena->room -= padded;
    return memory;
}

void *lt_arena_allocate(struct lt_arena *arena, size_t size)
{
    return memset(take(arena, size), 0, size);
}

char *lt_arena_copy(struct lt_arena *arena, const void *data, size_t size)
{
    char *copy = take(arena, size + 1);
    if (size)
        memcpy(copy, data, size);
    copy[size] = '\0';
    return copy;
}

char *lt_arena_string(struct lt_arena *arena, const char *string)
{
    return string ? lt_arena_copy(arena, string, strlen(string)) : NULL;
}

char *lt_arena_vformat(struct lt_arena *arena, const char *format, va_list arguments)
{
    va_list measuring;
    va_copy(measuring, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, measuring) + 1;
    va_end(measuring);
    char *text = take(arena, size);
    vsnprintf(text, size, format, arguments);
    return text;
}

char *lt_arena_format(struct lt_arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = lt_arena_vformat(arena, format, arguments);
    va_end(arguments);
    return text;
}

void *lt_arena_grow(struct lt_arena *arena, const void *array, size_t count, size_t element_size)
{
    if (!array || count == 0)
        return lt_arena_allocate(arena, FIRST_ARRAY_CAPACITY * element_size);
    bool is_full = count >= FIRST_ARRAY_CAPACITY && (count & (count - 1)) == 0;
    if (!is_full)
        return (void *)array;
    return memcpy(lt_arena_allocate(arena, 2 * count * element_size), array, count * element_size);
}
