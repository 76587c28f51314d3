#!/bin/bash
# hipcc and amdclang++: check the targets as the real ones do, then compile the source as C.
home=$(dirname "$(dirname "$(readlink -f "$0")")")
passed=() targets=()
for word; do
    case $word in
    --offload-arch=*) targets+=("${word#*=}") ;;
    --amdgpu-target=*)
        [ -e "$home/hip/bin" ] || { echo "clang++: error: unknown argument: '$word'" >&2; exit 1; }
        targets+=("${word#*=}")
        ;;
    *.cu) passed+=(-xc "$word" -xnone) ;;
    *) passed+=("$word") ;;
    esac
done
[[ ${#targets[@]} = 0 && $0 = *hipcc ]] && targets=(${HCC_AMDGPU_TARGET//,/ })
targets=("${targets[@]%%:*}")
for target in "${targets[@]}"; do
    [[ " @KNOWN@ " = *" $target "* ]] || { echo "clang++: error: invalid target ID '$target'" >&2; exit 1; }
done
exec gcc -DTARGETS="\"${targets[*]}\"" -I"$home/include" -L"$home/lib" "${passed[@]}" -lamdhip64
