/* What an estimate means for a result: its figures, and what the reader must be told. */
#ifndef JM_ATTRIBUTE_FINDINGS_H
#define JM_ATTRIBUTE_FINDINGS_H

#include "result/result.h"
#include "sensor/judge.h"

/* What the source of the polls knows to be wrong with a channel, and the fit cannot see. */
struct jm_diagnosis {
    uint32_t flags;
    double error; /* relative, to be added to the ± */
    bool unusable;
};

struct jm_quantity jm_with_diagnosis(struct jm_quantity energy,
                                     const struct jm_diagnosis *diagnosis);

/* Sets a channel's energy, method and period, and warns where the model was contradicted. */
int jm_result_take_estimate(struct jm_result *result, size_t channel, const struct jm_model *model,
                            const struct jm_estimate *estimate);

/* Sets a region's energies. Its times must be set, and its parent's energies too. */
void jm_result_take_energies(struct jm_result *result, size_t channel, size_t region,
                             const struct jm_energies *energies);

/* Says why a channel's energy is missing or incomplete. `cause` may be "". */
int jm_result_explain(struct jm_result *result, size_t channel, const char *what, const char *cause,
                      const char *remedy);

/* Tells of the readings that were not believed, of the readout that a channel's figures rest on. */
int jm_result_take_judgement(struct jm_result *result, size_t channel,
                             const struct jm_judgement *judgement, struct jm_range range,
                             bool is_counter, struct jm_diagnosis *diagnosis);

/* Says what to do about the figures that are below resolution. Call it on a finished result. */
int jm_result_advise(struct jm_result *result);

#endif
