/* Content models, judged by counts alone, since elements come in any order. For each particle the counts of its fields
 * allow a span of numbers of its occurrences: a sequence has what all of its children's spans share, and a choice their
 * sum. That is exact where a field has one place in the model. A field with several is let count for any of them. */
#include "contract/codec/codec.h"

enum {
    MOST_BRANCHES_SHOWN = 12
};

struct span {
    uint64_t low;
    uint64_t high;   /* below `low` where no number will do */
    uint64_t weight; /* how many elements there are for it */
};

/* The children of a sequence that is being written, from the one after the present. */
struct rest {
    const struct rest *outer;
    const struct lt_particle *sequence;
    size_t next;
};

struct walk {
    struct lt_codec *codec;
    const struct lt_schema_type *type;
    const struct lt_path *path;
    const struct lt_slot *slots;

    struct lt_slot *unwritten; /* the same slots */
    lt_content_writer *write;
    void *context;
    size_t written;
    const struct rest *rest;
};

static struct span span_of(const struct walk *walk, const struct lt_particle *particle);

static uint64_t smaller(uint64_t left, uint64_t right)
{
    return left < right ? left : right;
}

static uint64_t larger(uint64_t left, uint64_t right)
{
    return left > right ? left : right;
}

static uint64_t less(uint64_t count, uint64_t taken)
{
    return count > taken ? count - taken : 0;
}

/* How often the particle's term, its element or the body of its group, can have occurred. */
static struct span span_of_term(const struct walk *walk, const struct lt_particle *particle)
{
    walk->codec->steps++;
    if (particle->field) {
        uint64_t count = walk->slots[particle->field->index].count;
        return (struct span){particle->field->places > 1 ? 0 : count, count, count};
    }
    bool is_choice = particle->kind == LT_PARTICLE_CHOICE;
    struct span whole = {.high = is_choice ? 0 : LT_UNBOUNDED};
    bool is_impossible = false;
    for (size_t i = 0; i < particle->child_count; i++) {
        struct span child = span_of(walk, &particle->children[i]);
        is_impossible |= child.low > child.high;
        whole.low = is_choice ? whole.low + child.low : larger(whole.low, child.low);
        whole.high = is_choice ? lt_count_of(whole.high + child.high) : smaller(whole.high, child.high);
        whole.weight += child.weight;
    }
    return is_impossible ? (struct span){1, 0, whole.weight} : whole;
}

static struct span span_of(const struct walk *walk, const struct lt_particle *particle)
{
    struct span span = span_of_term(walk, particle);
    if (span.low > span.high)
        return span;
    span.low = (span.low + particle->most - 1) / particle->most;
    if (span.high != LT_UNBOUNDED)
        span.high = particle->least ? span.high / particle->least : LT_UNBOUNDED;
    return span;
}

/* The first field under the particle, or with `is_given` the first that occurs; or NULL. */
static const char *first_key(const struct walk *walk, const struct lt_particle *particle, bool is_given)
{
    if (particle->field)
        return !is_given || walk->slots[particle->field->index].count ? particle->field->key : NULL;
    const char *key = NULL;
    for (size_t i = 0; !key && i < particle->child_count; i++)
        key = first_key(walk, &particle->children[i], is_given);
    return key;
}

static const char *branch_keys(const struct walk *walk, const struct lt_particle *group, bool is_given)
{
    struct lt_buffer keys = {0};
    size_t shown = 0;
    for (size_t i = 0; i < group->child_count && shown <= MOST_BRANCHES_SHOWN; i++) {
        const char *key = first_key(walk, &group->children[i], is_given);
        if (key)
            lt_buffer_format(&keys, "%s%s", shown ? ", " : "", shown < MOST_BRANCHES_SHOWN ? key : "...");
        shown += key != NULL;
    }
    return lt_buffer_finish(&keys, walk->codec->error->arena).data;
}

/* Fails with what keeps the particle from occurring as it must. */
static bool explain_within(const struct walk *walk, const struct lt_particle *particle, bool is_repeated)
{
    if (particle->field)
        return lt_codec_miscount(walk->codec, walk->path, walk->type, particle->field,
                                 walk->slots[particle->field->index].count);
    bool is_choice = particle->kind == LT_PARTICLE_CHOICE;
    is_repeated |= particle->most > 1;
    struct span body = span_of_term(walk, particle);
    if (is_choice && body.low > particle->most && body.low <= body.high)
        return lt_codec_fail(walk->codec, walk->path, ": expected at most %u of: %s", particle->most,
                             branch_keys(walk, particle, true));
    if (is_choice && !body.weight)
        return lt_codec_fail(walk->codec, walk->path, ": expected one of: %s", branch_keys(walk, particle, false));
    for (size_t i = 0; i < particle->child_count; i++) {
        struct span child = span_of(walk, &particle->children[i]);
        bool is_lacking = child.high == 0 && (!is_choice || (child.weight && body.high == 0));
        if (child.low > child.high || is_lacking || (!is_repeated && child.low > 1))
            return explain_within(walk, &particle->children[i], is_repeated);
    }
    return lt_codec_fail(walk->codec, walk->path, ": the schema does not allow these in such numbers: %s",
                         branch_keys(walk, particle, true));
}

