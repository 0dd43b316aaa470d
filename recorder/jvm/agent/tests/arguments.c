// JVMTI stops all threads to read a variable, which takes longer than a small test does. So it is
// asked only at a method's first call. If the interpreter's frame has the same objects then, later
// calls are read from there.
#include "recorder/jvm/agent/tests/arguments.h"

enum { MOST_HOTSPOT_FRAMES = 8, LARGEST_FRAME = 1 << 16 };
enum { CALLER, RETURN_ADDRESS, LAST_LOCAL }; // the words at a frame pointer

struct argument_reader arguments_prepare(jmethodID method, const char *parameters)
{
    struct argument_reader reader = {0};
    for (const char *at = parameters; (at = strchr(at, ';')); at++)
        reader.count += reader.count < MOST_HOOK_ARGUMENTS;
    JVMTI(GetMaxLocals, method, &reader.local_count);
    return reader;
}

// HotSpot is built with frame pointers. Gives NULL if they lead nowhere.
static void *const *interpreter_frame(void *const *frame)
{
    for (int i = 0; i < MOST_HOTSPOT_FRAMES; i++) {
        void *const *caller = frame[CALLER];
        if ((uintptr_t)caller - (uintptr_t)frame > LARGEST_FRAME)
            return NULL;
        if (!is_in_hotspot(frame[RETURN_ADDRESS]))
            return caller;
        frame = caller;
    }
    return NULL;
}

bool arguments_read(JNIEnv *jni, struct argument_reader *reader, void *const *callback,
                    struct hook_call *call)
{
    void *const *frame = reader->layout == FRAME_UNKNOWN ? NULL : interpreter_frame(callback);
    bool agrees = frame;
    for (int slot = 0; slot <= reader->count; slot++) {
        jobject *value = slot ? &call->arguments[slot - 1] : &call->receiver;

        // The address of a variable serves as a reference, since the collector keeps it up to date.
        jobject local =
            frame ? (jobject)(frame + LAST_LOCAL + reader->local_count - 1 - slot) : NULL;
        if (frame && reader->layout == FRAME_KNOWN)
            *value = JNI(NewLocalRef, local);
        else if (JVMTI(GetLocalObject, NULL, 0, slot, value))
            return false;
        else
            agrees = agrees && JNI(IsSameObject, *value, local);
    }
    reader->layout = agrees ? FRAME_KNOWN : FRAME_UNKNOWN;
    return true;
}
