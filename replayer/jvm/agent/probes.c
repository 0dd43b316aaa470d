// A *probe* is a breakpoint on a source line, with a condition and expressions to print. An
// expression that only reads is evaluated in place. One that calls a method is evaluated in a copy
// of the process, so that the replay stays unchanged.
#include "recorder/jvm/agent/bytecodes.h"
#include "recorder/jvm/agent/ticks.h"
#include "replayer/jvm/agent/expressions.h"
#include "replayer/jvm/agent/previews/previews.h"

#include <classfile_constants.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <sys/time.h>

enum { LONGEST_CALL_SECONDS = 10, LOCAL_REFERENCES = 256 };

struct line_probe {
    SLIST_ENTRY(line_probe) link;
    char *file, *condition, *expressions;
    int line;
    uint64_t breakpoint;
    bool wants_json;
    bool has_failed; // its condition has, and that has been reported
};

struct probe_binding {
    SLIST_ENTRY(probe_binding) link;
    struct line_probe *probe;
    jvmtiFrameInfo place;
};

// A copy that dies gives 0, which is LOST.
enum outcome { LOST, SKIPS, STOPS, NEEDS_CALL, CONDITION_FAILS };

struct probe_hit {
    const struct line_probe *probe;
    struct evaluation evaluation;
    struct jvm_point point;
};

static SLIST_HEAD(, line_probe) probes;
static SLIST_HEAD(, probe_binding) bindings;

void probes_add(int line, uint64_t breakpoint, bool wants_json, const char *texts)
{
    struct line_probe *probe = malloc(sizeof *probe);
    if (!probe)
        abort();
    *probe = (struct line_probe){.line = line, .breakpoint = breakpoint, .wants_json = wants_json};
    probe->file = strdup(texts);
    probe->condition = strdup(texts += strlen(texts) + 1);
    probe->expressions = strdup(texts + strlen(texts) + 1);
    SLIST_INSERT_HEAD(&probes, probe, link);
    enable_event(JVMTI_EVENT_BREAKPOINT);
}

static bool only_pushes(uint8_t opcode)
{
    return opcode <= JVM_OPC_aload_3 || opcode == JVM_OPC_iinc || opcode == JVM_OPC_getstatic ||
           opcode == JVM_OPC_new;
}

// Gives the size of the tick that starts there, or 0.
static size_t tick_size(jmethodID method, const uint8_t *instruction)
{
    typedef const char *class_of_method(JNIEnv *, jclass, jint constant);
    JNIEnv *jni;
    jclass class;
    if (*instruction != JVM_OPC_invokestatic || !ticks_are_dense() ||
        (*java_vm)->GetEnv(java_vm, (void **)&jni, JNI_VERSION_9) ||
        JVMTI(GetMethodDeclaringClass, method, &class))
        return 0;
    const char *callee = HOTSPOT("JVM_GetCPMethodClassNameUTF", class_of_method)(
        jni, class, (jint)bytecode_number(instruction + 1, 2));
    return strncmp(callee, TICKS_CLASS, strlen(TICKS_CLASS)) ? 0 : 3;
}

// A line has several entries in the table if a `for` or a `finally` is compiled in several parts.
// An entry may also resume a statement after its arguments on other lines. Such an entry starts by
// using those values, and gets no breakpoint.
static bool begins_statement(jmethodID method, size_t start)
{
    jint size = 0;
    OWNED unsigned char *code = NULL;
    size_t before = 0;
    if (JVMTI(GetBytecodes, method, &size, &code))
        return false;
    EACH_INSTRUCTION (at, code, 0, start)
        before = at;
    return only_pushes(code[start + tick_size(method, code + start)]) ||
           code[before] == JVM_OPC_goto || code[before] == JVM_OPC_athrow ||
           (code[before] >= JVM_OPC_ireturn && code[before] <= JVM_OPC_return);
}

static void bind(struct line_probe *probe, jmethodID method)
{
    const struct method_info *info = method_info_of(method);
    for (int at = 0, seen = 0; at < info->line_count; at++) {
        jlocation start = info->lines[at].start_location;
        if (info->lines[at].line_number != probe->line ||
            (seen++ && !begins_statement(method, (size_t)start)))
            continue;
        struct probe_binding *binding = malloc(sizeof *binding);
        if (!binding)
            abort();
        *binding = (struct probe_binding){.probe = probe, .place = {method, start}};
        SLIST_INSERT_HEAD(&bindings, binding, link);
        hooks_set_breakpoint(method, start);
        respond_with(
            (struct message){.type = JVM_RESPONSE_BOUND, .key = key_at(KEY_LINES, method, 0)}, NULL,
            0);
    }
}

// A probe on a line with no code is not moved to the next, since the classes of a file load one by
// one.
void probes_bind_class(jclass class)
{
    char *path = SLIST_EMPTY(&probes) ? NULL : source_path(class);
    struct line_probe *probe;
    SLIST_FOREACH(probe, &probes, link)
    {
        jint count = 0;
        OWNED jmethodID *methods = NULL;
        if (is_same_source(path, probe->file))
            JVMTI(GetClassMethods, class, &count, &methods);
        for (int i = 0; i < count; i++)
            bind(probe, methods[i]);
    }
    free(path);
}

