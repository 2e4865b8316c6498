"""Results as Python values."""

import copy
import itertools
import json
import math
import operator
import pickle
import time
import unittest
from pathlib import Path

import joulemark
from case import Case
from joulemark import Reading, region

SAVED = Path(__file__).parents[1] / "saved"


class Readings(unittest.TestCase):
    def test_arithmetic_holds_every_outcome(self):
        a, b = Reading(10, 1, ["gap"]), Reading(-4, 0.5, [])
        for operation in (operator.add, operator.sub, operator.mul, operator.truediv):
            result = operation(a, b)
            outcomes = [operation(x, y) for x, y in itertools.product((9, 11), (-4.5, -3.5))]
            self.assertAlmostEqual(max(abs(x - result.value) for x in outcomes), result.uncertainty)
            self.assertIn("gap", result.flags)
        self.assertEqual(sum([a, a]), 2 * a)
        self.assertIsNone((a / Reading(1, 2, [])).value)

    def test_missing_stays_missing(self):
        missing = Reading(None, None, [], "no sensor") + Reading(1, 0, [])
        self.assertTrue(math.isnan(float(missing)))
        self.assertEqual((f"{missing:.2f}", str(missing)), ("n/a", "n/a (no sensor)"))

    def test_text_and_units(self):
        joules, seconds = Reading(0.0123, 0.0004, [], unit="J"), Reading(2, 0, [], unit="s")
        self.assertEqual(str(joules), "12.30 ± 0.40 mJ")
        self.assertEqual(f"{joules:14.2f}", "   0.01 ± 0.01")
        self.assertEqual((joules / seconds).unit, "W")
        self.assertRaises(ValueError, operator.add, joules, seconds)
        self.assertEqual(set(joules.to_dict()), {"value", "uncertainty", "flags", "reason"})


class Results(Case):
    def test_paths_channels_work_and_sums(self):
        for parent in ("a", "<b>/c"):
            with region(parent), region("x"):
                time.sleep(0.15)
                joulemark.work("token", 10)
        joulemark.report(self.directory / "r.json")
        result = joulemark.load(self.directory / "r.json")
        self.assertEqual(["a" in result, "a/x" in result, "x" in result], [True, True, False])
        self.assertIs(result["<b>/c/x"], result["<b>/c", "x"])
        self.assertRaises(KeyError, lambda: result["a/y"])
        x = result["a/x"]
        self.assertEqual(x.energy["gpu"], x.energy["gpu:0"])
        self.assertEqual(x.energy["cuda:0"], x.energy["gpu:0"])
        self.assertEqual(x.energy["gpu+cuda:0"], x.energy["gpu:0"])
        self.assertRaisesRegex(KeyError, "gpu:0", lambda: x.energy["cuda:1"])
        self.assertAlmostEqual(float(x.per_unit["token"].joules), float(x.energy["total"]) / 10, 3)
        both = result.by_name()["x"]
        self.assertEqual((both.calls, both.work, result.work), (2, {"token": 20}, {"token": 20}))
        self.assertAlmostEqual(float(both.energy["gpu"] / both.seconds), 75, delta=3)
        self.assertLess(len(repr(result)), 150)
        self.assertIn("&lt;b&gt;/c", result._repr_html_())
        for twin in (pickle.loads(pickle.dumps(result)), copy.deepcopy(result)):
            self.assertEqual(twin["a/x"].energy["cuda:0"], x.energy["gpu:0"])

    def test_bad_work_is_refused(self):
        self.assertRaisesRegex(joulemark.Error, "not negative", joulemark.work, "token", -1)
        self.assertRaises(TypeError, joulemark.work, 3, "token")

    def test_kernels_belong_to_the_region_that_launched_them(self):
        with region("a"), region("b"):
            pass
        document = joulemark.result().to_dict()

        def row(joules, **keys):
            energy = {"value": joules, "uncertainty": 0.1, "flags": []}
            return {"channel": "gpu:0", "calls": 1, "energy": {"total": energy}, **keys}

        document["kernels"] = [row(1, name="fill"), row(5, name="_Z1fv", demangled="f()")]
        document["launches"] = [row(2, kernel=1, region=1), row(3, kernel=1, region=None)]
        (self.directory / "r.json").write_text(json.dumps(document))
        result = joulemark.load(self.directory / "r.json")
        listed = [
            [(kernel.name, kernel.energy["total"].value) for kernel in tree.kernels]
            for tree in (result, *result.walk())
        ]
        self.assertEqual(listed, [[("f()", 5), ("fill", 1)], [], [("f()", 2)]])

    def test_every_saved_result_opens_whole(self):
        paths = list(SAVED.glob("1/*.json"))
        self.assertGreater(len(paths), 3)
        for path in paths:
            result = joulemark.load(path)
            self.assertEqual(result.to_dict(), json.loads(path.read_text(encoding="utf-8")))
            self.assertIn("<table>", result._repr_html_())

    def test_other_files_are_refused_with_the_cause(self):
        for text, cause in [("a,b", "not JSON"), ("[]", "not a joulemark"), ('{"schema":2}', "2")]:
            (self.directory / "r.json").write_text(text)
            with self.assertRaisesRegex(joulemark.Error, cause):
                joulemark.load(self.directory / "r.json")


if __name__ == "__main__":
    unittest.main()
