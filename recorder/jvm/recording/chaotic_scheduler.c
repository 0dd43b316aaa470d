// Switches threads so that their races show, for --chaos.
//
// A thread stops at a check, and the stopped thread with the lowest *rank* goes on. Threads that
// have just started or woken go first, so that they are there to race with. Every 50 ms one of two
// orders is drawn, with the number of ticks that a step may have:
//
// - In *lockstep*, the rank is the number of steps since the thread woke. So threads that run the
//   same code come to each access together, as they do on several processors.
// - Otherwise each step has a random rank, as in partial order sampling (Yuan et al., 2018). A
// thread
//   that draws a high one stays where it is for long, as at a change of priority in PCT (Burckhardt
//   et al., 2010).
//
// Short steps are slow, so they use up *credit*, which the rest of the time earns.
#include "recorder/agent/recording.h"
#include "recorder/jvm/recording/schedulers.h"
#include "recorder/syscalls/chaos.h"
#include "recorder/syscalls/clocks.h"

#include <linux/futex.h>
#include <sys/param.h>
#include <sys/queue.h>

enum { US = 1000, MS = 1000 * US };
enum { STRATEGY_NS = 50 * MS, LONG_STEP_NS = 500 * US, LONGEST_STOP_NS = 20 * MS };

// Half of the credit is kept for threads that are young, which have made few steps since they woke.
enum { MOST_CREDIT_NS = 100 * MS, YOUNG_STEPS = 256 };

enum { LAST_RANK = 1 << 30, CONDITION_SLOTS = 509 };

struct stopped_thread {
    TAILQ_ENTRY(stopped_thread) link;
    bool is_listed;
    int rank;
    _Atomic uint32_t is_chosen;
};

static TAILQ_HEAD(, stopped_thread) stopped = TAILQ_HEAD_INITIALIZER(stopped);
static THREAD_LOCAL struct stopped_thread own;
static THREAD_LOCAL int steps;

// The threads that have been started, woken or chosen, and do not have the baton yet.
static _Atomic int arriving;

// A table of the conditions that threads wait on. A thread that finds its slot taken goes without.
static struct awaited {
    const pthread_cond_t *condition;
    bool is_signalled;
} awaited[CONDITION_SLOTS];
static THREAD_LOCAL struct awaited *own_awaited;

static struct {
    int64_t drawn_ns;
    bool is_lockstep;
    int head_start;                // in steps, for a thread that wakes others
    int longest_steps[COUNTDOWNS]; // in ticks
} strategy;

static int64_t credit_ns = MOST_CREDIT_NS, last_switch_ns;
static bool has_short_steps;

static void renew_strategy(int64_t now_ns)
{
    static const int in_program[] = {1, 1, 1, 2, 4, 32}, in_jdk[] = {1, 1, 4, 64, 2048, 2048};
    if (now_ns - strategy.drawn_ns < STRATEGY_NS)
        return;
    strategy.drawn_ns = now_ns;
    strategy.is_lockstep = chaos->draw_below(3);
    strategy.head_start = chaos->draw_below(2) ? YOUNG_STEPS : 0;
    strategy.longest_steps[COUNTDOWN_OF_PROGRAM] =
        in_program[chaos->draw_below(COUNT_OF(in_program))];
    strategy.longest_steps[COUNTDOWN_OF_JDK] = in_jdk[chaos->draw_below(COUNT_OF(in_jdk))];
}

// A short step is charged no more than it takes on an idle machine, so that a busy one finds as
// many races.
static int64_t credit_at(int64_t now_ns)
{
    enum { MOST_CHARGE_NS = 100 * US, REST_NS = 10 * MS };
    int64_t passed = now_ns - last_switch_ns;
    if (has_short_steps && passed < REST_NS)
        return credit_ns - MIN(passed, MOST_CHARGE_NS);
    return MIN(credit_ns + passed / 2, MOST_CREDIT_NS);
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
    return is_enough(credit_at(now_ns)) || now_ns - last_switch_ns > LONG_STEP_NS;
}

// Of equal ranks, the thread that stopped first goes first.
static struct stopped_thread *find_next(void)
{
    struct stopped_thread *next = NULL, *each;
    TAILQ_FOREACH(each, &stopped, link)
    {
        if (!next || each->rank < next->rank)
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

static int draw_rank(void)
{
    if (!has_short_steps)
        return LAST_RANK;
    return strategy.is_lockstep ? steps : (int)chaos->draw_below(LAST_RANK);
}

static void give_way(enum countdown countdown)
{
    int64_t now_ns = steady_nanoseconds();
    credit_ns = credit_at(now_ns);
    last_switch_ns = now_ns;
    has_short_steps = is_enough(credit_ns);
    renew_strategy(now_ns);
    if (countdown == COUNTDOWN_OF_PROGRAM && steps < YOUNG_STEPS)
        steps++;
    own.rank = draw_rank();
    struct stopped_thread *next = NULL;
    if (!is_another_coming()) {
        next = find_next();
        if (!next || own.rank < next->rank)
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

// With a head start, a thread wakes all the others before the first gets far. One that has made no
// step since it woke is only passing the signal on.
static void note_waking(void)
{
    arriving++;
    renew_strategy(steady_nanoseconds());
    if (steps)
        steps = -strategy.head_start;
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
    steps = -YOUNG_STEPS;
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
