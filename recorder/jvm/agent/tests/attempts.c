#include "recorder/jvm/agent/tests/attempts.h"

#include "recorder/syscalls/marks.h"
#include "recorder/syscalls/threads.h"

#include <search.h>

enum { MOST_NESTED_ERRORS = 4 };

// A test whose last attempt has failed.
struct failed_test {
    char *identity;
    jweak final_in; // the run that will not try it again, or NULL
};

static struct attempt *under_way; // the latest first
static uint64_t latest;
static void *failed_tests; // a tree, by identity
static jweak last_hook_error;
static uint64_t started_by[MOST_PROGRAM_THREADS]; // for each thread, an attempt's number or 0

static int compare_identities(const void *left, const void *right)
{
    return strcmp(((const struct failed_test *)left)->identity,
                  ((const struct failed_test *)right)->identity);
}

// Says whether this is another attempt at a test that has failed, and forgets that it has.
static bool take_failure(JNIEnv *jni, char *identity, jobject run)
{
    struct failed_test **found =
        tfind(&(struct failed_test){.identity = identity}, &failed_tests, compare_identities);
    struct failed_test *failed = found ? *found : NULL;
    if (!failed)
        return false;
    bool repeats = !failed->final_in || !JNI(IsSameObject, failed->final_in, run);
    tdelete(failed, &failed_tests, compare_identities);
    if (failed->final_in)
        JNI(DeleteWeakGlobalRef, failed->final_in);
    free(failed->identity);
    free(failed);
    return repeats;
}

static void remember_failure(JNIEnv *jni, const struct attempt *attempt, bool may_repeat)
{
    take_failure(jni, attempt->identity, NULL);
    struct failed_test *failed = malloc(sizeof *failed);
    if (!failed)
        abort();
    *failed = (struct failed_test){
        .identity = format("%s", attempt->identity),
        .final_in = may_repeat ? NULL : JNI(NewWeakGlobalRef, attempt->run),
    };
    tsearch(failed, &failed_tests, compare_identities);
}

const struct attempt *attempts_on_thread(int thread)
{
    const struct attempt *attempt = under_way;
    while (attempt && attempt->thread != thread)
        attempt = attempt->next;
    return attempt;
}

uint64_t attempts_latest(void)
{
    return latest;
}

static const struct attempt *outer_attempt(void)
{
    const struct attempt *own = attempts_on_thread(self.id), *starter = under_way;
    while (starter && starter->number != started_by[self.id])
        starter = starter->next;
    return own ?: starter;
}

void attempts_note_thread(int child)
{
    const struct attempt *outer = outer_attempt();
    if (outer && child < MOST_PROGRAM_THREADS)
        started_by[child] = outer->number;
}

static bool is_nested(JNIEnv *jni, const struct reported_test *test)
{
    const struct attempt *outer = outer_attempt();
    return outer && !JNI(IsSameObject, outer->run, test->run);
}

static struct test_location locate(JNIEnv *jni, const struct reported_test *test)
{
    return test_classes_find(jni, test->class, test->method, test->parameters);
}

struct attempt *attempts_start(JNIEnv *jni, const struct reported_test *test)
{
    if (is_nested(jni, test))
        return NULL;
    struct attempt *attempt = malloc(sizeof *attempt);
    if (!attempt)
        abort();
    latest = mark_next_attempt();
    *attempt = (struct attempt){
        .number = latest,
        .start_event = jvm_present_event(),
        .thread = self.id,
        .location = locate(jni, test),
        .result = MARK_PASS,
        .run = JNI(NewWeakGlobalRef, test->run),
        .key = format("%s", test->key),
        .identity = format("%s\n%s", test->variant ?: "", test->name),
        .next = under_way,
    };
    under_way = attempt;
    bool repeats = !test->has_same_name && take_failure(jni, attempt->identity, test->run);
    mark_make(&(struct new_mark){
        .kind = repeats ? MARK_RETRY : MARK_START,
        .attempt = attempt->number,
        .name = test->name,
        .variant = test->variant,
        .file = attempt->location.file,
        .line = attempt->location.line,
    });
    return attempt;
}

