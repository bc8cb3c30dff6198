/* Runs of records as gSOAP's structures: for a receiver's reply, and for the envelope that frames stand for. */
#ifndef LT_STREAMS_SOAP_RUNS_H
#define LT_STREAMS_SOAP_RUNS_H

#include "streams/frames.h"
#include "stubs/service.h"

/* All of it is in `arena`. */
struct streams__Run lt_stub_of_run(struct lt_arena *arena, const struct lt_record_run *run, struct lt_name element);

#endif
