#include "recorder/jvm/agent/tests/hooks.h"

#include "recorder/jvm/agent/tests/arguments.h"
#include "recorder/jvm/agent/tests/attempts.h"

#include <classfile_constants.h>
#include <sys/queue.h>

enum { MOST_ROWS = 256 };

// Methods that make an event, or have a hook, or both.
struct row {
    struct hook hook; // which may have no handler
    bool makes_event;
};

// A breakpoint at the start of a method.
struct hook_site {
    jmethodID method;
    const struct row *row;
    bool is_shared; // a debugger wants it too
    struct argument_reader reader;
    SLIST_ENTRY(hook_site) link;
};

static void note_uncaught(JNIEnv *jni, const struct hook_call *call)
{
    attempts_note_uncaught(jni, call->arguments[0]);
}

static const struct hook thread_hooks[] = {
    {.class = "Ljava/lang/Thread;",
     .method = "dispatchUncaughtException",
     .parameters = "(Ljava/lang/Throwable;)",
     .handle = note_uncaught},
    {0},
};

static const struct hook *const tables[] = {thread_hooks, junit4_hooks, junit_platform_hooks,
                                            testng_hooks};

static struct row rows[MOST_ROWS];
static size_t row_count;
static SLIST_HEAD(, hook_site) sites;
static bool is_marking;

static jvmtiEventBreakpoint next_on_breakpoint;

// The environment that has the breakpoints.
static jvmtiEnv *owner;
static const struct jvmtiInterface_1_ *owner_functions;

static struct hook_site *site_at(jmethodID method, jlocation index)
{
    struct hook_site *site;
    SLIST_FOREACH(site, &sites, link)
    {
        if (site->method == method && index == 0)
            return site;
    }
    return NULL;
}

jvmtiError hooks_set_breakpoint(jmethodID method, jlocation index)
{
    struct hook_site *site = site_at(method, index);
    if (!site)
        return owner_functions->SetBreakpoint(owner, method, index);
    site->is_shared = true;
    return JVMTI_ERROR_NONE;
}

jvmtiError hooks_clear_breakpoint(jmethodID method, jlocation index)
{
    struct hook_site *site = site_at(method, index);
    if (!site)
        return owner_functions->ClearBreakpoint(owner, method, index);
    site->is_shared = false;
    return JVMTI_ERROR_NONE;
}

static bool fits(const struct hook *hook, jmethodID method)
{
    OWNED char *name = NULL, *signature = NULL;
    jint modifiers = 0;
    return !JVMTI(GetMethodName, method, &name, &signature, NULL) && !strcmp(name, hook->method) &&
           !strncmp(signature, hook->parameters, strlen(hook->parameters)) &&
           !JVMTI(GetMethodModifiers, method, &modifiers) &&
           !(modifiers & (JVM_ACC_STATIC | JVM_ACC_NATIVE | JVM_ACC_ABSTRACT));
}

static void add_site(const struct row *row, jmethodID method)
{
    if (site_at(method, 0))
        return;
    struct hook_site *site = malloc(sizeof *site);
    if (!site)
        abort();
    jvmtiError error = owner_functions->SetBreakpoint(owner, method, 0);
    *site = (struct hook_site){.method = method,
                               .row = row,
                               .is_shared = error == JVMTI_ERROR_DUPLICATE,
                               .reader = arguments_prepare(method, row->hook.parameters)};
    SLIST_INSERT_HEAD(&sites, site, link);
    if (error && !site->is_shared)
        tape_abandon("the JVM would not set a breakpoint in %s", row->hook.method);
}

void hooks_note_class(jclass class)
{
    OWNED char *signature = NULL;
    if (!row_count || JVMTI(GetClassSignature, class, &signature, NULL))
        return;
    for (const struct row *row = rows; row < rows + row_count; row++) {
        jint count = 0;
        OWNED jmethodID *methods = NULL;
        if (!strcmp(signature, row->hook.class))
            JVMTI(GetClassMethods, class, &count, &methods);
        for (int i = 0; i < count; i++)
            if (fits(&row->hook, methods[i]))
                add_site(row, methods[i]);
    }
}

