// How V8 lays out the JavaScript stack, in every release that reprise supports.
//
// A slot is a number of words from a frame's pointer. Paths are in V8's source tree.
#pragma once

#include "recorder/node/versions/v8_objects.h"

// StandardFrameConstants, in src/execution/frame-constants.h. The count is not a Smi, and includes
// the receiver. The arguments follow the receiver.
enum { ARGUMENT_COUNT_SLOT = -3, FUNCTION_SLOT = -2, CONTEXT_SLOT = -1, RECEIVER_SLOT = 2 };

// kCallerSPOffset, in the same file. The low half of that address is V8's id for the frame.
enum { CALLER_STACK_SLOT = 2 };

// UnoptimizedFrameConstants, in the same file, for a frame of the interpreter. Newer releases have
// a feedback vector in the place of the first register.
enum { BYTECODE_OFFSET_SLOT = -5, FIRST_REGISTER_SLOT = -6 };

// The smallest frame has a return address, a frame pointer, a context, a function, a count of
// arguments and a receiver.
enum { SMALLEST_FRAME = 6 * sizeof(v8_object) };

// The first slots of BuiltinArguments, in src/builtins/builtins-utils.h.
enum { BUILTIN_NEW_TARGET_SLOT, BUILTIN_TARGET_SLOT };

// The indexes of three words in StackFrame, in src/execution/frames.h.
enum { FRAME_SP = 3, FRAME_FP = 4, FRAME_PC_ADDRESS = 5 };

// These are more words than a StackFrameIterator and a FrameSummary need, in the same file.
enum { FRAME_ITERATOR_WORDS = 1024, SUMMARY_WORDS = 32 };
