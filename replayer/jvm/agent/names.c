// Gives ids and names to classes, methods, fields and threads. The ids are the same in every
// replay.
#include "recorder/jvm/agent/references.h"
#include "replayer/jvm/agent/first_versions.h"

#include <classfile_constants.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>

uint64_t class_id(jclass class)
{
    OWNED char *signature = NULL;
    return class && !JVMTI(GetClassSignature, class, &signature, NULL) ? id_of_text(signature, 0)
                                                                       : 0;
}

uint64_t method_id(jmethodID method)
{
    OWNED char *name = NULL, *signature = NULL;
    return JVMTI(GetMethodName, method, &name, &signature, NULL) ? 0
                                                                 : id_of_method(name, signature);
}

// The upper half of a field's id is that of its class's id.
uint64_t field_id(jclass class, jfieldID field)
{
    OWNED char *name = NULL;
    return JVMTI(GetFieldName, class, field, &name, NULL, NULL)
               ? 0
               : class_id(class) >> 32 << 32 | (uint32_t)id_of_text(name, 0);
}

static int compare_methods(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(jmethodID));
}

// These are cached, since asking JVMTI at each hit would cost more than the hit does.
static void *known_methods;

static void read_lines(struct method_info *info)
{
    JVMTI(GetLineNumberTable, info->method, &info->line_count, &info->lines);
    first_line_correct(info);
}

void method_info_refresh(jmethodID method)
{
    struct method_info **found = tfind(&method, &known_methods, compare_methods);
    if (!found)
        return;
    struct method_info *info = *found;
    release(info->lines);
    info->lines = NULL;
    info->line_count = 0;
    read_lines(info);
}

const struct method_info *method_info_of(jmethodID method)
{
    struct method_info **found = tfind(&method, &known_methods, compare_methods), *info;
    if (found)
        return *found;
    jclass class = NULL;
    jobject loader = NULL;
    info = malloc(sizeof *info);
    if (!info)
        abort();
    JVMTI(GetMethodDeclaringClass, method, &class);
    if (class)
        JVMTI(GetClassLoader, class, &loader);
    *info = (struct method_info){.method = method,
                                 .key = make_key(KEY_NONE, class_id(class), method_id(method), 0),
                                 .class_id = class_id(class),
                                 .class = class_name(class),
                                 .name = "?",
                                 .signature = "()V",
                                 .source = source_path(class),
                                 .is_boot = !loader};
    JVMTI(GetMethodName, method, &info->name, &info->signature, NULL);
    read_lines(info);
    tsearch(info, &known_methods, compare_methods);
    return info;
}

uint64_t key_at(enum key_kind kind, jmethodID method, jlocation index)
{
    if (kind == KEY_BYTECODE)
        index = first_version_to_key(method, index);
    return key_beside(method_info_of(method)->key, kind, index);
}

char *function_name(jmethodID method)
{
    return format("%s.%s", method_info_of(method)->class, method_info_of(method)->name);
}

bool is_for_coverage(const char *name)
{
    return strstr(name, "$jacoco") || strstr(name, "org.jacoco.agent.rt.");
}

char *thread_name(jthread thread)
{
    jvmtiThreadInfo info = {0};
    char *name = strdup(thread && !JVMTI(GetThreadInfo, thread, &info) ? info.name : "");
    release(info.name);
    return name;
}

int64_t tid_of(jthread thread)
{
    static jfieldID field;
    JNIEnv *jni;
    (*java_vm)->GetEnv(java_vm, (void **)&jni, JNI_VERSION_9);
    for (jclass class = field ? NULL : JNI(GetObjectClass, thread); class;
         class = JNI(GetSuperclass, class))
        if (class_id(class) == id_of_text("Ljava/lang/Thread;", 0))
            field = own_field(class, "tid", &(char){0});
    return JNI(GetLongField, thread, field);
}

int line_at(jmethodID method, jlocation index, bool *begins)
{
    const struct method_info *info = method_info_of(method);
    jvmtiLineNumberEntry best = {-1, 0};
    for (const jvmtiLineNumberEntry *line = info->lines; line < info->lines + info->line_count;
         line++)
        if (line->start_location <= index && line->start_location > best.start_location)
            best = *line;
    if (begins)
        *begins = best.start_location == index;
    // An agent may have put code of its own before the first line.
    return best.start_location < 0 && index >= 0 && info->line_count ? info->lines->line_number
                                                                     : best.line_number;
}

// The interpreter has moved on to the next instruction by the time that it waits for a monitor.
static void step_back_to_monitor(jthread thread, jvmtiFrameInfo *frame)
{
    jint state = 0, size = 0;
    OWNED unsigned char *code = NULL;
    JVMTI(GetThreadState, thread, &state);
    if ((state & JVMTI_THREAD_STATE_BLOCKED_ON_MONITOR_ENTER) && frame->location > 0 &&
        !JVMTI(GetBytecodes, frame->method, &size, &code) &&
        code[frame->location] != JVM_OPC_monitorenter &&
        code[frame->location - 1] == JVM_OPC_monitorenter)
        frame->location--;
}

bool is_of_ticks(jmethodID method)
{
    uint64_t class = method_info_of(method)->class_id;
    return class == id_of_text("L" TICKS_CLASS ";", 0) ||
           class == id_of_text("L" JDK_TICKS_CLASS ";", 0) ||
           class == id_of_text("L" LOOKS_CLASS ";", 0);
}

// A frame that is in a tick's detour is shown at the bytecode where its loop goes on.
int frames_of(jthread thread, jvmtiFrameInfo frames[MOST_FRAMES], int *hidden)
{
    jint count = 0, size = 0;
    JVMTI(GetStackTrace, thread, 0, MOST_FRAMES, frames, &count);
    for (*hidden = 0; *hidden < count && is_of_ticks(frames[*hidden].method);)
        ++*hidden;
    memmove(frames, frames + *hidden, (size_t)(count -= *hidden) * sizeof *frames);
    OWNED unsigned char *code = NULL;
    if (*hidden && count && !tape_has_rules(RULES_WITH_INLINE_TICKS) &&
        !JVMTI(GetBytecodes, frames->method, &size, &code) && frames->location &&
        frames->location + 6 <= size)
        frames->location +=
            3 + (int16_t)(code[frames->location + 4] << 8 | code[frames->location + 5]);
    if (count && !*hidden)
        step_back_to_monitor(thread, frames);
    return count;
}

void report_texts(struct message response, const void *head, size_t size, char **texts)
{
    // A step reports tens of thousands of hits, and open_memstream() would clear 8 KB for each.
    size_t total = size;
    for (char **text = texts; *text; text++)
        total += strlen(*text) + 1;
    char *bytes = malloc(total + 1);
    if (!bytes)
        abort();
    char *end = size ? mempcpy(bytes, head, size) : bytes;
    for (; *texts; free(*texts++))
        end = stpcpy(end, *texts) + 1;
    respond_with(response, bytes, total);
    free(bytes);
}
