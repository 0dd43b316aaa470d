// Tells where a frame is, and the keys at which a step from there may end.
#include "replayer/jvm/agent/first_versions.h"

#include <classfile_constants.h>

enum { STEP_FRAMES = 32 };

// Gives the bytecode at which the frame goes on after its call, or 0 if it is not in a call.
static jlocation return_index(jvmtiFrameInfo frame)
{
    jint size = 0;
    OWNED unsigned char *code = NULL;
    if (JVMTI(GetBytecodes, frame.method, &size, &code) || frame.location < 0)
        return 0;
    unsigned char opcode = code[frame.location];
    if (opcode < JVM_OPC_invokevirtual || opcode > JVM_OPC_invokedynamic)
        return 0;
    return frame.location + (opcode < JVM_OPC_invokeinterface ? 3 : 5);
}

void steps_report(const struct jvm_query *query)
{
    static jvmtiFrameInfo all[MOST_FRAMES];
    uint64_t keys[2 * STEP_FRAMES];
    size_t count = 0;
    int hidden = 0;
    jthread thread = query->object ? object_with_id(query->object) : thread_numbered(query->thread);
    int depth = (thread ? frames_of(thread, all, &hidden) : 0) - query->frame;
    const jvmtiFrameInfo *frames = depth > 0 ? all + query->frame : all;
    struct jvm_hit here = {0};
    if (depth > 0) {
        here = hits_describe_place(thread, frames->method, frames->location);
        here.point.key = key_at(KEY_BYTECODE, frames->method, frames->location);
        here.has_moved = first_version_of(frames->method) != NULL;
        here.depth -= hidden + query->frame;
    }
    here.thread = query->thread ? query->thread : present_thread;
    report_texts((struct message){.type = JVM_RESPONSE_HIT}, &here, sizeof here, (char *[]){NULL});
    for (int i = 0; i < depth && i < STEP_FRAMES; i++) {
        keys[count++] = key_at(KEY_LINES, frames[i].method, 0);
        if (i && return_index(frames[i]))
            keys[count++] = key_at(KEY_BYTECODE, frames[i].method, return_index(frames[i]));
    }
    respond(JVM_RESPONSE_KEYS, keys, count * sizeof *keys);
}
