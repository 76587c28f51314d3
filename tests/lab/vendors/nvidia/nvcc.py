"""nvcc: checks architectures and options as the real one does, then compiles the source as C."""

import os
import re
import sys

VERSION = None

RELEASE = tuple(map(int, VERSION.split(".")[:2]))
KNOWN = [75, 80, 86, 87, 89, 90] + ([100, 120] if RELEASE >= (12, 8) else [])
KNOWN = ([50, 52, 53, 60, 61, 62, 70, 72] if RELEASE < (13, 0) else []) + KNOWN
HOME = os.path.dirname(os.path.dirname(os.path.realpath(sys.argv[0])))


def main():
    if {"-V", "--version"} & set(sys.argv):
        release = "{}.{}".format(*RELEASE)
        print(f"nvcc: NVIDIA (R) Cuda compiler driver\nCuda compilation tools, release {release}, V{VERSION}")
        print(f"Build cuda_{release}.r{release}/compiler.00000000_0")
        return
    if "--list-gpu-arch" in sys.argv:
        print("\n".join(f"compute_{arch}" for arch in KNOWN))
        return
    passed, targets, words = [], [], iter(sys.argv[1:])
    for word in words:
        if word.startswith(("-gencode", "--generate-code", "-arch")):
            value = word.partition("=")[2] or next(words)
            if not re.fullmatch(r"sm_\d+a?|arch=compute_\d+a?,code=\S+", value):
                sys.exit(f"nvcc fatal   : Unsupported gpu architecture '{value}'")
            for arch in re.findall(r"_(\d+)", value):
                if int(arch) not in KNOWN:
                    sys.exit(f"nvcc fatal   : Unsupported gpu architecture 'compute_{arch}'")
            targets += re.findall(r"(?:sm|compute)_\d+", value.rpartition("code=")[2])
        elif word == "-ccbin":
            next(words)
        elif word.startswith("-std="):
            if RELEASE >= (13, 0) and word in ("-std=c++11", "-std=c++14"):
                sys.exit("error: #error libcu++ requires at least C++ 17.")
        elif word.endswith(".cu"):
            passed += ["-xc", word, "-xnone"]
        elif word.startswith(("-I", "-L", "-l", "-D", "-O", "-o", "-g", "-c", "-include")) or word[0] != "-":
            passed.append(word)
        else:
            sys.exit(f"nvcc fatal   : Unknown option '{word}'")
    os.execvp("gcc", ["gcc", f'-DTARGETS="{" ".join(targets)}"', f"-I{HOME}/include", *passed, f"-L{HOME}/lib64"])


main()
