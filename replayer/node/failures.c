// Notices failures during a first pass: an error that nothing caught, or one that a test runner
// holds against a test. Each is reported with the throw that it began at.
#include "replayer/node/debugger.h"
#include "replayer/node/heap.h"
#include "replayer/node/runners.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A runner gives its verdict after the test's hooks have run, which may throw a good deal.
enum { THROWS_KEPT = 4096, NAME_SIZE = 4096, TEXT_SIZE = 16 << 10 };

static const char probe_mark[] = "/* reprise probe */";

// An object began at its first throw. A copy, or any other value, is known only by its likeness, so
// the last throw of that is the best guess.
static const char describer[] =
    "(ask, subject, ...thrown) => {"
    "  const [error, titles, retries = 0] = ask ? subject() : [subject, null];"
    "  const isObject = (value) => Object(value) === value;"
    "  const attempt = (make, otherwise) => { try { return make(); } catch { return otherwise; } };"
    "  const isLike = (other) => isObject(error) && error.message !== undefined"
    "    ? attempt(() => other.message === error.message) : other === error;"
    "  let at = isObject(error) ? thrown.indexOf(error) : -1;"
    "  if (at < 0) at = thrown.findLastIndex(isLike);"
    "  if (isObject(thrown[at])) at = thrown.indexOf(thrown[at]);"
    "  const message = attempt(() => typeof error?.message !== 'string'"
    "    ? (isObject(error) ? JSON.stringify(error) : String(error))"
    "    : [error.name, error.message].filter(Boolean).join(': '), 'an error');"
    "  return [at, titles?.filter(Boolean).join(' > ') ?? 0, `${message}`, retries];"
    "}";

struct thrown {
    v8_handle value;
    uint64_t block;
    int64_t index;
};

NODE_FUNCTION(v8_handle, evaluate_globally, struct isolate *, v8_handle, int, bool);
NODE_FUNCTION(v8_handle, call_from_outside, v8_handle, v8_handle, v8_handle, int, v8_handle *);
NODE_FUNCTION(v8_handle, current_context, struct isolate *);
NODE_FUNCTION(v8_handle, script_name, v8_handle);

static struct thrown throws[THROWS_KEPT];
static uint64_t throw_count, verdict_block;

void note_throw(v8_handle exception)
{
    if (!OUTSIDE(stack_depth())) // it is at no position
        return;
    const struct thrown *last = &throws[(throw_count - 1) % THROWS_KEPT];
    struct thrown *next = &throws[throw_count++ % THROWS_KEPT];
    outside_enter();
    if (next->value)
        v8_dispose_global(next->value);
    *next = (struct thrown){v8_global(debugged, exception), current_block(),
                            last->block == current_block() ? last->index + 1 : 0};
    outside_leave();
}

struct question {
    v8_handle subject;
    bool is_probe;
};

// It runs the program's getters, so it is in a copy.
static int describe(void *context)
{
    enum { WITHOUT_BREAKS = 1 };
    const struct question *question = context;
    static v8_handle arguments[2 + THROWS_KEPT];
    uint64_t oldest = throw_count > THROWS_KEPT ? throw_count - THROWS_KEPT : 0;
    int count = 0;
    arguments[count++] = v8_local(debugged, smi_of(question->is_probe));
    arguments[count++] = question->subject;
    for (uint64_t i = oldest; i < throw_count; i++)
        arguments[count++] = throws[i % THROWS_KEPT].value;

    v8_handle function =
        evaluate_globally(debugged, v8_string(debugged, describer), WITHOUT_BREAKS, false);
    v8_handle answer = function ? call_from_outside(function, current_context(debugged),
                                                    v8_undefined(debugged), count, arguments)
                                : NULL;
    if (!answer)
        return false;
    int at = smi_value(items_of_array(*answer)[0]);
    v8_object retries = items_of_array(*answer)[3];
    v8_handle titles = v8_local(debugged, items_of_array(*answer)[1]);
    v8_handle message = v8_local(debugged, items_of_array(*answer)[2]);

    static struct {
        struct verdict verdict;
        char texts[2 * TEXT_SIZE];
    } failure;
    const struct thrown *thrown = at < 0 ? NULL : &throws[(oldest + (uint64_t)at) % THROWS_KEPT];
    enum failure_kind kind = smi_value(retries) ? FAILURE_RETRIED
                             : is_smi(*titles)  ? FAILURE_UNCAUGHT
                                                : FAILURE_TEST;
    failure.verdict =
        (struct verdict){thrown ? thrown->block : verdict_block, thrown ? thrown->index : -1, kind};
    char *end = failure.texts;
    end += strlen(v8_text(debugged, is_smi(*titles) ? NULL : titles, end, TEXT_SIZE)) + 1;
    end += strlen(v8_text(debugged, message, end, TEXT_SIZE)) + 1;
    report(REPORT_FAILURE, 0, 0, &failure, (size_t)(end - (char *)&failure));
    return true;
}

bool is_probe(v8_handle condition)
{
    char start[sizeof probe_mark];
    return image->purpose == TO_FIND_FAILURES &&
           strcmp(v8_text(debugged, condition, start, sizeof start), probe_mark) == 0;
}

void report_verdict(v8_handle probe, uint64_t block)
{
    verdict_block = block;
    ask_copy(describe, &(struct question){probe, true});
}

NODE_HOOK(void, report_uncaught, void *agent, v8_handle error, v8_handle message)
{
    if (image->purpose == TO_FIND_FAILURES && is_in_leg() && is_debugged_thread()) {
        verdict_block = current_block();
        uint64_t suspended = debugger_enter();
        ask_copy(describe, &(struct question){error, false});
        debugger_leave(suspended);
    }
    real_report_uncaught(agent, error, message);
}

static int utf16_length(const char *text, const char *end)
{
    int length = 0;
    for (; text < end; text++)
        length += ((*text & 0xc0) != 0x80) + ((unsigned char)*text >= 0xf0);
    return length;
}

static void plant(const struct probe *probe, v8_handle script, const char *source)
{
    const char *statement = strstr(source, probe->statement);
    char *condition;
    if (!statement || asprintf(&condition, "%s (%s) && (() => [%s, %s, %d])", probe_mark,
                               probe->failed, probe->error, probe->titles, probe->retries) < 0)
        return;
    set_breakpoint(script, utf16_length(source, statement), v8_string(debugged, condition));
    free(condition);
}

static char *source_of(v8_handle script)
{
    enum { SCRIPT_SOURCE = 8, LONGEST_RUNNER = 16 << 20 };
    v8_handle source = v8_local(debugged, *field_of(*script, SCRIPT_SOURCE));
    return v8_copy_text(debugged, is_string(*source) ? source : NULL, LONGEST_RUNNER);
}

void note_script(v8_handle script)
{
    if (image->purpose != TO_FIND_FAILURES || !is_in_leg() || !on_tape())
        return;
    HANDLE_SCOPE(debugged);
    char name[NAME_SIZE], *source = NULL;
    outside_enter();
    v8_text(debugged, script_name(script), name, sizeof name);
    for (size_t i = 0; i < probe_count; i++)
        if (strstr(name, probes[i].script))
            plant(&probes[i], script, source ? source : (source = source_of(script)));
    free(source);
    outside_leave();
}
