//! Draws the figures in the README and the plot crate's docs, from simulated soil readings.
//!
//! ```sh
//! cargo run --example figures -- crates/plot/figures
//! ```

use std::path::PathBuf;

use anyhow::{Context, Result};
use wherenext::geo::spread_sites;
use wherenext::gp_core::{Kernel, MarginalGp, Places};
use wherenext::numerics::stream::{Stream, standard_normal, stream};
use wherenext::plot::{Basemap, Colours, Polygon, Svg, area_cards};
use wherenext::voi::{Placement, Threshold};

// The field is a grid of square plots. Distances are in metres.
const COLUMNS: u32 = 22;
const ROWS: u32 = 12;
const PLOT_SIDE: f64 = 10.0;

// The simulated lead in its soil, in mg/kg.
const MEAN_LEAD: f64 = 44.0;
const LEAD_SD: f64 = 12.0;
const READING_ERROR_SD: f64 = 2.0;
/// Plots closer together than about this have similar lead.
const LENGTHSCALE: f64 = 45.0;

/// Each plot must be called over or under this limit, in mg/kg.
const LIMIT: f64 = 50.0;
/// The two wrong calls cost the same, so a plot is called over if that is more likely than not.
const CUTOFF: f64 = 0.5;

const FIRST_SAMPLES: usize = 30;
const NEXT_SAMPLES: usize = 6;
/// Enough draws to fix the twenty quantiles that a card shows.
const POSTERIOR_DRAWS: usize = 1000;

const SIMULATION_SEED: u64 = 4;
const DESIGN_SEED: u64 = 1;

/// Where the soil was sampled, and the lead that each sample showed.
struct Samples {
    sites: Vec<[f64; 2]>,
    readings: Vec<f64>,
}

fn main() -> Result<()> {
    let folder = std::env::args_os().nth(1);
    let folder = PathBuf::from(folder.context("name a folder for the figures")?);

    // With real data, these would come from a file.
    let mut rng = stream(SIMULATION_SEED, 0);
    let plots = plot_centres();
    let samples = simulate_samples(&plots, &mut rng)?;

    // Kriging carries the samples to every plot, with their uncertainty.
    let gp = MarginalGp::kriging(&samples.sites, &samples.readings)?;
    let fit = gp.fit()?;
    let places = Places::new(&plots);
    let field = fit.field(&places)?;

    // The best plots to sample next are those that would put the most wrong calls right. All the
    // simulated scatter is measurement error, so the calls are about the smooth field.
    let problem = Placement::for_smooth_field(&field, Threshold::above(LIMIT))?;
    let plan = problem.choose(NEXT_SAMPLES)?;

    // The map is darkest where the limit is surely passed, and rings the plan.
    let outlines: Vec<_> = plots
        .iter()
        .map(|&centre| [square_around(centre)])
        .collect();
    let colours = Colours::close_call(&format!("Chance of being over {LIMIT} mg/kg"), CUTOFF);
    let next_sites: Vec<[f64; 2]> = plan.sites().iter().map(|&plot| plots[plot]).collect();
    Basemap::of_outlines(&outlines)?
        .choropleth(&problem.outlook().probabilities, colours)
        .title("A simulated field, and where to sample next")
        .points("Sampled", &samples.sites)
        .rings("Sample next", &next_sites)
        .scale_bar("m")
        .render()?
        .save(folder.join("map.svg"))?;

    // The cards show why those plots were chosen: each could be on either side of the limit.
    let field_draws = fit.draw(&places, POSTERIOR_DRAWS, &mut rng)?;
    draw_cards(plan.sites(), &field_draws)?.save(folder.join("cards.svg"))?;
    Ok(())
}

/// The centre of every plot, row by row.
fn plot_centres() -> Vec<[f64; 2]> {
    let mut centres = Vec::new();
    for row in 0..ROWS {
        for column in 0..COLUMNS {
            centres.push([PLOT_SIDE * f64::from(column), PLOT_SIDE * f64::from(row)]);
        }
    }
    centres
}

/// Simulates lead that varies smoothly, and noisy readings of it at plots spread over the field.
fn simulate_samples(plots: &[[f64; 2]], rng: &mut Stream) -> Result<Samples> {
    let deviations = Kernel::Matern52.draw(plots, LEAD_SD, LENGTHSCALE, rng)?;

    let mut sites = Vec::new();
    let mut readings = Vec::new();
    for plot in spread_sites(plots, FIRST_SAMPLES, DESIGN_SEED)? {
        let true_lead = MEAN_LEAD + deviations[plot];
        sites.push(plots[plot]);
        readings.push(true_lead + READING_ERROR_SD * standard_normal(rng));
    }
    Ok(Samples { sites, readings })
}

/// The outline of the plot with this centre.
fn square_around([x, y]: [f64; 2]) -> Polygon {
    let half = 0.5 * PLOT_SIDE;
    let outer_ring = vec![
        [x - half, y - half],
        [x + half, y - half],
        [x + half, y + half],
        [x - half, y + half],
    ];
    vec![outer_ring]
}

/// A dotplot for each of the `chosen` plots. Each of `field_draws` has a value for every plot.
fn draw_cards(chosen: &[usize], field_draws: &[Vec<f64>]) -> Result<Svg> {
    let mut names = Vec::new();
    let mut draws_by_plot: Vec<Vec<f64>> = Vec::new();
    for (index, &plot) in chosen.iter().enumerate() {
        names.push(format!("Next sample {}", index + 1));
        draws_by_plot.push(field_draws.iter().map(|draw| draw[plot]).collect());
    }

    let cards = area_cards(
        "What those simulated plots could hold",
        &names,
        &draws_by_plot,
        &[LIMIT; NEXT_SAMPLES],
        "Lead (mg/kg), with the limit dashed",
    )?;
    Ok(cards)
}
