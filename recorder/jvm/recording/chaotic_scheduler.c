// Switches threads so that their races show, for --chaos.
//
// It acts as if each thread had a processor. A *step* goes from one check to another, and moves its
// thread's own clock on. The thread whose clock is earliest makes the next step. So threads that
// run the same code come to each access together.
//
// Now and then a step takes very long, and the others pass that thread, as at a change of priority
// in PCT (Burckhardt et al., 2010). That is likeliest where no thread has been before, since a real
// JVM is slow there too. The odds, and the number of ticks in a step, are drawn again and again.
//
// Short steps are slow, so they use up *credit*, which the rest of the time earns.
#include "recorder/agent/recording.h"
#include "recorder/jvm/recording/schedulers.h"
#include "recorder/syscalls/chaos.h"
#include "recorder/syscalls/clocks.h"

#include <linux/futex.h>
#include <string.h>
#include <sys/param.h>
#include <sys/queue.h>

enum { US = 1000, MS = 1000 * US };
enum { STRATEGY_NS = 50 * MS, LONG_STEP_NS = MS, LONGEST_STOP_NS = 20 * MS };

// Half of the credit is kept for *young* threads, which have made few steps since they woke, or
// woke another.
enum { MOST_CREDIT_NS = 100 * MS, YOUNG_STEPS = 256 };

enum { STRATEGY_STEPS = 1000, DELAY_DOUBLINGS = 6, CONDITION_SLOTS = 509, SITE_SLOTS = 4093 };

#define DRAW_FROM(...)                                                                             \
    ((const int[]){__VA_ARGS__}[chaos->draw_below(COUNT_OF(((int[]){__VA_ARGS__})))])

struct stopped_thread {
    TAILQ_ENTRY(stopped_thread) link;
    bool is_listed;
    int64_t clock;
    _Atomic uint32_t is_chosen;
};

static TAILQ_HEAD(, stopped_thread) stopped = TAILQ_HEAD_INITIALIZER(stopped);
static THREAD_LOCAL struct stopped_thread own;
static THREAD_LOCAL int steps; // since it woke, while it is young

// A thread that has started another often hurries for a while, so that it starts the rest in time.
enum { PROMPT_STEPS = 32 };
static THREAD_LOCAL int prompt_steps;

static int64_t running_clock, latest_clock, delayed_until;
static bool is_visited[SITE_SLOTS];

// The threads that have been started, woken or chosen, and do not have the baton yet.
static _Atomic int arriving;

// A table of the conditions that threads wait on. A thread that finds its slot taken goes without.
static struct awaited {
    const pthread_cond_t *condition;
    bool is_signalled;
} awaited[CONDITION_SLOTS];
static THREAD_LOCAL struct awaited *own_awaited;

// Odds are one in so many, or 0 for never.
static struct {
    int64_t drawn_ns;
    int steps_left;
    int longest_steps[COUNTDOWNS]; // in ticks
    int odds_of_delay, odds_at_new_site;
    bool delays_singly; // so that the others get far while one thread is held up
    int wake_spread;    // how much later than the others a thread may wake
} strategy;

static int64_t credit_ns = MOST_CREDIT_NS, last_switch_ns, last_resume_ns;
static bool has_short_steps;

static void renew_strategy(int64_t now_ns)
{
    if (--strategy.steps_left > 0 && now_ns - strategy.drawn_ns < STRATEGY_NS)
        return;
    strategy.drawn_ns = now_ns;
    strategy.steps_left = STRATEGY_STEPS;
    memset(is_visited, 0, sizeof is_visited);
    strategy.longest_steps[COUNTDOWN_OF_PROGRAM] = DRAW_FROM(1, 1, 1, 1, 1, 1, 2, 32);
    strategy.longest_steps[COUNTDOWN_OF_JDK] = DRAW_FROM(1, 1, 1, 8, 64, LONGEST_PERIOD);
    strategy.odds_of_delay = DRAW_FROM(0, 8, 32);
    strategy.odds_at_new_site = DRAW_FROM(0, 1, 1, 1, 2);
    strategy.delays_singly = DRAW_FROM(false, true);
    strategy.wake_spread = DRAW_FROM(1, 1, 8, 64);
}

// A busy machine is slow to switch threads. Only a part of that time is charged, so that it still
// finds races.
static int64_t credit_at(int64_t now_ns)
{
    enum { USUAL_STEP_NS = 100 * US, BUSY_SHARE = 4 };
    int64_t passed = now_ns - last_switch_ns;
    bool has_rested = passed > LONG_STEP_NS && TAILQ_EMPTY(&stopped);
    if (!has_short_steps || has_rested)
        return MIN(credit_ns + passed / 2, MOST_CREDIT_NS);
    return credit_ns - MAX(MIN(passed, USUAL_STEP_NS), MIN(passed, LONGEST_STOP_NS) / BUSY_SHARE);
}

static bool is_enough(int64_t credit)
{
    return credit > (steps < YOUNG_STEPS ? 0 : MOST_CREDIT_NS / 2);
}

static bool is_another_coming(void)
{
    return arriving || baton_is_wanted();
}

