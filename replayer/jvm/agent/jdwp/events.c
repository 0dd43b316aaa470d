// Writes the data of JDWP's events, and answers the commands that reprise sends to decide on them.
#include "replayer/jvm/agent/jdwp/jdwp.h"

static jvmtiFrameInfo frames[MOST_FRAMES];

static int count_present_frames(int *hidden)
{
    jthread thread = thread_numbered(present_thread);
    return thread ? frames_of(thread, frames, hidden) : 0;
}

static int put_class_event(struct exchange *exchange, jclass class)
{
    OWNED char *signature = NULL;
    int error = (int)JVMTI(GetClassSignature, class, &signature, NULL);
    put_thread(exchange, thread_numbered(present_thread));
    put_type(exchange, class);
    put_text(exchange->out, signature);
    put_int(exchange->out, JVMTI_CLASS_STATUS_VERIFIED | JVMTI_CLASS_STATUS_PREPARED);
    return error;
}

int jdwp_describe_event(struct exchange *exchange, enum jdwp_event kind)
{
    if (kind == JDWP_CLASS_PREPARE)
        return put_class_event(exchange, last_hit.class);
    if (!count_present_frames(&(int){0}))
        return JDWP_NO_MORE_FRAMES;
    put_thread(exchange, thread_numbered(present_thread));
    put_location(exchange, frames->method, frames->location);
    if (kind == JDWP_EXCEPTION) {
        put_value(exchange, 'L', (jvalue){.l = last_hit.object}, true);
        put_location(exchange, last_hit.catcher, last_hit.catch_index);
    }
    if (kind == JDWP_FIELD_MODIFICATION || kind == JDWP_FIELD_ACCESS) {
        put_type(exchange, last_hit.class);
        put_id(exchange->out, field_id(last_hit.class, last_hit.field));
        put_value(exchange, 'L', (jvalue){.l = last_hit.object}, true);
    }
    if (kind == JDWP_FIELD_MODIFICATION || kind == JDWP_METHOD_RESULT)
        put_value(exchange, last_hit.type, last_hit.value, true);
    return JDWP_NONE;
}

// It is said to be caught where it is thrown, since the program goes on from there.
static int make_exception(struct exchange *exchange)
{
    FREED char *message = wire_text(&exchange->in);
    jvalue pause = {.l = own_classes_new_pause(exchange->jni, message)};
    int error = pause.l ? jdwp_describe_event(exchange, JDWP_STEP) : JDWP_INTERNAL;
    if (error)
        return error;
    put_value(exchange, 'L', pause, true);
    put_location(exchange, frames->method, frames->location);
    return JDWP_NONE;
}

// A hit on a field is about the field's owner, and any other about its frame's `this`.
static int put_has_instance(struct exchange *exchange)
{
    JNIEnv *jni = exchange->jni;
    jobject wanted = take_object(exchange), instance = last_hit.field ? last_hit.object : NULL;
    int hidden;
    if (!last_hit.field && count_present_frames(&hidden))
        JVMTI(GetLocalInstance, thread_numbered(present_thread), hidden, &instance);
    fputc(JNI(IsSameObject, wanted, instance), exchange->out);
    return JDWP_NONE;
}

// To list a class's constructors prepares it, and runs no Java code.
static int load_boot_class(struct exchange *exchange)
{
    typedef jclass find_class(JNIEnv *, const char *);
    typedef jobjectArray list_constructors(JNIEnv *, jclass, jboolean);
    FREED char *name = wire_text(&exchange->in);
    for (char *dot = name; (dot = strchr(dot, '.'));)
        *dot = '/';
    jclass class =
        ((find_class *)hotspot_function("JVM_FindClassFromBootLoader"))(exchange->jni, name);
    jint status = 0;
    if (!class || JVMTI(GetClassStatus, class, &status) || status & JVMTI_CLASS_STATUS_PREPARED)
        return JDWP_INVALID_CLASS;
    ((list_constructors *)hotspot_function("JVM_GetClassDeclaredConstructors"))(exchange->jni,
                                                                                class, true);
    return put_class_event(exchange, class);
}

static int report_origin(struct exchange *exchange)
{
    jthread thread = take_thread(exchange);
    if (!thread)
        return JDWP_INVALID_THREAD;
    steps_report(
        &(struct jvm_query){.object = (uint64_t)tid_of(thread), .frame = wire_int(&exchange->in)});
    return JDWP_NONE;
}

int jdwp_answer_own(struct exchange *exchange)
{
    switch (exchange->command) {
    case OWN_PRESENT_THREAD:
        put_thread(exchange, thread_numbered(present_thread));
        fputc(count_present_frames(&(int){0}) > 0, exchange->out);
        return JDWP_NONE;
    case OWN_FIND_ORIGIN:
        return report_origin(exchange);
    case OWN_HAS_INSTANCE:
        return put_has_instance(exchange);
    case OWN_LOAD_BOOT_CLASS:
        return load_boot_class(exchange);
    case OWN_MAKE_EXCEPTION:
        return make_exception(exchange);
    default:
        return JDWP_NOT_IMPLEMENTED;
    }
}
