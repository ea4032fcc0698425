#!/bin/bash
# Debian's nginx, apache2 or lighttpd ($1) with our series and glue, and the stock packages to compare it with.
# shellcheck source=packaging/common.sh
. "$SOURCES/packaging/common.sh"

# The series of the operator's patch folders follow ours, in the order in which they are listed.
while read -r number; do
    mv "$SOURCES/extra/$number/$1" "$SOURCES/patches/$1/extra-$number"
    { echo && sed -E "s,^\s*([^#[:space:]]),extra-$number/\1," "$SOURCES/patches/$1/extra-$number/series"; } >>"$SOURCES/patches/$1/series"
done < <([[ ! -d $SOURCES/extra ]] || find "$SOURCES/extra" -mindepth 1 -maxdepth 1 -printf '%f\n' | sort --numeric-sort)

mapfile -t left_out < <([[ ! -f $SOURCES/left-out/$1 ]] || cat "$SOURCES/left-out/$1")
for cve in "${left_out[@]}"; do
    sed -i "\\,cves/$cve\.patch,d" "$SOURCES/patches/$1/series"
done

enter_patched_source "$1"
# A node learns from its package what it cannot arm.
((${#left_out[@]} == 0)) || sed -i "/^Package:/a XB-Honeyfarm-Left-Out: ${left_out[*]}" debian/control
cp --recursive "$SOURCES/runtime/glue/$1" honeyfarm
sed -i 's/^Build-Depends:/& libhoneyfarm-dev,/' debian/control

debian=$(dpkg-parsechangelog --show-field Version)
# Debian's next update must sort above this build, or apt would hold a security fix back. The first
# update to a release adds +deb13u1, which is below +honeyfarm1.
[[ $debian =~ deb13u[0-9]+ ]] && base=$debian || base=$debian+deb13u0
# A binary-only entry keeps our packages installable beside Debian's architecture-independent ones.
changelog_entry "$1" "$base" 'urgency=medium, binary-only=yes' "$(dpkg-parsechangelog --show-field Date)" |
    cat - debian/changelog >../changelog
mv ../changelog debian/changelog
build_debs

# Tests build their modules against these.
case $1 in
nginx) headers=(src/{core,event,event/*,http,http/*,os/unix}/*.h debian/build-bin/objs/*.h /usr/include/pcre2.h) ;;
apache2) headers=({include,os/unix}/*.h /usr/include/apr-1.0/*.h) ;;
lighttpd) headers=(config.h src/*.h) ;;
esac
install -D --mode 644 --target-directory "$RESULT/headers/$1" "${headers[@]}"

# Those go into our repository too, since Debian drops a version once it has a newer one.
mapfile -t independent < <(dh_listpackages --indep | grep -v -- '-doc$')
((${#independent[@]} == 0)) || (cd "$RESULT/packages" && apt-get download "${independent[@]/%/=$debian}")

mapfile -t stock < <(dh_listpackages | grep -xE "$1(-common|-bin|-data|-utils|-mod-openssl)?")
mkdir -p "$RESULT/stock/$1"
cd "$RESULT/stock/$1" && apt-get download "${stock[@]}"
