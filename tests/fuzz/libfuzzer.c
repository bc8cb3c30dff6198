/* What libFuzzer calls, for the target FUZZ_TARGET. */
#include <time.h>

#include "tests/fuzz/fuzz.h"

#ifndef FUZZ_TARGET
#define FUZZ_TARGET fuzz_expressions
#endif

enum {
    /* Of processor time, which libFuzzer's own limit cannot tell from a busy machine. */
    MOST_SECONDS = 3
};

extern const struct fuzz_target FUZZ_TARGET;

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    (void)count;
    (void)arguments;
    fuzz_start(&FUZZ_TARGET);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    clock_t start = clock();
    fuzz_run(&FUZZ_TARGET, (struct lt_text){(const char *)data, size});
    double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
    if (seconds > MOST_SECONDS)
        fuzz_fail("%zu bytes of input took %.1f seconds", size, seconds);
    return 0;
}
