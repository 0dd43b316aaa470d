#include "recorder/node/agent/tests/probes.h"

#include "recorder/node/agent/frames.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_INSTALLED = 64 };

// V8 keeps a function that has a breakpoint, and its whole script. jest compiles its runner anew
// for each test file, so the next copy of a function takes the place of the last.
struct installed_probe {
    probe_handler *handle;
    int start;             // of the function, in its script
    v8_handle shared_info; // a global handle
    int breakpoint;
    v8_object offset; // of its first breakable bytecode, as a Smi; 0 until it is hit
};

struct thread_probes {
    struct installed_probe installed[MOST_INSTALLED];
    size_t count;
    bool has_runner; // a script of one has been loaded
};

NODE_FUNCTION(bool, break_at_function, void *, v8_handle, v8_handle, int *, int);
NODE_FUNCTION(void, remove_breakpoint, void *, int);
NODE_FUNCTION(void, functions_begin, void *, struct isolate *, v8_object);
NODE_FUNCTION(v8_object, functions_next, void *);
NODE_FUNCTION(v8_handle, function_script_name, v8_handle);
NODE_FUNCTION(v8_handle, shared_debug_name, struct isolate *, v8_handle);
NODE_FUNCTION(v8_handle, script_name, v8_handle);
NODE_FUNCTION(int, function_start, v8_handle);
NODE_FUNCTION(bool, is_function, v8_handle);

static THREAD_LOCAL struct thread_probes *probes; // NULL until it is needed

void (*probes_on_compile)(v8_handle shared_info);

static bool make_probes(void)
{
    probes = probes ?: calloc(1, sizeof *probes);
    return probes;
}

v8_handle call_receiver(struct probed_call call)
{
    return call.frame + RECEIVER_SLOT;
}

v8_handle call_argument(struct probed_call call, int index)
{
    v8_handle argument = call.frame + RECEIVER_SLOT + 1 + index;
    return (v8_object)index + 1 < call.frame[ARGUMENT_COUNT_SLOT] &&
                   *argument != *v8_undefined(v8_current_isolate())
               ? argument
               : NULL;
}

struct probed_call call_caller(struct probed_call call)
{
    return (struct probed_call){.frame = (v8_handle)*call.frame};
}

static void *debug_of(struct isolate *isolate)
{
    return (void *)*isolate_word(isolate, layout.isolate_debug);
}

// The condition is "false", so that a debugger of the program's own, which sees the breakpoint too,
// does not stop there.
static void set_breakpoint(struct isolate *isolate, struct installed_probe *installed)
{
    break_at_function(debug_of(isolate), installed->shared_info, v8_string(isolate, "false"),
                      &installed->breakpoint, REGULAR_BREAKPOINT);
}

void probe_install(v8_handle shared_info, probe_handler *handle)
{
    if (!make_probes())
        return;
    struct isolate *isolate = v8_current_isolate();
    int start = function_start(shared_info);
    struct installed_probe *slot = probes->installed, *end = slot + probes->count;
    while (slot < end && (slot->handle != handle || slot->start != start))
        slot++;
    if (slot == probes->installed + MOST_INSTALLED ||
        (slot < end && *slot->shared_info == *shared_info))
        return;
    if (slot < end) {
        remove_breakpoint(debug_of(isolate), slot->breakpoint);
        v8_dispose_global(slot->shared_info);
    } else {
        probes->count++;
    }
    *slot = (struct installed_probe){
        .handle = handle, .start = start, .shared_info = v8_global(isolate, shared_info)};
    set_breakpoint(isolate, slot);
}

void probe_function(v8_handle function, probe_handler *handle)
{
    struct isolate *isolate = v8_current_isolate();
    if (js_is_object(function) && is_function(function) &&
        js_is_true(
            function_script_name(v8_local(isolate, *field_of(*function, layout.function_shared)))))
        probe_install(v8_local(isolate, *field_of(*function, layout.function_shared)), handle);
}

static struct installed_probe *probe_on(v8_object shared_info)
{
    for (size_t i = 0; probes && i < probes->count; i++)
        if (*probes->installed[i].shared_info == shared_info)
            return &probes->installed[i];
    return NULL;
}

bool probe_is_installed(v8_handle shared_info)
{
    return probe_on(*shared_info);
}

void probe_remove(struct probed_call call)
{
    struct installed_probe *installed = probe_on(*shared_info_in(call.frame));
    remove_breakpoint(debug_of(v8_current_isolate()), installed->breakpoint);
    v8_dispose_global(installed->shared_info);
    *installed = probes->installed[--probes->count];
}

static bool is_built_in(const char *script)
{
    return !strncmp(script, "node:", strlen("node:"));
}

static bool is_in_script(const struct probe *probe, const char *script)
{
    return is_built_in(probe->script) ? !strcmp(script, probe->script)
                                      : strstr(script, probe->script) != NULL;
}

#define EACH_PROBE(probe)                                                                          \
    for (const struct probe *const *list = runner_probes; *list; list++)                           \
        for (const struct probe *(probe) = *list; (probe)->script; (probe)++)

bool probes_is_runner_script(const char *script)
{
    EACH_PROBE (probe)
        if (is_in_script(probe, script))
            return true;
    return false;
}

