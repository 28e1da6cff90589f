#include "analysis/tokens/keys.h"

uint8_t *et_mark_keys(et_key_rule rule, et_arena *arena, const et_frame *frame, size_t first_run)
{
    const et_scores *evaluator = frame->dumps + first_run;
    uint8_t *marks = et_arena_take(arena, frame->length, sizeof *marks);
    et_pairs pairs;
    if (!marks || !et_pair_tokens(arena, evaluator[0].selected, evaluator[1].selected, &pairs))
        return NULL;
    memset(marks, ET_INELIGIBLE, frame->length);
    for (const et_pair *pair = pairs.at; pair < pairs.at + pairs.count; pair++) {
        const double *a = et_losses(&pair->a), *b = et_losses(&pair->b);
        uint8_t *own = marks + (pair->a.pos - frame->pos);
        int64_t gap = (int64_t)pair->a.context - pair->b.context, step = pair->a.step - pair->b.step;
        for (uint32_t i = 0, count = pair->a.count; i < count; i++, gap += step) {
            double far = gap > 0 ? a[i] : b[i], near = gap > 0 ? b[i] : a[i];
            bool is_key = (near - far > rule.alpha) & (far < -rule.beta);
            own[i] = gap ? ET_NOT_KEY + is_key : ET_INELIGIBLE;
        }
    }
    return marks;
}

int et_require_eligible(et_key_counts counts, const et_run evaluator[2], et_error *error)
{
    if (counts.eligible)
        return 0;
    et_fail(error, "it gives no token a context other than %s does", evaluator[0].dump->path);
    et_remedy(error, "the evaluator needs one run with a long window and one with a short");
    return et_in_file(error, evaluator[1].dump->path);
}
