#include "recorder/jvm/agent/options.h"

#include "base/text.h"
#include "recorder/jvm/agent/boot_files.h"
#include "recorder/jvm/agent/heap_size.h"
#include "recorder/jvm/agent/jvm.h"
#include "recorder/jvm/agent/option_list.h"
#include "recorder/syscalls/chaos.h"

#include <stdio.h>
#include <stdlib.h>

// clang-format off
static const char unlocking_option[] = "-XX:+UnlockDiagnosticVMOptions";

// These come after the user's, and so win.
static const char *const last_options[] = {
    unlocking_option,
    // The last would tell method handles whether they have been compiled.
    "-XX:DisableIntrinsic=_nanoTime,_currentTimeMillis,_isCompileConstant",
    "-XX:-OmitStackTraceInFastThrow",  // which depends on the compiler
    "-XX:-EliminateLocks",             // likewise
    "-XX:-CheckJNICalls",              // it would complain of the agent
    "-XX:-SegmentedCodeCache",         // the program can count its parts, and a replay has fewer
    "-XX:+UseSerialGC", // other collectors start Java code and use the archive differently
    "-XX:CICompilerCount=2",           // each takes a thread id
    "-XX:-UseDynamicNumberOfCompilerThreads",
    NULL,
};

// Each of the lists below holds the starts of options.

// With these, HotSpot runs native code that the tape does not have.
static const char *const unrecordable_options[] = {
    "-agentlib:", "-agentpath:", "-Xrun", "-XX:StartFlightRecording", NULL,
};

// These write an archive of classes, which must not get our changes to them.
static const char *const archiving_options[] = {
    "-Xshare:dump", "-XX:ArchiveClassesAtExit=", "-XX:+RecordDynamicDumpInfo",
    "-XX:DumpLoadedClassList=", "-XX:AOTCacheOutput=", "-XX:AOTConfiguration=",
    NULL,
};

// These only make the JVM quicker or smaller, in ways that a replay could not repeat.
static const char *const needless_options[] = {
    "-XX:SharedArchiveFile=", "-XX:+AutoCreateSharedArchive", "-Xshare:on", "-XX:AOTCache=",
    "-XX:AOTMode=on", "-XX:AOTMode=auto", "-XX:+UseStringDeduplication", "-XX:+UseNUMA",
    NULL,
};

// HotSpot acts on these off the tape. A replay has neither their files nor their kinds of memory.
static const char *const recording_options[] = {
    "-Xlog", "-XX:CompileCommandFile=", "-XX:CompilerDirectivesFile=", "-XX:+LogVMOutput",
    "-XX:+LogCompilation", "-XX:+AlwaysPreTouch", "-XX:+UseLargePages",
    "-XX:+UseTransparentHugePages", "-XX:AllocateHeapAt=",
    NULL,
};

static const char *const collectors[] = {
    "UseSerialGC", "UseParallelGC", "UseG1GC", "UseZGC", "UseShenandoahGC", "UseEpsilonGC",
};
// clang-format on

// The JDK's own debugger is the one agent that is followed. HotSpot would load it by itself if it
// were asked for in the old way.
static const char debugger_option[] = "-agentlib:jdwp=", old_debugger_option[] = "-Xrunjdwp:";

static struct option_list users; // the options that the JVM was asked to start with

static bool is_among(const char *option, const char *const *starts)
{
    while (*starts)
        if (starts_with(option, *starts++))
            return true;
    return false;
}

// Gives the collector that an option turns on or off, as a bit; or 0.
static unsigned collector_of(const char *option)
{
    if (!starts_with(option, "-XX:+") && !starts_with(option, "-XX:-"))
        return 0;
    for (size_t i = 0; i < COUNT_OF(collectors); i++)
        if (text_is(option + strlen("-XX:+"), collectors[i]))
            return 1U << i;
    return 0;
}

// Older tapes were made without any option that looks like this.
static bool looks_like_collector(const char *option)
{
    return starts_with(option, "-XX:+Use") && text_is(option + strlen(option) - strlen("GC"), "GC");
}

static bool is_left_out(const char *option)
{
    if (replaying && is_among(option, recording_options))
        return true;
    if (!tape_has_rules(RULES_WITH_ALL_OPTIONS))
        return looks_like_collector(option);
    return collector_of(option) || is_among(option, needless_options) ||
           starts_with(option, "-XX:Flags="); // whose flags are in the list
}

static const char *translated(const char *option)
{
    // It chooses the parallel collector, and gives it half of the memory.
    if (text_is(option, "-XX:+AggressiveHeap"))
        return "-XX:MaxRAMPercentage=50";
    if (!starts_with(option, old_debugger_option))
        return option;
    char *modern;
    if (asprintf(&modern, "%s%s", debugger_option, option + strlen(old_debugger_option)) < 0)
        abort();
    return modern;
}

