/* The source against the destination, over a simulated network and disks. */
#include "message/reliable/destination.h"
#include "message/reliable/source.h"
#include "tests/unit/destination.h"
#include "tests/unit/support.h"

enum {
    MESSAGES = 120,
    MOST_PACKETS = 4096,
    MOST_SEQUENCES = 2048,
    MOST_STEPS = 200000,
};

/* Chances are in thousandths. */
struct weather {
    uint64_t loss;
    uint64_t duplication; /* only where the transport is lossy */
    uint64_t source_crash;
    uint64_t destination_crash;
    uint64_t delay;
    bool is_lossy;
    bool is_forgetful; /* the destination keeps its sequences in memory */
    bool is_mute;      /* it drops what is early, and acknowledges only at the end */
    bool is_one_way;
    int refused; /* a message that it answers with a fault and never takes, from 1; or 0 */
};

struct packet {
    int64_t due;
    bool is_answer;
    int life; /* of the source that sent the request */
    int sequence;
    int message;
    struct lt_source_move move;
    enum lt_source_result result;
    bool has_acknowledgement;
    struct lt_acknowledgement acknowledgement;
};

struct peer_sequence {
    struct lt_destination state;
    int kept[MESSAGES + 2]; /* by number */
};

static struct world {
    struct weather weather;
    int64_t now;
    struct packet packets[MOST_PACKETS];
    size_t packet_count;

    struct lt_source source;
    int life;
    int sequence;
    int64_t serials_heard[MOST_PACKETS];

    /* The source's disk. */
    int stored_sequence;
    int64_t stored_last;
    int64_t numbers[MESSAGES];
    int fates[MESSAGES]; /* plus 1; 0 while it is pending */

    struct peer_sequence sequences[MOST_SEQUENCES];
    int sequence_count;
    int effects[MESSAGES];
    int last_effect;
    int64_t sent;
} world;

static const struct lt_destination_rules rules = {LT_EXACTLY_ONCE, true, LT_NO_DISCARD, 8, 16};

static bool happens(uint64_t chance)
{
    return test_random(1000) < chance;
}

static void enqueue(struct packet packet)
{
    struct lt_ranges received = {0};
    for (size_t i = 0; i < packet.acknowledgement.received.count; i++)
        lt_ranges_add(&received, packet.acknowledgement.received.items[i]);
    packet.acknowledgement.received = received;
    packet.due = world.now + 1 + (int64_t)test_random(world.weather.delay + 1);
    assert_true(world.packet_count < MOST_PACKETS);
    world.packets[world.packet_count++] = packet;
}

/* A connection that breaks says so, and a datagram that is lost does not. */
static void transmit(struct packet packet)
{
    if (!happens(world.weather.loss)) {
        enqueue(packet);
        if (world.weather.is_lossy && happens(world.weather.duplication))
            enqueue(packet);
    } else if (!world.weather.is_lossy) {
        packet.result = !packet.is_answer && happens(500) ? LT_ANSWER_NOT_SENT : LT_ANSWER_LOST;
        packet.is_answer = true;
        packet.has_acknowledgement = false;
        enqueue(packet);
    }
}

static void take_effect(int message)
{
    assert_int_equal(world.effects[message]++, 0);
    assert_true(message > world.last_effect);
    world.last_effect = message;
}

static enum lt_source_result receive_message(struct peer_sequence *sequence, const struct packet *packet)
{
    struct lt_destination *state = &sequence->state;
    struct lt_arrival arrival = {packet->move.number};
    enum lt_destination_verdict verdict = lt_destination_judge(state, &rules, arrival);
    if (packet->message + 1 == world.weather.refused)
        return LT_ANSWER_SENDER_FAULT;
    if (verdict >= LT_VERDICT_UNKNOWN)
        return verdict == LT_VERDICT_UNKNOWN ? LT_ANSWER_UNKNOWN : LT_ANSWER_CLOSED;
    if (world.weather.is_mute && verdict != LT_VERDICT_DELIVER)
        return LT_ANSWER_EMPTY;
    apply_verdict(state, arrival, verdict);
    if (verdict == LT_VERDICT_DELIVER)
        take_effect(packet->message);
    if (verdict == LT_VERDICT_KEEP)
        sequence->kept[arrival.number] = packet->message;
    for (int64_t next; state->phase == LT_DESTINATION_OPEN && (next = lt_destination_next(state, &rules));) {
        struct lt_arrival released = {next, .is_released = true};
        assert_int_equal(lt_destination_judge(state, &rules, released), LT_VERDICT_DELIVER);
        apply_verdict(state, released, LT_VERDICT_DELIVER);
        take_effect(sequence->kept[next]);
    }
    return arrival.number <= state->turn && !world.weather.is_one_way ? LT_ANSWER_REPLY : LT_ANSWER_EMPTY;
}

