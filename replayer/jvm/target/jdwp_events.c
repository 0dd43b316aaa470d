// Tells a JDWP client of each stop, as a set of events.
//
// A move may end where no request asked, such as at the failure or after a step back. That is told
// as a step, at which jdb and IntelliJ pause. VS Code resumes after a step that it did not ask for,
// and shows it by not asking for any frame. It does pause at any exception, so the stop is then
// told again as one. If there is nothing more to show, the program ends, as it would under a live
// debugger.
#include "replayer/jvm/target/jdwp.h"

// Even a client that looks at each stop may be a script that steps until the program ends.
enum { MOST_STANDSTILLS = 16 };

struct event_set {
    struct wire_writer writer;
    struct jdwp_events events;
};

static void set_open(struct event_set *set)
{
    set->events = (struct jdwp_events){0};
    wire_writer_open(&set->writer);
}

// `request` is NULL for an event that none has asked for. The data begins with the thread's id.
static void set_add(struct event_set *set, enum jdwp_event kind,
                    const struct event_request *request, struct wire data)
{
    fputc(kind, set->writer.file);
    put_int(set->writer.file, request ? request->id : 0);
    put_wire(set->writer.file, data);
    set->events.count++;
    set->events.thread = wire_id(&data);
    enum jdwp_suspend suspend = request ? request->suspend : JDWP_SUSPEND_ALL;
    if (suspend > set->events.suspend)
        set->events.suspend = suspend;
}

// Adds nothing if the present lacks what such an event tells of, such as a frame.
static void set_describe(struct event_set *set, struct jvm_target *jvm, enum jdwp_event kind,
                         const struct event_request *request)
{
    struct jdwp_reply reply = {0};
    if (jdwp_describe(jvm, kind, &reply) == JDWP_NONE)
        set_add(set, kind, request, wire_of(reply.data));
    jdwp_reply_free(&reply);
}

// Sends the set unless it is empty, and closes it.
static enum jdwp_state set_send(struct event_set *set, struct jvm_target *jvm)
{
    struct jdwp_session *session = jvm->jdwp;
    set->events.data = wire_written(&set->writer);
    if (set->events.count) {
        session->peer.send_events(session->peer.context, set->events);
        session->told_point = jvm_present(jvm)->point;
    }
    wire_writer_close(&set->writer);
    return set->events.suspend == JDWP_SUSPEND_NONE ? JDWP_IS_RUNNING : JDWP_IS_PAUSED;
}

static enum jdwp_state report_death(struct jvm_target *jvm)
{
    struct event_set set;
    set_open(&set);
    ARRAY_EACH (request, &jvm->jdwp->requests)
        if (request->kind == JDWP_VM_DEATH)
            set_add(&set, JDWP_VM_DEATH, request, (struct wire){0});
    set_add(&set, JDWP_VM_DEATH, NULL, (struct wire){0});
    set.events.suspend = JDWP_SUSPEND_NONE;
    set_send(&set, jvm);
    return JDWP_HAS_ENDED;
}

bool jdwp_op_report_start(struct target *target, bool *has_frame, struct error *error)
{
    struct jvm_target *jvm = jvm_target_of(target);
    if (!jvm_inspection_begin(jvm, jvm_present(jvm), error))
        return false;
    struct wire_writer thread;
    wire_writer_open(&thread);
    put_id(thread.file, jdwp_present_thread(jvm, has_frame));
    struct event_set set;
    set_open(&set);
    set_add(&set, JDWP_VM_START, NULL, wire_written(&thread));
    wire_writer_close(&thread);
    set_send(&set, jvm);
    jdwp_lists_start(jvm);
    if (!*has_frame)
        jvm->jdwp->arrival = ARRIVAL_NOWHERE;
    return true;
}

static const struct event_request *last_request_for(const struct jdwp_session *session,
                                                    enum jdwp_event kind)
{
    const struct event_request *last = NULL;
    ARRAY_EACH (request, &session->requests)
        if (request->kind == kind && !request->is_spent)
            last = request;
    return last;
}

