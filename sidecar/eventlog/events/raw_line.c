#include "sidecar/eventlog/events/raw_line.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistr.h>

#define EVENT_HEAD "{\"Event\":\""
#define TASK_HEAD EVENT_HEAD "SparkListenerTask"
#define INTERNAL_NAME ",\"Name\":\"internal.metrics."

/* Each skip_ function moves past what it names and returns true, or returns false. */
struct cursor {
    const char *at, *end;
};

static inline bool skip_literal(struct cursor *cursor, const char *literal)
{
    size_t size = strlen(literal);
    if ((size_t)(cursor->end - cursor->at) < size || memcmp(cursor->at, literal, size) != 0)
        return false;
    cursor->at += size;
    return true;
}

static inline bool skip_digits(struct cursor *cursor)
{
    const char *start = cursor->at;
    while (cursor->at < cursor->end && *cursor->at >= '0' && *cursor->at <= '9')
        cursor->at++;
    return cursor->at > start;
}

static inline bool skip_dotted_words(struct cursor *cursor)
{
    const char *start = cursor->at;
    while (cursor->at < cursor->end &&
           (((*cursor->at | ' ') >= 'a' && (*cursor->at | ' ') <= 'z') || *cursor->at == '.'))
        cursor->at++;
    return cursor->at > start;
}

static bool skip_internal_accumulable(struct cursor *cursor)
{
    struct cursor c = *cursor;
    if (!(skip_literal(&c, ",{\"ID\":") && skip_digits(&c) && skip_literal(&c, INTERNAL_NAME) &&
          skip_dotted_words(&c) && skip_literal(&c, "\",\"Update\":") && skip_digits(&c) &&
          skip_literal(&c, ",\"Value\":") && skip_digits(&c) &&
          skip_literal(&c, ",\"Internal\":true,\"Count Failed Values\":true}")))
        return false;
    *cursor = c;
    return true;
}

/* How the objects begin in which most tasks have nothing to say. An absent figure counts as 0. */
static bool skip_zeros(struct cursor *cursor)
{
    return skip_literal(cursor,
                        "\"JVMHeapMemory\":0,\"JVMOffHeapMemory\":0,\"OnHeapExecutionMemory\":0,"
                        "\"OffHeapExecutionMemory\":0,\"OnHeapStorageMemory\":0,"
                        "\"OffHeapStorageMemory\":0,\"OnHeapUnifiedMemory\":0,"
                        "\"OffHeapUnifiedMemory\":0,\"DirectPoolMemory\":0,\"MappedPoolMemory\":0,"
                        "\"ProcessTreeJVMVMemory\":0,\"ProcessTreeJVMRSSMemory\":0,"
                        "\"ProcessTreePythonVMemory\":0,\"ProcessTreePythonRSSMemory\":0,"
                        "\"ProcessTreeOtherVMemory\":0,\"ProcessTreeOtherRSSMemory\":0,"
                        "\"MinorGCCount\":0,\"MinorGCTime\":0,\"MajorGCCount\":0,") ||
           skip_literal(cursor, "\"Remote Blocks Fetched\":0,\"Local Blocks Fetched\":0,"
                                "\"Fetch Wait Time\":0,\"Remote Bytes Read\":0,"
                                "\"Remote Bytes Read To Disk\":0,\"Local Bytes Read\":0,") ||
           skip_literal(cursor,
                        "\"Corrupt Merged Block Chunks\":0,\"Merged Fetch Fallback Count\":0,"
                        "\"Merged Remote Blocks Fetched\":0,\"Merged Local Blocks Fetched\":0,"
                        "\"Merged Remote Chunks Fetched\":0,\"Merged Local Chunks Fetched\":0,"
                        "\"Merged Remote Bytes Read\":0,\"Merged Local Bytes Read\":0,");
}

bool raw_line_is_task(const char *line, size_t size)
{
    return size >= strlen(TASK_HEAD) && memcmp(line, TASK_HEAD, strlen(TASK_HEAD)) == 0;
}

size_t raw_line_shorten(const char *line, size_t size, char *into)
{
    struct cursor cursor = {line + strlen(TASK_HEAD), line + size};
    char *kept = into;
    const char *pending = line;
    for (const char *brace; (brace = memchr(cursor.at, '{', cursor.end - cursor.at));) {
        /* An accumulable goes with the comma before it, so a list's first one stays. */
        const char *gap = cursor.at = brace - 1;
        if (gap < pending || !skip_internal_accumulable(&cursor)) {
            gap = cursor.at = brace + 1;
            if (!skip_zeros(&cursor))
                continue;
        }
        kept = (char *)memmove(kept, pending, gap - pending) + (gap - pending);
        pending = cursor.at;
    }
    memmove(kept, pending, cursor.end - pending);
    return (kept - into) + (cursor.end - pending);
}

enum { ESCAPE_SIZE = sizeof "\\ud800" - 1, HIGH_HALF = 0xd800, LOW_HALF = 0xdc00 };

static bool is_escaped(const char *at, const char *end, unsigned long half)
{
    if (end - at < ESCAPE_SIZE || at[0] != '\\' || at[1] != 'u')
        return false;
    const char digits[] = {at[2], at[3], at[4], at[5], 0};
    return (strtoul(digits, NULL, 16) & ~0x3ffUL) == half;
}

size_t raw_line_mend(char *line, size_t size, bool *had_bad_bytes)
{
    char *end = line + size, *kept = line;
    *had_bad_bytes = false;
    for (char *bad = line; (bad = (char *)u8_check((uint8_t *)bad, end - bad));) {
        *bad = '?';
        *had_bad_bytes = true;
    }
    for (const char *at = line; at < end;) {
        size_t step = *at == '\\' && at + 1 < end ? 2 : 1;
        if (is_escaped(at, end, HIGH_HALF) && is_escaped(at + ESCAPE_SIZE, end, LOW_HALF)) {
            step = 2 * (size_t)ESCAPE_SIZE;
        } else if (is_escaped(at, end, HIGH_HALF) || is_escaped(at, end, LOW_HALF)) {
            *kept++ = '?';
            at += ESCAPE_SIZE;
            continue;
        }
        while (step-- > 0)
            *kept++ = *at++;
    }
    return kept - line;
}

size_t raw_line_next_event(const char *line, size_t size)
{
    const char *next = size ? memmem(line + 1, size - 1, EVENT_HEAD, strlen(EVENT_HEAD)) : NULL;
    return next ? (size_t)(next - line) : size;
}
