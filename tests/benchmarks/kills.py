"""The fault test at full size: 500 kills at random moments."""

from collections import Counter

from tests.benchmarks.rig import is_quick, scratch, table
from tests.support.faults import AGENT, IN_CHILDREN, KINDS, kill_at_random


def main():
    reports = []
    for seed in range(100, 102 if is_quick() else 150):
        with scratch() as mihari:
            reports.append(
                kill_at_random(mihari, seed, kills=10, code=(AGENT, IN_CHILDREN)[seed % 2])
            )
    kills = sum((report.kills for report in reports), Counter())
    faults = [fault for report in reports for fault in report.faults]
    rows = [(f"kills of the {kind}", kills[kind]) for kind in KINDS]
    rows += [
        ("kills that left a question waiting", sum(report.parked for report in reports)),
        ("side effects", sum(report.effects for report in reports)),
        ("faults", len(faults)),
    ]
    table("Kills", ["", "count"], rows)
    for fault in faults:
        print(fault)


if __name__ == "__main__":
    main()
