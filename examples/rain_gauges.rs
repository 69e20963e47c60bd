//! Where would new rain gauges best settle which parts of Australia are in drought?
//!
//! The rainfall, the gauges and the prices are all simulated. Given a path, the program also saves
//! a map there as SVG.
//!
//! ```sh
//! cargo run --example rain_gauges -- drought.svg
//! ```

use anyhow::Result;
use wherenext::geo::{Albers, Area, Grid, nearest, spread_sites};
use wherenext::gp_core::{Kernel, MarginalGp, Places};
use wherenext::numerics::stream::{standard_normal, stream};
use wherenext::plot::{Basemap, Colours, Svg};
use wherenext::voi::{Placement, Sensor, Terms, Threshold};

/// A rough outline of the mainland, as longitudes and latitudes.
const COAST: [[f64; 2]; 11] = [
    [114.0, -22.0],
    [122.0, -18.0],
    [130.0, -12.0],
    [136.0, -12.0],
    [140.0, -18.0],
    [142.0, -11.0],
    [153.0, -26.0],
    [150.0, -38.0],
    [141.0, -38.0],
    [131.0, -31.0],
    [115.0, -35.0],
];
const CITIES: [[f64; 2]; 4] = [
    [151.2, -33.9], // Sydney
    [145.0, -37.8], // Melbourne
    [115.9, -32.0], // Perth
    [130.8, -12.5], // Darwin
];
const CELL_SIDE_KM: f64 = 120.0;

// Rainfall is positive and skewed, so the model is of its logarithm. A standard deviation of 0.1
// is then an error of about 10%.
const MEDIAN_RAINFALL_MM: f64 = 400.0;
const LOG_RAINFALL_SD: f64 = 0.6;
const MANUAL_ERROR_SD: f64 = 0.1;
const AUTOMATIC_ERROR_SD: f64 = 0.05;
/// Cells closer together than about this have similar rainfall.
const LENGTHSCALE_KM: f64 = 600.0;
const EXISTING_GAUGES: usize = 100;
const SEED: u64 = 1;

/// A cell with less rain than this in the year is in drought.
const DROUGHT_MM: f64 = 300.0;
/// The two wrong calls cost the same, so a drought is called if it is more likely than not.
const CUTOFF: f64 = 0.5;

// Prices, in dollars.
const BUDGET: f64 = 40_000.0;
const MANUAL_GAUGE_COST: f64 = 300.0;
const AUTOMATIC_GAUGE_COST: f64 = 2000.0;
const SITE_BASE_COST: f64 = 1000.0;
const SITE_COST_PER_KM: f64 = 3.0;

/// Where the existing gauges are, and the logarithm of the year's millimetres at each.
struct Gauges {
    sites: Vec<[f64; 2]>,
    log_rainfall: Vec<f64>,
}

fn main() -> Result<()> {
    // A degree is not the same length everywhere, so project to kilometres before making a grid.
    let projection = Albers::around(&COAST)?;
    let coastline = projection.forward_all(&COAST)?;
    let mainland = Area::new(vec![vec![coastline]])?;
    let cells = Grid::new(CELL_SIDE_KM)?.centres_in(&mainland)?;

    // With real data, these would come from a file.
    let gauges = simulate_gauges(&cells)?;

    // Kriging carries the readings to every cell, with their uncertainty.
    let gp = MarginalGp::kriging(&gauges.sites, &gauges.log_rainfall)?;
    let fit = gp.fit()?;
    let field = fit.field(&Places::new(&cells))?;

    // A gauge is worth the wrong calls that it would put right. The threshold is a logarithm too.
    let drought = Threshold::below(DROUGHT_MM.ln());
    let problem = Placement::for_real_values(&field, drought)?;

    // The search spends the budget on sites, and picks the kind of gauge for each.
    let manual = Sensor::new(MANUAL_ERROR_SD.powi(2)).cost(MANUAL_GAUGE_COST);
    let automatic = Sensor::new(AUTOMATIC_ERROR_SD.powi(2)).cost(AUTOMATIC_GAUGE_COST);
    let cities = projection.forward_all(&CITIES)?;
    let terms = Terms::new()
        .budget(BUDGET)
        .site_costs(&site_costs(&cells, &cities)?)
        .sensors(&[manual, automatic]);
    let plan = problem.recommend(&terms)?;

    // The ceiling is what perfect information would put right: all of today's expected mistakes.
    println!(
        "SIMULATED DATA. About {:.0} of {} cells are called wrongly today.",
        plan.ceiling(),
        cells.len()
    );

    // The plan gives cells by number. Whoever installs the gauges needs degrees.
    let new_sites: Vec<[f64; 2]> = plan.sites().iter().map(|&cell| cells[cell]).collect();
    let locations = projection.inverse_all(&new_sites)?;
    for (&[longitude, latitude], &sensor) in locations.iter().zip(plan.sensors()) {
        let kind = if sensor == manual {
            "A manual"
        } else {
            "An automatic"
        };
        println!("{kind} gauge at {:.1}° S, {longitude:.1}° E", -latitude);
    }
    println!(
        "They cost ${:.0}, and would put {:.1} cells right.",
        plan.cost(),
        plan.worth()
    );

    if let Some(path) = std::env::args().nth(1) {
        let drought_chances = &problem.outlook().probabilities;
        draw_map(&cells, drought_chances, &new_sites)?.save(path)?;
    }
    Ok(())
}

/// Simulates a year's rain, and manual readings of it in cells spread over the country.
fn simulate_gauges(cells: &[[f64; 2]]) -> Result<Gauges> {
    let mut rng = stream(SEED, 0);
    let anomalies = Kernel::Matern52.draw(cells, LOG_RAINFALL_SD, LENGTHSCALE_KM, &mut rng)?;

    let mut sites = Vec::new();
    let mut log_rainfall = Vec::new();
    for cell in spread_sites(cells, EXISTING_GAUGES, SEED)? {
        let truth = MEDIAN_RAINFALL_MM.ln() + anomalies[cell];
        sites.push(cells[cell]);
        log_rainfall.push(truth + MANUAL_ERROR_SD * standard_normal(&mut rng));
    }
    Ok(Gauges {
        sites,
        log_rainfall,
    })
}

/// The cost of a site in each cell, which rises with the distance to the nearest city.
fn site_costs(cells: &[[f64; 2]], cities: &[[f64; 2]]) -> Result<Vec<f64>> {
    let mut costs = Vec::new();
    for city in nearest(cells, cities)? {
        costs.push(SITE_BASE_COST + SITE_COST_PER_KM * city.distance);
    }
    Ok(costs)
}

/// A dot for each cell, darkest where drought is likeliest, with a ring at each new gauge.
fn draw_map(cells: &[[f64; 2]], drought_chances: &[f64], new_sites: &[[f64; 2]]) -> Result<Svg> {
    let colours = Colours::close_call("Chance of drought", CUTOFF);
    let figure = Basemap::of_points(cells)?
        .dot_width(CELL_SIDE_KM)?
        .choropleth(drought_chances, colours)
        .title("A simulated drought")
        .rings("New gauges", new_sites)
        .scale_bar("km")
        .render()?;
    Ok(figure)
}
