#include "replayer/node/agent/built_ins.h"

#include "recorder/node/agent/frames.h"

enum { MOST_SCRIPTS = 1024 };

NODE_FUNCTION(void, scripts_begin, void *, struct isolate *);
NODE_FUNCTION(v8_object, scripts_next, void *);
NODE_FUNCTION(void, functions_begin, void *, struct isolate *, v8_object);
NODE_FUNCTION(v8_object, functions_next, void *);

bool built_ins_can_be_listed(void)
{
    return scripts_begin && scripts_next;
}

// Setting a probe may move the list of scripts, so they are all taken from it first. A Worker
// has a second copy of some, whose probes must replace those of the snapshot's.
void built_ins_each_script(void (*visit)(v8_handle script))
{
    struct isolate *isolate = v8_current_isolate();
    HANDLE_SCOPE(isolate);
    void *iterator[SCRIPT_ITERATOR_WORDS];
    v8_handle scripts[MOST_SCRIPTS];
    size_t count = 0;
    scripts_begin(iterator, isolate);
    for (v8_object each = scripts_next(iterator); each && count < MOST_SCRIPTS;
         each = scripts_next(iterator))
        scripts[count++] = v8_local(isolate, each);
    for (size_t i = 0; i < count; i++)
        visit(scripts[i]);
}

void built_ins_each_function(v8_handle script,
                             void (*visit)(v8_handle shared_info, const void *context),
                             const void *context)
{
    struct isolate *isolate = v8_current_isolate();
    HANDLE_SCOPE(isolate);
    void *iterator[SCRIPT_ITERATOR_WORDS];
    functions_begin(iterator, isolate, *script);
    for (v8_object each = functions_next(iterator); each; each = functions_next(iterator))
        visit(v8_local(isolate, each), context);
}
