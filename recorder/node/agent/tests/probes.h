// A *probe* calls a function of ours whenever a certain function of a test runner is entered.
//
// It is one of V8's breakpoints, set without turning the debugger on, and taken before V8 would
// decide whether to pause. Nothing is wrapped, loaded or run in JavaScript, so the program has the
// same stack traces, async ids and modules. A function is known by its name and its script's, so a
// version of a runner that has no such function simply runs without the probe.
#pragma once

#include "recorder/node/agent/tests/values.h"

// The call that has just begun.
struct probed_call {
    v8_handle frame; // its frame pointer
};

typedef void probe_handler(struct probed_call call);

struct probe {
    const char *script;   // a part of its name; one that starts with "node:" is the whole name
    const char *function; // without its class
    probe_handler *handle;
};

enum { PROBE_NAME_SIZE = 128 };

// Gives the name by which a probe knows a function, which lies in `name`.
const char *probe_name_of(v8_handle shared_info, char name[PROBE_NAME_SIZE]);

// Each list ends with a row of zeros. runners.c has them all.
extern const struct probe *const runner_probes[];

v8_handle call_receiver(struct probed_call call);
v8_handle call_argument(struct probed_call call, int index); // NULL if it is missing or undefined

// The call that made this one, which must be known to come from JavaScript.
struct probed_call call_caller(struct probed_call call);

// A replay also probes what the program logs through. It chooses those functions itself, and for
// that it may set this hook, which is called as each function is compiled.
extern void (*probes_on_compile)(v8_handle shared_info);
void probe_install(v8_handle shared_info, probe_handler *handle);
bool probe_is_installed(v8_handle shared_info);
void probe_remove(struct probed_call call); // from within its handler

// Probes a function that has no name, such as a listener, in place of the last with this handler.
void probe_function(v8_handle function, probe_handler *handle);

void probes_end_thread(void);

// Says whether a script of that name is a part of a test runner that has probes.
bool probes_is_runner_script(const char *script);

// Each agent defines this. It says whether this thread's tests are wanted.
bool probes_are_wanted(void);

// The first says whether this build of Node has the symbols that probes need. The second also says
// that they are wanted now.
bool probes_are_supported(void);
bool probes_can_work(void);

// Each agent's hooks of V8 call these. The second says whether the break was only for a probe.
void probes_note_script(v8_handle script);
bool probes_note_break(void *frame, v8_handle function);
bool probes_own_breakpoint(v8_handle breakpoint);
