/* A folder of hard links that takes a real folder's name while that one is changed, so that whoever looks,
 * even after a kill, finds either the old contents or the new. The real folder then returns, which keeps it
 * the same folder for every program that has it open. */
#ifndef ET_IO_STAND_IN_H
#define ET_IO_STAND_IN_H

#include "base/vector.h"

#include <sys/types.h>

typedef ET_VECTOR(const char *) et_names;

typedef struct et_folder_change {
    int folder, stage;
    const char *stage_name;   /* in folder */
    const et_names *outgoing; /* will leave folder */
    const et_names *incoming; /* will move from stage to folder */
} et_folder_change;

typedef struct et_stand_in {
    char *path, *hidden_path;
    int fd, folder;
    ET_VECTOR(ino_t) made; /* anything else in it was put there by another program */
    bool is_raised;
} et_stand_in;

/* Puts a copy of the folder as it will be at path. Does nothing for the current folder, a mount point, a
 * large tree, or a file system that cannot exchange two names. */
void et_stand_in_raise(et_stand_in *stand_in, const char *path, const et_folder_change *change);
/* Always follows et_stand_in_raise. */
void et_stand_in_lower(et_stand_in *stand_in);

int et_open_folder(int parent, const char *name, int flags);
/* Whether path names the open file. */
bool et_is_at(int fd, const char *path);
/* Visits each entry until one gives a result other than 0. */
int et_each_entry(int folder, int (*visit)(int folder, const char *name, void *user), void *user);

#endif
