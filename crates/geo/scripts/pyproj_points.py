"""Project some points, and measure some distances, with pyproj.

python pyproj_points.py > ../tests/data/pyproj.json
"""

import json
from itertools import product

import pyproj

CASES = [
    {"radius": 6378137.0, "flattening": 1 / 298.257222101, "origin": [-96, 23], "parallels": [29.5, 45.5]},
    {"radius": 6378137.0, "flattening": 1 / 298.257222101, "origin": [132, 0], "parallels": [-18, -36]},
    {"radius": 6378137.0, "flattening": 1 / 298.257222101, "origin": [-154, 50], "parallels": [60, 60]},
    {"radius": 6371000.0, "flattening": 0, "origin": [-96, 37.5], "parallels": [29.5, 45.5]},
]


PRESETS = {
    "contiguous_us": ("EPSG:5070", {"lat_0": 37.5}, [-83.0, 40.0]),
    "alaska": ("EPSG:3338", {}, [179.0, 52.0]),
    "hawaii": ("ESRI:102007", {}, [-155.5, 19.6]),
}

PAIRS = [
    ([-0.1, 51.5], [151.2, -33.9]),
    ([10.0, 20.0], [-170.0, -20.000001]),
    ([140.72, 37.66], [140.73, 37.67]),
    ([179.995, -16.0], [-179.995, -16.005]),
]


def preset(code: str, changes: dict[str, float], place: list[float]) -> list[list[float]]:
    """A place and its point, in kilometres, by a registered cone put on the sphere."""
    cone = {name: value for name, value in pyproj.CRS(code).to_dict().items() if name[:3] in ("lat", "lon")}
    project = pyproj.Proj(cone | changes | {"proj": "aea", "R": 6371000})
    return [place, [metres / 1000 for metres in project(place[0], place[1])]]


def main() -> None:
    cases = []
    for case in json.loads(json.dumps(CASES)):
        (lon_0, lat_0), (lat_1, lat_2) = case["origin"], case["parallels"]
        cone = {"lon_0": lon_0, "lat_0": lat_0, "lat_1": lat_1, "lat_2": lat_2}
        project = pyproj.Proj(proj="aea", a=case["radius"], f=case["flattening"], **cone)
        points = [[[lon, lat], project(lon, lat)] for lon, lat in product([-170, -90, 20, 179], [-80, -33, 0, 45, 88])]
        cases.append(case | {"points": points})
    presets = {name: preset(*settings) for name, settings in PRESETS.items()}
    globes = [pyproj.Geod(a=6371000, f=0), pyproj.Geod(ellps="GRS80")]
    distances = [[a, b, *(globe.inv(a[0], a[1], b[0], b[1])[2] / 1000 for globe in globes)] for a, b in PAIRS]
    tables = {"cases": cases, "presets": presets, "distances": distances}
    print(json.dumps({"made_with": f"pyproj {pyproj.__version__}"} | tables))


if __name__ == "__main__":
    main()
