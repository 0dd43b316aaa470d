// The clients of a debugger, such as DevTools, an editor and the page. They share one present, and
// each hears of whatever any of them does.
#pragma once

#include "server/debugger/debugger.h"

// Any of these may be NULL. They may ask the debugger questions and change breakpoints, but must
// not move, catch up, or add or remove a client.
struct client_ops {
    // A move is told as resumed(), then what changes in the console, and then stopped(). The values
    // and frames that the client was given before are gone by then.
    void (*resumed)(void *context);
    void (*stopped)(void *context);

    // The present has gone to another thread or process, so all scripts are gone. So are the
    // client's watchpoints, its ignored ranges and its breakpoints that had a site by script id.
    void (*target_changed)(void *context);

    // The target's scripts from index `first` on are new. If the client sets a breakpoint in one
    // while a move is being planned, the move is planned again.
    void (*scripts_added)(void *context, size_t first);

    // These four are called only while the client shows the console. That holds the last entries up
    // to the present. No entry can be taken back, so a console is cleared and filled again.
    // `only_shrinks` says that all the entries that follow have been shown before.
    void (*console_entry)(void *context, const struct console_entry *entry);
    void (*console_cleared)(void *context, bool only_shrinks);
    void (*console_note)(void *context, const char *method, const char *text); // by reprise itself
    void (*printed)(void *context, const char *method,
                    const value_list *values); // by an evaluation

    // The first is called ten times a second during long work, and the second once after such work.
    // Both come from another thread, and only while the client shows progress. They must not call
    // the debugger.
    void (*progress)(void *context, struct point point);
    void (*idle)(void *context);

    void (*complained)(void *context, const char *text); // by debugger_complain()

    void (*turned)(void *context); // debugger_is_backward() has changed

    // A console has been asked `$why()`. The expression may be "".
    void (*why_asked)(void *context, struct frame_id frame, const char *expression);
};

// `id` is not 0. The client shows nothing at first.
void debugger_add_client(struct debugger *debugger, uint64_t id, const struct client_ops *ops,
                         void *context);

// Removes its breakpoints and choices too.
void debugger_remove_client(struct debugger *debugger, uint64_t id);

// Turning the console on fills it at once.
void debugger_show_console(struct debugger *debugger, uint64_t id, bool shows);
void debugger_show_progress(struct debugger *debugger, uint64_t id, bool shows);

// Writes a line of reprise's own to every console. `method` is "info", "warn" or "error".
void debugger_note(struct debugger *debugger, const char *method, const char *text);

// Tells every console, and the options' on_error, of an error that no caller is waiting for.
void debugger_complain(struct debugger *debugger, const struct error *error);
