#include "replayer/jvm/agent/flow/arming.h"

#include "replayer/jvm/agent/flow/frames.h"

#include "recorder/syscalls/threads.h"

#include <search.h>

// The budgets are in hits of one method. The smaller one holds once all methods together have had
// `MANY_HITS`, and the last is for the writes of a resting method.
enum { BUDGET = 4000, SMALL_BUDGET = 400, MANY_HITS = 300000, RESTING_BUDGET = 50000 };

static void *codes;
static struct code *resting;
static uint64_t all_hits;

static int compare_codes(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(jmethodID));
}

struct code *arming_find(jmethodID method)
{
    static struct code *last;
    if (last && last->method == method)
        return last;
    struct code **found = tfind(&method, &codes, compare_codes);
    return last = found ? *found : NULL;
}

void arming_watch_class(JNIEnv *jni, jclass class)
{
    jint count = 0;
    OWNED jmethodID *methods = NULL;
    if (JVMTI(GetClassMethods, class, &count, &methods))
        return;
    objects_note_class(jni, class);
    for (int i = 0; i < count; i++) {
        if (arming_find(methods[i]) || !method_info_of(methods[i])->line_count)
            continue;
        struct code *code = malloc(sizeof *code);
        if (!code)
            abort();
        *code = (struct code){.method = methods[i], .info = method_info_of(methods[i])};
        tsearch(code, &codes, compare_codes);
        hooks_set_breakpoint(code->method, 0);
    }
}

// The JVM has cleared its breakpoints. The list of resting methods may still have it.
void arming_forget(jmethodID method)
{
    struct code *code = arming_find(method);
    if (!code)
        return;
    frames_drop(code);
    code_forget_pool();
    tdelete(code, &codes, compare_codes);
    code->method = NULL;
}

static bool writes_static(const struct instruction *instruction)
{
    return instruction->opcode == JVM_OPC_putstatic && !instruction->is_hidden;
}

static void trace(JNIEnv *jni, struct code *code)
{
    if (!code->instructions)
        code_decode(jni, code);
    for (int i = 1; i < code->count; i++)
        if (code->instructions[i].has_breakpoint)
            hooks_set_breakpoint(code->method, code->instructions[i].index);
    code->state = CODE_TRACED;
}

static void rest(struct code *code)
{
    for (const struct instruction *at = code->instructions; at < code->instructions + code->count;
         at++)
        if (at->has_breakpoint && !writes_static(at))
            hooks_clear_breakpoint(code->method, at->index);
    frames_drop(code);
    code->state = CODE_RESTING;
    code->next_resting = resting;
    resting = code;
}

static void give_up_writes(const struct code *code)
{
    for (int i = 0; i < code->count; i++)
        if (writes_static(&code->instructions[i]))
            hooks_clear_breakpoint(code->method, code->instructions[i].index);
}

void arming_note_hit(JNIEnv *jni, struct code *code, bool is_whole)
{
    if (code->state == CODE_WAITING)
        trace(jni, code);
    if (is_whole)
        return;
    uint32_t budget = ++all_hits < MANY_HITS ? BUDGET : SMALL_BUDGET;
    if (++code->hits == RESTING_BUDGET)
        give_up_writes(code);
    if (code->state == CODE_TRACED && code->hits > budget + (uint32_t)code->count)
        rest(code);
}

void arming_wake(JNIEnv *jni)
{
    static jvmtiFrameInfo frames[MOST_FRAMES];
    if (!resting)
        return;
    for (; resting; resting = resting->next_resting) {
        resting->state = CODE_WAITING;
        resting->hits = 0;
        if (resting->method)
            hooks_set_breakpoint(resting->method, 0);
    }
    for (int number = 1, hidden; number < program_threads; number++) {
        jthread thread = thread_numbered(number);
        for (int i = thread ? frames_of(thread, frames, &hidden) : 0; i--;) {
            struct code *code = arming_find(frames[i].method);
            if (code && code->state == CODE_WAITING)
                trace(jni, code);
        }
    }
}

bool arming_has_gaps(void)
{
    return resting;
}
