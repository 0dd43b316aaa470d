// Notes a fault or a lack of memory in a JVM.
#include "recorder/agent/endings.h"
#include "recorder/agent/recording.h"
#include "recorder/jvm/agent/endings.h"

// A fault is noted even after the recording has stopped, as it does when a library is loaded.
void jvm_may_die(const struct jvm_death *death)
{
    struct ending_notes *notes = &ring->endings;
    if (notes->threads->cause == ENDING_FAULT || (tape_abandoned && death->cause != ENDING_FAULT))
        return;
    *notes->threads = (struct thread_ending){.thread = endings_own_thread(),
                                             .cause = death->cause,
                                             .signal = death->signal,
                                             .event = tape_last_event()};
    notes->threads_claimed = 1;
    if (death->cause == ENDING_FAULT)
        endings_note_frames(death->context);
}
