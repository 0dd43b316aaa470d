// The stacks of a process's threads at one point.
#include "recorder/launcher/endings.h"
#include "replayer/run/tapes.h"
#include "server/queries/target.h"

enum { MOST_FRAMES = 1000, MOST_LOCALS = 2000, TASKS_SHOWN = 4, MOST_TASKS = 16, SIGNALLED = 128 };

struct reading {
    struct strand *strand;
    stack_frame_list *frames;
};

static void hear_frame(void *context, struct message response, const void *data)
{
    struct reading *reading = context;
    stack_frame_list *frames = reading->frames;
    struct stack_frame frame;
    if (response.type == RESPONSE_FUNCTION && frames->count < MOST_FRAMES) {
        memcpy(&frame.where, data, sizeof frame.where);
        frame.json = frame_json((const char *)data + sizeof frame.where,
                                strand_source(reading->strand, frame.where.script,
                                              (struct spot){frame.where.line, frame.where.column}));
        json_object_set_new(frame.json, "locals", json_object());
        ARRAY_PUSH(frames, frame);
    } else if (response.type == RESPONSE_VARIABLE && frames->count) {
        json_t *locals = json_object_get(frames->items[frames->count - 1].json, "locals");
        size_t at = 0;
        const char *name = next_text(response, data, &at), *text = next_text(response, data, &at);
        if (!json_object_get(locals, name) &&
            json_object_size(locals) < MOST_LOCALS) // inner scopes come first
            json_object_set_new(locals, name, json_text(text));
    }
}

bool read_stack(struct strand *strand, struct replica *replica, stack_frame_list *frames,
                struct error *error)
{
    return replica_run(replica, (struct message){REQUEST_STACK}, NULL,
                       (struct observer){hear_frame, &(struct reading){strand, frames}}, error);
}

void stack_frames_free(stack_frame_list *frames)
{
    ARRAY_EACH (frame, frames)
        json_decref(frame->json);
    free(frames->items);
}

struct link {
    struct strand *strand;
    json_t *json;
};

static void hear_caller(void *context, struct message response, const void *data)
{
    struct link *link = context;
    json_t *frames = json_object_get(link->json, "frames");
    if (!response.caller.script)
        json_object_set_new(link->json, "description", json_text(data));
    else if (json_array_size(frames) < MOST_FRAMES)
        json_array_append_new(
            frames, frame_json(data, strand_source(link->strand, (int)response.caller.script,
                                                   (struct spot){response.caller.line,
                                                                 response.caller.column})));
}

static bool has_users_frame(const json_t *frames)
{
    json_t *frame;
    size_t index;
    json_array_foreach (frames, index, frame)
        if (is_users_url(string_member(frame, "url")))
            return true;
    return false;
}

// Links with none of the user's frames are left out.
json_t *describe_scheduling(struct strand *strand, struct task task, size_t most)
{
    json_t *links = json_array();
    for (int i = 0; task.number && i < MOST_TASKS && json_array_size(links) < most; i++) {
        struct link link = {strand, json_pack("{ss s[]}", "description", "", "frames")};
        struct error ignored; // the stack is shown without it
        if (!cursor_describe_task(strand->cursor, task, (struct observer){hear_caller, &link},
                                  &task, &ignored))
            task.number = 0;
        if (has_users_frame(json_object_get(link.json, "frames")))
            json_array_append(links, link.json);
        json_decref(link.json);
    }
    return links;
}

static json_t *name_of(const struct strand *strand)
{
    const struct process *process = strand->process;
    ARRAY_EACH (worker, &process->workers)
        if (worker->thread == strand->thread)
            return json_sprintf("Worker %td", worker - process->workers.items + 1);
    return json_string("main");
}

// It was ended from outside, or its tape was.
static bool may_have_hung(const struct strand *strand)
{
    const struct run *run = reader_run(strand->question->recorded.reader);
    const struct process *process = strand->process;
    return endings_find_fatal(run, process->id).cause == ENDING_UNKNOWN &&
           !run_fact(run, process->id, FACT_EXEC) &&
           (run_fact(run, process->id, FACT_TIMEOUT) || process->status > SIGNALLED ||
            process->status == STATUS_UNKNOWN);
}

