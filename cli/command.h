// What the commands share. A command parses its options, calls the layers below, and prints.
#pragma once

#include "base/terminal.h"
#include "replayer/redact/redact.h"
#include "server/queries/findings.h"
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

// Queries are commands too, but they are listed in server/queries/.
extern const struct command record_cli, replay_cli, verify_cli, debug_cli, dap_cli, mcp_cli,
    pack_cli, redact_cli, serve_cli, push_cli, doctor_cli;

// Prints a line on stderr that starts with "reprise: ".
__attribute__((format(printf, 1, 2))) void say(const char *format, ...);
void say_text(const char *text);

// Prints such a line, and exits with EXIT_REPRISE_FAILED.
__attribute__((noreturn, format(printf, 1, 2))) void die(const char *format, ...);

// If this is set, die() also gives it the line.
extern void (*on_death)(const char *reason);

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

// Works as getopt_long(), but handles --help, those two and mistakes itself. `letters` starts with
// ':', after any '+'.
int next_option(const struct command *command, int argc, char **argv, const char *letters,
                const struct option *options);

int number_option(const char *option, const char *text, int least, int most);

// Reads a size such as 512MB, 1.5G or 2GiB. The units are powers of 1024.
uint64_t size_option(const char *option, const char *text, uint64_t least);

// Reads a time such as 500ms, 90s, 1.5h or "7 days", and gives milliseconds, at least 1. A bare
// number is seconds.
int64_t duration_option(const char *option, const char *text);

// Gives the memory for checkpoints: what --memory gave, or else a quarter of what the machine or
// the container has.
uint64_t default_memory(void);

// Sets the limits of all that follows (store/allowance.h), and gives the size.
uint64_t take_memory_option(const char *text);
#define MEMORY_HELP                                                                                \
    "  --memory SIZE  the most for a replay and its checkpoints, such as 2GB (a share of the "     \
    "machine's)\n"

// Gives a scope of the whole run, whose notes and progress go to stderr.
struct query_scope terminal_scope(struct reader *reader);

// These call findings_search_failures(), findings_list_failures() and findings_secrets() with that.
void know_failures(struct reader *reader, bool always);
void list_failures(struct reader *reader);
secret_list know_secrets(struct reader *reader, int64_t limit_ms);

// Lists the names of the secrets and where they are. The caller frees the text.
char *describe_secrets(const secret_list *secrets);

// Lists the first few names, without suspects. The caller frees the text.
char *name_sure_secrets(const secret_list *secrets);

// Says what was replaced and what was kept. `copy` is what to call the copy.
void tell_of_redaction(const struct reader *original, const char *copy,
                       const struct redacted *result);

// Does what --identity does.
void add_identity(const char *path);

// These decrypt the recording if need be. The second dies if it cannot be opened.
struct reader *try_recording_at(const char *path, struct error *error);
struct reader *open_recording_at(const char *path);

// Opens the one argument that is left after the options.
struct reader *open_recording(const struct command *command, int argc, char **argv);

// Dies unless the recording has that process.
const struct process *process_numbered(const struct reader *reader, int id);

// Says why a process's tape stops early, and gives false if it does not.
bool say_if_incomplete(struct reader *reader, const struct process *process);

// Shows on a terminal that work is going on, once it has taken a second. NULL takes it away.
void show_progress(const char *what);
