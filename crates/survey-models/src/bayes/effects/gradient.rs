//! The fused operation's gradient.

use wherenext_model::{Gradients, Inputs};
use wherenext_numerics::slice::sum;
use wherenext_numerics::{map_over, sums_over};

use super::{Effects, input, widening};

impl Effects {
    /// Adds `seed` times the gradient of the log density that was last computed.
    #[inline(always)]
    pub(super) fn add_gradients(
        &mut self,
        inputs: Inputs<'_>,
        seed: f64,
        gradients: &mut Gradients<'_>,
    ) {
        let Self {
            guide,
            surveys,
            means,
            sds,
            rates,
            bends,
            derivatives,
            prior_gradient,
            scratch: [first_terms, second_terms],
            prior_sums,
            ..
        } = self;
        let Some((first, others)) = surveys.split_first_mut() else {
            return;
        };
        let spread = inputs.get(input::SPREAD)[0];
        let count = means.len() as f64;
        map_over(
            [&first.likelihood.derivatives, prior_gradient],
            [derivatives],
            |[of_survey, of_prior], _| [of_survey + of_prior],
        );
        for (number, (work, (precisions, _))) in
            (1..).zip(others.iter_mut().zip(&guide.surveys[1..]))
        {
            let spread = inputs.get(input::change(number) + 1)[0];
            map_over(
                [
                    &work.likelihood.derivatives,
                    &work.changes,
                    &work.widths,
                    precisions,
                ],
                [&mut work.change_gradient, derivatives, first_terms],
                #[inline(always)]
                |[of_survey, change, width, precision], [_, derivative, _]| {
                    let in_change = spread * of_survey - change;
                    [
                        in_change,
                        derivative + of_survey - in_change * spread * width * width * precision,
                        in_change * width,
                    ]
                },
            );
            gradients.add_scaled(input::change(number) + 2, seed, first_terms);
        }

        // From here on `derivatives` is the gradient in each area's weighted value, and `second_terms` that in its precision.
        if gradients.wanted(input::FREE) {
            map_over(
                [derivatives, rates, bends],
                [first_terms],
                |[derivative, rate, bend], _| [derivative.mul_add(rate, bend)],
            );
            gradients.add_scaled(input::FREE, seed, first_terms);
        }
        let mut tail_gradient = [prior_sums.1, 0.0];
        if guide.curvatures.is_some() {
            let widening = widening(inputs);
            map_over(
                [derivatives, &first.truths, means, &guide.surveyed],
                [first_terms],
                #[inline(always)]
                |[derivative, truth, mean, surveyed], _| {
                    [derivative.mul_add(truth - mean, 1.0) / widening(surveyed)]
                },
            );
            let [all, of_errors] = sums_over([first_terms, &guide.surveyed], |[term, surveyed]| {
                [term, term * surveyed]
            });
            tail_gradient[0] -= (all - of_errors) / inputs.get(input::AREA_FREEDOM)[0].powi(2);
            tail_gradient[1] -= of_errors / inputs.get(input::ERROR_FREEDOM)[0].powi(2);
        }
        let own = spread.powi(-2);
        let regression = inputs.get(input::REGRESSION);
        map_over(
            [sds, means, &first.truths, prior_gradient],
            [derivatives, second_terms, first_terms],
            #[inline(always)]
            |[sd, mean, truth, of_prior], [derivative, ..]| {
                let in_weighted = derivative * sd * sd;
                [
                    in_weighted,
                    -0.5 * in_weighted.mul_add(mean + truth, sd * sd),
                    own * in_weighted - of_prior,
                ]
            },
        );
        gradients.add_scaled(input::REGRESSION, seed, first_terms);
        let [in_own] = sums_over(
            [second_terms, derivatives, regression],
            |[in_precision, in_weighted, centre]| [in_weighted.mul_add(centre, in_precision)],
        );
        gradients.add(
            input::SPREAD,
            seed * (prior_sums.0 - count - 2.0 * own * in_own) / spread,
        );

        let in_precisions = &*second_terms;
        let [shift_terms, spread_terms] = [first_terms, rates];
        for (number, (work, (precisions, weighted_values))) in
            (1..).zip(others.iter().zip(&guide.surveys[1..]))
        {
            let [shift, spread] =
                [0, 1].map(|offset| inputs.get(input::change(number) + offset)[0]);
            let free = inputs.get(input::change(number) + 2);
            let given = [
                precisions,
                weighted_values,
                &work.widths,
                &first.truths,
                free,
                &work.changes,
                &work.change_gradient,
                &work.likelihood.derivatives,
                derivatives,
                in_precisions,
            ];
            map_over(
                given,
                [shift_terms, spread_terms],
                #[inline(always)]
                |[
                    precision,
                    weighted_value,
                    width,
                    truth,
                    free,
                    change,
                    in_change,
                    of_survey,
                    in_weighted,
                    in_precision,
                ],
                 _| {
                    let through = width * width * precision;
                    let drawn = width * width * (weighted_value - shift * precision);
                    let in_drawn = in_change * spread + in_weighted;
                    let in_through = in_precision - in_change * spread * truth;
                    let in_log_share = in_drawn * drawn
                        + in_through * through
                        + 0.5 * (in_change * free * width + 1.0);
                    [
                        of_survey - in_drawn * through,
                        of_survey * change + in_change * (drawn - through * truth)
                            - 2.0 * spread * through * in_log_share,
                    ]
                },
            );
            gradients.add(input::change(number), seed * sum(shift_terms));
            gradients.add(input::change(number) + 1, seed * sum(spread_terms));
        }
        for (number, work) in surveys.iter().enumerate() {
            let [design @ .., in_tails] = work.likelihood.scalar_gradient;
            (input::design(number)..)
                .zip(design)
                .for_each(|(input, derivative)| gradients.add(input, seed * derivative));
            tail_gradient[1] += in_tails;
        }
        gradients.add(input::AREA_FREEDOM, seed * tail_gradient[0]);
        gradients.add(input::ERROR_FREEDOM, seed * tail_gradient[1]);
    }
}
