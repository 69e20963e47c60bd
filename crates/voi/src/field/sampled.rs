//! A field that is known only through a table of draws.

mod member;
mod near_line;
mod peaks;
mod scale;
mod shape;
mod taper;

use faer::Mat;
use wherenext_numerics::stream::{stream, subseed};
use wherenext_traits::{Draws, FieldEnsemble, check};

use self::member::Member;
pub use self::scale::Scale;
use crate::Error;

/// A field that is known only through a table of draws, from a sampler or a simulator.
///
/// Each row is one equally likely draw of the whole field, with a value for each place. The draws
/// are summed up as a Gaussian field, or as a mixture of up to four if they fall into clearly
/// separate groups. Time and memory are linear in the places, and no coordinates are needed.
///
/// | The draws at a place are | Use | A reading's noise variance is of |
/// |---|---|---|
/// | about normal, or in a few normal groups | [`new`](Self::new) | the value itself |
/// | of any shape: skewed, bounded, often 0 | [`near_line`](Self::near_line) | the value itself |
/// | normal as logarithms or log odds | [`on_scale`](Self::on_scale) | its logarithm or log odds |
///
/// Lines are always in the draws' own units. `new` and `on_scale` refuse draws whose shape would
/// make the chances of being over a line wrong, judged over all places together.
///
/// ```
/// use wherenext_numerics::stream::{standard_normal, stream};
/// use wherenext_voi::{Placement, SampledField, Threshold};
///
/// // Simulated: 200 draws of a level that rises along 30 places, at an uncertain height.
/// let mut rng = stream(1, 0);
/// let mut draws = Vec::new();
/// for _ in 0..200 {
///     let height = standard_normal(&mut rng);
///     draws.push((0..30).map(|place| height + 0.2 * f64::from(place)).collect::<Vec<_>>());
/// }
///
/// let field = SampledField::new(&draws)?;
/// let problem = Placement::new(&field, Threshold::above(3.0), 0.01)?;
/// assert!(problem.choose(1)?.worth().value > 0.8 * problem.evpi());
/// # Ok::<(), wherenext_voi::Error>(())
/// ```
///
/// # Chance correlations
///
/// Among n draws, unrelated places have correlations of about 1/√n, so a reading would seem to
/// inform the whole map. Correlations are therefore tapered between places that share no clearly
/// correlated neighbours, by as much as it takes to remove what chance adds to their sum of
/// squares. Variances are unchanged. Keep a Markov chain's draws in order, so that their
/// autocorrelation can be allowed for.
///
/// # Limits
///
/// A worth's stated error leaves out the error from the finite draws. Sites chosen from few draws
/// are not the best ones, and a chance below about 1/n rests on the assumed shape alone.
#[doc(
    alias = "ensemble",
    alias = "localisation",
    alias = "empirical covariance"
)]
#[derive(Clone)]
pub struct SampledField {
    members: Vec<Member>,
    /// Each member's share of the draws.
    weights: Vec<f64>,
    scale: Scale,
}

impl SampledField {
    /// The fewest draws that are accepted. With these, a correlation under 0.5 is lost in chance.
    pub const LEAST_DRAWS: usize = 30;

    /// From `draws` that are about normal at each place.
    ///
    /// Fails on too few draws, ragged rows or a number out of range, and with
    /// [`Error::NotNormal`] if the draws are clearly of another shape.
    pub fn new(draws: &[impl AsRef<[f64]>]) -> Result<Self, Error> {
        Self::on_scale(draws, Scale::Natural)
    }

    /// As [`new`](Self::new), from the elements of one `variable` of a sampler's draws. The other
    /// constructors take [`draws.variable(name)?`](Draws::variable).
    pub fn from_draws(draws: &Draws, variable: &str) -> Result<Self, Error> {
        Self::new(&draws.variable(variable)?)
    }

    /// From `draws` that are about normal on another `scale`.
    ///
    /// Give the draws and lines untransformed, but **a reading's noise variance on that scale**: on
    /// [`Scale::Log`], an error of 10% is a variance of 0.1². It fails as [`new`](Self::new) does,
    /// and on a draw outside the scale's range.
    pub fn on_scale(draws: &[impl AsRef<[f64]>], scale: Scale) -> Result<Self, Error> {
        let table = table_of(draws, scale)?;
        let groups = peaks::groups(&table);
        let share = |group: &Vec<usize>| group.len() as f64 / draws.len() as f64;
        let weights: Vec<f64> = groups.iter().map(share).collect();
        shape::check_normal(&table, &groups, scale)?;

        let members = if groups.len() == 1 {
            vec![Member::new(table)]
        } else {
            groups
                .iter()
                .map(|group| Member::new(rows_of(&table, group)))
                .collect()
        };
        Ok(Self {
            members,
            weights,
            scale,
        })
    }

