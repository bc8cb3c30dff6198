/* What each assertion of a policy asks. One that is not listed here cannot be honoured. */
#include "contract/policy_write.h"
#include "contract/read/reading.h"
#include "message/steering.h"

#define NS_SECURITY_POLICY_11 "http://schemas.xmlsoap.org/ws/2005/07/securitypolicy"
#define NS_HTTP_POLICY "http://schemas.microsoft.com/ws/06/2004/policy/http"

/* Those that mean the same wherever they stand. */
static const struct {
    const char *local;
    unsigned asked;
} plain[] = {
    {"AsymmetricBinding", LT_TERM_ASYMMETRIC},
    {"HttpsToken", LT_TERM_HTTPS},
    {"HashPassword", LT_TERM_DIGEST},
    {"InitiatorToken", LT_TERM_CLIENT_SIGNS},
    {"InitiatorSignatureToken", LT_TERM_CLIENT_SIGNS},
    {"RecipientToken", LT_TERM_SERVER_SIGNS},
    {"RecipientSignatureToken", LT_TERM_SERVER_SIGNS},
    {"EncryptBeforeSigning", LT_TERM_ENCRYPT_FIRST},
    {"RequireSignatureConfirmation", LT_TERM_CONFIRMATION},
    {"Strict", LT_TERM_STRICT_LAYOUT},
};

/* Those that every message of ours meets, or that leave it to the assertions inside them or to the transport. */
static const char met[] =
    "TransportBinding TransportToken InitiatorEncryptionToken RecipientEncryptionToken Layout Lax LaxTsFirst "
    "OnlySignEntireHeadersAndBody SupportingTokens SignedSupportingTokens EncryptedSupportingTokens "
    "SignedEncryptedSupportingTokens WssUsernameToken10 WssUsernameToken11 WssX509V3Token10 WssX509V3Token11 "
    "RequireIssuerSerialReference Wss10 Wss11 MustSupportRefKeyIdentifier MustSupportRefIssuerSerial "
    "MustSupportRefThumbprint MustSupportRefEncryptedKey Trust10 Trust13 MustSupportIssuedTokens RequireClientEntropy "
    "RequireServerEntropy RequireClientCertificate HttpBasicAuthentication HttpDigestAuthentication";

/* Their assertions are read elsewhere, or say what a service also takes. */
static const char *const other_subjects[] = {
    "http://www.w3.org/2007/05/addressing/metadata",
    "http://www.w3.org/2006/05/addressing/wsdl",
    "http://schemas.xmlsoap.org/ws/2004/08/addressing/policy",
    "http://schemas.xmlsoap.org/ws/2004/09/policy/optimizedmimeserialization",
    "http://www.w3.org/2007/08/soap12-mtom-policy",
    /* WCF's and Metro's timers and flow control for reliable messaging. */
    "http://schemas.microsoft.com/ws-rx/wsrmp/200702",
    "http://schemas.microsoft.com/net/2005/02/rm/policy",
    "http://sun.com/2006/03/rm",
    "http://sun.com/2006/03/rm/client",
    "http://java.sun.com/xml/ns/metro/ws-rx/wsrmp/200702",
    "http://java.sun.com/xml/ns/wsit/2006/09/policy/fastinfoset/service",
};

/* SAP lists its own switches under this, such as for sessions and commits, whether they are on or off. What a caller
 * must send, it says in the standards' assertions beside them. */
#define SAP_FEATURES "http://www.sap.com/"

static const struct {
    const char *word; /* in an assertion's name */
    const char *subject;
} subjects[] = {
    {"Negotiate", "Windows authentication"},
    {"Ntlm", "Windows authentication"},
    {"Spnego", "Windows authentication"},
    {"Kerberos", "Windows authentication"},
    {"Saml", "SAML"},
    {"IssuedToken", "a token from a token service, such as SAML"},
    {"SecureConversation", "secure conversation"},
    {"SecurityContext", "secure conversation"},
};

