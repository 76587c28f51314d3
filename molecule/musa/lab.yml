---
nodes:
  - name: mt1
    accelerator: S4000
    count: 2
    adapters: 1
    vars:
      musa_driver_lightdm: true
      musa_driver_video_firmware: video_firmware.zip
      musa_driver_options: {enable_mtlink: 1}
      musa_toolkit_visible_devices: [1]
  - name: mt2
    accelerator: S4000
    count: 2
    adapters: 1
    kernel: 6.1.0-28-amd64
    vars: {musa_driver_kernel: 5.15.0-105-generic}
  - {name: mt3, accelerator: S5000, count: 2, kernel: 6.1.0-28-amd64, vars: {musa_driver_autoload: false}}
login: admin
