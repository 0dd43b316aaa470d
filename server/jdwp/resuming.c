// A resume is a move, forwards unless the client has chosen otherwise, and ends in one set of
// events.
#include "server/jdwp/session.h"

#include <stdlib.h>
#include <sys/socket.h>

struct move {
    struct jdwp_session *session;
    struct jvm_search search;
    bool heeds_requests;
    struct candidate_stop found;
};

static bool applies(const struct move *move, const struct event_request *request)
{
    return move->heeds_requests &&
           !(move->search.backwards &&
             (request->kind == JDWP_CLASS_PREPARE || request->kind == JDWP_STEP));
}

static bool stops(void *context, const struct candidate_stop *candidate)
{
    struct move *move = context;
    bool backwards = move->search.backwards,
         any = backwards && candidate->is_step && !is_jdks(candidate->class);
    ARRAY_EACH (request, &move->session->requests) {
        if (!applies(move, request) || !request_matches(request, candidate))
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
    bool fine = search_history(session->history, &move->search, &move->found, &error);
    if (!fine)
        tell_of_trouble(session, &error);
    free(move->search.keys.items);
    return fine && move->found.sighting.point.event && go_to(session, move->found.sighting.point);
}

static bool add_event(struct jdwp_session *session, struct draft *events, int kind, int32_t request)
{
    struct draft data;
    draft_open(&data);
    bool described = !ask_jvm(
        session, (struct message){.type = JVM_REQUEST_DESCRIBE, .inspect.command = (uint32_t)kind},
        NULL, &data);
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
    if (is_interrupted(session))
        return false;
    const char *places[] = {session->server->failure, "end"};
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
        find_footing(session->viewer, (int)session->next_thread, 0, &move.search.footing,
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

// Gives how many events it has added. `*suspend` becomes the strongest of their policies.
static int add_events_of(struct move *move, struct draft *events, int *suspend)
{
    int count = 0;
    ARRAY_EACH (request, &move->session->requests) {
        if (!applies(move, request) || request->count > 1 ||
            !request_matches(request, &move->found))
            continue;
        count += add_event(move->session, events, request->kind, request->id);
        *suspend = request->suspend == SUSPEND_ALL ? SUSPEND_ALL : *suspend;
        request->count = request->count ? -1 : 0;
    }
    return count;
}

// Editors resume as soon as they have attached, and should then see where it was opened. A client
// cannot be moved while it is paused, so a resume is also its chance to follow the others.
static bool only_catches_up(struct jdwp_session *session, const struct jvm_search *search)
{
    struct jvm_point others;
    bool is_new = !session->has_paused;
    session->has_paused = true;
    return !search->backwards && search->step == NO_STEP &&
           ((history_was_moved(session->history, &others) && go_to(session, others)) || is_new);
}

void resume(struct jdwp_session *session)
{
    struct move move = plan_move(session);
    struct draft events;
    draft_open(&events);
    int suspend = SUSPEND_THREAD;
    bool stays = only_catches_up(session, &move.search), found = !stays && find_end_of(&move);
    int count = found ? add_events_of(&move, &events, &suspend) : 0;
    bool pauses = count || (found || stays ? add_step(session, &events)
                                           : run_off(session, move.search.backwards, &events));
    if (pauses) {
        update_rosters(session, false);
        if (kind_of_key(session->present.key) != KEY_CLASS) // where clients go on by themselves
            history_set_present(session->history, session->present);
        send_events(session, count ? suspend : SUSPEND_ALL, count ? count : 1, &events);
    } else if (!is_interrupted(session)) {
        fputc(JDWP_VM_DEATH, events.file);
        put_int(events.file, 0);
        send_events(session, SUSPEND_NONE, 1, &events);
        shutdown(session->socket, SHUT_RDWR);
    }
    draft_close(&events);
    if (move.search.backwards)
        free(move.search.footing.keys.items);
    candidate_free(&move.found);
}

// It goes back to the line that made the frame, with all as it was then.
enum jdwp_error pop_frames(struct jdwp_session *session, struct wire *in)
{
    struct move move = {session, {.backwards = true, .step = STEP_OUT}};
    struct footing *footing = &move.search.footing;
    int thread = (int)wire_id(in);
    uint64_t above = wire_id(in) - 1;
    bool found = !in->failed && above < INT32_MAX &&
                 find_footing(session->viewer, thread, (int)above, footing, &(struct error){0}) &&
                 footing->here.depth && find_end_of(&move);
    if (found)
        history_set_present(session->history, session->present);
    free(footing->keys.items);
    candidate_free(&move.found);
    return found ? JDWP_NONE : JDWP_NO_MORE_FRAMES;
}
