#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/period.h"
#include "cli/commands.h"
#include "cli/security.h"
#include "container/routes.h"
#include "handlers/security/examination.h"

/* A store begins with "SQLite"; XML with `<`, space or a byte order mark. */
bool lt_is_message_file(const char *path)
{
    if (lt_same(path, "-") || lt_text_ends_with(lt_text_of(path), ".xml"))
        return true;
    FILE *file = fopen(path, "rbe");
    int first = file ? fgetc(file) : EOF;
    if (file)
        fclose(file);
    return first > 0 && strchr("< \t\r\n\xEF\xFE\xFF", first);
}

static bool take_apps_policy(const struct lt_invocation *invocation, const char *folder, struct lt_policy *policy)
{
    const char *service = lt_option(invocation, "service", "tasks");
    struct lt_app *app = lt_load_and_report(invocation->arena, folder).app;
    if (!app)
        return lt_fail(invocation->error, LT_INVALID_INPUT, "the app has mistakes");
    lt_app_free_with(invocation->arena, app);
    const struct lt_policy *own = lt_app_policy(app, service, service);
    if (own)
        *policy = *own;
    return own || lt_fail(invocation->error, LT_INVALID_INPUT, "the app has no policy for %s", service);
}

static bool read_policy(const struct lt_invocation *invocation, struct lt_policy *policy)
{
    const char *folder = lt_option(invocation, "app", NULL);
    struct lt_key_files files = {lt_option(invocation, "key", NULL), getenv(LT_KEY_PASSWORD_VARIABLE),
                                 .trust = lt_option(invocation, "trust", NULL)};
    if (folder && (files.key || files.trust))
        return lt_fail(invocation->error, LT_INVALID_INPUT, "--app has keys of its own; leave out --key and --trust");
    if (folder ? !take_apps_policy(invocation, folder, policy)
               : !lt_keyring_load(invocation->arena, &files, &policy->keyring, invocation->error))
        return false;
    unsigned named = 0;
    for (struct lt_text rest = lt_text_of(lt_option(invocation, "algorithms", "")); rest.size;) {
        struct lt_text name = lt_text_copy(invocation->arena, lt_text_split(&rest, ','));
        if (!lt_policy_name_algorithm(policy, name.data, &named))
            return lt_fail(invocation->error, LT_INVALID_INPUT, "--algorithms: %s is unknown",
                           lt_quote(invocation->arena, name));
    }
    return true;
}

static bool read_time(const struct lt_invocation *invocation, int64_t *now)
{
    const char *text = lt_option(invocation, "at", NULL);
    *now = lt_clock_now(&lt_system_clock);
    return !text || lt_time_parse(lt_text_of(text), now) ||
           lt_fail(invocation->error, LT_INVALID_INPUT, "--at takes a time such as 2026-01-31T12:00:00Z");
}

static bool read_envelope(const struct lt_invocation *invocation, struct lt_envelope *envelope)
{
    struct lt_xml_source source = {.limits = &lt_default_limits};
    if (!lt_file_read(invocation->arena, invocation->words[0], source.limits->envelope, &source.bytes,
                      invocation->error))
        return false;
    const xmlNode *root = lt_xml_parse_into(invocation->arena, &source, invocation->error);
    return root && lt_envelope_read(invocation->arena, root, NULL, envelope, invocation->error);
}

