/* Turns Spark's JSON events into those of events.proto, as the listener would have sent them. */
#ifndef SIDECAR_EVENTLOG_EVENTS_TRANSLATOR_H
#define SIDECAR_EVENTLOG_EVENTS_TRANSLATOR_H

#include <setjmp.h>

#include "aggregation/arena.h"
#include "sidecar/eventlog/events/dom.h"
#include "sidecar/eventlog/events/redactor.h"
#include "stagelight/v1/events.pb-c.h"

/* Which application attempt a log is of. */
struct identity {
    char app_id[200 + 1];
    char attempt[64 + 1];
    enum { IDENTITY_UNKNOWN, IDENTITY_FROM_SETTINGS, IDENTITY_FROM_START } source;
};

/* What one log has told so far. It starts as all zeros but for the first three, which it borrows.
 */
struct translator {
    struct arena *arena; /* Where events are made. */
    struct redactor *redactor;
    struct dom_parser *scope_parser;
    struct identity identity;
    char spark_version[64];
    bool queries_have_settings;
    jmp_buf give_up;
};

enum translation { TRANSLATED, NOT_NEEDED, FIELD_LACKING, TRANSLATION_NO_MEMORY };

static inline struct text event_type_of(struct dom json)
{
    return dom_text(dom_get(json, "Event"));
}

enum translation translate(struct translator *translator, struct text type, struct dom json,
                           Event **event);

/* A task's start or its success, which a translator that has only an arena can translate. */
bool is_plain_task(struct text type, struct dom json);

#endif
