// Reads the stacks of a process's threads at one point.
#include "recorder/launcher/endings.h"
#include "replayer/node/queries/queries.h"
#include "replayer/node/runtime.h"
#include "replayer/run/tapes.h"

enum { MOST_FRAMES = 1000, TASKS_SHOWN = 4 };

struct stack_reading {
    const struct scripts *scripts;
    js_frame_list *frames;
};

// Each frame's response is followed by those of its variables.
static void take_frame(void *context, struct message response, const void *data)
{
    const struct stack_reading *reading = context;
    js_frame_list *frames = reading->frames;
    if (response.type == RESPONSE_FUNCTION && frames->count < MOST_FRAMES) {
        struct function_info function;
        memcpy(&function, data, sizeof function);
        json_t *json = js_frame_json(
            (const char *)data + sizeof function,
            js_original(reading->scripts, function.script, function.line, function.column));
        json_object_set_new(json, "locals", json_object());
        ARRAY_PUSH(frames, (struct js_frame){.function = function, .json = json});
    } else if (response.type == RESPONSE_VARIABLE && frames->count) {
        size_t offset = 0;
        const char *name = js_next_text(response, data, &offset);
        const char *preview = js_next_text(response, data, &offset);
        answer_add_local(json_object_get(frames->items[frames->count - 1].json, "locals"), name,
                         preview);
    }
}

// The replay process is good for nothing more afterwards.
static bool read_frames_in(struct target *target, struct replica *replica, js_frame_list *frames,
                           struct error *error)
{
    struct stack_reading reading = {.scripts = &target->scripts, .frames = frames};
    return replica_run(replica, (struct message){.type = REQUEST_STACK}, NULL,
                       (struct observer){.handle = take_frame, .context = &reading}, error) &&
           js_frames_complete(target, replica, frames, error);
}

bool js_frames_read(struct target *target, js_frame_list *frames, struct error *error)
{
    struct replica *copy = js_copy_present(target, error);
    bool is_read = copy && read_frames_in(target, copy, frames, error);
    replica_free(copy);
    return is_read;
}

void js_frames_free(js_frame_list *frames)
{
    ARRAY_EACH (frame, frames)
        json_decref(frame->json);
    free(frames->items);
}

// Gives a thread with no frames, as one is that waits in its event loop.
static json_t *add_thread(json_t *threads, const struct target *target)
{
    const struct process *process = target->process;
    char name[32] = "main";
    size_t worker = node_worker_number(process, target->thread);
    if (worker)
        snprintf(name, sizeof name, "Worker %zu", worker);
    json_t *thread = answer_thread(name, process->id, target->thread);
    json_object_set_new(thread, "frames", json_array());
    json_array_append_new(threads, thread);
    return thread;
}

// The stop's process is good for nothing more afterwards.
static bool add_frames(json_t *thread, struct target *target, const struct cursor_stop *stop,
                       struct error *error)
{
    js_frame_list frames = {0};
    bool is_read = read_frames_in(target, stop->replica, &frames, error);
    ARRAY_EACH (frame, &frames)
        json_array_append(json_object_get(thread, "frames"), frame->json);
    js_frames_free(&frames);
    if (!is_read)
        return false;
    struct node_status status = node_status_of(replica_status(stop->replica));
    json_object_set_new(thread, "point",
                        answer_point(cursor_point(node_target(target)->cursor, stop)));
    json_object_set_new(thread, "scheduled",
                        js_describe_scheduling(target, status.task, status.origin, TASKS_SHOWN));
    return true;
}

// Says whether the process, or its tape, was ended from outside.
static bool may_have_hung(const struct query_scope *scope)
{
    const struct run *run = reader_run(scope->reader);
    const struct process *process = query_scope_process(scope);
    return endings_find_fatal(run, process->id).cause == ENDING_UNKNOWN &&
           !run_fact(run, process->id, FACT_EXEC) &&
           (run_fact(run, process->id, FACT_TIMEOUT) || process->status > SIGNALLED ||
            process->status == STATUS_UNKNOWN);
}

static bool add_waits(json_t *thread, const struct query_scope *scope, struct target *target,
                      struct error *error)
{
    json_t *waits = js_describe_waits(scope, target, error);
    if (waits)
        json_object_set_new(thread, "waits", waits);
    return waits;
}

