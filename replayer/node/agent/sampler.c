// Feeds V8's own profiler. Its thread would send a signal for each sample, but here it is a fiber,
// which runs only when we let it. So a timer of ours takes the samples, and V8's clock is made to
// show only the time spent working.
#include "recorder/node/agent/sessions.h"
#include "recorder/syscalls/clocks.h"
#include "replayer/agent/fibers.h"
#include "replayer/agent/stopwatch.h"
#include "replayer/agent/ticks.h"
#include "replayer/node/agent/debugger.h"

// V8 has room for about 250 samples that its thread has not taken.
enum { INTERVAL_US = 500, SAMPLES_PER_BATCH = 32, BLOCKS_PER_CHECK = 4096 };

NODE_FUNCTION(void, sample_stack, void *, const struct register_state *);

extern const char count_one_block[], counting_end[];

static bool sampling;
static int64_t clock_at_start;
static volatile int untaken;
static volatile bool in_sample;

static int64_t read_work_clock(void)
{
    return clock_at_start + stopwatch_read();
}

static void take_sample(const struct register_state *registers)
{
    if (in_sample || !last_sampler || !stopwatch_runs())
        return;
    in_sample = true;
    sample_stack(last_sampler, registers);
    untaken++;
    in_sample = false;
}

// The recorded run counted no blocks, so the time spent counting them is left out.
static void on_tick(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    static int64_t last_tick;
    const greg_t *r = ((ucontext_t *)context)->uc_mcontext.gregs;
    if (stopwatch_runs() && r[REG_RIP] >= (greg_t)count_one_block &&
        r[REG_RIP] < (greg_t)counting_end)
        stopwatch_discount(stopwatch_read() - last_tick);
    else
        take_sample(&(struct register_state){
            .instruction = r[REG_RIP], .stack = r[REG_RSP], .frame = r[REG_RBP]});
    last_tick = stopwatch_read();
}

static void hand_over_samples(void)
{
    if (untaken < SAMPLES_PER_BATCH)
        return;
    uint64_t suspended = debugger_enter();
    fibers_rouse_engine();
    untaken = 0;
    debugger_leave(suspended);
}

static v8_object on_alarm(bool interpreted)
{
    (void)interpreted;
    hand_over_samples();
    alarm_set(ALARM_SAMPLER, current_block() + BLOCKS_PER_CHECK, on_alarm);
    return 0;
}

// A wait takes no time in a replay, so no tick would show who waited. It gets a sample of its own.
void sampler_note_event(void)
{
    if (!sampling)
        return;
    if (self.computing && ends_wait(self.last_event)) {
        greg_t frame = (greg_t)__builtin_frame_address(0);
        take_sample(&(struct register_state){
            .instruction = (greg_t)sampler_note_event, .stack = frame, .frame = frame});
    }
    hand_over_samples();
}

void start_sampling(void)
{
    sampling = true;
    clock_at_start = steady_nanoseconds();
    engine_clock = read_work_clock;
    stopwatch_start();
    start_ticking(ITIMER_REAL, on_tick, INTERVAL_US);
    on_alarm(false);
}
