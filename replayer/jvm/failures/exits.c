// Finds why a JVM ended with a status that no error explains.
#include "recorder/launcher/endings.h"
#include "replayer/jvm/failures/origins.h"
#include "replayer/jvm/failures/search.h"
#include "replayer/jvm/search/moves.h"
#include "replayer/jvm/search/stacks.h"
#include "store/schema.h"

#include <ctype.h>
#include <stdlib.h>

// A guess is looked for only in this much of the end of a run.
enum { MOST_THROWS = 4096, MOST_OUTPUT_BYTES = 4 << 20, MOST_GUESSES = 20 };

// A shorter message is likely to be printed by chance.
enum { SHORTEST_MESSAGE = 4 };

// Gives the user's innermost frame below a call of System.exit or the like, or else the first there
// that is outside the JDK, or else NULL.
static const struct jvm_frame *exit_caller(const struct jvm_replay *replay,
                                           const struct jvm_thread *thread)
{
    const struct jvm_frame *found = NULL;
    bool exits = false;
    ARRAY_EACH (frame, &thread->frames) {
        exits |= !strcmp(frame->function, "java.lang.Shutdown.halt");
        if (!exits || !*frame->source)
            continue;
        if (jvm_sources_find(&replay->recorded, frame->source))
            return frame;
        if (!found && !jvm_is_jdk_class(frame->function))
            found = frame;
    }
    return found;
}

static bool place_at_call(struct jvm_replay *replay, struct failure *failure, struct error *error)
{
    struct replica *end =
        history_visit(replay->history, (struct jvm_point){.event = END_OF_TIME}, error);
    if (!end)
        return false;
    struct jvm_stacks stacks;
    struct jvm_hit here = {0}, found = {0};
    bool fine = jvm_stacks_read(end, STACK_QUICKLY, &stacks, error);
    const struct jvm_thread *last = fine ? jvm_stacks_find(&stacks, stacks.running.thread) : NULL;
    const struct jvm_frame *caller = last ? exit_caller(replay, last) : NULL;
    if (caller)
        fine = jvm_find_frame(end, 0, (int)(caller - last->frames.items), &here, error);
    struct call_search call = {
        .caller = {.key = here.point.key, .tid = here.tid, .depth = here.depth},
        .latest = {.event = replica_status(end).event}};
    replica_free(end);

    fine = fine && (!caller || jvm_replay_find_call(replay, call, &found, error));
    if (fine)
        replace_text(&failure->point,
                     jvm_replay_point(replay, found.point.event ? found.point : call.latest));
    if (fine && caller) {
        replace_text(&failure->file, jvm_replay_file(replay, caller->source));
        failure->line = caller->line;
    }
    jvm_stacks_free(&stacks);
    return fine;
}

struct throws {
    const struct recorded_sources *recorded;
    origin_list origins;
};

// Keeps at least the last MOST_THROWS throws in the user's code.
static void collect_throw(void *context, struct message response, const void *data)
{
    struct throws *throws = context;
    origin_list *origins = &throws->origins;
    if (response.type == JVM_RESPONSE_ORIGIN && origins->count &&
        !origins->items[origins->count - 1].source)
        free(origins->items[--origins->count].message);
    if (response.type == JVM_RESPONSE_ORIGIN && origins->count == 2 * (size_t)MOST_THROWS) {
        for (size_t i = 0; i < MOST_THROWS; i++) {
            free(origins->items[i].message);
            free(origins->items[i].source);
        }
        origins->count = MOST_THROWS;
        memcpy(origins->items, origins->items + MOST_THROWS, MOST_THROWS * sizeof *origins->items);
    }
    origins_collect(origins, throws->recorded, "", response, data);
}

// This holds what the whole run printed, since a parent may print for its child.
struct output {
    struct buffer text;
    ARRAY(struct piece {
        uint64_t event;
        size_t offset;
    }) pieces;
};

static bool add_output(void *context, enum table_id table, const void *data, struct error *error)
{
    (void)table, (void)error;
    struct output *output = context;
    const struct output_row *row = data;
    ARRAY_PUSH(&output->pieces,
               (struct piece){.event = (uint64_t)row->sequence, .offset = output->text.size});
    buffer_append(&output->text, row->data.data, row->data.size);
    return true;
}

static size_t output_after(const struct output *output, uint64_t event)
{
    size_t size = output->text.size,
           least = size > MOST_OUTPUT_BYTES ? size - MOST_OUTPUT_BYTES : 0;
    ARRAY_EACH (piece, &output->pieces)
        if (piece->event > event)
            return piece->offset > least ? piece->offset : least;
    return size;
}

