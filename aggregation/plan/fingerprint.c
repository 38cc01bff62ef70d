#include "aggregation/plan/fingerprint.h"

#include <ctype.h>
#include <inttypes.h>

#include "aggregation/base/numbers.h"
#include "aggregation/base/sets.h"
#include "aggregation/base/text.h"
#include "aggregation/plan/expressions.h"

/* Spark prints literals without quotes, so only words that are known to be none are kept. */
static const char *const keywords[] = {
    "<",         "<=",         ">",         ">=",       "OR",       "NOT", "DESC",
    "LeftOuter", "RightOuter", "FullOuter", "LeftSemi", "LeftAnti", NULL,
};

/* Spark adds these or not, by the sizes of tables and the kinds of join. */
static const char *const optimizer_words[] = {"isnotnull", "cast", "subquery", NULL};
static const char *const early_filters[] = {"might_contain(", "dynamicpruningexpression(", NULL};

struct words {
    struct pool *pool;
    uint64_t *hashes;
    size_t count;
};

static bool is_among(const char *word, const char *const *list)
{
    while (*list && !same_text(word, *list))
        list++;
    return *list != NULL;
}

/* Such as lambda x_12, or _common_expr_3. */
static void drop_counter(char *word)
{
    char *last = strrchr(word, '_');
    if (last && !last[1 + strspn(last + 1, "0123456789")])
        *last = '\0';
}

/* Keeps columns, which a # follows, and functions, which a bracket follows. Spoils the text. */
static void add_words(struct words *words, char *text)
{
    while (*text) {
        for (const char *const *filter = early_filters; *filter; filter++)
            if (starts_with(text, *filter))
                text += closing_bracket(strchr(text, '(')) - text;
        char *word = text;
        text += strcspn(text, " ,()[]#");
        bool is_name = *text == '(' || (*text == '#' && isdigit((unsigned char)text[1]));
        if (*text)
            *text++ = '\0';
        /* As in "functions=[sum(", or "scalar-subquery#4". */
        for (char *mark = NULL; is_name && (mark = strpbrk(word, "=-"));)
            word = mark + 1;
        if (is_name ? !*word || isdigit((unsigned char)*word) || is_among(word, optimizer_words)
                    : !is_among(word, keywords))
            continue;
        /* Where it needs no shuffle, Spark may do an aggregate's two halves in one. */
        word += starts_with(word, "partial_") ? strlen("partial_") : 0;
        drop_counter(word);
        APPEND(words->pool, words->hashes, words->count, hash_text(0, word));
    }
}

/* A scan's name may hold a dated table, or a JDBC query with quoted literals. */
static uint64_t hash_name(struct pool *pool, const char *name)
{
    char *kept = text_without_digits(pool, name);
    char *end = kept;
    bool quoted = false;
    for (const char *at = kept; *at; at++) {
        quoted ^= *at == '\'';
        if (!quoted)
            *end++ = *at;
    }
    *end = '\0';
    return hash_text(0, kept);
}

static uint64_t signature_of(struct pool *scratch, const PlanNode *node, enum role role)
{
    uint64_t kind = role == ROLE_JOIN        ? hash_text(0, "join")
                    : role == ROLE_AGGREGATE ? hash_text(0, "aggregate")
                                             : hash_name(scratch, node->name);
    if (role == ROLE_WRITE)
        return kind;
    char *text = pool_text(scratch, node->detail);
    /* A scan's attributes are cut to a length, so its literals decide what else shows. */
    char *attributes = role == ROLE_SCAN ? strstr(text, ": ") : NULL;
    if (attributes)
        *attributes = '\0';
    struct words words = {.pool = scratch};
    add_words(&words, text + strcspn(text, " (["));
    return role == ROLE_FILTER && words.count == 0 ? 0 : hash_set(kind, words.hashes, words.count);
}

uint64_t node_signature(struct pool *scratch, const PlanNode *node)
{
    return signature_of(scratch, node, node_type_of(node->name)->role);
}

static bool expresses_query(const PlanNode *node, enum role role)
{
    if (role == ROLE_SORT)
        return strstr(node->detail, "], true") != NULL; /* The whole result, not each partition. */
    if (role == ROLE_OTHER)
        return strchr(node->detail, '#') != NULL;
    return role == ROLE_UNION || role > ROLE_SHUFFLE;
}

uint64_t signature_in_query(struct pool *scratch, const PlanNode *node)
{
    enum role role = node_type_of(node->name)->role;
    return expresses_query(node, role) ? signature_of(scratch, node, role) : 0;
}

/* The top of a subquery that Spark adds to filter a join's input, or of several that it merged. */
static bool feeds_early_filter(const PlanNode *node)
{
    static const char *const bloom[] = {"[bloom_filter_agg(", "[named_struct(bloomFilter,", NULL};
    return text_mentions(node->detail, bloom) ||
           (strstr(node->name, "Subquery") && strstr(node->detail, " dynamicpruning#"));
}

uint64_t plan_fingerprint(struct pool *scratch, const Plan *plan)
{
    bool *left_out = pool_alloc(scratch, plan->n_nodes, sizeof *left_out);
    uint64_t *signatures = pool_alloc(scratch, plan->n_nodes, sizeof *signatures);
    size_t count = 0;
    for (size_t i = 0; i < plan->n_nodes; i++) {
        const PlanNode *node = plan->nodes[i];
        left_out[i] = (i > 0 && left_out[node->parent]) || feeds_early_filter(node);
        signatures[count] = left_out[i] ? 0 : signature_in_query(scratch, node);
        count += signatures[count] != 0;
    }
    return hash_set(0, signatures, count);
}

char *fingerprint_text(struct pool *pool, uint64_t fingerprint)
{
    return pool_format(pool, "%016" PRIx64, fingerprint);
}
