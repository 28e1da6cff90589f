/* The servers whose responses are known: where each puts its scores and counts, and what those mean. */
#ifndef ET_SCORES_PRODUCERS_H
#define ET_SCORES_PRODUCERS_H

#include "formats/records.h"

/* What a response may state beside its scores. These index a pattern's facts. */
typedef enum et_fact {
    /* Counts of tokens, summed over the response's prompts or choices. */
    ET_FACT_PROMPT,
    ET_FACT_CACHED, /* of the prompt's */
    ET_FACT_GENERATED,
    ET_FACT_REASONING, /* of those generated, the ones that come before the answer */
    ET_FACT_THOUGHTS,  /* the same, where the generated ones do not include them */

    ET_FACT_INDEX,          /* of a choice */
    ET_FACT_FINISH,         /* why the choice ended: "length", "stop"... */
    ET_FACT_DECLINED,       /* is not null if the model refused to answer */
    ET_FACT_CALL,           /* is not null if it called a tool */
    ET_FACT_DONE,           /* is the producer's `not_done` in a chunk of a stream */
    ET_FACT_NEEDS_FINISH,   /* where this is stated and the finish is not, it is such a chunk too */
    ET_FACT_COUNTS_UNSHOWN, /* marks a server that, for max_tokens=0, counts a token that it does not return
                             */

    /* A failed request, as a batch file or an error's body has it. */
    ET_FACT_ERROR,
    ET_FACT_MESSAGE,
    ET_FACT_STATUS,
    ET_FACT_REQUEST,
    ET_FACT_COUNT
} et_fact;

typedef enum et_coverage {
    ET_COVERS_PROMPT,
    ET_COVERS_ANSWER,
    ET_COVERS_EITHER /* the answer, after the prompt if that was echoed; the counts say which */
} et_coverage;

typedef struct et_producer {
    et_pattern pattern;
    const char *format; /* as `check` prints it */
    et_coverage covers;
    bool may_lack_start;  /* the list may hold only the prompt's end */
    bool batches_prompts; /* one response may answer several prompts */
    bool repeats_prompt;  /* each of a request's n choices is a response of its own, with the whole prompt */
    bool splits_answer;   /* a response's lists are the parts of one answer, and not choices */
    const char *not_done;
    const char *asking; /* the remedy where a list has only nulls because of how it was asked for, or NULL */
} et_producer;

/* For a request. The first that a file matches is taken. */
const et_pattern *et_producer_pattern(size_t index);

static inline const et_producer *et_producer_of(const et_pattern *pattern)
{
    return (const et_producer *)pattern;
}

#endif
