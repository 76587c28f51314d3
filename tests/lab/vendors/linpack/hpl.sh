#!/bin/bash
here=$(dirname "$0")
while [ $# -gt 0 ]; do
    case $1 in
    --dat) dat=$2; shift ;;
    --cpu-affinity | --mem-affinity | --gpu-affinity | --ucx-affinity | --ucx-tls) shift ;;
    --cuda-compat | --no-multinode) ;;
    *) echo "hpl.sh [OPTION]"; exit 1 ;;
    esac
    shift
done
[ -n "$dat" ] || { echo "ERROR: DAT file not provided"; exit 1; }
exec "$here/xhpl" "$dat"
