#!/bin/sh
# Builds the guest's kernel and initramfs from Debian's packages, without root.
# Usage: build.sh FOLDER INIT, where INIT is the text of the guest's /init.
set -eu
image=$1 init=$2
work=$image.partial
root=$work/root

tools='busybox-static kmod pciutils pci.ids ndctl daxctl pmdk-tools memtool'
modules='cxl_acpi cxl_pci cxl_mem cxl_pmem device_dax dax_cxl kmem qemu_fw_cfg virtio_pci virtio_console'

say() { echo "guest image: $*" >&2; }
die() {
  say "$@"
  exit 1
}

if ! command -v apt-get >/dev/null || [ "$(dpkg --print-architecture)" != amd64 ]; then
  die "it can be built only on Debian for x86-64"
fi

# Every child inherits the lock, so it lasts until the last process of a killed build has gone.
exec 9>"$image.lock"
if ! flock -n 9; then
  say "waiting for another flitlab, which is building it"
  flock 9
fi
[ ! -e "$image/vmlinuz" ] || [ ! -e "$image/initramfs" ] || exit 0

trap 'rm -rf "$work"' EXIT
trap 'exit 130' HUP INT TERM
rm -rf "$work" "$image"
mkdir -p "$work/debs" "$work/lists/partial" "$work/cache" "$work/kernel" "$work/image" "$root"
say "building it in $image; this happens once"

# The machine's own sources and keys, but none of the hooks that would write to the system.
cat >"$work/apt.conf" <<'CONF'
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
APT::Sandbox::User "root";
CONF
lists=
apt() {
  program=apt-$1
  shift
  LC_ALL=C "$program" -c "$work/apt.conf" -o "Dir::Cache=$work/cache" -o Dir::Cache::pkgcache=packages \
    ${lists:+-o "Dir::State::Lists=$lists"} "$@"
}

# dependencies PACKAGE PATTERN
dependencies() { apt cache depends "$1" 2>/dev/null | sed -nE "s/^ *Depends: ($2)\$/\\1/p"; }

# Debian 12's default kernel cannot make a region of volatile memory, so its 6.12 comes first.
find_kernel() {
  for name in linux-image-6.12-amd64 linux-image-amd64; do
    dependencies "$name" 'linux-image-.*' | grep -m1 . && return
  done
  say "apt knows no Debian kernel"
  return 1
}

download() {
  kernel=$(find_kernel) || return
  # shellcheck disable=SC2086 # Lists of words.
  plan=$(apt get -o Dir::State::status=/dev/null --simulate --no-install-recommends install $tools) || return
  # The tools need their libraries, but not the packages that would install them on a whole system.
  # From Debian 13, cxl is a package of its own, and after that the kernel comes in parts.
  libraries=$(echo "$plan" | sed -nE '/perl|libdb|libgdbm/d; s/^Inst (z?lib[^ ]*|cxl) .*/\1/p')
  parts=$(dependencies "$kernel" 'linux-(base|binary|modules)-.*')
  say "[1/4] downloading $kernel and the tools"
  # shellcheck disable=SC2086
  (cd "$work/debs" && apt get download "$kernel" $parts $tools $libraries >&2)
}

if ! download; then
  say "apt's package lists may be old or missing; fetching a copy of our own"
  lists=$work/lists
  apt get update >&2 || true # One source that fails must not hide the others.
  rm -f "$work"/debs/*
  download || die "its packages could not be downloaded"
fi

say "[2/4] unpacking the tools"
mkdir -p "$root/usr/bin" "$root/usr/lib" "$root/usr/lib64"
for folder in bin lib lib64; do ln -s "usr/$folder" "$root/$folder"; done
ln -s usr/bin "$root/sbin"
ln -s bin "$root/usr/sbin"
mv "$work"/debs/linux-*.deb "$work"
for package in "$work"/debs/*.deb; do
  dpkg-deb --fsys-tarfile "$package" |
    tar -x -C "$root" --keep-directory-symlink --no-same-owner --exclude=gconv --exclude=./usr/share/doc \
      --exclude=./usr/share/man --exclude=./usr/share/locale --exclude=./etc/modprobe.d
done
busybox=$root/bin/busybox
for applet in $("$busybox" --list); do
  [ -e "$root/bin/$applet" ] || [ -L "$root/bin/$applet" ] || ln -s busybox "$root/bin/$applet"
done

say "[3/4] unpacking the kernel"
version=${kernel#linux-image-}
for package in "$work"/linux-*.deb; do dpkg-deb -x "$package" "$work/kernel"; done
find "$work/kernel" -type f -name 'vmlinuz*' -exec mv {} "$work/image/vmlinuz" \;
from=$(find "$work/kernel" -type d -path "*/lib/modules/$version")
to=$root/lib/modules/$version
mkdir -p "$to"
cp "$from"/modules.builtin* "$from/modules.order" "$to"

# With what it depends on, and decompressed, which the guest would do slowly. One that is built in has no file.
add_module() {
  [ ! -e "$to/$1.ko" ] || return 0
  file=$(find "$from" -name "$(echo "$1" | tr _- '??').ko*")
  case $file in
    '') return 0 ;;
    *.xz) "$busybox" xzcat "$file" >"$to/$1.ko" ;;
    *) cp "$file" "$to/$1.ko" ;;
  esac
  for needed in $(tr '\0' '\n' <"$to/$1.ko" | LC_ALL=C sed -n 's/^depends=//p' | tr ,- ' _'); do
    add_module "$needed"
  done
}
for module in $modules; do add_module "$module"; done
[ -e "$to/dax_cxl.ko" ] || die "$kernel is too old: it has no driver for CXL memory as device DAX"
ln -s "$root/bin/kmod" "$work/depmod"
"$root/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2" --library-path "$root/lib/x86_64-linux-gnu" \
  "$work/depmod" -b "$root" "$version"

say "[4/4] packing"
mkdir -p "$root/dev" "$root/proc" "$root/sys" "$root/tmp" "$root/run" "$root/root"
echo 'root:x:0:0::/root:/bin/sh' >"$root/etc/passwd"
printf '%s' "$init" >"$root/init"
chmod +x "$root/init"
(cd "$root" && find . | bin/busybox cpio -o -H newc -R 0:0) >"$work/image/initramfs"
sync "$work/image/vmlinuz" "$work/image/initramfs"
mv "$work/image" "$image"
say "done, with Linux $version"
