/* Follows a plan's paths through a piece, to each list of scores in turn. */
#ifndef ET_FORMATS_JSON_WALK_H
#define ET_FORMATS_JSON_WALK_H

#include "formats/json/slice.h"

typedef ET_VECTOR(const et_json_node *) et_json_cells;

typedef struct et_json_list {
    /* For each slot that is read: its container if it is per token, else its value. NULL where missing. */
    const et_json_node *at[ET_JSON_SLOTS];
    uint64_t from, to, total; /* the items that the piece holds, and how many the whole list has */

    uint64_t rank, siblings; /* its place among the lists in the container around it, and their number */
    int64_t sibling_items;   /* in a response's choices together; -1 if the piece lacks some */
} et_json_list;

typedef struct et_json_walk {
    const et_json_plan *plan;
    et_json_tree *tree;
    const et_json_slice *slice;
    int (*visit)(struct et_json_walk *walk, const et_json_list *list);
    void *context;
    et_error *error; /* tree->fault is its place */
    uint64_t failed_requests;
    uint64_t signatures[ET_JSON_MOST_STEPS]; /* of the last object that each step left; see json/late.c */
} et_json_walk;

int et_json_walk_lists(et_json_walk *walk);

/* Replaces cells with a per-token slot's values for the first count items that the piece holds. */
int et_json_gather(et_json_walk *walk, const et_json_list *list, int slot, size_t count,
                   et_json_cells *cells);

/* Fails because node, which is NULL if missing, is not what the slot needs. near places the error. */
int et_json_fail_slot(et_json_walk *walk, int slot, const et_json_node *node, const et_json_node *near,
                      const char *needed);

/* Places the error that has just been started. */
static inline int et_json_blame(et_json_walk *walk, const et_json_node *node)
{
    walk->tree->fault = walk->tree->text + node->at;
    return -1;
}

#endif
