#include "cli/command.h"
const struct command debug_cli={"debug"}, info_cli={"info"}, doctor_cli={"doctor"};
