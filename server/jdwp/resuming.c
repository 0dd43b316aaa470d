// A resume is a move, forwards unless the client has chosen otherwise, and ends in one set of
// events.
#include "server/jdwp/session.h"

#include <search.h>
#include <stdlib.h>
#include <sys/socket.h>

struct move {
    struct jdwp_session *session;
    struct search search;
    bool heeds_requests;
    struct sighting found;
    bool is_step;
    char *class;
};

static bool is_jdks(const char *class)
{
    static const char *const packages[] = {"java.", "javax.", "jdk.", "sun.", "com.sun."};
    for (size_t i = 0; i < COUNT_OF(packages); i++)
        if (strncmp(class, packages[i], strlen(packages[i])) == 0)
            return true;
    return false;
}

static bool applies(const struct move *move, const struct event_request *request)
{
    return move->heeds_requests &&
           !(move->search.backwards &&
             (request->kind == JDWP_CLASS_PREPARE || request->kind == JDWP_STEP));
}

static bool stops(void *context, const struct sighting *sighting, const char *class, bool is_step)
{
    struct move *move = context;
    bool backwards = move->search.backwards, any = backwards && is_step && !is_jdks(class);
    ARRAY_EACH (request, &move->session->requests) {
        if (!applies(move, request) || !request_matches(request, sighting, class, is_step))
            continue;
        if (!backwards && request->count > 1)
            request->count--;
        else
            any = true;
    }
    return any;
}

// False if it runs off an end.
static bool find_end_of(struct move *move)
{
    struct jdwp_session *session = move->session;
    struct error error;
    move->search.from = session->present;
    move->search.stops = stops;
    move->search.context = move;
    ARRAY_EACH (request, &session->requests)
        if (applies(move, request) && request->key && request->suspend != SUSPEND_NONE)
            ARRAY_PUSH(&move->search.keys, request->key);
    if (!search_history(session->history, &move->search, &move->found, &move->is_step, &move->class,
                        &error))
        session->options->on_trouble(error.text);
    free(move->search.keys.items);
    return move->found.point.event && go_to(session, move->found.point);
}

static int compare_ids(const void *left, const void *right)
{
    return ((uintptr_t)left > (uintptr_t)right) - ((uintptr_t)left < (uintptr_t)right);
}

static bool is_newcomer(struct jdwp_session *session, uint64_t id)
{
    return !tfind((void *)id, &session->announced, compare_ids) &&
           tsearch((void *)id, &session->announced, compare_ids);
}

// `data` is a class's, or NULL for a thread.
static void announce(struct jdwp_session *session, uint64_t thread, const uint8_t *data,
                     size_t size)
{
    ARRAY_EACH (request, &session->requests) {
        if (data ? request->kind != JDWP_CLASS_PREPARE || request->suspend || request->only.count
                 : request->kind != JDWP_THREAD_START)
            continue;
        struct draft event;
        draft_open(&event);
        fputc(request->kind, event.file);
        put_int(event.file, request->id);
        put_id(event.file, thread);
        if (data)
            fwrite(data, 1, size, event.file);
        send_events(session, SUSPEND_NONE, 1, &event);
        draft_close(&event);
    }
}

// Clients keep lists of threads and classes, which they expect events to keep up.
void announce_newcomers(struct jdwp_session *session, bool silently)
{
    enum { ALL_CLASSES = COMMAND(1, 3), ALL_THREADS };
    uint64_t any_thread = 0;
    for (int command = ALL_THREADS; command >= ALL_CLASSES; command--) {
        struct draft list;
        draft_open(&list);
        ask_jvm(session, (struct message){JVM_ORDER_JDWP, 0, (uint64_t)command}, NULL, &list);
        struct wire in = {(uint8_t *)list.data, (uint8_t *)list.data + list.size};
        for (int32_t left = wire_int(&in); left > 0 && !in.failed; left--) {
            const uint8_t *class = command == ALL_CLASSES ? wire_take(&in, 1) : NULL;
            uint64_t id = wire_id(&in);
            if (class)
                wire_take(&in, wire_number(&in, 4) + 4); // its signature and status
            else
                any_thread = id;
            if (!in.failed && is_newcomer(session, id) && !silently)
                announce(session, any_thread, class, class ? (size_t)(in.at - class) : 0);
        }
        draft_close(&list);
    }
}

