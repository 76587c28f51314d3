"""/usr/bin/musa/docker: `setup FOLDER` makes mthreads Docker's default runtime."""

import json
import sys
from pathlib import Path

if len(sys.argv) != 3 or sys.argv[1] != "setup" or not Path(sys.argv[2], "mthreads-container-runtime").exists():
    sys.exit("usage: docker setup RUNTIME_FOLDER")
path = Path("/etc/docker/daemon.json")
settings = json.loads(path.read_text()) if path.exists() else {}
settings.setdefault("runtimes", {})["mthreads"] = {
    "path": f"{sys.argv[2]}/mthreads-container-runtime",
    "runtimeArgs": [],
}
path.parent.mkdir(exist_ok=True)
path.write_text(json.dumps(settings | {"default-runtime": "mthreads"}, indent=4))
