#include "recorder/launcher/processes.h"

#include "base/clock.h"
#include "recorder/launcher/endings.h"
#include "recorder/launcher/marks.h"
#include "recorder/launcher/size_limit.h"

#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

// The user needs only the first few warnings, and a loop may give millions.
enum { MOST_WARNINGS_A_PROCESS = 8 };

int processes_exit_status(int wait_status)
{
    return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : SIGNALLED + WTERMSIG(wait_status);
}

static bool warn(struct processes *processes, int process, char *text, struct error *error)
{
    processes->options->warn(text);
    bool stored = writer_add_warning(processes->writer, process, text, error);
    free(text);
    return stored;
}

// Pids are reused, so this finds the latest process with that pid.
static struct recorded_process *find(struct processes *processes, int pid)
{
    for (size_t i = processes->list.count; i--;)
        if (processes->list.items[i].pid == pid)
            return &processes->list.items[i];
    return NULL;
}

static int recorded_ancestor(struct processes *processes, int pid)
{
    if (!processes->list.count)
        return 0;
    for (pid = descendants_parent_of(pid); pid > 1 && pid != getpid();
         pid = descendants_parent_of(pid)) {
        const struct recorded_process *ancestor = find(processes, pid);
        if (ancestor)
            return (int)(ancestor - processes->list.items) + 1;
    }
    return 0;
}

// What a recorded process starts is the program's, even below a build tool.
static bool is_in_build(struct processes *processes, int pid)
{
    if (!processes->build_tools.count)
        return false;
    for (pid = descendants_parent_of(pid); pid > 1 && pid != getpid() && !find(processes, pid);
         pid = descendants_parent_of(pid))
        ARRAY_EACH (tool, &processes->build_tools)
            if (*tool == pid)
                return true;
    return false;
}

static bool note_refusal(struct processes *processes, int pid, const struct error *why,
                         struct error *error)
{
    processes->complete = false;
    processes->has_gaps = true;
    if (!processes->refused++)
        processes->refusal = *why;
    char *text = format_text("pid %d runs unrecorded: %s", pid, why->text);
    bool stored = writer_add_warning(processes->writer, 0, text, error);
    free(text);
    return stored;
}

bool processes_accept(struct processes *processes, int connection, int pid, struct error *error)
{
    if (processes->full)
        return true;
    const struct record_options *options = processes->options;
    int id = (int)processes->list.count + 1;
    // The process waits for the answer, so it can still be looked at in /proc.
    int parent = recorded_ancestor(processes, pid), watch = (int)syscall(SYS_pidfd_open, pid, 0);
    struct handshake handshake = {.process = {.id = id, .parent = parent, .pid = pid},
                                  .in_build = is_in_build(processes, pid)};
    struct error why;
    bool stored = true;
    if (handshake_accept(&processes->handshakes, connection, &handshake, &why)) {
        struct recorded_process *predecessor = find(processes, pid);
        if (predecessor)
            predecessor->has_successor = true;
        struct recorded_process process = {
            .drain = {.ring = handshake.ring,
                      .process = id,
                      .listener = options->listener,
                      .pid = pid,
                      .path = options->path},
            .runtime = handshake.runtime,
            .pid = pid,
            .watch = watch,
            .status = STATUS_UNKNOWN,
            .directory = copy_text(handshake.process.directory),
            .locator.files.read = capture_read_file,
        };
        ARRAY_PUSH(&processes->list, process);
        if (options->listener)
            options->listener->process(options->listener->context, &handshake.process);
        stored = handshake_store(&processes->handshakes, &handshake, processes->writer, error);
    } else {
        if (watch >= 0)
            close(watch);
        if (handshake.is_build_tool)
            ARRAY_PUSH(&processes->build_tools, pid);
        else
            stored = note_refusal(processes, pid, &why, error);
    }
    handshake_free(&handshake);
    return stored;
}

static bool store_end(struct processes *processes, const struct recorded_process *process,
                      struct error *error)
{
    return writer_end_process(processes->writer, (int)(process - processes->list.items) + 1,
                              process->status, process->complete, error);
}

bool processes_note_end(struct processes *processes, int pid, int wait_status, struct error *error)
{
    struct recorded_process *process = find(processes, pid);
    if (!process || process->status != STATUS_UNKNOWN ||
        !(WIFEXITED(wait_status) || WIFSIGNALED(wait_status)))
        return true;
    process->status = processes_exit_status(wait_status);
    return process->drain.ring || store_end(processes, process, error);
}

static char *text_of(struct field field)
{
    return format_text("%.*s", (int)field.size, (const char *)field.data);
}

static bool take_script(struct processes *processes, int id, bool is_detached,
                        struct field name_field, struct field map_field, struct error *error)
{
    char *name = text_of(name_field), *map_url = text_of(map_field);
    bool overflowed = processes->capture.overflowed;
    bool stored =
        (is_detached ? capture_detached_map : capture_script)(
            &processes->capture, processes->writer, id, name, map_url, error) &&
        (overflowed == processes->capture.overflowed ||
         warn(processes, 0,
              format_text("some source maps or sources are too large to keep, first those of %s",
                          name),
              error));
    free(map_url);
    free(name);
    return stored;
}

