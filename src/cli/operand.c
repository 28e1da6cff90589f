#include "operand.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* As in et_dump_open, the longest name that exists wins. */
static bool find_file(const char *spec, struct stat *file)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", spec);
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
    struct stat file;
    return find_file(spec, &file);
}

bool would_overwrite(const char *path, const char *spec)
{
    struct stat output, input;
    if (stat(path, &output) != 0 || !find_file(spec, &input))
        return false;
    bool is_stored = S_ISREG(output.st_mode) || S_ISDIR(output.st_mode);
    return is_stored && input.st_dev == output.st_dev && input.st_ino == output.st_ino;
}
