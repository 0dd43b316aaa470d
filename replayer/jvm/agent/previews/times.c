// The labels of java.time, Date and Calendar, in the forms of ISO 8601 that toString() uses.
#include "replayer/jvm/agent/previews/labels.h"

#include <inttypes.h>

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR };
enum { THOUSAND = 1000, MILLION = 1000000, BILLION = 1000000000 };

static int64_t floor_divide(int64_t number, int64_t divisor)
{
    return number / divisor - (number % divisor < 0);
}

static void write_day(int64_t year, int64_t month, int64_t day, FILE *out)
{
    enum { LAST_UNSIGNED_YEAR = 9999 };
    const char *sign = year < 0 ? "-" : year > LAST_UNSIGNED_YEAR ? "+" : "";
    fprintf(out, "%s%04" PRId64 "-%02" PRId64 "-%02" PRId64, sign, imaxabs(year), month, day);
}

// A fraction of a second has 3, 6 or 9 digits.
static void write_fraction(int64_t nanoseconds, FILE *out)
{
    int digits = 9;
    if (!nanoseconds)
        return;
    for (; nanoseconds % THOUSAND == 0; nanoseconds /= THOUSAND)
        digits -= 3;
    fprintf(out, ".%0*" PRId64, digits, nanoseconds);
}

// Years count from March here, so that a leap day is the last. They repeat after 400.
static void write_epoch_day(int64_t days, FILE *out)
{
    enum { FROM_YEAR_ZERO = 719468, ERA = 146097, CENTURY = 36524, FOUR_YEARS = 1460, YEAR = 365 };
    enum { FIVE_MONTHS = 153 };
    int64_t era = floor_divide(days + FROM_YEAR_ZERO, ERA);
    int64_t in_era = days + FROM_YEAR_ZERO - era * ERA;
    int64_t year = (in_era - in_era / FOUR_YEARS + in_era / CENTURY - in_era / (ERA - 1)) / YEAR;
    int64_t in_year = in_era - (YEAR * year + year / 4 - year / 100);
    int64_t from_march = (5 * in_year + 2) / FIVE_MONTHS;
    int64_t month = (from_march + 2) % 12 + 1;
    write_day(era * 400 + year + (month <= 2), month,
              in_year - (FIVE_MONTHS * from_march + 2) / 5 + 1, out);
}

static void write_utc(int64_t seconds, int64_t nanoseconds, FILE *out)
{
    int64_t days = floor_divide(seconds, DAY);
    int in_day = (int)(seconds - days * DAY);
    write_epoch_day(days, out);
    fprintf(out, "T%02d:%02d:%02d", in_day / HOUR, in_day % HOUR / MINUTE, in_day % MINUTE);
    write_fraction(nanoseconds, out);
    fputc('Z', out);
}

static bool write_instant(JNIEnv *jni, jobject object, FILE *out)
{
    write_utc(jdk_integer(jni, object, "seconds"), jdk_integer(jni, object, "nanos"), out);
    return true;
}

static void write_milliseconds(int64_t time, int64_t more_nanoseconds, FILE *out)
{
    int64_t fraction = (time % THOUSAND + THOUSAND) % THOUSAND * MILLION;
    write_utc(floor_divide(time, THOUSAND), fraction + more_nanoseconds, out);
}

// After a call such as setYear(), the time is out of date until it is next asked for. A Timestamp
// keeps its fraction apart.
static bool write_old_date(JNIEnv *jni, jobject object, FILE *out)
{
    jobject parts = jdk_object(jni, object, "cdate");
    write_milliseconds(jdk_integer(jni, object, "fastTime"), jdk_integer(jni, object, "nanos"),
                       out);
    return !parts || jdk_integer(jni, parts, "normalized");
}

static bool write_calendar(JNIEnv *jni, jobject object, FILE *out)
{
    write_milliseconds(jdk_integer(jni, object, "time"), 0, out);
    return jdk_integer(jni, object, "isTimeSet");
}

static bool write_date(JNIEnv *jni, jobject object, FILE *out)
{
    write_day(jdk_integer(jni, object, "year"), jdk_integer(jni, object, "month"),
              jdk_integer(jni, object, "day"), out);
    return object;
}

static bool write_time(JNIEnv *jni, jobject object, FILE *out)
{
    int64_t second = jdk_integer(jni, object, "second"), nano = jdk_integer(jni, object, "nano");
    fprintf(out, "%02" PRId64 ":%02" PRId64, jdk_integer(jni, object, "hour"),
            jdk_integer(jni, object, "minute"));
    if (second || nano)
        fprintf(out, ":%02" PRId64, second);
    write_fraction(nano, out);
    return object;
}

static bool write_date_time(JNIEnv *jni, jobject object, FILE *out)
{
    bool has_date = write_date(jni, jdk_object(jni, object, "date"), out);
    fputc('T', out);
    return has_date && write_time(jni, jdk_object(jni, object, "time"), out);
}

