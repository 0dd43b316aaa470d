// Answers a JDWP client's commands. Most of them go to the present's inspection process.
#include "replayer/jvm/target/jdwp.h"

#include "base/log.h"
#include "replayer/process/requests.h"

enum {
    IS_COLLECTED = COMMAND(9, 9),
    ENABLE_COLLECTION = COMMAND(9, 8),
    FRAMES = COMMAND(11, 6),
    FRAME_COUNT = COMMAND(11, 7),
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
    jdwp_lists_free(session);
    jdwp_objects_free(session);
    jdwp_witness_free(&session->witness);
    free(session);
}

void jdwp_reply_free(struct jdwp_reply *reply)
{
    free(reply->data.data);
    ARRAY_FREE(&reply->origin.keys);
    *reply = (struct jdwp_reply){0};
}

static void take_reply(void *context, struct message response, const void *data)
{
    struct jdwp_reply *reply = context;
    jvm_add_keys(&reply->origin.keys, response, data);
    if (response.type == JVM_RESPONSE_HIT)
        memcpy(&reply->origin.here, data, sizeof reply->origin.here);
    if (response.type != JVM_RESPONSE_REPLY)
        return;
    reply->code = (uint16_t)response.error_code;
    buffer_append(&reply->data, data, response.size);
}

bool jdwp_request(struct replica *copy, struct message request, const void *data,
                  struct jdwp_reply *reply, struct error *error)
{
    jdwp_reply_free(reply);
    reply->code = JDWP_INTERNAL;
    return jvm_request(copy, request, data,
                       (struct observer){.handle = take_reply, .context = reply}, error);
}

static bool ask_once(struct jvm_target *jvm, struct message request, const void *data,
                     struct jdwp_reply *reply, struct error *error)
{
    struct jvm_stop *stop = jvm_present(jvm);
    reply->code = JDWP_INTERNAL;
    do {
        struct replica *copy = jvm_inspection_begin(jvm, stop, error);
        if (!copy)
            return false;
        replica_set_interrupt(copy, -1); // or to cancel a move could lose the ids of objects
        jvm->jdwp->may_have_new_ids = true;
        request.inspect.generation = stop->generation;
        jdwp_witness_before(jvm, request);
        if (!jvm_inspection_end(stop, jdwp_request(copy, request, data, reply, error), error))
            return false;
    } while (!jdwp_witness_after(jvm, request, data, reply));
    return true;
}

static uint64_t missing_object(const struct jdwp_reply *reply)
{
    struct wire data = wire_of(reply->data);
    return reply->code == JDWP_INVALID_OBJECT ? wire_id(&data) : 0;
}

// JDWP has only a number for an error.
static enum jdwp_error ask(struct jvm_target *jvm, struct message request, const void *data,
                           struct jdwp_reply *reply)
{
    struct error error;
    do {
        if (!RETRY_IF_KILLED(&error, ask_once(jvm, request, data, reply, &error)))
            LOG("jdwp", "a request has failed with code %d", error.code);
    } while (jdwp_objects_fetch(jvm, missing_object(reply)));
    return reply->code;
}

enum jdwp_error jdwp_ask(struct jvm_target *jvm, int command, struct wire in,
                         struct jdwp_reply *reply)
{
    struct message request = {.type = JVM_REQUEST_JDWP,
                              .size = (uint32_t)wire_left(in),
                              .inspect.command = (uint32_t)command};
    return ask(jvm, request, in.at, reply);
}

enum jdwp_error jdwp_ask_about(struct jvm_target *jvm, int command, uint64_t id,
                               struct jdwp_reply *reply)
{
    struct wire_writer data;
    wire_writer_open(&data);
    put_id(data.file, id);
    jdwp_ask(jvm, command, wire_written(&data), reply);
    wire_writer_close(&data);
    return reply->code;
}

enum jdwp_error jdwp_describe(struct jvm_target *jvm, enum jdwp_event kind,
                              struct jdwp_reply *reply)
{
    return ask(jvm, (struct message){.type = JVM_REQUEST_DESCRIBE, .inspect.command = kind}, NULL,
               reply);
}

enum jdwp_error jdwp_find_origin(struct jvm_target *jvm, uint64_t thread, int32_t frame,
                                 struct step_origin *origin)
{
    struct wire_writer data;
    wire_writer_open(&data);
    put_id(data.file, thread);
    put_int(data.file, frame);
    struct jdwp_reply reply = {0};
    enum jdwp_error code = jdwp_ask(jvm, OWN_FIND_ORIGIN, wire_written(&data), &reply);
    wire_writer_close(&data);
    *origin = reply.origin;
    free(reply.data.data);
    return code;
}

