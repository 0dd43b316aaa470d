// DevTools has no backward buttons, so the moves are also commands in its console. They are known
// by their text, and nothing is added to the program's own globals.
#include "base/json_text.h"
#include "server/cdp/session.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>

#define SPACE "[[:space:]]*"

// $name(), or $name(argument). A frontend may add a sourceURL comment.
static const char call_pattern[] =
    "^" SPACE "\\$([A-Za-z]+)" SPACE "\\(" SPACE "([^\n]*[^[:space:]])?" SPACE
    "\\)[[:space:];]*(//#[^\n]*" SPACE ")?$";

enum { WHOLE, NAME, ARGUMENT, GROUPS };

struct invocation {
    struct session *session;
    const struct request *request;
    const char *argument;
    enum cursor_move_kind move;
};

struct command {
    const char *name, *parameter, *help;
    void (*run)(struct invocation call);
    enum cursor_move_kind move;
};

static void give(struct invocation call, const char *text)
{
    json_t *value = text ? json_pack("{ss so}", "type", "string", "value", json_text(text))
                         : json_pack("{ss}", "type", "undefined");
    reply(call.session, call.request, json_pack("{so}", "result", value));
}

static void give_error(struct invocation call, const char *text)
{
    json_t *value = json_pack("{ss so}", "type", "string", "value", json_text(text));
    reply(call.session, call.request,
          json_pack("{so s{si ss si si sO}}", "result", value, "exceptionDetails", "exceptionId", 0,
                    "text", "reprise:", "lineNumber", 0, "columnNumber", 0, "exception", value));
}

static void go_back(struct invocation call)
{
    give(call, NULL);
    make_move(call.session, (struct cursor_move){call.move}, NULL);
}

static void show_point(struct invocation call)
{
    char point[POINT_SIZE];
    session_point(call.session, point);
    give(call, point);
}

static void go_by_argument(struct invocation call)
{
    struct error error;
    struct plan plan;
    if (!(call.move == TO_POSITION ? plan_go_to(call.session, call.argument, &plan, &error)
                                   : plan_last_change(call.session, call.argument,
                                                      call.request->params, &plan, &error))) {
        give_error(call, error.text);
        return;
    }
    give(call, NULL);
    follow_plan(call.session, &plan);
}

static void turn(struct invocation call)
{
    if (*call.argument && strcmp(call.argument, "forward") != 0 &&
        strcmp(call.argument, "backward") != 0) {
        give_error(call, "the direction is 'forward' or 'backward'");
        return;
    }
    set_backward(call.session,
                 *call.argument ? strcmp(call.argument, "backward") == 0 : !call.session->backward);
    give(call, call.session->backward ? "backward" : "forward");
}

static void show_help(struct invocation call);

static const struct command commands[] = {
    {"back", "", "undo a step over", go_back, BACK_OVER},
    {"backInto", "", "undo a step into", go_back, BACK_INTO},
    {"backOut", "", "go to the call that made this frame", go_back, BACK_OUT},
    {"reverse", "", "go to the previous breakpoint hit", go_back, BACK_TO_PAUSE},
    {"lastChange", "'x.y'", "go to the statement that gave it its value", go_by_argument,
     BACK_TO_CHANGE},
    {"point", "", "name this place", show_point},
    {"goto", "point", "go to a place that $point() named", go_by_argument, TO_POSITION},
    {"direction", "", "turn the debugger's own buttons round", turn},
    {"help", "", "list these", show_help},
};

const char *command_name(size_t index)
{
    return index < COUNT_OF(commands) ? commands[index].name : NULL;
}

static void show_help(struct invocation call)
{
    struct buffer text = {0};
    for (const struct command *command = commands; command < commands + COUNT_OF(commands);
         command++) {
        char *usage = format_text("$%s(%s)", command->name, command->parameter);
        char *line = format_text("%s%-20s%s", text.size ? "\n" : "", usage, command->help);
        buffer_append(&text, line, strlen(line));
        free(line);
        free(usage);
    }
    tell_consoles(call.session, "info", (const char *)text.data);
    free(text.data);
    give(call, NULL);
}

// While the user types, the same text comes as a preview, which must have no effects.
static bool is_typed_by_user(const json_t *params)
{
    const char *group = string_member(params, "objectGroup");
    return group && (strcmp(group, "console") == 0 || strcmp(group, "node-inspect") == 0) &&
           !flag_member(params, "throwOnSideEffect");
}

static const struct command *find_command(const char *expression, regmatch_t groups[GROUPS])
{
    regex_t pattern;
    if (!expression || regcomp(&pattern, call_pattern, REG_EXTENDED) != 0)
        return NULL;
    bool matches = regexec(&pattern, expression, GROUPS, groups, 0) == 0;
    regfree(&pattern);
    for (size_t i = 0; matches && i < COUNT_OF(commands); i++) {
        size_t length = (size_t)(groups[NAME].rm_eo - groups[NAME].rm_so);
        if (strlen(commands[i].name) == length &&
            memcmp(commands[i].name, expression + groups[NAME].rm_so, length) == 0 &&
            (groups[ARGUMENT].rm_so < 0 || commands[i].run == go_by_argument ||
             commands[i].run == turn))
            return &commands[i];
    }
    return NULL;
}

// What is in quotes is taken out of them.
static char *read_argument(const char *expression, regmatch_t group)
{
    const char *at = expression + (group.rm_so < 0 ? 0 : group.rm_so),
               *end = at + (group.rm_eo - group.rm_so);
    bool quoted = end - at >= 2 && strchr("'\"`", *at) && end[-1] == *at;
    char *argument = allocate((size_t)(end - at) + 1), *out = argument;
    for (at += quoted, end -= quoted; at < end; at++) {
        at += quoted && *at == '\\' && at + 1 < end && strchr("'\"`\\", at[1]);
        *out++ = *at;
    }
    return argument;
}

void evaluate(struct session *session, const struct request *request)
{
    const char *expression = string_member(request->params, "expression");
    bool typed = is_typed_by_user(request->params);
    regmatch_t groups[GROUPS];
    const struct command *command = typed ? find_command(expression, groups) : NULL;
    if (!command) {
        if (typed)
            viewer_open_console(session);
        ask_viewer(session, request);
        return;
    }
    char *argument = read_argument(expression, groups[ARGUMENT]);
    command->run((struct invocation){session, request, argument, command->move});
    free(argument);
}
