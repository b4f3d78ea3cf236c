"""No name in names/*.txt may go. A new one passes, and scripts/update-promises adds it."""

import unittest

import names


def check(test: unittest.TestCase, kind: str) -> None:
    promised = names.promised(kind)
    test.assertTrue(promised, f"names/{kind}.txt is empty")
    gone = sorted(promised - set(names.PRESENT[kind]()))
    test.assertFalse(gone, "scripts rely on these: keep them beside any new names")


class DeclaredNames(unittest.TestCase):
    def test_commands_flags_and_config_keys(self) -> None:
        check(self, "flags")

    def test_routes_and_their_parameters(self) -> None:
        check(self, "routes")

    def test_tables_views_and_columns(self) -> None:
        check(self, "sql")


class CommandKeys(unittest.TestCase):
    def test_none_is_gone(self) -> None:
        check(self, "command-keys")


class BrowserKeys(unittest.TestCase):
    def test_none_is_gone(self) -> None:
        check(self, "ui-keys")


class FleetKeys(unittest.TestCase):
    def test_none_is_gone(self) -> None:
        check(self, "fleet-keys")
