#include "server/page/documents.h"

#include "base/json_text.h"
#include "replayer/run/overview.h"
#include "server/run_json.h"

#include <math.h>
#include <string.h>

// If the output is longer than this, the page gets only its end, where failures are reported.
enum { MOST_OUTPUT_BYTES = 64 << 20 };

struct output_copy {
    uint64_t left; // the bytes of output that have not been visited yet
    struct buffer *output;
};

static bool measure_write(void *context, enum table_id table, const void *row, struct error *error)
{
    (void)table;
    (void)error;
    struct output_copy *copy = context;
    copy->left += sizeof(struct write_head) + ((const struct output_row *)row)->data.size;
    return true;
}

static bool add_write(void *context, enum table_id table, const void *row, struct error *error)
{
    (void)table;
    (void)error;
    struct output_copy *copy = context;
    const struct output_row *write = row;
    struct write_head head = {.event = (uint64_t)write->sequence,
                              .process = (uint32_t)write->process,
                              .sink = (uint32_t)write->sink,
                              .size = (uint32_t)write->data.size};
    if (copy->left <= MOST_OUTPUT_BYTES) {
        buffer_append(copy->output, &head, sizeof head);
        buffer_append(copy->output, write->data.data, write->data.size);
    }
    copy->left -= sizeof head + write->data.size;
    return true;
}

static bool add_output(struct reader *reader, json_t *run, struct buffer *output,
                       struct error *error)
{
    struct output_copy copy = {0, output};
    if (!reader_read_output(reader, measure_write, &copy, error))
        return false;
    json_object_set_new(run, "outputIsCut", json_boolean(copy.left > MOST_OUTPUT_BYTES));
    return reader_read_output(reader, add_write, &copy, error);
}

static json_t *describe_lane(const struct lane *lane, double slice_ms)
{
    json_t *busy = json_array(), *bytes = json_array();
    ARRAY_EACH (slice, &lane->slices) {
        json_array_append_new(busy, json_integer(lround(100 * slice->busy_ms / slice_ms)));
        json_array_append_new(bytes, json_real(slice->bytes));
    }
    return json_pack("{si si sI sI si so so}", "process", lane->process, "thread", lane->thread,
                     "firstEvent", (json_int_t)lane->first_event, "lastEvent",
                     (json_int_t)lane->last_event, "firstSlice", (int)lane->first_slice,
                     "busyPercent", busy, "bytes", bytes);
}

static void add_overview(json_t *run, const struct overview *overview)
{
    json_t *clock = json_array(), *lanes = json_array();
    ARRAY_EACH (tick, &overview->clock)
        json_array_append_new(clock, json_pack("[If]", (json_int_t)tick->event, tick->ms));
    ARRAY_EACH (lane, &overview->lanes)
        json_array_append_new(lanes, describe_lane(lane, overview->duration_ms / OVERVIEW_SLICES));
    json_object_update_new(
        run, json_pack("{so so si}", "clock", clock, "lanes", lanes, "slices", OVERVIEW_SLICES));
}

struct documents documents_make(const struct reader *reader)
{
    struct documents documents = {0};
    struct overview overview = {0};
    struct error error;
    json_t *run = run_json(reader);
    json_object_set_new(run, "file", json_text(basename(reader_path(reader))));
    struct reader *own = reader_reopen(reader, &error);
    if (!own || !overview_read(own, &overview, &error) ||
        !add_output(own, run, &documents.output, &error))
        json_object_set_new(run, "trouble", json_text(error.text));
    add_overview(run, &overview);
    overview_free(&overview);
    if (own)
        reader_close(own);
    documents.run = json_finish(run);
    return documents;
}
