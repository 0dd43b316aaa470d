#include "cli/query_common.h"
#include "cli/test_scope.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct question question;
static struct test_scope scope;
static size_t hits_shown, hits_left_out;

// False if the hit is left out. A line of progress would get among the hits.
static bool begin_hit(const struct hit *hit, const char **test)
{
    if (!test_scope_takes(&scope, hit->point, hit->attempt, test)) {
        hits_left_out++;
        return false;
    }
    if (!hits_shown++ && isatty(STDOUT_FILENO))
        show_progress(NULL);
    return true;
}

static void print_text(const struct hit *hit)
{
    const char *test;
    if (!begin_hit(hit, &test))
        return;
    printf("%s  ", hit->point);
    print_place(&question, hit->url, hit->line);
    fputs(hit->kind == HIT_VALUE   ? "  "
          : hit->kind == HIT_THREW ? "  threw "
                                   : "  failed: ",
          stdout);
    print_untrusted(stdout, hit->text, false);
    test_scope_print_text(&scope, test);
    putchar('\n');
}

static void print_json(const struct hit *hit)
{
    const char *test;
    if (!begin_hit(hit, &test))
        return;
    printf("{\"point\":\"%s\",\"url\":", hit->point);
    print_quoted(stdout, hit->url);
    printf(",\"line\":%d,", hit->line);
    if (hit->kind == HIT_VALUE)
        printf("\"value\":%s,", hit->json ? hit->json : "null");
    fputs(hit->kind == HIT_VALUE   ? "\"text\":"
          : hit->kind == HIT_THREW ? "\"threw\":"
                                   : "\"error\":",
          stdout);
    print_quoted(stdout, hit->text);
    test_scope_print_json(&scope, test);
    fputs("}\n", stdout);
}

// Cuts a number off the end, or gives 0.
static int cut_number(char *text)
{
    char *colon = strrchr(text, ':');
    if (!colon || colon == text || !colon[1] || colon[1 + strspn(colon + 1, "0123456789")])
        return 0;
    *colon = 0;
    return number_option("a line or a column", colon + 1, 1, INT_MAX / 2);
}

static void take_place(struct print_statement *statement, char *place)
{
    if (statement->script)
        die("log takes one --at; run it once for each line");
    int last = cut_number(place), before = last ? cut_number(place) : 0;
    if (!last)
        die("--at takes a script and a line, such as cart.js:12, not \"%s\"", place);
    statement->script = place;
    statement->line = before ? before : last;
    statement->column = before ? last : 1;
}

// People end an expression as they would a statement.
static const char *without_semicolon(char *code)
{
    for (size_t size = strlen(code); size && strchr("; \t\r\n", code[size - 1]);)
        code[--size] = 0;
    return code;
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {{"at", required_argument, NULL, 'A'},
                                            {"if", required_argument, NULL, 'i'},
                                            {"test", required_argument, NULL, 't'},
                                            ASKING_OPTIONS,
                                            {0}};
    struct print_statement statement = {0};
    struct wishes wishes = {0};
    for (int option; (option = next_option(&log_cli, argc, argv, ":", options)) != -1;) {
        if (option == 'A')
            take_place(&statement, optarg);
        else if (option == 'i')
            statement.condition = without_semicolon(optarg);
        else if (option == 'j')
            statement.wants_json = true;
        else
            take_wish(&wishes, option);
    }
    if (!statement.script || argc - optind != 2)
        die("log takes a recording, --at SCRIPT:LINE and one expression; see `reprise log --help`");
    statement.expression = without_semicolon(argv[argc - 1]);
    struct reader *reader = open_recording(&log_cli, argc - 1, argv);
    test_scope_open(&scope, reader, wishes.test, TESTS_IF_RECORDED);
    wishes.process = wishes.process ?: test_scope_process(&scope);
    question = question_about_all(reader, wishes);
    struct error error;
    if (!answer_log(&question, &statement, statement.wants_json ? print_json : print_text, &error))
        die("%s", error.text);
    if (!hits_shown && hits_left_out)
        say("that line ran only outside the test \"%s\"", scope.chosen.name);
    test_scope_close(&scope);
    return finish_asking(&question);
}

const struct command log_cli = {
    "log",
    "add a print statement after the fact",
    "usage: reprise log FILE --at SCRIPT:LINE [--if EXPR] [OPTIONS] EXPR\n\n"
    "Prints the value of EXPR each time that the run came to that line, with a point that\n"
    "`reprise debug --at` opens. The expression may do anything, and leaves no mark on the run.\n\n"
    "  --at PLACE     the end of a script's path, a line, and perhaps a column: lib/cart.js:12\n"
    "  --if EXPR      only when this is true\n"
    "  --test NAME    only in this test\n"
    "  --json         print a line of JSON for each hit\n" ALL_PROCESSES_HELP "\n"
    "Example:\n"
    "  reprise log flaky.reprise --at cart.js:12 --if 'count > 1' '{ count, total }'\n",
    run,
};
