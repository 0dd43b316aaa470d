// The tapes say which read has brought the data, and which process wrote what that read has. A
// replay of that process then lists the user's calls that had the data among their arguments.
#include "server/why/crossing.h"

#include "base/log.h"
#include "replayer/crossing/arrivals.h"
#include "replayer/queries/sends.h"
#include "replayer/redact/echoes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

// A library may only pass the data on, as a proxy does. It is followed through this many.
enum { MOST_RELAYS = 3 };

// This many processes are replayed to see whether they have written what no tape can tell.
enum { MOST_SUSPECTS = 3 };

// A short value is surely the one if a read has little else.
enum { LONGEST_LONE_VALUE = 8 };

struct hunt {
    struct query_request *request;
    struct reader *reader;
    struct spellings spellings;
    echo_list echoes;
    bool has_echoes;
    struct crossing *crossing;
    struct error *error;
};

// Which of a process's sends can be the one.
struct window {
    int process;
    uint64_t since;   // it began after this event or a later one
    uint64_t until;   // it began before this event
    uint64_t doubted; // another that began from this event on may as well be the one
    unsigned media;   // a bit for each `enum send_medium`
    int worst_rank;
    int other_than; // a thread, or EVERY_THREAD

    bool has_rival; // this is found out
};

enum { BY_STREAM = 1 << SEND_TO_STREAM, BY_CONSOLE = 1 << SEND_TO_CONSOLE };

static const struct process *process_numbered(const struct hunt *hunt, int id)
{
    return &reader_run(hunt->reader)->processes.items[id - 1];
}

static bool is_weak(const struct hunt *hunt, int rank)
{
    return rank >= hunt->spellings.first_weak;
}

// Of the sends with the best rank, the last is taken.
static size_t choose_send(void *context, const send_list *sends)
{
    struct window *window = context;
    const struct send *best = NULL;
    ARRAY_EACH (send, sends) {
        if (send->point.event < window->since || send->point.event >= window->until ||
            !(window->media >> send->medium & 1) ||
            send->rank > (best ? best->rank : window->worst_rank) ||
            send->point.thread == window->other_than)
            continue;
        window->has_rival =
            best && best->rank == send->rank && best->point.event >= window->doubted;
        best = send;
    }
    return best ? (size_t)(best - sends->items) : sends->count;
}

static bool go_to_users_frame(const struct query_scope *scope, struct point *point,
                              struct error *error)
{
    struct debugger *debugger =
        query_debugger_open(scope, query_scope_process(scope), point->thread, error);
    struct move move = {.kind = MOVE_TO_POINT, .point = *point, .goes_to_writer = true};
    bool has_moved = debugger && debugger_move(debugger, &move, error);
    if (has_moved)
        *point = debugger_present(debugger)->point;
    debugger_free(debugger);
    return has_moved;
}

// If there is such a send, the crossing becomes CROSSING_SENT.
static bool find_send(struct hunt *hunt, struct window window)
{
    struct query_scope scope = hunt->request->scope;
    scope.process = window.process;
    scope.thread = EVERY_THREAD;
    struct chosen_send chosen = {0};
    struct send_options options = {.sought = &hunt->spellings.sought,
                                   .until = window.until,
                                   .choose = choose_send,
                                   .context = &window,
                                   .chosen = &chosen};
    if (!query_runtime(&scope)->queries->sends(&scope, &options, hunt->error) ||
        (chosen.is_inside && !go_to_users_frame(&scope, &chosen.point, hunt->error)))
        return false;
    LOG("queries", "process %d has %s send before event %" PRIu64, window.process,
        !chosen.point.process ? "no"
        : window.has_rival    ? "more than one"
                              : "one",
        window.until);
    if (chosen.point.process) {
        hunt->crossing->kind = CROSSING_SENT;
        hunt->crossing->sender = chosen.point;
        hunt->crossing->is_guess |= window.has_rival;
    }
    return true;
}

static bool is_sent(const struct hunt *hunt)
{
    return hunt->crossing->kind == CROSSING_SENT;
}

