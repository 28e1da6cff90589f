/* Paths as text: a.b[].c, data[][2] or runs.*.loss.
 *
 * A path may show that a list is a tuple or that an object's keys are ids. Following it then marks that
 * column, and its answer holds only once the text has been parsed again. */
#ifndef ET_FORMATS_JSON_PATHS_H
#define ET_FORMATS_JSON_PATHS_H

#include "formats/json/columns.h"
#include "formats/records.h"

/* Writes a column's path, and returns text. */
const char *et_json_path(const et_json_column *column, char text[ET_NAME_SIZE]);

/* Adds the first paths to an error's cause. Returns -1. */
int et_json_list_paths(const et_json_columns *columns, et_error *error);

/* Follows a path that leaves out no step, or gives NULL. With columns, it makes those that are not there. */
et_json_column *et_json_follow(et_json_column *from, const char *path, et_json_columns *columns);

/* Looks for a user's path, which may start anywhere and leave out [] and *. Of the columns with at most
 * most_axes, those with the most win. Returns how many do, and gives the first. */
size_t et_json_search(const et_json_columns *columns, const char *path, unsigned most_axes,
                      et_json_column **found);

/* Whether the column lies among an object's variants, or inside a member that the request sets aside. */
bool et_json_is_aside(const et_json_columns *columns, const et_json_column *column);

/* Whether the column lies in a list, and not only in the records. */
bool et_json_is_in_list(const et_json_column *column);

#endif
