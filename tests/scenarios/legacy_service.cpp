// A gSOAP service in C++, whose `echo` does what its text says. For a path, it waits until that file is there.
#include <atomic>
#include <string>

#include "soapH.h"

#include "legacy.nsmap"

static std::atomic<long> total;

extern "C" int lather_gsoap_setup(struct soap *soap)
{
    soap->user = &total;
    return SOAP_OK;
}

int t__echo(struct soap *soap, char *text, struct t__echoResponse *reply)
{
    std::string said = text;
    if (said == "total")
        said = std::to_string(static_cast<std::atomic<long> *>(soap->user)->load());
    else if (said == "ticket")
        said = std::string(soap->header->t__Ticket) + " " + soap->action + " " + soap->path;
    else if (said == "flood")
        said.assign(2 << 20, 'x');
    while (said[0] == '/' && access(text, F_OK) != 0)
        usleep(1000);
    reply->text = soap_strdup(soap, said.c_str());
    return SOAP_OK;
}

int t__note(struct soap *soap, LONG64 n)
{
    total += n;
    return n % 2 ? soap_send_empty_response(soap, SOAP_OK) : SOAP_OK;
}
