/* The estimator's linear algebra, and its accounts, against plain dense arithmetic. */
#include "check.h"

#include "base/number.h"
#include "estimate/candidates.h"
#include "estimate/charge.h"
#include "estimate/effects.h"
#include "estimate/mesh_build.h"
#include "sim/sensor.h"

#include <string.h>

enum { MOST = 96 };

typedef double square[MOST][MOST];

/* Gauss and Jordan. The matrices here are positive definite, so no pivot is 0. */
static double invert(size_t size, square matrix, square inverse)
{
    static square work;
    double log_determinant = 0;
    memcpy(work, matrix, sizeof work);
    for (size_t i = 0; i < size * size; i++)
        inverse[i / size][i % size] = i / size == i % size;
    for (size_t p = 0; p < size; p++) {
        double pivot = work[p][p];
        log_determinant += log(pivot);
        for (size_t j = 0; j < size; j++) {
            work[p][j] /= pivot;
            inverse[p][j] /= pivot;
        }
        for (size_t i = 0; i < size; i++) {
            double factor = i == p ? 0 : work[i][p];
            for (size_t j = 0; j < size; j++) {
                work[i][j] -= factor * work[p][j];
                inverse[i][j] -= factor * inverse[p][j];
            }
        }
    }
    return log_determinant;
}

/* The identity, plus outer products of ragged lengths, in both forms. */
static void make_band(struct jm_matrix *band, square dense, size_t size, uint64_t *random)
{
    uint32_t first[MOST];
    for (uint32_t k = 0; k < size; k++)
        first[k] = (uint32_t)jm_max(0, k - floor(12 * pow(sim_uniform(random), 3)));
    assert_ok(jm_matrix_lay_out(band, size, first));
    memset(dense, 0, sizeof(square));
    for (size_t k = 0; k < size; k++) {
        double values[MOST];
        for (size_t i = first[k]; i <= k; i++)
            values[i] = sim_normal(random);
        jm_matrix_add_outer(band, &values[first[k]], first[k], k + 1 - first[k], 3);
        jm_matrix_row(band, k)[k] += 1;
        dense[k][k] += 1;
        for (size_t i = first[k]; i <= k; i++) {
            for (size_t j = first[k]; j <= k; j++)
                dense[i][j] += 3 * values[i] * values[j];
        }
    }
}

TEST(a_band_is_factored_solved_and_inverted_as_a_dense_matrix_is)
{
    static square dense, inverse;
    for (uint64_t size = 1, random = 1; size <= MOST; size += 19) {
        struct jm_matrix band = {0}, band_of_inverse = {0};
        struct jm_panel panel[MOST];
        double given[MOST], solved[MOST];
        make_band(&band, dense, size, &random);
        size_t first = band.first.at[size - 1];
        double quadratic = 0;
        for (size_t i = 0; i < size; i++) {
            solved[i] = given[i] = sim_normal(&random);
            for (int lane = 0; lane < JM_PANEL; lane++)
                panel[i].of[lane] = lane * given[i];
        }
        for (size_t i = 0; i < size * size; i++)
            quadratic += i / size >= first && i % size >= first
                             ? given[i / size] * dense[i / size][i % size] * given[i % size]
                             : 0;
        assert_near(jm_matrix_quadratic(&band, &given[first], first, size - first), quadratic,
                    1e-9);
        assert_near(jm_matrix_factor(&band, NULL), invert(size, dense, inverse), 1e-9);
        jm_solve_lower(&band, solved);
        jm_solve_upper(&band, solved);
        jm_solve_lower_panel(&band, panel);
        jm_solve_upper_panel(&band, panel);
        assert_ok(jm_matrix_invert_band(&band, &band_of_inverse));
        for (size_t i = 0; i < size; i++) {
            assert_near(solved[i], jm_dot(inverse[i], given, size), 1e-10);
            assert_near(panel[i].of[JM_PANEL - 1], (JM_PANEL - 1) * solved[i], 1e-9);
            for (size_t j = band.first.at[i]; j <= i; j++)
                assert_near(jm_matrix_row(&band_of_inverse, i)[j], inverse[i][j], 1e-10);
        }
        jm_matrix_free(&band);
        jm_matrix_free(&band_of_inverse);
    }
}

