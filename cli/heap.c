#include "cli/query_common.h"

#include "replayer/node/search/cursor.h"
#include "server/queries/jvm.h"

#include <string.h>

enum { CLASSES_SHOWN = 30 };

static void print_classes(const json_t *classes, bool is_growth)
{
    json_t *class;
    size_t index;
    printf("%12s %14s  class\n", "count", "bytes");
    json_array_foreach (classes, index, class) {
        if (index == CLASSES_SHOWN) {
            printf("and %zu more, which --json lists\n", json_array_size(classes) - index);
            break;
        }
        printf(is_growth ? "%+12lld %+14lld  " : "%12lld %14lld  ",
               json_integer_value(json_object_get(class, "count")),
               json_integer_value(json_object_get(class, "bytes")));
        print_member(class, "name");
        putchar('\n');
    }
}

// The growth since a point is that of the point's own thread, unless the options name another.
static void follow_point(const struct reader *reader, struct wishes *wishes, const char *point)
{
    wishes->process = wishes->process ? wishes->process : point_of(point).process;
    const struct process *process = process_numbered(reader, wishes->process);
    ARRAY_EACH (worker, &process->workers)
        if (!wishes->worker && worker->thread == point_of(point).thread)
            wishes->worker = (int)(worker - process->workers.items) + 1;
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {{"at", required_argument, NULL, 'a'},
                                            {"test", required_argument, NULL, 't'},
                                            {"since", required_argument, NULL, 's'},
                                            {"output", required_argument, NULL, 'o'},
                                            ASKING_OPTIONS,
                                            {0}};
    struct wishes wishes = {0};
    const char *path = NULL, *since = NULL;
    bool json = false;
    for (int option; (option = next_option(&heap_cli, argc, argv, ":o:", options)) != -1;) {
        if (option == 's')
            since = checked_place("--since", optarg);
        else if (option == 'o')
            path = optarg;
        else if (option == 'j')
            json = true;
        else
            take_wish(&wishes, option);
    }
    struct reader *reader = open_recording(&heap_cli, argc, argv);
    struct output output = path ? output_open(reader, path) : (struct output){0};
    if (since && point_of(since).process && !(wishes.at && point_of(wishes.at).process))
        follow_point(reader, &wishes, since);
    struct opening opening = choose_opening(reader, wishes, "end");
    since = since ? place_named(reader, (struct wishes){opening.process->id, .test = wishes.test},
                                since)
                  : NULL;
    struct question question = question_about(reader, wishes, opening);
    struct error error;
    if (path && jvm_in_question(&question))
        die("a JVM's heap can be counted, but not written as a snapshot");
    json_t *answer = jvm_in_question(&question)
                         ? answer_jvm_heap(&question, opening.at, since, &error)
                         : answer_heap(&question, opening.at, since, output.file, &error);
    if (!answer)
        die("%s", error.text);
    show_progress(NULL);
    if (path)
        output_finish(&output);
    if (json)
        print_answer(answer);
    else
        print_classes(json_object_get(answer, "classes"), since);
    json_decref(answer);
    return finish_asking(&question);
}

const struct command heap_cli = {
    "heap",
    "show what is on the heap at a point, or how it grew",
    "usage: reprise heap FILE [--at WHERE] [--since WHERE] [-o OUT.heapsnapshot] [OPTIONS]\n\n"
    "Counts the objects that are alive, by class. Bytes are each object's own.\n\n"
    "  --at WHERE     start, end, failure or a point (the failure, or else the end)\n"
    "  --test NAME    in this test, whose own those places then are\n"
    "  --since WHERE  show the growth from there\n"
    "  -o, --output OUT  also write a snapshot that DevTools opens\n"
    "  --json         print every class, as JSON\n" ONE_PROCESS_HELP "\n"
    "Example:\n"
    "  reprise heap leak.reprise --since start --at end\n",
    run,
};
