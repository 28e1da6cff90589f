/* How the paths of a file's arrays divide into fields and parts. For contents.c. */
#ifndef ET_FORMATS_ARRAYS_PARTS_H
#define ET_FORMATS_ARRAYS_PARTS_H

#include "formats/arrays/contents.h"

/* A file with more arrays than this has them in parts that are all alike. */
enum { ET_MOST_PROBED = 128 };

#define ET_IS_ONE_OF(word, ...)                                                                              \
    et_is_listed(word, (const char *const[]){__VA_ARGS__}, ET_LENGTH(((const char *const[]){__VA_ARGS__})))

/* In natural order, which the others need. */
void et_sort_entries(et_contents *contents);

const et_listed *et_find_entry(const et_contents *contents, const char *path);

/* The dataset must be closed even after a failure. */
int et_describe_entry(const et_contents *contents, const et_listed *entry, et_dataset *dataset,
                      et_error *error);

const char *et_leaf_of(const char *path);

/* With its closing slash. */
size_t et_folder_length(const char *path);

bool et_is_listed(const char *word, const char *const *words, size_t count);

/* The field's name in a path, as et_choose_fields should see it. */
const char *et_entry_field_name(const et_contents *contents, const et_listed *entry,
                                char buffer[ET_NAME_SIZE]);

/* Lists every array that could hold scores, under the first naming that gives any. */
int et_find_parts(et_contents *contents, et_error *error);

bool et_are_in_one_part(const et_contents *contents, const et_listed *a, const et_listed *b);

/* Drops the arrays that could have held the scores but lost to a better name. */
int et_keep_chosen_parts(et_contents *contents, et_error *error);

/* Groups named for models, splits or checkpoints must not be averaged together as if they were documents. */
int et_judge_parts(et_contents *contents, et_error *error);

#endif
