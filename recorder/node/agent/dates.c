#include "recorder/node/agent/dates.h"

#include "recorder/node/agent/v8.h"

NODE_FUNCTION(void, reset_dates, struct isolate *, int);
NODE_ADDRESS(double, start_date); // in microseconds

void dates_start(void)
{
    reset_dates(v8_current_isolate(), REDETECT_TIME_ZONE);
}

// V8 tells ICU each date to work on. ICU's own clock only ages its caches, and picks the name that
// a zone has these days.
NODE_HOOK(double, icu_now, void)
{
    return *start_date / 1000;
}
