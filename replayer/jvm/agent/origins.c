// Remembers where each throwable was created and thrown, to report where the errors of tests began.
// It also notes when a runner interrupts a test, which is how every runner ends one that has timed
// out.
#include "recorder/jvm/agent/internals.h"
#include "recorder/jvm/agent/tests/attempts.h"
#include "replayer/jvm/agent/debugger.h"

enum { MOST_CALLERS = 64, MOST_CAUSES = 8, FIRST_CAPACITY = 256 };

// When every throw is reported, a rethrow is recognised among this many earlier throws.
enum { RECENT_THROWS = 256 };

// Frames of these classes, and all frames further out, belong to the test runner.
static const char *const runners[] = {
    "junit.framework.TestResult",
    "org.junit.internal.runners.",
    "org.junit.jupiter.engine.",
    "org.junit.platform.engine.",
    "org.junit.platform.launcher.",
    "org.junit.rules.ExpectedException$",
    "org.junit.rules.Verifier$",
    "org.junit.runner.",
    "org.junit.runners.",
    "org.testng.TestRunner",
    "org.testng.internal.ConfigInvoker",
    "org.testng.internal.InvokeMethodRunnable",
    "org.testng.internal.Invoker",
    "org.testng.internal.MethodInvocationHelper",
    "org.testng.internal.TestInvoker",
    "org.testng.internal.invokers.",
};

struct source_frame {
    struct jvm_caller wire;
    const char *source;
};

// The creation or a throw of a throwable, or an interrupt. An interrupt has the callers of the
// thread that receives it.
struct throw_record {
    struct jvm_origin origin;
    jweak thrown; // or NULL
    int thread, interrupted;
    uint64_t attempt, latest_attempt; // that of its thread, and the last that had started
    bool is_used;                     // it has been reported for an error
    struct source_frame *callers;
    int caller_count;
};

enum origin_mode origin_mode;

static jmethodID interrupt_method, making_method;
static struct throw_record *records;
static size_t record_count, capacity;

static bool starts_with(const char *text, const char *prefix)
{
    return !strncmp(text, prefix, strlen(prefix));
}

static bool is_runners(const struct method_info *info)
{
    for (size_t i = 0; i < COUNT_OF(runners); i++)
        if (starts_with(info->class, runners[i]))
            return true;
    return false;
}

static bool has_caller_in(const struct source_frame *callers, int count, const char *source)
{
    for (int i = 0; i < count; i++)
        if (!strcmp(callers[i].source, source))
            return true;
    return false;
}

static bool constructs(JNIEnv *jni, jmethodID method, jobject object)
{
    jclass class = NULL;
    return !strcmp(method_info_of(method)->name, "<init>") &&
           !JVMTI(GetMethodDeclaringClass, method, &class) && JNI(IsInstanceOf, object, class);
}

// Keeps the innermost frame in each source file that is not the JDK's or the runner's, or one of
// the throwable's own constructors.
static void note_callers(JNIEnv *jni, struct throw_record *record, jthread thread)
{
    static jvmtiFrameInfo frames[MOST_FRAMES];
    struct source_frame callers[MOST_CALLERS];
    int hidden, count = 0, frame_count = frames_of(thread, frames, &hidden);
    int depth = internals_count_frames(thread, INT32_MAX);
    for (int i = 0; i < frame_count && count < MOST_CALLERS; i++) {
        const struct method_info *info = method_info_of(frames[i].method);
        if (info->is_boot || !*info->source ||
            (record->origin.is_making && constructs(jni, frames[i].method, record->thrown)))
            continue;
        if (is_runners(info))
            break;
        if (has_caller_in(callers, count, info->source))
            continue;
        callers[count++] = (struct source_frame){
            .wire = {.key = key_at(i ? KEY_BYTECODE : KEY_LINES, frames[i].method,
                                   i ? frames[i].location : 0),
                     .tid = tid_of(thread),
                     .depth = depth - hidden - i,
                     .line = line_at(frames[i].method, frames[i].location, NULL)},
            .source = info->source,
        };
    }
    size_t size = (size_t)count * sizeof *callers;
    record->callers = malloc(size + 1);
    if (!record->callers)
        abort();
    memcpy(record->callers, callers, size);
    record->caller_count = count;
}

