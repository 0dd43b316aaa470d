// Commands such as $back() that a user types in a console, since DevTools and some editors have no
// backward buttons. They are known by their text, so nothing is added to the program's globals.
//
// A frontend calls console_command_run(), answers its client, and calls console_command_finish().
#pragma once

#include "server/debugger/debugger.h"

struct console_command {
    bool has_failed;
    char *text; // the error, or else the value, which is a string; or NULL for no value

    bool has_move;
    struct move move;
    char *argument; // "" if there is none
    struct frame_id frame;

    // That takes replays, so the frontend asks a job (server/jobs/jobs.h), and answers later.
    bool asks_why;
};

// Says whether the expression is a command. If it is, `command` has the answer.
bool console_command_run(struct debugger *debugger, const char *expression, struct frame_id frame,
                         struct console_command *command);

// Makes the command's move, if it has one, and frees its texts.
void console_command_finish(struct debugger *debugger, struct console_command *command);

// The names, without their $. It gives NULL past the last.
const char *console_command_name(size_t index);
