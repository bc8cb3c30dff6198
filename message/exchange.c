#include "message/exchange.h"

#include <assert.h>

void lt_chain_add(struct lt_chain *chain, struct lt_handler handler)
{
    assert(chain->count < LT_MOST_HANDLERS);
    int place = chain->count++;
    for (; place > 0 && chain->handlers[place - 1].phase > handler.phase; place--)
        chain->handlers[place] = chain->handlers[place - 1];
    chain->handlers[place] = handler;
}

struct lt_exchange *lt_exchange_new(struct lt_loop *loop, const struct lt_chain *chain)
{
    struct lt_arena *arena = lt_arena_new();
    struct lt_exchange *exchange = LT_NEW(arena, struct lt_exchange);
    exchange->arena = arena;
    exchange->error.arena = arena;
    exchange->loop = loop;
    exchange->chain = chain;
    return exchange;
}

void lt_exchange_release_input(struct lt_exchange *exchange)
{
    lt_buffer_free(&exchange->in.wire.body);
    lt_buffer_free(&exchange->in.package);
    lt_xml_free(exchange->in.document);
    exchange->in.document = NULL;
    exchange->in.envelope = (struct lt_envelope){0};
}

static void discard_output(struct lt_exchange *exchange)
{
    lt_buffer_free(&exchange->out.wire.body);
    lt_buffer_free(&exchange->out.blocks);
    lt_buffer_free(&exchange->out.payload);
}

void lt_exchange_free(struct lt_exchange *exchange)
{
    lt_exchange_release_input(exchange);
    discard_output(exchange);
    lt_arena_free(exchange->arena);
}

static void enter(struct lt_exchange *exchange, enum lt_stage stage)
{
    if (exchange->chain->count == 0 && stage != LT_STAGE_ENDPOINT)
        stage = stage == (exchange->is_client ? LT_STAGE_OUTBOUND : LT_STAGE_INBOUND) ? LT_STAGE_ENDPOINT
                                                                                      : LT_STAGE_FINISHED;
    exchange->stage = stage;
    exchange->position = stage == LT_STAGE_INBOUND ? 0 : exchange->chain->count - 1;
}

static void move_client(struct lt_exchange *exchange, enum lt_move move)
{
    if (move == LT_FAULT)
        enter(exchange, LT_STAGE_FINISHED);
    else if (exchange->stage == LT_STAGE_ENDPOINT)
        enter(exchange, LT_STAGE_INBOUND);
    else if (exchange->stage == LT_STAGE_OUTBOUND && --exchange->position < 0)
        enter(exchange, LT_STAGE_ENDPOINT);
    else if (exchange->stage == LT_STAGE_INBOUND &&
             (move == LT_REPLY || ++exchange->position == exchange->chain->count))
        exchange->stage = LT_STAGE_FINISHED;
}

static void move_server(struct lt_exchange *exchange, enum lt_move move)
{
    if (move == LT_FAULT && exchange->stage != LT_STAGE_FAULTING) {
        /* The reply that was on its way out gives way to the fault. */
        if (exchange->stage == LT_STAGE_OUTBOUND) {
            discard_output(exchange);
            exchange->out = (struct lt_outbound){0};
        }
        enter(exchange, LT_STAGE_FAULTING);
    } else if (exchange->stage == LT_STAGE_OUTBOUND || exchange->stage == LT_STAGE_FAULTING) {
        if (--exchange->position < 0)
            enter(exchange, LT_STAGE_FINISHED);
    } else if (exchange->stage == LT_STAGE_ENDPOINT || move == LT_REPLY) {
        enter(exchange, LT_STAGE_OUTBOUND);
    } else if (++exchange->position == exchange->chain->count) {
        enter(exchange, LT_STAGE_ENDPOINT);
    }
}