static struct lt_alternative refuse(struct lt_wsdl_reading *reading, const xmlNode *node)
{
    const char *name = lt_name_text(reading->arena, lt_xml_name(node));
    for (size_t i = 0; i < LT_COUNT(subjects); i++)
        if (strstr(lt_xml_local(node), subjects[i].word))
            return (struct lt_alternative){.obstacle =
                                               lt_arena_format(reading->arena, "%s (%s)", name, subjects[i].subject)};
    return (struct lt_alternative){.obstacle = name};
}

static const char *own_attribute(struct lt_wsdl_reading *reading, const xmlNode *node, const char *local)
{
    return lt_arena_string(reading->arena, lt_xml_attribute(node, LT_NS_OWN_POLICY, local));
}

/* WS-SecurityPolicy 1.2 §6.1. */
static struct lt_alternative read_suite(struct lt_wsdl_reading *reading, const xmlNode *node)
{
    static const struct {
        const char *name;
        const char *cipher;
    } families[] = {{"Basic256", "aes256-cbc"}, {"Basic192", "aes192-cbc"}, {"Basic128", "aes128-cbc"}, {"TripleDes"}};
    const char *name = lt_xml_local(node);
    for (size_t i = 0; i < LT_COUNT(families); i++) {
        if (!lt_text_starts_with(lt_text_of(name), families[i].name))
            continue;
        const char *rest = name + strlen(families[i].name);
        if (*rest && !lt_is_listed("Rsa15 Sha256 Sha256Rsa15", rest))
            break;
        return (struct lt_alternative){.suite = lt_arena_string(reading->arena, name),
                                       .hash = strstr(rest, "Sha256") ? "sha256" : "sha1",
                                       .cipher = strstr(rest, "Rsa15") ? NULL : families[i].cipher};
    }
    return refuse(reading, node);
}

/* We sign the Body and every header, and encrypt the Body. */
static struct lt_alternative read_parts(struct lt_wsdl_reading *reading, const xmlNode *node, unsigned messages)
{
    bool signs = lt_same(lt_xml_local(node), "SignedParts");
    unsigned of_request = signs ? LT_TERM_SIGNED_REQUEST : LT_TERM_ENCRYPTED_REQUEST;
    LT_EACH_ELEMENT (part, node) {
        if (lt_same(lt_xml_attribute(part, NULL, "Namespace"), LT_NS_FIELDS))
            of_request |= LT_TERM_SIGNED_FIELDS;
        if (lt_is_listed(signs ? "Body Header" : "Body", lt_xml_local(part)))
            continue;
        return (struct lt_alternative){.obstacle = lt_arena_format(reading->arena, "%s in %s",
                                                                   refuse(reading, part).obstacle, lt_xml_local(node))};
    }
    unsigned of_reply = signs ? LT_TERM_SIGNED_REPLY : LT_TERM_ENCRYPTED_REPLY;
    return (struct lt_alternative){(messages & LT_OF_REQUEST ? of_request : 0) |
                                   (messages & LT_OF_REPLY ? of_reply : 0)};
}

static struct lt_alternative read_username(const xmlNode *node, const char *role)
{
    return (struct lt_alternative){
        LT_TERM_USERNAME | (strstr(role, "Signed") ? LT_TERM_SIGNED_TOKEN : 0) |
        (strstr(role, "Encrypted") ? LT_TERM_ENCRYPTED_TOKEN : 0) |
        (lt_reading_is_true(lt_xml_attribute(node, LT_NS_OWN_POLICY, "login")) ? LT_TERM_LOGIN_SUFFICES : 0)};
}

static struct lt_alternative read_certificate(struct lt_wsdl_reading *reading, const xmlNode *node, const char *role)
{
    const char *local = lt_xml_local(node);
    bool is_ours = lt_is_listed("InitiatorToken InitiatorSignatureToken", role);
    bool is_recipients = lt_is_listed("RecipientToken RecipientEncryptionToken", role);
    if (!is_ours && !is_recipients)
        return lt_is_listed("InitiatorEncryptionToken RecipientSignatureToken", role)
                   ? (struct lt_alternative){0}
                   : (struct lt_alternative){.obstacle = lt_arena_format(reading->arena, "%s as a supporting token",
                                                                         refuse(reading, node).obstacle)};
    if (lt_same(local, "RequireKeyIdentifierReference"))
        return (struct lt_alternative){is_ours ? LT_TERM_CLIENT_BY_IDENTIFIER : LT_TERM_SERVER_BY_IDENTIFIER};
    if (lt_same(local, "RequireThumbprintReference"))
        return (struct lt_alternative){is_ours ? LT_TERM_CLIENT_BY_THUMBPRINT : LT_TERM_SERVER_BY_THUMBPRINT};
    const char *inclusion = lt_xml_attribute(node, lt_xml_ns(node), "IncludeToken");
    bool is_left_out = inclusion && (strstr(inclusion, "/Never") || strstr(inclusion, "/AlwaysToInitiator"));
    return (struct lt_alternative){is_ours && is_left_out ? LT_TERM_TOKEN_LEFT_OUT : 0};
}

