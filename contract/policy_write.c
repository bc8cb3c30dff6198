#include "contract/policy_write.h"

#include "base/xml_writer.h"
#include "message/make_connection.h"
#include "message/reliable/version.h"
#include "message/steering.h"

#define NS_UTILITY "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-wssecurity-utility-1.0.xsd"
#define INCLUDE LT_NS_SECURITY_POLICY "/IncludeToken/"
#define BINDING_ID "SecurityPolicy"
#define REQUEST_ID "RequestPolicy"
#define REPLY_ID "ReplyPolicy"
#define RELIABLE_ID "ReliablePolicy"
#define FETCHING_ID "MakeConnectionPolicy"

enum {
    PROTECTION = LT_REQUIRE_SIGNATURE | LT_REQUIRE_ENCRYPTION
};

struct writing {
    struct lt_xml_writer *writer;
    struct lt_arena *arena;
    const struct lt_policy *policy;
};

static void write_empty(struct lt_xml_writer *writer, const char *name)
{
    lt_xml_start(writer, name);
    lt_xml_end(writer, name);
}

static void start_nested(struct lt_xml_writer *writer, const char *name, const char *inclusion)
{
    lt_xml_start(writer, name);
    lt_xml_set(writer, "sp:IncludeToken", inclusion);
    lt_xml_start(writer, "wsp:Policy");
}

static void end_nested(struct lt_xml_writer *writer, const char *name)
{
    lt_xml_end(writer, "wsp:Policy");
    lt_xml_end(writer, name);
}

static void start_policy(struct lt_xml_writer *writer, const char *id)
{
    lt_xml_start(writer, "wsp:Policy");
    lt_xml_set(writer, "xmlns:wsp", LT_NS_POLICY);
    lt_xml_set(writer, "xmlns:sp", LT_NS_SECURITY_POLICY);
    lt_xml_set(writer, "xmlns:wsu", NS_UTILITY);
    lt_xml_set(writer, "xmlns:lather", LT_NS_OWN_POLICY);
    lt_xml_set(writer, "wsu:Id", id);
}

static void write_certificate(struct lt_xml_writer *writer, const char *role, const char *inclusion,
                              enum lt_key_reference form)
{
    static const char *const references[] = {
        [LT_BY_ISSUER_SERIAL] = "sp:RequireIssuerSerialReference",
        [LT_BY_KEY_IDENTIFIER] = "sp:RequireKeyIdentifierReference",
        [LT_BY_THUMBPRINT] = "sp:RequireThumbprintReference",
    };
    start_nested(writer, role, NULL);
    start_nested(writer, "sp:X509Token", form == LT_BY_TOKEN ? inclusion : INCLUDE "Never");
    if (references[form])
        write_empty(writer, references[form]);
    write_empty(writer, "sp:WssX509V3Token10");
    end_nested(writer, "sp:X509Token");
    end_nested(writer, role);
}

/* A client is always asked for its certificate, since `trust` may hold only the authority. */
static void write_certificates(struct lt_xml_writer *writer, const struct lt_policy *policy)
{
    enum lt_key_reference form = policy->key_reference;
    if (policy->requirements & policy->reply_requirements & LT_REQUIRE_SIGNATURE) {
        write_certificate(writer, "sp:InitiatorToken", INCLUDE "AlwaysToRecipient", LT_BY_TOKEN);
        write_certificate(writer, "sp:RecipientToken", INCLUDE "AlwaysToInitiator", form);
        return;
    }
    if (policy->requirements & LT_REQUIRE_SIGNATURE)
        write_certificate(writer, "sp:InitiatorSignatureToken", INCLUDE "AlwaysToRecipient", LT_BY_TOKEN);
    if (policy->reply_requirements & LT_REQUIRE_ENCRYPTION)
        write_certificate(writer, "sp:InitiatorEncryptionToken", INCLUDE "Never", form);
    if (policy->reply_requirements & LT_REQUIRE_SIGNATURE)
        write_certificate(writer, "sp:RecipientSignatureToken", INCLUDE "AlwaysToInitiator", form);
    if (policy->requirements & LT_REQUIRE_ENCRYPTION)
        write_certificate(writer, "sp:RecipientEncryptionToken", INCLUDE "Never", form);
}

