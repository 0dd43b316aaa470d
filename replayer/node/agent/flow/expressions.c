// Logs what an expression reads at the goal.
#include "replayer/node/agent/flow/state.h"

uint32_t expressions_log(struct activation *frame, const char *expression)
{
    (void)frame;
    refuse("%.200s cannot be followed: on Node, why starts only from a statement", expression);
}
