#include "replayer/crossing/arrivals.h"

#include "base/text.h"
#include "replayer/redact/inputs.h"
#include "replayer/run/tapes.h"

#include <stdlib.h>
#include <sys/param.h>

// A weak match counts in a file only if that has little else.
enum { LARGEST_FILE_FOR_WEAK = 256 };

struct scan {
    uint64_t until;
    const struct spellings *spellings;
    arrival_list *arrivals;
};

static bool is_code(const char *path)
{
    static const char extensions[] = " .js .cjs .mjs .jsx .ts .cts .mts .tsx .map .node .wasm "
                                     ".java .class .jar .jmod .so ";
    const char *dot = strrchr(path, '.');
    char *word = format_text(" %s ", dot ?: "/");
    bool is_listed = strstr(extensions, word);
    free(word);
    return is_listed || starts_with(path, "/proc/") || starts_with(path, "/sys/");
}

// An input's state is the end of what it has brought so far, since a read may split a spelling.
static void take_piece(void *context, struct inputs *inputs, struct input *input,
                       struct input_piece piece)
{
    const struct scan *scan = context;
    if (!input->number || piece.sequence > scan->until || (input->path && is_code(input->path)))
        return;
    input_piece_load(inputs, &piece);
    input->state = input->state ?: allocate(sizeof(struct buffer));
    struct buffer *seen = input->state;
    size_t before = seen->size, end = 0;
    buffer_append(seen, piece.data, piece.size);
    int rank = sought_find(&scan->spellings->sought, seen->data, seen->size, before, &end);
    bool may_hide = sought_may_hide_in(piece.data, piece.size);
    if (rank >= scan->spellings->first_weak &&
        (input->path ? seen->size > LARGEST_FILE_FOR_WEAK : may_hide))
        rank = NOT_SOUGHT;
    if (rank != NOT_SOUGHT || (may_hide && input->is_stream))
        ARRAY_PUSH(scan->arrivals, (struct arrival){.read = piece.sequence,
                                                    .descriptor = input->descriptor,
                                                    .is_file = input->path,
                                                    .rank = rank,
                                                    .end = rank == NOT_SOUGHT ? 1 : end - before,
                                                    .size = piece.size});
    if (seen->size > LONGEST_SPELLING) {
        memmove(seen->data, seen->data + seen->size - LONGEST_SPELLING, LONGEST_SPELLING);
        seen->size = LONGEST_SPELLING;
    }
}

static void end_input(void *context, struct inputs *inputs, struct input *input)
{
    (void)context, (void)inputs;
    struct buffer *seen = input->state;
    if (seen)
        free(seen->data);
    free(seen);
}

bool arrivals_list(struct reader *reader, int process, uint64_t until,
                   const struct spellings *spellings, arrival_list *arrivals, struct error *error)
{
    struct scan scan = {.until = until, .spellings = spellings, .arrivals = arrivals};
    struct input_observer observer = {
        .context = &scan, .process = process, .piece = take_piece, .end = end_input};
    return inputs_read(reader, observer, error);
}

// The latest event before a read that says what its descriptor is.
struct opening {
    const struct process *process;
    const struct arrival *arrival;
    uint64_t event;
    char *channel; // or NULL
};

static char *describe_file(const struct process *process, const char *path)
{
    size_t folder = strlen(process->directory);
    bool is_inside = starts_with(path, process->directory) && path[folder] == '/';
    return format_text("the file %s", is_inside ? path + folder + 1 : path);
}

static char *describe_connection(const struct event *event)
{
    char *address = event_address(event), *channel = format_text("a socket to %s", address);
    free(address);
    return channel;
}

static void note_opening(void *context, const struct event *event)
{
    struct opening *opening = context;
    long call = (long)event->kind - EVENT_SYSTEM_CALL;
    bool gives_descriptor =
        call == SYS_open || call == SYS_openat || call == SYS_accept || call == SYS_accept4;
    if (event->sequence > opening->arrival->read || event->sequence < opening->event ||
        !(gives_descriptor || call == SYS_connect || call == SYS_close) ||
        event_field(event, !gives_descriptor).integer != opening->arrival->descriptor)
        return;
    opening->event = event->sequence;
    free(opening->channel);
    if (call == SYS_open || call == SYS_openat)
        opening->channel =
            describe_file(opening->process, event_text(event, call == SYS_open ? 1 : 2));
    else if (call == SYS_connect)
        opening->channel = describe_connection(event);
    else
        opening->channel = call == SYS_close ? NULL : copy_text("a client's socket");
}

char *arrival_describe_channel(struct reader *reader, const struct process *process,
                               const struct arrival *arrival, struct error *error)
{
    struct opening opening = {.process = process, .arrival = arrival};
    if (tapes_scan_process(reader, process, note_opening, &opening, error))
        return opening.channel ?: copy_text(arrival->descriptor ? "a pipe" : "the standard input");
    free(opening.channel);
    return NULL;
}
