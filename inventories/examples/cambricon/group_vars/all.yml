---
# The container of Paddle's guide for Cambricon MLUs. docs/cambricon.md maps its steps to these variables.
mlu_paddle_method: container
mlu_paddle_container_name: paddle-mlu-dev
mlu_paddle_work_dir: /data/projects
mlu_paddle_shm_size: 128G
mlu_paddle_network: host
