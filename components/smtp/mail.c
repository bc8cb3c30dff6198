#include "base/identity.h"
#include "components/smtp/smtp.h"

enum {
    MOST_MAILBOXES = 1000,
    MOST_ATTACHMENTS = 100,
    MESSAGE_ID_DIGITS = 32,
};

static bool fail_in(struct lt_error *error, const char *setting)
{
    lt_error_locate(error, "%s", setting);
    return false;
}

/* Nil and blank entries are left out, so that an optional input can stand in a list. */
static bool fill_mailboxes(const struct lt_filling *filling, const char *name, const struct lt_formula *formula,
                           struct lt_mailboxes *mailboxes)
{
    const struct lt_value *given;
    if (!lt_fill(filling, name, formula, &given))
        return false;
    bool is_list = given && given->kind == LT_LIST;
    size_t count = is_list ? given->list.count : given != NULL;
    if (count > MOST_MAILBOXES)
        return lt_fail(filling->error, LT_INVALID_INPUT, "%s: there are more than the limit of %d addresses", name,
                       MOST_MAILBOXES);
    for (size_t i = 0; i < count; i++) {
        const struct lt_value *item = is_list ? given->list.items[i] : given;
        if (item->kind != LT_STRING && item->kind != LT_NULL)
            return lt_fail(filling->error, LT_INVALID_INPUT, "%s: expected an address, or a list of them", name);
        if (item->kind == LT_STRING && item->text.size &&
            !lt_mailbox_read(item->text, LT_PUSH(filling->arena, mailboxes->items, mailboxes->count), filling->error))
            return fail_in(filling->error, name);
    }
    return true;
}

static bool fill_addresses(const struct lt_filling *filling, const struct lt_smtp_method *smtp, struct lt_mail *mail)
{
    if (!fill_mailboxes(filling, "from", smtp->from, &mail->from) ||
        !fill_mailboxes(filling, "to", smtp->to, &mail->to) || !fill_mailboxes(filling, "cc", smtp->cc, &mail->cc) ||
        !fill_mailboxes(filling, "bcc", smtp->bcc, &mail->bcc) ||
        !fill_mailboxes(filling, "reply_to", smtp->reply_to, &mail->reply_to))
        return false;
    if (mail->from.count != 1)
        return lt_fail(filling->error, LT_INVALID_INPUT, "from: expected one address");
    return mail->to.count || mail->cc.count || mail->bcc.count ||
           lt_fail(filling->error, LT_INVALID_INPUT, "the mail has no recipient in to, cc or bcc");
}

static bool fill_words(const struct lt_filling *filling, const struct lt_smtp_method *smtp, struct lt_mail *mail)
{
    const struct lt_type *string = lt_type_builtin(LT_TYPE_STRING);
    const struct lt_value *subject;
    const struct lt_value *text;
    const struct lt_value *html;
    if (!lt_fill_as(filling, "subject", smtp->subject, string, &subject) ||
        !lt_fill_as(filling, "text", smtp->text, string, &text) || !lt_fill_markup(filling, "html", smtp->html, &html))
        return false;
    if (subject && !lt_mail_check_line(subject->text, filling->error))
        return fail_in(filling->error, "subject");
    mail->subject = subject ? subject->text.data : "";
    mail->text = text ? text->text : (struct lt_text){0};
    mail->html = html ? html->text : (struct lt_text){0};
    return true;
}

const struct lt_type *lt_attachments_type(struct lt_arena *arena)
{
    const struct lt_type *string = lt_type_builtin(LT_TYPE_STRING);
    struct lt_type *attachment = lt_type_record_new(arena);
    lt_type_set_field(arena, attachment, "name", string);
    lt_type_set_field(arena, attachment, "type", lt_type_optional(arena, string));
    lt_type_set_field(arena, attachment, "content", lt_type_optional(arena, lt_type_builtin(LT_TYPE_ANY)));
    return lt_type_list_of(arena, attachment);
}

/* Bytes go as they are, and any other scalar as its text. One without content is left out. */
static bool add_attachment(const struct lt_filling *filling, const struct lt_value *given, struct lt_mail *mail)
{
    const struct lt_value *name = lt_record_get(given, "name");
    const struct lt_value *type = lt_record_get(given, "type");
    const struct lt_value *content = lt_record_get(given, "content");
    if (lt_value_is_null(content))
        return true;
    if (!lt_mail_check_line(name->text, filling->error))
        return fail_in(filling->error, "name");
    if (!lt_value_is_null(type) && !lt_mail_check_media_type(type->text, filling->error))
        return fail_in(filling->error, "type");
    content = content->kind == LT_BYTES ? content : lt_scalar_as_string(filling->arena, content);
    if (!content)
        return lt_fail(filling->error, LT_INVALID_INPUT, "content: expected bytes or text");
    *LT_PUSH(filling->arena, mail->attachments, mail->attachment_count) =
        (struct lt_mail_attachment){name->text.data, lt_record_string(given, "type"), content->text};
    return true;
}

static bool fill_attachments(const struct lt_filling *filling, const struct lt_formula *formula, struct lt_mail *mail)
{
    const struct lt_value *given;
    if (!lt_fill_as(filling, "attachments", formula, lt_attachments_type(filling->arena), &given))
        return false;
    if (given && given->list.count > MOST_ATTACHMENTS)
        return lt_fail(filling->error, LT_INVALID_INPUT, "there are more than the limit of %d attachments",
                       MOST_ATTACHMENTS);
    for (size_t i = 0; given && i < given->list.count; i++)
        if (!add_attachment(filling, given->list.items[i], mail))
            return fail_in(filling->error, lt_arena_format(filling->arena, "attachments[%zu]", i));
    return true;
}

bool lt_smtp_make_mail(struct lt_call *call, struct lt_mail *mail)
{
    const struct lt_smtp_method *smtp = call->method->settings;
    struct lt_filling filling = lt_filling_of(call);
    *mail = (struct lt_mail){.date = lt_clock_now(filling.environment->clock)};
    if (!fill_addresses(&filling, smtp, mail) || !fill_words(&filling, smtp, mail) ||
        !fill_attachments(&filling, smtp->attachments, mail))
        return false;
    /* A digest, because a key holds the job's id, which is all that it takes to read the job. */
    mail->message_id =
        lt_arena_format(call->arena, "<%.*s%s>", MESSAGE_ID_DIGITS, lt_digest(call->arena, lt_text_of(call->key)),
                        strchr(mail->from.items[0].address, '@'));
    return true;
}
