// Answers a JDWP client's commands, and tells it of each stop as a set of events.
#include "replayer/jvm/target/jdwp.h"

#include "base/log.h"
#include "replayer/process/requests.h"

enum {
    INVOKE_STATIC = COMMAND(3, 3),
    SET_REQUEST = COMMAND(15, 1),
    CLEAR_REQUEST = COMMAND(15, 2),
    CLEAR_BREAKPOINTS = COMMAND(15, 3),
};

static void attach(struct target *target, struct jdwp_peer peer)
{
    struct jdwp_session *session = allocate(sizeof *session);
    session->peer = peer;
    jvm_target_of(target)->jdwp = session;
}

void jdwp_session_free(struct jdwp_session *session)
{
    if (!session)
        return;
    jdwp_requests_remove(session, 0, 0);
    free(session->requests.items);
    hash_map_free(&session->classes);
    free(session->threads.items);
    free(session);
}

struct reply {
    FILE *out;
    enum jdwp_error code;
};

static void take_reply(void *context, struct message response, const void *data)
{
    struct reply *reply = context;
    if (response.type != JVM_RESPONSE_REPLY)
        return;
    reply->code = (uint16_t)response.error_code;
    fwrite(data, 1, response.size, reply->out);
}

static bool ask_once(struct jvm_target *jvm, struct jvm_stop *stop, struct message request,
                     const void *data, struct reply *reply, struct error *error)
{
    struct replica *copy = jvm_inspection_begin(jvm, stop, error);
    if (!copy)
        return false;
    request.inspect.generation = stop->generation;
    struct observer observer = {.handle = take_reply, .context = reply};
    return jvm_inspection_end(stop, jvm_request(copy, request, data, observer, error), error);
}

// JDWP has only a number for an error.
static enum jdwp_error ask(struct jvm_target *jvm, struct jvm_stop *stop, struct message request,
                           const void *data, FILE *out)
{
    struct reply reply = {.out = out, .code = JDWP_INTERNAL};
    struct error error;
    if (!RETRY_IF_KILLED(&error, ask_once(jvm, stop, request, data, &reply, &error)))
        LOG("jdwp", "a request has failed with code %d", error.code);
    return reply.code;
}

enum jdwp_error jdwp_ask(struct jvm_target *jvm, int command, struct wire in, FILE *out)
{
    struct message request = {.type = JVM_REQUEST_JDWP,
                              .size = (uint32_t)wire_left(in),
                              .inspect.command = (uint32_t)command};
    return ask(jvm, jvm_present(jvm), request, in.at, out);
}

// JDWP has no backward moves, so a client chooses one by calling a method of the class
// reprise.Time.
static bool choose_move(struct jdwp_session *session, struct wire in, FILE *out)
{
    static const char *const names[] = {TIME_METHODS};
    static const enum move_kind kinds[COUNT_OF(names)] = {MOVE_STEP_OVER, MOVE_STEP_INTO,
                                                          MOVE_STEP_OUT, MOVE_CONTINUE};
    uint64_t class = wire_id(&in), thread = wire_id(&in), method = wire_id(&in);
    if (class != id_of_text(TIME_CLASS, 0))
        return false;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (method != id_of_method(names[i], "()Z"))
            continue;
        session->chosen_move =
            (struct move){.kind = kinds[i], .backward = true, .frame.thread = (int)thread};
        fputs("Z\1L", out); // it returns true, and throws nothing
        put_id(out, 0);
        return true;
    }
    return false;
}

static enum jdwp_error answer(struct target *target, int command, struct wire in, FILE *out)
{
    struct jvm_target *jvm = jvm_target_of(target);
    if (command == SET_REQUEST)
        return jdwp_requests_add(jvm, &in, out);
    if (command == CLEAR_REQUEST) {
        int kind = (int)wire_number(&in, 1);
        if (kind)
            jdwp_requests_remove(jvm->jdwp, kind, wire_int(&in));
        return JDWP_NONE;
    }
    if (command == CLEAR_BREAKPOINTS) {
        jdwp_requests_remove(jvm->jdwp, JDWP_BREAKPOINT, 0);
        return JDWP_NONE;
    }
    if (command == INVOKE_STATIC && choose_move(jvm->jdwp, in, out))
        return JDWP_NONE;
    return jdwp_ask(jvm, command, in, out);
}

