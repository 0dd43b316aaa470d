// The table of what the JDK's methods do.
#include "replayer/jvm/agent/evaluator/signatures.h"
#include "replayer/jvm/agent/flow/library.h"

#include <fnmatch.h>

#define BOXES "java/lang/@(Boolean|Byte|Character|Short|Integer|Long|Float|Double)"
#define LISTS "java/util/@(*List|Vector|Stack)"
#define MAPS "java/util/@(*Map|Hashtable|Properties)"
#define COLLECTIONS "java/util/@(*List|Vector|Stack|*Set|*Queue|*Deque|*Collection)"
#define ITERATORS "java/util/@(*Iterator|Enumeration)"
#define ATOMICS "java/util/concurrent/atomic/Atomic@(Boolean|Integer|Long|Reference)"
#define FUTURES "java/util/concurrent/*Future"

// The first row that fits holds.
static const struct library_method methods[] = {
    {"java/lang/Boolean", "booleanValue", 0, EFFECT_PASS},
    {"java/lang/Character", "charValue", 0, EFFECT_PASS},
    {"java/lang/@(Byte|Short|Integer)", "@(int|long)Value", 0, EFFECT_PASS},
    {"java/lang/Long", "longValue", 0, EFFECT_PASS},
    {"java/lang/Float", "floatValue", 0, EFFECT_PASS},
    {"java/lang/Double", "doubleValue", 0, EFFECT_PASS},
    {"java/util/Objects", "requireNonNull", ANY_COUNT, EFFECT_PASS},

    {LISTS, "get", 1, EFFECT_GET},
    {LISTS, "set", 2, EFFECT_SET},
    {MAPS, "@(get|getProperty)", 1, EFFECT_GET},
    {MAPS, "@(getOrDefault|getProperty)", 2, EFFECT_GET_OR_DEFAULT},
    {MAPS, "@(put|setProperty)", 2, EFFECT_SET},
    {MAPS, "putIfAbsent", 2, EFFECT_SET_IF_ABSENT},
    {MAPS, "computeIfAbsent", 2, EFFECT_GET_OR_MAKE},
    {MAPS, "@(compute|computeIfPresent|merge)", ANY_COUNT, EFFECT_UPDATE},
    {MAPS, "remove", 1, EFFECT_REMOVE},
    {"java/util/Collections", "@(unmodifiable|synchronized)*", 1, EFFECT_VIEW},
    {MAPS, "@(entrySet|values)", 0, EFFECT_VIEW},
    {MAPS, "@(put*|remove|replace*|clear|poll*|load*)", ANY_COUNT, EFFECT_CHANGE},
    {COLLECTIONS, "@(add|addLast|offer|offerLast|put|push)", 1, EFFECT_ADD},
    {COLLECTIONS, "@(peek*|element|getFirst|getLast|first|last)", 0, EFFECT_PEEK},
    {COLLECTIONS, "@(poll*|take*|pop|remove|removeFirst|removeLast)", ANY_COUNT, EFFECT_TAKE},
    {"@(" COLLECTIONS "|java/lang/Iterable)", "*[iI]terator", 0, EFFECT_VIEW},
    {COLLECTIONS, "@(add*|offer*|put*|remove*|retainAll|replaceAll|clear|sort|set*)", ANY_COUNT,
     EFFECT_CHANGE},
    {COLLECTIONS, "drainTo", ANY_COUNT, EFFECT_FILL},
    {ITERATORS, "@(next|previous)", 0, EFFECT_PEEK},
    {ITERATORS, "@(remove|set|add)", ANY_COUNT, EFFECT_CHANGE},
    {"java/util/Map$Entry", "getValue", 0, EFFECT_PEEK},
    {"java/util/Map$Entry", "setValue", 1, EFFECT_CHANGE},
    {"@(" COLLECTIONS "|" MAPS "|" ITERATORS ")", "*", ANY_COUNT, EFFECT_NONE},
    {"java/util/Collections", "@(sort|reverse|shuffle|swap|fill|copy|rotate|replaceAll|addAll)",
     ANY_COUNT, EFFECT_CHANGE},
    {"java/util/Arrays", "@(sort|fill|setAll|parallel*)", ANY_COUNT, EFFECT_CHANGE},
    {"java/lang/System", "arraycopy", ANY_COUNT, EFFECT_CHANGE_THIRD},

    {"@(" ATOMICS "|java/lang/*ThreadLocal)", "get", 0, EFFECT_GET},
    {"@(" ATOMICS "|java/lang/*ThreadLocal)", "@(set|lazySet|getAndSet)", 1, EFFECT_SET},
    {ATOMICS, "*AndGet", ANY_COUNT, EFFECT_UPDATE},
    {ATOMICS "Array", "get", 1, EFFECT_GET},
    {ATOMICS "Array", "set", 2, EFFECT_SET},
    {"java/lang/*ThreadLocal", "remove", 0, EFFECT_CHANGE},
    {"java/util/concurrent/*", "@(submit|schedule|supplyAsync|thenApply*|handle*)", ANY_COUNT,
     EFFECT_START},
    {FUTURES "Task", "<init>", 1, EFFECT_START},
    {"@(" FUTURES "|java/util/concurrent/*Task)", "@(get|join)", ANY_COUNT, EFFECT_GET},
    {FUTURES, "complete", 1, EFFECT_SET},
    {FUTURES, "@(complete*|cancel|obtrude*)", ANY_COUNT, EFFECT_CHANGE},
    {"java/lang/System", "getProperty", 1, EFFECT_GET},
    {"java/lang/System", "getProperty", 2, EFFECT_GET_OR_DEFAULT},
    {"java/lang/System", "setProperty", 2, EFFECT_SET},
    {"java/lang/System", "clearProperty", 1, EFFECT_REMOVE},
    {"java/util/@(Locale|TimeZone)", "getDefault", 0, EFFECT_GET},
    {"java/util/@(Locale|TimeZone)", "setDefault", 1, EFFECT_SET},
    {"java/lang/String@(Builder|Buffer)", "@(append*|insert|delete*|re[pv]*|set*)", ANY_COUNT,
     EFFECT_CHANGE},

    {"java/lang/Appendable", "append", ANY_COUNT, EFFECT_CHANGE},
    {"java/lang/String*", "getChars", 4, EFFECT_FILL},
    {"java/io/File@(Writer|OutputStream)", "<init>", ANY_COUNT, EFFECT_NONE},
    {"java/io/@(*Writer|*OutputStream|PrintStream)", "<init>", ANY_COUNT, EFFECT_VIEW},
    {"java/io/*@(Writer|Stream)", "@(write*|print*|append|format|newLine)", ANY_COUNT,
     EFFECT_CHANGE},
    {"java/io/*Stream", "readNBytes", 3, EFFECT_FILL},
    {"java/@(io|nio/channels|util/zip)/*", "@(read|readFully|inflate|deflate)", ANY_COUNT,
     EFFECT_FILL},

    {"java/lang/System", "@(currentTimeMillis|nanoTime)", 0, EFFECT_CLOCK},
    {"java/time/*", "now", ANY_COUNT, EFFECT_CLOCK},
    {"java/time/@(Clock|InstantSource)", "@(instant|millis)", 0, EFFECT_CLOCK},
    {"java/util/@(Date|GregorianCalendar)", "<init>", 0, EFFECT_CLOCK},
    {"java/util/Calendar", "getInstance", ANY_COUNT, EFFECT_CLOCK},
    {"java/lang/@(Math|StrictMath)", "random", 0, EFFECT_RANDOM},
    {"java/util/UUID", "randomUUID", 0, EFFECT_RANDOM},
    {"java/@(util|security)/*Random*", "@(next*|ints|longs|doubles)", ANY_COUNT, EFFECT_RANDOM},
    {"java/lang/System", "@(getenv|identityHashCode)", ANY_COUNT, EFFECT_OUTSIDE},
    {"java/lang/Runtime", "@(availableProcessors|*Memory)", 0, EFFECT_OUTSIDE},
    {"java/lang/Process", "@(waitFor|exitValue|get*Stream)", ANY_COUNT, EFFECT_OUTSIDE},
    {"java/nio/file/Files", "@(read*|lines|list|walk|*xists|is*|size|new*Reader|newInputStream)",
     ANY_COUNT, EFFECT_OUTSIDE},
    {"java/io/File", "@(exists|is[DF]*|length|list*|lastModified)", ANY_COUNT, EFFECT_OUTSIDE},
    {"java/io/File@(InputStream|Reader)", "<init>", ANY_COUNT, EFFECT_OUTSIDE},
    {"java/net/*",
     "@(send|sendAsync|getInputStream|openStream|getResponseCode|accept|getLocalPort)", ANY_COUNT,
     EFFECT_OUTSIDE},

    {"org/mockito/*", "@(when|given|thenReturn|willReturn|doReturn)", 1, EFFECT_STUB},

    // What these keep in their fields is of no interest.
    {"java/@(lang/Class|lang/Thread|io/PrintStream|util/stream/*|util/concurrent/!(atomic/*))", "*",
     ANY_COUNT, EFFECT_NONE},
    {"org/@(assertj|hamcrest|junit|mockito|slf4j)/*", "*", ANY_COUNT, EFFECT_NONE},

    // A method with such a name changes a field only to cache what it gives.
    {"*/atomic/*", "getAnd*", ANY_COUNT, EFFECT_CHANGE},
    {"*", "@(@(get|is|has|to)?([A-Z]*)|hashCode|equals|compareTo|size|format|matcher)", ANY_COUNT,
     EFFECT_NONE},
};

