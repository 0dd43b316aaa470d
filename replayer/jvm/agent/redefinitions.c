// Keeps the debugger right when a Java agent redefines a class.
//
// A method keeps its id and gets new code, with other lines at other bytecodes. A call that was
// under way goes on in the old code, which is then an *obsolete* method with an id of its own. Both
// have the same keys (see first_versions.h).
#include "recorder/jvm/agent/java_agents/java_agents.h"
#include "replayer/jvm/agent/first_versions.h"
#include "replayer/jvm/agent/previews/mocks.h"
#include "replayer/jvm/agent/watched_keys.h"

static bool has_redefined;

// No list of a class's methods has the obsolete ones, so they are found on the stacks.
void redefinitions_visit_obsolete(void (*visit)(jmethodID method))
{
    jint count = 0;
    OWNED jvmtiStackInfo *stacks = NULL;
    if (!has_redefined || JVMTI(GetAllStackTraces, MOST_FRAMES, &stacks, &count))
        return;
    for (const jvmtiStackInfo *stack = stacks; stack < stacks + count; stack++) {
        for (int i = 0; i < stack->frame_count; i++) {
            jboolean is_obsolete = false;
            JVMTI(IsMethodObsolete, stack->frame_buffer[i].method, &is_obsolete);
            if (is_obsolete)
                visit(stack->frame_buffer[i].method);
        }
    }
}

void jvm_redefining_class(jclass class)
{
    jint count = 0;
    OWNED jmethodID *methods = NULL;
    if (image->thread == NOT_DEBUGGED)
        return;
    mocks_note_class(class);
    JVMTI(GetClassMethods, class, &count, &methods);
    for (int i = 0; i < count; i++) {
        first_version_keep(methods[i]);
        flow_forget_method(methods[i]);
    }
}

void jvm_class_redefined(jclass class)
{
    jint count = 0;
    OWNED jmethodID *methods = NULL;
    if (image->thread == NOT_DEBUGGED)
        return;
    has_redefined = true;
    JVMTI(GetClassMethods, class, &count, &methods);
    for (int i = 0; i < count; i++) {
        method_info_refresh(methods[i]);
        probes_unbind(methods[i]);
    }
    watched_keys_bind_again(class);
    origins_set_breakpoints();
}
