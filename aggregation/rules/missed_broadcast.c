#include "aggregation/insights/replay.h"
#include "aggregation/insights/spark_conf.h"

enum { MAX_SIZE, RATIO };

struct join_side {
    const struct plan_node *exchange; /* NULL where the side is not read straight from one. */
    const struct plan_node *sort;
    int64_t bytes;
};

static struct join_side side_of(struct hearing *hearing, const struct plan_node *join, int nth)
{
    struct join_side side = {.bytes = -1};
    const struct plan_node *node = node_input(join, nth);
    while (node && (node->type->role == ROLE_SORT || node->type->role == ROLE_SHUFFLE_READER)) {
        side.sort = node->type->role == ROLE_SORT ? node : side.sort;
        node = node_input(node, 0);
    }
    /* A shuffle that the user asked for would stay. */
    if (node && node->type->role == ROLE_SHUFFLE && !strstr(node->source->detail, "REPARTITION")) {
        side.exchange = node;
        side.bytes = node_total(hearing_totals(hearing), node, DATA_SIZE);
    }
    return side;
}

/* The side whose unmatched rows are kept cannot be the broadcast one. */
static bool can_broadcast(const struct plan_node *join, bool left)
{
    const char *detail = join->source->detail;
    if (strstr(detail, ", Inner") || strstr(detail, ", Cross"))
        return true;
    return left ? strstr(detail, ", RightOuter") != NULL
                : strstr(detail, ", Left") || strstr(detail, ", ExistenceJoin");
}

/* The part of a stage that goes on the join's shuffling and sorting. */
static double shuffling_share(const struct stage_view *view, const struct join_side *large,
                              const struct plan_node *join)
{
    double share = 0;
    for (const struct share *row = view->shares; row < view->shares + view->share_count; row++) {
        double part = ratio_of(row->exclusive_ms, view->stage->succeeded->executor_run_time_ms);
        const struct plan_node *node = row->step ? row->step->node : NULL;
        /* A hash join and the tasks' set-up still take a part of theirs. */
        if (node ? node == join : row->method == METHOD__ESTIMATE)
            share += part / 2;
        else if (node && (node->key == large->exchange->key || node == large->sort))
            share += part;
    }
    return share;
}

/* The writing stage cannot be viewed while the join's is, so go by its shuffle timer alone. */
static int64_t saving_in_writer(struct hearing *hearing, const struct plan_node *exchange)
{
    for (size_t i = 0; i < exchange->source->n_metrics; i++) {
        const struct metric_total *total =
            metric_total_of(hearing_totals(hearing), exchange->source->metrics[i]->accumulator_id);
        if (exchange->metrics[i].meaning != DATA_SIZE || !total || total->stage < 0)
            continue;
        const StageState *writer = stage_find(hearing->app, total->stage);
        int64_t write_ms = writer->succeeded->shuffle_write_time_ns / NS_PER_MS;
        return saving_of_share(hearing->app, writer,
                               ratio_of(write_ms, stage_run_ms(hearing->app, writer)));
    }
    return 0;
}

static void judge_join(struct hearing *hearing, const struct stage_view *view,
                       const struct step *step)
{
    const struct plan_node *join = step->node;
    struct join_side left = side_of(hearing, join, 0);
    struct join_side right = side_of(hearing, join, 1);
    bool left_is_small = left.bytes < right.bytes;
    const struct join_side *small = left_is_small ? &left : &right;
    const struct join_side *large = left_is_small ? &right : &left;
    if (small->bytes <= 0 || (double)small->bytes > hearing->limit[MAX_SIZE] ||
        ratio_of(large->bytes, small->bytes) < hearing->limit[RATIO] ||
        !can_broadcast(join, left_is_small) || partitioning_is_relied_on(step))
        return;

    int64_t saving_ms =
        saving_of_share(hearing->app, view->stage, shuffling_share(view, large, join)) +
        saving_in_writer(hearing, large->exchange);
    Finding *finding = raise_finding(hearing, view->stage, join, saving_ms);
    const char *keys = exchange_keys(hearing->pool, large->exchange);
    const char *name = left_is_small ? "left" : "right";
    set_title(hearing, finding, "%s shuffled %s to meet a %s side of only %s",
              place_name(hearing, view->stage, join), human_bytes(large->bytes).text, name,
              human_bytes(small->bytes).text);
    cite_text(hearing->pool, finding, "keys", keys);
    cite_text(hearing->pool, finding, "small_side", name);
    cite_count(hearing->pool, finding, "small_side_bytes", small->bytes);
    cite_count(hearing->pool, finding, "large_side_bytes", large->bytes);
    advise(hearing, finding, "Wrap the %s side in broadcast(), or give it a BROADCAST hint.", name);
    double threshold =
        conf_value(hearing, "spark.sql.autoBroadcastJoinThreshold", AS_BYTES, 10 * MIB);
    if (threshold < 0)
        advise(
            hearing, finding,
            "Automatic broadcasts are off: spark.sql.autoBroadcastJoinThreshold=%s turns them on.",
            spark_size(larger(10 * MIB, small->bytes * 3 / 2)).text);
    else if (threshold < (double)small->bytes)
        advise(hearing, finding, "Or set spark.sql.autoBroadcastJoinThreshold=%s.",
               spark_size(small->bytes * 3 / 2).text);
}

static void judge(struct hearing *hearing, const struct stage_view *view)
{
    for (const struct step *step = view_find(view, ROLE_JOIN); step; step = step->next_in_role)
        if (step->node->type->traits & SHUFFLES_BOTH)
            judge_join(hearing, view, step);
}

const struct rule missed_broadcast_rule = {
    .kind = "missed_broadcast",
    .meaning = "A large input is shuffled to join a small one that could be broadcast",
    .per_operator = true,
    .min_saving = "2s",
    .min_share = "5%",
    .thresholds =
        {
            [MAX_SIZE] = {"max_size", AS_BYTES, "32m",
                          "The most that the small side holds, uncompressed"},
            [RATIO] = {"ratio", AS_NUMBER, "20", "The large side's size over the small side's"},
        },
    .symptoms = "data_skew slow_task spill low_parallelism",
    .judge_stage = judge,
};
