"""Plots read latency against bandwidth as the load rises, for both kinds of flit."""

import matplotlib.pyplot as plt

import flitlab

scenario = {
    "host": {"cpu": {}},
    "device": {"mem": {"latency": "60ns", "bandwidth": "unlimited"}},
    "link": {"slot": {"between": ["cpu", "mem"]}},
    "region": {"far": {"host": "cpu", "targets": ["mem"]}},
    "traffic": {"load": {"region": "far", "requests": 20_000, "reads": 2, "writes": 1}},
}

for flit in ("68b", "256b"):
    settings = [{"link.slot.flit": flit, "traffic.load.outstanding": 2**n} for n in range(10)]
    loads = [flitlab.run(scenario, each)["traffic"]["load"] for each in settings]
    bandwidths = [load["read_gb_per_s"] + load["write_gb_per_s"] for load in loads]
    plt.plot(bandwidths, [load["read_latency_ns"]["mean"] for load in loads], "o-", label=flit)

plt.gca().set(xlabel="GB/s", ylabel="Mean read latency (ns)", ylim=0, title="x16 at 32 GT/s")
plt.legend()
plt.savefig("loaded_latency.png")
