#include "cli/command.h"
#include "cli/summary.h"
#include "recorder/launcher/attempts.h"
#include "recorder/launcher/delivery.h"
#include "replayer/doctor.h"
#include "replayer/failures/failures.h"
#include "store/output_file.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

enum { MOST_JOBS = 256 };

struct plan {
    struct record_options record;
    const char *output;
    bool names_keep, is_strict;
    int runs, jobs; // 0 if they were not given
    enum search_effort search;
    char *shown_as;       // the name that a script will give the file, or NULL
    struct error no_path; // why the run cannot be recorded, if that is known beforehand
};

static enum keep keep_option(const char *text)
{
    static const char *const names[] = {"always", "failed", "flaky"};
    for (enum keep keep = KEEP_ALWAYS; keep <= KEEP_FLAKY; keep++)
        if (strcmp(text, names[keep]) == 0)
            return keep;
    die("--keep takes always, failed or flaky, not \"%s\"", text);
}

// A seed that is drawn is short enough to type.
static uint64_t seed_option(const char *text)
{
    uint32_t random = 0;
    if (text)
        return (uint64_t)number_option("--chaos", text, 0, INT_MAX);
    if (getrandom(&random, sizeof random, 0) < 0)
        die("cannot draw a seed; give one, as in --chaos=1");
    return random % 1000000;
}

static void take_option(struct plan *plan, int option)
{
    struct record_options *record = &plan->record;
    switch (option) {
    case 'o':
        plan->output = optarg;
        break;
    case 'k':
        record->keep = keep_option(optarg);
        plan->names_keep = true;
        break;
    case 'u':
        plan->runs = number_option("--until-fail", optarg, 1, INT_MAX);
        break;
    case 'j':
        plan->jobs = number_option("--jobs", optarg, 1, MOST_JOBS);
        break;
    case 'x':
        record->chaotic = true;
        record->chaos_seed = seed_option(optarg);
        break;
    case 's':
        record->max_size = size_option("--max-size", optarg, LEAST_FILE_SIZE);
        break;
    case 't':
        record->timeout_ms = duration_option("--timeout", optarg);
        break;
    case 'n':
        plan->search = SEARCH_NEVER;
        break;
    case 'w':
        plan->search = SEARCH_TO_THE_END;
        break;
    case 'b':
        record->records_build_tools = true;
        break;
    case 'S':
        plan->is_strict = true;
        break;
    default:
        *(option == 'c'   ? &record->counted
          : option == 'p' ? &record->pack
                          : &record->overwrite) = true;
    }
}

static struct plan read_plan(int argc, char **argv)
{
    static const struct option options[] = {{"output", required_argument, NULL, 'o'},
                                            {"force", no_argument, NULL, 'f'},
                                            {"keep", required_argument, NULL, 'k'},
                                            {"until-fail", required_argument, NULL, 'u'},
                                            {"jobs", required_argument, NULL, 'j'},
                                            {"chaos", optional_argument, NULL, 'x'},
                                            {"timeout", required_argument, NULL, 't'},
                                            {"max-size", required_argument, NULL, 's'},
                                            {"pack", no_argument, NULL, 'p'},
                                            {"counted", no_argument, NULL, 'c'},
                                            {"no-search", no_argument, NULL, 'n'},
                                            {"search", no_argument, NULL, 'w'},
                                            {"strict", no_argument, NULL, 'S'},
                                            {"build-tools", no_argument, NULL, 'b'},
                                            {0}};
    struct plan plan = {.record = {.warn = say_text, .probe = doctor_passes},
                        .output = "run.reprise",
                        .search = SEARCH_BRIEFLY};
    for (int option; (option = next_option(&record_cli, argc, argv, "+:o:", options)) != -1;)
        take_option(&plan, option);
    if (optind == argc)
        die("record needs a command, as in `reprise record -- node test.js`");
    plan.record.command = argv + optind;
    const char *command = argv[optind];
    if (strcmp(argv[optind - 1], "--chaos") == 0 && !command[strspn(command, "0123456789")])
        die("a seed is given as --chaos=%s", command);
    if (plan.jobs && !plan.runs)
        die("--jobs goes with --until-fail");
    if (plan.runs && plan.names_keep && plan.record.keep == KEEP_ALWAYS)
        die("--until-fail keeps only the run that fails, so it does not go with --keep always");
    if (plan.record.pack && plan.record.max_size && plan.record.max_size < LEAST_PACKED_FILE_SIZE)
        die("with --pack, --max-size must be at least %dMB", LEAST_PACKED_FILE_SIZE >> 20);
    if (getenv("REPRISE_SHOWN_AS"))
        plan.shown_as = copy_text(getenv("REPRISE_SHOWN_AS"));
    unsetenv("REPRISE_SHOWN_AS");
    if (plan.runs && !plan.names_keep)
        plan.record.keep = KEEP_FAILED;
    return plan;
}

