#include "aggregation/attribution/placement.h"

#include <stdlib.h>

struct mark {
    const struct plan_node *node;
    bool ran;       /* For an exchange: its read side did. */
    bool wrote;     /* Its write side ran. */
    bool was_read;  /* Read metrics moved; but every reuse of an exchange has the same ones. */
    bool has_reads; /* It has read metrics at all, which Spark 2 lacks. */
    bool group_ran; /* On a group's first node. */
    bool has_block; /* Likewise: the group has a codegen block, whose timer shows if it ran. */
};

/* Only the nodes near the stage's metrics are marked, so a stage's cost is not the whole plan's. */
struct placing {
    struct pool *pool;
    const struct plan *plan;
    const StageState *stage;
    struct mark *marks; /* In the plan's order, once they are all there. */
    size_t count;
    int64_t *groups; /* Those whose nodes all have a mark. */
    size_t group_count;
};

/* A plan's nodes are one array, so their addresses tell their order without a look at them. */
static int in_plan_order(const void *a, const void *b)
{
    return order_of(((const struct mark *)a)->node - ((const struct mark *)b)->node, 0);
}

/* The node must be in the group of one that has a mark. */
static struct mark *mark_of(const struct placing *placing, const struct plan_node *node)
{
    size_t at;
    FIND_PLACE(at, placing->count, placing->marks[at].node < node);
    return at < placing->count && placing->marks[at].node == node ? &placing->marks[at] : NULL;
}

static struct mark *group_mark(const struct placing *placing, const struct plan_node *node)
{
    return mark_of(placing, &placing->plan->nodes[node->group]);
}

static void consider(struct placing *placing, const struct plan_node *node)
{
    APPEND(placing->pool, placing->marks, placing->count, (struct mark){.node = node});
}

static void consider_group(struct placing *placing, int group)
{
    if (!ids_add(placing->pool, &placing->groups, &placing->group_count, group))
        return;
    for (const struct plan_node *node = &placing->plan->nodes[group]; node;
         node = node->next_in_group)
        consider(placing, node);
}

static void consider_metric(struct placing *placing, int64_t id)
{
    int index = index_map_get(&placing->plan->node_by_accumulator, (uint64_t)id);
    if (index < 0)
        return;
    const struct plan_node *node = &placing->plan->nodes[index];
    size_t metric = 0;
    while (node->source->metrics[metric]->accumulator_id != id)
        metric++;
    if (node->metrics[metric].side == SIDE__READ) {
        for (; node; node = node->next_reader)
            consider_group(placing, node->group);
    } else if (!cuts_stages(node)) {
        consider_group(placing, node->group);
    } else {
        consider(placing, node);
        if (node->first_child)
            consider_group(placing, node->first_child->group);
    }
}

static void gather_marks(struct placing *placing)
{
    for (size_t i = 0; i < placing->stage->n_accumulators; i++)
        consider_metric(placing, placing->stage->accumulators[i]->id);
    qsort(placing->marks, placing->count, sizeof *placing->marks, in_plan_order);
    size_t distinct = 0;
    for (size_t i = 0; i < placing->count; i++)
        if (distinct == 0 || placing->marks[distinct - 1].node != placing->marks[i].node)
            placing->marks[distinct++] = placing->marks[i];
    placing->count = distinct;
}

static void mark_by_metrics(const struct placing *placing, struct mark *mark)
{
    const struct plan_node *node = mark->node;
    for (size_t i = 0; i < node->source->n_metrics; i++) {
        int64_t id = node->source->metrics[i]->accumulator_id;
        Side side = node->metrics[i].side;
        mark->has_reads |= side == SIDE__READ;
        if (!stage_accumulator(placing->stage, id))
            continue;
        if (side == SIDE__READ)
            mark->was_read = true;
        else if (index_map_get(&placing->plan->node_by_accumulator, (uint64_t)id) != node->index)
            continue;
        else if (side == SIDE__WRITE && (cuts_stages(node) || node->type->role == ROLE_LIMIT))
            mark->wrote = true;
        else
            mark->ran |= !cuts_stages(node);
    }
}

/* The UI draws some subqueries inside a block, but they run elsewhere. */
static struct mark *block_mark(const struct placing *placing, const struct plan_node *node)
{
    bool fused = node->block && node->block->group == node->group && !cuts_stages(node);
    return fused ? mark_of(placing, node->block) : NULL;
}

