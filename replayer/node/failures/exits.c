// Finds where a Node process exited with a status that no error explains. If no known test runner
// ran, it also guesses at the failures, among the errors that the process printed.
#include "recorder/launcher/endings.h"
#include "replayer/node/failures/search.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { MOST_GUESSES = 20, MOST_REPORTS = 1 << 22 };

struct printed_error {
    struct error_origin origin;
    char *message;
    struct write_caller printer;
    int rank;
};

struct printing {
    ARRAY(struct write_caller) writes;
    ARRAY(struct printed_error) errors;
};

static void collect_printing(void *context, struct message response, const void *data)
{
    struct printing *printing = context;
    struct printed_error printed = {0};
    if (printing->writes.count + printing->errors.count == MOST_REPORTS)
        return;
    if (response.type == RESPONSE_PRINTER) {
        memcpy(&printed.printer, data, sizeof printed.printer);
        if (printed.printer.owner != OWNER_RUNTIME)
            ARRAY_PUSH(&printing->writes, printed.printer);
    } else if (response.type == RESPONSE_PRINTED_ERROR && printing->writes.count) {
        memcpy(&printed.origin, data, sizeof printed.origin);
        printed.message = copy_text((const char *)data + sizeof printed.origin);
        printed.printer = printing->writes.items[printing->writes.count - 1];
        ARRAY_PUSH(&printing->errors, printed);
    }
}

static bool prints_again(const struct printing *printing, struct write_caller printer)
{
    size_t count = 0;
    for (size_t i = 0; i < printing->writes.count && count < 2; i++)
        count += printing->writes.items[i].script == printer.script &&
                 printing->writes.items[i].function == printer.function;
    return count == 2;
}

// A test that passes may well log an error, so what counts is whether the runner printed it. The
// runner is likely to be a library, to have the last word, and to report on more than one test. An
// error with a rank of 0 is no failure.
static int rank_of(const struct printing *printing, const struct printed_error *printed)
{
    enum { REPORTS_AGAIN = 1, HAS_LAST_WORD = 2, IS_LIBRARY = 4 };
    const struct write_caller *last = &printing->writes.items[printing->writes.count - 1];
    bool is_library = printed->printer.owner == OWNER_LIBRARY;
    bool has_last_word = printed->printer.script == last->script;
    if (!is_library && (!has_last_word || printed->origin.how != ORIGIN_THROWN))
        return 0;
    return (is_library ? IS_LIBRARY : 0) + (has_last_word ? HAS_LAST_WORD : 0) +
           (prints_again(printing, printed->printer) ? REPORTS_AGAIN : 0);
}

static bool add_guess(struct process_search search, struct cursor *cursor,
                      const struct printed_error *printed, ending_list *endings,
                      struct error *error)
{
    struct position position;
    bool guessed;
    if (!cursor_blame_error(cursor, &printed->origin, &position, &guessed, error))
        return failures_can_skip("the point of a guess", error);
    struct failure failure = {.process = search.process->id,
                              .kind = FAILURE_EXIT,
                              .test = copy_text(""),
                              .message = copy_text(printed->message),
                              .point = copy_text(""),
                              .file = copy_text(""),
                              .guessed = true};
    bool fine = node_describe_position(search, cursor, position, &failure.point, &failure.file,
                                       &failure.line, error);
    bool is_new = true;
    ARRAY_EACH (ending, endings)
        is_new &= strcmp(ending->failure.point, failure.point) != 0;
    if (is_new)
        ARRAY_PUSH(endings, (struct ending){.failure = failure});
    else
        failure_free(&failure);
    return fine;
}

static bool add_guesses(struct process_search search, struct cursor *cursor, ending_list *endings,
                        struct error *error)
{
    struct printing printing = {0};
    cursor_take_events(cursor, (struct observer){.handle = collect_printing, .context = &printing});
    int best = 1, tries = 0;
    ARRAY_EACH (printed, &printing.errors) {
        printed->rank = rank_of(&printing, printed);
        best = MAX(best, printed->rank);
    }
    bool fine = true;
    ARRAY_EACH (printed, &printing.errors) {
        if (fine && printed->rank == best && tries++ < MOST_GUESSES)
            fine = add_guess(search, cursor, printed, endings, error);
        free(printed->message);
    }
    free(printing.errors.items);
    free(printing.writes.items);
    return fine;
}

// The status is still listed, after the guesses.
bool node_place_exit(struct process_search search, bool may_guess, ending_list *endings,
                     struct error *error)
{
    // A handler may exit after a fault.
    if (endings_find_fatal(reader_run(search.reader), search.process->id).cause != ENDING_UNKNOWN)
        return node_place_death(search, endings, error);
    struct cursor *cursor = node_open_for_search(search, 0, error);
    if (!cursor)
        return false;
    struct position position;
    bool fine =
        cursor_await_event(cursor, END_OF_TIME, error) && node_first_pass_was_whole(cursor, error);
    if (fine && !cursor_is_empty(cursor) && cursor_has_inspector(cursor)) {
        struct failure *exit = &endings->items->failure;
        fine = cursor_blame_exit(cursor, &position, error) &&
               node_describe_position(search, cursor, position, &exit->point, &exit->file,
                                      &exit->line, error) &&
               (!may_guess || add_guesses(search, cursor, endings, error));
    }
    cursor_close(cursor);
    return fine;
}
