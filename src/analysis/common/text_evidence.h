/* The evidence, from one document after another, that a run under another tokenizer is on the first run's
 * text.
 *
 * Documents that are too short to tell alone are judged together, as one test.
 */
#ifndef ET_ANALYSIS_COMMON_TEXT_EVIDENCE_H
#define ET_ANALYSIS_COMMON_TEXT_EVIDENCE_H

#include "analysis/common/snippet.h"
#include "scan/run.h"

/* A document, as an error names it. */
typedef struct et_document_note {
    char name[64];
    int64_t bytes[2]; /* in the first run and in the other */
} et_document_note;

/* Starts zeroed. */
typedef struct et_text_evidence {
    uint64_t tests, failures;
    bool is_refuted;                /* some document clearly has another text */
    et_document_note first_failure; /* or the first such document */
    et_resemblance pending;         /* of the documents since the last test */
    bool has_suspect;               /* one of those would fail alone */
    et_document_note suspect;
} et_text_evidence;

void et_add_evidence(et_text_evidence *evidence, const et_resemblance *seen,
                     const et_document_note *document);

/* Tests what is pending, however little, if nothing else was tested. */
void et_close_evidence(et_text_evidence *evidence);

/* Names the first failure. Returns -1. */
int et_refuse_other_text(const et_text_evidence *evidence, const et_run *first, const et_run *other,
                         et_error *error);

#endif
