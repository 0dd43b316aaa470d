#include "store/input_file.h"

#include "store/database.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// The start of each SQLite file. Numbers are big-endian.
struct header {
    char magic[16];
    uint16_t page_size; // 1 stands for 65536
    uint8_t unused_18[10];
    uint32_t page_count;
    uint8_t unused_32[28];
    uint32_t user_version;
    uint8_t unused_64[4];
    uint32_t application_id;
    uint8_t unused_72[28];
};

_Static_assert(sizeof(struct header) == 100, "the header has no padding");

static bool fail_cut_short(const char *path, struct error *error)
{
    return fail(error, "%s is cut short; copy or download it again", path);
}

// The two forms of https://age-encryption.org/v1.
static bool starts_like_age(const struct header *header)
{
    static const char binary[] = "age-encryption.org/";
    static const char armored[] = "-----BEGIN AGE ENCRYPTED FILE-----";
    return memcmp(header, binary, strlen(binary)) == 0 ||
           memcmp(header, armored, strlen(armored)) == 0;
}

static bool check_header(const char *path, const struct header *header, uint64_t size,
                         struct error *error)
{
    if (starts_like_age(header))
        return fail(error,
                    "%s is encrypted; to put it in a library, give `reprise push` an --identity",
                    path);
    size_t present = size < sizeof header->magic ? size : sizeof header->magic;
    if (memcmp(header->magic, "SQLite format 3", present) != 0)
        return fail(error, "%s is not a recording; make one with `reprise record`", path);
    if (size < sizeof *header)
        return fail_cut_short(path, error);
    if (be32toh(header->application_id) != APPLICATION_ID)
        return fail(error, "%s is not a recording, but another program's SQLite database", path);

    uint32_t version = be32toh(header->user_version);
    if (version > FORMAT_VERSION)
        return fail(error,
                    "%s has format version %" PRIu32 ", which is newer than the version %d that "
                    "this reprise reads; upgrade reprise",
                    path, version, FORMAT_VERSION);
    if (version == 0)
        return fail_damaged(error, path, "header");

    uint64_t page_size = be16toh(header->page_size) == 1 ? 65536 : be16toh(header->page_size);
    return size >= page_size * be32toh(header->page_count) || fail_cut_short(path, error);
}

static bool check_file(const char *path, int descriptor, uint64_t *size, struct error *error)
{
    struct stat status;
    if (fstat(descriptor, &status) < 0)
        return fail_errno(error, "%s cannot be read", path);
    if (S_ISDIR(status.st_mode))
        return fail(error, "%s is a directory, not a recording", path);
    if (!S_ISREG(status.st_mode))
        return fail(error, "%s is not a regular file; save the recording to one first", path);
    if (status.st_size == 0)
        return fail(error, "%s is empty; get another copy or record again", path);

    struct header header = {0};
    if (pread(descriptor, &header, sizeof header, 0) < 0)
        return fail_errno(error, "%s cannot be read", path);
    *size = (uint64_t)status.st_size;
    return check_header(path, &header, *size, error);
}

static bool fail_to_open(const char *path, struct error *error)
{
    if (errno == ENOENT || errno == ENOTDIR)
        return fail(error, "%s does not exist", path);
    if (errno == EACCES)
        return fail(error, "%s cannot be read: permission denied; ask its owner for access", path);
    return fail_errno(error, "%s cannot be read", path);
}

static int open_to_read(const char *path)
{
    // Without O_NONBLOCK, opening a FIFO would wait for a writer.
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

int input_file_open(const char *path, const char *name, uint64_t *size, struct error *error)
{
    int descriptor = open_to_read(path);
    if (descriptor < 0) {
        fail_to_open(name, error);
        return -1;
    }
    if (check_file(name, descriptor, size, error))
        return descriptor;
    close(descriptor);
    return -1;
}

bool input_file_is_encrypted(const char *path)
{
    int descriptor = open_to_read(path);
    if (descriptor < 0)
        return false;
    struct header header = {0};
    bool is_encrypted =
        pread(descriptor, &header, sizeof header, 0) > 0 && starts_like_age(&header);
    close(descriptor);
    return is_encrypted;
}
