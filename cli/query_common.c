#include "cli/query_common.h"

#include "base/json_text.h"
#include "base/urls.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct question question_of(struct reader *reader, struct wishes wishes, int process,
                                   int thread)
{
    struct question question = {
        .memory = wishes.memory ? wishes.memory : default_memory(), process, thread, say_text};
    struct error error;
    if (!recorded_sources_open(&question.recorded, reader, &error))
        die("%s", error.text);
    show_progress("replaying");
    return question;
}

struct question question_about_all(struct reader *reader, struct wishes wishes)
{
    const struct run *run = reader_run(reader);
    int id = wishes.process || !wishes.worker ? wishes.process : 1;
    const struct process *only = id ? process_numbered(reader, id) : NULL;
    ARRAY_EACH (process, &run->processes)
        if (!only || process == only)
            say_if_incomplete(run, process);
    return question_of(reader, wishes, id,
                       wishes.worker ? choose_thread(only, wishes.worker, 0) : EVERY_THREAD);
}

struct question question_about(struct reader *reader, struct wishes wishes, struct opening opening)
{
    return question_of(reader, wishes, opening.process->id, opening.thread);
}

void print_quoted(FILE *file, const char *text)
{
    json_t *string = json_text(text);
    json_dumpf(string, file, JSON_ENCODE_ANY);
    json_decref(string);
}

void print_answer(const json_t *answer)
{
    show_progress(NULL);
    json_dumpf(answer, stdout, JSON_INDENT(2));
    putchar('\n');
}

void print_place(const struct question *question, const char *url, int line)
{
    const char *folder = reader_run(question->recorded.reader)
                             ->processes.items[question->process ? question->process - 1 : 0]
                             .directory;
    char *path = url_to_path(url, NULL);
    const char *shown = path ? path : *url ? url : "(no file)";
    if (starts_with(shown, folder) && shown[strlen(folder)] == '/')
        shown += strlen(folder) + 1;
    print_untrusted(stdout, shown, false);
    printf(":%d", line);
    free(path);
}

void print_member(const json_t *object, const char *name)
{
    const char *text = string_member(object, name);
    print_untrusted(stdout, text ? text : "", false);
}

void print_frame(const struct question *question, const json_t *frame)
{
    const char *url = string_member(frame, "url");
    print_member(frame, "function");
    fputs(" (", stdout);
    print_place(question, url ? url : "", int_member(frame, "line"));
    putchar(')');
}

struct output output_open(const struct reader *reader, const char *path)
{
    struct output output;
    struct error error;
    struct stat recording, existing;
    if (stat(path, &existing) == 0 && stat(reader_path(reader), &recording) == 0 &&
        existing.st_dev == recording.st_dev && existing.st_ino == recording.st_ino)
        die("%s is the recording itself; give -o another name", path);
    if (!destination_open(&output.destination, path, true, &error))
        die("%s", error.text);
    if (!(output.file = fdopen(dup(output.destination.descriptor), "w")))
        die("cannot write %s: %m", path);
    return output;
}

void output_finish(struct output *output)
{
    struct error error;
    bool written = !ferror(output->file);
    written = (fclose(output->file) == 0 && written) ||
              fail_errno(&error, "cannot write %s", output->destination.path);
    written = written && destination_install(&output->destination, &error);
    destination_close(&output->destination, written);
    if (!written)
        die("%s", error.text);
}

int finish_asking(struct question *question)
{
    show_progress(NULL);
    recorded_sources_close(&question->recorded);
    reader_close(question->recorded.reader);
    if (fflush(stdout) != 0 || ferror(stdout))
        die("cannot write the answer: %m");
    return 0;
}
