// Describes values for a debugger's view of variables. An object gets an id, by which its fields or
// its elements can be listed.
#include "replayer/jvm/agent/expressions.h"
#include "replayer/jvm/agent/previews/collections.h"
#include "replayer/jvm/agent/previews/labels.h"
#include "replayer/jvm/agent/previews/previews.h"

#include <classfile_constants.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_STRING = 1 << 16 };

// A walk to the far end of a collection must leave time to answer.
enum { STEPS_TO_COUNT = 1 << 22, STEPS_TO_LIST = 1 << 25 };

// Gives the number of elements or entries, or 0 if it is no collection.
static uint64_t length_of(JNIEnv *jni, jobject object)
{
    struct excerpt excerpt = {.steps = STEPS_TO_COUNT};
    if (!collection_read(jni, object, &excerpt))
        return 0;
    int64_t size = excerpt.size == UNKNOWN_SIZE ? excerpt.passed : excerpt.size;
    return size < 0 ? 0 : size < INT32_MAX ? (uint64_t)size : INT32_MAX;
}

// A string and a box are plain values here, and a string's text has no quotes.
static void report_value(JNIEnv *jni, const char *name, char type, jvalue value)
{
    struct typed plain = operators_unbox(jni, (struct typed){.type = type, .value = value});
    jobject object = is_reference(plain.type) ? value.l : NULL;
    bool opens = object && !is_string(jni, object);
    struct message response = {.type = JVM_RESPONSE_VALUE};
    if (opens) {
        response.value.object = object_id(jni, object);
        response.value.length = length_of(jni, object);
    }
    report_texts(response, NULL, 0,
                 (char *[]){strdup(name),
                            object                     ? class_name(JNI(GetObjectClass, object))
                            : is_reference(plain.type) ? strdup("null")
                                                       : name_of_type((char[]){plain.type, 0}),
                            opens    ? preview_value(jni, 'L', value, DETAIL_LINE)
                            : object ? string_text(jni, object, LONGEST_STRING)
                                     : preview_value(jni, plain.type, plain.value, DETAIL_LINE),
                            NULL});
}

// Without `javac -g` only the arguments can be found, and they have no names.
static void visit_arguments(JNIEnv *jni, jthread thread, int depth, jmethodID method,
                            variable_visitor *visit)
{
    jint flags = 0;
    jvalue value;
    JVMTI(GetMethodModifiers, method, &flags);
    int slot = !(flags & JVM_ACC_STATIC), number = 0;
    if (slot && read_local(thread, depth, 0, 'L', &value))
        visit(jni, "this", 'L', value);
    for (const char *type = method_info_of(method)->signature + 1; *type != ')';
         slot += *type == 'J' || *type == 'D' ? 2 : 1, type = next_type(type)) {
        char name[16];
        snprintf(name, sizeof name, "arg%d", number++);
        if (read_local(thread, depth, slot, *type, &value))
            visit(jni, name, *type, value);
    }
}

void values_visit_locals(JNIEnv *jni, jthread thread, int depth, jvmtiFrameInfo frame,
                         variable_visitor *visit)
{
    jint count = 0;
    OWNED jvmtiLocalVariableEntry *locals = NULL;
    if (JVMTI(GetLocalVariableTable, frame.method, &count, &locals))
        visit_arguments(jni, thread, depth, frame.method, visit);
    for (const jvmtiLocalVariableEntry *local = locals; count--; local++) {
        jvalue value;
        if (is_in_scope(local, frame.location) &&
            read_local(thread, depth, local->slot, *local->signature, &value))
            visit(jni, local->name, *local->signature, value);
    }
}

