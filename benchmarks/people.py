"""What the built-in people cost, beside a crowd in which everyone is the one figure.

    python benchmarks/people.py [--agents 1000]

The shot is 10 s of the bundled street. Each crowd runs in a process of its own, and times are CPU seconds.
"""

import argparse
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import run_command

CROWD = """
import sys, time
from crowdforge.characters.mannequin import mannequin
from crowdforge.exporters.opening import open_shot
from crowdforge.motion import troupe
if sys.argv[2] == "figure":
    troupe.person = lambda _: mannequin()
    troupe.KINDS = {"figure": None}
start = time.process_time()
with open_shot(sys.argv[1], heroes="all") as shot:
    assert all(role.table and role.moves for role in shot.cast.roles)
    ready = time.process_time()
    count = sum(1 for _ in shot.baked_heroes())
posing = time.process_time() - ready
print(f"{sys.argv[2]}: ready in {ready - start:.2f} s, {count:,} posed in {posing:.1f} s;",
      f"{len(shot.cast.roles)} roles, {len(shot.cast.outfits):,} outfits of {len(shot.cast.parts)} parts")
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--agents", type=int, default=1000)
    with TemporaryDirectory() as folder:
        trace = str(Path(folder, "trace.h5"))
        run_command(["simulate", "street", "--agents", str(parser.parse_args().agents), "-o", trace])
        for crowd in ("figure", "people"):
            subprocess.run([sys.executable, "-c", CROWD, trace, crowd], check=True)


if __name__ == "__main__":
    main()