// `*found` becomes NULL unless the run is known to have written what that arrival has.
static bool find_echo(struct hunt *hunt, const struct arrival *arrival, const struct echo **found)
{
    if (!hunt->has_echoes && !echoes_find_all(hunt->reader, &hunt->echoes, hunt->error))
        return false;
    hunt->has_echoes = true;
    struct echo *first;
    size_t count = echoes_of_read(&hunt->echoes, arrival->read, &first);
    *found = NULL;
    for (size_t i = 0; i < count; i++)
        if (arrival->end > first[i].offset && arrival->end <= first[i].offset + first[i].size)
            *found = &first[i];
    return true;
}

// A write may have no echo if it was short, or read in several parts. These are the processes that
// have made the latest writes which were large enough for a read.
struct suspects {
    const struct arrival *arrival;
    uint64_t *latest; // by process
};

static void note_write(void *context, struct tape_write write)
{
    const struct suspects *suspects = context;
    if (write.began < suspects->arrival->read && write.size >= suspects->arrival->size)
        suspects->latest[write.process] = MAX(suspects->latest[write.process], write.sequence);
}

static bool ask_suspects(struct hunt *hunt, const struct arrival *arrival, struct window window)
{
    size_t count = reader_run(hunt->reader)->processes.count;
    struct suspects suspects = {.arrival = arrival,
                                .latest = allocate((count + 1) * sizeof(uint64_t))};
    struct input_observer observer = {.context = &suspects, .write = note_write};
    bool fine = inputs_read(hunt->reader, observer, hunt->error);
    window.worst_rank = hunt->spellings.first_weak - 1;
    for (int asked = 0; fine && !is_sent(hunt) && asked < MOST_SUSPECTS; asked++) {
        window.process = 0;
        for (size_t id = 1; id <= count; id++)
            if (suspects.latest[id] > suspects.latest[window.process])
                window.process = (int)id;
        if (!window.process)
            break;
        suspects.latest[window.process] = 0;
        fine = find_send(hunt, window);
    }
    hunt->crossing->is_guess |= is_sent(hunt);
    free(suspects.latest);
    return fine;
}

static bool name_channel(struct hunt *hunt, int process, const struct arrival *arrival)
{
    free(hunt->crossing->channel);
    hunt->crossing->channel = arrival_describe_channel(
        hunt->reader, process_numbered(hunt, process), arrival, hunt->error);
    return hunt->crossing->channel;
}

static bool follow_reads(struct hunt *hunt, struct point before, int relays);

// `earlier` is the last read before it that had the same, or 0.
static bool follow_arrival(struct hunt *hunt, int process, const struct arrival *arrival,
                           uint64_t earlier, int relays)
{
    const struct echo *echo;
    if (!find_echo(hunt, arrival, &echo) || !name_channel(hunt, process, arrival))
        return false;
    // A standard stream may be a file, but hardly a socket that has been connected or accepted.
    bool is_socket = !arrival->is_file && strstr(hunt->crossing->channel, "socket");
    struct window window = {.until = arrival->read,
                            .doubted = earlier,
                            .media = is_socket ? BY_STREAM : BY_STREAM | BY_CONSOLE,
                            .worst_rank = NOT_SOUGHT - 1,
                            .other_than = EVERY_THREAD};
    hunt->crossing->kind = CROSSING_OUTSIDE;
    if (!echo)
        return arrival->is_file || ask_suspects(hunt, arrival, window);

    window.process = echo->writer;
    window.until = echo->write + 1; // The write's event follows the read's if it woke the reader.
    hunt->crossing->kind = CROSSING_BY_LIBRARY;
    return find_send(hunt, window) &&
           (is_sent(hunt) || relays == MOST_RELAYS ||
            follow_reads(hunt, (struct point){.process = echo->writer, .event = window.until - 1},
                         relays + 1));
}

// The data may be in what the run has sent to itself under TLS, or compressed. Only the writer of
// the last such read is tried.
static bool follow_hidden(struct hunt *hunt, int process, const arrival_list *arrivals,
                          uint64_t since)
{
    struct window window = {.since = since,
                            .media = BY_STREAM,
                            .worst_rank = hunt->spellings.first_weak - 1,
                            .other_than = EVERY_THREAD};
    const struct arrival *last = NULL;
    for (size_t i = arrivals->count; !last && i-- && arrivals->items[i].read > since;) {
        const struct echo *echo;
        if (!find_echo(hunt, &arrivals->items[i], &echo))
            return false;
        if (echo && arrivals->items[i].rank == NOT_SOUGHT) {
            last = &arrivals->items[i];
            window.process = echo->writer;
            window.until = last->read;
        }
    }
    if (!last || !hunt->spellings.first_weak)
        return true;
    if (!find_send(hunt, window))
        return false;
    if (!is_sent(hunt))
        return true;
    while (last > arrivals->items && last[-1].read > hunt->crossing->sender.event)
        last--;
    return name_channel(hunt, process, last);
}

