// Follows TestNG. An invoker gives its listeners an ITestResult as a test starts, and again as it
// ends.
#include "recorder/jvm/agent/tests/attempts.h"
#include "recorder/jvm/agent/tests/hooks.h"

#define INTERNAL "Lorg/testng/internal/"
#define RESULT "Lorg/testng/ITestResult;"

enum { FAILURE = 2, SKIP = 3, STARTED = 16 }; // as in ITestResult
enum { MOST_PARAMETERS = 16, MOST_SOFT_ERRORS = 64 };

struct result {
    struct reported_test test;
    jobject method_object;
    char *class, *method, *key, *name, *context;
};

static void result_free(struct result *result)
{
    free(result->class);
    free(result->method);
    free(result->key);
    free(result->name);
    free(result->context);
}

#define TEST_RESULT __attribute__((cleanup(result_free))) struct result

// What the last SoftAssert on this thread had gathered, until the test ends.
static THREAD_LOCAL jobject *soft_errors;

// Gives a test's name with its parameters, as in `Till.adds(1, "a")`.
static char *name_with(JNIEnv *jni, const char *key, jobjectArray parameters, int count)
{
    char *name = format("%s", key);
    for (int i = 0; i < count && i < MOST_PARAMETERS; i++) {
        FREED char *before = name;
        FREED char *value = preview(jni, 'L', read_element(jni, parameters, i, 'L'));
        bool is_last = i + 1 == count || i + 1 == MOST_PARAMETERS;
        name = format("%s%s%s%s", before, i ? ", " : "(", value, is_last ? ")" : "");
    }
    return name;
}

// A method is wrapped where it runs in several threads, and is a light copy where memory is saved.
static bool describe(JNIEnv *jni, const struct hook_call *call, struct result *result)
{
    jobject method = OBJECT_FIELD(call->arguments[0], "m_method");
    method = OBJECT_FIELD(method, "testNGMethod") ?: method;
    if (!OBJECT_FIELD(method, "m_methodName"))
        method = OBJECT_FIELD(method, "m_method") ?: method;
    jobject test_class = OBJECT_FIELD(method, "m_testClass") ?: OBJECT_FIELD(method, "testClass");
    jobject class =
        OBJECT_FIELD(test_class, "m_testClass") ?: OBJECT_FIELD(method, "m_methodClass");
    result->method = TEXT_FIELD(method, "m_methodName") ?: TEXT_FIELD(method, "methodName");
    if (!result->method || !inherits_from(jni, class, "Ljava/lang/Class;"))
        return false;
    jobject context = OBJECT_FIELD(call->receiver, "m_testContext");
    jobject parameters = OBJECT_FIELD(call->arguments[0], "m_parameters");
    bool has_parameters = parameters && is_reference(element_type(jni, parameters));
    int count = has_parameters ? JNI(GetArrayLength, parameters) : 0;
    result->method_object = method;
    result->class = class_name(class);
    result->key = format("%s.%s", result->class, result->method);
    result->name = name_with(jni, result->key, parameters, count);
    result->context = TEXT_FIELD(context, "m_testName");
    result->test = (struct reported_test){.run = context,
                                          .key = result->key,
                                          .name = result->name,
                                          .variant = result->context,
                                          .class = result->class,
                                          .method = result->method,
                                          .parameters = count};
    return true;
}

static void forget_soft_errors(JNIEnv *jni)
{
    for (const jobject *error = soft_errors; error && *error; error++)
        JNI(DeleteGlobalRef, *error);
    free(soft_errors);
    soft_errors = NULL;
}

static void on_assert_all(JNIEnv *jni, const struct hook_call *call)
{
    forget_soft_errors(jni);
    if (!attempts_on_thread(self.id))
        return;
    soft_errors = elements_of(jni, OBJECT_FIELD(call->receiver, "m_errors"));
    for (jobject *error = soft_errors; *error; error++)
        *error = error - soft_errors < MOST_SOFT_ERRORS ? JNI(NewGlobalRef, *error) : NULL;
}

// assertAll() throws a new error, which has only the messages of the others.
static bool sums_up_soft_errors(JNIEnv *jni, jthrowable error)
{
    FREED char *whole = TEXT_FIELD(error, "detailMessage");
    FREED char *first = soft_errors ? TEXT_FIELD(*soft_errors, "detailMessage") : NULL;
    return whole && first && strstr(whole, first);
}

