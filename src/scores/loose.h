/* Loose strips: the rows of a shuffled table, taken a column at a time.
 *
 * Each such row would make a strip and a segment of its own, which costs several times as much as decoding
 * it. Yet nearly all are plain: a row states its place, its loss is ordinary, and it is not at the start of a
 * document or a window. No rule applies to it then, wherever it stands. So plain rows that follow one another
 * share one loose strip, and the batch keeps their places beside it.
 *
 * Every other row takes the usual way, and meets every rule. So does the plain row before a loose strip,
 * which ends whatever came before, such as a streak of zeros.
 */
#ifndef ET_SCORES_LOOSE_H
#define ET_SCORES_LOOSE_H

#include "scores/batch.h"
#include "scores/cells.h"
#include "scores/dump.h"

/* What decides a row's place. It is a copy, since a sequencer may amend the dump while threads decode. */
typedef struct et_loose_rules {
    int pos_offset;
    et_protocol protocol, stated;
    bool has_context;
} et_loose_rules;

/* False if the dump has keys under which a row's meaning depends on its neighbours. */
bool et_find_loose_rules(const et_dump *dump, et_loose_rules *rules);

/* Whether the chunk may have loose strips, and most of these cells do not follow on from the one before. */
bool et_are_scattered(const et_cells *cells, size_t first, size_t end);

/* Takes a scored cell that has just been given a strip of its own. If it is plain, this adds a loose strip of
 * the plain cells after it, before end. *next is the first cell that is left. */
int et_add_loose_strip(et_cells *cells, size_t cell, size_t end, et_batch *batch, size_t *next,
                       et_error *error);

#endif
