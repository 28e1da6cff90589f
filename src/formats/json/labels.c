/* The document and group of a list, or of each of its tokens. */
#include "base/text.h"
#include "formats/json/list.h"

static int make_label(et_json_job *job, int slot, const et_json_node *node, const et_json_node *near,
                      uint32_t *label)
{
    *label = ET_NO_LABEL;
    bool is_absent = et_json_is_absent(node) || (node->kind == ET_JSON_NUMBER && isnan(node->number));
    if (slot == ET_FIELD_DOMAIN && is_absent)
        return 0;
    if (is_absent || et_json_is_container(node))
        return et_json_fail_slot(job->walk, slot, node, near, "a number or text");
    int64_t number;
    if (node->kind == ET_JSON_NUMBER && et_json_integer(job->walk->tree, node, &number))
        return et_batch_add_number_label(job->batch, number, label) ? 0 : et_fail_memory(job->walk->error);
    et_json_string text = et_json_text(job->walk->tree, node);
    return et_batch_add_label(job->batch, text.at, text.length, label) ? 0 : et_fail_memory(job->walk->error);
}

static bool is_same_label(const et_json_tree *tree, const et_json_node *a, const et_json_node *b)
{
    if (et_json_is(a, ET_JSON_STRING) && et_json_is(b, ET_JSON_STRING))
        return et_json_same(et_json_raw(tree, a), et_json_raw(tree, b));
    /* Larger ids may differ in digits that a double drops. */
    return et_json_is(a, ET_JSON_NUMBER) && et_json_is(b, ET_JSON_NUMBER) && a->number == b->number &&
           fabs(a->number) < 0x1p53;
}

int et_json_read_labels(et_json_job *job, int slot, uint32_t list_label, uint32_t *labels)
{
    bool is_per_token = et_json_is_per_token(job->walk->plan, slot);
    if (is_per_token && et_json_gather_column(job, slot))
        return -1;
    const et_json_node *const *nodes = job->columns->other.at;
    for (size_t i = 0; i < job->count; i++) {
        if (!is_per_token)
            labels[i] = list_label;
        else if (i && is_same_label(job->walk->tree, nodes[i - 1], nodes[i]))
            labels[i] = labels[i - 1];
        else if (make_label(job, slot, nodes[i], job->columns->values.at[i], &labels[i]))
            return -1;
    }
    return 0;
}

/* One request's later choices are documents of their own: "id#1", "id#2"... */
static int label_choice(et_json_job *job, uint32_t *label)
{
    const et_json_plan *plan = job->walk->plan;
    unsigned doc_axes = plan->key_axis ? plan->key_axis + 1 : plan->paths[ET_FIELD_DOC].axes;
    int64_t index = et_json_count(job->walk, job->list, ET_JSON_CHOICE_INDEX);
    index = index < 0 ? (int64_t)job->list->rank : index;
    if (!plan->server || doc_axes == plan->token_axis || job->list->siblings == 1 || !index)
        return 0;
    et_json_string id = et_json_text(job->walk->tree, job->list->at[ET_FIELD_DOC]);
    char text[2 * ET_NAME_SIZE];
    et_format_into(text, sizeof text, "%.*s#%lld", (int)ET_MIN(id.length, sizeof text - 32), id.at,
                   (long long)index);
    return et_batch_add_label(job->batch, text, strlen(text), label) ? 0 : et_fail_memory(job->walk->error);
}

static bool is_per_list(const et_json_plan *plan, int slot)
{
    return et_json_reads(plan, slot) && !et_json_is_per_token(plan, slot);
}

int et_json_label_list(et_json_job *job, et_strip *run)
{
    const et_json_plan *plan = job->walk->plan;
    const et_json_node *const *at = job->list->at;
    run->doc = run->domain = ET_NO_LABEL;
    if (is_per_list(plan, ET_FIELD_DOMAIN) &&
        make_label(job, ET_FIELD_DOMAIN, at[ET_FIELD_DOMAIN], at[ET_JSON_VALUE], &run->domain))
        return -1;
    if (plan->has_fingerprints) {
        const et_json_slice *slice = job->walk->slice;
        uint64_t digest = slice->has_digest ? slice->digest : job->digest;
        return et_batch_add_number_label(job->batch, (int64_t)digest, &run->doc)
                   ? 0
                   : et_fail_memory(job->walk->error);
    }
    if (!plan->key_axis && !is_per_list(plan, ET_FIELD_DOC))
        return 0;
    return make_label(job, ET_FIELD_DOC, at[ET_FIELD_DOC], at[ET_JSON_VALUE], &run->doc) ||
                   label_choice(job, &run->doc)
               ? -1
               : 0;
}
