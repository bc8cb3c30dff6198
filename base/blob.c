#include "base/blob.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/identity.h"
#include "base/link.h"
#include "base/table.h"

enum {
    RANDOM_AT = sizeof LT_BLOB_PREFIX - 1,
    SIZE_AT = RANDOM_AT + 32,
    CHECKSUM_AT = SIZE_AT + 16,
};

struct blob {
    struct lt_entry entry;
    struct lt_link link;
    int64_t holders;
    bool was_idle; /* when that was last asked, and ever since */
    char name[LT_BLOB_NAME_SIZE];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct lt_table by_name;
static struct lt_link all = {&all, &all};
static atomic_size_t count;

struct lt_text lt_blob_new_name(struct lt_arena *arena, int64_t size, uint32_t checksum)
{
    return lt_text_of(lt_arena_format(arena, LT_BLOB_PREFIX "%016" PRIx64 "%016" PRIx64 "%016" PRIx64 "%08" PRIx32,
                                      (uint64_t)lt_random(), (uint64_t)lt_random(), (uint64_t)size, checksum));
}

static uint64_t number_in(struct lt_text name, size_t start, size_t end)
{
    uint64_t number = 0;
    for (size_t i = start; i < end; i++)
        number = number << 4 | (uint64_t)lt_hex_digit(name.data[i]);
    return number;
}

int64_t lt_blob_size(struct lt_text name)
{
    return (int64_t)number_in(name, SIZE_AT, CHECKSUM_AT);
}

uint32_t lt_blob_checksum(struct lt_text name)
{
    return (uint32_t)number_in(name, CHECKSUM_AT, LT_BLOB_NAME_SIZE);
}

struct lt_text lt_blob_next_name(struct lt_text *rest)
{
    while (rest->size >= LT_BLOB_NAME_SIZE) {
        const char *start = memmem(rest->data, rest->size, LT_BLOB_PREFIX, RANDOM_AT);
        if (!start)
            break;
        *rest = lt_text_from(*rest, (size_t)(start - rest->data));
        size_t size = RANDOM_AT;
        while (size < LT_BLOB_NAME_SIZE && size < rest->size && lt_hex_digit(start[size]) >= 0)
            size++;
        *rest = lt_text_from(*rest, size);
        if (size == LT_BLOB_NAME_SIZE)
            return (struct lt_text){start, size};
    }
    return LT_TEXT("");
}

void lt_blob_names_level(struct lt_buffer *text)
{
    for (struct lt_text rest = lt_buffer_text(text), name; lt_blobs_exist() && (name = lt_blob_next_name(&rest)).size;)
        if (lt_blob_hold(NULL, name))
            memset((char *)name.data + RANDOM_AT, '0', SIZE_AT - RANDOM_AT);
}

struct lt_text lt_text_without_blobs(struct lt_arena *arena, struct lt_text text)
{
    struct lt_buffer out = {0};
    struct lt_text uncopied = text;
    for (struct lt_text rest = text, name; lt_blobs_exist() && (name = lt_blob_next_name(&rest)).size;) {
        if (!lt_blob_hold(NULL, name))
            continue;
        lt_buffer_add(&out, uncopied.data, (size_t)(name.data - uncopied.data));
        lt_buffer_format(&out, LT_BLOB_WORDS, lt_blob_size(name));
        uncopied = rest;
    }
    if (!out.size)
        return text;
    lt_buffer_add_text(&out, uncopied);
    return lt_buffer_finish(&out, arena);
}

static struct blob *find(struct lt_text name)
{
    for (struct lt_entry *entry = lt_table_find(&by_name, lt_hash(name)); entry; entry = lt_table_find_next(entry)) {
        struct blob *blob = LT_CONTAINER(entry, struct blob, entry);
        if (lt_text_equal(name, (struct lt_text){blob->name, sizeof blob->name}))
            return blob;
    }
    return NULL;
}

static void let_go(void *blob)
{
    pthread_mutex_lock(&lock);
    ((struct blob *)blob)->holders--;
    pthread_mutex_unlock(&lock);
}

static void hold(struct lt_arena *holder, struct blob *blob)
{
    blob->holders++;
    blob->was_idle = false;
    lt_arena_on_free(holder, let_go, blob);
}

void lt_blob_enter(struct lt_arena *holder, struct lt_text name)
{
    pthread_mutex_lock(&lock);
    struct blob *blob = find(name);
    if (!blob) {
        blob = lt_allocate(sizeof *blob);
        memcpy(blob->name, name.data, sizeof blob->name);
        lt_table_add(&by_name, &blob->entry, lt_hash(name));
        lt_link_add(&all, &blob->link);
        count++;
    }
    blob->was_idle = false;
    if (holder)
        hold(holder, blob);
    pthread_mutex_unlock(&lock);
}

bool lt_blob_hold(struct lt_arena *holder, struct lt_text name)
{
    if (name.size != LT_BLOB_NAME_SIZE || !lt_blobs_exist())
        return false;
    pthread_mutex_lock(&lock);
    struct blob *blob = find(name);
    if (blob && holder)
        hold(holder, blob);
    pthread_mutex_unlock(&lock);
    return blob != NULL;
}

const struct lt_value *lt_blob_value(struct lt_arena *arena, struct lt_text name)
{
    lt_blob_hold(arena, name);
    return lt_value_text(arena, LT_BLOB, lt_text_copy(arena, name));
}

bool lt_blobs_exist(void)
{
    return count != 0;
}

bool lt_blobs_hold(struct lt_arena *holder, struct lt_text text)
{
    bool has_any = false;
    for (struct lt_text name; lt_blobs_exist() && (name = lt_blob_next_name(&text)).size;)
        has_any |= lt_blob_hold(holder, name);
    return has_any;
}

const struct lt_value *lt_blobs_idle(struct lt_arena *arena)
{
    struct lt_value *names = lt_list_new(arena);
    pthread_mutex_lock(&lock);
    LT_EACH_LINK (link, &all) {
        struct blob *blob = LT_CONTAINER(link, struct blob, link);
        blob->was_idle = !blob->holders;
        if (blob->was_idle)
            lt_list_add(
                arena, names,
                lt_value_text(arena, LT_STRING, lt_text_copy(arena, (struct lt_text){blob->name, sizeof blob->name})));
    }
    pthread_mutex_unlock(&lock);
    return names;
}

bool lt_blob_retire(struct lt_text name)
{
    pthread_mutex_lock(&lock);
    struct blob *blob = find(name);
    bool is_retired = blob && blob->was_idle;
    if (is_retired) {
        lt_table_remove(&by_name, &blob->entry);
        lt_link_remove(&blob->link);
        count--;
        free(blob);
    }
    pthread_mutex_unlock(&lock);
    return is_retired;
}
