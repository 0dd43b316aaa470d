#include "cli/query_common.h"
#include "cli/test_scope.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum { MESSAGE_SHOWN = 200 };

struct printer {
    text_list methods; // patterns
    bool json, any;
    struct test_scope scope;
};

static void print_json(const struct remark *remark)
{
    printf("{\"ms\":%.3f,\"process\":%d,\"point\":\"%s\",\"from\":\"%s\",\"peer\":", remark->ms,
           remark->process, remark->point, remark->from_client ? "client" : "runtime");
    print_quoted(stdout, remark->peer);
    fputs(",\"method\":", stdout);
    print_quoted(stdout, remark->method);
    fputs(",\"message\":", stdout);
    if (remark->is_json)
        fputs(remark->text, stdout);
    else
        print_quoted(stdout, remark->text);
}

static void print_text(const struct remark *remark)
{
    size_t size = strnlen(remark->text, MESSAGE_SHOWN);
    while (size && (remark->text[size] & 0xc0) == 0x80) // inside a character
        size--;
    char *line = format_text("%10.3f  %-12s %s %s  %s  %.*s%s", remark->ms, remark->point,
                             remark->from_client ? "from" : "  to", remark->peer, remark->method,
                             (int)size, remark->text, remark->text[size] ? "…" : "");
    print_untrusted(stdout, line, false);
    free(line);
}

static void print_if_wanted(void *context, const struct remark *remark)
{
    struct printer *printer = context;
    bool wanted = !printer->methods.count;
    ARRAY_EACH (pattern, &printer->methods)
        wanted |= fnmatch(*pattern, remark->method, 0) == 0;
    printer->any = true;
    const char *test;
    if (!wanted || !test_scope_takes(&printer->scope, remark->point, 0, &test))
        return;
    (printer->json ? print_json : print_text)(remark);
    (printer->json ? test_scope_print_json : test_scope_print_text)(&printer->scope, test);
    puts(printer->json ? "}" : "");
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {{"method", required_argument, NULL, 'M'},
                                            {"json", no_argument, NULL, 'j'},
                                            {"process", required_argument, NULL, 'p'},
                                            {"test", required_argument, NULL, 't'},
                                            IDENTITY_OPTION,
                                            {0}};
    struct printer printer = {0};
    struct wishes wishes = {0};
    for (int option; (option = next_option(&traffic_cli, argc, argv, ":", options)) != -1;) {
        if (option == 'M')
            ARRAY_PUSH(&printer.methods, optarg);
        else if (option == 'j')
            printer.json = true;
        else
            take_wish(&wishes, option);
    }
    struct reader *reader = open_recording(&traffic_cli, argc, argv);
    test_scope_open(&printer.scope, reader, wishes.test, TESTS_IF_RECORDED);
    struct question question = question_about_all(reader, wishes);
    struct error error;
    show_progress(NULL);
    if (!answer_traffic(&question, print_if_wanted, &printer, &error))
        die("%s", error.text);
    if (!printer.any)
        say("no debugger talked to this run, and it made no use of node:inspector");
    test_scope_close(&printer.scope);
    free(printer.methods.items);
    return finish_asking(&question);
}

const struct command traffic_cli = {
    "traffic",
    "list what debuggers and node:inspector said during the run",
    "usage: reprise traffic FILE [--method GLOB] [--test NAME] [--json] [--process N]\n\n"
    "Lists each message of the inspector or of JDWP with its time in milliseconds, its point, its\n"
    "direction and its peer. A reply is listed under its request's method.\n\n"
    "  --method GLOB  only these, such as 'Runtime.*'; may be repeated\n"
    "  --test NAME    only in this test\n"
    "  --json         print a line of JSON for each, with the whole message\n"
    "  --process N    only this process\n" IDENTITY_HELP "\n"
    "Example:\n"
    "  reprise traffic vanished.reprise --method Runtime.evaluate\n",
    run,
};
