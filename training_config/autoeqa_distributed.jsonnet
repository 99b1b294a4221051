// autoeqa_base.jsonnet on several GPUs, or on several machines (see docs/configs.md).
(import 'autoeqa_base.jsonnet') + {
  distributed: {
    cuda_devices: [0, 1],
    num_nodes: 1,
    primary_address: '127.0.0.1',
    primary_port: null,
  },
}
