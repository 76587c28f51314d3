#!/bin/bash
# What every configure script here shares. --with-NAME=VALUE sets with_NAME, and so on.
fail() { echo "configure: error: $*" >&2; exit 1; }

options() {
    prefix=/usr/local
    for word in "${@:2}"; do
        name=${word%%=*} value=yes
        [[ $word = *=* ]] && value=${word#*=}
        case $name in
        --without-*) name=--with-${name#--without-} value=no ;;
        --disable-*) name=--enable-${name#--disable-} value=no ;;
        --with-* | --enable-* | --prefix | --libdir | [A-Z]*) ;;
        *) fail "unrecognized option: '$word'" ;;
        esac
        name=${name#--}
        [[ $name = *-* && " $1 " != *" ${name#*-} "* ]] && echo "configure: WARNING: unrecognized options: $word" >&2
        printf -v "${name//-/_}" %s "$value"
    done
}

# The recipes of `all` and of `install`, in which $(TO) is the folder to fill.
makefile() { printf 'TO = $(DESTDIR)%s\nall:\n\t%s\ninstall:\n\t%s\n' "$prefix" "$1" "$2" >Makefile; }

