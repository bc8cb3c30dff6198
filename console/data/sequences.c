/* Reliable sequences. */
#include "store/sequences.h"

#include "console/data.h"
#include "console/listing.h"
#include "message/reliable/destination.h"
#include "store/calls.h"

#define OUTGOING "out " /* begins the `after` of a page that is past the incoming ones */

static char *text_of(struct lt_arena *arena, const struct lt_ranges *ranges)
{
    struct lt_buffer text = {0};
    lt_ranges_write(&text, ranges);
    return (char *)lt_buffer_finish(&text, arena).data;
}

static struct management__Sequence describe_incoming(const struct lt_stub_call *call,
                                                     const struct lt_stored_sequence *row)
{
    struct lt_arena *arena = call->exchange->arena;
    static const char *const phases[] = {"open", "closed", "ended"};
    struct lt_destination state = {.turn = row->state.turn};
    struct lt_ranges gaps = {0};
    lt_ranges_read(&state.received, row->state.received);
    lt_ranges_gaps(&state.received, &gaps);
    int64_t highest = lt_ranges_highest(&state.received);
    if (row->state.last > highest)
        lt_ranges_add(&gaps, (struct lt_range){highest + 1, row->state.last});
    struct management__Sequence sequence = {
        .id = (char *)row->id,
        .direction = "in",
        .version = (char *)row->version,
        .state = (char *)phases[row->state.phase],
        .peer = lt_stub_string(arena, row->owner ? row->owner : row->host),
        .service = (char *)row->service,
        .acknowledged = text_of(arena, &state.received),
        .gaps = text_of(arena, &gaps),
        .waiting = lt_destination_backlog(&state),
        .idleMs = lt_wire_age(call, row->state.active_at),
    };
    lt_ranges_free(&state.received);
    lt_ranges_free(&gaps);
    return sequence;
}

static struct management__Sequence describe_outgoing(const struct lt_stub_call *call,
                                                     const struct lt_listed_source *row)
{
    struct lt_arena *arena = call->exchange->arena;
    int64_t active_at = row->expires_at - lt_management_of(call)->service.environment->limits->reply_time;
    struct lt_ranges pending = {0};
    struct lt_ranges settled = {0};
    lt_ranges_read(&pending, lt_text_of(row->pending));
    lt_ranges_add(&pending, (struct lt_range){row->source.last + 1, row->source.last + 1});
    lt_ranges_gaps(&pending, &settled);
    struct management__Sequence sequence = {
        .id = lt_stub_string(arena, row->source.id),
        .direction = "out",
        .version = (char *)row->source.version,
        .state = "open",
        .peer = lt_stub_string(arena, row->source.peer),
        .service = lt_arena_copy(arena, row->source.channel, strcspn(row->source.channel, "/")),
        .acknowledged = text_of(arena, &settled),
        .gaps = (char *)row->pending,
        .waiting = row->waiting,
        .idleMs = lt_wire_age(call, active_at),
    };
    lt_ranges_free(&pending);
    lt_ranges_free(&settled);
    return sequence;
}

static enum lt_move conclude(struct lt_stub_call *call, const struct lt_unit *unit)
{
    const struct lt_sequence_list *list = call->state;
    const struct lt_source_list *outgoing = (const struct lt_source_list *)list->operation.next;
    size_t most = (size_t)outgoing->most;
    struct _management__ListSequencesResponse response = {0};
    for (size_t i = 0; i < list->count; i++)
        *LT_PUSH(unit->arena, response.sequence, response.__sizesequence) =
            describe_incoming(call, &list->sequences[i]);
    for (size_t i = 0; i < outgoing->count && list->count + i < most; i++)
        *LT_PUSH(unit->arena, response.sequence, response.__sizesequence) =
            describe_outgoing(call, &outgoing->sources[i]);
    if (response.sequence && list->count + outgoing->count >= most)
        response.next =
            lt_arena_format(unit->arena, "%s%s", list->count < most ? OUTGOING : "", response.sequence[most - 1].id);
    return lt_stub_reply(call, &response);
}

enum lt_move lt_manage_list_sequences(struct lt_stub_call *call, const void *request)
{
    const struct _management__ListSequences *given = request;
    size_t most;
    if (!lt_page_read_size(call, given->maxCount, &most))
        return LT_FAULT;
    struct lt_sequence_list *list = call->state = LT_ADD(lt_stub_unit(call), LT_SEQUENCE_LIST, struct lt_sequence_list);
    list->after = lt_arena_string(call->exchange->arena, given->after ? given->after : "");
    bool is_past = lt_text_starts_with(lt_text_of(list->after), OUTGOING);
    list->most = is_past ? 0 : most;
    struct lt_source_list *outgoing = LT_ADD(lt_stub_unit(call), LT_SOURCE_LIST, struct lt_source_list);
    outgoing->after = is_past ? list->after + strlen(OUTGOING) : "";
    outgoing->most = (int64_t)most;
    return lt_stub_submit(call, lt_management_of(call)->service.store, conclude);
}

static enum lt_move conclude_one(struct lt_stub_call *call, const struct lt_unit *unit)
{
    (void)unit;
    const struct lt_sequence_find *find = call->state;
    const struct lt_source_list *outgoing = (const struct lt_source_list *)find->operation.next;
    if (!find->found.key && !outgoing->count)
        return lt_manage_miss(call, "sequence", find->id);
    struct management__Sequence sequence =
        find->found.key ? describe_incoming(call, &find->found) : describe_outgoing(call, outgoing->sources);
    return lt_stub_reply(call, &(struct _management__GetSequenceResponse){&sequence});
}

enum lt_move lt_manage_get_sequence(struct lt_stub_call *call, const void *request)
{
    struct lt_sequence_find *find = call->state = LT_ADD(lt_stub_unit(call), LT_SEQUENCE_FIND, struct lt_sequence_find);
    find->id = lt_arena_string(call->exchange->arena, ((const struct _management__GetSequence *)request)->id);
    LT_ADD(lt_stub_unit(call), LT_SOURCE_LIST, struct lt_source_list)->id = find->id;
    return lt_stub_submit(call, lt_management_of(call)->service.store, conclude_one);
}