static enum jdwp_error ask_with_text(struct jvm_target *jvm, int command, const char *text,
                                     struct jdwp_reply *reply)
{
    struct wire_writer data;
    wire_writer_open(&data);
    put_text(data.file, text);
    jdwp_ask(jvm, command, wire_written(&data), reply);
    wire_writer_close(&data);
    return reply->code;
}

static enum jdwp_state report_as_exception(struct jvm_target *jvm)
{
    static const char *const reasons[] = {
        [ARRIVAL_AT_FAILURE] = "the recorded run failed here",
        [ARRIVAL_BACKWARDS] = "the replay has gone back to here",
        [ARRIVAL_AT_POINT] = "the replay is paused here",
    };
    struct jdwp_session *session = jvm->jdwp;
    struct jdwp_reply reply = {0};
    if (kind_of_key(jvm_present(jvm)->point.key) == KEY_THROW)
        jdwp_describe(jvm, JDWP_EXCEPTION, &reply);
    else
        ask_with_text(jvm, OWN_MAKE_EXCEPTION, reasons[session->told_arrival], &reply);
    struct event_set set;
    set_open(&set);
    if (reply.code == JDWP_NONE) {
        set_add(&set, JDWP_EXCEPTION, last_request_for(session, JDWP_EXCEPTION),
                wire_of(reply.data));
        set.events.suspend = JDWP_SUSPEND_ALL;
    }
    jdwp_reply_free(&reply);
    return set_send(&set, jvm);
}

// When the JDK's own classes are loaded differs between replays, so no search can stop there. A
// client that awaits one, to set a breakpoint or to catch an exception, gets it before the move.
static enum jdwp_state report_boot_class(struct jvm_target *jvm, char *name)
{
    struct jdwp_reply reply = {0};
    struct event_set set;
    set_open(&set);
    if (ask_with_text(jvm, OWN_LOAD_BOOT_CLASS, name, &reply) == JDWP_NONE) {
        struct wire data = wire_of(reply.data);
        struct candidate_stop class = {
            .class = name, .source = "", .hit.tid = (int64_t)wire_id(&data)};
        wire_number(&data, 1);
        class.hit.class = wire_id(&data);
        ARRAY_EACH (request, &jvm->jdwp->requests)
            if (request->kind == JDWP_CLASS_PREPARE && request->filters.count &&
                jdwp_filters_admit(request, &class))
                set_add(&set, JDWP_CLASS_PREPARE, request, wire_of(reply.data));
        jdwp_lists_update(jvm, class.hit.class);
    }
    jdwp_reply_free(&reply);
    return set_send(&set, jvm);
}

enum jdwp_state jdwp_op_report_due(struct target *target)
{
    struct jvm_target *jvm = jvm_target_of(target);
    struct jdwp_session *session = jvm->jdwp;
    bool is_unheeded = session->is_stop_unheeded && !session->chosen_move.backward;
    session->is_stop_unheeded = false;
    if (is_unheeded && session->told_arrival == ARRIVAL_NOWHERE)
        return report_death(jvm);
    if (is_unheeded && session->told_arrival != ARRIVAL_AT_END &&
        report_as_exception(jvm) == JDWP_IS_PAUSED)
        return JDWP_IS_PAUSED;
    ARRAY_EACH (request, &session->requests) {
        if (!request->has_boot_class)
            continue;
        request->has_boot_class = false;
        if (report_boot_class(jvm, jdwp_filter_of(request, FILTER_CLASS_MATCH)->pattern) ==
            JDWP_IS_PAUSED)
            return JDWP_IS_PAUSED;
    }
    return JDWP_IS_RUNNING;
}

