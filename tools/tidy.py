"""Runs clang-tidy on each source of a build, except those that it has already found clean."""

import argparse
import hashlib
import json
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Source:
    path: Path
    folder: Path
    # The compiler and its flags, without input and output.
    command: list[str]


def read_sources(build: Path) -> list[Source]:
    sources = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        sources.append(
            Source(Path(entry["file"]), Path(entry["directory"]), words[: words.index("-o")])
        )
    return sources


def digest(source: Source, settings: bytes) -> str:
    """Changes with the settings, the flags, and any text that the compiler reads."""
    text = subprocess.run(
        [*source.command, "-E", "-fdirectives-only", source.path],
        cwd=source.folder,
        capture_output=True,
        check=False,
    ).stdout
    return hashlib.sha256(settings + shlex.join(source.command).encode() + text).hexdigest()


def toolchain_flags(compiler: str) -> list[str]:
    """Makes clang use the headers of the GCC that builds, not those of the system."""

    def ask(question: str) -> str:
        return subprocess.check_output([compiler, question], text=True).strip()

    sysroot = ask("-print-sysroot")
    return [
        f"--gcc-install-dir={Path(ask('-print-libgcc-file-name')).parent}",
        *([f"--sysroot={sysroot}"] if sysroot else []),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clang-tidy", required=True)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--jobs", type=int, required=True)
    parser.add_argument("files", type=Path, nargs="*", help="only these")
    options = parser.parse_args()

    sources = read_sources(options.build)
    wanted = {file.resolve() for file in options.files}
    if unknown := wanted - {source.path for source in sources}:
        parser.error(f"not compiled in {options.build}: {', '.join(map(str, unknown))}")
    extra = [f"--extra-arg={flag}" for flag in toolchain_flags(sources[0].command[0])]
    tidy = [options.clang_tidy, "-p", options.build, "--quiet", *extra]
    options.cache.mkdir(parents=True, exist_ok=True)

    def is_clean(source: Source) -> bool:
        settings = subprocess.check_output([*tidy, "--dump-config", source.path])
        stamp = options.cache / digest(source, options.clang_tidy.encode() + settings)
        if stamp.exists():
            return True
        result = subprocess.run([*tidy, source.path], capture_output=True, text=True, check=False)
        if result.returncode != 0:
            print(result.stdout or result.stderr, end="", flush=True)
            return False
        stamp.touch()
        return True

    with ThreadPoolExecutor(options.jobs) as pool:
        results = list(pool.map(is_clean, [s for s in sources if not wanted or s.path in wanted]))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