    /// From `draws` of any shape, for a decision about this one `line`.
    ///
    /// Each place's chance of being above the line is its share of draws that are. Places are
    /// related as their draws' ranks are (a Gaussian copula), and each has the spread that its
    /// draws have near the line. So a reading's noise variance is in the draws' own units, and
    /// should be that of a reading near the line.
    ///
    /// The field's means and variances serve that decision alone. **For another line, build another
    /// field.** Fails on too few draws, ragged rows or a number out of range.
    pub fn near_line(draws: &[impl AsRef<[f64]>], line: f64) -> Result<Self, Error> {
        check::MODERATE.one("line", line)?;
        let mut table = table_of(draws, Scale::Natural)?;
        near_line::make_normal(&mut table, line);
        Ok(Self {
            members: vec![Member::new(table)],
            weights: vec![1.0],
            scale: Scale::Natural,
        })
    }
}

/// The checked draws on `scale`, with a row for each draw and a column for each place.
fn table_of(draws: &[impl AsRef<[f64]>], scale: Scale) -> Result<Mat<f64>, Error> {
    check::count(
        "the number of draws",
        draws.len(),
        SampledField::LEAST_DRAWS..=usize::MAX,
    )?;
    let places = check::count(
        "the number of places",
        draws[0].as_ref().len(),
        1..=usize::MAX,
    )?;
    // The table, its copy in groups, and the tapers.
    let numbers_per_place = 2 * draws.len() + peaks::MOST_GROUPS * taper::MOST_ANCHORS;
    check::memory(
        format_args!("{} draws of {places} places", draws.len()),
        &[size_of::<f64>(), numbers_per_place, places],
        "use fewer draws or fewer places",
    )?;
    for (index, draw) in draws.iter().enumerate() {
        let in_draw = |problem| Error::Draw {
            draw: index,
            problem,
        };
        check::length("its values", draw.as_ref().len(), places).map_err(in_draw)?;
        scale
            .range()
            .all("its values", draw.as_ref())
            .map_err(in_draw)?;
    }
    Ok(Mat::from_fn(draws.len(), places, |draw, place| {
        scale.apply(draws[draw].as_ref()[place])
    }))
}

fn rows_of(table: &Mat<f64>, rows: &[usize]) -> Mat<f64> {
    Mat::from_fn(rows.len(), table.ncols(), |row, place| {
        table[(rows[row], place)]
    })
}

fn columns_of(table: &Mat<f64>, places: &[usize]) -> Mat<f64> {
    let mut columns = Mat::zeros(table.nrows(), places.len());
    for (at, &place) in places.iter().enumerate() {
        columns
            .col_as_slice_mut(at)
            .copy_from_slice(table.col_as_slice(place));
    }
    columns
}

/// Up to `count` of the places, at random but always the same for one `purpose`.
fn some_places(places: usize, count: usize, purpose: &str) -> Vec<usize> {
    let mut rng = stream(subseed(0, purpose), 0);
    let mut chosen = rand::seq::index::sample(&mut rng, places, count.min(places)).into_vec();
    chosen.sort_unstable();
    chosen
}

impl std::fmt::Debug for SampledField {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("SampledField")
            .field("places", &self.places())
            .field("weights", &self.weights)
            .field("scale", &self.scale)
            .finish_non_exhaustive()
    }
}

impl FieldEnsemble for SampledField {
    fn members(&self) -> usize {
        self.members.len()
    }

    fn places(&self) -> usize {
        self.members[0].means.len()
    }

    fn weights(&self) -> Option<&[f64]> {
        Some(&self.weights)
    }

    fn marginals(&self, member: usize, means: &mut [f64], variances: &mut [f64]) {
        let member = &self.members[member];
        means.copy_from_slice(&member.means);
        for (variance, sd) in variances.iter_mut().zip(&member.sds) {
            *variance = sd * sd;
        }
    }

    fn covariances(&self, member: usize, rows: &[usize], columns: &[usize], out: &mut [f64]) {
        self.members[member].covariances(rows, columns, out);
    }

    fn latent_value(&self, value: f64) -> f64 {
        self.scale.apply(value)
    }
}
