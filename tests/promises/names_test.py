"""No name in names/*.txt may go. A new one passes, and scripts/update-promises adds it."""

import unittest

import names

# The keys of the first are the query's columns, and the second answers with a recording.
WITHOUT_OWN_KEYS = {"dwell sql", "server api/flight"}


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

    def test_each_json_answer_has_a_question(self) -> None:
        commands = {line.removesuffix(" --format json").replace("dwell fleet", "fleet")
                    for line in names.declared("commands") if line.endswith(" --format json")}
        routes = {line for line in names.declared("routes") if "?" not in line}
        asked = {name for kind in ("dwell", "fleet", "ui", "server")
                 for name, _ in names.questions(kind)}
        self.assertEqual((commands | routes) - asked, WITHOUT_OWN_KEYS, "add it to questions.txt")


class CommandKeys(unittest.TestCase):
    def test_none_is_gone(self) -> None:
        check(self, "command-keys")


class BrowserKeys(unittest.TestCase):
    def test_none_is_gone(self) -> None:
        check(self, "ui-keys")


class FleetKeys(unittest.TestCase):
    def test_none_is_gone(self) -> None:
        check(self, "fleet-keys")
