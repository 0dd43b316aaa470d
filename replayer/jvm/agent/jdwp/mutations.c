// Answers the JDWP commands that call methods, create objects and set values. Their effects are off
// the tape, and last until the next move.
#include "replayer/jvm/agent/expressions.h"
#include "replayer/jvm/agent/first_versions.h"
#include "replayer/jvm/agent/jdwp/jdwp.h"

#include <classfile_constants.h>

enum { MOST_ARGUMENTS = 255, INVOKE_NONVIRTUAL = 2 };

struct invocation {
    jobject object; // or NULL for a static method
    jclass class;
    jmethodID method;
    jvalue arguments[MOST_ARGUMENTS];
};

static char result_type_of(jmethodID method)
{
    return strchr(method_info_of(method)->signature, ')')[1];
}

// JNI checks nothing, and would take a number for a reference.
static int take_arguments(struct exchange *exchange, struct invocation *call)
{
    const char *parameter = method_info_of(call->method)->signature + 1;
    int32_t count = wire_int(&exchange->in), taken = 0;
    for (; *parameter != ')' && taken < count; parameter = next_type(parameter)) {
        char type;
        call->arguments[taken++] = take_value(exchange, &type);
        bool is_primitive = strchr("ZBCSIFJDV", type);
        if (is_reference(*parameter) ? is_primitive : type != *parameter)
            return JVMTI_ERROR_TYPE_MISMATCH;
    }
    return *parameter == ')' && taken == count ? JDWP_NONE : JDWP_ILLEGAL_ARGUMENT;
}

// The call runs on the parked thread, whichever thread the client names.
int jdwp_answer_invocation(struct exchange *exchange)
{
    JNIEnv *jni = exchange->jni;
    bool has_object = exchange->command == INVOKE, constructs = exchange->command == NEW_OBJECT;
    struct invocation call = {.object = has_object ? take_object(exchange) : NULL};
    if (has_object)
        wire_id(&exchange->in);
    call.class = take_class(exchange);
    if (!has_object)
        wire_id(&exchange->in);
    call.method = take_method(exchange, call.class);
    jint flags = 0;
    if (!call.method || JVMTI(GetMethodModifiers, call.method, &flags))
        return call.class ? JDWP_INVALID_METHOD : JDWP_INVALID_CLASS;
    int error = take_arguments(exchange, &call);
    bool is_nonvirtual = wire_int(&exchange->in) & INVOKE_NONVIRTUAL;
    if (error || exchange->in.failed || exchange->missing)
        return error;
    if (flags & JVM_ACC_STATIC)
        call.object = NULL;
    else if (!constructs && !(call.object && JNI(IsInstanceOf, call.object, call.class)))
        return JDWP_INVALID_OBJECT;

    jvalue result;
    if (constructs)
        result = (jvalue){.l = JNI(NewObjectA, call.class, call.method, call.arguments)};
    else if (call.object && is_nonvirtual)
        result =
            members_invoke_nonvirtual(jni, call.class, call.object, call.method, call.arguments);
    else
        result = members_invoke(jni, call.class, call.object, call.method, call.arguments);
    jvalue thrown = {.l = JNI(ExceptionOccurred)};
    JNI(ExceptionClear);
    put_value(exchange, (char)(constructs ? 'L' : result_type_of(call.method)), result, true);
    put_value(exchange, 'L', thrown, true);
    return JDWP_NONE;
}

