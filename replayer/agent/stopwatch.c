#include "replayer/agent/stopwatch.h"

#include "recorder/syscalls/clocks.h"
#include "replayer/agent/replaying.h"

// Readings that come closer than this tell nothing new.
enum { FINEST_NS = 100000, MOST_WAITS = 64 };

static bool started;
static volatile int pauses;
static volatile int64_t lag, reading_at_pause; // behind the processor's time

static struct clock_sample last;
static struct clock_sample waits[MOST_WAITS]; // since then
static int wait_count;

static int64_t processor_time(void)
{
    struct timespec now = {0};
    kernel_call(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

// The last reading may be from long ago, so it makes no clock sample.
void stopwatch_start(void)
{
    started = true;
    lag = processor_time();
    last = (struct clock_sample){.work = -1, .recorded = own_steady_reading};
}

int64_t stopwatch_read(void)
{
    return pauses ? reading_at_pause : processor_time() - lag;
}

void stopwatch_pause(void)
{
    if (started)
        reading_at_pause = stopwatch_read();
    pauses++;
}

void stopwatch_resume(void)
{
    if (started && pauses == 1)
        lag = processor_time() - reading_at_pause;
    pauses--;
}

bool stopwatch_runs(void)
{
    return started && !pauses;
}

void stopwatch_discount(int64_t work)
{
    lag += work;
}

static void report_sample(struct clock_sample sample)
{
    respond(RESPONSE_CLOCK_SAMPLE, &sample, sizeof sample);
}

// The time that work does not account for goes to the waits, in equal shares.
static void share_out(int64_t spare)
{
    for (int i = 0; i < wait_count; i++) {
        int64_t begins = last.recorded + waits[i].work - last.work + spare / wait_count * i;
        report_sample((struct clock_sample){.work = waits[i].work, .recorded = begins});
        waits[i].recorded = begins + spare / wait_count;
        report_sample(waits[i]);
    }
}

void stopwatch_note_event(void)
{
    if (!started)
        return;
    if (ends_wait(self.last_event) && wait_count < MOST_WAITS)
        waits[wait_count++] =
            (struct clock_sample){.work = stopwatch_read(), .ends_idling = !self.computing};
    if (own_steady_reading - last.recorded < FINEST_NS)
        return;
    struct clock_sample now = {.work = stopwatch_read(), .recorded = own_steady_reading};
    int64_t spare = now.recorded - last.recorded - (now.work - last.work);
    if (spare > FINEST_NS && last.work >= 0)
        share_out(spare);
    last = now;
    report_sample(now);
    wait_count = 0;
}
