/* The shop of suite/servers.py in gSOAP, which validates strictly. It prints its address. */
#include "shop.nsmap"
#include "soapH.h"

#ifdef SOAP_TYPE_Lines
#define LINE_COUNT(order) ((order).lines.__size)
#define LINES(order) ((order).lines.__ptr)
#else
#define LINE_COUNT(order) ((order).__sizelines)
#define LINES(order) ((order).lines)
#endif

static char *last_note;

int s__order(struct soap *soap, struct s__Order order, struct s__orderResponse *reply)
{
    soap->header = NULL;
    if (!LINE_COUNT(order)) {
        static struct s__Refusal refused;
        refused.number = order.number;
        soap_sender_fault(soap, "an order needs a line", NULL);
        soap_faultdetail(soap);
        (soap->version == 2 ? soap->fault->SOAP_ENV__Detail : soap->fault->detail)->s__Refusal = &refused;
        return SOAP_FAULT;
    }
    char *summary = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&summary, &size);
    fprintf(out, "%lld %s %d", (long long)order.number, order.gift ? "gift" : "plain", order.data.__size);
    for (int i = 0; i < LINE_COUNT(order); i++)
        fprintf(out, " %s=%s", LINES(order)[i].item, LINES(order)[i].price);
    fclose(out);
    reply->result = (struct s__Receipt){order, soap_strdup(soap, summary)};
    free(summary);
    return SOAP_OK;
}

int s__note(struct soap *soap, char *text)
{
    free(last_note);
    last_note = strdup(text);
    return soap_send_empty_response(soap, SOAP_OK);
}

int s__noted(struct soap *soap, char **result)
{
    *result = soap_strdup(soap, last_note);
    return SOAP_OK;
}

int s__greet(struct soap *soap, char **result)
{
    if (!soap->header || !soap->header->s__Session)
        return soap_sender_fault(soap, "there is no session", NULL);
    struct s__User *session = soap->header->s__Session;
    size_t size = strlen(session->user) + sizeof "!";
    *result = session->user;
    session->user = soap_malloc(soap, size);
    snprintf(session->user, size, "%s!", *result);
    return SOAP_OK;
}

int s__twins(struct soap *soap, struct s__twinsResponse *reply)
{
    (void)soap;
    static struct s__Line line = {"tea", "4.5"};
    reply->result = (struct s__Twins){&line, &line};
    return SOAP_OK;
}

int s__ring(struct soap *soap, struct s__ringResponse *reply)
{
    (void)soap;
    static struct s__Link link = {&link};
    reply->result = &link;
    return SOAP_OK;
}

int main(void)
{
    struct soap *soap = soap_new1(SOAP_XML_STRICT | SOAP_C_UTFSTRING);
    struct sockaddr_in address = {0};
    socklen_t size = sizeof address;
    getsockname(soap_bind(soap, "127.0.0.1", 0, 1), (struct sockaddr *)&address, &size);
    dprintf(STDOUT_FILENO, "http://127.0.0.1:%d/\n", ntohs(address.sin_port));
    while (soap_valid_socket(soap_accept(soap))) {
        soap_serve(soap);
        soap_end(soap);
    }
    return 1;
}