// Tests with the same name may run side by side, and then each is on its own thread.
struct attempt *attempts_find(JNIEnv *jni, const struct reported_test *test)
{
    struct attempt *found = NULL;
    for (struct attempt *each = under_way; each; each = each->next) {
        if (strcmp(each->key, test->key) != 0 || !JNI(IsSameObject, each->run, test->run))
            continue;
        if (each->thread == self.id)
            return each;
        found = each;
    }
    return found;
}

// Gives the list of an error that only gathers others, or NULL.
static jobject gathered_errors(JNIEnv *jni, jthrowable error)
{
    if (inherits_from(jni, error, "Lorg/opentest4j/MultipleFailuresError;"))
        return OBJECT_FIELD(error, "failures");
    if (inherits_from(jni, error, "Lorg/junit/runners/model/MultipleFailureException;"))
        return OBJECT_FIELD(error, "fErrors");
    return NULL;
}

static void mark_error(JNIEnv *jni, struct new_mark mark, const struct attempt *attempt,
                       jthrowable error, int depth)
{
    if (!inherits_from(jni, error, "Ljava/lang/Throwable;"))
        return;
    FREED jobject *parts =
        elements_of(jni, depth < MOST_NESTED_ERRORS ? gathered_errors(jni, error) : NULL);
    for (const jobject *part = parts; *part; part++)
        mark_error(jni, mark, attempt, *part, depth + 1);
    if (*parts)
        return;
    FREED char *message = throwable_text(jni, error);
    bool is_full_heap =
        !mark.attempt && strstr(message, "java.lang.OutOfMemoryError: Java heap space") == message;
    FREED char *explained = is_full_heap ? format("the heap was full: %s", message) : NULL;
    mark.kind = MARK_ERROR;
    mark.message = explained ?: message;
    mark_make(&mark);
    jvm_error_marked(jni, error, attempt);
}

void attempts_add_error(JNIEnv *jni, struct attempt *attempt, jthrowable error)
{
    attempt->result = MARK_FAIL;
    mark_error(jni, (struct new_mark){.attempt = attempt->number}, attempt, error, 0);
}

void attempts_end(JNIEnv *jni, struct attempt *attempt, bool may_repeat)
{
    mark_make(&(struct new_mark){.kind = attempt->result, .attempt = attempt->number});
    if (attempt->result == MARK_FAIL)
        remember_failure(jni, attempt, may_repeat);
    struct attempt **link = &under_way;
    while (*link != attempt)
        link = &(*link)->next;
    *link = attempt->next;
    JNI(DeleteWeakGlobalRef, attempt->run);
    free(attempt->identity);
    free(attempt->key);
    free(attempt);
}

void attempts_skip(JNIEnv *jni, const struct reported_test *test)
{
    struct attempt *attempt = attempts_start(jni, test);
    if (!attempt)
        return;
    attempt->result = MARK_SKIP;
    attempts_end(jni, attempt, false);
}

bool attempts_is_hook_error(JNIEnv *jni, jthrowable error)
{
    return error && last_hook_error && JNI(IsSameObject, last_hook_error, error);
}

// A runner that passes a failure on to another run's listeners tells of it twice.
void attempts_fail_hook(JNIEnv *jni, const struct reported_test *hook, jthrowable error)
{
    static char *last_name;
    if (is_nested(jni, hook) ||
        (last_name && attempts_is_hook_error(jni, error) && !strcmp(last_name, hook->name)))
        return;
    if (last_hook_error)
        JNI(DeleteWeakGlobalRef, last_hook_error);
    last_hook_error = JNI(NewWeakGlobalRef, error);
    free(last_name);
    last_name = format("%s", hook->name);
    struct test_location location = locate(jni, hook);
    mark_error(jni,
               (struct new_mark){.name = hook->name, .file = location.file, .line = location.line},
               NULL, error, 0);
}

void attempts_note_uncaught(JNIEnv *jni, jthrowable error)
{
    mark_error(jni, (struct new_mark){0}, NULL, error, 0);
}
