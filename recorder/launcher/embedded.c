#include "recorder/launcher/embedded.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

int memory_file_create(const char *name, struct error *error)
{
    int file = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (file < 0)
        fail_errno(error, "cannot make a file in memory");
    return file;
}

bool memory_file_append(int file, const void *data, size_t size, struct error *error)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(file, (const char *)data + done, size - done);
        if (written < 0)
            return fail_errno(error, "cannot fill a file in memory");
        done += (size_t)written;
    }
    return true;
}

bool memory_file_seal(int file, struct error *error)
{
    return fcntl(file, F_ADD_SEALS, F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE) ==
               0 ||
           fail_errno(error, "cannot seal a file in memory");
}

int memory_file_of(const char *name, const void *data, size_t size, struct error *error)
{
    int file = memory_file_create(name, error);
    if (file < 0 || (memory_file_append(file, data, size, error) && memory_file_seal(file, error)))
        return file;
    close(file);
    return -1;
}
