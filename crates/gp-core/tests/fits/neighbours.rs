//! The nearest-neighbour solver against the exact one.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use wherenext_gp_core::*;
use wherenext_numerics::stream::stream;
use wherenext_traits::{Estimate, FieldEnsemble};

use crate::Outcome;
use crate::geometry::Network;
use crate::kernels::composites;
use crate::world::{Recipe, USUAL, rmse, root_mean_square, scattered};

/// The means' gap in the exact sds, and the sds' relative gap, each as a root mean square.
fn gaps(sparse: &Prediction, exact: &Prediction) -> [f64; 2] {
    let places = || 0..exact.means.len();
    let sd = |map: &Prediction, place: usize| map.latent_variances[place].sqrt();
    [
        root_mean_square(
            places().map(|place| (sparse.means[place] - exact.means[place]) / sd(exact, place)),
        ),
        root_mean_square(places().map(|place| sd(sparse, place) / sd(exact, place) - 1.0)),
    ]
}

fn all_covariances(field: &GpField) -> Vec<f64> {
    let all: Vec<usize> = (0..field.places()).collect();
    let mut matrix = vec![0.0; all.len() * all.len()];
    field.covariances(0, &all, &all, &mut matrix);
    matrix
}

#[test]
fn with_every_point_as_a_neighbour_it_is_exact() -> Outcome {
    let network = Network::simulate(9, 4, 0)?;
    let places = Places::new(&network.sites[6..12])
        .times(&[1.5; 6])
        .covariate("day", &[1.5; 6]);
    for kernel in composites() {
        let gp = MarginalGp::new(kernel.clone(), &network.sites, &network.values)?
            .times(&network.days)?;
        let gp = gp
            .trend(Term::level())?
            .trend(Term::covariate("day", &network.days))?;
        let gp = gp.nugget_groups(
            &["odd", "even"],
            &(0..36).map(|reading| reading % 2).collect::<Vec<_>>(),
        )?;
        let sparse = gp.clone().solver(Solver::Neighbours(50))?;

        // The climbs agree only if the gradients do.
        let medians = gp.typical_parameters();
        let log_sds = Parameters {
            nuggets: vec![0.5; 2],
            ..Parameters::with_shape(0.5, &vec![0.5; medians.shape.len()], 0.0)
        };
        let estimator = Estimator::PosteriorMode { medians, log_sds };
        let (exact, peak) = (gp.fit_by(&estimator)?, sparse.fit_by(&estimator)?);
        assert_relative_eq!(
            peak.parameters().shape[..],
            exact.parameters().shape[..],
            epsilon = 2e-3,
            max_relative = 2e-3
        );

        let sparse = sparse.given(exact.parameters())?;
        assert_abs_diff_eq!(
            sparse.log_likelihood(),
            exact.log_likelihood(),
            epsilon = 1e-7
        );
        let [of_means, of_sds] = gaps(&sparse.predict(&places)?, &exact.predict(&places)?);
        assert!(
            of_means < 1e-3 && of_sds < 1e-3,
            "{kernel}: {of_means} {of_sds}"
        );
        assert_abs_diff_eq!(
            all_covariances(&sparse.field(&places)?)[..],
            all_covariances(&exact.field(&places)?)[..],
            epsilon = 1e-4
        );

        let [ours, theirs] = [&sparse, &exact].map(|fit| fit.leave_groups_out(&network.stations));
        let [ours, theirs] =
            [ours?, theirs?].map(|held_out| [held_out.errors, held_out.sds].concat());
        assert_abs_diff_eq!(ours[..], theirs[..], epsilon = 1e-6);
    }
    Ok(())
}

#[test]
fn thirty_neighbours_come_close_on_two_thousand_readings_however_noisy() -> Outcome {
    let cases = [
        (Kernel::Matern12, 0.2, 0.02),
        (Kernel::Matern32, 0.05, 0.3),
        (Kernel::Matern52, 0.2, 0.3),
        (Kernel::Matern32, 0.2, 2.0),
    ];
    for (kernel, lengthscale, noise) in cases {
        let world = Recipe {
            kernel,
            lengthscale,
            noise,
            sites: 2000,
            places: 400,
        }
        .world(0);
        let (gp, parameters) = (
            world.with_kernel(kernel),
            Parameters::new(1.0, lengthscale, noise),
        );
        let (exact, sparse) = (
            gp.given(&parameters)?,
            gp.solver(Solver::Neighbours(30))?.given(&parameters)?,
        );
        let [of_means, of_sds] = gaps(
            &sparse.predict(&world.places())?,
            &exact.predict(&world.places())?,
        );
        assert!(
            of_means < 0.1 && of_sds < 0.05,
            "{kernel}: {of_means} {of_sds}"
        );

        // Halves are left out by conditioning afresh, and single readings in closed form.
        let halves: Vec<bool> = (0..2000).map(|site| site < 1100).collect();
        for (ours, theirs) in [
            (sparse.leave_one_out()?, exact.leave_one_out()?),
            (
                sparse.leave_groups_out(&halves)?,
                exact.leave_groups_out(&halves)?,
            ),
        ] {
            assert!(
                rmse(&ours.errors, &theirs.errors)
                    < 0.15 * root_mean_square(theirs.sds.iter().copied()),
                "{kernel}"
            );
        }
    }
    Ok(())
}