static enum lt_move ask(struct lt_exchange *exchange)
{
    if (exchange->stage == LT_STAGE_ENDPOINT)
        return exchange->endpoint->serve(exchange->endpoint->self, exchange);
    const struct lt_handler *handler = &exchange->chain->handlers[exchange->position];
    enum lt_move (*function)(void *, struct lt_exchange *) = exchange->stage == LT_STAGE_INBOUND ? handler->on_inbound
                                                             : exchange->stage == LT_STAGE_OUTBOUND
                                                                 ? handler->on_outbound
                                                                 : handler->on_fault;
    return function ? function(handler->self, exchange) : LT_NEXT;
}

static void pass_on_interruption(struct lt_exchange *exchange)
{
    void (*interrupt)(void *, enum lt_interruption) = exchange->interrupt;
    if (interrupt && exchange->is_interrupted) {
        exchange->interrupt = NULL;
        interrupt(exchange->waiter, exchange->interruption);
    }
}

void lt_exchange_resume(struct lt_exchange *exchange, enum lt_move move)
{
    for (;;) {
        if (exchange->observe)
            exchange->observe(exchange, move);
        if (move == LT_SUSPEND)
            break;
        exchange->interrupt = NULL;
        (exchange->is_client ? move_client : move_server)(exchange, move);
        if (exchange->stage == LT_STAGE_FINISHED) {
            exchange->finished(exchange);
            return;
        }
        move = ask(exchange);
    }
    pass_on_interruption(exchange);
}

void lt_exchange_start(struct lt_exchange *exchange, void (*finished)(struct lt_exchange *exchange), void *owner)
{
    exchange->finished = finished;
    exchange->owner = owner;
    enter(exchange, exchange->is_client ? LT_STAGE_OUTBOUND : LT_STAGE_INBOUND);
    lt_exchange_resume(exchange, ask(exchange));
}

void lt_exchange_interrupt(struct lt_exchange *exchange, enum lt_interruption why)
{
    exchange->is_interrupted = true;
    exchange->interruption = why;
    pass_on_interruption(exchange);
}

void **lt_exchange_slot(struct lt_exchange *exchange)
{
    return &exchange->slots[exchange->position];
}

void *lt_exchange_slot_of(const struct lt_exchange *exchange, enum lt_phase phase)
{
    for (int i = 0; i < exchange->chain->count; i++)
        if (exchange->chain->handlers[i].phase == phase)
            return exchange->slots[i];
    return NULL;
}

bool lt_chain_understands(const struct lt_exchange *exchange, struct lt_name block)
{
    const struct lt_chain *chain = exchange->chain;
    for (int i = 0; i < chain->count; i++)
        if (chain->handlers[i].understands && chain->handlers[i].understands(chain->handlers[i].self, exchange, block))
            return true;
    return false;
}

static bool is_understood(const struct lt_exchange *exchange, struct lt_name block)
{
    return lt_chain_understands(exchange, block) ||
           (exchange->endpoint->understands && exchange->endpoint->understands(exchange, block));
}

/* SOAP 1.2 Part 1 §2.6: one fault names every such block, and nothing of the message is processed. */
bool lt_exchange_check_understanding(struct lt_exchange *exchange)
{
    const struct lt_envelope *envelope = &exchange->in.envelope;
    for (size_t i = 0; i < envelope->block_count; i++) {
        struct lt_name name = lt_xml_name(envelope->blocks[i].element);
        if (!envelope->blocks[i].must_understand || is_understood(exchange, name))
            continue;
        if (!exchange->error.kind)
            lt_error_set(&exchange->error, LT_MUST_UNDERSTAND, "the header %s is marked mustUnderstand, and is unknown",
                         lt_name_text(exchange->arena, name));
        if (!exchange->is_client && exchange->soap->has_subcodes)
            lt_fault_write_not_understood(&exchange->out.blocks, name);
    }
    return !exchange->error.kind;
}

bool lt_exchange_check_action(struct lt_exchange *exchange, const char *expected)
{
    if (!exchange->in.is_action_binding || !expected || lt_same(exchange->in.action, expected))
        return true;
    return lt_fail(&exchange->error, LT_UNKNOWN_OPERATION, "the Action %s is not that of the Body's operation, %s",
                   lt_quote(exchange->arena, lt_text_of(exchange->in.action)), expected);
}
