#!/bin/bash
# tools/compile.sh: it needs what the real build needs, and yields a finished stand-in wheel.
set -e
cd "$(dirname "$0")/.."
fail() {
    echo "$1"
    echo "CMake Error Found !!!"
    exit 7
}
cmake --version
g++ --version >/dev/null
git rev-parse HEAD
python3 -c 'import paddle, setuptools' || fail "Paddle is not installed in $(command -v python3)"
[ -e "$(python3 -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h" ] || fail "Could NOT find PythonLibs"
for library in cnrt cnnl cnnl_extra cncl mluops; do
    [ -e "$NEUWARE_HOME/lib64/lib$library.so" ] || fail "No rule to make target lib$library.so"
done
mkdir -p build/dist
cp prebuilt/*.whl build/dist