#[test]
fn places_beside_a_road_of_repeated_readings_see_the_whole_road() -> Outcome {
    let along = |step: usize| step as f64 / 400.0;
    let sites: Vec<[f64; 2]> = (0..1600)
        .map(|reading| along(reading / 4))
        .map(|x| [x, 0.5 + 0.2 * (6.0 * x).sin()])
        .collect();
    let values: Vec<f64> = sites
        .iter()
        .zip(0..)
        .map(|([x, _], reading)| (9.0 * x).sin() + 0.3 * f64::from(reading * reading).sin())
        .collect();
    let places = Places::new(&scattered(200, &mut stream(1, 0)));

    let (gp, parameters) = (
        MarginalGp::kriging(&sites, &values)?,
        Parameters::new(1.0, 0.2, 0.2),
    );
    let exact = gp.given(&parameters)?.predict(&places)?;
    let [of_means, of_sds] = gaps(
        &gp.solver(Solver::Neighbours(30))?
            .given(&parameters)?
            .predict(&places)?,
        &exact,
    );
    assert!(of_means < 0.1 && of_sds < 0.05, "{of_means} {of_sds}");
    Ok(())
}

#[test]
fn draws_on_a_large_grid_have_the_fields_means_and_covariances() -> Outcome {
    let world = Recipe {
        lengthscale: 0.1,
        sites: 200,
        ..USUAL
    }
    .world(0);
    let fit = world
        .with_kernel(Kernel::Matern32)
        .given(&Parameters::new(1.0, 0.1, 0.3))?;
    let grid: Vec<[f64; 2]> = (0..2500)
        .map(|cell| [cell % 50, cell / 50].map(|step| f64::from(step) / 45.0))
        .collect();
    let draws = fit.draw(&Places::new(&grid), 3000, &mut stream(1, 0))?;

    let probes = [1020, 1021, 1023, 1120, 2499];
    let field = fit.field(&Places::new(&probes.map(|cell| grid[cell])))?;
    let (mut means, mut variances) = ([0.0; 5], [0.0; 5]);
    field.marginals(0, &mut means, &mut variances);
    for (pair, covariance) in all_covariances(&field).into_iter().enumerate() {
        let gap = |draw: &Vec<f64>, probe: usize| draw[probes[probe]] - means[probe];
        let products: Vec<f64> = draws
            .iter()
            .map(|draw| gap(draw, pair / 5) * gap(draw, pair % 5))
            .collect();
        assert!(
            Estimate::mean_of(&products).agrees_with(covariance, 4.0),
            "pair {pair}"
        );
    }
    Ok(())
}

#[test]
fn a_fields_variances_are_the_diagonal_of_its_covariances() -> Outcome {
    let world = Recipe {
        lengthscale: 0.1,
        sites: 400,
        places: 1200,
        ..USUAL
    }
    .world(0);
    let gp = world
        .with_kernel(Kernel::Matern32)
        .solver(Solver::Neighbours(30))?;
    let field = gp
        .given(&Parameters::new(1.0, 0.1, 0.3))?
        .field(&world.places())?;
    let (mut means, mut variances, matrix) =
        (vec![0.0; 1200], vec![0.0; 1200], all_covariances(&field));
    field.marginals(0, &mut means, &mut variances);

    for place in [0, 77, 600] {
        assert_relative_eq!(variances[place], matrix[1201 * place], max_relative = 1e-5);
    }
    Ok(())
}

#[test]
fn a_large_default_fit_is_the_same_on_any_number_of_threads() -> Outcome {
    let mut rng = stream(1, 0);
    let sites = scattered(5000, &mut rng);
    let height = |[x, y]: [f64; 2]| (7.0 * x).sin() * (5.0 * y).cos();
    let values: Vec<f64> = sites
        .iter()
        .map(|&site| height(site) + 0.2 * (1e4 * site[0]).sin())
        .collect();
    let places = scattered(3000, &mut rng);

    let on_threads = |threads: usize| {
        let map = || {
            MarginalGp::kriging(&sites, &values)?
                .fit()?
                .predict(&Places::new(&places))
        };
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(map)
    };
    let map = on_threads(1)?;
    assert_eq!(map, on_threads(3)?);
    assert!(
        rmse(
            &map.means,
            &places.iter().copied().map(height).collect::<Vec<_>>()
        ) < 0.03
    );
    Ok(())
}
