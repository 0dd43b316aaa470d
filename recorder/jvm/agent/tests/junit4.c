// Follows JUnit 4. Every runner tells a RunNotifier of its tests, each as a Description.
#include "recorder/jvm/agent/tests/attempts.h"
#include "recorder/jvm/agent/tests/hooks.h"

#define NOTIFIER "Lorg/junit/runner/notification/RunNotifier;"
#define TAKES_DESCRIPTION "(Lorg/junit/runner/Description;)"
#define TAKES_FAILURE "(Lorg/junit/runner/notification/Failure;)"

struct description {
    struct reported_test test;
    char *shown, *name, *class, *method;
};

static void description_free(struct description *description)
{
    free(description->shown);
    free(description->name);
    free(description->class);
    free(description->method);
}

#define DESCRIPTION __attribute__((cleanup(description_free))) struct description

// A test is shown as `method(Class)`, with any parameters after the method. A suite has only a
// name, which is mostly its class's.
static bool describe(JNIEnv *jni, jobject notifier, jobject object, struct description *result)
{
    char *shown = TEXT_FIELD(object, "fDisplayName");
    if (!shown)
        return false;
    result->shown = shown;
    const char *open = strrchr(shown, '(');
    if (open && shown[strlen(shown) - 1] == ')') {
        int length = (int)strcspn(shown, "[(");
        while (length && shown[length - 1] == ' ')
            length--;
        result->class = format("%.*s", (int)strlen(open) - 2, open + 1);
        result->method = format("%.*s", length, shown);
        result->name = format("%s.%.*s", result->class, (int)(open - shown), shown);
    }
    result->test = (struct reported_test){.run = notifier,
                                          .key = shown,
                                          .name = result->name ?: shown,
                                          .class = result->class ?: shown,
                                          .method = result->method};
    return true;
}

// Two sets of parameters may be shown alike. Such tests run within one suite of their class, and a
// rerun comes after that has finished. Before 4.13 nothing tells of suites, so they count as one.
static struct failed_case {
    char *shown, *class;
    jweak description;
    struct failed_case *next;
} * failed_cases;
static bool has_suite_events;

static void remember_case(JNIEnv *jni, const struct description *description, jobject object)
{
    if (!has_suite_events || !description->class || !strchr(description->shown, '['))
        return;
    struct failed_case *failed = malloc(sizeof *failed);
    if (!failed)
        abort();
    *failed = (struct failed_case){.shown = format("%s", description->shown),
                                   .class = format("%s", description->class),
                                   .description = JNI(NewWeakGlobalRef, object),
                                   .next = failed_cases};
    failed_cases = failed;
}

static bool has_same_name(JNIEnv *jni, const char *shown, jobject object)
{
    for (const struct failed_case *each = failed_cases; each; each = each->next)
        if (!strcmp(each->shown, shown))
            return !JNI(IsSameObject, each->description, object);
    return false;
}

static void on_suite_start(JNIEnv *jni, const struct hook_call *call)
{
    (void)jni, (void)call;
    has_suite_events = true;
}

static void on_suite_finish(JNIEnv *jni, const struct hook_call *call)
{
    FREED char *name = TEXT_FIELD(call->arguments[0], "fDisplayName");
    for (struct failed_case **link = &failed_cases; name && *link;) {
        struct failed_case *each = *link;
        if (strcmp(each->class, name) != 0) {
            link = &each->next;
            continue;
        }
        *link = each->next;
        JNI(DeleteWeakGlobalRef, each->description);
        free(each->shown);
        free(each->class);
        free(each);
    }
}

// A notifier that was asked to stop throws instead of starting the test.
static void on_start(JNIEnv *jni, const struct hook_call *call)
{
    DESCRIPTION description = {0};
    bool stops =
        BOOLEAN_FIELD(call->receiver, "pleaseStop") || BOOLEAN_FIELD(call->receiver, "fPleaseStop");
    if (stops || !describe(jni, call->receiver, call->arguments[0], &description))
        return;
    description.test.has_same_name = has_same_name(jni, description.shown, call->arguments[0]);
    attempts_start(jni, &description.test);
}

static void on_finish(JNIEnv *jni, const struct hook_call *call)
{
    DESCRIPTION description = {0};
    if (!describe(jni, call->receiver, call->arguments[0], &description))
        return;
    struct attempt *attempt = attempts_find(jni, &description.test);
    if (!attempt)
        return;
    if (attempt->result == MARK_FAIL)
        remember_case(jni, &description, call->arguments[0]);
    attempts_end(jni, attempt, true);
}

static void skip(JNIEnv *jni, jobject notifier, jobject object)
{
    DESCRIPTION description = {0};
    if (!describe(jni, notifier, object, &description))
        return;
    struct attempt *attempt = attempts_find(jni, &description.test);
    if (!attempt)
        attempts_skip(jni, &description.test);
    else if (attempt->result != MARK_FAIL)
        attempt->result = MARK_SKIP;
}

static void on_ignored(JNIEnv *jni, const struct hook_call *call)
{
    skip(jni, call->receiver, call->arguments[0]);
}

static void on_assumption(JNIEnv *jni, const struct hook_call *call)
{
    skip(jni, call->receiver, OBJECT_FIELD(call->arguments[0], "fDescription"));
}

static void on_failure(JNIEnv *jni, const struct hook_call *call)
{
    DESCRIPTION description = {0};
    jobject failure = call->arguments[0];
    if (!describe(jni, call->receiver, OBJECT_FIELD(failure, "fDescription"), &description))
        return;
    jthrowable error = OBJECT_FIELD(failure, "fThrownException");
    struct attempt *attempt = attempts_find(jni, &description.test);
    if (attempt)
        attempts_add_error(jni, attempt, error);
    else
        attempts_fail_hook(jni, &description.test, error);
}

#define HOOK(name, takes, handler)                                                                 \
    {                                                                                              \
        .class = NOTIFIER, .method = (name), .parameters = (takes), .handle = (handler)            \
    }

const struct hook junit4_hooks[] = {
    HOOK("fireTestSuiteStarted", TAKES_DESCRIPTION, on_suite_start),
    HOOK("fireTestSuiteFinished", TAKES_DESCRIPTION, on_suite_finish),
    HOOK("fireTestStarted", TAKES_DESCRIPTION, on_start),
    HOOK("fireTestFinished", TAKES_DESCRIPTION, on_finish),
    HOOK("fireTestIgnored", TAKES_DESCRIPTION, on_ignored),
    HOOK("fireTestAssumptionFailed", TAKES_FAILURE, on_assumption),
    HOOK("fireTestFailure", TAKES_FAILURE, on_failure),
    {0},
};
