// The file that a query writes, for those who ask it.
#include "server/queries/query.h"
#include "store/output_file.h"

#include <fcntl.h>

const struct query_parameter *query_output_parameter(const struct query *query)
{
    for (const struct query_parameter *each = query->parameters; each->name; each++)
        if (each->type == PARAMETER_OUTPUT)
            return each;
    return NULL;
}

FILE *query_output_open(struct output_file *destination, const char *path, bool overwrites,
                        struct error *error)
{
    if (!output_file_open(destination, path, overwrites, error))
        return NULL;
    FILE *file = fdopen(fcntl(destination->descriptor, F_DUPFD_CLOEXEC, 0), "w");
    if (!file) {
        fail_errno(error, "cannot write %s", path);
        output_file_close(destination, false);
    }
    return file;
}

bool query_output_close(struct output_file *destination, FILE *file, bool keeps,
                        struct error *error)
{
    bool is_written = !ferror(file);
    is_written &= fclose(file) == 0;
    if (keeps && !is_written)
        fail_errno(error, "cannot write %s", destination->path);
    bool is_installed = keeps && is_written && output_file_install(destination, error);
    output_file_close(destination, is_installed);
    return is_installed || !keeps;
}
