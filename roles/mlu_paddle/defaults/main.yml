---
# Written from meta/argument_specs.yml by `make docs`.
mlu_paddle_method: container
mlu_paddle_any_model: false
mlu_paddle_check_timeout: 600
mlu_paddle_container_name: paddle-mlu-dev
mlu_paddle_work_dir: /srv/paddle
mlu_paddle_shm_size: 128G
mlu_paddle_network: bridge
mlu_paddle_privileged: false
mlu_paddle_recreate: false
mlu_paddle_venv: /opt/accelops/paddle
mlu_paddle_index: https://www.paddlepaddle.org.cn/packages/stable/cpu/
mlu_paddle_plugin_index: https://www.paddlepaddle.org.cn/packages/stable/mlu/
mlu_paddle_neuware_versions: {}
mlu_paddle_source: https://github.com/PaddlePaddle/PaddleCustomDevice
