import json
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

import cleave


def summarize(folder):
    started = time.monotonic()
    with (Path(folder) / "pay.json").open() as file:
        pay = cleave.secret(json.load(file))
    mean = sum(person["pay"] for person in pay) / len(pay)
    due = date(2030, 1, 31) + timedelta(days=1)
    with (Path(folder) / "report.txt").open("w") as report:
        print(f"mean {cleave.declassify(mean):.1f}", due, file=report)
        report.write("done\n")
    return time.monotonic() >= started


with tempfile.TemporaryDirectory() as folder:
    Path(folder, "pay.json").write_text(json.dumps([{"pay": 3}, {"pay": 6}]))
    print(summarize(folder), Path(folder, "report.txt").read_text())