uint64_t jdwp_present_thread(struct jvm_target *jvm, bool *has_frame)
{
    struct jdwp_reply reply = {0};
    bool is_answered = jdwp_ask(jvm, OWN_PRESENT_THREAD, (struct wire){0}, &reply) == JDWP_NONE;
    struct wire data = is_answered ? wire_of(reply.data) : (struct wire){0};
    uint64_t thread = wire_id(&data);
    if (has_frame)
        *has_frame = wire_number(&data, 1);
    jdwp_reply_free(&reply);
    return thread;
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
        if (method != jdwp_method_id(class, id_of_method(names[i], "()Z")))
            continue;
        session->chosen_move = (struct move){.kind = kinds[i], .backward = true};
        session->chosen_thread = thread;
        fputs("Z\1L", out); // it returns true, and throws nothing
        put_id(out, 0);
        return true;
    }
    return false;
}

static enum jdwp_error pass_on(struct jvm_target *jvm, int command, struct wire in, FILE *out)
{
    struct jdwp_reply reply = {0};
    enum jdwp_error code = jdwp_ask(jvm, command, in, &reply);
    if (command == IS_COLLECTED && missing_object(&reply)) {
        fputc(true, out);
        code = JDWP_NONE;
    } else {
        put_wire(out, wire_of(reply.data));
    }
    jdwp_reply_free(&reply);
    return code;
}

static enum jdwp_error answer(struct target *target, int command, struct wire in, FILE *out)
{
    struct jvm_target *jvm = jvm_target_of(target);
    struct jdwp_session *session = jvm->jdwp;
    if (command == SET_REQUEST)
        return jdwp_requests_add(jvm, &in, out);
    if (command == CLEAR_REQUEST) {
        int kind = (int)wire_number(&in, 1);
        int32_t id = wire_int(&in);
        if (kind && id)
            jdwp_requests_remove(session, kind, id);
        return JDWP_NONE;
    }
    if (command == CLEAR_BREAKPOINTS) {
        jdwp_requests_remove(session, JDWP_BREAKPOINT, 0);
        return JDWP_NONE;
    }
    if (command >= OWN_PRESENT_THREAD)
        return JDWP_NOT_IMPLEMENTED;
    if (command == FRAMES || command == FRAME_COUNT)
        session->is_stop_unheeded = false;
    if (command == ENABLE_COLLECTION || jdwp_lists_answer(session, command, in, out) ||
        (command == INVOKE_STATIC && choose_move(session, in, out)))
        return JDWP_NONE;
    return pass_on(jvm, command, in, out);
}

static bool is_stepping(struct target *target, uint64_t thread)
{
    const struct event_request *step = jdwp_requests_step(jvm_target_of(target)->jdwp);
    return step && step->step.thread == thread;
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
    return (struct move){.kind = step ? kinds[step->step.depth] : MOVE_CONTINUE};
}

// To pop a frame is to go back to the call that made it, with all as it was then. A frame's id is
// its index plus one, and so the index of its caller.
static enum jdwp_error pop_move(struct target *target, struct wire in, struct move *move)
{
    enum { IN_NATIVE_CODE = 0xffff };
    struct jvm_target *jvm = jvm_target_of(target);
    uint64_t thread = wire_id(&in), frame = wire_id(&in);
    if (in.failed || !frame || frame > INT32_MAX)
        return JDWP_INVALID_FRAME;
    struct step_origin caller;
    enum jdwp_error code = jdwp_find_origin(jvm, thread, (int32_t)frame, &caller);
    free(caller.keys.items);
    if (code)
        return code;
    if (!caller.here.depth)
        return JDWP_NO_MORE_FRAMES;
    if (index_of_key(caller.here.point.key) == IN_NATIVE_CODE)
        return JDWP_OPAQUE_FRAME;
    jvm->jdwp->popped_to = caller.here;
    *move = (struct move){.kind = MOVE_TO_CALLER, .backward = true};
    return JDWP_NONE;
}

const struct jdwp_ops jvm_jdwp_ops = {
    .attach = attach,
    .report_start = jdwp_op_report_start,
    .answer = answer,
    .is_stepping = is_stepping,
    .report_due = jdwp_op_report_due,
    .next_move = next_move,
    .pop_move = pop_move,
    .report_stop = jdwp_op_report_stop,
};
