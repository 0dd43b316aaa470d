// Starts replays of a JVM.
#include "recorder/launcher/embedded.h"
#include "recorder/launcher/endings.h"
#include "replayer/jvm/jdk.h"
#include "replayer/jvm/runtime.h"
#include "replayer/jvm/search/history.h"
#include "replayer/jvm_replay_agent_file.h"
#include "replayer/process/start_ops.h"

EMBED(jvm_replay_agent, JVM_REPLAY_AGENT_FILE);

static bool prepare(struct image *image, struct image_header *header, const struct run *run,
                    const char *installed, struct error *error)
{
    (void)run, (void)error;
    jdk_add_files(installed, image, header);
    return true;
}

static bool may_run_on(const struct run *run, const struct process *process)
{
    if (run_fact(run, process->id, FACT_ENDING))
        return process->complete || endings_find(run, process->id, 0).cause;
    return process->complete && run_fact(run, process->id, FACT_TIMEOUT);
}

// A JVM parks at its last event, and does not end there.
static enum outcome run_to_end(struct replica *replica, struct error *error)
{
    struct message request = {.type = JVM_REQUEST_RUN, .run.until = END_OF_TIME};
    enum outcome outcome = replica_request(replica, request, NULL, (struct observer){0}, error);
    return outcome == OUTCOME_PARKED && is_at_end(replica) ? OUTCOME_ENDED : outcome;
}

static bool read_last_stack(struct reader *reader, const struct process *process,
                            struct error *error)
{
    struct history *history = history_open(reader, process, error);
    struct replica *end =
        history ? history_visit(history, (struct jvm_point){.event = END_OF_TIME}, error) : NULL;
    bool works = end && jvm_request(end, (struct message){.type = JVM_REQUEST_STACK}, NULL,
                                    (struct observer){0}, error);
    replica_free(end);
    history_close(history);
    return works;
}

const struct start_ops jvm_start_ops = {
    .agent_start = jvm_replay_agent_start,
    .agent_end = jvm_replay_agent_end,
    .threads_share_timeline = true,
    .stamps_waits = true,
    .find_installed = jdk_find_installed,
    .why_not_packed = "is a JVM, and a JDK cannot be packed",
    .prepare = prepare,
    .may_run_on = may_run_on,
    .responses = &jvm_responses,
    .run_to_end = run_to_end,
    .trial = {.arguments = (char *const[]){"--version", NULL},
              .try_debugger = read_last_stack,
              .claim = "can be debugged"},
};
