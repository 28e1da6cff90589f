#include "operand.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* As in et_dump_open, the longest name that exists wins. */
static bool find_file(const char *spec, char path[PATH_MAX], struct stat *file)
{
    snprintf(path, PATH_MAX, "%s", spec);
    for (;;) {
        if (strcmp(path, "-") == 0)
            return fstat(STDIN_FILENO, file) == 0;
        if (stat(path, file) == 0)
            return true;
        char *comma = strrchr(path, ',');
        if (!comma)
            return false;
        *comma = '\0';
    }
}

bool names_a_dump(const char *spec)
{
    char path[PATH_MAX];
    struct stat file;
    return find_file(spec, path, &file);
}

const char *keys_of(const char *spec)
{
    char path[PATH_MAX];
    struct stat file;
    find_file(spec, path, &file);
    return spec + strlen(path);
}

bool would_overwrite(const char *path, const char *spec)
{
    char input_path[PATH_MAX];
    struct stat output, input;
    if (stat(path, &output) != 0 || !find_file(spec, input_path, &input))
        return false;
    bool is_stored = S_ISREG(output.st_mode) || S_ISDIR(output.st_mode);
    return is_stored && input.st_dev == output.st_dev && input.st_ino == output.st_ino;
}