static bool take_class(struct processes *processes, int id, struct field origin_field,
                       struct field path_field, struct error *error)
{
    char *origin = text_of(origin_field), *path = text_of(path_field);
    struct recorded_process *process = &processes->list.items[id - 1];
    struct loaded_class class = {.directory = process->directory, .origin = origin, .path = path};
    const char *found;
    bool stored = capture_class(&processes->capture, processes->writer, id, class, &found, error);
    if (found)
        locator_add_source(&process->locator, path, found);
    free(path);
    free(origin);
    return stored;
}

static bool take_mark(struct processes *processes, int id, struct field sent, struct error *error)
{
    struct recorded_process *process = &processes->list.items[id - 1];
    struct mark mark;
    process->locator.directory = process->directory;
    if (!mark_decode(sent.data, sent.size, id, &process->locator, &mark))
        return true;
    process->passed_a_test |= mark.kind == MARK_PASS;
    process->has_error |= mark.kind == MARK_FAIL || (mark.kind == MARK_ERROR && !mark.attempt);
    bool stored = writer_add_mark(processes->writer, &mark, error);
    mark_free(&mark);
    return stored;
}

static bool take_note(void *context, int id, enum record record, const struct event *note,
                      struct error *error)
{
    struct processes *processes = context;
    struct decoder fields = event_fields(note);
    struct field first = decode_field(&fields), second = decode_field(&fields);
    if (record == RECORD_CHILD)
        return processes_note_end(processes, (int)first.integer, (int)second.integer, error);
    if (record == RECORD_SCRIPT || record == RECORD_DETACHED_MAP)
        return take_script(processes, id, record == RECORD_DETACHED_MAP, first, second, error);
    if (record == RECORD_CLASS)
        return take_class(processes, id, first, second, error);
    if (record == RECORD_MARK)
        return take_mark(processes, id, first, error);
    if (record == RECORD_WORKER) {
        struct worker worker = {(int)second.integer, text_of(first)};
        bool stored = writer_add_worker(processes->writer, id, worker, error);
        free(worker.url);
        return stored;
    }
    return processes->list.items[id - 1].warnings++ >= MOST_WARNINGS_A_PROCESS ||
           warn(processes, id,
                format_text("process %d may not replay exactly: %.*s", id, (int)first.size,
                            (const char *)first.data),
                error);
}

static void release(struct recorded_process *process)
{
    drain_close(&process->drain);
    free(process->directory);
    locator_free(&process->locator);
    if (process->watch >= 0)
        close(process->watch);
}

static bool has_died(const struct recorded_process *process)
{
    return process->status != STATUS_UNKNOWN || process->has_successor ||
           poll(&(struct pollfd){.fd = process->watch, .events = POLLIN}, 1, 0) > 0;
}

// An execve may yet fail, so the ring of a process that has called it is kept until that has died.
static bool is_on_tape(const struct recorded_process *process)
{
    return process->drain.ring && !process->drain.ring->is_replaced;
}

static bool store_senders(struct processes *processes, const struct drain *drain,
                          struct error *error)
{
    bool stored = true;
    for (int number = 1; stored && number < (int)COUNT_OF(drain->ring->senders); number++) {
        struct sender sender = drain->ring->senders[number];
        if (!sender.known)
            continue;
        char *value =
            format_text("%d %d %.*s", number, sender.pid, (int)sizeof sender.name, sender.name);
        value[strcspn(value, "\n")] = 0;
        stored = writer_add_fact(processes->writer, drain->process, FACT_SIGNAL, value, error);
        free(value);
    }
    return stored;
}

// If the log has wrapped around, its first line is incomplete, and is dropped.
static bool store_debugger_log(struct processes *processes, const struct recorded_process *process,
                               struct error *error)
{
    if (!process->runtime->debugger_log_name)
        return true;
    const struct drain *drain = &process->drain;
    const struct ring *ring = drain->ring;
    uint64_t written = ring->debugger_log_written, turn = written % DEBUGGER_LOG_SIZE;
    struct buffer log = {0};
    if (written > turn)
        buffer_append(&log, ring->debugger_log + turn, DEBUGGER_LOG_SIZE - turn);
    buffer_append(&log, ring->debugger_log, turn);
    char *name = process->runtime->debugger_log_name(drain->process);
    const char *text = (char *)log.data, *start = written > turn ? strchrnul(text, '\n') : text;
    size_t size = log.size - (size_t)(start - text);
    bool stored = !size || !writer_has_room(processes->writer, size, drain->max_size) ||
                  writer_add_file(processes->writer, drain->process, name, start, size, error);
    free(name);
    free(log.data);
    return stored;
}

