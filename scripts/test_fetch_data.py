"""Runs the download script against a server on loopback."""

import hashlib
import os
import subprocess
import sys
import tempfile
import threading
import unittest
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from unittest import mock

import fetch_data


class Echo(BaseHTTPRequestHandler):
    """Answers with the path asked for. One file is missing, and one breaks off."""

    def do_GET(self) -> None:
        if self.path.endswith("ribbon.csv"):
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Length", str(len(self.path) + 100 * self.path.endswith(".gz")))
        self.end_headers()
        self.wfile.write(self.path.encode())

    def log_message(self, *_: object) -> None:
        pass


class Fetching(unittest.TestCase):
    def setUp(self) -> None:
        server = HTTPServer(("127.0.0.1", 0), Echo)
        threading.Thread(target=server.serve_forever).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        self.enterContext(mock.patch.dict(os.environ, no_proxy="127.0.0.1"))
        self.host = f"http://127.0.0.1:{server.server_port}"
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def run_script(self, *parts: str) -> subprocess.CompletedProcess[str]:
        command = [sys.executable, fetch_data.__file__, str(self.folder), *parts, "--host", self.host]
        return subprocess.run(command, capture_output=True, text=True)

    def test_a_file_is_fetched_once(self) -> None:
        target = self.folder / "counties.geojson"
        self.assertEqual(self.run_script("shapes").returncode, 0)
        self.assertEqual(target.read_text(), "/plotly/datasets/master/geojson-counties-fips.json")
        target.write_text("edited")
        self.assertEqual(self.run_script("shapes").returncode, 0)
        self.assertEqual(target.read_text(), "edited")

    def test_failures_are_named_and_leave_nothing(self) -> None:
        result = self.run_script()
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr, "ribbon.csv: HTTP Error 404.*\n.*checksum is wrong\n.*gz: IncompleteRead")
        air = [f"e89_{name}" for name in ("checks.json", "counties.csv", "sites.csv", "t640_pairs.csv")]
        self.assertEqual(sorted(path.name for path in self.folder.rglob("*.*")), ["counties.geojson", *air])

    def test_a_right_checksum_is_accepted(self) -> None:
        source = fetch_data.Source("table", "table", hashlib.md5(b"/table").hexdigest())
        fetch_data.fetch(self.host, source, self.folder / "table")
        self.assertEqual((self.folder / "table").read_text(), "/table")
