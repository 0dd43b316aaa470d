// What the commands that ask questions share.
#pragma once

#include "cli/select_target.h"
#include "replayer/node/scripts.h"
#include "server/queries/questions.h"
#include "store/output_file.h"

// clang-format off
#define ASKING_OPTIONS READING_OPTIONS, {"json", no_argument, NULL, 'j'}, \
    {"process", required_argument, NULL, 'p'}, {"worker", required_argument, NULL, 'w'}, \
    {"memory", required_argument, NULL, 'm'}
// clang-format on

#define ASKING_HELP(which)                                                                         \
    "  --process N    " which "\n"                                                                 \
    "  --worker N     one of that process's Workers\n" MEMORY_HELP READING_HELP
#define ALL_PROCESSES_HELP ASKING_HELP("only this process")
#define ONE_PROCESS_HELP ASKING_HELP("which process (the one that failed, or else the first)")

// About all threads, unless the wishes name some; or about the one that is opened.
struct question question_about_all(struct reader *reader, struct wishes wishes);
struct question question_about(struct reader *reader, struct wishes wishes, struct opening opening);

// Writes JSON's text of a string.
void print_quoted(FILE *file, const char *text);
void print_answer(const json_t *answer);

// Such as "lib/cart.js:12", from the folder that the process started in.
void print_place(const struct question *question, const char *url, int line);
void print_frame(const struct question *question, const json_t *frame);
void print_member(const json_t *object, const char *name); // a string

// A file that takes its name only when it is whole, and replaces any that is there.
struct output {
    struct destination destination;
    FILE *file;
};

struct output output_open(const struct reader *reader, const char *path);
void output_finish(struct output *output);

// Gives the exit status, or dies if standard output could not be written.
int finish_asking(struct question *question);
