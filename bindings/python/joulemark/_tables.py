"""Views of results: a line, a pandas table, and HTML for notebooks.

They take any of the classes of _results.py, and show the attributes that it has.
"""

from __future__ import annotations

import html
import itertools
import math
from collections.abc import Iterable, Sequence
from typing import Any

from ._reading import Reading, figure

# A notebook saves all that it shows.
_MOST_REGIONS, _MOST_ROWS = 200, 20

_NO_READING = Reading(None, None, [])


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def summary(row: Any) -> str:
    parts = [_count(row.calls, "call")] if hasattr(row, "calls") else []
    total = row.energy["total"]
    parts += [figure(row.seconds), "no energy" if total.value is None else str(total)]
    if getattr(row, "regions", None):
        parts.append(_count(sum(1 for _ in row.walk()), "region"))
    if getattr(row, "warnings", None):
        parts.append(_count(len(row.warnings), "warning"))
    return ", ".join(parts)


def with_uncertainty(column: str, reading: Reading) -> dict[str, float]:
    uncertainty = math.nan if reading.uncertainty is None else reading.uncertainty
    return {column: float(reading), f"{column}_uncertainty": uncertainty}


def _record(row: Any) -> dict[str, Any]:
    record = {
        key: getattr(row, key)
        for key in ("path", "name", "short_name", "kind", "channel", "module", "calls", "samples")
        if getattr(row, key, None) is not None
    }
    if hasattr(row, "parents"):
        record["depth"] = len(row.parents)
    record["seconds"] = float(row.seconds or _NO_READING)
    record |= with_uncertainty("joules", row.energy["total"])
    record["flags"] = ",".join(row.energy["total"].flags)
    if hasattr(row, "exclusive_seconds"):
        record["exclusive_seconds"] = float(row.exclusive_seconds)
        record |= with_uncertainty("exclusive_joules", row.exclusive_energy["total"])
        record |= with_uncertainty("joules_share", row.energy_share["total"])
    for channel, reading in row.energy.items():
        if channel != "total":
            record |= with_uncertainty(f"joules_{channel}", reading)
    for unit, work in getattr(row, "per_unit", {}).items():
        record[f"work_{unit}"] = work.amount
        record |= with_uncertainty(f"joules_per_{unit}", work.joules)
        record |= with_uncertainty(f"rate_{unit}", work.per_second)
    return record


def dataframe(rows: Iterable[Any]) -> Any:
    return dataframe_of([_record(row) for row in rows])


def dataframe_of(records: list[dict[str, Any]]) -> Any:
    try:
        import pandas
    except ImportError as error:
        raise ImportError("to_dataframe() needs pandas: pip install pandas") from error
    return pandas.DataFrame(records, columns=None if records else ["name", "seconds", "joules"])


def _html_row(name: str, depth: int, row: Any, has_shares: bool, units: Sequence[str]) -> str:
    total, per_unit = row.energy["total"], getattr(row, "per_unit", {})
    cells = [
        str(getattr(row, "calls", None) or ""),
        figure(row.seconds) if row.seconds else "",
        figure(total),
        *([figure(getattr(row, "energy_share", row.energy)["total"])] if has_shares else []),
        *(figure(per_unit[unit].joules) if unit in per_unit else "" for unit in units),
        ", ".join(total.flags),
    ]
    # The class keeps a notebook from reading a name such as $x$ as mathematics.
    return (
        f'<tr><td class="tex2jax_ignore mathjax_ignore" style="text-align:left;'
        f'padding-left:{depth + 0.5}em">{html.escape(name)}</td>'
        + "".join(f"<td>{html.escape(cell)}</td>" for cell in cells)
        + "</tr>"
    )


def _html_table(title: str, rows: Sequence[tuple[str, int, Any]], left_out: int) -> str:
    has_shares = any(
        "shared" in row.energy["total"].flags and hasattr(row, "energy_share") for *_, row in rows
    )
    units = list(dict.fromkeys(unit for *_, row in rows for unit in getattr(row, "per_unit", {})))
    headings = ["calls", "time", "energy", *["share"] * has_shares]
    headings += [*(f"per {unit}" for unit in units), "flags"]
    return (
        f'<table><thead><tr><th style="text-align:left">{title}</th>'
        + "".join(f"<th>{html.escape(heading)}</th>" for heading in headings)
        + "</tr></thead><tbody>"
        + "".join(_html_row(*row, has_shares, units) for row in rows)
        + "</tbody></table>"
        + (f"<p>{left_out} more are not shown. to_dataframe() has them all.</p>" * (left_out > 0))
    )


def html_of(tree: Any) -> str:
    depth = len(tree.parents) if hasattr(tree, "parents") else -1
    regions = tree.walk()
    rows = [(getattr(tree, "name", "total"), 0, tree)]
    rows += [(r.name, len(r.parents) - depth, r) for r in itertools.islice(regions, _MOST_REGIONS)]
    page = _html_table("region", rows, sum(1 for _ in regions))
    for title in ("groups", "kernels", "functions", "processes"):
        listed = getattr(tree, title, [])
        if listed:
            rows = [(row.short_name, 0, row) for row in listed[:_MOST_ROWS]]
            page += _html_table(title, rows, len(listed) - _MOST_ROWS)
    total = tree.energy["total"]
    notes = [f"No energy: {total.reason}"] if total.value is None and total.reason else []
    notes += getattr(tree, "warnings", [])
    return "<div>" + page + "".join(f"<p>{html.escape(note)}</p>" for note in notes) + "</div>"
