//! Reading and writing files, and the program's commands from start to end.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use wherenext::geo::{Area, Grid};
use wherenext::io::{Columns, Crs, Geometry, Raster, Table};
use wherenext::plot::Basemap;
use wherenext::traits::check::FINITE;

use super::{Suite, Timer};
use crate::inputs::{normals, places, points, readings};

pub const SUITES: &[Suite] = &[
    Suite {
        library: "io",
        unit: "rows or cells",
        usual: 100_000,
        run: formats,
    },
    Suite {
        library: "program",
        unit: "readings, and as many places",
        usual: 10_000,
        run: fields,
    },
    Suite {
        library: "program",
        unit: "areas",
        usual: 3000,
        run: areas,
    },
];

fn table_of(points: &[[f64; 2]]) -> Columns {
    Columns::new()
        .with("x", points.iter().map(|point| point[0]))
        .with("y", points.iter().map(|point| point[1]))
        .with("value", readings(points))
}

fn formats(count: usize, timer: &mut Timer<'_>) -> Result<()> {
    let places = places(count);
    let table = table_of(&places);
    let text = String::from_utf8(table.to_csv()?)?;
    timer.time("Table::parse, and a column", 1, || {
        let table = Table::parse(Path::new("table"), &text, &[&["value"]])?;
        table
            .rows()
            .map(|row| row.number("value", FINITE))
            .collect::<Result<Vec<_>, _>>()
    })?;
    timer.time("Columns::to_csv", 1, || table.to_csv())?;
    timer.time("Columns::to_geojson", 1, || {
        table.to_geojson(places.iter().map(|&place| Some(Geometry::Point(place))))
    })?;
    let albers = Crs::from_epsg(5070)?;
    timer.time("Crs::convert_all", 1, || {
        Crs::wgs84().convert_all(&places, &albers)
    })?;

    let hull = Area::hull(&points(count, 0), 0.0)?;
    let grid = Grid::new((hull.size() / count as f64).sqrt())?;
    timer.time("Area::hull", 1, || Area::hull(&places, 1.0))?;
    timer.time("Grid::centres_in", 1, || grid.centres_in(&hull))?;
    let cells = grid.centres_in(&hull)?;
    let values = readings(&cells);
    timer.time("Raster::of_centres and to_geotiff", 1, || {
        Raster::of_centres(&cells)
            .map(|raster| raster.to_geotiff(None, &[("value", &values)]))
            .transpose()
    })?;
    timer.time("A map of cells", 1, || {
        Basemap::of_cells(&cells, [grid.size(); 2])?
            .choropleth(&values, "Value")
            .render()
    })
}

/// Times the program, which must have been built beside this one, in a `folder` that holds its input.
fn time_command(timer: &mut Timer<'_>, folder: &Path, name: &str, options: &str) -> Result<()> {
    let this = std::env::current_exe()?;
    let program = this
        .ancestors()
        .map(|folder| folder.join("wherenext"))
        .find(|path| path.is_file());
    let Some(program) = program else {
        anyhow::bail!("build the program first: cargo build --release -p wherenext-cli");
    };
    timer.time(name, 1, || {
        let mut command = Command::new(&program);
        let status = command
            .current_dir(folder)
            .args(options.split(' '))
            .arg("--quiet")
            .status()?;
        ensure!(status.success(), "`wherenext {options}` failed");
        Ok(())
    })
}

fn fields(count: usize, timer: &mut Timer<'_>) -> Result<()> {
    let folder = tempfile::tempdir()?;
    for (name, rows, index) in [
        ("readings", count, 0),
        ("places", count, 1),
        ("stops", 30, 2),
    ] {
        std::fs::write(
            folder.path().join(format!("{name}.csv")),
            table_of(&points(rows, index)).to_csv()?,
        )?;
    }
    for (name, options) in [
        (
            "wherenext map",
            "map readings.csv --value value --at places.csv --line 0.3",
        ),
        (
            "wherenext plan, 10 sites",
            "plan readings.csv --value value --at places.csv --line 0.3 --count 10",
        ),
        (
            "wherenext next, after 30 stops",
            "next stops.csv --value value --at places.csv --line 0.3",
        ),
    ] {
        time_command(timer, folder.path(), name, options)?;
    }
    Ok(())
}

fn areas(count: usize, timer: &mut Timer<'_>) -> Result<()> {
    let [covariate, noise] = [0, 1].map(|index| normals(count, index));
    let mut text = String::from("area,x,cases,n,people\n");
    for area in 0..count {
        let sampled = 5 + area % 60;
        let cases = (sampled as f64
            * (0.25 + 0.05 * covariate[area] + 0.09 * noise[area]).clamp(0.0, 1.0))
        .round();
        writeln!(
            text,
            "a{area},{},{cases},{sampled},{}",
            covariate[area],
            100 * sampled
        )?;
    }
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("areas.csv"), text)?;
    let options =
        "areas areas.csv --area area --cases cases --sampled n --covariate x --population people";
    time_command(timer, folder.path(), "wherenext areas", options)?;
    time_command(
        timer,
        folder.path(),
        "The same, with a next survey",
        &format!("{options} --line 0.3 --budget {}", 20 * count),
    )
}
