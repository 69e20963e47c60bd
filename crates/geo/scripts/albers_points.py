"""Project some points with pyproj, for the Albers tests.

python albers_points.py > ../tests/data/albers.json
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


def main() -> None:
    cases = []
    for case in json.loads(json.dumps(CASES)):
        (lon_0, lat_0), (lat_1, lat_2) = case["origin"], case["parallels"]
        cone = {"lon_0": lon_0, "lat_0": lat_0, "lat_1": lat_1, "lat_2": lat_2}
        project = pyproj.Proj(proj="aea", a=case["radius"], f=case["flattening"], **cone)
        points = [[[lon, lat], project(lon, lat)] for lon, lat in product([-170, -90, 20, 179], [-80, -33, 0, 45, 88])]
        cases.append(case | {"points": points})
    print(json.dumps({"made_with": f"pyproj {pyproj.__version__}", "cases": cases}))


if __name__ == "__main__":
    main()
