#include "hand_over.h"
#include "help.h"
#include "invocation.h"
#include "message.h"
#include "progress.h"

#include <errno.h>
#include <gsl/gsl_errno.h>
#include <hdf5.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Process-wide settings, which the library leaves to its host. */
static void prepare_process(void)
{
    gsl_set_error_handler_off();
    /* HDF5's exit handler prints, or crashes, after a file has failed to close on a full disk. */
    H5dont_atexit();
    /* A closed pipe and a limit on file size become errors, with a message and a clean-up. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

static int run_command(int count, char **words, et_error *error)
{
    invocation call;
    int status = parse_invocation(count, words, &call, error);
    if (status == 0 && call.wants_help)
        print_command_help(call.command);
    else if (status == 0)
        status = (call.command->run ? call.command->run : run_analysis)(&call, error);
    free_invocation(&call);
    return status;
}

static int run(int argc, char **argv, et_error *error)
{
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_REFUSED;
    }
    if (strcmp(argv[1], "--version") == 0) {
        printf("earlytok %s\n", et_version());
        return 0;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)
        argv[1] = "help";
    const command *chosen = find_command(argv[1]);
    if (chosen && chosen->program)
        return hand_over(chosen, argv + 1, error);
    return run_command(argc - 1, argv + 1, error);
}

/* Some file systems report a full disk only at the close. A standard output that was never open
 * (EBADF) and took no text has lost nothing. */
static int close_output(et_error *error)
{
    bool is_flushed = fflush(stdout) == 0 && !ferror(stdout);
    if (is_flushed && (fclose(stdout) == 0 || errno == EBADF))
        return 0;
    return refuse(error, "cannot write to standard output: %s", strerror(errno));
}

/* The Python package calls this too; see hand_over.h. */
ET_API int main(int argc, char **argv)
{
    prepare_process();
    note_own_name(argv[0]);
    et_error error;
    int status = run(argc, argv, &error);
    raise_deferred_signal();
    if (status >= 0 && close_output(&error) == 0)
        return status;
    print_error(&error);
    return EXIT_REFUSED;
}
