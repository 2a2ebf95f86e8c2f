"""An FMI 2.0 co-simulation unit: the C sources, and a binary where a compiler is found."""

import platform
import shutil
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path
from string import Template
from xml.etree import ElementTree

from layerbook.export.c import sources
from layerbook.export.c.text import braced, double
from layerbook.export.interface import Interface
from layerbook.export.vectors import Vectors, flat_names
from layerbook.files import zipped

COMPILE_SECONDS = 300
MOST_INPUTS_IN_FULL = 500
"""Beyond these, optimising the one long function that encodes them takes many seconds."""
_BINARIES = {"linux": "linux64/{}.so", "darwin": "darwin64/{}.dylib", "win32": "win64/{}.dll"}


def to_fmu(interface: Interface, vectors: Vectors) -> tuple[bytes, str | None]:
    """With the platform of its binary, if it has one."""
    name, files, starts = interface.name, sources(interface), vectors.inputs[0][0].copy()
    if interface.frozen.program.fed_back:
        starts[-1] = 0  # left unconnected, it runs free
    guid = f"{{{uuid.uuid5(uuid.NAMESPACE_OID, ''.join(files.values()))}}}"
    files["fmu.c"] = Template(
        Path(__file__).with_name("fmu.c").read_text(encoding="utf-8")
    ).substitute(
        name=name,
        guid=guid,
        sample_time=double(interface.sample_time or 0),
        starts=braced(map(double, starts)),
    )
    members = {"modelDescription.xml": _description(interface, guid, starts.tolist())}
    members |= {f"sources/{file}": text.encode() for file, text in files.items()}
    if (binary := _compiled(files, len(starts))) is None:
        return zipped(members), None
    path = _BINARIES[sys.platform].format(name)
    return zipped(
        members | {f"binaries/{path}": binary}
    ), f"{platform.system()} {platform.machine()}"


def _description(interface: Interface, guid: str, starts: list[float]) -> bytes:
    add, name = ElementTree.SubElement, interface.name
    root = ElementTree.Element(
        "fmiModelDescription",
        fmiVersion="2.0",
        modelName=name,
        guid=guid,
        generationTool="Layerbook",
    )
    root.set("description", "The outputs lag the inputs by one communication step.")
    abilities = dict.fromkeys(
        ["canHandleVariableCommunicationStepSize", "canGetAndSetFMUstate"], "true"
    )
    add(
        add(add(root, "CoSimulation", abilities, modelIdentifier=name), "SourceFiles"),
        "File",
        name="fmu.c",
    )
    add(root, "DefaultExperiment", startTime="0", stepSize=double(interface.sample_time or 1))
    variables, outputs = add(root, "ModelVariables"), add(add(root, "ModelStructure"), "Outputs")
    for signal in (*interface.inputs, *interface.outputs):
        for flat_name in flat_names(signal):
            place = len(variables)
            is_input = place < len(starts)
            facts = {"name": flat_name, "valueReference": str(place), "description": signal.about}
            facts |= (
                {"causality": "input"} if is_input else {"causality": "output", "initial": "exact"}
            )
            variable = add(variables, "ScalarVariable", facts, variability="discrete")
            start = starts[place] if is_input else 0.0
            kind, text = (
                ("Integer", str(int(start))) if signal.is_whole else ("Real", double(start))
            )
            add(variable, kind, start=text)
            if not is_input:
                add(outputs, "Unknown", index=str(place + 1), dependencies="")
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True))


def _compiled(files: dict[str, str], inputs: int) -> bytes | None:
    compiler = next(filter(None, map(shutil.which, ("cc", "gcc", "clang"))), None)
    if compiler is None or sys.platform not in _BINARIES or sys.maxsize < 2**32:
        return None
    effort = "-O2" if inputs <= MOST_INPUTS_IN_FULL else "-Og"
    command = [compiler, "-std=c99", effort, "-shared", "-fPIC", "-fvisibility=hidden", "fmu.c"]
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).write_text(text, encoding="utf-8")
        try:
            subprocess.run(
                [*command, "-o", "built.bin", "-lm"],
                cwd=folder,
                check=True,
                capture_output=True,
                timeout=COMPILE_SECONDS,
            )
        except OSError, subprocess.SubprocessError:
            return None  # the README then says that there are only sources
        return Path(folder, "built.bin").read_bytes()