// Drops the records of throwables that have been collected, since those can no longer fail a test.
static void make_room(JNIEnv *jni)
{
    size_t kept = 0;
    for (struct throw_record *each = records; each < records + record_count; each++) {
        if (each->thrown && JNI(IsSameObject, each->thrown, NULL)) {
            JNI(DeleteWeakGlobalRef, each->thrown);
            free(each->callers);
        } else {
            records[kept++] = *each;
        }
    }
    record_count = kept;
    capacity = 2 * kept + FIRST_CAPACITY;
    records = realloc(records, capacity * sizeof *records);
    if (!records)
        abort();
}

static struct throw_record *add_record(JNIEnv *jni, struct jvm_origin origin, jthrowable thrown,
                                       jthread of_callers)
{
    static uint64_t serials;
    if (record_count == capacity)
        make_room(jni);
    const struct attempt *attempt = attempts_on_thread(self.id);
    struct throw_record *record = &records[record_count++];
    origin.serial = ++serials;
    *record = (struct throw_record){.origin = origin,
                                    .thrown = thrown ? JNI(NewWeakGlobalRef, thrown) : NULL,
                                    .thread = self.id,
                                    .attempt = attempt ? attempt->number : 0,
                                    .latest_attempt = attempts_latest()};
    note_callers(jni, record, of_callers);
    return record;
}

// `record` and `thrown` may each be NULL.
static void report_origin(JNIEnv *jni, enum origin_kind kind, const struct throw_record *record,
                          jthrowable thrown)
{
    struct jvm_origin origin = record ? record->origin : (struct jvm_origin){0};
    report_texts((struct message){.type = JVM_RESPONSE_ORIGIN, .kind = kind}, &origin,
                 sizeof origin,
                 (char *[]){thrown ? throwable_text(jni, thrown) : strdup(""), NULL});
    for (int i = 0; record && i < record->caller_count; i++)
        report_texts((struct message){.type = JVM_RESPONSE_CALLER}, &record->callers[i].wire,
                     sizeof(struct jvm_caller),
                     (char *[]){strdup(record->callers[i].source), NULL});
}

static const struct throw_record *recent_throw(JNIEnv *jni, jthrowable thrown)
{
    for (size_t i = record_count; thrown && i-- && record_count - i <= RECENT_THROWS;)
        if (records[i].thrown && JNI(IsSameObject, records[i].thrown, thrown))
            return &records[i];
    return NULL;
}

void origins_note_throw(JNIEnv *jni, jthread thread, jthrowable thrown, struct jvm_point point)
{
    if (origin_mode == ORIGINS_OF_ALL && recent_throw(jni, thrown))
        return;
    struct throw_record *record =
        add_record(jni, (struct jvm_origin){.point = point}, thrown, thread);
    if (origin_mode != ORIGINS_OF_ALL || !record->caller_count)
        return;
    const struct throw_record *cause = recent_throw(jni, throwable_cause(jni, thrown));
    record->origin.cause = cause ? cause->origin.serial : 0;
    report_origin(jni, ORIGIN_THROW, record, thrown);
}

static bool is_called_by_framework(jthread thread)
{
    static jvmtiFrameInfo frames[MOST_FRAMES];
    int hidden, count = frames_of(thread, frames, &hidden);
    for (int i = 0; i < count; i++) {
        const struct method_info *info = method_info_of(frames[i].method);
        if (!info->is_boot)
            return starts_with(info->class, "org.junit.") ||
                   starts_with(info->class, "org.testng.");
    }
    return false;
}

void origins_note_call(JNIEnv *jni, jthread thread, jmethodID method, struct jvm_point point)
{
    bool interrupts = method == interrupt_method;
    jvalue receiver;
    if ((interrupts && !is_called_by_framework(thread)) ||
        !read_local(thread, 0, 0, 'L', &receiver))
        return;
    if (!interrupts)
        add_record(jni, (struct jvm_origin){.point = point, .is_making = true}, receiver.l, thread);
    else if (!JNI(IsSameObject, receiver.l, thread))
        add_record(jni, (struct jvm_origin){.point = point}, NULL, receiver.l)->interrupted =
            number_of_thread(jni, receiver.l);
}

void origins_watch_all(void)
{
    origin_mode = ORIGINS_OF_ALL;
    enable_event(JVMTI_EVENT_EXCEPTION);
}