/* Every suite of §6.1 has CBC and RSA-SHA1. So the nearest is named, and attributes give the algorithms themselves. */
static void write_suite(const struct writing *writing)
{
    struct lt_xml_writer *writer = writing->writer;
    const struct lt_algorithm *hash = writing->policy->algorithms[LT_HASH];
    const char *cipher = writing->policy->algorithms[LT_CIPHER]->name;
    lt_xml_start(writer, "sp:AlgorithmSuite");
    lt_xml_set(writer, "lather:hash", hash->name);
    lt_xml_set(writer, "lather:cipher", cipher);
    lt_xml_start(writer, "wsp:Policy");
    write_empty(writer, lt_arena_format(writing->arena, "sp:Basic%.3s%s", cipher + strlen("aes"),
                                        hash->is_weak ? "" : "Sha256"));
    end_nested(writer, "sp:AlgorithmSuite");
}

static void write_shared_properties(const struct writing *writing)
{
    struct lt_xml_writer *writer = writing->writer;
    write_suite(writing);
    start_nested(writer, "sp:Layout", NULL);
    write_empty(writer, "sp:Lax");
    end_nested(writer, "sp:Layout");
    if (!(writing->policy->requirements & LT_REQUIRE_TIMESTAMP))
        return;
    lt_xml_start(writer, "sp:IncludeTimestamp");
    lt_xml_set(writer, "lather:replies", writing->policy->reply_requirements & LT_REQUIRE_TIMESTAMP ? NULL : "false");
    lt_xml_end(writer, "sp:IncludeTimestamp");
}

static void write_asymmetric_binding(const struct writing *writing)
{
    struct lt_xml_writer *writer = writing->writer;
    start_nested(writer, "sp:AsymmetricBinding", NULL);
    write_certificates(writer, writing->policy);
    write_shared_properties(writing);
    if (writing->policy->encrypts_first)
        write_empty(writer, "sp:EncryptBeforeSigning");
    write_empty(writer, "sp:OnlySignEntireHeadersAndBody");
    end_nested(writer, "sp:AsymmetricBinding");

    start_nested(writer, "sp:Wss11", NULL);
    write_empty(writer, "sp:MustSupportRefKeyIdentifier");
    write_empty(writer, "sp:MustSupportRefIssuerSerial");
    write_empty(writer, "sp:MustSupportRefThumbprint");
    if (writing->policy->confirms_signatures)
        write_empty(writer, "sp:RequireSignatureConfirmation");
    end_nested(writer, "sp:Wss11");
}

/* Only a binding can ask for a Timestamp. This one has no token, as the policy does not depend on TLS. */
static void write_transport_binding(const struct writing *writing)
{
    start_nested(writing->writer, "sp:TransportBinding", NULL);
    start_nested(writing->writer, "sp:TransportToken", NULL);
    end_nested(writing->writer, "sp:TransportToken");
    write_shared_properties(writing);
    end_nested(writing->writer, "sp:TransportBinding");
}

static void write_username(struct lt_xml_writer *writer, unsigned requirements)
{
    const char *role = requirements & LT_REQUIRE_SIGNATURE ? "sp:SignedSupportingTokens" : "sp:SupportingTokens";
    if (requirements & LT_REQUIRE_ENCRYPTION)
        role =
            requirements & LT_REQUIRE_SIGNATURE ? "sp:SignedEncryptedSupportingTokens" : "sp:EncryptedSupportingTokens";
    start_nested(writer, role, NULL);
    lt_xml_start(writer, "sp:UsernameToken");
    lt_xml_set(writer, "sp:IncludeToken", INCLUDE "AlwaysToRecipient");
    lt_xml_set(writer, "lather:login", "true");
    lt_xml_start(writer, "wsp:Policy");
    write_empty(writer, "sp:WssUsernameToken10");
    end_nested(writer, "sp:UsernameToken");
    end_nested(writer, role);
}

