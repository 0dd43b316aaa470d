#include "server/why/spectrum.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/threads.h"
#include "replayer/run/readings.h"
#include "server/queries/findings.h"

#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

// Tests after the goal count for a multiple of the time that it took to get there, or for this
// long.
#define LEAST_NS_AFTER_GOAL 500000000LL
enum { TIMES_AS_LONG = 3 };

// Once this many are counted, one more is not worth that time by itself.
enum { ENOUGH_TESTS = 40 };

enum { PATIENCE_MS = 15000, LOOK_NS = 100000000 };

struct counted_line {
    struct line_counts counts;

    const struct test *last; // that was counted
};

struct spectrum {
    struct query_scope scope;
    const struct test_log *tests;
    struct point goal;
    pthread_t thread;
    bool is_running;
    int stop; // the thread's interrupt
    int64_t began_ms;

    ARRAY(struct counted_line) lines;
    struct hash_map by_place;
    bool *is_counted; // by test
    struct line_counts totals;
};

static void count(struct line_counts *counts, const struct test *test)
{
    counts->failed += test->has_failed;
    counts->passed += !test->has_failed;
}

static size_t *find_line(const struct spectrum *spectrum, const char *url, int line, char **place)
{
    *place = format_text("%d:%s", line, url);
    return hash_map_find(&spectrum->by_place, *place, strlen(*place));
}

static void take_line(void *context, const struct covered_line *covered)
{
    struct spectrum *spectrum = context;
    char *place;
    const size_t *known = find_line(spectrum, covered->url, covered->line, &place);
    size_t index = known ? *known : spectrum->lines.count;
    if (!known) {
        hash_map_set(&spectrum->by_place, place, strlen(place), index);
        ARRAY_PUSH(&spectrum->lines, (struct counted_line){0});
    }
    free(place);

    struct counted_line *line = &spectrum->lines.items[index];
    const struct test *test = covered->test;
    line->counts.begins_statement = true;
    if (!covered->hits)
        return;
    line->counts.ran_outside |= !test;
    if (!test || test == line->last)
        return;
    line->last = test;
    count(&line->counts, test);
    bool *is_counted = &spectrum->is_counted[test - spectrum->tests->tests.items];
    if (!*is_counted)
        count(&spectrum->totals, test);
    *is_counted = true;
}

// Gives the last event of the tests that count.
static uint64_t find_last_event(const struct spectrum *spectrum, int64_t start_ns)
{
    int64_t goal_ns = start_ns;
    uint64_t last = spectrum->goal.event;
    size_t count = 0;
    ARRAY_EACH (attempt, &spectrum->tests->attempts) {
        const struct mark *start = attempt->start, *end = attempt->end ?: start;
        if (start->process != spectrum->goal.process)
            continue;
        if (start->event <= spectrum->goal.event)
            goal_ns = start->time_ns;
        int64_t after_ns = end->time_ns - goal_ns;
        bool is_late =
            after_ns > LEAST_NS_AFTER_GOAL && after_ns > TIMES_AS_LONG * (goal_ns - start_ns);
        bool is_costly =
            ++count > ENOUGH_TESTS && end->time_ns - start->time_ns > LEAST_NS_AFTER_GOAL;
        if (start->event > spectrum->goal.event && (is_late || is_costly))
            break;
        last = end->event > last ? end->event : last;
    }
    return last;
}

static bool count_lines(struct spectrum *spectrum, struct error *error)
{
    struct query_scope *scope = &spectrum->scope;
    reading_list readings = {0};
    bool is_read = readings_add(scope->reader, query_scope_process(scope), false, &readings, error);
    int64_t start_ns = 0;
    ARRAY_EACH (reading, &readings)
        if (!start_ns && reading->kind <= READING_STAMP)
            start_ns = reading->time;
    ARRAY_FREE(&readings);
    struct coverage_options options = {.until = find_last_event(spectrum, start_ns),
                                       .on_line = take_line,
                                       .context = spectrum,
                                       .tests = spectrum->tests,
                                       .lists_all_lines = true};
    return is_read && recorded_sources_open(&scope->recorded, scope->reader, error) &&
           query_runtime(scope)->queries->coverage(scope, &options, error);
}

