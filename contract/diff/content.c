/* Compares what the counts of single fields do not say. For groups, it makes the smallest and the largest message that
 * the sender can write with each element, and asks whether the reader takes those elements together. */
#include "contract/diff/comparing.h"

enum {
    MOST_NAMES_SHOWN = 8
};

struct trial {
    struct lt_comparing *comparing;
    struct lt_particle sent;
    struct lt_particle read;
    const struct lt_schema_type *reader;
    const struct lt_schema_field **counterparts; /* the reader's field for each of the sender's, or NULL */
    bool *is_present;                            /* of each of the reader's fields */
    const struct lt_schema_field *wanted;        /* of the sender's; or NULL */
    bool is_full;
};

static bool holds(struct lt_comparing *comparing, const struct lt_particle *particle,
                  const struct lt_schema_field *field)
{
    for (size_t i = 0; i < particle->child_count && lt_comparing_spend(comparing, 1); i++)
        if (holds(comparing, &particle->children[i], field))
            return true;
    return field && particle->field == field;
}

/* The order of a choice's branches says nothing, and nor does that within a group that repeats. */
static bool orders(struct lt_comparing *comparing, const struct lt_particle *group, const struct lt_schema_field *one,
                   const struct lt_schema_field *other)
{
    if (!group || (group->most > 1 && group->kind == LT_PARTICLE_CHOICE))
        return !group;
    for (size_t i = 0; i < group->child_count; i++)
        if (holds(comparing, &group->children[i], one) && holds(comparing, &group->children[i], other))
            return orders(comparing, &group->children[i], one, other);
    return group->kind == LT_PARTICLE_SEQUENCE;
}

/* An element that has several places has no one position. */
void lt_compare_order(struct lt_comparing *comparing, struct lt_pair *pair)
{
    bool is_request = pair->direction == LT_IN_REQUEST;
    const struct lt_schema_type *sender = is_request ? pair->older : pair->newer;
    const struct lt_schema_type *reader = is_request ? pair->newer : pair->older;
    if (reader->is_unordered)
        return;
    if (sender->is_unordered && sender->child_field_count > 1) {
        lt_pair_note(comparing, pair, LT_HARM_BREAKS, NULL, "its elements %s",
                     is_request ? "must now come in order" : "can now come in any order");
        return;
    }
    const struct lt_schema_field *last = NULL;
    for (size_t i = 0; i < sender->child_field_count; i++) {
        const struct lt_schema_field *field = lt_same_field(reader, sender->fields[i]);
        if (!field || !field->element || field->places > 1 || sender->fields[i]->places > 1)
            continue;
        if (!last || field->index > last->index) {
            last = field;
        } else if (orders(comparing, reader->content, field, last)) {
            lt_pair_note(comparing, pair, LT_HARM_BREAKS, field->key, "now comes %s %s",
                         is_request ? "before" : "after", last->key);
            return;
        }
    }
}

static struct lt_particle content_of(struct lt_arena *arena, const struct lt_schema_type *type)
{
    if (type->content)
        return *type->content;
    struct lt_particle sequence = {LT_PARTICLE_SEQUENCE, 1, 1};
    for (size_t i = 0; i < type->child_field_count; i++)
        *LT_PUSH(arena, sequence.children, sequence.child_count) = (struct lt_particle){
            LT_PARTICLE_ELEMENT, type->fields[i]->least, type->fields[i]->most, .field = type->fields[i]};
    return sequence;
}

static bool is_alike(const struct trial *trial, const struct lt_particle *sent, const struct lt_particle *read)
{
    if (sent->kind != read->kind || sent->least != read->least || sent->most != read->most ||
        sent->child_count != read->child_count ||
        (sent->field && trial->counterparts[sent->field->index] != read->field))
        return false;
    for (size_t i = 0; i < sent->child_count; i++)
        if (!is_alike(trial, &sent->children[i], &read->children[i]))
            return false;
    return true;
}

static bool may_be_empty(const struct lt_particle *particle)
{
    bool is_choice = particle->kind == LT_PARTICLE_CHOICE;
    if (!particle->least || !lt_particle_is_group(particle))
        return !particle->least;
    for (size_t i = 0; i < particle->child_count; i++)
        if (may_be_empty(&particle->children[i]) == is_choice)
            return is_choice;
    return !is_choice;
}