// Other signals stay blocked: a closed pipe or a limit on files must not change the job's status.
static void allow_interrupts(void)
{
    sigset_t interrupts;
    sigemptyset(&interrupts);
    sigaddset(&interrupts, SIGHUP);
    sigaddset(&interrupts, SIGINT);
    sigaddset(&interrupts, SIGQUIT);
    sigaddset(&interrupts, SIGTERM);
    sigprocmask(SIG_UNBLOCK, &interrupts, NULL);
}

// A retry may lie in a gap of the recording.
static bool may_be_flaky(const char *path, bool has_gaps)
{
    struct error error;
    struct reader *reader = reader_open(path, &error);
    if (!reader) {
        say("the run passed, but is kept: %s", error.text);
        return true;
    }
    list_failures(reader);
    bool flaky = failures_show_flakiness(&reader_run(reader)->failures);
    if (!flaky && has_gaps)
        say("the run passed, but is kept: not all of it is in the recording, so a retry cannot be "
            "ruled out");
    reader_close(reader);
    return flaky || has_gaps;
}

static uint64_t seed_of(const struct plan *plan, int run)
{
    return (plan->record.chaos_seed + (uint64_t)run - 1) & INT_MAX;
}

static void announce(void *context, int run)
{
    const struct plan *plan = context;
    if (plan->record.chaotic)
        say("run %d of %d, with --chaos=%" PRIu64, run, plan->runs, seed_of(plan, run));
    else
        say("run %d of %d", run, plan->runs);
}

static void make_attempt(void *context, const char *path, struct attempt *attempt)
{
    const struct plan *plan = context;
    struct record_options record = plan->record;
    struct record_result *result = &attempt->result;
    record.path = path;
    record.is_one_of_many = plan->runs;
    record.chaos_seed = seed_of(plan, attempt->number);
    attempt->recording_error = plan->no_path;
    bool recorded = record_command(&record, result, &attempt->recording_error);
    if (recorded)
        *attempt->recording_error.text = 0;
    bool passed = !result->status && !result->cancelled;
    if (result->has_file && passed && record.keep == KEEP_FLAKY &&
        !may_be_flaky(path, recorded && result->has_gaps)) {
        output_file_remove(path);
        result->has_file = false;
    }
    attempt->is_last = result->has_file || !passed || (plan->is_strict && !recorded);
}

static void record_until_failure(struct plan *plan, const char *path, struct attempt *attempt)
{
    struct attempts attempts = {.most = plan->runs,
                                .at_once = plan->jobs ?: 1,
                                .path = path,
                                .announce = announce,
                                .make = make_attempt,
                                .context = plan};
    struct error error;
    int made;
    if (!attempts_run(&attempts, attempt, &made, &error))
        die("%s", error.text);
    if (!attempt->is_last)
        say("%d run%s passed, so nothing was kept", made, made == 1 ? "" : "s");
}

// Gives the file's name, to be freed.
static char *deliver(struct delivery *delivery, struct error *failure)
{
    struct error error;
    char *name = delivery_finish(delivery, &error);
    if (!name)
        fail(failure, "%s; the recording stays in %s", error.text, delivery->path);
    else if (strcmp(name, delivery->wanted) != 0)
        say("%s is taken, so this run goes to %s", delivery->wanted, name);
    return name ?: copy_text(delivery->path);
}

