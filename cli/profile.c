#include "cli/query_common.h"
#include "server/queries/jvm.h"

#include "replayer/node/search/cursor.h"

#include <stdlib.h>
#include <string.h>

enum { FUNCTIONS_SHOWN = 20 };

static void print_hottest(const struct question *question, const json_t *profile)
{
    json_t *functions = rank_functions(profile), *function;
    size_t index;
    fputs("      self         function\n", stdout);
    json_array_foreach (functions, index, function) {
        if (index == FUNCTIONS_SHOWN)
            break;
        printf("%7.1f ms %5.1f%%  ", json_real_value(json_object_get(function, "ms")),
               100 * json_real_value(json_object_get(function, "share")));
        if (*string_member(function, "url"))
            print_frame(question, function);
        else
            print_member(function, "function");
        putchar('\n');
    }
    json_decref(functions);
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {{"from", required_argument, NULL, 'f'},
                                            {"to", required_argument, NULL, 'T'},
                                            {"output", required_argument, NULL, 'o'},
                                            {"test", required_argument, NULL, 't'},
                                            ASKING_OPTIONS,
                                            {0}};
    struct wishes wishes = {0};
    const char *path = NULL, *from = "start", *until = "end";
    bool json = false;
    for (int option; (option = next_option(&profile_cli, argc, argv, ":o:", options)) != -1;) {
        if (option == 'f')
            from = checked_place("--from", optarg);
        else if (option == 'T')
            until = checked_place("--to", optarg);
        else if (option == 'o')
            path = optarg;
        else if (option == 'j')
            json = true;
        else
            take_wish(&wishes, option);
    }
    struct reader *reader = open_recording(&profile_cli, argc, argv);
    struct output output = path ? output_open(reader, path) : (struct output){0};
    from = place_named(reader, wishes, from);
    until = place_named(reader, wishes, until);
    wishes.test = NULL; // the points say it all
    wishes.at = point_of(from).process ? from : point_of(until).process ? until : NULL;
    struct question question =
        question_about(reader, wishes, choose_opening(reader, wishes, "start"));
    struct error error;
    json_t *profile = (jvm_in_question(&question) ? answer_jvm_profile
                                                  : answer_profile)(&question, from, until, &error);
    if (!profile)
        die("%s", error.text);
    show_progress(NULL);
    if (path) {
        json_dumpf(profile, output.file, JSON_COMPACT);
        output_finish(&output);
    }
    if (json)
        print_answer(profile);
    else
        print_hottest(&question, profile);
    json_decref(profile);
    return finish_asking(&question);
}

const struct command profile_cli = {
    "profile",
    "show where the time went",
    "usage: reprise profile FILE [-o OUT.cpuprofile] [OPTIONS]\n\n"
    "Profiles one thread of Node, or all of a JVM, and lists the functions that took the most "
    "time.\n\n"
    "  -o, --output OUT  also write a profile that DevTools and speedscope open\n"
    "  --from WHERE   start, failure or a point (start)\n"
    "  --to WHERE     end, failure or a point (end)\n"
    "  --test NAME    only this test, whose own those places then are\n"
    "  --json         print the profile in place of the list\n" ONE_PROCESS_HELP "\n"
    "Example:\n"
    "  reprise profile slow.reprise -o slow.cpuprofile\n",
    run,
};
