"""Downloads the real data behind the three studies. docs/data.md says who made them."""

import argparse
import hashlib
import http.client
import sys
import urllib.request
from pathlib import Path
from typing import NamedTuple

HOST = "https://raw.githubusercontent.com"


class Source(NamedTuple):
    address: str
    saved_as: str
    md5: str | None = None


def prepared(commit: str, name: str, folder: str = "", md5: str | None = None) -> Source:
    return Source(f"redam94/pymc-challenges/{commit}/data/{name}", folder + name, md5)


SOURCES = {
    "air": [
        prepared("ba47bc242e56fea30b0f8b62218d42181efbfbbd", f"e89_{name}", "air/")
        for name in ("sites.csv", "counties.csv", "checks.json", "t640_pairs.csv", "ribbon.csv")
    ],
    "poverty": [
        prepared(
            "0444726ae70cee1d3d4d5b0b1492f198c92c9fbb",
            "e112_county_child_poverty.csv",
            md5="0d1060394a050c433ddc23ee3e458997",
        )
    ],
    "radiation": [prepared("97e9cf05a6e5e0baa0cff8c496f266626d07211f", "safecast_iitate_2011_2013.csv.gz")],
    "shapes": [Source("plotly/datasets/master/geojson-counties-fips.json", "counties.geojson")],
}


def fetch(host: str, source: Source, target: Path) -> None:
    """Writes the file whole or not at all."""
    with urllib.request.urlopen(f"{host}/{source.address}", timeout=60) as response:
        content = response.read()
    if source.md5 not in (None, hashlib.md5(content, usedforsecurity=False).hexdigest()):
        raise OSError("the checksum is wrong")
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f"{target.name}.part")
    partial.write_bytes(content)
    partial.replace(target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to put the files; any that are there already are kept")
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(SOURCES)}; all by default")
    parser.add_argument("--host", default=HOST, help="a mirror with the same paths")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(SOURCES):
        parser.error(f"there is no part called {', '.join(sorted(unknown))}")
    failures = []
    for source in (source for part in options.parts or SOURCES for source in SOURCES[part]):
        target = options.folder / source.saved_as
        try:
            if not target.exists():
                fetch(options.host, source, target)
            print(target)
        except (OSError, ValueError, http.client.HTTPException) as error:
            failures.append(f"cannot fetch {options.host}/{source.address}: {error}")
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    main()
