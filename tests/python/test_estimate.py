"""Energy from CPU time, where there is no sensor."""

import json
import operator
import unittest

from case import Case
from joulemark import Reading

SCRIPT = """
    import json, time, joulemark

    {first}
    with joulemark.region("busy"):
        end = time.process_time() + 0.2
        while time.process_time() < end:
            pass
    try:
        joulemark.init(estimate=True)
        print(json.dumps(joulemark.result()["busy"].energy["total"].to_dict()))
    except joulemark.Error as error:
        print(error)
"""


class Estimates(Case):
    def run_without_sensors(self, first):
        return self.run_script(
            SCRIPT.format(first=first),
            JOULEMARK_SYSROOT=str(self.directory),
            CUDA_VISIBLE_DEVICES="",
        ).stdout

    def test_init_asks_for_it(self):
        busy = json.loads(self.run_without_sensors("joulemark.init(estimate=True)"))
        self.assertAlmostEqual(busy["value"], 0.2 * 5.16, delta=0.4)
        self.assertGreaterEqual(busy["uncertainty"], 0.949 * busy["value"])
        self.assertIn("estimated", busy["flags"])

    def test_asking_too_late_is_an_error(self):
        self.assertIn("before the first region", self.run_without_sensors(""))


class Readings(unittest.TestCase):
    def test_it_is_not_added_to_a_measurement(self):
        estimate, measured = Reading(4, 3, ["estimated"], unit="J"), Reading(9, 0.1, [], unit="J")
        self.assertRaisesRegex(ValueError, "cannot be added", operator.add, measured, estimate)
        self.assertEqual(sum([estimate] * 10) / 10, estimate)
