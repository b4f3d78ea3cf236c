# shellcheck shell=bash
# Builds and boots the QEMU guests of scripts/test-vm.

shopt -s inherit_errexit

# kernel_package oldest|newest: the current package of the release's own kernel series, or of the
# latest series that Debian offers for the release.
kernel_package() {
  local series=linux-image-cloud-amd64
  if [[ $1 == newest ]]; then
    series=$(apt-cache search --names-only '^linux-image-[0-9]+\.[0-9]+-cloud-amd64$' |
      cut -d' ' -f1 | sort -V | tail -n 1)
  fi
  apt-cache depends "$series" 2>/dev/null | grep -om1 'linux-image-[0-9].*\..*\..*'
}

# fetch_kernel oldest|newest: prints the path of the kernel's image, which it downloads only once.
fetch_kernel() {
  local cache=${XDG_CACHE_HOME:-$HOME/.cache}/dwell-build/kernels package image folder
  package=$(kernel_package "$1") || return
  image=vmlinuz-${package#linux-image-}
  if [[ ! -e $cache/$image ]]; then
    mkdir -p "$cache" && folder=$(mktemp -d -p "$cache") || return
    (cd "$folder" && apt-get download -qq "$package" && dpkg -x ./*.deb . && mv "boot/$image" ..) >&2
    rm -rf "$folder"
  fi
  [[ -e $cache/$image ]] && echo "$cache/$image"
}

# The same, but it refreshes APT's lists if it must: Debian withdraws superseded kernels.
kernel_image() {
  fetch_kernel "$1" && return
  ((EUID == 0)) && apt-get update -qq >&2 && fetch_kernel "$1" && return
  echo "Cannot download Debian's $1 cloud kernel." >&2
  echo "  try: sudo apt-get update, with Debian's security updates among APT's sources" >&2
  return 1
}

# Quotes words for any POSIX shell, which Bash's %q does not.
quoted() {
  printf "'%s' " "${@//\'/\'\\\'\'}"
}

# make_initramfs FOLDER COMMAND FILE...: leaves FOLDER/initramfs, which runs the shell command.
# It is not compressed, since unpacking is slow under emulation.
make_initramfs() {
  local root=$1/root archive=$1/initramfs command=$2 file libraries
  shift 2
  # ldd fails on files that are not dynamic programs, which need no libraries.
  libraries=$(ldd "$@" 2>/dev/null | awk '/^\t/' | grep -o '/.* (0x' | sed 's/ (0x$//' || true)
  mkdir -p "$root/bin"
  { printf '%s\n' "$@" && echo "$libraries"; } | xargs -d '\n' realpath --no-symlinks | sort -u |
    while read -r file; do install -D "$file" "$root$file"; done
  install /bin/busybox "$root/bin/busybox"
  install tests/vm/init "$root/init"
  echo "cd $(quoted "$PWD") && exec $command" >"$root/command"
  chmod -R a+rX "$root"
  (cd "$root" && find . | cpio --create --format=newc --owner=0:0 --quiet) >"$archive"
}

# start_guest KERNEL INITRAMFS PREFIX NAME CPUS: boots in the background, and prints the command's
# output with NAME before each line. The guest's files have paths that begin with PREFIX.
start_guest() {
  truncate --size 64M "$3.disk"
  # With a thread for each CPU, QEMU 7.2 lets one CPU run stale code while the other patches the
  # kernel's text for a tracepoint, and the guest dies with "Oops: int3". An old CPU model is much
  # quicker to emulate than "max". With a library at the same address in every process, QEMU
  # translates its code only once.
  local options="panic=-1 oops=panic mitigations=off cryptomgr.notests init_on_alloc=0 norandmaps"
  timeout --foreground 20m qemu-system-x86_64 -accel tcg,thread=single -cpu Nehalem -smp "$5" -m 2G \
    -nodefaults -nic none -display none -no-reboot -kernel "$1" -initrd "$2" \
    -append "console=ttyS0 $options" \
    -drive "if=none,id=disk,format=raw,cache=unsafe,file=$3.disk" \
    -device nvme,drive=disk,serial=scratch \
    -serial "file:$3.console" -serial stdio </dev/null > >(sed -u "s/^/${4%%[-+]*}: /") &
}

# guest_succeeded PREFIX NAME: says why not, if it did not.
guest_succeeded() {
  local status
  status=$(grep -aoP 'the command exited with \K\d+' "$1.console") || {
    echo "Linux $2 crashed or hung. The end of its console:"
    tail -n 80 "$1.console"
    return 1
  }
  ((status == 0)) || echo "Linux $2: the command exited with $status"
  return "$status"
}
