#!/bin/bash
# The toolkit's installer. It works only from its own folder.
set -e
version=$(cat version)
case "$*" in
-u)
    rm -rf /usr/local/musa /usr/local/musa-[0-9]*
    exit
    ;;
"" | -i) ;;
*) echo "Unknown option: $*" >&2 && exit 1 ;;
esac
if [ -e /usr/bin/musa/docker ]; then
    echo "cp: cannot overwrite the files of mt-container-toolkit" >&2 && exit 1
fi
if [ -e /usr/local/musa/version.json ]; then
    echo "MUSA is already installed; run install.sh -u first" >&2 && exit 1
fi
mkdir -p "/usr/local/musa-$version"
cp -a payload/. "/usr/local/musa-$version"
ln -sfn "/usr/local/musa-$version" /usr/local/musa
echo "Successfully installed MUSA in /usr/local/musa"
