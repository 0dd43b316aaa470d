// The commands about objects, strings and arrays, and calls of methods.
#include "replayer/jvm/jdwp/jdwp.h"

#include <classfile_constants.h>

enum { TYPE = COMMAND(9, 1), VALUES, MONITOR = COMMAND(9, 5), INVOKE, KEEP, LET_GO, IS_COLLECTED };
enum {
    STRING_VALUE = COMMAND(10, 1),
    LENGTH = COMMAND(13, 1),
    ELEMENTS,
    REFLECTED = COMMAND(17, 1)
};
enum { MOST_ARGUMENTS = 255 };

int put_field_values(struct exchange *exchange, jobject object)
{
    JNIEnv *jni = exchange->jni;
    int32_t count = wire_int(&exchange->in);
    put_int(exchange->out, count);
    for (; count > 0; count--) {
        jclass class;
        char type;
        jint flags = 0;
        jfieldID field = take_field(exchange, &class, &type);
        if (!field || JVMTI(GetFieldModifiers, class, field, &flags))
            return JDWP_INVALID_FIELD;
        bool is_static = flags & JVM_ACC_STATIC;
        if (!is_static && !(object && JNI(IsInstanceOf, object, class)))
            return JDWP_INVALID_FIELD;
        put_value(exchange, type, read_field(jni, class, is_static ? NULL : object, field, type),
                  true);
    }
    return JDWP_NONE;
}

static int put_elements(struct exchange *exchange, jarray array, char type)
{
    JNIEnv *jni = exchange->jni;
    int32_t first = wire_int(&exchange->in), count = wire_int(&exchange->in);
    if (first < 0 || count < 0 || count > JNI(GetArrayLength, array) - first)
        return JDWP_INVALID_INDEX;
    fputc(type, exchange->out);
    put_int(exchange->out, count);
    for (int32_t at = first; at < first + count; at++) {
        jvalue value = {.j = 0};
        switch (type) {
#define X(tag, Name, member)                                                                       \
    case tag:                                                                                      \
        JNI(Get##Name##ArrayRegion, array, at, 1, &value.member);                                  \
        break;
            EACH_TYPE(X)
#undef X
        default:
            value.l = JNI(GetObjectArrayElement, array, at);
        }
        put_value(exchange, type, value, type == 'L' || type == '[');
    }
    return JDWP_NONE;
}

static int put_monitor(struct exchange *exchange, jobject object)
{
    jvmtiMonitorUsage usage = {0};
    int error = (int)JVMTI(GetObjectMonitorUsage, object, &usage);
    put_object(exchange, usage.owner);
    put_int(exchange->out, usage.entry_count);
    put_int(exchange->out, usage.waiter_count);
    for (int i = 0; i < usage.waiter_count; i++)
        put_object(exchange, usage.waiters[i]);
    return error;
}

int answer_about_object(struct exchange *exchange)
{
    JNIEnv *jni = exchange->jni;
    jobject object = take_object(exchange);
    OWNED char *signature = NULL;
    if (!object || JVMTI(GetClassSignature, JNI(GetObjectClass, object), &signature, NULL))
        return JDWP_INVALID_OBJECT;
    int command = exchange->command;
    if ((command == STRING_VALUE && strcmp(signature, "Ljava/lang/String;") != 0) ||
        (command == REFLECTED && strcmp(signature, "Ljava/lang/Class;") != 0) ||
        ((command == LENGTH || command == ELEMENTS) && *signature != '['))
        return JDWP_INVALID_OBJECT;
    switch (command) {
    case TYPE:
    case REFLECTED:
        put_type(exchange, command == TYPE ? JNI(GetObjectClass, object) : object);
        return JDWP_NONE;
    case VALUES:
        return put_field_values(exchange, object);
    case MONITOR:
        return put_monitor(exchange, object);
    case IS_COLLECTED:
        fputc(false, exchange->out);
        return JDWP_NONE;
    case KEEP:
    case LET_GO:
        return JDWP_NONE;
    case STRING_VALUE:
        put_text(exchange->out, JNI(GetStringUTFChars, object, NULL));
        return JDWP_NONE;
    case LENGTH:
        put_int(exchange->out, JNI(GetArrayLength, object));
        return JDWP_NONE;
    case ELEMENTS:
        return put_elements(exchange, object, signature[1]);
    default:
        return JDWP_NOT_IMPLEMENTED;
    }
}

// It runs on the agent's thread, whichever the client names, and off the tape.
int answer_invocation(struct exchange *exchange)
{
    JNIEnv *jni = exchange->jni;
    bool is_static = exchange->command != INVOKE;
    jobject object = is_static ? NULL : take_object(exchange);
    if (!is_static)
        wire_id(&exchange->in);
    jclass class = take_class(exchange);
    if (is_static)
        wire_id(&exchange->in);
    jmethodID method = take_method(exchange, class);
    jvalue arguments[MOST_ARGUMENTS] = {0}, result = {.j = 0};
    uint32_t count = (uint32_t)wire_int(&exchange->in);
    for (uint32_t i = 0; i < count && i < MOST_ARGUMENTS; i++)
        arguments[i] = take_value(exchange);
    OWNED char *signature = NULL;
    if (!method || JVMTI(GetMethodName, method, NULL, &signature, NULL))
        return JDWP_INVALID_METHOD;
    if ((!is_static && !object) || exchange->in.failed)
        return JDWP_INVALID_OBJECT;
    char type = strchr(signature, ')')[1];
    switch (type) {
#define X(tag, Name, member)                                                                       \
    case tag:                                                                                      \
        result.member = is_static ? JNI(CallStatic##Name##MethodA, class, method, arguments)       \
                                  : JNI(Call##Name##MethodA, object, method, arguments);           \
        break;
        EACH_TYPE(X)
    case '[':
        X('L', Object, l)
#undef X
    default:
        if (is_static)
            JNI(CallStaticVoidMethodA, class, method, arguments);
        else
            JNI(CallVoidMethodA, object, method, arguments);
    }
    jvalue thrown = {.l = JNI(ExceptionOccurred)};
    JNI(ExceptionClear);
    put_value(exchange, type, result, true);
    put_value(exchange, 'L', thrown, true);
    return JDWP_NONE;
}