static bool write_zone(JNIEnv *jni, jobject object, FILE *out)
{
    return label_write_string(jni, jdk_object(jni, object, "id"), out);
}

static bool write_offset_time(JNIEnv *jni, jobject object, FILE *out)
{
    return write_time(jni, jdk_object(jni, object, "time"), out) &&
           write_zone(jni, jdk_object(jni, object, "offset"), out);
}

static bool write_offset_date_time(JNIEnv *jni, jobject object, FILE *out)
{
    return write_date_time(jni, jdk_object(jni, object, "dateTime"), out) &&
           write_zone(jni, jdk_object(jni, object, "offset"), out);
}

static bool write_zoned_date_time(JNIEnv *jni, jobject object, FILE *out)
{
    jobject zone = jdk_object(jni, object, "zone");
    if (!write_offset_date_time(jni, object, out))
        return false;
    if (JNI(IsSameObject, zone, jdk_object(jni, object, "offset")))
        return true;
    fputc('[', out);
    return write_zone(jni, zone, out) && fputc(']', out) != EOF;
}

static void write_amount(const char *sign, uint64_t amount, char unit, FILE *out)
{
    if (amount)
        fprintf(out, "%s%" PRIu64 "%c", sign, amount, unit);
}

// The nanoseconds are never negative, but each part of the text has the sign of the whole.
static bool write_duration(JNIEnv *jni, jobject object, FILE *out)
{
    int64_t signed_seconds = jdk_integer(jni, object, "seconds");
    int64_t nanoseconds = jdk_integer(jni, object, "nanos");
    const char *sign = signed_seconds < 0 ? "-" : "";
    uint64_t seconds = (uint64_t)signed_seconds;
    if (signed_seconds < 0) {
        seconds = -seconds - (nanoseconds > 0);
        nanoseconds = (BILLION - nanoseconds) % BILLION;
    }
    fputs("PT", out);
    write_amount(sign, seconds / HOUR, 'H', out);
    write_amount(sign, seconds % HOUR / MINUTE, 'M', out);
    if (seconds && seconds % MINUTE == 0 && !nanoseconds)
        return true;
    fprintf(out, "%s%" PRIu64, sign, seconds % MINUTE);
    int digits = 9;
    for (; nanoseconds && nanoseconds % 10 == 0; nanoseconds /= 10)
        digits--;
    if (nanoseconds)
        fprintf(out, ".%0*" PRId64, digits, nanoseconds);
    fputc('S', out);
    return true;
}

static bool write_period(JNIEnv *jni, jobject object, FILE *out)
{
    static const char *const fields[] = {"years", "months", "days"};
    bool is_zero = true;
    fputc('P', out);
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        int64_t amount = jdk_integer(jni, object, fields[i]);
        write_amount(amount < 0 ? "-" : "", (uint64_t)imaxabs(amount), "YMD"[i], out);
        is_zero &= !amount;
    }
    fputs(is_zero ? "0D" : "", out);
    return true;
}

static bool write_year(JNIEnv *jni, jobject object, FILE *out)
{
    return fprintf(out, "%" PRId64, jdk_integer(jni, object, "year")) > 0;
}

static bool write_year_month(JNIEnv *jni, jobject object, FILE *out)
{
    int64_t year = jdk_integer(jni, object, "year");
    return fprintf(out, "%s%04" PRId64 "-%02" PRId64, year < 0 ? "-" : "", imaxabs(year),
                   jdk_integer(jni, object, "month")) > 0;
}

static bool write_month_day(JNIEnv *jni, jobject object, FILE *out)
{
    return fprintf(out, "--%02" PRId64 "-%02" PRId64, jdk_integer(jni, object, "month"),
                   jdk_integer(jni, object, "day")) > 0;
}

#define TIME(name, function)                                                                       \
    {                                                                                              \
        .class = "java.time." name, .form = LABEL_BARE, .write = (function)                        \
    }

static const struct label_writer writers[] = {
    TIME("Instant", write_instant),
    TIME("LocalDate", write_date),
    TIME("LocalTime", write_time),
    TIME("LocalDateTime", write_date_time),
    TIME("OffsetTime", write_offset_time),
    TIME("OffsetDateTime", write_offset_date_time),
    TIME("ZonedDateTime", write_zoned_date_time),
    TIME("ZoneId", write_zone),
    TIME("Duration", write_duration),
    TIME("Period", write_period),
    TIME("Year", write_year),
    TIME("YearMonth", write_year_month),
    TIME("MonthDay", write_month_day),
    {.class = "java.util.Date", .form = LABEL_TITLED, .write = write_old_date},
    {.class = "java.util.Calendar", .form = LABEL_TITLED, .write = write_calendar},
};

const struct label_writer *time_writer_for(const char *class_name)
{
    for (size_t i = 0; i < COUNT_OF(writers); i++)
        if (!strcmp(writers[i].class, class_name))
            return &writers[i];
    return NULL;
}
