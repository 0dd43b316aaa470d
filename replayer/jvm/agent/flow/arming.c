#include "replayer/jvm/agent/flow/arming.h"

#include "replayer/jvm/agent/flow/frames.h"
#include "replayer/jvm/agent/flow/patches.h"

#include "recorder/syscalls/threads.h"

#include <search.h>

// A method's budget is in hits of its breakpoints, and falls as the flow grows. The second number
// is for the writes of a resting method.
static const struct budget {
    uint32_t operations; // it holds until this many have been logged under budgets
    uint32_t hits, writes;
} budgets[] = {
    {.operations = 100000, .hits = 4000, .writes = 50000},
    {.operations = 400000, .hits = 400, .writes = 20000},
    {.operations = 1200000, .hits = 100, .writes = 2000},
    {.operations = 2000000, .hits = 0, .writes = 100},
    {.operations = UINT32_MAX, .hits = 0, .writes = 0},
};

static void *codes;
static struct code *resting;
static uint32_t spent, last_count; // operations under a budget, and all at the last hit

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

static bool writes_static(const struct instruction *instruction)
{
    return instruction->opcode == JVM_OPC_putstatic && !instruction->is_hidden;
}

static bool wants_breakpoint(const struct code *code, const struct instruction *at)
{
    if (code->state == CODE_TRACED)
        return at->has_breakpoint;
    return code->state == CODE_RESTING && writes_static(at);
}

static void set_state(struct code *code, enum code_state state)
{
    int *indexes = calloc((size_t)code->count + 1, sizeof *indexes);
    if (!indexes)
        abort();
    int count = state == CODE_WAITING;
    code->state = state;
    for (int i = 0; i < code->count; i++)
        if (wants_breakpoint(code, &code->instructions[i]))
            indexes[count++] = code->instructions[i].index;
    patches_set(code->patches, indexes, count);
    free(indexes);
}

void arming_watch_class(JNIEnv *jni, jclass class)
{
    jint count = 0;
    OWNED jmethodID *methods = NULL;
    if (JVMTI(GetClassMethods, class, &count, &methods))
        return;
    objects_note_class(jni, class);
    struct patched_class *patched = NULL;
    for (int i = 0; i < count; i++) {
        if (arming_find(methods[i]) || !method_info_of(methods[i])->line_count)
            continue;
        patched = patched ?: patches_open_class(jni, class, methods[i]);
        struct code *code = malloc(sizeof *code);
        if (!code)
            abort();
        *code = (struct code){.method = methods[i],
                              .info = method_info_of(methods[i]),
                              .patches = patches_open(patched, methods[i])};
        tsearch(code, &codes, compare_codes);
        set_state(code, CODE_WAITING);
    }
}

// The list of resting methods may still have it.
void arming_forget(jmethodID method)
{
    struct code *code = arming_find(method);
    if (!code)
        return;
    set_state(code, CODE_FREE);
    frames_drop(code);
    code_forget_pool();
    tdelete(code, &codes, compare_codes);
    code->method = NULL;
}

static void trace(JNIEnv *jni, struct code *code)
{
    if (!code->instructions)
        code_decode(jni, code);
    set_state(code, CODE_TRACED);
}

static void rest(struct code *code)
{
    set_state(code, CODE_RESTING);
    frames_drop(code);
    code->hits = 0;
    code->next_resting = resting;
    resting = code;
}

// Any method may get through its code once, as a class's initialiser has to.
void arming_note_hit(JNIEnv *jni, struct code *code, bool is_whole)
{
    if (code->state == CODE_WAITING)
        trace(jni, code);
    patches_favour(code->patches);
    spent += is_whole ? 0 : flow_log_count() - last_count;
    last_count = flow_log_count();
    if (is_whole)
        return;
    const struct budget *budget = budgets;
    while (spent >= budget->operations)
        budget++;
    code->hits++;
    if (code->state == CODE_RESTING && code->hits > budget->writes)
        set_state(code, CODE_FREE);
    else if (code->state == CODE_TRACED &&
             (!budget->hits || code->hits > budget->hits + (uint32_t)code->count))
        rest(code);
}

void arming_wake(JNIEnv *jni)
{
    static jvmtiFrameInfo frames[MOST_FRAMES];
    if (!resting)
        return;
    for (; resting; resting = resting->next_resting) {
        if (!resting->method)
            continue;
        patches_decompile(resting->patches);
        resting->hits = 0;
        set_state(resting, CODE_WAITING);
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
