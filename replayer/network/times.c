#include "replayer/network/times.h"

#include "replayer/run/readings.h"

#include <math.h>
#include <stdlib.h>

static const double NS_PER_MS = 1e6;

// Afterwards the list has only the steady clock's readings, with times that never fall. The run's
// first reading of the date ties that clock to the calendar.
static void keep_steady(reading_list *readings, double *epoch_ms)
{
    size_t kept = 0;
    bool has_date = false;
    ARRAY_EACH (reading, readings) {
        bool is_date = reading->kind == READING_WALL || reading->kind == READING_DATE;
        if (!is_date && (!kept || reading->time > readings->items[kept - 1].time))
            readings->items[kept++] = *reading;
        if (!is_date || !kept || has_date)
            continue;
        has_date = true;
        double elapsed = (double)readings->items[kept - 1].time - (double)readings->items->time;
        *epoch_ms = (double)reading->time / (reading->kind == READING_WALL ? NS_PER_MS : 1) -
                    elapsed / NS_PER_MS;
    }
    readings->count = kept;
}

static void set_time(const reading_list *readings, struct http_moment *moment)
{
    size_t low = 0;
    for (size_t high = readings->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (readings->items[middle].event <= moment->event)
            low = middle + 1;
        else
            high = middle;
    }
    if (low && moment->event)
        moment->ms =
            round(((double)readings->items[low - 1].time - (double)readings->items->time) / 1000) /
            1000;
}

static void set_times(const reading_list *readings, struct http_message *message)
{
    set_time(readings, &message->began);
    set_time(readings, &message->head_ended);
    set_time(readings, &message->ended);
}

bool times_fill_in(struct reader *reader, struct http_exchanges *exchanges, struct error *error)
{
    const struct run *run = reader_run(reader);
    reading_list readings = {0};
    bool fine = true;
    exchanges->epoch_ms = (double)run->started_ms;
    ARRAY_EACH (process, &run->processes)
        if (fine && exchanges->list.count)
            fine = readings_add(reader, process, true, &readings, error);
    readings_sort(&readings, 0);
    keep_steady(&readings, &exchanges->epoch_ms);
    ARRAY_EACH (exchange, &exchanges->list) {
        set_time(&readings, &exchange->began);
        set_time(&readings, &exchange->ended);
        set_times(&readings, &exchange->request);
        set_times(&readings, &exchange->response);
    }
    free(readings.items);
    return fine;
}
