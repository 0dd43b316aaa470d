#include "cli/command.h"
#include "cli/summary.h"
#include "recorder/attempts.h"
#include "store/destination.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

// The system's libraries take a few megabytes, and Node some tens.
enum { LEAST_SIZE = 8 << 20, LEAST_PACKED_SIZE = 128 << 20, MOST_JOBS = 256 };

enum keep { KEEP_UNSAID, KEEP_ALWAYS, KEEP_FAILED, KEEP_FLAKY };

struct plan {
    struct record_options record;
    enum keep keep;
    int runs, jobs; // 0 if they were not given
    bool searches;
};

static void warn(const char *text)
{
    say("%s", text);
}

static enum keep keep_option(const char *text)
{
    static const char *const names[] = {NULL, "always", "failed", "flaky"};
    for (enum keep keep = KEEP_ALWAYS; keep <= KEEP_FLAKY; keep++)
        if (strcmp(text, names[keep]) == 0)
            return keep;
    die("--keep takes always, failed or flaky, not \"%s\"", text);
}

// Short enough to type.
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
        record->path = optarg;
        break;
    case 'k':
        plan->keep = keep_option(optarg);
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
        record->max_size = size_option("--max-size", optarg, LEAST_SIZE);
        break;
    case 't':
        record->timeout_ms = duration_option("--timeout", optarg);
        break;
    case 'n':
        plan->searches = false;
        break;
    default:
        *(option == 'c'   ? &record->counted
          : option == 'p' ? &record->pack
                          : &record->overwrite) = true;
    }
}

static struct plan read_plan(int argc, char **argv)
{
    static const struct option options[] = {
        {"output", required_argument, NULL, 'o'},  {"force", no_argument, NULL, 'f'},
        {"keep", required_argument, NULL, 'k'},    {"until-fail", required_argument, NULL, 'u'},
        {"jobs", required_argument, NULL, 'j'},    {"chaos", optional_argument, NULL, 'x'},
        {"timeout", required_argument, NULL, 't'}, {"max-size", required_argument, NULL, 's'},
        {"pack", no_argument, NULL, 'p'},          {"counted", no_argument, NULL, 'c'},
        {"no-search", no_argument, NULL, 'n'},     {0}};
    struct plan plan = {{.path = "run.reprise", .warn = warn, .probe = node_passes_trial},
                        .searches = true};
    for (int option; (option = next_option(&record_cli, argc, argv, "+:o:", options)) != -1;)
        take_option(&plan, option);
    if (optind == argc)
        die("record needs a command, as in `reprise record -- node test.js`");
    const char *command = *(plan.record.command = argv + optind);
    if (strcmp(argv[optind - 1], "--chaos") == 0 && !command[strspn(command, "0123456789")])
        die("a seed is given as --chaos=%s", command);
    if (plan.jobs && !plan.runs)
        die("--jobs goes with --until-fail");
    if (plan.runs && plan.keep == KEEP_ALWAYS)
        die("--until-fail keeps only the run that fails, so it does not go with --keep always");
    if (plan.record.pack && plan.record.max_size && plan.record.max_size < LEAST_PACKED_SIZE)
        die("with --pack, --max-size must be at least %dMB", LEAST_PACKED_SIZE >> 20);
    if (!plan.keep)
        plan.keep = plan.runs ? KEEP_FAILED : KEEP_ALWAYS;
    return plan;
}

static void allow_interrupts(void)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