void probes_unbind(jmethodID method)
{
    for (struct probe_binding **link = &SLIST_FIRST(&bindings), *binding; (binding = *link);) {
        if (binding->place.method == method) {
            *link = SLIST_NEXT(binding, link);
            free(binding);
        } else {
            link = &SLIST_NEXT(binding, link);
        }
    }
}

void probes_bind_method(jmethodID method)
{
    probes_unbind(method);
    struct line_probe *probe;
    SLIST_FOREACH(probe, &probes, link)
    {
        if (is_same_source(method_info_of(method)->source, probe->file))
            bind(probe, method);
    }
}

void probes_report_source(jclass class)
{
    jint count = 0, *numbers = NULL;
    size_t total = 0;
    OWNED jmethodID *methods = NULL;
    JVMTI(GetClassMethods, class, &count, &methods);
    for (int i = 0; i < count; i++) {
        jint entries = 0;
        OWNED jvmtiLineNumberEntry *lines = NULL;
        JVMTI(GetLineNumberTable, methods[i], &entries, &lines);
        numbers = realloc(numbers, (total + (size_t)entries + 1) * sizeof *numbers);
        if (!numbers)
            abort();
        while (entries--)
            numbers[total++] = lines[entries].line_number;
    }
    if (total)
        report_texts((struct message){.type = JVM_RESPONSE_SOURCE, .line_count = total}, numbers,
                     total * sizeof *numbers, (char *[]){source_path(class), NULL});
    free(numbers);
}

// The first of `texts` is filled with the file. If `count` is 0, the second says what went wrong.
static void report_printed(const struct probe_hit *hit, size_t count, char **texts)
{
    *texts = strdup(method_info_of(hit->evaluation.frame.method)->source);
    report_texts((struct message){.type = JVM_RESPONSE_PRINTED,
                                  .printed = {.values = count, .entries_before = writes_so_far}},
                 &hit->point, sizeof hit->point, texts);
}

// If a condition fails to evaluate, a breakpoint stops, and a probe that prints passes on.
static enum outcome report_failure(const struct line_probe *probe, const char *reason)
{
    struct message response = {
        .type = RESPONSE_CONDITION_FAILED,
        .condition = {.breakpoint = probe->breakpoint, .stops = !*probe->expressions}};
    if (!probe->has_failed)
        respond_with(response, reason, strlen(reason));
    return CONDITION_FAILS;
}

static enum outcome try_probe(const struct probe_hit *hit, bool may_call)
{
    struct evaluation evaluation = hit->evaluation;
    struct typed values[MOST_PRINTED];
    size_t count = 0;
    evaluation.may_call = may_call;
    evaluation.compares_text = true;
    evaluation.at = hit->probe->condition;
    if (*evaluation.at && !evaluation_truth(&evaluation, evaluate_whole(&evaluation)) &&
        !*evaluation.error)
        return SKIPS;
    if (*evaluation.error)
        return evaluation.needs_call ? NEEDS_CALL : report_failure(hit->probe, evaluation.error);
    evaluation.compares_text = false;
    for (evaluation.at = hit->probe->expressions; *evaluation.at && count < MOST_PRINTED;)
        values[count++] = evaluate_next(&evaluation);
    if (evaluation.needs_call || !count)
        return evaluation.needs_call ? NEEDS_CALL : STOPS;
    if (*evaluation.at)
        evaluation_fail(&evaluation, "at most %d values are printed at once", MOST_PRINTED);
    char *texts[2 * MOST_PRINTED + 2] = {NULL, *evaluation.error ? strdup(evaluation.error) : NULL};
    count = *evaluation.error ? 0 : count;
    for (size_t i = 0; i < count; i++) {
        texts[i + 1] = preview_value(evaluation.jni, values[i].type, values[i].value, DETAIL_FULL);
        if (hit->probe->wants_json)
            texts[count + i + 1] =
                preview_value(evaluation.jni, values[i].type, values[i].value, DETAIL_JSON);
    }
    report_printed(hit, count, texts);
    return SKIPS;
}

static int try_in_copy(void *hit)
{
    kernel_call(SYS_setitimer, ITIMER_REAL,
                &(struct itimerval){.it_value.tv_sec = LONGEST_CALL_SECONDS});
    self.in_program = false;
    return (int)try_probe(hit, true);
}

bool probes_run(JNIEnv *jni, jthread thread, jvmtiFrameInfo place, struct jvm_point point)
{
    bool any = false;
    const struct probe_binding *binding;
    SLIST_FOREACH(binding, &bindings, link)
    {
        if (binding->place.method != place.method || binding->place.location != place.location)
            continue;
        struct probe_hit hit = {.probe = binding->probe,
                                .evaluation = {.jni = jni, .thread = thread, .frame = place},
                                .point = point};
        JNI(PushLocalFrame, LOCAL_REFERENCES);
        enum outcome outcome = try_probe(&hit, false);
        if (outcome == NEEDS_CALL)
            outcome = (enum outcome)ask_copy(try_in_copy, &hit);
        JNI(PopLocalFrame, NULL);
        binding->probe->has_failed |= outcome == CONDITION_FAILS;
        if (outcome == CONDITION_FAILS)
            any |= !*binding->probe->expressions;
        else if (outcome == LOST && *binding->probe->expressions)
            report_printed(&hit, 0, (char *[]){NULL, strdup("a call never came back"), NULL});
        else
            any |= outcome != SKIPS;
    }
    return any;
}
