#!/bin/bash
# APR and APR-util, through which Apache copies nearly every byte.
# shellcheck source=roles/taint_audit/files/recipes/common.sh
. "${0%/*}/common.sh"

annotate "$SOURCES/patches/apache2/audit-apr.txt"
apt-get source --only-source apr apr-util
(cd apr-[0-9]*/ && configure --prefix="$PREFIX" --disable-static --enable-allocator-uses-mmap && make && make install)
(cd apr-util-*/ && configure --prefix="$PREFIX" --with-apr="$PREFIX" --without-{pgsql,sqlite3,sqlite2,odbc} && make && make install)
check_annotations
