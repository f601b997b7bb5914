# Two hosts share an MLD, and the first has an SLD too. `flitlab import` turns this into a scenario.
port_configs:
  - type: USP
  - type: DSP
  - type: DSP
  - type: USP
virtual_switch_configs:
  - upstream_port_index: 0
    vppb_counts: 3
    initial_bounds: [1, [2, 0], -1]
  - upstream_port_index: 3
    vppb_counts: 2
    initial_bounds: [[2, 1], -1]
devices:
  single_logical_devices:
    - {port_index: 1, memory_size: 256M, serial_number: 0000000000000017}
  multi_logical_devices:
    - port_index: 2
      serial_number: 00000000000000B2
      logical_devices:
        - {memory_size: 512M, ld_id: 0}
        - {memory_size: 512M, ld_id: 1}