static void sum_up_attempt(const struct plan *plan, const char *path, struct record_result result)
{
    // A run that was cancelled must end at once. Its failures are found when they are asked for.
    int signal = result.status - SIGNALLED;
    bool hurries = result.cancelled || signal == SIGINT || signal == SIGTERM || signal == SIGHUP;
    if (!hurries)
        allow_interrupts();
    const struct listener *listener = plan->record.listener;
    summary_print(path,
                  (struct summary_options){.search = hurries ? SEARCH_NEVER : plan->search,
                                           .hurries = hurries,
                                           .names_file = plan->record.keep == KEEP_FLAKY,
                                           .status = result.status,
                                           .shown_as = plan->shown_as,
                                           .secret_search = listener ? listener->context : NULL});
}

static int run(int argc, char **argv)
{
    struct plan plan = read_plan(argc, argv);
    struct delivery delivery;
    delivery_open(&delivery, plan.output, plan.record.overwrite, &plan.no_path);
    plan.record.final_path = delivery.target;
    if (plan.record.chaotic && !plan.runs)
        say("running with --chaos=%" PRIu64, plan.record.chaos_seed);
    // Secrets are looked for beside the run, unless it is likely to be thrown away.
    struct secret_options usual = {0};
    text_list command = {.items = plan.record.command,
                         .count = (size_t)(argv + argc - plan.record.command)};
    struct listener listener = {.context = NULL,
                                .process = secret_search_process,
                                .event = secret_search_event,
                                .file = secret_search_file};
    if (plan.record.keep == KEEP_ALWAYS) {
        listener.context = secret_search_begin(&usual, &command);
        plan.record.listener = &listener;
    }
    struct attempt attempt = {.number = 1};
    if (plan.runs)
        record_until_failure(&plan, delivery.path, &attempt);
    else
        make_attempt(&plan, delivery.path, &attempt);

    struct record_result result = attempt.result;
    char *name = result.has_file ? deliver(&delivery, &attempt.recording_error) : NULL;
    if (!name && result.has_run)
        delivery_remove_older(&delivery);
    delivery_close(&delivery);
    if (*attempt.recording_error.text)
        say("%s", attempt.recording_error.text);
    if (name)
        sum_up_attempt(&plan, name, result);
    free(name);
    free(plan.shown_as);
    return plan.is_strict && result.has_run && *attempt.recording_error.text ? EXIT_REPRISE_FAILED
                                                                             : result.status;
}

const struct command record_cli = {
    .name = "record",
    .summary = "run a command and keep the run in a file",
    .help =
        "usage: reprise record [OPTIONS] -- COMMAND...\n\n"
        "Runs the command with its own input, output, terminal and signals, and records every\n"
        "Node and JVM under it. Exits with the command's status, even if it could not be "
        "recorded,\n"
        "or with 124 after --timeout.\n\n"
        "  -o, --output FILE    where the recording goes (run.reprise)\n"
        "      --force          overwrite FILE if it exists, and do not take the next free name\n"
        "      --strict         exit with 125 if the run could not be recorded\n"
        "      --keep WHEN      always (the default); failed; or flaky, which also keeps a run in\n"
        "                       which a test or a command passed on a retry\n"
        "      --until-fail N   run up to N times, and keep only the first run that fails\n"
        "      --jobs N         make that many of those runs at once\n"
        "      --chaos[=SEED]   starve threads, delay timers and split reads, as a busy machine "
        "might\n"
        "      --timeout TIME   end a run that hangs, such as after 10m, and keep it\n"
        "      --max-size SIZE  drop the processes that passed, and then stop recording, to keep\n"
        "                       the file within a size such as 500MB\n"
        "      --pack           embed Node, so that the file replays where that Node is not "
        "installed\n"
        "      --counted        count blocks of code, so that races on shared memory, vm timeouts\n"
        "                       and terminations replay exactly; JavaScript runs more slowly\n"
        "      --build-tools    also record the JVMs in which Maven and Gradle themselves run\n"
        "      --search         replay a run that failed until the place is found, however long\n"
        "                       that takes; by default it gets a moment\n"
        "      --no-search      leave that to `info` and `debug` altogether\n\n"
        "Example:\n"
        "  reprise record -o flaky.reprise --until-fail 50 --chaos -- npm test\n",
    .run = run,
};