void origins_set_breakpoints(void)
{
    if (origin_mode != ORIGINS_OF_ERRORS)
        return;
    hooks_set_breakpoint(interrupt_method, 0);
    hooks_set_breakpoint(making_method, 0);
}

void origins_watch_errors(JNIEnv *jni, bool with_throws)
{
    origin_mode = ORIGINS_OF_ERRORS;
    if (with_throws)
        enable_event(JVMTI_EVENT_EXCEPTION);
    hooks_make_marks(jni);
    interrupt_method = JNI(GetMethodID, JNI(FindClass, "java/lang/Thread"), "interrupt", "()V");
    jclass throwable = JNI(FindClass, "java/lang/Throwable");
    making_method = JNI(GetMethodID, throwable, "fillInStackTrace", "()Ljava/lang/Throwable;");
    origins_set_breakpoints();
}

// A thread that runs no test may be working for any that is under way.
static bool is_within(const struct throw_record *record, const struct attempt *attempt)
{
    return attempt && (record->attempt ? record->attempt == attempt->number
                                       : record->latest_attempt >= attempt->number);
}

// Prefers the throwable's first throw within the attempt. Next comes the first that belonged to no
// test, as in a constructor, and then its very first.
static const struct throw_record *first_throw(JNIEnv *jni, jthrowable thrown,
                                              const struct attempt *attempt)
{
    enum { FIT_NONE, FIT_ANY, FIT_UNCLAIMED, FIT_WITHIN } best_fit = FIT_NONE;
    const struct throw_record *best = NULL;
    for (struct throw_record *each = records; each < records + record_count; each++) {
        if (!each->thrown || each->origin.is_making || !JNI(IsSameObject, each->thrown, thrown))
            continue;
        __typeof__(best_fit) fit = is_within(each, attempt)           ? FIT_WITHIN
                                   : !each->attempt && !each->is_used ? FIT_UNCLAIMED
                                                                      : FIT_ANY;
        each->is_used = true;
        if (fit > best_fit) {
            best_fit = fit;
            best = each;
        }
    }
    return best;
}

static const struct throw_record *find_creation(JNIEnv *jni, jthrowable thrown)
{
    for (struct throw_record *each = records; each < records + record_count; each++)
        if (each->origin.is_making && JNI(IsSameObject, each->thrown, thrown))
            return each;
    return NULL;
}

// On a timeout the runner's thread is interrupted itself, or it interrupts the thread that runs the
// test. Without an attempt, this gives the last interrupt that no error has claimed.
static const struct throw_record *find_interrupt(const struct attempt *attempt)
{
    struct throw_record *found = NULL;
    for (struct throw_record *each = records; each < records + record_count; each++) {
        if (each->thrown || each->is_used || !each->caller_count ||
            (each->thread != self.id && each->interrupted != self.id) ||
            (attempt && each->latest_attempt < attempt->number))
            continue;
        each->is_used = true;
        if (!found || !attempt)
            found = each;
    }
    return found;
}

uint64_t jvm_present_event(void)
{
    return present_event;
}

void jvm_error_marked(JNIEnv *jni, jthrowable error, const struct attempt *attempt)
{
    if (origin_mode != ORIGINS_OF_ERRORS)
        return;
    struct jvm_error wire = {.event = present_event};
    const char *source = "";
    if (attempt) {
        jmethodID method = attempt->location.method;
        wire.attempt = attempt->number;
        wire.start_event = attempt->start_event;
        wire.test_lines = method ? key_at(KEY_LINES, method, 0) : 0;
        wire.thread = attempt->thread;
        source = attempt->location.file ?: "";
    }
    report_texts((struct message){.type = JVM_RESPONSE_ERROR}, &wire, sizeof wire,
                 (char *[]){strdup(source), NULL});
    for (int i = 0; error && i <= MOST_CAUSES; i++, error = throwable_cause(jni, error)) {
        report_origin(jni, i ? ORIGIN_CAUSE : ORIGIN_THROW, first_throw(jni, error, attempt),
                      error);
        report_origin(jni, ORIGIN_MAKING, find_creation(jni, error), NULL);
    }
    const struct throw_record *interrupt = find_interrupt(attempt);
    if (interrupt)
        report_origin(jni, ORIGIN_INTERRUPT, interrupt, NULL);
}