// `stop` is NULL for a thread that waits in its event loop.
static bool add_thread(json_t *threads, struct strand *strand, const struct cursor_stop *stop,
                       bool wants_waits, struct error *error)
{
    stack_frame_list frames = {0};
    json_t *list = json_array(), *waits = NULL;
    json_t *thread = json_pack("{so si si so}", "name", name_of(strand), "process",
                               strand->process->id, "thread", strand->thread, "frames", list);
    json_array_append_new(threads, thread);
    bool fine = !stop || read_stack(strand, stop->replica, &frames, error);
    ARRAY_EACH (frame, &frames)
        json_array_append(list, frame->json);
    stack_frames_free(&frames);
    if (fine && stop) {
        char point[POINT_SIZE];
        point_format(cursor_point(strand->cursor, stop), point);
        json_object_set_new(thread, "point", json_string(point));
        json_object_set_new(
            thread, "scheduled",
            describe_scheduling(strand, node_status_of(replica_status(stop->replica)).origin,
                                TASKS_SHOWN));
    }
    if (fine && wants_waits && (fine = (waits = describe_waits(strand, error))))
        json_object_set_new(thread, "waits", waits);
    return fine;
}

// What a thread's tape has around one event of the run.
struct surroundings {
    uint64_t event, next; // or 0 if it has none after that
    bool has_begun, is_waiting;
};

static void note_surroundings(void *context, const struct event *event)
{
    struct surroundings *around = context;
    if (event->sequence <= around->event) {
        around->has_begun = true;
    } else if (!around->next && event->kind != EVENT_STRETCH) {
        around->next = event->sequence;
        around->is_waiting = ends_wait(event->kind);
    }
}

// Threads meet only at events, so another is shown at its last before `event`. But a wait is on the
// tape only once it is over, so one that is blocked is shown at its next, or else at its end.
static bool add_other_thread(json_t *threads, struct strand *strand, uint64_t event,
                             bool wants_waits, struct error *error)
{
    struct cursor_move move = {TO_POSITION};
    struct cursor_stop stop = {0};
    if (!strand_open(strand, NULL, NULL, error))
        return false;
    if (cursor_is_empty(strand->cursor))
        return true;
    struct surroundings around = {event};
    if (!scan_thread(strand->question->recorded.reader, strand->process, strand->thread,
                     note_surroundings, &around, error) ||
        !cursor_position_at_event(strand->cursor, around.is_waiting ? around.next : event,
                                  &move.position, error))
        return false;
    strand_catch_up(strand);
    if (!around.has_begun || (strand->last_event && strand->last_event < event))
        return true;
    if (!around.next) {
        if (!cursor_plan(strand->cursor, &(struct cursor_move){TO_END}, &stop, error))
            return false;
        move.position = stop.position;
    }
    if (!move.position.moment.block)
        return true;
    bool is_idle = move.position.kind == POSITION_RETURN && move.position.depth <= 1;
    bool fine = (is_idle || stop.replica || cursor_plan(strand->cursor, &move, &stop, error)) &&
                add_thread(threads, strand, is_idle ? NULL : &stop, wants_waits, error);
    replica_free(stop.replica);
    return fine;
}

// They go to the thread that faulted, or to one of their own if that runs no JavaScript.
static void add_native_frames(json_t *threads, const struct run *run, int process)
{
    const char *line = run_fact(run, process, FACT_NATIVE_STACK);
    if (!line)
        return;
    json_t *frames = json_array(), *thread;
    while (*(line = strchrnul(line, '\n'))) {
        line++;
        json_array_append_new(frames,
                              json_take_text(format_text("%.*s", (int)strcspn(line, "\n"), line)));
    }
    int faulted = endings_find_fatal(run, process).thread;
    size_t index;
    json_array_foreach (threads, index, thread) {
        if (int_member(thread, "thread") == faulted) {
            json_object_set_new(thread, "nativeFrames", frames);
            return;
        }
    }
    json_array_append_new(threads,
                          json_pack("{ss si si s[] so}", "name", "a native thread", "process",
                                    process, "thread", faulted, "frames", "nativeFrames", frames));
}

json_t *answer_stack(const struct question *question, const char *at, bool is_ending,
                     struct error *error)
{
    struct question whole = *question;
    whole.thread = EVERY_THREAD;
    struct strand chosen = strand_of(question, question->process, question->thread);
    strand_list others = strands_asked_about(&whole);
    json_t *threads = json_array();
    struct cursor_stop stop = {0};
    bool wants_waits = is_ending && may_have_hung(&chosen);
    bool fine = strand_open(&chosen, NULL, NULL, error) &&
                strand_go_to(&chosen, at, &stop, error) &&
                add_thread(threads, &chosen, &stop, wants_waits, error);
    uint64_t event = wants_waits || !fine ? END_OF_TIME : replica_status(stop.replica).event;
    replica_free(stop.replica);
    strand_close(&chosen);
    ARRAY_EACH (other, &others) {
        fine = fine && (other->thread == question->thread ||
                        add_other_thread(threads, other, event, wants_waits, error));
        strand_close(other);
    }
    free(others.items);
    if (fine && is_ending)
        add_native_frames(threads, reader_run(question->recorded.reader), question->process);
    if (fine)
        return json_pack("{so}", "threads", threads);
    json_decref(threads);
    return NULL;
}
