#include "recorder/launcher/size_limit.h"

#include "store/copy.h"

#include <stdlib.h>

// Dropping tapes copies the whole file, so it must free at least this fraction of the limit.
enum { LEAST_GAIN_DIVISOR = 10 };

// Some runners end their workers with SIGTERM.
static bool is_expendable(const struct recorded_process *process)
{
    return process->complete && !process->has_error &&
           (process->status == 0 ||
            (process->status == SIGNALLED + SIGTERM && process->passed_a_test));
}

static uint64_t tape_end(void *context, const struct process *process)
{
    const struct processes *processes = context;
    return is_expendable(&processes->list.items[process->id - 1]) ? 0 : WHOLE_TAPE;
}

static bool drop_expendable(struct processes *processes, struct error *error)
{
    struct reader *reader = writer_read_back(processes->writer, error);
    if (!reader)
        return false;
    struct writer *copy =
        copy_recording(reader, processes->options->path, true,
                       &(struct edits){.context = processes, .tape_end = tape_end}, error);
    bool stored = copy;
    int dropped = 0;
    ARRAY_EACH (process, &processes->list) {
        if (!stored || !is_expendable(process))
            continue;
        int id = (int)(process - processes->list.items) + 1;
        char *text = format_text("process %d passed, and was dropped to keep to --max-size", id);
        stored = writer_add_warning(copy, id, text, error);
        free(text);
        process->complete = processes->complete = false;
        processes->has_gaps = true;
        dropped++;
    }
    stored = stored && writer_flush(copy, reader_run(reader)->duration_ms, error);
    reader_close(reader);
    if (!stored) {
        if (copy)
            writer_close(copy);
        return false;
    }
    writer_close(processes->writer);
    processes->writer = copy;
    char *text = format_text("dropped %d process%s that passed, to keep to --max-size", dropped,
                             dropped == 1 ? "" : "es");
    processes->options->warn(text);
    free(text);
    return true;
}

bool size_limit_make_room(struct processes *processes, bool *made, struct error *error)
{
    *made = false;
    bool any = false;
    ARRAY_EACH (process, &processes->list)
        any |= is_expendable(process);
    // The disk must have space for the copy beside the file.
    if (!any || processes->disk_limit < 2 * writer_size(processes->writer))
        return true;
    if (!drop_expendable(processes, error))
        return false;
    uint64_t most = processes->options->max_size;
    *made = writer_has_room(processes->writer, most / LEAST_GAIN_DIVISOR, most);
    return true;
}