static bool matches(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

// The dynamic calls that javac makes join strings, stand in for a record's methods, choose a case,
// or else make a lambda.
static void classify_dynamic(struct instruction *call)
{
    bool joins = matches("makeConcat*", call->member);
    if (joins || matches("@(type|enum)Switch", call->member))
        call->action = ACTION_COMPUTE;
    else if (call->result == 'L' && !strstr(call->descriptor, ")" STRING_TYPE))
        call->action = ACTION_LAMBDA;
    call->name = flow_text(joins ? "+" : call->member);
}

// Matching is slow, and most methods are called from many places.
static const struct library_method *find_method(const struct instruction *call, const char *class)
{
    enum { CACHE_SIZE = 1 << 12 };
    static struct cached_method {
        const char *owner, *member;
        int arguments;
        const struct library_method *method;
    } cache[CACHE_SIZE];
    int arguments = (int)strlen(call->operands) - has_receiver(call);
    struct cached_method *cached = &cache[(call->name + (uint32_t)arguments) % CACHE_SIZE];
    if (cached->owner == call->owner && cached->member == call->member &&
        cached->arguments == arguments)
        return cached->method;
    *cached = (struct cached_method){
        .owner = call->owner, .member = call->member, .arguments = arguments};
    for (const struct library_method *each = methods;
         !cached->method && each < methods + COUNT_OF(methods); each++)
        if ((each->arguments == ANY_COUNT || each->arguments == arguments) &&
            matches(each->classes, class) && matches(each->names, call->member))
            cached->method = each;
    return cached->method;
}

void library_classify(struct instruction *call)
{
    if (call->opcode == JVM_OPC_invokedynamic) {
        classify_dynamic(call);
        return;
    }
    const char *owner = *call->owner == '[' ? "Array" : objects_short_name(call->owner);
    FREED char *name =
        *call->member == '<' ? format("new %s", owner) : format("%s.%s", owner, call->member);
    FREED char *class = format("%.*s", (int)strcspn(call->owner + 1, ";"), call->owner + 1);
    call->name = flow_text(name);
    call->library = find_method(call, class);
    bool boxes = strcmp(call->member, "valueOf") == 0 && !is_reference(*call->operands) &&
                 matches(BOXES, class);
    if (boxes || (call->library && call->library->effect == EFFECT_PASS))
        call->action = ACTION_PASS;
}
