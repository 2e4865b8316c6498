"""What a region costs in Python, beside an empty function call in the same run."""

import timeit

import joulemark


def nothing() -> None:
    pass


def nanoseconds(statement: str) -> float:
    names = {
        "joulemark": joulemark,
        "nothing": nothing,
        "decorated": joulemark.region("b")(nothing),
    }
    return 1e9 * min(timeit.repeat(statement, globals=names, number=200_000, repeat=7)) / 200_000


call = nanoseconds("nothing()")
for what, cost in [
    ("Python, with region(name)", nanoseconds("with joulemark.region('a'): pass")),
    ("Python, a decorated function", nanoseconds("decorated()") - call),
]:
    verdict = "met" if cost < 500 else "MISSED"
    print(f"{what:44} {verdict:6} {'< 0.5 us':16} {cost:.0f} ns ({cost / call:.1f} empty calls)")
