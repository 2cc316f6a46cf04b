//! What a reduction takes as known, and which results depend on that.
//!
//! The full model's profiles of the held directions show how far those can go. If a result moves by `m` along them
//! and its interval in the reduced model has the half-width `w`, its true half-width is about `sqrt(w² + m²)`.
//! Profiles are followed, since a direction that is flat at the estimate may move a result only further out.
//!
//! The directions that an exact reduction holds are flat everywhere, so gradients show what they move: nothing that was
//! measured, but perhaps a hidden state, or the response to another dose.

use serde::{Deserialize, Serialize};

use super::fit::{Fit, Information};
use super::likelihood::{Problem, Quantity, Setup};
use super::predict::{Band, Sites};
use crate::model::Model;
use crate::work::{Cancel, Error, Result};

/// The largest `m / w` that is harmless: the interval then has four fifths of its true width.
const HARMLESS: f64 = 0.75;

/// Puts a prediction's question to another model.
pub type SitesOf<'a> = dyn Fn(&Model) -> Result<Sites> + 'a;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct HeldDirections {
    /// The full model, with the new parameters as definitions.
    pub model: String,
    pub setup: Setup,
    /// Its positions along the profiles, under the 95% threshold; of an exact reduction, its estimate alone. If they are
    /// unknown, everything counts as moved.
    pub points: Vec<Vec<f64>>,
}

impl HeldDirections {
    fn full(&self, reduced: &Problem) -> Result<Problem> {
        if self.points.is_empty() {
            return Err(Error::new("the held directions could not be followed"));
        }
        reduced.restated(Model::parse(&self.model)?, self.setup.clone())
    }

    /// The names of those quantities of the reduced fit that move, or that the full model does not know.
    pub fn moved(&self, reduced: &Fit, quantities: &[Quantity], cancel: &Cancel) -> Result<Vec<String>> {
        let (full, information, x) = (self.full(&reduced.problem), reduced.information(cancel)?, reduced.position());
        let stays = |quantity: &Quantity| {
            let full = full.as_ref().ok()?;
            let own = full.study.formulas(std::slice::from_ref(&quantity.name)).ok()?.quantities(full).ok()?.pop()?;
            let (value, gradient) = quantity.expand(&reduced.problem, &x, cancel);
            let half_width = 2.0 * information.reach(&gradient) / quantity.axis(&reduced.problem).stretch(value);
            let change = |x: &Vec<f64>| quantity.searched(own.value(full, x, cancel)) - quantity.searched(value);
            Some(half_width.is_finite() && self.points.iter().all(|x| change(x).abs() <= HARMLESS * half_width))
        };
        let moved = quantities.iter().filter(|quantity| stays(quantity) != Some(true));
        let names = moved.map(|quantity| quantity.name.clone()).collect();
        cancel.check().map(|()| names)
    }

    /// Of an exact reduction: for each of so many rows, whether it moves.
    pub fn moved_rows(&self, reduced: &Problem, sites_of: &SitesOf, rows: usize, cancel: &Cancel) -> Result<Vec<bool>> {
        let moved = || -> Result<Vec<bool>> {
            let (full, point) = (self.full(reduced)?, self.points.concat());
            // Another group may have other levels.
            let x = if point.len() == full.free.len() { point } else { full.plain_start() };
            let at = full.data_likelihood(cancel).fisher_information(&x).map_err(|_| full.explain(&x, cancel))?;
            let (information, sites) = (Information::of(&at), sites_of(&full.study.model)?);
            let slopes = sites.forecast(&full, 0..rows, cancel)?.slopes(&full, &x)?;
            Ok(slopes.iter().map(|(_, gradient)| information.is_flat(gradient)).collect())
        };
        let moved = moved().unwrap_or_else(|_| vec![true; rows]);
        cancel.check().map(|()| moved)
    }

    /// Of an approximate one: for each of the reduced fit's `bands`, whether it moves.
    pub fn moved_bands(
        &self,
        reduced: &Problem,
        sites_of: &SitesOf,
        bands: &[Band],
        cancel: &Cancel,
    ) -> Result<Vec<bool>> {
        let envelope = || -> Result<Vec<Band>> {
            let (full, mut envelope) = (self.full(reduced)?, vec![Band::default(); bands.len()]);
            let sites = sites_of(&full.study.model)?;
            let mut forecast = sites.forecast(&full, 0..bands.len(), cancel)?;
            self.points.iter().try_for_each(|x| forecast.widen(&full.values(x), None, &mut envelope))?;
            Ok(envelope)
        };
        let envelope = envelope().unwrap_or_else(|_| vec![Band::default(); bands.len()]);
        let moves = |(band, envelope): (&Band, &Band)| {
            let allowed = |k: usize| HARMLESS * (band.mean[k] - band.estimate).abs() + 1e-5 * band.estimate.abs();
            !band.estimate.is_nan() && !(0..2).all(|k| (envelope.mean[k] - band.estimate).abs() <= allowed(k))
        };
        cancel.check().map(|()| bands.iter().zip(&envelope).map(moves).collect())
    }
}
