/* The unit that a result's figures are in. result/unit.h has the words for each. */
#ifndef ET_ANALYSIS_COMMON_LOSS_UNIT_H
#define ET_ANALYSIS_COMMON_LOSS_UNIT_H

#include "scores/segment.h"

#include <math.h>

/* A token is a different amount of text under each tokenizer, so only bits per byte compare across them. */
typedef enum et_loss_unit { ET_NATS_A_TOKEN, ET_BITS_PER_BYTE } et_loss_unit;

/* What a run must be read with, beside its losses, to be told in the unit. */
static inline et_field_set et_fields_for(et_loss_unit unit)
{
    return unit == ET_BITS_PER_BYTE ? ET_FIELD_BIT(ET_FIELD_BYTES) : 0;
}

/* What the sum of some losses in nats is divided by to be in the unit. NaN if a token lacks its bytes. */
static inline double et_divisor_of(et_loss_unit unit, et_segments scores)
{
    return unit == ET_BITS_PER_BYTE ? M_LN2 * et_sum_bytes(scores) : (double)et_count_scores(scores);
}

/* The same for count of a segment's scores, from offset on. */
static inline double et_divisor_of_part(et_loss_unit unit, const et_segment *segment, uint32_t offset,
                                        uint32_t count)
{
    if (unit == ET_NATS_A_TOKEN)
        return count;
    et_segment part = et_segment_part(segment, segment->pos + offset, segment->pos + offset + count);
    return et_divisor_of(unit, (et_segments){&part, 1});
}

#endif
