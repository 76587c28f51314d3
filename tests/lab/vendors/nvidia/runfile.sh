#!/bin/sh
# Stand-in for the CUDA 12.5 runfile. The payload follows the last line.
set -eu
silent= toolkit= driver= home=/usr/local/cuda-12.5
for option; do
    case $option in
    --silent) silent=1 ;;
    --toolkit) toolkit=1 ;;
    --driver) driver=1 ;;
    --toolkitpath=* | --installpath=*) home=${option#*=} ;;
    --tmpdir=* | --override | --no-man-page | --no-opengl-libs | --no-drm | --nox11) ;;
    --check) sed '1,/^exit 0$/d' "$0" | base64 -d | gzip -t && echo "MD5 checksums are OK. All good."; exit ;;
    *) echo "Unknown option: $option" >&2; exit 1 ;;
    esac
done
[ "$silent$toolkit$driver" ] || { echo "cannot create /dev/tty: No such device or address" >&2; exit 1; }
[ "$toolkit$driver" ] || toolkit=1 driver=1

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
sed '1,/^exit 0$/d' "$0" | base64 -d | tar -C "$work" -xzf - || { echo "Error in MD5 checksums" >&2; exit 2; }

if [ "$driver" ]; then
    cp -a "$work"/root/. /
    mkdir -p "/lib/modules/$(uname -r)/updates/dkms"
    cp "$work"/modules/* "/lib/modules/$(uname -r)/updates/dkms"
    depmod
fi
if [ "$toolkit" ]; then
    mkdir -p "$home"
    cp -a "$work"/toolkit/. "$home"
    if [ "$(id -u)" = 0 ]; then
        # The real installer also takes this link over without asking.
        [ -d /usr/local/cuda ] && [ ! -L /usr/local/cuda ] || ln -sfn "$home/" /usr/local/cuda
        echo "$home/targets/x86_64-linux/lib" >/etc/ld.so.conf.d/cuda-12-5.conf
        ldconfig
    fi
fi
exit 0
