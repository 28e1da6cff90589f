/* The earlytok command of a wheel: it runs the real one, which lies in the Python package.
 *
 * The real command must stay beside the libraries that auditwheel bundles, and a Python script in its place
 * would take longer to start than most analyses take to run.
 */
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* The build adds the version, so that the packages of another Python cannot be taken for these. */
#ifndef COMMAND
#define COMMAND "earlytok/lib/earlytok"
#endif

/* Where the package lies, seen from the folder of scripts: in a prefix, or after pip install --target. */
static const char *const places[] = {"/../lib*/*/*-packages/", "/../lib*/*-packages/", "/../"};

/* This program's folder as a pattern that matches only itself. */
static int own_folder(char pattern[2 * PATH_MAX])
{
    char path[PATH_MAX] = "";
    if (readlink("/proc/self/exe", path, sizeof path - 1) <= 0)
        return -1;
    const char *end = strrchr(path, '/');
    for (const char *next = path; next < end; next++) {
        if (strchr("*?[\\", *next))
            *pattern++ = '\\';
        *pattern++ = *next;
    }
    *pattern = '\0';
    return 0;
}

int main(int count, char **words)
{
    (void)count;
    char folder[2 * PATH_MAX], pattern[3 * PATH_MAX];
    if (own_folder(folder) == 0) {
        for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
            glob_t found;
            snprintf(pattern, sizeof pattern, "%s%s%s", folder, places[i], COMMAND);
            if (glob(pattern, 0, NULL, &found) == 0) {
                execv(found.gl_pathv[0], words);
                perror(found.gl_pathv[0]);
                return 2;
            }
        }
    }
    fputs("earlytok: cannot find " COMMAND " among the Python packages; install the wheel again\n", stderr);
    return 2;
}
