"""Regions, meters, benchmarks and processes in Python."""

import ctypes
import errno
import json
import multiprocessing
import os
import pickle
import subprocess
import sys
import threading
import time
import unittest
from pathlib import Path

import joulemark
from case import Case
from joulemark import _library


@joulemark.region("fib")
def fib(n):
    """Recursive."""
    return n if n < 2 else fib(n - 1) + fib(n - 2)


def in_worker(name):
    with joulemark.region(name):
        pass
    return joulemark.result()


class Regions(Case):
    def test_they_nest_and_decorate(self):
        @joulemark.region
        def named_for_itself():
            time.sleep(0.3)

        with joulemark.region("outer"):
            self.assertEqual(fib(3), 2)
            named_for_itself()
        outer = joulemark.result()["outer"]
        self.assertEqual(outer["fib"]["fib"].calls, 2)
        self.assertEqual(fib.__doc__, "Recursive.")
        slept = outer.regions[1]
        self.assertTrue(slept.name.endswith("named_for_itself"))
        self.assertAlmostEqual(slept.energy["gpu:0"].value / slept.seconds.value, 75, delta=2)
        self.assertEqual(outer.to_dict()["call_seconds"]["count"], 1)

    def test_an_exception_closes_them(self):
        with self.assertRaises(KeyError), joulemark.region("a"):
            raise KeyError
        self.assertEqual(joulemark.result().to_dict()["regions"][0]["open_calls"], 0)

    def test_misuse_has_the_librarys_message(self):
        with joulemark.region("a"), self.assertRaisesRegex(joulemark.Error, '"b".*"a"'):
            joulemark.region("b").__exit__(None, None, None)
        with self.assertRaises(joulemark.Error) as caught:
            joulemark.report(self.directory / "absent" / "r.json")
        self.assertEqual(pickle.loads(pickle.dumps(caught.exception)).errno, errno.ENOENT)
        self.assertRaises(ValueError, joulemark.region, "a\0b")
        self.assertRaises(ValueError, joulemark.report, "a\0.json")
        self.assertRaises(TypeError, joulemark.region, 3)
        self.assertRaises(TypeError, joulemark.Region)
        self.assertRaises(TypeError, joulemark.region("a"), fib, unknown=1)
        self.assertRaisesRegex(joulemark.Error, "record -1 calls", joulemark.record_calls, -1)

    def test_too_deep_leaves_the_rest_intact(self):
        def descend():
            with joulemark.region("down"):
                descend()

        self.addCleanup(sys.setrecursionlimit, sys.getrecursionlimit())
        sys.setrecursionlimit(5000)
        self.assertRaisesRegex(joulemark.Error, "nest at most", descend)
        joulemark.reset()

    def test_any_text_is_a_name(self):
        for name in ("größe <b>", "bad \udcff"):
            with joulemark.region(name):
                pass
        joulemark.report(self.directory / "r.json")
        regions = json.loads((self.directory / "r.json").read_text(encoding="utf-8"))["regions"]
        self.assertEqual([region["name"] for region in regions], ["größe <b>", "bad \ufffd"])

    def test_threads_merge(self):
        threads = [threading.Thread(target=fib, args=(8,)) for _ in range(4)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        self.assertEqual(joulemark.result()["fib"].threads, 4)

    def test_a_thread_that_ends_lets_go_of_its_published_place(self):
        places = [[0]]
        thread = threading.Thread(target=lambda: places.append(joulemark._native.follow_place()))
        thread.start()
        thread.join()
        unshared, published = map(sys.getrefcount, places)
        self.assertEqual(published, unshared)

    def test_the_hook_runs_at_every_edge_and_may_raise(self):
        calls = []
        joulemark.synchronise(lambda: calls.append(1))
        with joulemark.region("a"), joulemark.Meter("time"):
            self.assertEqual(len(calls), 2)
        self.assertEqual(len(calls), 4)
        with self.assertRaises(ZeroDivisionError), joulemark.region("a"):
            joulemark.synchronise(lambda: 1 / 0)
        joulemark.reset()


class Meters(Case):
    def test_statistics(self):
        meter, other = joulemark.Meter("time"), joulemark.Meter("time")
        self.assertIsNone(meter.stats().mean)
        meter.add(1)
        other.add(3)
        meter.merge(other)
        self.assertEqual(meter.stats().to_dict()["stddev"], 1)
        self.assertRaises(joulemark.Error, meter.stop)
        meter.close()
        self.assertRaisesRegex(joulemark.Error, "closed", meter.start)

    def test_a_missing_sensor(self):
        self.assertRaisesRegex(joulemark.NoSensorError, "gpu:5", joulemark.Meter, "gpu:5")

    def test_a_gauge_of_ones_own(self):
        levels = [12, 5]
        with joulemark.Meter("queue", gauge=levels.pop, unit="items") as meter:
            self.assertTrue(meter.is_active)
        self.assertEqual((meter.read().value, meter.unit), (7, "items"))
        self.assertRaises(IndexError, meter.start)

    def test_waiting_lets_other_threads_run(self):
        # Unless the waiting thread lets go, no other can run in between.
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(100)
        go, ran = threading.Lock(), []
        for wait in (joulemark.Meter.read, lambda _: joulemark.report(os.devnull)):
            go.acquire()
            thread = threading.Thread(target=lambda: ran.append(go.acquire()))
            thread.start()
            with joulemark.Meter("gpu") as meter:
                pass
            go.release()
            wait(meter)
            self.assertTrue(ran.pop())
            thread.join()
            go.release()

    def test_kept_cycles_come_later_and_in_order(self):
        given = []
        meter = joulemark.Meter("cuda:0", on_cycle=given.append)
        for step in range(3):
            meter.start()
            time.sleep(0.05)
            meter.stop(label=f"step {step}")
            self.assertLessEqual(len(given), step)
        meter.close()
        self.assertEqual([cycle.label for cycle in given], ["step 0", "step 1", "step 2"])
        for cycle in given:
            self.assertAlmostEqual(float(cycle.reading) / cycle.seconds, 75, delta=5)
        self.assertRaisesRegex(joulemark.Error, "keep_cycles", joulemark.Meter("time").poll)

    def test_the_structs_have_the_librarys_sizes(self):
        sizes = [
            ctypes.sizeof(kind)
            for kind in (
                _library.CReading,
                _library.CStats,
                _library.CBenchOptions,
                _library.CBenchResult,
            )
        ]
        printed = subprocess.run(
            ["guest", "sizes"], capture_output=True, text=True, check=True
        ).stdout
        self.assertEqual(sizes, [int(word) for word in printed.split()])


class Benchmarks(Case):
    def test_figures_per_call(self):
        resets = []
        result = joulemark.bench(
            lambda: time.sleep(0.002), reset=lambda: resets.append(1), meter="gpu", max_seconds=1.5
        )
        self.assertAlmostEqual(result.watts.value, 75, delta=2)
        self.assertGreaterEqual(len(resets), result.calls)
        self.assertEqual(
            json.loads(json.dumps(result.to_dict(), allow_nan=False))["calls"], result.calls
        )
        self.assertIsNone(joulemark.bench(list, meter="time", max_seconds=0.02).joules.value)

    def test_an_exception_ends_it(self):
        items = [1, 2, 3]
        self.assertRaises(IndexError, joulemark.bench, items.pop, max_seconds=1e6, target=1e-9)
        self.assertRaisesRegex(joulemark.Error, "negative", joulemark.bench, list, target=-1)

    def test_ctrl_c_ends_it(self):
        printed = self.run_script("""
            import joulemark, os, signal, threading
            signal.signal(signal.SIGINT, signal.default_int_handler)
            try:
                threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
                joulemark.bench(list, max_seconds=1e6, target=1e-12)
            except KeyboardInterrupt:
                print("interrupted")
            """)
        self.assertEqual(printed.stdout, "interrupted\n")


WORKERS = """
    import joulemark, multiprocessing, sys

    def work():
        with joulemark.region("worker"):
            pass

    if __name__ == "__main__":
        with joulemark.region("parent"):
            for method in ("fork", "spawn", "forkserver"):
                worker = multiprocessing.get_context(method).Process(target=work)
                worker.start()
                worker.join()
                assert worker.exitcode == 0
        import os
        print(os.listdir("."))
"""


class Processes(Case):
    def test_workers_have_profiles_of_their_own(self):
        with joulemark.region("parent"):
            for method in ("fork", "spawn"):
                with multiprocessing.get_context(method).Pool(1) as pool:
                    result = pool.apply(in_worker, (method,))
                self.assertEqual([region.name for region in result], [method])
                self.assertEqual(result.energy["total"].value is None, method == "fork")
        self.assertIs(pickle.loads(pickle.dumps(joulemark.region("a"))), joulemark.region("a"))

    def test_workers_write_only_to_paths_of_their_own(self):
        self.assertNotIn("one.json", self.run_script(WORKERS, JOULEMARK_OUTPUT="one.json").stdout)
        self.assertIn('"parent"', (self.directory / "one.json").read_text())
        self.run_script(WORKERS, JOULEMARK_OUTPUT="each-%p.json")
        self.assertEqual(len(list(self.directory.glob("each-*.json"))), 4)

    def test_run_collects_their_regions(self):
        self.run_script(WORKERS, "joulemark", "run", "-o", "r.json", "--")
        regions = json.loads((self.directory / "r.json").read_text())["regions"]
        self.assertEqual(
            {region["name"]: region["calls"] for region in regions}, {"parent": 1, "worker": 3}
        )

    def test_a_forked_child_may_unwind_its_parents_region(self):
        self.run_script("""
            import joulemark, os
            with joulemark.region("both"):
                child = os.fork()
            assert not child or os.waitpid(child, 0)[1] == 0
            """)

    def test_it_runs_a_script_and_imports_little(self):
        (self.directory / "program.py").write_text(
            "import joulemark, sys\n"
            "assert not {'torch', 'pandas', 'asyncio'} & set(sys.modules)\n"
            "with joulemark.region(sys.argv[2]): sys.exit(3)\n"
        )
        done = subprocess.run(
            [sys.executable, "-m", "joulemark", "-o", "100%p.json", "program.py", "-o", "named"],
            cwd=self.directory,
            capture_output=True,
            text=True,
        )
        self.assertEqual(done.returncode, 3, done.stderr)
        self.assertIn("  named", done.stderr)
        (saved,) = self.directory.glob("*.json")
        self.assertIn("named", joulemark.load(saved))

    def test_the_example(self):
        printed = self.run_script((Path(__file__).parents[2] / "examples/words.py").read_text())
        self.assertIn("  make words", printed.stderr)
        self.assertRegex(printed.stdout, "sorting takes [0-9.]+ ± [0-9.]+ m?s")


if __name__ == "__main__":
    unittest.main()
