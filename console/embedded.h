/* What embed.cmake writes. */
#ifndef LT_CONSOLE_EMBEDDED_H
#define LT_CONSOLE_EMBEDDED_H

#include <stddef.h>

struct lt_web_file {
    const char *path; /* below /console/ */
    const char *tag;  /* its ETag, which is weak, as the file may leave compressed */
    const char *data;
    size_t size;
};

/* The last has no path. */
extern const struct lt_web_file lt_web_files[];

#endif
