// A data breakpoint follows what an expression named at the pause where it was chosen. So its id is
// that point, the frame and the expression.
#include "server/dap/adapter.h"

#include <stdlib.h>
#include <string.h>

// Each takes a search of its own.
enum { MOST_DATA_BREAKPOINTS = 64 };

static bool can_follow(struct adapter *adapter, const struct cursor_watchpoint *watchpoint)
{
    struct cursor *cursor = adapter->session->scene.cursor;
    forecast_stop(adapter->session);
    return RETRY_IF_KILLED(&adapter->error, cursor_can_follow(cursor, watchpoint, &adapter->error));
}

// A JVM's threads and frames make one number.
enum { FRAMES_A_THREAD = 1 << 16 };

static bool open_subject(struct adapter *adapter, struct jvm_subject *subject, const char *point,
                         const struct cursor_watchpoint *watchpoint)
{
    struct history *history = adapter->session->scene.jvm->history;
    struct jvm_point anchor = history_point(history, point);
    struct replica *viewer = history_visit(history, anchor, &adapter->error);
    struct jvm_query frame = {.thread = (int32_t)(watchpoint->frame / FRAMES_A_THREAD),
                              (int32_t)(watchpoint->frame % FRAMES_A_THREAD)};
    bool fine =
        viewer &&
        subject_open(subject, viewer, anchor, frame, watchpoint->expression, &adapter->error) &&
        (!subject_is_variable(subject) ||
         fail(&adapter->error,
              "in Java only a field can be watched; $lastChange() follows a variable"));
    replica_free(viewer);
    if (!fine)
        subject_close(subject);
    return fine;
}

static bool can_watch_here(struct adapter *adapter, const char *point,
                           struct cursor_watchpoint *watchpoint)
{
    const struct scene *scene = &adapter->session->scene;
    if (!scene->jvm) {
        watchpoint->anchor = cursor_present(scene->cursor)->position;
        return can_follow(adapter, watchpoint);
    }
    struct jvm_query frame =
        jvm_frame_of(scene->jvm, json_array_get(adapter->frames, watchpoint->frame));
    struct jvm_subject trial = {0};
    watchpoint->frame = (size_t)frame.thread * FRAMES_A_THREAD + (size_t)frame.frame;
    bool can = open_subject(adapter, &trial, point, watchpoint);
    subject_close(&trial);
    return can;
}

static bool offer(struct adapter *adapter, const json_t *arguments)
{
    struct cursor_watchpoint watchpoint = {0};
    char point[POINT_SIZE];
    session_point(adapter->session, point);
    fail(&adapter->error, "no expression leads to that from a frame");
    if (int_member(arguments, "variablesReference"))
        watchpoint.expression = member_expression(adapter, arguments, &watchpoint.frame);
    else if (chosen_frame(adapter, arguments, &watchpoint.frame))
        watchpoint.expression = string_member(arguments, "name");
    if (!watchpoint.expression || !can_watch_here(adapter, point, &watchpoint))
        return respond(
            adapter, json_pack("{sn so}", "dataId", "description", json_text(adapter->error.text)));
    return respond(adapter, json_pack("{so ss s[s] sb}", "dataId",
                                      json_sprintf("%s %zu %s", point, watchpoint.frame,
                                                   watchpoint.expression),
                                      "description", watchpoint.expression, "accessTypes", "write",
                                      "canPersist", false));
}

void free_data_breakpoints(struct adapter *adapter)
{
    ARRAY_EACH (breakpoint, &adapter->data_breakpoints) {
        free(breakpoint->expression);
        subject_close(&breakpoint->subject);
    }
    free(adapter->data_breakpoints.items);
    memset(&adapter->data_breakpoints, 0, sizeof adapter->data_breakpoints);
}

void withdraw_data_breakpoints(struct adapter *adapter)
{
    ARRAY_EACH (breakpoint, &adapter->data_breakpoints)
        emit(adapter, "breakpoint",
             json_pack("{ss s{si sb}}", "reason", "removed", "breakpoint", "id", breakpoint->id,
                       "verified", false));
    free_data_breakpoints(adapter);
}

static bool is_set(const json_t *wish, const char *name)
{
    return json_string_length(json_object_get(wish, name)) > 0;
}

static bool add_data_breakpoint(struct adapter *adapter, const json_t *wish, int id)
{
    const char *data = string_member(wish, "dataId"), *space = data ? strchr(data, ' ') : NULL;
    char *rest = NULL;
    struct cursor_watchpoint watchpoint = {.frame = space ? strtoul(space, &rest, 10) : 0};
    if (!rest || *rest != ' ')
        return fail(&adapter->error, "that dataId was not given out by reprise");
    if (is_set(wish, "condition") || is_set(wish, "hitCondition"))
        return fail(&adapter->error, "a data breakpoint takes no condition");
    if (adapter->data_breakpoints.count == MOST_DATA_BREAKPOINTS)
        return fail(&adapter->error, "there are too many data breakpoints");
    const char *point = keep_text(adapter, format_text("%.*s", (int)(space - data), data));
    watchpoint.expression = rest + 1;
    forecast_stop(adapter->session);
    struct cursor *cursor = adapter->session->scene.cursor;
    struct jvm_subject subject = {0};
    if (cursor ? !RETRY_IF_KILLED(&adapter->error,
                                  cursor_find_point(cursor, point_of(point), &watchpoint.anchor,
                                                    &adapter->error)) ||
                     !can_follow(adapter, &watchpoint)
               : !open_subject(adapter, &subject, point, &watchpoint))
        return false;
    char *expression = copy_text(watchpoint.expression);
    watchpoint.expression = expression;
    ARRAY_PUSH(&adapter->data_breakpoints,
               (struct data_breakpoint){id, expression, watchpoint, subject});
    return true;
}

static bool set_data_breakpoints(struct adapter *adapter, const json_t *arguments)
{
    json_t *described = json_array(), *wish;
    size_t index;
    free_data_breakpoints(adapter);
    json_array_foreach (json_object_get(arguments, "breakpoints"), index, wish) {
        int id = ++adapter->breakpoints_ever;
        bool added = add_data_breakpoint(adapter, wish, id);
        json_array_append_new(described,
                              json_pack("{si sb so*}", "id", id, "verified", added, "message",
                                        added ? NULL : json_text(adapter->error.text)));
    }
    return respond(adapter, json_pack("{so}", "breakpoints", described));
}

const struct command data_breakpoint_commands[] = {
    {"dataBreakpointInfo", offer}, {"setDataBreakpoints", set_data_breakpoints}, {0}};
