#!/bin/bash
# shellcheck source=roles/taint_audit/files/recipes/common.sh
. "${0%/*}/common.sh"

enter_server
autoreconf --force --install
configure --with-openssl --with-pcre2 --without-zlib --disable-static --disable-dependency-tracking
cd src
make versionstamp configparser.h honeyfarm.o
make lighttpd mod_{accesslog,auth,authn_file,cgi,extforward,h2,openssl,proxy}.la
install lighttpd .libs/mod_*.so "$PREFIX/"
mkdir "$PREFIX/include"
cp ./*.h ../config.h "$PREFIX/include/"
leave_server
