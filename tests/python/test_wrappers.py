"""Regions that are entered and left by helpers, and not by the `with` that they measure."""

import asyncio
import contextlib
import ctypes
import itertools
import unittest

import joulemark
from case import Case, calls
from joulemark import region
from joulemark._library import lib


def plain(name):
    with region(name):
        pass


def run(*coroutines):
    async def main():
        await asyncio.gather(*coroutines)

    asyncio.run(main())


def open_calls():
    found = {each.path: each.to_dict()["open_calls"] for each in joulemark.result().walk()}
    return {path: count for path, count in found.items() if count}


class Timer:
    """It leaves through more helpers than it enters by."""

    def __init__(self, name):
        self.region = region(name)

    def __enter__(self):
        self.region.__enter__()

    def __exit__(self, *exception):
        self.close()

    def close(self):
        self.stop()

    def stop(self):
        self.region.__exit__(None, None, None)


class Derived(Timer):
    def __enter__(self):
        super().__enter__()

    def end(self, *exception):
        self.close()

    __exit__ = end


class Deep(Timer):
    def __enter__(self):
        self.start()

    def start(self):
        self.region.__enter__()


class Bound(Timer):
    """No function that runs as it enters has the name of the method in it."""

    def __init__(self, name):
        super().__init__(name)
        self.start = self.region.__enter__

    def begin(self):
        self.start()

    __enter__ = begin


def stacked(name):
    stack = contextlib.ExitStack()
    tuple(stack.enter_context(region(each)) for each in [name])
    return stack


@contextlib.contextmanager
def managed(name):
    with region(name):
        yield


@contextlib.contextmanager
def managed_stack(name):
    with contextlib.ExitStack() as stack:
        stack.enter_context(managed(name))
        yield


WAYS = (region, Timer, Derived, Deep, Bound, stacked, managed, managed_stack)


class Wrappers(Case):
    def check_each_way(self, program, expected):
        for way in WAYS:
            with region(way.__name__):
                program(way)
        found = calls()
        for way in WAYS:
            top = f"{way.__name__}/"
            below = {path[len(top) :]: n for path, n in found.items() if path.startswith(top)}
            self.assertEqual(below, expected, way.__name__)

    def test_in_plain_code_they_are_regions_of_the_thread(self):
        def program(way):
            with way("a"), way("a"):
                assert lib.jm_begin(ctypes.c_char_p(b"c")) == lib.jm_pop() == 0

        self.check_each_way(program, {"a": 1, "a/a": 1, "a/a/c": 1})

    def test_they_follow_their_task(self):
        async def request(way, name, turns):
            with way(name):
                for _ in range(turns):
                    await asyncio.sleep(0)
                plain("inner")
            plain("after")

        self.check_each_way(
            lambda way: run(request(way, "a", 1), request(way, "b", 3), request(way, "a", 2)),
            {"a": 2, "a/inner": 2, "b": 1, "b/inner": 1, "after": 3},
        )

    def test_they_follow_their_generator(self):
        def produce(way):
            with way("load"):
                yield
                plain("inner")
            plain("after")

        def program(way):
            items = produce(way)
            with region("first"):
                next(items)
            plain("use")
            list(items)

        paths = ["first", "first/load", "first/load/inner", "use", "after"]
        self.check_each_way(program, dict.fromkeys(paths, 1))

    def test_they_follow_their_asynchronous_generator(self):
        async def produce(way):
            with way("load"):
                yield
                await asyncio.sleep(0)
                plain("inner")

        async def consume(way):
            async for _ in produce(way):
                plain("use")

        self.check_each_way(
            lambda way: run(consume(way), consume(way)), {"load": 2, "load/inner": 2, "use": 2}
        )

    def test_the_innermost_of_one_name_ends_first(self):
        async def request(outer, inner):
            with outer("a"):
                with inner("a"):
                    await asyncio.sleep(0)
                plain("between")
                with inner("a"):
                    pass
                await asyncio.sleep(0)
                plain("between")

        def produce(outer, inner):
            with outer("a"):
                with inner("a"):
                    yield
                plain("between")
                with inner("a"):
                    pass
                yield
                plain("between")

        def program(outer):
            for inner in WAYS:
                run(request(outer, inner), request(outer, inner))
                list(itertools.zip_longest(produce(outer, inner), produce(outer, inner)))

        count = 4 * len(WAYS)
        self.check_each_way(program, {"a": count, "a/a": 2 * count, "a/between": 2 * count})

    def test_a_block_that_never_waits_may_hold_another_of_its_name(self):
        def block(way):
            with region("a"):
                with way("a"):
                    pass
                plain("between")

        async def request(way):
            block(way)

        def program(way):
            run(request(way))
            list(produce(way))

        def produce(way):
            yield block(way)

        self.check_each_way(program, {"a": 2, "a/a": 2, "a/between": 2})

    def test_a_generator_leaves_its_own_call_and_not_its_consumers(self):
        def produce(way):
            with way("a"):
                yield

        async def consume(way):
            items = produce(way)
            next(items)
            with region("b"), way("a"):
                await asyncio.sleep(0)
                list(items)
                plain("inner")
            items = produce(way)
            next(items)
            with region("b"), way("a"):
                list(items)
                plain("inner")

        self.check_each_way(
            lambda way: run(consume(way)), {"a": 2, "b": 2, "b/a": 2, "b/a/inner": 2}
        )

    def test_a_generator_may_hand_one_to_its_consumer(self):
        def produce(stack):
            with region("outer"):
                stack.enter_context(region("kept"))
                yield

        with contextlib.ExitStack() as stack:
            list(produce(stack))
            self.assertEqual(open_calls(), {"outer/kept": 1})
        self.assertEqual(calls(), {"outer": 1, "outer/kept": 1})

    def test_a_coroutine_needs_no_asyncio(self):
        class Turn:
            def __await__(self):
                yield

        async def request(way, name):
            with way(name):
                await Turn()

        def program(way):
            requests = [request(way, "a"), request(way, "a")]
            for each in requests * 2:
                with region("turn"), contextlib.suppress(StopIteration):
                    each.send(None)

        for way in WAYS:
            program(way)
        self.assertEqual(open_calls(), {})
        self.assertEqual(joulemark.result().by_name()["a"].calls, 2 * len(WAYS))


