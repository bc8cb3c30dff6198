/* What comes in by no route: command lines and the files that commands read, devices' messages and documents, and
 * messages of AMQP. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/json.h"
#include "base/layout/layout.h"
#include "base/pack.h"
#include "cli/inputs.h"
#include "cli/lines.h"
#include "eventing/events.h"
#include "eventing/sources/batch.h"
#include "eventing/sources/document.h"
#include "eventing/topic.h"
#include "tests/fuzz/fuzz.h"

#ifdef LT_AMQP_LIBRARY
#include "bridges/amqp/route.h"
#endif

/* Its first word is a layout for the pairs that follow, and --input is JSON itself. */
static enum lt_exit take_inputs(const struct lt_invocation *invocation)
{
    struct lt_arena *arena = invocation->arena;
    int64_t timeout = 0;
    struct lt_text json = lt_text_of(lt_option(invocation, "input", "{}"));
    const struct lt_layout *layout = lt_layout_read(arena, lt_text_of(invocation->words[0]), &(struct lt_error){arena});
    const struct lt_value *under = lt_json_read(arena, json, &fuzz_limits, invocation->error);
    const struct lt_value *pairs = under ? lt_read_pairs(invocation, 1) : NULL;
    struct lt_conversion conversion = {arena, invocation->error, &fuzz_limits, LT_FROM_FORM};
    const struct lt_value *inputs =
        pairs ? lt_overlay(&conversion, layout ? layout->type : NULL, under, pairs, NULL) : NULL;
    if (!inputs || !lt_timeout_option(invocation, &timeout)) {
        fuzz_check_reason(invocation->error->reason);
        return lt_command_fail(invocation, LT_EXIT_USAGE);
    }
    REQUIRE(timeout >= 0 && lt_is_utf8(lt_json_text(arena, inputs)));
    return LT_EXIT_DONE;
}

/* Arguments. A refusal is explained, in words that cannot steer a terminal. */
static void run_command(struct lt_text input)
{
    static const struct lt_option options[] = {{"input", "JSON", ""}, {"timeout", "TIME", ""}, {"verbose", NULL, ""},
                                               {"wait", "[=N]", ""},  {"tag", "T", "", true},  {0}};
    static const struct lt_command subcommands[] = {{"jobs submit", "", "", 1, 32, options, take_inputs}, {0}};
    char **arguments = NULL;
    size_t count = 0;
    while (input.size)
        *LT_PUSH(fuzz_arena, arguments, count) = (char *)fuzz_string(&input);
    char *said = NULL;
    size_t size = 0;
    FILE *streams[] = {stdout, stderr};
    stdout = stderr = open_memstream(&said, &size);
    enum lt_exit status =
        lt_command_run(&(struct lt_command){"jobs", "", "", .subcommands = subcommands}, (int)count, arguments);
    fclose(stdout);
    stdout = streams[0];
    stderr = streams[1];
    REQUIRE((status == LT_EXIT_DONE || size) && !strpbrk(said, "\a\b\r\x1B"));
    free(said);
}

/* A file. Its lines make it up again, unless it is UTF-16. */
static void run_lines(struct lt_text input)
{
    struct lt_lines lines = {"file", memfd_create("file", 0)};
    struct lt_buffer again = {0};
    REQUIRE(lt_file_write_all(lines.descriptor, input) && lseek(lines.descriptor, 0, SEEK_SET) == 0);
    while (!lines.has_ended) {
        REQUIRE(lt_lines_read_more(&lines, &fuzz_error));
        for (struct lt_text line; lt_lines_next(&lines, &line);) {
            REQUIRE(!memchr(line.data, '\n', line.size));
            lt_buffer_add_text(&again, line);
            lt_buffer_add_byte(&again, '\n');
        }
    }
    again.size -= again.size && !lt_text_ends_with(input, "\n");
    struct lt_text whole = lt_buffer_finish(&again, fuzz_arena);
    if (!lines.decoder.is_utf16)
        REQUIRE_SAME(whole, input);
    close(lines.descriptor);
    lt_lines_free(&lines);
}

/* Each is an event with a topic, or says why not; and the store can keep them. */
static void check_items(const struct lt_value *items)
{
    for (size_t i = 0; i < items->list.count; i++) {
        const struct lt_value *item = items->list.items[i];
        const char *topic = lt_record_string(item, "topic");
        if (lt_record_get(item, "problem"))
            fuzz_check_reason(lt_record_string(item, "problem"));
        else
            REQUIRE(topic && lt_topic_check(topic, &fuzz_error) && lt_record_get(item, "body"));
    }
    REQUIRE_IDENTICAL(lt_unpack(fuzz_arena, lt_pack(fuzz_arena, items)), items);
}

/* An envelope. */
static void run_batch(struct lt_text input)
{
    const xmlNode *root = fuzz_xml(input);
    struct lt_envelope envelope;
    if (!root || !fuzz_accepts(lt_envelope_read(fuzz_arena, root, NULL, &envelope, &fuzz_error)))
        return;
    struct lt_sources sources = {.setup.environment = &fuzz_environment};
    struct lt_device device = {&sources, .plan = &(struct lt_edition){.plan = {"site/gate", .topic = "site/gate"}}};
    check_items(lt_batch_split(fuzz_arena, &device, &envelope, !lt_batch_is_pulled(envelope.payload)));
}

/* A `split`, and a document. The second poll of it has nothing new. */
static void run_document(struct lt_text input)
{
    struct lt_device_plan plan = {"site/gate", .topic = "site/gate", .split = fuzz_string(&input),
                                  .only_changes = true};
    struct lt_polled_document first = {fuzz_arena, &plan, &fuzz_limits, input, .error = {fuzz_arena}};
    struct lt_polled_document second = first;
    lt_polled_document_read(&first);
    fuzz_error = first.error;
    if (!fuzz_accepts(!first.error.kind))
        return;
    check_items(first.items);
    second.seen = first.seen;
    lt_polled_document_read(&second);
    REQUIRE(!second.error.kind && !second.items->list.count);
}

#ifdef LT_AMQP_LIBRARY
static void run_amqp(struct lt_text input)
{
    static const char *const names[] = {LT_PROTON_FUNCTIONS(LT_FUNCTION_NAME) NULL};
    REQUIRE(lt_proton.pn_message || lt_library_load(LT_AMQP_LIBRARY, names, &lt_proton, &fuzz_error));
    pn_message_t *message = lt_proton.pn_message();
    struct lt_event event = {.topic = "queue"};
    if (fuzz_accepts(lt_amqp_read(input, message, &fuzz_environment, &event, &fuzz_error)) &&
        fuzz_accepts(lt_event_check(&event, &fuzz_error))) {
        REQUIRE(lt_is_utf8(lt_json_text(fuzz_arena, event.body)));
        REQUIRE(!event.tags || lt_is_utf8(lt_json_text(fuzz_arena, event.tags)));
        REQUIRE(!event.id || lt_is_utf8(lt_text_of(event.id)));
        REQUIRE(!event.action || lt_is_utf8(lt_text_of(event.action)));
    }
    lt_proton.pn_message_free(message);
}
#endif

const struct fuzz_target fuzz_intakes = {
    (const struct fuzz_parser[]){{'c', run_command},
                                 {'l', run_lines},
                                 {'b', run_batch},
                                 {'d', run_document},
#ifdef LT_AMQP_LIBRARY
                                 {'a', run_amqp},
#endif
                                 {0}},
};