json_t *node_query_stack(const struct query_scope *scope, struct target *target, bool is_ending,
                         struct error *error)
{
    json_t *threads = json_array();
    json_t *thread = add_thread(threads, target);
    struct cursor_stop stop = {.position = cursor_present(node_target(target)->cursor)->position,
                               .replica = js_copy_present(target, error)};
    bool ok = stop.replica && add_frames(thread, target, &stop, error);
    replica_free(stop.replica);
    if (ok && is_ending && may_have_hung(scope))
        ok = add_waits(thread, scope, target, error);
    if (ok)
        return json_pack("{so}", "threads", threads);
    json_decref(threads);
    return NULL;
}

// The other threads

// What a thread's tape has around one event of the run.
struct surroundings {
    uint64_t event;
    uint64_t next; // the thread's first event after that, or 0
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

static void note_thread_end(void *context, struct message response, const void *data)
{
    (void)data;
    uint64_t *last_event = context;
    if (response.type == RESPONSE_THREAD_END)
        *last_event = response.event;
}

// Goes by what the first pass has reported so far.
static bool has_ended_before(const struct target *target, uint64_t event)
{
    uint64_t last_event = 0;
    struct timeline_bookmark bookmark = timeline_bookmark(target->timeline);
    timeline_take_events(target->timeline, &bookmark,
                         (struct observer){.handle = note_thread_end, .context = &last_event});
    return last_event && last_event < event;
}

// Threads meet only at events, so another thread is shown at its last event before `event`. But a
// wait is on the tape only once it is over, so a thread that is blocked is shown at its next event,
// or else at its end. The stop may have no process yet, and its block stays 0 if the thread was not
// alive then.
static bool find_other_stop(struct target *target, uint64_t event, struct cursor_stop *stop,
                            struct error *error)
{
    struct cursor *cursor = node_target(target)->cursor;
    if (cursor_is_empty(cursor))
        return true;
    struct surroundings around = {.event = event};
    struct position position;
    if (!tapes_scan_thread(target->recorded->reader, target->process, target->thread,
                           note_surroundings, &around, error) ||
        !cursor_position_at_event(cursor, around.is_waiting ? around.next : event, &position,
                                  error))
        return false;
    if (!around.has_begun || has_ended_before(target, event))
        return true;
    if (!around.next)
        return cursor_plan(cursor, &(struct cursor_move){.kind = TO_END}, stop, error);
    stop->position = position;
    return true;
}

static bool add_running_frames(json_t *thread, const struct query_scope *scope,
                               struct target *target, struct cursor_stop *stop, struct error *error)
{
    bool is_idle = stop->position.kind == POSITION_RETURN && stop->position.depth <= 1;
    if (is_idle)
        return true;
    struct cursor_move move = {.kind = TO_POSITION, .position = stop->position};
    if (!stop->replica && !cursor_plan(node_target(target)->cursor, &move, stop, error))
        return false;
    scope->debugger->catch_up(target);
    return add_frames(thread, target, stop, error);
}

static bool add_other_thread(json_t *threads, const struct js_thread *other, uint64_t event,
                             bool wants_waits, struct error *error)
{
    const struct query_scope *scope = other->scope;
    struct target *target = js_thread_open(other, error);
    struct cursor_stop stop = {0};
    bool ok = target && find_other_stop(target, event, &stop, error);
    if (ok && stop.position.moment.block) {
        json_t *thread = add_thread(threads, target);
        ok = add_running_frames(thread, scope, target, &stop, error) &&
             (!wants_waits || add_waits(thread, scope, target, error));
    }
    replica_free(stop.replica);
    scope->debugger->close(target);
    return ok;
}

// The native frames go to the thread that faulted, which is added if it runs no JavaScript.
static void add_native_frames(json_t *threads, const struct run *run, int process)
{
    const char *line = run_fact(run, process, FACT_NATIVE_STACK);
    if (!line)
        return;
    json_t *frames = json_array(), *thread;
    for (line = strchr(line, '\n'); line; line = strchr(line, '\n')) {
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
    thread = answer_thread("a native thread", process, faulted);
    json_object_update_new(thread, json_pack("{s[] so}", "frames", "nativeFrames", frames));
    json_array_append_new(threads, thread);
}

bool node_query_other_stacks(const struct query_scope *scope, struct point point, bool is_ending,
                             json_t *threads, struct error *error)
{
    struct query_scope whole = *scope;
    whole.thread = EVERY_THREAD;
    js_thread_list others = js_threads_in(&whole);
    bool wants_waits = is_ending && may_have_hung(scope);
    uint64_t event = wants_waits ? END_OF_TIME : point.event;
    bool ok = true;
    ARRAY_EACH (other, &others)
        if (ok && other->number != scope->thread)
            ok = add_other_thread(threads, other, event, wants_waits, error);
    free(others.items);
    if (ok && is_ending)
        add_native_frames(threads, reader_run(scope->reader), scope->process);
    return ok;
}
