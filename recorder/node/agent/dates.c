#include "recorder/node/agent/dates.h"

#include "recorder/node/agent/v8.h"

NODE_FUNCTION(void, reset_dates, struct isolate *, int);
NODE_ADDRESS(double, start_date);  // in microseconds
NODE_ADDRESS(int64_t, start_time); // of the steady clock at that date, in nanoseconds

void dates_start(void)
{
    reset_dates(v8_current_isolate(), REDETECT_TIME_ZONE);
}

int64_t dates_at_reading(int64_t steady)
{
    return (int64_t)((*start_date + (double)(steady - *start_time) / 1000) / 1000);
}

// ICU's own clock can stand still, since V8 passes in each date to work on. That clock only ages
// ICU's caches, and picks a zone's current name.
NODE_HOOK(double, icu_now, void)
{
    return *start_date / 1000;
}