static int set_fields(struct exchange *exchange, jobject object)
{
    JNIEnv *jni = exchange->jni;
    for (int32_t count = wire_int(&exchange->in); count > 0; count--) {
        jclass class;
        char type;
        jint flags = 0;
        jfieldID field = take_field(exchange, &class, &type);
        if (!field || JVMTI(GetFieldModifiers, class, field, &flags) ||
            !((flags & JVM_ACC_STATIC) || (object && JNI(IsInstanceOf, object, class))))
            return JDWP_INVALID_FIELD;
        jvalue value = take_untagged(exchange, type);
        if (exchange->missing)
            return JDWP_INVALID_OBJECT;
        switch (type) {
#define X(tag, Name, member)                                                                       \
    case tag:                                                                                      \
        if (flags & JVM_ACC_STATIC)                                                                \
            JNI(SetStatic##Name##Field, class, field, value.member);                               \
        else                                                                                       \
            JNI(Set##Name##Field, object, field, value.member);                                    \
        break;
            EACH_TYPE(X)
        case '[':
            X('L', Object, l)
#undef X
        }
    }
    return JDWP_NONE;
}

static int set_elements(struct exchange *exchange, jarray array)
{
    JNIEnv *jni = exchange->jni;
    char type = (char)(array ? element_type(jni, array) : 0);
    int32_t at = wire_int(&exchange->in), count = wire_int(&exchange->in);
    if (!type || at < 0 || count < 0 || count > JNI(GetArrayLength, array) - at)
        return type ? JDWP_INVALID_INDEX : JDWP_INVALID_OBJECT;
    for (; count-- && !JNI(ExceptionCheck); at++) {
        jvalue value = take_untagged(exchange, type);
        if (exchange->missing)
            return JDWP_INVALID_OBJECT;
        switch (type) {
#define X(tag, Name, member)                                                                       \
    case tag:                                                                                      \
        JNI(Set##Name##ArrayRegion, array, at, 1, &value.member);                                  \
        break;
            EACH_TYPE(X)
#undef X
        default:
            JNI(SetObjectArrayElement, array, at, value.l);
        }
    }
    return JNI(ExceptionCheck) ? JVMTI_ERROR_TYPE_MISMATCH : JDWP_NONE;
}

static int set_locals(struct exchange *exchange, jthread thread)
{
    int depth = take_depth(exchange, thread);
    jvmtiError error = thread ? JVMTI_ERROR_NONE : JVMTI_ERROR_INVALID_THREAD;
    for (int32_t count = wire_int(&exchange->in); count > 0 && !error && !exchange->in.failed;
         count--) {
        int slot = first_version_find_slot(thread, depth, wire_int(&exchange->in));
        char type;
        jvalue value = take_value(exchange, &type);
        if (exchange->missing)
            error = JVMTI_ERROR_INVALID_OBJECT;
        else if (type == 'J')
            error = JVMTI(SetLocalLong, thread, depth, slot, value.j);
        else if (type == 'F')
            error = JVMTI(SetLocalFloat, thread, depth, slot, value.f);
        else if (type == 'D')
            error = JVMTI(SetLocalDouble, thread, depth, slot, value.d);
        else if (strchr("ZBCSI", type))
            error =
                JVMTI(SetLocalInt, thread, depth, slot,
                      operators_convert((struct typed){.type = type, .value = value}, 'I').value.i);
        else
            error = JVMTI(SetLocalObject, thread, depth, slot, value.l);
    }
    return (int)error;
}

static int make_array(struct exchange *exchange, jclass class)
{
    JNIEnv *jni = exchange->jni;
    char type;
    jclass arrays = JNI(FindClass, "java/lang/reflect/Array");
    jfieldID component = own_field(JNI(FindClass, "java/lang/Class"), "componentType", &type);
    jmethodID make =
        JNI(GetStaticMethodID, arrays, "newInstance", "(Ljava/lang/Class;I)Ljava/lang/Object;");
    jvalue array = {.l = class ? JNI(CallStaticObjectMethod, arrays, make,
                                     JNI(GetObjectField, class, component), wire_int(&exchange->in))
                               : NULL};
    if (!array.l)
        return JDWP_ILLEGAL_ARGUMENT;
    put_value(exchange, '[', array, true);
    return JDWP_NONE;
}

// Gives -1 for any other command.
int jdwp_answer_write(struct exchange *exchange)
{
    switch (exchange->command) {
    case SET_STATIC:
        return take_class(exchange) ? set_fields(exchange, NULL) : JDWP_INVALID_CLASS;
    case SET_FIELDS:
        return set_fields(exchange, take_object(exchange));
    case SET_ELEMENTS:
        return set_elements(exchange, take_object(exchange));
    case SET_LOCALS:
        return set_locals(exchange, take_thread(exchange));
    case NEW_ARRAY:
        return make_array(exchange, take_class(exchange));
    default:
        return -1;
    }
}
