#include "cli/query_common.h"

#include "replayer/node/search/cursor.h"

#include <string.h>

static const char *const side_names[] = {"passing", "failing"};

static bool member_is(const json_t *object, const char *name, const char *text)
{
    return !strcmp(string_member(object, name), text);
}

static void print_side(const struct question *question, const json_t *difference, int side)
{
    const json_t *place = json_object_get(difference, side_names[side]);
    const json_t *link = json_array_get(json_object_get(place, "scheduled"), 0);
    const json_t *later = json_object_get(place, "callbacksLater");
    printf("  the %s run %s ", side_names[side],
           member_is(difference, "kind", "none") ? "was last in"
           : flag_member(place, "ended")         ? "ran no more of your code after"
                                                 : "went on in");
    print_frame(question, place);
    printf(", at %s\n", string_member(place, "point"));
    if (!member_is(difference, "kind", "order"))
        return;
    if (link) {
        fputs("    scheduled by ", stdout);
        print_member(link, "description");
        fputs(" in ", stdout);
        print_frame(question, json_array_get(json_object_get(link, "frames"), 0));
        putchar('\n');
    }
    if (json_is_integer(later))
        printf("    the %s run came to that %lld callback%s later\n", side_names[!side],
               json_integer_value(later), json_integer_value(later) == 1 ? "" : "s");
}

static void print_contrasts(const json_t *list, const char *heading, const char *label)
{
    json_t *row;
    size_t index;
    json_array_foreach (list, index, row) {
        printf("%s    ", index ? "" : heading);
        print_member(row, label);
        for (int side = 0; side < 2 && *string_member(row, side_names[side]); side++) {
            printf("%s %s ", side ? "," : ":", side_names[side]);
            print_member(row, side_names[side]);
        }
        putchar('\n');
    }
}

static void print_difference(const struct question questions[2], const json_t *difference)
{
    printf(
        "%s, %s:\n",
        member_is(difference, "since", "call")   ? "From the start of the call that failed"
        : member_is(difference, "since", "file") ? "From the top of the file that failed"
                                                 : "From the start",
        member_is(difference, "kind", "order") ? "the first difference is which callback came next"
        : member_is(difference, "kind", "branch") ? "the first difference is a branch"
        : member_is(difference, "kind", "end")    ? "the first difference is that one run ended"
                                               : "both runs went the same way up to the failure");
    for (int side = 0; side < 2; side++)
        print_side(&questions[side], difference, side);
    print_contrasts(json_object_get(difference, "variables"), "  variables that differ there:\n",
                    "name");
    print_contrasts(json_object_get(difference, "inputs"),
                    "  inputs that differed, the nearest first:\n", "what");
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {{"test", required_argument, NULL, 't'},
                                            {"json", no_argument, NULL, 'j'},
                                            {"memory", required_argument, NULL, 'm'},
                                            READING_OPTIONS,
                                            {0}};
    struct wishes wishes = {0};
    bool json = false;
    for (int option; (option = next_option(&diff_cli, argc, argv, ":", options)) != -1;) {
        if (option == 'j')
            json = true;
        else
            take_wish(&wishes, option);
    }
    if (argc - optind != 2)
        die("diff takes two recordings; see `reprise diff --help`");
    struct reader *readers[2];
    for (int i = 0; i < 2; i++, optind++)
        readers[i] = open_recording(&diff_cli, optind + 1, argv);
    int failing = reader_run(readers[1])->status || !reader_run(readers[0])->status;
    if (!reader_run(readers[0])->status == !reader_run(readers[1])->status)
        say("both runs %s; the second is called the failing one",
            reader_run(readers[0])->status ? "failed" : "passed");
    know_failures(readers[failing], wishes.test);
    const struct failure *failure = choose_failure(readers[failing], wishes, wishes.test);
    struct question questions[] = {question_about_all(readers[!failing], wishes),
                                   question_about_all(readers[failing], wishes)};
    struct error error;
    json_t *answer =
               answer_diff(&questions[0], &questions[1], failure ? failure->point : NULL, &error),
           *difference;
    size_t index;
    if (!answer)
        die("%s", error.text);
    show_progress(NULL);
    if (json)
        print_answer(answer);
    else if (!json_array_size(json_object_get(answer, "differences")))
        puts("Both runs went the same way through your own code.");
    json_array_foreach (json ? NULL : json_object_get(answer, "differences"), index, difference) {
        fputs(index ? "\n" : "", stdout);
        print_difference(questions, difference);
    }
    json_decref(answer);
    finish_asking(&questions[0]);
    return finish_asking(&questions[1]);
}

const struct command diff_cli = {
    "diff",
    "find where a passing and a failing run first went different ways",
    "usage: reprise diff PASSING FAILING [OPTIONS]\n\n"
    "Follows two runs of the same test through your own code until they part, and shows what\n"
    "differed there: the order of two callbacks, or a branch with its variables and inputs. The\n"
    "recordings may be given in either order.\n\n"
    "  --test NAME    the failure of this test (the first)\n"
    "  --json         print it as JSON\n" MEMORY_HELP READING_HELP "\n"
    "Example:\n"
    "  reprise diff green.reprise red.reprise\n",
    run,
};
