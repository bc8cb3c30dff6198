/* The Security header, with its signatures, keys and ciphertexts. */
#define OPENSSL_SUPPRESS_DEPRECATED

#include <openssl/rand.h>
#include <stdlib.h>

#include "handlers/security/examination.h"
#include "handlers/security/sealing.h"
#include "io/certify.h"
#include "tests/fuzz/fuzz.h"

#define PAYLOAD "<pay xmlns=\"urn:bank\"><amount>1</amount></pay>"
#define BLOCKS "<To xmlns=\"" LT_NS_ADDRESSING "\">urn:bank</To>"

enum {
    ALL_MEASURES = LT_REQUIRE_USERNAME | LT_REQUIRE_TIMESTAMP | LT_REQUIRE_SIGNATURE | LT_REQUIRE_ENCRYPTION,
    DAY = 24 * 60 * 60,
};

static struct lt_policy policy;

static int give_same_bytes(unsigned char *bytes, int count)
{
    static unsigned seed = 1;
    for (int i = 0; i < count; i++)
        bytes[i] = (unsigned char)(rand_r(&seed) >> 8);
    return 1;
}

/* The same in each run, so that a corpus and a finding keep their meaning. */
static void make_keys(struct lt_keyring *keyring)
{
    static const RAND_METHOD predictable = {.bytes = give_same_bytes, .pseudorand = give_same_bytes};
    RAND_set_rand_method(&predictable);
    REQUIRE(lt_certify(fuzz_lasting_arena, &(struct lt_certificate_order){"fuzz", .hosts = "localhost"}, keyring,
                       &fuzz_error));
    RAND_set_rand_method(NULL);
    time_t now = lt_clock_now(fuzz_environment.clock) / 1000;
    X509_time_adj(X509_getm_notBefore(keyring->certificate), -DAY, &now);
    X509_time_adj(X509_getm_notAfter(keyring->certificate), DAY, &now);
    REQUIRE(X509_sign(keyring->certificate, keyring->key, EVP_sha256()));
    keyring->trusted = sk_X509_new_null();
    keyring->trust = X509_STORE_new();
    REQUIRE(sk_X509_push(keyring->trusted, keyring->certificate) &&
            X509_STORE_add_cert(keyring->trust, keyring->certificate));
}

/* The envelope once it has passed, or one with no body. */
static struct lt_envelope examine(struct lt_text xml, unsigned requirements, bool is_thorough)
{
    struct lt_envelope envelope;
    const xmlNode *root = fuzz_xml(xml);
    if (!root || !fuzz_accepts(lt_envelope_read(fuzz_arena, root, NULL, &envelope, &fuzz_error)))
        return (struct lt_envelope){0};
    struct lt_examination examination = {fuzz_arena,
                                         &policy,
                                         requirements,
                                         &fuzz_limits,
                                         .now = lt_clock_now(fuzz_environment.clock),
                                         .envelope = &envelope,
                                         .is_thorough = is_thorough};
    bool has_passed = lt_examine(&examination);
    REQUIRE(has_passed == !examination.finding_count);
    for (size_t i = 0; i < examination.finding_count; i++)
        fuzz_check_reason(fuzz_error.reason = examination.findings[i].explanation);
    return has_passed ? envelope : (struct lt_envelope){0};
}

/* Whatever passes as signed says what the one signer said. */
static void run_signed(struct lt_text input)
{
    struct lt_envelope envelope = examine(input, LT_REQUIRE_SIGNATURE, input.size % 2);
    if (!envelope.body)
        return;
    REQUIRE(lt_xml_is(envelope.payload, "urn:bank", "pay") && !lt_xml_element_from(envelope.payload->next));
    REQUIRE(lt_same(lt_xml_token(fuzz_arena, lt_xml_child(envelope.payload, "urn:bank", "amount")), "1"));
    const xmlNode *to = lt_envelope_block(&envelope, LT_NS_ADDRESSING, "To");
    REQUIRE(to && lt_same(lt_xml_token(fuzz_arena, to), "urn:bank"));
}

static void run_unsigned(struct lt_text input)
{
    examine(input, 0, input.size % 2);
}

static void sow(unsigned measures, enum lt_key_reference reference, bool encrypts_first)
{
    struct lt_policy sender = policy;
    sender.key_reference = reference;
    sender.encrypts_first = sender.sends_digest = encrypts_first;
    sender.user = "ada";
    sender.password = "secret";
    struct lt_sealing sealing = {fuzz_arena,
                                 &sender,
                                 measures,
                                 encrypts_first ? &lt_soap_11 : &lt_soap_12,
                                 lt_clock_now(fuzz_environment.clock),
                                 policy.keyring.certificate,
                                 .blocks = LT_TEXT(BLOCKS),
                                 .payload = LT_TEXT(PAYLOAD)};
    struct lt_buffer out = {0};
    REQUIRE(lt_seal(&sealing, &out, &fuzz_error));
    struct lt_text xml = lt_buffer_finish(&out, fuzz_arena);
    REQUIRE(examine(xml, measures, false).body);
    fuzz_sow(measures & LT_REQUIRE_SIGNATURE ? "s" : "u", xml);
}

static void start(void)
{
    policy = lt_plain_policy();
    make_keys(&policy.keyring);
    for (enum lt_key_reference reference = LT_BY_TOKEN; reference <= LT_BY_THUMBPRINT; reference++) {
        sow(LT_REQUIRE_SIGNATURE | LT_REQUIRE_TIMESTAMP, reference, false);
        sow(LT_REQUIRE_ENCRYPTION, reference, false);
        sow(ALL_MEASURES, reference, reference % 2);
    }
    sow(LT_REQUIRE_USERNAME | LT_REQUIRE_TIMESTAMP, LT_BY_TOKEN, true);
}

const struct fuzz_target fuzz_security = {
    (const struct fuzz_parser[]){{'s', run_signed}, {'u', run_unsigned}, {0}},
    start,
};
