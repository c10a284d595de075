"""Times each scene reader against gsply and splat-transform, on the same cached files.

    pip install "gsply[sogs,spz]"
    npm install --prefix PEERS @playcanvas/splat-transform
    python scripts/bench_readers.py SCENE.ply --splat-transform PEERS

Each reader runs in a process of its own, once to warm up and then --runs times, and its best time counts.
A reader is done when it holds every attribute as 32-bit floats. gsply counts with its faster backend.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

_PYTHON = """
import sys, time
path, runs = sys.argv[1], int(sys.argv[2])
{setup}
times = []
for _ in range(runs + 1):
    start = time.perf_counter()
    scene = read(path)
    times.append(time.perf_counter() - start)
    count = len(scene)
    del scene
print([count, min(times[1:])])
"""
_OURS = "from studio.scene.read import read_scene as read"
_GSPLY = """
import gsply
gsply.use_backend("{backend}")
read = getattr(gsply, {{"ply": "plyread", "spz": "read_spz", "sog": "sogread"}}[path.rpartition(".")[2]])
"""
_NODE = """
import { readFileSync } from 'node:fs';
import * as st from '@playcanvas/splat-transform';
const [path, runs] = process.argv.slice(1);
const times = [];
let count;
for (let run = 0; run <= Number(runs); run++) {
    const start = performance.now();
    const fileSystem = new st.MemoryReadFileSystem();
    fileSystem.set(path, readFileSync(path));
    const [source] = await st.readFile({ filename: path, inputFormat: st.getInputFormat(path), fileSystem });
    const { meta } = source, pool = st.createChunkDataPool({ chunkSize: meta.chunkSize });
    count = meta.numGaussians;
    for (let chunkIndex = 0; chunkIndex * meta.chunkSize < count; chunkIndex++) {
        const rows = Math.min(meta.chunkSize, count - chunkIndex * meta.chunkSize), request = { chunkIndex };
        for (const layer of ['position', 'geometric', 'color'])
            request[layer] = pool.acquire(layer, meta.layouts[layer], rows);
        await source.read(request);
    }
    times.push((performance.now() - start) / 1000);
}
console.log(JSON.stringify([count, Math.min(...times.slice(1))]));
"""


def write_files(source: Path, splats: int, folder: Path) -> list[Path]:
    """Keeps the files that an earlier run left in `folder`."""
    from studio.scene.read import read_scene
    from tests import scene_files as build

    scene = read_scene(source).take(slice(splats))
    builders = {
        "standard.ply": lambda: build.ply(scene, byte_order="<"),
        "sorted.ply": lambda: build.ply_of({"vertex": dict(sorted(build.properties(scene).items()))}),
        "playcanvas.compressed.ply": lambda: build.compressed_ply(scene),
        "v2.spz": lambda: build.spz(scene, 2),
        "v3.spz": lambda: build.spz(scene, 3),
        "v4.spz": lambda: build.spz(scene, 4),
        "v2.sog": lambda: build.sog(scene, 2),
        "v3.sog": lambda: build.sog(scene, 3),
        "plain.splat": lambda: build.splat(scene),
        "reduced.ply": lambda: build.reduced(scene, [len(scene) // 4] * 4, quantised=True, half=True),
    }
    for name, make in builders.items():
        if not (folder / name).exists():
            (folder / name).write_bytes(make())
    return [folder / name for name in builders]


def timed(command: list[str], folder: Path, splats: int) -> float | None:
    """None if the reader fails, or finds another number of splats."""
    ran = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    count, seconds = json.loads(ran.stdout.splitlines()[-1]) if ran.returncode == 0 else (0, None)
    return seconds if count == splats else None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scene", type=Path, help="a scene with at least --splats splats")
    parser.add_argument("--splats", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--files", type=Path, help="keep the test files in this folder")
    parser.add_argument("--only", default="", help="the files whose name holds this")
    parser.add_argument("--gsply-python", default=sys.executable, help="the Python that has gsply")
    parser.add_argument("--splat-transform", type=Path, help="the folder that holds its node_modules")
    parser.add_argument("--node", default="node")
    options = parser.parse_args()
    slower = 0
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.files or Path(scratch)).resolve()
        folder.mkdir(exist_ok=True)
        print("| file | MB | Splatscope | gsply | splat-transform |\n|---|--:|--:|--:|--:|")
        for path in write_files(options.scene, options.splats, folder):
            if options.only not in path.name:
                continue
            tail, splats = [str(path), str(options.runs)], options.splats
            ours = timed([sys.executable, "-c", _PYTHON.format(setup=_OURS), *tail], ROOT, splats)
            setups = (_PYTHON.format(setup=_GSPLY.format(backend=name)) for name in ("python", "cpp"))
            backends = [timed([options.gsply_python, "-c", setup, *tail], folder, splats) for setup in setups]
            gsply = min(filter(None, backends), default=None)
            node = [options.node, "--input-type=module", "-e", _NODE, *tail]
            transform = options.splat_transform and timed(node, options.splat_transform, splats)
            cells = " | ".join(f"{s * 1000:.0f} ms" if s else "–" for s in (ours, gsply, transform))
            print(f"| {path.name} | {path.stat().st_size / 1e6:.0f} | {cells} |", flush=True)
            slower += not ours or any(peer < ours for peer in (gsply, transform) if peer)
    return int(slower > 0)


if __name__ == "__main__":
    sys.exit(main())
