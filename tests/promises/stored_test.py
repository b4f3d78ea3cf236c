"""What each release stored is read whole: it gives what that release read from it."""

import json
import unittest
from collections.abc import Iterator
from pathlib import Path

import stored


def releases() -> Iterator[tuple[str, Path, stored.Summary]]:
    assert stored.RELEASES, "there are no fixtures"
    for release in stored.RELEASES:
        with stored.unpacked(release) as folder:
            yield release.name, folder, json.loads((release / "contents.json").read_text())


class StoredFormats(unittest.TestCase):
    maxDiff = None

    def test_recordings(self) -> None:
        for version, folder, contents in releases():
            for name, summary in contents["recordings"].items():
                columns = {relation: summary[relation]["columns"] for relation in summary}
                self.assertEqual(stored.summary_of_recording(folder / name, columns), summary,
                                 f"{name} of {version}")

    def test_fleet_stores(self) -> None:
        for version, folder, contents in releases():
            self.assertEqual(stored.summary_of_store(folder / "store"), contents["store"], version)

    def test_spools(self) -> None:
        for version, folder, contents in releases():
            self.assertEqual(stored.summary_of_spool(folder / "spool"), contents["spool"], version)

    def test_config_files(self) -> None:
        for version, folder, contents in releases():
            settings = stored.summary_of_config(folder / "config/config")
            self.assertEqual({key: settings.get(key) for key in contents["config"]},
                             contents["config"], version)