// `why` is NULL if the tape goes on to the end of the process.
static bool end_tape(struct processes *processes, struct recorded_process *process, const char *why,
                     struct error *error)
{
    const struct ring *ring = process->drain.ring;
    int id = process->drain.process;
    if (ring->exit_status)
        process->status = (ring->exit_status - 1) & 0xff;
    process->complete = !why;
    processes->complete &= process->complete;
    char *warning = why ? format_text("the recording of process %d stops early: %.*s", id,
                                      (int)sizeof ring->reason, why)
                        : NULL;
    bool stored =
        store_senders(processes, &process->drain, error) &&
        (why || (ring->is_replaced ? writer_add_fact(processes->writer, id, FACT_EXEC, "", error)
                                   : endings_store(processes->writer, &process->drain, error))) &&
        endings_store_last_turn(processes->writer, &process->drain, !why, error) &&
        store_debugger_log(processes, process, error);
    process->late_notes = why ? endings_keep_notes(process->drain.ring) : NULL;
    release(process);
    // A limit stops every tape, but the user is told only once. A full disk is reported at the end.
    if (warning && !processes->is_disk_full && !processes->has_warned_of_limit)
        processes->options->warn(warning);
    processes->has_warned_of_limit = processes->full;
    stored = stored && (!warning || writer_add_warning(processes->writer, id, warning, error));
    free(warning);
    return stored && store_end(processes, process, error);
}

// This checks whether the process is over before it drains, so that the last drain gets all that
// the process wrote.
static bool drain_process(struct processes *processes, struct recorded_process *process, bool last,
                          struct error *error)
{
    const struct ring *ring = process->drain.ring;
    bool over = has_died(process) || ring->exit_status || (last && ring->is_replaced);
    bool abandoned = ring->abandoned;
    uint64_t max_size = processes->options->max_size;
    bool is_disk_tighter = !max_size || processes->disk_limit < max_size;
    process->drain.max_size = processes->capture.max_size =
        is_disk_tighter ? processes->disk_limit : max_size;
    for (bool room = !processes->full; room;) {
        if (!drain_ring(&process->drain, processes->writer,
                        (struct note_taker){take_note, processes}, error))
            return false;
        if (!process->drain.stalled)
            break;
        room = false;
        if (!is_disk_tighter && !size_limit_make_room(processes, &room, error))
            return false;
        processes->full = !room;
        processes->is_disk_full = is_disk_tighter;
    }
    processes->has_gaps |= processes->full || abandoned;
    const char *why = processes->is_disk_full ? "what was left of the disk was for the job"
                      : processes->full       ? "the file has reached --max-size"
                      : abandoned             ? ring->reason
                      : over                  ? NULL
                                              : "it was still running after the command had ended";
    return !(over || abandoned || last || processes->full) ||
           end_tape(processes, process, why, error);
}

static bool take_late_notes(struct processes *processes, struct recorded_process *process,
                            struct error *error)
{
    int id = (int)(process - processes->list.items) + 1;
    bool stored = endings_store_late_fault(processes->writer, id, process->late_notes, error);
    endings_drop_notes(process->late_notes);
    process->late_notes = NULL;
    return stored;
}

bool processes_drain(struct processes *processes, bool last, struct error *error)
{
    ARRAY_EACH (process, &processes->list) {
        if (process->drain.ring && !drain_process(processes, process, last, error))
            return false;
        if (process->late_notes && (last || process->status != STATUS_UNKNOWN) &&
            !take_late_notes(processes, process, error))
            return false;
    }
    return true;
}

// Asks every thread where it is, which also freezes it. The wait is short, since a process may be
// stopped or starved.
static void request_endings(struct processes *processes)
{
    enum { TIMEOUT_MS = 500 };
    uint32_t asked = 0, answered = 0;
    ARRAY_EACH (process, &processes->list)
        if (is_on_tape(process) && !has_died(process))
            asked += endings_request(process->drain.ring, process->pid);
    for (int64_t until = steady_ms() + TIMEOUT_MS; answered < asked && steady_ms() < until;) {
        poll(NULL, 0, 1);
        answered = 0;
        ARRAY_EACH (process, &processes->list)
            answered += process->drain.ring ? process->drain.ring->endings.answers : 0;
    }
}

bool processes_note_timeout(struct processes *processes, struct error *error)
{
    char *limit = format_text("%" PRId64, processes->options->timeout_ms);
    bool stored = writer_add_fact(processes->writer, 0, FACT_TIMEOUT, limit, error);
    ARRAY_EACH (process, &processes->list)
        if (stored && is_on_tape(process) && !has_died(process))
            stored = writer_add_fact(processes->writer, process->drain.process, FACT_TIMEOUT, limit,
                                     error);
    free(limit);
    request_endings(processes);
    return stored;
}

bool processes_any_running(const struct processes *processes)
{
    ARRAY_EACH (process, &processes->list)
        if (is_on_tape(process))
            return true;
    return false;
}

void processes_release(struct processes *processes)
{
    ARRAY_EACH (process, &processes->list) {
        if (process->drain.ring)
            release(process);
        endings_drop_notes(process->late_notes);
        process->late_notes = NULL;
    }
}
