// A print statement on a line. It only reads variables and fields, so it leaves no mark.
#include "replayer/jvm/debugger.h"

#include <classfile_constants.h>
#include <stdlib.h>

enum { MOST_PATHS = 16 };

struct typed {
    char type; // or 0 if there is no such value
    jvalue value;
};

bool printing;

static char *file, *condition, *expression;
static int line;

// A line with no code is not moved, since the classes of a file are loaded one by one.
void print_in_class(JNIEnv *jni, jclass class)
{
    jint count = 0;
    OWNED jmethodID *methods = NULL;
    if (JVMTI(GetClassMethods, class, &count, &methods) || !count)
        return;
    char *path = source_path(jni, *methods);
    bool is_there = is_same_source(path, file);
    free(path);
    for (int i = 0; is_there && i < count; i++) {
        jint entries = 0;
        OWNED jvmtiLineNumberEntry *lines = NULL;
        JVMTI(GetLineNumberTable, methods[i], &entries, &lines);
        int at = 0;
        while (at < entries && lines[at].line_number != line)
            at++;
        if (at < entries && !JVMTI(SetBreakpoint, methods[i], lines[at].start_location))
            report((enum report)JVM_REPORT_BOUND, 0, 0, NULL, 0);
    }
}

void print_at(JNIEnv *jni, int number, const char *texts)
{
    jint count = 0;
    OWNED jclass *classes = NULL;
    printing = true;
    line = number;
    file = strdup(texts);
    condition = strdup(texts += strlen(texts) + 1);
    expression = strdup(texts + strlen(texts) + 1);
    enable(JVMTI_EVENT_CLASS_PREPARE);
    enable(JVMTI_EVENT_BREAKPOINT);
    JVMTI(GetLoadedClasses, &count, &classes);
    for (int i = 0; i < count; i++)
        print_in_class(jni, classes[i]);
}

static struct typed field_of(JNIEnv *jni, jclass class, jobject object, const char *name)
{
    struct typed found = {0};
    jfieldID field = NULL;
    jint flags = 0;
    while (class && !(field = own_field(class, name, &found.type)))
        class = JNI(GetSuperclass, class);
    if (!field || JVMTI(GetFieldModifiers, class, field, &flags) ||
        !(object || (flags & JVM_ACC_STATIC)))
        return (struct typed){0};
    found.value = read_field(jni, class, flags & JVM_ACC_STATIC ? NULL : object, field, found.type);
    return found;
}

static struct typed variable(JNIEnv *jni, jthread thread, jvmtiFrameInfo frame, const char *name)
{
    jint count = 0;
    jclass class = NULL;
    struct typed found = {0};
    OWNED jvmtiLocalVariableEntry *locals = NULL;
    JVMTI(GetLocalVariableTable, frame.method, &count, &locals);
    for (const jvmtiLocalVariableEntry *local = locals; count--; local++) {
        if (!strcmp(local->name, name) && is_in_scope(local, frame.location) &&
            read_local(thread, 0, local->slot, *local->signature, &found.value))
            found.type = *local->signature;
        release(local->name);
        release(local->signature);
        release(local->generic_signature);
    }
    if (found.type)
        return found;
    JVMTI(GetLocalInstance, thread, 0, &found.value.l);
    JVMTI(GetMethodDeclaringClass, frame.method, &class);
    return field_of(jni, class, found.value.l, name);
}

static struct typed member(JNIEnv *jni, struct typed owner, const char *name)
{
    if ((owner.type != 'L' && owner.type != '[') || !owner.value.l)
        return (struct typed){0};
    if (owner.type == '[' && !strcmp(name, "length"))
        return (struct typed){'I', {.i = JNI(GetArrayLength, owner.value.l)}};
    return field_of(jni, JNI(GetObjectClass, owner.value.l), owner.value.l, name);
}

// Gives a preview, or NULL.
static char *follow(JNIEnv *jni, jthread thread, jvmtiFrameInfo frame, const char *path,
                    size_t size)
{
    char *copy = strndup(path, size), *rest;
    const char *name = strtok_r(copy, ". ", &rest);
    struct typed found = name ? variable(jni, thread, frame, name) : (struct typed){0};
    while (found.type && (name = strtok_r(NULL, ". ", &rest)))
        found = member(jni, found, name);
    free(copy);
    return found.type ? preview(jni, found.type, found.value) : NULL;
}

// Numbers are compared as such, and all else by its preview.
static bool holds(const char *value, const char *comparison)
{
    size_t operator_size = strspn(comparison, "=!<>");
    const char *literal = comparison + operator_size + strspn(comparison + operator_size, " ");
    if (!operator_size)
        return !strcmp(value, "true");
    char *ends[2];
    long double left = strtold(value, &ends[0]), right = strtold(literal, &ends[1]);
    int order = *ends[0] || *ends[1] ? strcmp(value, literal) : (left > right) - (left < right);
    if (*comparison == '!')
        return order != 0;
    return memchr(comparison, order < 0 ? '<' : order > 0 ? '>' : '=', operator_size);
}

void print_here(JNIEnv *jni, jthread thread, jmethodID method, jlocation index)
{
    jvmtiFrameInfo frame = {method, index};
    struct jvm_point point = count_sighting(key_at(jni, KEY_BYTECODE, method, index));
    char *texts[MOST_PATHS + 2] = {source_path(jni, method)};
    size_t size = strcspn(condition, "=!<>"), count = 1;
    const char *path = condition;
    char *tested = *condition ? follow(jni, thread, frame, condition, size) : strdup("true");
    bool found = tested, passes = !tested || holds(tested, condition + size);
    free(tested);
    if (!passes) {
        free(*texts);
        return;
    }
    for (const char *rest = expression; found && *rest && count <= MOST_PATHS;) {
        size = strcspn(path = rest, ",");
        found = (texts[count] = follow(jni, thread, frame, path, size));
        count += found;
        rest += size + (rest[size] != 0);
    }
    while (!found && count > 1) {
        free(texts[--count]);
        texts[count] = NULL;
    }
    if (!found)
        texts[1] = strndup(path + strspn(path, " "), size - strspn(path, " "));
    report_texts(JVM_REPORT_PRINTED, found ? count - 1 : 0, 0, &point, sizeof point, texts);
}
