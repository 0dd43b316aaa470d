// Has HotSpot verify each class as it was given, before ticks were added.
//
// The verifier loads classes, which the program can see, and it takes methods in the order of their
// names' addresses. So it is given them in an order that is the same in a replay.
#pragma once

#include "recorder/jvm/agent/class_view.h"
#include "recorder/jvm/agent/jvm.h"

// Call this before the JVM starts. If it gives false, verification has to be turned off.
bool verification_follow(void);

// Call these around a redefinition or a retransformation that may add ticks.
void verification_begin_redefinition(void);
void verification_end_redefinition(void);

// A class that this thread is verifying. It may load and verify others meanwhile.
struct verification {
    struct checked_method {
        char *method; // HotSpot's
        unsigned name, type;
        int index;                        // in HotSpot's list
        const struct code_view *original; // or NULL if the code has not been changed
        void *stand_in;
    } * methods;
    int count, next;
};

extern THREAD_LOCAL struct verification *verification;

// old_verifier.c does the same for class files without stack maps, which libverify checks.
bool old_verifier_follow(void);
