#include "cli/summary.h"

#include "cli/command.h"
#include "replayer/failures/brief_search.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_FAILURES_SHOWN = 5, LONGEST_LINE = 300 };

static char *quoted_for_shell(const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+,./:=@_-";
    if (!word[strspn(word, plain)])
        return format_text("%s%s", *word == '-' ? "./" : "", word);
    struct buffer quoted = {0};
    buffer_append(&quoted, "'", 1);
    for (; *word; word++)
        buffer_append(&quoted, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    buffer_append(&quoted, "'", 1);
    return (char *)quoted.data;
}

// A CI service reads commands from a job's output: on a line of their own, or after "##[" anywhere.
static char *as_one_line(const char *text)
{
    char *line = NULL;
    size_t size;
    FILE *file = open_memstream(&line, &size);
    if (!file)
        return copy_text("");
    for (const char *at = strstr(text, "##["); at; at = strstr(text, "##[")) {
        char *before = format_text("%.*s", (int)(at - text), text);
        print_untrusted(file, before, false);
        fputs("#\\x23", file);
        free(before);
        text = at + 2;
    }
    print_untrusted(file, text, false);
    fclose(file);
    return line;
}

// Gives a text such as "process 2: node build.js", to be freed. Without a location, only that tells
// the endings of several processes apart.
static char *describe_process(const struct run *run, int id)
{
    if (run->processes.count < 2 || id < 1 || (size_t)id > run->processes.count)
        return copy_text("");
    const text_list *argv = &run->processes.items[id - 1].argv;
    const char *program = argv->count ? basename(argv->items[0]) : "";
    for (size_t i = 1; i < argv->count; i++)
        if (!strchr("-@", *argv->items[i]) && strchr(basename(argv->items[i]), '.') &&
            strlen(argv->items[i]) < LONGEST_LINE)
            return format_text("process %d: %s %s", id, program, basename(argv->items[i]));
    return format_text("process %d: %s", id, program);
}

// A long message is cut between characters.
static char *line_for(const struct run *run, const struct failure *failure)
{
    char *text = describe_failure(failure, true);
    char *location = *failure->file ? describe_file_and_line(run, failure->file, failure->line)
                                    : describe_process(run, failure->process);
    size_t size = strlen(text), shown = size < LONGEST_LINE ? size : LONGEST_LINE;
    while (shown && (text[shown] & 0xc0) == 0x80)
        shown--;
    // Until a replay has found its point, a failure has the location of its test.
    const char *before = !*failure->point && failure->test_line ? " (the test is at " : " (";
    char *whole = format_text(
        "%s %.*s%s%s%s%s", failure->kind == FAILURE_RETRIED ? "flaky: " : "failed:", (int)shown,
        text, shown < size ? "…" : "", *location ? before : "", location, *location ? ")" : "");
    char *line = as_one_line(whole);
    free(whole);
    free(location);
    free(text);
    return line;
}

static char *line_for_file(const struct reader *reader, struct summary_options options)
{
    char *path = quoted_for_shell(options.shown_as ?: reader_path(reader));
    char *line = format_text("the run is in %s (%.1f MB); to open it: reprise debug %s --open",
                             path, (double)reader_file_size(reader) / 1e6, path);
    free(path);
    return line;
}

static text_list lines_for(const struct reader *reader, struct summary_options options)
{
    const struct run *run = reader_run(reader);
    const char *seed = run_fact(run, 0, FACT_CHAOS);
    text_list lines = {0};
    for (size_t i = 0; i < run->failures.count && i < MOST_FAILURES_SHOWN; i++)
        ARRAY_PUSH(&lines, line_for(run, &run->failures.items[i]));
    if (run->failures.count > MOST_FAILURES_SHOWN)
        ARRAY_PUSH(&lines, format_text("and %zu more", run->failures.count - MOST_FAILURES_SHOWN));
    if (!run->failures.count)
        ARRAY_PUSH(&lines, format_text("the command ended with status %d", options.status));
    if (seed)
        ARRAY_PUSH(&lines, format_text("it ran with --chaos=%s", seed));
    ARRAY_PUSH(&lines, line_for_file(reader, options));
    return lines;
}

static void print_escaped(const char *text, const char *special)
{
    for (; *text; text++)
        fprintf(stderr, strchr(special, *text) ? "%%%02X" : "%c", *text);
}

// GitHub shows the annotation beside a line of the checkout, if the first failure is in one.
static void annotate(const struct run *run, const text_list *lines, bool failed)
{
    const struct failure *first = run->failures.count ? run->failures.items : NULL;
    const char *checkout = getenv("GITHUB_WORKSPACE") ?: "";
    size_t length = strlen(checkout);
    fprintf(stderr, "::%s ", failed ? "error" : "warning");
    if (first && first->line && length && !strncmp(first->file, checkout, length) &&
        first->file[length] == '/') {
        fputs("file=", stderr);
        print_escaped(first->file + length + 1, "%\r\n:,");
        fprintf(stderr, ",line=%d,", first->line);
    }
    fputs("title=reprise::", stderr);
    ARRAY_EACH (line, lines) {
        print_escaped(*line, "%\r\n");
        fputs(line == &lines->items[lines->count - 1] ? "\n" : "%0A", stderr);
    }
}

// In an indented block, Markdown takes any text as it is.
static void add_to_job_summary(const char *path, const text_list *lines, bool failed)
{
    FILE *file = fopen(path, "ae");
    if (!file) {
        say("cannot add to the job's summary in %s: %m", path);
        return;
    }
    fprintf(file, "\n### reprise kept a run that %s\n\n", failed ? "failed" : "was flaky");
    ARRAY_EACH (line, lines) {
        fputs("    ", file);
        print_untrusted(file, *line, false);
        fputc('\n', file);
    }
    fclose(file);
}

static void tell_of_failures(const struct reader *reader, struct summary_options options)
{
    text_list lines = lines_for(reader, options);
    ARRAY_EACH (line, &lines)
        say("%s", *line);
    const char *actions = getenv("GITHUB_ACTIONS"), *summary = getenv("GITHUB_STEP_SUMMARY");
    if (actions && strcmp(actions, "true") == 0) {
        annotate(reader_run(reader), &lines, options.status);
        // A recipe passes on a copy, which may be encrypted, so the last line, on how to open the
        // file, is left to it.
        if (options.shown_as)
            free(lines.items[--lines.count]);
        if (summary && *summary)
            add_to_job_summary(summary, &lines, options.status);
    }
    text_list_free(&lines);
}

static secret_list end_search(struct secret_search *secret_search, const char *path)
{
    secret_list secrets;
    struct error error;
    if (!secret_search_end(secret_search, path, &secrets, &error))
        say("cannot name all of its secrets: %s", error.text);
    return secrets;
}

static void name_secrets(const secret_list *secrets)
{
    char *names = name_sure_secrets(secrets);
    if (*names)
        say("the recording holds secrets, which `reprise redact` removes: %s", names);
    free(names);
}

static int64_t time_for_secrets(const struct run *run)
{
    enum { LEAST_MS = 300, SHARE_DIVISOR = 20 };
    return LEAST_MS + run->duration_ms / SHARE_DIVISOR;
}

static void sum_up_file(struct reader *reader, struct summary_options options)
{
    const struct run *run = reader_run(reader);
    struct brief_search search = {0};
    list_failures(reader);
    if (run->failures.count && options.search == SEARCH_BRIEFLY)
        search = brief_search_start(reader, default_memory());
    else if (options.search == SEARCH_TO_THE_END)
        know_failures(reader, false);
    secret_list secrets = options.secret_search
                              ? end_search(options.secret_search, reader_path(reader))
                              : know_secrets(reader, options.hurries ? 0 : time_for_secrets(run));
    name_secrets(&secrets);
    struct reader *searched = brief_search_finish(search, reader_path(reader));
    struct reader *shown = searched ?: reader;
    mask_secrets(shown, &secrets);
    if (options.status || reader_run(shown)->failures.count) {
        tell_of_failures(shown, options);
    } else if (options.names_file) {
        char *line = line_for_file(shown, options);
        say("%s", line);
        free(line);
    }
    reader_close(searched);
    secret_list_free(&secrets);
}

void summary_print(const char *path, struct summary_options options)
{
    if (!options.status && options.secret_search) {
        secret_list secrets = end_search(options.secret_search, path);
        name_secrets(&secrets);
        secret_list_free(&secrets);
        return;
    }
    struct error error;
    struct reader *reader = reader_open(path, &error);
    if (reader)
        sum_up_file(reader, options);
    else
        say("%s", error.text);
    reader_close(reader);
}
