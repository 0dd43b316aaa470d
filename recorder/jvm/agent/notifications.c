// HotSpot's Notification Thread would run a program's listeners whenever the collector had run. So
// it never hears of them, and a program thread of the agent's takes its place. That thread decides
// by recorded readings alone, and so does the same in a replay.
#include "recorder/jvm/agent/management.h"
#include "recorder/jvm/agent/objects.h"
#include "recorder/jvm/agent/references.h"
#include "recorder/syscalls/imports.h"

#include <linux/futex.h>

#define USAGE "Ljava/lang/management/MemoryUsage;"

enum { MOST_WATCHES = 32 }; // the serial collector has 2 beans, and 6 pools with 2 sensors each

static struct watch {
    void (*check)(JNIEnv *, struct watch *);
    jobject bean, sensor;
    jlong collections; // at the last check
} watches[MOST_WATCHES];
static int watch_count;

static _Atomic uint32_t changes, changes_checked;
static _Atomic bool full_was_asked_for;

static jmethodID method_of(JNIEnv *jni, jobject object, const char *name, const char *type)
{
    return JNI(GetMethodID, JNI(GetObjectClass, object), name, type);
}

#define CALL(Type, object, name, type, ...)                                                        \
    JNI(Call##Type##Method, object, method_of(jni, object, name, type) __VA_OPT__(, ) __VA_ARGS__)

static bool has_collected(struct watch *watch, jlong collections)
{
    bool is_new = collections != watch->collections;
    watch->collections = collections;
    return is_new;
}

static void check_collector(JNIEnv *jni, struct watch *watch)
{
    jobject bean = watch->bean;
    if (!has_collected(watch, CALL(Long, bean, "getCollectionCount", "()J")))
        return;
    jstring name = CALL(Object, bean, "getName", "()Ljava/lang/String;");
    FREED char *text = text_or_null(jni, name);
    bool is_full = text && !strcmp(text, "MarkSweepCompact");
    bool was_asked_for = is_full && natives_record_number(full_was_asked_for);
    jclass system = JNI(FindClass, "java/lang/System");
    jlong now = JNI(CallStaticLongMethod, system,
                    JNI(GetStaticMethodID, system, "currentTimeMillis", "()J"));
    jobject info = CALL(Object, bean, "getLastGcInfo", "()Lcom/sun/management/GcInfo;");
    if (!info)
        return;
    CALL(Void, bean, "createGCNotification",
         "(JLjava/lang/String;Ljava/lang/String;Ljava/lang/String;Lcom/sun/management/GcInfo;)V",
         now, name, JNI(NewStringUTF, is_full ? "end of major GC" : "end of minor GC"),
         JNI(NewStringUTF, was_asked_for ? "System.gc()" : "Allocation Failure"), info);
}

// A threshold of 0 is none.
static void update_sensor(JNIEnv *jni, jobject sensor, jobject usage, jlong threshold, bool repeats)
{
    bool is_on = CALL(Boolean, sensor, "isOn", "()Z");
    bool is_over = usage && threshold && FIELD_OF_TYPE(usage, "used", 'J').j >= threshold;
    if (is_over && (repeats || !is_on))
        CALL(Void, sensor, "trigger", "(I" USAGE ")V", 1, usage);
    else if (!is_over && is_on)
        CALL(Void, sensor, "clear", "()V");
}

static void check_usage(JNIEnv *jni, struct watch *watch)
{
    jlong threshold = CALL(Long, watch->bean, "getUsageThreshold", "()J");
    jobject usage = CALL(Object, watch->bean, "getUsage", "()" USAGE);
    update_sensor(jni, watch->sensor, usage, threshold, false);
}

static jlong count_collections(JNIEnv *jni, jobject pool)
{
    jobjectArray managers =
        CALL(Object, pool, "getMemoryManagers", "()[Ljava/lang/management/MemoryManagerMXBean;");
    jlong sum = 0;
    for (jsize i = 0; managers && i < JNI(GetArrayLength, managers); i++) {
        jobject manager = JNI(GetObjectArrayElement, managers, i);
        if (inherits_from(jni, manager, "Lsun/management/GarbageCollectorImpl;"))
            sum += CALL(Long, manager, "getCollectionCount", "()J");
    }
    return sum;
}

static void check_collection_usage(JNIEnv *jni, struct watch *watch)
{
    if (!has_collected(watch, count_collections(jni, watch->bean)))
        return;
    jlong threshold = CALL(Long, watch->bean, "getCollectionUsageThreshold", "()J");
    jobject usage = CALL(Object, watch->bean, "getCollectionUsage", "()" USAGE);
    update_sensor(jni, watch->sensor, usage, threshold, true);
}

static void check_all(void)
{
    JNIEnv *jni;
    JavaVMAttachArgs name = {.version = JNI_VERSION_9, .name = "Notification Thread"};
    if ((*java_vm)->AttachCurrentThreadAsDaemon(java_vm, (void **)&jni, &name) != JNI_OK)
        return;
    for (int i = 0; i < watch_count; i++) {
        watches[i].check(jni, &watches[i]);
        JNI(ExceptionClear);
    }
    (*java_vm)->DetachCurrentThread(java_vm);
}

static void *run_notifier(void *unused)
{
    (void)unused;
    for (threads_join_tape();; tape_yield()) {
        while (!replaying && changes == changes_checked)
            kernel_call(SYS_futex, &changes, FUTEX_WAIT_PRIVATE, changes_checked);
        tape_turn(EVENT_WAIT);
        changes_checked = changes;
        check_all();
    }
    return NULL;
}

static void wake_notifier(void)
{
    changes++;
    if (!replaying)
        kernel_call(SYS_futex, &changes, FUTEX_WAKE_PRIVATE, 1);
}

void notifications_note_collection(bool was_asked_for)
{
    full_was_asked_for = was_asked_for;
    if (watch_count)
        wake_notifier();
}

static bool is_behind(void)
{
    return changes != changes_checked;
}

// Only the last collection of each kind can be read, so each System.gc() waits for the notifier.
void notifications_catch_up(void)
{
    if (watch_count && is_java_thread_on_tape())
        references_yield_while(is_behind);
}

static void add_watch(JNIEnv *jni, struct watch watch)
{
    for (int i = 0; i < watch_count; i++) {
        if (watches[i].check == watch.check && JNI(IsSameObject, watches[i].bean, watch.bean)) {
            watches[i].collections = watch.collections;
            return;
        }
    }
    if (watch_count == MOST_WATCHES || (replaying && !is_java_thread_on_tape()))
        return;
    watch.bean = JNI(NewGlobalRef, watch.bean);
    watch.sensor = JNI(NewGlobalRef, watch.sensor);
    watches[watch_count++] = watch;
    if (watch_count == 1)
        threads_start(run_notifier);
}

// A bean that has no listeners left drops its notifications by itself.
static void set_enabled(JNIEnv *jni, jobject receiver, jobject bean, jboolean is_enabled)
{
    (void)receiver;
    if (is_enabled)
        add_watch(jni,
                  (struct watch){.check = check_collector,
                                 .bean = bean,
                                 .collections = CALL(Long, bean, "getCollectionCount", "()J")});
}

static void set_usage_sensor(JNIEnv *jni, jobject pool, jobject sensor)
{
    add_watch(jni, (struct watch){.check = check_usage, .bean = pool, .sensor = sensor});
}

static void set_collection_sensor(JNIEnv *jni, jobject pool, jobject sensor)
{
    add_watch(jni, (struct watch){.check = check_collection_usage,
                                  .bean = pool,
                                  .sensor = sensor,
                                  .collections = count_collections(jni, pool)});
}

void *notifications_find_hook(const char *name)
{
    static const struct import hooks[] = {
        {"Java_com_sun_management_internal_GarbageCollectorExtImpl_setNotificationEnabled",
         set_enabled},
        {"Java_sun_management_MemoryPoolImpl_setPoolUsageSensor", set_usage_sensor},
        {"Java_sun_management_MemoryPoolImpl_setPoolCollectionSensor", set_collection_sensor},
        {"Java_sun_management_MemoryPoolImpl_setUsageThreshold0", wake_notifier},
    };
    return imports_find(hooks, COUNT_OF(hooks), name);
}