TEST(a_dense_matrix_is_factored_in_panels_as_it_is_row_by_row)
{
    static square dense;
    struct jm_matrix band = {0}, whole = {0};
    struct jm_panel scratch[MOST];
    uint64_t random = 2;
    make_band(&band, dense, 75, &random);
    assert_ok(jm_matrix_lay_out(&whole, 75, NULL));
    for (size_t k = 0; k < whole.size; k++)
        memcpy(jm_matrix_row(&whole, k), dense[k], (k + 1) * sizeof(double));
    assert_near(jm_matrix_factor(&whole, scratch), jm_matrix_factor(&band, NULL), 1e-9);
    for (size_t k = 0; k < whole.size; k++) {
        for (size_t j = 0; j <= k; j++)
            assert_near(jm_matrix_row(&whole, k)[j],
                        j < band.first.at[k] ? 0 : jm_matrix_row(&band, k)[j], 1e-10);
    }
    jm_matrix_free(&band);
    jm_matrix_free(&whole);
}

TEST(a_singular_matrix_still_gives_numbers)
{
    struct jm_matrix matrix = {0};
    double vector[] = {1, 1, 1};
    assert_ok(jm_matrix_lay_out(&matrix, 3, NULL));
    jm_matrix_add_outer(&matrix, vector, 0, 3, 1e9);
    assert_true(isfinite(jm_matrix_factor(&matrix, NULL)));
    jm_solve_lower(&matrix, vector);
    jm_solve_upper(&matrix, vector);
    assert_within_percent(vector[0] + vector[1] + vector[2], 1e-9, 1);
    jm_matrix_free(&matrix);
}

/* Three seconds of two regions under a parent, and an H100's readings of them. */
struct small_fixture {
    struct sim_trace trace;
    struct sim_card card;
    struct jm_timeline timeline;
    struct jm_readings readings;
    struct jm_ledger ledger;
    struct jm_epoch epoch;
    struct jm_mesh mesh;
    struct jm_solver solver;
    struct jm_candidate candidate;
};

static struct small_fixture fixture;
static const double watts_of_path[] = {75, 0, 420, 180};

static void make_fixture(const char *card, enum jm_reading_kind kind)
{
    static const struct jm_fit_sink no_sink;
    struct sim_sensor sensor = {0};
    uint64_t random = 5;
    memset(&fixture, 0, sizeof fixture);
    fixture.card = *sim_card_find(card);
    fixture.card.board_lag = jm_tuning.board_lag;
    fixture.card.phase = 0.03;
    assert_ok(jm_timeline_init(&fixture.timeline, 0));
    for (uint32_t path = 1; path <= 3; path++)
        assert_ok(jm_timeline_add_path(&fixture.timeline, path > 1, 0));
    sim_trace_set(&fixture.trace, 0, 75);
    for (double now = 0.6; now < 2.4;) {
        double end = now + 0.005 + 0.06 * sim_uniform(&random);
        uint32_t path = 2 + (sim_uniform(&random) < 0.5);
        assert_ok(
            jm_timeline_add(&fixture.timeline, (struct jm_interval){now, end, 1, path, .lane = 0}));
        sim_trace_set(&fixture.trace, now, watts_of_path[path]);
        sim_trace_set(&fixture.trace, end, 75);
        now = end + (sim_uniform(&random) < 0.3 ? 0.02 : 0);
    }
    assert_ok(jm_timeline_advance(&fixture.timeline, 4));
    for (int poll = 0; poll < 30000; poll++) {
        sim_sensor_advance(&sensor, &fixture.card, &fixture.trace, poll * 1e-4);
        double value = kind == JM_ENERGY_COUNTER  ? sensor.joules
                       : kind == JM_INSTANT_POWER ? sensor.instant
                                                  : sensor.usual;
        /* The ripple keeps a steady reading from looking stale. */
        value += 1e-6 * (double)(sensor.update % 2);
        assert_ok(jm_plateaus_add(&fixture.readings.plateaus[0],
                                  &(struct jm_poll){poll * 1e-4, poll * 1e-4, value, false}));
    }
    fixture.readings.options = (struct jm_fit_options){
        {1, {jm_sensor_filter(jm_sensor_find(card), kind)}, 700, 0}, .epoch_updates = 1000};
    assert_ok(jm_ledger_init(&fixture.ledger));
    assert_ok(jm_ledger_extend(&fixture.ledger, 4));
    fixture.ledger.offset = 200;
    fixture.ledger.peak = fixture.ledger.scale = fixture.ledger.most_watts = 450;
    fixture.epoch = (struct jm_epoch){&fixture.ledger, &fixture.timeline, &fixture.readings.options,
                                      .sink = &no_sink};
    assert_int_equal(jm_epoch_gather(&fixture.epoch, &fixture.readings, 2.8, true), JM_LAST_EPOCH);
    assert_ok(jm_mesh_build(&fixture.mesh, &fixture.epoch));
    assert_ok(jm_mesh_track_accounts(&fixture.mesh));
    assert_ok(jm_solver_init(&fixture.solver, &fixture.mesh));

    struct jm_design *design = &fixture.solver.design;
    struct jm_candidate *candidate = &fixture.candidate;
    *candidate = (struct jm_candidate){fixture.ledger.hypotheses,
                                       .parameters = fixture.ledger.hypotheses[0].parameters};
    assert_non_null(JM_TAKE(&design->arena, candidate->mean, design->columns));
    assert_non_null(JM_TAKE(&design->arena, candidate->excess, design->groups + 1));
    assert_non_null(JM_TAKE(&design->arena, candidate->rising, design->updates));
    for (size_t group = 0; group <= design->groups; group++)
        candidate->excess[group] = 1;
    for (size_t c = 0; c < JM_CORRECTIONS; c++)
        candidate->parameters.sigmas[c] = 0.002;
    candidate->parameters.variances[JM_TIMING] = 1e-8;
    assert_ok(jm_solver_solve(&fixture.solver, candidate, false));
}

