# What the driver's package does once unpacked, in the deb and in the rpm. $name and $version are set before this.
source=/usr/src/$name-$version
chmod 777 "$source/load_auto" "$source/unload_auto"
install -m 777 "$source/cnmon" /usr/bin/cnmon
install -m 777 "$source/load_auto" /usr/bin/cambricon-bug-report.sh
install -D -m 777 "$source/load_auto" /usr/lib/systemd/system-sleep/cambricon_mlu_sleep.sh
mkdir -p /etc/modprobe.d
cat "$source/dkms/cambricon-drv.conf" >/etc/modprobe.d/cambricon-drv.conf
[ "${MLU_RUNMODE:-}" != PF ] || echo "options cambricon-drv sriov_en=1" >>/etc/modprobe.d/cambricon-drv.conf
