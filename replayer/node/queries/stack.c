// Reads the stacks of a process's threads at one point.
#include "base/log.h"
#include "recorder/launcher/endings.h"
#include "replayer/node/queries/queries.h"
#include "replayer/run/tapes.h"

enum { MOST_FRAMES = 1000, TASKS_SHOWN = 4, MOST_TASKS = 16, SIGNALLED = 128 };

struct stack_reading {
    const struct js_thread *thread;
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
            js_thread_original(reading->thread, function.script, function.line, function.column));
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

bool js_frames_read(const struct js_thread *thread, struct replica *replica, js_frame_list *frames,
                    struct error *error)
{
    struct stack_reading reading = {.thread = thread, .frames = frames};
    return replica_run(replica, (struct message){.type = REQUEST_STACK}, NULL,
                       (struct observer){.handle = take_frame, .context = &reading}, error);
}

void js_frames_free(js_frame_list *frames)
{
    ARRAY_EACH (frame, frames)
        json_decref(frame->json);
    free(frames->items);
}

// One task that scheduled another.
struct link {
    struct js_thread *thread;
    json_t *json;
};

static void take_caller(void *context, struct message response, const void *data)
{
    struct link *link = context;
    json_t *frames = json_object_get(link->json, "frames");
    if (!response.caller.script)
        json_object_set_new(link->json, "description", json_text(data));
    else if (json_array_size(frames) < MOST_FRAMES)
        json_array_append_new(
            frames,
            js_frame_json(data, js_thread_original(link->thread, (int)response.caller.script,
                                                   response.caller.line, response.caller.column)));
}

static bool has_users_frame(const json_t *frames)
{
    json_t *frame;
    size_t index;
    json_array_foreach (frames, index, frame)
        if (js_url_is_users(string_member(frame, "url")))
            return true;
    return false;
}

json_t *js_describe_scheduling(struct js_thread *thread, struct task task, size_t most)
{
    json_t *links = json_array();
    for (int i = 0; task.number && i < MOST_TASKS && json_array_size(links) < most; i++) {
        struct link link = {.thread = thread,
                            .json = json_pack("{ss s[]}", "description", "", "frames")};
        struct error error;
        if (!cursor_describe_task(thread->cursor, task,
                                  (struct observer){.handle = take_caller, .context = &link}, &task,
                                  &error)) {
            LOG("queries", "a stack is shown without the rest of its tasks: error %d", error.code);
            task.number = 0;
        }
        if (has_users_frame(json_object_get(link.json, "frames")))
            json_array_append(links, link.json);
        json_decref(link.json);
    }
    return links;
}

static json_t *start_answer(const struct js_thread *thread)
{
    const struct process *process = thread->process;
    char name[32] = "main";
    ARRAY_EACH (worker, &process->workers)
        if (worker->thread == thread->number)
            snprintf(name, sizeof name, "Worker %td", worker - process->workers.items + 1);
    return answer_thread(name, process->id, thread->number);
}

// Says whether the process, or its tape, was ended from outside.
static bool may_have_hung(const struct js_thread *thread)
{
    const struct run *run = reader_run(thread->scope->reader);
    const struct process *process = thread->process;
    return endings_find_fatal(run, process->id).cause == ENDING_UNKNOWN &&
           !run_fact(run, process->id, FACT_EXEC) &&
           (run_fact(run, process->id, FACT_TIMEOUT) || process->status > SIGNALLED ||
            process->status == STATUS_UNKNOWN);
}

// `stop` is NULL for a thread that waits in its event loop.
static bool add_thread(json_t *answers, struct js_thread *thread, const struct cursor_stop *stop,
                       bool wants_waits, struct error *error)
{
    json_t *answer = start_answer(thread), *list = json_array();
    json_object_set_new(answer, "frames", list);
    json_array_append_new(answers, answer);
    if (stop) {
        js_frame_list frames = {0};
        bool is_read = js_frames_read(thread, stop->replica, &frames, error);
        ARRAY_EACH (frame, &frames)
            json_array_append(list, frame->json);
        js_frames_free(&frames);
        if (!is_read)
            return false;
        struct task origin = node_status_of(replica_status(stop->replica)).origin;
        json_object_set_new(answer, "point", answer_point(cursor_point(thread->cursor, stop)));
        json_object_set_new(answer, "scheduled",
                            js_describe_scheduling(thread, origin, TASKS_SHOWN));
    }
    if (!wants_waits)
        return true;
    json_t *waits = js_describe_waits(thread, error);
    if (waits)
        json_object_set_new(answer, "waits", waits);
    return waits;
}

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

// Threads meet only at events, so another is shown at its last before `event`. But a wait is on the
// tape only once it is over, so one that is blocked is shown at its next, or else at its end.
static bool add_other_thread(json_t *threads, struct js_thread *thread, uint64_t event,
                             bool wants_waits, struct error *error)
{
    struct cursor_move move = {.kind = TO_POSITION};
    struct cursor_stop stop = {0};
    if (!js_thread_open(thread, NULL, NULL, error))
        return false;
    if (cursor_is_empty(thread->cursor))
        return true;
    struct surroundings around = {.event = event};
    if (!tapes_scan_thread(thread->scope->reader, thread->process, thread->number,
                           note_surroundings, &around, error) ||
        !cursor_position_at_event(thread->cursor, around.is_waiting ? around.next : event,
                                  &move.position, error))
        return false;
    js_thread_catch_up(thread);
    if (!around.has_begun || (thread->last_event && thread->last_event < event))
        return true;
    if (!around.next) {
        if (!cursor_plan(thread->cursor, &(struct cursor_move){.kind = TO_END}, &stop, error))
            return false;
        move.position = stop.position;
    }
    if (!move.position.moment.block)
        return true;
    bool is_idle = move.position.kind == POSITION_RETURN && move.position.depth <= 1;
    bool ok = (is_idle || stop.replica || cursor_plan(thread->cursor, &move, &stop, error)) &&
              add_thread(threads, thread, is_idle ? NULL : &stop, wants_waits, error);
    replica_free(stop.replica);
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

json_t *node_query_stack(const struct query_scope *scope, const char *at, bool is_ending,
                         struct error *error)
{
    struct query_scope whole = *scope;
    whole.thread = EVERY_THREAD;
    struct js_thread chosen = js_thread_of(scope, scope->process, scope->thread);
    js_thread_list others = js_threads_in(&whole);
    json_t *threads = json_array();
    struct cursor_stop stop = {0};
    bool wants_waits = is_ending && may_have_hung(&chosen);
    bool ok = js_thread_open(&chosen, NULL, NULL, error) &&
              js_thread_go_to(&chosen, at, &stop, error) &&
              add_thread(threads, &chosen, &stop, wants_waits, error);
    uint64_t event = wants_waits || !ok ? END_OF_TIME : replica_status(stop.replica).event;
    replica_free(stop.replica);
    js_thread_close(&chosen);
    ARRAY_EACH (other, &others) {
        ok = ok && (other->number == scope->thread ||
                    add_other_thread(threads, other, event, wants_waits, error));
        js_thread_close(other);
    }
    free(others.items);
    if (ok && is_ending)
        add_native_frames(threads, reader_run(scope->reader), scope->process);
    if (ok)
        return json_pack("{so}", "threads", threads);
    json_decref(threads);
    return NULL;
}
