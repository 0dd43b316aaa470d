// The query `info`: what a recording holds, with stars for its secrets.
#include "replayer/redact/scrubber.h"
#include "server/queries/endings.h"
#include "server/queries/findings.h"
#include "server/queries/inventory.h"
#include "server/queries/query.h"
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
        if (json_string_set(json, text) != 0) // A star has split a character.
            json_string_set(json, "***");
        free(text);
    }
}

// Gives an object for each process, with its inventory and its `ending`.
static json_t *describe_processes(struct query_scope scope, struct error *error)
{
    json_t *all = json_array();
    ARRAY_EACH (process, &reader_run(scope.reader)->processes) {
        scope.process = process->id;
        json_t *details = inventory_describe(&scope, error);
        json_t *ending = details ? ending_describe(&scope, error) : NULL;
        json_array_append_new(all, details);
        if (!ending) {
            json_decref(all);
            return NULL;
        }
        json_object_set_new(details, "ending", ending);
    }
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

static json_t *describe_run(struct reader *reader, json_t *details, const secret_list *secrets)
{
    struct scrubber *mask = scrubber_create(secrets, WITH_STARS);
    mask_strings(mask, details);
    scrubber_free(mask);
    mask_secrets(reader, secrets);

    json_t *info = run_json(reader), *process;
    size_t index;
    json_array_foreach (json_object_get(info, "processes"), index, process)
        json_object_update(process, json_array_get(details, index));
    add_secrets(info, secrets);
    return info;
}

static json_t *answer_info(struct query_request *request, struct error *error)
{
    struct query_scope *scope = &request->scope;
    findings_search_failures(scope, false);
    secret_list secrets = findings_secrets(scope, NO_TIME_LIMIT);
    json_t *details = NULL;
    if (query_select_thread(scope, EVERY_PROCESS, EVERY_THREAD, error)) {
        query_scope_progress(scope, "reading");
        details = describe_processes(*scope, error);
    }
    // Other queries may use the scope's reader, so the secrets are masked in another.
    request->masked = details ? findings_reopen(scope->reader, error) : NULL;
    json_t *info = request->masked ? describe_run(request->masked, details, &secrets) : NULL;
    json_decref(details);
    secret_list_free(&secrets);
    return info;
}

static void print_words(FILE *file, const text_list *words)
{
    ARRAY_EACH (word, words) {
        const char *quote = !**word || strpbrk(*word, " \t\n") ? "'" : "";
        fprintf(file, " %s", quote);
        print_untrusted(file, *word, false);
        fputs(quote, file);
    }
    fputc('\n', file);
}

static void print_status(FILE *file, int status, bool complete)
{
    if (status == STATUS_UNKNOWN)
        fputs("unknown", file);
    else
        fprintf(file, "%d", status);
    if (status > SIGNALLED && sigabbrev_np(status - SIGNALLED))
        fprintf(file, " (SIG%s)", sigabbrev_np(status - SIGNALLED));
    if (!complete)
        fputs(" (not recorded to its end)", file);
}

static void print_items(FILE *file, const json_t *details, const char *name, const char *label,
                        int indent, size_t most)
{
    const json_t *list = json_object_get(details, name);
    size_t count = json_array_size(list);
    if (count)
        fprintf(file, "%*s   %s:", indent, "", label);
    for (size_t i = 0; i < count && i < most; i++) {
        fputs(i ? ", " : " ", file);
        print_string(file, json_array_get(list, i));
    }
    if (count > most)
        fprintf(file, most ? " and %zu more" : " %zu", count - most);
    fputs(count ? "\n" : "", file);
}

static void print_pairs(FILE *file, json_t *pairs, const char *between, int indent)
{
    const char *name;
    json_t *value;
    json_object_foreach (pairs, name, value) {
        fprintf(file, "%*s   ", indent, "");
        print_untrusted(file, name, false);
        fputs(between, file);
        print_string(file, value);
        fputc('\n', file);
    }
}

static void print_details(FILE *file, json_t *details, int indent, bool in_full)
{
    const json_t *ending = json_object_get(details, "ending");
    if (json_is_object(ending)) {
        fprintf(file, "%*s   ", indent, "");
        print_member(file, ending, "text");
        fputs(string_member(ending, "point") ? ", at " : "", file);
        print_member(file, ending, "point");
        fputc('\n', file);
    }
    if (in_full) {
        print_pairs(file, json_object_get(details, "versions"), " version: ", indent);
        print_pairs(file, json_object_get(details, "properties"), " = ", indent);
        print_items(file, details, "flags", "flags", indent, SIZE_MAX);
        print_items(file, details, "environment", "environment", indent, SIZE_MAX);
    }
    size_t most = in_full ? SIZE_MAX : ITEMS_SHOWN;
    print_items(file, details, "filesRead", "files read", indent, in_full ? most : 0);
    print_items(file, details, "filesWritten", "files written", indent, most);
    print_items(file, details, "listening", "listened on", indent, most);
    print_items(file, details, "connections", "connected to", indent, most);
}

// A status does not tell whether a process failed, since runners kill their workers, and tests
// start programs that are meant to fail.
static bool has_failed(const struct run *run, const struct process *process)
{
    ARRAY_EACH (failure, &run->failures)
        if (failure->process == process->id && failure->kind != FAILURE_RETRIED)
            return true;
    return false;
}

static void print_processes(FILE *file, const struct run *run, const json_t *details, bool in_full,
                            int parent, int depth)
{
    enum { INDENT = 2, DEEPEST = 40 };
    ARRAY_EACH (process, &run->processes) {
        if (process->parent != parent)
            continue;
        int indent = INDENT * (depth < DEEPEST ? depth : DEEPEST);
        fprintf(file, "%*s%d:", indent, "", process->id);
        print_words(file, &process->argv);
        fprintf(file, "%*s   ", indent, "");
        print_untrusted(file, process->runtime, false);
        fprintf(file, ", pid %d, %" PRIu64 " events, ", process->pid, process->events);
        bool is_replaced = run_fact(run, process->id, FACT_EXEC);
        if (is_replaced && process->status == STATUS_UNKNOWN) {
            fputs("ended by execve", file);
        } else {
            fputs(is_replaced ? "ended by execve, then status " : "status ", file);
            print_status(file, process->status, process->complete);
        }
        fputs(has_failed(run, process) ? ", FAILED\n" : "\n", file);
        for (size_t i = 0; i < process->workers.count; i++) {
            const char *url = process->workers.items[i].url;
            fprintf(file, "%*s   Worker %zu: ", indent, "", i + 1);
            print_untrusted(file, *url ? url : "(source text)", false);
            fputc('\n', file);
        }
        print_details(file, json_array_get(details, (size_t)process->id - 1), indent, in_full);
        print_processes(file, run, details, in_full, process->id, depth + 1);
    }
}

static void print_where(FILE *file, const struct run *run, const char *point, const char *path,
                        int line)
{
    fputs(*point ? ", at " : "", file);
    print_untrusted(file, point, false);
    if (*path) {
        char *location = describe_file_and_line(run, path, line);
        fputs(", in ", file);
        print_untrusted(file, location, false);
        free(location);
    }
    fputc('\n', file);
}

static void print_failures(FILE *file, const struct run *run)
{
    if (run->failures.count)
        fputs("failures:\n", file);
    ARRAY_EACH (failure, &run->failures) {
        char *text = describe_failure(failure, true);
        fputs("  ", file);
        print_untrusted(file, text, false);
        fprintf(file, "\n     in process %d", failure->process);
        print_where(file, run, failure->point, failure->file, failure->line);
        free(text);
        ARRAY_EACH (related, &failure->related) {
            text = format_text("%.*s", (int)strcspn(related->message, "\n"), related->message);
            fputs(related->relation == RELATED_CAUSE ? "     caused by " : "     and then ", file);
            print_untrusted(file, text, false);
            print_where(file, run, related->point, related->file, related->line);
            free(text);
        }
    }
}

static void print_line(FILE *file, const char *label, const char *text)
{
    fprintf(file, "%-10s", label);
    print_untrusted(file, text, false);
    fputc('\n', file);
}

// The names that share a place are next to each other, and go on one line.
static void print_secrets(FILE *file, const json_t *places)
{
    bool starts_line = true;
    json_t *each;
    size_t index;
    json_array_foreach (places, index, each) {
        const json_t *next = json_array_get(places, index + 1);
        if (starts_line)
            fprintf(file, "%-10s", flag_member(each, "suspect") ? "suspect:" : "secret:");
        print_member(file, each, "name");
        starts_line = !json_equal(json_object_get(each, "place"), json_object_get(next, "place")) ||
                      flag_member(each, "suspect") != flag_member(next, "suspect");
        fputs(starts_line ? " in " : ", ", file);
        if (starts_line) {
            print_untrusted(file, string_member(each, "place") ?: "data that was read", false);
            fputc('\n', file);
        }
    }
}

// The run itself has the texts that JSON cannot hold, and the facts that it leaves out.
static void print_info(const struct query_request *request, const json_t *info, FILE *file)
{
    const struct reader *reader = request->masked;
    const struct run *run = reader_run(reader);
    char started[64] = "";
    struct tm utc;
    if (gmtime_r(&(time_t){run->started_ms / 1000}, &utc))
        strftime(started, sizeof started, "%F %T UTC", &utc);

    fputs("command: ", file);
    print_words(file, &run->command);
    fputs("status:   ", file);
    print_status(file, run->status, run->complete);
    fprintf(file, "\nstarted:  %s\nduration: %.2f s\nsize:     %.1f MB\nprocesses:\n", started,
            (double)run->duration_ms / 1e3, (double)reader_file_size(reader) / 1e6);
    print_processes(file, run, json_object_get(info, "processes"),
                    flag_member(request->arguments, "all"), 0, 1);
    print_failures(file, run);
    if (run_fact(run, 0, FACT_CHAOS))
        print_line(file, "chaos:", run_fact(run, 0, FACT_CHAOS));
    ARRAY_EACH (fact, &run->facts) {
        if (strcmp(fact->name, FACT_REDACTED) == 0)
            print_line(file, "redacted:", fact->value);
        if (strcmp(fact->name, FACT_KEPT) == 0)
            print_line(file, "kept:", fact->value);
    }
    print_secrets(file, json_object_get(info, "secretPlaces"));
    ARRAY_EACH (warning, &run->warnings)
        print_line(file, "warning:", warning->text);
}

static const struct query_parameter parameters[] = {
    {.name = "all",
     .type = PARAMETER_FLAG,
     .help = "also list versions, properties, flags, the environment's names and all files"},
    JSON_PARAMETER("print all of it as JSON"),
    {0},
};

const struct query info_query = {
    .name = "info",
    .summary = "describe a recording",
    .usage = "FILE [--all] [--json] [--runtime PATH]",
    .description = "Shows the command, its processes, what ended each, their files and "
                   "connections, what failed,\n"
                   "and the names of the secrets in it.",
    .example = "flaky.reprise --json",
    .parameters = parameters,
    .replays = QUERY_REPLAYS_BRIEFLY,
    .answer = answer_info,
    .print = print_info,
};
