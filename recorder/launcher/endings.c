#include "recorder/launcher/endings.h"

#include "base/clock.h"
#include "recorder/launcher/native_stacks.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

// A fact has these numbers, and then the start and end of each function, with spaces between.
enum {
    AT_THREAD,
    AT_CAUSE,
    AT_STATE,
    AT_SIGNAL,
    AT_EVENT,
    AT_STRETCH,
    AT_ADDON_CALL,
    AT_ORIGIN_THREAD,
    AT_ORIGIN_EVENT,
    AT_FUNCTIONS,
    MOST_NUMBERS = AT_FUNCTIONS + 2 * FUNCTIONS_NOTED
};

uint32_t endings_request(const struct ring *ring, int pid)
{
    if (!ring->endings.takes_requests)
        return 0;
    char *path = format_text("/proc/%d/task", pid);
    DIR *tasks = opendir(path);
    free(path);
    if (!tasks)
        return 0;
    uint32_t asked = 0;
    for (const struct dirent *entry = readdir(tasks); entry; entry = readdir(tasks)) {
        siginfo_t request = {.si_signo = SIGSYS, .si_code = SI_QUEUE};
        request.si_value.sival_int = ENDING_REQUEST;
        long task = strtol(entry->d_name, NULL, 10);
        if (task > 0 && syscall(SYS_rt_tgsigqueueinfo, pid, task, SIGSYS, &request) == 0)
            asked++;
    }
    closedir(tasks);
    return asked;
}

static char *format_ending(const struct thread_ending *ending)
{
    int64_t numbers[MOST_NUMBERS] = {
        [AT_THREAD] = ending->thread,
        [AT_CAUSE] = ending->cause,
        [AT_STATE] = ending->state,
        [AT_SIGNAL] = ending->signal,
        [AT_EVENT] = (int64_t)ending->event,
        [AT_STRETCH] = (int64_t)ending->stretch_ms,
        [AT_ADDON_CALL] = (int64_t)ending->addon_call,
        [AT_ORIGIN_THREAD] = ending->origin_thread,
        [AT_ORIGIN_EVENT] = (int64_t)ending->origin_event,
    };
    size_t count = AT_FUNCTIONS;
    for (size_t i = 0; i < ending->function_count && i < FUNCTIONS_NOTED; i++) {
        numbers[count++] = ending->functions[i].start;
        numbers[count++] = ending->functions[i].end;
    }
    char *text = format_text("%" PRId64, numbers[0]);
    for (size_t i = 1; i < count; i++) {
        char *longer = format_text("%s %" PRId64, text, numbers[i]);
        free(text);
        text = longer;
    }
    return text;
}

bool endings_parse(const struct fact *fact, struct thread_ending *ending)
{
    if (strcmp(fact->name, FACT_ENDING) != 0)
        return false;
    int64_t numbers[MOST_NUMBERS];
    size_t count = 0;
    for (char *at = fact->value, *end; count < MOST_NUMBERS; at = end, count++) {
        numbers[count] = strtoll(at, &end, 10);
        if (end == at)
            break;
    }
    if (count < AT_FUNCTIONS || (uint64_t)numbers[AT_CAUSE] > ENDING_FULL_WORKER_HEAP ||
        (uint64_t)numbers[AT_STATE] > THREAD_AT_EVENT)
        return false;
    *ending = (struct thread_ending){
        .thread = (int32_t)numbers[AT_THREAD],
        .cause = (enum ending_cause)numbers[AT_CAUSE],
        .state = (enum thread_state)numbers[AT_STATE],
        .signal = (int32_t)numbers[AT_SIGNAL],
        .event = (uint64_t)numbers[AT_EVENT],
        .stretch_ms = (uint64_t)numbers[AT_STRETCH],
        .addon_call = (uint64_t)numbers[AT_ADDON_CALL],
        .origin_thread = (int32_t)numbers[AT_ORIGIN_THREAD],
        .origin_event = (uint64_t)numbers[AT_ORIGIN_EVENT],
    };
    for (size_t i = AT_FUNCTIONS; i + 1 < count; i += 2)
        ending->functions[ending->function_count++] =
            (struct function_id){.start = (int32_t)numbers[i], .end = (int32_t)numbers[i + 1]};
    return true;
}