void hooks_note_redefinition(JNIEnv *jni, jclass class)
{
    struct hook_site *site;
    SLIST_FOREACH(site, &sites, link)
    {
        jclass declarer = NULL;
        JVMTI(GetMethodDeclaringClass, site->method, &declarer);
        if (JNI(IsSameObject, declarer, class)) {
            site->is_shared = false;
            site->reader = arguments_prepare(site->method, site->row->hook.parameters);
            owner_functions->SetBreakpoint(owner, site->method, 0);
        }
        JNI(DeleteLocalRef, declarer);
    }
}

// The event comes after the marks, so that it is the first of a test that starts, and the first
// after one that ends.
static void on_breakpoint(jvmtiEnv *environment, JNIEnv *jni, jthread thread, jmethodID method,
                          jlocation index)
{
    struct hook_site *site = site_at(method, index);
    if (site && is_java_thread_on_tape()) {
        struct hook_call call = {0};
        if (is_marking && site->row->hook.handle &&
            arguments_read(jni, &site->reader, __builtin_frame_address(0), &call))
            site->row->hook.handle(jni, &call);
        if (site->row->makes_event)
            tape_turn(EVENT_HOOK);
    }
    if (next_on_breakpoint && (!site || site->is_shared))
        next_on_breakpoint(environment, jni, thread, method, index);
}

jvmtiEventBreakpoint hooks_wrap_callback(jvmtiEventBreakpoint callback)
{
    next_on_breakpoint = callback;
    return on_breakpoint;
}

static const jvmtiCapabilities breakpoints = {.can_generate_breakpoint_events = 1};

void hooks_share_breakpoints(jvmtiEnv *environment, const struct jvmtiInterface_1_ *functions)
{
    if (owner)
        JVMTI(RelinquishCapabilities, &breakpoints);
    owner = environment;
    owner_functions = functions;
}

void hooks_load(jvmtiEventCallbacks *callbacks)
{
    JVMTI(AddCapabilities, &(jvmtiCapabilities){.can_get_line_numbers = 1});
    if (owner || JVMTI(AddCapabilities, &breakpoints))
        return;
    owner = jvmti;
    owner_functions = *jvmti;
    callbacks->Breakpoint = hooks_wrap_callback(callbacks->Breakpoint);
}

static void watch_rows(JNIEnv *jni)
{
    if (!row_count)
        return;
    owner_functions->SetEventNotificationMode(owner, JVMTI_ENABLE, JVMTI_EVENT_BREAKPOINT, NULL);
    system_properties_prepare(jni);
    hooks_note_class(JNI(FindClass, "java/lang/Thread"));
}

// Gives the row that the tape has for those methods, or else a new one.
static struct row *row_for(const struct hook *hook)
{
    for (struct row *row = rows; row < rows + row_count; row++)
        if (!strcmp(row->hook.class, hook->class) && !strcmp(row->hook.method, hook->method) &&
            !strcmp(row->hook.parameters, hook->parameters))
            return row;
    return &rows[row_count++];
}

void hooks_add(const struct hook *table)
{
    for (const struct hook *hook = table; owner && hook->class; hook++)
        row_for(hook)->hook = *hook;
}

static void add_hooks(void)
{
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        hooks_add(tables[i]);
}

static const char *lasting_text(const char *text)
{
    return format("%s", tape_text(text) ?: "");
}

void hooks_begin(JNIEnv *jni)
{
    if (!is_java_thread_on_tape() || !tape_has_rules(RULES_WITH_MARKS))
        return;
    if (!replaying) {
        add_hooks();
        is_marking = true;
    }
    tape_begin(EVENT_HOOK_LIST);
    row_count = tape_size(row_count, MOST_ROWS / 2);
    for (struct row *row = rows; row < rows + row_count; row++) {
        row->hook.class = lasting_text(row->hook.class);
        row->hook.method = lasting_text(row->hook.method);
        row->hook.parameters = lasting_text(row->hook.parameters);
        row->makes_event = true;
    }
    tape_end();
    watch_rows(jni);
}

void hooks_make_marks(JNIEnv *jni)
{
    add_hooks();
    is_marking = true;
    watch_rows(jni);
}

bool hooks_are_marking(void)
{
    return is_marking;
}