static void report_statics(JNIEnv *jni, jclass class)
{
    jint count = 0, flags = 0;
    OWNED jfieldID *fields = NULL;
    JVMTI(GetClassFields, class, &count, &fields);
    for (int i = 0; i < count; i++) {
        OWNED char *name = NULL, *type = NULL;
        if (!JVMTI(GetFieldName, class, fields[i], &name, &type, NULL) &&
            !JVMTI(GetFieldModifiers, class, fields[i], &flags) && (flags & JVM_ACC_STATIC) &&
            !is_for_coverage(name))
            report_value(jni, name, *type, read_field(jni, class, NULL, fields[i], *type));
    }
}

// A collection has only the fields that a class of the program has added.
static void report_fields(JNIEnv *jni, jobject object)
{
    const struct shape *shape = shape_of(jni, object);
    bool is_collection = collection_read(jni, object, &(struct excerpt){0});
    for (int i = 0; i < shape->field_count; i++) {
        const struct shape_field *field = &shape->fields[i];
        if (!is_collection || !field->is_jdks)
            report_value(jni, field->name, field->type,
                         read_field(jni, NULL, object, field->id, field->type));
    }
}

// An entry is named by its key, if the key's preview says all of it. Otherwise the key gets a row
// of its own, which can be opened.
static void report_entry(JNIEnv *jni, int64_t index, struct member entry)
{
    jvalue key = {.l = entry.key};
    const struct label_writer *label = key.l ? shape_of(jni, key.l)->label : NULL;
    FREED char *text = preview_value(jni, 'L', key, DETAIL_LINE);
    if (!key.l || (label && label->form != LABEL_HOLDER && !strstr(text, "…"))) {
        report_value(jni, text, 'L', entry.value);
        return;
    }
    FREED char *key_name = format("key %" PRId64, index);
    FREED char *value_name = format("value %" PRId64, index);
    report_value(jni, key_name, 'L', key);
    report_value(jni, value_name, 'L', entry.value);
}

static void report_elements(JNIEnv *jni, jobject object, const struct jvm_query *query)
{
    struct excerpt excerpt = {
        .first = query->first, .wanted = query->count, .steps = STEPS_TO_LIST};
    bool is_read = query->first >= 0 && collection_read(jni, object, &excerpt);
    for (int64_t i = 0; is_read && i < excerpt.count; i++) {
        FREED char *name = format("%" PRId64, excerpt.first + i);
        if (excerpt.form == FORM_MAP)
            report_entry(jni, excerpt.first + i, excerpt.members[i]);
        else
            report_value(jni, name, excerpt.type, excerpt.members[i].value);
    }
    if (is_read && excerpt.steps < 0 && excerpt.count < excerpt.wanted)
        report_texts((struct message){.type = JVM_RESPONSE_FAULT}, NULL, 0,
                     (char *[]){strdup("those elements are too far into the collection"), NULL});
    free(excerpt.members);
}

// For a frame, `first` chooses the static fields of its class. For an object, `count` chooses its
// elements.
void values_report(JNIEnv *jni, const struct jvm_query *query)
{
    jobject object = query->object ? object_with_id(query->object) : NULL;
    struct evaluation frame =
        query->object ? (struct evaluation){0} : members_evaluation_of(jni, query);
    jclass class = NULL;
    if (object && query->count)
        report_elements(jni, object, query);
    else if (object)
        report_fields(jni, object);
    else if (!frame.frame.method)
        report_texts((struct message){.type = JVM_RESPONSE_FAULT}, NULL, 0,
                     (char *[]){strdup("that value belongs to an earlier pause"), NULL});
    else if (!query->first)
        values_visit_locals(jni, frame.thread, frame.depth, frame.frame, report_value);
    else if (!JVMTI(GetMethodDeclaringClass, frame.frame.method, &class))
        report_statics(jni, class);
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
    else if (query->wants_previews)
        report_texts((struct message){.type = JVM_RESPONSE_SHOWN}, NULL, 0,
                     (char *[]){preview_value(jni, value.type, value.value, DETAIL_FULL),
                                preview_value(jni, value.type, value.value, DETAIL_JSON), NULL});
    else if (!evaluation.skipping)
        report_value(jni, "", value.type, value.value);
}
