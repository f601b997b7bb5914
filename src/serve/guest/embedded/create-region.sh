#!/bin/sh
# Sets up a region of the scenario through the kernel's sysfs interface, and prints its DAX devices. flitlab adds
# the scenario's regions at the end.
set -eu
cxl=/sys/bus/cxl/devices

fail() {
  echo "create-region: $*" >&2
  exit 1
}

put() { echo "$1" >"$2" || fail "the kernel refused $1 for $2"; }

root_decoder_at() {
  for decoder in "$cxl"/decoder0.*; do
    [ -e "$decoder" ] && [ $(($(cat "$decoder/start"))) = $(($1)) ] && echo "$decoder" && return
  done
  fail "Linux has no window at $1"
}

# A device's decoders must be used in their order.
free_decoder_of() {
  for endpoint in "$cxl"/endpoint*; do
    [ -e "$endpoint" ] || continue
    [ $(($(cat "$endpoint/uport/serial"))) = $(($1)) ] || continue
    index=0
    while decoder=$cxl/decoder${endpoint##*endpoint}.$index && [ -e "$decoder" ]; do
      [ $(($(cat "$decoder/dpa_size"))) = 0 ] && echo "$decoder" && return
      index=$((index + 1))
    done
  done
  fail "Linux has no device with the serial number $1 and a free decoder"
}

# What Linux leaves of a region that has lost a device.
clear_away() {
  targets=$(cat "$1"/target* 2>/dev/null || true)
  put "${1##*/}" "${1%/*}/delete_region"
  for decoder in $targets; do put 0 "$cxl/$decoder/dpa_size"; done
}

# Newer kernels make the DAX device, and give it a driver, in the background.
dax_device_of() {
  for _ in $(seq 300); do
    for device in "$cxl/$1"/dax_region*/dax[0-9]*; do
      [ -e "$device/driver" ] && echo "${device##*/}" && return
    done
    sleep 0.1
  done
  fail "Linux has made no DAX device of $1"
}

# BASE SIZE GRANULARITY SERIAL...
interleave_set() {
  root=$(root_decoder_at "$1")
  size=$2 granularity=$3
  shift 3
  for region in "$root"/region*; do
    [ ! -e "$region/driver" ] || fail "its window already holds ${region##*/}"
    [ ! -e "$region" ] || clear_away "$region"
  done
  decoders=$(for serial; do free_decoder_of "$serial"; done)

  region=$(cat "$root/create_ram_region")
  put "$region" "$root/create_ram_region"
  put "$granularity" "$cxl/$region/interleave_granularity"
  put $# "$cxl/$region/interleave_ways"
  put "$size" "$cxl/$region/size"
  position=0
  for decoder in $decoders; do
    put ram "$decoder/mode"
    put $((size / $#)) "$decoder/dpa_size"
    put "${decoder##*/}" "$cxl/$region/target$position"
    position=$((position + 1))
  done
  put 1 "$cxl/$region/commit"
  put "$region" /sys/bus/cxl/drivers/cxl_region/bind

  # Linux would make it system RAM, and map it in pages of 2 MiB only.
  dax=$(dax_device_of "$region")
  device=/sys/bus/dax/devices/$dax
  put "$dax" "$device/driver/unbind"
  put 4096 "$device/align"
  put "$dax" /sys/bus/dax/drivers/device_dax/new_id
  [ -e "$device/driver" ] || put "$dax" /sys/bus/dax/drivers/device_dax/bind
  echo "/dev/$dax"
}