class Lookalikes(Case):
    def test_a_with_in_an_enter_method_is_a_block_of_its_own(self):
        class Session(contextlib.nullcontext):
            def __enter__(self):
                with region("connect"):
                    return super().__enter__()

        async def request():
            with Session():
                await asyncio.sleep(0)

        def produce():
            with Session():
                yield

        run(request(), request())
        list(produce())
        self.assertEqual(calls(), {"connect": 3})

    def test_a_with_is_one_whatever_else_its_function_enters(self):
        def produce():
            contextlib.nullcontext().__enter__()
            with region("load"):
                yield

        items = produce()
        with region("first"):
            next(items)
        list(items)
        self.assertEqual(calls(), {"first": 1, "first/load": 1})

    def test_a_long_block_is_a_block_too(self):
        """Before Python 3.11, the instruction that enters it has a prefix."""
        filler = "        len('')\n" * 300
        source = f"async def request():\n    with region('a'):\n{filler}        in_c()\n"
        names = {
            "region": region,
            "sleep": asyncio.sleep,
            "in_c": lambda: lib.jm_begin(ctypes.c_char_p(b"c")) or lib.jm_pop(),
        }
        exec(f"{source}    await sleep(0)", names)
        run(names["request"]())
        self.assertEqual(calls(), {"a": 1, "a/c": 1})

    def test_an_enter_method_may_start_a_generator(self):
        @region("batches")
        def batches():
            yield from range(3)

        class Loader(contextlib.nullcontext):
            def __enter__(self):
                items = batches()
                next(items)
                return items

        with Loader() as items, region("train"):
            list(items)
        self.assertEqual(calls(), {"batches": 1, "train": 1})

    def test_an_aenter_method_may_start_a_generator(self):
        @region("batches")
        async def batches():
            yield

        class Loader:
            async def __aenter__(self):
                self.items = batches()
                await self.items.__anext__()

            async def __aexit__(self, *exception):
                await self.items.aclose()

        async def train():
            async with Loader():
                plain("train")

        run(train())
        self.assertEqual(calls(), {"batches": 1, "train": 1})


if __name__ == "__main__":
    unittest.main()