static bool is_unrecordable(const char *option)
{
    if (starts_with(option, debugger_option) || starts_with(option, old_debugger_option))
        return false;
    return is_among(option, unrecordable_options) ||
           (tape_has_rules(RULES_WITH_ALL_OPTIONS) && is_among(option, archiving_options));
}

static void check_options(void)
{
    unsigned chosen_collectors = 0;
    for (size_t i = 0; i < users.count; i++) {
        const char *option = users.items[i].optionString;
        if (starts_with(option, "-XX:+"))
            chosen_collectors |= collector_of(option);
        else
            chosen_collectors &= ~collector_of(option);
        if (is_unrecordable(option))
            tape_abandon("it was started with %.*s, which reprise cannot follow",
                         (int)strcspn(option, "= \t"), option);
    }
    if (tape_has_rules(RULES_WITH_ALL_OPTIONS) && __builtin_popcount(chosen_collectors) > 1)
        tape_abandon("its options choose more than one garbage collector");
}

static void gather(const JavaVMInitArgs *given)
{
    if (!tape_has_rules(RULES_WITH_ALL_OPTIONS)) {
        for (int i = 0; i < given->nOptions; i++)
            option_list_add(&users, given->options[i].optionString);
    } else if (!option_list_gather(&users, given)) {
        tape_abandon("a file of its options cannot be read, or a quote in them is unmatched");
    }
}

static void add_all(struct option_list *list, const char *const *options)
{
    while (*options)
        option_list_add(list, *options++);
}

static struct option_list combine(void)
{
    struct option_list all = {0};
    if (!tape_has_rules(RULES_WITH_ALL_OPTIONS)) // it then held for the user's options too
        option_list_add(&all, unlocking_option);
    option_list_add(&all, "-agentlib:reprise");
    for (size_t i = 0; i < users.count; i++)
        if (!is_left_out(users.items[i].optionString))
            option_list_add(&all, translated(users.items[i].optionString));
    add_all(&all, last_options);
    if (tape_has_rules(RULES_WITH_ATTACH_LISTENER))
        option_list_add(&all, "-XX:+StartAttachListener");
    add_all(&all, jvm_mode_options);
    heap_size_add_options(&all);
    if (chaos) // C2 would leave out the calls of a StringBuilder, and so their ticks
        option_list_add(&all, "-XX:-OptimizeStringConcat");
    return all;
}

bool options_choose(const JavaVMInitArgs *given, JavaVMInitArgs *chosen)
{
    gather(given);
    check_options();
    for (size_t i = 0; i < users.count; i++)
        boot_files_keep_for_option(users.items[i].optionString);
    if (tape_abandoned)
        return false;
    struct option_list all = combine();
    *chosen = *given;
    chosen->options = all.items;
    chosen->nOptions = (jint)all.count;
    if (tape_has_rules(RULES_WITH_ALL_OPTIONS))
        option_list_take_over_variables();
    return true;
}

void options_turn_off_verification(JavaVMInitArgs *chosen)
{
    size_t count = (size_t)chosen->nOptions;
    struct option_list all = {.items = chosen->options, .count = count, .capacity = count};
    option_list_add(&all, "-XX:-BytecodeVerificationRemote");
    option_list_add(&all, "-XX:-BytecodeVerificationLocal");
    chosen->options = all.items;
    chosen->nOptions = (jint)all.count;
}

jobjectArray options_list_for_program(JNIEnv *jni)
{
    static const char *const from_launcher[] = {"-Djava.class.path", "-Dsun.java.command",
                                                "-Dsun.java.launcher", NULL};
    // Options are in the locale's encoding, and HotSpot decodes them with this too.
    jstring (*decode)(JNIEnv *, const char *) = dlsym(java_library, "JNU_NewStringPlatform");
    jsize count = 0;
    for (size_t i = 0; i < users.count; i++)
        count += !is_among(users.items[i].optionString, from_launcher);
    jobjectArray list = JNI(NewObjectArray, count, JNI(FindClass, "java/lang/String"), NULL);
    jsize place = 0;
    for (size_t i = 0; list && i < users.count; i++) {
        const char *option = users.items[i].optionString;
        if (is_among(option, from_launcher))
            continue;
        jstring text = decode(jni, option + (i < users.flag_count ? strlen("-XX:") : 0));
        if (!text)
            return NULL;
        JNI(SetObjectArrayElement, list, place++, text);
        JNI(DeleteLocalRef, text);
    }
    return list;
}
