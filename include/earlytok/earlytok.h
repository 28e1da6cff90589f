/* earlytok: separates the early-token curse from real long-range use, given per-token losses.
 *
 * Open dumps (dump.h), run an analysis on them (analysis.h) and read or write its result (result.h).
 * Losses are in nats throughout. The library never prints, exits or aborts. A handle serves one thread
 * at a time; calls on separate handles may run side by side.
 */
#ifndef EARLYTOK_H
#define EARLYTOK_H

#include "analysis.h"
#include "arrow.h"
#include "base.h"
#include "dump.h"
#include "pairs.h"
#include "result.h"
#include "writer.h"

#endif
