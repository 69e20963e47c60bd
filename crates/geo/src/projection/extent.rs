//! The part of the globe that some places cover.

use crate::globe::wrap_longitude;

/// Gaps in longitude that differ by less than these degrees are equal. Otherwise rounding, which
/// depends on how the longitudes were written, would choose among the gaps of a regular grid.
const EQUAL_GAPS: f64 = 1e-9;

/// The narrowest box of meridians and parallels that holds some places, whatever their order.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Extent {
    pub central_meridian: f64,
    pub south: f64,
    pub north: f64,
}

impl Extent {
    /// The extent of checked places, of which there is at least one.
    pub fn of(places: &[[f64; 2]]) -> Self {
        // Adding zero turns −0 into 0, so that the equator has one sign.
        let latitudes = places.iter().map(|place| place[1] + 0.0);
        Self {
            central_meridian: central_meridian(places),
            south: latitudes.clone().fold(f64::INFINITY, f64::min),
            north: latitudes.fold(f64::NEG_INFINITY, f64::max),
        }
    }

    /// The `[longitude, latitude]` of the middle of the box.
    pub fn centre(self) -> [f64; 2] {
        [self.central_meridian, 0.5 * (self.south + self.north)]
    }
}

/// The meridian opposite the middle of the widest gap between the places' longitudes.
fn central_meridian(places: &[[f64; 2]]) -> f64 {
    // A pole lies on every meridian, so its longitude says nothing.
    let mut longitudes: Vec<f64> = places
        .iter()
        .filter(|[_, latitude]| latitude.abs() < 90.0)
        .map(|&[longitude, _]| {
            if longitude == 180.0 {
                -180.0
            } else {
                longitude
            }
        })
        .collect();
    longitudes.sort_unstable_by(f64::total_cmp);

    let (Some(&first), Some(&last)) = (longitudes.first(), longitudes.last()) else {
        return 0.0;
    };
    let mut widest_gap = first + 360.0 - last;
    let mut centre = 0.5 * (first + last);
    for pair in longitudes.windows(2) {
        let gap = pair[1] - pair[0];
        if gap > widest_gap + EQUAL_GAPS {
            widest_gap = gap;
            centre = wrap_longitude(0.5 * (pair[0] + pair[1]) + 180.0);
        }
    }
    centre
}