static bool wants_switch(enum countdown countdown)
{
    bool is_slow = scheduler_finds_period_slow(countdown);
    if (!is_another_coming() && TAILQ_EMPTY(&stopped))
        return is_slow;
    int64_t now_ns = steady_nanoseconds();
    return is_enough(credit_at(now_ns)) || now_ns - last_resume_ns > LONG_STEP_NS;
}

// Of equal clocks, the thread that stopped first goes first.
static struct stopped_thread *find_next(void)
{
    struct stopped_thread *next = NULL, *each;
    TAILQ_FOREACH(each, &stopped, link)
    {
        if (!next || each->clock < next->clock)
            next = each;
    }
    return next;
}

static void choose(struct stopped_thread *thread)
{
    arriving++;
    thread->is_chosen = true;
    kernel_call(SYS_futex, &thread->is_chosen, FUTEX_WAKE_PRIVATE, 1);
}

// Nobody chooses while the running thread is in a system call, so a stopped one looks for itself.
static void await_choice(int64_t until_ns)
{
    struct timespec interval = {.tv_nsec = LONG_STEP_NS};
    do {
        kernel_call(SYS_futex, &own.is_chosen, FUTEX_WAIT_PRIVATE, 0, &interval);
        interval.tv_nsec = MIN(2 * interval.tv_nsec, LONGEST_STOP_NS / 2);
    } while (!own.is_chosen && (!baton_is_free() || is_another_coming()) &&
             steady_nanoseconds() < until_ns);
}

static int64_t draw_length(uint64_t site)
{
    bool *was_visited = &is_visited[site % SITE_SLOTS];
    int odds = *was_visited ? strategy.odds_of_delay : strategy.odds_at_new_site;
    *was_visited = true;
    if (prompt_steps)
        return --prompt_steps % 4 == 0;
    if (!odds || chaos->draw_below((uint64_t)odds) ||
        (strategy.delays_singly && running_clock < delayed_until))
        return 1;
    uint64_t shortest = 2U << chaos->draw_below(DELAY_DOUBLINGS);
    int64_t length = (int64_t)(shortest + chaos->draw_below(shortest));
    delayed_until = own.clock + length;
    return length;
}

// Long steps simply go round.
static void advance_clock(uint64_t site)
{
    own.clock = running_clock;
    if (!steps)
        own.clock += (int64_t)chaos->draw_below((uint64_t)strategy.wake_spread);
    own.clock = has_short_steps ? own.clock + draw_length(site) : latest_clock + 1;
    latest_clock = MAX(latest_clock, own.clock);
    steps = MIN(steps + 1, YOUNG_STEPS);
}

static void give_way(uint64_t site)
{
    int64_t now_ns = steady_nanoseconds();
    credit_ns = credit_at(now_ns);
    last_switch_ns = now_ns;
    has_short_steps = is_enough(credit_ns);
    renew_strategy(now_ns);
    advance_clock(site);
    struct stopped_thread *next = NULL;
    if (!is_another_coming()) {
        next = find_next();
        if (!next || own.clock < next->clock)
            return;
    }
    own.is_chosen = false;
    own.is_listed = true;
    TAILQ_INSERT_TAIL(&stopped, &own, link);
    if (next)
        choose(next);
    tape_yield();
    await_choice(now_ns + LONGEST_STOP_NS);
}

static void resume(int periods[COUNTDOWNS])
{
    if (own.is_listed && !tape_abandoned) {
        TAILQ_REMOVE(&stopped, &own, link);
        arriving -= (int)own.is_chosen;
    }
    own.is_listed = false;
    running_clock = own.clock;
    last_resume_ns = steady_nanoseconds();
    for (enum countdown each = 0; each < COUNTDOWNS; each++) {
        int longest = has_short_steps ? strategy.longest_steps[each] : LONGEST_PERIOD;
        periods[each] = (int)chaos->draw_below((uint64_t)longest);
    }
}

static struct awaited *slot_of(const pthread_cond_t *condition)
{
    return &awaited[(uintptr_t)condition % CONDITION_SLOTS];
}

static void before_wait(const pthread_cond_t *condition)
{
    if (condition && !slot_of(condition)->condition) {
        own_awaited = slot_of(condition);
        *own_awaited = (struct awaited){.condition = condition};
    }
    struct stopped_thread *next = is_another_coming() ? NULL : find_next();
    if (next)
        choose(next);
}

static void after_wait(void)
{
    steps = 0;
    if (!own_awaited)
        return;
    arriving -= own_awaited->is_signalled;
    own_awaited->condition = NULL;
    own_awaited = NULL;
}

static void note_waking(void)
{
    arriving++;
    steps = MIN(steps, 1);
}

static void note_signal(const pthread_cond_t *condition)
{
    struct awaited *slot = slot_of(condition);
    if (slot->condition != condition || slot->is_signalled)
        return;
    slot->is_signalled = true;
    note_waking();
}

static void note_start(void)
{
    note_waking();
    prompt_steps = DRAW_FROM(0, PROMPT_STEPS, PROMPT_STEPS);
}

static void note_arrival(void)
{
    arriving--;
}

const struct scheduler chaotic_scheduler = {.wants_switch = wants_switch,
                                            .give_way = give_way,
                                            .resume = resume,
                                            .before_wait = before_wait,
                                            .after_wait = after_wait,
                                            .note_signal = note_signal,
                                            .note_start = note_start,
                                            .note_arrival = note_arrival};
