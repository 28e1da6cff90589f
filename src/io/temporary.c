#include "io/temporary.h"

#include "base/text.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

int et_temporary_file(const char *path, et_error *error)
{
    const char *folder = getenv("TMPDIR");
    char name[PATH_MAX];
    et_format_into(name, sizeof name, "%s/earlytok-XXXXXX", folder && *folder ? folder : "/tmp");
    int fd = mkstemp(name);
    if (fd < 0)
        return et_fail_system(error, "make a temporary file in TMPDIR", path);
    unlink(name);
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    return fd;
}
