#!/bin/bash
# shellcheck source=roles/taint_audit/files/recipes/common.sh
. "${0%/*}/common.sh"

enter_server
# The series looks for the glue two folders up, as Debian builds it.
mkdir -p "$PREFIX/source/debian/build"
mv honeyfarm "$PREFIX/source/"
cp --recursive auto conf configure src man "$PREFIX/source/debian/build/"
cp --recursive "$PREFIX/source" ../source
cd ../source/debian/build

printf '%s\n' --with-cc="$CC" --with-compat --with-http_{ssl,v2,realip}_module \
    --without-http_{ssi,userid,autoindex,mirror,split_clients,uwsgi,scgi,grpc,memcached,empty_gif,browser,charset}_module \
    >"$PREFIX/options"
mapfile -t options <"$PREFIX/options"
configure "${options[@]}"
make --file objs/Makefile binary
install objs/nginx "$PREFIX/"
leave_server
