/* A relay's steps, the threads that they run on, and its time limit. */
#include "services/relay/relay.h"

#include "message/once.h"

enum {
    TENTHS_OF_STOP_TIME = 9
};

bool lt_relay_understands(const void *settings, const struct lt_exchange *exchange, struct lt_name block)
{
    (void)settings;
    const struct lt_envelope *envelope = &exchange->in.envelope;
    for (size_t i = 0; i < envelope->block_count; i++)
        if (envelope->blocks[i].must_understand && !envelope->blocks[i].is_for_last &&
            lt_name_equal(lt_xml_name(envelope->blocks[i].element), block))
            return false;
    return true;
}

static bool understands_in_reply(const struct lt_exchange *exchange, struct lt_name block)
{
    return lt_relay_understands(NULL, exchange, block);
}

static void run_step(struct lt_work *work)
{
    struct lt_relay *relay = LT_CONTAINER(work, struct lt_relay, work);
    relay->step(relay);
}

static void end_step(struct lt_work *work)
{
    struct lt_relay *relay = LT_CONTAINER(work, struct lt_relay, work);
    relay->after(relay);
}

/* `source` has the message that the step works on. */
static void take_step(struct lt_relay *relay, const struct lt_exchange *source, void (*step)(struct lt_relay *relay),
                      void (*after)(struct lt_relay *relay))
{
    const struct lt_inbound *in = &source->in;
    if (in->wire.body.size <= LT_LARGEST_ON_LOOP && in->package.size <= LT_LARGEST_ON_LOOP) {
        step(relay);
        after(relay);
        return;
    }
    relay->step = step;
    relay->after = after;
    relay->work = (struct lt_work){run_step, end_step, source->loop};
    lt_pool_submit(relay->call->host->pool, &relay->work);
}

static void resume(struct lt_letter *letter)
{
    struct lt_relay *relay = LT_CONTAINER(letter, struct lt_relay, letter);
    lt_exchange_resume(relay->call->exchange, relay->move);
}

void lt_relay_finish(struct lt_relay *relay)
{
    struct lt_exchange *exchange = relay->call->exchange;
    lt_timer_stop(exchange->loop, &relay->timer);
    exchange->interrupt = NULL;
    if (relay->onward)
        lt_exchange_free(relay->onward);
    relay->onward = NULL;
    if (relay->is_starting)
        lt_loop_post(exchange->loop, &relay->letter, resume);
    else
        resume(&relay->letter);
}

static void answer(struct lt_relay *relay)
{
    lt_relay_write_answer(relay);
    lt_exchange_free(relay->onward);
    relay->onward = NULL;
}

void lt_relay_answer(struct lt_relay *relay, enum lt_effect effect, void (*after)(struct lt_relay *relay))
{
    relay->effect = effect;
    relay->is_answered = true;
    take_step(relay, relay->onward, answer, after);
}

static void give_up(struct lt_timer *timer)
{
    struct lt_relay *relay = LT_CONTAINER(timer, struct lt_relay, timer);
    relay->call->exchange->interrupt = NULL;
    relay->carrier->cancel(relay);
}

/* A caller that has closed its side may still be listening, and the service is at work anyway. */
static void interrupt(void *waiter, enum lt_interruption why)
{
    struct lt_relay *relay = waiter;
    struct lt_exchange *exchange = relay->call->exchange;
    int64_t patience = relay->call->limits->stop_time * TENTHS_OF_STOP_TIME / 10;
    if (why == LT_CALLER_GONE)
        exchange->interrupt = interrupt;
    else if (relay->timer.due > lt_loop_now(exchange->loop) + patience)
        lt_timer_start(exchange->loop, &relay->timer, patience, give_up);
}

static void send_on(struct lt_relay *relay)
{
    struct lt_exchange *exchange = relay->call->exchange;
    if (exchange->error.kind) {
        relay->move = LT_FAULT;
        lt_relay_finish(relay);
        return;
    }
    if (relay->carrier->cancel) {
        lt_timer_start(exchange->loop, &relay->timer, relay->terms->timeout, give_up);
        exchange->interrupt = interrupt;
        exchange->waiter = relay;
        if (exchange->is_interrupted)
            interrupt(relay, exchange->interruption);
    }
    relay->carrier->send(relay);
}

enum lt_move lt_relay_start(struct lt_relay *relay)
{
    struct lt_exchange *exchange = relay->call->exchange;
    if (exchange->once.is_repeat) {
        lt_exchange_free(relay->onward);
        return lt_reply_is_lost(exchange);
    }
    relay->endpoint = *relay->onward->endpoint;
    relay->endpoint.understands = understands_in_reply;
    relay->endpoint.relays = true;
    relay->onward->endpoint = &relay->endpoint;
    relay->is_starting = true;
    take_step(relay, exchange, lt_relay_write_request, send_on);
    relay->is_starting = false;
    return LT_SUSPEND;
}
