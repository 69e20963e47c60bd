//! Joining outlines to the areas, and what follows from them: neighbours, maps and GeoJSON.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use wherenext::geo::{Area, Contiguity, neighbours};
use wherenext::io::{Columns, Geometry};
use wherenext::plot::Basemap;

use super::Options;
use super::listing::{Listing, key};
use crate::field::Frame;
use crate::run::Run;
use crate::words::{counted, listed};

/// What a feature's own id is called, beside its properties.
const ID: &str = "id";
/// More outlines than this make a page of many megabytes, so each is drawn as a dot.
const MOST_DRAWN: usize = 3500;

/// An outline for each area, which is empty if the file has none for it.
pub struct Outlines {
    areas: Vec<Area>,
    frame: Frame,
}

/// One of the file's fields, matched against the areas.
struct Join<'a> {
    field: &'a str,
    area_of_feature: Vec<Option<usize>>,
    /// How many different areas it finds.
    found: usize,
    /// Whether it only numbers the features, as an export does unasked.
    counts_rows: bool,
}

impl<'a> Join<'a> {
    fn new(field: &'a str, features: &[Area], listing: &Listing) -> Self {
        let label = |feature: &'_ Area| {
            feature
                .properties
                .get(field)
                .or(feature.id.as_ref().filter(|_| field == ID))
                .cloned()
        };
        let labels = Vec::from_iter(features.iter().map(label));
        let area_of_feature =
            Vec::from_iter(labels.iter().map(|label| listing.find(label.as_ref()?)));
        let counts_from = |first: usize| {
            (first..)
                .zip(&labels)
                .all(|(row, label)| *label == Some(row.to_string()))
        };
        Self {
            field,
            found: BTreeSet::from_iter(area_of_feature.iter().flatten()).len(),
            area_of_feature,
            counts_rows: counts_from(0) || counts_from(1),
        }
    }
}

impl Outlines {
    pub fn read(run: &mut Run, path: &Path, options: &Options, listing: &Listing) -> Result<Self> {
        let layer = run.inputs.layer(path)?;
        let features = layer.areas()?;
        let join = best_join(&features, path, options, listing)?;

        // Some files give each island a feature of its own.
        let mut pieces = vec![Vec::new(); listing.count()];
        for (feature, area) in features.iter().zip(&join.area_of_feature) {
            if let Some(area) = *area {
                pieces[area].extend_from_slice(feature.polygons());
            }
        }
        run.report
            .settings
            .push(("outlines joined on".into(), join.field.into()));
        let lacking = Vec::from_iter((0..listing.count()).filter(|&area| pieces[area].is_empty()));
        if !lacking.is_empty() {
            run.note(format!(
                "No outline's `{}` matches {}, so they have no neighbours and are not drawn: {}.",
                join.field,
                counted(lacking.len(), "area"),
                listed(lacking.iter().map(|&area| &listing.names[area]))
            ));
        }
        Ok(Self {
            areas: pieces
                .into_iter()
                .map(Area::new)
                .collect::<Result<_, _>>()?,
            frame: Frame {
                crs: layer.crs().cloned(),
                names: Default::default(),
            },
        })
    }

    /// The pairs of areas that touch.
    pub fn neighbours(&self) -> Result<Vec<(usize, usize)>> {
        Ok(neighbours(&self.areas, Contiguity::Queen, 0.0)?)
    }

    /// The map, and the areas that are on it.
    pub fn basemap(&self, listing: &Listing) -> Result<(Basemap, Vec<usize>)> {
        let centres = self
            .areas
            .iter()
            .enumerate()
            .filter_map(|(area, outline)| Some((area, outline.centroid()?)));
        let (drawn, centres): (Vec<usize>, Vec<[f64; 2]>) = centres.unzip();
        let screen = self.frame.screen(&centres)?;
        let basemap = if drawn.len() > MOST_DRAWN {
            Basemap::of_points(&screen.place_all(&centres)?)?
        } else {
            let placed = drawn
                .iter()
                .map(|&area| self.areas[area].project(|point| screen.place(point)));
            let placed = placed.collect::<Result<Vec<_>, _>>()?;
            Basemap::of_outlines(&Vec::from_iter(placed.iter().map(Area::polygons)))?
        };
        Ok((
            basemap.names(&Vec::from_iter(
                drawn.iter().map(|&area| &listing.names[area]),
            ))?,
            drawn,
        ))
    }

    pub fn geojson(&self, table: &Columns) -> Result<Vec<u8>> {
        let mut geometries = Vec::new();
        for area in &self.areas {
            let mut polygons = area.polygons().to_vec();
            for ring in polygons.iter_mut().flatten() {
                *ring = self.frame.for_geojson(ring)?;
            }
            geometries.push((!polygons.is_empty()).then_some(Geometry::MultiPolygon(polygons)));
        }
        self.frame.geojson(table, geometries)
    }
}

/// The field that holds the areas' names or codes. Row numbers can match codes by chance, so they
/// count only if the user names them, or they are called as the table's column is.
fn best_join<'a>(
    features: &'a [Area],
    path: &Path,
    options: &Options,
    listing: &Listing,
) -> Result<Join<'a>> {
    let mut fields = BTreeSet::from_iter(
        features
            .iter()
            .flat_map(|feature| feature.properties.keys())
            .map(String::as_str),
    );
    fields.extend(
        features
            .iter()
            .any(|feature| feature.id.is_some())
            .then_some(ID),
    );
    let all_fields = Vec::from_iter(fields.iter().map(|field| format!("`{field}`"))).join(", ");
    let name = path.display();

    let wanted = options.known.outline_key.as_ref();
    let is_called = |join: &Join<'_>, name: &str| key(join.field) == key(name);
    let mut joins = Vec::from_iter(
        fields
            .iter()
            .map(|field| Join::new(field, features, listing)),
    );
    joins.retain(|join| match wanted {
        Some(wanted) => is_called(join, wanted) && join.found > 0,
        None => {
            2 * join.found > listing.count().min(features.len())
                && (!join.counts_rows || is_called(join, &options.area))
        }
    });
    joins.sort_by_key(|join| (is_called(join, &options.area), join.found));
    let Some(best) = joins.pop() else {
        bail!(
            "{name}: {} the areas' names or codes, such as `{}`. Choose the field that \
                 does with --outline-key: there are {all_fields}",
            wanted.map_or("no field clearly holds".into(), |wanted| format!(
                "there is no field `{wanted}` that holds"
            )),
            listing.names.first().map_or("", String::as_str)
        );
    };
    let is_rival = |other: &&Join<'_>| {
        other.found == best.found && other.area_of_feature != best.area_of_feature
    };
    let rival = joins
        .iter()
        .find(is_rival)
        .filter(|_| !is_called(&best, &options.area));
    ensure!(
        rival.is_none(),
        "{name}: both `{}` and `{}` match the areas, in different ways. Choose one with \
             --outline-key",
        best.field,
        rival.map_or("", |rival| rival.field)
    );
    Ok(best)
}