static void serve(struct packet packet)
{
    enum lt_source_deed deed = packet.move.deed;
    struct peer_sequence *sequence = &world.sequences[packet.sequence];
    bool is_end = deed == LT_SOURCE_CLOSE || deed == LT_SOURCE_TERMINATE;
    packet.is_answer = true;
    packet.result = LT_ANSWER_EMPTY;
    if (deed == LT_SOURCE_CREATE) {
        assert_true(++world.sequence_count < MOST_SEQUENCES);
        packet.sequence = world.sequence_count;
        packet.result = LT_ANSWER_REPLY;
    } else if (sequence->state.phase == LT_DESTINATION_ENDED) {
        packet.result = LT_ANSWER_UNKNOWN;
    } else if (deed == LT_SOURCE_SEND) {
        packet.result = receive_message(sequence, &packet);
    } else if (is_end) {
        assert_true(lt_destination_close(&sequence->state,
                                         deed == LT_SOURCE_CLOSE ? LT_DESTINATION_CLOSED : LT_DESTINATION_ENDED,
                                         packet.move.number));
    }
    assert_int_not_equal(deed, LT_SOURCE_COMPLAIN);
    packet.has_acknowledgement = deed != LT_SOURCE_CREATE && packet.result != LT_ANSWER_UNKNOWN &&
                                 packet.result != LT_ANSWER_SENDER_FAULT && (is_end || !world.weather.is_mute);
    packet.acknowledgement = (struct lt_acknowledgement){.received = sequence->state.received};
    transmit(packet);
}

static void hear(const struct packet *packet)
{
    int64_t *heard = &world.serials_heard[packet->move.serial % MOST_PACKETS];
    if (packet->life != world.life || *heard == packet->move.serial)
        return;
    *heard = packet->move.serial;
    struct lt_source_answer answer = {packet->result, packet->has_acknowledgement ? &packet->acknowledgement : NULL};
    if (lt_source_hear(&world.source, &packet->move, &answer, world.now) && packet->move.deed == LT_SOURCE_CREATE &&
        packet->result == LT_ANSWER_REPLY) {
        world.sequence = packet->sequence;
        lt_source_open(&world.source, 0, 0, world.now);
    }
}

static int message_numbered(int64_t number)
{
    for (int i = 0; i < MESSAGES; i++)
        if (!world.fates[i] && world.numbers[i] == number)
            return i;
    fail();
    return 0;
}

static void restart_source(const struct lt_reliable_version *version, int64_t window)
{
    lt_source_free(&world.source);
    world.source = (struct lt_source){version, window, 2000, world.weather.is_lossy};
    world.life++;
    memset(world.serials_heard, 0, sizeof world.serials_heard);
    world.sequence = world.stored_sequence;
    if (!world.sequence)
        return;
    lt_source_open(&world.source, world.stored_last, 0, world.now);
    for (int i = 0; i < MESSAGES; i++)
        if (!world.fates[i] && world.numbers[i])
            lt_source_add(&world.source, world.numbers[i], !world.weather.is_one_way, true);
}

/* Returns whether any is pending. */
static bool number_messages(void)
{
    bool is_pending = false;
    for (int i = 0; i < MESSAGES; i++) {
        is_pending |= !world.fates[i];
        if (world.fates[i] || world.numbers[i] || !lt_source_room(&world.source, world.now))
            continue;
        world.stored_sequence = world.sequence;
        world.numbers[i] = world.stored_last = world.source.last + 1;
        lt_source_add(&world.source, world.numbers[i], !world.weather.is_one_way, false);
    }
    assert_true((int64_t)world.source.slot_count <= world.source.window);
    return is_pending;
}

static bool make_moves(void)
{
    struct lt_source_move move;
    bool has_moved = false;
    for (; lt_source_next(&world.source, world.now, &move); has_moved = true) {
        if (move.deed == LT_SOURCE_SETTLE) {
            if (move.fate != LT_FATE_UNSENT)
                world.fates[message_numbered(move.number)] = 1 + (int)move.fate;
        } else if (move.deed == LT_SOURCE_FORGET) {
            world.stored_sequence = 0;
            memset(world.numbers, 0, sizeof world.numbers);
            lt_source_part(&world.source);
        } else {
            world.sent += move.deed == LT_SOURCE_SEND;
            transmit((struct packet){.life = world.life,
                                     .sequence = world.sequence,
                                     .message = move.deed == LT_SOURCE_SEND ? message_numbered(move.number) : 0,
                                     .move = move});
        }
    }
    return has_moved;
}