static const struct lt_value *describe(const struct lt_examination *examination)
{
    struct lt_arena *arena = examination->arena;
    const X509 *signer = examination->credentials.signer;
    struct lt_value *problems = lt_list_new(arena);
    for (size_t i = 0; i < examination->finding_count; i++) {
        struct lt_value *problem = lt_record_new(arena);
        lt_record_add_string(arena, problem, "code", examination->findings[i].code);
        lt_record_add_string(arena, problem, "reason", examination->findings[i].explanation);
        lt_record_add_string(arena, problem, "bytes", examination->findings[i].bytes.data);
        lt_list_add(arena, problems, problem);
    }
    struct lt_value *parts = lt_list_new(arena);
    for (size_t i = 0; i < examination->signed_part_count; i++)
        lt_list_add(arena, parts, lt_value_string(arena, examination->signed_parts[i]));
    struct lt_value *report = lt_record_new(arena);
    lt_record_add(arena, report, "problems", problems);
    lt_record_add_string(arena, report, "signer", signer ? lt_certificate_subject(arena, signer) : NULL);
    lt_record_add(arena, report, "signed", parts);
    lt_record_add(arena, report, "encrypted", lt_value_boolean(examination->has_decrypted));
    lt_record_add_string(arena, report, "user", examination->credentials.user);
    return report;
}

/* Takes NULL. A message's text must not reach a terminal as it is. */
static void print_line(const char *label, const char *text, const char *ending)
{
    if (!text)
        return;
    struct lt_buffer line = {0};
    lt_buffer_add_printable(&line, lt_text_of(text), SIZE_MAX);
    printf("%s: %s%s\n", label, lt_buffer_string(&line), ending);
    lt_buffer_free(&line);
}

static void print_report(const struct lt_examination *examination, const struct lt_value *report)
{
    struct lt_buffer parts = {0};
    for (size_t i = 0; i < examination->signed_part_count; i++)
        lt_buffer_format(&parts, "%s%s", i ? ", " : "", examination->signed_parts[i]);
    print_line("signer", lt_record_string(report, "signer"), "");
    print_line("signed", parts.size ? lt_buffer_string(&parts) : NULL, "");
    print_line("user", examination->credentials.user, " (the password is not checked)");
    lt_buffer_free(&parts);
    for (size_t i = 0; i < examination->finding_count; i++) {
        print_line(examination->findings[i].code, examination->findings[i].explanation, "");
        print_line("  those bytes", examination->findings[i].bytes.data, "");
    }
    if (!examination->finding_count)
        puts(examination->signature.size ? "the message passes" : "the message passes, and has no signature");
}

/* Findings name settings, and without an app options stand for those. */
static const char *name_options(struct lt_arena *arena, const char *explanation)
{
    static const char *const settings[] = {"key", "trust", "algorithms"};
    for (size_t i = 0; i < LT_COUNT(settings); i++) {
        const char *quoted = lt_arena_format(arena, "`%s`", settings[i]);
        const char *found = strstr(explanation, quoted);
        if (found)
            explanation = lt_arena_format(arena, "%.*s--%s%s", (int)(found - explanation), explanation, settings[i],
                                          found + strlen(quoted));
    }
    return explanation;
}

enum lt_exit lt_verify_message(const struct lt_invocation *invocation)
{
    struct lt_policy policy = lt_plain_policy();
    struct lt_envelope envelope;
    struct lt_examination examination = {invocation->arena, &policy, .limits = &lt_default_limits,
                                         .envelope = &envelope, .is_thorough = true};
    if (!read_policy(invocation, &policy) || !read_time(invocation, &examination.now))
        return lt_command_fail(invocation, LT_EXIT_USAGE);
    if (!read_envelope(invocation, &envelope))
        return lt_command_fail(invocation, LT_EXIT_FAILED);
    /* Whoever names the authorities is asking about a signature. */
    examination.requirements = lt_option(invocation, "trust", NULL) ? LT_REQUIRE_SIGNATURE : policy.requirements;
    bool has_passed = lt_examine(&examination);
    for (size_t i = 0; !lt_option(invocation, "app", NULL) && i < examination.finding_count; i++)
        examination.findings[i].explanation = name_options(invocation->arena, examination.findings[i].explanation);
    const struct lt_value *report = describe(&examination);
    if (lt_option(invocation, "json", NULL))
        lt_print_json(report);
    else
        print_report(&examination, report);
    return has_passed ? LT_EXIT_DONE : LT_EXIT_FAILED;
}