// What was counted before a failure still holds, and the chain is right without any counts.
static void *run_replay(void *context)
{
    struct spectrum *spectrum = context;
    struct error error;
    thread_set_interrupt(spectrum->stop);

    if (!count_lines(spectrum, &error))
        LOG("queries", "not all lines of the tests were counted: %s", error.text);

    LOG("queries", "the lines of %d failing and %d passing tests were counted",
        spectrum->totals.failed, spectrum->totals.passed);
    recorded_sources_close(&spectrum->scope.recorded);
    return NULL;
}

static size_t count_attempts(const struct test_log *log, int process)
{
    size_t count = 0;
    ARRAY_EACH (attempt, &log->attempts)
        count += attempt->start->process == process;
    return count;
}

static void ignore_text(void *context, const char *text)
{
    (void)context, (void)text;
}

struct spectrum *spectrum_start(const struct query_request *request, struct point goal)
{
    const struct test_log *log = &request->tests.log;
    if (count_attempts(log, goal.process) < 2 || !query_runtime(&request->scope)->queries->coverage)
        return NULL;
    struct error error;
    struct reader *reader = findings_reopen(request->scope.reader, &error);
    if (!reader)
        return NULL;
    struct spectrum *spectrum = allocate(sizeof *spectrum);
    *spectrum = (struct spectrum){
        .scope = {.reader = reader,
                  .memory = request->scope.memory,
                  .notifier = {.on_note = ignore_text, .on_progress = ignore_text},
                  .process = goal.process,
                  .thread = EVERY_THREAD},
        .tests = log,
        .goal = goal,
        .is_running = true,
        .stop = eventfd(0, EFD_CLOEXEC),
        .began_ms = steady_ms(),
        .is_counted = allocate(log->tests.count)};
    spectrum->thread = start_thread(run_replay, spectrum);
    return spectrum;
}

static void stop(struct spectrum *spectrum)
{
    if (!spectrum->is_running)
        return;
    eventfd_write(spectrum->stop, 1);
    pthread_join(spectrum->thread, NULL);
    spectrum->is_running = false;
}

// Counting can make a test that computes a great deal many times slower.
bool spectrum_wait(struct spectrum *spectrum)
{
    if (!spectrum)
        return true;
    int64_t now_ms = steady_ms(), last_ms = now_ms + (now_ms - spectrum->began_ms) + PATIENCE_MS;
    while (spectrum->is_running && steady_ms() < last_ms && !thread_is_interrupted()) {
        struct timespec soon;
        clock_gettime(CLOCK_REALTIME, &soon);
        soon.tv_nsec += LOOK_NS;
        soon.tv_sec += soon.tv_nsec / 1000000000;
        soon.tv_nsec %= 1000000000;
        spectrum->is_running = pthread_timedjoin_np(spectrum->thread, NULL, &soon) != 0;
    }
    bool is_whole = !spectrum->is_running;
    stop(spectrum);
    return is_whole;
}

void spectrum_free(struct spectrum *spectrum)
{
    if (!spectrum)
        return;
    stop(spectrum);
    close(spectrum->stop);
    reader_close(spectrum->scope.reader);
    ARRAY_FREE(&spectrum->lines);
    hash_map_free(&spectrum->by_place);
    free(spectrum->is_counted);
    free(spectrum);
}

struct line_counts spectrum_totals(const struct spectrum *spectrum)
{
    return spectrum ? spectrum->totals : (struct line_counts){0};
}

struct line_counts spectrum_counts(const struct spectrum *spectrum, const char *url, int line)
{
    if (!spectrum)
        return (struct line_counts){0};
    char *place;
    const size_t *index = find_line(spectrum, url, line, &place);
    free(place);
    return index ? spectrum->lines.items[*index].counts : (struct line_counts){0};
}