// A run that is not wholly in the recording is kept.
static bool may_be_flaky(const char *path)
{
    struct error error;
    struct reader *reader = reader_open(path, &error);
    if (!reader)
        return true;
    list_failures(reader);
    const struct run *run = reader_run(reader);
    bool flaky = false, whole = run->complete;
    ARRAY_EACH (failure, &run->failures)
        flaky |= failure->kind == FAILURE_TEST || failure->kind == FAILURE_RETRIED;
    if (!flaky && !whole)
        say("the run passed, but is kept: not all of it is in the recording, so a retry cannot be "
            "ruled out");
    reader_close(reader);
    return flaky || !whole;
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

static bool make_attempt(void *context, const char *path, struct attempt *attempt,
                         struct error *error)
{
    const struct plan *plan = context;
    struct record_options record = plan->record;
    record.path = path;
    record.chaos_seed = seed_of(plan, attempt->number);
    if (!record_command(&record, &attempt->result, error))
        return false;
    attempt->kept = plan->keep == KEEP_ALWAYS || attempt->result.status ||
                    attempt->result.cancelled || (plan->keep == KEEP_FLAKY && may_be_flaky(path));
    if (!attempt->kept)
        destination_remove(path);
    return true;
}

static bool record_until_failure(struct plan *plan, struct attempt *attempt, struct error *error)
{
    struct attempts attempts = {plan->runs,
                                plan->jobs ? plan->jobs : 1,
                                plan->record.path,
                                plan->record.overwrite,
                                announce,
                                make_attempt,
                                plan};
    int made;
    if (!make_attempts(&attempts, attempt, &made, error))
        return false;
    if (!attempt->kept)
        say("%d run%s passed, so nothing was kept", made, made == 1 ? "" : "s");
    return true;
}

static int run(int argc, char **argv)
{
    struct plan plan = read_plan(argc, argv);
    struct attempt attempt = {1};
    struct error error;
    if (plan.record.chaotic && !plan.runs)
        say("running with --chaos=%" PRIu64, plan.record.chaos_seed);
    // Secrets are looked for beside the run, unless it is likely to be thrown away.
    struct secret_wishes usual = {0};
    text_list command = {plan.record.command, (size_t)(argv + argc - plan.record.command)};
    struct listener listener = {NULL, secret_search_process, secret_search_event,
                                secret_search_file};
    if (plan.keep == KEEP_ALWAYS) {
        listener.context = secret_search_begin(&usual, &command);
        plan.record.listener = &listener;
    }
    plan.record.drops_pass = plan.keep == KEEP_FAILED;
    if (!(plan.runs ? record_until_failure(&plan, &attempt, &error)
                    : make_attempt(&plan, plan.record.path, &attempt, &error)))
        die("%s", error.text);

    // A run that was cancelled must end at once. Its failures are found when they are asked for.
    int signal = attempt.result.status - 128;
    bool hurries =
        attempt.result.cancelled || signal == SIGINT || signal == SIGTERM || signal == SIGHUP;
    if (!hurries)
        allow_interrupts();
    if (attempt.kept)
        sum_up(plan.record.path, (struct summary_wishes){plan.searches && !hurries, hurries,
                                                         !attempt.result.status, listener.context});
    return attempt.result.status;
}

const struct command record_cli = {
    "record",
    "run a command and keep the run in a file",
    "usage: reprise record [OPTIONS] -- COMMAND...\n\n"
    "Runs the command with its own input, output, terminal and signals, and records every\n"
    "Node and JVM under it. Exits with the command's status, with 124 after --timeout, or with\n"
    "125 if reprise itself fails.\n\n"
    "  -o, --output FILE    where the recording goes (run.reprise)\n"
    "      --force          overwrite FILE if it exists\n"
    "      --keep WHEN      always (the default); failed; or flaky, which also keeps a run in\n"
    "                       which a test or a command passed on a retry\n"
    "      --until-fail N   run up to N times, and keep only the first run that fails\n"
    "      --jobs N         make that many of those runs at once\n"
    "      --chaos[=SEED]   starve threads, delay timers and split reads, as a busy machine might\n"
    "      --timeout TIME   end a run that hangs, such as after 10m, and keep it\n"
    "      --max-size SIZE  drop the processes that passed, and then stop recording, to keep\n"
    "                       the file within a size such as 500MB\n"
    "      --pack           embed Node, so that the file replays where that Node is not installed\n"
    "      --counted        count blocks of code, so that vm timeouts and terminations replay\n"
    "                       exactly; JavaScript runs more slowly\n"
    "      --no-search      do not replay a run that failed to find where it failed; `info` and\n"
    "                       `debug` then do\n\n"
    "Example:\n"
    "  reprise record -o flaky.reprise --until-fail 50 --chaos -- npm test\n",
    run,
};
