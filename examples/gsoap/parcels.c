/* An ordinary gSOAP server, which knows nothing of lather. */
#include "soapH.h"

#include "parcels.nsmap"

enum {
    HEAVIEST = 30000,
    BASE_CENTS = 450,
    GRAMS_PER_CENT = 20,
};

int ns__quote(struct soap *soap, char *city, int grams, struct ns__quoteResponse *reply)
{
    if (grams > HEAVIEST)
        return soap_sender_fault(soap, "a parcel weighs at most 30 kg", NULL);
    reply->city = city;
    reply->cents = BASE_CENTS + grams / GRAMS_PER_CENT;
    return SOAP_OK;
}

int main(void)
{
    return soap_serve(soap_new1(SOAP_C_UTFSTRING));
}
