// The timeline, on a fake runtime. Most tests run once for each kind of clock.
#include "base/threads.h"
#include "replayer/process/requests.h"
#include "replayer/timeline/checkpoints.h"
#include "tests/unit/fake_runtime.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

#include <cmocka.h>

enum { PLENTY = 1000, TIGHT = 5 }; // budgets, in processes
enum { WALKERS = 4 };

// Each takes about two seconds of fake time.
static struct fake_run fine = {.has_fine_clock = true, .last_tick = 2000123, .output_every = 20000};
static struct fake_run coarse = {.last_tick = 601, .output_every = 6};

static const struct process process = {.id = 1};
static _Atomic int wakes;

static struct fake_run run_of(void **state)
{
    return *(struct fake_run *)*state;
}

static void count_wake(void *context)
{
    wakes++;
}

// With a budget of 0 there are a few checkpoints, and no first pass unless the clock needs one.
static struct timeline *try_open(struct fake_run run, uint64_t budget, struct error *error)
{
    fake_begin(run);
    struct timeline_options options = {
        .has_first_pass = budget > 0, .memory = budget * FAKE_PROCESS_BYTES, .wake = count_wake};
    return timeline_open(NULL, &process, 0, options, error);
}

static struct timeline *open_on(struct fake_run run, uint64_t budget)
{
    struct timeline *timeline = try_open(run, budget, &(struct error){0});
    assert_non_null(timeline);
    return timeline;
}

static struct first_pass_state finish_pass(struct timeline *timeline)
{
    assert_true(timeline_await_event(timeline, END_OF_TIME, -1, &(struct error){0}));
    struct first_pass_state pass = timeline_first_pass(timeline);
    assert_true(pass.is_over);
    return pass;
}

static void close_last(struct timeline *timeline)
{
    timeline_close(timeline);
    assert_int_equal(fake_process_count(), 0);
}

static size_t count_checkpoints(struct timeline *timeline)
{
    size_t count = 0;
    for (uint64_t reach = timeline_checkpoint_after(timeline, 0); reach != END_OF_TIME;
         reach = timeline_checkpoint_after(timeline, reach))
        count++;
    return count;
}

struct output {
    uint64_t every, count;
};

static void check_output(void *context, struct message response, const void *data)
{
    struct output *output = context;
    uint64_t tick;
    assert_int_equal(response.type, RESPONSE_OUTPUT);
    memcpy(&tick, data, sizeof tick);
    assert_int_equal(tick, output->count++ * output->every);
}

// A new user must get all the output up to that tick, once and in order.
static void check_events(struct timeline *timeline, struct fake_run run, uint64_t last_tick)
{
    struct timeline_bookmark bookmark = timeline_bookmark(timeline);
    struct output output = {.every = run.output_every};
    struct observer observer = {.handle = check_output, .context = &output};
    assert_true(timeline_take_events(timeline, &bookmark, observer));
    assert_true(bookmark.has_all_events);
    assert_false(timeline_take_events(timeline, &bookmark, observer));
    assert_int_equal(output.count, last_tick / run.output_every + 1);
}

// It asserts nothing itself, so any thread may call it.
static bool arrives(struct timeline *timeline, uint64_t tick)
{
    struct error error;
    struct replica *replica;
    timeline_set_focus(timeline, tick);
    if (!RETRY_IF_KILLED(&error, replica = timeline_run_to(timeline, tick, -1, NULL, &error)))
        return false;
    bool is_there = fake_is_ready(replica) && replica_status(replica).tick == fake_next_stop(tick);
    replica_free(replica);
    return is_there;
}

struct walk {
    struct timeline *timeline;
    uint64_t last_tick;
    unsigned seed, kill_percent;
    uint64_t missed; // the tick that it did not arrive at, or 0
};

// Makes jumps and shorter moves both ways, as a user would.
static void *walk_randomly(void *context)
{
    enum { MOVES = 60 };
    struct walk *walk = context;
    uint64_t tick = 1;
    for (int move = 0; move < MOVES && !walk->missed; move++) {
        uint64_t longest = (walk->last_tick >> rand_r(&walk->seed) % 4 * 4) + 1;
        uint64_t distance = (uint64_t)rand_r(&walk->seed) % longest;
        if (rand_r(&walk->seed) % 2)
            tick = MIN(tick + distance, walk->last_tick);
        else
            tick -= MIN(distance, tick - 1);
        if (move % 8 == 0)
            fake_kill(walk->kill_percent, &walk->seed);
        if (!arrives(walk->timeline, tick))
            walk->missed = tick;
    }
    return NULL;
}

