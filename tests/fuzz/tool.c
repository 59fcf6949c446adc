/* A libFuzzer target around a whole tool, whose main() is linked in as tool_main(). TL_FUZZ_ARGS
 * gives its options, separated by spaces; the input is added as the last operand. With
 * TL_FUZZ_RECORDS set, the tool must write valid records and close its stream. With TL_FUZZ_FOLDER,
 * the operand is that folder, and the input is the file `input` in it. */
#include <fcntl.h>
#include <getopt.h>
#include <jansson.h>
#include <limits.h>
#include <setjmp.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include "base/input.h"
#include "base/options.h"

int tool_main(int argc, char **argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
_Noreturn void __real_exit(int status);
_Noreturn void __wrap_exit(int status);
size_t __real_ZSTD_DCtx_setParameter(ZSTD_DCtx *context, ZSTD_dParameter parameter, int value);
size_t __wrap_ZSTD_DCtx_setParameter(ZSTD_DCtx *context, ZSTD_dParameter parameter, int value);

static jmp_buf *refused;

/* A tool may refuse its input by exiting. */
void __wrap_exit(int status)
{
    if (refused)
        longjmp(*refused, 1);
    __real_exit(status);
}

/* A zstd header may claim a window of 2 GiB, which stays untouched but would count as used. */
size_t __wrap_ZSTD_DCtx_setParameter(ZSTD_DCtx *context, ZSTD_dParameter parameter, int value)
{
    (void)value;
    return __real_ZSTD_DCtx_setParameter(context, parameter, 0); /* the default */
}

/* Jansson is stricter than JSON about these. */
static bool is_valid(struct tl_str line)
{
    json_error_t error;
    json_t *record = json_loadb(line.p, line.n, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, &error);
    bool has_type = json_is_string(json_object_get(record, "type"));
    json_decref(record);
    if (record)
        return has_type;
    enum json_error_code code = json_error_code(&error);
    return code == json_error_numeric_overflow || code == json_error_null_byte_in_key ||
           code == json_error_stack_overflow || strstr(error.text, "invalid Unicode");
}

static void check_records(int fd)
{
    lseek(fd, 0, SEEK_SET);
    struct tl_input *output = tl_input_from_fd("output", dup(fd));
    bool closed = false;
    for (struct tl_str line; tl_input_line(output, SIZE_MAX, &line);) {
        closed = tl_str_starts(line, "{\"type\":\"stream_end\"");
        if (!is_valid(line)) {
            printf("not a record: %.*s\n", TL_STR_ARG(line));
            fflush(stdout);
            abort();
        }
    }
    if (!closed)
        abort();
    tl_input_close(output);
}

static bool run_tool(char *input_path)
{
    static TL_VEC(char *) words;
    static char options[1024];
    snprintf(options, sizeof options, "tool %s", getenv("TL_FUZZ_ARGS"));
    words.n = 0;
    for (char *word = strtok(options, " "); word; word = strtok(NULL, " "))
        *TL_APPEND(words) = word;
    *TL_APPEND(words) = input_path;
    *TL_APPEND(words) = NULL;

    jmp_buf jump;
    refused = &jump;
    optind = 0;
    if (setjmp(jump)) {
        refused = NULL;
        return false;
    }
    tool_main((int)words.n - 1, words.at);
    refused = NULL;
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *folder = getenv("TL_FUZZ_FOLDER");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/input", folder ? folder : "");
    int input = folder ? creat(path, S_IRUSR | S_IWUSR) : memfd_create("input", 0),
        output = memfd_create("output", 0), saved = dup(STDOUT_FILENO);
    if (folder)
        snprintf(path, sizeof path, "%s", folder);
    else
        snprintf(path, sizeof path, "/proc/self/fd/%d", input);
    if (write(input, data, size) != (ssize_t)size || dup2(output, STDOUT_FILENO) < 0)
        abort();
    bool finished = run_tool(path);
    dup2(saved, STDOUT_FILENO);
    if (finished && getenv("TL_FUZZ_RECORDS"))
        check_records(output);
    for (int fd = input; fd < saved + 8; fd++) /* a tool that exits leaves files open */
        close(fd);
    return 0;
}
