"""Make the GIS tests' fixtures with pyproj and GDAL's programs. The shapes are simulated.

python gis_fixtures.py  # writes ../tests/data
"""

import json
import math
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import pyproj
from pyproj import CRS, Transformer
from register_tables import CRATE, VERSIONS, geographic_code, place_in, register

DATA = CRATE / "tests/data"
REGISTER = register()
COMMON_CODES = """32615 32633 32733 32756 25832 25830 26915 26910 27700 29902 29903 2157 28992 31370 2154 27572 2056
21781 31467 3035 3857 5514 2180 3006 3067 23030 3003 2193 7855 28355 6677 5070 2263 3310 3005 3413 3031 2039 31983
2100 4326 4269 4258 4277 4267 26715"""
# Shares of the way across an area of use. Shifts are amended by the middle, so the others are the fairer test.
SHARES = [(0.5, 0.5), (0.35, 0.6), (0.65, 0.4)]


def run(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True).strip()


def system(code: int, prj: str, ogc: str) -> dict[str, Any]:
    """Some points of a system, each with its degrees on its own datum and on WGS 84."""
    crs = CRS(code)
    assert crs.geodetic_crs is not None
    to_wgs84 = Transformer.from_crs(crs, 4326, always_xy=True)
    to_degrees = Transformer.from_crs(crs, crs.geodetic_crs, always_xy=True)
    places = []
    for shares in SHARES:
        point = [round(value, 3) for value in to_wgs84.transform(*place_in(crs, *shares), direction="INVERSE")]
        degrees = [[round(value, 10) for value in to.transform(*point)] for to in (to_degrees, to_wgs84)]
        if all(map(math.isfinite, degrees[0] + degrees[1])):
            places.append({"point": point, "own": degrees[0], "wgs84": degrees[1]})
    geographic = geographic_code(REGISTER[code][1])
    return {"code": code, "geographic": geographic, "prj": prj, "ogc": ogc, "places": places}


def write_systems(path: Path, made_with: str, systems: list[dict[str, Any]]) -> None:
    lines = ",\n".join(json.dumps(system, separators=(",", ":")) for system in systems)
    path.write_text(f'{{"made_with":{json.dumps(made_with)},"systems":[\n{lines}\n]}}\n')


def ogr2ogr(target: Path, features: list[tuple[dict[str, Any], Any]], *options: str) -> None:
    members = [{"type": "Feature", "properties": properties, "geometry": shape} for properties, shape in features]
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / "source.geojson"
        source.write_text(json.dumps({"type": "FeatureCollection", "features": members}))
        run("ogr2ogr", "-lco", "RESIZE=YES", "-lco", "DBF_DATE_LAST_UPDATE=2000-01-01", *options, target, source)


def gdal_prj(code: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        target = Path(folder) / "point.shp"
        ogr2ogr(target, [({"id": 1}, {"type": "Point", "coordinates": [0, 0]})], "-a_srs", f"EPSG:{code}")
        return target.with_suffix(".prj").read_text()


def square(low: int, high: int) -> list[list[int]]:
    corners = [(low, low), (high, low), (high, high), (low, high), (low, low)]
    return [[530_000 + east, 180_000 + north] for east, north in corners]


def shapefiles() -> None:
    # A lake, with an island that has a pond.
    nested = [[square(0, 100), square(10, 90)], [square(20, 80), square(30, 40)]]
    plain = {"type": "Polygon", "coordinates": [square(200, 210)]}
    first = {"name": "Ynys Môn", "code": 1001.0, "long": 9007199254740993, "share": 0.25, "day": "2024-01-31"}
    areas: list[tuple[dict[str, Any], Any]] = [
        (first, {"type": "MultiPolygon", "coordinates": nested}),
        ({"name": "Nowhere", "code": None}, None),
        ({"name": "Café", "code": 1003.0}, plain),
    ]
    ogr2ogr(DATA / "areas.shp", areas, "-a_srs", "EPSG:27700", "-lco", "ENCODING=UTF-8")
    ogr2ogr(DATA / "areas_zm.shp", areas, "-a_srs", "EPSG:27700", "-lco", "ENCODING=CP1252", "-dim", "XYZM")

    two_parts = [[[0, 0], [30, 0]], [[30, 0], [30, 40]]]
    roads: list[tuple[dict[str, Any], Any]] = [
        ({"ONEWAY": "no"}, {"type": "MultiLineString", "coordinates": two_parts}),
        ({"ONEWAY": "-1"}, {"type": "LineString", "coordinates": [[0, 0], [30, 40]]}),
    ]
    ogr2ogr(DATA / "roads.shp", roads, "-a_srs", "EPSG:28992", "-dim", "XYZ")


def geotiffs() -> None:
    """Three columns and two rows, with a band whose name must be escaped."""
    source = """<VRTDataset rasterXSize="3" rasterYSize="2"><GeoTransform>9, 2, 0, 51.5, 0, -1</GeoTransform>
    <VRTRasterBand dataType="Float32"><Description>NO2 &lt; 40 &amp; rising</Description></VRTRasterBand>
    </VRTDataset>"""
    for code in (27700, 4326):
        run("gdal_translate", "-q", "-a_srs", f"EPSG:{code}", source, DATA / f"gdal_{code}.tif")


def main() -> None:
    made_with = f"{VERSIONS}, PROJ {pyproj.proj_version_str}; the rest by {run('ogr2ogr', '--version')}"
    systems = [system(code, gdal_prj(code), CRS(code).to_wkt("WKT1_GDAL")) for code in map(int, COMMON_CODES.split())]
    write_systems(DATA / "systems.json", made_with, systems)
    shapefiles()
    geotiffs()


if __name__ == "__main__":
    main()
