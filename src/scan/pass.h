/* A pass: one reading of some dumps, shared by a party of accumulators.
 *
 * Each dump's part of a frame is tidied once. Each accumulator then gets its own copy of the frame, which
 * shows just its runs and is cut where its jackknife groups may end.
 */
#ifndef ET_SCAN_PASS_H
#define ET_SCAN_PASS_H

#include "scan/consumer.h"
#include "scan/party.h"

typedef struct et_pass et_pass;

/* Has each of the party plan. runs are those that will be read, and include all the party's. They and the
 * party must outlive the pass. NULL when memory is short. */
et_pass *et_pass_begin(const et_party *party, const et_run *runs, size_t run_count, size_t slot_count);

/* Stops the read if every accumulator has left the pass. */
et_consumer et_pass_consumer(et_pass *pass);

/* After the read. A whole pass fails if a dump has no scores, has repeats that conflict or lacks the protocol
 * of its at=. */
int et_pass_end(et_pass *pass, bool is_whole, et_error *error);

/* After that, gives one of the party its facts and groups and has it finish; or says why it left early. */
et_next_step et_pass_finish(et_pass *pass, size_t index);

void et_pass_free(et_pass *pass);

#endif
