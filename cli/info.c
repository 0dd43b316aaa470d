#include "base/json_text.h"
#include "cli/query_common.h"
#include "replayer/redact/scrubber.h"
#include "server/run_json.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { ITEMS_SHOWN = 5 };

static void mask_strings(const struct scrubber *mask, json_t *json)
{
    json_t *member;
    const char *key;
    size_t index;
    json_object_foreach (json, key, member)
        mask_strings(mask, member);
    json_array_foreach (json, index, member)
        mask_strings(mask, member);
    if (json_is_string(json)) {
        char *text = copy_text(json_string_value(json));
        scrub(mask, text, strlen(text));
        if (json_string_set(json, text) != 0) // a star has split a character
            json_string_set(json, "***");
        free(text);
    }
}

// An object for each process, with its inventory and its `ending`.
static json_t *read_details(struct reader *reader, const secret_list *secrets)
{
    struct question question = {.memory = default_memory(), .thread = EVERY_THREAD, say_text};
    struct error error;
    json_t *all = json_array();
    if (!recorded_sources_open(&question.recorded, reader, &error))
        die("%s", error.text);
    show_progress("reading");
    ARRAY_EACH (process, &reader_run(reader)->processes) {
        question.process = process->id;
        json_t *details = answer_inventory(&question, &error);
        if (!details ||
            json_object_set_new(details, "ending", answer_ending(&question, &error)) != 0)
            die("%s", error.text);
        json_array_append_new(all, details);
    }
    show_progress(NULL);
    recorded_sources_close(&question.recorded);
    struct scrubber *mask = scrubber_create(secrets, WITH_STARS);
    mask_strings(mask, all);
    scrubber_free(mask);
    return all;
}

static void add_places(json_t *list, const secret_list *secrets, bool are_suspects)
{
    secret_list chosen = secrets_of_class(secrets, are_suspects);
    secret_place_list places = secret_places(&chosen);
    ARRAY_EACH (each, &places)
        json_array_append_new(list, json_pack("{so so sb}", "name", json_text(each->name), "place",
                                              *each->place ? json_text(each->place) : json_null(),
                                              "suspect", are_suspects));
    free(places.items);
    free(chosen.items);
}

static void add_secrets(json_t *info, const secret_list *secrets)
{
    secret_list sure = secrets_of_class(secrets, false);
    text_list found = secret_names(&sure);
    json_t *names = json_array(), *places = json_array();
    ARRAY_EACH (name, &found)
        json_array_append_new(names, json_text(*name));
    add_places(places, secrets, false);
    add_places(places, secrets, true);
    json_object_set_new(info, "secrets", names);
    json_object_set_new(info, "secretPlaces", places);
    text_list_free(&found);
    free(sure.items);
}

static void print_json(const struct reader *reader, const secret_list *secrets,
                       const json_t *details)
{
    json_t *info = run_json(reader), *process;
    size_t index;
    json_array_foreach (json_object_get(info, "processes"), index, process)
        json_object_update(process, json_array_get(details, index));
    add_secrets(info, secrets);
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

static void print_items(const json_t *details, const char *name, const char *label, int indent,
                        size_t most)
{
    const json_t *list = json_object_get(details, name);
    size_t count = json_array_size(list);
    if (count)
        printf("%*s   %s:", indent, "", label);
    for (size_t i = 0; i < count && i < most; i++) {
        fputs(i ? ", " : " ", stdout);
        print_untrusted(stdout, json_string_value(json_array_get(list, i)), false);
    }
    if (count > most)
        printf(most ? " and %zu more" : " %zu", count - most);
    fputs(count ? "\n" : "", stdout);
}

static void print_pairs(json_t *pairs, const char *between, int indent)
{
    const char *name;
    json_t *value;
    json_object_foreach (pairs, name, value) {
        printf("%*s   ", indent, "");
        print_untrusted(stdout, name, false);
        fputs(between, stdout);
        print_untrusted(stdout, json_string_value(value), false);
        putchar('\n');
    }
}

static void print_details(json_t *details, int indent, bool in_full)
{
    const json_t *ending = json_object_get(details, "ending");
    if (json_is_object(ending)) {
        printf("%*s   ", indent, "");
        print_member(ending, "text");
        fputs(string_member(ending, "point") ? ", at " : "", stdout);
        print_member(ending, "point");
        putchar('\n');
    }
    if (in_full) {
        print_pairs(json_object_get(details, "versions"), " version: ", indent);
        print_pairs(json_object_get(details, "properties"), " = ", indent);
        print_items(details, "flags", "flags", indent, SIZE_MAX);
        print_items(details, "environment", "environment", indent, SIZE_MAX);
    }
    size_t most = in_full ? SIZE_MAX : ITEMS_SHOWN;
    print_items(details, "filesRead", "files read", indent, in_full ? most : 0);
    print_items(details, "filesWritten", "files written", indent, most);
    print_items(details, "listening", "listened on", indent, most);
    print_items(details, "connections", "connected to", indent, most);
}

// A status does not tell: runners kill their workers, and tests start programs that are to fail.
static bool has_failed(const struct run *run, const struct process *process)
{
    ARRAY_EACH (failure, &run->failures)
        if (failure->process == process->id && failure->kind != FAILURE_RETRIED)
            return true;
    return false;
}

static void print_processes(const struct run *run, const json_t *details, bool in_full, int parent,
                            int depth)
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
        printf(", pid %d, %" PRIu64 " events, ", process->pid, process->events);
        bool is_replaced = run_fact(run, process->id, FACT_EXEC);
        if (is_replaced && process->status == STATUS_UNKNOWN) {
            fputs("ended by execve", stdout);
        } else {
            fputs(is_replaced ? "ended by execve, then status " : "status ", stdout);
            print_status(process->status, process->complete);
        }
        fputs(has_failed(run, process) ? ", FAILED\n" : "\n", stdout);
        for (size_t i = 0; i < process->workers.count; i++) {
            const char *url = process->workers.items[i].url;
            printf("%*s   Worker %zu: ", indent, "", i + 1);
            print_untrusted(stdout, *url ? url : "(source text)", false);
            putchar('\n');
        }
        print_details(json_array_get(details, (size_t)process->id - 1), indent, in_full);
        print_processes(run, details, in_full, process->id, depth + 1);
    }
}

