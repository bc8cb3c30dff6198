/* The names that a sink needs beyond those of a source. */
#ifndef LT_EVENTING_SOURCES_NAMES_H
#define LT_EVENTING_SOURCES_NAMES_H

#include "eventing/soap/protocol.h"

#define LT_NS_ONVIF_SCHEMA "http://www.onvif.org/ver10/schema"

/* Our reference parameter, by which a push says which subscription it is of. */
#define LT_SINK_TOKEN "Sink"

#endif