/* A node without metrics follows its codegen block. */
static void spread_over_blocks(const struct placing *placing)
{
    for (struct mark *mark = placing->marks; mark < placing->marks + placing->count; mark++) {
        struct mark *block = block_mark(placing, mark->node);
        if (block) {
            block->ran |= mark->ran;
            group_mark(placing, mark->node)->has_block = true;
        }
    }
    for (struct mark *mark = placing->marks; mark < placing->marks + placing->count; mark++) {
        const struct mark *block = block_mark(placing, mark->node);
        mark->ran |= block && block->ran;
    }
}

/* Rows that a node gives in a stage are taken by its consumer in the same stage. */
static void spread_to_consumers(const struct placing *placing)
{
    for (size_t i = placing->count; i-- > 0;) {
        const struct mark *mark = &placing->marks[i];
        const struct plan_node *node = mark->node;
        if (mark->wrote && node->first_child)
            group_mark(placing, node->first_child)->group_ran = true;
        if (!mark->ran)
            continue;
        group_mark(placing, node)->group_ran = true;
        /* The plan under a cache, or under a scan of an RDD, can run in a stage of its own. */
        const struct plan_node *consumer = node->parent;
        if (!consumer || cuts_stages(consumer) || consumer->type->role == ROLE_CACHE ||
            consumer->type->role == ROLE_SCAN)
            continue;
        struct mark *above = mark_of(placing, consumer);
        above->ran |= !above->wrote;
    }
}

static void mark_reads(const struct placing *placing)
{
    bool any = false;
    struct mark *first_read = NULL;
    for (struct mark *mark = placing->marks; mark < placing->marks + placing->count; mark++) {
        if (!ids_find(placing->groups, placing->group_count, mark->node->group, NULL))
            continue;
        const struct mark *group = group_mark(placing, mark->node);
        bool unmetered = mark->node->type->role == ROLE_SHUFFLE && !mark->has_reads &&
                         shuffle_read_bytes(placing->stage->succeeded) > 0;
        /* A reader that shows no sign of itself, such as a broadcast's, has no block. */
        if (mark->was_read &&
            (!first_read || group_mark(placing, first_read->node)->has_block > group->has_block))
            first_read = mark;
        if ((mark->was_read || unmetered) && group->group_ran)
            any = mark->ran = true;
    }
    if (!any && first_read)
        first_read->ran = true;
}

/* Failed and running tasks report no SQL metrics, so go by the names of the stage's RDD scopes. */
static void mark_by_scopes(struct placing *placing)
{
    const struct plan *plan = placing->plan;
    const StageState *stage = placing->stage;
    uint64_t *matched = pool_alloc(placing->pool, (size_t)plan->count, sizeof *matched);
    for (const struct plan_node *node = plan->nodes; node < plan->nodes + plan->count; node++)
        for (size_t i = 0; i < stage->n_scopes && i < 64 && node->id >= 0; i++)
            if (!cuts_stages(node) && same_text(stage->scopes[i], node->source->name))
                matched[node->group] |= UINT64_C(1) << i;
    int best = -1;
    int most = 0;
    for (int group = 0; group < plan->count; group++) {
        int matches = __builtin_popcountll(matched[group]);
        if (matches >= most)
            best = matches > most ? group : -1; /* A tie names nobody. */
        most = matches > most ? matches : most;
    }
    if (best >= 0)
        consider_group(placing, best);
    for (size_t i = 0; i < placing->count; i++)
        placing->marks[i].ran = true;
}

size_t place_stage(struct pool *pool, const struct plan *plan, const StageState *stage,
                   struct placed **placed)
{
    struct placing placing = {.pool = pool, .plan = plan, .stage = stage};
    NEW_ARRAY(pool, placing.marks, 0);
    if (stage->tasks_succeeded > 0) {
        gather_marks(&placing);
        for (size_t i = 0; i < placing.count; i++)
            mark_by_metrics(&placing, &placing.marks[i]);
        spread_over_blocks(&placing);
        spread_to_consumers(&placing);
        mark_reads(&placing);
        spread_to_consumers(&placing);
    } else if (stage->n_scopes > 0) {
        mark_by_scopes(&placing);
    }
    size_t count = 0;
    NEW_ARRAY(pool, *placed, placing.count);
    for (const struct mark *mark = placing.marks; mark < placing.marks + placing.count; mark++) {
        Side side = mark->wrote ? SIDE__WRITE : SIDE__READ;
        if (mark->ran || mark->wrote)
            (*placed)[count++] = (struct placed){
                mark->node, mark->node->type->role == ROLE_SHUFFLE ? side : SIDE__SIDE_UNSPECIFIED};
    }
    return count;
}
