#!/bin/bash
# The installer of muDNN and of MCCL. It works only from its own folder, and exits 0 after printing its usage.
set -e
prefix=/usr/local/musa
case "$1" in
"$(cat flag)") ;;
-id) prefix=$2 ;;
*) echo "Usage: $0 $(cat flag) | -id PREFIX" && exit 0 ;;
esac
if [ ! -d "$prefix" ]; then
    echo "$prefix does not exist" && exit 1
fi
cp -a payload/. "$prefix/"
