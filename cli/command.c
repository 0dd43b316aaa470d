#include "cli/command.h"

#include "cli/age.h"
#include "recorder/launcher/delivery.h"
#include "replayer/process/modules.h"
#include "server/queries/selection.h"
#include "store/input_file.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define IDENTITY_VARIABLE "REPRISE_IDENTITY"

static text_list identities;

void (*on_death)(const char *reason);

static void say_list(const char *format, va_list arguments, void (*also)(const char *))
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        return;
    show_progress(NULL);
    fputs("reprise: ", stderr);
    print_untrusted(stderr, text, true);
    fputc('\n', stderr);
    fflush(stderr);
    if (also)
        also(text);
    free(text);
}

void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_list(format, arguments, NULL);
    va_end(arguments);
}

void say_text(const char *text)
{
    say("%s", text);
}

void die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_list(format, arguments, on_death);
    va_end(arguments);
    exit(EXIT_REPRISE_FAILED);
}

void add_identity(const char *path)
{
    ARRAY_PUSH(&identities, copy_text(path));
}

static bool take_shared_option(int option)
{
    if (option == OPTION_IDENTITY) {
        add_identity(optarg);
        return true;
    }
    if (option != OPTION_RUNTIME)
        return false;
    if (access(optarg, F_OK) != 0)
        die("--runtime %s: %m", optarg);
    setenv(RUNTIME_VARIABLE, optarg, true);
    return true;
}

int next_option(const struct command *command, int argc, char **argv, const char *letters,
                const struct option *options)
{
    opterr = 0;
    int option;
    do
        option = getopt_long(argc, argv, letters, options, NULL);
    while (take_shared_option(option));
    if (option != '?' && option != ':')
        return option;
    char letter[] = {'-', (char)optopt, 0};
    const char *given = option == '?' && optopt && strncmp(argv[optind - 1], "--", 2) != 0
                            ? letter
                            : argv[optind - 1];
    if (strcmp(given, "--help") == 0 || strcmp(given, "-h") == 0) {
        fputs(command->help, stdout);
        exit(0);
    }
    if (option == ':')
        die("%s needs a value; see `reprise %s --help`", given, command->name);
    die("%s has no option %s; see `reprise %s --help`", command->name, given, command->name);
}

int number_option(const char *option, const char *text, int least, int most)
{
    char *end;
    errno = 0;
    long number = strtol(text, &end, 10);
    if (errno || end == text || *end || number < least || number > most)
        die("%s takes a number from %d to %d, not \"%s\"", option, least, most, text);
    return (int)number;
}

static struct reader *open_encrypted(const char *path, struct error *error)
{
    const char *usual = getenv(IDENTITY_VARIABLE);
    if (!identities.count && usual && *usual)
        add_identity(usual);
    if (!identities.count) {
        fail_as(error, ERROR_INVALID,
                "%s is encrypted, and there is no identity to open it with; name the file of your "
                "private key with --identity or in " IDENTITY_VARIABLE,
                path);
        return NULL;
    }
    int plain = age_decrypt(path, &identities, error);
    if (plain < 0)
        return NULL;
    struct reader *reader = reader_open_descriptor(path, plain, error);
    close(plain);
    return reader;
}

struct reader *try_recording_at(const char *path, struct error *error)
{
    char *fetched = delivery_recover(path);
    if (fetched)
        say("a run that was killed had been left in a private folder, and is now in %s", fetched);
    free(fetched);
    struct reader *reader =
        input_file_is_encrypted(path) ? open_encrypted(path, error) : reader_open(path, error);
    if (reader && runtime_check_known(reader_run(reader), path, error))
        return reader;
    reader_close(reader);
    return NULL;
}

struct reader *open_recording_at(const char *path)
{
    struct error error;
    struct reader *reader = try_recording_at(path, &error);
    if (!reader)
        die("%s", error.text);
    return reader;
}

struct reader *open_recording(const struct command *command, int argc, char **argv)
{
    if (argc - optind != 1)
        die("%s takes one recording; see `reprise %s --help`", command->name, command->name);
    return open_recording_at(argv[optind]);
}

static void say_note(void *context, const char *text)
{
    (void)context;
    say_text(text);
}

static void show_activity(void *context, const char *activity)
{
    (void)context;
    show_progress(activity);
}

struct query_scope terminal_scope(struct reader *reader)
{
    return (struct query_scope){.reader = reader,
                                .memory = default_memory(),
                                .notifier = {.on_note = say_note, .on_progress = show_activity},
                                .process = EVERY_PROCESS,
                                .thread = EVERY_THREAD};
}

const struct process *process_numbered(const struct reader *reader, int id)
{
    struct error error;
    const struct process *process = selection_find_process(reader, id, &error);
    if (!process)
        die("%s", error.text);
    return process;
}

bool say_if_incomplete(struct reader *reader, const struct process *process)
{
    struct query_scope scope = terminal_scope(reader);
    return selection_note_incomplete(&scope, process->id);
}
