#include "cli/secret.h"

#include <fcntl.h>
#include <termios.h>
#include <unistd.h>

#include "auth/users_file.h"
#include "base/buffer.h"
#include "cli/progress.h"

/* Ctrl-C, as it arrives while signals are off: a signal would leave the terminal without echo. */
#define INTERRUPTION '\003'

static const char *read_line(const struct lt_invocation *invocation, int descriptor)
{
    struct lt_buffer line = {0};
    char byte = 0;
    while (line.size <= LT_LONGEST_PASSWORD + 1 && read(descriptor, &byte, 1) == 1 && byte != '\n' &&
           byte != INTERRUPTION)
        lt_buffer_add_byte(&line, byte);
    line.size -= lt_text_ends_with(lt_buffer_text(&line), "\r");
    struct lt_text text = lt_buffer_finish(&line, invocation->arena);
    if (byte == INTERRUPTION)
        lt_error_set(invocation->error, LT_CANCELLED, "interrupted");
    else if (lt_password_check(text, invocation->error))
        return text.data;
    return NULL;
}

const char *lt_ask_secret(const struct lt_invocation *invocation, const char *prompt)
{
    int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);
    struct termios usual;
    if (terminal < 0 || tcgetattr(terminal, &usual) != 0) {
        if (terminal >= 0)
            close(terminal);
        lt_error_set(invocation->error, LT_INVALID_INPUT, "there is no terminal to ask for the password");
        return NULL;
    }
    struct termios quiet = usual;
    quiet.c_lflag = (quiet.c_lflag & ~(tcflag_t)(ECHO | ISIG)) | ECHONL;
    quiet.c_cc[VEOL] = INTERRUPTION;
    lt_progress_pause();
    tcsetattr(terminal, TCSAFLUSH, &quiet);
    bool has_asked = write(terminal, prompt, strlen(prompt)) >= 0;
    const char *secret = read_line(invocation, has_asked ? terminal : -1);
    tcsetattr(terminal, TCSANOW, &usual);
    lt_progress_resume();
    close(terminal);
    return secret;
}

const char *lt_read_new_password(const struct lt_invocation *invocation)
{
    if (!isatty(STDIN_FILENO))
        return read_line(invocation, STDIN_FILENO);
    const char *password = lt_ask_secret(invocation, "Password: ");
    const char *again = password ? lt_ask_secret(invocation, "Again: ") : NULL;
    if (again && !lt_same(password, again)) {
        lt_error_set(invocation->error, LT_INVALID_INPUT, "the two passwords differ");
        return NULL;
    }
    return again;
}