static void print_where(const struct run *run, const char *point, const char *file, int line)
{
    fputs(*point ? ", at " : "", stdout);
    print_untrusted(stdout, point, false);
    if (*file) {
        fputs(", in ", stdout);
        print_file_and_line(run, file, line);
    }
    putchar('\n');
}

static void print_failures(const struct run *run)
{
    if (run->failures.count)
        fputs("failures:\n", stdout);
    ARRAY_EACH (failure, &run->failures) {
        char *text = describe_failure(failure, true);
        fputs("  ", stdout);
        print_untrusted(stdout, text, false);
        printf("\n     in process %d", failure->process);
        print_where(run, failure->point, failure->file, failure->line);
        free(text);
        ARRAY_EACH (related, &failure->related) {
            text = format_text("%.*s", (int)strcspn(related->message, "\n"), related->message);
            fputs(related->relation == RELATED_CAUSE ? "     caused by " : "     and then ",
                  stdout);
            print_untrusted(stdout, text, false);
            print_where(run, related->point, related->file, related->line);
            free(text);
        }
    }
}

static void print_line(const char *label, const char *text)
{
    printf("%-10s", label);
    print_untrusted(stdout, text, false);
    putchar('\n');
}

static void print_secrets(const char *label, const secret_list *secrets, bool are_suspects)
{
    secret_list chosen = secrets_of_class(secrets, are_suspects);
    text_list lines = secret_descriptions(&chosen);
    ARRAY_EACH (line, &lines)
        print_line(label, *line);
    text_list_free(&lines);
    free(chosen.items);
}

static void print_text(const struct reader *reader, const secret_list *secrets,
                       const json_t *details, bool in_full)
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
    print_processes(run, details, in_full, 0, 1);
    print_failures(run);
    if (run_fact(run, 0, FACT_CHAOS))
        print_line("chaos:", run_fact(run, 0, FACT_CHAOS));
    ARRAY_EACH (fact, &run->facts) {
        if (strcmp(fact->name, FACT_REDACTED) == 0)
            print_line("redacted:", fact->value);
        if (strcmp(fact->name, FACT_KEPT) == 0)
            print_line("kept:", fact->value);
    }
    print_secrets("secret:", secrets, false);
    print_secrets("suspect:", secrets, true);
    ARRAY_EACH (warning, &run->warnings)
        print_line("warning:", warning->text);
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {
        {"json", no_argument, NULL, 'j'}, {"all", no_argument, NULL, 'a'}, READING_OPTIONS, {0}};
    bool json = false, in_full = false;
    for (int option; (option = next_option(&info_cli, argc, argv, ":", options)) != -1;)
        *(option == 'j' ? &json : &in_full) = true;
    struct reader *reader = open_recording(&info_cli, argc, argv);
    know_failures(reader, false);
    secret_list secrets = know_secrets(reader, NO_TIME_LIMIT);
    json_t *details = read_details(reader, &secrets);
    mask_secrets(reader, &secrets);
    if (json)
        print_json(reader, &secrets, details);
    else
        print_text(reader, &secrets, details, in_full);
    json_decref(details);
    secret_list_free(&secrets);
    reader_close(reader);
    return 0;
}

const struct command info_cli = {
    "info",
    "describe a recording",
    "usage: reprise info FILE [--all] [--json] [--runtime PATH]\n\n"
    "Shows the command, its processes, what ended each, their files and connections, what failed,\n"
    "and the names of the secrets in it.\n\n"
    "  --all          also list versions, properties, flags, the environment's names and all "
    "files\n"
    "  --json         print all of it as JSON\n" READING_HELP "\n"
    "Example:\n"
    "  reprise info flaky.reprise --json\n",
    run,
};
