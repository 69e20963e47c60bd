use wherenext_traits::{Belief, check};

use super::{Logbook, Mismatch, Rules, Survey};
use crate::Error;

impl<'a, B: Belief> Survey<'a, B> {
    /// The survey that wrote `logbook`, to the bit. `belief` must be the one that it *began* with.
    ///
    /// Fails with a [`Mismatch`] if the sites, their order, the travel costs or the belief differ from
    /// those by more than rounding. The threshold, the budget and the longest hop may change. To change
    /// the belief or the travel costs on purpose, use [`retell`](Self::retell).
    ///
    /// A logbook of format 1 has no record of those. It is refused only if it names a site that
    /// there is not, or the belief already holds its readings. The resumed survey's logbook has the record.
    pub fn resume(belief: B, rules: &'a Rules<'a>, logbook: &Logbook) -> Result<Self, Error> {
        logbook.check_format()?;
        let expected = usize::from(logbook.format > 1);
        check::length(
            "the logbook's fingerprint",
            logbook.fingerprint.iter().len(),
            expected,
        )?;
        if let Some(logged) = &logbook.fingerprint
            && logged.sites() != rules.sites()
        {
            return Err(Error::NotResumable(Mismatch::SiteCount {
                logged: logged.sites(),
                given: rules.sites(),
            }));
        }

        let survey = Self::new(belief, rules, logbook.start)?.seed(logbook.seed);
        if let Some(mismatch) = survey.mismatch_with(logbook) {
            return Err(Error::NotResumable(mismatch));
        }
        survey.told(logbook)
    }

    /// A new survey that is told all that is in `logbook`. Use it to see the same readings under
    /// another belief, or to go on after the roads have changed.
    ///
    /// Nothing is compared with the survey that wrote the logbook. It is for you to keep the sites in
    /// their order, and to pass a belief that does not hold these readings.
    pub fn retell(belief: B, rules: &'a Rules<'a>, logbook: &Logbook) -> Result<Self, Error> {
        logbook.check_format()?;
        let survey = Self::new(belief, rules, logbook.start)?;
        survey.seed(logbook.seed).told(logbook)
    }

    fn told(mut self, logbook: &Logbook) -> Result<Self, Error> {
        for visit in &logbook.visits {
            self.tell(visit.site, visit.value)?;
        }
        for &site in &logbook.excluded {
            self.exclude(site)?;
        }
        Ok(self)
    }

    /// How this survey, which has yet to be told anything, differs from the start of `logbook`'s.
    fn mismatch_with(&self, logbook: &Logbook) -> Option<Mismatch> {
        let count = readings_held(&self.belief, logbook);
        let held = (count > 0).then_some(Mismatch::ReadingsHeld { count });
        let Some(logged) = &logbook.fingerprint else {
            return held;
        };
        let given = self.logbook.fingerprint.as_ref()?;
        if let Some(mismatch) = logged.mismatch_of_map(given) {
            return Some(mismatch);
        }
        if logged.has_belief_of(given) {
            return None;
        }
        held.or(Some(Mismatch::Belief))
    }
}

/// How many of the logbook's readings the belief holds: all of them in a run, or the first few as
/// its own last. A single match elsewhere may be chance, as counts often repeat.
fn readings_held(belief: &dyn Belief, logbook: &Logbook) -> usize {
    let held = belief.latent_readings();
    let on_latent_scale = |(site, value)| (site, belief.latent_value(value));
    let logged: Vec<(usize, f64)> = logbook.readings().map(on_latent_scale).collect();
    for first in 0..held.len() {
        let count = logged.len().min(held.len() - first);
        if held[first..first + count] == logged[..count] {
            return count;
        }
    }
    0
}
