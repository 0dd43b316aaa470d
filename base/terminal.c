#include "base/terminal.h"

#include <stdint.h>

void print_untrusted(FILE *file, const char *text, bool keep_newlines)
{
    for (const uint8_t *at = (const uint8_t *)text; *at; at++) {
        bool starts_c1 = at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0;
        if (starts_c1)
            fprintf(file, "\\x%02x", *++at);
        else if ((*at < ' ' && !(keep_newlines && *at == '\n')) || *at == 0x7f)
            fprintf(file, "\\x%02x", *at);
        else
            fputc(*at, file);
    }
}