static void free_fixture(void)
{
    jm_solver_free(&fixture.solver);
    jm_mesh_free(&fixture.mesh);
    jm_ledger_free(&fixture.ledger);
    jm_timeline_free(&fixture.timeline);
    free(fixture.epoch.rows.at);
    free(fixture.readings.plateaus[0].at);
}

TEST(the_design_reads_true_power_as_the_simulated_sensors_do)
{
    static const struct {
        const char *card;
        enum jm_reading_kind kind;
    } cases[] = {{"h100", JM_ENERGY_COUNTER},
                 {"h100", JM_INSTANT_POWER},
                 {"h100", JM_USUAL_POWER},
                 {"a100", JM_INSTANT_POWER},
                 {"k80", JM_USUAL_POWER}};
    for (size_t i = 0; i < JM_COUNT_OF(cases); i++) {
        make_fixture(cases[i].card, cases[i].kind);
        const struct jm_design *design = &fixture.solver.design;
        double read[MOST] = {0};
        for (size_t e = 0; e < fixture.mesh.elements.count; e++) {
            uint32_t activity =
                fixture.mesh.members.at[fixture.mesh.elements.at[e].first_member].activity;
            jm_add_scaled(&read[design->effects[e].first], jm_effect_values(design, e),
                          watts_of_path[fixture.mesh.activities.at[activity].path] -
                              fixture.ledger.offset,
                          design->effects[e].count);
        }
        for (size_t k = 0; k < design->rows; k++)
            assert_near(read[k], design->observed[k], 1.5);
        free_fixture();
    }
}

/* Every column and effect is one unknown, with its rows, its prior, and what it adds to an energy.
 */
struct unknown {
    double rows[MOST], variance, joules;
};

static struct unknown *list_unknowns(uint32_t wanted_path, double *seconds)
{
    struct jm_design *design = &fixture.solver.design;
    struct unknown *unknowns = calloc(design->columns + design->effect_count, sizeof *unknowns);
    assert_non_null(unknowns);
    for (size_t k = 0; k < design->rows; k++) {
        for (size_t i = design->row[k].first_entry; i < design->row[k + 1].first_entry; i++)
            unknowns[design->entries.at[i].column].rows[k] = design->entries.at[i].value;
    }
    for (size_t c = 0; c < design->columns; c++)
        unknowns[c].variance = jm_column_variance(&fixture.ledger, &fixture.candidate.parameters,
                                                  fixture.candidate.excess, c);
    for (size_t j = 0; j < design->effect_count; j++) {
        jm_add_scaled(&unknowns[design->columns + j].rows[design->effects[j].first],
                      jm_effect_values(design, j), 1, design->effects[j].count);
        unknowns[design->columns + j].variance = design->effects[j].variance;
    }
    for (size_t e = 0; e < fixture.mesh.elements.count; e++) {
        const struct jm_element *element = &fixture.mesh.elements.at[e];
        uint32_t path =
            fixture.mesh.activities.at[fixture.mesh.members.at[element->first_member].activity]
                .path;
        struct jm_use uses[JM_MOST_USES];
        if (path != wanted_path && !(wanted_path == 1 && path > 1))
            continue;
        *seconds += element->seconds;
        for (size_t i = jm_design_uses(design, e, uses); i-- > 0;)
            unknowns[design->columns + uses[i].effect].joules += element->seconds * uses[i].watts;
        for (size_t c = 0; c < design->columns; c++) {
            double unit[MOST] = {0}, levels[MOST];
            unit[c] = 1;
            jm_design_levels(design, unit, levels);
            unknowns[c].joules += element->seconds * jm_design_element(design, e, unit, levels);
        }
    }
    return unknowns;
}