/* The requests that were at the destination are lost with it. */
static void crash_destination(void)
{
    for (int i = 1; world.weather.is_forgetful && i <= world.sequence_count; i++)
        world.sequences[i].state.phase = LT_DESTINATION_ENDED;
    for (size_t i = 0; i < world.packet_count; i++) {
        world.packets[i].is_answer = true;
        world.packets[i].result = LT_ANSWER_LOST;
        world.packets[i].has_acknowledgement = false;
    }
}

static void pass_time(void)
{
    int64_t due = lt_source_due(&world.source, world.now);
    assert_true(due > world.now);
    size_t first = 0;
    for (size_t i = 1; i < world.packet_count; i++)
        first = world.packets[i].due < world.packets[first].due ? i : first;
    if (!world.packet_count || world.packets[first].due > due) {
        assert_true(due != INT64_MAX);
        world.now = due;
        return;
    }
    struct packet packet = world.packets[first];
    world.packets[first] = world.packets[--world.packet_count];
    world.now = packet.due;
    if (packet.is_answer)
        hear(&packet);
    else
        serve(packet);
    lt_ranges_free(&packet.acknowledgement.received);
}

static void clear_world(void)
{
    lt_source_free(&world.source);
    for (size_t i = 0; i < world.packet_count; i++)
        lt_ranges_free(&world.packets[i].acknowledgement.received);
    for (int i = 0; i <= world.sequence_count; i++)
        lt_ranges_free(&world.sequences[i].state.received);
}

static void simulate(struct weather weather, const struct lt_reliable_version *version, int64_t window)
{
    memset(&world, 0, sizeof world);
    world.weather = weather;
    world.last_effect = -1;
    restart_source(version, window);
    for (int step = 0;; step++) {
        assert_true(step < MOST_STEPS);
        bool is_pending = number_messages();
        if (!is_pending && world.source.phase == LT_SOURCE_AT_REST)
            break;
        if (!is_pending)
            lt_source_finish(&world.source);
        if (world.source.phase == LT_SOURCE_AT_REST)
            lt_source_create(&world.source, world.now);
        if (make_moves() || world.source.phase == LT_SOURCE_AT_REST)
            continue;
        pass_time();
        if (happens(weather.source_crash))
            restart_source(version, window);
        if (happens(weather.destination_crash))
            crash_destination();
    }
    clear_world();
}

static int count_fate(enum lt_source_fate fate)
{
    int count = 0;
    for (int i = 0; i < MESSAGES; i++)
        count += world.fates[i] == 1 + (int)fate;
    return count;
}

/* That no message took effect twice or out of order is checked as it happens. */
static void check_fates_are_true(void)
{
    for (int i = 0; i < MESSAGES; i++) {
        enum lt_source_fate fate = (enum lt_source_fate)(world.fates[i] - 1);
        if (fate == LT_FATE_TAKEN || fate == LT_FATE_REPLIED || fate == LT_FATE_REFUSED)
            assert_int_equal(world.effects[i], fate != LT_FATE_REFUSED);
    }
}

static struct weather any_weather(void)
{
    return (struct weather){test_random(400),
                            test_random(300),
                            test_random(8),
                            test_random(8),
                            test_random(60),
                            test_random(2),
                            .is_one_way = test_random(2)};
}

static void simulate_any(struct weather weather)
{
    simulate(weather, lt_reliable_versions[test_random(2)], 1 + (int64_t)test_random(24));
    check_fates_are_true();
}

TEST(each_message_takes_effect_once_and_in_order_whatever_is_lost_and_whoever_crashes)
{
    for (int run = 0; run < 150; run++) {
        struct weather weather = any_weather();
        simulate_any(weather);
        assert_int_equal(count_fate(weather.is_one_way ? LT_FATE_TAKEN : LT_FATE_REPLIED), MESSAGES);
    }
}

TEST(a_destination_that_forgets_gets_nothing_twice_and_what_is_in_doubt_is_called_so)
{
    int unknown = 0;
    for (int run = 0; run < 100; run++) {
        struct weather weather = any_weather();
        weather.is_forgetful = true;
        simulate_any(weather);
        unknown += count_fate(LT_FATE_UNKNOWN);
    }
    assert_in_range(unknown, 1, 100 * MESSAGES / 2);
}

