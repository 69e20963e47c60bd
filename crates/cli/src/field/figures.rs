//! The maps of a report.

use anyhow::Result;
use wherenext::gp_core::Transform;
use wherenext::io::Section;
use wherenext::plot::{Axis, Basemap, Colours, Map};

use super::frame::Screen;
use super::model::Kind;
use super::places::Targets;
use super::readings::Readings;
use super::surface::Surface;

/// More dots than this would hide the map that they are drawn on.
const MOST_DOTS: usize = 1500;

/// The places, laid out for drawing.
pub struct Figures<'a> {
    readings: &'a Readings,
    pub screen: Screen,
    basemap: Basemap,
    /// The places that are drawn. Of one that is listed at several times, that is the latest.
    shown: Vec<usize>,
    has_several_times: bool,
    /// Where the readings are drawn. Empty if they are too many.
    dots: Vec<[f64; 2]>,
}

impl<'a> Figures<'a> {
    pub fn new(readings: &'a Readings, targets: &Targets) -> Result<Self> {
        let sites = &targets.sites;
        let screen = readings.frame.screen(&sites.points)?;
        let shown = match sites.times {
            Some(_) => sites.latest_at_each_point(),
            None => (0..targets.count()).collect(),
        };
        let points = screen.place_all(&picked(&sites.points, &shown))?;
        let basemap = match &targets.raster {
            Some(raster) => Basemap::of_cells(&points, screen.cell_size(raster.cell_size())?)?,
            None => Basemap::of_points(&points)?,
        };

        let mut dots = picked(
            &readings.sites.points,
            &readings.sites.latest_at_each_point(),
        );
        if dots.len() > MOST_DOTS {
            dots.clear();
        }
        Ok(Self {
            readings,
            dots: screen.place_all(&dots)?,
            screen,
            basemap,
            shown,
            has_several_times: sites
                .times
                .as_ref()
                .is_some_and(|times| times.iter().any(|&time| time != times[0])),
        })
    }

    fn with_scale_bar<'b>(&self, map: Map<'b>) -> Map<'b> {
        match &self.screen.scale_bar_unit {
            Some(unit) => map.scale_bar(unit),
            None => map,
        }
    }

    fn coloured(&self, values: &[f64], colours: impl Into<Colours>) -> Map<'_> {
        self.with_scale_bar(
            self.basemap
                .choropleth(&picked(values, &self.shown), colours),
        )
    }

    fn with_readings<'b>(&self, map: Map<'b>) -> Map<'b> {
        if self.dots.is_empty() {
            map
        } else {
            map.points("Readings", &self.dots)
        }
    }

    pub fn blank(&self) -> Map<'_> {
        self.with_scale_bar(self.basemap.blank())
    }

    /// The axis of the mapped quantity, for some of its `values`.
    pub fn axis(&self, label: &str, values: &[f64]) -> Axis {
        let is_logarithmic = self.readings.kind == Kind::Measurements(Transform::Log);
        match self.readings.kind {
            Kind::Presences | Kind::Cases => Axis::new(label).percent(),
            _ if is_logarithmic && values.iter().all(|&value| value > 0.0) => {
                Axis::new(label).log()
            }
            _ => Axis::new(label),
        }
    }

    pub fn means(&self, surface: &Surface) -> Map<'_> {
        let name = &self.readings.name;
        self.coloured(&surface.means, self.axis(name, &surface.means))
            .title(&format!("The best estimate of {name}"))
    }

    pub fn sds(&self, surface: &Surface) -> Map<'_> {
        let axis = self.axis(
            &format!("Standard deviation of {}", surface.subject()),
            &surface.sds,
        );
        self.coloured(&surface.sds, axis)
            .title("How far off the map may be")
    }

    /// The chance of being beyond the line, or without one the uncertainty: what a new reading is for.
    pub fn stakes(&self, surface: &Surface, cutoff: f64) -> Map<'_> {
        let Some(line) = surface.line else {
            return self.sds(surface);
        };
        let colours = Colours::close_call(&format!("Chance of being {}", line.phrase()), cutoff);
        self.coloured(&surface.chances(), colours).title(&format!(
            "Where {} is {}",
            self.readings.name,
            line.phrase()
        ))
    }

    pub fn add_means(&self, section: &mut Section, surface: &Surface) -> Result<()> {
        let mut caption =
            String::from("North is up. The real values vary more than this smooth estimate does.");
        if self.has_several_times {
            caption += " The places have times of their own, and each is drawn at its latest.";
        }
        Ok(section.figure(self.with_readings(self.means(surface)).render(), &caption)?)
    }

    pub fn add_sds(&self, section: &mut Section, surface: &Surface) -> Result<()> {
        let caption = "Dark is uncertain. About two values in three lie within one standard deviation \
             of the estimate.";
        Ok(section.figure(self.with_readings(self.sds(surface)).render(), caption)?)
    }

    /// Adds the readings themselves, each in its colour.
    pub fn add_readings(&self, section: &mut Section) -> Result<()> {
        let sites = &self.readings.sites;
        let latest = sites.latest_at_each_point();
        let values = picked(&self.readings.rates(), &latest);
        let basemap = Basemap::of_points(&self.screen.place_all(&picked(&sites.points, &latest))?)?;
        let map = basemap
            .choropleth(&values, self.axis(&self.readings.name, &values))
            .title("The readings");
        let caption = if latest.len() < sites.points.len() {
            "What was measured. A site with several readings shows one: the latest, if \
                 they have times."
        } else {
            "What was measured."
        };
        Ok(section.figure(self.with_scale_bar(map).render(), caption)?)
    }
}

/// The entries of `all` at some `indices`.
pub fn picked<T: Copy>(all: &[T], indices: &[usize]) -> Vec<T> {
    indices.iter().map(|&index| all[index]).collect()
}