static struct move next_move(struct target *target)
{
    static const enum move_kind kinds[] = {
        [STEP_INTO] = MOVE_STEP_INTO, [STEP_OVER] = MOVE_STEP_OVER, [STEP_OUT] = MOVE_STEP_OUT};
    struct jdwp_session *session = jvm_target_of(target)->jdwp;
    struct move chosen = session->chosen_move;
    session->chosen_move = (struct move){0};
    if (chosen.backward)
        return chosen;
    const struct event_request *step = jdwp_requests_step(session);
    return (struct move){.kind = step ? kinds[step->step] : MOVE_CONTINUE};
}

struct events {
    struct wire_writer writer;
    int count;
};

// Adds nothing if the stop lacks what such an event tells of, such as a frame.
static void add_event(struct jvm_target *jvm, struct jvm_stop *stop, enum jdwp_event kind,
                      int32_t request_id, struct events *events)
{
    struct wire_writer data;
    wire_writer_open(&data);
    struct message request = {.type = JVM_REQUEST_DESCRIBE, .inspect.command = kind};
    if (ask(jvm, stop, request, NULL, data.file) == JDWP_NONE) {
        fputc(kind, events->writer.file);
        put_int(events->writer.file, request_id);
        put_wire(events->writer.file, wire_written(&data));
        events->count++;
    }
    wire_writer_close(&data);
}

static bool has_frame(struct jvm_target *jvm, struct jvm_stop *stop)
{
    struct events trial = {0};
    wire_writer_open(&trial.writer);
    add_event(jvm, stop, JDWP_STEP, 0, &trial);
    wire_writer_close(&trial.writer);
    return trial.count;
}

struct jvm_stop *jdwp_stop_without_match(struct jvm_target *jvm, bool is_backward,
                                         struct error *error)
{
    struct jvm_point origin = jvm_present(jvm)->point;
    struct jvm_point goals[] = {point_to_jvm(jvm->jdwp->peer.failure), {.event = END_OF_TIME}};
    for (size_t i = 0; !is_backward && i < COUNT_OF(goals); i++) {
        if (goals[i].event <= origin.event)
            continue;
        struct jvm_stop *stop = jvm_stop_open(jvm, goals[i], error);
        if (!stop && error->code == ERROR_DIVERGED)
            stop = jvm_stop_open_last(jvm, error);
        if (!stop || has_frame(jvm, stop))
            return stop;
        jvm_stop_free(stop);
    }
    return jvm_stop_open(jvm, origin, error);
}

static bool report_start(struct target *target, bool *is_in_frame, struct error *error)
{
    struct jvm_target *jvm = jvm_target_of(target);
    struct step_origin running = {0};
    bool fine =
        RETRY_IF_KILLED(error, jvm_find_origin(jvm, (struct jvm_query){0}, &running, error));
    free(running.keys.items);
    if (!fine)
        return false;
    struct wire_writer event;
    wire_writer_open(&event);
    fputc(JDWP_VM_START, event.file);
    put_int(event.file, 0);
    put_id(event.file, (uint64_t)running.here.thread);
    jvm->jdwp->peer.send_events(jvm->jdwp->peer.context, JDWP_SUSPEND_ALL, 1, wire_written(&event));
    wire_writer_close(&event);
    jdwp_lists_update(jvm, true);
    *is_in_frame = running.here.depth;
    return true;
}

static bool report_stop(struct target *target)
{
    struct jvm_target *jvm = jvm_target_of(target);
    struct jdwp_session *session = jvm->jdwp;
    struct jvm_stop *stop = jvm_present(jvm);
    struct events events = {0};
    wire_writer_open(&events.writer);
    enum jdwp_suspend suspend = JDWP_SUSPEND_THREAD;
    ARRAY_EACH (request, &session->requests) {
        if (!jdwp_request_settle(request, &stop->found, session->was_backward))
            continue;
        add_event(jvm, stop, request->kind, request->id, &events);
        if (request->suspend == JDWP_SUSPEND_ALL)
            suspend = JDWP_SUSPEND_ALL;
    }
    jvm_candidate_free(&stop->found); // it is not reported again if the next move fails
    stop->found = (struct candidate_stop){0};

    // A stop that no request explains is told as a step, of the client's own request if it has one.
    if (!events.count) {
        const struct event_request *step = jdwp_requests_step(session);
        add_event(jvm, stop, JDWP_STEP, step ? step->id : 0, &events);
        suspend = JDWP_SUSPEND_ALL;
    }
    if (events.count) {
        jdwp_lists_update(jvm, false);
        session->peer.send_events(session->peer.context, suspend, events.count,
                                  wire_written(&events.writer));
    }
    wire_writer_close(&events.writer);
    return events.count;
}

const struct jdwp_ops jvm_jdwp_ops = {
    .attach = attach,
    .report_start = report_start,
    .answer = answer,
    .next_move = next_move,
    .report_stop = report_stop,
};
