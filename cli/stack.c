#include "base/json_text.h"
#include "cli/query_common.h"
#include "cli/test_scope.h"
#include "server/queries/jvm.h"

#include <string.h>

static bool is_runtimes(const json_t *frame)
{
    return starts_with(string_member(frame, "url"), "node:");
}

// Node's own frames would bury the user's, so only JSON has them, unless one is on top.
static void print_frames(const struct question *question, const json_t *frames, const char *indent)
{
    json_t *frame, *value;
    const char *name;
    size_t index;
    json_array_foreach (frames, index, frame) {
        if (index && is_runtimes(frame))
            continue;
        printf("%sat ", indent);
        print_frame(question, frame);
        putchar('\n');
        json_object_foreach (is_runtimes(frame) ? NULL : json_object_get(frame, "locals"), name,
                             value) {
            printf("%s    ", indent);
            print_untrusted(stdout, name, false);
            fputs(" = ", stdout);
            print_untrusted(stdout, json_string_value(value), false);
            putchar('\n');
        }
    }
}

static void print_locks(const json_t *thread)
{
    json_t *awaits = json_object_get(thread, "awaits"), *lock;
    size_t index;
    fputs(", ", stdout);
    print_member(thread, "state");
    if (awaits) {
        putchar(' ');
        print_member(awaits, "text");
    }
    puts(json_is_true(json_object_get(thread, "deadlocked")) ? ", in a deadlock:" : ":");
    json_array_foreach (json_object_get(thread, "holds"), index, lock) {
        fputs("  holds ", stdout);
        print_untrusted(stdout, json_string_value(lock), false);
        putchar('\n');
    }
}

static void print_thread(const struct question *question, const json_t *thread)
{
    json_t *each;
    size_t index;
    print_member(thread, "name");
    if (string_member(thread, "state"))
        print_locks(thread);
    else if (string_member(thread, "point"))
        printf(", at %s:\n", string_member(thread, "point"));
    else
        puts(json_object_get(thread, "nativeFrames") ? ":" : ": in its event loop");
    json_array_foreach (json_object_get(thread, "nativeFrames"), index, each) {
        fputs("  in ", stdout);
        print_untrusted(stdout, json_string_value(each), false);
        putchar('\n');
    }
    print_frames(question, json_object_get(thread, "frames"), "  ");
    json_array_foreach (json_object_get(thread, "scheduled"), index, each) {
        fputs("  scheduled by ", stdout);
        print_member(each, "description");
        putchar('\n');
        print_frames(question, json_object_get(each, "frames"), "    ");
    }
    json_array_foreach (json_object_get(thread, "waits"), index, each) {
        const json_t *start = json_array_get(json_object_get(each, "scheduled"), 0);
        fputs("  its event loop was waiting for ", stdout);
        print_member(each, "what");
        fputs(start ? ", started\n" : "\n", stdout);
        print_frames(question, json_object_get(start, "frames"), "    ");
    }
}

static void add_test(json_t *answer, struct reader *reader, const char *wanted,
                     struct opening opening)
{
    const json_t *first = json_array_get(json_object_get(answer, "threads"), 0);
    struct test_scope scope;
    const char *name = NULL;
    if (opening.failure) {
        name = opening.failure->test;
        json_object_set_new(answer, "test", *name ? json_text(name) : json_null());
        return;
    }
    test_scope_open(&scope, reader, wanted, TESTS_IF_RECORDED);
    test_scope_takes(&scope, string_member(first, "point") ?: opening.at, 0, &name);
    name = scope.chosen.name ?: name;
    if (scope.lookup)
        json_object_set_new(answer, "test", name ? json_text(name) : json_null());
    test_scope_close(&scope);
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {{"at", required_argument, NULL, 'a'},
                                            {"test", required_argument, NULL, 't'},
                                            ASKING_OPTIONS,
                                            {0}};
    struct wishes wishes = {0};
    bool json = false;
    for (int option; (option = next_option(&stack_cli, argc, argv, ":", options)) != -1;) {
        if (option == 'j')
            json = true;
        else
            take_wish(&wishes, option);
    }
    struct reader *reader = open_recording(&stack_cli, argc, argv);
    struct opening opening = choose_opening(reader, wishes, "end");
    struct question question = question_about(reader, wishes, opening);
    bool is_ending = opening.failure ? opening.failure->kind == FAILURE_TIMEOUT ||
                                           opening.failure->kind == FAILURE_SIGNAL
                                     : !strcmp(opening.at, "end");
    struct error error;
    json_t *thread, *deadlock,
        *answer = jvm_in_question(&question)
                      ? answer_jvm_stack(&question, opening.at, &error)
                      : answer_stack(&question, opening.at, is_ending, &error);
    size_t index;
    if (!answer)
        die("%s", error.text);
    show_progress(NULL);
    add_test(answer, reader, wishes.test, opening);
    if (json)
        print_answer(answer);
    json_array_foreach (json ? NULL : json_object_get(answer, "threads"), index, thread) {
        fputs(index ? "\n" : "", stdout);
        print_thread(&question, thread);
    }
    if (!json && string_member(answer, "test")) {
        fputs("\nThis is in the test ", stdout);
        print_member(answer, "test");
        putchar('\n');
    }
    json_array_foreach (json ? NULL : json_object_get(answer, "deadlocks"), index, deadlock) {
        putchar('\n');
        print_untrusted(stdout, string_member(deadlock, "text"), true);
        putchar('\n');
    }
    json_decref(answer);
    return finish_asking(&question);
}

const struct command stack_cli = {
    "stack",
    "show every thread's stack and locals at a point",
    "usage: reprise stack FILE [OPTIONS]\n\n"
    "Shows the stacks of a process's threads with their local variables, and what scheduled the\n"
    "code that is running. For a run that hung, it also shows what the event loop was waiting "
    "for.\n\n"
    "  --at WHERE     start, end, failure or a point (the failure, or else the end)\n"
    "  --test NAME    in this test, whose own those places then are\n"
    "  --json         print it as JSON\n" ONE_PROCESS_HELP "\n"
    "Example:\n"
    "  reprise stack flaky.reprise --at failure\n",
    run,
};