static void walk_with_seeds(struct fake_run run, uint64_t budget, unsigned kill_percent)
{
    for (unsigned seed = 1; seed <= 10; seed++) {
        struct walk walk = {.timeline = open_on(run, budget),
                            .last_tick = run.last_tick,
                            .seed = seed,
                            .kill_percent = kill_percent};
        walk_randomly(&walk);
        if (walk.missed)
            fail_msg("the walk with seed %u missed tick %ju", seed, (uintmax_t)walk.missed);
        assert_null(finish_pass(walk.timeline).error);
        check_events(walk.timeline, run, run.last_tick);
        close_last(walk.timeline);
    }
}

static void random_walks_arrive(void **state)
{
    walk_with_seeds(run_of(state), PLENTY, 0);
}

static void random_walks_outlive_killed_processes(void **state)
{
    walk_with_seeds(run_of(state), PLENTY, 40);
}

static void random_walks_arrive_on_a_tight_budget(void **state)
{
    walk_with_seeds(run_of(state), TIGHT, 20);
}

static void users_walk_side_by_side(void **state)
{
    struct timeline *timeline = open_on(run_of(state), TIGHT);
    struct walk walks[WALKERS];
    pthread_t threads[WALKERS];
    for (unsigned i = 0; i < WALKERS; i++) {
        walks[i] = (struct walk){.timeline = timeline,
                                 .last_tick = run_of(state).last_tick,
                                 .seed = i + 1,
                                 .kill_percent = i ? 0 : 10};
        threads[i] = start_thread(walk_randomly, &walks[i]);
    }
    for (unsigned i = 0; i < WALKERS; i++)
        pthread_join(threads[i], NULL);
    for (unsigned i = 0; i < WALKERS; i++)
        assert_int_equal(walks[i].missed, 0);
    close_last(timeline);
}

static bool fits_tight_budget(void *context)
{
    return fake_process_count() <= TIGHT;
}

static void the_budget_drops_all_but_the_ends(void **state)
{
    struct fake_run run = run_of(state);
    struct timeline *timeline = open_on(run, TIGHT);
    finish_pass(timeline);
    assert_true(fake_await(fits_tight_budget, NULL));
    assert_in_range(count_checkpoints(timeline), FEWEST_CHECKPOINTS, TIGHT);
    assert_int_equal(timeline_checkpoint_after(timeline, 0), fake_next_stop(1));
    assert_int_equal(timeline_checkpoint_before(timeline, END_OF_TIME), run.last_tick);
    close_last(timeline);
}

static void the_first_checkpoint_starts_again(void **state)
{
    struct fake_run run = run_of(state);
    struct timeline *timeline = open_on(run, PLENTY);
    finish_pass(timeline);
    fake_kill(100, &(unsigned){0});
    struct replica *latest = timeline_copy_latest(timeline, -1, &(struct error){0});
    assert_non_null(latest);
    assert_true(fake_is_ready(latest));
    assert_int_equal(replica_status(latest).tick, run.last_tick);
    assert_int_equal(fake_start_count(), 2);
    replica_free(latest);
    close_last(timeline);
}

static void a_killed_first_pass_repeats_no_event(void **state)
{
    struct fake_run run = run_of(state);
    const uint64_t ticks[] = {FAKE_COARSE_START + 1, run.last_tick / 2, run.last_tick};
    for (size_t i = 0; i < COUNT_OF(ticks); i++) {
        run.killed_at = ticks[i];
        run.kills = 3;
        run.kills_at_start_up = 2;
        struct timeline *timeline = open_on(run, PLENTY);
        struct first_pass_state pass = finish_pass(timeline);
        assert_null(pass.error);
        assert_int_equal(pass.last_tick, run.last_tick);
        check_events(timeline, run, run.last_tick);
        close_last(timeline);
    }
}

