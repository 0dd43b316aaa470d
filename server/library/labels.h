// The project and the commit that a recording is filed under.
#pragma once

#include "base/error.h"

// Whether it is a short line of UTF-8. `what` names it for the error. NULL is fine.
bool label_check(const char *what, const char *label, struct error *error);

// From GitHub's or GitLab's variables, or else from git in the working directory; or else empty.
// Free the result.
char *guess_project(void);
char *guess_commit(void);
