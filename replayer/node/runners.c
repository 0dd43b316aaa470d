#include "replayer/node/runners.h"

// The `name`s from `task` up through its `parent`s, for those that are not `root`.
#define TITLES(task, parent, root)                                                                 \
    "(function up(t) { return !t || " root " ? [] : [...up(t." parent "), t.name]; })(" task ")"

#define JEST_WILL_NOT_RETRY(task)                                                                  \
    task ".invocations > (globalThis[globalThis.Symbol.for('RETRY_TIMES')] || 0)"
#define JEST_TITLES(task) TITLES(task, "parent", "!t.parent")
#define VITEST_TITLES(task) TITLES(task, "suite", "false")

const struct probe probes[] = {
    // A hook's error is given to its test too, and so is a subtest's to its parent.
    {"node:internal/test_runner/test", "this.error = err;",
     "!this.isTodo && !this.expectFailure && "
     "(this.constructor.name !== 'TestHook' || (this.hookType === 'after' && "
     "!this.parentTest?.parent)) && "
     "err?.failureType !== 'subtestsFailed' && "
     "!(err?.failureType === 'cancelledByParent' && this.parent?.error)",
     "err?.code === 'ERR_TEST_FAILURE' ? err.cause : err", TITLES("this", "parent", "!t.parent")},

    {"node:internal/test_runner/harness", "process.exitCode = kGenericUserError;",
     "typeof eventName === 'string'", "err", "null"},

    {"mocha/lib/runner.", "++this.failures;", "true", "err", "test.titlePath()"},
    {"mocha/lib/runner.", "self.emit(constants.EVENT_TEST_RETRY, test, err);", "true", "err",
     "test.titlePath()", .retries = true},

    {"jest-circus/build/", "event.test.status = 'done';",
     "event.test.errors.length > 0 && " JEST_WILL_NOT_RETRY("event.test"),
     "[event.test.errors[0]].flat()[0]", JEST_TITLES("event.test")},
    {"jest-circus/build/", "state.unhandledErrors.push([error, asyncError]);", "true", "error",
     "[..." JEST_TITLES("describeBlock") ", 'afterAll']"},
    {"jest-circus/build/", "state.unhandledErrors.push(event.error);", "true", "event.error",
     "null"},
    {"jest-circus/build/", "test.errors.push(...failures.map(",
     "failures.length > 0 && test.errors.length === 0 && " JEST_WILL_NOT_RETRY("test"),
     "failures[0].error", JEST_TITLES("test")},
    {"jest-circus/build/", "event.test.errors = [];", "event.test.errors.length > 0",
     "[event.test.errors[0]].flat()[0]", JEST_TITLES("event.test"), .retries = true},
    {"jest-runner/build/", "before uninstalling sourcemaps", "true",
     "typeof err === 'undefined' ? error : err", "[path]"},

    {"@vitest/runner/dist/", "test.result.duration = now() - start;",
     "test.result.state === 'fail'", "test.result.errors?.[0]", VITEST_TITLES("test")},
    {"@vitest/runner/dist/", "suite.result.duration = now() - start;",
     "suite.result.errors?.length > 0", "suite.result.errors[0]", VITEST_TITLES("suite")},
    {"@vitest/runner/dist/", "markTasksAsSkipped(suite, runner);",
     "suite.result?.errors?.length > 0", "suite.result.errors[0]", VITEST_TITLES("suite")},
    {"@vitest/runner/dist/", "test.result.state = \"run\";", "test.result.state === 'fail'",
     "test.result.errors?.at(-1)", VITEST_TITLES("test"), .retries = true},
    {"vitest/dist/chunks/", "rpc.onUnhandledError(error, type);", "true", "err", "null"},

    // The main thread's uncaught errors are seen in native code.
    {"node:internal/main/worker_thread", "if (!process._exiting) {", "true", "error", "null"},
};

const size_t probe_count = sizeof probes / sizeof *probes;
