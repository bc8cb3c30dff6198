/* A trial of an envelope, with what each handler did. */
#include "console/resources.h"
#include "console/test_bed.h"

enum {
    NANOSECONDS_PER_MICROSECOND = 1000,
    LONGEST_ADDRESS = 2048, /* of a path or an action */
};

static struct management__HandlerMove wire_move(struct lt_arena *arena, const struct lt_recorded_move *move)
{
    static char *const ways[] = {
        [LT_STAGE_INBOUND] = "in",
        [LT_STAGE_ENDPOINT] = "service",
        [LT_STAGE_OUTBOUND] = "out",
        [LT_STAGE_FAULTING] = "fault",
    };
    static char *const moves[] = {[LT_NEXT] = "next", [LT_REPLY] = "reply", [LT_FAULT] = "fault"};
    char **notes = LT_NEW_ARRAY(arena, char *, move->note_count);
    for (size_t i = 0; i < move->note_count; i++)
        notes[i] = lt_stub_string(arena, move->notes[i]);
    return (struct management__HandlerMove){
        .handler = (char *)move->handler,
        .way = ways[move->stage],
        .move = moves[move->move],
        .suspended = lt_wire_boolean(move->has_suspended),
        .microseconds = move->nanoseconds / NANOSECONDS_PER_MICROSECOND,
        .__sizenote = (int)move->note_count,
        .note = notes,
    };
}

static void answer(struct lt_soap_trial *trial)
{
    struct lt_arena *arena = trial->outer->arena;
    struct _management__TryOperationResponse response = {
        .status = trial->status,
        .fault = lt_stub_string(arena, trial->fault),
        .request = lt_stub_string(arena, trial->request),
        .reply = lt_stub_string(arena, trial->reply),
        .omitted = (char *)trial->omission,
        .__sizemove = (int)trial->move_count,
        .move = LT_NEW_ARRAY(arena, struct management__HandlerMove, trial->move_count),
    };
    for (size_t i = 0; i < trial->move_count; i++) {
        response.move[i] = wire_move(arena, &trial->moves[i]);
        response.microseconds += response.move[i].microseconds;
    }
    lt_exchange_resume(trial->outer, lt_stub_reply(trial->owner, &response));
}

enum lt_move lt_manage_try_operation(struct lt_stub_call *call, const void *request)
{
    const struct _management__TryOperation *given = request;
    const struct lt_test_bed *test_bed = lt_management_of(call)->test_bed;
    struct lt_exchange *exchange = call->exchange;
    struct lt_arena *arena = exchange->arena;
    if (exchange->observe)
        return lt_fault(exchange, LT_INVALID_INPUT, "a trial cannot start another");
    if (strlen(given->envelope) > LT_LARGEST_TRIAL)
        return lt_fault(exchange, LT_LIMIT_EXCEEDED, "the envelope of a trial can have 1 MiB at most");
    if (strlen(given->path) > LONGEST_ADDRESS || (given->action && strlen(given->action) > LONGEST_ADDRESS))
        return lt_fault(exchange, LT_LIMIT_EXCEEDED, "a path or an action can have %d bytes at most", LONGEST_ADDRESS);
    if (given->action && strpbrk(given->action, "\"\\\r\n"))
        return lt_fault(exchange, LT_INVALID_INPUT, "action: expected a URI, without quotes");
    struct lt_soap_trial *trial = LT_NEW(arena, struct lt_soap_trial);
    *trial = (struct lt_soap_trial){exchange,
                                    lt_arena_string(arena, given->path),
                                    lt_arena_string(arena, given->action),
                                    lt_text_copy(arena, lt_text_of(given->envelope)),
                                    answer,
                                    call};
    return test_bed->start(test_bed->server, trial) ? LT_SUSPEND : LT_FAULT;
}
