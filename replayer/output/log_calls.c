#include "replayer/output/log_calls.h"

#include "base/log.h"
#include "replayer/replay.h"

#include <stdlib.h>
#include <string.h>

// Calls are left out once they and their texts have taken this much.
enum { MOST_LISTED_BYTES = 512 << 20, BYTES_OF_A_CALL = 256 };

struct lister {
    const struct process *process;
    struct log_listing *listing;
    bool keeps_output;
    size_t *latest; // by thread: how many calls there were after its latest; or 0
    size_t bytes;
};

static void add_call(struct lister *lister, const void *data)
{
    struct log_call_head head;
    memcpy(&head, data, sizeof head);
    if (head.thread < 0 || head.thread >= lister->process->threads)
        return;
    struct log_call call = {.point = {.process = lister->process->id,
                                      .thread = head.thread,
                                      .event = head.event,
                                      .part_count = POINT_MOST_PARTS},
                            .is_of_console = head.is_of_console,
                            .is_users = head.is_users};
    memcpy(call.point.parts, head.parts, sizeof call.point.parts);
    ARRAY_PUSH(&lister->listing->calls, call);
    lister->latest[head.thread] = lister->listing->calls.count;
}

static struct log_call *latest_call(const struct lister *lister, uint64_t thread)
{
    size_t count = thread < (uint64_t)lister->process->threads ? lister->latest[thread] : 0;
    return count ? &lister->listing->calls.items[count - 1] : NULL;
}

static void set_text(struct lister *lister, struct message response, const void *data)
{
    struct log_call *call = latest_call(lister, response.log_text.thread);
    if (!call)
        return;
    call->stream = (enum sink)response.log_text.stream;
    call->text.size = 0;
    buffer_append(&call->text, data, response.size);
}

static void link_output(struct lister *lister, struct message response)
{
    struct log_listing *listing = lister->listing;
    struct log_call *call = latest_call(lister, response.log_output.thread);
    if (!call)
        return;
    call->is_printed = true;
    hash_map_set(&listing->call_by_write, &response.log_output.event, sizeof(uint64_t),
                 (size_t)(call - listing->calls.items));
}

static void hear(void *context, struct message response, const void *data)
{
    struct lister *lister = context;
    if (response.type == RESPONSE_OUTPUT) {
        if (lister->keeps_output)
            output_streams_add(&lister->listing->output, (enum sink)response.output.sink, data,
                               response.size);
        return;
    }
    lister->bytes += BYTES_OF_A_CALL + response.size;
    if (lister->bytes > MOST_LISTED_BYTES)
        return;
    if (response.type == RESPONSE_LOG_CALL)
        add_call(lister, data);
    else if (response.type == RESPONSE_LOG_TEXT)
        set_text(lister, response, data);
    else if (response.type == RESPONSE_LOG_OUTPUT)
        link_output(lister, response);
}

// A write may leave its last line open, and the thread's next write to that stream goes on with it.
struct open_line {
    bool is_open;
    size_t index;
    struct buffer bytes;
};

static void close_line(struct log_listing *listing, struct open_line *line)
{
    if (line->is_open) {
        struct logged_line *logged = &listing->lines.items[line->index];
        logged->text = output_plain_text(line->bytes.data, line->bytes.size);
        if (strlen(logged->text) != line->bytes.size)
            logged->raw = copy_text((const char *)line->bytes.data);
    }
    line->is_open = false;
    line->bytes.size = 0;
}

static void add_lines(struct log_listing *listing, const struct log_call *call,
                      struct open_line *line)
{
    for (size_t at = 0; at < call->text.size;) {
        const uint8_t *start = call->text.data + at;
        const uint8_t *end = memchr(start, '\n', call->text.size - at);
        size_t size = end ? (size_t)(end - start) : call->text.size - at;
        if (!line->is_open) {
            line->is_open = true;
            line->index = listing->lines.count;
            ARRAY_PUSH(&listing->lines, (struct logged_line){.call = call});
        }
        buffer_append(&line->bytes, start, size);
        if (end || call->is_of_console)
            close_line(listing, line);
        at += size + 1;
    }
}

// A line that the user has begun is only joined by the user's writes, and not by a runner's.
static void split_into_lines(struct log_listing *listing, const struct process *process)
{
    enum { STREAMS = SINK_STDERR + 1, KINDS = 2 * STREAMS };
    size_t count = (size_t)process->threads * KINDS;
    struct open_line *open = allocate((count + 1) * sizeof *open);
    ARRAY_EACH (call, &listing->calls) {
        size_t kind = call->stream + (log_call_is_original(call) ? STREAMS : 0);
        add_lines(listing, call, &open[(size_t)call->point.thread * KINDS + kind]);
        free(call->text.data);
        call->text = (struct buffer){0};
    }
    for (size_t i = 0; i < count; i++) {
        close_line(listing, &open[i]);
        free(open[i].bytes.data);
    }
    free(open);
    struct logged_line *lines = listing->lines.items;
    for (size_t i = 0; i < listing->lines.count; i++) {
        lines[i].is_first = !i || lines[i - 1].call != lines[i].call;
        lines[i].is_last = i + 1 == listing->lines.count || lines[i + 1].call != lines[i].call;
    }
}

bool log_listing_make(struct reader *reader, const struct process *process,
                      struct amendment amendment, int interrupt, struct log_listing *listing,
                      struct error *error)
{
    struct lister lister = {.process = process,
                            .listing = listing,
                            .keeps_output = amendment.dyed_byte_count || amendment.dyed_text_count,
                            .latest = allocate(((size_t)process->threads + 1) * sizeof(size_t))};
    listing->until = amendment.stop ?: END_OF_TIME;
    enum outcome outcome = replay_listing_logs(
        reader, process, amendment, (struct observer){.handle = hear, .context = &lister},
        interrupt, error);
    free(lister.latest);
    split_into_lines(listing, process);
    LOG("output", "process %d has %zu log calls in a%s replay%s", process->id, listing->calls.count,
        lister.keeps_output ? " dyed" : "", outcome == OUTCOME_DIVERGED ? " that diverged" : "");
    return outcome == OUTCOME_ENDED || (outcome == OUTCOME_DIVERGED && error->code != ERROR_KILLED);
}

void log_listing_free(struct log_listing *listing)
{
    ARRAY_EACH (line, &listing->lines) {
        free(line->text);
        free(line->raw);
    }
    free(listing->lines.items);
    free(listing->calls.items);
    hash_map_free(&listing->call_by_write);
    output_streams_free(&listing->output);
    *listing = (struct log_listing){0};
}

const struct log_call *log_listing_call_at(const struct log_listing *listing, uint64_t event)
{
    const size_t *index = hash_map_find(&listing->call_by_write, &event, sizeof event);
    return index ? &listing->calls.items[*index] : NULL;
}

const struct logged_line *logged_line_beside(const struct logged_line *line, int step)
{
    return (step < 0 ? line->is_first : line->is_last) ? NULL : line + step;
}
