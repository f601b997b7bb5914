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
{
  {
    sh -c "$command" </dev/null 2>&3 3>&-
    echo $? >/run/status
  } | cat >/dev/ttyS1 3>&-
} 3>&1 | cat >/dev/ttyS2
cat /run/status >/dev/ttyS3
