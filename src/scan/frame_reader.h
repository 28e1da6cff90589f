/* Gets frames out of files, in order.
 *
 * Ordered input streams. Other input is found out on the way, and the reader then asks for the read to start
 * again. Before the next, it finds how to get that input into order (scan/order.h), and keeps that work for
 * its later reads.
 */
#ifndef ET_SCAN_FRAME_READER_H
#define ET_SCAN_FRAME_READER_H

#include "scan/consumer.h"
#include "scan/dump_reader.h"
#include "scan/run.h"

typedef struct et_frame_reader et_frame_reader;

/* The dumps are described. They and the settings must outlive the reader. */
et_frame_reader *et_frame_reader_open(const et_run *runs, size_t count, const et_scan_settings *settings,
                                      et_error *error);

/* Whether these are the reader's dumps, wanting no detail that it was not opened for. Accepts NULL. */
bool et_frame_reader_suits(const et_frame_reader *self, const et_run *runs, size_t count);

/* Reads runs that suit the reader, and sets the facts that only reading shows: access, and the counts of
 * cells that gave no score. If kept is not NULL, the batches that the frames point into are left there. */
et_read_status et_read_frames(et_frame_reader *self, et_run *runs, const et_consumer *consumer,
                              et_kept_batches *kept, et_error *error);

/* The name of a segment's domain. NULL for 0, and past the last. */
const char *et_frame_reader_domain(const et_frame_reader *self, size_t domain);

/* Accepts NULL. */
void et_frame_reader_close(et_frame_reader *self);

#endif