static bool explain(const struct walk *walk, const struct lt_particle *particle)
{
    return explain_within(walk, particle, false);
}

bool lt_content_check(struct lt_codec *codec, const struct lt_schema_type *type, const struct lt_slot *slots,
                      const struct lt_path *path)
{
    for (size_t i = 0; i < type->field_count; i++) {
        const struct lt_schema_field *field = type->fields[i];
        if (slots[i].count < field->least || slots[i].count > field->most)
            return lt_codec_miscount(codec, path, type, field, slots[i].count);
    }
    if (!type->content)
        return true;
    struct walk walk = {codec, type, path, slots};
    struct span span = span_of(&walk, type->content);
    return (span.low <= 1 && span.high >= 1) || explain(&walk, type->content);
}

static bool write_field(struct walk *walk, const struct lt_schema_field *field, uint64_t count)
{
    for (; count; count--) {
        if (!walk->write(walk->context, field))
            return false;
        walk->unwritten[field->index].count--;
        walk->written++;
    }
    return true;
}

static bool write_particle(struct walk *walk, const struct lt_particle *particle, uint64_t later);

/* Takes a branch that nothing else can stand in for, or else the one with most to write. It leaves enough for those of
 * the `later` choices that the other branches cannot fill. */
static bool write_branch(struct walk *walk, const struct lt_particle *choice, uint64_t later)
{
    const struct lt_particle *best = NULL;
    struct span best_span = {0};
    uint64_t all = 0;
    for (size_t i = 0; i < choice->child_count && (!best_span.low || later); i++) {
        struct span span = span_of(walk, &choice->children[i]);
        all += span.high;
        if (span.high && !best_span.low && (!best || span.low || span.weight > best_span.weight)) {
            best = &choice->children[i];
            best_span = span;
        }
    }
    if (!best)
        return explain(walk, choice);
    return write_particle(walk, best, larger(less(best_span.low, 1), less(later, all - best_span.high)));
}

static bool write_body(struct walk *walk, const struct lt_particle *group, uint64_t later)
{
    if (group->kind == LT_PARTICLE_CHOICE)
        return write_branch(walk, group, later);
    struct rest rest = {walk->rest, group};
    bool is_written = true;
    walk->rest = &rest;
    while (is_written && rest.next < group->child_count)
        is_written = write_particle(walk, &group->children[rest.next++], later);
    walk->rest = rest.outer;
    return is_written;
}

static uint64_t least_of(const struct walk *walk, const struct lt_particle *particle,
                         const struct lt_schema_field *field)
{
    walk->codec->steps++;
    uint64_t least = particle->field == field;
    for (size_t i = 0; particle->least && i < particle->child_count; i++) {
        uint64_t inner = least_of(walk, &particle->children[i], field);
        least = particle->kind == LT_PARTICLE_CHOICE && i ? smaller(least, inner) : lt_count_of(least + inner);
    }
    return lt_count_of(least * particle->least);
}

/* How many occurrences the field's later places must have. */
static uint64_t owed(const struct walk *walk, const struct lt_schema_field *field)
{
    uint64_t count = 0;
    for (const struct rest *rest = walk->rest; rest; rest = rest->outer)
        for (size_t i = rest->next; i < rest->sequence->child_count; i++)
            count += least_of(walk, &rest->sequence->children[i], field);
    return count;
}

/* Writes one occurrence, as full as it can be while leaving enough for `later` more. */
static bool write_particle(struct walk *walk, const struct lt_particle *particle, uint64_t later)
{
    uint64_t reserved = lt_count_of(later * particle->least);
    if (particle->field) {
        uint64_t count = walk->slots[particle->field->index].count;
        if (count < particle->least)
            return explain(walk, particle);
        if (particle->field->places > 1 && particle->least < smaller(count, particle->most))
            reserved += owed(walk, particle->field);
        return write_field(walk, particle->field,
                           smaller(larger(less(count, reserved), particle->least), particle->most));
    }
    for (uint64_t done = 0; done < particle->most; done++) {
        struct span body = span_of_term(walk, particle);
        if (done >= particle->least && (!body.weight || body.high <= reserved))
            break;
        size_t before = walk->written;
        uint64_t needed = larger(body.low, reserved + less(particle->least, done));
        if (!lt_codec_spend(walk->codec, 0) || !write_body(walk, particle, lt_count_of(less(needed, 1))))
            return false;
        if (walk->written == before)
            break;
    }
    return true;
}

bool lt_content_write(struct lt_codec *codec, const struct lt_schema_type *type, struct lt_slot *slots,
                      const struct lt_path *path, lt_content_writer *write, void *context)
{
    struct walk walk = {codec, type, path, slots, slots, write, context};
    if (type->content && !write_particle(&walk, type->content, 0))
        return false;
    for (size_t i = 0; i < type->child_field_count; i++) {
        struct lt_path room;
        if (type->content && slots[i].count)
            return lt_codec_fail(codec, lt_field_path(type, type->fields[i], path, &room),
                                 ": the schema has no place for this beside the other fields");
        if (!write_field(&walk, type->fields[i], slots[i].count))
            return false;
    }
    return true;
}
