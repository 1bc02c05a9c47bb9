"""Checks and exports every .blend below a folder, inspects those and every .fbx, and prints the totals.

None of them changes. Further arguments, such as `--rig game`, go to `trueup export`.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path


def files_of(*arguments):
    """The files in the JSON report of one command."""
    call = [sys.executable, "-m", "trueup", *map(str, arguments), "--format", "json"]
    done = subprocess.run(call, stdout=subprocess.PIPE, encoding="utf-8")
    return json.loads(done.stdout)["files"] if done.stdout else []


def print_totals(title, files, with_messages):
    failed = [file for file in files if file["status"] != "ok"]
    print(f"\n{title}: {len(files)} files, of which {len(failed)} failed")
    for file in failed:
        print(f"  {file['path']}: {file['error']}")
    if proofs := [proof for file in files for proof in file["proofs"]]:
        matching = [proof["millimetres"] for proof in proofs if proof["matches"]]
        print(f"  {len(matching)} of {len(proofs)} proofs match, at worst by {max(matching, default=0):.3f} mm")
    found = [(file["path"], finding) for file in files for finding in file["findings"] if finding["severity"] != "note"]
    for code, count in Counter(finding["code"] for _, finding in found).most_common():
        of_code = [(path, finding["message"]) for path, finding in found if finding["code"] == code]
        print(f"  {code}: {count} in {len(dict(of_code))} files")
        for path, message in of_code if with_messages else ():
            print(f"    {path}: {message}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--messages", action="store_true", help="list each warning and error")
    call, options = parser.parse_known_args()
    print_totals("check", files_of("check", call.folder), call.messages)
    with tempfile.TemporaryDirectory() as scratch:
        print_totals("export", files_of("export", call.folder, "--out-dir", scratch, *options), call.messages)
    print_totals("inspect", files_of("inspect", call.folder), call.messages)


if __name__ == "__main__":
    main()
