/* The converter reads and writes nameless temporary files. Unlike pipes they cannot block, or raise SIGPIPE
 * in a caller's process. */
#include "io/image.h"

#include "io/atomic.h"
#include "io/temporary.h"

#include <errno.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CONVERTER "rsvg-convert"

/* Its standard input, output and error. */
enum { STREAMS = 3 };

extern char **environ;

const char *et_image_format_name(et_image_format format)
{
    return format == ET_PDF ? "pdf" : "png";
}

/* A PDF holds the time of its making unless it is given one. The user's own comes first, and so wins. The
 * caller frees the list but not its items. */
static char **environment_with_fixed_date(void)
{
    size_t count = 0;
    while (environ && environ[count])
        count++;
    char **variables = (char **)calloc(count + 2, sizeof *variables);
    if (!variables)
        return NULL;
    for (size_t i = 0; i < count; i++)
        variables[i] = environ[i];
    variables[count] = "SOURCE_DATE_EPOCH=0";
    return variables;
}

/* Returns 0 or an errno value, as posix_spawn does. */
static int start(et_image_format format, const int files[STREAMS], char **environment, pid_t *child)
{
    /* Three pixels for each of the SVG's are enough for print. */
    static char *const arguments[ET_IMAGE_FORMATS][4] = {
        [ET_PDF] = {CONVERTER, "--format=pdf"}, [ET_PNG] = {CONVERTER, "--format=png", "--zoom=3"}};
    posix_spawn_file_actions_t actions;
    int failure = posix_spawn_file_actions_init(&actions);
    if (failure)
        return failure;
    for (int stream = 0; stream < STREAMS && !failure; stream++)
        failure = posix_spawn_file_actions_adddup2(&actions, files[stream], stream);
    if (!failure)
        failure = posix_spawnp(child, CONVERTER, &actions, NULL, arguments[format], environment);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

static int explain_failure(int messages, et_error *error)
{
    char message[200] = "";
    if (pread(messages, message, sizeof message - 1, 0) <= 0)
        et_fail(error, CONVERTER " failed");
    else
        et_fail(error, CONVERTER " failed: %.*s", (int)strcspn(message, "\n"), message);
    return et_remedy(error, "write SVG, which needs no converter");
}

static int run(et_image_format format, const int files[STREAMS], et_error *error)
{
    char **environment = environment_with_fixed_date();
    if (!environment)
        return et_fail_memory(error);
    pid_t child;
    int failure = start(format, files, environment, &child);
    free((void *)environment);
    if (failure) {
        et_fail(error, "a %s figure needs the program " CONVERTER ", which %s", et_image_format_name(format),
                failure == ENOENT ? "is not on PATH" : "could not be started");
        return et_remedy(error, "install it (apt install librsvg2-bin, or librsvg from conda-forge or "
                                "Homebrew), or write SVG");
    }
    /* A caller that ignores SIGCHLD gets ECHILD once the child has ended, and no status. */
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return status ? explain_failure(files[STDERR_FILENO], error) : 0;
}

static int convert(const char *svg, et_image_format format, const int files[STREAMS], et_bytes *image,
                   et_error *error)
{
    if (et_write_all(files[STDIN_FILENO], svg, strlen(svg)) || lseek(files[STDIN_FILENO], 0, SEEK_SET))
        return et_fail_writing(error, et_temporary_folder());
    if (run(format, files, error))
        return -1;
    off_t size = lseek(files[STDOUT_FILENO], 0, SEEK_END);
    if (size <= 0)
        return explain_failure(files[STDERR_FILENO], error);
    if (!et_reserve(image, (size_t)size))
        return et_fail_memory(error);
    if (pread(files[STDOUT_FILENO], image->at, (size_t)size, 0) != size)
        return et_fail_system(error, "read the converted figure", et_temporary_folder());
    image->count = (size_t)size;
    return 0;
}

int et_convert_svg(const char *svg, et_image_format format, et_bytes *image, et_error *error)
{
    int files[STREAMS];
    size_t opened = 0;
    while (opened < STREAMS && (files[opened] = et_temporary_file("", error)) >= 0)
        opened++;
    int status = opened == STREAMS ? convert(svg, format, files, image, error) : -1;
    while (opened)
        close(files[--opened]);
    return status;
}