// A number must end where the text does, or line 1 would be found in line 12.
static bool was_printed(const struct output *output, size_t from, const char *text, size_t length)
{
    if (from == output->text.size)
        return false;
    const uint8_t *at = output->text.data + from, *end = output->text.data + output->text.size;
    for (;; at++) {
        at = memmem(at, (size_t)(end - at), text, length);
        if (!at || !isdigit((uint8_t)text[length - 1]) || !isdigit(at[length]))
            return at != NULL;
    }
}

// A greater result makes it surer that the run printed this error. Its location alone counts least,
// since that may be a frame in another error's stack.
static int evidence_for(const struct output *output, const struct origin *origin)
{
    if (!origin->source)
        return 0;
    size_t from = output_after(output, origin->reported.point.event);
    const char *words = strstr(origin->message, ": ");
    words = words ? words + strlen(": ") : origin->message;
    words += strspn(words, " \r\n");
    if (strcspn(words, "\r\n") < SHORTEST_MESSAGE)
        words = origin->message;
    size_t length = strcspn(words, "\r\n");
    char *location = format_text("%s:%d", basename(origin->source), origin->caller.line);
    int evidence = 2 * (length && was_printed(output, from, words, length)) +
                   was_printed(output, from, location, strlen(location));
    free(location);
    return evidence;
}

// Gives NULL if the error has no cause, or if its cause is not among the throws.
static const struct origin *cause_of(const origin_list *origins, const struct origin *origin)
{
    for (const struct origin *each = origin; origin->reported.cause && each > origins->items;)
        if ((--each)->reported.serial == origin->reported.cause)
            return each;
    return NULL;
}

static bool is_guessed(const ending_list *guesses, const struct failure *failure)
{
    ARRAY_EACH (guess, guesses)
        if (!strcmp(guess->failure.message, failure->message) &&
            !strcmp(guess->failure.file, failure->file) && guess->failure.line == failure->line)
            return true;
    return false;
}

// Adds an error unless a later one was just like it. Its causes are then no failures of their own.
static void add_guess(const struct jvm_replay *replay, const origin_list *origins, size_t index,
                      int *evidence, ending_list *guesses)
{
    const struct origin *origin = &origins->items[index];
    struct failure failure = {.process = replay->process,
                              .kind = FAILURE_EXIT,
                              .test = copy_text(""),
                              .message = copy_text(origin->message),
                              .point = jvm_replay_point(replay, origin->reported.point),
                              .file = jvm_replay_file(replay, origin->source),
                              .line = origin->caller.line,
                              .guessed = true};
    for (const struct origin *cause = cause_of(origins, origin); cause;
         cause = cause_of(origins, cause)) {
        evidence[cause - origins->items] = 0;
        if (failure.related.count < MAX_RELATED_ERRORS)
            ARRAY_PUSH(&failure.related, origin_as_cause(replay, cause));
    }
    if (is_guessed(guesses, &failure))
        failure_free(&failure);
    else
        ARRAY_PUSH(guesses, (struct ending){.failure = failure});
}

// A thrown error is guessed to be a failure if the run later printed its message or its location.
// The latest comes first.
static bool guess_errors(struct jvm_replay *replay, ending_list *guesses, struct error *error)
{
    struct throws throws = {.recorded = &replay->recorded};
    struct output output = {0};
    bool fine =
        jvm_replay_run(replay, (struct message){.type = JVM_REQUEST_THROWS},
                       (struct observer){.handle = collect_throw, .context = &throws}, error) &&
        reader_read_output(replay->recorded.reader, add_output, &output, error);
    size_t count = fine ? throws.origins.count : 0;
    int *evidence = allocate((count + 1) * sizeof *evidence), best = 0;
    for (size_t i = 0; i < count; i++) {
        evidence[i] = evidence_for(&output, &throws.origins.items[i]);
        best = evidence[i] > best ? evidence[i] : best;
    }
    for (size_t i = count; best && i-- && guesses->count < MOST_GUESSES;)
        if (evidence[i] == best)
            add_guess(replay, &throws.origins, i, evidence, guesses);
    free(evidence);
    free(output.pieces.items);
    free(output.text.data);
    origins_free(&throws.origins);
    return fine;
}

bool jvm_place_exit(struct process_search search, bool may_guess, ending_list *endings,
                    struct error *error)
{
    if (endings_find_fatal(reader_run(search.reader), search.process->id).cause)
        return jvm_place_death(search, endings, error);
    struct jvm_replay replay;
    ending_list guesses = {0};
    bool fine = jvm_replay_open(&replay, search, error) &&
                (!may_guess || guess_errors(&replay, &guesses, error)) &&
                (guesses.count || place_at_call(&replay, &endings->items->failure, error));
    if (guesses.count) {
        failure_free(&endings->items->failure);
        endings->count = 0;
    }
    while (guesses.count)
        ARRAY_PUSH(endings, guesses.items[--guesses.count]);
    free(guesses.items);
    jvm_replay_close(&replay);
    return fine;
}
