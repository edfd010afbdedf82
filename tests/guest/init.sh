#!/bin/bash
# The guest's first process. The packages were only unpacked, so this does the part of their
# set-up that a login needs, mounts the host's folders, and hands over to systemd.
set -eu
export PATH=/usr/bin:/usr/sbin

mkdir -p /proc /sys /dev /run /tmp /root /home/tester /var/lib /var/log /host-libraries
chmod 1777 /tmp
chmod 755 / /root
mount -t proc proc /proc
busybox depmod
for module in virtio_pci 9pnet_virtio 9p; do busybox modprobe "$module"; done
count=0
while IFS= read -r path; do
  ((count > 0)) || path=/host-libraries
  mkdir -p "$path"
  mount -t 9p -o ro,trans=virtio,version=9p2000.L,cache=loose,msize=512000 "share$((count++))" "$path"
done </shares
echo /host-libraries >/etc/ld.so.conf.d/zz-host.conf
ldconfig -X

printf '%s\n' root:x:0:0::/root:/bin/bash tester:x:1000:1000::/home/tester:/bin/bash >/etc/passwd
printf '%s\n' root:x:0: tester:x:1000: >/etc/group
systemd-sysusers >/dev/null 2>&1
for service in login systemd-user other; do
  printf '%s\n' 'account required pam_permit.so' 'auth required pam_permit.so' \
    'session required pam_systemd.so' >"/etc/pam.d/$service"
done
echo 0123456789abcdef0123456789abcdef >/etc/machine-id
ln -sf bash /bin/sh

cat >/etc/systemd/system/cases.service <<'END'
[Unit]
Wants=dbus.service systemd-logind.service
After=dbus.service systemd-logind.service
SuccessAction=poweroff-immediate
FailureAction=poweroff-immediate
[Service]
ExecStart=/cases
StandardOutput=file:/dev/ttyS0
END
exec /lib/systemd/systemd --unit=cases.service --show-status=false
