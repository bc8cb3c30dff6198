/* Hands libcurl a request's body whose blobs come from disk, without blocking the loop. */
#ifndef LT_CLIENT_HTTP_UPLOAD_H
#define LT_CLIENT_HTTP_UPLOAD_H

#include "client/request.h"

struct lt_upload;

/* Makes the transfer a POST of the request's body. The upload keeps copies of what it needs. */
struct lt_upload *lt_upload_new(CURL *easy, const struct lt_request *request);

/* Why it ended the transfer, or NULL. */
const char *lt_upload_failure(const struct lt_upload *upload);

/* Call when the transfer has ended. */
void lt_upload_free(struct lt_upload *upload);

#endif
