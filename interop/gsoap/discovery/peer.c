/* WS-Discovery by gSOAP's plugin, on the interface that has the address HOST. It prints a line for all that it hears.
 *
 *   peer HOST listen           is a printer that answers probes
 *   peer HOST probe TYPES SCOPES
 *   peer HOST resolve ADDRESS */
#include "wsddapi.h"

#include "wsdd.nsmap"

#define LIFETIME 30 /* seconds */
#define GROUP "239.255.255.250"
#define TO_GROUP "soap.udp://" GROUP ":3702"

static void say(const char *what, const char *address, const char *types, const char *scopes, const char *urls)
{
    printf("%s|%s|%s|%s|%s\n", what, address, types ? types : "", scopes ? scopes : "", urls ? urls : "");
    fflush(stdout);
}

void wsdd_event_Hello(struct soap *soap, unsigned instance, const char *sequence, unsigned number, const char *id,
                      const char *relates_to, const char *address, const char *types, const char *scopes,
                      const char *match_by, const char *urls, unsigned version)
{
    say("Hello", address, types, scopes, urls);
}

void wsdd_event_Bye(struct soap *soap, unsigned instance, const char *sequence, unsigned number, const char *id,
                    const char *relates_to, const char *address, const char *types, const char *scopes,
                    const char *match_by, const char *urls, unsigned *version)
{
    say("Bye", address, types, scopes, urls);
}

soap_wsdd_mode wsdd_event_Probe(struct soap *soap, const char *id, const char *reply_to, const char *types,
                                const char *scopes, const char *match_by, struct wsdd__ProbeMatchesType *matches)
{
    say("Probe", id, types, scopes, NULL);
    soap_wsdd_init_ProbeMatches(soap, matches);
    soap_wsdd_add_ProbeMatch(soap, matches, "urn:example:printer:1", "\"urn:example\":Printer",
                             "http://example.org/floor/2", NULL, "http://192.0.2.1/print", 1);
    /* With no endpoint, they go to the probe's source. */
    soap_wsdd_ProbeMatches(soap, NULL, soap_wsa_rand_uuid(soap), id, reply_to, matches);
    return SOAP_WSDD_ADHOC;
}

void wsdd_event_ProbeMatches(struct soap *soap, unsigned instance, const char *sequence, unsigned number,
                             const char *id, const char *relates_to, struct wsdd__ProbeMatchesType *matches)
{
    for (int i = 0; i < matches->__sizeProbeMatch; i++) {
        const struct wsdd__ProbeMatchType *match = &matches->ProbeMatch[i];
#ifdef SOAP_WSDD_2005
        const char *address = match->wsa__EndpointReference.Address;
#else
        const char *address = match->wsa5__EndpointReference.Address;
#endif
        say("ProbeMatch", address, match->Types, match->Scopes->__item, match->XAddrs);
    }
}

soap_wsdd_mode wsdd_event_Resolve(struct soap *soap, const char *id, const char *reply_to, const char *address,
                                  struct wsdd__ResolveMatchType *match)
{
    return SOAP_WSDD_ADHOC;
}

void wsdd_event_ResolveMatches(struct soap *soap, unsigned instance, const char *sequence, unsigned number,
                               const char *id, const char *relates_to, struct wsdd__ResolveMatchType *match)
{
    say("ResolveMatch", "", match->Types, match->Scopes->__item, match->XAddrs);
}

int SOAP_ENV__Fault(struct soap *soap, char *code, char *string, char *actor, struct SOAP_ENV__Detail *detail,
                    struct SOAP_ENV__Code *code_12, struct SOAP_ENV__Reason *reason, char *node, char *role,
                    struct SOAP_ENV__Detail *detail_12)
{
    return SOAP_OK;
}

static int ask(struct soap *soap, char **words)
{
    const char *id = soap_wsa_rand_uuid(soap);
    if (strcmp(words[0], "probe") == 0)
        return soap_wsdd_Probe(soap, SOAP_WSDD_ADHOC, SOAP_WSDD_TO_TS, TO_GROUP, id, NULL, words[1], words[2], NULL);
    return soap_wsdd_Resolve(soap, SOAP_WSDD_ADHOC, SOAP_WSDD_TO_TS, TO_GROUP, id, NULL, words[1]);
}

int main(int count, char **arguments)
{
    if (count < 3)
        return 2;
    struct soap *soap = soap_new1(SOAP_IO_UDP);
    struct ip_mreq membership = {{inet_addr(GROUP)}, {inet_addr(arguments[1])}};
    int listens = strcmp(arguments[2], "listen") == 0;
    soap->bind_flags = SO_REUSEADDR;
    soap->ipv4_multicast_if = (char *)&membership.imr_interface;
    if (!soap_valid_socket(soap_bind(soap, NULL, listens ? 3702 : 0, 1)) ||
        (listens ? setsockopt(soap->master, IPPROTO_IP, IP_ADD_MEMBERSHIP, &membership, sizeof membership)
                 : ask(soap, arguments + 2))) {
        soap_print_fault(soap, stderr);
        return 1;
    }
    say("Ready", "", NULL, NULL, NULL);
    for (time_t end = time(NULL) + LIFETIME; time(NULL) < end;)
        soap_wsdd_listen(soap, 1);
    return 0;
}
