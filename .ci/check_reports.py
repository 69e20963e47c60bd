"""Open reports in Chromium at desktop and phone width, and fail on anything that a reader would trip over.

python check_reports.py LEAST_FIGURES REPORT.html...
"""

import html
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

WIDTHS = (1200, 375)
MOST_BYTES = 5_000_000

# A report has no script of its own, so this one looks in from a page that frames it.
INSPECT = """
const overlap = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 0.5
  && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 0.2 * a.height;
function inspect(frame) {
  const page = frame.contentDocument, figures = [...page.querySelectorAll("figure > svg")], faults = [];
  if (page.documentElement.scrollWidth > frame.clientWidth) faults.push("the page scrolls sideways");
  for (const figure of figures) {
    const edge = figure.getBoundingClientRect(), texts = [...figure.querySelectorAll("text")];
    const boxes = texts.map(text => text.getBoundingClientRect());
    const say = fault => faults.push(`${figure.getAttribute("aria-label")}: ${fault}`);
    if (edge.width < 300 || edge.height < 50) say("it is too small to read");
    boxes.forEach((box, at) => {
      const words = texts[at].textContent.trim(), other = boxes.slice(0, at).findIndex(other => overlap(box, other));
      if (box.left < edge.left - 0.5 || box.right > edge.right + 0.5 || box.top < edge.top || box.bottom > edge.bottom)
        say(`"${words}" is clipped`);
      if (other >= 0) say(`"${words}" overlaps "${texts[other].textContent.trim()}"`);
    });
  }
  return {figures: figures.length, faults};
}
onload = () => document.body.textContent = JSON.stringify([...document.querySelectorAll("iframe")].map(inspect));
"""


def faults_of(report: Path, least_figures: int) -> list[str]:
    browser = shutil.which("chromium") or shutil.which("chromium-browser") or sys.exit("chromium is not on the PATH")
    with tempfile.TemporaryDirectory() as folder:
        frames = "".join(f'<iframe width="{width}" src="{report.resolve().as_uri()}"></iframe>' for width in WIDTHS)
        harness = Path(folder, "harness.html")
        harness.write_text(f'<!doctype html><meta charset="utf-8"><script>{INSPECT}</script>{frames}')
        flags = "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update"
        flags += " --disable-sync --allow-file-access-from-files --enable-logging=stderr --dump-dom"
        # Chromium will not start as root with its sandbox on.
        flags += " --no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
        command = [browser, *flags.split(), f"--user-data-dir={folder}/profile", harness.as_uri()]
        run = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120)
    faults = [line for line in run.stderr.splitlines() if ":CONSOLE" in line]
    views = json.loads(html.unescape(re.split("</?body>", run.stdout)[1]))
    for width, view in zip(WIDTHS, views, strict=True):
        faults += [f"at {width} px, {fault}" for fault in view["faults"]]
        faults += [f"at {width} px, only {view['figures']} figures"] * (view["figures"] < least_figures)
    size = report.stat().st_size
    print(f"{report}: {views[0]['figures']} figures, {size / 1e6:.1f} MB")
    return faults + ["it is over 5 MB"] * (size > MOST_BYTES)


def main() -> None:
    faults = [f"{path}: {fault}" for path in sys.argv[2:] for fault in faults_of(Path(path), int(sys.argv[1]))]
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
