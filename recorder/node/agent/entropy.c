// Records Date and random numbers. These reach the program without a system call of its own.
#include "recorder/node/agent/dates.h"
#include "recorder/node/agent/v8.h"
#include "recorder/syscalls/clocks.h"

#include <string.h>
#include <sys/param.h>

// V8 reads the wall clock for itself too, so only this reading is recorded. An evaluation in the
// debugger gets the time that the run had come to.
NODE_HOOK(int64_t, date_now, struct isolate *isolate)
{
    static int64_t last;
    if (!on_tape())
        return replaying ? MAX(last, dates_at_reading(own_steady_reading)) : real_date_now(isolate);
    int64_t now = replaying ? 0 : OUTSIDE(real_date_now(isolate));
    tape_begin(EVENT_DATE);
    now = tape_reading(&last, now);
    tape_end();
    note_date(now);
    return now;
}

// Math.random seeds each context from the generator that V8 also uses for addresses.
static THREAD_LOCAL bool refilling;

NODE_HOOK(v8_object, refill_random, struct isolate *isolate, v8_object context)
{
    refilling = true;
    v8_object index = real_refill_random(isolate, context);
    refilling = false;
    return index;
}

NODE_HOOK(void, generator_bytes, void *generator, void *bytes, size_t size)
{
    real_generator_bytes(generator, bytes, size);
    if (!refilling || !on_tape())
        return;
    tape_begin(EVENT_RANDOM);
    tape_bytes(bytes, size);
    tape_end();
}

// OpenSSL mixes addresses into its generator, so its output is recorded and not its input.
static int draw(int (*generate)(void *, void *, size_t, unsigned), void *library, void *bytes,
                size_t size, unsigned strength)
{
    if (!on_tape())
        return generate(library, bytes, size, strength);
    int result = replaying ? 0 : OUTSIDE(generate(library, bytes, size, strength));
    tape_begin(EVENT_RANDOM);
    result = (int)tape_integer(result);
    tape_bytes(bytes, size);
    tape_end();
    return result;
}

NODE_HOOK(int, rand_bytes, void *library, void *bytes, size_t size, unsigned strength)
{
    return draw(real_rand_bytes, library, bytes, size, strength);
}

NODE_HOOK(int, rand_private_bytes, void *library, void *bytes, size_t size, unsigned strength)
{
    return draw(real_rand_private_bytes, library, bytes, size, strength);
}

// These two are hooked as well, since the two above may be inlined into them.
NODE_HOOK(int, rand_default_bytes, void *bytes, int size)
{
    return size < 0 ? 0 : hook_rand_bytes(NULL, bytes, (size_t)size, 0);
}

NODE_HOOK(int, rand_default_private_bytes, void *bytes, int size)
{
    return size < 0 ? 0 : hook_rand_private_bytes(NULL, bytes, (size_t)size, 0);
}

// These seed the generator at its first use, and a replay never uses it, so they run outside.
#define SETS_UP_GENERATOR(name)                                                                    \
    NODE_HOOK(void *, name, void *library)                                                         \
    {                                                                                              \
        return OUTSIDE(real_##name(library));                                                      \
    }

SETS_UP_GENERATOR(rand_public_generator)
SETS_UP_GENERATOR(rand_private_generator)

static int ask_generator(int (*ask)(void))
{
    if (!on_tape())
        return ask();
    int answer = replaying ? 0 : OUTSIDE(ask());
    tape_begin(EVENT_RANDOM);
    answer = (int)tape_integer(answer);
    tape_end();
    return answer;
}

NODE_HOOK(int, rand_status, void)
{
    return ask_generator(real_rand_status);
}

NODE_HOOK(int, rand_poll, void)
{
    return ask_generator(real_rand_poll);
}