static void write_message(struct trial *trial, const struct lt_particle *particle, bool repeats)
{
    bool is_wanted = holds(trial->comparing, particle, trial->wanted);
    if (!particle->most || (!is_wanted && !trial->is_full && may_be_empty(particle)))
        return;
    const struct lt_schema_field *field = particle->field ? trial->counterparts[particle->field->index] : NULL;
    if (field)
        trial->is_present[field->index] = true;
    repeats |= particle->most > 1;
    bool takes_all = particle->kind == LT_PARTICLE_SEQUENCE || (repeats && trial->is_full);
    for (size_t i = 0; i < particle->child_count; i++) {
        if (!takes_all && is_wanted && !holds(trial->comparing, &particle->children[i], trial->wanted))
            continue;
        write_message(trial, &particle->children[i], repeats);
        if (!takes_all)
            return;
    }
}

/* Whether a present element can stand nowhere but here. */
static bool is_used(const struct trial *trial, const struct lt_particle *particle)
{
    for (size_t i = 0; i < particle->child_count && lt_comparing_spend(trial->comparing, 1); i++)
        if (is_used(trial, &particle->children[i]))
            return true;
    return particle->field && particle->field->places == 1 && trial->is_present[particle->field->index];
}

static bool is_read(const struct trial *trial, const struct lt_particle *particle, bool repeats)
{
    if (!lt_particle_is_group(particle))
        return !particle->least || trial->is_present[particle->field->index];
    if (!particle->least && !is_used(trial, particle))
        return true;
    repeats |= particle->most > 1;
    size_t used = 0;
    bool has_readable = false;
    for (size_t i = 0; i < particle->child_count; i++) {
        bool is_needed = particle->kind == LT_PARTICLE_SEQUENCE || is_used(trial, &particle->children[i]);
        bool is_readable = is_read(trial, &particle->children[i], repeats);
        if (is_needed && !is_readable)
            return false;
        used += is_needed;
        has_readable |= is_readable;
    }
    return particle->kind == LT_PARTICLE_SEQUENCE || (has_readable && (used <= 1 || repeats));
}

static void note_message(const struct trial *trial, struct lt_pair *pair)
{
    struct lt_buffer names = {0};
    for (size_t i = 0, shown = 0; i < trial->reader->child_field_count && shown <= MOST_NAMES_SHOWN; i++)
        if (trial->is_present[i])
            lt_buffer_format(&names, "%s%s", names.size ? ", " : "",
                             shown++ < MOST_NAMES_SHOWN ? trial->reader->fields[i]->key : "...");
    lt_pair_note(trial->comparing, pair, LT_HARM_BREAKS, NULL, "%s %s%s",
                 pair->direction == LT_IN_REQUEST ? "can no longer" : "can now", names.size ? "have just " : "be empty",
                 lt_buffer_string(&names));
    lt_buffer_free(&names);
}

static bool passes(struct trial *trial, const struct lt_schema_field *wanted, bool is_full)
{
    trial->wanted = wanted;
    trial->is_full = is_full;
    memset(trial->is_present, 0, trial->reader->field_count * sizeof *trial->is_present);
    write_message(trial, &trial->sent, false);
    return is_read(trial, &trial->read, false);
}

void lt_compare_groups(struct lt_comparing *comparing, struct lt_pair *pair)
{
    struct lt_arena *arena = comparing->arena;
    const struct lt_schema_type *sender = pair->direction == LT_IN_REQUEST ? pair->older : pair->newer;
    const struct lt_schema_type *reader = pair->direction == LT_IN_REQUEST ? pair->newer : pair->older;
    if (!reader->content)
        return;
    struct trial trial = {comparing,
                          content_of(arena, sender),
                          *reader->content,
                          reader,
                          LT_NEW_ARRAY(arena, const struct lt_schema_field *, sender->field_count + 1),
                          LT_NEW_ARRAY(arena, bool, reader->field_count + 1)};
    for (size_t i = 0; i < sender->child_field_count; i++)
        trial.counterparts[i] = lt_same_field(reader, sender->fields[i]);
    if (is_alike(&trial, &trial.sent, &trial.read))
        return;
    bool has_passed = passes(&trial, NULL, false);
    for (size_t i = 0; has_passed && i < sender->child_field_count && lt_comparing_spend(comparing, 1); i++)
        has_passed = !trial.counterparts[i] ||
                     (passes(&trial, sender->fields[i], false) && passes(&trial, sender->fields[i], true));
    if (!has_passed)
        note_message(&trial, pair);
}
