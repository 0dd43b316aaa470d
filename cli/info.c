#include "cli/command.h"
#include "server/json_text.h"
#include "server/run_json.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void print_json(const struct reader *reader, const secret_list *secrets)
{
    json_t *info = run_json(reader);
    json_t *names = json_array();
    text_list found = secret_names(secrets);
    ARRAY_EACH (name, &found)
        json_array_append_new(names, json_text(*name));
    text_list_free(&found);
    json_object_set_new(info, "secrets", names);
    json_dumpf(info, stdout, JSON_INDENT(2));
    putchar('\n');
    json_decref(info);
}

static void print_words(const text_list *words)
{
    ARRAY_EACH (word, words) {
        const char *quote = !**word || strpbrk(*word, " \t\n") ? "'" : "";
        printf(" %s", quote);
        print_untrusted(stdout, *word, false);
        fputs(quote, stdout);
    }
    putchar('\n');
}

static void print_status(int status, bool complete)
{
    enum { SIGNALLED = 128 };
    if (status == STATUS_UNKNOWN)
        fputs("unknown", stdout);
    else
        printf("%d", status);
    if (status > SIGNALLED && sigabbrev_np(status - SIGNALLED))
        printf(" (SIG%s)", sigabbrev_np(status - SIGNALLED));
    if (!complete)
        fputs(" (not recorded to its end)", stdout);
}

static void print_processes(const struct run *run, int parent, int depth)
{
    enum { INDENT = 2, DEEPEST = 40 };
    ARRAY_EACH (process, &run->processes) {
        if (process->parent != parent)
            continue;
        int indent = INDENT * (depth < DEEPEST ? depth : DEEPEST);
        printf("%*s%d:", indent, "", process->id);
        print_words(&process->argv);
        printf("%*s   ", indent, "");
        print_untrusted(stdout, process->runtime, false);
        printf(", pid %d, %" PRIu64 " events, status ", process->pid, process->events);
        print_status(process->status, process->complete);
        fputs(process->status > 0 ? ", FAILED\n" : "\n", stdout);
        for (size_t i = 0; i < process->workers.count; i++) {
            const char *url = process->workers.items[i].url;
            printf("%*s   Worker %zu: ", indent, "", i + 1);
            print_untrusted(stdout, *url ? url : "(source text)", false);
            putchar('\n');
        }
        print_processes(run, process->id, depth + 1);
    }
}

static void print_failures(const struct run *run)
{
    if (run->failures.count)
        fputs("failures:\n", stdout);
    ARRAY_EACH (failure, &run->failures) {
        char *text = describe_failure(failure, true);
        fputs("  ", stdout);
        print_untrusted(stdout, text, false);
        printf("\n     in process %d%s", failure->process, *failure->point ? ", at " : "");
        print_untrusted(stdout, failure->point, false);
        putchar('\n');
        free(text);
    }
}

static void print_line(const char *label, const char *text)
{
    printf("%-10s", label);
    print_untrusted(stdout, text, false);
    putchar('\n');
}

static void print_text(const struct reader *reader, const secret_list *secrets)
{
    const struct run *run = reader_run(reader);
    char started[64] = "";
    struct tm utc;
    if (gmtime_r(&(time_t){run->started_ms / 1000}, &utc))
        strftime(started, sizeof started, "%F %T UTC", &utc);

    fputs("command: ", stdout);
    print_words(&run->command);
    fputs("status:   ", stdout);
    print_status(run->status, run->complete);
    printf("\nstarted:  %s\nduration: %.2f s\nsize:     %.1f MB\nprocesses:\n", started,
           (double)run->duration_ms / 1e3, (double)reader_file_size(reader) / 1e6);
    print_processes(run, 0, 1);
    print_failures(run);
    if (run_fact(run, 0, FACT_CHAOS))
        print_line("chaos:", run_fact(run, 0, FACT_CHAOS));
    ARRAY_EACH (fact, &run->facts)
        if (strcmp(fact->name, FACT_REDACTED) == 0)
            print_line("redacted:", fact->value);
    char *names = describe_secrets(secrets);
    if (secrets->count)
        print_line("secrets:", names);
    free(names);
    ARRAY_EACH (warning, &run->warnings)
        print_line("warning:", warning->text);
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {{"json", no_argument, NULL, 'j'}, RUNTIME_OPTION, {0}};
    bool json = false;
    while (next_option(&info_cli, argc, argv, ":", options) != -1)
        json = true;
    struct reader *reader = open_recording(&info_cli, argc, argv);
    know_failures(reader, false);
    secret_list secrets = know_secrets(reader, false);
    mask_secrets(reader, &secrets);
    (json ? print_json : print_text)(reader, &secrets);
    secret_list_free(&secrets);
    reader_close(reader);
    return 0;
}

const struct command info_cli = {
    "info",
    "describe a recording",
    "usage: reprise info FILE [--json] [--runtime PATH]\n\n"
    "Shows the command, how it ended, the processes that were recorded, what failed, and the\n"
    "names of the secrets in it.\n\n"
    "  --json         print it as JSON\n" RUNTIME_HELP "\n"
    "Example:\n"
    "  reprise info flaky.reprise --json\n",
    run,
};
