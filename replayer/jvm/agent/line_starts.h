// Tells which rows of a method's table of lines begin their line's first statement.
//
// A line may have several rows. Some go on with what an earlier one began, as the step of a `for`
// does, or a call whose arguments are on later lines. Others are copies, as of a `finally` block,
// and each of those begins the line afresh.
#pragma once

#include "replayer/jvm/agent/debugger.h"

// Visits the start of each such row, once.
typedef void line_start_visitor(const struct method_info *info, jvmtiLineNumberEntry row);
void line_starts_visit(const struct method_info *info, line_start_visitor *visit);
