#include "hand_over.h"

#include "message.h"
#include "operand.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *own_name = "";

void note_own_name(const char *name)
{
    own_name = name;
}

/* pip puts the program beside this command, in a folder that need not be on PATH. */
static bool find_beside(const char *program, char path[PATH_MAX])
{
    char own[PATH_MAX];
    if (!realpath(strchr(own_name, '/') ? own_name : "/proc/self/exe", own))
        return false;
    return snprintf(path, PATH_MAX, "%s/%s", dirname(own), program) < PATH_MAX && access(path, X_OK) == 0;
}

/* Runs the program in place of this one, with the words after the first. Returns only if that fails. */
static void become(const char *program, char **words)
{
    char path[PATH_MAX];
    if (!find_beside(program, path))
        snprintf(path, sizeof path, "%s", program);
    char *first = words[0];
    words[0] = path;
    execvp(path, words);
    words[0] = first;
}

int hand_over(const command *chosen, char **words, et_error *error)
{
    become(chosen->program, words);
    if (errno == ENOENT)
        refuse(error, "%s needs the Python package, whose %s is not on PATH", words[0], chosen->program);
    else
        refuse(error, "cannot start %s: %s", chosen->program, strerror(errno));
    return advise(error, "install it with pip install 'earlytok[score]', or '.[score]' in a checkout");
}

/* A pipe cannot be read again, so the next program is given the dump's copy. Returns the operand that names
 * that, which the caller frees, or NULL. */
static char *pass_on_copy(const char *operand, int copy)
{
    const char *keys = keys_of(operand);
    if (lseek(copy, 0, SEEK_SET) != 0)
        return NULL;
    if (*operand == '-' && keys == operand + 1)
        return dup2(copy, STDIN_FILENO) < 0 ? NULL : strdup(operand);
    size_t size = sizeof "/dev/fd/2147483647" + strlen(keys);
    char *word = fcntl(copy, F_SETFD, 0) == 0 ? malloc(size) : NULL;
    if (word)
        snprintf(word, size, "/dev/fd/%d%s", copy, keys);
    return word;
}

/* Copies the command line after words[0]. False if that fails. */
static bool copy_words(const invocation *call, et_dump *const *dumps, char **words)
{
    size_t operand = 0;
    for (size_t i = 0; call->words[i]; i++) {
        const char *word = call->words[i];
        bool is_operand = operand < call->operand_count && word == call->operands[operand];
        int copy = is_operand ? et_dump_pipe_copy(dumps[operand++]) : -1;
        words[i + 1] = copy < 0 ? strdup(word) : pass_on_copy(word, copy);
        if (!words[i + 1])
            return false;
    }
    return true;
}

void hand_over_for_arrow(const invocation *call, et_dump *const *dumps)
{
    bool is_needed = false;
    for (size_t i = 0; i < call->operand_count && !is_needed; i++)
        is_needed = et_dump_lacks_opener(dumps[i]);
    size_t count = 0;
    while (call->words[count])
        count++;
    char **words = is_needed ? calloc(count + 2, sizeof *words) : NULL;
    if (!words)
        return;
    if (copy_words(call, dumps, words)) {
        /* Ctrl-C waits until Python has started and has given up its own handler. */
        sigset_t interrupt, before;
        sigemptyset(&interrupt);
        sigaddset(&interrupt, SIGINT);
        pthread_sigmask(SIG_BLOCK, &interrupt, &before);
        become("earlytok-arrow", words);
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    }
    for (size_t i = 1; i <= count; i++)
        free(words[i]);
    free((void *)words);
}
