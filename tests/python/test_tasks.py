"""Regions in tasks and generators."""

import asyncio
import contextlib
import ctypes
import gc
import inspect
import logging
import threading
import time
import unittest
from unittest import mock

import joulemark
from case import Case, calls
from joulemark import region
from joulemark._library import lib


def plain(name):
    with region(name):
        joulemark.work("item")


def in_c(name):
    assert lib.jm_begin(ctypes.c_char_p(name)) == lib.jm_pop() == 0


def together(*coroutines):
    async def main():
        return await asyncio.gather(*coroutines, return_exceptions=True)

    return asyncio.run(main())


@contextlib.contextmanager
def through_generator(name):
    with region(name):
        yield


@contextlib.asynccontextmanager
async def through_async_generator(name):
    with region(name):
        yield


class ThroughClass:
    def __init__(self, name):
        self.region = region(name)

    def __enter__(self):
        self.region.__enter__()

    def __exit__(self, *exception):
        self.region.__exit__(*exception)


def through_stack(name):
    stack = contextlib.ExitStack()
    stack.enter_context(region(name))
    return stack


class Tasks(Case):
    def test_requests_overlap_and_their_shares_add_up(self):
        @region("request")
        async def request(number):
            with region("read" if number % 2 else "write"):
                await asyncio.sleep(0.1 + 0.04 * number)
                joulemark.work("token", number)
            plain("reply")
            await asyncio.to_thread(plain, "in a thread")
            return number

        self.assertTrue(inspect.iscoroutinefunction(request))
        with region("serve"):
            self.assertEqual(together(*map(request, range(8))), list(range(8)))
        below = {"": 8, "/read": 4, "/write": 4, "/reply": 8, "/in a thread": 8}
        self.assertEqual(calls(), {"serve": 1} | {f"serve/request{k}": n for k, n in below.items()})
        serve = joulemark.result()["serve"]
        read, write = serve["request/read"], serve["request/write"]
        self.assertEqual((read.work, serve.work), ({"token": 16}, {"token": 28, "item": 16}))
        self.assertIn("shared", read.energy["gpu"].flags)
        whole = float(serve["request"].energy["gpu"])
        self.assertGreater(read.energy["gpu"] + write.energy["gpu"], 1.2 * whole)
        shares = sum(child.energy_share["gpu"] for child in serve["request"])
        self.assertLessEqual(shares, 1.02 * whole)
        self.assertAlmostEqual(float(serve.energy_share["gpu"] / serve.seconds), 75, delta=3)

    def test_other_context_managers_may_hold_them(self):
        async def request(name, enter, turns):
            with enter(name):
                for _ in range(turns):
                    await asyncio.sleep(0)
                plain("inner")

        async def async_request(turns):
            async with through_async_generator("d"):
                await request("e", region, turns)

        ways = {"a": through_generator, "b": ThroughClass, "c": through_stack}
        requests = [request(name, way, turns) for name, way in ways.items() for turns in (1, 3, 2)]
        self.assertFalse(any(together(*requests, *map(async_request, (1, 3, 2)))))
        paths = ["a", "a/inner", "b", "b/inner", "c", "c/inner", "d", "d/e", "d/e/inner"]
        self.assertEqual(calls(), dict.fromkeys(paths, 3))

    def test_a_block_without_an_await_stays_a_region_of_its_thread(self):
        async def request():
            with region("a"):
                await asyncio.sleep(0)
                with region("a"), through_generator("b"):
                    try:
                        in_c(b"c")
                    finally:
                        plain("d")
                await asyncio.sleep(0)

        self.assertEqual(together(request(), request()), [None, None])
        self.assertEqual(calls(), dict.fromkeys(["a", "a/a", "a/a/b", "a/a/b/c", "a/a/b/d"], 2))

    def test_an_await_in_a_handler_counts(self):
        async def request(name):
            with region(name):
                try:
                    raise KeyError
                except KeyError:
                    await asyncio.sleep(0)

        self.assertEqual(together(request("a"), request("b")), [None, None])
        self.assertEqual(calls(), {"a": 1, "b": 1})

    def test_children_cancellation_and_tasks_that_outlive_their_parent(self):
        @region("child")
        async def child(seconds):
            await asyncio.sleep(seconds)

        async def main():
            with region("parent"):
                await asyncio.gather(child(0), child(0))
                cancelled = asyncio.create_task(child(100))
                await asyncio.sleep(0)
                late = asyncio.create_task(child(0))
            cancelled.cancel()
            await asyncio.wait([cancelled, late])

        asyncio.run(main())
        self.assertEqual(calls(), {"parent": 1, "parent/child": 3, "child": 1})

    def test_too_deep_raises_into_no_request(self):
        async def descend(levels):
            with region("down"):
                await asyncio.create_task(descend(levels - 1)) if levels else plain("bottom")

        self.assertEqual(together(descend(1030)), [None])

    def test_refused_work_raises_into_no_request(self):
        async def request():
            joulemark.work("token", float("nan"))
            return "answered"

        with self.assertWarnsRegex(RuntimeWarning, "not counted.*finite"):
            self.assertEqual(together(request()), ["answered"])
        self.assertRaises(joulemark.Error, joulemark.work, "token", float("nan"))

    def test_overlapping_meters_are_flagged(self):
        async def request():
            with joulemark.Meter("gpu") as meter:
                await asyncio.sleep(0.05)
            return await meter.read_async()

        for reading in together(request(), request()):
            self.assertIn("shared", reading.flags)


