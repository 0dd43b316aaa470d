#include "replayer/queries/inputs.h"

#include "base/json_text.h"
#include "base/text.h"
#include "replayer/run/tapes.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

enum { INPUTS_KEPT = 256, INPUTS_SHOWN = 3, TEXT_SIZE = 160, BYTES_SHOWN = 48 };

// An event loop is woken with a read of this size.
enum { WAKE_UP_BYTES = 8 };

struct input {
    uint64_t event, hash;
    char what[TEXT_SIZE], value[TEXT_SIZE];
};

struct inputs {
    struct event_range range;
    ARRAY(struct input) list;
    int64_t drained; // the descriptor of the last read, if that gave bytes
};

static void describe_read(struct input *input, const struct event *event, int64_t size)
{
    struct field data = event_field(event, 2);
    bool is_text = data.type == FIELD_BYTES;
    int shown = data.size < BYTES_SHOWN ? (int)data.size : BYTES_SHOWN;
    for (int i = 0; i < shown; i++)
        is_text &= isprint(data.data[i]) || isspace(data.data[i]);
    input->hash = data.type == FIELD_BYTES ? XXH3_64bits(data.data, data.size) : (uint64_t)size;
    snprintf(input->what, TEXT_SIZE, "a read");
    snprintf(input->value, TEXT_SIZE, "%" PRId64 " bytes%s%.*s", size, is_text && shown ? ": " : "",
             is_text ? shown : 0, is_text ? (const char *)data.data : "");
}

// Gives false for what the program cannot have acted on, or what differs in every run.
static bool describe_call(struct input *input, const struct event *event)
{
    long call = (long)event->kind - EVENT_SYSTEM_CALL;
    int64_t result = event_field(event, 0).integer;
    const char *path = *event_text(event, 1) ? event_text(event, 1) : event_text(event, 2);
    bool reads = call == SYS_read || call == SYS_pread64 || call == SYS_recvfrom;
    if (reads && result >= 0 && result != WAKE_UP_BYTES) {
        describe_read(input, event, result);
        return true;
    }
    if (reads || (!*path && call != SYS_connect) || starts_with(path, "/proc/"))
        return false;
    const char *error_name =
        result < 0 && result > INT16_MIN ? strerrorname_np((int)-result) : NULL;
    input->hash = result < 0 ? (uint64_t)result : 0;
    snprintf(input->what, TEXT_SIZE, "%s %s", call == SYS_connect ? "connecting" : "the file",
             basename(path));
    snprintf(input->value, TEXT_SIZE, "%s", error_name ? error_name : "no error");
    return true;
}

static int by_event_downwards(const void *left, const void *right)
{
    const struct input *a = left, *b = right;
    return (a->event < b->event) - (a->event > b->event);
}

static void keep_latest(struct inputs *inputs)
{
    if (inputs->list.count)
        qsort(inputs->list.items, inputs->list.count, sizeof(struct input), by_event_downwards);
    if (inputs->list.count > INPUTS_KEPT)
        inputs->list.count = INPUTS_KEPT;
}

static void note_input(void *context, const struct event *event)
{
    struct inputs *inputs = context;
    if (event->sequence <= inputs->range.after || event->sequence > inputs->range.up_to)
        return;
    struct input input = {.event = event->sequence};
    if (event->kind == EVENT_SYSTEM_CALL + SYS_read) { // An end that follows bytes says nothing.
        int64_t size = event_field(event, 0).integer, descriptor = event_field(event, 1).integer;
        bool is_usual_end = !size && descriptor == inputs->drained;
        inputs->drained = size > 0 ? descriptor : -1;
        if (is_usual_end)
            return;
    }
    const char *name = event->kind == EVENT_RANDOM ? "random numbers"
                       : event->kind == EVENT_DATE ? "the date"
                       : inputs->range.name_input  ? inputs->range.name_input(event)
                                                   : NULL;
    if (name && !*name)
        return;
    if (name) {
        input.hash = (uintptr_t)inputs; // No two runs get the same.
        snprintf(input.what, TEXT_SIZE, "%s", name);
    } else if (event->kind < EVENT_SYSTEM_CALL || !describe_call(&input, event)) {
        return;
    }
    ARRAY_PUSH(&inputs->list, input);
    if (inputs->list.count == (size_t)2 * INPUTS_KEPT)
        keep_latest(inputs);
}

static bool read_inputs(struct inputs *inputs, struct error *error)
{
    bool ok =
        tapes_scan_process(inputs->range.reader, inputs->range.process, note_input, inputs, error);
    keep_latest(inputs);
    return ok;
}

static size_t count_like(const struct inputs *inputs, const struct input *of)
{
    size_t count = 0;
    ARRAY_EACH (input, &inputs->list)
        count += input->event && !strcmp(input->what, of->what);
    return count;
}

// What one run took in after the other had stopped has no counterpart.
static void drop_surplus(struct inputs *inputs, const struct inputs *other)
{
    ARRAY_EACH (input, &inputs->list)
        if (count_like(inputs, input) > count_like(other, input))
            input->event = 0;
}

// Takes the latest input of the same kind that has not been taken yet.
static const struct input *take_counterpart(struct inputs *inputs, const struct input *of)
{
    ARRAY_EACH (input, &inputs->list) {
        if (input->event && !strcmp(input->what, of->what)) {
            input->event = 0;
            return input;
        }
    }
    return NULL;
}

json_t *inputs_compare(struct event_range passing, struct event_range failing, bool end_together,
                       struct error *error)
{
    struct inputs good = {.range = passing}, bad = {.range = failing};
    json_t *found = read_inputs(&good, error) && read_inputs(&bad, error) ? json_array() : NULL;
    json_t *listed = json_object();
    if (!end_together && good.list.count < INPUTS_KEPT && bad.list.count < INPUTS_KEPT) {
        drop_surplus(&good, &bad);
        drop_surplus(&bad, &good);
    }
    ARRAY_EACH (input, &bad.list) {
        const struct input *counterpart =
            found && input->event ? take_counterpart(&good, input) : NULL;
        if (!counterpart || counterpart->hash == input->hash ||
            json_object_get(listed, input->what) || json_array_size(found) == INPUTS_SHOWN)
            continue;
        json_object_set_new_nocheck(listed, input->what, json_null());
        json_array_append_new(found, json_pack("{so so so}", "what", json_text(input->what),
                                               "passing", json_text(counterpart->value), "failing",
                                               json_text(input->value)));
    }
    json_decref(listed);
    free(good.list.items);
    free(bad.list.items);
    return found;
}
