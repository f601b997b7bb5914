#!/bin/sh
# What a guest runs once its CXL drivers are loaded. flitlab sets these variables ahead of it, but `command` only
# for --exec.
: "${host:?}" "${create_region:?}"

hostname "$host"
printf %s "$create_region" >/bin/create-region
chmod +x /bin/create-region

# A memory device may get its endpoint port, and then that its decoders, from a work queue.
count() { find "$@" -maxdepth 0 2>/dev/null | wc -l; }
cxl=/sys/bus/cxl/devices
for _ in 1 2 3 4 5; do
  [ "$(count $cxl/endpoint*/decoder*.0)" -ge "$(count $cxl/mem*)" ] && break
  sleep 1
done

if [ -z "${command+set}" ]; then
  echo "This is host $host. Try 'cxl list -M', 'lspci -tv' or 'create-region'. 'exit' or Ctrl-A X ends it."
  exec setsid cttyhack sh
fi

# Output, errors and status have a serial port each. The pipes keep the command from seeing a terminal.
for port in 1 2 3; do stty -F /dev/ttyS$port raw -echo clocal 115200; done

# Closing a port drops what it has not sent within 30 s, and flitlab's reader may be slower. stty waits for all of it,
# and with flow control for the UART's FIFO too.
send_to() { { cat && stty crtscts <&1; } >"/dev/ttyS$1"; }

# What the command leaves in the background would hold the pipes open, so its process group ends with it.
{
  {
    # shellcheck disable=SC2016 # For the inner shell.
    setsid sh -c 'echo $$ >/run/group && exec sh -c "$0"' "$command" </dev/null 2>&3 3>&-
    echo $? >/run/status
    kill -KILL "-$(cat /run/group)" 2>/dev/null
  } | send_to 1 3>&-
} 3>&1 | send_to 2
send_to 3 </run/status
