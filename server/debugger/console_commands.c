#include "server/debugger/console_commands.h"

#include "base/regex.h"
#include "base/text.h"
#include "server/debugger/state.h"

#include <stdlib.h>

// $name(), or $name(argument). A frontend may add a sourceURL comment.
static const char call_pattern[] =
    "^\\s*\\$([A-Za-z]+)\\s*\\(\\s*([^\\n]*\\S)?\\s*\\)[\\s;]*(?://#[^\\n]*\\s*)?$";

enum { WHOLE, NAME, ARGUMENT, GROUP_COUNT };

struct row {
    const char *name, *parameter, *help;
    bool (*run)(struct debugger *debugger, struct console_command *command, struct error *error);
    enum move_kind move;
    bool takes_argument;
};

static bool go_back(struct debugger *debugger, struct console_command *command, struct error *error)
{
    command->has_move = true;
    command->move.backward = true;
    command->move.expression = command->argument;
    return debugger_check_move(debugger, &command->move, error);
}

static bool go_to(struct debugger *debugger, struct console_command *command, struct error *error)
{
    command->has_move = true;
    return debugger_parse_destination(debugger, command->argument, &command->move, error) &&
           debugger_check_move(debugger, &command->move, error);
}

static bool ask_why(struct debugger *debugger, struct console_command *command, struct error *error)
{
    if (command->frame.thread && command->frame.thread != debugger_present(debugger)->top.thread)
        return fail_as(error, ERROR_INVALID,
                       "$why() takes only a frame of the thread that has stopped");
    command->asks_why = true;
    TELL_CLIENTS(debugger, why_asked, command->frame, command->argument);
    return true;
}

static bool show_point(struct debugger *debugger, struct console_command *command,
                       struct error *error)
{
    (void)error;
    command->text = allocate(POINT_SIZE);
    point_format(debugger_present(debugger)->point, command->text);
    return true;
}

static bool turn(struct debugger *debugger, struct console_command *command, struct error *error)
{
    const char *wanted = command->argument;
    if (*wanted && !text_is(wanted, "forward") && !text_is(wanted, "backward"))
        return fail_as(error, ERROR_INVALID, "the direction is 'forward' or 'backward'");
    bool backward = *wanted ? text_is(wanted, "backward") : !debugger_is_backward(debugger);
    debugger_set_backward(debugger, backward);
    command->text = copy_text(backward ? "backward" : "forward");
    return true;
}

static bool show_help(struct debugger *debugger, struct console_command *command,
                      struct error *error);

static const struct row rows[] = {
    {.name = "back", .help = "undo a step over", .run = go_back, .move = MOVE_STEP_OVER},
    {.name = "backInto", .help = "undo a step into", .run = go_back, .move = MOVE_STEP_INTO},
    {.name = "backOut",
     .help = "go to the call that made this frame",
     .run = go_back,
     .move = MOVE_STEP_OUT},
    {.name = "reverse",
     .help = "go to the previous breakpoint hit",
     .run = go_back,
     .move = MOVE_CONTINUE},
    {.name = "lastChange",
     .parameter = "'x.y'",
     .help = "go to the statement that gave it its value",
     .run = go_back,
     .move = MOVE_TO_LAST_CHANGE,
     .takes_argument = true},
    {.name = "why",
     .parameter = "'x.y'",
     .help = "follow it, or else the failure, back to its cause",
     .run = ask_why,
     .takes_argument = true},
    {.name = "point", .help = "name this place", .run = show_point},
    {.name = "goto",
     .parameter = "point",
     .help = "go to a place that $point() named",
     .run = go_to,
     .takes_argument = true},
    {.name = "direction",
     .help = "turn the debugger's own buttons round",
     .run = turn,
     .takes_argument = true},
    {.name = "help", .help = "list these", .run = show_help},
};

const char *console_command_name(size_t index)
{
    return index < COUNT_OF(rows) ? rows[index].name : NULL;
}

static bool show_help(struct debugger *debugger, struct console_command *command,
                      struct error *error)
{
    (void)command, (void)error;
    struct buffer text = {0};
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
        char *usage = format_text("$%s(%s)", row->name, row->parameter ?: "");
        char *line = format_text("%s%-20s%s", text.size ? "\n" : "", usage, row->help);
        buffer_append(&text, line, strlen(line));
        free(line);
        free(usage);
    }
    debugger_note(debugger, "info", (const char *)text.data);
    free(text.data);
    return true;
}

static const struct row *find_row(const char *expression, struct regex_group groups[GROUP_COUNT])
{
    struct regex *pattern = regex_of_constant(call_pattern);
    bool is_call = regex_find(pattern, expression, groups, GROUP_COUNT);
    regex_free(pattern);
    for (const struct row *row = rows; is_call && row < rows + COUNT_OF(rows); row++)
        if (strlen(row->name) == groups[NAME].size && starts_with(groups[NAME].start, row->name) &&
            (row->takes_argument || !groups[ARGUMENT].start))
            return row;
    return NULL;
}

// An argument in quotes is taken out of them.
static char *read_argument(struct regex_group group)
{
    if (!group.start)
        return copy_text("");
    const char *at = group.start, *end = at + group.size;
    bool is_quoted = group.size >= 2 && strchr("'\"`", *at) && end[-1] == *at;
    char *argument = allocate(group.size + 1), *out = argument;
    for (at += is_quoted, end -= is_quoted; at < end; at++) {
        if (is_quoted && *at == '\\' && at + 1 < end && strchr("'\"`\\", at[1]))
            at++;
        *out++ = *at;
    }
    return argument;
}

bool console_command_run(struct debugger *debugger, const char *expression, struct frame_id frame,
                         struct console_command *command)
{
    struct regex_group groups[GROUP_COUNT];
    const struct row *row = expression ? find_row(expression, groups) : NULL;
    if (!row)
        return false;
    *command = (struct console_command){
        .move.kind = row->move, .argument = read_argument(groups[ARGUMENT]), .frame = frame};
    if (row->move == MOVE_TO_LAST_CHANGE)
        command->move.frame = frame;
    struct error error;
    if (!row->run(debugger, command, &error)) {
        command->has_failed = true;
        command->has_move = false;
        command->text = copy_text(error.text);
    }
    return true;
}

void console_command_finish(struct debugger *debugger, struct console_command *command)
{
    if (command->has_move)
        debugger_move(debugger, &command->move, NULL);
    free(command->text);
    free(command->argument);
}
