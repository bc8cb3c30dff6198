/* The SOAP message that a sender's frames stand for. */
#ifndef LT_STREAMS_SOAP_ENVELOPE_H
#define LT_STREAMS_SOAP_ENVELOPE_H

#include "streams/stream.h"

/* A Send, with the stream's unchanging headers. It gives up soon after `most` bytes, and passes over a run that does
 * not fit its layout. */
void lt_stream_write_envelope(struct lt_buffer *out, const struct lt_stream *stream, const struct lt_record_run *runs,
                              size_t count, size_t most);

#endif
