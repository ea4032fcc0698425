#!/bin/bash
# shellcheck source=roles/taint_audit/files/recipes/common.sh
. "${0%/*}/common.sh"

apr=$(readlink "$PARTS/apr")
modules=(alias auth_basic authn_core authn_file authz_core authz_host authz_user cgid dir env headers http2 log_config mime
    proxy proxy_fcgi proxy_http remoteip rewrite setenvif socache_shmcb ssl unixd)

enter_server
# A patch of Debian's expects this from debian/rules.
export CPPFLAGS=-DBUILD_DATETIME=__DATE__
configure --prefix="$PREFIX" --with-apr="$apr" --with-apr-util="$apr" --with-program-name=httpd --with-mpm=event --enable-so \
    --enable-modules=none --enable-mods-shared="${modules[*]}" \
    --disable-proxy-{ajp,balancer,connect,express,fdpass,ftp,hcheck,scgi,uwsgi,wstunnel}
sed -i '/^SUBDIRS/s/ support//' Makefile
make
install httpd "$PREFIX/"
install modules/{*,arch/unix}/.libs/mod_*.so "$PREFIX/"
mkdir "$PREFIX/include"
cp include/*.h os/unix/*.h "$PREFIX/include/"
leave_server