static void write_parts(struct lt_xml_writer *writer, const char *id, unsigned requirements)
{
    if (!(requirements & PROTECTION))
        return;
    start_policy(writer, id);
    if (requirements & LT_REQUIRE_SIGNATURE) {
        lt_xml_start(writer, "sp:SignedParts");
        write_empty(writer, "sp:Body");
        for (const char *const *ns = lt_steering_namespaces; *ns; ns++) {
            lt_xml_start(writer, "sp:Header");
            lt_xml_set(writer, "Namespace", *ns);
            lt_xml_end(writer, "sp:Header");
        }
        lt_xml_end(writer, "sp:SignedParts");
    }
    if (requirements & LT_REQUIRE_ENCRYPTION) {
        lt_xml_start(writer, "sp:EncryptedParts");
        write_empty(writer, "sp:Body");
        lt_xml_end(writer, "sp:EncryptedParts");
    }
    lt_xml_end(writer, "wsp:Policy");
}

static void write_policies(struct lt_arena *arena, struct lt_buffer *out, const struct lt_policy *policy)
{
    struct lt_xml_writer writer = {.out = out, .indents = true, .depth = 1};
    struct writing writing = {&writer, arena, policy};
    start_policy(&writer, BINDING_ID);
    if ((policy->requirements | policy->reply_requirements) & PROTECTION)
        write_asymmetric_binding(&writing);
    else if (policy->requirements & LT_REQUIRE_TIMESTAMP)
        write_transport_binding(&writing);
    if (policy->requirements & LT_REQUIRE_USERNAME)
        write_username(&writer, policy->requirements);
    lt_xml_end(&writer, "wsp:Policy");
    write_parts(&writer, REQUEST_ID, policy->requirements);
    write_parts(&writer, REPLY_ID, policy->reply_requirements);
    lt_buffer_add_string(out, "\n  ");
}

/* WS-RM Policy 1.1 §2.2. Sequences need WS-Addressing, which is named only where they are required: even an optional
 * assertion makes wsdl2h write a client that needs its plugin. */
static void write_reliable_policy(struct lt_buffer *out, const struct lt_reliable_terms *terms)
{
    static const char *const assurances[] = {"wsrmp:ExactlyOnce", "wsrmp:AtLeastOnce", "wsrmp:AtMostOnce"};
    const char *optional = terms->use == LT_RELIABLE_OPTIONAL ? "true" : NULL;
    struct lt_xml_writer writer = {.out = out, .indents = true, .depth = 1};
    lt_xml_start(&writer, "wsp:Policy");
    lt_xml_set(&writer, "xmlns:wsp", LT_NS_POLICY);
    lt_xml_set(&writer, "xmlns:wsrmp", lt_reliable_versions[0]->policy_ns);
    lt_xml_set(&writer, "xmlns:wsam", "http://www.w3.org/2007/05/addressing/metadata");
    lt_xml_set(&writer, "xmlns:wsu", NS_UTILITY);
    lt_xml_set(&writer, "wsu:Id", RELIABLE_ID);
    if (!optional) {
        start_nested(&writer, "wsam:Addressing", NULL);
        end_nested(&writer, "wsam:Addressing");
    }
    lt_xml_start(&writer, "wsrmp:RMAssertion");
    lt_xml_set(&writer, "wsp:Optional", optional);
    lt_xml_start(&writer, "wsp:Policy");
    start_nested(&writer, "wsrmp:DeliveryAssurance", NULL);
    write_empty(&writer, assurances[terms->assurance]);
    if (terms->is_in_order)
        write_empty(&writer, "wsrmp:InOrder");
    end_nested(&writer, "wsrmp:DeliveryAssurance");
    end_nested(&writer, "wsrmp:RMAssertion");
    lt_xml_end(&writer, "wsp:Policy");
    lt_buffer_add_string(out, "\n  ");
}

/* WS-MakeConnection §3.4. Unless it is optional, the assertion says that callers must fetch. */
static void write_fetching_policy(struct lt_buffer *out)
{
    struct lt_xml_writer writer = {.out = out, .indents = true, .depth = 1};
    lt_xml_start(&writer, "wsp:Policy");
    lt_xml_set(&writer, "xmlns:wsp", LT_NS_POLICY);
    lt_xml_set(&writer, "xmlns:wsmc", LT_NS_MAKE_CONNECTION);
    lt_xml_set(&writer, "xmlns:wsu", NS_UTILITY);
    lt_xml_set(&writer, "wsu:Id", FETCHING_ID);
    lt_xml_start(&writer, "wsmc:MCSupported");
    lt_xml_set(&writer, "wsp:Optional", "true");
    lt_xml_end(&writer, "wsmc:MCSupported");
    lt_xml_end(&writer, "wsp:Policy");
    lt_buffer_add_string(out, "\n  ");
}

