// Shows a line that counts the seconds. It is drawn from a timer's signal, since the work blocks.
#include "cli/command.h"

#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

static const char clear_line[] = "\r\033[K";

static char line[128];
static size_t line_size;
static volatile sig_atomic_t seconds;

static void put(const char *text, size_t size)
{
    if (write(STDERR_FILENO, text, size) < 0)
        return;
}

static void tick(int number)
{
    (void)number;
    char digits[16], *start = digits + sizeof digits;
    *--start = 's';
    *--start = ' ';
    for (int left = ++seconds; left; left /= 10)
        *--start = (char)('0' + left % 10);
    put(line, line_size);
    put(start, (size_t)(digits + sizeof digits - start));
}

void show_progress(const char *what)
{
    if (!line_size && (!what || !isatty(STDERR_FILENO)))
        return;
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    if (seconds)
        put(clear_line, strlen(clear_line));
    seconds = 0;
    line_size = 0;
    if (!what)
        return;
    snprintf(line, sizeof line, "%sreprise: %s... ", clear_line, what);
    line_size = strlen(line);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = tick, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_interval.tv_sec = 1, .it_value.tv_sec = 1},
              NULL);
}
