/* A stock gSOAP echo server. */
#include <stdlib.h>

#include <bench.nsmap>

#include "gsoap_threads.h"

int bench__echo(struct soap *soap, char *text, struct bench__echoResponse *response)
{
    (void)soap;
    response->text = text;
    return SOAP_OK;
}

int bench__records(struct soap *soap, int __sizeline, struct bench__Line *line, struct bench__recordsResponse *response)
{
    (void)soap;
    *response = (struct bench__recordsResponse){__sizeline, line};
    return SOAP_OK;
}

int main(void)
{
    struct soap *listener = soap_new1(SOAP_IO_KEEPALIVE | SOAP_C_UTFSTRING);
    return listener ? gsoap_threads_run(listener, NULL) : EXIT_FAILURE;
}
