#!/bin/sh
# The guest's first process. It loads the CXL drivers, and runs the script that QEMU hands it or else a shell.
export PATH=/bin HOME=/root
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mount -t debugfs debugfs /sys/kernel/debug
mount -t tracefs tracefs /sys/kernel/tracing
hostname flitlab

# By its path, or BusyBox's shell would run its own.
/bin/modprobe -a qemu_fw_cfg cxl_acpi cxl_pci cxl_mem device_dax dax_cxl kmem

start=/sys/firmware/qemu_fw_cfg/by_name/opt/flitlab/start/raw
if [ -e "$start" ]; then
  cat "$start" >/run/start
  sh /run/start
elif grep -qw flitlab.exec /proc/cmdline; then
  echo "flitlab: this kernel cannot fetch the command: it needs CONFIG_FW_CFG_SYSFS=y"
else
  setsid cttyhack sh
fi
poweroff -f
