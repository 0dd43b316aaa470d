// Answers JDWP commands about the present point, in a copy of the process that ends at the next
// move. Each file has the commands about one kind of thing. A handler gives a JDWP error code,
// which mostly has the same number as JVMTI's.
#pragma once

#include "replayer/jvm/agent/debugger.h"

struct exchange {
    JNIEnv *jni;
    int command;
    struct wire in;
    FILE *out;
    jobject subject;  // the first object that the command names, or NULL
    uint64_t missing; // an id in the command that no object has here; it fails the command
};

int jdwp_answer_vm(struct exchange *exchange);
int jdwp_answer_type(struct exchange *exchange);
int jdwp_answer_method(struct exchange *exchange);
int jdwp_answer_object(struct exchange *exchange);
int jdwp_answer_thread(struct exchange *exchange);
int jdwp_answer_invocation(struct exchange *exchange);
int jdwp_answer_write(struct exchange *exchange);
int jdwp_answer_own(struct exchange *exchange);
int jdwp_describe_event(struct exchange *exchange, enum jdwp_event kind);

// ids.c reads and writes ids. Each take_ function gives NULL for an id that is not valid here.
int loaded_classes(JNIEnv *jni, jclass **classes);
jclass take_class(struct exchange *exchange);
jmethodID take_method(struct exchange *exchange, jclass class);
jfieldID take_field(struct exchange *exchange, jclass *class, char *type);
jobject take_object(struct exchange *exchange);
jthread take_thread(struct exchange *exchange);
jvalue take_value(struct exchange *exchange, char *type);
jvalue take_untagged(struct exchange *exchange, char type);
void put_type(struct exchange *exchange, jclass class); // with its tag
void put_object(struct exchange *exchange, jobject object);
void put_thread(struct exchange *exchange, jthread thread);
void put_value(struct exchange *exchange, char type, jvalue value, bool tagged);
void put_location(struct exchange *exchange, jmethodID method, jlocation index);

bool is_thread(JNIEnv *jni, jobject object);
bool is_virtual_thread(JNIEnv *jni, jthread thread);
jthread platform_thread_numbered(JNIEnv *jni, int number); // or NULL

// own_classes.c defines the classes that a client sees, though the program lacks them.
void own_classes_define_time(JNIEnv *jni);
jthrowable own_classes_new_pause(JNIEnv *jni, const char *message); // or NULL

int take_depth(struct exchange *exchange, jthread thread); // of a frame, as JVMTI counts

// Reads a list of fields, and writes their values. `object` is NULL for static fields.
int put_field_values(struct exchange *exchange, jobject object);
