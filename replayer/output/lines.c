#include "replayer/output/lines.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_STREAM_BYTES = 256 << 20 };

bool output_streams_add(struct output_streams *streams, enum sink sink, const void *data,
                        size_t size)
{
    if (streams->of[SINK_STDOUT].size + streams->of[SINK_STDERR].size >= MOST_STREAM_BYTES)
        return false;
    buffer_append(&streams->of[sink == SINK_STDERR ? SINK_STDERR : SINK_STDOUT], data, size);
    return true;
}

void output_streams_free(struct output_streams *streams)
{
    for (size_t i = 0; i < COUNT_OF(streams->of); i++)
        free(streams->of[i].data);
    *streams = (struct output_streams){0};
}

const uint8_t *output_bytes_of(const struct output_streams *streams, const struct output_line *line)
{
    const struct buffer *stream = &streams->of[line->sink];
    return stream->data && line->start + line->size <= stream->size ? stream->data + line->start
                                                                    : NULL;
}

struct output_reader {
    int process;
    struct output *output;
};

// A large write has several rows.
static bool add_row(void *context, enum table_id table, const void *data, struct error *error)
{
    (void)table, (void)error;
    const struct output_reader *reader = context;
    const struct output_row *row = data;
    struct output *output = reader->output;
    struct output_write write = {.event = (uint64_t)row->sequence,
                                 .sink = row->sink == SINK_STDERR ? SINK_STDERR : SINK_STDOUT,
                                 .size = row->data.size};
    write.start = output->streams.of[write.sink].size;
    if (row->process != reader->process || !write.size ||
        !output_streams_add(&output->streams, write.sink, row->data.data, write.size))
        return true;
    struct output_write *last =
        output->writes.count ? &output->writes.items[output->writes.count - 1] : NULL;
    if (last && last->event == write.event && last->sink == write.sink)
        last->size += write.size;
    else
        ARRAY_PUSH(&output->writes, write);
    return true;
}

static void split_into_lines(struct output *output)
{
    size_t next[COUNT_OF(output->streams.of)] = {0}; // where each stream's next line starts
    ARRAY_EACH (write, &output->writes) {
        const struct buffer *stream = &output->streams.of[write->sink];
        for (size_t *start = &next[write->sink]; *start < write->start + write->size;) {
            const uint8_t *bytes = stream->data + *start;
            const uint8_t *end = memchr(bytes, '\n', stream->size - *start);
            struct output_line line = {.event = write->event,
                                       .offset = *start - write->start,
                                       .sink = write->sink,
                                       .start = *start,
                                       .size = end ? (size_t)(end - bytes) : stream->size - *start};
            ARRAY_PUSH(&output->lines, line);
            *start += line.size + 1;
        }
    }
}

bool output_read(struct reader *reader, int process, struct output *output, struct error *error)
{
    if (!reader_read_output(reader, add_row,
                            &(struct output_reader){.process = process, .output = output}, error))
        return false;
    split_into_lines(output);
    return true;
}

void output_free(struct output *output)
{
    output_streams_free(&output->streams);
    ARRAY_FREE(&output->writes);
    ARRAY_FREE(&output->lines);
}

const struct output_line *output_line_at(const struct output *output, uint64_t event, size_t offset)
{
    ARRAY_EACH (write, &output->writes) {
        if (write->event != event || offset >= write->size)
            continue;
        ARRAY_EACH (line, &output->lines)
            if (line->sink == write->sink && line->start + line->size >= write->start + offset)
                return line;
    }
    return NULL;
}

const struct output_line *output_line_beside(const struct output *output,
                                             const struct output_line *line, int step)
{
    size_t index = (size_t)(line - output->lines.items);
    while ((index += (size_t)step) < output->lines.count)
        if (output->lines.items[index].sink == line->sink)
            return &output->lines.items[index];
    return NULL;
}

size_t output_escape_size(const uint8_t *bytes, size_t size)
{
    if (size < 2 || bytes[0] != '\033' || bytes[1] != '[')
        return 0;
    size_t length = 2;
    while (length < size && bytes[length] >= ' ' && bytes[length] < '@')
        length++;
    return length + (length < size);
}

char *output_plain_text(const uint8_t *bytes, size_t size)
{
    char *text = allocate(size + 1);
    size_t length = 0;
    for (size_t at = 0; at < size;) {
        size_t escape = output_escape_size(bytes + at, size - at);
        uint8_t byte = bytes[at] == '\t' ? ' ' : bytes[at];
        if (!escape && byte >= ' ' && byte != '\\' && (length || byte != ' '))
            text[length++] = (char)byte;
        at += escape ?: 1;
    }
    while (length && text[length - 1] == ' ')
        text[--length] = 0;
    return text;
}

char *output_text_of(const struct output *output, const struct output_line *line)
{
    return output_plain_text(output_bytes_of(&output->streams, line), line->size);
}
