"""Run the benchmarks: ``python -m benchmarks [NAME]...``."""

import subprocess
import sys
from importlib import import_module
from pathlib import Path


def main(names: list[str]) -> None:
    if len(names) == 1:
        print(f"\n## {names[0]}\n\n| what | measured | target |\n|---|---|---|")
        for row in import_module(f"benchmarks.{names[0]}").run():
            value = f"{row.value:,.0f}" if row.value >= 100 else f"{row.value:.3g}"
            print(f"| {row.what} | {value} {row.unit} | {row.target} |", flush=True)
        return
    files = sorted(Path(__file__).parent.glob("[a-z]*.py"))
    # A process each, so that one's peak memory is not charged to the next.
    for name in names or [file.stem for file in files if "\ndef run(" in file.read_text()]:
        subprocess.run([sys.executable, "-m", "benchmarks", name], check=True)


if __name__ == "__main__":
    main(sys.argv[1:])