static void a_first_pass_that_is_always_killed_gives_up(void **state)
{
    struct fake_run run = run_of(state);
    run.killed_at = run.last_tick / 2;
    run.kills = INT32_MAX;
    struct timeline *timeline = open_on(run, PLENTY);
    struct first_pass_state pass = finish_pass(timeline);
    assert_non_null(pass.error);
    assert_int_equal(pass.error->code, ERROR_KILLED);
    assert_in_range(pass.last_tick, run.killed_at / 2, run.killed_at - 1);
    close_last(timeline);
}

static void a_divergence_leaves_the_run_before_it(void **state)
{
    struct fake_run run = run_of(state);
    run.diverges_at = run.last_tick / 2 + 20;
    struct timeline *timeline = open_on(run, PLENTY);
    struct first_pass_state pass = finish_pass(timeline);
    assert_non_null(pass.error);
    assert_int_equal(pass.error->code, ERROR_DIVERGED);
    assert_true(arrives(timeline, pass.last_tick));
    check_events(timeline, run, run.has_fine_clock ? pass.last_tick : run.diverges_at - 1);

    struct error error;
    assert_null(timeline_run_to(timeline, run.last_tick, -1, NULL, &error));
    assert_int_equal(error.code, ERROR_DIVERGED);
    close_last(timeline);
}

static void an_interrupt_ends_only_its_own_wait(void **state)
{
    struct fake_run run = run_of(state);
    run.held_at = run.last_tick / 2;
    struct timeline *timeline = open_on(run, PLENTY);
    struct error error;
    int interrupt = eventfd(1, EFD_CLOEXEC);
    assert_true(timeline_await_tick(timeline, run.held_at / 2, -1, &error));
    assert_false(timeline_await_tick(timeline, run.held_at, interrupt, &error));
    assert_int_equal(error.code, ERROR_INTERRUPTED);
    assert_null(timeline_run_to(timeline, run.last_tick, interrupt, NULL, &error));
    assert_int_equal(error.code, ERROR_INTERRUPTED);
    assert_false(timeline_first_pass(timeline).is_over);

    fake_release();
    assert_null(finish_pass(timeline).error);
    assert_true(arrives(timeline, run.last_tick));
    close(interrupt);
    close_last(timeline);
}

static void the_last_user_ends_a_first_pass_under_way(void **state)
{
    struct fake_run run = run_of(state);
    run.held_at = run.last_tick / 2;
    struct timeline *timeline = open_on(run, PLENTY);
    timeline_close(timeline_share(timeline));
    assert_true(arrives(timeline, run.held_at / 2));
    close_last(timeline);
}

static void users_follow_the_present(void **state)
{
    struct fake_run run = run_of(state);
    run.held_at = FAKE_COARSE_START + 1; // So the first pass wakes nobody.
    struct timeline *timeline = open_on(run, PLENTY);
    struct timeline_bookmark mover = timeline_bookmark(timeline), follower = mover;
    struct point present, point = point_of("1.0.30.2.1");
    wakes = 0;
    timeline_set_present(timeline, &mover, point);
    assert_false(timeline_was_moved(timeline, &mover, &present));
    assert_true(timeline_was_moved(timeline, &follower, &present));
    assert_true(point_equals(present, point));

    timeline_set_present(timeline, &mover, point);
    assert_false(timeline_was_moved(timeline, &follower, &present));
    assert_int_equal(wakes, 1);
    close_last(timeline);
}

static void an_empty_run_says_so(void **state)
{
    struct fake_run run = run_of(state);
    run.last_tick = 0;
    struct error error;
    struct timeline *timeline = try_open(run, PLENTY, &error);
    assert_int_equal(timeline != NULL, run.has_fine_clock);
    if (timeline) {
        assert_true(finish_pass(timeline).is_empty);
        assert_null(timeline_copy_latest(timeline, -1, &error));
        assert_false(timeline_await_tick(timeline, 1, -1, &error));
    }
    assert_string_equal(error.text, "the fake run is empty");
    close_last(timeline);
}

static void events_are_found_with_their_ticks(void **state)
{
    struct fake_run run = fine;
    run.killed_at = run.last_tick / 2;
    run.kills = 1;
    struct timeline *timeline = open_on(run, PLENTY);
    uint64_t last_event = finish_pass(timeline).last_event;
    assert_int_equal(last_event, run.last_tick / FAKE_TICKS_PER_EVENT);
    for (uint64_t event = 0; event <= last_event + 1; event++) {
        struct timeline_event found = timeline_find_event(timeline, event);
        assert_int_equal(found.event, MIN(event, last_event));
        assert_int_equal(found.tick, found.event * FAKE_TICKS_PER_EVENT);
    }
    close_last(timeline);
}

