/* The steps that every analysis of dumps shares: checking the options, naming the dumps and opening a scan.
 */
#ifndef ET_API_CALL_H
#define ET_API_CALL_H

#include "analysis/common/models.h"
#include "api/options.h"
#include "base/arena.h"
#include "result/result.h"

typedef struct et_call {
    const et_options *options;
    const void *arguments; /* the command's */
    double confidence;
    size_t count;   /* of the dumps */
    et_name *names; /* by their numbers in the scan */
    et_scan *scan;
    et_arena arena;    /* for lists that last as long as the call */
    et_result *result; /* for the command to set */
} et_call;

typedef struct et_command {
    const char *options; /* that it takes beside "threads" and "confidence", with spaces between */
    size_t least_dumps;
    /* Reads those options, adds accumulators to the scan, awaits them and presents their results. */
    int (*analyse)(et_call *call, et_error *error);
    const void *arguments; /* any that are neither dumps nor options */
} et_command;

et_result *et_call_command(const et_command *command, et_dump *const *dumps, size_t count,
                           const et_options *options, et_error *error);

/* The one unit for all the dumps: bits per byte if "per" asks for it or their tokenizers differ. Call it
 * before adding any accumulator. */
int et_call_unit(const et_call *call, et_loss_unit *unit, et_error *error);

/* Sorts the dumps into models. Refuses a dump without context. */
const et_models *et_call_models(et_call *call, et_error *error);

#endif
