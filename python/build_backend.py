"""Builds a wheel with maturin, and adds the `usecast` binary to it.

maturin packs a module or a binary, and not both. A script that loads the module would take ten times as long to start.
"""

import argparse
import base64
import hashlib
import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import maturin
from maturin import build_sdist as build_sdist
from maturin import get_requires_for_build_editable as get_requires_for_build_editable
from maturin import get_requires_for_build_sdist as get_requires_for_build_sdist
from maturin import get_requires_for_build_wheel as get_requires_for_build_wheel
from maturin import prepare_metadata_for_build_editable as prepare_metadata_for_build_editable
from maturin import prepare_metadata_for_build_wheel as prepare_metadata_for_build_wheel

Settings = Mapping[str, Any] | None

os.environ["MATURIN_NO_MISSING_BUILD_BACKEND_WARNING"] = "1"


def build_wheel(wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None) -> str:
    name: str = maturin.build_wheel(wheel_directory, config_settings, metadata_directory)
    add_script(Path(wheel_directory, name), build_binary(config_settings))
    return name


def build_editable(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    name: str = maturin.build_editable(wheel_directory, config_settings, metadata_directory)
    add_script(Path(wheel_directory, name), build_binary(config_settings))
    return name


def build_binary(settings: Settings) -> Path:
    """With the module's options and the whole workspace's features, cargo only links the library that it has built."""
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--profile", default="release")
    for option in ("--target", "--target-dir"):
        parser.add_argument(option)
    known, others = parser.parse_known_args(maturin.get_maturin_pep517_args(settings))
    options = [f"--{name.replace('_', '-')}={value}" for name, value in vars(known).items() if value]
    options += [flag for flag in others if flag in ("--locked", "--frozen", "--offline")]
    command = ["cargo", "build", "--workspace", "--bin", "usecast", "--message-format=json-render-diagnostics"]
    messages = subprocess.run([*command, *options], stdout=subprocess.PIPE, check=True).stdout.splitlines()
    return next(Path(message["executable"]) for message in map(json.loads, messages) if message.get("executable"))


def stripped(binary: Path) -> bytes:
    """As it is, where there is no `strip` that knows it."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, binary.name)
        command = ["strip", "-o", str(copy), str(binary)]
        is_done = shutil.which("strip") and subprocess.run(command, capture_output=True, check=False).returncode == 0
        return (copy if is_done else binary).read_bytes()


def add_script(wheel: Path, binary: Path) -> None:
    with ZipFile(wheel) as old:
        files = [(info, old.read(info)) for info in old.infolist()]
    record, listed = next(file for file in files if file[0].filename.endswith(".dist-info/RECORD"))
    script = ZipInfo(record.filename.replace(".dist-info/RECORD", f".data/scripts/{binary.name}"), record.date_time)
    script.external_attr = 0o100755 << 16
    content = stripped(binary)
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    line = f"{script.filename},sha256={digest},{len(content)}\n".encode()
    with ZipFile(wheel, "w") as new:
        for info, data in [(script, content), *files]:
            new.writestr(info, line + listed if info is record else data, ZIP_DEFLATED)