// Without the checkpoints that a move leaves, each of these would replay over half a segment.
static void short_moves_back_are_cheap_on_a_fine_clock(void **state)
{
    enum { MOVES = 200, TICKS_PER_MOVE = 100, HALF_A_SEGMENT_MS = 25 };
    struct timeline *timeline = open_on(fine, 0);
    finish_pass(timeline);
    uint64_t tick = 1049000;
    assert_true(arrives(timeline, tick));
    double began = fake_elapsed_ms();
    for (int move = 0; move < MOVES; move++) {
        tick -= TICKS_PER_MOVE;
        assert_true(arrives(timeline, tick));
    }
    assert_in_range(fake_elapsed_ms() - began, 1, MOVES * HALF_A_SEGMENT_MS / 2);
    close_last(timeline);
}

// Eight ticks take about a third of a segment.
static bool is_dense_behind_present(void *timeline)
{
    struct point present;
    timeline_was_moved(timeline, &(struct timeline_bookmark){0}, &present);
    return timeline_checkpoint_before(timeline, present.event - 1) >= present.event - 8;
}

static void gaps_behind_the_present_are_filled_on_a_coarse_clock(void **state)
{
    // The last checkpoint is never dropped, and this run ends with a nearly whole segment.
    struct fake_run run = coarse;
    run.last_tick = 590;
    struct timeline *timeline = open_on(run, PLENTY);
    struct timeline_bookmark bookmark = timeline_bookmark(timeline);
    uint64_t tick = finish_pass(timeline).last_tick;
    assert_in_range(timeline_checkpoint_before(timeline, tick - 1), 1, tick - 16);
    timeline_set_present(timeline, &bookmark, (struct point){.process = 1, .event = tick});
    assert_true(fake_await(is_dense_behind_present, timeline));
    close_last(timeline);
}

static void a_coarse_clock_needs_no_first_pass(void **state)
{
    struct walk walk = {
        .timeline = open_on(coarse, 0), .last_tick = coarse.last_tick, .kill_percent = 40};
    assert_true(timeline_first_pass(walk.timeline).is_over);
    assert_null(timeline_first_pass(walk.timeline).first);
    walk_randomly(&walk);
    assert_int_equal(walk.missed, 0);
    assert_true(arrives(walk.timeline, END_OF_TIME));
    assert_in_range(fake_process_count(), 2, 8);
    close_last(walk.timeline);
}

#define ON_CLOCK(test, clock)                                                                      \
    {                                                                                              \
        .name = #test " (" #clock ")", .test_func = (test), .initial_state = &(clock)              \
    }
#define ON_BOTH_CLOCKS(test) ON_CLOCK(test, fine), ON_CLOCK(test, coarse)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_CLOCKS(random_walks_arrive),
        ON_BOTH_CLOCKS(random_walks_outlive_killed_processes),
        ON_BOTH_CLOCKS(random_walks_arrive_on_a_tight_budget),
        ON_BOTH_CLOCKS(users_walk_side_by_side),
        ON_BOTH_CLOCKS(the_budget_drops_all_but_the_ends),
        ON_BOTH_CLOCKS(the_first_checkpoint_starts_again),
        ON_BOTH_CLOCKS(a_killed_first_pass_repeats_no_event),
        ON_BOTH_CLOCKS(a_first_pass_that_is_always_killed_gives_up),
        ON_BOTH_CLOCKS(a_divergence_leaves_the_run_before_it),
        ON_BOTH_CLOCKS(an_interrupt_ends_only_its_own_wait),
        ON_BOTH_CLOCKS(the_last_user_ends_a_first_pass_under_way),
        ON_BOTH_CLOCKS(users_follow_the_present),
        ON_BOTH_CLOCKS(an_empty_run_says_so),
        cmocka_unit_test(events_are_found_with_their_ticks),
        cmocka_unit_test(short_moves_back_are_cheap_on_a_fine_clock),
        cmocka_unit_test(gaps_behind_the_present_are_filled_on_a_coarse_clock),
        cmocka_unit_test(a_coarse_clock_needs_no_first_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
