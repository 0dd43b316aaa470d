#include "store/nameless.h"

#include "base/memory.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

int nameless_open(const char *what, struct error *error)
{
    // /tmp comes last, because it is often in memory.
    const char *folders[] = {getenv("TMPDIR"), "/var/tmp", "/tmp"};
    int descriptor = -1;
    // O_EXCL forbids giving the file a name later.
    for (size_t i = 0; descriptor < 0 && i < COUNT_OF(folders); i++)
        if (folders[i])
            descriptor = open(folders[i], O_RDWR | O_TMPFILE | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor < 0)
        descriptor = memfd_create("reprise", MFD_CLOEXEC);
    if (descriptor < 0)
        fail_errno(error, "no temporary file can be made for %s", what);
    else
        fchmod(descriptor, 0600); // Readers open it again, which a strange umask would prevent.
    return descriptor;
}