// A note no longer counts if its thread made another event afterwards.
static bool is_still_valid(const struct drain *drain, const struct thread_ending *ending)
{
    if (ending->cause == ENDING_UNKNOWN)
        return false;
    if (ending->cause == ENDING_FULL_WORKER_HEAP)
        return true;
    size_t thread = (size_t)ending->thread;
    // A JVM may exit because its heap is full, but a thread that went on to wait has recovered.
    const struct ending_notes *notes = &drain->ring->endings;
    bool was_fatal = notes->last_event_ns ? ending->cause == ENDING_FAULT ||
                                                (size_t)notes->computing_thread == thread + 1
                                          : !drain->ring->exit_status;
    return was_fatal &&
           (thread >= drain->sequences.count || drain->sequences.items[thread] <= ending->event);
}

static bool store_fact(struct writer *writer, int process, const char *name, char *value,
                       struct error *error)
{
    bool stored = !value || writer_add_fact(writer, process, name, value, error);
    free(value);
    return stored;
}

bool endings_store(struct writer *writer, const struct drain *drain, struct error *error)
{
    const struct ending_notes *notes = &drain->ring->endings;
    bool stored = true;
    for (size_t i = 0; stored && i < notes->threads_claimed && i < THREADS_NOTED; i++) {
        struct thread_ending ending = notes->threads[i];
        if (!is_still_valid(drain, &ending))
            continue;
        // If several threads faulted at once, only the one whose frames are known is stored.
        if (ending.cause == ENDING_FAULT && ending.thread != notes->faulting_thread)
            continue;
        stored = store_fact(writer, drain->process, FACT_ENDING, format_ending(&ending), error);
        if (stored && ending.cause == ENDING_FAULT)
            stored = store_fact(writer, drain->process, FACT_NATIVE_STACK,
                                native_stack_describe(notes), error);
    }
    return stored;
}

// A tape that was abandoned gets an ending too, if a thread computed for seconds while a signal
// waited for its turn.
bool endings_store_last_turn(struct writer *writer, const struct drain *drain, bool is_complete,
                             struct error *error)
{
    enum { NS_PER_MS = 1000000, STUCK_MS = 2500 };
    const struct ending_notes *notes = &drain->ring->endings;
    int64_t quiet_ms = steady_ms() - notes->last_event_ns / NS_PER_MS;
    bool is_stuck = drain->ring->abandoned && notes->computing_thread && quiet_ms >= STUCK_MS;
    if (!notes->last_event_ns || !(is_stuck || (is_complete && !drain->ring->exit_status)))
        return true;
    struct thread_ending ending = {
        .cause = ENDING_STOPPED,
        .state = notes->computing_thread ? THREAD_COMPUTING : THREAD_IN_CALL,
        .stretch_ms = quiet_ms > 0 ? (uint64_t)quiet_ms : 0,
    };
    return store_fact(writer, drain->process, FACT_ENDING, format_ending(&ending), error);
}

struct ring *endings_keep_notes(struct ring *ring)
{
    if (!ring->endings.last_event_ns)
        return NULL;
    void *kept = mremap(ring, 0, offsetof(struct ring, bytes), MREMAP_MAYMOVE);
    return kept == MAP_FAILED ? NULL : kept;
}

bool endings_store_late_fault(struct writer *writer, int process, const struct ring *kept,
                              struct error *error)
{
    struct thread_ending ending = *kept->endings.threads;
    return ending.cause != ENDING_FAULT ||
           (store_fact(writer, process, FACT_ENDING, format_ending(&ending), error) &&
            store_fact(writer, process, FACT_NATIVE_STACK, native_stack_describe(&kept->endings),
                       error));
}

void endings_drop_notes(struct ring *kept)
{
    if (kept)
        munmap(kept, offsetof(struct ring, bytes));
}

struct thread_ending endings_find(const struct run *run, int process, int thread)
{
    struct thread_ending ending;
    ARRAY_EACH (fact, &run->facts)
        if (fact->process == process && endings_parse(fact, &ending) && ending.thread == thread)
            return ending;
    return (struct thread_ending){.thread = thread};
}

struct thread_ending endings_find_fatal(const struct run *run, int process)
{
    struct thread_ending ending;
    ARRAY_EACH (fact, &run->facts)
        if (fact->process == process && endings_parse(fact, &ending) &&
            (ending.cause == ENDING_FAULT || ending.cause == ENDING_FULL_HEAP ||
             ending.cause == ENDING_NO_MEMORY))
            return ending;
    return (struct thread_ending){0};
}

const char *endings_memory_text(enum ending_cause cause)
{
    return cause == ENDING_NO_MEMORY ? "out of memory, outside the heap"
                                     : "the heap was full: out of memory";
}
