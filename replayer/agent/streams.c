#include "replayer/agent/streams.h"

#include "recorder/syscalls/clocks.h"
#include "recorder/syscalls/threads.h"
#include "replayer/agent/replaying.h"

#include <stdlib.h>

static struct stream *streams;
static size_t stream_count;

// The streams of threads that have started, and that still have events.
static struct stream **live;
static size_t live_count, started;

static uint64_t events_taken;

static void decode_next(struct stream *stream)
{
    if (stream->rest.at == stream->rest.end || !decode_event(&stream->rest, &stream->next))
        stream->next.sequence = NO_EVENT;
}

void stream_advance(struct stream *stream)
{
    decode_next(stream);
    stream->stretch_ms = stream->time = 0;
    if (stream->next.sequence == NO_EVENT || stream->next.kind != EVENT_STRETCH)
        return;
    struct decoder fields = event_fields(&stream->next);
    stream->stretch_ms = (uint32_t)decode_field(&fields).integer | 1; // never 0
    stream->time = decode_field(&fields).integer;
    decode_next(stream);
}

bool streams_open(void)
{
    const struct extent *extents = image_at(image->streams.offset);
    stream_count = image->streams.size / sizeof *extents;
    streams = calloc(stream_count + 1, sizeof *streams);
    live = calloc(stream_count + 1, sizeof(struct stream *));
    if (!streams || !live)
        return false;
    for (size_t i = 0; i < stream_count; i++) {
        const uint8_t *bytes = image_at(extents[i].offset);
        streams[i].rest = (struct decoder){.at = bytes, .end = bytes + extents[i].size};
        stream_advance(&streams[i]);
    }
    streams[stream_count].next.sequence = NO_EVENT;
    return true;
}

// Threads that made no event before the end share an empty stream.
struct stream *stream_of(int thread)
{
    return &streams[(size_t)thread < stream_count ? (size_t)thread : stream_count];
}

struct stream *stream_in_turn(void)
{
    while (started < (size_t)program_threads && started < stream_count)
        live[live_count++] = &streams[started++];

    struct stream *first = NULL;
    for (size_t i = 0; i < live_count;) {
        if (live[i]->next.sequence == NO_EVENT) {
            live[i] = live[--live_count];
            continue;
        }
        if (!first || live[i]->next.sequence < first->next.sequence)
            first = live[i];
        i++;
    }
    return first;
}

struct event stream_take(struct stream *stream)
{
    struct event event = stream->next;
    events_taken++;
    own_steady_reading = stream->time ? stream->time : own_steady_reading;
    stream_advance(stream);
    return event;
}

uint64_t streams_taken(void)
{
    return events_taken;
}

bool streams_finished(void)
{
    return events_taken == image->events;
}