class Generators(Case):
    def test_a_decorated_one_is_one_call_that_pauses(self):
        @region("produce")
        def produce():
            with region("file"):
                for number in range(2):
                    time.sleep(0.02)
                    in_c(b"c")
                    plain("decode")
                    yield number

        for _ in produce():
            with region("consume"):
                time.sleep(0.2)
        self.assertEqual(calls()["produce/file/decode"], 2)
        result = joulemark.result()
        self.assertEqual(
            [(top.name, top.calls) for top in result], [("produce", 1), ("consume", 2)]
        )
        self.assertTrue(result.by_name()["c"].paths[0].startswith("produce/"))
        for path in ("produce", "produce/file"):
            self.assertGreaterEqual(result[path].seconds, 0.039)
            self.assertLess(result[path].seconds + result["consume"].seconds, result.seconds)
        self.assertNotIn("shared", result["consume"].energy["gpu"].flags)

    def test_send_throw_return_and_close_pass_through(self):
        seen = []

        @region("echo")
        def echo():
            try:
                seen.append((yield 1))
                yield 2
            except KeyError:
                return "caught"
            finally:
                plain("cleanup")

        first, closed, dropped = echo(), echo(), echo()
        self.assertEqual([next(first), next(closed), next(dropped), first.send("x")], [1, 1, 1, 2])
        with self.assertRaises(StopIteration) as stop:
            first.throw(KeyError())
        closed.close()
        del dropped
        gc.collect()
        self.assertEqual((seen, stop.exception.value), (["x"], "caught"))
        self.assertEqual(calls(), {"echo": 3, "echo/cleanup": 3})

    def test_they_interleave_and_change_threads(self):
        def produce(name, enter):
            with enter(name):
                for _ in range(3):
                    plain("inner")
                    yield

        a, b = produce("a", region), produce("b", through_generator)
        for _ in range(2):
            with region("pull"):
                next(a), next(b)
            plain("consume")
        thread = threading.Thread(target=lambda: (list(a), list(b)))
        thread.start()
        thread.join()
        expected = {"pull/a": 1, "pull/b": 1, "pull/a/inner": 3, "pull/b/inner": 3}
        self.assertEqual(calls(), {"pull": 2, "consume": 2, **expected})

    def test_asynchronous_ones(self):
        @region("stream")
        async def stream():
            for number in range(3):
                with region("token"):
                    await asyncio.sleep(0)
                joulemark.work("token")
                yield number

        @region("request")
        async def request(last):
            async for number in stream():
                plain("send")
                if number == last:
                    break

        self.assertTrue(inspect.isasyncgenfunction(stream))
        with mock.patch.object(logging.getLogger("asyncio"), "error") as log:
            self.assertEqual(together(request(1), request(None)), [None, None])
        log.assert_not_called()
        below = {"": 2, "/stream": 2, "/stream/token": 5, "/send": 5}
        self.assertEqual(calls(), {f"request{path}": count for path, count in below.items()})
        self.assertEqual(joulemark.result().by_name()["stream"].work, {"token": 5})


if __name__ == "__main__":
    unittest.main()