static bool add_event(struct jdwp_session *session, struct draft *events, int kind, int32_t request)
{
    struct draft data;
    draft_open(&data);
    bool described =
        !ask_jvm(session, (struct message){JVM_ORDER_DESCRIBE, 0, (uint64_t)kind}, NULL, &data);
    if (described) {
        fputc(kind, events->file);
        put_int(events->file, request);
        fwrite(data.data, 1, data.size, events->file);
    }
    draft_close(&data);
    return described;
}

// A pause that no request explains is told as a step, of the client's own request if it has one.
static bool add_step(struct jdwp_session *session, struct draft *events)
{
    int32_t id = 0;
    ARRAY_EACH (request, &session->requests)
        id = request->kind == JDWP_STEP && request->count >= 0 ? request->id : id;
    return add_event(session, events, JDWP_STEP, id);
}

// A client can pause only in a frame. So a move that finds nothing goes to the failure, or to the
// end if that has a frame, and otherwise stays.
static bool run_off(struct jdwp_session *session, bool backwards, struct draft *events)
{
    struct jvm_point origin = session->present;
    const char *places[] = {session->options->failure, "end"};
    for (size_t i = 0; !backwards && i < COUNT_OF(places); i++) {
        struct jvm_point goal = history_point(session->history, places[i] ? places[i] : "start");
        if (goal.event > origin.event && go_to(session, goal) && add_step(session, events))
            return true;
    }
    return go_to(session, origin) && add_step(session, events);
}

static struct move plan_move(struct jdwp_session *session)
{
    static const enum step_depth depths[] = {STEP_OVER, STEP_INTO, STEP_OUT, NO_STEP, NO_STEP};
    struct move move = {
        session,
        {.backwards = session->next_move != FORWARDS, .step = depths[session->next_move]},
        true};
    if (move.search.step != NO_STEP)
        find_footing(session->viewer, (int)session->next_thread, &move.search.footing,
                     &(struct error){0});
    ARRAY_EACH (request, &session->requests) {
        if (!move.search.backwards && request->step != NO_STEP && request->count >= 0) {
            move.search.step = request->step;
            move.search.footing = request->footing;
        }
    }
    session->next_move = FORWARDS;
    return move;
}

void resume(struct jdwp_session *session)
{
    struct move move = plan_move(session);
    struct draft events;
    draft_open(&events);
    int count = 0, suspend = SUSPEND_THREAD;
    // Editors resume as soon as they have attached, and should then see where it was opened.
    bool stays = !session->has_paused && !move.search.backwards && move.search.step == NO_STEP;
    session->has_paused = true;
    bool found = !stays && find_end_of(&move);
    if (found)
        announce_newcomers(session, false);
    ARRAY_EACH (request, &session->requests) {
        if (!found || !applies(&move, request) || request->count > 1 ||
            !request_matches(request, &move.found, move.class, move.is_step))
            continue;
        count += add_event(session, &events, request->kind, request->id);
        suspend = request->suspend == SUSPEND_ALL ? SUSPEND_ALL : suspend;
        request->count = request->count ? -1 : 0;
    }
    if (!count && !(found || stays ? add_step(session, &events)
                                   : run_off(session, move.search.backwards, &events))) {
        fputc(JDWP_VM_DEATH, events.file);
        put_int(events.file, 0);
        send_events(session, SUSPEND_NONE, 1, &events);
        shutdown(session->socket, SHUT_RDWR);
    } else {
        send_events(session, count ? suspend : SUSPEND_ALL, count ? count : 1, &events);
    }
    draft_close(&events);
    if (move.search.backwards)
        free(move.search.footing.keys.items);
    free(move.class);
}

// It goes back to the line that made the frame, with all as it was then.
enum jdwp_error pop_frames(struct jdwp_session *session, struct wire *in)
{
    struct move move = {session, {.backwards = true, .step = STEP_OUT}};
    struct footing *footing = &move.search.footing;
    int thread = (int)wire_id(in);
    uint64_t above = wire_id(in) - 1;
    bool found = !in->failed &&
                 find_footing(session->viewer, thread, footing, &(struct error){0}) &&
                 above < (uint64_t)footing->here.depth;
    if (found) {
        footing->here.depth -= (int32_t)above;
        found = find_end_of(&move);
    }
    free(footing->keys.items);
    free(move.class);
    return found ? JDWP_NONE : JDWP_NO_MORE_FRAMES;
}