static struct lt_alternative read_security_assertion(struct lt_wsdl_reading *reading, const xmlNode *node,
                                                     struct lt_policy_scope scope)
{
    const char *local = lt_xml_local(node);
    for (size_t i = 0; i < LT_COUNT(plain); i++)
        if (lt_same(local, plain[i].local))
            return (struct lt_alternative){plain[i].asked};
    if (lt_is_listed(met, local))
        return (struct lt_alternative){0};
    if (lt_is_listed("SignedParts EncryptedParts", local))
        return read_parts(reading, node, scope.messages);
    if (lt_is_listed("X509Token RequireKeyIdentifierReference RequireThumbprintReference", local))
        return read_certificate(reading, node, scope.role);
    if (lt_same(local, "UsernameToken") && strstr(scope.role, "SupportingTokens"))
        return read_username(node, scope.role);
    if (lt_same(local, "IncludeTimestamp"))
        return (struct lt_alternative){
            LT_TERM_TIMESTAMP |
            (lt_same(lt_xml_attribute(node, LT_NS_OWN_POLICY, "replies"), "false") ? LT_TERM_UNSTAMPED_REPLY : 0)};
    if (lt_same(local, "AlgorithmSuite"))
        return (struct lt_alternative){.hash = own_attribute(reading, node, "hash"),
                                       .cipher = own_attribute(reading, node, "cipher")};
    return read_suite(reading, node);
}

/* WS-RM Policy 1.1 §2. A sequence that is bound to a token or to a TLS session is beyond us. */
static struct lt_alternative read_reliable_assertion(struct lt_wsdl_reading *reading, const xmlNode *node,
                                                     const struct lt_reliable_version *version)
{
    if (lt_same(lt_xml_local(node), "RMAssertion"))
        return (struct lt_alternative){lt_same(version->ns, LT_NS_RELIABLE) ? LT_TERM_RELIABLE : LT_TERM_RELIABLE_2005};
    if (lt_is_listed(
            "DeliveryAssurance ExactlyOnce AtLeastOnce AtMostOnce InOrder InactivityTimeout AcknowledgementInterval "
            "BaseRetransmissionInterval ExponentialBackoff",
            lt_xml_local(node)))
        return (struct lt_alternative){0};
    return refuse(reading, node);
}

bool lt_is_of_other_subject(const xmlNode *assertion)
{
    for (size_t i = 0; i < LT_COUNT(other_subjects); i++)
        if (lt_same(lt_xml_ns(assertion), other_subjects[i]))
            return true;
    const char *ns = lt_xml_ns(assertion);
    return ns && lt_text_starts_with(lt_text_of(ns), SAP_FEATURES);
}

struct lt_alternative lt_read_assertion(struct lt_wsdl_reading *reading, const xmlNode *node,
                                        struct lt_policy_scope scope)
{
    const char *ns = lt_xml_ns(node);
    if (lt_same(ns, LT_NS_SECURITY_POLICY) || lt_same(ns, NS_SECURITY_POLICY_11))
        return read_security_assertion(reading, node, scope);
    for (const struct lt_reliable_version *const *version = lt_reliable_versions; *version; version++)
        if (lt_same(ns, (*version)->policy_ns))
            return read_reliable_assertion(reading, node, *version);
    if (lt_same(ns, NS_HTTP_POLICY) && lt_is_listed("BasicAuthentication DigestAuthentication", lt_xml_local(node)))
        return (struct lt_alternative){0};
    return refuse(reading, node);
}
