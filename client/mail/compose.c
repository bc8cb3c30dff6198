#include "client/mail/compose.h"

static void add_field(struct lt_arena *arena, struct curl_slist **fields, const char *name, struct lt_buffer *value)
{
    if (value->size)
        lt_transfer_list_add(arena, fields, lt_arena_format(arena, "%s:%s", name, lt_buffer_string(value)));
    lt_buffer_free(value);
}

static void add_mailboxes(struct lt_arena *arena, struct curl_slist **fields, const char *name,
                          struct lt_mailboxes mailboxes)
{
    struct lt_buffer value = {0};
    lt_mail_write_mailboxes(&value, mailboxes);
    add_field(arena, fields, name, &value);
}

static struct curl_slist *fields_of(struct lt_arena *arena, const struct lt_mail *mail)
{
    struct curl_slist *fields = NULL;
    struct lt_buffer value = {0};
    lt_mail_write_date(&value, mail->date);
    add_field(arena, &fields, "Date", &value);
    add_mailboxes(arena, &fields, "From", mail->from);
    add_mailboxes(arena, &fields, "To", mail->to);
    add_mailboxes(arena, &fields, "Cc", mail->cc);
    add_mailboxes(arena, &fields, "Reply-To", mail->reply_to);
    lt_mail_write_subject(&value, mail->subject);
    add_field(arena, &fields, "Subject", &value);
    lt_buffer_format(&value, " %s", mail->message_id);
    add_field(arena, &fields, "Message-ID", &value);
    return fields;
}

static struct curl_slist *recipients_of(struct lt_arena *arena, const struct lt_mail *mail)
{
    const struct lt_mailboxes groups[] = {mail->to, mail->cc, mail->bcc};
    struct curl_slist *recipients = NULL;
    for (size_t group = 0; group < LT_COUNT(groups); group++)
        for (size_t i = 0; i < groups[group].count; i++)
            lt_transfer_list_add(arena, &recipients, lt_arena_format(arena, "<%s>", groups[group].items[i].address));
    return recipients;
}

static curl_mimepart *add_part(curl_mime *parts, struct lt_text content, const char *media_type, const char *encoding)
{
    curl_mimepart *part = lt_allocated(curl_mime_addpart(parts));
    curl_mime_data(part, content.data, content.size);
    curl_mime_type(part, media_type);
    curl_mime_encoder(part, encoding);
    return part;
}

/* RFC 2046 §4.1.1: lines of text end with CRLF. */
static void add_text(curl_mime *parts, struct lt_text text, const char *media_type)
{
    struct lt_buffer lines = {0};
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == '\n' && (i == 0 || text.data[i - 1] != '\r'))
            lt_buffer_add_byte(&lines, '\r');
        lt_buffer_add_byte(&lines, text.data[i]);
    }
    add_part(parts, lt_buffer_text(&lines), media_type, "quoted-printable");
    lt_buffer_free(&lines);
}

static void add_bodies(CURL *easy, curl_mime *parts, const struct lt_mail *mail)
{
    curl_mime *bodies = mail->text.data && mail->html.data ? lt_allocated(curl_mime_init(easy)) : parts;
    if (mail->text.data || !mail->html.data)
        add_text(bodies, mail->text.data ? mail->text : LT_TEXT(""), "text/plain; charset=utf-8");
    if (mail->html.data)
        add_text(bodies, mail->html, "text/html; charset=utf-8");
    if (bodies == parts)
        return;
    curl_mimepart *alternatives = lt_allocated(curl_mime_addpart(parts));
    curl_mime_subparts(alternatives, bodies);
    curl_mime_type(alternatives, "multipart/alternative");
}

static void add_attachment(struct lt_arena *arena, curl_mime *parts, const struct lt_mail_attachment *attachment)
{
    const char *media_type = attachment->media_type ? attachment->media_type : "application/octet-stream";
    struct curl_slist *fields = NULL;
    struct lt_buffer value = {0};
    lt_mail_write_disposition(&value, attachment->name);
    add_field(arena, &fields, "Content-Disposition", &value);
    curl_mime_headers(add_part(parts, attachment->content, media_type, "base64"), fields, 0);
}

curl_mime *lt_mail_compose(struct lt_arena *arena, CURL *easy, const struct lt_mail *mail)
{
    curl_mime *parts = lt_allocated(curl_mime_init(easy));
    add_bodies(easy, parts, mail);
    for (size_t i = 0; i < mail->attachment_count; i++)
        add_attachment(arena, parts, &mail->attachments[i]);
    curl_easy_setopt(easy, CURLOPT_MAIL_FROM, lt_arena_format(arena, "<%s>", mail->from.items[0].address));
    curl_easy_setopt(easy, CURLOPT_MAIL_RCPT, recipients_of(arena, mail));
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, fields_of(arena, mail));
    curl_easy_setopt(easy, CURLOPT_MIMEPOST, parts);
    return parts;
}
