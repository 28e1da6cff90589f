/* Showing progress, and stopping at a signal. */
#ifndef ET_CLI_PROGRESS_H
#define ET_CLI_PROGRESS_H

#include <earlytok/analysis.h>

/* Shows a bar while a long read lasts, if standard error is a terminal. */
void start_progress(et_options *options);
void end_progress(void);

/* Call before writing files. From then on SIGINT, SIGTERM and SIGHUP cancel the work in hand and give the
 * library a moment to remove what is unfinished. Until then they simply end the process. */
void defer_signals(void);

/* Ends the process by the signal that was deferred, if one was. */
void raise_deferred_signal(void);

#endif
