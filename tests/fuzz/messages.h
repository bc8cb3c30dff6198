/* The promises about a contract's messages, which several targets test. */
#ifndef LT_TESTS_FUZZ_MESSAGES_H
#define LT_TESTS_FUZZ_MESSAGES_H

#include "contract/messages.h"
#include "tests/fuzz/fuzz.h"

/* A whole envelope, which is well-formed; its data is NULL where fuzz_accepts() the value's refusal. */
struct lt_text fuzz_write_message(const struct lt_bound_message *message, const struct lt_soap_version *soap,
                                  const struct lt_value *value);

/* A value that the message was decoded to can be written, and comes back as it is. */
void fuzz_check_decoded(const struct lt_bound_message *message, const struct lt_soap_version *soap,
                        const struct lt_value *value);

/* The examples of its first few operations can be written. With `are_read`, they come back too. */
void fuzz_check_examples(const struct lt_contract *contract, bool are_read);

#endif
