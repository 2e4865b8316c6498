"""Regions, a meter and a benchmark, from Python."""

import random
from collections import Counter

import joulemark


@joulemark.region("make words")
def make_words(count: int) -> list[str]:
    return ["".join(random.choices("abcdefgh", k=4)) for _ in range(count)]


clock = joulemark.Meter("time")
for _ in range(10):
    with joulemark.region("batch"):
        words = make_words(20_000)
        with joulemark.region("count"), clock:
            Counter(words)

joulemark.report()
print("counting took", clock.stats().mean, "s a batch")
print("all batches took", joulemark.result()["batch"].energy["total"])
print("sorting takes", joulemark.bench(lambda: sorted(words), max_seconds=1).seconds)