static void write_reference(struct lt_buffer *out, const char *uri)
{
    struct lt_xml_writer writer = {.out = out};
    lt_xml_start(&writer, "wsp:PolicyReference");
    lt_xml_set(&writer, "xmlns:wsp", LT_NS_POLICY);
    lt_xml_set(&writer, "URI", uri);
    lt_xml_end(&writer, "wsp:PolicyReference");
}

static bool is_extension(struct lt_text tag, const char *local)
{
    struct lt_text prefix = lt_text_split(&tag, ':');
    return (lt_text_is(prefix, "<soap") || lt_text_is(prefix, "<soap12")) && lt_text_starts_with(tag, local);
}

/* Our WSDLs all have the same prefixes, and only markup has a `<`, so the places are found without a tree. */
struct lt_text lt_wsdl_with_policy(struct lt_arena *arena, struct lt_text wsdl, const struct lt_policy *policy,
                                   const struct lt_reliable_terms *reliable)
{
    bool is_secured = policy && policy->requirements | (policy->reply_requirements & PROTECTION);
    bool is_reliable = reliable->use != LT_RELIABLE_NONE;
    struct lt_buffer out = {0};
    bool is_input = false;
    while (wsdl.size) {
        const char *next = memchr(wsdl.data + 1, '<', wsdl.size - 1);
        struct lt_text tag = {wsdl.data, next ? (size_t)(next - wsdl.data) : wsdl.size};
        if (lt_text_starts_with(tag, "<wsdl:types"))
            write_fetching_policy(&out);
        else if (is_extension(tag, "binding"))
            write_reference(&out, "#" FETCHING_ID);
        if (is_reliable && lt_text_starts_with(tag, "<wsdl:types"))
            write_reliable_policy(&out, reliable);
        else if (is_reliable && is_extension(tag, "binding"))
            write_reference(&out, "#" RELIABLE_ID);
        if (is_secured && lt_text_starts_with(tag, "<wsdl:types"))
            write_policies(arena, &out, policy);
        else if (is_secured && is_extension(tag, "binding"))
            write_reference(&out, "#" BINDING_ID);
        else if (lt_text_starts_with(tag, "<wsdl:input"))
            is_input = true;
        else if (lt_text_starts_with(tag, "<wsdl:output") || lt_text_starts_with(tag, "<wsdl:fault"))
            is_input = false;
        else if (is_secured && (is_extension(tag, "body") || is_extension(tag, "fault")) &&
                 (is_input ? policy->requirements : policy->reply_requirements) & PROTECTION)
            write_reference(&out, is_input ? "#" REQUEST_ID : "#" REPLY_ID);
        lt_buffer_add_text(&out, tag);
        wsdl = lt_text_from(wsdl, tag.size);
    }
    return lt_buffer_finish(&out, arena);
}

struct lt_policy_markup lt_policy_markup_of(struct lt_arena *arena, const struct lt_policy *policy,
                                            const struct lt_reliable_terms *reliable)
{
    struct lt_buffer policies = {0};
    struct lt_buffer of_binding = {0};
    struct lt_buffer of_request = {0};
    struct lt_buffer of_reply = {0};
    if (reliable->use == LT_RELIABLE_REQUIRED) {
        write_reliable_policy(&policies, reliable);
        write_reference(&of_binding, "#" RELIABLE_ID);
    }
    if (policy && policy->requirements | (policy->reply_requirements & PROTECTION)) {
        write_policies(arena, &policies, policy);
        write_reference(&of_binding, "#" BINDING_ID);
        if (policy->requirements & PROTECTION)
            write_reference(&of_request, "#" REQUEST_ID);
        if (policy->reply_requirements & PROTECTION)
            write_reference(&of_reply, "#" REPLY_ID);
    }
    return (struct lt_policy_markup){lt_buffer_finish(&policies, arena), lt_buffer_finish(&of_binding, arena),
                                     lt_buffer_finish(&of_request, arena), lt_buffer_finish(&of_reply, arena)};
}