// Events at one location come in this order.
static void add_requested(struct event_set *set, struct jvm_target *jvm,
                          const struct candidate_stop *found, bool is_backward)
{
    static const enum jdwp_event kinds[] = {
        JDWP_METHOD_ENTRY,  JDWP_STEP,          JDWP_BREAKPOINT,
        JDWP_METHOD_EXIT,   JDWP_METHOD_RESULT, JDWP_EXCEPTION,
        JDWP_CLASS_PREPARE, JDWP_FIELD_ACCESS,  JDWP_FIELD_MODIFICATION};
    bool has_stepped = false;
    for (size_t i = 0; found->class && i < COUNT_OF(kinds); i++) {
        ARRAY_EACH (request, &jvm->jdwp->requests) {
            if (request->kind != kinds[i])
                continue;
            has_stepped |=
                request->kind == JDWP_STEP && found->is_step && jdwp_filters_admit(request, found);
            if (!jdwp_filters_settle(jvm, request, found, is_backward))
                continue;
            set_describe(set, jvm, request->kind, request);
            has_stepped |= request->kind == JDWP_STEP;
        }
    }
    if (has_stepped)
        jdwp_requests_restart_steps(jvm->jdwp);
}

// A move that did not search may still have ended at a throw that the client wants to hear of.
static void add_requested_throw(struct event_set *set, struct jvm_target *jvm)
{
    if (kind_of_key(jvm_present(jvm)->point.key) != KEY_THROW ||
        !last_request_for(jvm->jdwp, JDWP_EXCEPTION))
        return;
    struct candidate_stop found = {0};
    jdwp_moves_look_at_present(jvm, &found);
    add_requested(set, jvm, &found, true);
    jvm_candidate_free(&found);
}

// It is told as the client's own step, if it has one.
static void add_unrequested(struct event_set *set, struct jvm_target *jvm)
{
    struct jdwp_session *session = jvm->jdwp;
    struct event_request *step = jdwp_requests_step(session);
    set_describe(set, jvm, JDWP_STEP, step);
    set->events.suspend = JDWP_SUSPEND_ALL;
    if (step)
        step->is_spent = jdwp_filter_of(step, FILTER_COUNT);
    session->told_arrival = session->arrival;
    session->is_stop_unheeded = !step || session->arrival == ARRIVAL_NOWHERE;
}

static enum jdwp_state report_arrival(struct jvm_target *jvm, const struct candidate_stop *found)
{
    struct jdwp_session *session = jvm->jdwp;
    enum jdwp_arrival arrival = session->arrival;
    session->standstills = arrival == ARRIVAL_NOWHERE ? session->standstills + 1 : 0;
    if (session->standstills > MOST_STANDSTILLS)
        return report_death(jvm);
    struct event_set set;
    set_open(&set);
    add_requested(&set, jvm, found, session->was_backward);
    if (arrival == ARRIVAL_AT_POINT || arrival == ARRIVAL_AT_FAILURE)
        add_requested_throw(&set, jvm);
    if (!set.events.count && arrival != ARRIVAL_AT_CANDIDATE)
        add_unrequested(&set, jvm);
    if (arrival != ARRIVAL_AT_CANDIDATE || session->was_backward)
        jdwp_requests_restart_steps(session);

    bool is_silent = !set.events.count;
    if (!is_silent)
        jdwp_lists_update(jvm,
                          kind_of_key(found->hit.point.key) == KEY_CLASS ? found->hit.class : 0);
    enum jdwp_state state = set_send(&set, jvm);
    if (!is_silent)
        return state;
    if (arrival != ARRIVAL_AT_CANDIDATE)
        return report_death(jvm);
    if (session->was_backward) // the candidate was of another instance
        session->chosen_move = (struct move){.kind = MOVE_CONTINUE, .backward = true};
    return JDWP_IS_RUNNING;
}

enum jdwp_state jdwp_op_report_stop(struct target *target)
{
    struct jvm_target *jvm = jvm_target_of(target);
    struct jvm_stop *stop = jvm_present(jvm);
    enum jdwp_state state = report_arrival(jvm, &stop->found);

    // The stop is not reported again if the next move fails.
    jvm_candidate_free(&stop->found);
    stop->found = (struct candidate_stop){0};
    jvm->jdwp->arrival = ARRIVAL_NOWHERE;
    return state;
}