static void add_errors(JNIEnv *jni, struct attempt *attempt, jthrowable error)
{
    if (!sums_up_soft_errors(jni, error)) {
        attempts_add_error(jni, attempt, error);
        return;
    }
    for (const jobject *soft = soft_errors; *soft; soft++)
        attempts_add_error(jni, attempt, *soft);
}

// An attempt that is to be retried counts as skipped. Version 7 says so. Before that, it is one
// whose method has a retry analyzer and threw an error of its own.
static bool is_retried(JNIEnv *jni, jobject object, const struct result *result, jthrowable error)
{
    char type;
    if (own_field(JNI(GetObjectClass, object), "m_wasRetried", &type))
        return BOOLEAN_FIELD(object, "m_wasRetried");
    return error && OBJECT_FIELD(result->method_object, "m_retryAnalyzer") &&
           !inherits_from(jni, error, "Lorg/testng/SkipException;") &&
           !attempts_is_hook_error(jni, error);
}

// The JUnit Platform's engine finds the tests by a run in which each passes without being called.
static bool is_dry_run(JNIEnv *jni)
{
    FREED char *value = system_property(jni, "testng.mode.dryrun");
    return value && !strcasecmp(value, "true");
}

// Some versions tell of no start where a test is skipped, or its data provider fails.
static void on_test(JNIEnv *jni, const struct hook_call *call)
{
    TEST_RESULT result = {0};
    if (is_dry_run(jni) || !describe(jni, call, &result))
        return;
    int status = INT_FIELD(call->arguments[0], "m_status");
    if (status == STARTED) {
        attempts_start(jni, &result.test);
        return;
    }
    struct attempt *attempt = attempts_find(jni, &result.test);
    jthrowable error = OBJECT_FIELD(call->arguments[0], "m_throwable");
    bool retried = attempt && status == SKIP && is_retried(jni, call->arguments[0], &result, error);
    attempt = attempt ?: attempts_start(jni, &result.test);
    if (!attempt)
        return;
    if (status == FAILURE || retried)
        add_errors(jni, attempt, error);
    else if (status == SKIP)
        attempt->result = MARK_SKIP;
    attempts_end(jni, attempt, retried);
    forget_soft_errors(jni);
}

// From 7.13 on, most results go straight to an overload that also takes the method. The older
// method passes its result on to that one, and it must not count twice.
static THREAD_LOCAL bool is_passed_on;

static void on_result(JNIEnv *jni, const struct hook_call *call)
{
    is_passed_on = true;
    on_test(jni, call);
}

static void on_method_and_result(JNIEnv *jni, const struct hook_call *call)
{
    struct hook_call without_method = *call;
    without_method.arguments[0] = call->arguments[1];
    if (!is_passed_on)
        on_test(jni, &without_method);
    is_passed_on = false;
}

static void on_configuration(JNIEnv *jni, const struct hook_call *call)
{
    TEST_RESULT result = {0};
    if (INT_FIELD(call->arguments[0], "m_status") != FAILURE || !describe(jni, call, &result))
        return;
    result.test.name = result.key;
    attempts_fail_hook(jni, &result.test, OBJECT_FIELD(call->arguments[0], "m_throwable"));
}

#define HOOK(owner, name, takes, handler)                                                          \
    {                                                                                              \
        .class = owner ";", .method = (name), .parameters = (takes), .handle = (handler)           \
    }

// The invokers were split in 7.0, and moved in 7.5.
const struct hook testng_hooks[] = {
    HOOK(INTERNAL "Invoker", "runTestListeners", "(" RESULT ")", on_test),
    HOOK(INTERNAL "Invoker", "runConfigurationListeners", "(" RESULT, on_configuration),
    HOOK(INTERNAL "TestInvoker", "runTestResultListener", "(" RESULT ")", on_test),
    HOOK(INTERNAL "ConfigInvoker", "runConfigurationListeners", "(" RESULT, on_configuration),
    HOOK(INTERNAL "invokers/TestInvoker", "runTestResultListener", "(" RESULT ")", on_result),
    HOOK(INTERNAL "invokers/TestInvoker", "runTestResultListener",
         "(Lorg/testng/ITestNGMethod;" RESULT ")", on_method_and_result),
    HOOK(INTERNAL "invokers/ConfigInvoker", "runConfigurationListeners", "(" RESULT,
         on_configuration),
    HOOK("Lorg/testng/asserts/SoftAssert", "assertAll", "(", on_assert_all),
    {0},
};
