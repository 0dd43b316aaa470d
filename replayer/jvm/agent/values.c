// Describes values for a debugger's view of variables. An object gets an id, by which its fields
// can be listed.
#include "replayer/jvm/agent/expressions.h"

#include <classfile_constants.h>
#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_STRING = 1 << 16, FIELDS_IN_SUMMARY = 4 };

typedef void field_visitor(JNIEnv *jni, const char *name, char type, jvalue value, void *context);

static void visit_fields(JNIEnv *jni, jclass class, jobject object, field_visitor *visit,
                         void *context)
{
    for (; class; class = object ? JNI(GetSuperclass, class) : NULL) {
        jint count = 0, flags = 0;
        OWNED jfieldID *fields = NULL;
        JVMTI(GetClassFields, class, &count, &fields);
        for (int i = 0; i < count; i++) {
            OWNED char *name = NULL, *type = NULL;
            if (!JVMTI(GetFieldName, class, fields[i], &name, &type, NULL) &&
                !JVMTI(GetFieldModifiers, class, fields[i], &flags) &&
                !(flags & JVM_ACC_STATIC) == !!object)
                visit(jni, name, *type, read_field(jni, class, object, fields[i], *type), context);
        }
    }
}

struct summary {
    char *text;
    int fields;
};

static void add_to_summary(JNIEnv *jni, const char *name, char type, jvalue value, void *context)
{
    struct summary *summary = context;
    if (summary->fields++ > FIELDS_IN_SUMMARY)
        return;
    char *before = summary->text, *shown = preview(jni, type, value);
    summary->text =
        summary->fields > FIELDS_IN_SUMMARY
            ? format("%s, …", before)
            : format("%s%s%s: %s", before, summary->fields > 1 ? ", " : " {", name, shown);
    free(before);
    free(shown);
}

static char *summary_of(JNIEnv *jni, jobject object)
{
    struct summary summary = {.text = preview(jni, 'L', (jvalue){.l = object})};
    if (!strchr(summary.text, ':')) // a preview with a message or a name is enough
        visit_fields(jni, JNI(GetObjectClass, object), object, add_to_summary, &summary);
    char *text = format("%s%s", summary.text, summary.fields ? "}" : "");
    free(summary.text);
    return text;
}

// A string and a box are plain values here, and a string's text has no quotes.
static void report_value(JNIEnv *jni, const char *name, char type, jvalue value, void *unused)
{
    (void)unused;
    struct typed plain = operators_unbox(jni, (struct typed){.type = type, .value = value});
    jobject object = is_reference(plain.type) ? value.l : NULL;
    bool opens = object && !is_string(jni, object);
    struct message response = {.type = JVM_RESPONSE_VALUE};
    if (opens)
        response.value.object = object_id(jni, object);
    if (opens && element_type(jni, object))
        response.value.length = (uint64_t)JNI(GetArrayLength, object);
    report_texts(response, NULL, 0,
                 (char *[]){strdup(name),
                            object                     ? class_name(JNI(GetObjectClass, object))
                            : is_reference(plain.type) ? strdup("null")
                                                       : name_of_type((char[]){plain.type, 0}),
                            opens    ? summary_of(jni, object)
                            : object ? string_text(jni, object, LONGEST_STRING)
                                     : preview(jni, plain.type, plain.value),
                            NULL});
}

// Without `javac -g` only the arguments can be found, and they have no names.
static void report_arguments(const struct evaluation *frame)
{
    jint flags = 0;
    jvalue value;
    JVMTI(GetMethodModifiers, frame->frame.method, &flags);
    int slot = !(flags & JVM_ACC_STATIC), number = 0;
    if (slot && read_local(frame->thread, frame->depth, 0, 'L', &value))
        report_value(frame->jni, "this", 'L', value, NULL);
    for (const char *type = method_info_of(frame->frame.method)->signature + 1; *type != ')';
         slot += *type == 'J' || *type == 'D' ? 2 : 1, type = next_type(type)) {
        char name[16];
        snprintf(name, sizeof name, "arg%d", number++);
        if (read_local(frame->thread, frame->depth, slot, *type, &value))
            report_value(frame->jni, name, *type, value, NULL);
    }
}

static void report_locals(const struct evaluation *frame)
{
    jint count = 0;
    OWNED jvmtiLocalVariableEntry *locals = NULL;
    if (JVMTI(GetLocalVariableTable, frame->frame.method, &count, &locals))
        report_arguments(frame);
    for (const jvmtiLocalVariableEntry *local = locals; count--; local++) {
        jvalue value;
        if (is_in_scope(local, frame->frame.location) &&
            read_local(frame->thread, frame->depth, local->slot, *local->signature, &value))
            report_value(frame->jni, local->name, *local->signature, value, NULL);
    }
}

static void report_members(JNIEnv *jni, jobject object, const struct jvm_query *query)
{
    char type = element_type(jni, object), name[16];
    if (!type)
        visit_fields(jni, JNI(GetObjectClass, object), object, report_value, NULL);
    for (int at = query->first;
         type && at >= 0 && at - query->first < query->count && at < JNI(GetArrayLength, object);
         at++) {
        snprintf(name, sizeof name, "%d", at);
        report_value(jni, name, type, read_element(jni, object, at, type), NULL);
    }
}

// For a frame, `first` chooses the static fields of its class.
void values_report(JNIEnv *jni, const struct jvm_query *query)
{
    jobject object = query->object ? object_with_id(query->object) : NULL;
    struct evaluation frame =
        query->object ? (struct evaluation){0} : members_evaluation_of(jni, query);
    jclass class = NULL;
    if (object)
        report_members(jni, object, query);
    else if (!frame.frame.method)
        report_texts((struct message){.type = JVM_RESPONSE_FAULT}, NULL, 0,
                     (char *[]){strdup("that value belongs to an earlier pause"), NULL});
    else if (!query->first)
        report_locals(&frame);
    else if (!JVMTI(GetMethodDeclaringClass, frame.frame.method, &class))
        visit_fields(jni, class, NULL, report_value, NULL);
}

// If there is no expression, this reports the throwable that is being thrown.
void values_report_evaluation(JNIEnv *jni, const struct jvm_query *query)
{
    struct evaluation evaluation = members_evaluation_of(jni, query);
    struct typed value = {.type = 'L', .value = {.l = last_hit.object}};
    while (*evaluation.at)
        value = evaluate_next(&evaluation);
    if (*evaluation.error)
        report_texts((struct message){.type = JVM_RESPONSE_FAULT}, NULL, 0,
                     (char *[]){strdup(evaluation.error), NULL});
    else if (!evaluation.skipping)
        report_value(jni, "", value.type, value.value, NULL);
}