TEST(a_destination_that_acknowledges_only_at_the_end_gets_every_message)
{
    for (int run = 0; run < 30; run++) {
        simulate((struct weather){test_random(200), .delay = 20, .is_mute = true, .is_one_way = true},
                 lt_reliable_versions[0], 8);
        check_fates_are_true();
        assert_int_equal(count_fate(LT_FATE_TAKEN), MESSAGES);
    }
}

TEST(a_message_that_is_refused_ends_its_sequence_and_the_rest_go_on)
{
    for (int run = 0; run < 50; run++) {
        struct weather weather = any_weather();
        weather.refused = 1 + (int)test_random(MESSAGES / 2);
        simulate_any(weather);
        assert_int_equal(world.effects[weather.refused - 1], 0);
        assert_int_equal(world.effects[MESSAGES - 1], 1);
    }
}

TEST(nothing_is_repeated_where_nothing_is_lost_or_overtaken)
{
    for (int is_lossy = 0; is_lossy < 2; is_lossy++) {
        simulate((struct weather){.is_lossy = is_lossy}, lt_reliable_versions[0], 1);
        assert_int_equal(world.sent, MESSAGES);
        assert_int_equal(world.sequence_count, 1);
        assert_int_equal(world.sequences[1].state.phase, LT_DESTINATION_ENDED);
    }
}

static struct lt_source_move next_move(struct lt_source *source, int64_t now)
{
    struct lt_source_move move;
    assert_true(lt_source_next(source, now, &move));
    return move;
}

TEST(a_silent_peer_gets_one_request_at_a_time_ever_more_rarely)
{
    struct lt_source source = {lt_reliable_versions[0], 8, 30000};
    struct lt_source_move move;
    lt_source_open(&source, 0, 0, 0);
    for (int i = 1; i <= 8; i++)
        lt_source_add(&source, i, true, false);
    int count = 0;
    for (int64_t now = 0; now < 600000; now = lt_source_due(&source, now))
        for (; lt_source_next(&source, now, &move); count++)
            lt_source_hear(&source, &move, &(struct lt_source_answer){LT_ANSWER_NOT_SENT}, now);
    assert_in_range(count, 20, 30);
    lt_source_free(&source);
}

TEST(a_nack_brings_a_repeat_before_its_time)
{
    struct lt_source source = {lt_reliable_versions[0], 8, 30000};
    struct lt_acknowledgement nack = {.missing = {&(struct lt_range){1, 1}, 1}};
    lt_source_open(&source, 0, 0, 0);
    lt_source_add(&source, 1, true, false);
    lt_source_add(&source, 2, true, false);
    next_move(&source, 0);
    struct lt_source_move second = next_move(&source, 10);
    lt_source_hear(&source, &second, &(struct lt_source_answer){LT_ANSWER_EMPTY, &nack}, 15);
    assert_int_equal(next_move(&source, 15).number, 1);
    lt_source_free(&source);
}

TEST(a_sequence_takes_no_message_in_the_second_half_of_its_life)
{
    struct lt_source source = {lt_reliable_versions[0], 8, 30000};
    lt_source_open(&source, 3, 1000, 0);
    assert_int_equal(lt_source_room(&source, 499), 8);
    assert_int_equal(lt_source_room(&source, 500), 0);
    assert_int_equal(next_move(&source, 500).deed, LT_SOURCE_FORGET);
    lt_source_part(&source);
    assert_int_equal(next_move(&source, 500).deed, LT_SOURCE_CLOSE);
    lt_source_free(&source);
}

TEST(the_replies_to_acknowledge_stay_few_however_many_are_abandoned)
{
    struct lt_source source = {lt_reliable_versions[0], 8, 30000};
    for (int64_t number = 2; number < 10000; number += 2)
        lt_source_keep_reply(&source, number);
    assert_true(source.replies.count <= 17);
    assert_false(lt_ranges_has(&source.replies, 9998 - 15));
    lt_source_free(&source);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(each_message_takes_effect_once_and_in_order_whatever_is_lost_and_whoever_crashes),
        CASE(a_destination_that_forgets_gets_nothing_twice_and_what_is_in_doubt_is_called_so),
        CASE(a_destination_that_acknowledges_only_at_the_end_gets_every_message),
        CASE(a_message_that_is_refused_ends_its_sequence_and_the_rest_go_on),
        CASE(nothing_is_repeated_where_nothing_is_lost_or_overtaken),
        CASE(a_silent_peer_gets_one_request_at_a_time_ever_more_rarely),
        CASE(a_nack_brings_a_repeat_before_its_time),
        CASE(a_sequence_takes_no_message_in_the_second_half_of_its_life),
        CASE(the_replies_to_acknowledge_stay_few_however_many_are_abandoned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
