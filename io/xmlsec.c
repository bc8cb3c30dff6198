#include "io/xmlsec.h"

#include <libxml/parser.h>
#include <pthread.h>
#include <stdlib.h>
#include <xmlsec/openssl/crypto.h>
#include <xmlsec/xmlsec.h>
/* It does not include what it needs. */
#include <xmlsec/errors.h>

#include "base/log.h"

static void start_up(void)
{
    /* xmlsec puts in a loader of its own, for the whole process. */
    xmlExternalEntityLoader loader = xmlGetExternalEntityLoader();
    if (xmlSecInit() < 0 || xmlSecCheckVersion() != 1 || xmlSecOpenSSLInit() < 0) {
        lt_log(LT_ERROR, "cannot start xmlsec");
        abort();
    }
    xmlSetExternalEntityLoader(loader);
    /* Last, as xmlSecOpenSSLInit() puts in one that prints. Whoever calls xmlsec empties OpenSSL's queue of errors. */
    xmlSecErrorsSetCallback(NULL);
}

void lt_xmlsec_start_up(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_up);
}
