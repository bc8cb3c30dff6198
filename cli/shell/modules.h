/* The files of js/, which the build puts into the program. */
#ifndef LT_CLI_SHELL_MODULES_H
#define LT_CLI_SHELL_MODULES_H

struct lt_shell_module {
    const char *name; /* as require() takes it */
    const char *text;
};

/* Ends with one that has no name. */
extern const struct lt_shell_module lt_shell_modules[];

#endif
