/* A trial as it may be shown. All that has a masked name is found first, in both envelopes, and then every text is
 * searched for those values. */
#include "base/secrets.h"
#include "container/trial/trial.h"
#include "handlers/log/record.h"

/* NULL for what is no XML. */
static const char *mask_envelope(struct lt_masking *masking, struct lt_text text, const struct lt_limits *limits)
{
    struct lt_xml_source source = {text, "utf-8", limits};
    xmlNode *root = lt_xml_parse_into(masking->arena, &source, &(struct lt_error){masking->arena});
    if (!root || !lt_mask_document(masking, root))
        return NULL;
    struct lt_buffer out = {0};
    lt_xml_write_element(&out, root);
    return lt_buffer_finish(&out, masking->arena).data;
}

static void note_logins(struct lt_masking *masking, const struct lt_exchange *outer)
{
    const char *field = lt_wire_get(&outer->in.wire, "Authorization");
    if (field && strrchr(field, ' '))
        lt_masking_note(masking, lt_value_string(masking->arena, strrchr(field, ' ')));
    if (outer->credentials.password)
        lt_masking_note(masking, lt_value_string(masking->arena, outer->credentials.password));
}

/* Of a request that cannot be read, whose secrets therefore cannot be noted. */
static bool may_have_secrets(struct lt_masking *masking, struct lt_text text)
{
    const struct lt_value *whole = lt_value_text(masking->arena, LT_STRING, text);
    return lt_mask_members(masking, whole) != whole;
}

/* With nothing to search for, a note keeps only its label. */
static const char *shown_note(const struct lt_masking *masking, const char *note, bool is_blind)
{
    return is_blind ? lt_arena_format(masking->arena, "%.*s: " LT_MASK, (int)strcspn(note, ":"), note)
                    : lt_mask_noted(masking, note);
}

void lt_soap_trial_show(struct lt_soap_trial *trial, const struct lt_log_rules *rules, const struct lt_limits *limits,
                        struct lt_text reply)
{
    struct lt_arena *arena = trial->outer->arena;
    struct lt_masking masking = lt_masking_begin(lt_arena_new(), rules);
    note_logins(&masking, trial->outer);
    const char *request = mask_envelope(&masking, trial->envelope, limits);
    const char *answer = reply.size ? mask_envelope(&masking, reply, limits) : NULL;
    bool has_too_many = masking.secrets->list.count >= LT_MOST_LOGGED_SECRETS;
    bool is_blind = has_too_many || (!request && may_have_secrets(&masking, trial->envelope));
    if (has_too_many)
        trial->omission = "there are too many secrets to mask";
    else if (is_blind)
        trial->omission = "the request is not well-formed XML, and the reply may quote its secrets";
    else if (reply.size && !answer)
        trial->omission = "it is no XML, so it cannot be masked";
    if (request && !is_blind)
        trial->request = lt_arena_string(arena, lt_mask_noted(&masking, request));
    if (answer && !is_blind)
        trial->reply = lt_arena_string(arena, lt_mask_noted(&masking, answer));
    if (trial->fault)
        trial->fault = lt_arena_string(arena, lt_mask_noted(&masking, trial->fault));
    for (struct lt_recorded_move *move = trial->moves; move && move < trial->moves + trial->move_count; move++)
        for (size_t i = 0; i < move->note_count; i++)
            move->notes[i] = lt_arena_string(arena, shown_note(&masking, move->notes[i], is_blind));
    lt_arena_free(masking.arena);
}