static bool follow_message(struct hunt *hunt, struct point before, uint64_t since)
{
    if (!process_numbered(hunt, before.process)->workers.count)
        return true;
    struct window window = {.process = before.process,
                            .since = since,
                            .until = before.event + 1,
                            .media = 1 << SEND_TO_THREAD,
                            .worst_rank = NOT_SOUGHT - 1,
                            .other_than = before.thread};
    if (!find_send(hunt, window))
        return false;
    if (is_sent(hunt))
        hunt->crossing->channel = copy_text("a message between threads");
    return true;
}

// Gives the last arrival of the best rank, or NULL.
static const struct arrival *choose_arrival(const arrival_list *arrivals, uint64_t *earlier)
{
    const struct arrival *best = NULL;
    ARRAY_EACH (arrival, arrivals) {
        if (arrival->rank == NOT_SOUGHT || (best && arrival->rank > best->rank))
            continue;
        *earlier = best && best->rank == arrival->rank && best->is_file == arrival->is_file
                       ? best->read
                       : 0;
        best = arrival;
    }
    return best;
}

// Tests often get the same answers, and each uses its own.
static bool are_in_one_test(const struct hunt *hunt, struct point first, uint64_t second_event)
{
    struct point second = first;
    second.event = second_event;
    const char *first_test = NULL, *second_test = NULL;
    test_filter_passes(&hunt->request->tests, first, 0, &first_test);
    test_filter_passes(&hunt->request->tests, second, 0, &second_test);
    return first_test == second_test;
}

static bool follow_reads(struct hunt *hunt, struct point before, int relays)
{
    arrival_list arrivals = {0};
    bool fine = arrivals_list(hunt->reader, before.process, before.event, &hunt->spellings,
                              &arrivals, hunt->error);
    uint64_t earlier = 0;
    const struct arrival *arrival = choose_arrival(&arrivals, &earlier);
    bool is_doubtful = !arrival || is_weak(hunt, arrival->rank);

    // What a file has may since have come again, in a way that the tape does not show.
    uint64_t since = is_doubtful ? 0 : arrival->read;
    if (fine && !relays && (is_doubtful || arrival->is_file))
        fine = follow_message(hunt, before, since);
    if (fine && !is_sent(hunt) && (is_doubtful || arrival->is_file))
        fine = follow_hidden(hunt, before.process, &arrivals, since);

    // A weak match is by chance if the data has a surer spelling.
    bool is_chance = arrival && is_doubtful && hunt->spellings.first_weak;
    if (fine && !is_sent(hunt) && arrival && !is_chance) {
        struct point read = {
            .process = before.process, .thread = before.thread, .event = arrival->read};
        hunt->crossing->is_guess |= (earlier && are_in_one_test(hunt, read, earlier)) ||
                                    (is_doubtful && arrival->size > LONGEST_LONE_VALUE);
        fine = follow_arrival(hunt, before.process, arrival, earlier, relays);
    }
    free(arrivals.items);
    return fine;
}

bool crossing_find(struct query_request *request, struct crossing_search search,
                   struct crossing *crossing, struct error *error)
{
    *crossing = (struct crossing){.kind = CROSSING_NONE};
    struct hunt *hunt = allocate(sizeof *hunt);
    hunt->request = request;
    hunt->reader = request->scope.reader;
    hunt->crossing = crossing;
    hunt->error = error;
    spellings_make(
        (struct decoded){.text = search.text, .member = search.member, .value = search.value},
        &hunt->spellings);
    bool fine = !hunt->spellings.sought.count || follow_reads(hunt, search.before, 0);
    echoes_free(&hunt->echoes);
    free(hunt);
    if (!fine) {
        free(crossing->channel);
        crossing->channel = NULL;
    }
    return fine;
}
