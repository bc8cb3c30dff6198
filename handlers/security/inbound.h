/* The steps of an examination, and what they share. A step that fails has added a finding. */
#ifndef LT_HANDLERS_SECURITY_INBOUND_H
#define LT_HANDLERS_SECURITY_INBOUND_H

#include "base/table.h"
#include "handlers/security/examination.h"
#include "handlers/security/names.h"
#include "handlers/security/primitives.h"

struct lt_elements {
    xmlNode **items;
    size_t count;
};

struct lt_inquiry {
    struct lt_examination *examination;
    struct lt_arena *arena;
    const struct lt_policy *policy;
    xmlDoc *document;

    /* The Security header, and those of its children that may appear once. Each may be NULL. */
    xmlNode *header;
    xmlNode *timestamp;
    xmlNode *username;
    xmlNode *signature;
    xmlNode *confirmation;
    bool has_encryption;

    struct lt_table ids;
    /* What canonicalisation can cost, as indexing found it. */
    int64_t namespace_bytes; /* it may write a namespace again at each name that uses it */
    int64_t element_count;
    int64_t search_steps; /* to look for one prefix from every element */
    X509 *signer;         /* trusted, although the signature may not be verified yet */
    struct lt_elements signed_elements;
    struct lt_elements decrypted_elements;
    struct lt_elements replaced_elements; /* out of the tree; freed at the end, so that no address is used again */
};

void lt_add_finding(struct lt_inquiry *inquiry, const char *code, const char *format, ...) LT_PRINTF(3, 4);

/* Adds a finding and yields false. */
#define lt_object(inquiry, ...) (lt_add_finding(inquiry, __VA_ARGS__), false)

/* Takes NULL. */
const char *lt_quoted(const struct lt_inquiry *inquiry, const char *text);

/* What a finding calls it: "message" or "reply". */
const char *lt_examined(const struct lt_inquiry *inquiry);

bool lt_elements_have(const struct lt_elements *elements, const xmlNode *element);
void lt_elements_add(struct lt_arena *arena, struct lt_elements *elements, xmlNode *element);

/* Whether the policy accepts the algorithm, which is NULL where `uri` is unknown. */
bool lt_check_algorithm(struct lt_inquiry *inquiry, const struct lt_algorithm *algorithm, const char *uri);

/* ids.c. Indexing refuses duplicate ids and text that a comment splits, and drops the other comments, which no
 * signature covers. `uri` may be NULL. */
bool lt_index_ids(struct lt_inquiry *inquiry);
xmlAttr *lt_find_id(struct lt_inquiry *inquiry, const char *uri);

/* tokens.c */
bool lt_check_timestamp(struct lt_inquiry *inquiry);
bool lt_read_username(struct lt_inquiry *inquiry);
bool lt_check_confirmation(struct lt_inquiry *inquiry);

/* signer.c. NULL where the signature's certificate cannot be found; a thorough examination gets one that is unfit. */
X509 *lt_find_signer(struct lt_inquiry *inquiry);

/* verify.c. `explains` says whether a mismatch is worth the work of finding out where it is. */
bool lt_verify_signature(struct lt_inquiry *inquiry, bool explains);

/* recipient.c. The key of ours that an EncryptedKey names, or else the present one. It adds no finding. */
struct lt_recipient {
    EVP_PKEY *key;
    X509 *certificate; /* NULL unless it is the one that is named */
    const char *name;  /* words for the certificate that is named; NULL where none is */
};
struct lt_recipient lt_find_recipient(const struct lt_inquiry *inquiry, const xmlNode *encrypted_key);

/* decrypt.c */
bool lt_decrypt_parts(struct lt_inquiry *inquiry);

/* coverage.c */
bool lt_check_signed_parts(struct lt_inquiry *inquiry);
bool lt_check_encrypted_parts(struct lt_inquiry *inquiry);

#endif