// V8 may put the class before a name, and a bundler puts "$1" after one that is taken.
const char *probe_name_of(v8_handle shared_info, char name[PROBE_NAME_SIZE])
{
    struct isolate *isolate = v8_current_isolate();
    v8_text(isolate, shared_debug_name(isolate, shared_info), name, PROBE_NAME_SIZE);
    char *suffix = strrchr(name, '$'), *dot = strrchr(name, '.');
    if (suffix && suffix[1] && !suffix[1 + strspn(suffix + 1, "0123456789")])
        *suffix = 0;
    return dot ? dot + 1 : name;
}

static void install_if_probed(struct isolate *isolate, v8_handle shared_info)
{
    HANDLE_SCOPE(isolate);
    char whole[PROBE_NAME_SIZE], script[PATH_MAX] = "";
    const char *name = probe_name_of(shared_info, whole);
    EACH_PROBE (probe) {
        if (*name != *probe->function || strcmp(name, probe->function) != 0)
            continue;
        v8_handle source = *script ? NULL : function_script_name(shared_info);
        if (source && is_string(*source))
            v8_text(isolate, source, script, sizeof script);
        if (is_in_script(probe, script))
            probe_install(shared_info, probe->handle);
    }
}

bool probes_are_supported(void)
{
    static const enum node_symbol needed[] = {
        SYMBOL_compile_function, SYMBOL_break_at_function,   SYMBOL_remove_breakpoint,
        SYMBOL_functions_begin,  SYMBOL_functions_next,      SYMBOL_function_script_name,
        SYMBOL_data_property,    SYMBOL_private_name,        SYMBOL_set_private,
        SYMBOL_stack_frame_file, SYMBOL_stack_frame_map_url,
    };
    for (size_t i = 0; i < COUNT_OF(needed); i++)
        if (!node_spans[needed[i]].start)
            return false;
    return true;
}

bool probes_can_work(void)
{
    return on_tape() && probes_are_wanted() && probes_are_supported();
}

static void note_script(struct isolate *isolate, v8_handle script)
{
    HANDLE_SCOPE(isolate);
    char name[PATH_MAX];
    v8_text(isolate, script_name(script), name, sizeof name);
    bool is_probed = false;
    EACH_PROBE (probe)
        is_probed = is_probed || is_in_script(probe, name);
    if (!is_probed || !make_probes())
        return;
    probes->has_runner = true;
    if (!is_built_in(name))
        return;

    // Node's own functions come compiled, from its cache.
    void *iterator[SCRIPT_ITERATOR_WORDS];
    functions_begin(iterator, isolate, *script);
    for (v8_object shared_info; (shared_info = functions_next(iterator));)
        install_if_probed(isolate, v8_local(isolate, shared_info));
}

void probes_note_script(v8_handle script)
{
    if (!probes_can_work())
        return;
    outside_enter();
    note_script(v8_current_isolate(), script);
    outside_leave();
}

// V8 compiles a function as it is first called.
NODE_HOOK(bool, compile_function, struct isolate *isolate, v8_handle shared_info, int flag,
          void *scope, int positions)
{
    bool compiled = real_compile_function(isolate, shared_info, flag, scope, positions);
    bool has_runner = probes && probes->has_runner;
    if (!compiled || !(has_runner || probes_on_compile) || !self.in_program || tape_abandoned)
        return compiled;
    outside_enter();
    if (has_runner)
        install_if_probed(isolate, shared_info);
    if (probes_on_compile)
        probes_on_compile(shared_info);
    outside_leave();
    return true;
}

// V8 removes all breakpoints when the program's last debugger leaves.
NODE_HOOK(void, set_debug_delegate, struct isolate *isolate, void *delegate)
{
    real_set_debug_delegate(isolate, delegate);
    if (delegate || !probes || !on_tape())
        return;
    HANDLE_SCOPE(isolate);
    outside_enter();
    for (size_t i = 0; i < probes->count; i++) {
        remove_breakpoint(debug_of(isolate), probes->installed[i].breakpoint);
        set_breakpoint(isolate, &probes->installed[i]);
    }
    outside_leave();
}

// A debugger that steps makes V8 break at every position in the function. The first is the probe's.
bool probes_note_break(void *frame, v8_handle function)
{
    struct installed_probe *installed = probe_on(*field_of(*function, layout.function_shared));
    if (!installed)
        return false;
    struct probed_call call = {.frame = frame_pointer((struct call_frame){.frame = frame})};
    if (!installed->offset)
        installed->offset = call.frame[BYTECODE_OFFSET_SLOT];
    if (installed->offset != call.frame[BYTECODE_OFFSET_SLOT])
        return false;
    if (on_tape()) {
        HANDLE_SCOPE(v8_current_isolate());
        outside_enter();
        installed->handle(call);
        outside_leave();
    }
    return true;
}

bool probes_own_breakpoint(v8_handle breakpoint)
{
    for (size_t i = 0; probes && i < probes->count; i++)
        if (probes->installed[i].breakpoint == smi_value(*field_of(*breakpoint, BREAKPOINT_ID)))
            return true;
    return false;
}

void probes_end_thread(void)
{
    free(probes);
    probes = NULL;
}
