// An exception meets the user's code unless a frame above the user's innermost one catches it.
#include "recorder/jvm/agent/internals.h"
#include "replayer/jvm/agent/listings.h"
#include "replayer/jvm/agent/waypoints.h"

// An exception that is thrown on is known again among this many.
enum { REMEMBERED = 256 };

static struct met {
    jweak thrown;
    uint64_t number;
    jvmtiFrameInfo place; // in the user's innermost frame
    int depth;
} remembered[REMEMBERED];

static uint64_t met_count;
static bool is_listing;

void throws_start(const char *files, size_t size)
{
    is_listing = true;
    waypoints_take_files(files, size);
    enable_event(JVMTI_EVENT_EXCEPTION);
}

bool throws_are_listed(void)
{
    return is_listing;
}

int throws_frames_left(const jvmtiFrameInfo *frames, int count, jmethodID catcher)
{
    int left = 0;
    while (left < count && frames[left].method != catcher)
        left++;
    return left;
}

static struct met *find_met(JNIEnv *jni, jthrowable thrown)
{
    for (uint64_t number = met_count; number && met_count - number < REMEMBERED; number--)
        if (JNI(IsSameObject, remembered[number % REMEMBERED].thrown, thrown))
            return &remembered[number % REMEMBERED];
    return NULL;
}

// The same object from the same place is a new throw, as of an exception that is kept in a
// constant.
static bool is_at(const struct met *met, jvmtiFrameInfo place, int depth)
{
    return met->place.method == place.method && met->place.location == place.location &&
           met->depth == depth;
}

void throws_note(JNIEnv *jni, jthread thread, jthrowable thrown, jmethodID catcher,
                 struct jvm_point point)
{
    static jvmtiFrameInfo frames[MOST_FRAMES];
    int hidden, count = frames_of(thread, frames, &hidden), users = 0;
    while (users < count && !waypoints_is_users_method(frames[users].method))
        users++;
    bool meets = users < count && throws_frames_left(frames, count, catcher) >= users;
    int depth = meets ? internals_count_frames(thread, INT32_MAX) - hidden - users : 0;
    struct met *met = find_met(jni, thrown);
    struct jvm_listed_throw throw = {.point = point, .is_uncaught = !catcher};
    struct message response = {.type = JVM_RESPONSE_THROWN};
    if (met && !(meets && is_at(met, frames[users], depth))) {
        throw.number = met->number;
        report_texts(response, &throw, sizeof throw, (char *[]){NULL});
    } else if (meets) {
        met = &remembered[++met_count % REMEMBERED];
        if (met->thrown)
            JNI(DeleteWeakGlobalRef, met->thrown);
        *met = (struct met){.thrown = JNI(NewWeakGlobalRef, thrown),
                            .number = met_count,
                            .place = frames[users],
                            .depth = depth};
        throw.number = met_count;
        throw.line = line_at(met->place.method, met->place.location, NULL);
        report_texts(response, &throw, sizeof throw,
                     (char *[]){strdup(method_info_of(met->place.method)->source),
                                throwable_text(jni, thrown), NULL});
    }
}
