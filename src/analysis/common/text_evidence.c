#include "analysis/common/text_evidence.h"

static void test_pending(et_text_evidence *evidence)
{
    evidence->tests++;
    if (evidence->has_suspect && !et_shows_one_text(&evidence->pending) && !evidence->failures++)
        evidence->first_failure = evidence->suspect;
    evidence->pending = (et_resemblance){0};
    evidence->has_suspect = false;
}

void et_add_evidence(et_text_evidence *evidence, const et_resemblance *seen, const et_document_note *document)
{
    /* A document that can tell alone must not hide behind short ones. */
    bool is_suspect = !et_shows_one_text(seen), stands_alone = et_is_telling(seen);
    if (stands_alone) {
        evidence->tests++;
        bool refutes = !evidence->is_refuted && et_shows_two_texts(seen);
        if (refutes || (is_suspect && !evidence->failures))
            evidence->first_failure = *document;
        evidence->is_refuted |= refutes;
        evidence->failures += is_suspect;
        return;
    }
    if (is_suspect && !evidence->has_suspect) {
        evidence->has_suspect = true;
        evidence->suspect = *document;
    }
    et_add_resemblance(&evidence->pending, seen);
    if (et_is_telling(&evidence->pending))
        test_pending(evidence);
}

void et_close_evidence(et_text_evidence *evidence)
{
    if (!evidence->tests && evidence->has_suspect)
        test_pending(evidence);
}

int et_refuse_other_text(const et_text_evidence *evidence, const et_run *first, const et_run *other,
                         et_error *error)
{
    const et_document_note *document = &evidence->first_failure;
    et_fail(error,
            "its tokens are not those of %s, and nor is its text: the document has %lld bytes here and %lld "
            "there, and neither the tokens' ends nor the losses agree over the bytes that both have",
            first->dump->path, (long long)document->bytes[1], (long long)document->bytes[0]);
    et_place(error, "document %s", document->name);
    et_remedy(error, "score the same documents with the same ids, leaving out no token but the first");
    return et_in_file(error, other->dump->path);
}
