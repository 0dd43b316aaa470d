// As much of a JVM as the evaluator of Java expressions needs: strings, boxes and int arrays behind
// JNI and JVMTI, and one frame in place of the parts that look at classes.
//
//     int x = 5, zero = 0;  long big = 1L << 40;  byte b = 7;  short s = 300;  char c = 'a';
//     double d = 2.5;  Integer boxed = 1000, other = 1000;  String name = "Ada", nothing = null;
//     int[] numbers = {10, 20, 30};
//     int count() { return ++calls; }
#pragma once

#include "replayer/jvm/agent/evaluator/evaluator.h"

extern int fake_jvm_calls;

// Frees the objects of the last evaluation, and starts one that may call methods.
struct evaluation fake_jvm_evaluation(const char *text);
