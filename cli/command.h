// What the commands share. Each is one file, and holds no logic of its own.
#pragma once

#include "replayer/redact/redact.h"
#include "store/reader.h"

#include <getopt.h>
#include <stdio.h>

enum { EXIT_REPRISE_FAILED = 125 };

struct command {
    const char *name;
    const char *summary;
    const char *help;
    int (*run)(int argc, char **argv); // argv[0] is the command's name
};

extern const struct command record_cli, replay_cli, verify_cli, debug_cli, dap_cli, info_cli,
    tests_cli, pack_cli, redact_cli, serve_cli, push_cli, doctor_cli, log_cli, stack_cli, trace_cli,
    profile_cli, heap_cli, traffic_cli, diff_cli;

// Prints text that may come from a recording, with control characters made visible.
void print_untrusted(FILE *file, const char *text, bool keep_newlines);

// A line on stderr that starts with "reprise: ".
__attribute__((format(printf, 1, 2))) void say(const char *format, ...);
void say_text(const char *text);

// Says it, and exits with EXIT_REPRISE_FAILED.
__attribute__((noreturn, format(printf, 1, 2))) void die(const char *format, ...);

extern void (*on_death)(const char *reason); // hears it too; or NULL

// RUNTIME_OPTION is for every command that replays, and IDENTITY_OPTION for every one that opens a
// recording. Most do both.
enum { OPTION_RUNTIME = 256, OPTION_IDENTITY };
// clang-format off
#define RUNTIME_OPTION {"runtime", required_argument, NULL, OPTION_RUNTIME}
#define IDENTITY_OPTION {"identity", required_argument, NULL, OPTION_IDENTITY}
// clang-format on
#define READING_OPTIONS RUNTIME_OPTION, IDENTITY_OPTION
#define IDENTITY_HELP                                                                              \
    "  --identity KEY the file of a private key, if it is encrypted (or REPRISE_IDENTITY)\n"
#define READING_HELP                                                                               \
    "  --runtime PATH where the recorded Node is, if it is not found\n" IDENTITY_HELP

// As getopt_long(), but it deals with --help, those two and mistakes itself. `letters` starts with
// ':', after any '+'.
int next_option(const struct command *command, int argc, char **argv, const char *letters,
                const struct option *options);

int number_option(const char *option, const char *text, int least, int most);

// Such as 512MB, 1.5G or 2GiB. The units are powers of 1024.
uint64_t size_option(const char *option, const char *text, uint64_t least);

// Such as 500ms, 90s, 1.5h or "7 days", in milliseconds and above 0. A bare number is seconds.
int64_t duration_option(const char *option, const char *text);

// For checkpoints: what --memory gave, or else a quarter of what the machine or the container has.
uint64_t default_memory(void);

// Sets the limits of all that follows (store/allowance.h), and gives the size.
uint64_t take_memory_option(const char *text);
#define MEMORY_HELP                                                                                \
    "  --memory SIZE  the most for a replay and its checkpoints, such as 2GB (a share of the "     \
    "machine's)\n"

// Makes sure that the run's failures are known. A run of the first release that passed is searched
// only if `always`. If their points cannot be found, it says why.
void know_failures(struct reader *reader, bool always);

// The same, but it makes no replay, so they may have no points.
void list_failures(struct reader *reader);

// Gives one of the run's failures a point if it has none yet, or says why it cannot.
void place_failure(struct reader *reader, const struct failure *failure);

// The test's name and the message, to be freed. With `brief`, only the message's first line.
char *describe_failure(const struct failure *failure, bool brief);

// Such as "lib/cart.js:12". The line is left out if it is 0.
char *describe_file_and_line(const struct run *run, const char *file, int line);
void print_file_and_line(const struct run *run, const char *file, int line);

// Those that could be found. Says why if that may not be all. It looks at what was read for
// that many milliseconds at most.
secret_list know_secrets(struct reader *reader, int64_t limit_ms);
enum { NO_TIME_LIMIT = -1 };

// Puts stars for them in the run's texts, which are then only good for printing.
void mask_secrets(struct reader *reader, const secret_list *secrets);

// Their names and places. The caller frees it.
char *describe_secrets(const secret_list *secrets);

// The first few names, without suspects. The caller frees it.
char *name_sure_secrets(const secret_list *secrets);

// Says what was replaced and what was kept. `copy` is what to call the copy.
void tell_of_redaction(const struct reader *original, const char *copy,
                       const struct redacted *result);

// Does what --identity does.
void add_identity(const char *path);

// Decrypts it if need be, and dies if it cannot be opened.
struct reader *open_recording_at(const char *path);

// Opens the one argument that is left after the options.
struct reader *open_recording(const struct command *command, int argc, char **argv);

// Dies unless the recording has that process.
const struct process *process_numbered(const struct reader *reader, int id);

// Says why a process's tape stops early. False if it does not.
bool say_if_incomplete(const struct run *run, const struct process *process);

// Shows on a terminal that work is going on, once it has taken a second. NULL takes it away.
void show_progress(const char *what);