/* Conditions the joint normal distribution of an energy and the rows, with no structure used. */
static struct jm_quantity condition_densely(uint32_t path, double *evidence)
{
    static square covariance, inverse;
    const struct jm_design *design = &fixture.solver.design;
    double seconds = 0, variance = 0, with_rows[MOST] = {0};
    struct unknown *unknowns = list_unknowns(path, &seconds);
    memset(covariance, 0, sizeof covariance);
    for (const struct unknown *u = unknowns; u < unknowns + design->columns + design->effect_count;
         u++) {
        variance += u->variance * u->joules * u->joules;
        jm_add_scaled(with_rows, u->rows, u->variance * u->joules, design->rows);
        for (size_t k = 0; k < design->rows; k++)
            jm_add_scaled(covariance[k], u->rows, u->variance * u->rows[k], design->rows);
    }
    free(unknowns);
    for (size_t k = 0; k < design->rows; k++)
        covariance[k][k] += design->row[k].unknown;
    double joules = seconds * fixture.ledger.offset;
    *evidence =
        -(invert(design->rows, covariance, inverse) + jm_variances_penalty(&fixture.candidate)) / 2;
    for (size_t k = 0; k < design->rows; k++) {
        double weight = jm_dot(inverse[k], design->observed, design->rows);
        joules += with_rows[k] * weight;
        variance -= with_rows[k] * jm_dot(inverse[k], with_rows, design->rows);
        *evidence -= design->observed[k] * weight / 2;
    }
    return (struct jm_quantity){joules, sqrt(variance), 0};
}

/* Once every column is eliminated, the balances alone must hold the whole answer. */
TEST(accounts_and_evidence_match_a_dense_reference)
{
    for (int is_counter = 0; is_counter < 2; is_counter++) {
        struct jm_quantity expected[4];
        make_fixture("h100", is_counter ? JM_ENERGY_COUNTER : JM_INSTANT_POWER);
        assert_ok(jm_solver_solve(&fixture.solver, &fixture.candidate, false));
        assert_true(fixture.solver.design.columns <= MOST && fixture.mesh.levels.count <= MOST);
        for (uint32_t path = 1; path <= 3; path++) {
            double evidence;
            expected[path] = condition_densely(path, &evidence);
            assert_near(fixture.candidate.evidence, evidence, 1e-3);
        }
        struct jm_hypothesis *hypothesis = fixture.ledger.hypotheses;
        assert_ok(jm_solver_charge(&fixture.solver, &fixture.candidate, hypothesis, true));
        for (size_t c = fixture.ledger.columns.count; c-- > 0;)
            jm_ledger_eliminate(&fixture.ledger, c);
        for (uint32_t path = 1; path <= 3; path++) {
            struct jm_balance balance =
                hypothesis->balances.at[jm_account_of(path, JM_INCLUSIVE_ACCOUNT)];
            assert_within_percent(balance.joules, expected[path].value, 1e-3);
            assert_within_percent(sqrt(balance.variance), expected[path].uncertainty, 0.1);
        }
        free_fixture();
    }
}

/* Charging a candidate solves it again, which gives it a slightly different evidence. */
TEST(hypotheses_keep_the_weights_that_they_were_ranked_by)
{
    static struct jm_search search;
    make_fixture("h100", JM_ENERGY_COUNTER);
    search = (struct jm_search){.solver = fixture.solver, .ledger = &fixture.ledger, .count = 2};
    search.candidates[0] = search.candidates[1] = fixture.candidate;
    search.candidates[0].evidence += 1;
    search.candidates[1].evidence -= 2;
    assert_ok(jm_search_commit(&search));
    assert_near(fixture.ledger.hypotheses[0].log_weight, 0, 1e-9);
    assert_near(fixture.ledger.hypotheses[1].log_weight, -3, 1e-9);
    fixture.solver = search.solver;
    free_fixture();
}

RUN_TESTS(CASE(a_band_is_factored_solved_and_inverted_as_a_dense_matrix_is),
          CASE(a_dense_matrix_is_factored_in_panels_as_it_is_row_by_row),
          CASE(a_singular_matrix_still_gives_numbers),
          CASE(the_design_reads_true_power_as_the_simulated_sensors_do),
          CASE(accounts_and_evidence_match_a_dense_reference),
          CASE(hypotheses_keep_the_weights_that_they_were_ranked_by))
