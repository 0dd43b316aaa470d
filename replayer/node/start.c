// Starts replays of Node.
#include "recorder/launcher/embedded.h"
#include "recorder/node/resolve.h"
#include "replayer/node/installs.h"
#include "replayer/node/runtime.h"
#include "replayer/node/search/cursor.h"
#include "replayer/process/elf_sandbox.h"
#include "replayer/process/start_ops.h"
#include "replayer/replay_agent_file.h"
#include "store/allowance.h"

#include <signal.h>

EMBED(replay_agent, REPLAY_AGENT_FILE);

static bool resolve_symbols(const void *context, const struct bytes *files, void *map,
                            struct error *error)
{
    const struct process *process = context;
    struct elf_file parsed[MAX_MODULES];
    struct node_module modules[MAX_MODULES];
    for (size_t i = 0; i < process->modules.count; i++) {
        modules[i] =
            (struct node_module){.path = process->modules.items[i].path, .file = &parsed[i]};
        if (!elf_file_parse(&parsed[i], (void *)files[i].data, files[i].size, modules[i].path,
                            error))
            return false;
    }
    return node_resolve(modules, process->modules.count, map, &(struct node_version){0}, error);
}

static struct event_offset last_failure_of(const struct run *run, int process, int thread)
{
    struct event_offset last = {0};
    ARRAY_EACH (failure, &run->failures) {
        struct point point = point_of(failure->point);
        if (point.process == process && point.thread == thread && point.event >= last.event)
            last = (struct event_offset){.event = point.event, .blocks = point.parts[0]};
    }
    return last;
}

static bool prepare(struct image *image, struct image_header *header, const struct run *run,
                    const char *installed, struct error *error)
{
    (void)installed;
    struct node_image *own = (struct node_image *)header->own;
    struct elf_job job = {
        .files = image->modules.items,
        .file_count = image->process->modules.count,
        .parse = resolve_symbols,
        .context = image->process,
        .result = &own->map,
        .result_size = sizeof own->map,
    };
    if (!elf_sandbox_run(job, error))
        return false;
    if (!node_map_is_sound(&own->map))
        return fail(
            error, "the recording's libraries are damaged: what was read from them makes no sense");
    own->stored_point = last_failure_of(run, image->process->id, header->thread);
    image->interrupt_margin = own->map.layout.interrupt_margin;
    return true;
}

// A fault that the recording agent could not note would end a replay too.
static bool may_run_on(const struct run *run, const struct process *process)
{
    if (!process->complete || run_fact(run, process->id, FACT_EXEC))
        return false;
    if (run_fact(run, process->id, FACT_TIMEOUT) || run_fact(run, process->id, FACT_ENDING))
        return true;
    int signal = process->status - SIGNALLED;
    return signal > 0 && signal != SIGSEGV && signal != SIGBUS && signal != SIGABRT;
}

static enum outcome run_to_end(struct replica *replica, struct error *error)
{
    struct message request = {.type = REQUEST_RUN_NEAR,
                              .run_near = {.until = END_OF_TIME, .describes_console = true}};
    return replica_request(replica, request, NULL, (struct observer){0}, error);
}

// This program uses all that depends on a layout of V8's, and checks the results.
static char trial_script[] =
    "const assert = require('assert'), v8 = require('v8');"
    "v8.setFlagsFromString('--expose-gc');"
    "const gc = require('vm').runInNewContext('gc');"
    "assert(new WeakRef(v8).deref() === v8 && v8.getHeapStatistics().used_heap_size > 0);"
    "assert.throws(function descend() { descend(); }, RangeError);"
    "const shared = new Int32Array(new SharedArrayBuffer(4));"
    "new (require('worker_threads').Worker)("
    "  'Atomics.add(require(`worker_threads`).workerData, 0, 7)', { eval: true, workerData: shared "
    "});"
    "let held;"
    "globalThis.registry = new FinalizationRegistry((value) => (held = value));"
    "registry.register({}, 'held', registry);"
    "require('crypto').randomBytes(1 + Math.floor(Math.random() + Date.now() % 2), () => gc());"
    "process.on('exit', () => assert(held === 'held' && Atomics.load(shared, 0) === 7));";

static bool step_back(struct reader *reader, const struct process *process, struct error *error)
{
    struct timeline_options options = {.purpose = TO_REPLAY, .memory = allowance_get().checkpoints};
    struct cursor *cursor = cursor_open(reader, process, 0, options, error);
    if (!cursor)
        return false;
    struct cursor_stop stop;
    bool moved = cursor_plan(cursor, &(struct cursor_move){.kind = TO_END}, &stop, error);
    if (moved) {
        cursor_arrive(cursor, stop);
        moved = cursor_check_first_pass(cursor, error) &&
                cursor_plan(cursor, &(struct cursor_move){.kind = BACK_OVER}, &stop, error);
    }
    if (moved)
        cursor_arrive(cursor, stop);
    cursor_close(cursor);
    return moved;
}

const struct start_ops node_start_ops = {
    .agent_start = replay_agent_start,
    .agent_end = replay_agent_end,
    .lists_logs = true,
    .tick_name = "blocks",
    .find_installed = node_find_installed,
    .prepare = prepare,
    .may_run_on = may_run_on,
    .responses = &node_responses,
    .run_to_end = run_to_end,
    .trial = {.arguments = (char *const[]){"-e", trial_script, NULL},
              .try_debugger = step_back,
              .claim = "steps backwards"},
};
