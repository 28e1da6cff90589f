#include "hand_over.h"

#include "message.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* pip puts the program beside this command, in a folder that need not be on PATH. */
static bool find_beside(const char *self, const char *program, char path[PATH_MAX])
{
    char own[PATH_MAX];
    if (!strchr(self, '/') || !realpath(self, own))
        return false;
    return snprintf(path, PATH_MAX, "%s/%s", dirname(own), program) < PATH_MAX && access(path, X_OK) == 0;
}

int hand_over(const command *chosen, char **argv, et_error *error)
{
    char program[PATH_MAX];
    if (!find_beside(argv[0], chosen->program, program))
        snprintf(program, sizeof program, "%s", chosen->program);
    char *name = argv[1];
    argv[1] = program;
    execvp(program, argv + 1);
    argv[1] = name;
    if (errno == ENOENT)
        refuse(error, "%s needs the Python package, whose %s is not on PATH", name, chosen->program);
    else
        refuse(error, "cannot start %s: %s", program, strerror(errno));
    return advise(error, "install it with pip install 'earlytok[score]', or '.[score]' in a checkout");
}
