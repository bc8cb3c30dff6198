/* Moves numbered records, and prints the seconds that it took. Record N is the same bytes in each mode.
 *
 *     stream_driver send|receive sensors|arrays COUNT URL TRANSPORT COMPRESSION
 *     stream_driver raw sensors|arrays COUNT FILE
 *
 * `receive` compares each record. `raw` sends them through a loopback socket to a process that appends them to FILE,
 * and flushes it after each 4 MiB.
 */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <lather/stream.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    SENSORS = 16,
    DOUBLES = 8192,
    COUNT_BYTES = 2,
    PORTION = 4 * 1024 * 1024,
    RAW_WRITE = 256 * 1024,
    PATIENCE = 60000,
};

static bool has_arrays;
static unsigned char record[sizeof(int64_t) + COUNT_BYTES + DOUBLES * sizeof(double)];

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void fill_array(void)
{
    record[sizeof(int64_t)] = 0x80;
    record[sizeof(int64_t) + 1] = DOUBLES >> 7;
    for (int i = 0; i < DOUBLES; i++)
        memcpy(record + sizeof(int64_t) + COUNT_BYTES + (size_t)i * sizeof(double), &(double){1.0 / (i + 3)},
               sizeof(double));
}

/* Returns its size. The machine is little-endian, as the format is. */
static size_t make_record(int64_t number)
{
    int64_t time = INT64_C(1700000000000) + number;
    memcpy(record, &time, sizeof time);
    if (has_arrays)
        return sizeof record;
    int32_t sensor = (int32_t)(number % SENSORS);
    double place[] = {(double)(number % 9973) / 100, (double)(number % 8191) / 100, (double)(number % 127) / 10};
    memcpy(record + sizeof time, &sensor, sizeof sensor);
    memcpy(record + sizeof time + sizeof sensor, place, sizeof place);
    return sizeof time + sizeof sensor + sizeof place;
}

static void check(const lather_stream *stream, enum lather_status status)
{
    if (status != LATHER_OK)
        errx(1, "%s", lather_stream_error_reason(stream));
}

static void move_by_stream(bool receives, int64_t count, char **arguments)
{
    lather_stream *stream = lather_stream_new();
    lather_stream_set(stream, "layout",
                      has_arrays ? "t:long,v:double[]" : "t:long,sensor:int,x:double,y:double,z:double");
    lather_stream_set(stream, "transport", arguments[1]);
    lather_stream_set(stream, "compression", arguments[2]);
    if (receives)
        lather_stream_set(stream, "from", "start");
    check(stream, lather_stream_open(stream, arguments[0], NULL, receives ? LATHER_RECEIVE : LATHER_SEND, "readings",
                                     PATIENCE));
    if (strcmp(lather_stream_term(stream, "transport"), arguments[1]) != 0)
        errx(1, "the server did not pick %s", arguments[1]);
    for (int64_t number = 0; number < count; number++) {
        size_t size = make_record(number);
        const void *found = record;
        size_t found_size = size;
        check(stream, receives ? lather_stream_read_bytes(stream, PATIENCE, &found, &found_size)
                               : lather_stream_write_bytes(stream, record, size, PATIENCE));
        if (receives && (found_size != size || memcmp(found, record, size) != 0))
            errx(1, "record %ld is not what was sent", number);
    }
    check(stream, lather_stream_close(stream, PATIENCE));
    lather_stream_free(stream);
}

static char portion[PORTION + sizeof record];

static void write_all(int descriptor, size_t size)
{
    if (write(descriptor, portion, size) != (ssize_t)size)
        err(1, "write");
}

static void store_all(int connection, const char *path)
{
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
    for (ssize_t size; (size = recv(connection, portion, PORTION, MSG_WAITALL)) > 0;) {
        write_all(file, (size_t)size);
        if (fdatasync(file) != 0)
            err(1, "fdatasync");
    }
}

static void move_raw(int64_t count, const char *path)
{
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}};
    socklen_t address_size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(listener, (struct sockaddr *)&address, address_size) != 0 || listen(listener, 1) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &address_size) != 0)
        err(1, "listen");
    if (fork() == 0) {
        store_all(accept(listener, NULL, NULL), path);
        _exit(0);
    }
    int connection = socket(AF_INET, SOCK_STREAM, 0);
    if (connect(connection, (struct sockaddr *)&address, address_size) != 0)
        err(1, "connect");
    size_t held = 0;
    for (int64_t number = 0; number < count; number++) {
        size_t size = make_record(number);
        memcpy(portion + held, record, size);
        held += size;
        if (held >= RAW_WRITE || number == count - 1) {
            write_all(connection, held);
            held = 0;
        }
    }
    close(connection);
    int status;
    if (wait(&status) < 0 || status != 0)
        errx(1, "the storing process failed");
}

int main(int count, char **arguments)
{
    bool is_raw = count == 5 && strcmp(arguments[1], "raw") == 0;
    if (!is_raw && count != 7)
        errx(2, "see the head of stream_driver.c");
    has_arrays = strcmp(arguments[2], "arrays") == 0;
    fill_array();
    int64_t records = strtoll(arguments[3], NULL, 10);
    double start = now();
    if (is_raw)
        move_raw(records, arguments[4]);
    else
        move_by_stream(strcmp(arguments[1], "receive") == 0, records, arguments + 4);
    printf("%f\n", now() - start);
    return 0;
}
