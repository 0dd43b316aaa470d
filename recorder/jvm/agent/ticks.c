#include "recorder/jvm/agent/ticks.h"

#include "recorder/jvm/agent/scheduler.h"
#include "recorder/jvm/agent/tick_sites.h"
#include "recorder/syscalls/chaos.h"

#include <sys/param.h>

// A replay can only stop or search at events, so these come even if no other thread wants a turn.
enum { TICKS_PER_EVENT = 1 << 16 };

const struct scheduler *scheduler;

static struct {
    jclass class; // once it is defined
    jfieldID left;
} counters[COUNTDOWNS];

static struct ticks_state now; // but for `left`, which is in those classes
static bool is_dense;

static bool has_checks(void)
{
    return tape_has_rules(RULES_WITH_INLINE_TICKS);
}

static int left_of(JNIEnv *jni, enum countdown countdown)
{
    return JNI(GetStaticIntField, counters[countdown].class, counters[countdown].left);
}

static void set_left(JNIEnv *jni, enum countdown countdown, int left)
{
    JNI(SetStaticIntField, counters[countdown].class, counters[countdown].left, left);
}

// Says whether the thread has given way. The event comes before any other thread runs. The process
// may end before this one runs again, and a replay must stop it here all the same.
static bool switch_if_due(JNIEnv *jni, enum countdown countdown)
{
    if (now.event != tape_last_event()) {
        now.event = tape_last_event();
        now.checks[COUNTDOWN_OF_PROGRAM] = now.checks[COUNTDOWN_OF_JDK] = 0;
    }
    int64_t check = now.checks[countdown]++ * COUNTDOWNS + countdown;
    if (scheduler ? !scheduler->wants_switch(countdown)
                  : !tape_next_is(EVENT_SWITCH) || tape_next_integer(0) != check)
        return false;
    if (scheduler && countdown == COUNTDOWN_OF_JDK && !jdk_ticks_may_switch(jni))
        return false;
    jmethodID method = NULL;
    jlocation index = -1;
    JVMTI(GetFrameLocation, NULL, TICK_FRAMES, &method, &index);
    tape_begin(EVENT_SWITCH);
    tape_integer(check);
    tape_expect_integer("the bytecode at which it lost its turn", index);
    tape_end();
    if (scheduler)
        scheduler->give_way((uintptr_t)method << 16 | (uint16_t)index);
    return true;
}

static void take_turn(JNIEnv *jni, bool has_switched)
{
    tape_begin(EVENT_TURN);
    if (has_switched && scheduler)
        scheduler->resume(now.periods);
    for (enum countdown each = 0; each < COUNTDOWNS; each++)
        now.periods[each] = (int)tape_size((size_t)now.periods[each], LONGEST_PERIOD);
    tape_end();
    now.reserve = TICKS_PER_EVENT;
    for (enum countdown each = 0; each < COUNTDOWNS; each++)
        set_left(jni, each, now.periods[each]);
}

// Gives the number of ticks until the next check.
static jint check(JNIEnv *jni, enum countdown countdown)
{
    if (!is_java_thread_on_tape() || !ticks_are_defined())
        return tape_abandoned ? INT32_MAX : LONGEST_PERIOD;
    bool has_switched = switch_if_due(jni, countdown);
    if (tape_abandoned)
        return INT32_MAX;
    int *period = &now.periods[countdown];
    if (has_switched || (countdown == COUNTDOWN_OF_PROGRAM && now.reserve <= 0)) {
        take_turn(jni, has_switched);
        return *period;
    }
    *period = MIN(2 * *period + 1, LONGEST_PERIOD);
    if (countdown == COUNTDOWN_OF_PROGRAM)
        now.reserve -= *period + 1;
    return *period;
}

// Under earlier rules each check was an event.
static jint replay_old_check(void)
{
    if (!is_java_thread_on_tape())
        return INT32_MAX;
    tape_begin(EVENT_TURN);
    int64_t ticks = tape_integer(0);
    tape_end();
    return (jint)ticks;
}

// HotSpot finds these two because it looks for a boot class's natives in its agents too.
EXPORTED jint Java_java_lang_RepriseTicks_turn(JNIEnv *jni)
{
    return has_checks() ? check(jni, COUNTDOWN_OF_PROGRAM) : replay_old_check();
}

EXPORTED jint Java_java_lang_RepriseTicksInJdk_turn(JNIEnv *jni)
{
    return check(jni, COUNTDOWN_OF_JDK);
}

// It is in java.lang, which every module can reach.
static bool define_counter(JNIEnv *jni, enum countdown countdown, const char *name)
{
    jclass class = ticks_class_define(jni, name);
    jfieldID left = class ? JNI(GetStaticFieldID, class, "left", "I") : NULL; // which prepares it
    if (!left)
        return false;
    // The search for a native method runs Java code, so it is done before any of that ticks.
    if (has_checks())
        JNI(CallStaticIntMethod, class, JNI(GetStaticMethodID, class, "turn", "()I"));
    counters[countdown].left = left;
    counters[countdown].class = JNI(NewGlobalRef, class);
    return true;
}

void ticks_define(JNIEnv *jni)
{
    if (has_checks() && is_java_thread_on_tape()) {
        tape_begin(EVENT_SETTINGS);
        is_dense = tape_integer(chaos != NULL);
        tape_end();
    }
    if ((has_checks() && !define_counter(jni, COUNTDOWN_OF_JDK, JDK_TICKS_CLASS)) ||
        !define_counter(jni, COUNTDOWN_OF_PROGRAM, TICKS_CLASS))
        tape_abandon("the JVM would not take the class that counts its loops");
}

bool ticks_are_defined(void)
{
    return counters[COUNTDOWN_OF_PROGRAM].class;
}

bool ticks_are_dense(void)
{
    return is_dense;
}

int ticks_left(JNIEnv *jni)
{
    return left_of(jni, COUNTDOWN_OF_PROGRAM) + now.reserve;
}

void ticks_restart(JNIEnv *jni)
{
    if (!has_checks() || !ticks_are_defined() || !is_java_thread_on_tape())
        return;
    for (enum countdown each = 0; each < COUNTDOWNS; each++) {
        now.periods[each] = 0;
        set_left(jni, each, 0);
    }
}

struct ticks_state ticks_suspend(JNIEnv *jni)
{
    struct ticks_state state = now;
    for (enum countdown each = 0; each < COUNTDOWNS; each++) {
        state.left[each] = left_of(jni, each);
        set_left(jni, each, TICKS_PER_EVENT);
    }
    return state;
}

void ticks_resume(JNIEnv *jni, const struct ticks_state *state)
{
    now = *state;
    for (enum countdown each = 0; each < COUNTDOWNS; each++)
        set_left(jni, each, state->left[each]);
}

uint8_t *ticks_add(const char *name, jobject loader, const uint8_t *bytes, size_t *size)
{
    if (!ticks_are_defined() || tape_abandoned)
        return NULL;
    if (!has_checks())
        return loader ? detours_add(bytes, size, TICKS_CLASS) : NULL;
    if (!loader)
        return name ? jdk_ticks_add(name, bytes, size) : NULL;
    return tick_sites_add(bytes, size,
                          &(struct tick_plan){.ticks_class = TICKS_CLASS, .is_dense = is_dense});
}
