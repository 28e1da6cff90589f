#include "io/temporary.h"

#include "base/text.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

const char *et_temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

int et_temporary_file(const char *path, et_error *error)
{
    char name[PATH_MAX];
    et_format_into(name, sizeof name, "%s/earlytok-XXXXXX", et_temporary_folder());
    int fd = mkstemp(name);
    if (fd < 0) {
        et_fail_system(error, "make a temporary file in TMPDIR", path);
        return et_remedy(error, "set TMPDIR to a folder that can be written, in place of %s",
                         et_temporary_folder());
    }
    unlink(name);
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    return fd;
}
